# From the repository's root: docker build -f deploy/Dockerfile -t podsim .
FROM rust:1.95-slim-trixie AS build
WORKDIR /podsim
COPY . .
RUN CARGO_PROFILE_RELEASE_STRIP=true cargo build --release --locked --bin podsim

FROM debian:trixie-slim
COPY --from=build /podsim/target/release/podsim /usr/local/bin/podsim
# The font of the charts is inside the binary, and its notice must go with it.
COPY licenses /usr/share/doc/podsim/licenses
RUN install -d -o 65532 -g 65532 /work
USER 65532:65532
WORKDIR /work
ENTRYPOINT ["podsim"]
