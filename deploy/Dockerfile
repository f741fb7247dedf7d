# From the project's root: docker build -f deploy/Dockerfile -t berth:0.1.0 .
FROM debian:12-slim AS build
COPY scripts/need /berth/scripts/
RUN /berth/scripts/need build package
COPY . /berth
RUN make -C /berth package

FROM debian:12-slim
COPY --from=build /berth/build/package/*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tzdata /tmp/*.deb \
    && ln -s /usr/bin/berth /usr/local/bin/kube-scheduler \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/*
USER 65532:65532
ENTRYPOINT ["berth"]
