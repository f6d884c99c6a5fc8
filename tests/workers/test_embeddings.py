"""These download the default model, once."""

import numpy as np
import pytest
from huggingface_hub import constants
from werkzeug import Response

from graph.errors import InvalidInput
from graph.schema import IN_CATEGORY
from graph.settings import Settings
from recommender.classification.maxent import classify
from recommender.text.meanings import app_meanings
from tests.recommender.test_classification import NO_USAGE, apps, generated
from tests.support import load, rows, train
from tests.workers.stand_in import run_job, serving, with_settings
from workers import encoder
from workers.doctor import examine
from workers.model_files import model_files

DEFAULT = Settings.model_fields["embedding_model"].default
NAMES = ["Violin tutor", "Cello lessons", "Tax return", None, "A long name " * 30]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return str(model_files(Settings(home=tmp_path_factory.mktemp("m"), embedding_model=DEFAULT))[0])


@pytest.fixture
def computed(monkeypatch):
    """The texts that the model has been run on."""
    texts, compute = [], encoder.Encoder._bytes
    monkeypatch.setattr(encoder.Encoder, "_bytes", lambda e, t: texts.append(t) or compute(e, t))
    return texts


def vectors(home, model, names):
    catalogue = apps(*({"id": f"app {name}", "name": name} for name in names))
    return app_meanings(catalogue, encoder.Encoder(Settings(home=home, embedding_model=model)))


def test_meaning_classifies_apps_that_share_no_word_with_any_other(embedded, model):
    load(embedded, apps="id,name\na,Sunny or Cloudy Tomorrow\nb,Cello and Violin\nc,12345")
    detail = run_job(with_settings(embedded, embedding_model=model), "classification")
    assert detail == "2 apps given a category"
    assert rows(embedded, IN_CATEGORY, "source", "target") == [
        ("a", "Weather > Forecasts"),
        ("b", "Music and audio > Making music"),
    ]
    load(embedded, apps="id,snippets,category\nd,Thunder Clouds,One\ne,Trumpet Flute,Two")
    run_job(embedded, "classification")
    assert rows(embedded, IN_CATEGORY, "source", "target")[:2] == [("a", "One"), ("b", "Two")]


def test_with_the_model_row_order_changes_nothing_and_text_is_optional(tmp_path, model):
    embed = encoder.Encoder(Settings(home=tmp_path, embedding_model=model))
    catalogue, _ = generated(seed=0, size=30, signal=0.5)
    forwards, backwards = (classify(c, NO_USAGE, embed=embed) for c in (catalogue, catalogue[::-1]))
    assert (forwards.height, forwards.rows()) == (15, backwards.rows())
    assert classify(catalogue.with_columns(name=None), NO_USAGE, embed=embed).height == 15


def test_a_word_that_the_opening_leaves_out_counts_by_its_meaning(tmp_path, model):
    embed = encoder.Encoder(Settings(home=tmp_path, embedding_model=model))
    kinds = {
        "One": "violin cello flute trumpet piano guitar drums harp banjo clarinet",
        "Two": "soup salad pasta bread pizza steak curry cake noodles sausage",
    }
    opening = "- " * 250
    known = [
        {"id": word, "description": opening + word, "categories": [kind] if n else None}
        for kind, words in kinds.items()
        for n, word in enumerate(words.split())
    ]
    answers = classify(apps(*known), NO_USAGE, embed=embed)
    assert answers.select("app", "category").rows() == [("soup", "Two"), ("violin", "One")]


def test_a_vector_depends_on_its_own_text_alone_and_is_computed_once(tmp_path, model, computed):
    together = vectors(tmp_path / "a", model, NAMES)
    assert np.linalg.norm(together, axis=1) == pytest.approx([1, 1, 1, 0, 1], abs=1e-5)
    assert together[0] @ together[1] > together[0] @ together[2] + 0.3
    assert np.array_equal(vectors(tmp_path / "b", model, NAMES[2::-2]), together[2::-2])
    computed.clear()
    assert np.array_equal(vectors(tmp_path / "a", model, NAMES), together)
    assert computed == []
    (tmp_path / "a/models/vectors.sqlite").write_bytes(b"damaged" * 999)
    assert np.array_equal(vectors(tmp_path / "a", model, NAMES), together)


def test_a_large_catalogue_is_embedded_over_several_runs(tmp_path, model, monkeypatch):
    monkeypatch.setattr(encoder, "_CHARACTERS_PER_RUN", 70)
    reached = [vectors(tmp_path, model, NAMES[:3]).any(axis=1).sum() for _ in range(2)]
    assert reached == [2, 3]


def test_nothing_is_fetched_or_reported_when_embeddings_are_off(embedded):
    load(with_settings(embedded, embedding_model="off"), apps="id,name\na,Sudoku")
    assert run_job(embedded, "classification") == "1 apps given a category"
    assert not (embedded.settings.home / "models").exists()


def test_no_model_is_opened_if_the_apps_to_classify_have_no_text(embedded, tmp_path):
    shelf = "id,name,category\na,Sudoku,Toys\nb,Chess,Toys\nc,Rain,Sky\nx,,"
    load(with_settings(embedded, embedding_model=str(tmp_path / "missing")), apps=shelf)
    assert run_job(embedded, "classification") == "1 apps given a category"
    assert ("x", "Toys") in rows(embedded, IN_CATEGORY, "source", "target")


def test_without_the_hub_training_asks_once_says_so_and_goes_on(embedded, monkeypatch):
    asked = []
    load(with_settings(embedded, embedding_model=DEFAULT), apps="id,name\na,Sudoku")
    with serving(lambda request: asked.append(request.path) or Response(status=503)) as hub:
        monkeypatch.setattr(constants, "ENDPOINT", hub)
        detail = run_job(embedded, "classification")
        assert asked == [f"/api/models/{DEFAULT}"]
        assert detail.count(f"{DEFAULT} could not be downloaded") == 1
    train(embedded)  # and now nothing listens there
    assert rows(embedded, IN_CATEGORY, "target") == [("Games > Puzzle",)]
    [finding] = [finding for finding in examine(embedded) if finding.check == "classification"]
    assert (finding.status, "could not be downloaded" in finding.detail) == ("warning", True)
    assert list(embedded.settings.folder("models").iterdir()) == []


@pytest.mark.parametrize(("file", "fault"), [("a", "has none of"), ("model.onnx", "be loaded")])
def test_a_folder_that_holds_no_model_is_reported(embedded, tmp_path, file, fault):
    (tmp_path / file).write_text("not a model")
    load(with_settings(embedded, embedding_model=str(tmp_path)), apps="id,name\na,Sudoku")
    detail = run_job(embedded, "classification")
    assert detail.startswith("1 apps given a category. Warning")
    assert fault in detail


def test_a_model_that_is_neither_a_name_nor_a_folder_is_refused(monkeypatch):
    monkeypatch.setenv("VOUCH_EMBEDDING_MODEL", "minilm")
    with pytest.raises(InvalidInput, match="VOUCH_EMBEDDING_MODEL: give off"):
        Settings.from_environment()
