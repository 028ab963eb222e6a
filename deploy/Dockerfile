# From the root of the repository: docker build --file deploy/Dockerfile --tag weave-outbox:0.2.0 .
FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY . .
RUN npm run build
RUN npm pack --ignore-scripts --silent
RUN npm install --global --prefix /opt/weave --offline --ignore-scripts ./weave-outbox-*.tgz

FROM node:24-bookworm-slim
COPY --from=build /opt/weave /opt/weave
ENV PATH=/opt/weave/bin:$PATH
ENV NODE_ENV=production
ENV WEAVE_HOST=0.0.0.0
# The image's `node` user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 8080 9464
HEALTHCHECK --interval=10s --timeout=6s --start-period=30s CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.WEAVE_METRICS_PORT || 9464}/health/ready`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["weave"]
CMD ["serve"]
