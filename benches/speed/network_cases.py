"""Networks: training, prediction and DAID."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import tables
import theories
from measure import KBANN, REPOSITORY, SCRATCH, Measurement, driver, peer, require, run, run_once
from report import Row, Target
from rule_cases import FINANCIAL, OWN, SPLICE, THEIRS

ROWS = 20_000
MODEL, GRAPH = SCRATCH / "model.kbann", SCRATCH / "model.onnx"

# What kbann chooses for itself on so many rows, and the peer must be told.
RATE_FOR_128_ROWS = 0.05
GATE_BATCH = 128
EPOCHS_BEFORE_THE_GATE = 20


@dataclass(frozen=True)
class Task:
    """A network of one hidden layer, with three classes to tell apart."""

    name: str
    hidden: int
    # None for DNA.
    columns: int | None

    def theory(self) -> Path:
        inputs = theories.number_inputs(self.columns) if self.columns else "input sequence: dna[1..60]"
        return theories.saved("declarations", [inputs, "output class: {EI, IE, N}"])

    def table(self, name: str, rows: int = ROWS) -> Path:
        return tables.numbers(rows, self.columns, name) if self.columns else tables.sequences(rows, name)


DNA = Task("240-24-3 on one-hot DNA", 24, None)
DENSE = Task("64-32-3 on dense numbers", 32, 64)


def against_jax(work: str, own: Measurement, theirs: Measurement, speed_up: float) -> Row:
    accuracies = own.report["accuracy"], theirs.report["accuracy"]
    require(accuracies[0] > accuracies[1] - 0.02, "kbann gets {:.1%} right, and JAX {:.1%}".format(*accuracies))
    work = f"{work}, {own.report['epochs'] * ROWS:,.0f} rows visited"
    return Row(work, own, {"JAX": theirs}, Target(speed_up))


def training(task: Task, batch: int, epochs: int, speed_up: float) -> Row:
    data, test = task.table("train"), task.table("test")
    own = driver("train", task.theory(), data, test, MODEL, task.hidden, batch, epochs)
    schedule = {"batch": batch, "epochs": own.report["epochs"], "rate": RATE_FOR_128_ROWS * (batch / 128) ** 0.5}
    theirs = peer("jax", "train", data=data, test=test, hidden=task.hidden, **schedule)
    return against_jax(f"Training {task.name}, batch {batch}", own, theirs, speed_up)


def train_dna() -> Iterator[Row]:
    yield training(DNA, batch=32, epochs=10, speed_up=4)


def train_kbann() -> Iterator[Row]:
    """JAX starts from the translation, as training leaves it at a rate of next to nothing."""
    data, test, graph, batch = DNA.table("train"), DNA.table("test"), SCRATCH / "graph.json", 32
    run([KBANN, "train", SPLICE, data, "--recipe", "network", "--epochs", 1, "--rate", 1e-6, "-o", MODEL])
    graph.write_text(json.dumps(driver("graph", MODEL).report))
    own = driver("train-kbann", SPLICE, data, test, MODEL, batch, 10)
    schedule = {"batch": batch, "epochs": own.report["epochs"], "rate": RATE_FOR_128_ROWS * (batch / 128) ** 0.5}
    theirs = peer("jax", "train_kbann", graph=graph, data=data, test=test, **schedule)
    yield against_jax(f"Training the splice theory's network, batch {batch}", own, theirs, 4)


def train_singly() -> Iterator[Row]:
    yield training(DNA, batch=1, epochs=3, speed_up=10)


def train_dense() -> Iterator[Row]:
    yield training(DENSE, batch=32, epochs=10, speed_up=2)


def gate() -> Iterator[Row]:
    experts = [REPOSITORY / "theories" / f"financial-expert-{number}.rules" for number in (1, 2)]
    files = {name: tables.financial(ROWS, name) for name in ("data", "test")}
    hidden, networks, opinions = 8, 2, SCRATCH / "opinions.npz"

    def answers(data: Path) -> list[list[bool]]:
        return [[line == "true" for line in run([KBANN, "predict", own, data]).split()[1:]] for own in experts]

    np.savez(
        opinions, allow_pickle=False, **{name: np.array(answers(own), np.float32).T for name, own in files.items()}
    )
    own = driver("gate", *files.values(), hidden, networks, *experts)
    schedule = {"batch": GATE_BATCH, "epochs": [EPOCHS_BEFORE_THE_GATE, own.report["epochs"] - EPOCHS_BEFORE_THE_GATE]}
    theirs = peer("jax", "gate", opinions=opinions, hidden=hidden, networks=networks, **files, **schedule)
    yield against_jax("Training a gate over two theories and two networks", own, theirs, 2)


def prediction(data: Path, singly: int | None) -> tuple[Measurement, Measurement]:
    weights = SCRATCH / "weights.json"
    weights.write_text(json.dumps(driver("weights", MODEL).report))
    own = driver("predict-singly", MODEL, data, OWN, singly) if singly else driver("predict", MODEL, data, OWN)
    theirs = peer("onnx", "predict", weights=weights, data=data, output=THEIRS, singly=singly)
    require_same_probabilities()
    return own, theirs


def require_same_probabilities() -> None:
    gap = np.abs(np.fromfile(OWN, np.float32) - np.fromfile(THEIRS, np.float32)).max()
    require(gap < 1e-3, f"kbann's probabilities and ONNX Runtime's differ by {gap}")


def predict() -> Iterator[Row]:
    for task in [DNA, DENSE]:
        options = ["--recipe", "plain", "--hidden", task.hidden, "--epochs", 2]
        run([KBANN, "train", task.theory(), task.table("train"), *options, "-o", MODEL])
        own, theirs = prediction(task.table("test", 200_000), None)
        work = f"Predicting {task.name}, 200,000 rows"
        yield Row(work, own, {"ONNX Runtime, inputs prepared": theirs}, Target(None if task.columns else 2))
        if task.columns:
            run([KBANN, "export", MODEL, "--to", "onnx", "-o", GRAPH])
            theirs = peer("onnx", "predict_exported", graph=GRAPH, data=task.table("test", 200_000), output=THEIRS)
            require_same_probabilities()
            yield Row(work, own, {"ONNX Runtime, raw columns": theirs}, Target(2))
        own, theirs = (replace(all, seconds=all.seconds / 2000) for all in prediction(task.table("test"), 2000))
        yield Row(f"Predicting {task.name}, one row", own, {"ONNX Runtime": theirs}, Target(10))


def daid() -> Iterator[Row]:
    own = driver("daid", SPLICE, tables.sequences(3000))
    epochs = {f"an epoch of `{recipe}`": Measurement(own.report[recipe]) for recipe in ("classic", "network")}
    yield Row("DAID on the splice rules, 3,000 sequences", own, epochs, Target(1))


def memory() -> Iterator[Row]:
    """The limit is four times the table's size as typed columns: five numbers, a bool and a label."""
    rows = 5_000_000
    megabytes = rows * (5 * 8 + 2 + 2) / 1e6
    for recipe in ["network", "auto"]:
        own, _ = run_once([KBANN, "train", FINANCIAL, tables.financial(rows), "--recipe", recipe, "-o", MODEL])
        work = f"`train --recipe {recipe}`, 5M rows ({megabytes:.0f} MB in memory)"
        yield Row(work, own, target=Target(megabytes=4 * megabytes))
