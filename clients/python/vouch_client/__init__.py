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

__all__ = [
    "Answer",
    "App",
    "Client",
    "Contribution",
    "Event",
    "Filters",
    "Item",
    "Job",
    "JobFailed",
    "Page",
    "Problem",
    "Release",
    "Risk",
    "Stored",
    "Token",
    "Unreachable",
    "VouchError",
]
