//! Arithmetic for PostgreSQL, which stops a query where other engines give infinity, or round down to zero.
//!
//! So each step that could do either is tested first, on operands scaled by powers of two, which changes no digit.

use super::Dialect;
use super::expressions::{BREAK, Binding, Operand, case};
use crate::export::steps::TINIEST;

fn branch(condition: String, result: &str) -> (String, String) {
    (condition, result.to_owned())
}

/// 0, unless either number is unknown.
fn zero(a: Operand, b: Operand) -> Option<String> {
    Some(format!("{} * 0 * {}", a.binding(Binding::Product), b.binding(Binding::Atom)))
}

/// `plain`, which is `a * b`: NULL where that overflows, and 0 where it underflows.
pub(super) fn of_product(a: Operand, b: Operand, plain: &str) -> String {
    let fits = case(&[branch(format!("abs({a}) / 2^512 * (abs({b}) / 2^512) < 1"), plain)], None);
    let branches = [
        (format!("least(abs({a}), abs({b})) > 1"), fits),
        branch(format!("least(abs({a}), abs({b})) > 1e-150 OR greatest(abs({a}), abs({b})) >= 1"), plain),
        branch(format!("abs({a}) * 2^537 * (abs({b}) * 2^537) > 0.5"), plain),
    ];
    case(&branches, zero(a, b))
}

/// The same for `a / b`, which is also NULL where `b` is zero.
pub(super) fn of_quotient(a: Operand, b: Operand, plain: &str) -> String {
    let fits = case(&[branch(format!("abs({a}) / 2^512 < abs({b}) * 2^512"), plain)], None);
    let branches = [
        branch(format!("{} = 0", b.binding(Binding::Sum)), "NULL"),
        (format!("abs({b}) < 1 AND abs({a}) > 1e-20"), fits),
        branch(format!("abs({b}) <= 1 OR abs({a}) >= 1"), plain),
        branch(format!("abs({a}) * 2^538 > abs({b}) / 2^537"), plain),
    ];
    case(&branches, zero(a, b))
}

/// A sum of signed terms, from left to right. The first sign is a plus.
pub(super) fn of_sum(terms: &[(char, Operand)]) -> String {
    let terms: Vec<_> = terms.iter().map(|&(sign, term)| (sign, term.binding(Binding::Product))).collect();
    let steps = terms[1..].iter().map(|(sign, term)| format!(" {sign} {term}"));
    let plain = format!("{}{}", terms[0].1, String::from_iter(steps));
    let sizes = Vec::from_iter(terms.iter().map(|term| format!("abs({})", term.1.binding(Binding::Or)))).join(", ");
    if let [(_, a), (sign, b)] = terms[..] {
        let halves = format!("abs({a} / 2 {sign} {b} / 2) < 2^1023");
        return case(&[branch(format!("least({sizes}) < 1"), &plain), branch(halves, &plain)], None);
    }
    // The subquery finds the largest sum so far. It runs only for a row with a huge term.
    let signed = terms.iter().map(|&(sign, term)| if sign == '-' { format!("-({term})") } else { term.to_string() });
    let terms = format!("unnest(ARRAY[{}]) WITH ORDINALITY AS terms (term, place)", Vec::from_iter(signed).join(", "));
    let sums =
        format!("SELECT sum(term / 2^20) OVER (ORDER BY place) AS so_far{BREAK}  FROM {terms} WHERE abs(term) > 1");
    let largest = format!("SELECT max(abs(so_far)) FROM ({sums}) AS sums");
    format!("CASE WHEN greatest({sizes}) < 1e300{BREAK}OR ({largest}) < 2^1004{BREAK}THEN {plain} END")
}

/// A product or a quotient of `number` and a constant, where `apply` does that step on any value.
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
