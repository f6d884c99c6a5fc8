"""The generated sample behind `vouch demo`: an invented town, its people and their apps."""

from cli.sample.fleet import write_fleet
from cli.sample.tables import write_sample

__all__ = ["write_fleet", "write_sample"]
