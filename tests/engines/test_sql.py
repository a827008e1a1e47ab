"""Exported queries give the product's answers in DuckDB, SQLite, PostgreSQL and Spark."""

from datetime import date, datetime
from decimal import Decimal

import hard_cases
import pyarrow as pa
import pytest
from product import CASES, kbann, predict, random_case, save


def query(engine, theory, *flags):
    return kbann("export", theory, "--to", "sql", "--dialect", engine.dialect, *flags).decode()


def answers(engine, theory, table):
    engine.load("data", table.append_column("place", pa.array(range(table.num_rows))))
    _, rows = engine.run(query(engine, theory, "--keep", "place"))
    words = {True: "true", False: "false"}
    return [words.get(answer, answer) for answer, _ in sorted(rows, key=lambda row: row[1])]


def assert_agrees(engine, theory, table):
    expected, _ = predict(theory, table)
    assert answers(engine, theory, table) == expected, theory.read_text()
    return expected


def test_random_theories(engine, tmp_path):
    # Spark takes a second to compile each, so each of its modes has a share.
    seeds = range(CASES) if engine.dialect != "spark" else range(int(engine.ansi), CASES, 7)
    varied = 0
    for seed in seeds:
        source, table = random_case(seed)
        varied += len(set(assert_agrees(engine, save(tmp_path, source), table))) > 1
    assert varied > len(seeds) / 2


# Spark's mode changes its arithmetic and its casts, but not how large a query it takes.
EACH_ENGINE_ONCE = ["duckdb", "sqlite", "postgres", "spark-ansi"]
HARD_CASES = [(engine, case) for engine in EACH_ENGINE_ONCE for case in hard_cases.ALL]
HARD_CASES += [("spark-lenient", case) for case in (hard_cases.arithmetic, hard_cases.intervals, hard_cases.spellings)]


@pytest.mark.parametrize(("engine", "case"), HARD_CASES, indirect=["engine"])
def test_hard_cases(engine, case, tmp_path):
    source, table = case()
    assert len(set(assert_agrees(engine, save(tmp_path, source), table))) > 1


@pytest.mark.parametrize("engine", EACH_ENGINE_ONCE, indirect=True)
def test_the_deepest_theory_that_is_exported_runs(engine, tmp_path):
    source, table = hard_cases.shared_predicates(41 if engine.dialect == "spark" else 798)
    assert len(set(assert_agrees(engine, save(tmp_path, source), table))) > 1
    deeper, _ = hard_cases.shared_predicates(42 if engine.dialect == "spark" else 799)
    with pytest.raises(AssertionError, match="too deeply"):
        query(engine, save(tmp_path, deeper))


COLUMNS = [
    ("number", "x / 2 = 3.5", pa.array([7, 6, None], pa.int16())),
    ("number", "x * x > 1e37", pa.array([2**62, 5, None])),
    ("number", "x = 6.4", pa.array([Decimal("6.40"), Decimal("6.41"), None])),
    ("number", "x = 6.4", pa.array([" 6.4 ", "64", "?"])),
    ("number", "x = 6.4", pa.array([6.4, 6.5, None], pa.float32())),
    ("number missing {0, -999}", "x > 0", pa.array([1.0, -1.0, -0.0])),
    ("number missing {refused}", "x > 0", pa.array(["1", "-1", " Refused"])),
    ("bool missing {nk}", "x", pa.array(["yes", "no", "NK"])),
    ("bool", "x", pa.array([1, 0, None])),
    ("bool", "x", pa.array([1.0, 0.0, float("nan")])),
    ("bool", "x", pa.array([" Yes", "f", "NA"])),
    ("{no, yes}", "x = yes", pa.array([True, False, None])),
    ("{2, 4, more}", "x = 2", pa.array([2, 4, None])),
    ("{2.5, 10000000}", "x = 10000000", pa.array([1e7, 2.5, float("nan")])),
    ("{2.5, 3}", "x = 2.5", pa.array([Decimal("2.50"), Decimal("3.00"), None])),
    ("date", "x >= 2018-02-01", pa.array([date(2018, 2, 1), date(2018, 1, 31), None])),
    ("date", "x = 2018-02-01", pa.array([datetime(2018, 2, 1, 23, 59), datetime(2018, 2, 2), None])),
    ("date missing {9999-12-31}", "x = 2018-02-01", pa.array([" 2018-02-01T09:30", "2018-01-02", "9999-12-31"])),
    ("date missing {never}", "weekday(x) = 7", pa.array(["2018-03-04", "2018-03-05", "Never"])),
    ("text", 'contains(x, "strasse")', pa.array(["Die STRAẞE 1", "stra", " n/a "])),
    ("text missing {none}", 'x = "117"', pa.array(["\u00a0117 ", "0117", "None"])),
    ("text", 'starts_with(x, "11")', pa.array([117, 211, None])),
    ("dna[1..3]", 'x[1] = "ATR"', pa.array([" aug", "ACG", "n/a"])),
]


def test_columns_of_any_type(engine, tmp_path):
    """Each column's three rows make its condition true, false and unknown."""
    lacking = [pa.float32(), pa.bool_()] if engine.dialect == "sqlite" else []
    columns = [column for column in COLUMNS if column[2].type not in lacking]
    source, table = "input asked: number. output y: bool.\n", {"asked": [row // 3 for row in range(3 * len(columns))]}
    for place, (kind, condition, cells) in enumerate(columns):
        source += f"input x{place}: {kind}. y if asked = {place} and {condition.replace('x', f'x{place}')}.\n"
        table[f"x{place}"] = pa.concat_arrays([cells] * len(columns))
    assert answers(engine, save(tmp_path, source), pa.table(table)) == ["true", "false", None] * len(columns)


@pytest.mark.parametrize(
    ("kind", "condition", "cell"),
    [
        ("number", "x > 0", "12 apples"),
        ("bool", "x", "maybe"),
        ("{a, b}", "x = a", "purple"),
        ("date", "x > 2018-02-01", "01/02/2018"),
        ("date", "x > 2018-02-01", "2018-02-30"),
        ("dna[1..4]", 'x[1] = "A"', "1234"),
    ],
)
def test_a_wrong_value_stops_the_query_and_is_quoted(engine, kind, condition, cell, tmp_path):
    theory = save(tmp_path, f"input x: {kind}. output y: bool. y if {condition}.")
    with pytest.raises(engine.error, match=cell):
        answers(engine, theory, pa.table({"x": [cell]}))


def test_a_column_that_is_not_there_stops_the_query(engine, tmp_path):
    theory = save(tmp_path, "input absent: {a, ..}. output y: bool. y if absent = a.")
    with pytest.raises(engine.error, match="absent"):
        answers(engine, theory, pa.table({"x": ["a"]}))


@pytest.mark.parametrize(("table", "kept"), [("step1", "P"), ('it\'s "a.b"; --', "${p} `'\"")])
def test_kept_columns_are_the_tables_own_whatever_their_names(engine, table, kept, tmp_path):
    theory = save(tmp_path, "input x: number missing {9}. output y: {a, b} default b. p if x > 1. y = a if p.")
    engine.load(table, pa.table({"x": [2, 9], "y": ["label", "other"], kept: [5, 6], "p cell": [7, 8]}))
    flags = ["--table", "`" + table + "`", "--keep", f"x,y,{kept},p cell"]
    names, rows = engine.run(query(engine, theory, *flags))
    assert names == ["y", "x", "y", kept, "p cell"]
    assert rows == [("a", 2, "label", 5, 7), (None, 9, "other", 6, 8)]


@pytest.mark.parametrize("engine", EACH_ENGINE_ONCE, indirect=True)
def test_a_filter_on_the_answer_does_not_write_shared_predicates_out(engine, tmp_path):
    source, table = hard_cases.shared_predicates(30)
    theory = save(tmp_path, source)
    engine.load("data", table)
    _, [(count,)] = engine.run(f"SELECT count(*) FROM ({query(engine, theory)}) AS answers WHERE y")
    assert count == predict(theory, table)[0].count("true") > 0
