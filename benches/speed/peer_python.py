"""The Python package, on tables that are already in memory."""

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


def predict_one(expert: str, data: str, form: str) -> Report:
    classifier, row, calls = kbann.KbannClassifier.load(expert, columns=names(data)), load(data, form, 1), 1000
    seconds, _ = fastest(lambda: [classifier.predict_proba(row) for _ in range(calls)])
    return {"seconds": seconds / calls}


def fit(theory: str, data: str, recipe: str, output: str) -> Report:
    table, classifier = pd.read_csv(data), kbann.KbannClassifier(theory).set_params(recipe=recipe)
    seconds, _ = fastest(lambda: classifier.fit(table, table["invest_stocks"]))
    classifier.save(Path(output))
    return {"seconds": seconds}


if __name__ == "__main__":
    serve(predict, predict_one, fit)
