"""Cross-validates the rules as written and two recipes, with each fold a job for joblib.

    python parallel_cross_validation.py THEORY TABLE.csv --jobs 4

The jobs run in processes here. Any other joblib backend, such as Dask's or Spark's, spreads them over a cluster.
"""

import argparse

import joblib
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score

import kbann


def compare(theory: kbann.Theory, table: pd.DataFrame, folds: int) -> dict[str, list[float]]:
    """Each contender's accuracy on each fold. The folds are the same for all, and no result depends on the backend."""
    X, y = table.drop(columns=theory.output), table[theory.output]
    splits = StratifiedKFold(folds, shuffle=True, random_state=0)
    contenders = {
        "rules as written": kbann.RulesClassifier(theory, fallback=y.mode()[0]),
        "one network": kbann.KbannClassifier(theory, recipe="network"),
        "default recipe": kbann.KbannClassifier(theory),
    }
    return {name: cross_val_score(own, X, y, cv=splits).tolist() for name, own in contenders.items()}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("theory", metavar="THEORY")
    parser.add_argument("table", metavar="TABLE.csv")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=-1, help="how many processes to use (default: one for each core)")
    given = parser.parse_args(arguments)

    with joblib.parallel_config(backend="loky", n_jobs=given.jobs):
        scores = compare(kbann.Theory.load(given.theory), pd.read_csv(given.table), given.folds)
    for name, accuracies in scores.items():
        print(f"{name:<18}{sum(accuracies) / len(accuracies):.1%}")


if __name__ == "__main__":
    main()
