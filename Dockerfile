FROM python:3.14-slim

COPY . /src
RUN pip install --no-cache-dir --root-user-action=ignore /src \
    && rm -r /src \
    && useradd --uid 10001 --home-dir /var/lib/vouch vouch \
    && install -d -o vouch -g vouch -m 700 /var/lib/vouch

ENV VOUCH_HOME=/var/lib/vouch VOUCH_HTTP_HOST=0.0.0.0 NUMBA_CACHE_DIR=/tmp/numba
USER 10001
VOLUME /var/lib/vouch
EXPOSE 8000
CMD ["vouch", "serve"]
