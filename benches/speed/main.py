"""Times kbann beside its fastest peers, on the same work, and prints a Markdown table."""

import argparse
import os
import re
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

import model_cases
import network_cases
import python_cases
import report
import rule_cases
import scaling
import scan_cases
from measure import SCRATCH

CASES: dict[str, Callable[[], Iterator[report.Row]]] = {
    "fit": model_cases.train,
    "model": model_cases.predict,
    "one-row": model_cases.rules_singly,
    "financial": rule_cases.financial,
    "splice": rule_cases.splice,
    "claims": rule_cases.claims,
    "untidy": rule_cases.untidy,
    "parquet": rule_cases.parquet,
    "columns": rule_cases.columns,
    "many-rules": rule_cases.many_rules,
    "train-kbann": network_cases.train_kbann,
    "train-dna": network_cases.train_dna,
    "train-singly": network_cases.train_singly,
    "train-dense": network_cases.train_dense,
    "gate": network_cases.gate,
    "predict": network_cases.predict,
    "scan-motif": scan_cases.motif,
    "scan-network": scan_cases.network,
    "daid": network_cases.daid,
    "python-predict": python_cases.predict,
    "python-fit": python_cases.fit,
    "check": rule_cases.check,
    "start-up": rule_cases.start_up,
}


def setting() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    names = [
        "polars",
        "duckdb",
        "lightgbm",
        "lleaves",
        "zen-engine",
        "jax",
        "onnxruntime",
        "lightmotif",
        "MOODS-python",
    ]
    peers = ", ".join(f"{name} {version(name)}" for name in names)
    return f"{models[0]}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f} at the start; {peers}."


def main() -> None:
    cases = CASES | {"memory": network_cases.memory}
    names = [*cases, "scaling", *(f"scaling:{command}" for command in scaling.COMMANDS)]
    parser = argparse.ArgumentParser(prog="benches/speed/run", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(names)} (default: up to start-up)")
    chosen = parser.parse_args().cases or list(CASES)
    if unknown := [name for name in chosen if name not in names]:
        parser.error(f"there is no case {unknown[0]}; the cases are {', '.join(names)}")
    SCRATCH.mkdir(parents=True, exist_ok=True)
    print(setting())
    if compared := [cases[name] for name in chosen if name in cases]:
        print(f"\n{report.heading(report.HEADINGS)}", flush=True)
        for row in (row for case in compared for row in case()):
            print(report.line(row.cells()), flush=True)
    if scaled := [command for command in scaling.COMMANDS if {"scaling", f"scaling:{command}"} & set(chosen)]:
        print(f"\n{report.heading(scaling.HEADINGS)}", flush=True)
        for command in scaled:
            print(report.line(scaling.cells(command)), flush=True)


if __name__ == "__main__":
    main()
