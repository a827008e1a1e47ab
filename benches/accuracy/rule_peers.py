"""The learners of rules, trees and point scores that `kbann refine` is compared with."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from fasterrisk.binarization_util import BinBinarizer
from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer
from imodels import FIGSClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from wittgenstein import RIPPER

from cases import Split
from peers import as_numbers, inputs_of, ranks_and_text
from scores import Prediction

warnings.filterwarnings("ignore", category=DeprecationWarning, module="fasterrisk")
warnings.filterwarnings("ignore", "For backward compatibility", module="wittgenstein")


def complete_numbers(split: Split) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and test inputs as numbers, with medians and indicators for gaps."""
    inputs = inputs_of(split.train)
    encoding = make_pipeline(as_numbers(inputs), SimpleImputer(strategy="median", add_indicator=True)).fit(inputs)
    train, test = (pd.DataFrame(encoding.transform(inputs_of(rows))) for rows in (split.train, split.test))
    return train.add_prefix("x"), test.add_prefix("x")


def tree(split: Split, class_weight: str | None = None) -> Prediction:
    train, test = complete_numbers(split)
    model = DecisionTreeClassifier(max_leaf_nodes=8, class_weight=class_weight, random_state=0)
    model.fit(train, split.train.iloc[:, -1])
    return Prediction(pd.Series(model.predict(test)), conditions=model.get_n_leaves() - 1)


def figs(split: Split, class_weight: str | None = None) -> Prediction:
    train, test = complete_numbers(split)
    codes, classes = pd.factorize(split.train.iloc[:, -1], sort=True)
    model = FIGSClassifier(class_weight=class_weight, random_state=0).fit(train, codes)
    return Prediction(pd.Series(classes[model.predict(test)]), conditions=model.complexity_)


def ripper(split: Split) -> Prediction:
    """The package learns one class. As in Cohen's RIPPER, the rarest comes first and the commonest is the default."""
    train, test = (ranks_and_text(inputs_of(rows)) for rows in (split.train, split.test))
    medians = train.median(numeric_only=True).fillna(0)
    train, test, labels = train.fillna(medians), test.fillna(medians), split.train.iloc[:, -1]
    *classes, default = labels.value_counts(ascending=True).index
    covered, conditions = [], 0
    for name in classes:
        model = RIPPER(random_state=0)
        model.fit(train, (labels == name).to_numpy(), pos_class=True)
        covered.append(np.array(model.predict(test), dtype=bool))
        conditions += model.ruleset_.count_conds()
        train, labels = train[labels != name], labels[labels != name]
    return Prediction(pd.Series(np.select(covered, classes, default)), conditions=conditions)


def faster_risk(split: Split, conditions: int, thresholds: int) -> Prediction:
    """For two classes. The package's own binariser turns each number into tests against thresholds."""
    train, test = complete_numbers(split)
    binariser = BinBinarizer(max_num_thresholds_per_feature=thresholds)
    binariser.fit(train)
    seen, unseen = (binariser.transform(rows)[0].to_numpy(dtype=float) for rows in (train, test))
    codes, classes = pd.factorize(split.train.iloc[:, -1], sort=True)
    optimiser = RiskScoreOptimizer(seen, 2.0 * codes - 1, k=conditions)
    optimiser.optimize()
    multiplier, intercept, points = optimiser.get_models(0)
    risks = RiskScoreClassifier(multiplier, intercept, points).predict_prob(unseen)
    probabilities = pd.DataFrame({classes[0]: 1 - risks, classes[1]: risks})
    return Prediction(probabilities.idxmax(axis=1), probabilities, conditions=int(np.count_nonzero(points)))


PEERS: dict[str, Callable[[Split], Prediction]] = {
    "RIPPER": ripper,
    "FIGS": figs,
    "FIGS, balanced": partial(figs, class_weight="balanced"),
    "Tree": tree,
    "Tree, balanced": partial(tree, class_weight="balanced"),
    "FasterRisk": partial(faster_risk, conditions=10, thresholds=100),
    # The binariser's default of 100 thresholds overfits a small table.
    "FasterRisk, small": partial(faster_risk, conditions=5, thresholds=10),
}


def predict(peer: str, split: Split) -> Prediction:
    return PEERS[peer](split)
