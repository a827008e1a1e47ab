"""Integration, with scikit-learn's models among the experts."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import kbann
from kbann import IntegratingClassifier

FIRST, FOURTH = (f"theories/financial-expert-{number}.rules" for number in [1, 4])


@pytest.mark.parametrize("method", ["auto", "competitive", "cooperative", "tree"])
def test_the_command_and_python_make_the_same_model_file(command, train, method):
    experts = [FIRST, FOURTH, "mlp:2", "column:vendor"]
    X, y = train[0].assign(vendor=(train[0]["assets"] / 1e6).round(3)), train[1]
    data = "rows.csv"
    X.join(y).to_csv(data, index=False)
    printed = command(f"integrate {' '.join(experts)} --data {data} --method {method} --seed 3 -o command.kbann")
    classifier = IntegratingClassifier(experts, method=method, random_state=3).fit(X, y)
    classifier.save("python.kbann")
    assert Path("python.kbann").read_bytes() == Path("command.kbann").read_bytes()
    assert classifier.summary_.text == printed
    np.testing.assert_array_equal(IntegratingClassifier.load("command.kbann").predict(X), classifier.predict(X))


def test_a_fitted_model_is_an_expert_as_it_is(command, train, test):
    forest = RandomForestClassifier(30, random_state=0).fit(test[0][:500], test[1][:500])
    X, y = test[0][500:], test[1][500:]
    before = forest.predict_proba(X)
    panel = IntegratingClassifier([FIRST, ("forest", forest)]).fit(*train)
    np.testing.assert_array_equal(panel.opinions(X)["forest_p_true"], before[:, 1])
    assert panel.score(X, y) > kbann.load(FIRST).evaluate(X, y)["accuracy"] + 0.05
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(panel)).predict_proba(X), panel.predict_proba(X))
    assert "forest" in str(panel.explain(X))

    panel.save("panel.kbann")
    X.assign(**panel.opinions(X)).to_csv("rows.csv", index=False)
    command("predict panel.kbann rows.csv -o answers.csv")
    np.testing.assert_array_equal(pd.read_csv("answers.csv")["invest_stocks"], panel.predict(X))

    kept = clone(IntegratingClassifier([FIRST, FrozenEstimator(forest)])).fit(*train)
    np.testing.assert_array_equal(kept.predict_proba(X), panel.predict_proba(X))


def test_an_expert_that_memorises_is_not_trusted_for_it(rough, train, test):
    nearest = KNeighborsClassifier(1)
    wary = IntegratingClassifier([rough, nearest]).fit(*train)
    assert not hasattr(nearest, "classes_")
    with pytest.warns(kbann.KbannWarning, match="`KNeighborsClassifier` answers as if it had been fitted on these"):
        assert IntegratingClassifier([rough, clone(nearest).fit(*train)]).fit(*train).model_ == wary.model_
    with pytest.warns(kbann.KbannWarning, match="`FrozenEstimator` is right on every row"):
        fooled = IntegratingClassifier([rough, FrozenEstimator(clone(nearest).fit(*train))]).fit(*train)
    assert wary.score(*test) > fooled.score(*test) + 0.05


def test_an_expert_that_has_seen_the_rows_need_not_be_perfect_to_be_found_out(rough, train):
    X, y = train[0], train[1] ^ (np.arange(len(train[1])) % 5 == 0)
    forest = RandomForestClassifier(30, min_samples_leaf=2, random_state=0).fit(X, y).set_params(random_state=1)
    assert forest.score(X, y) < 0.99
    with pytest.warns(kbann.KbannWarning, match="judged by out-of-fold copies"):
        panel = IntegratingClassifier([rough, ("forest", forest)], method="tree").fit(X, y)
    assert panel.estimators_["forest"] is forest


class Witness(ClassifierMixin, BaseEstimator):
    """Fails if it is asked about a group that it has seen."""

    def fit(self, X, y):
        self.seen_, self.classes_ = set(X["dependents"]), np.unique(y)
        return self

    def predict(self, X):
        assert not self.seen_ & set(X["dependents"]), "a group is split"
        return np.ones(len(X), bool)


def test_groups_stay_together_in_an_expert_s_folds(rough, train):
    panel = IntegratingClassifier([rough, Witness()], method="tree")
    panel.fit(*train, groups=train[0]["dependents"].astype(str))
    with pytest.raises(AssertionError, match="a group is split"):
        panel.fit(*train)


def test_copies_of_a_row_stay_together_in_an_expert_s_folds(rough, train, test):
    noisy = train[1] ^ (np.arange(len(train[1])) % 4 == 0)
    X, y = pd.concat([train[0]] * 3), pd.concat([noisy] * 3)
    panel = IntegratingClassifier([rough, KNeighborsClassifier(1)]).fit(X, y)
    assert panel.score(*test) > panel.estimators_["KNeighborsClassifier"].score(*test) + 0.1


@pytest.mark.parametrize("form", [pl.from_pandas, pd.DataFrame.to_numpy])
def test_other_tables_and_experts_without_probabilities(form, rough, trained, train, test):
    panel = IntegratingClassifier([rough, trained, RidgeClassifier(), RidgeClassifier(9)], method="cooperative")
    panel.set_params(columns=list(train[0])).fit(form(train[0]), train[1])
    assert list(panel.estimators_) == ["RidgeClassifier", "RidgeClassifier (2)"]
    assert panel.score(form(test[0]), test[1]) > 0.9


def test_classes_are_matched_by_label():
    X, y = np.arange(60.0)[:, None], np.repeat(["low", "middle", "high"], 20)
    silent = kbann.Theory("input x: number. output y: {low, middle, high}.")
    partial = DecisionTreeClassifier().fit(X[20:], y[20:])
    panel = IntegratingClassifier([silent, ("tree", partial)]).fit(X, y)
    assert {name: own.tolist() for name, own in panel.opinions([[59]]).items()} == {
        "tree_p_low": [0],
        "tree_p_middle": [0],
        "tree_p_high": [1],
    }
    with pytest.raises(kbann.KbannError, match="has the class 0, and the labels are"):
        IntegratingClassifier([silent, DecisionTreeClassifier().fit(X, np.arange(60) // 20)]).fit(X, y)


def test_a_named_expert_s_parameters_can_be_searched(advisor, rough, train):
    panel = IntegratingClassifier([("rules", rough), ("tree", DecisionTreeClassifier(random_state=0))], method="tree")
    search = GridSearchCV(panel, {"rules": [rough, advisor], "tree__max_depth": [2]}, cv=2).fit(*train)
    assert search.best_params_["rules"] == advisor
    assert search.best_estimator_.estimators_["tree"].get_depth() == 2


@pytest.mark.parametrize(
    ("others", "error", "complaint"),
    [
        ([], kbann.KbannError, "between 2 and 1000 experts"),
        (["mlp:many"], kbann.KbannError, "give the number of hidden units"),
        (["column:vendor"], kbann.DataError, "there is no column `vendor`"),
        ([3], TypeError, "an expert is a theory"),
        ([kbann.Theory("input x: number. output y: bool.")], kbann.TheoryError, "answer different questions"),
    ],
)
def test_bad_experts_are_refused(rough, train, others, error, complaint):
    with pytest.raises(error, match=complaint):
        IntegratingClassifier([rough, *others]).fit(*train)
