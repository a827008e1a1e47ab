"""Scores one learner's answers on one split, and averages scores over splits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

# A forest can give the right class no votes at all, which would make its log loss infinite.
LEAST_PROBABILITY = 1e-4


@dataclass(frozen=True)
class Score:
    # For each test row, 100 if its answer is wrong or missing and 0 if it is right, so that means are percentages.
    errors: NDArray[np.float64]
    log_loss: float
    auc: float
    seconds: float


def score(test: pd.DataFrame, answers: pd.Series, probabilities: pd.DataFrame | None, seconds: float) -> Score:
    """`probabilities` has one column for each class, under its name. Figures that do not apply are NaN."""
    labels = test.iloc[:, -1].to_numpy()
    log_loss = auc = np.nan
    if probabilities is not None:
        is_label = labels[:, None] == probabilities.columns.to_numpy()
        log_loss = -np.log((probabilities.to_numpy() * is_label).sum(axis=1).clip(LEAST_PROBABILITY)).mean()
        if probabilities.shape[1] == 2:
            auc = roc_auc_score(is_label[:, 0], probabilities.iloc[:, 0])
    return Score(100.0 * (answers.to_numpy() != labels), log_loss, auc, seconds)


def mean_and_standard_error(splits: list[NDArray[np.float64]], repeats: int) -> tuple[float, float]:
    """Of a figure for each test row. The spread is that between splits, or between rows if there is one split."""
    samples = splits[0] if len(splits) == 1 else np.array([rows.mean() for rows in splits])
    return float(np.concatenate(splits).mean()), float(samples.std(ddof=1) / np.sqrt(len(samples) / repeats))
