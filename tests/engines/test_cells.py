"""A cell means in each engine what it means to `kbann predict`. One that the product refuses is refused there too."""

import math
import random
import unicodedata
from decimal import Decimal

import hard_cases
import pyarrow as pa
import pyarrow.parquet
import pytest
import test_onnx
from product import kbann, predict, save, string
from test_sql import answers, assert_agrees

BLANKS = [chr(code) for code in range(0x3001) if chr(code).isspace() and not 0x1C <= code <= 0x1F] + [*"\u200b\ufeff"]
MARKS = ["", "?", "na", "nA", "N/a", "nan", "NULL", "\tNA\xa0", "\t", "\u3000", None]


def padded(text):
    return [text, *(blank + text for blank in BLANKS), *(text + blank + " " for blank in BLANKS)]


def respelt(text):
    """In random letter cases, with each letter in a random Unicode form, and then some near misses."""
    draw = random.Random(0)

    def letter(own):
        own = draw.choice(["\xa0", "\u2009", " "]) if own == " " else draw.choice([own, own.upper(), own.lower()])
        return unicodedata.normalize(draw.choice(["NFC", "NFD"]), own)

    cells = ["".join(map(letter, text)) for _ in range(12)]
    return [*cells, text.upper(), text.title(), text.casefold(), text + "x", text[:-1], "\xa0" + cells[0] + "\r"]


def category(values, end=""):
    """A theory whose answer says which value a cell has."""
    classes = "".join(f"v{place}, " for place in range(len(values)))
    rules = "".join(f"y = v{place} if x = {value.split(' or ')[0]}.\n" for place, value in enumerate(values))
    return f"input x: {{{', '.join(values)}{end}}}. output y: {{{classes}other}} default other.\n{rules}"


def words(texts, extra=()):
    return category([*map(string, texts)], ", .."), [*(cell for text in texts for cell in respelt(text)), *extra]


NUMBER = "input x: number missing {9}. output y: bool. y if x > 5."
BOOL = "input x: bool. output y: bool. y if x."
DNA = 'input x: dna[1..3]. output y: {a, b, gap} default b. fixed y = gap if missing(x). y = a if x[2] = "A".'
CODES = ['"0117"', '"117"', '"345.10"', '"345.1"', '"1E5"', '"2.50"']
NUMBERS = ["0", "7", "-2.5", "0.1", "1000", "12345678901234567", '"08" or 8']
NUMERALS = ["0", "-0.0", "7", "07", "+7.", "7.00\t", "7e0", "-2.50", ".10", "1E-1", "1e+03", "12345678901234567", "8.0"]
HANGUL = ["".join(chr(0xAC00 + 97 * (4 * word + place)) for place in range(4)) for word in range(28)]

READ = {
    "blanks": (category(["red", "NA"], ", .."), [*padded("red"), *padded("rEd"), "r ed", "red\x1f", *MARKS]),
    "closed": (category(["red or r", '"dark blue"']), [*padded("R"), "Dark\xa0BLUE", "dar\u212a blue", *MARKS]),
    "latin": words(
        ["Île de France", "straße", "KIRMIZI", "office", "İzmir", "istanbul", "Việt Nam", "a.b*(c)"],
        ["STRAẞE", "kırmızı", "oﬃce", "oﬀice", "İstanbul", "izmir", "Vi\xea\u0323t nam", "Vie\u0302\u0323t nam", "axb"],
    ),
    "scripts": words(["Съешь же ещё этих мягких", "французских булок да выпей чаю", "Οδυσσεύς", "東京", *HANGUL]),
    "case": (category(["M", "m", "É", "é", "big"], ", .."), [*padded("M"), "m\t", "É", "\xa0é", "BIG", "e", *MARKS]),
    "codes": (
        category(CODES, ", .."),
        ["0117", "117", "00117", "117.0", "345.10", "345.1\t", "345.100", "1E5", "1e5", "100000", "2.50", "2.5"],
    ),
    "numbers": (category(NUMBERS, ", .."), [*NUMERALS, "70", "7+", "-", "$", "9e999", "7d", "0x7", "1_000", "inf"]),
    "words for bools": (category(["no", "yes"], ", .."), ["YES", "no", "true", "false", "1"]),
    "number": (NUMBER, [*padded("6"), "+.5", "6.", "1E1", "1e300", "9.0", *MARKS]),
    "bool": (BOOL, [*padded("Yes"), *padded("0"), "1.0", "F", "-0", *MARKS]),
}

REFUSED = [
    (NUMBER, ["1_000", "0x10", "6d", "inf", "1e999", math.inf]),
    (BOOL, ["1d", "2"]),
    (category(["no", "yes"]), ["true"]),
    (category(CODES), ["00117"]),
    (category(["Ab", "aB"], ", .."), ["ab"]),
    (DNA, ["AA\u017f"]),
]

# The product reads each as a listed number, which an export cannot.
DRESSED = ["$7", "1,000", "(2.5)", "10%", "0 €"]


@pytest.mark.parametrize("case", READ)
def test_sql_reads_cells_as_the_product_does(engine, case, tmp_path):
    source, cells = READ[case]
    theory, table = save(tmp_path, source), pa.table({"x": cells})
    expected, _ = predict(theory, table)
    assert list(zip(cells, answers(engine, theory, table), strict=True)) == list(zip(cells, expected, strict=True))
    assert len(set(expected)) > 2


@pytest.mark.parametrize("case", [case for case in READ if case not in ("number", "bool")])
def test_onnx_reads_cells_as_the_product_does(case, tmp_path):
    source, cells = READ[case]
    assert len(set(test_onnx.assert_agrees(save(tmp_path, source), pa.table({"x": cells})))) > 2


def test_sql_reads_sequences_as_the_product_does(engine, tmp_path):
    theory, table = save(tmp_path, DNA), pa.table({"x": [*padded("cau"), "CCC", "NNN", *MARKS]})
    assert answers(engine, theory, table) == predict(theory, table)[0]


@pytest.mark.parametrize("length", [2, 3, 4, 9])
def test_onnx_reads_the_marks_for_a_missing_sequence(length, tmp_path):
    marks = [mark for mark in ["", "?", "na", "NA ", "N/A", "NaN", "null"] if len(mark) <= length]
    table = pa.table({"x": [*marks, "CA".ljust(length, "C"), "C" * length, "NAN".ljust(length + 1, "N")[:length]]})
    theory = save(tmp_path, DNA.replace("1..3", f"1..{length}"))
    assert test_onnx.assert_agrees(theory, table)[: len(marks) + 2] == ["gap"] * len(marks) + ["a", "b"]
    test_onnx.assert_agrees(save(tmp_path, theory.read_text().replace("fixed y = gap if missing(x).", "")), table)


@pytest.mark.parametrize(("source", "cells"), REFUSED, ids=range(len(REFUSED)))
def test_sql_refuses_what_the_product_does(engine, source, cells, tmp_path):
    theory = save(tmp_path, source)
    for table in (pa.table({"x": [cell]}) for cell in cells):
        with pytest.raises(AssertionError, match="column `x`"):
            predict(theory, table)
        with pytest.raises(engine.error, match="column x: not|out of range"):
            answers(engine, theory, table)


def test_sql_refuses_a_listed_number_that_it_cannot_read(engine, tmp_path):
    theory = save(tmp_path, category(NUMBERS, ", .."))
    assert "other" not in predict(theory, pa.table({"x": DRESSED}))[0]
    for cell in DRESSED:
        with pytest.raises(engine.error, match="not a plain number"):
            answers(engine, theory, pa.table({"x": [cell]}))


@pytest.mark.parametrize(
    ("source", "cells"),
    [
        (category(NUMBERS, ", .."), [*DRESSED, "70e-1", "0.10000000000000001"]),
        (category(["Ab", "aB"], ", .."), ["ab"]),
        (category(CODES), ["00117"]),
        (NUMBER.replace("x > 5", "x > 5 or missing(x)"), [math.inf, -math.inf]),
    ],
    ids=range(4),
)
def test_onnx_gives_no_answer_where_it_cannot_read_a_cell(source, cells, tmp_path):
    found, _ = test_onnx.run(test_onnx.session(save(tmp_path, source)), pa.table({"x": cells}))
    assert list(found) == [""] * len(cells)


STORED = category(['"0117"', '"12"', '"345.10"', '"345.1"', '"2.50"', '"08" or 8', '"10000000"'], ", ..")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (pa.array([12, 8, 5, None]), ["v1", "v5", "other", None]),
        (pa.array([12.0, 1e7, 8.0, 0.5]), ["v1", "v6", "v5", "other"]),
        (pa.array([Decimal("2.50"), Decimal("12.00")]), ["v4", "v1"]),
        (pa.array([117]), None),
        (pa.array([345.1]), None),
    ],
    ids=range(5),
)
def test_a_stored_number_is_a_quoted_code_only_beyond_doubt(engine, cells, expected, tmp_path):
    if engine.dialect == "sqlite" and pa.types.is_decimal(cells.type):
        pytest.skip("SQLite has no decimals")
    theory, table = save(tmp_path, STORED), pa.table({"x": cells})
    pyarrow.parquet.write_table(table, tmp_path / "rows.parquet")
    if expected:
        lines = kbann("predict", theory, tmp_path / "rows.parquet").decode().splitlines()[1:]
        assert answers(engine, theory, table) == [line.strip('"') or None for line in lines] == expected
    else:
        with pytest.raises(AssertionError, match="stored as a number"):
            kbann("predict", theory, tmp_path / "rows.parquet")
        with pytest.raises(engine.error, match="a stored number"):
            answers(engine, theory, table)


def test_onnx_reads_a_large_category_into_a_network(tmp_path):
    values = [f"Straße {number}" for number in range(3000)]
    source = f"input x: {{{', '.join(map(string, values))}, ..}}. input z: number. output y: bool.\n"
    source += "".join(f"y if x = {string(value)} and z > 0 or z > 5.\n" for value in values[::70])
    cells = [cell for value in values[::35] for cell in (value, value.upper() + "\t", value + "x")]
    table = pa.table({"x": cells, "z": [1.0] * len(cells)})
    kbann("compile", save(tmp_path, source), "-o", tmp_path / "model.kbann")
    for expert in ("theory.rules", "model.kbann"):
        assert test_onnx.assert_agrees(tmp_path / expert, table).count("true") == 2 * len(values[::70])


def test_reading_cells_leaves_room_for_a_deep_theory(engine, tmp_path):
    source, table = hard_cases.shared_predicates(41 if engine.dialect == "spark" else 100)
    source = source.replace(
        "p0 if x1 > 0.", 'input c: {"Île", 7, "01", ..}. input b: bool. p0 if x1 > 0 and c = 7 and b.'
    )
    table = table.append_column("c", [["7.0", "île"] * 50]).append_column("b", [["yes\t"] * 100])
    assert len(set(assert_agrees(engine, save(tmp_path, source), table))) > 1
