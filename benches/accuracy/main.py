"""Compares kbann's accuracy with that of its own theories and of standard learners, on the same splits."""

import argparse
import inspect
import sys
from pathlib import Path

import joblib

import peers
import report
import scores
from cases import REPOSITORY, Case, all_cases
from command_line import Workspace

# A peer's score is kept, under a hash of its code and its split, so a second run measures only kbann. The cache lies in
# the virtual environment, which `run` empties when the pinned versions change.
PEER_CODE = joblib.hash([inspect.getsource(module) for module in (peers, scores)])
score_peer = joblib.Memory(Path(sys.prefix) / "peer-scores" / PEER_CODE, verbose=0).cache(peers.fit_and_score)


def score_peers(workspaces: list[Workspace]) -> report.Results:
    variants = {
        "": [workspace.split for workspace in workspaces],
        " + rules": [workspace.split_with_predicates() for workspace in workspaces],
    }
    return {
        name + suffix: joblib.Parallel(n_jobs=-1)(joblib.delayed(score_peer)(name, split) for split in splits)
        for name in peers.PEERS
        for suffix, splits in variants.items()
    }


def measure(case: Case, binary: Path) -> report.Results:
    folder = REPOSITORY / "target" / "accuracy" / case.name
    workspaces = [Workspace(binary, folder / str(at), case.theory, split) for at, split in enumerate(case.splits())]
    results = {
        "theory": [workspace.score_rules() for workspace in workspaces],
        "train": [workspace.train() for workspace in workspaces],
    }
    if case.refine:
        results["refine"] = [workspace.refine() for workspace in workspaces]
    results |= score_peers(workspaces)
    print(report.details(case, results), flush=True)
    if case.refine:
        print(report.refinements(case, [workspace.refined_text() for workspace in workspaces]))
    return results


def main() -> None:
    cases = {case.name: case for case in all_cases()}
    parser = argparse.ArgumentParser(prog="benches/accuracy/run", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(cases)} (default: all)")
    parser.add_argument("--kbann", type=Path, required=True, help="the binary to measure (`run` gives its own)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in cases]:
        parser.error(f"there is no case {unknown[0]}; the cases are {', '.join(cases)}")
    measured = [(cases[name], measure(cases[name], arguments.kbann)) for name in arguments.cases or cases]
    print(f"\n{report.summary(measured)}")


if __name__ == "__main__":
    main()
