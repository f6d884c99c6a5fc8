"""Rule sets as JSON. What a release has saved, every later one must open."""

from collections.abc import Mapping
from math import inf, isclose, isfinite
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from recommender.rules.conditions import RANGES, Among, Between
from recommender.rules.errors import RuleError
from recommender.rules.forms.chain import Chain
from recommender.rules.forms.form import Model, members
from recommender.rules.rule import Condition, Rule
from recommender.rules.tables.ruleset import Committee, Logic, RuleSet, Shares
from recommender.rules.tables.table import Kind

FORMAT, VERSION = "vouch-rules", 1

type _Share = Annotated[float, Field(ge=0, le=1 + 1e-9)]
type _Count = Annotated[int, Field(ge=0, lt=2**63)]
type _Size = Annotated[float, Field(ge=-1e300, le=1e300)]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class _Among(_Part):
    test: Literal["among"]
    attribute: str
    values: list[str]
    negated: bool = False
    or_unknown: bool = False


class _Between(_Part):
    test: Literal["between"]
    attribute: str
    low: _Size | None = None
    high: _Size | None = None
    low_blur: _Size = Field(0, ge=0)
    high_blur: _Size = Field(0, ge=0)
    or_unknown: bool = False


class _Rule(_Part):
    conditions: list[Annotated[_Among | _Between, Field(discriminator="test")]]
    value: str
    confidence: _Share
    support: _Share
    hits: _Count
    cases: _Count
    shares: list[_Share]


class _Member(_Part):
    rules: list[_Rule]
    default: _Rule


class _Stage(_Part):
    target: str
    classes: list[str] = Field(min_length=1)
    attributes: dict[str, Kind]
    seen: dict[str, list[str]]
    logic: Logic
    committee: bool
    members: list[_Member] = Field(min_length=1)


class _Document(_Part):
    format: str
    version: int
    stages: list[_Stage] = Field(min_length=1)


def to_document(chain: Chain) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, "stages": [*map(_stage_saved, chain.stages)]}


def from_document(document: object) -> Chain:
    """A message of refusal continues a sentence that starts with the document's name."""
    if not isinstance(document, Mapping) or document.get("format") != FORMAT:
        raise RuleError("holds no saved rules. `vouch rules learn --save` makes them.")
    if isinstance(version := document.get("version"), int) and version > VERSION:
        raise RuleError(f"is in format {version}, from a later release. Upgrade Vouch.")
    chain = Chain()
    try:
        for stage in _Document.model_validate(document).stages:
            chain = chain.then(_model(stage))
    except ValidationError as error:
        fault = error.errors()[0]
        raise RuleError(
            f"is damaged: {'.'.join(map(str, fault['loc']))}: {fault['msg']}."
        ) from None
    except RuleError as error:
        raise RuleError(f"is damaged. {error}") from None
    return chain


def _stage_saved(model: Model) -> dict[str, Any]:
    return {
        "target": model.target,
        "classes": list(model.classes),
        "attributes": dict(model.attributes),
        "seen": {name: list(values) for name, values in model.seen.items()},
        "logic": model.logic,
        "committee": isinstance(model, Committee),
        "members": [
            {
                "rules": [*map(_rule_saved, member.rules, member.shares, strict=True)],
                "default": _rule_saved(member.default, member.default_shares),
            }
            for member in members(model)
        ],
    }


def _rule_saved(rule: Rule, shares: Shares) -> dict[str, Any]:
    return {
        "conditions": [*map(_condition_saved, rule.conditions)],
        "value": rule.value,
        "confidence": float(rule.confidence),
        "support": float(rule.support),
        "hits": int(rule.hits),
        "cases": int(rule.cases),
        "shares": [*map(float, shares)],
    }


def _condition_saved(c: Condition) -> dict[str, Any]:
    saved: dict[str, Any] = {"attribute": c.attribute}
    if isinstance(c, Among):
        saved |= {"test": "among", "values": list(c.values), "negated": bool(c.negated)}
    else:
        assert isinstance(c, Between), "rules from tables have no times of the week"
        saved["test"] = "between"
        for name, at, blur in ("low", c.low, c.low_blur), ("high", c.high, c.high_blur):
            if isfinite(at):
                saved |= {name: float(at), f"{name}_blur": float(blur)}
    return saved | {"or_unknown": bool(c.or_unknown)}


def _model(stage: _Stage) -> Model:
    if len(set(stage.classes)) < len(stage.classes):
        raise RuleError("A class is listed twice.")
    if len(stage.members) > 1 and not stage.committee:
        raise RuleError("Only a committee has several members.")
    if any(member.default.conditions for member in stage.members):
        raise RuleError("A default has conditions.")
    sets = tuple(
        RuleSet(
            target=stage.target,
            classes=tuple(stage.classes),
            attributes=stage.attributes,
            rules=tuple(_rule(rule, stage) for rule in member.rules),
            shares=tuple(tuple(rule.shares) for rule in member.rules),
            default=_rule(member.default, stage),
            default_shares=tuple(member.default.shares),
            logic=stage.logic,
            seen=_seen(member, stage),
        )
        for member in stage.members
    )
    if stage.target in (model := Committee(sets) if stage.committee else sets[0]).needs:
        raise RuleError(f'A rule tests "{stage.target}", its own target.')
    return model


def _seen(member: _Member, stage: _Stage) -> dict[str, tuple[str, ...]]:
    tested = {c.attribute for rule in member.rules for c in rule.conditions}
    return {name: tuple(values) for name, values in stage.seen.items() if name in tested}


def _rule(saved: _Rule, stage: _Stage) -> Rule:
    if len(saved.shares) != len(stage.classes) or not isclose(sum(saved.shares), 1, abs_tol=1e-6):
        raise RuleError("A rule's shares must be one for each class, and add up to 1.")
    if saved.value not in stage.classes:
        raise RuleError(f'A rule concludes "{saved.value}", which is not among the classes.')
    if saved.shares[stage.classes.index(saved.value)] < max(saved.shares):
        raise RuleError(f'A rule concludes "{saved.value}", but its shares favour another class.')
    conditions = tuple(_condition(condition, stage) for condition in saved.conditions)
    figures = saved.confidence, saved.support, saved.hits, saved.cases
    return Rule(conditions, stage.target, saved.value, *figures)


def _condition(c: _Among | _Between, stage: _Stage) -> Condition:
    kind = stage.attributes.get(c.attribute)
    if isinstance(c, _Among) and (kind == "category" or (kind and not c.values)):
        return Among(c.attribute, tuple(c.values), c.negated, c.or_unknown)
    if isinstance(c, _Among) or kind is None or kind not in RANGES:
        raise RuleError(f'A condition on "{c.attribute}" does not fit the list of attributes.')
    if (c.low_blur or c.high_blur) and stage.logic != "fuzzy":
        raise RuleError("Only fuzzy rules have blurred bounds.")
    low, high = -inf if c.low is None else c.low, inf if c.high is None else c.high
    return RANGES[kind](
        c.attribute, low, high, c.or_unknown, low_blur=c.low_blur, high_blur=c.high_blur
    )
