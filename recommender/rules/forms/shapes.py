"""A rule set, or each of a committee's, in the form of the user's choice."""

from typing import Literal

from recommender.rules.forms.form import Form, Model, members
from recommender.rules.forms.listing import RuleList
from recommender.rules.forms.network import RuleNetwork
from recommender.rules.forms.tree import RuleTree
from recommender.rules.tables.ruleset import Committee, Prediction
from recommender.rules.tables.table import Table

type Shape = Literal["list", "tree", "network"]

FORMS: dict[Shape, type[Form]] = {"list": RuleList, "tree": RuleTree, "network": RuleNetwork}


def predict_as(shape: Shape, model: Model, table: Table) -> Prediction:
    said = (FORMS[shape](member).predict(table) for member in members(model))
    return model.combine(said) if isinstance(model, Committee) else next(said)


def written_as(shape: Shape, model: Model) -> str:
    texts = [str(FORMS[shape](member)) for member in members(model)]
    if len(texts) == 1:
        return texts[0]
    return "\n\n".join(f"Member {n}\n{text}" for n, text in enumerate(texts, 1))
