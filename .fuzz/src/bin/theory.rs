//! Any text as a theory: it is checked, mended and formatted, and if it is sound, put through every later phase.

#![no_main]

use std::sync::Arc;

use kbann::theory::diagnostic::{self, Source};
use kbann::model::Expert;
use kbann::model::network::Network;
use kbann::theory::{self, Checked, Theory};
use kbann::theory::syntax;
use kbann::{analysis, explain};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source = Source::new("fuzz.rules", String::from_utf8_lossy(bytes));
    let checked = Checked::new(source.clone()).with_lints(analysis::lint);
    let _ =
        (diagnostic::render(&source, &checked.diagnostics), diagnostic::to_json([(&source, &*checked.diagnostics)]));
    let formatted = syntax::format(&source);
    let Ok(theory) = checked.theory.map(Arc::new) else {
        theory::fix(source);
        return;
    };

    let formatted = Theory::parse("formatted", formatted.expect("a sound theory formats")).expect("and stays sound");
    assert_eq!(formatted.to_string(), theory.to_string(), "formatting keeps the meaning");
    let printed = Theory::parse("printed", theory.to_string()).expect("a printed theory is sound");
    explain::run_tests(&theory);

    let (rules, examples) = (Expert::from(theory.clone()), kbann_fuzz::examples(theory.schema()));
    assert_eq!(Expert::from(printed).answers(&examples.table), rules.answers(&examples.table));
    kbann_fuzz::exercise(&rules);
    if let Ok(network) = Network::compile(theory) {
        kbann_fuzz::exercise(&network.into());
    }
});
