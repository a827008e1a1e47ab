"""The figures of `eval` and `cv` beside scikit-learn's and SciPy's."""

import csv
import json

import numpy as np
import pytest
from product import kbann
from pytest import approx
from scipy import optimize, special, stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit

ROWS = 900
RULES = "input a, b: number. output y: bool. let points = count(a > 0, a > 1, b > 0.5). y if a > 1 and b > -1."
Z = stats.norm.ppf(0.975)


def write(path, columns):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def read(path):
    with open(path, newline="") as file:
        return {name: np.array(cells) for name, *cells in zip(*csv.reader(file), strict=True)}


def sample(seed, shift):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, ROWS)).round(1)
    y = random.random(ROWS) < special.expit(shift + 1.5 * a + b)
    weights, sites = random.lognormal(size=ROWS), random.choice(["north", "south"], ROWS)
    return {"a": a, "b": b, "y": y, "w": weights, "site": sites, "day": random.permutation(ROWS)}


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """A model, and rows on which it is not calibrated, with its answers and probabilities."""
    folder, rows = tmp_path_factory.mktemp("metrics"), sample(1, -1.8)
    (folder / "t.rules").write_text(RULES)
    write(folder / "train.csv", sample(0, -2.5))
    write(folder / "test.csv", rows)
    kbann("train", folder / "t.rules", folder / "train.csv", "--recipe", "network", "-o", folder / "m.kbann")
    kbann("predict", folder / "m.kbann", folder / "test.csv", "--proba", "-o", folder / "p.csv")
    predicted = read(folder / "p.csv")
    return folder, rows | {"answer": predicted["y"] == "true", "p": predicted["p_true"].astype(float)}


def run(command, folder, expert, *flags):
    return json.loads(kbann(command, folder / expert, folder / "test.csv", "--format", "json", *flags))


def wilson(hits):
    return approx(list(stats.binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")))


def delong(y, scores):
    """From every pair of a positive and a negative row."""
    pairs = (np.sign(scores[y][:, None] - scores[~y][None, :]) + 1) / 2
    error = np.hypot(stats.sem(pairs.mean(axis=0)), stats.sem(pairs.mean(axis=1)))
    return [pairs.mean() - Z * error, pairs.mean() + Z * error]


def check(figures, y, answer, p, weights=None):
    by = {"sample_weight": weights}
    assert figures["accuracy"] == approx(metrics.accuracy_score(y, answer, **by))
    assert figures["sensitivity"] == approx(metrics.recall_score(y, answer, **by))
    assert figures["specificity"] == approx(metrics.recall_score(~y, ~answer, **by))
    assert figures["precision"] == approx(metrics.precision_score(y, answer, **by))
    assert figures["npv"] == approx(metrics.precision_score(~y, ~answer, **by))
    assert figures["classes"][1]["f1"] == approx(metrics.f1_score(y, answer, **by))
    assert figures["baseline"]["accuracy"] == approx(np.average(~y, weights=weights))
    assert figures["auc"] == approx(metrics.roc_auc_score(y, p, **by), abs=1e-4)
    assert figures["average_precision"] == approx(metrics.average_precision_score(y, p, **by), abs=1e-4)
    assert figures["brier"] == approx(metrics.brier_score_loss(y, p, **by), abs=1e-5)
    assert figures["log_loss"] == approx(metrics.log_loss(y, p, **by), abs=1e-4)

    logits, calibration = special.logit(p), figures["calibration"]
    line = LogisticRegression(C=1e12, tol=1e-10).fit(logits[:, None], y, **by)
    shift = optimize.brentq(lambda shift: np.average(y - special.expit(logits + shift), weights=weights), -9, 9)
    assert (calibration["intercept"], calibration["slope"]) == approx((shift, line.coef_.item()), abs=1e-3)
    assert calibration["predicted"] == approx(np.average(p, weights=weights), abs=1e-5)


def test_figures_and_intervals(case):
    folder, rows = case
    figures, y, answer, p = run("eval", folder, "m.kbann"), rows["y"], rows["answer"], rows["p"]
    check(figures, y, answer, p)
    assert figures["accuracy_interval"] == wilson(y == answer)
    assert figures["sensitivity_interval"] == wilson(answer[y])
    assert figures["specificity_interval"] == wilson(~answer[~y])
    assert figures["precision_interval"] == wilson(y[answer])
    assert figures["auc_interval"] == approx(delong(y, p), abs=1e-4)

    calibration, design = figures["calibration"], np.column_stack([np.ones(ROWS), special.logit(p)])
    fitted = LogisticRegression(C=1e12, tol=1e-10).fit(design[:, 1:], y).predict_proba(design[:, 1:]).prod(axis=1)
    error = np.sqrt(np.linalg.inv(design.T * fitted @ design)[1, 1])
    assert calibration["slope_interval"] == approx(calibration["slope"] + Z * error * np.array([-1, 1]), abs=1e-3)
    sizes = [each["rows"] for each in calibration["bins"]]
    assert len(sizes) == 10 and sum(sizes) == ROWS
    for each, part in zip(calibration["bins"], np.split(np.argsort(p), np.cumsum(sizes)[:-1]), strict=True):
        assert (each["predicted"], each["observed"]) == approx((p[part].mean(), y[part].mean()), abs=1e-5)


def test_weighted_figures_have_the_intervals_of_the_effective_sample(case):
    folder, rows = case
    figures = run("eval", folder, "m.kbann", "--weight", "w", "--class-weight", "true=8")
    y, answer, weights = rows["y"], rows["answer"], rows["w"]
    check(figures, y, answer, rows["p"], weights)
    assert figures["cost"] == approx(np.average((y != answer) * np.where(y, 8, 1), weights=weights))
    size = weights[y].sum() ** 2 / (weights[y] ** 2).sum()
    scores = [
        (figures["sensitivity"] - end) / np.sqrt(end * (1 - end) / size) for end in figures["sensitivity_interval"]
    ]
    assert scores == approx([Z, -Z])


def test_groups(case):
    folder, rows = case
    groups = run("eval", folder, "m.kbann", "--by", "site")["groups"]
    assert [group["group"] for group in groups] == ["north", "south"]
    for group in groups:
        check(group, *(rows[name][rows["site"] == group["group"]] for name in ["y", "answer", "p"]))


def test_a_score_with_ties(case):
    folder, rows = case
    points = np.sum([rows["a"] > 0, rows["a"] > 1, rows["b"] > 0.5], axis=0)
    figures = run("eval", folder, "t.rules", "--score", "points")
    assert figures["auc"] == approx(metrics.roc_auc_score(rows["y"], points))
    assert figures["auc_interval"] == approx(delong(rows["y"], points))
    curve = [[1 - at["specificity"], at["sensitivity"], at["threshold"]] for at in figures["score"]["thresholds"]]
    assert np.allclose(curve, np.transpose(metrics.roc_curve(rows["y"], points, drop_intermediate=False))[1:])


@pytest.mark.parametrize("flags", [[], ["--weight", "w"], ["--time", "day"]])
def test_cross_validation_scores_the_predictions_that_it_writes(case, flags):
    folder, rows = case
    flags = [*flags, "--recipe", "network", "--folds", 3, "--predictions", folder / "folds.csv"]
    figures, written = run("cv", folder, "t.rules", *flags), read(folder / "folds.csv")
    tested = written["row"].astype(int) - 1
    weights = rows["w"][tested] if "--weight" in flags else None
    check(figures, rows["y"][tested], written["y"] == "true", written["p_true"].astype(float), weights)
    if "--time" in flags:
        for fold, (_, days) in enumerate(TimeSeriesSplit(3).split(range(ROWS)), 1):
            assert sorted(rows["day"][tested[written["fold"] == str(fold)]]) == list(days)


def test_three_classes(tmp_path):
    rows = sample(2, 0)
    rows["y"] = np.array(["p", "q", "r"])[np.digitize(rows["a"] + rows["b"] / 2, [0, 1.5])]
    write(tmp_path / "test.csv", rows)
    rules = "input a: number. output y: {p, q, r}. y = r if a > 1. y = q if a > 0 and a <= 1. y = p if a <= 0."
    (tmp_path / "t.rules").write_text(rules)
    flags = ["--recipe", "network", "--folds", 2, "--predictions", tmp_path / "folds.csv"]
    figures, written = run("cv", tmp_path, "t.rules", *flags), read(tmp_path / "folds.csv")
    p = np.column_stack([written[f"p_{name}"].astype(float) for name in "pqr"])
    assert figures["brier"] == approx(metrics.brier_score_loss(rows["y"], p / p.sum(axis=1)[:, None]), abs=1e-5)
    for each in figures["classes"]:
        y, answer = rows["y"] == each["class"], written["y"] == each["class"]
        assert each["recall_interval"] == wilson(answer[y])
        assert each["specificity_interval"] == wilson(~answer[~y])
