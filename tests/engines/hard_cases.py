"""Theories and tables at the edges, which SQL and ONNX are both held to. Each function gives one pair."""

import itertools
import math
import random
from decimal import ROUND_HALF_UP, Decimal

import pyarrow as pa

SIZES = [
    5e-324,
    1e-308,
    1e-200,
    2.0**-537,
    1e-17,
    0.5,
    1.0,
    2.0,
    3.0,
    2.0**512,
    1e200,
    2.0**1023,
    1.7976931348623157e308,
]
NUMBERS = [0.0, *SIZES, *(-size for size in SIZES[::3])]


def arithmetic():
    """Each formula must give the very float that Python does, or be unknown, up to both ends of the floats' range."""
    formulas = ["a + b", "a - b", "a * b", "a / b", "a * 0.3", "a * 7", "a / 7", "a / 0.3", "7 / a", "1e-30 / a"]
    formulas += ["a + 1e308", "0 * (a * b)", "1 / (a * b)", "min(a * b, 1)", "-(-a) - -1", "0 / a", "max(a, 7) / 2"]
    formulas += ["a + b - a + 1", "1 - a - b + b"]
    rules = "".join(f"y if formula = {place} and {formula} = c.\n" for place, formula in enumerate(formulas))

    def value(formula, a, b):
        try:
            return result if math.isfinite(result := float(eval(formula, {"a": a, "b": b}))) else 0.0
        except ZeroDivisionError:
            return 0.0

    rows = [
        {"formula": place, "a": a, "b": b, "c": value(formula, a, b)}
        for place, formula in enumerate(formulas)
        for a, b in itertools.product(NUMBERS, NUMBERS if "b" in formula else [1.0])
    ]
    return "input formula, a, b, c: number. output y: bool.\n" + rules, pa.Table.from_pylist(rows)


def exponentials():
    """`exp` is unknown where it overflows and zero where it underflows, up to the very float at which each begins."""
    checks = ["exp(x) >= 0", "exp(x) > 0", "exp(x) * 0.25 > 0", "exp(x) + exp(x) > 1", "exp(x * 1e300) < 2"]
    checks += ["exp(-exp(x)) < 0.5", "exp(x) = 1", "exp(x * count(x > 0, p)) > 2", "abs(exp(x) / e - 1) < 1e-14"]
    rules = "".join(f"y if check = {index} and {check}.\n" for index, check in enumerate(checks))
    edges = [math.nextafter(edge, way) for edge in (709.782712893384, -745.1332191019411) for way in (-800, edge, 800)]
    cells = [*edges, *NUMBERS, -740.0, -720.0, -700.0, -30.5, 6.4, 400.0, 709.5, 710.0, None]
    rows = [
        {"check": check, "x": x, "p": p, "e": math.exp(x) if x is not None and -700 <= x <= edges[1] else None}
        for check, x, p in itertools.product(range(len(checks)), cells, [True, None])
    ]
    return "input check, x, e: number. input p: bool. output y: bool.\n" + rules, pa.Table.from_pylist(rows)


def powers_and_rounding():
    """Halves round outwards, powers of ten have whole logarithms, and a power that is not a float is unknown."""
    checks = ["round(a) = c", "floor(a) / 2 = d", "log10(a) = round(log10(a))", "a ^ b > 1", "a ^ 3 < 0", "a ^ -1 > 0"]
    checks += ["a ^ 0.5 >= 0", "2 ^ b > 0", "a ^ 2 > 0", "count(a > 0, p) ^ b > 1", "coalesce(a / b, 7) / 2 = 3.5"]
    checks += ["(if p then 1 else 3) / 2 < a", "(if p then a else b * b) > 0", "coalesce(p, a > b, false)"]
    rules = "".join(f"y if check = {index} and {check}.\n" for index, check in enumerate(checks))
    cells = [0.0, 0.49999999999999994, 0.5, -0.5, 2.5, -2.5, -3.0, 1000.0, 1e15, 2.0**52 + 1, 1e200, 1e-200, None]
    rows = [
        {"check": check, "a": a, "b": b, "p": p}
        | {"c": a and float(Decimal(a).to_integral_value(ROUND_HALF_UP)), "d": a and math.floor(a) / 2}
        for check, a, b, p in itertools.product(
            range(len(checks)), cells, [0.0, 0.25, -1.0, 3.0, 1e308, -1e308, None], [True, None]
        )
    ]
    return "input check, a, b, c, d: number. input p: bool. output y: bool.\n" + rules, pa.Table.from_pylist(rows)


def marks_for_missing():
    source = """input p: bool missing {9}. input c: {a, b} missing {nk, 99}. input d: {a, ..} missing {"Weiß nicht"}.
        output y: {none, one, two, three}. let gaps = count(missing(p), missing(c), missing(d)).
        y = if gaps = 3 then three else if gaps = 2 then two else if gaps = 1 or d = a then one else none."""
    rows = itertools.product([1.0, 9.0, None], ["b", " NK", "99.0", "?"], ["a", "z", "WEISS NICHT", None])
    return source, pa.Table.from_pylist([dict(zip("pcd", row, strict=True)) for row in rows])


def long_constants():
    constants = [49.79804648089954, 30.91011562776721, 0.1 + 0.2, 123456789012.125, 2.0**53 + 2, 1e-7]
    cells = [math.nextafter(constant, way) for constant in constants for way in (0, constant, math.inf)]
    return f"input x: number. output y: bool. y if x in {{{str(constants)[1:-1]}}}.", pa.table({"x": cells})


def intervals():
    """Counts with unknown members, in every kind of arithmetic."""
    formulas = ["n * x", "x / (n - 1)", "n / 2", "abs(n - 1.5)", "sqrt(n - 1)", "log(n)", "n * 1e308", "-2 * n + m"]
    formulas += ["min(n, x)", "n - m", "n / m", "(n - 2) * (m - 1)"]
    rules = "".join(f"y if formula = {place} and {formula} >= x.\n" for place, formula in enumerate(formulas))
    source = "input formula, x: number. input p, q, r: bool. output y: bool.\n"
    source += "let n = count(p, q, r). let m = count(not p, r).\n" + rules
    truths = [True, False, None]
    rows = itertools.product(range(len(formulas)), [-1.0, 0.0, 0.5, 1.0, 2.0, None], truths, truths, truths)
    return source, pa.Table.from_pylist([dict(zip(["formula", "x", "p", "q", "r"], row, strict=True)) for row in rows])


def spellings():
    source = """
        input size: ordered {s or small, M, m, "Größe", 2.5, 7, NA}.
        input town: {"São Paulo", 3, ..}.
        input other: ordered {s, M, m, "Größe", 2.5, 7, NA}.
        output y: {first, second, third, unknown, open} default open.
        y = first if size < m and town != 3.
        y = second if size in {m, "Größe", NA} or town = "São Paulo".
        y = third if size > other or town = 3.
        fixed y = unknown if missing(size) or missing(town).
    """
    sizes = ["s", "S", "SMALL", "M", "m", "Größe", "GRÖSSE", "größe", "2.5", "7.0", "7", "NA", "N/A", "?", "", None]
    towns = ["São Paulo", "SÃO PAULO", "Sa\u0303o Paulo", "3", "3.0", "Lima", "null", None]
    rows = [{"size": size, "town": town, "other": "m"} for size, town in itertools.product(sizes, towns)]
    return source, pa.Table.from_pylist(rows)


def numbers_table(count, rows=100):
    draw = random.Random(0)
    cells = [None, *range(-9, 10)]
    return pa.table({f"x{input}": pa.array(draw.choices(cells, k=rows), pa.float64()) for input in range(count)})


def declarations(count):
    return f"input {', '.join(f'x{input}' for input in range(count))}: number. output y: bool.\n"


def shared_predicates(depth=30):
    """Written out in full, this would have 2 ** depth comparisons."""
    rules = (f"p{level + 1} if p{level} and x0 != {level} or not p{level} and x1 < -8.\n" for level in range(depth))
    return declarations(2) + f"p0 if x1 > 0. y if p{depth}.\n" + "".join(rules), numbers_table(2)


def shared_lets(depth=30):
    lets = (f"let v{level + 1} = abs(v{level}) / 2 + v{level} / 4.\n" for level in range(depth // 2))
    return declarations(2) + f"let v0 = x0. y if v{depth // 2} > x1 / 100.\n" + "".join(lets), numbers_table(2)


def long_chain(depth=1000):
    rules = (f"p{level + 1} if not p{level} or x0 = {level + 8}.\n" for level in range(depth))
    return declarations(2) + f"p0 if x1 > 0. y if p{depth}.\n" + "".join(rules), numbers_table(2)


def deep_brackets():
    condition, number = "x0 > 0", "x0"
    for level in range(45):
        condition = f"x1 > -9 and not ({condition})" if level % 2 else f"x1 = {level} or ({condition})"
    for _ in range(20):
        number = f"1 - abs({number})"
    return declarations(2) + f"y if ({condition}) and {number} < 1.", numbers_table(2)


def long_sum(terms=400):
    total = " + ".join(f"0.{term + 1} * x{term % 10}" for term in range(terms))
    return declarations(10) + f"y if {total} > 0.3.", numbers_table(10)


def many_rules(count=1000):
    draw = random.Random(0)

    def test():
        return f"x{draw.randrange(20)} {draw.choice(['> ', '< -'])}{draw.uniform(6, 9):.3f}"

    rules = (f"p{rule} if {test()} and {test()} and {test()}. y if p{rule}.\n" for rule in range(count))
    return declarations(20) + "".join(rules), numbers_table(20)


def wide_count(size=1100):
    members = ", ".join(f"x{member % 3} > {18 * member / size - 9:.3f}" for member in range(size))
    return declarations(3) + f"y if count({members}) > {size / 2}.", numbers_table(3)


def constant_answers():
    source = "input x: number. output y: {a, b, c} default c. y = a if 1 > 2. y = b if 1 / 0 > 1 and x > 0."
    return source, pa.table({"x": [-1.0, 1.0, None]})


ALL = [
    arithmetic,
    exponentials,
    long_constants,
    intervals,
    spellings,
    shared_lets,
    long_chain,
    deep_brackets,
    powers_and_rounding,
    marks_for_missing,
    long_sum,
    many_rules,
    wide_count,
    constant_answers,
]
