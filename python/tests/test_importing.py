"""Theories from SQL and from decision tables."""

import polars as pl
import pytest

import kbann

X = pl.DataFrame({"age": [17, 40, None], "State": ["NV", "FL", "NV"]})


def test_sql_keeps_its_treatment_of_null():
    sql = "CASE WHEN age < 18 THEN 'no' WHEN state = 'NV' THEN 'ask' ELSE 'fine' END"
    theory = kbann.Theory.from_sql(sql, X, label="offer")
    assert (theory.inputs, theory.output) == (["age", "State"], "offer")
    assert theory.predict(X).to_list() == ["no", "fine", "ask"]


def test_a_decision_table_is_read_from_its_file(tmp_path):
    (tmp_path / "table.csv").write_text("age;state;offer\n> 17,5;-;fine\n-;nv;ask\n-;-;no\n")
    with pytest.raises(kbann.KbannError, match=r"(?s)line 2, cell 1.*`decimal`"):
        kbann.Theory.from_decision_table(tmp_path / "table.csv")
    with pytest.warns(kbann.KbannWarning, match='never "nv" in the data'):
        theory = kbann.Theory.from_decision_table(tmp_path / "table.csv", X, decimal="comma")
    assert theory.predict(X).to_list() == ["no", "fine", "no"]
