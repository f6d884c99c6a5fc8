"""A rule network as an SVG picture that needs no other file and runs no script."""

import re
import unicodedata
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element, SubElement, tostring

from recommender.rules.conditions import Between
from recommender.rules.forms.form import Model, members
from recommender.rules.forms.ranks import rank_attributes, rank_rules
from recommender.rules.rule import Condition, Rule

MOST_DRAWN = 150  # rules; of more, the weightiest
_LINE, _LETTER, _TOP, _MARGIN = 26, 7.3, 96, 20
_DENSE = 150  # wires, past which they are drawn faintly
_LONGEST = 34, 48, 96, 30  # letters in a label, for each layer
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#a8488a", "#a67c00", "#5b4bc4", "#3d9ac9", "#7a4a2b"
_GREY = "#667085"
_UNFIT = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_STYLE = """
text { font: 12px "DejaVu Sans Mono", Menlo, Consolas, monospace; fill: #101828 }
.head { font-size: 14px; font-weight: bold }
rect { fill: #fff }
path { fill: none; opacity: .6 }
.dense .rule path { opacity: .2 }
svg g.rule:hover path { opacity: 1; stroke-width: 3 }
g:hover rect { fill: #fff6d6 }
svg:has(.rule:hover) .rule:not(:hover) path { opacity: .06 }
"""


@dataclass
class _Box:
    label: str
    colour: str = _GREY
    x: float = 0
    y: float = 0
    width: float = 0


def draw(model: Model) -> str:
    """Attributes run from the weightiest down. Rules keep their numbers, grouped by class."""
    rules = _chosen(model)
    weights = rank_attributes(model.rules)
    places = {each.attribute: place for place, each in enumerate(weights)}
    used = {condition for _, rule in rules for condition in rule.conditions}
    tested = {c.attribute for c in used}

    inputs = {name: _Box(f"{weight:.0%} {name}") for name, weight, _ in weights if name in tested}
    values = {c: _Box(str(c)) for c in sorted(used, key=lambda c: (places[c.attribute], _order(c)))}
    outputs = {
        name: _Box(name, _COLOURS[n % len(_COLOURS)])
        for n, name in enumerate(dict.fromkeys(rule.value for _, rule in rules))
    }
    conjunctions = [_Box(label, outputs[rule.value].colour) for label, rule in rules]
    layers = [[*inputs.values()], [*values.values()], conjunctions, [*outputs.values()]]
    svg = _canvas(_caption(model), layers)
    if sum(len(rule.conditions) for _, rule in rules) > _DENSE:
        svg.set("class", "dense")
    for name, box in inputs.items():
        _level(box, [value for c, value in values.items() if c.attribute == name])
    for name, box in outputs.items():
        feeding = [(c, r) for c, (_, r) in zip(conjunctions, rules, strict=True) if r.value == name]
        _level(box, [c for c, r in feeding if r.conditions] or [c for c, _ in feeding])

    for condition, box in values.items():
        _wire(svg, inputs[condition.attribute], box)
    for (_, rule), box in zip(rules, conjunctions, strict=True):
        group = SubElement(svg, "g", {"class": "rule"})
        for condition in rule.conditions:
            _wire(group, replace(values[condition], colour=box.colour), box)
        _wire(group, box, outputs[rule.value])
        _node(group, box, f"{rule}: right in {rule.hits:,} of {rule.cases:,} cases")
    for box in (*inputs.values(), *values.values(), *outputs.values()):
        _node(SubElement(svg, "g"), box, box.label)
    return tostring(svg, "unicode") + "\n"


def _chosen(model: Model) -> list[tuple[str, Rule]]:
    """The rules to draw, with their labels."""
    rules, sets = model.rules, members(model)
    labelled = []
    for position in sorted(rank_rules(rules)[:MOST_DRAWN]):
        conditions = " AND ".join(map(str, (rule := rules[position]).conditions)) or "always"
        labelled.append((f"{position + 1}. ({_percent(rule)}) {conditions}", rule))
    for default in {member.default.value: member.default for member in sets}.values():
        labelled.append(("otherwise" + f" ({_percent(default)})" * (len(sets) == 1), default))
    classes = sorted(model.classes, key=lambda name: name == sets[0].default.value)
    return sorted(labelled, key=lambda pair: (not pair[1].conditions, classes.index(pair[1].value)))


def _percent(rule: Rule) -> str:
    """Only a certain rule shows 100%."""
    return f"{rule.confidence if rule.confidence == 1 else min(rule.confidence, 0.99):.0%}"


def _caption(model: Model) -> str:
    count, sets = len(model.rules), len(members(model))
    shown = f"The {MOST_DRAWN} weightiest of {count:,}" if count > MOST_DRAWN else str(count)
    vote = f", in {sets} sets that vote" if sets > 1 else ", and a default"
    order = "They apply in the order of their numbers. Point at one to trace it."
    return f"{shown} rule{'s' * (count != 1)} for {_fitted(model.target, 40)}{vote}. {order}"


def _order(condition: Condition) -> tuple[float, float, str]:
    if isinstance(condition, Between):
        return condition.low, condition.high, repr(condition)
    return 0, 0, repr(condition)


def _canvas(caption: str, layers: list[list[_Box]]) -> Element:
    """Place the boxes, each layer spread over the whole height, under its heading."""
    height = _LINE * max(map(len, layers)) + _LINE * min(4, len(layers[2]))
    gaps = 60, min(420, 100 + height // 8), 90, 0
    headings = "inputs", "values", "conjunctions", "outputs"
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
    SubElement(svg, "title").text, SubElement(svg, "style").text = caption, _STYLE
    SubElement(svg, "rect", width="100%", height="100%")
    SubElement(svg, "text", x=str(_MARGIN), y="30").text = caption
    x: float = _MARGIN
    for boxes, heading, longest, gap in zip(layers, headings, _LONGEST, gaps, strict=True):
        SubElement(svg, "text", {"class": "head"}, x=f"{x:.0f}", y=str(_TOP - 20)).text = heading
        letters = min(longest, max((_letters(box.label) for box in boxes), default=0))
        width = max(letters, len(heading) + 1) * _LETTER + 16
        for place, box in enumerate(boxes):
            box.x, box.y, box.width = x, _TOP + (place + 0.5) * height / len(boxes), width
        x += width + gap
    size = round(max(x, _MARGIN + _letters(caption) * _LETTER)) + _MARGIN, _TOP + height + _MARGIN
    svg.attrib |= {
        "width": str(size[0]),
        "height": str(size[1]),
        "viewBox": f"0 0 {size[0]} {size[1]}",
        "style": "max-width: 100%; height: auto",
    }
    return svg


def _level(box: _Box, neighbours: list[_Box]) -> None:
    box.y = (neighbours[0].y + neighbours[-1].y) / 2


def _wire(parent: Element, source: _Box, sink: _Box) -> None:
    start, middle = source.x + source.width, (source.x + source.width + sink.x) / 2
    curve = f"C{middle:.0f} {source.y:.0f} {middle:.0f} {sink.y:.0f} {sink.x:.0f} {sink.y:.0f}"
    SubElement(parent, "path", d=f"M{start:.0f} {source.y:.0f}{curve}", stroke=source.colour)


def _node(group: Element, box: _Box, tip: str) -> None:
    SubElement(group, "title").text = _fitted(tip, 2000)
    place = {"x": f"{box.x:.0f}", "y": f"{box.y - 10:.0f}", "width": f"{box.width:.0f}"}
    SubElement(group, "rect", place, height="20", rx="5", stroke=box.colour)
    text = SubElement(group, "text", x=f"{box.x + 8:.0f}", y=f"{box.y + 4:.0f}")
    text.text = _fitted(box.label, round((box.width - 16) / _LETTER))


def _letters(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _fitted(text: str, room: int) -> str:
    """Cut to its room, without the characters that XML forbids or that would reverse the line."""
    text = _UNFIT.sub(" ", text[: room + 1])
    while _letters(text) > room:
        text = text.removesuffix("…")[:-1] + "…"
    return text
