"""The comparisons over many real tables: which learners meet, on which tables, with how many rows and draws."""

from collections.abc import Sequence
from dataclasses import dataclass

import held_out
import suite
from cases import Table
from command_line import REFINE, REFINE_BALANCED, RULES, SCORE, SOFT, TRAIN
from learners import WITH_PREDICATES


@dataclass(frozen=True)
class Comparison:
    name: str
    # Under theories/, where each theory has the name of its table's function.
    folder: str
    tables: Sequence[Table]
    # How many samples are drawn, for each number of training rows.
    draws: dict[int, int]
    learners: list[str]
    figures: list[str]
    # The learner whose gap to the best peer is reported.
    subject: str = TRAIN
    learning_curve: bool = False
    only_two_classes: bool = False


def with_predicates(*peers: str) -> list[str]:
    return [peer + WITH_PREDICATES for peer in peers]


def both_ways(*peers: str) -> list[str]:
    return [name for peer in peers for name in (peer, peer + WITH_PREDICATES)]


QUICK_PEERS = both_ways("Logistic", "Forest", "LightGBM")
OF_MODELS = ["error", "log loss", "AUC"]
SUITE_DRAWS = {50: 2, 200: 2, 2000: 1}

COMPARISONS = [
    Comparison(
        "held-out",
        "held-out",
        held_out.TABLES,
        dict.fromkeys([50, 100, 200, 400], 2),
        [RULES, SOFT, TRAIN, *QUICK_PEERS, *with_predicates("CatBoost", "EBM")],
        OF_MODELS,
        learning_curve=True,
    ),
    # EBM would take longer on the suite than everything else together.
    Comparison(
        "suite",
        "suite",
        suite.TABLES,
        SUITE_DRAWS,
        [RULES, SOFT, TRAIN, *with_predicates("Logistic", "Forest", "LightGBM", "CatBoost")],
        OF_MODELS,
    ),
    Comparison(
        "refine",
        "suite",
        suite.TABLES,
        SUITE_DRAWS,
        [RULES, REFINE, *both_ways("RIPPER", "FIGS", "Tree")],
        ["error", "conditions"],
        subject=REFINE,
    ),
    Comparison(
        "refine-balanced",
        "suite",
        suite.TABLES,
        SUITE_DRAWS,
        # RIPPER takes no class weights.
        [RULES, REFINE_BALANCED, *both_ways("RIPPER", "FIGS, balanced", "Tree, balanced")],
        ["balanced error", "conditions"],
        subject=REFINE_BALANCED,
    ),
    Comparison(
        "score",
        "suite",
        suite.TABLES,
        dict.fromkeys(SUITE_DRAWS, 1),
        [TRAIN, SCORE, "FasterRisk", "FasterRisk, small"],
        ["AUC", "conditions"],
        subject=SCORE,
        only_two_classes=True,
    ),
]
