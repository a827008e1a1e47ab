"""Made-up theories of many sizes and shapes."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from measure import SCRATCH

SHAPES = ["chain", "tree", "fan", "sums", "counts", "motifs"]


def saved(name: str, statements: Iterable[str]) -> Path:
    path = SCRATCH / f"{name}.rules"
    path.write_text("".join(f"{statement}.\n" for statement in statements))
    return path


def patients() -> Path:
    """A rough theory of `tables.patients`."""
    inputs = [number_inputs(7), "input b0, b1, b2, b3, b4, b5: bool", "output y: bool"]
    rules = ["y if x0 > 65", "y if b1 and x2 < 45", "y if count(x1 > 70, x3 > 60, b0, b2) >= 3"]
    return saved("patients", [*inputs, *rules])


def claims() -> Path:
    statements = [
        "input born, opened, closed: date",
        "input diagnosis, note: text",
        "output review: bool",
        "review if years(born, opened) < 18",
        "review if opened >= 2022-02-01 and days(opened, closed) > 90",
        'review if contains(note, "chargeback") or starts_with(diagnosis, "I21")',
    ]
    return saved("claims", statements)


def number_inputs(columns: int) -> str:
    return f"input {', '.join(f'x{column}' for column in range(columns))}: number"


@dataclass(frozen=True)
class Layered:
    """Conditions as lists of alternatives, in a notation that kbann and SQL both read."""

    predicates: dict[str, list[str]]
    output: list[str]


def thousand_rules(columns: int) -> Layered:
    """100 predicates of nine rules each, and 100 rules over them. Hardly any two comparisons are the same."""
    dice = random.Random(0)

    def comparison(column: int) -> str:
        return f"x{column} {dice.choice(['<', '<=', '>', '>='])} {dice.uniform(20, 80):.2f}"

    def rule() -> str:
        return " and ".join(map(comparison, dice.sample(range(columns), 3)))

    predicates = {f"p{index}": [rule() for _ in range(9)] for index in range(100)}
    output = [
        "{} and not {} and not {} and not {} and not {}".format(*dice.sample([*predicates], 5)) for _ in range(100)
    ]
    return Layered(predicates, output)


def layered(name: str, theory: Layered, columns: int) -> Path:
    rules = [
        f"{head} if {body}" for head, bodies in (theory.predicates | {"y": theory.output}).items() for body in bodies
    ]
    return saved(name, [number_inputs(columns), "output y: bool", *rules])


def shaped(shape: str, rules: int) -> Path:
    """About so many rules, with nothing to warn of."""

    def rule(index: int) -> str:
        one, two, three = index % 33, 33 + index // 33 % 33, 66 + index // 1089 % 33
        match shape:
            case "chain" if index % 2 == 0:
                return f"p{index} if p{index + 1} and x{one} > {index}"
            case "chain":
                return f"p{index} if not p{index + 1} or x{two} = {index}"
            case "tree" if index < rules // 2:
                return f"p{index // 2} if p{index + 1} and x{(index + 1).bit_length() - 1} > {index}"
            case "tree":
                return f"p{index // 2} if x{two} = {index} and b{three}"
            case "fan":
                return f"p0 if x{one} = {index} and x{two} > {index % 7} and b{three}"
            case "sums":
                return f"p0 if x{one} + {index % 7 + 2} * x{two} > x{three} and x99 = {index}"
            case "counts":
                return f"p0 if count(b{one}, b{two}, b{three}, x{one} > 1) >= 2 and x99 = {index}"
        return f'p0 if s[{index % 50 + 1}] = "{"".join("ACGT"[index >> 2 * place & 3] for place in range(9))}"'

    flags = f"input {', '.join(f'b{column}' for column in range(100))}: bool"
    last = {"chain": [f"p{rules} if b0"], "tree": [f"p{rules // 2} if b0"]}.get(shape, [])
    declarations = ["input s: dna[1..60]", number_inputs(100), flags, "output y: bool"]
    return saved(f"{shape}-{rules}", [*declarations, *map(rule, range(rules)), *last, "y if p0"])


def mixed(columns: int, values: int, rules: int, seed: int) -> list[str]:
    """A rough theory of `tables.mixed`: two rules that are nearly right, and narrow ones that are beside the point."""
    dice = random.Random(seed)

    def narrow(index: int) -> str:
        (one, two), low = dice.sample(range(columns), 2), dice.uniform(0, 90)
        band = f"{low:.3f} < x{one} < {low + 100 / rules:.3f}"
        return f"p{index // 4} if {band} and x{two} > {dice.randrange(80)} and kind = v{dice.randrange(values)}"

    def kinds(step: int) -> str:
        return "{" + ", ".join(f"v{value}" for value in range(0, values, step)) + "}"

    groups = range(rules // 5 - 1)
    return [
        number_inputs(columns),
        f"input kind: {kinds(1)}",
        "output y: bool",
        f"y if x0 > {50 + 20 * seed} and kind in {kinds(2)}",
        f"y if x1 + x2 > {140 - 20 * seed}",
        *(f"y if p{group}" for group in groups),
        *map(narrow, range(4 * len(groups))),
    ]
