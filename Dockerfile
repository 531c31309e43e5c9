FROM python:3.11-slim AS base
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# The index settings stay in the two stages that download, so a password in them is not in the image.
FROM base AS dependencies
ARG PIP_INDEX_URL
ARG PIP_EXTRA_INDEX_URL
ARG ASPECTWISE_TORCH_INDEX
# A build cannot see the machine's GPU, so docker-compose.gpu.yml asks for CUDA.
ARG ASPECTWISE_TORCH_BUILD=cpu
COPY pyproject.toml constraints.txt annotator/cli/installer.py /project/
RUN python -m venv /opt/venv && /opt/venv/bin/python /project/installer.py /project --dependencies-only

FROM base AS wheel
ARG PIP_INDEX_URL
ARG PIP_EXTRA_INDEX_URL
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheels /source

FROM base
RUN useradd --create-home aspectwise && install -d -o aspectwise /data
COPY --from=dependencies /opt/venv /opt/venv
COPY --from=wheel /wheels /wheels
RUN pip install --no-index /wheels/*.whl

USER aspectwise
ENV ASPECTWISE_HOME=/data/aspectwise HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
WORKDIR /data
EXPOSE 8000
CMD ["python", "-m", "annotator.web", "0.0.0.0:8000"]
