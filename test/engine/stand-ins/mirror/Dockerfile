# A Debian mirror that has what the suite installs, since a guest reaches no network.
ARG SANDBOX_IMAGE
FROM ${SANDBOX_IMAGE}
USER root
WORKDIR /srv/mirror
RUN apt-get update \
  && apt-get install --yes --download-only --no-install-recommends -o Dir::Cache::archives=/srv/mirror postgresql \
  && for file in *%3a*; do [ ! -e "$file" ] || mv "$file" "$(echo "$file" | sed 's/%3a/_/')"; done \
  && dpkg-scanpackages . >Packages \
  && rm -rf /var/lib/apt/lists/*
ENTRYPOINT ["python3", "-m", "http.server", "8000"]
CMD []
