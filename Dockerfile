ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY scripts/install-packages.sh scripts/packages.txt scripts/
RUN scripts/install-packages.sh build
COPY . .
RUN make -j"$(nproc)" install-program DESTDIR=/staged CFLAGS=-O2 LDFLAGS=-s
# The libraries' packages have other names in every release, so ask for them.
RUN ldd build/webhook-receiver | awk '/=>/ { print "*/" $1 }' | xargs dpkg --search \
        | cut -d: -f1 | sort -u >/library-packages

FROM ${BASE}
COPY --from=build /library-packages /library-packages
RUN apt-get update && DEBIAN_FRONTEND=noninteractive xargs --arg-file=/library-packages \
        apt-get install -y --no-install-recommends ca-certificates curl jq python3 redis-server \
    && rm -rf /library-packages /var/lib/apt/lists/* \
    && groupadd --gid 10001 webhook-receiver \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/webhook-receiver \
        --shell /usr/sbin/nologin webhook-receiver \
    && install -d -m 0700 -o 10001 -g 10001 /var/lib/webhook-receiver \
    && install -d /run/secrets
COPY --from=build /staged /
COPY deploy/docker/receiver.conf /etc/webhook-receiver/receiver.conf
COPY deploy/docker/receiver.conf /usr/local/share/webhook-receiver/image.conf
COPY deploy/docker/entrypoint /usr/local/bin/entrypoint

USER 10001:10001
ENV HOME=/var/lib/webhook-receiver LANG=C.UTF-8
VOLUME /var/lib/webhook-receiver
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "--show-error", "--noproxy", "*", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["/usr/local/bin/entrypoint"]
CMD ["serve"]
