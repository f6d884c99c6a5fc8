"""Files and posted records in, validated frames out. docs/files.md lists what is accepted."""

from graph.files.options import ReadOptions
from graph.files.reading import Reading
from graph.files.sources import read, read_records

__all__ = ["ReadOptions", "Reading", "read", "read_records"]
