"""Every kind of table gives the same answers, and a bad one gets a clear error."""

import datetime
import decimal
import functools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import kbann


class Stream:
    """A table of no library that kbann knows."""

    def __init__(self, table):
        self.table = table

    def __arrow_c_stream__(self, requested_schema=None):
        return self.table.__arrow_c_stream__(requested_schema)


def unevenly_chunked(X):
    chunked = {name: pa.chunked_array([X[name][:cut], X[name][:0], X[name][cut:]]) for cut, name in enumerate(X)}
    return pa.table(chunked)


FORMS = {
    "pandas": lambda X: X,
    "pandas, reordered and renamed": lambda X: X.iloc[:, ::-1].rename(columns=lambda it: it.replace("_", " ").title()),
    "pandas, nullable": lambda X: X.convert_dtypes(),
    "pandas, on Arrow": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "pandas, objects": lambda X: X.astype(object),
    "pandas, text": lambda X: X.astype(str),
    "pandas, categorical": lambda X: X.astype("category"),
    "pandas, unnamed": lambda X: X.set_axis(range(X.shape[1]), axis=1),
    "pandas, with odd columns": lambda X: X.assign(lists=[[1]] * len(X), waves=1j),
    "Polars": pl.from_pandas,
    "Polars, lazy": lambda X: pl.from_pandas(X).lazy(),
    "Polars, in chunks": lambda X: pl.concat([pl.from_pandas(X)[:77], pl.from_pandas(X)[77:]], rechunk=False),
    "Polars, wide numbers": lambda X: pl.from_pandas(X).cast({"savings": pl.Int128, "income": pl.Decimal(12, 2)}),
    "Polars, with odd columns": lambda X: pl.from_pandas(X).with_columns(pl.Series("it", [object()] * len(X))),
    "Arrow table": pa.Table.from_pandas,
    "Arrow table, unevenly chunked": unevenly_chunked,
    "Arrow batch": pa.RecordBatch.from_pandas,
    "Arrow reader": lambda X: pa.Table.from_pandas(X).to_reader(300),
    "Arrow stream": lambda X: Stream(pa.Table.from_pandas(X)),
    "NumPy, by rows": lambda X: np.ascontiguousarray(X, float),
    "NumPy, by columns": lambda X: np.asfortranarray(X, float),
    "NumPy, backwards": lambda X: np.ascontiguousarray(X[::-1], float)[::-1],
    "NumPy, float32": lambda X: np.ascontiguousarray(X, np.float32),
    "NumPy, int64": lambda X: np.ascontiguousarray(X, np.int64),
    "NumPy, uint32": lambda X: np.ascontiguousarray(X, np.uint32),
    "NumPy, big-endian": lambda X: np.ascontiguousarray(X, ">f8"),
    "NumPy, objects": lambda X: X.to_numpy(object),
    "NumPy, text": lambda X: X.to_numpy(object).astype(str),
    "NumPy, records": lambda X: X.to_records(index=False),
    "lists": lambda X: X.to_numpy(object).tolist(),
    "list of dicts": lambda X: X.to_dict("records"),
    "dict": lambda X: X.to_dict("list"),
}


def names(form, X):
    is_named = form == "NumPy, records" or not form.startswith(("NumPy", "lists", "pandas, unnamed"))
    return None if is_named else list(X)


def listed(answers):
    method = next(name for name in ["to_pylist", "to_list", "tolist"] if hasattr(answers, name))
    return [None if pd.isna(value) else value for value in getattr(answers, method)()]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_answers(form, advisor, trained, test):
    X, y = test
    assert listed(advisor.predict(FORMS[form](X), columns=names(form, X))) == y.tolist()
    np.testing.assert_array_equal(trained.predict_proba(FORMS[form](X)), trained.predict_proba(X))


@pytest.mark.parametrize("form", ["pandas", "Polars, in chunks", "Arrow table", "NumPy, by rows"])
def test_long_and_empty_tables(form, advisor, test):
    X, y = (pd.concat([part] * 70, ignore_index=True) for part in test)
    columns = names(form, X)
    assert listed(advisor.predict(FORMS[form](X), columns=columns)) == y.tolist()
    assert listed(advisor.predict(FORMS[form](X[:0]), columns=columns)) == []
    assert advisor.predict_proba(FORMS[form](X[:0]), columns=columns).shape == (0, 2)

    X = X.astype({"assets": float})
    X.loc[[54_321, 69_000], "assets"] = np.inf
    for work in [advisor.predict, functools.partial(advisor.explain, row=54_321)]:
        with pytest.raises(kbann.DataError, match="row 54321, column `assets`: `inf` is not a finite number"):
            work(FORMS[form](X), columns=columns)


def test_one_row(advisor, trained, test):
    X, y = test
    for row in [X.iloc[3], X.iloc[3].to_dict(), X[3:4]]:
        assert listed(advisor.predict(row)) == trained.predict(row).tolist() == [y[3]]
        assert advisor.explain(row) == advisor.explain(X, 3)
    assert advisor.predict(X.iloc[3]).index.tolist() == [3]


SIZES = kbann.Theory("""
    input weight: number. input colour: {red, green}.
    output size: {small, big}.
    size = big if weight > 6.4 and colour = red.
    size = small if weight <= 6.4.
""")
GAPS = {"weight": [9.0, 6.4, None, 9.0, 9.0], "colour": ["red", None, "red", None, "green"]}


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        (pd.DataFrame(GAPS, index=list("abcde")), pd.Series),
        (pd.DataFrame(GAPS).astype({"weight": "Float32", "colour": "category"}), pd.Series),
        (pd.DataFrame(GAPS).astype({"weight": "float32", "colour": "string[python]"}), pd.Series),
        (pd.DataFrame(GAPS).convert_dtypes().astype(object), pd.Series),
        (pl.DataFrame(GAPS), pl.Series),
        (pl.DataFrame(GAPS).cast({"colour": pl.Categorical}), pl.Series),
        (pl.DataFrame(GAPS).cast({"colour": pl.Enum(["green", "blue", "red"])}), pl.Series),
        (pa.table(GAPS), pa.Array),
        (GAPS, np.ma.MaskedArray),
        (GAPS | {"weight": np.ma.masked_equal([9, 6.4, 0, 9, 9], 0)}, np.ma.MaskedArray),
    ],
)
def test_no_answer_is_the_library_s_own_null(table, kind):
    answers = SIZES.predict(table)
    assert isinstance(answers, kind)
    assert listed(answers) == ["big", "small", None, None, None]
    np.testing.assert_array_equal(SIZES.predict_proba(table), [[0, 1], [1, 0], *[[np.nan] * 2] * 3])
    if kind is pd.Series:
        assert answers.index.equals(table.index)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, dict])
@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("bool. y if x > 1", [True, False, None]),
        ("{7, -2} default -2. y = 7 if x > 1", [7, -2, None]),
        ('{7, "07a"} default "07a". y = 7 if x > 1', ["7", "07a", None]),
    ],
)
def test_answers_have_the_type_of_the_classes(make, output, expected):
    theory = kbann.Theory(f"input x: number. output y: {output}.")
    assert repr(listed(theory.predict(make({"x": [2, 0, None] * 50})))) == repr(expected * 50)
    assert listed(theory.predict(make({"x": [None]}))) == [None]


def test_other_values_are_read_as_a_file_would_hold_them():
    theory = kbann.Theory("""
        input price: number. input day: {"2024-02-29", ..}. input code: {12345678901234567, ..}.
        output y: bool. y if price = 0.1 and day = "2024-02-29" and code = 12345678901234567.
    """)
    row = {"price": decimal.Decimal("0.1"), "day": datetime.date(2024, 2, 29), "code": 12345678901234567}
    assert theory.predict(row).tolist() == [True]
    rows = [list(row.values()), [*row.values()][:2] + [row["code"] + 1]]
    assert theory.predict(rows, columns=row.keys()).tolist() == [True, False]


@pytest.mark.parametrize("make", [list, np.array, pd.Series, pl.Series, pa.array])
def test_sequences_need_no_table_around_them(make):
    theory = kbann.Theory('input s: dna[1..4]. output y: bool. y if s[1] = "TA".')
    assert listed(theory.predict(make(["TACG", "GGGG"]))) == [True, False]


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"weight": [1], "color": ["red"]}, "there is no column `colour`\nhelp: did you mean `color`"),
        ({"weight": [1, 2], "colour": ["red", "gren"]}, "row 1, column `colour`: `gren` is not a declared value"),
        ({"weight": ["heavy"], "colour": ["red"]}, "row 0, column `weight`: `heavy` is not a number"),
        ({"weight": [1, 2], "colour": ["red"]}, "of one length"),
        (pl.DataFrame({"weight": [[1]], "colour": ["red"]}), "a cell must hold a single value"),
        (pd.DataFrame([[1, "red", 2]], columns=["weight", "colour", "weight"]), "both named `weight`"),
        (np.ones((2, 2)), "the columns of X have no names"),
        (np.ones(2), "Reshape your data"),
        ("clients.csv", "X must be a table"),
    ],
)
def test_a_bad_table_is_refused(table, complaint):
    with pytest.raises(kbann.DataError, match=complaint):
        SIZES.predict(table)


def test_a_sparse_matrix_is_refused():
    with pytest.raises(TypeError, match="toarray"):
        SIZES.predict(scipy.sparse.eye_array(2))


def test_pandas_needs_no_pyarrow(python):
    code = """if True:
        import sys
        sys.modules["pyarrow"] = None
        import pandas as pd, kbann
        theory = kbann.Theory("input a: {x, z}. input b: number. output y: bool. y if a = x and b > 0.")
        print(theory.predict(pd.DataFrame({"a": ["x", "z", None], "b": [1, 1, 1]})).tolist())
    """
    assert python(code) == "[True, False, <NA>]\n"
