# Build it from the repository's top folder: docker build -f deploy/Dockerfile -t tributary .

FROM rust:1-trixie AS build
COPY . /src
RUN cargo install --locked --path /src --root /out

FROM debian:trixie-slim
# curl is for health checks.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home --home-dir /data tributary
COPY --from=build /out/bin/tributary /usr/local/bin/
USER 1000
WORKDIR /data
ENV TRIBUTARY_CONFIG=/config/catalog.toml XDG_CACHE_HOME=/data/cache
EXPOSE 8080
ENTRYPOINT ["tributary"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
