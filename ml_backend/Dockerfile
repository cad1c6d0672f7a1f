# Build from the repository's root: docker build -f ml_backend/Dockerfile .
FROM python:3.13-slim

COPY pyproject.toml README.md /src/
COPY ls_tempura /src/ls_tempura
RUN pip install --no-cache-dir /src \
    && useradd --create-home tempura \
    && install -d -o tempura -m 700 /data

# Verdicts, the fix journal, parses and the models fetched on first use all stay in the volume.
ENV TEMPURA_HOME=/data/state XDG_CACHE_HOME=/data/cache PYTHONUNBUFFERED=1
USER tempura
VOLUME /data
EXPOSE 9090

ENTRYPOINT ["ls-tempura", "serve", "--host", "0.0.0.0"]
