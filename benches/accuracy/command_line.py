"""Runs kbann on one split as a user would: on CSV files, through the command line."""

import io
import json
import re
import subprocess
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from cases import Split
from scores import Prediction

# An unknown predicate prints as an empty cell.
TRUTH = pd.CategoricalDtype(["false", "", "true"], ordered=True)


def count_conditions(theory: str) -> int:
    """Each antecedent of a rule, and each member of a count. A set of values is one condition."""
    text = re.sub(r'"[^"\n]*"|#.*|\{[^}]*\}', "", theory)
    text = re.sub(r"^(input|output|goal|test) .*?\.$", "", text, flags=re.MULTILINE | re.DOTALL)
    # The comma of another function parts no conditions.
    return len(re.findall(r"\b(?:if|and|or|count)\b|,", text)) - len(re.findall(r"\b(?:coalesce|matches)\(", text))


class Workspace:
    """A folder that holds a theory, a split, and what kbann makes of them."""

    def __init__(self, binary: Path, folder: Path, theory: str, split: Split) -> None:
        self.binary, self.folder, self.theory, self.split = binary.resolve(), folder, theory, split
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "theory.rules").write_text(theory)
        split.train.to_csv(folder / "train.csv", index=False)
        split.train.iloc[:, :-1].to_csv(folder / "unlabelled.csv", index=False)
        split.test.iloc[:, :-1].to_csv(folder / "test.csv", index=False)

    def run(self, *arguments: str) -> str:
        finished = subprocess.run([self.binary, *arguments], cwd=self.folder, capture_output=True, text=True)
        if finished.returncode != 0:
            raise SystemExit(f"`kbann {' '.join(arguments)}` failed in {self.folder}:\n{finished.stderr}")
        return finished.stdout

    def fit(self, command: str, output: str, *flags: str, class_weight: str = "equal") -> str:
        summary = self.run(command, "theory.rules", "train.csv", "--class-weight", class_weight, "-o", output, *flags)
        (self.folder / output).with_suffix(".txt").write_text(summary)
        return summary

    def predict(self, *arguments: str) -> pd.DataFrame:
        table = io.StringIO(self.run("predict", *arguments))
        return pd.read_csv(table, dtype=str, keep_default_na=False, skip_blank_lines=False)

    def predict_with_rules(self, file: str) -> Prediction:
        """A row that a missing value leaves unanswered takes the default class."""
        theory = (self.folder / file).read_text()
        default = re.search(r'\}\s+default "?([^"\n]+?)"?\.$', theory, re.MULTILINE)
        answers = self.predict(file, "test.csv").iloc[:, 0].replace("", default[1] if default else "false")
        return Prediction(answers, conditions=count_conditions(theory), theory=theory)

    def predict_with_model(self, file: str) -> Prediction:
        predicted = self.predict(file, "test.csv", "--proba")
        probabilities = predicted.iloc[:, 1:].astype(float).rename(columns=lambda name: name.removeprefix("p_"))
        return Prediction(predicted.iloc[:, 0], probabilities)

    def written_rules(self) -> Prediction:
        return self.predict_with_rules("theory.rules")

    def soft_rules(self) -> Prediction:
        self.run("compile", "theory.rules", "--soft", "unlabelled.csv", "-o", "soft.kbann")
        return self.predict_with_model("soft.kbann")

    def train(self) -> Prediction:
        self.fit("train", "model.kbann")
        return self.predict_with_model("model.kbann")

    def refine(self, class_weight: str = "equal") -> Prediction:
        self.fit("refine", f"refined-{class_weight}.rules", class_weight=class_weight)
        return self.predict_with_rules(f"refined-{class_weight}.rules")

    def points_score(self) -> Prediction:
        """A total that a missing value leaves blank ranks as the median does."""
        score = json.loads(self.fit("refine", "score.rules", "--as-score", "--format", "json"))
        totals = pd.to_numeric(self.predict("score.rules", "test.csv", "--values", score["name"])[score["name"]])
        points = pd.DataFrame({score["class"]: totals.fillna(totals.median())})
        return Prediction(self.predict_with_rules("score.rules").answers, points=points, conditions=len(score["items"]))

    @cached_property
    def split_with_predicates(self) -> Split:
        """The split with the written theory's answer and each of its predicates as further columns."""

        def widen(table: pd.DataFrame, file: str) -> pd.DataFrame:
            predicates = self.predict("theory.rules", file, "--predicates").add_prefix("theory_")
            truths = predicates.columns[predicates.isin(list(TRUTH.categories)).all()]
            return pd.concat([predicates.astype(dict.fromkeys(truths, TRUTH)).set_axis(table.index), table], axis=1)

        return Split(widen(self.split.train, "unlabelled.csv"), widen(self.split.test, "test.csv"))


RULES, SOFT, TRAIN, REFINE = "The rules alone", "`compile --soft`", "`train`", "`refine`"
REFINE_BALANCED, SCORE = f"{REFINE}, balanced", "`refine --as-score`"
COMMANDS: dict[str, Callable[[Workspace], Prediction]] = {
    RULES: Workspace.written_rules,
    SOFT: Workspace.soft_rules,
    TRAIN: Workspace.train,
    REFINE: Workspace.refine,
    REFINE_BALANCED: partial(Workspace.refine, class_weight="balanced"),
    SCORE: Workspace.points_score,
}
