# An image of `docshelf serve`. docs/http.md shows how to run it.
FROM python:3.13-slim

WORKDIR /opt/docshelf/source
COPY requirements.lock ./
RUN python -m venv /opt/docshelf/venv \
    && /opt/docshelf/venv/bin/pip install --quiet --no-cache-dir --only-binary :all: --require-hashes -r requirements.lock
COPY pyproject.toml README.md LICENSE NOTICE template.yaml samconfig.toml ./
COPY functions functions
COPY shared shared
RUN /opt/docshelf/venv/bin/pip install --quiet --no-cache-dir --no-deps . \
    && install -d -o 10001 -g 10001 -m 700 /opt/docshelf/data

ENV HOME=/opt/docshelf/data DOCSHELF_CACHE_DIR=/opt/docshelf/data/cache MCP_HTTP_HOST=0.0.0.0
USER 10001:10001
WORKDIR /opt/docshelf/project
VOLUME /opt/docshelf/data
EXPOSE 3000
HEALTHCHECK --start-period=20s CMD ["/opt/docshelf/venv/bin/python", "-I", "-m", "docshelf.health_check"]
ENTRYPOINT ["/opt/docshelf/venv/bin/docshelf"]
CMD ["serve"]
