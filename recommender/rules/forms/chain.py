"""Rule sets that feed one another."""

from dataclasses import dataclass

import polars as pl

from recommender.rules.errors import RuleError
from recommender.rules.forms.form import Model
from recommender.rules.forms.shapes import Shape, predict_as
from recommender.rules.tables.ruleset import Prediction
from recommender.rules.tables.table import Kind, encode


@dataclass(frozen=True)
class Chain:
    """Each stage's prediction is a column for the later ones, under the name of its target.

    It takes the place of any true values in that column, so that a later stage learns from what
    it will be given for new rows.
    """

    stages: tuple[Model, ...] = ()

    @property
    def needs(self) -> dict[str, Kind]:
        """The columns that a table must have."""
        needed = {name: kind for stage in self.stages for name, kind in stage.needs.items()}
        return {name: kind for name, kind in needed.items() if name not in self.targets}

    @property
    def targets(self) -> list[str]:
        return [stage.target for stage in self.stages]

    def admit(self, target: str) -> None:
        """Refuse a next stage whose answer the chain has already been shown."""
        if target in self.targets or target in self.needs:
            verb = "predict" if target in self.targets else "read"
            raise RuleError(
                f'The earlier rules {verb} "{target}", so they would give its answers away. '
                "Choose another target, or learn them without that column."
            )

    def then(self, stage: Model) -> Chain:
        self.admit(stage.target)
        known = self.needs | dict.fromkeys(self.targets, "category")
        for name, kind in stage.needs.items():
            if known.get(name, kind) != kind:
                raise RuleError(
                    f'"{name}" is a {known[name]} to one rule set and a {kind} to another.'
                )
        return Chain((*self.stages, stage))

    def run(
        self, frame: pl.DataFrame, shape: Shape = "network"
    ) -> tuple[pl.DataFrame, list[Prediction]]:
        """The frame with every stage's column, and what each stage said."""
        said = []
        for stage in self.stages:
            said.append(predict_as(shape, stage, encode(frame, stage.needs)))
            frame = frame.with_columns(pl.Series(stage.target, said[-1].classes, pl.String))
        return frame, said
