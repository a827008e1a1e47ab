"""Contributions and reasons are the command's, in the shape that shap takes."""

import io
import sys
import types

import numpy as np
import pandas as pd
import pytest

import kbann

THEORY = kbann.Theory("input x: number. input c: {red, blue}. output y: bool.\ny if x > 50.")
X = pd.DataFrame({"c": ["red", "blue", None] * 40, "x": np.arange(120.0)})
Y = (X["x"] > 60) & (X["c"] != "red")
FITTED = kbann.KbannClassifier(THEORY, recipe="network").fit(X, Y)


def test_contributions_add_up_and_are_the_command_s(command):
    found, chances = FITTED.contributions(X), FITTED.predict_proba(X)
    assert found.feature_names == ["x", "c"] and found.values.shape == found.data.shape == (120, 2)
    log_odds = np.log(chances[:, 1] / chances[:, 0])
    np.testing.assert_allclose(found.base_values + found.values.sum(axis=1), log_odds, atol=1e-6)
    np.testing.assert_array_equal(found.data[:3], [[0, 0], [1, 1], [2, np.nan]])
    assert found.display_data[:3, 1].tolist() == ["red", "blue", "missing"] and found.classes.tolist() == [True] * 120

    FITTED.save("model.kbann")
    X.to_csv("rows.csv", index=False)
    written = pd.read_csv(io.StringIO(command("predict model.kbann rows.csv --contributions --reasons")))
    np.testing.assert_allclose(FITTED.model_.contributions(X).values, written[["c_x", "c_c"]], atol=1e-5)
    assert FITTED.reasons(X).tolist() == written["reasons"].tolist()
    assert FITTED.explain(X, 70, detail=True).text == command("explain model.kbann rows.csv --row 71 --detail")


def test_shap_is_given_the_fields_of_its_explanation(monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", types.SimpleNamespace(Explanation=dict))
    fields = FITTED.contributions(X).to_shap()
    assert list(fields) == ["values", "base_values", "data", "display_data", "feature_names"]


def test_a_theory_has_reasons_and_no_contributions():
    assert THEORY.reasons(X).tolist()[50:52] == ["line 2 fails on x > 50", "y (line 2)"]
    with pytest.raises(kbann.KbannError, match="train it first"):
        kbann.RulesClassifier(THEORY, fallback=False).fit(X, Y).contributions(X)
