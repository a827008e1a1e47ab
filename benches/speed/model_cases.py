"""The default model from Python, as most people run it, beside boosted trees."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

import tables
import theories
from measure import KBANN, REPOSITORY, SCRATCH, Measurement, peer, require, run
from network_cases import GRAPH, require_same_probabilities
from python_cases import FINANCIAL, FRAME, MODEL, OWN, THEIRS, install
from report import Row, Target

TREES = SCRATCH / "trees.txt"
SINGLY = 2000


@dataclass(frozen=True)
class Job:
    name: str
    theory: Path
    # With the label last.
    table: pl.DataFrame

    def trees(self, job: str, **arguments: object) -> Measurement:
        return peer("trees", job, data=FRAME, inputs=self.table.columns[:-1], **arguments)

    def fit(self, speed_up: float) -> Row:
        self.table.write_parquet(FRAME)
        own = peer("python", "fit_frame", theory=self.theory, data=FRAME, output=MODEL)
        return Row(f"`fit`, {self.name}", own, {"LightGBM": self.trees("fit", output=TREES)}, Target(speed_up))


def census() -> Job:
    """The theory leaves out the sampling weight, so the trees do too."""
    require("KBANN_DATA" in os.environ, "KBANN_DATA does not name the folder of public tables")
    table = pl.read_csv(Path(os.environ["KBANN_DATA"], "adult-train.csv"), null_values="?").drop("Fnlwgt")
    return Job("the census, 32,561 rows", REPOSITORY / "theories" / "census.rules", table)


def patients(rows: int) -> Job:
    return Job(f"{rows:,} rows of 13 numbers and bools", theories.patients(), pl.read_csv(tables.patients(rows)))


def train() -> Iterator[Row]:
    install()
    yield census().fit(1)
    yield patients(40_000).fit(1)
    yield patients(1_000_000).fit(5)


def predict() -> Iterator[Row]:
    install()
    job = census()
    job.fit(1)
    own = peer("python", "predict_singly", expert=MODEL, data=FRAME, rows=SINGLY, method="predict_proba", output=OWN)
    theirs = job.trees("predict_singly", trees=TREES, rows=SINGLY)
    yield Row("One census row, from a dict", own, {"LightGBM on an array": theirs}, Target(2, seconds=15e-6))
    own = peer("python", "contributions", expert=MODEL, data=FRAME, rows=10_000)
    theirs = job.trees("tree_shap", trees=TREES, rows=10_000)
    yield Row("Contributions for 10,000 census rows", own, {"LightGBM's TreeSHAP": theirs}, Target(20))

    job.table.sample(1_000_000, with_replacement=True, seed=0).write_parquet(FRAME)
    own = peer("python", "probabilities", expert=MODEL, data=FRAME, output=OWN)
    run([KBANN, "export", MODEL, "--to", "onnx", "-o", GRAPH])
    exported = peer("onnx", "predict_exported", graph=GRAPH, data=FRAME, output=THEIRS)
    require_same_probabilities()
    for name, theirs, speed_up in [
        ("LightGBM", job.trees("predict", trees=TREES), 10),
        ("ONNX Runtime on our export", exported, 10),
        ("lleaves", job.trees("predict_compiled", trees=TREES), 3),
    ]:
        yield Row("`predict_proba`, 1M census rows", own, {name: theirs}, Target(speed_up))


def rules_singly() -> Iterator[Row]:
    install()
    pl.read_csv(tables.financial(SINGLY)).drop("invest_stocks").write_parquet(FRAME)
    own = peer("python", "predict_singly", expert=FINANCIAL, data=FRAME, rows=SINGLY, method="predict_row", output=OWN)
    theirs = peer("zen", "decide_singly", data=FRAME, rows=SINGLY, output=THEIRS)
    require(json.loads(OWN.read_text()) == json.loads(THEIRS.read_text()), "zen-engine gives other answers")
    work = "One row through the financial rules, from a dict"
    yield Row(work, own, {"zen-engine": theirs}, Target(10))
    yield Row(work, own, {"a bare zen expression": replace(theirs, seconds=theirs.report["bare_seconds"])})
