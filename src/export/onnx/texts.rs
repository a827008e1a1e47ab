//! Tests of a text, as regular expressions that allow for letter case and for blanks at the ends.

use super::builder::Tensor;
use super::categories::{self, BLANKS};
use super::proto::{Attribute, Element};
use crate::export::ExportError;
use crate::export::folding::{self, LONGEST_PATTERN};
use crate::model::Expert;
use crate::theory::Condition;
use crate::theory::schema::{Category, Placement, Value, fold_value, is_blank};

/// Some character that is not one of [`BLANKS`].
const NOT_BLANK: &str = r"[^\pZ\t-\r\x85\x{200b}\x{feff}]";

/// A line that is 1 where a text is missing.
pub(super) fn missing<'b>(texts: Tensor<'b>, marks: &[Value]) -> Result<Tensor<'b>, ExportError> {
    let any = Category { values: Vec::new(), open: true, ordered: false };
    Ok(categories::read(texts, &any, marks)?.0.indicate("Equal", 1.0))
}

/// Refuses an expert whose rules, or whose members' rules, look for a part that is too long.
pub(super) fn check(expert: &Expert) -> Result<(), ExportError> {
    for (_, condition) in expert.theory().conditions() {
        if let Condition::Text { placement, parts, .. } = condition {
            patterns(*placement, &Vec::from_iter(parts.iter().map(|part| fold_value(part))))?;
        }
    }
    expert.members().iter().try_for_each(|member| check(&member.expert))
}

/// Regular expressions, one of which matches a text just where it has one of some folded parts in a place.
fn patterns(placement: Placement, parts: &[String]) -> Result<Vec<String>, ExportError> {
    let ([at_start, at_end], mut unions) = (placement.anchors(), Vec::<String>::new());
    for part in parts.iter().flat_map(|part| folding::with_whole_characters(part, placement.anchors())) {
        let inner = folding::pattern(&folding::key(&part)).ok_or_else(|| ExportError::LongValue(part.clone()))?;
        let before = match at_start {
            true => BLANKS.to_owned(),
            false if part.starts_with(is_blank) => format!(".*{NOT_BLANK}.*"),
            false => ".*".to_owned(),
        };
        let after = match at_end {
            true => BLANKS.to_owned(),
            false if part.ends_with(is_blank) => format!(".*{NOT_BLANK}.*"),
            // An accent that follows would make the last letter another.
            false => r"(?:[^\x{300}-\x{36f}].*)?".to_owned(),
        };
        let pattern = format!("{before}{inner}{after}");
        match unions.last_mut().filter(|union| union.len() + pattern.len() < LONGEST_PATTERN / 4) {
            Some(union) => union.extend(["|", &pattern]),
            None => unions.push(format!("(?s){pattern}")),
        }
    }
    Ok(unions)
}

/// A line of truths: 1 where a text has one of the parts, 0 where the text is missing, and -1 elsewhere.
pub(super) fn truths<'b>(texts: Tensor<'b>, missing: Tensor<'b>, placement: Placement, parts: &[String]) -> Tensor<'b> {
    let patterns = patterns(placement, parts).expect("the expert has been checked");
    let matches = patterns.iter().map(|pattern| {
        texts.builder.node("RegexFullMatch", &[texts], vec![Attribute::string("pattern", pattern)], Element::Bool)
    });
    let holds = matches.reduce(|one, other| one.test("Or", other)).expect("a test looks for something");
    (holds.cast(Element::Float).reshape(&[1, -1]) * 2.0 - 1.0) * missing.complement()
}
