# What a workspace starts with. The daemon is not in here: Berth mounts it, so your own image can start FROM this one.
ARG NODE_IMAGE=node:26.10.0-trixie-slim
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2.8.1
FROM ${MICROMAMBA_IMAGE} AS micromamba

FROM ${NODE_IMAGE}

RUN apt-get update \
  && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    build-essential ca-certificates curl file gh git git-lfs jq less pkg-config procps ripgrep sudo tini \
    openssh-client openssh-server rsync unzip vim-tiny xz-utils zip \
    python3 python3-dev python3-pip python3-venv python-is-python3 \
    python3-ipython python3-matplotlib python3-openpyxl python3-pandas \
    chromium fonts-dejavu-core fonts-liberation fonts-noto-color-emoji fonts-wqy-microhei \
  && rm -rf /var/lib/apt/lists/* /etc/ssh/ssh_host_*

# The language server drives tsserver, which TypeScript 7 no longer has.
RUN npm install --global --cache /tmp/npm typescript@5.9.3 typescript-language-server@6.1.0 pyright@1.1.414 \
  && rm -rf /tmp/npm

# A package manager that needs no root.
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba

COPY rootless-sshd.c /tmp/
RUN gcc -shared -fPIC -o /opt/rootless-sshd.so /tmp/rootless-sshd.c && rm /tmp/rootless-sshd.c && mkdir -p /run/sshd

RUN usermod --login berth --home /home/berth node \
  && groupmod --new-name berth node \
  && install -d -o berth -g berth /home/berth /workspace

# Native addons compile against the headers that are here, with no download.
ENV npm_package_config_node_gyp_nodedir=/usr/local LANG=C.UTF-8
USER berth
WORKDIR /workspace
ENTRYPOINT ["tini", "--"]
CMD ["bash"]
