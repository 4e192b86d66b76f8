# Any image with Python 3.11 or later, its venv module, and SQLite 3.37 or later with FTS5.
ARG BASE=python:3.13-slim
FROM ${BASE}

COPY pyproject.toml README.md LICENSE /source/
COPY journal /source/journal
RUN python3 -m venv /opt/journal \
    && /opt/journal/bin/pip install --no-cache-dir '/source[mcp,brotli]' \
    && rm -r /source \
    && useradd --uid 10001 --create-home journal \
    && install -d -o journal -g journal -m 700 /data
COPY examples /app/examples

# A project takes its name from the working directory, unless JOURNAL_PROJECT or a request gives one.
ENV PATH=/opt/journal/bin:$PATH JOURNAL_DB=/data/journal.db
USER 10001
WORKDIR /app
VOLUME /data
ENTRYPOINT ["journal"]
CMD ["examples/demo.json"]
