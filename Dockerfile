FROM python:3.11-slim AS build

# "true" adds the built-in model's runtime, which takes gigabytes.
ARG BUILT_IN_MODEL=false

WORKDIR /source
COPY requirements.txt ./
COPY requirements/local.txt requirements/
RUN python -m venv /opt/pippa \
    && /opt/pippa/bin/pip install --no-cache-dir -r requirements.txt \
    && if [ "$BUILT_IN_MODEL" = true ]; then /opt/pippa/bin/pip install --no-cache-dir -r requirements/local.txt; fi

COPY pyproject.toml README.md ./
COPY pippa pippa
COPY conversations conversations
COPY outbox outbox
COPY templates templates
COPY static static
RUN /opt/pippa/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim

# "true" adds Tesseract, which reads scanned pages without a model.
ARG OCR=false
RUN if [ "$OCR" = true ]; then \
        apt-get update && apt-get install --yes --no-install-recommends tesseract-ocr tesseract-ocr-kor \
        && rm -rf /var/lib/apt/lists/*; \
    fi

RUN useradd --uid 10001 --no-create-home --home-dir /data pippa && install -d -o pippa -g pippa -m 700 /data
COPY --from=build /opt/pippa /opt/pippa
ENV PATH=/opt/pippa/bin:$PATH PIPPA_DATA_DIR=/data

USER pippa
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=10)"]
ENTRYPOINT ["pippa"]
CMD ["serve", "--host", "0.0.0.0"]
