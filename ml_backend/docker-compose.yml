# Beside an existing Label Studio:  docker compose up
# With a new one:                   docker compose --profile studio up
# Settings come from the environment, or from a .env file in this folder. See docs/connecting.md.
services:
  tempura:
    build:
      context: ..
      dockerfile: ml_backend/Dockerfile
    init: true
    restart: unless-stopped
    environment:
      LABEL_STUDIO_URL: ${LABEL_STUDIO_URL:-http://label-studio:8080}
      LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY:-}
      BASIC_AUTH_USER: ${BASIC_AUTH_USER:?choose a user name for the ML backend}
      BASIC_AUTH_PASS: ${BASIC_AUTH_PASS:?choose a password for the ML backend}
      TEMPURA_TOKEN: ${TEMPURA_TOKEN:-}
      TEMPURA_ALLOWED_HOSTS: ${TEMPURA_ALLOWED_HOSTS:-}
      TEMPURA_PRELABEL: ${TEMPURA_PRELABEL:-false}
      LOG_LEVEL: ${LOG_LEVEL:-INFO}
    ports:
      - 127.0.0.1:9090:9090
    extra_hosts:
      - host.docker.internal:host-gateway
    volumes:
      - tempura:/data

  label-studio:
    profiles: [studio]
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    environment:
      # Label Studio refuses a backend on a private address unless both are off.
      ML_BLOCK_LOCAL_IP: "false"
      SSRF_PROTECTION_ENABLED: "false"
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - label-studio:/label-studio/data

volumes:
  tempura:
  label-studio:
