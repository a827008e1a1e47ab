//! Arithmetic for PostgreSQL, which stops a query where other engines give infinity, or round down to zero.
//!
//! So each step that could do either is tested first, on operands scaled by powers of two, which changes no digit.

use super::Dialect;
use super::fragment::{Binding, Operand, Sql, case, sql};
use crate::theory::boundary;
use crate::theory::builtins::TINIEST;

/// A last clause that gives 0, unless either number is unknown.
fn else_zero(a: Operand, b: Operand) -> Sql {
    sql!("ELSE {} * 0 * {}", a.binding(Binding::Product), b.binding(Binding::Atom))
}

/// `plain`, which is `a * b`: NULL where that overflows, and 0 where it underflows.
pub(super) fn of_product(a: Operand, b: Operand, plain: &Sql) -> Sql {
    let fits = sql!("CASE WHEN abs({}) / 2^512 * (abs({}) / 2^512) < 1 THEN {} END", a, b, plain);
    case([
        sql!("WHEN least(abs({}), abs({})) > 1 THEN {}", a, b, fits),
        sql!("WHEN least(abs({0}), abs({1})) > 1e-150 OR greatest(abs({0}), abs({1})) >= 1 THEN {2}", a, b, plain),
        sql!("WHEN abs({}) * 2^537 * (abs({}) * 2^537) > 0.5 THEN {}", a, b, plain),
        else_zero(a, b),
    ])
}

/// The same for `a / b`, which is also NULL where `b` is zero.
pub(super) fn of_quotient(a: Operand, b: Operand, plain: &Sql) -> Sql {
    let fits = sql!("CASE WHEN abs({}) / 2^512 < abs({}) * 2^512 THEN {} END", a, b, plain);
    case([
        sql!("WHEN {} = 0 THEN NULL", b.binding(Binding::Sum)),
        sql!("WHEN abs({}) < 1 AND abs({}) > 1e-20 THEN {}", b, a, fits),
        sql!("WHEN abs({}) <= 1 OR abs({}) >= 1 THEN {}", b, a, plain),
        sql!("WHEN abs({}) * 2^538 > abs({}) / 2^537 THEN {}", a, b, plain),
        else_zero(a, b),
    ])
}

/// A sum of signed terms, from left to right. The first sign is a plus.
pub(super) fn of_sum(terms: &[(&str, Operand)]) -> Sql {
    let terms: Vec<_> = terms.iter().map(|&(sign, term)| (sign, term.binding(Binding::Product))).collect();
    let plain = terms[1..].iter().fold(sql!("{}", terms[0].1), |sum, (sign, term)| sql!("{} {} {}", sum, sign, *term));
    let sizes = Sql::join(terms.iter().map(|(_, term)| sql!("abs({})", term.binding(Binding::Or))), sql!(", "));
    if let [(_, a), (sign, b)] = terms[..] {
        let halves = sql!("WHEN abs({} / 2 {} {} / 2) < 2^1023 THEN {}", a, sign, b, plain);
        return case([sql!("WHEN least({}) < 1 THEN {}", sizes, plain), halves]);
    }
    // The subquery finds the largest partial sum. It runs only for a row with a huge term.
    let signed = terms.iter().map(|&(sign, term)| if sign == "-" { sql!("-({})", term) } else { sql!("{}", term) });
    let terms = sql!("unnest(ARRAY[{}]) WITH ORDINALITY AS terms (term, place)", Sql::join(signed, sql!(", ")));
    let sums = sql!("SELECT sum(term / 2^20) OVER (ORDER BY place) AS so_far\n  FROM {} WHERE abs(term) > 1", terms);
    let largest = sql!("SELECT max(abs(so_far)) FROM ({}) AS sums", sums);
    sql!("CASE WHEN greatest({}) < 1e300\nOR ({}) < 2^1004\nTHEN {} END", sizes, largest, plain)
}

/// A product or a quotient of `number` and a constant, where `apply` does that step on any value.
pub(super) fn of_one_number(number: Operand, apply: impl Fn(f64) -> f64, plain: &Sql) -> Sql {
    let mut clauses = Vec::new();
    if !apply(0.0).is_finite() {
        clauses.push(sql!("WHEN {} = 0 THEN NULL", number.binding(Binding::Sum)));
    }
    let is_safe = |size: f64| apply(size).is_finite() && apply(size) != 0.0;
    for (end, beyond) in [(TINIEST, '<'), (f64::MAX, '>')].into_iter().filter(|&(end, _)| !is_safe(end)) {
        let limit = Dialect::Postgres.number(boundary(end, 1.0, is_safe));
        let result = if apply(end) == 0.0 { "0" } else { "NULL" };
        clauses.push(sql!("WHEN abs({}) {} {} THEN {}", number, beyond, limit, result));
    }
    if clauses.is_empty() { plain.clone() } else { case(clauses.into_iter().chain([sql!("ELSE {}", plain)])) }
}
