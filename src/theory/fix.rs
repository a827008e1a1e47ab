//! Applies the safe fixes of a text's diagnostics, again and again until none is left.

use std::collections::BTreeMap;

use super::Checked;
use crate::theory::diagnostic::{Diagnostic, Edit, Source, Span};

/// Far more than any text needs, so that two fixes that undid each other could not hang.
const MAX_PASSES: usize = 100;

/// A text with its safe fixes applied.
#[derive(Clone, Debug)]
pub struct Fixed {
    /// The text afterwards.
    pub source: Source,
    /// How many diagnostics were fixed.
    pub count: usize,
}

/// Fixes what can be fixed without guessing, such as other languages' spellings and missing full stops.
pub fn fix(mut source: Source) -> Fixed {
    let mut count = 0;
    for _ in 0..MAX_PASSES {
        let (edits, fixed) = compatible_fixes(Checked::new(source.clone()).diagnostics);
        if fixed == 0 {
            break;
        }
        let edits: Vec<Edit> =
            edits.into_iter().map(|((start, end), text)| Edit { span: Span { start, end }, text }).collect();
        source = Source::new(source.name(), Edit::apply(source.text(), &edits));
        count += fixed;
    }
    Fixed { source, count }
}

/// The edits of as many fixes as keep clear of one another, and how many those are. The rest wait for the next pass.
fn compatible_fixes(diagnostics: Vec<Diagnostic>) -> (BTreeMap<(u32, u32), String>, usize) {
    let mut edits = BTreeMap::new();
    let mut count = 0;
    for fix in diagnostics.into_iter().map(|diagnostic| diagnostic.fix).filter(|fix| !fix.is_empty()) {
        let clashes = |Edit { span, .. }: &Edit| {
            let before = edits.range(..(span.end, 0)).next_back();
            edits.contains_key(&(span.start, span.end)) || before.is_some_and(|(&(_, end), _)| end > span.start)
        };
        if !fix.iter().any(clashes) {
            edits.extend(fix.into_iter().map(|edit| ((edit.span.start, edit.span.end), edit.text)));
            count += 1;
        }
    }
    (edits, count)
}
