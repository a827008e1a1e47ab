"""Lays out a comparison over many tables: the mean figures, the gap to the best peer, and the labels that it needs."""

import numpy as np
import pandas as pd

from case_report import markdown
from command_line import COMMANDS, TRAIN
from comparisons import Comparison

DIGITS = {"log loss": 3, "CPU seconds": 2}


def as_loss(figures: pd.Series) -> pd.Series:
    """With its sign turned where more is better."""
    return -figures if figures.name == "AUC" else figures


def cell(figures: pd.Series) -> str:
    return " / ".join(f"{value:.{DIGITS.get(str(name), 1)}f}" for name, value in figures.dropna().items())


def peers_losses(results: pd.DataFrame, figure: str) -> pd.Series:
    """The mean over the tables, by rows and peer."""
    peers = results[~results.index.get_level_values("learner").isin(COMMANDS)]
    return as_loss(peers[figure]).groupby(["rows", "learner"]).mean()


def gap(results: pd.DataFrame, learner: str, figure: str, rows: int) -> str:
    """A learner's figure less that of the peer with the best mean, with the standard error over the tables."""
    best = peers_losses(results, figure).xs(rows).idxmin()
    by_table = results[figure].xs(rows).unstack("learner")
    differences = by_table[learner] - by_table[best]
    digits = DIGITS.get(figure, 1)
    return f"{differences.mean():+.{digits}f} ± {differences.std() / np.sqrt(len(differences)):.{digits}f}"


def labels_to_match(results: pd.DataFrame, figure: str) -> str:
    """Where the best peer at each size catches up with `train` at the least size, interpolated in log rows."""
    curve = peers_losses(results, figure).groupby("rows").min()
    sizes, losses = curve.index.to_numpy(), curve.to_numpy()
    target = as_loss(results[figure]).xs((sizes[0], TRAIN)).mean()
    if not (losses <= target).any():
        return f"over {sizes[-1]}"
    after = int(np.argmax(losses <= target))
    if after == 0:
        return f"{sizes[0]} or fewer"
    return f"{np.exp(np.interp(target, losses[[after, after - 1]], np.log(sizes[[after, after - 1]]))):.0f}"


def summary(comparison: Comparison, results: pd.DataFrame) -> str:
    """`results` has the mean figures over the draws, by rows, learner and table."""
    means = results[comparison.figures].groupby(["learner", "rows"]).mean().T
    heading = " / ".join(comparison.figures)
    lines = [
        {heading: learner} | {f"{rows:,} rows": cell(means[learner, rows]) for rows in comparison.draws}
        for learner in comparison.learners
    ]
    lines += [
        {heading: f"Gap in {figure}"}
        | {f"{rows:,} rows": gap(results, comparison.subject, figure, rows) for rows in comparison.draws}
        for figure in comparison.figures
    ]
    seconds = results["CPU seconds"].groupby("learner", sort=False).median()
    text = (
        f"{markdown(lines)}\n\nMedian CPU seconds: {', '.join(f'{name} {time:.2f}' for name, time in seconds.items())}"
    )
    if comparison.learning_curve:
        needs = ", ".join(f"{labels_to_match(results, figure)} in {figure}" for figure in comparison.figures)
        text += f"\nLabels that the best peer needs to match `train` with {min(comparison.draws)}: {needs}"
    return text
