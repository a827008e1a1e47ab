"""The learners that kbann is compared with. Every encoding is part of a pipeline, so it sees only training rows."""

import time
from typing import Any

import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from cases import Split
from scores import Score, score

# scikit-learn ships no types.
Estimator = Any


def inputs_of(table: pd.DataFrame) -> pd.DataFrame:
    """Numbers and categories, with one category for each position of a DNA sequence."""
    inputs = table.iloc[:, :-1]
    if "sequence" in inputs:
        bases = pd.DataFrame([list(sequence) for sequence in inputs["sequence"]], index=inputs.index)
        inputs = pd.concat([bases.add_prefix("base_"), inputs.drop(columns="sequence")], axis=1)
    return inputs.astype(dict.fromkeys(inputs.select_dtypes(exclude=["number", "category"]).columns, "category"))


def one_hot() -> Estimator:
    return OneHotEncoder(handle_unknown="ignore", sparse_output=False)


def logistic(inputs: pd.DataFrame) -> Estimator:
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    encoding = make_column_transformer((one_hot(), list(inputs.select_dtypes("category"))), remainder=numbers)
    return make_pipeline(encoding, LogisticRegression(max_iter=2000))


def forest(inputs: pd.DataFrame) -> Estimator:
    categories = {name: inputs[name].cat for name in inputs.select_dtypes("category").columns}
    orders = {name: list(own.categories) for name, own in categories.items() if own.ordered}
    encoding = make_column_transformer(
        (OrdinalEncoder(categories=list(orders.values())), list(orders)),
        (one_hot(), [name for name in categories if name not in orders]),
        remainder="passthrough",
    )
    return make_pipeline(encoding, RandomForestClassifier(random_state=0))


def lightgbm(inputs: pd.DataFrame) -> Estimator:
    """It reads categories and missing values natively, and splits an ordered category as a number."""
    # The defaults, 20 rows a leaf and 100 a group of categories, allow a tiny table no split at all. They shrink with
    # the table, and a penalty on the leaves then keeps the probabilities sober.
    rows = len(inputs)
    tenth = max(rows // 10, 2)
    return LGBMClassifier(
        n_estimators=200,
        learning_rate=0.05,
        min_child_samples=min(tenth, 20),
        min_data_per_group=min(tenth, 100),
        cat_smooth=min(tenth / 2, 10),
        min_data_in_bin=3 if rows > 500 else 1,
        reg_lambda=min(200 / rows, 1),
        random_state=0,
        n_jobs=1,
        verbose=-1,
    )


PEERS = {"logistic": logistic, "forest": forest, "LightGBM": lightgbm}


def fit_and_score(peer: str, split: Split) -> Score:
    inputs = inputs_of(split.train)
    estimator = PEERS[peer](inputs)
    start = time.perf_counter()
    estimator.fit(inputs, split.train.iloc[:, -1])
    seconds = time.perf_counter() - start
    probabilities = pd.DataFrame(estimator.predict_proba(inputs_of(split.test)), columns=estimator.classes_)
    return score(split.test, probabilities.idxmax(axis=1), probabilities, seconds)
