"""A value means the same in every container."""

import datetime
import decimal
import enum
import subprocess
import sys
import zoneinfo

import dateutil.tz
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import kbann

DAYS = [datetime.date(1969, 3, 9), datetime.date(2031, 7, 4), None]
MOMENTS = [datetime.datetime(2031, 7, 4, 9, 30, 0, 500_000), datetime.datetime(2031, 7, 4, 9, 30), None]
ZONED = [own and own.replace(tzinfo=datetime.timezone(datetime.timedelta(hours=2))) for own in MOMENTS]
OSLO = zoneinfo.ZoneInfo("Europe/Oslo")
NOTES = ["A Refund", "thanks", None]
IDS = [2**60 + 1, 2**60, None]
Stage = enum.Enum("Stage", {"FIRST": "early", "LAST": "late"})


def masked(values, dtype):
    return np.ma.array([values[0] if own is None else own for own in values], dtype, mask=[0, 0, 1])


def narrow(dtype):
    """The first is 0.1, which is not above 0.1 although its bits may be."""
    values = np.array([0.1, 0.2, np.nan], dtype)
    return [
        values,
        list(values),
        masked([0.1, 0.2, None], dtype),
        pd.Series(values),
        pa.array(values.astype(dtype[-2:])),
    ]


def days():
    stamps = pd.Series(pd.to_datetime(DAYS))
    arrays = [np.array(DAYS, f"datetime64[{unit}]") for unit in ["D", "h", "s", "ns"]]
    series = [stamps, stamps.astype("category"), pl.Series(DAYS), pl.Series(DAYS).cast(pl.Datetime)]
    return [DAYS, list(stamps), *arrays, list(arrays[-1]), *series, pa.array(DAYS), masked(DAYS, "datetime64[D]")]


def zoned(zone):
    """In UTC, the first is on the day before, and the second on the first's day."""
    moments = [
        datetime.datetime(2031, 7, 4, 0, 30, tzinfo=zone),
        datetime.datetime(2031, 7, 5, 0, 30, tzinfo=zone),
        None,
    ]
    return [moments, pd.Series(moments), pd.Series(moments, dtype="category")]


# In each column the first value meets the condition, the second does not, and the third is missing.
KINDS = [
    (
        f"{{{IDS[0]}, ..}}",
        f"x = {IDS[0]}",
        [IDS, masked(IDS, np.int64), pl.Series(IDS), pa.array(IDS), list(pa.array(IDS)), [*np.int64(IDS[:2]), np.nan]]
        + [pd.Series(pd.array(IDS, own)) for own in ["Int64", "UInt64", "int64[pyarrow]"]],
    ),
    ("number", "x = 0.1", [*narrow("f2"), *narrow("f4"), *narrow(">f8"), [decimal.Decimal("0.1"), 2, pd.NA]]),
    ("number", "x = 0.1", [pd.Series([0.1, 0.2, None], dtype=own) for own in ["Float32", "Sparse[float32]"]]),
    ("number", "x = 1.234", [[1.234, "1,5", None]]),
    ('{"1969-03-09", ..}', 'x = "1969-03-09"', days()),
    ('{"1969-03-09 00:00:00", ..}', 'x = "1969-03-09 00:00:00"', days()),
    (
        '{"2031-07-04 09:30:00.500", ..}',
        'x = "2031-07-04 09:30:00.500"',
        [MOMENTS, pd.Series(MOMENTS), pl.Series(MOMENTS), np.array(MOMENTS, "datetime64[ms]")],
    ),
    (
        '{"2031-07-04 07:30:00.500Z", ..}',
        'x = "2031-07-04 07:30:00.500Z"',
        [ZONED, pd.Series(ZONED), pd.Series(ZONED, dtype="category"), pa.array(ZONED)],
    ),
    ("date", "x = 1969-03-09", [*days(), ["9 March 1969", "2031-07-04", ""], pd.Series(DAYS, dtype="date32[pyarrow]")]),
    ("date dmy", "x = 1969-03-09", [["09/03/1969", "03/09/1969", None]]),
    ("date", "x = 2031-07-04", [*zoned(OSLO), *zoned(ZONED[0].tzinfo), *zoned(dateutil.tz.gettz("Europe/Oslo"))]),
    ("date", "x = 2031-07-04", [pl.Series(zoned(OSLO)[0]), pa.array(zoned(OSLO)[0])]),
    ("date", "month(x) = 7", [[*(datetime.datetime(2031, month, 1, tzinfo=OSLO) for month in (7, 12)), None]]),
    ("text", 'contains(x, "refund")', [NOTES, pl.Series(NOTES), pa.array(NOTES), masked(NOTES, "U9")]),
    ("text", 'contains(x, "refund")', [pd.Series(NOTES, dtype=own) for own in ["str", "object", "category"]]),
    *(
        (kind, condition, [[True, False, None], [np.True_, np.False_, np.nan], masked([True, False, None], bool)])
        for kind, condition in [("bool", "x"), ("number", "x > 0"), ("{yes, no, ..}", "x = yes")]
    ),
    ("{yes, no, ..}", "x = yes", [pd.Series([True, False, None], dtype=own) for own in ["boolean", "category"]]),
    ("{early, ..}", "x = early", [[*Stage, None], [b"early", b"late", pd.NaT], masked(["early", "late", None], "U5")]),
]


@pytest.mark.parametrize(
    ("kind", "condition", "values"), [(kind, condition, own) for kind, condition, all in KINDS for own in all]
)
def test_a_value_means_the_same_in_every_container(kind, condition, values):
    theory = kbann.Theory(f"input x: {kind}. input other: number. output y: bool. y if {condition} and other > 0.")
    expected = [1, 0, np.nan]
    np.testing.assert_array_equal(theory.predict_proba({"x": values, "other": [0.5] * 3})[:, 1], expected)
    if isinstance(values, pd.Series):
        np.testing.assert_array_equal(theory.predict_proba(values.to_frame("x").assign(other=1))[:, 1], expected)
    if isinstance(values, list | np.ndarray):
        rows = [[value, 0.5] for value in values]
        np.testing.assert_array_equal(theory.predict_proba(rows, columns=["x", "other"])[:, 1], expected)


@pytest.mark.parametrize("make", [list, pl.Series, pa.array, lambda values: pd.Series(values, dtype="Int64")])
def test_long_whole_numbers_stay_apart_beside_a_gap(make):
    theory = kbann.Theory(f"input x: number. output y: {{{IDS[0]}, {IDS[1]}}} default {IDS[1]}. y = {IDS[0]} if x > 0.")
    with pytest.warns(kbann.KbannWarning, match="left out 1 of 3"):
        assert theory.evaluate({"x": [1, 0, 0]}, make(IDS))["correct"] == 2


def test_a_masked_label_is_missing():
    theory = kbann.Theory("input x: number. output y: bool. y if x > 0.")
    table = {"x": [1, 0, None]}
    with pytest.warns(kbann.KbannWarning, match="left out 1 of 3"):
        assert theory.evaluate(table, theory.predict(table))["rows"] == 2


def test_a_quoted_class_is_text():
    assert kbann.Theory('input x: number. output y: {"7", "8"}.').classes == ["7", "8"]


def test_a_named_date_comes_back_as_dates():
    theory = kbann.Theory("input x: date. output y: bool. let since = max(x, 2000-01-01). y if year(since) > 2020.")
    assert theory.values({"x": DAYS}, ["since"])["since"].tolist() == [datetime.date(2000, 1, 1), DAYS[1], None]


def test_parquet_keeps_the_date_of_a_moment_in_its_zone(tmp_path):
    pd.DataFrame({"x": zoned(OSLO)[1]}).to_parquet(tmp_path / "rows.parquet")
    kbann.Theory("input x: date. output y: bool. y if x = 2031-07-04.").save(tmp_path / "day.rules")
    command = [sys.executable, "-m", "kbann", "predict", "day.rules", "rows.parquet"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).split()[1:3] == ["true", "false"]


def test_a_dict_of_plain_values_is_answered_as_a_table_of_that_row_is():
    theory = kbann.Theory("""
        input n: number missing {-1}. input b: bool. input c: {1, 2, x, ..}. input d: date. input t: text.
        output y: {low, high} default low.
        y = high if count(n > 1.5, b, c = 2, d > 2024-01-31, contains(t, "2")) >= 2.
    """)
    row = {"n": 2, "b": False, "c": "x", "d": "2020-01-01", "t": "a"}
    model = theory.soften([row, row | {"n": 0}])
    values = [None, float("nan"), float("inf"), True, 1, 2, -1, 2.0, 1.25, 2**60, 2**70, np.float32(1.5), np.float64(2)]
    values += ["", "NA", "2", " 2 ", "1,75", "1,234", "yes", "X", "2024-02-01", "01/02/2024", "13/02/2024", b"2"]

    def outcome(call, X):
        try:
            return str(np.ravel(call(X)).tolist())
        except kbann.DataError as error:
            return str(error)

    for changed in (row | {name: value} for name in [*row, "N", "other"] for value in values):
        for call in [theory.predict, theory.predict_proba, model.predict_proba]:
            assert outcome(call, changed) == outcome(call, [changed]), changed
        assert outcome(theory.predict_row, changed) == outcome(theory.predict, [changed]), changed


def test_one_row_starts_no_thread_that_a_fork_would_lose(python, scratch, rough, train):
    rough.save("rough.rules")
    kbann.KbannClassifier(rough).fit(*train).save("model.kbann")
    row = train[0].to_dict("records")[0]
    python(f"""
import os, kbann
experts = [kbann.load("model.kbann"), kbann.load("rough.rules")]
threads = set(os.listdir("/proc/self/task"))
for expert in experts:
    expert.predict_row({row}), expert.predict_proba({row})
assert set(os.listdir("/proc/self/task")) <= threads
""")
