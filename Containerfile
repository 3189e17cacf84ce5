# One image for both the servers and the Ingress's proxies.
ARG RUST_IMAGE=rust:1-bookworm
ARG ENVOY_IMAGE=envoyproxy/envoy:distroless-v1.40.2

FROM ${RUST_IMAGE} AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY crates crates
COPY testing testing
# The distroless image has glibc, but not the unwinder that Rust links to.
RUN cargo build --release --locked --package steerway \
    && install -D --strip -t /out/usr/local/bin target/release/steerway target/release/steerway-agent \
    && install -D "$(cc -print-file-name=libgcc_s.so.1)" /out/usr/lib/libgcc_s.so.1

FROM ${ENVOY_IMAGE}
COPY --from=build /out/ /
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/steerway"]
CMD ["--help"]
