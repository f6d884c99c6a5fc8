"""The operator's taxonomy file, and the tree of categories in the graph."""

import codecs
from pathlib import Path

import polars as pl

from graph.errors import InvalidInput
from graph.schema import CATEGORY, IN_CATEGORY, PART_OF
from graph.stores import Transaction
from recommender.classification.taxonomy import Taxonomy, parents, parse_taxonomy

_MAX_BYTES = 2**20


def read_taxonomy(file: Path) -> Taxonomy:
    try:
        with file.open("rb") as stream:
            content = stream.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise ValueError("it is over 1 MB")
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return parse_taxonomy(content.decode("utf-16" if is_wide else "utf-8-sig"))
    except OSError as error:
        fault = error.strerror
    except UnicodeDecodeError:
        fault = "save it as UTF-8"
    except ValueError as error:
        fault = str(error)
    raise InvalidInput(f"VOUCH_TAXONOMY, {file}: {fault}.")


def tree_changes(tx: Transaction) -> tuple[pl.DataFrame, list[str]]:
    """The PART_OF edges that are missing, and the categories that hold no app at any level."""
    used = set(tx.scan(IN_CATEGORY, ["target"])["target"].unique())
    links = parents(used)
    missing = sorted(links.items() - set(tx.scan(PART_OF, ["source", "target"]).rows()))
    empty = set(tx.scan(CATEGORY)["id"]) - used - set(links.values())
    ends = {"source": pl.String, "target": pl.String}
    return pl.DataFrame(missing, ends, orient="row"), sorted(empty)


def mend_tree(tx: Transaction) -> None:
    missing, empty = tree_changes(tx)
    tx.remove(CATEGORY, "id", empty)
    tx.ensure(CATEGORY, missing["target"])
    tx.upsert(PART_OF, missing)
