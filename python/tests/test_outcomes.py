"""The values of `let`s, the changes between two experts, and answers by outcome are the commands'."""

import json

import numpy as np
import pandas as pd
import pytest

import kbann

TEXT = "input x: number. output y: bool. let double = 2 * x. y if x > 5."
OLD, NEW = kbann.Theory(TEXT, "old.rules"), kbann.Theory(TEXT.replace("x > 5", "x > 7"), "new.rules")
X = pd.DataFrame({"x": [1, 6, 7, 9, None], "y": [False, False, True, True, False], "fate": list("ggbbg")})


def test_values_are_those_of_the_lets():
    np.testing.assert_array_equal(OLD.values(X, "double")["double"], [2, 12, 14, 18, np.nan])
    with pytest.raises(kbann.KbannError, match="no `let` called `half`"):
        OLD.values(X, ["double", "half"])


def test_outcomes_and_changes_are_the_command_s(command):
    OLD.save("old.rules")
    X.to_csv("rows.csv", index=False)
    assert OLD.evaluate(X, outcome="fate").data == json.loads(
        command("eval old.rules rows.csv --outcome fate --format json")
    )
    changes = OLD.diff(NEW, X)
    assert "2 of 5 rows" in changes.text and changes.text != OLD.diff(NEW, X, label="fate").text
    with pytest.raises(kbann.KbannError, match="`outcome`"):
        OLD.evaluate(X, outcome="fate", by="fate")
    with pytest.raises(kbann.DataError, match="give `label` the name of a column"):
        OLD.diff(NEW, X, label="nothing")


def test_the_report_takes_groups_and_diagnose_takes_weights():
    assert "By group" in OLD.report(X, by="fate") and "By group" not in OLD.report(X)
    assert OLD.diagnose(X, sample_weight=[1, 0, 1, 1, 1]).data == OLD.diagnose(X.drop(index=1)).data
