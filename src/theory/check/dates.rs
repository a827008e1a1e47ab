//! Tells dates from other numbers, and refuses one where the other belongs.
//!
//! A `let` has the type of its definition, so this goes through the nodes once they are in order.

use std::collections::HashSet;

use crate::theory::diagnostic::{Diagnostic, DiagnosticCode};
use crate::theory::syntax::quoting;
use crate::theory::{Arithmetic, Condition, Node, Number, NumberId, Theory};

/// Marks each number that is a date, as the literals already are, and gives an error for each mix of the two.
pub(super) fn infer(theory: &mut Theory) -> Vec<Diagnostic> {
    if !theory.dates.contains(&true) && !theory.schema.inputs.iter().any(|field| field.kind.is_date()) {
        return theory.numbers().filter_map(|(id, _)| Some(*type_of(theory, id).err()?)).collect();
    }
    // What rests on a mistake has no type, and so makes no other.
    let (mut errors, mut broken) = (Vec::new(), HashSet::new());
    for node in theory.nodes.clone() {
        let rests_on_mistake = theory.operands(node).iter().any(|operand| broken.contains(operand));
        let error = match node {
            _ if rests_on_mistake => None,
            Node::Number(id) => match type_of(theory, id) {
                Ok(is_date) => {
                    theory.dates[id.index()] = is_date;
                    continue;
                }
                Err(error) => Some(error),
            },
            Node::Condition(id) => {
                if let Condition::Compare { left, right, .. } = theory[id] {
                    errors.extend(alike(theory, &[left, right]).err());
                }
                continue;
            }
        };
        errors.extend(error);
        broken.extend(matches!(node, Node::Number(_)).then_some(node));
    }
    let mut seen = HashSet::new();
    errors.into_iter().filter(|error| seen.insert(error.span())).map(|error| *error).collect()
}

type Typed = Result<bool, Box<Diagnostic>>;

/// Whether a number is a date.
fn type_of(theory: &Theory, id: NumberId) -> Typed {
    let operands = || theory.number_operands(id);
    let takes_dates = match &theory[id] {
        Number::Constant(_) | Number::Count(..) | Number::Matches(_) => return Ok(theory.is_date(id)),
        Number::Input(input) => return Ok(theory.schema.input(*input).kind.is_date()),
        Number::Formula(_) | Number::If { .. } | Number::Coalesce(_) => return alike(theory, &operands()),
        Number::Chain { rest, .. } if matches!(rest[0].0, Arithmetic::Min | Arithmetic::Max) => {
            return alike(theory, &operands());
        }
        Number::Chain { .. } if let Some(error) = misspelt_date(theory, id) => return Err(error.into()),
        Number::Chain { rest, .. } => rest[0].0.takes_dates(),
        Number::Apply(function, _) => function.takes_date(),
    };
    match operands().into_iter().find(|&operand| theory.is_date(operand) != takes_dates) {
        None => Ok(false),
        Some(number) if takes_dates => Err(not_a_date(theory, number).into()),
        Some(date) => Err(not_a_number(theory, date, id).into()),
    }
}

/// Whether some numbers are all dates, unless only some of them are.
fn alike(theory: &Theory, numbers: &[NumberId]) -> Typed {
    let [date, number] = [true, false].map(|wanted| numbers.iter().copied().find(|&it| theory.is_date(it) == wanted));
    let (Some(date), Some(number)) = (date, number) else { return Ok(date.is_some()) };
    let (mut error, [date_text, text]) = (not_a_date(theory, number), [date, number].map(|it| excerpt(theory, it)));
    match (&theory[date], &theory[number]) {
        (Number::Constant(_), Number::Input(_) | Number::Constant(_)) => {}
        (Number::Constant(_), _) => {
            let subtraction = date_text.replace('-', " - ");
            error.help = Some(format!("compare it with a number; a subtraction needs spaces: `{subtraction}`"));
        }
        (_, &Number::Constant(year @ 1000.0..=9999.0)) if year.fract() == 0.0 => {
            error.help = Some(format!("write a date, as in `{text}-01-01`, or compare `year({date_text})`"));
        }
        _ => {}
    }
    Err(error.with_label(theory.span(date), "this is a date").into())
}

fn excerpt(theory: &Theory, number: NumberId) -> String {
    theory.source.excerpt(theory.span(number))
}

fn not_a_date(theory: &Theory, number: NumberId) -> Diagnostic {
    let (span, text) = (theory.span(number), excerpt(theory, number));
    let error = DiagnosticCode::NotADate.at(span, format!("`{text}` is a number, not a date"));
    let error = error.with_primary("a date belongs here");
    match theory[number] {
        Number::Input(input) => {
            let field = theory.schema.input(input);
            let help =
                format!("if the column holds dates, declare it so: `input {}: date.`", quoting::name(&field.name));
            error.with_label(field.span, "declared here as a number").with_help(help)
        }
        _ if let Some(date) = literal_for(&text) => {
            error.with_help(format!("write `{date}`")).with_suggestion(span, date)
        }
        _ => error.with_help("write a date as year, month and day, as in `2018-02-01`; `days(a, b)` gives a number"),
    }
}

/// The error for `2018/2/1` or `2018-2-1`, which would pass as arithmetic.
fn misspelt_date(theory: &Theory, id: NumberId) -> Option<Diagnostic> {
    let Number::Chain { first, rest } = &theory[id] else { return None };
    (rest.len() == 2 && matches!(theory[*first], Number::Constant(1900.0..=2100.0))).then_some(())?;
    let (span, text) = (theory.span(id), excerpt(theory, id));
    let date = literal_for(&text).filter(|_| !text.contains(' '))?;
    let error = DiagnosticCode::NotADate.at(span, format!("`{text}` is arithmetic, not a date"));
    Some(error.with_help(format!("write `{date}`; arithmetic needs spaces here")).with_suggestion(span, date))
}

/// The literal for `2018/2/1`, `2018-2-1` or `20180201`.
fn literal_for(text: &str) -> Option<String> {
    let parts = match Vec::from_iter(text.split(['/', '-']).map(str::trim))[..] {
        [year, month, day] => [year, month, day],
        [digits] if digits.len() == 8 && digits.is_ascii() => [&digits[..4], &digits[4..6], &digits[6..]],
        _ => return None,
    };
    Some(format!("{}-{:0>2}-{:0>2}", parts[0], parts[1], parts[2])).filter(|date| quoting::read_date(date).is_some())
}

/// For a date that is an operand of `whole`.
fn not_a_number(theory: &Theory, date: NumberId, whole: NumberId) -> Diagnostic {
    let text = excerpt(theory, date);
    let error = DiagnosticCode::NotANumber.at(theory.span(date), format!("`{text}` is a date, not a number"));
    let error = error.with_primary("a number belongs here");
    match &theory[whole] {
        Number::Chain { first, rest }
            if let [(Arithmetic::Subtract, second)] = rest[..]
                && [*first, second].iter().all(|&it| theory.is_date(it)) =>
        {
            let days = format!("days({}, {})", theory.print(second), theory.print(*first));
            error.with_help(format!("write `{days}`")).with_suggestion(theory.span(whole), days)
        }
        _ => error.with_help(format!(
            "count from one date to another, as in `days({text}, other) > 30` or with `years`, or take its `year({text})`"
        )),
    }
}
