# Two daemons that share a PostgreSQL store. Their consoles are at 127.0.0.1:8080 and 127.0.0.1:8081.
# Set STORE_PASSWORD and ADMIN_TOKEN, in the environment or in a file .env beside this one.

name: tributary

x-daemon: &daemon
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    # The store can be reached only from within this file's network, so it has no TLS.
    TRIBUTARY_STORE: postgres://tributary@store/catalog?sslmode=disable
    PGPASSWORD: ${STORE_PASSWORD:?set it to a password for the store}
    ADMIN_TOKEN: ${ADMIN_TOKEN:?set it to a long random token}
  volumes:
    - ./config:/config:ro
  depends_on:
    store:
      condition: service_healthy
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]
    interval: 10s
  restart: unless-stopped

services:
  daemon-1:
    <<: *daemon
    ports: ["127.0.0.1:8080:8080"]

  daemon-2:
    <<: *daemon
    ports: ["127.0.0.1:8081:8080"]

  store:
    image: postgres:18
    environment:
      POSTGRES_DB: catalog
      POSTGRES_USER: tributary
      POSTGRES_PASSWORD: ${STORE_PASSWORD:?set it to a password for the store}
    volumes:
      - store:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the server that first sets the database up listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tributary, --dbname=catalog]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  store:
