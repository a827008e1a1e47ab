"""The classifiers, as scikit-learn and its users call them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import kbann
from kbann import IntegratingClassifier, KbannClassifier, RulesClassifier


@parametrize_with_checks(
    [
        KbannClassifier(),
        KbannClassifier(recipe="network"),
        IntegratingClassifier(["mlp:0", ("tree", DecisionTreeClassifier(random_state=0))], method="tree"),
    ],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "only the weights' ratios matter, and batches are random"
    },
)
def test_scikit_learn_s_own_checks(estimator, check):
    check(estimator)


def test_a_network_gives_its_weights_and_activations_by_rule_name():
    rules = kbann.Theory("input a, b: bool. output y: bool. both if a and b. y if both. y if not a and not b.")
    rows = pd.DataFrame({"a": [True, True, False, False] * 5, "b": [True, False] * 10})
    options = {"omega": 6.0, "rate": 1e-6, "epochs": 1}
    model = KbannClassifier(rules, recipe="classic", **options).fit(rows, rows["a"] == rows["b"]).model_
    weights, biases, activations = model.weights(), model.biases(), pd.DataFrame(model.activations(rows))
    assert list(weights) == list(biases) == list(activations)
    assert weights["both"]["a = true"] == pytest.approx(6, abs=0.01) and biases["both"] == pytest.approx(-9, abs=0.01)
    assert list(activations["both"] > 0.5) == list(rows["a"] & rows["b"])
    with pytest.raises(kbann.KbannError, match="`omega` must be a number above 0"):
        KbannClassifier(rules, recipe="network", omega=-1).fit(rows, rows["a"])


def test_the_summary_names_an_input_that_the_labels_reverse():
    rules, rows = kbann.Theory("input x: number. output y: bool. y if x > 50."), pd.DataFrame({"x": range(100)})
    summary = KbannClassifier(rules, recipe="network").fit(rows, rows["x"] < 50).summary_
    assert [own["input"] for own in summary["reversed"]] == ["x"] and "reverses" in summary.text


def test_training_beats_the_rules(rough, train, test):
    assert KbannClassifier(rough).fit(*train).score(*test) > RulesClassifier(rough).fit(*train).score(*test) + 0.05


def test_pipeline_grid_search_and_pickle(rough, train, test):
    pipeline = make_pipeline(SimpleImputer().set_output(transform="pandas"), KbannClassifier(rough))
    plain = {"kbannclassifier__recipe": ["plain"], "kbannclassifier__epochs": [1], "kbannclassifier__hidden": [0]}
    search = GridSearchCV(pipeline, [plain, {"kbannclassifier__recipe": ["network"]}], cv=3, scoring="neg_log_loss")
    search.fit(*train)
    assert search.best_params_ == {"kbannclassifier__recipe": "network"}
    twin = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(twin.predict_proba(test[0]), search.predict_proba(test[0]))
    assert twin.score(*test) > -0.3


def test_calibration_and_cloning_a_loaded_model(scratch, trained, train, test):
    trained.save("model.kbann")
    going_on = clone(KbannClassifier.load("model.kbann")).set_params(recipe="network")
    assert CalibratedClassifierCV(going_on, cv=2).fit(*train).score(*test) > 0.9


def test_threads_and_seeds(rough, train):
    def model(**parameters):
        return KbannClassifier(rough, recipe="plain", epochs=2, **parameters).fit(*train).model_

    assert model(n_jobs=1) == model(n_jobs=3) == model(n_jobs=-2) == model(random_state=0) != model(random_state=1)
    for generator in [np.random.RandomState, np.random.default_rng]:
        assert model(random_state=generator(5)) == model(random_state=generator(5)) != model()


def test_an_array_takes_the_names_that_fit_saw(rough, train):
    X = train[0].iloc[:, ::-1].assign(unused=0)
    classifier = KbannClassifier(rough, recipe="network").fit(X, train[1])
    assert classifier.feature_names_in_.tolist() == X.columns.tolist()
    np.testing.assert_array_equal(classifier.predict_proba(X.to_numpy()), classifier.predict_proba(train[0]))
    assert not hasattr(classifier.set_params(theory=None).fit(X.to_numpy(), train[1]), "feature_names_in_")


def grades(classes):
    """A theory in which the classes, as they are listed, go from low to high."""
    low, middle, high = (spellings.split(" or ")[0] for spellings in classes)
    return kbann.Theory(f"""
        input x: number. output y: {{{", ".join(classes)}}} default {middle}.
        y = {low} if x < 10. fixed y = {high} if x >= 20.
    """)


X = np.arange(30.0)[:, None]
WORDS = np.repeat(["low", "middle", "high"], 10)


@pytest.mark.parametrize(
    ("classes", "y"),
    [
        (["low", "middle", "high"], WORDS),
        (["low", "middle", "high"], WORDS.tolist()),
        (["low", "middle", "high"], np.char.upper(WORDS).astype(object)),
        (["low", "middle", "high"], pd.Series(WORDS)),
        (["low", "middle", "high"], pd.Series(pd.Categorical(WORDS, ["middle", "unused", "low", "high"]))),
        (["low", "middle", "high"], pl.Series(WORDS, dtype=pl.Enum(["low", "middle", "high"]))),
        (["low", "middle", "high"], pa.chunked_array([WORDS])),
        (["10", "-1", "2"], np.repeat([10, -1, 2], 10)),
        (["10", "-1", "2"], np.repeat([10.0, -1.0, 2.0], 10)),
        (["10", "-1", "2"], pd.Series(np.repeat([10, -1, 2], 10), dtype="Int8")),
        (["10", "-1", "2"], np.repeat(["10", "-1", "2"], 10)),
        (["low or 2", "middle or 0", "high or 1"], np.repeat([2, 0, 1], 10)),
    ],
)
@pytest.mark.parametrize("kind", [KbannClassifier, RulesClassifier])
def test_labels_come_back_as_they_were_given(kind, classes, y):
    classifier, labels = kind(grades(classes)).fit(X, y), np.asarray(y).tolist()
    assert repr(classifier.classes_.tolist()) == repr(sorted(set(labels)))
    assert repr(classifier.predict(X).tolist()) == repr(labels)
    assert classifier.classes_[classifier.predict_proba(X).argmax(axis=1)].tolist() == labels
    assert classifier.score(X, np.asarray(y)) == 1


@pytest.mark.parametrize("labels", [[False, True], [0, 1], ["no", "yes"], ["F", "T"], [0.0, 1.0]])
def test_any_spelling_of_a_bool(advisor, train, labels):
    y = np.take(labels, train[1])
    predicted = RulesClassifier(advisor).fit(train[0], y).predict(train[0])
    assert repr(predicted.tolist()) == repr(y.tolist())


def test_one_class_in_the_rows_leaves_a_column_for_each():
    classifier = RulesClassifier(grades(["low or 1", "middle or 2", "high or 3"])).fit(X[:5], [1] * 5)
    assert classifier.classes_.tolist() == [1, 2, 3] and classifier.predict_proba([[25]]).tolist() == [[0, 0, 1]]


def test_rows_without_a_label_are_left_out_and_counted():
    theory = grades(["low", "middle", "high"])
    y = pd.Series([pd.NA, "?", *WORDS[2:]], dtype="string")
    with pytest.warns(kbann.KbannWarning, match="left out 2 of 30 rows"):
        model = KbannClassifier(theory, recipe="network").fit(X, y).model_
    assert model == KbannClassifier(theory, recipe="network").fit(X[2:], WORDS[2:]).model_


@pytest.mark.parametrize(
    ("parameters", "y", "complaint"),
    [
        ({}, ["hihg", *WORDS[1:]], "row 0, column `y`: `hihg` is not a declared value\nhelp: did you mean `high`"),
        ({}, ["LOW", *WORDS[1:]], "the labels 'LOW' and 'low' are one class"),
        ({}, WORDS[1:], "one value for each of the 30 rows"),
        ({}, [None] * 30, "no rows with a label"),
        ({"recipe": "best"}, WORDS, "`recipe` is one of 'auto', 'network', 'classic', 'plain'"),
        ({"epochs": 0}, WORDS, "`epochs` must be None or a whole number from 1"),
        ({"daid": "no"}, WORDS, "`daid` must be True or False"),
        ({"random_state": -1}, WORDS, "`random_state` must be"),
        ({"n_jobs": 0}, WORDS, "`n_jobs` is from 1"),
        ({"class_weight": "even"}, WORDS, "`class_weight` must be"),
        ({"class_weight": {"huge": 2}}, WORDS, "there is no class `huge`"),
        ({"class_weight": {"low": -2}}, WORDS, "weight must lie between"),
    ],
)
def test_a_bad_fit_is_refused_and_fits_nothing(parameters, y, complaint):
    classifier = KbannClassifier(grades(["low", "middle", "high"]), **parameters)
    with pytest.raises(kbann.KbannError, match=complaint):
        classifier.fit(X, y)
    assert not hasattr(classifier, "classes_")


def test_rules_never_guess_where_they_have_no_answer():
    theory, gap = grades(["low", "middle", "high"]), [[1], [np.nan]]
    with pytest.raises(kbann.DataError, match="no answer for 1 of 2 rows, first for row 1"):
        RulesClassifier(theory).fit(X, WORDS).predict(gap)
    classifier = RulesClassifier(theory, fallback="middle").fit(X, WORDS)
    assert classifier.predict(gap).tolist() == ["low", "middle"]
    assert classifier.predict_proba(gap).tolist() == [[0, 1, 0], [0, 0, 1]]
    with pytest.raises(kbann.KbannError, match="`fallback` must be one of"):
        RulesClassifier(theory, fallback="none").fit(X, WORDS)


def test_without_a_theory_the_table_declares_itself():
    table = pd.DataFrame({"label": X[:, 0] % 2, "kind": WORDS, "note": [f"client number {row}" for row in range(30)]})
    table.loc[0, "kind"] = "rare"
    with pytest.warns(kbann.KbannWarning, match="`note` is left out: it looks like"):
        scores = cross_val_score(KbannClassifier(), table, WORDS == "high", cv=3, error_score="raise")
    assert scores.tolist() == [1, 1, 1]
