"""A typed client of Vouch's HTTP API, with safe retries."""

from vouch_client.client import Client, Filters
from vouch_client.errors import JobFailed, Problem, Unreachable, VouchError
from vouch_client.events import Event
from vouch_client.results import (
    Answer,
    App,
    Contribution,
    Item,
    Job,
    Page,
    Release,
    Risk,
    Stored,
    Token,
)
from vouch_client.rules import (
    Cited,
    Contact,
    Decision,
    EditedRule,
    Facts,
    LikelyApp,
    Rule,
    Rules,
    Step,
    Stretch,
    Way,
)

__all__ = [
    "Answer",
    "App",
    "Cited",
    "Client",
    "Contact",
    "Contribution",
    "Decision",
    "EditedRule",
    "Event",
    "Facts",
    "Filters",
    "Item",
    "Job",
    "JobFailed",
    "LikelyApp",
    "Page",
    "Problem",
    "Release",
    "Risk",
    "Rule",
    "Rules",
    "Step",
    "Stored",
    "Stretch",
    "Token",
    "Unreachable",
    "VouchError",
    "Way",
]
