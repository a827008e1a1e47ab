"""Rules as they are written: answering from files and from memory, checking, and starting up."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

import tables
import theories
from measure import REPOSITORY, SCRATCH, Measurement, command_line, driver, peer, require
from report import Row, Target

FINANCIAL = REPOSITORY / "theories" / "financial.rules"
SPLICE = REPOSITORY / "theories" / "splice.rules"
OWN, THEIRS = SCRATCH / "own-answers", SCRATCH / "peer-answers"


def require_same_answers(name: str) -> None:
    """kbann quotes an empty cell that stands alone, and the peers do not."""
    same = OWN.read_bytes().replace(b'""', b"") == THEIRS.read_bytes()
    require(same, f"kbann's answers in {OWN} are not those of {name} in {THEIRS}")
    THEIRS.unlink()


def engines(job: str, query: str, data: Path) -> dict[str, Measurement]:
    measured = {}
    for name in ["Polars", "DuckDB"]:
        measured[name] = peer(name.lower(), job, query=query, data=data, output=THEIRS)
        require_same_answers(name)
    return measured


def csv_to_csv(work: str, theory: Path, data: Path, speed_up: float) -> Row:
    own = command_line("predict", theory, data, "-o", OWN)
    peers = engines("csv_to_csv", theory.stem, data)
    return Row(f"{work} ({data.stat().st_size / 1e6:.0f} MB)", own, peers, Target(speed_up, megabytes=100))


def financial() -> Iterator[Row]:
    yield csv_to_csv("Financial rules, 10M rows, CSV to CSV", FINANCIAL, tables.financial(10_000_000), 2)


def splice() -> Iterator[Row]:
    yield csv_to_csv("Splice rules, 2M sequences, CSV to CSV", SPLICE, tables.sequences(2_000_000), 3)


def claims() -> Iterator[Row]:
    yield csv_to_csv("Rules over dates and text, 10M rows, CSV to CSV", theories.claims(), tables.claims(10_000_000), 2)


def untidy() -> Iterator[Row]:
    for work, shape, rows in [
        ("2M rows with decimals", "decimal", 2_000_000),
        ("2M rows, every cell quoted, CRLF", "quoted", 2_000_000),
        ("2M rows, a tenth of the numbers missing", "missing", 2_000_000),
        ("2M rows with quoted commas and line breaks", "text", 2_000_000),
        ("20,000 rows of 1,000 columns", "wide", 20_000),
    ]:
        yield csv_to_csv(f"Financial rules, {work}", FINANCIAL, tables.untidy(shape, rows), 2)


def parquet() -> Iterator[Row]:
    """The files are written by Polars, as it writes them by default."""
    for work, theory, table in [
        ("Financial rules, 10M rows", FINANCIAL, tables.financial(10_000_000)),
        ("Splice rules, 2M sequences", SPLICE, tables.sequences(2_000_000)),
    ]:
        data = table.with_suffix(".parquet")
        if not data.exists():
            pl.read_csv(table).write_parquet(THEIRS)
            THEIRS.rename(data)
        for written, suffix in [("CSV", ".csv"), ("Parquet", ".parquet")]:
            ours, theirs = OWN.with_suffix(suffix), THEIRS.with_suffix(suffix)
            own = command_line("predict", theory, data, "-o", ours)
            peers = {"Polars": peer("polars", "from_parquet", query=theory.stem, data=data, output=theirs)}
            read = [pl.read_csv(path) if written == "CSV" else pl.read_parquet(path) for path in (ours, theirs)]
            require(read[0].equals(read[1]), f"kbann's answers in {ours} are not those of Polars in {theirs}")
            yield Row(f"{work}, Parquet to {written} ({data.stat().st_size / 1e6:.0f} MB)", own, peers, Target(1.5))


def columns() -> Iterator[Row]:
    data = tables.financial(10_000_000)
    own = driver("answer", FINANCIAL, data, OWN)
    by_hand = driver("answer-by-hand", FINANCIAL, data, THEIRS)
    require_same_answers("the hand-fused loop")
    peers = {"a hand-fused loop": by_hand} | engines("in_memory", "financial", data)
    yield Row("Financial rules, 10M rows in memory", own, peers, Target(1 / 1.2))


def many_rules() -> Iterator[Row]:
    data = tables.numbers(250_000, 20)
    own = driver("answer", theories.layered("thousand", theories.thousand_rules(20), 20), data, OWN)
    yield Row("1,000 rules, 250,000 rows in memory", own, engines("in_memory", "many_rules", data), Target(5))


def check() -> Iterator[Row]:
    for shape in theories.SHAPES:
        small, large = (command_line("check", theories.shaped(shape, rules)) for rules in (10_000, 100_000))
        work = f"`check`, 100,000 rules: {shape} ({large.seconds / small.seconds:.1f} times as long as 10,000)"
        yield Row(work, large, target=Target(seconds=min(2, 14 * small.seconds)))


def start_up() -> Iterator[Row]:
    own = command_line("predict", FINANCIAL, tables.financial(100))
    yield Row("Start-up to the answers for 100 rows", own, target=Target(seconds=0.01))
