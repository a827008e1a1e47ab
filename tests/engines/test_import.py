"""Imported theories against the engines that their sources were written for: DuckDB, and the ZEN decision engine."""

import csv
import datetime
import json
import random

import duckdb
import openpyxl
import pyarrow as pa
import pytest
import zen
from product import CASES, kbann, predict, write_csv

# Quarters are exact as floats and as decimals, so no answer turns on rounding.
NUMBERS = [-2.0, -0.5, 0.0, 0.25, 1.0, 1.5, 2.0, 3.0, 10.0]
STATES = ["NV", "nv", "FL", "TX", "New York", "it's", "x", "N_V"]
CLASSES = ["approve", "refer", "Decline now", "x"]
COMPARISONS = ["=", "<>", "<", "<=", ">", ">="]
COLUMNS = {"x": NUMBERS, "y": NUMBERS, "Loan Amount": NUMBERS, "state": STATES, "home": STATES, "flag": [True, False]}
DAYS = [datetime.date(2020, 1, 31) + datetime.timedelta(days) for days in [-400, -31, 0, 1, 7, 29, 30, 366]]


def random_table(draw, rows=300):
    return pa.table(
        {
            name: [None if draw.random() < 0.2 else draw.choice(values) for _ in range(rows)]
            for name, values in (COLUMNS | {"opened": DAYS, "closed": DAYS}).items()
        }
    )


def quote(text):
    return "'" + text.replace("'", "''") + "'"


class RandomSql:
    def __init__(self, draw):
        self.draw = draw
        self.names = {"number": ["x", "t.Y", '"Loan Amount"'], "condition": ["flag"]}

    def pick(self, depth, leaves, forms):
        """Fills in a form's `{n}`, `{c}` and the like, each afresh."""
        form = self.draw.choice(forms if depth > 0 and self.draw.random() < 0.7 else leaves)
        fillers = {
            "n": lambda: self.number(depth - 1),
            "c": lambda: self.condition(depth - 1),
            "t": lambda: self.text(depth - 1),
            "k": lambda: str(self.draw.choice(NUMBERS)),
            "s": lambda: quote(self.draw.choice([*STATES, "CA", "fl"])),
            "p": lambda: quote(self.draw.choice(["N%", "%v", "%e%", "_V", "%", "n%", "N%k", "FL", "%'%", "T%"])),
            "d": lambda: self.draw.choice(["opened", "closed", "COALESCE(closed, opened)"]),
            "w": lambda: self.draw.choice(["DATE ", ""]) + quote(str(self.draw.choice(DAYS))),
            "o": lambda: self.draw.choice(COMPARISONS),
            "e": lambda: self.draw.choice(COMPARISONS[:2]),
            "!": lambda: self.draw.choice(["", "NOT "]),
        }
        first, *rest = form.split("{")
        return first + "".join(fillers[part[0]]() + part[2:] for part in rest)

    def number(self, depth):
        forms = ["({n} + {n})", "({n} - {n})", "({n} * {n})", "({n} / NULLIF({n}, 0))", "({n} / 4)", "(- {n})"]
        forms += ["ABS({n})", "ROUND({n})", "FLOOR({n})", "CEIL({n})", "POWER({n}, 2)", "SQRT(ABS({n}))"]
        forms += [
            "COALESCE({n}, {n})",
            "COALESCE({n}, {k})",
            "NULLIF({n}, {n})",
            "GREATEST({n}, {n}, {n})",
            "LEAST({n}, {k})",
        ]
        forms += ["CASE WHEN {c} THEN {n} ELSE {n} END", "CASE WHEN {c} THEN {n} WHEN {c} THEN {k} END"]
        forms += ["CASE WHEN {c} THEN 1 ELSE 0 END", "CAST(({n} > {k}) AS INTEGER)", "CAST({n} AS DOUBLE)"]
        forms += ["CAST({d} - {d} AS DOUBLE)", "MONTH({d})", "EXTRACT(ISODOW FROM {d})", "DATEDIFF('day', {d}, {d})"]
        return self.pick(depth, [*self.names["number"], "CAST({k} AS DOUBLE)"], forms)

    def text(self, depth):
        forms = [
            "COALESCE({t}, {s})",
            "COALESCE({t}, {t})",
            "UPPER({t})",
            "LOWER({t})",
            "LEFT({t}, 2)",
            "NULLIF({t}, {s})",
        ]
        return self.pick(depth - 1, ["state", "home"], [*forms, "CASE WHEN {c} THEN {t} ELSE {s} END"])

    def condition(self, depth):
        leaves = ["{n} {o} {k}", "{n} {o} {n}", "{n} IS {!}NULL", "{n} {!}BETWEEN {k} AND {k}", "{n} {!}IN ({k}, {k})"]
        leaves += ["{t} {e} {s}", "{s} {o} {t}", "{t} {!}IN ({s}, {s})", "{t} IS {!}NULL", "state {e} home"]
        leaves += ["{t} {!}LIKE {p}", "{t} ILIKE {p}", "{t} {!}IN ({s}, NULL)", "{n} {!}IN ({k}, {n}, NULL)"]
        leaves += ["{d} {o} {w}", "{d} {o} {d} + INTERVAL 7 DAY", "{d} {!}BETWEEN {w} AND {w}", "{d} {!}IN ({w}, {w})"]
        leaves += [
            "{n} IS {!}DISTINCT FROM {n}",
            "{t} IS {!}DISTINCT FROM {s}",
            "flag {e} TRUE",
            *self.names["condition"],
        ]
        forms = ["({c} AND {c})", "({c} OR {c})", "{c} AND {c}", "{c} OR {c}", "NOT ({c})", "(({c}) IS {!}NULL)"]
        forms += ["(({c}) IS {!}TRUE)", "(({c}) IS {!}FALSE)", "COALESCE({c}, {c})", "(({c}) {e} ({c}))"]
        forms += ["CASE WHEN {c} THEN {c} ELSE {c} END", "(x IS NULL OR {c})", "(x IS NOT NULL AND {c})"]
        return self.pick(depth, leaves, forms + leaves[:6])

    def case(self, answers, depth=1):
        def result():
            return self.case(answers, 0) if depth and self.draw.random() < 0.15 else self.draw.choice(answers)

        branches = [
            f"WHEN {self.condition(self.draw.randint(0, 3))} THEN {result()}" for _ in range(self.draw.randint(1, 4))
        ]
        # Two classes at the least.
        branches += [f"WHEN y = {index} AND x = 1 THEN {answers[index]}" for index in range(2 * depth)]
        return "\n".join(["CASE", *branches, f"ELSE {result()}" if self.draw.random() < 0.8 else "", "END"])

    def query(self):
        texts = [*map(quote, CLASSES)]
        answers = self.draw.choice([texts, texts, [*texts, "NULL"], ["TRUE", "FALSE"], ["1", "2", "30"]])
        if self.draw.random() < 0.7:
            return f"SELECT {self.case(answers)} AS answer FROM t"
        inner = f"SELECT *, {self.number(2)} AS ratio, {self.condition(1)} AS odd FROM rows AS t"
        self.names["number"].append("ratio")
        self.names["condition"].append("odd")
        return f"WITH t AS ({inner}) SELECT {self.case(answers)} AS answer FROM t"


def imported(source, table, *flags):
    """The theory, or None if the source has but one answer that it can give."""
    try:
        kbann(
            "import",
            source,
            "--data",
            write_csv(source.parent / "data.csv", table),
            "-o",
            source.parent / "t.rules",
            *flags,
        )
    except AssertionError as error:
        if "the only answer is" in str(error):
            return None
        raise
    return source.parent / "t.rules"


def check(theory, table, expected):
    if theory is None:
        assert len(set(expected) - {None}) <= 1
    else:
        assert predict(theory, table)[0] == expected, theory.read_text()


@pytest.mark.parametrize("seed", range(5 * CASES))
def test_a_case_gives_duckdb_s_answers(seed, tmp_path):
    draw = random.Random(seed)
    table, query = random_table(draw), RandomSql(draw).query()
    (tmp_path / "case.sql").write_text(query)
    with duckdb.connect() as database:
        database.register("t", table).register("rows", table)
        expected = database.sql(f"SELECT CAST(answer AS VARCHAR) FROM ({query})").fetchall()
    # The data that declares the columns need not have the gaps that later rows have.
    check(
        imported(tmp_path / "case.sql", table.drop_null() if seed % 2 else table), table, [row[0] for row in expected]
    )


def random_cell(draw, column):
    """A unary test as DMN writes it, and as ZEN does, which has `not in` and `not ($ ...)` for `not(...)`."""
    values = COLUMNS[column]
    if draw.random() < 0.35:
        return draw.choice(["-", ""]), ""
    if draw.random() < 0.1:
        return draw.choice([("null", "null"), ("not(null)", "!= null")])
    chosen = draw.sample(values, draw.randint(1, 1 if column == "flag" else 3))
    listed = ", ".join(map(json.dumps, chosen))
    bare = ", ".join(chosen) if values is STATES and "x" not in chosen and draw.random() < 0.5 else listed
    cells = [(bare, listed), (f"not({bare})", f"not in [{listed}]"), (f"!= {json.dumps(chosen[0])}",) * 2]
    if values is NUMBERS:
        low, high = sorted(draw.sample(NUMBERS, 2))
        interval, comparison = (
            f"{draw.choice('[(')}{low}..{high}{draw.choice('])')}",
            f"{draw.choice(COMPARISONS[2:])} {low}",
        )
        cells += [(test, test) for test in [interval, comparison, f"< {low}, >= {high}", f"{low}, > {high}"]]
        cells += [(f"not({interval})", f"not ($ in {interval})"), (f"not({comparison})", f"not ($ {comparison})")]
        cells += [(interval.replace("(", "]").replace(")", "["), interval)]
    return draw.choice(cells)


def zen_decision(inputs, rules):
    content = {
        "hitPolicy": "first",
        "inputs": [{"id": name, "name": name, "field": name.replace(" ", "_")} for name in inputs],
        "outputs": [{"id": "answer", "name": "answer", "field": "answer"}],
        "rules": [{"_id": str(number), **rule} for number, rule in enumerate(rules)],
    }
    kinds = {"in": "inputNode", "table": "decisionTableNode", "out": "outputNode"}
    nodes = [{"id": name, "name": name, "type": kind} for name, kind in kinds.items()]
    nodes[1]["content"] = content
    edges = [
        {"id": source, "sourceId": source, "targetId": target} for source, target in [("in", "table"), ("table", "out")]
    ]
    return zen.ZenEngine().create_decision(json.dumps({"nodes": nodes, "edges": edges}))


def save_table(folder, rows, seed):
    if seed % 3 == 0:
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append([float(cell) if cell in map(str, NUMBERS) else cell for cell in row])
        workbook.save(folder / "table.xlsx")
        return folder / "table.xlsx"
    with (folder / "table.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=",;"[seed % 2]).writerows(rows)
    return folder / "table.csv"


@pytest.mark.parametrize("seed", range(3 * CASES))
def test_a_decision_table_gives_zen_s_answers(seed, tmp_path):
    draw = random.Random(seed)
    table, inputs = random_table(draw), draw.sample(list(COLUMNS), draw.randint(1, 4))
    rules = [([random_cell(draw, name) for name in inputs], draw.choice(CLASSES)) for _ in range(draw.randint(2, 8))]
    if draw.random() < 0.7:
        rules.append(([("-", "")] * len(inputs), draw.choice(CLASSES)))
    decision = zen_decision(
        inputs,
        [
            {"answer": json.dumps(answer), **{name: cell[1] for name, cell in zip(inputs, cells, strict=True)}}
            for cells, answer in rules
        ],
    )
    rows = [
        {name.replace(" ", "_"): cell for name, cell in row.items() if name in COLUMNS} for row in table.to_pylist()
    ]
    expected = [decision.evaluate(row)["result"].get("answer") for row in rows]
    source = save_table(
        tmp_path, [[*inputs, "answer"], *([*(cell[0] for cell in cells), answer] for cells, answer in rules)], seed
    )
    check(imported(source, table), table, expected)
