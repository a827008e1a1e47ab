"""Made-up tables, from fixed seeds. Each is written once, and again whenever this file changes."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from measure import SCRATCH
from peer_polars import AMOUNTS
from peer_polars import financial as advise

FOLDER = SCRATCH.parent / "tables" / hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]
CLASSES = np.array(["EI", "IE", "N"])

Random = np.random.Generator


def saved(name: str, make: Callable[[Random], pl.DataFrame], **format: Any) -> Path:
    if not FOLDER.exists():
        shutil.rmtree(FOLDER.parent, ignore_errors=True)
        FOLDER.mkdir(parents=True)
    path, unfinished = FOLDER / f"{name}.csv", FOLDER / "unfinished"
    if not path.exists():
        make(np.random.default_rng(list(name.encode()))).write_csv(unfinished, **format)
        unfinished.rename(path)
    return path


def clients(random: Random, rows: int) -> pl.DataFrame:
    ranges = {
        "savings": (0, 150_000),
        "dependents": (0, 10),
        "income": (30_000, 60_000),
        "assets": (0, 800_000),
        "annual_debt": (0, 25_000),
    }
    numbers = {name: random.integers(low, high, rows, endpoint=True) for name, (low, high) in ranges.items()}
    return pl.DataFrame(numbers | {"earnings_steady": random.random(rows) < 0.7})


def financial(rows: int, name: str = "data") -> Path:
    """Clients, labelled by the whole financial advisor."""

    def make(random: Random) -> pl.DataFrame:
        table = clients(random, rows)
        return table.hstack(advise(table.lazy()).collect())

    return saved(f"financial-{name}-{rows}", make)


def untidy(shape: str, rows: int) -> Path:
    """Clients, in a file that is `decimal`, `quoted`, `missing`, `text` or `wide`."""

    def make(random: Random) -> pl.DataFrame:
        table = clients(random, rows)
        match shape:
            case "decimal":
                amounts = ["savings", "income", "assets", "annual_debt"]
                return table.with_columns(pl.col(name) + random.random(rows) for name in amounts)
            case "missing":
                # The flag stays, because kbann skips a row that is wholly empty, and the peers answer it.
                return table.with_columns(pl.when(pl.Series(random.random(rows) > 0.1)).then(name) for name in AMOUNTS)
            case "text":
                notes = pl.Series("note", ["none", "Smith, J.", 'said "no"', "called twice;\nno reply", "moved away"])
                return table.with_columns(notes.gather(random.integers(0, len(notes), rows)))
            case "wide":
                others = {f"x{column}": random.integers(0, 100_000, rows) for column in range(994)}
                return pl.DataFrame(others).hstack(table)
        return table

    format = {"quote_style": "always", "line_terminator": "\r\n"} if shape == "quoted" else {}
    return saved(f"{shape}-{rows}", make, float_precision=2, **format)


def claims(rows: int) -> Path:
    """Three dates, a diagnosis code, and a note of two phrases and a reference, so that few notes are the same."""

    def make(random: Random) -> pl.DataFrame:
        def any_of(texts: list[str]) -> pl.Series:
            return pl.Series(texts).gather(random.integers(0, len(texts), rows))

        def number(low: int, high: int) -> pl.Series:
            return pl.Series(random.integers(low, high, rows)).cast(pl.String)

        opened = np.datetime64("2018-01-01") + random.integers(0, 7 * 365, rows)
        who = any_of(["Customer called about", "Letter on", "Bank reports", "Agent notes", "Email re"])
        what = ["a Chargeback", "the charges", "a late invoice", "a REFUND", "a new address", "the card", "cover"]
        return pl.DataFrame(
            {
                "born": opened - random.integers(10 * 365, 90 * 365, rows),
                "opened": opened,
                "closed": opened + random.integers(0, 120, rows),
                "diagnosis": any_of(list("CEIJKMS")) + number(10, 100) + "." + number(0, 10),
                "note": who + " " + any_of(what) + " ref " + number(0, 1_000_000),
            }
        )

    return saved(f"claims-{rows}", make)


def sequences(rows: int, name: str = "data") -> Path:
    """Random DNA. Half of it has a splice junction's motif planted in it, with one base in seven left to chance."""

    def make(random: Random) -> pl.DataFrame:
        bases = np.frombuffer(b"ACGT", np.uint8)[random.integers(0, 4, (rows, 60), np.uint8)]
        classes = random.choice(3, rows, p=[0.25, 0.25, 0.5])
        for label, start, motif in [(0, 27, b"CAGGTAAGT"), (1, 15, b"TTCTCTTTCC"), (1, 27, b"CAGG")]:
            planted = (classes == label)[:, None] & (random.random((rows, len(motif))) > 1 / 7)
            np.copyto(bases[:, start : start + len(motif)], np.frombuffer(motif, np.uint8), where=planted)
        return pl.DataFrame({"sequence": pl.Series(bases.view("S60")[:, 0]).cast(pl.String), "class": CLASSES[classes]})

    return saved(f"sequences-{name}-{rows}", make)


def numbers(rows: int, columns: int, name: str = "data") -> Path:
    """Numbers from 0 to 100, in three classes that one random network tells apart."""

    def make(random: Random) -> pl.DataFrame:
        teacher = np.random.default_rng(columns)
        values = random.random((rows, columns)) * 100
        hidden = np.tanh((values - 50) @ teacher.normal(size=(columns, 8)) / (20 * columns**0.5))
        classes = CLASSES[(hidden @ teacher.normal(size=(8, 3))).argmax(axis=1)]
        return pl.DataFrame({f"x{column}": values[:, column] for column in range(columns)} | {"class": classes})

    return saved(f"numbers-{name}-{rows}-{columns}", make, float_precision=3)


def mixed(rows: int, columns: int, values: int) -> Path:
    """Numbers and one category, with a label that depends on both and is wrong one time in twenty."""

    def make(random: Random) -> pl.DataFrame:
        x, kind = random.random((columns, rows)) * 100, random.integers(0, values, rows)
        label = ((x[0] > 60) & (kind % 2 == 0) | (x[1] + x[2] > 130)) ^ (random.random(rows) < 0.05)
        others = {"kind": [f"v{value}" for value in kind], "y": label}
        return pl.DataFrame({f"x{column}": x[column] for column in range(columns)} | others)

    return saved(f"mixed-{rows}-{columns}-{values}", make, float_precision=2)


def patients(rows: int) -> Path:
    """Seven measurements and six findings, with an outcome that one in seven has, by chance and by most of them."""

    def make(random: Random) -> pl.DataFrame:
        x, has = random.normal(size=(7, rows)), random.random((6, rows)) < 0.2
        logit = x[0] + 0.5 * x[1] ** 2 - 0.7 * x[2] + 0.4 * x[3] * has[0] + has[1] + 0.5 * has[2] * (x[4] > 0) - 3.2
        numbers = {f"x{column}": 50 + 10 * values for column, values in enumerate(x)}
        findings = {f"b{column}": values for column, values in enumerate(has)}
        return pl.DataFrame(numbers | findings | {"y": random.logistic(size=rows) < logit})

    return saved(f"patients-{rows}", make, float_precision=1)


def arrays(path: Path) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """A table's inputs as numbers (DNA: each base's place in a one-hot row), and its labels' places in their order."""
    table = pl.read_csv(path)
    labels = table[:, -1].rank("dense").to_numpy().astype(np.int32) - 1
    if "sequence" not in table.columns:
        return table[:, :-1].cast(pl.Float64).to_numpy(order="c"), labels
    letters = np.frombuffer("".join(table["sequence"]).encode(), np.uint8).reshape(len(table), -1)
    bases = np.searchsorted(np.frombuffer(b"ACGT", np.uint8), letters)
    return (bases + 4 * np.arange(letters.shape[1])).astype(np.int32), labels


def one_hot(places: NDArray[Any]) -> NDArray[np.float32]:
    rows = np.zeros((len(places), 4 * places.shape[1]), np.float32)
    np.put_along_axis(rows, places, 1, axis=1)
    return rows
