//! A written comparison as a quantity against a constant, and the same comparison with the constant that was learnt.

use serde_json::Value;

use super::grid::roundest;
use super::step::{Shape, median_size};
use crate::theory::schema::{Code, InputId};
use crate::theory::{Algebra, Comparison, Condition, ConditionId, Linear, Number, NumberId, Term, Theory, print};

/// What a model has made of one written threshold.
#[derive(Clone, Debug)]
pub struct LearntThreshold {
    /// The theory's name.
    pub theory: String,
    /// The first line that has the comparison.
    pub line: usize,
    /// The comparison as it is written.
    pub comparison: String,
    /// The number or the ordered value in it: a constant, a factor, or else an offset of 0.
    pub written: Value,
    /// What the model does there.
    pub response: Response,
    /// How far the log-odds move in the rule's direction, where the response is a step or a slope.
    pub size: Option<f64>,
}

/// How a model's probability moves along a threshold's input, on the rows where that threshold decides the written answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Response {
    /// It steps where the threshold is written, to within half of the step's width.
    AsWritten,
    /// It steps elsewhere.
    Moved {
        /// What takes the place of [`LearntThreshold::written`].
        value: Value,
        /// The comparison with that value.
        comparison: String,
        /// The ends of the middle half of the step.
        between: [Value; 2],
    },
    /// It moves as the rule says, but makes no step.
    Gradual {
        /// Where it has made half of its rise, which depends on the range of the rows as much as on the labels.
        midpoint: Value,
        /// The ends of the middle half of that rise.
        between: [Value; 2],
    },
    /// It hardly moves.
    Flat,
    /// It moves against the rule.
    Reversed,
    /// The comparison decides no typical row, so nothing was measured.
    Unmeasured,
    /// The comparison is in a fixed rule, which holds as it is written.
    Fixed,
}

/// A comparison, as a quantity against a constant.
pub(super) struct Threshold {
    /// Its theory's index among the model's theories.
    pub theory: usize,
    pub condition: ConditionId,
    pub comparison: Comparison,
    pub quantity: Quantity,
    pub written: f64,
}

#[derive(Clone, Copy)]
pub(super) enum Quantity {
    /// The first side, against a constant.
    Side([NumberId; 2]),
    /// The first side over a term, of which the second is a multiple.
    Factor([NumberId; 2], Term),
    /// The first side less the second.
    Offset([NumberId; 2]),
    /// An ordered category's code.
    Rank(InputId),
}

impl Quantity {
    pub fn sides(&self) -> &[NumberId] {
        match self {
            Quantity::Side(sides) | Quantity::Factor(sides, _) | Quantity::Offset(sides) => sides,
            Quantity::Rank(_) => &[],
        }
    }
}

/// A condition as a quantity, a comparison and a constant, if it is an inequality of anything but counts.
pub(super) fn read(theory: &Theory, algebra: &Algebra, condition: &Condition) -> Option<(Quantity, Comparison, f64)> {
    match *condition {
        Condition::OneOf { input, ref values } => {
            let count = theory.schema().input(input).kind.category().filter(|category| category.ordered)?.values.len();
            let (first, last) = (usize::from(*values.first()?), usize::from(*values.last()?));
            match (first == 0, last + 1 == count) {
                _ if last - first + 1 != values.len() => None,
                (false, true) => Some((Quantity::Rank(input), Comparison::AtLeast, first as f64)),
                (true, false) => Some((Quantity::Rank(input), Comparison::AtMost, last as f64)),
                _ => None,
            }
        }
        Condition::Compare { left, comparison, right } if !comparison.is_equality() => {
            let sums = [left, right].map(|side| algebra.sum(side));
            let has_count = sums.iter().flat_map(|sum| &sum.terms).any(|term| match term.0 {
                Term::Member(_) => true,
                // `coalesce(p, q)` is made of counts.
                Term::Derived(number) if let Number::Coalesce(members) = &theory[number] => {
                    members.iter().all(|&member| matches!(theory[member], Number::Count(..)))
                }
                Term::Derived(number) => theory.moving_motif(number).is_some(),
                Term::Input(_) => false,
            });
            let ways = [([left, right], comparison, &sums[1]), ([right, left], comparison.mirrored(), &sums[0])];
            let against_constant = ways.iter().find(|way| way.2.terms.is_empty());
            let against_multiple =
                ways.iter().find_map(|&(sides, comparison, Linear { constant, terms })| match terms[..] {
                    [(term, factor)] if *constant == 0.0 && factor != 1.0 => {
                        Some((Quantity::Factor(sides, term), comparison, factor))
                    }
                    _ => None,
                });
            let found =
                against_constant.map(|&(sides, comparison, sum)| (Quantity::Side(sides), comparison, sum.constant));
            let found = found.or(against_multiple).unwrap_or((Quantity::Offset([left, right]), comparison, 0.0));
            (!has_count && found.2.is_finite() && sums.iter().any(|sum| !sum.terms.is_empty())).then_some(found)
        }
        _ => None,
    }
}

impl Threshold {
    /// What most of the rows show, by the medians of their quartiles, with the size of any rise. Nothing if there are no rows.
    pub fn summarise(&self, theory: &Theory, shapes: &[Shape], is_whole: bool) -> Option<(Response, Option<f64>)> {
        let rising = Vec::from_iter(shapes.iter().filter_map(|shape| match *shape {
            Shape::Rising { quartiles, is_step, .. } => Some((quartiles, is_step)),
            Shape::Flat | Shape::Falling => None,
        }));
        if 2 * rising.len() <= shapes.len() {
            let is_reversed = 2 * shapes.iter().filter(|&&shape| shape == Shape::Falling).count() > shapes.len();
            return shapes.first().map(|_| (if is_reversed { Response::Reversed } else { Response::Flat }, None));
        }
        let [low, middle, high] = [0, 1, 2].map(|quartile| {
            let mut values = Vec::from_iter(rising.iter().map(|rise| rise.0[quartile]));
            *values.select_nth_unstable_by(rising.len() / 2, f64::total_cmp).1
        });
        let tidy = |number: f64| roundest(number, (high - low) / 20.0);
        let ends = if is_whole { [tidy(low).floor(), tidy(high).ceil()] } else { [tidy(low), tidy(high)] };
        let between = ends.map(|end| self.value(theory, end));
        // Between two whole numbers, `x > 2` and `x >= 3` are one threshold.
        let snapped = |number: f64| match self.comparison {
            _ if !is_whole => number,
            Comparison::Greater | Comparison::AtMost => number.floor(),
            _ => number.ceil(),
        };
        let learnt = if is_whole && high - low < 10.0 { snapped(middle) } else { snapped(tidy(middle)) };
        let response = if 2 * rising.iter().filter(|rise| rise.1).count() <= rising.len() {
            Response::Gradual { midpoint: self.value(theory, learnt), between }
        } else if learnt == snapped(self.written) || (middle - self.written).abs() <= (high - low) / 2.0 {
            Response::AsWritten
        } else {
            Response::Moved { value: self.value(theory, learnt), comparison: self.restated(theory, learnt), between }
        };
        Some((response, median_size(shapes)))
    }

    pub fn value(&self, theory: &Theory, number: f64) -> Value {
        if matches!(self.quantity, Quantity::Side([side, _]) if theory.is_date(side)) {
            return print::date(number).into();
        }
        let Quantity::Rank(input) = self.quantity else { return (number + 0.0).into() };
        theory.schema().input(input).kind.value_names().get(number as usize).copied().into()
    }

    /// The comparison with another constant.
    fn restated(&self, theory: &Theory, number: f64) -> String {
        let (subject, bound) = match self.quantity {
            Quantity::Rank(input) => {
                (theory.input_name(input), theory.compared_value(theory.schema().input(input), number as Code))
            }
            Quantity::Side([side, _]) => (theory.print(side), theory.print_value(side, number)),
            Quantity::Factor([side, other], term) => {
                let term = match term {
                    Term::Input(input) => theory.input_name(input),
                    Term::Derived(derived) => format!("({})", theory.print(derived)),
                    Term::Member(_) => theory.print(other),
                };
                (theory.print(side), format!("{} * {term}", print::number(number)))
            }
            Quantity::Offset([side, other]) if theory.is_date(side) => {
                (format!("days({}, {})", theory.print(other), theory.print(side)), print::number(number))
            }
            Quantity::Offset([side, other]) => {
                let sign = if number < 0.0 { '-' } else { '+' };
                (theory.print(side), format!("{} {sign} {}", theory.print(other), print::number(number.abs())))
            }
        };
        format!("{subject} {} {bound}", self.comparison.symbol())
    }
}
