"""Scanning sequences."""

import gzip

import polars as pl
import pytest

import kbann

BOX = kbann.Theory('input s: dna[1..6]. output box: bool. let fit = matches(s[1], "TATAAT"). box if fit >= 6.')


def test_hits_come_as_columns_from_a_file_or_from_sequences(tmp_path):
    (tmp_path / "g.fa.gz").write_bytes(gzip.compress(b">one\nGGATT\nATACC\n>two\nTATAAT\n"))
    for source in [tmp_path / "g.fa.gz", str(tmp_path / "g.fa.gz"), {"one": "GGATTATACC", "two": "TATAAT"}]:
        scan = BOX.scan(source)
        assert pl.DataFrame(scan.hits).rows() == [("one", 2, 8, "true", 1.0, "-"), ("two", 0, 6, "true", 1.0, "+")]
        assert (scan["hits"], scan["bases"]) == (2, 16)


def test_the_best_window_classifies_sequences_of_any_length():
    best = BOX.scan(["CCTATAATCC", "CCTATGATCCGG"], best=True, score="fit", strand="+").hits
    assert [list(best[column]) for column in ["chrom", "name", "score"]] == [["0", "1"], ["true", "false"], [6, 5]]


def test_mistakes_are_named():
    with pytest.raises(kbann.DataError, match="base 2: `E` is not a base"):
        BOX.scan(["MEEP"])
    with pytest.raises(kbann.KbannError, match="a theory is certain"):
        BOX.scan(["TATAAT"], threshold=0.9)
    with pytest.raises(kbann.DataError, match="has a blank"):
        BOX.scan({"a b": "TATAAT"})


def test_both_strands_can_be_asked_for_by_name():
    assert list(BOX.scan(["TATAATCATTATA"], strand="both").hits["strand"]) == ["+", "-"]
