ARG NODE_IMAGE=node:26.10.0-trixie-slim

FROM ${NODE_IMAGE} AS dependencies
RUN apt-get update \
  && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends g++ make python3 \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
# `prepare` would build sources that are not here yet. Addons compile against the image's own headers.
RUN npm pkg delete scripts.prepare && npm_package_config_node_gyp_nodedir=/usr/local JOBS=max npm ci --no-audit --no-fund

FROM dependencies AS production
RUN npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
  && rm -rf node_modules/better-sqlite3/deps node_modules/better-sqlite3/build/Release/obj* \
    node_modules/node-pty/prebuilds

FROM dependencies AS build
COPY . .
RUN npm run build && npm run build:client

FROM ${NODE_IMAGE}
WORKDIR /app
COPY --from=production /app/node_modules node_modules
COPY package.json ./
COPY deploy/berth.sh /usr/local/bin/berth
COPY --from=build /app/dist dist
# A checkout made under a strict umask would leave these unreadable to the operator's user.
RUN chmod a+r package.json && chmod 755 /usr/local/bin/berth
# A checkout made on Windows before .gitattributes existed keeps its CRLF.
RUN sed -i 's/\r$//' /usr/local/bin/berth
# The sockets stay out of /data, since a folder shared from macOS cannot hold one. The server may run as any user.
RUN mkdir -m 777 /run/keeper /run/berth
ENV BERTH_CONTROL_SOCKET=/run/berth/control.sock
ENV NODE_ENV=production BERTH_HOST=0.0.0.0 BERTH_RUNTIME=docker BERTH_DATA_DIR=/data
EXPOSE 8787
ENTRYPOINT ["berth"]
CMD ["serve"]
