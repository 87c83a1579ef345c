FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN make dist VERSION=$VERSION && mkdir /state

FROM debian:stable-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/dist/penstock /usr/local/bin/
COPY --from=build --chown=65534:65534 /state /var/lib/penstock
ENV PENSTOCK_HOME=/var/lib/penstock
USER 65534:65534
ENTRYPOINT ["penstock"]
