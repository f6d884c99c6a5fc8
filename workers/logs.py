"""Logs: a JSON object a line, on standard error, with the id of the request or job."""

import logging
import logging.config
from contextvars import ContextVar
from typing import Any

REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)
JOB_ID: ContextVar[str | None] = ContextVar("job_id", default=None)


class Ids(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        record.__dict__ |= {name.name: name.get() for name in (REQUEST_ID, JOB_ID) if name.get()}
        return True


class Brief(logging.Filter):
    """While Redis is away, beat would log two whole stacks at every tick."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args, record.exc_info = record.getMessage().splitlines()[0], (), None
        return True


def configuration(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "filters": {"ids": {"()": f"{__name__}.Ids"}, "brief": {"()": f"{__name__}.Brief"}},
        "formatters": {
            "json": {
                "()": "pythonjsonlogger.orjson.OrjsonFormatter",
                "fmt": ["levelname", "name", "message", "process"],
                "rename_fields": {"levelname": "level", "name": "logger"},
                "timestamp": "time",
            }
        },
        "handlers": {
            "json": {"class": "logging.StreamHandler", "formatter": "json", "filters": ["ids"]}
        },
        # Libraries' own debug lines hold query parameters, which are people's data.
        "root": {"level": "WARNING", "handlers": ["json"]},
        "loggers": {
            "vouch": {"level": level.upper()},
            "celery.beat": {"filters": ["brief"]},
            # Celery's pool logs here, and keeps its lines from the root.
            "multiprocessing": {"level": "WARNING", "handlers": ["json"], "propagate": False},
        },
    }


def configure(level: str) -> None:
    logging.config.dictConfig(configuration(level))
    logging.captureWarnings(True)
