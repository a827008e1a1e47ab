"""Lays out the single cases: every figure of one as it finishes, and at the end a Markdown table of all the errors."""

import re

import numpy as np
import pandas as pd

from cases import Case
from command_line import COMMANDS, REFINE, RULES, TRAIN
from scores import Score, mean_and_standard_error

# Each learner's score on each split.
Results = dict[str, list[Score]]


def error(case: Case, scores: list[Score]) -> tuple[float, float]:
    return mean_and_standard_error([score.errors for score in scores], case.repeats)


def mean(scores: list[Score], figure: str) -> float:
    return float(np.mean([score.figures[figure] for score in scores]))


def gap(case: Case, results: Results, rival: str) -> str:
    """How many points more error `train` has than a rival, paired on the same test rows."""
    differences = [own.errors - other.errors for own, other in zip(results[TRAIN], results[rival], strict=True)]
    return "{:+.2f} ± {:.2f}".format(*mean_and_standard_error(differences, case.repeats))


def details(case: Case, results: Results) -> str:
    rows = {
        learner: {
            "error %": "{:.2f} ± {:.2f}".format(*error(case, scores)),
            "train minus it": "" if learner == TRAIN else gap(case, results, learner),
            **{name: mean(scores, name) for name in ["log loss", "AUC", "CPU seconds"]},
        }
        for learner, scores in results.items()
    }
    table = pd.DataFrame.from_dict(rows, orient="index").to_string(na_rep="", float_format="{:.3f}".format)
    return f"\n{case.name} (splits: {len(results[TRAIN])})\n{table}"


def count_rules(theory: str) -> int:
    return len(re.findall(r"\bif\b", re.sub(r"#.*", "", theory)))


def refinements(case: Case, theories: list[str]) -> str:
    added = [count_rules(theory) - count_rules(case.theory) for theory in theories]
    text = f"refine adds {min(added)} to {max(added)} rules"
    if case.constants:
        misses = [
            abs(float(value) / case.constants[name] - 1)
            for theory in theories
            for name, value in re.findall(r"^let (\w+) = ([-\d_.e]+)\.", theory, re.MULTILINE)
            if name in case.constants
        ]
        text += f"; its {len(misses)} named constants are {np.mean(misses):.1%} from the truth on average"
    return text


def summary_row(case: Case, results: Results) -> dict[str, str]:
    errors = {learner: error(case, scores) for learner, scores in results.items()}
    losses = {learner: mean(scores, "log loss") for learner, scores in results.items()}
    peers = [learner for learner in results if learner not in COMMANDS]
    best = min([RULES, *peers], key=lambda learner: errors[learner])
    row = {"Case": case.name, "Rules": f"{errors[RULES][0]:.2f}"}
    for own in [TRAIN, REFINE]:
        row[own] = "{:.2f} ± {:.2f}".format(*errors[own]) if own in errors else ""
    for plain, widened in zip(peers[::2], peers[1::2], strict=True):
        row[plain] = f"{errors[plain][0]:.2f} / {errors[widened][0]:.2f}"
    row["Gap"] = gap(case, results, best)
    row["Log loss"] = f"{losses[TRAIN]:.3f} / {min(losses[peer] for peer in peers):.3f}"
    return row


def markdown(rows: list[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] + ["---:"] * (len(rows[0]) - 1), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
