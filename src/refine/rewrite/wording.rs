//! The source text of the conditions that moves add or rewrite. All others keep the text that their author gave them.

use crate::refine::graph::{Draft, DraftNode, InputTest, Logic, NodeId, NumericTest, Sides, Syntax};
use crate::theory::print::{self, name, number};
use crate::theory::schema::{Bases, Code, Field, InputId, Kind};
use crate::theory::{Comparison, Head, NumberId, Theory};

pub(super) fn rule(draft: &Draft, head: Head, body: NodeId) -> String {
    format!("{} if {}.", draft.original.theory.print_head(head), condition(draft, body, false))
}

/// An added condition or a simple written one, in brackets if it is a disjunction and stands `within_and`.
pub(super) fn condition(draft: &Draft, id: NodeId, within_and: bool) -> String {
    let (Some(gate), Syntax::Added) = (draft[id].gate(), draft[id].syntax) else {
        return antecedent(draft, &draft[id], draft[id].negated);
    };
    let list = |words: &dyn Fn(NodeId) -> String, operator| Vec::from_iter(draft.live(id).map(words)).join(operator);
    let is_denial =
        |member: NodeId| draft[member].negated && !antecedent(draft, &draft[member], false).starts_with("not ");
    match gate.members[..] {
        [only] => condition(draft, only, within_and),
        _ if !gate.any => list(&|member| condition(draft, member, true), " and "),
        _ if !within_and => list(&|member| condition(draft, member, false), " or "),
        // An exception reads best as one, unless that would need more `not`s than it saves.
        _ if draft.live(id).all(is_denial) => {
            format!("not ({})", list(&|it| antecedent(draft, &draft[it], false), " and "))
        }
        _ => format!("({})", condition(draft, id, false)),
    }
}

pub(super) fn antecedent(draft: &Draft, node: &DraftNode, negated: bool) -> String {
    let (theory, not) = (draft.original.theory, if negated { "not " } else { "" });
    let symbol = |comparison: Comparison| if negated { comparison.negated() } else { comparison }.symbol();
    match (&node.logic, node.syntax) {
        (_, Syntax::Name(predicate)) => format!("{not}{}", name(&theory[predicate].name)),
        (Logic::Test(InputTest::Missing(input)), _) => format!("{not}missing({})", theory.input_name(*input)),
        (Logic::Test(InputTest::Values { input, values }), _) => values_test(theory, *input, values, negated),
        (&Logic::Test(InputTest::Same(left, right)), _) => {
            format!("{} {} {}", theory.input_name(left), symbol(Comparison::Equal), theory.input_name(right))
        }
        (&Logic::Test(InputTest::Letter { input, offset, allowed }), _) => {
            let [position, letter] = motif(theory.schema().input(input), &[(offset, allowed)]);
            format!("{position} {} {letter}", symbol(Comparison::Equal))
        }
        (Logic::Threshold(threshold), _) => {
            let left = match threshold.sides {
                Sides::Formula(formula, _) => name(&theory[formula].name),
                _ => threshold.column().map(|input| theory.input_name(input)).unwrap_or_default(),
            };
            format!("{left} {} {}", symbol(threshold.comparison), linear_sum(added_terms(theory, threshold), true))
        }
        (Logic::Gate(_) | Logic::Opaque, _) => unreachable!("no move rewrites these"),
    }
}

/// A threshold's slope and offset, for [`linear_sum`].
pub(super) fn added_terms(theory: &Theory, threshold: &NumericTest) -> impl Iterator<Item = (f64, String)> {
    let slope = threshold.slope.map(|(slope, input)| (slope, theory.input_name(input)));
    slope.into_iter().chain((threshold.offset != 0.0).then(|| (threshold.offset, String::new())))
}

/// Numbers, each times a factor; an empty text stands for 1. Unless it `stands_alone`, the sum continues another.
pub(crate) fn linear_sum(terms: impl IntoIterator<Item = (f64, String)>, stands_alone: bool) -> String {
    let mut sum = String::new();
    for (factor, text) in terms {
        let signs = if stands_alone && sum.is_empty() { ["", "-"] } else { [" + ", " - "] };
        sum += signs[usize::from(factor < 0.0)];
        sum += &match factor.abs() {
            size if text.is_empty() => number(size),
            1.0 => text,
            size => format!("{} * {text}", number(size)),
        };
    }
    if stands_alone && sum.is_empty() { "0".to_owned() } else { sum }
}

/// A test for some of a category's values, by way of the others if that is shorter.
fn values_test(theory: &Theory, input: InputId, values: &[Code], negated: bool) -> String {
    let (field, subject) = (theory.schema().input(input), theory.input_name(input));
    let Kind::Category(category) = &field.kind else {
        return if (values == [1]) != negated { subject } else { format!("not {subject}") };
    };
    let total = category.values.len();
    let others: Vec<Code> = (0..total as Code).filter(|code| values.binary_search(code).is_err()).collect();
    let is_shorter = (others.len(), !negated) < (values.len(), negated);
    let uses_others = !category.open && !others.is_empty() && is_shorter || values.is_empty();
    let (values, negated) = if uses_others { (&others[..], !negated) } else { (values, negated) };
    let word = |&code: &Code| theory.compared_value(field, code);
    let (comparison, code) = match *values {
        [only] => (Comparison::Equal, only),
        [.., last] if category.ordered && usize::from(last) + 1 == values.len() => (Comparison::AtMost, last),
        [first, ..] if category.ordered && usize::from(first) + values.len() == total => (Comparison::AtLeast, first),
        _ => {
            let list = Vec::from_iter(values.iter().map(word)).join(", ");
            return format!("{subject} {}in {{{list}}}", if negated { "not " } else { "" });
        }
    };
    format!("{subject} {} {}", if negated { comparison.negated() } else { comparison }.symbol(), word(&code))
}

/// Where some letters of a sequence start, and the letters between quotes, with an `n` at each offset that has none.
pub(crate) fn motif(field: &Field, letters: &[(usize, Bases)]) -> [String; 2] {
    let (start, mut text) = (letters.first().map_or(0, |letter| letter.0), String::new());
    for &(offset, allowed) in letters {
        text.extend(std::iter::repeat_n('n', offset - start - text.len()).chain([allowed.letter()]));
    }
    [print::position(field, start as u32), format!("\"{text}\"")]
}

/// A written motif without its dropped letters, and as a count if it is loosened.
pub(super) fn edited_motif(draft: &Draft, id: NodeId, slack: usize) -> String {
    let (inputs, letters): (Vec<_>, Vec<_>) = (draft.live(id).map(|letter| match draft[letter].logic {
        Logic::Test(InputTest::Letter { input, offset, allowed }) => (input, (offset, allowed)),
        _ => unreachable!("a motif's members are letters"),
    }))
    .unzip();
    match (motif(draft.original.theory.schema().input(inputs[0]), &letters), slack) {
        ([position, text], 0) => format!("{position} = {text}"),
        ([position, text], _) => format!("matches({position}, {text}) >= {}", letters.len() - slack),
    }
}

/// A constant's new value, with the underscores or the trailing zero of the old one.
pub(super) fn constant(theory: &Theory, constant: NumberId, value: f64) -> String {
    if theory.is_date(constant) {
        return print::date(value);
    }
    let span = theory.span(constant);
    let (old, mut new) = (theory.source().slice(span), number(value));
    let decimals = |text: &str| text.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    if old.contains('_') && !new.contains(['.', 'e']) {
        let first = usize::from(value < 0.0) + 1;
        (first..new.len().saturating_sub(2)).rev().step_by(3).for_each(|at| new.insert(at, '_'));
    } else if old.ends_with('0') && !old.contains(['e', 'E']) && !new.contains('e') && decimals(&new) < decimals(old) {
        new = format!("{value:.*}", decimals(old));
    }
    // Two minus signs together would start a comment in another language.
    if value < 0.0 && theory.source().text()[..span.start as usize].ends_with('-') { format!("({new})") } else { new }
}

pub(super) fn added_default(draft: &Draft) -> Option<String> {
    Some(format!("default {}", print::listed(&draft.original.theory.schema().output.kind, draft.added_default?)))
}
