# From the root of the source: docker build -f deploy/Dockerfile -t penstock .
FROM node:22-bookworm-slim AS node

FROM golang:1.26-bookworm AS build
COPY --from=node /usr/local/ /usr/local/
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make release

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl libstdc++6 tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --user-group --home-dir /var/lib/penstock --create-home --skel /dev/null penstock
COPY --from=build /src/bin/penstock /usr/local/bin/
USER 1000:1000
WORKDIR /var/lib/penstock
VOLUME /var/lib/penstock
EXPOSE 8443
HEALTHCHECK CMD ["curl", "--fail", "--silent", "--insecure", "https://127.0.0.1:8443/health"]
ENTRYPOINT ["penstock"]
CMD ["serve", "--listen", "0.0.0.0:8443"]
