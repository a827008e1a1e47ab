"""Inside scikit-learn's ensembles, which number the labels, and its scorers, which count the classes."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_val_predict, cross_validate
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import kbann
from kbann import IntegratingClassifier, KbannClassifier, RulesClassifier

X = pd.DataFrame({"noise": np.arange(60) % 7, "level": np.tile([1, 2, 8, 9], 15)})
IS_HIGH = (X["level"] > 5).to_numpy()


def theory(output):
    return kbann.Theory(f"input level, noise: number. output y: {output} if level > 5.")


# The labels for a low and a high level. In sorted order, none are the classes of those numbers or of those places.
PROBLEMS = [
    (theory("bool. y"), ["false", "TRUE"]),
    (theory("{calm or steady, tense or restless} default calm. y = tense"), ["steady", "restless"]),
    (theory("{0, 1, 2} default 2. y = 1"), [2, 1]),
    (theory("{1, 2} default 1. y = 2"), [1, 2]),
    (theory('{"8", "11"} default "8". y = "11"'), ["8", "11"]),
]
ENSEMBLES = {
    "hard vote": lambda own: VotingClassifier([("own", own)]),
    "soft vote": lambda own: VotingClassifier([("own", make_pipeline(FunctionTransformer(), own))], voting="soft"),
    "search in a vote": lambda own: VotingClassifier([("own", GridSearchCV(own, {"n_jobs": [1]}, cv=2))]),
    "bagging": lambda own: BaggingClassifier(own, 3, random_state=0),
    "bagging in a vote": lambda own: VotingClassifier([("own", BaggingClassifier(own, 2, random_state=0))]),
    "calibration": lambda own: CalibratedClassifierCV(own, cv=2, ensemble=False),
    "temperature": lambda own: CalibratedClassifierCV(own, cv=2, method="temperature"),
    "one against the rest": OneVsRestClassifier,
    "one against one": lambda own: OneVsOneClassifier(own.set_params(columns=list(X))),
    "threshold": lambda own: TunedThresholdClassifierCV(own, cv=2),
}


@pytest.mark.parametrize("ensemble", ENSEMBLES)
@pytest.mark.parametrize(("rules", "labels"), PROBLEMS)
def test_an_ensemble_of_one_answers_as_it_does(ensemble, rules, labels):
    y = np.take(labels, IS_HIGH)
    assert ENSEMBLES[ensemble](RulesClassifier(rules)).fit(X, y).predict(X).tolist() == y.tolist()


@pytest.mark.parametrize(("backend", "jobs"), [("loky", 1), ("loky", 2), ("threading", 2)])
def test_the_labels_reach_every_job(backend, jobs):
    """There are more jobs than joblib starts at once, so it makes the later ones on another thread."""
    rules, y = RulesClassifier(PROBLEMS[0][0]), np.take(PROBLEMS[0][1], IS_HIGH)
    members = [(f"own{place}", rules) for place in range(7)]
    with joblib.parallel_config(backend):
        chances = cross_val_predict(rules, X, y, cv=10, method="predict_proba", n_jobs=jobs)
        stack = StackingClassifier(members, cv=2, n_jobs=jobs).fit(X, y)
        bag = VotingClassifier([("bag", BaggingClassifier(rules, 4, n_jobs=jobs))], n_jobs=jobs).fit(X, y)
    assert chances[:, 0].tolist() == IS_HIGH.tolist()
    assert (stack.transform(X) == ~IS_HIGH[:, None]).all() and (stack.final_estimator_.coef_ > 0).all()
    assert bag.score(X, y) == 1


@pytest.mark.parametrize(
    "make",
    [
        lambda rules: KbannClassifier(rules, recipe="network", class_weight={"TRUE": 2}),
        lambda rules: IntegratingClassifier([rules, LogisticRegression(), RulesClassifier(rules)], method="tree"),
    ],
)
def test_a_veto_holds_inside_an_ensemble(make):
    rules = kbann.Theory("input level, noise: number. output y: bool. y if level > 5. fixed not y if noise > 50.")
    vote = VotingClassifier([("own", make(rules))]).fit(X, np.where(IS_HIGH, "TRUE", "false"))
    assert vote.predict(pd.DataFrame({"noise": [1, 99], "level": 9})).tolist() == ["TRUE", "false"]


def test_numbers_that_the_user_gives_are_taken_at_their_word():
    wrong = (~IS_HIGH).astype(int)
    for classifier in [RulesClassifier(PROBLEMS[0][0]), VotingClassifier([("own", RulesClassifier(PROBLEMS[0][0]))])]:
        assert classifier.fit(X, wrong).score(X, wrong) == 0
    with pytest.raises(kbann.DataError, match="numbers from 0.*\nhelp: .*`{calm or 0"):
        RulesClassifier(PROBLEMS[1][0]).fit(X, wrong)


@pytest.mark.parametrize(
    ("ensemble", "complaint"),
    [
        (OneVsRestClassifier, "problems of two classes"),
        (OneVsOneClassifier, "problems of two classes"),
        (lambda own: OutputCodeClassifier(own, random_state=0), "problems of two classes"),
        (lambda own: BaggingClassifier(own, 2, bootstrap_features=True), "drawn at random"),
        (lambda own: BaggingClassifier(own, 2, max_features=1), "drawn at random"),
    ],
)
def test_an_ensemble_that_changes_the_question_takes_no_theory(ensemble, complaint):
    y = X["level"].map({1: 0, 2: 2, 8: 1, 9: 1})
    with pytest.raises(kbann.KbannError, match=complaint):
        ensemble(KbannClassifier(PROBLEMS[2][0], recipe="network")).fit(X, y)
    assert len(ensemble(KbannClassifier(recipe="network")).fit(X, y).classes_) == 3


def test_a_missing_label_is_not_taken_for_a_class():
    with pytest.raises(kbann.DataError, match="made a class of the missing label '\\?'"), pytest.warns():
        VotingClassifier([("own", RulesClassifier(PROBLEMS[0][0]))]).fit(X, ["?", *np.where(IS_HIGH, "yes", "no")[1:]])


RARE = kbann.Theory("""
    input level, noise: number. output y: {extreme, high or 1, low or 0} default low.
    fixed y = extreme if level > 50. y = high if level > 5.
""")


@pytest.mark.parametrize("labels", [["low", "high"], [0, 1]])
@pytest.mark.parametrize("classifier", [RulesClassifier(RARE), KbannClassifier(RARE, recipe="network")])
def test_a_class_without_rows_breaks_no_scorer(classifier, labels):
    y, scorers = np.take(labels, IS_HIGH), ["roc_auc", "neg_log_loss", "f1_macro"]
    scores = cross_validate(classifier, X, y, cv=2, scoring=scorers, error_score="raise")
    assert scores["test_roc_auc"].min() == scores["test_f1_macro"].min() == 1
    assert scores["test_neg_log_loss"].min() > -0.3
    assert cross_val_predict(classifier, X, y, cv=2, method="predict_proba").shape == (60, 2)
    assert CalibratedClassifierCV(classifier, cv=2).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("classifier", [RulesClassifier(RARE), KbannClassifier(RARE, recipe="network")])
def test_the_rules_still_answer_a_class_without_rows(classifier):
    row = {"level": 99, "noise": 0}
    assert classifier.fit(X, np.where(IS_HIGH, "high", "low")).classes_.tolist() == ["high", "low"]
    assert classifier.predict(row).tolist() == ["extreme"]
    if isinstance(classifier, KbannClassifier):
        # A fixed rule moves the answer and not the probabilities, so the other classes keep theirs.
        assert classifier.predict_proba(row)[0, 0] > 0.9
        return
    with pytest.warns(kbann.KbannWarning, match="a class that no training row had"):
        assert classifier.predict_proba(row).tolist() == [[0.5, 0.5]]
    with pytest.raises(kbann.DataError, match="row 0 is `extreme`, which none of the labels"):
        classifier.fit(X, IS_HIGH.astype(int)).predict(row)
