"""Exported models pass ONNX's checker, and give the product's answers and probabilities in onnxruntime."""

import datetime
import json
import random

import hard_cases
import numpy as np
import onnx
import onnxruntime
import pyarrow as pa
import pyarrow.csv
import pytest
from product import CASES, ROOT, kbann, predict, random_case, save, write_csv

# Sums are taken in another order, and a steep unit magnifies the difference.
TOLERANCE = 2e-3
EPOCH = datetime.date(1970, 1, 1)


def session(expert):
    model = kbann("export", expert, "--to", "onnx")
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def array(declared, cells):
    match declared.type:
        case "tensor(double)":
            days = [(cell - EPOCH).days if isinstance(cell, datetime.date) else cell for cell in cells]
            return np.array(days, dtype=np.float64)
        case "tensor(string)":
            return np.array([cell or "" for cell in cells], dtype=object)
        case _:
            length = declared.shape[1]
            return np.array([cell or "" for cell in cells], dtype=f"S{length}").view(np.uint8).reshape(-1, length)


def run(model, table):
    return model.run(None, {own.name: array(own, table[own.name].to_pylist()) for own in model.get_inputs()})


def assert_agrees(expert, table):
    model = session(expert)
    expected, chances = predict(expert, table)
    answers, probabilities = run(model, table)
    np.testing.assert_allclose(probabilities, chances, atol=TOLERANCE, err_msg=str(expert))
    second, best = np.sort(chances)[:, -2:].T
    is_clear = (best - second > 1e-4) | (best == 0)
    assert list(answers[is_clear]) == [answer or "" for answer in np.array(expected)[is_clear]]
    assert [own.shape for own in run(model, table.slice(0, 0))] == [(0,), (0, len(chances[0]))]
    np.testing.assert_allclose(run(model, table.slice(0, 1))[1], chances[:1], atol=TOLERANCE)
    return expected


def labelled(folder, theory, table, output="y"):
    """Rows that mostly follow the theory, so that training has something to keep and something to change."""
    classes = json.loads(session(theory).get_modelmeta().custom_metadata_map["classes"])
    draw = random.Random(0)
    labels = [own if own and draw.random() < 0.7 else draw.choice(classes) for own in predict(theory, table)[0]]
    return write_csv(folder / "labelled.csv", table.append_column(output, [labels]))


@pytest.mark.parametrize("seed", range(CASES))
def test_random_theories_and_their_untrained_networks(seed, tmp_path):
    source, table = random_case(seed)
    theory = save(tmp_path, source)
    assert_agrees(theory, table)
    kbann("compile", theory, "-o", tmp_path / "model.kbann")
    assert_agrees(tmp_path / "model.kbann", table)


@pytest.mark.parametrize("case", hard_cases.ALL)
def test_hard_cases(case, tmp_path):
    source, table = case()
    assert len(set(assert_agrees(save(tmp_path, source), table))) > 1


RECIPES = [
    "--recipe auto",
    "--recipe auto --class-weight balanced",
    "--recipe network",
    "--recipe network --daid --class-weight balanced",
    "--recipe classic",
    "--recipe plain",
]


@pytest.mark.parametrize("seed", [seed for seed in range(CASES // 2) if seed % 4 != 3 and seed % 10 < 8])
def test_trained_models(seed, tmp_path):
    source, table = random_case(seed)
    # A random rate may be out of reach.
    theory, model = save(tmp_path, source.replace("goal rate", "# goal rate")), tmp_path / "model.kbann"
    kbann("train", theory, labelled(tmp_path, theory, table), "-o", model, *RECIPES[seed % 7 % len(RECIPES)].split())
    assert_agrees(model, table)


# They order their values and classes differently, mark different numbers as missing, and both have guarantees.
FIRST = """
    input x: number missing {0}. input colour: {red, green, blue}. input town: {oslo, ..}. output y: {CLASSES}.
    fixed y = a if x > 8. y = b if colour = red and x < 3. y = a if town = oslo or x * x > 30.
"""
SECOND = """
    input x, z: number. input colour: {blue, green, ..}. input town: {lima, oslo, ..}. input gene: dna[1..4].
    output y: {CLASSES} default b.
    fixed y = b if z < -8 and x <= 8.
    high if z > x. y = a if high and colour != green or gene[2] = "RT" and town = lima.
"""


def mixed_rows():
    draw = random.Random(1)
    cells = {"x": [None, *range(-9, 10)], "z": [None, *range(-9, 10)], "town": ["oslo", "lima", "rome", None]}
    cells |= {"colour": ["red", "green", "blue", None], "gene": ["AATC", "CGTA", "NRTN", "CCCC", None]}
    return pa.table({name: draw.choices(values, k=600) for name, values in cells.items()})


@pytest.mark.parametrize("classes", [["a", "b"], ["a", "b", "c"]])
@pytest.mark.parametrize(
    "method", ["auto", "competitive", "competitive --gate-hidden 3 --hierarchy 2", "cooperative", "tree"]
)
def test_mixtures_and_mixtures_of_them(method, classes, tmp_path):
    first = save(tmp_path, FIRST.replace("CLASSES", ", ".join(classes)), "first.rules")
    second = save(tmp_path, SECOND.replace("CLASSES", ", ".join(reversed(classes))), "second.rules")
    table, inner, outer = mixed_rows(), tmp_path / "inner.kbann", tmp_path / "outer.kbann"
    # Each expert is right in its own part of the table, and in a third part both tend to be wrong.
    rows = zip(table["colour"].to_pylist(), predict(first, table)[0], predict(second, table)[0], strict=True)
    labels = [
        {"red": one or "a", "green": other or "b"}.get(colour, classes[-1] if other == "a" else "a")
        for colour, one, other in rows
    ]
    data = write_csv(tmp_path / "labelled.csv", table.append_column("y", [labels]))
    kbann("integrate", first, second, "--data", data, "--method", *method.split(), "-o", inner)
    assert_agrees(inner, table)
    kbann("integrate", second, inner, "mlp:3", "--data", data, "--method", *method.split(), "-o", outer)
    assert_agrees(outer, table)


@pytest.mark.parametrize("flags", ["", "--recipe network", "--max-rate b=0.2", "--recipe plain --class-weight a=4"])
def test_the_policy(flags, tmp_path):
    source = """
        input x, z: number. output y: {a, b, c} default c.
        fixed y = a if x > 8. fixed y = a if z > 7 and x < 0. fixed y = b if z > 7 and x >= 0. y = b if z < -7.
    """
    theory, table, model = save(tmp_path, source), mixed_rows().select(["x", "z"]), tmp_path / "model.kbann"
    data = write_csv(tmp_path / "labelled.csv", table.append_column("y", [random.Random(0).choices("abcccc", k=600)]))
    kbann("train", theory, data, "-o", model, *flags.split())
    answers = assert_agrees(model, table)
    assert {answer for answer, z in zip(answers, table["z"].to_pylist(), strict=True) if z == 9} == {"a", "b"}


def test_the_default_model_on_more_rows_than_one_block(tmp_path):
    model = tmp_path / "model.kbann"
    kbann("train", ROOT / "theories/financial-expert-1.rules", ROOT / "examples/data/financial-train.csv", "-o", model)
    table = pa.csv.read_csv(ROOT / "examples/data/financial-test.csv")
    assert_agrees(model, pa.concat_tables([table] * 11).slice(3))


def test_the_manual_s_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kbann("export", ROOT / "theories/financial.rules", "--to", "onnx", "-o", "model.onnx")
    names = {}
    exec((ROOT / "docs/export.md").read_text().split("```python")[1].split("```")[0], names)
    assert (list(names["answers"]), names["probabilities"].tolist()) == (["true"], [[0, 1]])


def test_a_network_of_many_rules(tmp_path):
    source, table = hard_cases.many_rules()
    kbann("compile", save(tmp_path, source), "-o", tmp_path / "model.kbann")
    assert len(set(assert_agrees(tmp_path / "model.kbann", table))) > 1


def test_inputs_and_outputs_have_the_declared_names_and_shapes(tmp_path):
    source = "input _0: number. input probabilities: bool. input c: {a, b}. input s: dna[-2..3]. output y: {u, v, w}."
    model = session(save(tmp_path, source))
    assert [(own.name, own.type, own.shape) for own in model.get_inputs() + model.get_outputs()] == [
        ("_0", "tensor(double)", ["N"]),
        ("probabilities", "tensor(double)", ["N"]),
        ("c", "tensor(string)", ["N"]),
        ("s", "tensor(uint8)", ["N", 5]),
        ("y", "tensor(string)", ["N"]),
        ("__probabilities", "tensor(float)", ["N", 3]),
    ]


def test_a_row_with_a_wrong_value_gets_no_answer(tmp_path):
    source = 'input b: bool. input c: {u, v}. input s: dna[1..2]. output y: bool. y if b or c = u or s[1] = "A".'
    rows = [(1, "u", "AA"), (2, "u", "AA"), (1, "w", "AA"), (1, "u", "A!"), (1, "u", "A"), (1, "?", "?")]
    table = pa.Table.from_pylist([dict(zip("bcs", row, strict=True)) for row in rows])
    answers, probabilities = run(session(save(tmp_path, source)), table)
    assert list(answers) == ["true", "", "", "", "", "true"]
    assert list(probabilities.sum(axis=1)) == [1, 0, 0, 0, 0, 1]
