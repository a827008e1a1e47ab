"""Theories and models: errors, files, and the same results as the command line."""

import copy
import json
import os
import pickle
import threading
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import kbann

ROUGH = "theories/financial-wrong-constants.rules"
TRAIN = "examples/data/financial-train.csv"
TEST = "examples/data/financial-test.csv"


def test_an_error_carries_its_diagnostics():
    with pytest.raises(kbann.TheoryError) as caught:
        kbann.Theory("input glucose: number.\noutput risk: bool.\nrisk if glucoze > 126.", "risk.rules")
    for error in [caught.value, pickle.loads(pickle.dumps(caught.value))]:
        assert "risk.rules:3:9" in str(error) and "risk if glucoze > 126." in str(error)
        assert "\x1b" not in str(error)
        [found] = error.diagnostics
        assert (found["severity"], found["line"], found["column"]) == ("error", 3, 9)
        assert "glucose" in found["help"]


def test_check_gives_the_warnings(advisor):
    theory = kbann.Theory("input x: number. output y: bool. y if x > 2 and x < 1.")
    assert theory.check()["diagnostics"][0]["severity"] == "warning"
    assert "x > 2 and x < 1" in str(theory.check())
    assert advisor.check()["diagnostics"] == []


def test_text_and_paths_are_not_mistaken_for_each_other(advisor, train):
    with pytest.raises(kbann.KbannError, match=r"Theory.load\('a.rules'\)"):
        kbann.Theory("a.rules")
    with pytest.raises(kbann.KbannError, match=r"kbann.Theory\(text\)"):
        kbann.KbannClassifier(advisor.text).fit(*train)
    with pytest.raises(FileNotFoundError, match="absent.rules"):
        kbann.load("absent.rules")


def test_experts_are_values(advisor, trained, test):
    for expert in [advisor, trained.model_]:
        twin = pickle.loads(pickle.dumps(expert))
        assert type(twin) is type(expert) and twin == expert == copy.deepcopy(expert) and hash(twin) == hash(expert)
        np.testing.assert_array_equal(twin.predict_proba(test[0]), expert.predict_proba(test[0]))
    assert advisor != trained.model_


def test_files_are_read_and_written(scratch, advisor, trained):
    advisor.save("copy.rules")
    trained.save("model.kbann")
    Path("wide.rules").write_text(advisor.text, encoding="utf-16")
    assert kbann.load("copy.rules") == kbann.load("wide.rules") == advisor
    assert kbann.load("model.kbann") == trained.model_

    with pytest.raises(kbann.KbannError, match="end its name in `.kbann`"):
        trained.save("copy.rules")
    assert kbann.load("copy.rules") == advisor
    with pytest.raises(FileNotFoundError, match="nowhere"):
        trained.save("nowhere/model.kbann")
    with pytest.raises(kbann.KbannError, match="is not a theory"):
        kbann.Theory.load("model.kbann")
    Path("model.kbann").write_bytes(Path("model.kbann").read_bytes()[:-50])
    with pytest.raises(kbann.ModelFileError, match="model.kbann: this model file is damaged"):
        kbann.load("model.kbann")


def test_saving_spares_what_the_command_spares(scratch, advisor, trained):
    os.mkfifo("pipe")
    writer = threading.Thread(target=advisor.save, args=["pipe"])
    writer.start()
    assert Path("pipe").read_text() == advisor.text and Path("pipe").is_fifo()
    writer.join()

    advisor.save("signed")
    with pytest.raises(kbann.KbannError, match="it holds a theory"):
        trained.save("signed")
    os.chmod("signed", 0o444)
    with pytest.raises(PermissionError, match="read-only"):
        advisor.save("signed")
    with pytest.raises(IsADirectoryError):
        advisor.save("theories")


def test_saving_to_standard_output_follows_what_was_printed(python):
    assert (
        python("import kbann; print('#'); kbann.Theory('output y: bool.').save('/dev/stdout')") == "#\noutput y: bool."
    )


@pytest.mark.parametrize(
    ("flags", "parameters"),
    [
        ("", {}),
        (
            "--daid --seed 7 --class-weight true=3 --group dependents",
            {"daid": True, "random_state": 7, "class_weight": {True: 3}},
        ),
        ("--recipe plain --hidden 3 --batch 8 --epochs 2", {"recipe": "plain", "hidden": 3, "batch": 8, "epochs": 2}),
    ],
)
def test_the_command_and_python_make_the_same_model_file(command, train, test, flags, parameters):
    printed = command(f"train {ROUGH} {TRAIN} -o command.kbann {flags}")
    groups = train[0]["dependents"] if "--group" in flags else None
    classifier = kbann.KbannClassifier(ROUGH, **parameters).fit(*train, groups=groups)
    classifier.save("python.kbann")
    assert Path("python.kbann").read_bytes() == Path("command.kbann").read_bytes()
    assert classifier.summary_.text == printed

    command(f"predict python.kbann {TEST} --proba -o answers.csv")
    answers, loaded = pd.read_csv("answers.csv"), kbann.KbannClassifier.load("command.kbann")
    np.testing.assert_array_equal(loaded.predict(test[0]), answers["invest_stocks"])
    np.testing.assert_allclose(loaded.predict_proba(test[0]), answers[["p_false", "p_true"]], atol=1e-6)


def test_figures_are_the_command_s(command, train):
    theory, (X, y) = kbann.Theory.load(ROUGH), train
    for line, figures in {
        f"eval {ROUGH} {TRAIN}": theory.evaluate(X, y),
        f"diagnose {ROUGH} {TRAIN}": theory.diagnose(pd.read_csv(TRAIN)),
        f"explain {ROUGH} {TRAIN} --row 5": theory.explain(X, 4),
        f"explain {ROUGH} {TRAIN} --row {len(X)}": theory.explain(X, -1),
        f"refine {ROUGH} {TRAIN} -o refined": theory.refine(X, y),
        f"refine {ROUGH} {TRAIN} --as-score -o score": theory.refine(X, y, as_score=True),
    }.items():
        assert figures.text == command(line)
        assert figures.data == json.loads(command(f"{line} --format json"))
    with pytest.raises(IndexError, match="there is no row 300"):
        theory.explain(X, 300)
    with pytest.raises(kbann.DataError, match="pass the labels as `y`"):
        theory.diagnose(X)


def test_the_author_limits_the_edits_and_applies_one_finding(rough, train):
    assert len(rough.refine(*train, max_edits=1)["changes"]) == 1
    assert {change["kind"] for change in rough.refine(*train, only=["constant"])["changes"]} <= {"constant"}
    diagnosis = rough.diagnose(*train)
    first = diagnosis["findings"][0]
    assert diagnosis.apply(1).diagnose(*train)["errors"] == diagnosis["errors"] - first["fixes"] + first["breaks"]
    with pytest.raises(IndexError, match="there is no finding 99"):
        diagnosis.apply(99)
    with pytest.raises(kbann.KbannError, match="`only`: `cuts` is no kind of edit"):
        rough.refine(*train, only=["cuts"])


def test_refining_gives_better_rules(rough, trained, train, test):
    before = rough.evaluate(*test)["accuracy"]
    for expert in [rough, trained.model_]:
        refined = expert.refine(*train).theory
        assert isinstance(refined, kbann.Theory) and refined.evaluate(*test)["accuracy"] > before + 0.03


def test_exports_are_the_command_s(command, trained, test):
    theory = kbann.Theory.load(ROUGH)
    trained.save("model.kbann")
    assert theory.to_sql() == command(f"export {ROUGH} --to sql")
    assert theory.to_sql("sqlite", table="t", keep="id") == command(
        f"export {ROUGH} --to sql --dialect sqlite --table t --keep id"
    )
    assert kbann.load("model.kbann").to_dot() == command("export model.kbann --to dot")
    assert kbann.load("model.kbann").show().text == command("show model.kbann")
    command("export model.kbann --to onnx -o model.onnx")
    assert trained.model_.to_onnx() == Path("model.onnx").read_bytes()
    command(f"report {ROUGH} {TEST} -o report.html")
    assert theory.report(*test, data_name="financial-test.csv") == Path("report.html").read_text()
    with pytest.raises(kbann.KbannError, match="`dialect` is one of .*'spark'"):
        theory.to_sql("oracle")


def test_a_theory_draws_itself():
    theory = kbann.Theory("input x: number. output y: bool. y if `<b>&`. `<b>&` if x > 1.")
    picture = ElementTree.fromstring(theory._repr_svg_())
    assert picture.tag == "{http://www.w3.org/2000/svg}svg"
    assert "<b>&" in "".join(picture.itertext())


def test_evaluate_takes_weights_groups_a_score_and_a_goal():
    theory = kbann.Theory("input x: number. output y: bool. let double = 2 * x. y if x > 5.")
    table = {"x": [7, 9, 1, 8, 2], "y": [True, True, True, False, False], "site": ["c", "a", "a", "b", None]}
    figures = theory.evaluate(table, sample_weight=[0, 3, 1, 1, 1], by="site", score="double", min_recall={True: 0.9})
    assert (figures["sensitivity"], figures["auc"], figures["goals"][0]["met"]) == (0.75, 0.75, False)
    assert [(group["group"], group["rows"]) for group in figures["groups"]] == [("a", 2), ("b", 1), (None, 1)]


def test_soft_rules_answer_as_the_rules_do_and_rank_by_the_margin():
    theory = kbann.Theory("input x: number. output y: bool. y if x > 5.")
    rows = {"x": np.arange(11.0)}
    soft = theory.soften(rows)
    assert list(soft.predict(rows)) == list(theory.predict(rows))
    assert (np.diff(soft.predict_proba(rows)[:, 1]) > 0).all()
    with pytest.raises(kbann.KbannError, match="no rows"):
        theory.soften({"x": np.arange(0.0)})
