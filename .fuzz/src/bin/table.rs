//! Any bytes as a table, read in each way that the commands read one. The last byte chooses the flags.
//!
//! Parquet and workbooks are left out: libraries parse those.

#![no_main]

use std::sync::LazyLock;

use kbann::model::Expert;
use kbann::present::{Extras, write_predictions};
use kbann::table::{self, Decimal, ReadOptions, TableError};
use kbann::theory::Theory;

const THEORY: &str = "
    input x: number missing {-999}.
    input b: bool.
    input c: {red or r, \"dark blue\", 3, ..}.
    input s: dna[-2..2].
    output y: {yes, no} default no.
    y = yes if x > 1 and b or c = red or s[-1] = \"AY\".";

const FASTA_THEORY: &str = "input s: dna[-2..2]. output y: bool. y if s[1] = \"G\".";

static EXPERTS: LazyLock<[Expert; 2]> =
    LazyLock::new(|| [THEORY, FASTA_THEORY].map(|text| Theory::parse("fuzz.rules", text).unwrap().into()));

fn word(error: TableError) {
    let _ = (error.to_string(), error.help());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&flags, bytes)) = bytes.split_last() else { return };
    let flag = |bit: u8| (flags ^ b'\n') >> bit & 1 == 1;
    let options = ReadOptions {
        columns: flag(7).then(|| ["x", "b", "c", "s", "y"].map(String::from).into()),
        separator: flag(6).then_some(b';'),
        decimal: flag(5).then_some(Decimal::Comma),
        group: flag(4).then(|| "c".into()),
        label: flag(1).then(|| "y".into()),
        ..ReadOptions::default()
    };
    let is_fasta = bytes.starts_with(b">");
    let (expert, kept) = (&EXPERTS[usize::from(is_fasta)], if is_fasta { ["id", "s"] } else { ["c", "x"] });
    let schema = expert.schema();
    let labelled = table::read_examples(bytes, schema, &options).map(|(examples, _)| examples.rows()).map_err(word);
    let keeping = ReadOptions { keep: kept.map(String::from).into(), ..options.clone() };
    let predicted = write_predictions(expert, bytes, &keeping, &Extras::default(), &mut Vec::new());
    if let (Ok(labelled), Ok(predicted)) = (labelled, predicted) {
        assert!(labelled <= predicted.rows, "no row is lost");
    }
    let _ = table::audit(bytes, schema, &options).map_err(word);
    if let Some(draft) = table::infer_schema(bytes, &options).map_err(word).ok().and_then(|found| found.draft()) {
        Theory::parse("draft.rules", draft).expect("what `init` writes is sound");
    }
});
