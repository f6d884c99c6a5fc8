"""Vouch's routes, as methods."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, Literal, Self, TypedDict, Unpack

from vouch_client.connection import Connection
from vouch_client.errors import JobFailed
from vouch_client.events import Event, iso_time, records
from vouch_client.ids import rule_path, segment
from vouch_client.results import Answer, App, Job, Jobs, Page, Stored, Token, parse
from vouch_client.rules import (
    Contact,
    Contacts,
    Decision,
    EditedRule,
    Facts,
    LikelyApp,
    LikelyApps,
    Rules,
    Stretch,
    Subject,
    Timetable,
    Way,
    Ways,
    question,
)

type Order = Literal["balanced", "safest"]

_CYPHER_SECONDS = 60  # a query may wait 30 seconds for its turn, and then run for 30
_LEARNING_SECONDS = 60  # a server may first have to compile its learner
_POLL_SECONDS = 0.5


type Caution = Literal["relaxed", "normal", "strict"]


class Limits(TypedDict, total=False):
    allow: Collection[str] | None
    deny: Collection[str] | None
    allow_list: str | None
    deny_list: str | None
    caution: Caution | None
    rule_out: Collection[str] | None


class Filters(Limits, total=False):
    n: int
    order: Order
    category: str | None
    location: str | None
    time: datetime | None
    context: Mapping[str, str] | None
    diversity: float | None


class Client:
    """Threads may share one. `key` is an API key, or a user's token.

    `timeout` limits each silence of the server, and `max_wait` the sum of one call's pauses
    between attempts. Both are in seconds.
    """

    def __init__(
        self, url: str, key: str, *, timeout: float = 10, retries: int = 4, max_wait: float = 60
    ) -> None:
        self._connection = Connection(url, key, timeout, retries, max_wait)

    def __repr__(self) -> str:
        return f"Client({self._connection.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def recommendations(
        self, user: str, *, offset: int = 0, cursor: str | None = None, **filters: Unpack[Filters]
    ) -> Page:
        """Apps for a person, best first. An unknown user gets the popular ones."""
        path = f"/v1/users/{segment(user)}/recommendations"
        return parse(Page, self._get(path, _query(filters) | {"offset": offset, "cursor": cursor}))

    def pages(self, user: str, **filters: Unpack[Filters]) -> Iterator[Page]:
        """Each page of recommendations, fetched when it is wanted. No app is on two of them."""
        page = self.recommendations(user, **filters)
        yield page
        while page.next:
            page = self.recommendations(user, cursor=page.next, **filters)
            yield page

    def like(
        self, apps: Collection[str], *, cursor: str | None = None, **filters: Unpack[Filters]
    ) -> Page:
        """For somebody unknown who has these apps."""
        query = _query(filters) | {"like": _repeated(apps), "cursor": cursor}
        return parse(Page, self._get("/v1/recommendations", query))

    def trending(self, *, cursor: str | None = None, **filters: Unpack[Filters]) -> Page:
        return parse(Page, self._get("/v1/trending", _query(filters) | {"cursor": cursor}))

    def set_preferences(
        self, user: str, *, caution: Caution | None = None, rule_out: Collection[str] | None = None
    ) -> None:
        """`None` leaves a setting as it is."""
        body = {"caution": caution, "rule_out": _repeated(rule_out)}
        path = f"/v1/users/{segment(user)}/preferences"
        self._connection.call("PUT", path, body=body, idempotent=True)

    def app(self, app: str) -> App:
        return parse(App, self._get(f"/v1/apps/{segment(app)}"))

    def similar(
        self,
        app: str,
        *,
        n: int = 10,
        order: Order = "balanced",
        offset: int = 0,
        cursor: str | None = None,
        **limits: Unpack[Limits],
    ) -> Page:
        query = _query(limits, Limits) | {
            "n": n,
            "order": order,
            "offset": offset,
            "cursor": cursor,
        }
        return parse(Page, self._get(f"/v1/apps/{segment(app)}/similar", query))

    def set_verdict(self, app: str, verdict: Literal["malicious", "benign"] | None) -> App:
        """Block an app, or clear a high-risk one, at once. `None` withdraws a verdict."""
        path, body = f"/v1/apps/{segment(app)}/verdict", {"verdict": verdict}
        return parse(App, self._connection.call("PUT", path, body=body, idempotent=True))

    def send(self, events: Iterable[Event]) -> Stored:
        """Store up to 10,000 events, all or none. After any failure, send the same ones again."""
        body = {"events": records(list(events))}
        stored = self._connection.call("POST", "/v1/events", body=body, idempotent=True)
        return parse(Stored, stored)

    def rules(self, user: str, *, subject: Subject | None = None, deleted: bool = False) -> Rules:
        """Their own rules, then the learned ones by confidence."""
        query = {"for": subject, "deleted": deleted}
        return parse(Rules, self._get(f"/v1/users/{segment(user)}/rules", query))

    def add_rule(self, user: str, text: str) -> EditedRule:
        """A rule that they have written already is not added again."""
        return parse(EditedRule, self._post_rules(user, "", {"rule": text}))

    def change_rule(
        self, user: str, id: str, *, text: str | None = None, enabled: bool | None = None
    ) -> EditedRule:
        """A learned rule that is reworded becomes their own, with a new id."""
        path, body = rule_path(user, id), {"rule": text, "enabled": enabled}
        return parse(EditedRule, self._connection.call("PATCH", path, body=body, idempotent=True))

    def delete_rule(self, user: str, id: str) -> None:
        """Training will not bring a learned rule back, but enabling it does."""
        self._connection.call("DELETE", rule_path(user, id), idempotent=True)

    def set_confidence(self, user: str, confidence: float) -> Rules:
        """Their rules, learned again with this threshold."""
        path, body = f"/v1/users/{segment(user)}/rules/confidence", {"confidence": confidence}
        answer = self._connection.call(
            "PUT", path, body=body, idempotent=True, extra_seconds=_LEARNING_SECONDS
        )
        return parse(Rules, answer)

    def decide(self, user: str, *, subject: Subject = "calls", **facts: Unpack[Facts]) -> Decision:
        """What they would do with a call, or which app they would open. By default, now."""
        body = question(facts) | {"for": subject}
        return parse(Decision, self._post_rules(user, "/decision", body))

    def apps_now(self, user: str, *, n: int = 5, **facts: Unpack[Facts]) -> tuple[LikelyApp, ...]:
        """Those of their apps that rules name, then guesses."""
        return parse(LikelyApps, self._post_rules(user, "/apps", question(facts) | {"n": n})).items

    def ways(
        self, user: str, activity: str, *, subject: Subject = "calls", **facts: Unpack[Facts]
    ) -> tuple[Way, ...]:
        """When their rules would give this outcome, or this app."""
        body = question(facts) | {"for": subject, "activity": activity}
        return parse(Ways, self._post_rules(user, "/ways", body)).items

    def timetable(
        self, user: str, *, subject: Subject = "calls", **facts: Unpack[Facts]
    ) -> tuple[Stretch, ...]:
        """Their week, cut where their rules begin and end."""
        body = question(facts) | {"for": subject}
        return parse(Timetable, self._post_rules(user, "/timetable", body)).items

    def contacts(self, user: str) -> tuple[Contact, ...]:
        """Those that their rules name by number."""
        return parse(Contacts, self._get(f"/v1/users/{segment(user)}/rules/contacts")).items

    def token(self, user: str, *, seconds: int = 900) -> Token:
        """A credential for this person's own routes, safe in a browser or plugin."""
        path, query = f"/v1/users/{segment(user)}/tokens", {"seconds": seconds}
        # Tokens are signed, not stored, so one that is lost on the way leaves nothing behind.
        return parse(Token, self._connection.call("POST", path, query=query, idempotent=True))

    def export(self, user: str) -> dict[str, Any]:
        """Everything that is stored about a person, as JSON to hand to them."""
        return parse(dict, self._get(f"/v1/users/{segment(user)}/export"))

    def erase(self, user: str) -> None:
        """For good: no later event or import can use this id, even if it was unknown."""
        self._connection.call("DELETE", f"/v1/users/{segment(user)}", idempotent=True)

    def cypher(self, query: str, parameters: Mapping[str, Any] | None = None) -> Answer:
        """Run one read-only query."""
        body = {"query": query, "parameters": dict(parameters or {})}
        answer = self._connection.call(
            "POST", "/v1/cypher", body=body, idempotent=True, extra_seconds=_CYPHER_SECONDS
        )
        return parse(Answer, answer)

    def jobs(self, *, n: int = 100, offset: int = 0) -> tuple[Job, ...]:
        """Newest first."""
        return parse(Jobs, self._get("/v1/jobs", {"n": n, "offset": offset})).items

    def job(self, id: str) -> Job:
        return parse(Job, self._get(f"/v1/jobs/{segment(id)}"))

    def train(self) -> tuple[Job, ...]:
        """Queue every job. It is never retried, because a repeat could queue a second run."""
        return parse(Jobs, self._connection.call("POST", "/v1/jobs", idempotent=False)).items

    def wait(self, jobs: Iterable[Job], *, timeout: float = 3600) -> tuple[Job, ...]:
        """The jobs once all have succeeded. Raises `JobFailed` or `TimeoutError` otherwise."""
        deadline = time.monotonic() + timeout
        return tuple(self._succeeded(job.id, deadline) for job in jobs)

    def _succeeded(self, id: str, deadline: float) -> Job:
        while (job := self.job(id)).state != "succeeded":
            if job.state == "failed":
                raise JobFailed(f"The {job.name} job failed: {job.detail}")
            if time.monotonic() >= deadline:
                raise TimeoutError(f"The {job.name} job is still {job.state}.")
            time.sleep(_POLL_SECONDS)
        return job

    def _post_rules(self, user: str, route: str, body: Mapping[str, Any]) -> Any:
        path = f"/v1/users/{segment(user)}/rules{route}"
        return self._connection.call("POST", path, body=body, idempotent=True)

    def _get(self, path: str, query: Mapping[str, Any] | None = None) -> Any:
        return self._connection.call("GET", path, query=query, idempotent=True)


def _query(filters: Mapping[str, Any], kind: Any = Filters) -> dict[str, Any]:
    # The server ignores a name that it does not know, so a typo would give an unfiltered list.
    if unknown := sorted(filters.keys() - kind.__optional_keys__):
        known = ", ".join(sorted(kind.__optional_keys__))
        raise TypeError(f"There is no filter {unknown[0]!r}. The filters are: {known}.")
    when, context = filters.get("time"), filters.get("context") or {}
    query = {**filters, "time": when and iso_time(when), "context": None}
    query |= {name: _repeated(filters.get(name)) for name in ("allow", "deny", "rule_out")}
    return query | {f"context.{key}": value for key, value in context.items()}


def _repeated(values: Collection[str] | None) -> list[str] | None:
    """An empty collection is still sent, for an empty allow list allows nothing."""
    if values is None:
        return None
    return [values] if isinstance(values, str) else [*values] or [""]
