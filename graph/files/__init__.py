"""Files and posted records to validated frames, and back. docs/files.md lists what is accepted."""

from graph.files.options import ReadOptions
from graph.files.reading import Reading, as_stored
from graph.files.sources import read, read_as, read_records, sheet_names
from graph.files.writing import csv_text, write_table

__all__ = [
    "ReadOptions",
    "Reading",
    "as_stored",
    "csv_text",
    "read",
    "read_as",
    "read_records",
    "sheet_names",
    "write_table",
]
