FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo xtask build

FROM debian:bookworm-slim
# git is for scans of a repository.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates git && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home arena && install --directory --owner arena /data
COPY --from=build /source/target/release/leak-arena /usr/local/bin/
USER arena
ENV LEAK_ARENA_HOME=/data
VOLUME /data
EXPOSE 8090
ENTRYPOINT ["leak-arena"]
CMD ["serve", "--accounts", "--host", "0.0.0.0"]
