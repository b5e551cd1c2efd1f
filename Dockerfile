FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# What "replicator version" prints.
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o replicator ./cmd/replicator

# Alpine brings the CA certificates for TLS, and a wget for health checks.
FROM alpine:3.23
COPY --from=build /src/replicator /usr/local/bin/
# nobody, by number, so that Kubernetes can tell that it is not root
USER 65534:65534
ENTRYPOINT ["replicator"]
CMD ["run"]
