"""LightGBM with its defaults, and its trees compiled by lleaves. Categories are encoded beforehand."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lightgbm
import lleaves
import numpy as np
import polars as pl
from numpy.typing import NDArray

from measure import Report, fastest, serve


def load(data: str, inputs: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[Any], list[int]]:
    """The inputs, the labels, and the places of the categories."""
    table = pl.read_parquet(data)
    columns = table.select(inputs).with_columns(pl.col(pl.String).rank("dense"))
    categories = [place for place, name in enumerate(inputs) if table[name].dtype == pl.String]
    return columns.cast(pl.Float64).to_numpy(order="c"), table[:, -1].rank("dense").to_numpy() - 1, categories


def fit(data: str, inputs: list[str], output: str) -> Report:
    columns, labels, categories = load(data, inputs)
    classifier = lightgbm.LGBMClassifier(verbose=-1)
    seconds, _ = fastest(lambda: classifier.fit(columns, labels, categorical_feature=categories))
    classifier.booster_.save_model(output)
    return {"seconds": seconds}


def predict(trees: str, data: str, inputs: list[str]) -> Report:
    booster, columns = lightgbm.Booster(model_file=trees), load(data, inputs)[0]
    return {"seconds": fastest(lambda: booster.predict(columns))[0]}


def predict_compiled(trees: str, data: str, inputs: list[str]) -> Report:
    model, columns = lleaves.Model(model_file=trees), load(data, inputs)[0]
    with tempfile.TemporaryDirectory() as folder:
        model.compile(cache=Path(folder, "trees"))
    return {"seconds": fastest(lambda: model.predict(columns))[0]}


def predict_singly(trees: str, data: str, inputs: list[str], rows: int) -> Report:
    booster, singles = lightgbm.Booster(model_file=trees), load(data, inputs)[0][:rows, None]
    return {"seconds": fastest(lambda: [booster.predict(row, num_threads=1) for row in singles])[0] / rows}


def tree_shap(trees: str, data: str, inputs: list[str], rows: int) -> Report:
    booster, columns = lightgbm.Booster(model_file=trees), load(data, inputs)[0][:rows]
    return {"seconds": fastest(lambda: booster.predict(columns, pred_contrib=True))[0]}


if __name__ == "__main__":
    serve(fit, predict, predict_compiled, predict_singly, tree_shap)
