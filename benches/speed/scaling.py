"""How each command's time grows when one dimension of a small input grows, tenfold at a step."""

import subprocess
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import tables
import theories
from measure import KBANN, SCRATCH, run
from report import duration

PATIENCE = 30


@dataclass(frozen=True)
class Input:
    """The files of one size. Each is made when a command first names it."""

    rows: int = 300
    columns: int = 5
    values: int = 5
    rules: int = 10

    @property
    def theory(self) -> Path:
        return formatted_theory(self.columns, self.values, self.rules, seed=0)

    @property
    def rival(self) -> Path:
        return formatted_theory(self.columns, self.values, self.rules, seed=1)

    @property
    def reordered(self) -> Path:
        statements = theories.mixed(self.columns, self.values, self.rules, 0)
        return theories.saved(f"{self.theory.stem}-reordered", reversed(statements))

    @property
    def data(self) -> Path:
        return tables.mixed(self.rows, self.columns, self.values)

    @property
    def one_row(self) -> Path:
        return tables.mixed(1, self.columns, self.values)

    @property
    def model(self) -> Path:
        return compiled(self.theory, self.data)

    @property
    def trained(self) -> Path:
        """On other rows than `data`, since `report` treats a model's own rows apart."""
        return trained(self.theory, tables.mixed(SMALL.rows + 1, self.columns, self.values))

    @property
    def output(self) -> Path:
        return SCRATCH / "output"


@dataclass(frozen=True)
class Command:
    line: str
    # How many times larger the first of its two larger inputs is. Start-up would hide a quick command's growth at 10.
    factor: int = 100
    ignores: str = ""


SMALL = Input()
DIMENSIONS = ["rows", "columns", "values", "rules"]
HEADINGS = ["Command", "Small", "Grown", *(f"{getattr(SMALL, name)} {name}" for name in DIMENSIONS)]

COMMANDS = {
    "check": Command("check {0.theory} --data {0.data}"),
    "fmt": Command("fmt --check {0.theory}", ignores="rows"),
    "diff": Command("diff {0.theory} {0.reordered}", ignores="rows"),
    "init": Command("init {0.data} --label y", ignores="rules"),
    "predict": Command("predict {0.theory} {0.data}"),
    "reasons": Command("predict {0.theory} {0.data} --reasons"),
    "explain": Command("explain {0.theory} {0.data} --row 1"),
    "contributions": Command("predict {0.trained} {0.data} --contributions --reasons", factor=10),
    "eval": Command("eval {0.trained} {0.data} --by kind", factor=10),
    "report": Command("report {0.trained} {0.data} -o {0.output}.html", factor=10),
    "diff-data": Command("diff {0.theory} {0.reordered} --data {0.data}"),
    "soft": Command("compile {0.theory} --soft {0.data} -o {0.output}.kbann"),
    "score": Command("refine {0.theory} {0.data} --as-score -o {0.output}.rules", factor=10),
    "diagnose": Command("diagnose {0.theory} {0.data}"),
    "compile": Command("compile {0.theory} --daid {0.data} -o {0.output}.kbann"),
    "show": Command("show {0.model}", ignores="rows"),
    "load": Command("predict {0.model} {0.one_row}", ignores="rows"),
    "refine": Command("refine {0.theory} {0.data} -o {0.output}.rules", factor=10),
    "train": Command("train {0.theory} {0.data} -o {0.output}.kbann", factor=10),
    "cv": Command("cv {0.theory} {0.data} --folds 3 --recipe network", factor=10),
    "integrate": Command("integrate {0.theory} {0.rival} --data {0.data} -o {0.output}.kbann", factor=10),
}


@cache
def formatted_theory(columns: int, values: int, rules: int, seed: int) -> Path:
    path = theories.saved(f"mixed-{columns}-{values}-{rules}-{seed}", theories.mixed(columns, values, rules, seed))
    run([KBANN, "fmt", path])
    return path


@cache
def compiled(theory: Path, data: Path) -> Path:
    model = theory.with_suffix(".kbann")
    run([KBANN, "compile", theory, "--daid", data, "-o", model])
    return model


@cache
def trained(theory: Path, data: Path) -> Path:
    model = theory.with_suffix(".trained.kbann")
    run([KBANN, "train", theory, data, "-o", model])
    return model


def timed(command: Command, size: Input) -> float | str:
    """The fastest of the runs that fit in a fifth of a second, or what went wrong."""
    words = [str(KBANN), *(word.format(size) for word in command.line.split())]
    times: list[float] = []
    while sum(times) < 0.2:
        start = time.perf_counter()
        try:
            finished = subprocess.run(words, capture_output=True, timeout=PATIENCE)
        except subprocess.TimeoutExpired:
            return f"**over {PATIENCE} s**"
        if finished.returncode != 0:
            return f"**exit {finished.returncode}**"
        times.append(time.perf_counter() - start)
    return min(times)


def cells(name: str) -> list[str]:
    """The largest input's time, and in brackets how many times longer the last tenfold step made it."""
    command = COMMANDS[name]

    def text(outcome: float | str) -> str:
        return outcome if isinstance(outcome, str) else duration(outcome)

    def growth(dimension: str) -> str:
        if dimension == command.ignores:
            return ""
        sizes = (getattr(SMALL, dimension) * command.factor * step for step in (1, 10))
        larger, largest = (timed(command, replace(SMALL, **{dimension: size})) for size in sizes)
        step = "" if isinstance(larger, str) or isinstance(largest, str) else f" ({largest / larger:.1f}x)"
        return text(largest) + step

    return [f"`{name}`", text(timed(command, SMALL)), f"{10 * command.factor:,}x", *map(growth, DIMENSIONS)]
