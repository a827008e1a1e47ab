"""Runs any learner, by name, on a workspace's split. Each prediction is kept on disk, and so is computed once."""

import inspect
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import ModuleType

import joblib
import pandas as pd

import command_line
import peers
import rule_peers
from cases import Split
from command_line import COMMANDS, Workspace
from scores import Prediction, Score, score

# After a peer's name: it also gets the theory's answer and predicates as columns.
WITH_PREDICATES = " +"
# In the virtual environment, which `run` empties when the pinned versions change.
CACHE = Path(sys.prefix) / "predictions"


@cache
def code_version(module: ModuleType, binary: Path | None = None) -> str:
    # The rule learners share the other peers' encodings.
    modules = [peers, rule_peers] if module is rule_peers else [module]
    return f"{module.__name__}-{joblib.hash([*map(inspect.getsource, modules), binary and binary.read_bytes()])}"


def fingerprint(split: Split) -> list[object]:
    return [[repr(rows.dtypes.to_dict()), pd.util.hash_pandas_object(rows).to_numpy()] for rows in vars(split).values()]


def cpu_seconds() -> float:
    """Of this process and of those that it has run."""
    return sum(os.times()[:4])


def timed(key: object, compute: Callable[[], Prediction]) -> tuple[Prediction, float]:
    start = cpu_seconds()
    return compute(), cpu_seconds() - start


def predict(learner: str, workspace: Workspace) -> tuple[Prediction, float]:
    """The prediction for the test rows, and the CPU seconds that fitting and predicting took."""
    if learner in COMMANDS:
        version = code_version(command_line, workspace.binary)
        key = [learner, workspace.theory, fingerprint(workspace.split)]
        compute = partial(COMMANDS[learner], workspace)
    else:
        peer = learner.removesuffix(WITH_PREDICATES)
        module = peers if peer in peers.PEERS else rule_peers
        split = workspace.split if peer == learner else workspace.split_with_predicates
        version, key, compute = code_version(module), [peer, fingerprint(split)], partial(module.predict, peer, split)
    cached = joblib.Memory(CACHE / version, verbose=0).cache(timed, ignore=["compute"])
    result: tuple[Prediction, float] = cached(joblib.hash(key), compute)
    return result


def measure(learner: str, workspace: Workspace) -> Score:
    return score(workspace.split.test.iloc[:, -1], *predict(learner, workspace))
