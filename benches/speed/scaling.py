"""How each command's time grows when one dimension of a small input grows 10 and 100 times."""

import subprocess
import time
from functools import cache

import tables
import theories
from measure import KBANN, SCRATCH, run
from report import duration

SMALL = {"rows": 300, "columns": 5, "values": 5, "rules": 10}
HEADINGS = ["Command", "Small", *(f"{size} {name}, x10, x100" for name, size in SMALL.items())]
PATIENCE = 10

COMMANDS = {
    "check": "check {theory} --data {data}",
    "fmt": "fmt --check {theory}",
    "diff": "diff {theory} {reordered}",
    "init": "init {data} --label y",
    "predict": "predict {theory} {data}",
    "compile": "compile {theory} --daid {data} -o {output}.kbann",
    "load": "predict {model} {one_row}",
    "train": "train {theory} {data} -o {output}.kbann",
    "cv": "cv {theory} {data} --folds 3 --recipe network",
    "refine": "refine {theory} {data} -o {output}.rules",
    "diagnose": "diagnose {theory} {data}",
    "integrate": "integrate {theory} {rival} --data {data} -o {output}.kbann",
}


@cache
def files(rows: int, columns: int, values: int, rules: int) -> dict[str, object]:
    name, statements = f"mixed-{rows}-{columns}-{values}-{rules}", theories.mixed(columns, values, rules, 0)
    theory, data, model = (
        theories.saved(name, statements),
        tables.mixed(rows, columns, values),
        SCRATCH / f"{name}.kbann",
    )
    run([KBANN, "fmt", theory])
    run([KBANN, "compile", theory, "--daid", data, "-o", model])
    return {
        "theory": theory,
        "reordered": theories.saved(f"{name}-reordered", reversed(statements)),
        "rival": theories.saved(f"{name}-rival", theories.mixed(columns, values, rules, 1)),
        "data": data,
        "one_row": tables.mixed(1, columns, values),
        "model": model,
        "output": SCRATCH / "output",
    }


def timed(command: str, sizes: dict[str, int]) -> float | str:
    """The fastest of the runs that fit in a fifth of a second, or what went wrong."""
    words = [str(KBANN), *(word.format(**files(**sizes)) for word in COMMANDS[command].split())]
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


def cells(command: str) -> list[str]:
    """Each larger input's time, and in brackets how many times longer the last tenfold step made it."""

    def text(outcome: float | str) -> str:
        return outcome if isinstance(outcome, str) else duration(outcome)

    def growth(dimension: str) -> str:
        tenfold, hundredfold = (timed(command, SMALL | {dimension: SMALL[dimension] * factor}) for factor in (10, 100))
        step = "" if isinstance(tenfold, str) or isinstance(hundredfold, str) else f" ({hundredfold / tenfold:.1f}x)"
        return f"{text(tenfold)}, {text(hundredfold)}{step}"

    return [f"`{command}`", text(timed(command, SMALL)), *map(growth, SMALL)]
