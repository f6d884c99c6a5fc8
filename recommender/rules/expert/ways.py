"""The answers to "when would I ...?"."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product

from recommender.rules.conditions import Facts, Value
from recommender.rules.expert.backward import Plan, Search, concludes
from recommender.rules.expert.conflicts import Contender, beats
from recommender.rules.expert.forward import Memory
from recommender.rules.expert.logic import Tests, merged, minutes, passes, samples
from recommender.rules.expert.matching import all_met
from recommender.rules.expert.results import Proof, Way
from recommender.rules.week import TIME, changes

type Chain = Callable[[Facts], Memory]

MAX_WAYS = 50
MAX_PLANS = 200  # looked at for one question
MAX_EXAMPLES = 32  # tried for one plan


def ways(search: Search, value: str, chain: Chain) -> list[Way]:
    tops = [top for top in search.rules.get(search.goal, ()) if top.rule.value == value]
    plans = islice(((top, plan) for top in tops for plan in search.plans(top)), MAX_PLANS)
    found: dict[object, Way] = {}
    for top, plan in sorted(plans, key=lambda pair: pair[0].rank(pair[1].confidence(pair[0]))):
        conditions = tuple(c for tests in plan.needed.values() for c in merged(tests))
        if len(found) == MAX_WAYS or (top, conditions) in found:
            continue
        rivals = list(_rivals(search, top, plan))
        for example in islice(_examples(search.facts, plan, rivals), MAX_EXAMPLES):
            facts = chain(example).facts
            if all(all_met(one.rule.conditions, facts) for one in (top, *plan.derived.values())):
                unless = tuple(rival.entry for rival in rivals)
                way = Way(conditions, plan.confidence(top), _proof(top, plan), unless, example)
                found[top, conditions] = way
                break
    return [way for way in found.values() if not _needless(way, list(found.values()))]


def _needless(way: Way, others: Sequence[Way]) -> bool:
    """Whether its rule fires as things are."""
    return bool(way.conditions) and any(
        other.proof.entry is way.proof.entry and not other.conditions for other in others
    )


def _proof(one: Contender, plan: Plan) -> Proof:
    premises = (plan.derived[name] for name in sorted(one.reads & plan.derived.keys()))
    return Proof(one.entry, tuple(_proof(premise, plan) for premise in premises))


def _rivals(search: Search, top: Contender, plan: Plan) -> Iterator[Contender]:
    """Rules that can fire along with the plan, and would then spoil it."""
    threats = [(top, one) for one in search.rules[search.goal] if one.rule.value != top.rule.value]
    for name, tests in plan.tests.items():
        spoilers = [one for one in search.rules.get(name, ()) if not concludes(one, tests)]
        if name in plan.derived:
            threats += [(plan.derived[name], one) for one in spoilers]
        elif passes(tests, None):  # left unknown, it could be derived
            yield from (one for one in spoilers if any(search.plans(one, plan)))
    week = minutes(plan.tests.get(TIME, ()))
    for ours, one in threats:
        if (
            week & one.scope.minutes
            and beats(one, one.rule.confidence, ours, _confidence(ours, plan))
            and any(search.plans(one, plan))
        ):
            yield one


def _confidence(one: Contender, plan: Plan) -> float:
    behind = plan.behind(one) & plan.derived.keys()
    return Plan(derived={name: plan.derived[name] for name in behind}).confidence(one)


def _examples(given: Facts, plan: Plan, rivals: Sequence[Contender]) -> Iterator[Facts]:
    """Facts that meet the plan, those that suit the fewest rivals first."""
    theirs = [condition for rival in rivals for condition in rival.rule.conditions]
    choices = [
        _choices(tests, [c for c in theirs if c.attribute == name])
        for name, tests in plan.needed.items()
    ]
    for values in product(*choices):
        chosen = zip(plan.needed, values, strict=True)
        yield {**given, **{name: value for name, value in chosen if value is not None}}


def _choices(ours: Tests, theirs: Tests) -> list[Value | None]:
    values: list[Value | None]
    if ours[0].attribute == TIME:
        values = [0, *(turn for test in (*ours, *theirs) for turn in changes(minutes([test])))]
    else:
        values = list(samples([*ours, *theirs]))
    allowed = [value for value in dict.fromkeys(values) if passes(ours, value)]
    return sorted(allowed, key=lambda value: sum(passes([test], value) for test in theirs))
