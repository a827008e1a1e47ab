"""Opens reports in headless Chromium: they ask the network for nothing, keep users' text as text, and show."""

import csv
import itertools
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
KBANN = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug/kbann"
TRAIN, TEST = (ROOT / f"examples/data/financial-{name}.csv" for name in ("train", "test"))

# Each would add an element with the id `injected` if it were taken for markup.
PREDICATE = "</title></text></svg><img id=injected src=a.png>"
COLUMN = "</style><script id=injected>document.title=1</script>"
CLASS = "'><b id=injected>&amp;"
FILE = '"><i id=injected>'


def kbann(folder, *arguments):
    subprocess.run([KBANN, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser, tmp_path):
    """Makes and opens a report, and checks what must hold of every one."""
    page, requests, complaints = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))

    def open_report(expert, data, sections, *flags):
        kbann(tmp_path, "report", expert, data, *flags, "-o", "report.html")
        address = (tmp_path / "report.html").as_uri()
        requests.clear()
        page.goto(address)
        assert (requests, complaints) == ([address], [])
        assert page.locator("script, img, link, iframe, #injected").count() == 0
        assert [section.get_attribute("id") for section in page.locator("section").all()] == sections.split()
        for part in page.locator("section, svg[role=img]").all():
            # The effect of an input with few values is a low chart.
            least = 35 if part.evaluate("part => part.matches('#effects svg')") else 40
            assert part.is_visible() and part.bounding_box()["height"] > least
        for width in (400, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
        return page

    yield open_report
    page.close()


def test_a_trained_model_shows_and_prints(open_report, tmp_path):
    kbann(tmp_path, "train", ROOT / "theories/financial-expert-1.rules", TRAIN, "-o", "m.kbann")
    page = open_report("m.kbann", TEST, "verdict answers curves effects rules findings")
    assert "clearly better than the rules" in page.locator("#verdict h2").inner_text()
    cells = page.locator(".matrix tbody td").all_inner_texts()
    assert sum(int(cell) for cell in cells) == 1000
    assert page.locator("#curves .chart").count() == 4
    for chart in page.locator("#curves .chart").all():
        frame = chart.bounding_box()
        for mark in chart.locator("polyline, circle, path").all():
            box = mark.bounding_box()
            assert frame["x"] <= box["x"] <= frame["x"] + frame["width"] - box["width"]
            assert frame["y"] <= box["y"] <= frame["y"] + frame["height"] - box["height"]
    assert not page.locator(".signature").is_visible()
    page.emulate_media(media="print")
    assert page.locator(".signature").is_visible()


def test_the_policy_stops_what_a_page_might_ask_for(open_report):
    page = open_report(ROOT / "theories/financial.rules", TEST, "verdict answers curves rules findings")
    blocked = page.evaluate(
        """() => new Promise(resolve => {
            const image = new Image();
            [image.onload, image.onerror] = [() => resolve(false), () => resolve(true)];
            image.src = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='1' height='1'/>";
        })"""
    )
    assert blocked


def test_hostile_names_stay_text(open_report, tmp_path):
    theory, data, model = (FILE + ending for ending in (".rules", ".csv", ".kbann"))
    (tmp_path / theory).write_text(
        f'input `{COLUMN}`: dna[1..4]. input vendor: bool. output y: {{"{CLASS}", no}} default no.\n'
        f'y = "{CLASS}" if `{PREDICATE}`. # {PREDICATE}\n'
        f'`{PREDICATE}` if `{COLUMN}`[1] = "A" and vendor. # {COLUMN}\n'
    )
    with (tmp_path / data).open("w", newline="") as file:
        sequences = enumerate(map("".join, itertools.product("ACGT", repeat=4)))
        rows = ([sequence, row % 2, CLASS if sequence[0] == "A" else "no"] for row, sequence in sequences)
        csv.writer(file).writerows([[COLUMN, "vendor", "y"], *rows])
    kbann(tmp_path, "train", theory, data, "-o", model)
    kbann(tmp_path, "integrate", theory, model, "--data", data, "-o", "mixture.kbann")
    for expert, middle in (
        (model, "effects rules findings sequence"),
        ("mixture.kbann", "experts effects rules findings sequence"),
    ):
        page = open_report(expert, data, f"verdict answers curves groups {middle}", "--by", "y")
        text = page.locator("body").inner_text()
        assert all(name in text for name in (PREDICATE, COLUMN, CLASS, FILE))
        assert page.title() == f"Report on {expert}"
        assert page.locator(".findings mark").count() > 0
        assert max(letter.bounding_box()["height"] for letter in page.locator(".logo use").all()) > 50
