"""Every method, by name."""

from recommender.rules.errors import ParameterError
from recommender.rules.tables.association import Association
from recommender.rules.tables.auto import Auto
from recommender.rules.tables.ensembles import Bagging, Collaborative, RandomTrees
from recommender.rules.tables.generators import C45, ID3, Part, Prism, Ripper
from recommender.rules.tables.learner import Learner
from recommender.rules.tables.parameters import check

METHODS: dict[str, type[Learner]] = {
    "auto": Auto,
    "id3": ID3,
    "c45": C45,
    "part": Part,
    "prism": Prism,
    "ripper": Ripper,
    "association": Association,
    "bagging": Bagging,
    "random-trees": RandomTrees,
    "collaborative": Collaborative,
}


def learner(method: str = "auto", **parameters: object) -> Learner:
    """An unfitted estimator. A parameter of None is left at the method's default."""
    if method not in METHODS:
        raise ParameterError(
            "method", f'There is no method "{method}". Choose one of {", ".join(METHODS)}.'
        )
    given = {name: value for name, value in parameters.items() if value is not None}
    for name in sorted(given.keys() - METHODS[method]().get_params().keys()):
        takers = [other for other, kind in METHODS.items() if name in kind().get_params()]
        advice = f"Leave it out, or choose {' or '.join(takers)}." if takers else "No method has."
        raise ParameterError(name, f"The method {method} has no {name}. {advice}")
    check(given)
    made = METHODS[method]()
    made.set_params(**given)
    return made
