"""The `kbann` command as the judge of its own exports, and the random cases that it is judged on."""

import csv
import datetime
import functools
import io
import json
import math
import os
import random
import re
import subprocess
from pathlib import Path

import pyarrow as pa

ROOT = Path(__file__).resolve().parents[2]
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug"

# Set KBANN_CASES to search further than CI does.
CASES = int(os.environ.get("KBANN_CASES", 60))

AWKWARD_NAMES = {
    "x1": 'it\'s "x" -- 1',
    "x2": "${x} /* 2",
    "flag1": "select",
    "flag2": "back\\slash `2`",
    "colour1": "Größe.a%s",
    "p0": "SELECT",
    "p1": "a name so long that PostgreSQL would cut it short, and so confuse it: 1",
    "p2": "a name so long that PostgreSQL would cut it short, and so confuse it: 2",
    "value0": "${env:HOME}",
    "y": 'the "answer"; ${y}',
}
AWKWARD_VALUES = {"red": 'it\'s \\ "red" -- ${x}', "oslo": "Tromsø */", "a": "a'); -- \\${a}", "low": "?"}
EXTREMES = [1e308, -1.7976931348623157e308, 1e200, -1e155, 1e-170, -5e-324, -0.0, math.nan]


def kbann(*arguments):
    run = subprocess.run([BUILT / "kbann", *map(str, arguments)], capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    return run.stdout


def write_csv(path, table):
    def text(cell):
        return "" if cell is None or isinstance(cell, float) and math.isnan(cell) else str(cell)

    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        # With a number on each row, none is skipped as empty.
        writer.writerow([*table.column_names, "row number"])
        for number, row in enumerate(zip(*table.to_pydict().values(), strict=True)):
            writer.writerow([*map(text, row), number])
    return path


def predict(expert, table):
    """Each row's answer, or None, and its probabilities."""
    output = kbann("predict", expert, write_csv(expert.parent / "rows.csv", table), "--proba", "--decimal", "point")
    rows = list(csv.reader(io.StringIO(output.decode(), newline="")))[1:]
    return [row[0] or None for row in rows], [[float(cell or 0) for cell in row[1:]] for row in rows]


def save(folder, source, name="theory.rules"):
    (folder / name).write_text(source)
    return folder / name


def name(text):
    return "`" + text.replace("`", "``") + "`"


def string(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@functools.cache
def generated():
    return json.loads(subprocess.run([BUILT / "examples/random_cases", str(CASES)], capture_output=True).stdout)


def random_case(seed):
    """A theory and a table. Some have integer columns, some extreme numbers, and some awkward names and values."""
    source, columns = generated()[seed]["source"], dict(generated()[seed]["columns"])
    draw = random.Random(seed)
    for column, cells in columns.items():
        if column.startswith("x") and seed % 3 == 1:
            columns[column] = [None if cell is None else round(cell) for cell in cells]
        elif column.startswith("x") and seed % 3 == 2:
            columns[column] = [draw.choice(EXTREMES) if draw.random() < 0.3 else cell for cell in cells]
        elif column.startswith("day"):
            columns[column] = [cell and datetime.date.fromisoformat(cell) for cell in cells]
        elif column == "sequence":
            columns[column] = [cell and draw.choice([cell, cell.lower(), cell.replace("T", "u")]) for cell in cells]
    if seed % 4 == 3:
        words = {old: name(new) for old, new in AWKWARD_NAMES.items()}
        words |= {old: string(new) for old, new in AWKWARD_VALUES.items()}
        source = re.sub(r'"[^"]*"|\w+', lambda word: words.get(word[0], word[0]), source)
        columns = {
            AWKWARD_NAMES.get(column, column): [AWKWARD_VALUES.get(cell, cell) for cell in cells]
            for column, cells in columns.items()
        }
    return source, pa.table(columns)
