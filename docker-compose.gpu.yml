# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
services:
  heavy-worker:
    build:
      context: .
      args: {ASPECTWISE_TORCH_BUILD: "${ASPECTWISE_TORCH_BUILD:-pypi}"}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
