"""Rules as a network of four layers: inputs, values, conjunctions and outputs."""

import numpy as np

from recommender.rules.conditions import quoted
from recommender.rules.forms.form import Form
from recommender.rules.tables.ruleset import RuleSet, degree
from recommender.rules.tables.table import Array, Table


class RuleNetwork(Form):
    """Each distinct condition is one value node, tested once for all the rules that share it."""

    def __init__(self, source: RuleSet) -> None:
        super().__init__(source)
        self.inputs = list(source.needs)
        used = dict.fromkeys(c for rule in source.rules for c in rule.conditions)
        self.values = sorted(used, key=lambda value: self.inputs.index(value.attribute))
        places = {value: place for place, value in enumerate(self.values)}
        self.conjunctions = [[places[c] for c in rule.conditions] for rule in source.rules]

    def strengths(self, table: Table) -> Array:
        values = [degree(value, table) for value in self.values]
        self.tests += len(values) * table.height
        strengths = self._no_strengths(table)
        for strength, wires in zip(strengths, self.conjunctions, strict=True):
            strength[:] = np.min([values[wire] for wire in wires], axis=0) if wires else 1
        return strengths

    def __str__(self) -> str:
        source = self.source
        lines = ["inputs", *(f"  {quoted(name)}" for name in self.inputs), "values"]
        lines += [f"  v{n}: {value}" for n, value in enumerate(self.values, 1)]
        lines.append("conjunctions")
        feeding: dict[str, list[str]] = {name: [] for name in source.classes}
        for n, (rule, wires) in enumerate(zip(source.rules, self.conjunctions, strict=True), 1):
            lines.append(f"  r{n}: {' AND '.join(f'v{wire + 1}' for wire in wires) or 'always'}")
            feeding[rule.value].append(f"r{n}")
        feeding[source.default.value].append("otherwise")
        outputs = (f"  {quoted(name)}: {', '.join(fed)}" for name, fed in feeding.items() if fed)
        return "\n".join([*lines, "outputs", *outputs])
