"""Compares kbann's accuracy with that of its own theories and of standard learners, on the same splits."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import case_report
import comparison_report
from cases import REPOSITORY, Case, all_cases, capped_draws, rough
from command_line import REFINE, RULES, TRAIN, Workspace
from comparisons import COMPARISONS, QUICK_PEERS, Comparison
from learners import measure, predict

OUTPUT = REPOSITORY / "target" / "accuracy"


def run_case(case: Case, binary: Path) -> dict[str, str]:
    """Prints the case's figures, and returns its row of the summary."""
    workspaces = [
        Workspace(binary, OUTPUT / case.name / str(draw), case.theory, split)
        for draw, split in enumerate(case.splits())
    ]
    learners = [RULES, TRAIN, *([REFINE] if case.refine else []), *QUICK_PEERS]
    results = {learner: [measure(learner, workspace) for workspace in workspaces] for learner in learners}
    print(case_report.details(case, results), flush=True)
    if case.refine:
        print(case_report.refinements(case, [predict(REFINE, workspace)[0].theory for workspace in workspaces]))
    return case_report.summary_row(case, results)


def measurements(comparison: Comparison, binary: Path) -> Iterator[dict[str, object]]:
    for load in comparison.tables:
        name, table = load.__name__, load()
        if comparison.only_two_classes and table.iloc[:, -1].nunique() > 2:
            continue
        theory = rough(f"{comparison.folder}/{name}")
        for rows, count in comparison.draws.items():
            for draw, split in enumerate(capped_draws(table, rows, count)):
                workspace = Workspace(binary, OUTPUT / f"{name}-{rows}" / str(draw), theory, split)
                for learner in comparison.learners:
                    yield {"rows": rows, "learner": learner, "table": name, **measure(learner, workspace).figures}


def run_comparison(comparison: Comparison, binary: Path) -> None:
    results = pd.DataFrame(measurements(comparison, binary)).groupby(["rows", "learner", "table"]).mean()
    results.to_csv(OUTPUT / f"{comparison.name}.csv")
    print(f"\n{comparison.name}\n\n{comparison_report.summary(comparison, results)}", flush=True)


def main() -> None:
    comparisons = {comparison.name: comparison for comparison in COMPARISONS}
    cases = {case.name: case for case in all_cases()}
    known = [*comparisons, *cases]
    parser = argparse.ArgumentParser(prog="benches/accuracy/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)} (default: all)")
    parser.add_argument("--kbann", type=Path, required=True, help="the binary to measure (`run` gives its own)")
    arguments = parser.parse_args()
    names = arguments.names or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"there is no comparison or case {unknown[0]}; there are {', '.join(known)}")
    for name in names:
        if name in comparisons:
            run_comparison(comparisons[name], arguments.kbann)
    if rows := [run_case(cases[name], arguments.kbann) for name in names if name in cases]:
        print(f"\n{case_report.markdown(rows)}")


if __name__ == "__main__":
    main()
