"""What is likely with each contact, by a mixture of kinds of contact with Dirichlet priors."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from recommender.affinity.products import Array
from recommender.rules.habits.cases import Cases
from recommender.rules.rule import CONTACT, OUTGOING, RELATIONSHIP

# The kinds: only ever dialled, never dialled, unlike the rest, like the rest, just as the rest.
# A row is how common they are for one sort of person: with a typical phone, with contacts who
# are all treated alike, and with contacts who all differ.
KINDS = np.array(
    [[0.25, 0.15, 0.03, 0.42, 0.15], [0.005, 0.01, 0.01, 0.2, 0.775], [0.1, 0.1, 0.6, 0.1, 0.1]]
)
SORTS = np.array([0.98, 0.01, 0.01])  # how common each sort is
RECURRENCE = np.array([5, 1, 1, 1, 1])  # how much each kind counts among the calls to come
STRENGTHS = np.array([2.0, 2.0, 3.0, 20.0, 200.0])  # of each kind's prior, in calls
_WAYS = np.array([[0.03, 1], [1, 0.03], [1, 1], [1, 1], [1, 1]])  # scales incoming and outgoing
VOTE = 10.0  # the most calls that one contact counts for in the usual rates
PEERS = 3.0  # imagined calls at everyone's rates, behind those of a relationship or of strangers


@dataclass(frozen=True, slots=True)
class Callers:
    """Shares of each activity."""

    contacts: Array
    relationships: Array  # for a new contact who has one
    stranger: Array
    calls: Array  # the weight behind each contact's shares


def fit_callers(cases: Cases, weights: Array) -> Callers:
    column, size = cases.texts[CONTACT], len(cases.activities)
    table = tabled(column.codes, len(column.values), cases.labels, size, weights)
    calls = table.sum(1, keepdims=True)
    kin = np.zeros(len(table) + 1, np.int64)
    if known := cases.texts.get(RELATIONSHIP):
        kin[column.codes] = known.codes + 1
    members = kin[:-1] == np.arange(1 + len(known.values if known else ()))[:, None]
    ways = _WAYS[:, [int(name == OUTGOING) for name in cases.activities]]
    votes = table * VOTE / (calls + VOTE)
    two_way = votes
    for _ in range(2):
        usual = _shares(members @ two_way + PEERS * _shares(two_way.sum(0) + 2 / size))
        priors = (_shares(usual[:, None] * ways) * STRENGTHS[:, None])[kin[:-1]]
        fits = (gammaln(table[:, None] + priors) - gammaln(priors)).sum(2)
        fits += gammaln(STRENGTHS) - gammaln(calls + STRENGTHS)
        joint = np.exp(fits - fits.max(1, keepdims=True)) * KINDS[:, None]
        sorts = np.log(joint.sum(2)).sum(1) / 2 + np.log(SORTS)  # calls are not independent
        kinds = (
            _shares(np.exp(sorts - sorts.max()))[:, None, None] * _shares(joint * RECURRENCE)
        ).sum(0)
        two_way = votes * kinds[:, 2:].sum(1, keepdims=True)
    contacts = (kinds[:, :, None] * _shares(table[:, None] + priors)).sum(1)
    stranger = _shares((table / np.maximum(calls, 1)).sum(0) + PEERS * usual[0])
    return Callers(contacts, usual[1:], stranger, calls[:, 0])


def tabled(codes: Array, values: int, labels: Array, activities: int, weights: Array) -> Array:
    """The weight of each activity with each value. Codes of -1 are left out."""
    table = np.bincount((codes + 1) * activities + labels, weights, (values + 1) * activities)
    return table.reshape(-1, activities)[1:]


def _shares(amounts: Array) -> Array:
    return np.divide(amounts, amounts.sum(-1, keepdims=True))
