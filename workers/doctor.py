"""What is wrong with an installation, and how to mend it."""

import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

import polars as pl

from graph.errors import InvalidInput, VouchError
from graph.installation import Installation
from graph.keys import list_keys
from graph.records import IMPORT
from graph.safety import standings
from graph.schema import APP, CONTACT, IS, USER
from graph.stores import EMBEDDED_FILE, has_idle_embedded_store
from workers import snapshot_files, snapshots
from workers.queue import ACTIVE, WARNING, last_ended, read_jobs

_LOW_DISK_BYTES = 500 * 2**20


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "error"]
    detail: str
    remedy: str = ""


def examine(site: Installation) -> list[Finding]:
    findings = [*_home(site)]
    if site.settings.redis_url:
        findings += _workers(site)
    remedies = {
        _store: "Check that the store is running, and VOUCH_NEO4J_URI or VOUCH_HOME.",
        _snapshots: "Check VOUCH_SNAPSHOTS and its credentials.",
    }
    for check in (_store, _keys, _data, _gate, _jobs, _schedule, _snapshots):
        try:
            findings += check(site)
        except (VouchError, OSError) as error:
            remedy = "" if isinstance(error, InvalidInput) else remedies.get(check, "")
            findings.append(Finding(check.__name__.lstrip("_"), "error", str(error), remedy))
            if check in (_store, _keys):  # the other checks rest on these
                break
    return findings


def _home(site: Installation) -> Iterator[Finding]:
    home = site.settings.folder()
    free = shutil.disk_usage(home).free
    detail = f"{home} has {free / 2**30:.1f} GB free."
    if free < _LOW_DISK_BYTES:
        yield Finding("disk", "error" if free < 2**24 else "warning", detail, "Free some space.")
    else:
        yield Finding("disk", "ok", detail)
    for path in (home / "secret", home / EMBEDDED_FILE):
        if path.exists() and path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            yield Finding("files", "warning", f"Others can read {path}.", f"chmod 600 {path}")
    if has_idle_embedded_store(site.settings):
        detail = f"{home} also holds an embedded store, which erasures do not reach."
        yield Finding("files", "warning", detail, "Use another VOUCH_HOME, and delete this one.")


def _workers(site: Installation) -> Iterator[Finding]:
    from workers.tasks import celery_app, ping  # Celery is slow to import

    try:
        with celery_app(site.settings) as app:
            workers = ping(app)
    except VouchError as error:
        yield Finding("redis", "error", str(error), "Start Redis, or correct VOUCH_REDIS_URL.")
        return
    if workers:
        yield Finding("workers", "ok", f"{len(workers)} answered.")
    else:
        yield Finding("workers", "error", "None answered.", "Start one: `vouch worker`.")


def _store(site: Installation) -> Iterator[Finding]:
    yield Finding("store", "ok", f"{site.store.name}, format {site.store.head()['format']}.")
    if site.store.scan(IMPORT).drop_nulls("turn").height:
        remedy = "If none is running, `vouch train` finishes it."
        yield Finding("import", "warning", "An import is part applied.", remedy)


def _keys(site: Installation) -> Iterator[Finding]:
    site.check_secret()
    if keys := list_keys(site):
        yield Finding("keys", "ok", f"{len(keys)} in use.")
    else:
        yield Finding("keys", "warning", "Nobody can call the API.", "`vouch keys create`.")


def _data(site: Installation) -> Iterator[Finding]:
    users, apps, contacts, links = site.store.read(
        lambda tx: [tx.count(shape) for shape in (USER, APP, CONTACT, IS)]
    )
    if not apps:
        yield Finding("data", "warning", "There are no apps.", "`vouch import PATH`.")
    else:
        yield Finding("data", "ok", f"{users:,} people and {apps:,} apps.")
    if contacts and not links:
        yield Finding(
            "contacts",
            "warning",
            "No contact is a known user, so calls tell the ranking nothing.",
            "Import users with `phone`. For national numbers, set VOUCH_PHONE_REGION first.",
        )


def _gate(site: Installation) -> Iterator[Finding]:
    withheld = site.store.read(standings)["withheld"]
    if unscored := (withheld == "unscored").sum():
        detail = f"{unscored:,} apps are withheld until their permissions are scored."
        yield Finding("safety", "warning", detail, "`vouch train`.")
    elif len(withheld) and not withheld.has_nulls():
        yield Finding("safety", "error", "Every app is withheld.", "`vouch risk` says why.")


def _jobs(site: Installation) -> Iterator[Finding]:
    jobs, now = site.store.read(read_jobs), datetime.now(UTC)
    scheduler = "`vouch beat`" if site.settings.redis_url else "`vouch serve`"
    remedy = f"Run `vouch train`, and keep {scheduler} running."
    last = last_ended(jobs)
    findings = [
        Finding("jobs", "error", f"{name} failed: {detail}", "Mend that, then `vouch train`.")
        for name, detail in last.filter(state="failed").select("name", "detail").rows()
    ]
    silent = now - timedelta(seconds=2 * site.settings.job_lease_seconds)
    overdue = now - timedelta(minutes=2 * site.settings.train_every_minutes)
    lively = pl.max_horizontal("heartbeat", "queued") > silent
    if jobs.filter(ACTIVE).height and jobs.filter(lively).is_empty():
        findings.append(Finding("jobs", "error", "Jobs are waiting, and none is running.", remedy))
    elif jobs.height and jobs["queued"][-1] < overdue:
        findings.append(Finding("jobs", "warning", "Scheduled training is overdue.", remedy))
    yield from findings or [Finding("jobs", "ok", "None has failed or stalled.")]
    for name, detail in last.filter(state="succeeded").select("name", "detail").rows():
        if warning := (detail or "").partition(WARNING)[2]:
            yield Finding(name, "warning", warning, "Mend that, then `vouch train`.")


def _schedule(site: Installation) -> Iterator[Finding]:
    # A worker that has a job takes no ticks.
    if site.settings.redis_url and site.store.read(read_jobs).filter(state="running").is_empty():
        from workers.tasks import is_ticking

        with suppress(VouchError):  # the check of the workers reports Redis
            if is_ticking(site):
                yield Finding("schedule", "ok", "Beat and a worker are watching this store.")
            else:
                detail = f"No worker has lately checked whether {site.store.name} needs training."
                remedy = "Run `vouch beat`, and give the workers this store's settings."
                yield Finding("schedule", "warning", detail, remedy)


def _snapshots(site: Installation) -> Iterator[Finding]:
    snapshot_files.probe(site)
    head, records = site.store.read(lambda tx: (tx.head(), snapshots.fallbacks(tx)))
    train = "`vouch train`."
    if not records:
        yield Finding("snapshots", "warning", "Nothing has been learned yet.", train)
        return
    try:
        snapshot_files.fetch(site, records[0])
    except snapshot_files.Damaged as error:
        remedy = f"Give every process the same VOUCH_SNAPSHOTS, then {train}"
        yield Finding("snapshots", "error", str(error), remedy)
        return
    if records[-1]["position"] < head["erased_at"]:
        yield Finding("snapshots", "warning", "A snapshot still holds an erased person.", train)
    else:
        yield Finding("snapshots", "ok", f"Published {records[0]['published']:%Y-%m-%d %H:%M} UTC.")
