"""Graphviz draws exported diagrams without a complaint, and shows users' text as it was written."""

import re
import subprocess
from xml.etree import ElementTree

import pytest
from product import ROOT, kbann, name, random_case, save


def drawn_texts(expert):
    run = subprocess.run(
        ["dot", "-Tsvg"], input=kbann("export", expert, "--to", "dot"), capture_output=True, check=True
    )
    assert run.stderr == b""
    return [text.text for text in ElementTree.fromstring(run.stdout).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("seed", range(8))
def test_every_rule_of_a_random_theory_is_drawn(seed, tmp_path):
    source, _ = random_case(seed)
    texts = drawn_texts(save(tmp_path, source))
    drawn = {int(found[1]) for text in texts if (found := re.match(r"(?:\w+, )?line (\d+)", text))}
    lines = enumerate(source.splitlines(), 1)
    assert drawn == {number for number, line in lines if " if " in line and not line.startswith("let ")}


@pytest.mark.parametrize("text", ['a"]; b [label="c', "\\N \\l end\\", "<b>&amp;</b> {a|b}", "größe // 1"])
def test_names_stay_text(text, tmp_path):
    theory = save(tmp_path, f"input x: number. output y: bool. {name(text)} if x > 1. y if {name(text)}.")
    assert text in drawn_texts(theory)


def test_a_mixture_shows_each_expert_s_network_or_rules(tmp_path):
    first, second = ROOT / "theories/financial-expert-1.rules", tmp_path / "second.kbann"
    data = ROOT / "examples/data/financial-train.csv"
    kbann("train", ROOT / "theories/financial-expert-2.rules", data, "--recipe", "network", "-o", second)
    kbann("integrate", first, second, "--data", data, "--method", "tree", "-o", tmp_path / "both.kbann")
    assert {*drawn_texts(first), *drawn_texts(second), "invest_stocks (tree)"} <= set(
        drawn_texts(tmp_path / "both.kbann")
    )
