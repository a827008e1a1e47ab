//! Plants one mistake in a true theory, and labels rows by the true one, with noise.

use kbann::learn::{Random, random};
use kbann::model::symbolic::Decider;
use kbann::table::{Column, Examples, Table};
use kbann::theory::diagnostic::Span;
use kbann::theory::schema::{Code, Kind};
use kbann::theory::syntax::scan;
use kbann::theory::{Condition, Node, Number, Theory, print};
use rand::RngExt;
use rand::seq::IndexedRandom;

const ROWS: usize = 1000;
const NOISE: f64 = 0.03;
/// A mistake that changes fewer answers than this is drawn again, since hardly any row could show it.
const LEAST_EFFECT: usize = 5;

const INLINE_FINANCIAL: &str = "input savings, dependents, income, assets, annual_debt: number.
input earnings_steady: bool.
output invest_stocks: bool.
invest_stocks if savings_adequate and income_adequate.
savings_adequate if savings >= dependents * 5000.
savings_adequate if assets >= income * 10.
income_adequate if income >= 25000 + 4000 * dependents and earnings_steady.
income_adequate if annual_debt < income * 0.30.
";

const TRIAGE: &str = "input age, pulse, pressure, temperature, oxygen: number.
input confused, diabetic: bool.
input pain: ordered {none, mild, strong, severe}.
output urgency: {now, soon, later} default later.
urgency = now if shock and confused.
urgency = now if oxygen < 88.
urgency = soon if fever and frail.
urgency = soon if pain >= strong and pulse > 100.
shock if pulse > pressure * 0.9.
fever if temperature >= 38.5.
frail if age >= 70 or diabetic.
";

const LOANS: &str = "input score, salary, amount, years: number.
input owner, defaulted: bool.
input purpose: {car, home, study, holiday, business}.
output approve: bool.
let ratio = amount / salary.
approve if score >= 620 and affordable and not risky.
approve if owner and score >= 760.
affordable if ratio < 2.5.
affordable if purpose = home and ratio < 4 and years >= 3.
risky if defaulted and years < 8.
risky if purpose in {holiday, business} and amount > 120000.
";

const FINANCIAL_RANGES: [(f64, f64); 5] = [(0.0, 15e4), (0.0, 10.0), (3e4, 6e4), (0.0, 8e5), (0.0, 25e3)];

/// Model-written true theories, each with rows drawn evenly from its inputs' ranges.
pub fn cases() -> Vec<(Theory, Table)> {
    vec![
        case("financial", include_str!("../../theories/financial.rules"), &FINANCIAL_RANGES),
        case("financial, inline", INLINE_FINANCIAL, &FINANCIAL_RANGES),
        case("triage", TRIAGE, &[(18.0, 95.0), (50.0, 140.0), (80.0, 170.0), (36.0, 41.0), (85.0, 100.0)]),
        case("loans", LOANS, &[(500.0, 850.0), (2e4, 12e4), (5e3, 25e4), (0.0, 15.0)]),
    ]
}

fn case(name: &str, text: &str, ranges: &[(f64, f64)]) -> (Theory, Table) {
    let theory = Theory::parse(name, text).expect("the theory checks");
    let (rows, random) = (20 * ROWS, &mut random(0, 0));
    let columns = theory.schema().inputs.iter().enumerate().map(|(index, input)| match ranges.get(index) {
        Some(&(low, high)) => {
            let steps = if high - low < 10.0 { 10.0 } else { 1.0 };
            Column::Numbers((0..rows).map(|_| (random.random_range(low..=high) * steps).round() / steps).collect())
        }
        None => {
            Column::Codes((0..rows).map(|_| random.random_range(0..input.kind.value_names().len()) as Code).collect())
        }
    });
    let table = Table::new(theory.schema(), rows, columns).expect("the columns fit");
    (theory, table)
}

/// Some of a table's rows, with the theory's answers as labels but for a few.
pub fn sample(theory: &Theory, table: &Table, random: &mut Random) -> Examples {
    let table = table.select(&(0..ROWS).map(|_| random.random_range(0..table.rows())).collect::<Vec<_>>());
    let (mut labels, classes) = (Decider::new(theory).answers(&table), theory.schema().class_count() as Code);
    for label in &mut labels {
        if random.random_bool(NOISE) {
            *label = (*label + random.random_range(1..classes)) % classes;
        }
    }
    Examples { table, labels, groups: None, weights: None }
}

#[derive(Clone, Copy, Debug)]
pub enum Mistake {
    Constant,
    Flipped,
    Added,
    Dropped,
    OrForAnd,
    AndForOr,
}

pub struct Trial {
    /// With the mistake in it.
    pub theory: Theory,
    pub line: usize,
    pub examples: Examples,
}

impl Trial {
    /// None if the theory has no place for such a mistake.
    pub fn new(truth: &Theory, table: &Table, mistake: Mistake, seed: u64) -> Option<Trial> {
        let random = &mut random(seed, mistake as u64);
        let examples = sample(truth, table, random);
        let answers = |theory: &Theory| Decider::new(theory).answers(&examples.table);
        let (theory, line) = (0..50).find_map(|_| {
            let (span, new) = mistake.edits(truth, table, random).choose(random)?.clone();
            let mut text = truth.source().text().to_owned();
            text.replace_range(span.range(), &new);
            let theory = Theory::parse(truth.source().name(), text).ok()?;
            let effect = answers(&theory).iter().zip(answers(truth)).filter(|(own, truth)| *own != truth).count();
            (effect >= LEAST_EFFECT).then(|| (theory, truth.source().line(span)))
        })?;
        Some(Trial { theory, line, examples })
    }
}

impl Mistake {
    pub const ALL: [Mistake; 6] =
        [Mistake::Constant, Mistake::Flipped, Mistake::Added, Mistake::Dropped, Mistake::OrForAnd, Mistake::AndForOr];

    /// Every place in the rules for this mistake, with the text to put there.
    fn edits(self, theory: &Theory, table: &Table, random: &mut Random) -> Vec<(Span, String)> {
        let source = theory.source();
        let span_of = |id| theory.span(Node::Condition(id));
        let replacing = |pairs: &[(&str, &str)]| -> Vec<(Span, String)> {
            let replacement = |span| Some((span, pairs.iter().find(|pair| pair.0 == source.slice(span))?.1.to_owned()));
            scan(source.text()).iter().filter_map(|token| replacement(token.span)).collect()
        };
        let mut edits = match self {
            Mistake::Constant => {
                let factor = *[0.5, 0.7, 0.85, 1.2, 1.4, 2.0].choose(random).expect("there are factors");
                let scaled = |(id, number): (_, &Number)| match number {
                    Number::Constant(value) => Some((theory.span(Node::Number(id)), format!("{:.2}", value * factor))),
                    _ => None,
                };
                theory.numbers().filter_map(scaled).collect()
            }
            Mistake::Flipped => {
                replacing(&[("<", ">"), ("<=", ">="), (">", "<"), (">=", "<="), ("=", "!="), ("!=", "=")])
            }
            Mistake::OrForAnd => replacing(&[("and", "or")]),
            Mistake::AndForOr => replacing(&[("or", "and")]),
            Mistake::Added => {
                let added = format!(" and {}", any_antecedent(theory, table, random));
                theory.rules().map(|(_, rule)| (span_of(rule.body).after(), added.clone())).collect()
            }
            Mistake::Dropped => {
                let pairs = theory.conditions().flat_map(|(_, condition)| match condition {
                    Condition::All(members, _) => {
                        members.windows(2).map(|pair| (span_of(pair[0]), span_of(pair[1]))).collect()
                    }
                    _ => Vec::new(),
                });
                let spans = pairs.flat_map(|(one, next)| [one.to(next.before()), one.after().to(next)]);
                spans.map(|span| (span, String::new())).collect()
            }
        };
        let is_in_rule = |span: Span| theory.rules().any(|(_, rule)| span_of(rule.body).to(span) == span_of(rule.body));
        edits.retain(|edit| is_in_rule(edit.0));
        edits
    }
}

/// A test of any input, against its value on some row.
fn any_antecedent(theory: &Theory, table: &Table, random: &mut Random) -> String {
    let inputs: Vec<_> = theory.schema().inputs_by_id().collect();
    let &(input, field) = inputs.choose(random).expect("there are inputs");
    let (name, row, way) = (print::name(&field.name), random.random_range(0..table.rows()), random.random_range(0..2));
    match &field.kind {
        Kind::Number { .. } => format!("{name} {} {}", [">", "<"][way], table.numbers(input)[row]),
        Kind::Bool => format!("{}{name}", ["", "not "][way]),
        kind => {
            let value =
                kind.value_names().get(usize::from(table.codes(input)[row])).map_or("?".into(), |it| print::value(it));
            format!("{name} {} {value}", ["=", "!="][way])
        }
    }
}
