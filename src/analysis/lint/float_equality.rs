//! `=` and `!=` on arithmetic that rounds: in floats, 0.1 + 0.2 is not 0.3.

use std::collections::{BTreeMap, HashSet};

use crate::theory::builtins::Precision;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::theory::schema::InputId;
use crate::theory::{Arithmetic, Comparison, Condition, Node, Number, NumberId, Theory};

/// Above the rounding of sums in the hundreds of millions, and below what tables record.
const TOLERANCE: &str = "1e-6";

/// The longest comparison that a message rewrites.
const LONGEST_CURE: usize = 100;

/// How a float stands to the number that decimal arithmetic would give.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Accuracy {
    Exact,
    /// The nearest float, as a cell or a constant with that value is.
    Nearest,
    Rounded,
}

pub(super) fn warnings(theory: &Theory, is_whole: impl Fn(InputId) -> bool) -> Vec<Diagnostic> {
    let mut accuracies = vec![Accuracy::Exact; theory.numbers().len()];
    // Whether a number is zero in floats just where it is in decimals.
    let mut has_true_zero = vec![true; accuracies.len()];
    for &node in theory.nodes() {
        let Node::Number(id) = node else { continue };
        let of = |operand: &NumberId| accuracies[operand.index()];
        let (accuracy, true_zero) = match &theory[id] {
            Number::Constant(value) if (value * 1024.0).fract() == 0.0 => (Accuracy::Exact, true),
            Number::Input(input) if is_whole(*input) || theory.is_date(id) => (Accuracy::Exact, true),
            Number::Count(..) | Number::Matches(_) => (Accuracy::Exact, true),
            Number::Constant(_) | Number::Input(_) => (Accuracy::Nearest, true),
            Number::Formula(formula) => {
                (of(&theory[*formula].definition), has_true_zero[theory[*formula].definition.index()])
            }
            Number::If { .. } | Number::Coalesce(_) => {
                let numbers = theory.number_operands(id).into_iter();
                numbers
                    .fold((Accuracy::Exact, true), |all, it| (all.0.max(of(&it)), all.1 && has_true_zero[it.index()]))
            }
            Number::Apply(function, operand) => match (function.row().precision, of(operand)) {
                (Precision::Whole, _) => (Accuracy::Exact, true),
                (Precision::Exact, accuracy) => (accuracy, has_true_zero[operand.index()]),
                (Precision::CorrectlyRounded, Accuracy::Exact) => (Accuracy::Nearest, true),
                (Precision::CorrectlyRounded, _) => (Accuracy::Rounded, has_true_zero[operand.index()]),
                (Precision::Approximate, accuracy) => (Accuracy::Rounded, accuracy != Accuracy::Rounded),
            },
            Number::Chain { first, rest } => {
                let mut left = (of(first), has_true_zero[first.index()]);
                for (index, (operator, right)) in rest.iter().enumerate() {
                    let worse = left.0.max(of(right));
                    let only_scales = is_power_of_two(theory, *right)
                        || (index == 0 && *operator == Arithmetic::Multiply && is_power_of_two(theory, *first));
                    let accuracy = match operator {
                        Arithmetic::Min | Arithmetic::Max => worse,
                        Arithmetic::Power if !matches!(theory[*right], Number::Constant(it @ 0.0..) if it.fract() == 0.0) => {
                            Accuracy::Rounded
                        }
                        Arithmetic::Multiply | Arithmetic::Divide if only_scales => worse,
                        Arithmetic::Divide if worse == Accuracy::Exact => Accuracy::Nearest,
                        _ if worse == Accuracy::Exact => Accuracy::Exact,
                        _ => Accuracy::Rounded,
                    };
                    left = match operator {
                        Arithmetic::Add | Arithmetic::Subtract => (accuracy, worse != Accuracy::Rounded),
                        _ => (accuracy, left.1 && has_true_zero[right.index()]),
                    };
                }
                left
            }
        };
        (accuracies[id.index()], has_true_zero[id.index()]) = (accuracy, true_zero);
    }

    let is_inexact = |side: NumberId, other: NumberId| {
        accuracies[side.index()] == Accuracy::Rounded
            && !(has_true_zero[side.index()] && theory[other] == Number::Constant(0.0))
    };
    // A test's expectation shows for itself whether it holds.
    let tests: BTreeMap<u32, u32> = theory.tests().iter().map(|test| (test.span.start, test.span.end)).collect();
    let is_in_test = |span: Span| tests.range(..=span.start).next_back().is_some_and(|(_, &end)| span.start < end);
    // The members of an `in` share their left side, and one warning.
    let mut reported = HashSet::new();
    let warnings = theory.conditions().filter_map(|(id, condition)| {
        let &Condition::Compare { left, comparison: comparison @ (Comparison::Equal | Comparison::NotEqual), right } =
            condition
        else {
            return None;
        };
        let span = theory.span(id);
        ((is_inexact(left, right) || is_inexact(right, left)) && !is_in_test(span) && reported.insert(left))
            .then(|| warning(theory, span, [left, right], comparison))
    });
    warnings.collect()
}

fn is_power_of_two(theory: &Theory, number: NumberId) -> bool {
    matches!(theory[number], Number::Constant(value) if value.abs().log2().fract() == 0.0)
}

fn warning(theory: &Theory, span: Span, sides: [NumberId; 2], comparison: Comparison) -> Diagnostic {
    let is_short = sides.iter().map(|&side| theory.span(side).range().len()).sum::<usize>() <= LONGEST_CURE;
    let [left, right] = if is_short { sides.map(|side| theory.print(side)) } else { ["x".into(), "y".into()] };
    let is_sum = matches!(&theory[sides[1]], Number::Chain { rest, .. } if matches!(rest[0].0, Arithmetic::Add | Arithmetic::Subtract));
    let right = if is_short && (is_sum || right.starts_with('-')) { format!("({right})") } else { right };
    let symbol = if comparison == Comparison::Equal { "<" } else { ">=" };
    let message = format!("`{}` compares a result that may be rounded", comparison.symbol());
    DiagnosticCode::FloatEquality
        .at(span, message)
        .with_primary("decimals are held as floats, in which 0.1 + 0.2 is not 0.3")
        .with_help(format!(
            "allow a tolerance: `abs({left} - {right}) {symbol} {TOLERANCE}`; if the numbers are always whole, write \
             `# allow(float-equality)`"
        ))
}
