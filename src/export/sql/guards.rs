//! Arithmetic for PostgreSQL, which stops a query where other engines give infinity, or round down to zero.
//!
//! So each step that could do either is tested first, on operands scaled by powers of two, which changes no digit.

use super::Dialect;
use super::expressions::{Binding, Operand, case};
use crate::export::steps::TINIEST;
use crate::theory::Arithmetic;

fn branch(condition: String, result: &str) -> (String, String) {
    (condition, result.to_owned())
}

/// `plain`, which is `a` and `b` combined: NULL where that overflows or divides by zero, and 0 where it underflows.
pub(super) fn of_two_numbers(a: Operand, operation: Arithmetic, b: Operand, plain: &str) -> String {
    let (least, greatest) = (format!("least(abs({a}), abs({b}))"), format!("greatest(abs({a}), abs({b}))"));
    let (size_a, size_b) = (format!("abs({a})"), format!("abs({b})"));
    let provided = |condition: String| case(&[branch(condition, plain)], None);
    let (a, b) = (a.binding(Binding::Product), b.binding(Binding::Atom));
    match operation {
        Arithmetic::Multiply => case(
            &[
                (format!("{least} > 1"), provided(format!("{size_a} / 2^512 * ({size_b} / 2^512) < 1"))),
                branch(format!("{least} > 1e-150 OR {greatest} >= 1"), plain),
                branch(format!("{size_a} * 2^537 * ({size_b} * 2^537) > 0.5"), plain),
            ],
            Some(format!("{a} * 0 * {b}")),
        ),
        Arithmetic::Divide => case(
            &[
                branch(format!("{b} = 0"), "NULL"),
                (
                    format!("{size_b} < 1 AND {size_a} > 1e-20"),
                    provided(format!("{size_a} / 2^512 < {size_b} * 2^512")),
                ),
                branch(format!("{size_b} <= 1 OR {size_a} >= 1"), plain),
                branch(format!("{size_a} * 2^538 > {size_b} / 2^537"), plain),
            ],
            Some(format!("{a} * 0 * {b}")),
        ),
        _ => {
            let sign = if operation == Arithmetic::Subtract { '-' } else { '+' };
            let halves = format!("abs({a} / 2 {sign} {b} / 2) < 2^1023");
            case(&[branch(format!("{least} < 1"), plain), branch(halves, plain)], None)
        }
    }
}

/// The same for a product or a quotient of `number` and a constant, where `apply` does that step on any value.
pub(super) fn of_one_number(number: Operand, apply: impl Fn(f64) -> f64, plain: &str) -> String {
    let mut branches = Vec::new();
    if !apply(0.0).is_finite() {
        branches.push(branch(format!("{} = 0", number.binding(Binding::Sum)), "NULL"));
    }
    for (end, beyond) in [(TINIEST, '<'), (f64::MAX, '>')] {
        let is_safe = |size: f64| apply(size).is_finite() && apply(size) != 0.0;
        if !is_safe(end) {
            let limit = Dialect::Postgres.number(last_safe(end, is_safe));
            branches
                .push(branch(format!("abs({number}) {beyond} {limit}"), if apply(end) == 0.0 { "0" } else { "NULL" }));
        }
    }
    if branches.is_empty() { plain.to_owned() } else { case(&branches, Some(plain.to_owned())) }
}

/// Bisects the floats from 1, which is safe, to `end`, which is not. Positive floats are in the order of their bits.
fn last_safe(end: f64, is_safe: impl Fn(f64) -> bool) -> f64 {
    let (mut safe, mut unsafe_end) = (1f64.to_bits(), end.to_bits());
    while safe.abs_diff(unsafe_end) > 1 {
        let middle = safe.midpoint(unsafe_end);
        *(if is_safe(f64::from_bits(middle)) { &mut safe } else { &mut unsafe_end }) = middle;
    }
    f64::from_bits(safe)
}
