"""Prometheus metrics. Request counts are summed over the server's processes."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import polars as pl
from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector

from graph.errors import Unavailable
from server.live.follower import Follower
from workers.queue import ACTIVE, last_ended, read_jobs

_SECONDS = Histogram(
    "vouch_request_seconds",
    "Time to answer, by route",
    ("method", "route", "status"),
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30),
)
EVENTS = Counter("vouch_events", "Events stored over HTTP")


@cache
def timer(method: str, route: str, status: int) -> Histogram:
    return _SECONDS.labels(method, route, status)


def exposition(live: Follower) -> bytes:
    shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
    registry = CollectorRegistry()
    registry.register(MultiProcessCollector(None) if shared else REGISTRY)
    registry.register(_State(live))
    return generate_latest(registry)


class _State:
    def __init__(self, live: Follower) -> None:
        self._live = live

    def collect(self) -> Iterator[Metric]:
        live, stage = self._live, self._live.stage
        gauge = GaugeMetricFamily
        yield gauge("vouch_log_silence_seconds", "Time since the log was read", live.silence)
        yield gauge("vouch_log_position", "The newest log entry applied", stage.position)
        offered = int(stage.catalogue.shelf.allowed.sum())
        yield gauge("vouch_apps_allowed", "Apps that pass the safety gate", offered)
        if stage.snapshot:
            published = stage.snapshot.published.timestamp()
            yield gauge("vouch_snapshot_timestamp_seconds", "When it was published", published)
        if live.reachable:
            with suppress(Unavailable):
                yield from _job_gauges(live.site.store.read(read_jobs))


def _job_gauges(jobs: pl.DataFrame) -> Iterator[Metric]:
    yield GaugeMetricFamily("vouch_jobs_active", "Queued or running", jobs.filter(ACTIVE).height)
    failed = GaugeMetricFamily("vouch_job_failed", "1 if its last run failed", labels=["name"])
    seconds = GaugeMetricFamily("vouch_job_seconds", "Length of its last run", labels=["name"])
    for job in last_ended(jobs).to_dicts():
        failed.add_metric([job["name"]], job["state"] == "failed")
        seconds.add_metric([job["name"]], (job["finished"] - job["started"]).total_seconds())
    yield from (failed, seconds)
