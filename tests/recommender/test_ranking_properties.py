"""What holds for every list, on generated towns large enough for the weights to be fitted."""

import json
import subprocess
import sys
from dataclasses import replace
from functools import cache
from random import Random

import numpy as np
import pytest

from recommender.ranking.model import Model
from recommender.ranking.training import fit
from tests.recommender.worlds import CATEGORIES, asked, ids, listed, shuffled, similar, town

PEOPLE = [f"person{number}" for number in range(150)]
WORDING = {
    "Often used with": "similar_apps",
    "Used in your circle": "contacts",
    "Popular around": "places context",
    "You use": "categories",
    "apps are used": "categories",
    "Often used at night": "context",
    "Goes with": "recent",
    "Used by people with": "segment",
    "Also in": "categories",
    "Described much like": "text",
    "Used by people in your area": "places",
}


@cache
def trained(seed):
    return fit(town(seed))


@pytest.fixture(params=range(2))
def seed(request):
    return request.param


@pytest.fixture
def model(seed):
    return trained(seed)


def requests(model, seed, count=50):
    random = Random(seed)
    for _ in range(count):
        least = random.choice([0, 0.5])
        options = {
            "withheld": {*random.sample(model.apps, random.choice([5, 120, 235]))},
            "risk": {app: random.uniform(least, 1) for app in model.apps},
            "recent": random.sample(model.apps, 2),
            "category": random.choice(CATEGORIES),
            "location": f"place{random.randrange(6)}",
            "daypart": "night",
        }
        user = random.choice([*PEOPLE, *["stranger"] * 15])
        yield user, {name: value for name, value in options.items() if random.random() < 0.35}


def test_a_long_list_holds_every_eligible_app_once_and_best_first(model, seed):
    for user, options in requests(model, seed):
        barred = {model.apps[at] for at in model.hidden(user)}
        barred |= {*options.get("withheld", ()), *options.get("recent", ())}
        inside = [app for app in model.apps if app.startswith(options.get("category", "").lower())]
        items = listed(model, user, 999, **options)
        assert sorted(ids(items)) == [app for app in inside if app not in barred]
        assert items == sorted(items, key=lambda item: -item.score)


def test_a_short_list_is_the_start_of_a_long_one(model, seed):
    for user, options in requests(model, seed):
        whole = listed(model, user, 999, **options)
        for n in (0, 1, 10, 60, 160):
            assert listed(model, user, n, **options) == whole[:n]


def test_similar_apps_are_full_and_start_alike_at_any_length(model, seed):
    for app, (_, options) in zip(model.apps[::7], requests(model, seed), strict=False):
        state = {name: options[name] for name in options.keys() & {"withheld", "risk"}}
        whole = similar(model, app, 999, **state)
        assert sorted(ids(whole)) == sorted({*model.apps} - {app, *state.get("withheld", ())})
        assert all(similar(model, app, n, **state) == whole[:n] for n in (0, 1, 10, 60))
        for item in whole:
            assert sum(item.contributions.values()) == pytest.approx(item.score, abs=1e-9)


def test_diversity_spreads_a_list_and_keeps_it_sorted_explained_and_stable(model):
    kinds = {}
    for diversity in (0, 0.3, 1):
        lists = [asked(model, user, diversity=diversity) for user in PEOPLE[:20]]
        kinds[diversity] = np.mean([len({app[:4] for app in ids(items)}) for items in lists])
        whole = asked(model, PEOPLE[1], 999, diversity=diversity)
        assert all(
            asked(model, PEOPLE[1], n, diversity=diversity) == whole[:n] for n in (0, 7, 130)
        )
        assert sorted(ids(whole)) == sorted(ids(asked(model, PEOPLE[1], 999)))
        assert whole == sorted(whole, key=lambda item: -item.score)
        assert all(sum(item.contributions.values()) == pytest.approx(item.score) for item in whole)
    assert kinds[0] < kinds[0.3] < kinds[1]


def test_contributions_add_up_to_the_score(model, seed):
    for user, options in requests(model, seed):
        for item in listed(model, user, 200, **options):
            parts = dict(item.contributions)
            assert sum(parts.values()) == pytest.approx(item.score, abs=1e-9)
            risk = options.get("risk", {}).get(item.app, 0)
            assert parts.pop("risk") == pytest.approx(-1.5 * risk, abs=1e-6)
            assert min(parts.values()) >= 0


def test_reasons_are_the_strongest_contributions_in_order(model, seed):
    for user, options in requests(model, seed):
        for item in listed(model, user, 30, **options):
            personal = [v for k, v in item.contributions.items() if k not in ("popularity", "risk")]
            strongest = sorted((amount for amount in personal if amount > 0.05), reverse=True)[:3]
            named = [names for text in item.reasons for k, names in WORDING.items() if k in text]
            assert item.reasons
            for amount, names in zip(strongest, named, strict=True):
                assert amount in [item.contributions.get(name) for name in names.split()]


def test_reasons_name_only_the_persons_own_allowed_apps_and_nobody(model, seed):
    named = set()
    for user, options in requests(model, seed):
        own = {model.apps[at] for at in model.hidden(user)} | {*options.get("recent", ())}
        reasons = [text for item in listed(model, user, 30, **options) for text in item.reasons]
        said = " ".join(reasons).lower()
        apps = {app for app in model.apps if app in said}
        assert apps <= own - options.get("withheld", set())
        assert "person" not in said
        named |= apps
    assert named


def test_people_with_and_without_apps_get_their_own_kind(model):
    for group in PEOPLE[::10], [user for user in PEOPLE if not user.endswith("0")]:
        hits = [
            app.startswith(CATEGORIES[PEOPLE.index(user) % 6].lower())
            for user in group
            for app in ids(listed(model, user, 5))
        ]
        assert np.mean(hits) > 0.7  # a sixth, by popularity


def test_the_fitted_blend_beats_popularity_on_held_out_apps(model):
    for figures in model.meta()["validation"].values():
        assert figures["ndcg"] > 1.5 * figures["popular_ndcg"]


def test_a_little_risk_does_not_outweigh_popularity_for_a_stranger(model):
    popular = ids(listed(model, "stranger"))
    risky = ids(listed(model, "stranger", risk=dict.fromkeys(popular, 0.1)))
    assert risky[:3] == popular[:3]


def test_a_signal_that_says_nothing_true_is_weighed_down():
    whole = town(0)
    evidence = replace(whole, visits=whole.visits.clear(), contexts=whole.contexts.clear())
    strangers = evidence.calls["contact"].sample(fraction=1, shuffle=True, seed=0)
    calls = evidence.calls.with_columns(strangers).unique(["user", "contact"])
    weights = [fit(each).meta()["weights"] for each in (replace(evidence, calls=calls), evidence)]
    assert weights[0]["affinity"]["contact"] < weights[1]["affinity"]["contact"]
    assert sum(weights[0]["cold"]["circle"]) < sum(weights[1]["cold"]["circle"])


def test_row_order_does_not_change_the_model(model, seed):
    again = fit(shuffled(town(seed), seed))
    assert again.meta() == model.meta()
    np.testing.assert_equal(again.arrays(), model.arrays())


def test_a_saved_model_serves_the_same_from_read_only_maps(model, seed, tmp_path):
    for name, array in model.arrays().items():
        np.save(tmp_path / name, array, allow_pickle=False)
    arrays = {file.stem: np.load(file, mmap_mode="r") for file in tmp_path.iterdir()}
    loaded = Model.load(arrays, json.loads(json.dumps(model.meta(), allow_nan=False)))
    assert loaded.meta() == model.meta()
    assert similar(loaded, "maps00") == similar(model, "maps00")
    for user, options in requests(model, seed):
        assert listed(loaded, user, **options) == listed(model, user, **options)


def test_serving_imports_only_numpy():
    script = (
        "import sys; known = {*sys.modules}; import recommender.ranking.model;"
        "added = {name.split('.')[0] for name in {*sys.modules} - known};"
        "print(*sorted(added - sys.stdlib_module_names))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["numpy", "recommender"]
