"""What `.ci/run` does once, that each process of the tests would otherwise do."""

from recommender.rules.habits.learning import learn_habits
from recommender.rules.tables.methods import learner
from tests.recommender.habitual import person, planted


def test_warm_up(sample_home):
    """Collecting has left byte code, and training leaves Numba's kernels in its cache."""
    assert any(sample_home.glob("snapshots/*"))


def compile_rule_kernels():
    """Beside the training, which needs some of them last and the others never."""
    cases = person(planted(["number", "changed"], 0), 300, 0)
    list(learn_habits(cases, "outcome"))
    learner("ripper").fit(cases.select("contact", "count"), cases["activity"])


if __name__ == "__main__":
    compile_rule_kernels()
