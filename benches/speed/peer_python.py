"""The Python package, on tables that are already in memory."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

import kbann
from measure import Report, fastest, serve


def load(data: str, form: str, rows: int | None = None) -> Any:
    table = pl.read_parquet(data, n_rows=rows).rechunk()
    if form == "pandas":
        return pd.DataFrame({series.name: series.to_numpy() for series in table})
    return table if form == "Polars" else table.cast(pl.Float64).to_numpy(order="c")


def names(data: str) -> list[str]:
    return pl.read_parquet(data, n_rows=0).columns


def predict(expert: str, data: str, form: str, output: str) -> Report:
    loaded, table = kbann.load(expert), load(data, form)
    columns = names(data)
    seconds, answers = fastest(lambda: loaded.predict(table, columns=columns))
    codes = answers.to_physical() if form == "Polars" else answers
    np.asarray(codes, np.uint8).tofile(output)
    return {"seconds": seconds}


def fit(theory: str, data: str, recipe: str, output: str) -> Report:
    table, classifier = pd.read_csv(data), kbann.KbannClassifier(theory).set_params(recipe=recipe)
    seconds, _ = fastest(lambda: classifier.fit(table, table["invest_stocks"]))
    classifier.save(Path(output))
    return {"seconds": seconds}


def fit_frame(theory: str, data: str, output: str) -> Report:
    table, classifier = load(data, "Polars"), kbann.KbannClassifier(theory)
    seconds, _ = fastest(lambda: classifier.fit(table, table[:, -1]))
    classifier.save(Path(output))
    return {"seconds": seconds}


def probabilities(expert: str, data: str, output: str) -> Report:
    """Categories are encoded beforehand, as they are for the trees."""
    model, table = kbann.load(expert), load(data, "Polars").cast({pl.String: pl.Categorical})
    seconds, chances = fastest(lambda: model.predict_proba(table))
    chances.astype(np.float32).tofile(output)
    return {"seconds": seconds}


def predict_singly(expert: str, data: str, rows: int, method: str, output: str) -> Report:
    answer, singles = getattr(kbann.load(expert), method), load(data, "Polars", rows).to_dicts()
    seconds, answers = fastest(lambda: [answer(row) for row in singles])
    Path(output).write_text(json.dumps(answers, default=np.ndarray.tolist))
    return {"seconds": seconds / rows}


def contributions(expert: str, data: str, rows: int) -> Report:
    model, table = kbann.Model.load(expert), load(data, "Polars", rows)
    return {"seconds": fastest(lambda: model.contributions(table))[0]}


if __name__ == "__main__":
    serve(predict, fit, fit_frame, probabilities, predict_singly, contributions)
