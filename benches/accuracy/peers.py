"""The learners that `kbann train` is compared with. Each encoding is in a pipeline, so it sees only training rows."""

import warnings
from typing import Any

import pandas as pd
from catboost import CatBoostClassifier
from interpret.glassbox import ExplainableBoostingClassifier
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

from cases import Split
from scores import Prediction

# scikit-learn ships no types.
Estimator = Any

warnings.filterwarnings("ignore", "Missing values detected. Our visualizations")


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


def as_numbers(inputs: pd.DataFrame) -> Estimator:
    """The encoding for trees: ranks for ordered categories, one-hot columns for the others, and numbers as they are."""
    categories = {name: inputs[name].cat for name in inputs.select_dtypes("category").columns}
    orders = {name: list(own.categories) for name, own in categories.items() if own.ordered}
    return make_column_transformer(
        (OrdinalEncoder(categories=list(orders.values())), list(orders)),
        (one_hot(), [name for name in categories if name not in orders]),
        remainder="passthrough",
    )


def forest(inputs: pd.DataFrame) -> Estimator:
    return make_pipeline(as_numbers(inputs), RandomForestClassifier(random_state=0))


def lightgbm(inputs: pd.DataFrame) -> Estimator:
    """It reads categories and missing values natively, and splits an ordered category as a number."""
    # The defaults, 20 rows a leaf and 100 a group of categories, allow a tiny table no split at all. They shrink with
    # the table, and a penalty on the leaves then keeps the probabilities sober.
    rows = len(inputs)
    tenth = max(rows // 10, 2)
    model = LGBMClassifier(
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
    return make_pipeline(model)


def ranks_and_text(inputs: pd.DataFrame) -> pd.DataFrame:
    """Ordered categories as numbers, and the others as text, in which a gap is one more category."""
    categories = {str(name): column for name, column in inputs.select_dtypes("category").items()}
    return inputs.assign(
        **{
            name: column.cat.codes if column.cat.ordered else column.astype(str).fillna("").astype(object)
            for name, column in categories.items()
        }
    )


def catboost(inputs: pd.DataFrame) -> Estimator:
    categories = list(ranks_and_text(inputs).select_dtypes(exclude="number"))
    model = CatBoostClassifier(cat_features=categories, thread_count=1, verbose=False, allow_writing_files=False)
    return make_pipeline(FunctionTransformer(ranks_and_text), model)


def explainable_boosting(inputs: pd.DataFrame) -> Estimator:
    """On some small tables it never stops early, and its default of rounds then takes many minutes for 100 rows."""
    return make_pipeline(FunctionTransformer(ranks_and_text), ExplainableBoostingClassifier(max_rounds=2000, n_jobs=1))


PEERS = {
    "Logistic": logistic,
    "Forest": forest,
    "LightGBM": lightgbm,
    "CatBoost": catboost,
    "EBM": explainable_boosting,
}


def predict(peer: str, split: Split) -> Prediction:
    inputs = inputs_of(split.train)
    estimator = PEERS[peer](inputs)
    estimator.fit(inputs, split.train.iloc[:, -1])
    probabilities = pd.DataFrame(estimator.predict_proba(inputs_of(split.test)), columns=estimator[-1].classes_)
    return Prediction(probabilities.idxmax(axis=1), probabilities)
