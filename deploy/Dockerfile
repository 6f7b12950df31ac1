# ./dev package && docker build --file deploy/Dockerfile --tag ogham:0.1.0 build/package
FROM debian:13-slim AS unpacked
COPY ogham-*.tar.gz /tmp/
RUN mkdir /opt/ogham && tar -xzf /tmp/ogham-*.tar.gz -C /opt/ogham --strip-components=1

FROM debian:13-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 10001 --user-group --home-dir /var/lib/ogham ogham \
  && install --directory --owner=ogham --group=ogham /var/lib/ogham /mnt/deep-storage
COPY --from=unpacked /opt/ogham /opt/ogham

# A container is reached through its own address, so it needs authentication.
ENV PATH=/opt/ogham/bin:$PATH \
  OGHAM_SERVER_HOST=0.0.0.0 \
  OGHAM_SERVER_DATA_DIR=/var/lib/ogham \
  OGHAM_AUTH_ENABLED=true
USER 10001:10001
WORKDIR /var/lib/ogham
VOLUME /var/lib/ogham
EXPOSE 8888
ENTRYPOINT ["ogham"]
CMD ["serve"]
