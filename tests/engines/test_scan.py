"""`scan` against a regular expression, and its BED against bedtools."""

import os
import random
import re
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest
from product import CASES, ROOT, kbann, predict, save, write_csv

IUPAC = {"A": "A", "C": "C", "G": "G", "T": "T", "R": "[AG]", "Y": "[CT]", "W": "[AT]", "B": "[CGT]", "N": "."}


def reverse_complement(bases):
    return bases[::-1].translate(str.maketrans("ACGTacgt", "TGCAtgca"))


def random_genome(draw, path, longest):
    def part():
        return "".join(draw.choices(draw.choice(["ACGT", "ACGT", "acgt", "N"]), k=draw.randint(1, 2000)))

    records = {f"chr{index}": "".join(part() for _ in range(draw.randint(1, longest // 1000))) for index in range(4)}
    width = draw.choice([1, 59, 60, 80, 10**6])
    with path.open("w") as file:
        for name, bases in records.items():
            print(
                f">{name} made up", *(bases[at : at + width] for at in range(0, len(bases), width)), sep="\n", file=file
            )
    return records


@pytest.mark.parametrize("seed", range(CASES // 3))
def test_hits_are_a_regular_expression_s(seed, tmp_path):
    draw = random.Random(seed)
    records = random_genome(draw, tmp_path / "genome.fa", 150_000)
    gap = "N" * draw.choice([0, 0, 3, 70, 700])
    motif = draw.choice("ACGT") + "".join(draw.choices(list(IUPAC), k=draw.randint(1, 3))) + gap + draw.choice("ACGT")
    theory = save(tmp_path, f'input s: dna[1..{len(motif)}]. output site: bool. site if s[1] = "{motif}".')
    pattern, expected = re.compile(f"(?={''.join(IUPAC[letter] for letter in motif)})", re.IGNORECASE), []
    for name, bases in records.items():
        starts = [(found.start(), "+") for found in pattern.finditer(bases)]
        starts += [
            (len(bases) - len(motif) - found.start(), "-") for found in pattern.finditer(reverse_complement(bases))
        ]
        expected += [f"{name}\t{start}\t{start + len(motif)}\ttrue\t1\t{strand}" for start, strand in sorted(starts)]
    assert expected
    assert kbann("scan", theory, tmp_path / "genome.fa").decode().splitlines() == expected


def test_bedtools_gives_back_the_windows_that_were_scored(tmp_path):
    draw = random.Random(0)
    random_genome(draw, tmp_path / "genome.fa", 50_000)
    rows = ["".join(draw.choices("ACGT", k=57)) for _ in range(100)]
    rows = [row[:14] + "TTGAC" + row[19:] if index % 2 else row for index, row in enumerate(rows)]
    data = write_csv(tmp_path / "data.csv", pa.table({"sequence": rows, "class": ["-", "+"] * 50}))
    kbann("train", ROOT / "theories/promoters.rules", data, "--recipe", "network", "-o", tmp_path / "m.kbann")
    kbann("scan", tmp_path / "m.kbann", tmp_path / "genome.fa", "-o", tmp_path / "hits.bed")
    command = ["bedtools", "getfasta", "-s", "-tab", "-fi", "genome.fa", "-bed", "hits.bed"]
    windows = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()[1::2]
    hits = [line.split("\t") for line in (tmp_path / "hits.bed").read_text().splitlines()]
    answers, probabilities = predict(tmp_path / "m.kbann", pa.table({"sequence": windows}))
    assert {hit[5] for hit in hits} == {"+", "-"}
    assert answers == [hit[3] for hit in hits]
    assert [row[0] for row in probabilities] == pytest.approx([float(hit[4]) for hit in hits], abs=1e-4)


def test_the_manual_scans_a_genome_as_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "theories").symlink_to(ROOT / "theories")
    (tmp_path / "promoters.csv").symlink_to(Path(os.environ["KBANN_DATA"], "promoters.csv"))
    (tmp_path / "NC_008253.fna.gz").symlink_to("/usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz")
    (block,) = re.findall(r"^```console,genome(\n.*?)^```", (ROOT / "docs/scanning.md").read_text(), re.S | re.M)
    for line, *shown in map(str.splitlines, block.split("\n$ kbann ")[1:]):
        printed = kbann(*line.split()).decode()
        assert set(shown) - {"", "..."} <= set(printed.splitlines()), printed
