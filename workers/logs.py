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


def configuration(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "filters": {"ids": {"()": f"{__name__}.Ids"}},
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
            "neo4j": {"level": "CRITICAL"},
            # Celery's pool logs here, and keeps its lines from the root.
            "multiprocessing": {"level": "WARNING", "handlers": ["json"], "propagate": False},
        },
    }


def configure(level: str) -> None:
    logging.config.dictConfig(configuration(level))
    logging.captureWarnings(True)
