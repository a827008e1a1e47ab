"""Scores one learner's prediction on one split, and averages scores over splits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

# A forest can give the right class no votes at all, which would make its log loss infinite.
MIN_PROBABILITY = 1e-4


@dataclass(frozen=True)
class Prediction:
    answers: pd.Series
    # One column for each class, under its name.
    probabilities: pd.DataFrame | None = None
    # The totals of a points score, under the class that they speak for. They only rank the rows.
    points: pd.DataFrame | None = None
    # The size of a model that people are meant to read.
    conditions: float = np.nan
    # The rules that kbann wrote.
    theory: str = ""


@dataclass(frozen=True)
class Score:
    # For each test row, 100 if its answer is wrong or missing and 0 if it is right, so that means are percentages.
    errors: NDArray[np.float64]
    # By name. Those that do not apply to a learner are NaN.
    figures: dict[str, float]


def auc(labels: pd.Series, rankings: pd.DataFrame) -> float:
    """In percent: the mean over the classes of each against the rest."""
    return 100 * float(np.mean([roc_auc_score(labels == name, rankings[name]) for name in rankings.columns]))


def log_loss(labels: pd.Series, probabilities: pd.DataFrame) -> float:
    is_label = labels.to_numpy()[:, None] == probabilities.columns.to_numpy()
    return float(-np.log((probabilities.to_numpy() * is_label).sum(axis=1).clip(MIN_PROBABILITY)).mean())


def score(labels: pd.Series, prediction: Prediction, seconds: float) -> Score:
    errors = 100.0 * (prediction.answers.to_numpy() != labels.to_numpy())
    probabilities = prediction.probabilities
    rankings = prediction.points if probabilities is None else probabilities
    figures = {
        "error": errors.mean(),
        "balanced error": pd.Series(errors).groupby(labels.to_numpy()).mean().mean(),
        "log loss": np.nan if probabilities is None else log_loss(labels, probabilities),
        "AUC": np.nan if rankings is None else auc(labels, rankings),
        "conditions": prediction.conditions,
        "CPU seconds": seconds,
    }
    return Score(errors, figures)


def mean_and_standard_error(splits: list[NDArray[np.float64]], repeats: int) -> tuple[float, float]:
    """Of a figure for each test row. The spread is that between splits, or between rows if there is one split."""
    samples = splits[0] if len(splits) == 1 else np.array([rows.mean() for rows in splits])
    return float(np.concatenate(splits).mean()), float(samples.std(ddof=1) / np.sqrt(len(samples) / repeats))
