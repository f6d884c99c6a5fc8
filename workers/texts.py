"""Apps' texts as the learners take them, and the encoder that embeds them."""

import polars as pl

from graph.settings import Settings
from workers.encoder import Encoder
from workers.model_files import NoModel
from workers.searxng import query_for

TEXT_COLUMNS = ("name", "description", "snippets", "web_snippets", "web_query")


def with_web_text(apps: pl.DataFrame) -> pl.DataFrame:
    """Web snippets follow the description, unless they were found for an earlier name."""
    web = pl.when(pl.col("web_query") == query_for(pl.col("name"))).then("web_snippets")
    description = pl.concat_str("description", web, separator="\n", ignore_nulls=True)
    return apps.with_columns(description=description).drop("web_snippets", "web_query")


def open_encoder(settings: Settings) -> tuple[Encoder | None, NoModel | None]:
    """The encoder, or what kept it from opening. Neither, if embeddings are off."""
    if settings.embedding_model == "off":
        return None, None
    try:
        return Encoder(settings), None
    except NoModel as fault:
        return None, fault
