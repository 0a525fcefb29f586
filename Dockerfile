# Targets: `full` (the default), with melt and ffmpeg, and `slim`, without them.
ARG RUST_IMAGE=rust:1.95-slim-trixie
ARG BASE_IMAGE=debian:trixie-slim

FROM ${RUST_IMAGE} AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY fixtures/sample fixtures/sample
COPY src src
RUN cargo build --release --locked

FROM ${BASE_IMAGE} AS slim
COPY --from=build /src/target/release/kdenlive-mcp /usr/local/bin/
# /state is open to all, so that any --user can keep its own private files there.
RUN mkdir /projects && mkdir -m 1777 /state
ENV KDENLIVE_MCP_LISTEN=0.0.0.0:8765 KDENLIVE_MCP_ROOTS=/projects KDENLIVE_MCP_STATE_DIR=/state
USER 10001:10001
VOLUME /state
EXPOSE 8765
HEALTHCHECK --interval=30s --timeout=5s CMD ["kdenlive-mcp", "health"]
ENTRYPOINT ["kdenlive-mcp"]

FROM slim AS full
USER root
RUN apt-get update \
    && apt-get install -y --no-install-recommends melt ffmpeg frei0r-plugins swh-plugins fonts-dejavu-core \
    && rm -rf /var/lib/apt/lists/*
USER 10001:10001
