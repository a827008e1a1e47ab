//! Any bytes as a table, read in each way that the commands read one. The last byte chooses the flags.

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

static EXPERT: LazyLock<Expert> = LazyLock::new(|| Theory::parse("fuzz.rules", THEORY).unwrap().into());

fn word(error: TableError) {
    let _ = (error.to_string(), error.help());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&flags, bytes)) = bytes.split_last() else { return };
    let flag = |bit: u8| flags >> bit & 1 == 1;
    let options = ReadOptions {
        columns: flag(7).then(|| ["x", "b", "c", "s", "y"].map(String::from).into()),
        separator: flag(6).then_some(b';'),
        decimal: flag(5).then_some(Decimal::Comma),
        group: flag(4).then(|| "c".into()),
        label: flag(1).then(|| "y".into()),
        ..ReadOptions::default()
    };
    let schema = EXPERT.schema();
    let labelled = table::read_examples(bytes, schema, &options).map(|(examples, _)| examples.rows()).map_err(word);
    let keeping = ReadOptions { keep: vec!["c".into(), "x".into()], ..options.clone() };
    let predicted = write_predictions(&EXPERT, bytes, &keeping, &Extras::default(), &mut Vec::new());
    if let (Ok(labelled), Ok(predicted)) = (labelled, predicted) {
        assert!(labelled <= predicted.rows, "no row is lost");
    }
    let _ = table::audit(bytes, schema, &options).map_err(word);
    if let Some(draft) = table::survey(bytes, &options).map_err(word).ok().and_then(|survey| survey.draft()) {
        Theory::parse("draft.rules", draft).expect("what `init` writes is sound");
    }
});
