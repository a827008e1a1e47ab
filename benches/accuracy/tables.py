"""The benchmark's tables: public ones from `KBANN_DATA` and from Python packages, and made-up ones.

Each is a frame of inputs with the label, as text, in its last column.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets as sklearn_tables
from sklego import datasets as sklego_tables


def labelled(inputs: pd.DataFrame, name: str, labels: pd.Series) -> pd.DataFrame:
    if labels.dtype == bool:
        labels = labels.map({True: "true", False: "false"})
    return pd.concat([inputs, labels.rename(name)], axis=1)


def public(file: str, label: str = "class") -> pd.DataFrame:
    folder = os.environ.get("KBANN_DATA")
    if folder is None:
        raise SystemExit(f"error: set KBANN_DATA to the folder that holds {file} (see docs/accuracy.md)")
    table = pd.read_csv(Path(folder) / file, na_values="?", keep_default_na=False)
    # The census's test file ends each label with a full stop.
    return labelled(table.drop(columns=label), label, table[label].str.removesuffix("."))


def dna(file: str) -> pd.DataFrame:
    table = public(file).drop(columns="name")
    return table.assign(sequence=table["sequence"].str.strip().str.upper())


def census(file: str) -> pd.DataFrame:
    return public(file, "income").drop(columns="Fnlwgt")


def cars() -> pd.DataFrame:
    prices = ["low", "med", "high", "vhigh"]
    orders = {
        "buying": prices,
        "maint": prices,
        "doors": ["2", "3", "4", "5more"],
        "persons": ["2", "4", "more"],
        "lug_boot": ["small", "med", "big"],
        "safety": ["low", "med", "high"],
    }
    return public("car.csv").astype({name: pd.CategoricalDtype(order, ordered=True) for name, order in orders.items()})


def breast_cancer() -> pd.DataFrame:
    inputs, target = sklearn_tables.load_breast_cancer(return_X_y=True, as_frame=True)
    return labelled(inputs.rename(columns=lambda name: name.replace(" ", "_")), "malignant", target == 0)


def wine() -> pd.DataFrame:
    inputs, target = sklearn_tables.load_wine(return_X_y=True, as_frame=True)
    names = target.map({0: "barolo", 1: "grignolino", 2: "barbera"})
    return labelled(inputs.rename(columns={"od280/od315_of_diluted_wines": "dilution"}), "wine", names)


def diabetes() -> pd.DataFrame:
    inputs, target = sklearn_tables.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    blood = ["cholesterol", "ldl", "hdl", "cholesterol_ratio", "log_triglycerides", "glucose"]
    return labelled(inputs.set_axis(["age", "sex", "bmi", "pressure", *blood], axis=1), "progresses", target > 140)


def heart() -> pd.DataFrame:
    table = sklego_tables.load_hearts(as_frame=True).astype({"cp": str, "restecg": str, "slope": str})
    return labelled(table.drop(columns="target"), "disease", table["target"] == 1)


def penguins() -> pd.DataFrame:
    table = sklego_tables.load_penguins(as_frame=True)
    return labelled(table.drop(columns="species"), "species", table["species"])


def abalone() -> pd.DataFrame:
    table = sklego_tables.load_abalone(as_frame=True)
    return labelled(table.drop(columns="rings"), "old", table["rings"] >= 10)


def clients(rows: int, random: np.random.Generator, noise: float = 0) -> pd.DataFrame:
    """The financial advisor's clients, from the ranges of examples/clients, with a share of the labels flipped."""
    savings, dependents, income, assets, debt = random.integers(
        [0, 0, 30_000, 0, 0], [150_000, 10, 60_000, 800_000, 25_000], (rows, 5), endpoint=True
    ).T
    steady = random.random(rows) < 0.7
    savings_adequate = (savings >= dependents * 5000) | (assets >= income * 10)
    income_adequate = ((income >= 25_000 + 4000 * dependents) & steady) | (debt < income * 0.30)
    inputs = {
        "savings": savings,
        "dependents": dependents,
        "income": income,
        "assets": assets,
        "annual_debt": debt,
        "earnings_steady": steady.astype(int),
    }
    invests = (savings_adequate & income_adequate) != (random.random(rows) < noise)
    return labelled(pd.DataFrame(inputs), "invest_stocks", pd.Series(invests))


def clients_with_trivia(rows: int, random: np.random.Generator) -> pd.DataFrame:
    trivia = {"shoe_size": random.integers(35, 48, rows), "birth_month": random.integers(1, 13, rows)}
    return pd.concat([pd.DataFrame(trivia), clients(rows, random)], axis=1)


def sensors(rows: int, random: np.random.Generator) -> pd.DataFrame:
    """200 normal columns, of which 8 matter and a tenth of the cells are missing. About 5% of the rows are faults."""
    readings = random.normal(size=(rows, 200)).round(3)
    overheated = readings[:, 0] > 2.2
    strained = (readings[:, 1] > 1) & (readings[:, 2] > 1)
    drifted = readings[:, 3:8].sum(axis=1) > 5
    readings[random.random(readings.shape) < 0.1] = np.nan
    inputs = pd.DataFrame(readings, columns=[f"x{number}" for number in range(1, 201)])
    return labelled(inputs, "fault", pd.Series(overheated | strained | drifted))
