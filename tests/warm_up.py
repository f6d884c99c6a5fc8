"""Trains on the generated sample, which leaves Numba's kernels in its cache."""

from pathlib import Path
from tempfile import TemporaryDirectory

from cli.sample import write_sample
from graph.files import read
from graph.imports import run_import
from graph.installation import Installation
from graph.settings import Settings
from tests.support import train

with TemporaryDirectory() as files, TemporaryDirectory() as home:
    write_sample(Path(files))
    with Installation(Settings(home=Path(home), embedding_model="off")) as site:
        run_import(site, read([Path(files)]))
        train(site)
