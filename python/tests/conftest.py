"""The tests run against an installed wheel, on the project's own theories and tables."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import kbann

ROOT = Path(__file__).resolve().parents[2]
LABEL = "invest_stocks"


def split(name):
    table = pd.read_csv(ROOT / "examples" / "data" / f"financial-{name}.csv")
    return table.drop(columns=LABEL), table[LABEL]


@pytest.fixture(scope="session")
def train():
    return split("train")


@pytest.fixture(scope="session")
def test():
    return split("test")


@pytest.fixture(scope="session")
def advisor():
    """The rules that labelled the financial tables."""
    return kbann.Theory.load(ROOT / "theories" / "financial.rules")


@pytest.fixture(scope="session")
def rough():
    """The same rules with four wrong numbers."""
    return kbann.Theory.load(ROOT / "theories" / "financial-wrong-constants.rules")


@pytest.fixture(scope="session")
def trained(rough, train):
    return kbann.KbannClassifier(rough, recipe="network").fit(*train)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The working folder, with copies of the theories and the tables."""
    for folder in ["theories", "examples/data"]:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def program():
    return Path(sys.executable).with_name("kbann")


@pytest.fixture
def command(program, scratch):
    """Runs the installed `kbann`, and gives what it prints."""
    return lambda line: subprocess.run([program, *line.split()], check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="session")
def python():
    """Runs code in a process of its own, and gives what it prints. The limit only turns a hang into a failure."""

    def run(code, *arguments):
        words = [sys.executable, "-c", code, *map(str, arguments)]
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, timeout=600).stdout

    return run


@pytest.fixture
def run_page(scratch):
    """Runs the Python blocks of a page of the manual, in order, and gives the names that they leave."""

    def run(page):
        names = {"__name__": "__main__"}
        for block in re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE):
            exec(compile(block, page, "exec"), names)
        return names

    return run
