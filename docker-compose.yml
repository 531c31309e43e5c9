# A team's installation. docs/deployment.md says what to put in `.env`.

x-logging: &logging
  driver: json-file
  options: {max-size: 5m, max-file: "2"}

x-aspectwise: &aspectwise
  build:
    context: .
    args: {PIP_INDEX_URL: "${PIP_INDEX_URL:-}", PIP_EXTRA_INDEX_URL: "${PIP_EXTRA_INDEX_URL:-}",
           ASPECTWISE_TORCH_INDEX: "${ASPECTWISE_TORCH_INDEX:-}"}
  restart: unless-stopped
  logging: *logging
  init: true
  volumes: [models:/data]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-settings: &settings
  ASPECTWISE_DATABASE_URL: postgresql://aspectwise:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/aspectwise
  ASPECTWISE_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
  ASPECTWISE_PUBLIC_URL: ${PUBLIC_URL:-http://localhost:8000}
  ASPECTWISE_LABEL_STUDIO_URL: http://label-studio:8080
  ASPECTWISE_LABEL_STUDIO_PUBLIC_URL: ${LABEL_STUDIO_PUBLIC_URL:-http://localhost:8001}
  ASPECTWISE_LABEL_STUDIO_TOKEN: ${LABEL_STUDIO_TOKEN:?Set it in .env, to 40 hex digits}
  OMP_NUM_THREADS: "1"

x-pace: &pace
  interval: 20s
  timeout: 15s
  retries: 5
  start_period: 120s

services:
  web:
    <<: *aspectwise
    environment:
      <<: *settings
      ASPECTWISE_ADMIN_PASSWORD: ${ADMIN_PASSWORD:?Set it in .env}
    ports: ["${BIND:-127.0.0.1}:8000:8000"]
    healthcheck:
      <<: *pace
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]

  fast-worker:
    <<: *aspectwise
    command: [celery, -A, worker.app, worker, -Q, fast]
    environment: *settings
    healthcheck:
      <<: *pace
      test: [CMD, aspectwise, health, Fast worker]

  # docker-compose.gpu.yml gives this one a GPU.
  heavy-worker:
    <<: *aspectwise
    command: [celery, -A, worker.app, worker, -Q, heavy]
    cpu_shares: 256
    environment:
      <<: *settings
      OMP_NUM_THREADS: ${HEAVY_THREADS:-2}
    healthcheck:
      <<: *pace
      test: [CMD, aspectwise, health, Heavy worker]

  scheduler:
    <<: *aspectwise
    command: [celery, -A, worker.app, beat]
    environment: *settings
    healthcheck:
      <<: *pace
      # The fast worker reports only in the turns that the scheduler sends it.
      test: [CMD, aspectwise, health, Fast worker]

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    logging: *logging
    # It carries only reminders; the database says what is left to do.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    healthcheck:
      <<: *pace
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  postgres: &postgres
    image: postgres:17-alpine
    restart: unless-stopped
    logging: *logging
    environment:
      POSTGRES_USER: aspectwise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      <<: *pace
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, aspectwise]

  # On SQLite, Label Studio stalls when we add tasks while someone answers.
  label-studio-postgres:
    <<: *postgres
    environment:
      POSTGRES_USER: aspectwise
      POSTGRES_PASSWORD: ${LABEL_STUDIO_DATABASE_PASSWORD:?Set it in .env}
    volumes: [label-studio-database:/var/lib/postgresql/data]

  label-studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    logging: *logging
    environment:
      LABEL_STUDIO_USERNAME: owner@aspectwise.invalid
      LABEL_STUDIO_PASSWORD: ${LABEL_STUDIO_PASSWORD:?Set it in .env}
      LABEL_STUDIO_USER_TOKEN: ${LABEL_STUDIO_TOKEN:?Set it in .env, to 40 hex digits}
      # A key that it makes itself is lost at a restart if it begins with a dollar sign. Whoever has this
      # password could write a session into the database anyway.
      SECRET_KEY: key-${LABEL_STUDIO_DATABASE_PASSWORD:?Set it in .env}
      CSRF_TRUSTED_ORIGINS: ${LABEL_STUDIO_PUBLIC_URL:-http://localhost:8001}
      SESSION_COOKIE_SECURE: ${HTTPS:-0}
      CSRF_COOKIE_HTTPONLY: "0"
      # These settings put the fence around annotators.
      PYTHONPATH: /aspectwise
      DJANGO_SETTINGS_MODULE: aspectwise_label_studio
      # annotator/cli/launcher/label_studio.py explains the rest.
      LABEL_STUDIO_DISABLE_SIGNUP_WITHOUT_LINK: "true"
      LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN: "true"
      COLLECT_ANALYTICS: "false"
      LATEST_VERSION_CHECK: "false"
      SENTRY_DSN: ""
      FRONTEND_SENTRY_DSN: ""
      fflag_fix_back_lsdv_4523_show_overlap_first_order_27022023_short: "true"
      EDITOR_KEYMAP: '{"annotation:submit": {"key": "enter", "mac": "enter"}}'
      HTTPS_PROXY: http://127.0.0.1:0
      DJANGO_DB: default
      POSTGRE_HOST: label-studio-postgres
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: aspectwise
      POSTGRE_USER: aspectwise
      POSTGRE_PASSWORD: ${LABEL_STUDIO_DATABASE_PASSWORD:?Set it in .env}
    depends_on:
      label-studio-postgres: {condition: service_healthy}
    ports: ["${BIND:-127.0.0.1}:8001:8080"]
    volumes: [label-studio:/label-studio/data, ./annotator/cli/launcher/django:/aspectwise:ro]
    healthcheck:
      <<: *pace
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health')"]

volumes:
  models:
  database:
  label-studio:
  label-studio-database:
