"""What is measured: each case pairs a theory with seeded splits of a table into training and test rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedShuffleSplit

import tables

REPOSITORY = Path(__file__).resolve().parents[2]
DRAWS = 20
MAX_TEST_ROWS = 2000

Table = Callable[[], pd.DataFrame]
Generator = Callable[[int, np.random.Generator], pd.DataFrame]


@dataclass(frozen=True)
class Split:
    train: pd.DataFrame
    test: pd.DataFrame


@dataclass(frozen=True)
class Case:
    name: str
    theory: str
    splits: Callable[[], Iterator[Split]]
    # Repeats of a cross-validation test the same rows again, so they do not shrink the standard error.
    repeats: int = 1
    refine: bool = False
    # What `refine` should make of the theory's `let` constants.
    constants: dict[str, float] = field(default_factory=dict)


def folds(table: Table, count: int = 10, repeats: int = 1) -> Iterator[Split]:
    rows = table()
    splitter = RepeatedStratifiedKFold(n_splits=count, n_repeats=repeats, random_state=0)
    for train, test in splitter.split(rows, rows.iloc[:, -1]):
        yield Split(rows.iloc[train], rows.iloc[test])


def draws(table: Table, size: int, test_table: Table | None = None) -> Iterator[Split]:
    """Stratified samples to train on. Without a test table, each is tested on the rows that it leaves."""
    rows, test = table(), test_table() if test_table else None
    for train, rest in StratifiedShuffleSplit(DRAWS, train_size=size, random_state=0).split(rows, rows.iloc[:, -1]):
        yield Split(rows.iloc[train], rows.iloc[rest] if test is None else test)


def capped_draws(table: pd.DataFrame, size: int, count: int) -> Iterator[Split]:
    """Stratified samples of at most two thirds of a table, each tested on at most `MAX_TEST_ROWS` of its other rows."""
    size = min(size, len(table) * 2 // 3)
    test_size = min(len(table) - size, MAX_TEST_ROWS)
    splitter = StratifiedShuffleSplit(count, train_size=size, test_size=test_size, random_state=size)
    for train, test in splitter.split(table, table.iloc[:, -1]):
        yield Split(table.iloc[train], table.iloc[test])


def published(train: Table, test: Table) -> Iterator[Split]:
    yield Split(train(), test())


def generated(train: Generator, test: Generator, size: int, seeds: int) -> Iterator[Split]:
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        yield Split(train(size, random), test(10_000, random))


def shipped(name: str) -> str:
    return (REPOSITORY / "theories" / f"{name}.rules").read_text()


def rough(name: str) -> str:
    return (Path(__file__).parent / "theories" / f"{name}.rules").read_text()


def dna_cases() -> Iterator[Case]:
    promoters, splice = partial(tables.dna, "promoters.csv"), partial(tables.dna, "splice.csv")
    yield Case("promoters", shipped("promoters"), partial(folds, promoters, repeats=11), repeats=11)
    yield Case("promoters-20", shipped("promoters"), partial(draws, promoters, 20))
    yield Case("splice", shipped("splice"), partial(folds, splice))
    yield Case("splice-50", shipped("splice"), partial(draws, splice, 50))


def financial_cases() -> Iterator[Case]:
    truth = {"savings_per_dependent": 5000, "base_income": 25_000, "years_of_income": 10, "debt_share": 0.30}
    for suffix, noise in [("", 0.0), ("-noisy", 0.1)]:
        splits = partial(generated, partial(tables.clients, noise=noise), tables.clients, 1000, 10)
        for name in ["expert-1", "expert-2", "expert-3", "expert-4", "wrong-constants"]:
            constants = truth if name == "wrong-constants" else {}
            yield Case(name + suffix, shipped(f"financial-{name}"), splits, refine=True, constants=constants)


def mixed_cases() -> Iterator[Case]:
    train, test = partial(tables.census, "adult-train.csv"), partial(tables.census, "adult-test.csv")
    yield Case("census", shipped("census"), partial(published, train, test))
    for size in [50, 200]:
        yield Case(f"census-{size}", shipped("census"), partial(draws, train, size, test))
    yield Case("cars", shipped("cars"), partial(folds, tables.cars))
    for size in [50, 200]:
        yield Case(f"cars-{size}", shipped("cars"), partial(draws, tables.cars, size))
    declarations, rule, rest = shipped("mushrooms").partition("\nclass = p if ")
    odor_alone = f"{declarations}{rule}{rest.splitlines()[0]}\n"
    yield Case("mushrooms", odor_alone, partial(folds, partial(tables.public, "mushroom.csv"), 5), refine=True)


def packaged_cases() -> Iterator[Case]:
    for table in [tables.breast_cancer, tables.wine, tables.diabetes, tables.heart, tables.penguins, tables.abalone]:
        name = table.__name__.replace("_", "-")
        yield Case(name, rough(name), partial(folds, table))
        yield Case(f"{name}-50", rough(name), partial(draws, table, 50))


def made_up_cases() -> Iterator[Case]:
    trivia = tables.clients_with_trivia
    yield Case("useless", rough("useless"), partial(generated, trivia, trivia, 1000, 10))
    yield Case("wide", rough("wide"), partial(generated, tables.sensors, tables.sensors, 2000, 3))


def all_cases() -> list[Case]:
    return [*dna_cases(), *financial_cases(), *mixed_cases(), *packaged_cases(), *made_up_cases()]
