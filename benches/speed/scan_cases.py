"""Scanning a genome, on both strands."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import theories
from measure import KBANN, SCRATCH, command_line, driver, peer, require, run
from network_cases import DNA, MODEL
from report import Row, Target

BASES = 100_000_000
HITS = SCRATCH / "hits.bed"


def genome() -> Path:
    """One record of random bases, 80 to a line."""
    path = SCRATCH / "genome.fa"
    if not path.exists():
        lines = np.full((BASES // 80, 81), ord("\n"), np.uint8)
        lines[:, :80] = np.frombuffer(b"ACGT", np.uint8)[
            np.random.default_rng(0).integers(4, size=(len(lines), 80), dtype=np.uint8)
        ]
        path.write_bytes(b">random\n" + lines.tobytes())
    return path


def hits() -> int:
    return HITS.read_bytes().count(b"\n")


def motif() -> Iterator[Row]:
    letters, needed = "TGTGATCTAGATCACT", 14
    statements = [
        f"input s: dna[1..{len(letters)}]",
        "output site: bool",
        f'site if matches(s[1], "{letters}") >= {needed}',
    ]
    own = command_line("scan", theories.saved("motif", statements), genome(), "-o", HITS)
    names = {"lightmotif": "in_lightmotif", "MOODS": "in_moods"}
    peers = {name: peer("motifs", job, fasta=genome(), motif=letters, needed=needed) for name, job in names.items()}
    for name, theirs in peers.items():
        require(theirs.report["hits"] == hits(), f"kbann finds {hits()} hits, and {name} {theirs.report['hits']}")
    yield Row("Scanning 100M bases for 16 letters with 2 mismatches", own, peers, Target(2))


def network() -> Iterator[Row]:
    options = ["--recipe", "plain", "--hidden", DNA.hidden, "--epochs", 2]
    run([KBANN, "train", DNA.theory(), DNA.table("train"), *options, "-o", MODEL])
    weights, level = SCRATCH / "weights.json", 0.99
    weights.write_text(json.dumps(driver("weights", MODEL).report))
    own = command_line("scan", MODEL, genome(), "--class", "EI", "--threshold", f"EI={level}", "-o", HITS)
    theirs = peer("onnx", "scan", weights=weights, fasta=genome(), level=level)
    found = theirs.report["hits"]
    require(found > 0 and abs(hits() - found) <= found / 1000, f"kbann finds {hits()} hits, and ONNX Runtime {found}")
    yield Row("Scanning 100M bases with a 240-24-3 network", own, {"ONNX Runtime": theirs}, Target(2))
