FROM python:3.11-slim

RUN useradd --create-home aspectwise && install -d -o aspectwise /data
COPY . /source
RUN pip install --no-cache-dir /source && rm -r /source

USER aspectwise
ENV ASPECTWISE_HOME=/data/aspectwise HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
WORKDIR /data
EXPOSE 8000
CMD ["python", "-m", "annotator.web", "0.0.0.0:8000"]
