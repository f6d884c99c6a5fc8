"""The Celery app. Its two tasks take no arguments: what there is to do is in the graph."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from celery import Celery
from kombu.connection import Connection
from kombu.exceptions import OperationalError
from redis import AuthenticationError, Redis, RedisError

from graph.errors import InvalidInput, Unavailable, VouchError
from graph.installation import Installation
from graph.settings import Settings
from workers import runner, schedule
from workers.pulse import SILENT_SECONDS
from workers.queue import read_jobs, runnable

TICK_SECONDS = 2
# A message expires by its receiver's clock, which may be some seconds ahead of its sender's.
_EXPIRY = 60
_log = logging.getLogger("vouch.tasks")


def celery_app(settings: Settings) -> Celery:
    app = Celery("vouch", broker=settings.redis_url, set_as_current=False)
    app.conf.update(
        task_default_queue="vouch",
        task_ignore_result=True,
        task_publish_retry=False,
        accept_content=["json"],
        broker_connection_max_retries=None,
        broker_transport_options={
            "socket_connect_timeout": 2,
            "socket_timeout": 5,
            "global_keyprefix": "vouch:",
        },
        # It bears only on tasks that are acknowledged late. Left unset, it is warned about.
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_prefetch_multiplier=1,
        beat_schedule={
            "tick": {"task": "tick", "schedule": TICK_SECONDS, "options": {"expires": _EXPIRY}}
        },
    )

    @contextmanager
    def installation() -> Iterator[Installation]:
        try:
            with Installation(settings) as site:
                yield site
        except VouchError as error:  # the next tick tries again
            _log.warning(str(error))

    def work_through(site: Installation) -> None:
        def wake_others() -> None:
            if runnable(site.store.read(read_jobs)):
                with suppress(Unavailable):
                    wake(app)

        if runnable(site.store.read(read_jobs)):
            site.check_secret()  # with a wrong one, it would only fail what another could do
            runner.work(site, wake_others)

    def work() -> None:
        with installation() as site:
            work_through(site)

    def tick() -> None:
        with installation() as site:
            schedule.tick(site)
            with suppress(Unavailable), redis_client(settings) as client:
                client.set(_tick_key(site), 1, ex=SILENT_SECONDS)
            work_through(site)

    for task in (work, tick):
        app.task(task, name=task.__name__, shared=False)
    return app


def wake(app: Celery) -> None:
    with _connected(app) as connection:
        app.send_task("work", connection=connection, expires=_EXPIRY)


def ping(app: Celery) -> list[str]:
    """The workers that answer."""
    with _connected(app) as connection:
        return [name for reply in app.control.ping(connection=connection) for name in reply]


def is_ticking(site: Installation) -> bool:
    """Whether beat has lately had a worker look at this very store."""
    with redis_client(site.settings) as client:
        return bool(client.exists(_tick_key(site)))


@contextmanager
def redis_client(settings: Settings) -> Iterator[Redis]:
    try:
        with Redis.from_url(str(settings.redis_url), socket_timeout=2, retry=None) as client:
            yield client
    except AuthenticationError:
        raise InvalidInput("Redis refused the password in VOUCH_REDIS_URL.") from None
    except RedisError as error:
        raise Unavailable(f"Redis cannot be reached: {error}") from error


def _tick_key(site: Installation) -> str:
    return f"vouch:tick:{site.secret.digest('tick', '')}"


@contextmanager
def _connected(app: Celery) -> Iterator[Connection]:
    try:
        with app.connection_for_write() as connection:
            yield connection.ensure_connection(max_retries=0)
    except (OperationalError, RedisError) as error:
        raise Unavailable(f"Redis cannot be reached: {error}") from error
