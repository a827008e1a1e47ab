"""The Python package, beside the Rust calls and the command that it wraps."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import polars as pl

import tables
from measure import KBANN, REPOSITORY, SCRATCH, command_line, driver, peer, require, run
from report import Row, Target

FINANCIAL = REPOSITORY / "theories" / "financial.rules"
ROUGH = REPOSITORY / "theories" / "financial-wrong-constants.rules"
SPLICE = REPOSITORY / "theories" / "splice.rules"
OWN, THEIRS, MODEL, FRAME = (SCRATCH / name for name in ["own-answers", "peer-answers", "model.kbann", "frame.parquet"])
AT_MOST_A_FIFTH_SLOWER = Target(1 / 1.2)


@cache
def install() -> None:
    run([sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--force-reinstall", REPOSITORY])


def predictions(work: str, expert: Path, table: pl.DataFrame, forms: list[str]) -> Iterator[Row]:
    """Both sides start from the same columns in memory, and end with an answer for each row."""
    table.write_parquet(FRAME)
    rust = driver("answer-arrow", expert, FRAME, THEIRS)
    typed = replace(rust, seconds=rust.report["typed_seconds"])
    for form in forms:
        own = peer("python", "predict", expert=expert, data=FRAME, form=form, output=OWN)
        require(OWN.read_bytes() == THEIRS.read_bytes(), f"the answers from {form} are not those of the Rust call")
        yield Row(f"{work}, from {form}", own, {"Rust": rust}, AT_MOST_A_FIFTH_SLOWER if form == "Polars" else Target())
        if form == "Polars":
            yield Row("The same, beside Rust on a `Table` that needs no reading", own, {"Rust": typed})


def predict() -> Iterator[Row]:
    install()
    clients, forms = pl.read_csv(tables.financial(4_000_000)), ["Polars", "pandas", "NumPy"]
    clients = clients.drop("invest_stocks").cast({pl.Int64: pl.Float64})
    yield from predictions("Financial rules, 4M rows", FINANCIAL, clients, forms)
    run([KBANN, "train", ROUGH, tables.financial(1000), "-o", MODEL])
    yield from predictions("The default model, 1M rows", MODEL, clients[:1_000_000], forms)
    sequences = pl.read_csv(tables.sequences(500_000)).drop("class")
    yield from predictions("Splice rules, 500,000 sequences", SPLICE, sequences, ["Polars"])


def fit() -> Iterator[Row]:
    install()
    for recipe, rows in [("auto", 1000), ("network", 200_000)]:
        data = tables.financial(rows)
        command = command_line("train", ROUGH, data, "--recipe", recipe, "-o", MODEL)
        own = peer("python", "fit", theory=ROUGH, data=data, recipe=recipe, output=OWN)
        require(OWN.read_bytes() == MODEL.read_bytes(), "`fit` and the command made different models")
        yield Row(f"`fit`, recipe `{recipe}`, {rows:,} rows, from pandas", own, {"`kbann train`": command})
