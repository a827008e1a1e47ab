"""A motif with mismatches in lightmotif and in MOODS. The genome is in memory, and each core has a part of it."""

import multiprocessing
import os
from collections.abc import Callable
from pathlib import Path

import lightmotif
import MOODS.scan
import MOODS.tools

from measure import Report, fastest, serve

# Forked workers inherit it.
PARTS: list[str] = []


def lightmotif_hits(part: int, motif: str, needed: int) -> int:
    matrix = lightmotif.ScoringMatrix({base: [float(letter == base) for letter in motif] for base in "ACTGN"})
    striped = lightmotif.stripe(PARTS[part])
    scans = (lightmotif.scan(own, striped, threshold=needed - 0.5) for own in [matrix, matrix.reverse_complement()])
    return sum(len(list(hits)) for hits in scans)


def moods_hits(part: int, motif: str, needed: int) -> int:
    matrix = [[float(letter == base) for letter in motif] for base in "ACGT"]
    scanner = MOODS.scan.Scanner(7)
    scanner.set_motifs([matrix, MOODS.tools.reverse_complement(matrix)], MOODS.tools.flat_bg(4), [needed - 0.5] * 2)
    return sum(map(len, scanner.scan(PARTS[part])))


def timed(count: Callable[[int, str, int], int], fasta: str, motif: str, needed: int) -> Report:
    """Takes the fastest of several sizes of part."""
    bases, runs = Path(fasta).read_text().split("\n", 1)[1].replace("\n", ""), []
    cores = len(os.sched_getaffinity(0))
    for size in [len(bases) // cores + 1, 1 << 20]:
        PARTS[:] = [bases[start : start + size + len(motif) - 1] for start in range(0, len(bases), size)]
        jobs = [(part, motif, needed) for part in range(len(PARTS))]
        with multiprocessing.get_context("fork").Pool(cores) as pool:
            runs.append(fastest(lambda: sum(pool.starmap(count, jobs))))  # noqa: B023
    seconds, hits = min(runs)
    return {"seconds": seconds, "hits": hits}


def in_lightmotif(fasta: str, motif: str, needed: int) -> Report:
    return timed(lightmotif_hits, fasta, motif, needed)


def in_moods(fasta: str, motif: str, needed: int) -> Report:
    return timed(moods_hits, fasta, motif, needed)


if __name__ == "__main__":
    serve(in_lightmotif, in_moods)
