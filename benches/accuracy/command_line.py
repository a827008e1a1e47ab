"""Runs kbann on one split as a user would: on CSV files, through the command line, with no flags."""

import io
import subprocess
import time
from pathlib import Path

import pandas as pd

from cases import Split
from scores import Score, score


class Workspace:
    """A folder that holds a theory, a split, and what kbann makes of them."""

    def __init__(self, binary: Path, folder: Path, theory: str, split: Split) -> None:
        self.binary, self.folder, self.split = binary.resolve(), folder, split
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "theory.rules").write_text(theory)
        split.train.to_csv(folder / "train.csv", index=False)
        split.test.iloc[:, :-1].to_csv(folder / "test.csv", index=False)

    def run(self, *arguments: str) -> str:
        finished = subprocess.run([self.binary, *arguments], cwd=self.folder, capture_output=True, text=True)
        if finished.returncode != 0:
            raise SystemExit(f"`kbann {' '.join(arguments)}` failed in {self.folder}:\n{finished.stderr}")
        return finished.stdout

    def fit(self, command: str, output: str) -> float:
        """Returns the seconds from the start of the process to its end, and keeps what it printed."""
        start = time.perf_counter()
        summary = self.run(command, "theory.rules", "train.csv", "--class-weight", "equal", "-o", output)
        seconds = time.perf_counter() - start
        (self.folder / f"{command}.txt").write_text(summary)
        return seconds

    def predict(self, *arguments: str) -> pd.DataFrame:
        return pd.read_csv(io.StringIO(self.run("predict", *arguments)), dtype=str, keep_default_na=False)

    def score_rules(self, file: str = "theory.rules", seconds: float = float("nan")) -> Score:
        return score(self.split.test, self.predict(file, "test.csv").iloc[:, 0], None, seconds)

    def train(self) -> Score:
        seconds = self.fit("train", "model.kbann")
        predicted = self.predict("model.kbann", "test.csv", "--proba")
        probabilities = predicted.iloc[:, 1:].astype(float).rename(columns=lambda name: name.removeprefix("p_"))
        return score(self.split.test, predicted.iloc[:, 0], probabilities, seconds)

    def refine(self) -> Score:
        return self.score_rules("refined.rules", self.fit("refine", "refined.rules"))

    def refined_text(self) -> str:
        return (self.folder / "refined.rules").read_text()

    def split_with_predicates(self) -> Split:
        """The split with the written theory's answer and each of its predicates as further columns."""

        def widen(table: pd.DataFrame, file: str) -> pd.DataFrame:
            predicates = self.predict("theory.rules", file, "--predicates").add_prefix("theory_")
            return pd.concat([predicates.set_axis(table.index), table], axis=1)

        return Split(widen(self.split.train, "train.csv"), widen(self.split.test, "test.csv"))
