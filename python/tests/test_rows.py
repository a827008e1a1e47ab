"""Rows that have names bind by them, and columns that have none are never guessed at."""

import collections
import dataclasses
import sqlite3
import types

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyspark.sql import Row
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import kbann
from kbann import IntegratingClassifier, KbannClassifier, RulesClassifier

THEORY = kbann.Theory("input dose, limit: number. output over: bool. over if dose > limit.")
# The other way round from the declarations, so that binding by place inverts every answer.
TABLE = pd.DataFrame({"limit": [1.0, 9.0] * 10, "dose": np.linspace(4, 6, 20)})
OVER = [True, False] * 10


def database_rows(table):
    connection = sqlite3.connect(":memory:")
    table.to_sql("doses", connection, index=False)
    connection.row_factory = sqlite3.Row
    return connection.execute("SELECT * FROM doses").fetchall()


def each(make):
    return lambda table: [make(**row) for row in table.to_dict("records")]


ROWS = {
    "Series": lambda table: [row for _, row in table.iterrows()],
    "named tuples": lambda table: list(table.itertuples()),
    "dataclasses": each(dataclasses.make_dataclass("Dose", ["limit", "dose"], slots=True)),
    "namespaces": each(types.SimpleNamespace),
    "mappings": each(lambda **row: types.MappingProxyType(row)),
    "Spark": each(Row),
    "records": lambda table: list(table.to_records()),
    "sqlite3": database_rows,
    "Arrow": lambda table: list(pa.array(table.to_dict("records"))),
}


@pytest.mark.parametrize("holder", [list, tuple, iter, collections.deque, lambda rows: np.fromiter(rows, object)])
@pytest.mark.parametrize("kind", ROWS)
def test_rows_bind_by_name(kind, holder):
    rows = ROWS[kind](TABLE)
    assert THEORY.predict(holder(rows)).tolist() == OVER
    assert THEORY.predict(rows[0]).tolist() == [True]
    assert RulesClassifier(THEORY).fit(holder(rows), OVER).predict(TABLE).tolist() == OVER


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
def test_a_column_of_rows(make):
    assert THEORY.predict_proba(make(TABLE.to_dict("records")))[:, 1].tolist() == OVER


def test_a_masked_record_keeps_its_gaps():
    records = np.ma.array(TABLE[:2].to_records(index=False), mask=[(0, 0), (0, 1)])
    assert THEORY.predict(records).tolist() == THEORY.predict(list(records)).tolist() == [True, None]


def test_a_series_is_a_row_or_a_column_by_its_names():
    theory = kbann.Theory("input dose: number. output over: bool. over if dose > 5.")
    assert theory.predict(pd.Series({"limit": 9, "Dose": 1}, name="ward 2")).to_dict() == {"ward 2": False}
    assert theory.predict(pd.Series({"dose": 9}, name=7)).to_dict() == {7: True}
    assert theory.predict(pd.Series({"a": 9, "b": 1}, name="dose")).to_dict() == {"a": True, "b": False}
    with pytest.raises(kbann.DataError, match="there is no column `dose`"):
        theory.predict(TABLE["limit"])


@pytest.mark.parametrize("unnamed", [TABLE.to_numpy(), TABLE.to_numpy().tolist(), pd.DataFrame(TABLE.to_numpy())])
def test_columns_without_names_must_be_named(unnamed, tmp_path):
    fitted = KbannClassifier(THEORY, recipe="network").fit(TABLE, OVER)
    fitted.save(tmp_path / "model.kbann")
    for guess in [
        lambda: THEORY.predict(unnamed),
        lambda: THEORY.evaluate(unnamed, OVER),
        lambda: fitted.model_.predict(unnamed),
        lambda: KbannClassifier.load(tmp_path / "model.kbann").predict(unnamed),
        lambda: RulesClassifier(THEORY).fit(unnamed, OVER),
        lambda: KbannClassifier(THEORY).fit(unnamed, OVER),
        lambda: IntegratingClassifier([THEORY, "mlp:0"]).fit(unnamed, OVER),
    ]:
        with pytest.raises(kbann.DataError, match="have no names.*\nhelp: .*`columns="):
            guess()
    assert fitted.predict(unnamed).tolist() == THEORY.predict(unnamed, columns=TABLE.columns).tolist() == OVER
    assert KbannClassifier.load(tmp_path / "model.kbann", columns=TABLE.columns).predict(unnamed).tolist() == OVER


def test_a_pipeline_keeps_the_names_or_is_told_them():
    with pytest.raises(kbann.DataError, match="set_output"):
        make_pipeline(SimpleImputer(), RulesClassifier(THEORY)).fit(TABLE, OVER)
    keeping = make_pipeline(SimpleImputer().set_output(transform="pandas"), RulesClassifier(THEORY))
    for pipeline in [keeping, make_pipeline(SimpleImputer(), RulesClassifier(THEORY, columns=list(TABLE)))]:
        assert pipeline.fit(TABLE, OVER).score(TABLE, OVER) == 1


def test_a_scikit_learn_expert_gets_its_columns_in_its_own_order():
    silent = kbann.Theory("input dose, limit: number. output over: bool.")
    panel = IntegratingClassifier([silent, ("tree", DecisionTreeClassifier())]).fit(ROWS["Spark"](TABLE), OVER)
    turned = TABLE[["dose", "limit"]]
    for table in [turned, list(turned.itertuples()), turned.to_records(), turned.to_dict("list")]:
        assert panel.opinions(table)["tree_p_true"].tolist() == panel.predict(table).tolist() == OVER


@pytest.mark.parametrize(
    ("table", "columns", "complaint"),
    [
        (TABLE, ["dose", "limit"], "X has names of its own"),
        ([[1, 2]], {"dose", "limit"}, "must be a list of names"),
        ([[1, 2]], "ab", "must be a list of names"),
        ([[1, 2]], ["dose"], "X has 2 features, but `columns` is expecting 1"),
        ([[1, 2], [3]], ["dose", "limit"], "row 1 does not have 2 values"),
        ([[1, 2], {"dose": 1, "limit": 2}], None, "row 0 has no names"),
        (pd.Series([1, 2, 3], ["dose", "limit", "dose"]), None, "both named `dose`"),
        ({"dose": TABLE["dose"], "limit": TABLE["limit"][::-1]}, None, "in different orders"),
        ({"dose": np.array([5], "m8[ns]"), "limit": [1]}, None, "`5 nanoseconds` is not a number"),
        ({"dose": np.timedelta64(5, "ns"), "limit": 1}, None, "`5 nanoseconds` is not a number"),
        (TABLE.to_dict(), None, "a dict of dicts"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(table, columns, complaint):
    with pytest.raises(kbann.DataError, match=complaint):
        THEORY.predict(table, columns=columns)
