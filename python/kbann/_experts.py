"""Theories and models: everything that answers, with the commands that work on one."""

import json
import os
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _contributions, _frames, _goals, _labels, _native
from ._contributions import Contributions
from ._frames import Frame, Names, TableLike
from .errors import DataError, KbannError, KbannWarning

PathLike: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Figures:
    """What a command reports. It prints as the command's text, and is indexed as the command's JSON."""

    text: str
    json: str

    @cached_property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(self.json))

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def __repr__(self) -> str:
        return self.text.rstrip()


@dataclass(frozen=True, repr=False)
class Refinement(Figures):
    """Better rules, and what they changed."""

    theory: "Theory"


@dataclass(frozen=True, repr=False)
class Diagnosis(Figures):
    """How each rule fares, and the edits that the data asks for."""

    _texts: tuple[str, ...]

    def apply(self, number: int = 1) -> "Theory":
        """The theory with one finding's edit made. Findings are numbered from 1, as they are printed."""
        if not 1 <= number <= len(self._texts):
            raise IndexError(f"there is no finding {number}: the diagnosis has {len(self._texts)}")
        return Theory(self._texts[number - 1])


@dataclass(frozen=True, repr=False)
class Scan(Figures):
    """The summary of a scan. `hits` has BED's columns: `chrom`, `start`, `end`, `name`, `score` and `strand`."""

    hits: dict[str, NDArray[Any]]


def _fasta(sequences: Mapping[str, str] | Iterable[str]) -> bytes:
    named = sequences.items() if isinstance(sequences, Mapping) else enumerate(sequences)
    records = [(str(name), str(sequence)) for name, sequence in named]
    for name, sequence in records:
        if name.split() != [name]:
            raise DataError(f"the name {name!r} is empty or has a blank\nhelp: name each sequence with one word")
        if any(mark in sequence for mark in ">;#"):
            raise DataError(f"the sequence {name!r} holds more than bases\nhelp: give FASTA by its file's path")
    return "".join(f">{name}\n{sequence}\n" for name, sequence in records).encode()


class Expert:
    """A `Theory` or a `Model`. It never changes.

    `X` is a pandas or Polars frame, an Arrow table, a dict of columns, a list of rows, a row, or a NumPy array. Inputs
    are found by name, so a table without names needs `columns`, which names its columns in order. Where a method needs
    labels, `y` holds them, or else the column of `X` that is named after the output.
    """

    _inner: _native.Expert

    @classmethod
    def _of(cls, native: _native.Expert) -> Self:
        expert = cls.__new__(cls)
        expert._inner = native
        return expert

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Reads a file of this kind."""
        expert = load(path)
        if not isinstance(expert, cls):
            raise KbannError(f"{path} is not a {cls.__name__.lower()}\nhelp: `kbann.load` reads either kind of file")
        return expert

    def save(self, path: PathLike) -> None:
        """Writes a `.rules` file for a theory, and a model file for a model, as the command's `-o` does."""
        # The path may be one of these, and what has been printed comes first.
        for stream in filter(None, [sys.__stdout__, sys.__stderr__]):
            if not stream.closed:
                stream.flush()
        self._inner.save(os.fspath(path))

    @property
    def name(self) -> str:
        """What messages call it."""
        return self._inner.name

    @property
    def inputs(self) -> list[str]:
        return self._inner.inputs

    @property
    def output(self) -> str:
        return self._inner.output

    @property
    def classes(self) -> list[Any]:
        """In their declared order: bools, whole numbers if they all are, or else text."""
        return list(self._classes)

    @cached_property
    def _classes(self) -> list[Any]:
        return _labels.declared(self._inner)

    def predict(self, X: TableLike, *, columns: Names = None, n_jobs: int | None = None) -> Any:
        """Each row's class, in a column of the library that `X` is from.

        Where a theory has no answer the value is null, or in NumPy masked. A trained model always answers.
        """
        if columns is None and (code := self._inner.answer_row(X)) is not None:
            codes = np.array([code], np.uint16)
        else:
            codes = self._inner.answers(self._frame(X, columns), n_jobs)
        return _frames.answers_like(X, codes, self.inputs, self.output, self._classes)

    def predict_row(self, row: Mapping[str, Any]) -> Any:
        """One row's class as a plain value, or None where a theory has no answer. It is the quickest call."""
        if (code := self._inner.answer_row(row)) is None:
            code = self._inner.answers(self._frame([row], None), None)[0]
        return None if code == _frames.MISSING else self._classes[code]

    def predict_proba(self, X: TableLike, *, columns: Names = None, n_jobs: int | None = None) -> NDArray[np.float64]:
        """A row for each row, and a column for each of `classes`. A row without an answer is all NaN."""
        if columns is None and (chances := self._inner.row_probabilities(X, None)) is not None:
            return chances
        return self._inner.probabilities(self._frame(X, columns), None, n_jobs)

    def scan(
        self,
        source: PathLike | Mapping[str, str] | Iterable[str],
        *,
        threshold: float | str | None = None,
        non_overlapping: bool = False,
        best: bool = False,
        classes: Sequence[str] = (),
        score: str | None = None,
        strand: Literal["both", "forward", "reverse", "+", "-"] | None = None,
        skip_masked: bool = False,
        n_jobs: int | None = None,
    ) -> Scan:
        """The hits along a FASTA file, or along sequences by name or by number. The options are `kbann scan`'s."""
        fasta = os.fspath(source) if isinstance(source, str | os.PathLike) else _fasta(source)
        options = {
            "threshold": None if threshold is None else str(threshold),
            "classes": [classes] if isinstance(classes, str) else list(classes),
            "score": score,
            "strand": strand,
            "non_overlapping": non_overlapping,
            "best": best,
            "skip_masked": skip_masked,
        }
        cells, scores, (records, names), figures = _native.scan_fasta(self._inner, fasta, options, n_jobs)
        record, start, name, is_reverse = cells.reshape(-1, 4).T
        hits = {
            "chrom": np.array(records, object)[record],
            "start": start,
            "end": start + Figures(*figures)["window"],
            "name": np.array(names, object)[name],
            "score": scores,
            "strand": np.array(["+", "-"], object)[is_reverse],
        }
        return Scan(*figures, hits)

    def explain(self, X: TableLike, row: int = 0, *, columns: Names = None, detail: bool = False) -> Figures:
        """Why one row, counting from 0, gets its answer. With `detail` the text adds a model's members and units."""
        frame = self._frame(X, columns)
        if not -frame.rows <= row < frame.rows:
            raise IndexError(f"there is no row {row}: the table has {frame.rows}")
        return Figures(*self._inner.explain(frame, row % frame.rows, detail))

    def reasons(self, X: TableLike, *, columns: Names = None, n_jobs: int | None = None) -> NDArray[np.object_]:
        """A line for each row: the written rules that hold, and for a model the inputs that pushed most its way."""
        return _contributions.reasons(self._inner, self._frame(X, columns), n_jobs)

    def values(self, X: TableLike, names: Sequence[str], *, columns: Names = None) -> dict[str, NDArray[Any]]:
        """Each of these `let`s on every row, as the theory is written: floats or dates. NaN and NaT are unknown."""
        names = [names] if isinstance(names, str) else list(names)
        return dict(zip(names, _native.values(self._inner, self._frame(X, columns), names), strict=True))

    def diff(self, other: "Expert", X: TableLike, *, columns: Names = None, label: str | None = None) -> Figures:
        """The rows whose answer changes from this expert to `other`, by old answer, new answer and label.

        The labels are the column `label` of `X`, or else any that is named after an output.
        """
        return Figures(*_native.diff(self._inner, other._inner, self._frame(X, columns), label))

    def evaluate(
        self,
        X: TableLike,
        y: ArrayLike | None = None,
        *,
        columns: Names = None,
        sample_weight: ArrayLike | None = None,
        by: str | ArrayLike | None = None,
        score: str | None = None,
        outcome: str | None = None,
        class_weight: _goals.ClassWeight = None,
        min_recall: _goals.Shares = None,
        max_rate: _goals.Shares = None,
    ) -> Figures:
        """The figures of `kbann eval`. `by` names a column of `X`, or holds each row's group.

        With `outcome`, a column of `X` whose values are not the classes, it counts those for each answer instead.
        """
        if outcome is not None:
            if any(own is not None for own in [y, sample_weight, by, score, class_weight, min_recall, max_rate]):
                raise KbannError(
                    "`outcome` only counts a column's values\nhelp: leave out the labels and the other options"
                )
            return Figures(*_native.tabulate(self._inner, self._frame(X, columns), outcome))
        examples = self._examples(X, y, columns, None, sample_weight)
        goal = _goals.goal(self._inner, class_weight, min_recall, max_rate)
        groups = None if by is None else _labels.group_names(X, by, examples[0].rows)
        return Figures(*_native.evaluate(self._inner, examples, goal, groups, score))

    def refine(
        self,
        X: TableLike,
        y: ArrayLike | None = None,
        *,
        columns: Names = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        seed: int = 0,
        max_edits: int | None = None,
        only: Sequence[str] | None = None,
        as_score: bool = False,
        class_weight: _goals.ClassWeight = None,
        min_recall: _goals.Shares = None,
        max_rate: _goals.Shares = None,
    ) -> Refinement:
        """Corrects a theory's rules from the data, or fits rules to a model. `as_score` writes a points score."""
        goal = _goals.goal(self._inner, class_weight, min_recall, max_rate) | {"max_edits": max_edits, "only": only}
        examples = self._examples(X, y, columns, groups, sample_weight)
        native, figures = _native.refine(self._inner, examples, seed, as_score, goal)
        return Refinement(*figures, Theory._of(native))

    def report(
        self,
        X: TableLike,
        y: ArrayLike | None = None,
        *,
        columns: Names = None,
        data_name: str = "the table",
        by: str | ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        class_weight: _goals.ClassWeight = None,
        min_recall: _goals.Shares = None,
        max_rate: _goals.Shares = None,
    ) -> str:
        """One self-contained HTML page that judges it, best on rows that it was not trained on.

        A goal that is given here replaces its own in the verdict, and changes no answer.
        """
        examples = self._examples(X, y, columns, None, sample_weight)
        goal = _goals.goal(self._inner, class_weight, min_recall, max_rate)
        groups = None if by is None else _labels.group_names(X, by, examples[0].rows)
        return _native.report(self._inner, examples, os.path.basename(self.name), data_name, goal, groups)

    def to_onnx(self) -> bytes:
        """The contents of an ONNX file, with the encoding of the inputs inside."""
        return self._inner.to_onnx()

    def to_dot(self) -> str:
        """The rule graph, or the network, for Graphviz."""
        return self._inner.to_dot()

    def _frame(self, X: TableLike, columns: Names) -> Frame:
        inputs = self.inputs
        return _frames.read(X, inputs, columns).bound(inputs)

    def _examples(
        self,
        X: TableLike,
        y: ArrayLike | None,
        columns: Names,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> "_native._Examples":
        frame = self._frame(X, columns)
        if y is None:
            codes = _labels.counted(self._inner.read_labels(frame))
        else:
            codes = _labels.encode(self._inner, _labels.flat(y, frame.rows))
        return frame, codes, _labels.group_keys(groups, frame.rows), _goals.row_weights(sample_weight, frame.rows)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _read, (self._inner.to_bytes(), self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expert) and self._inner.to_bytes() == other._inner.to_bytes()

    def __hash__(self) -> int:
        return hash(self._inner.to_bytes())


class Theory(Expert):
    """Rules, from their text or with `Theory.load(path)`. Errors in them raise `TheoryError`."""

    def __init__(self, text: str, name: str = "theory") -> None:
        if isinstance(text, os.PathLike) or (text.endswith(".rules") and "\n" not in text):
            raise KbannError(f"a theory is made from its text\nhelp: read a file with `Theory.load({str(text)!r})`")
        self._inner = _native.Expert.parse(text, name)

    @classmethod
    def from_sql(
        cls, sql: str, X: TableLike | None = None, *, label: str | None = None, assume_complete: bool = False
    ) -> Self:
        """The theory that answers as a `CASE` does, bare or in a `SELECT`. `X` gives the columns' types and values."""
        options = {"is_sql": True, "label": label, "sheet": None, "decimal": None, "assume_complete": assume_complete}
        return cls._imported("SQL", sql.encode(), X, options)

    @classmethod
    def from_decision_table(
        cls,
        path: PathLike,
        X: TableLike | None = None,
        *,
        label: str | None = None,
        sheet: str | None = None,
        decimal: Literal["point", "comma"] | None = None,
        assume_complete: bool = False,
    ) -> Self:
        """The theory that answers as the first matching row of a table in xlsx or CSV does."""
        options = {"label": label, "sheet": sheet, "decimal": decimal, "assume_complete": assume_complete}
        return cls._imported(os.fspath(path), Path(path).read_bytes(), X, options | {"is_sql": False})

    @classmethod
    def _imported(cls, name: str, contents: bytes, X: TableLike | None, options: Mapping[str, object]) -> Self:
        native, notes = _native.import_rules(name, contents, None if X is None else _frames.read(X, []), options)
        for note in notes:
            warnings.warn(note, KbannWarning, stacklevel=3)
        return cls._of(native)

    @property
    def text(self) -> str:
        return self._inner.text

    def check(self) -> Figures:
        """The warnings that `kbann check` gives, such as for a rule that can never hold."""
        return Figures(*self._inner.check())

    def soften(self, X: TableLike, *, columns: Names = None) -> "Model":
        """A model that answers as the rules do, and ranks rows by how firmly they hold. `X` gives the scales."""
        return Model._of(_native.soften(self._inner, self._frame(X, columns)))

    def diagnose(
        self,
        X: TableLike,
        y: ArrayLike | None = None,
        *,
        columns: Names = None,
        sample_weight: ArrayLike | None = None,
        max_edits: int | None = None,
        only: Sequence[str] | None = None,
        class_weight: _goals.ClassWeight = None,
        min_recall: _goals.Shares = None,
        max_rate: _goals.Shares = None,
    ) -> Diagnosis:
        """Which rules the data blames, and the edit that would fix each."""
        goal = _goals.goal(self._inner, class_weight, min_recall, max_rate) | {"max_edits": max_edits, "only": only}
        texts, figures = _native.diagnose(self._inner, self._examples(X, y, columns, None, sample_weight), goal)
        return Diagnosis(*figures, tuple(texts))

    def to_sql(
        self,
        dialect: Literal["duckdb", "postgres", "sqlite", "spark"] | None = None,
        *,
        table: str | None = None,
        keep: Sequence[str] = (),
    ) -> str:
        """One query, with the answer in its first column and then the columns `keep`."""
        return self._inner.to_sql(dialect, table, [keep] if isinstance(keep, str) else list(keep))

    def _repr_svg_(self) -> str:
        return self._inner.to_svg()

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Theory {self.name!r} of {self.output!r}>"


class Model(Expert):
    """A network or a mixture: a classifier's `model_`, or a file read with `Model.load(path)`."""

    def __init__(self) -> None:
        raise TypeError("a model comes from a classifier's `fit`, or from `Model.load(path)`")

    def contributions(self, X: TableLike, *, columns: Names = None, n_jobs: int | None = None) -> Contributions:
        """For each row, a base and each input's contribution, which add up to the log-odds."""
        return _contributions.contributions(self._inner, self._frame(X, columns), n_jobs)

    def show(self, top: int = 5) -> Figures:
        """Each input's effect, the learnt thresholds, and its units, each with its `top` strongest added links."""
        return Figures(*self._inner.show(top))

    def weights(self) -> dict[str, dict[str, float]]:
        """For each unit of its network, by the name of its rule, the weight of each link by the name of its source."""
        return {name: dict(links) for name, _, links in self._inner.units()}

    def biases(self) -> dict[str, float]:
        """Each unit's bias, by the names of `weights`."""
        return {name: bias for name, bias, _ in self._inner.units()}

    def activations(
        self, X: TableLike, *, columns: Names = None, n_jobs: int | None = None
    ) -> dict[str, NDArray[np.float32]]:
        """Each unit's activation on each row, by the names of `weights`. Any data frame can be made from it."""
        activations = self._inner.activations(self._frame(X, columns), n_jobs)
        return dict(zip(self.biases(), activations.T, strict=True))

    def __repr__(self) -> str:
        return f"<Model of {self.output!r}>"


ExpertLike: TypeAlias = Expert | PathLike


def load(path: PathLike) -> Theory | Model:
    """Reads a `.rules` file or a model file."""
    if isinstance(path, str) and "\n" in path:
        raise KbannError("a path is wanted here, and this is text\nhelp: make a theory of it with `kbann.Theory(text)`")
    return _read(Path(path).read_bytes(), os.fspath(path))


def _read(contents: bytes, name: str) -> Theory | Model:
    native = _native.Expert.read(contents, name)
    return Theory._of(native) if native.is_theory else Model._of(native)


def as_expert(expert: ExpertLike) -> Expert:
    return expert if isinstance(expert, Expert) else load(expert)
