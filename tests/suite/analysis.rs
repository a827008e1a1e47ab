//! The lints: cases that people write, and every warning against brute force.

mod data;
mod diff;

use std::collections::BTreeMap;

use kbann::analysis::lint;
use kbann::model::symbolic::{Evaluator, RowSet, Truths};
use kbann::table::{Column, Table};
use kbann::theory::diagnostic::{Diagnostic, DiagnosticCode, render};
use kbann::theory::schema::{self, Kind, MISSING, Schema};
use kbann::theory::{Cell, Condition, ConditionId, Head, Node, Theory};

use crate::generate::{self, Feature, Shape, parse};
use crate::reference;

const INPUTS: &str = "input x, z, w: number. input p, q, r: bool. input colour: {red, green, blue}. \
    input town: {oslo, lima, ..}. input level: ordered {low, mid, high}. input s: dna[1..6].";

/// A theory over [`INPUTS`], whose output is a bool unless it says otherwise.
fn small(rules: &str) -> Theory {
    parse(&format!("{INPUTS} {}\n{rules}\n", if rules.contains("output") { "" } else { "output y: bool." }))
}

/// Each warning's name and the text that it points at.
fn warnings(theory: &Theory) -> String {
    let describe = |warning: &Diagnostic| format!("{}: {}", warning.code.name(), theory.source().slice(warning.span()));
    lint(theory).iter().map(describe).collect::<Vec<_>>().join("; ")
}

fn assert_warnings(cases: &[(&str, &str)]) {
    let wrong = cases.iter().map(|&(rules, expected)| (rules, expected, warnings(&small(rules))));
    let wrong: Vec<_> = wrong.filter(|(_, expected, found)| expected != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn rules_that_are_constant_are_found() {
    assert_warnings(&[
        ("y if x > 5 and p and x < 3.", "never-holds: x < 3"),
        ("y if colour = red and colour = blue.", "never-holds: colour = blue"),
        ("y if colour not in {red, green, blue}.", "never-holds: colour not in {red, green, blue}"),
        ("y if level > high.", "never-holds: level > high"),
        ("y if s[1] = \"AC\" and s[2] = \"R\".", "never-holds: s[2] = \"R\""),
        ("y if count(p, q) > 2.", "never-holds: count(p, q) > 2"),
        ("y if count(p, q, r) >= 2 and not p and not q.", "never-holds: not q"),
        ("y if 0.5 * count(p) + 0.3 * count(q) > 0.9.", "never-holds: 0.5 * count(p) + 0.3 * count(q) > 0.9"),
        ("y if x < z and z < w and w < x.", "never-holds: w < x"),
        ("y if x + z > 10 and x < 5 and z < 5.", "never-holds: z < 5"),
        ("y if x + z > 10 and x - z > 0 and x < 2.", "never-holds: x < 2"),
        ("y if abs(x - z) < 0.", "never-holds: abs(x - z) < 0"),
        ("y if x * x < 0.", "never-holds: x * x < 0"),
        ("y if exp(x) < 0.", "never-holds: exp(x) < 0"),
        ("y if exp(x) > 1 and x > 710.", "never-holds: x > 710"),
        ("y if x / 0 > 1.", "never-holds: x / 0 > 1"),
        ("y if missing(x) and x > 1.", "never-holds: x > 1"),
        ("input n: number missing {0}. y if n = 0.", "never-holds: n = 0"),
        ("y if x > 3 or x < 5.", "always-holds: x > 3 or x < 5"),
        ("y if colour != red or colour != blue.", "always-holds: colour != red or colour != blue"),
        ("a if x > 3. a if x <= 3. y if a and p.", "always-holds: a"),
    ]);
}

#[test]
fn what_adds_nothing_is_found() {
    assert_warnings(&[
        ("y if p and x > 1. y if 1 < x and p.", "duplicate-rule: y if 1 < x and p."),
        ("y if x > 5 and p. y if x > 3.", "subsumed-rule: y if x > 5 and p."),
        ("y if x > 5 and z > 5. y if x + z > 8.", "subsumed-rule: y if x > 5 and z > 5."),
        ("y if p and q. y if count(p, q, r) >= 2.", "subsumed-rule: y if p and q."),
        ("y if p. fixed y if p.", "duplicate-rule: y if p."),
        ("y if x > 3 and p and x > 5.", "redundant-condition: x > 3"),
        ("y if p and q and p.", "redundant-condition: p"),
        ("y if p and (level = high or level >= mid).", "redundant-condition: level = high"),
        ("y if p and (x != 1 or x != 2).", "redundant-condition: x != 1 or x != 2"),
        ("old if x > 65. y if old and x > 18.", "redundant-condition: x > 18"),
        ("let k = 3. let m = k. a if p. b if a. y if q.", "unused: m; unused: b"),
    ]);
}

#[test]
fn competing_classes_are_found() {
    assert_warnings(&[
        ("output y: {a, b, c} default c. y = a if x > 5. y = b if x > 3.", "overlapping-classes: x > 3"),
        ("output y: {a, b, c} default c. y = a if x > 3. y = b if x > 5.", "hidden-class: x > 5"),
        ("output y: {a, b, c} default c. y = a if x > 3. y = b if missing(x).", "hidden-class: missing(x)"),
        ("output y: {a, b}. y = a if x > 3. y = b if x < 3.", "no-answer: y"),
        ("y if x > 5. y if p. fixed not y if x > 3.", "hidden-class: y if x > 5."),
    ]);
}

#[test]
fn one_cause_gives_one_warning() {
    assert_warnings(&[
        ("a if x > 5 and x < 3. b if a and p. y if b. y if not a and q.", "never-holds: x < 3"),
        ("y if p. y if true.", "always-holds: true"),
        ("output y: {a, b, c}. y = a if p or not p. y = b if q. y = c if r.", "always-holds: p or not p"),
        ("y if p. y if p and q and q.", "subsumed-rule: y if p and q and q."),
    ]);
}

#[test]
fn what_only_looks_wrong_gets_no_warning() {
    let innocent = [
        "y if x >= 3 and x <= 3.",
        "y if x > 1 and x < 2.",
        "y if 0.3 < x <= 0.1 + 0.2.",
        "y if town != oslo and town != lima.",
        "y if not missing(x) and x > 3.",
        "y if missing(x) or x > 3.",
        "y if z != 0 and x / z > 2.",
        "y if x > 0 and log(x) > 1.",
        "y if 0 < exp(x) < 0.5.",
        "input exp: number. y if exp(exp) > 2.",
        "y if s[1] = \"R\" and s[1] = \"M\".",
        "y if p. fixed y if p and q.",
        "a if p. test \"a\" given p = true expect a. y if q.",
        "output y: {a, b}. y = a if x > 3. y = b if x <= 3.",
        "output y: {a, b, c} default c. fixed y = b if p. y = a if q.",
    ];
    assert_warnings(&innocent.map(|rules| (rules, "")));
}

#[test]
fn equality_draws_a_warning_just_where_rounding_can_break_it() {
    let rounded = ["x + z = w", "w != x - z", "x * 100 = z", "x / z = 0.3", "x + z + w = 0", "x = 0.1 + 0.2"];
    let rounded = rounded.into_iter().chain(["abs(x - z) = 1", "0.1 * count(p) + 0.2 * count(q) != x"]);
    for condition in rounded {
        assert_warnings(&[(&format!("y if {condition}."), &format!("float-equality: {condition}"))]);
    }
    let exact = ["x = 0.3", "x - z = 0", "x * z != 0", "2 * x = z", "x / 4 = z", "max(x, z) = w", "x = 24 * 60"];
    let exact = exact.into_iter().chain(["0.5 * count(p) + 3 * count(q) = x", "count(p, q) / 3 = x", "x + z > w"]);
    exact.for_each(|condition| assert_warnings(&[(&format!("y if {condition}."), "")]));
    assert_warnings(&[
        ("let sum = x + z. y if sum = w.", "float-equality: sum = w"),
        ("y if x + z in {0.3, 0.6}.", "float-equality: 0.3"),
    ]);
    let help = lint(&small("y if x != z - w.")).remove(0).help.unwrap();
    assert!(help.contains("`abs(x - (z - w)) >= 1e-6`"), "{help}");
}

#[test]
fn a_claim_that_rounding_can_break_says_so() {
    let claim = |rules| lint(&small(rules)).remove(0).primary.message;
    assert_eq!(claim("y if x + 1 <= x."), "no row makes this true, barring numbers beyond 1e12");
    assert_eq!(claim("y if x + 1 < x + 1."), "no row makes this true");
}

#[test]
fn messages_show_the_cause_and_the_cure() {
    let theory = parse(
        "input age, income: number. input plan: {basic, full}.
output risk: {high, medium, low, none}.
let limit = 65.
senior if age > 65 and age > 18.
child if age < 12 and plan = full and age > 20.
covered if plan != basic or plan != full.
risk = high if senior and income < 20000.
risk = high if age > 80 and income < 5000.
risk = medium if income < 30000 and age > 40.
risk = medium if 40 < age and income < 30000.
risk = low if age > 70 and income < 10000.
risk = none if child and covered.
",
    );
    let classes = parse(
        "input age: number.\noutput group: {young, old}.\ngroup = young if age < 30.\ngroup = old if age > 30.\n",
    );
    insta::assert_snapshot!([theory, classes].map(|theory| render(theory.source(), &lint(&theory))).concat());
}

#[test]
fn the_shipped_theories_get_only_the_warnings_that_they_deserve() {
    let promoters = parse(include_str!("../../theories/promoters.rules"));
    let motif = |span| promoters.source().slice(span).split('"').nth(1).unwrap().to_uppercase();
    let pair = |warning: &Diagnostic| (warning.code, motif(warning.span()) + " by " + &motif(warning.labels[0].span));
    let expected = ["CTTGAC by TTGAC", "TTGACA by TTGNCA", "TATAAT by TANANT"];
    assert_eq!(
        lint(&promoters).iter().map(pair).collect::<Vec<_>>(),
        expected.map(|it| (DiagnosticCode::SubsumedRule, it.into()))
    );
    for name in ["promoters-spacer", "splice", "mushrooms", "census", "cars", "financial", "lending", "news2"] {
        let path = format!("{}/theories/{name}.rules", env!("CARGO_MANIFEST_DIR"));
        assert_eq!(warnings(&parse(&std::fs::read_to_string(path).unwrap())), "", "{name}");
    }
}

#[test]
fn a_hard_question_ends_without_a_verdict() {
    // Fourteen pigeons do not fit in thirteen holes, and a SAT solver takes years to see why.
    let name = |pigeon, hole| format!("p{pigeon}_{hole}");
    let mut text = "output y: bool.\n".to_owned();
    let mut antecedents = Vec::new();
    for pigeon in 0..14 {
        let holes: Vec<String> = (0..13).map(|hole| name(pigeon, hole)).collect();
        text += &format!("input {}: bool.\n", holes.join(", "));
        antecedents.push(format!("({})", holes.join(" or ")));
        let pairs = (0..pigeon).flat_map(|other| (0..13).map(move |hole| (name(pigeon, hole), name(other, hole))));
        antecedents.extend(pairs.map(|(one, other)| format!("not ({one} and {other})")));
    }
    assert_eq!(warnings(&parse(&format!("{text}y if {}.", antecedents.join(" and ")))), "");
}

#[test]
fn mistakes_are_found_at_the_far_end_of_a_large_theory() {
    let rules: String = (0..5000).map(|rule| format!("y if x = {rule} and z > {}.\n", rule % 7)).collect();
    assert_eq!(
        warnings(&small(&format!("{rules}y if z > 0 and x = 0. y if x = 9 and z > 5 and p. y if w > 1 and w < 0."))),
        "duplicate-rule: y if z > 0 and x = 0.; subsumed-rule: y if x = 9 and z > 5 and p.; never-holds: w < 0"
    );
}

#[test]
fn a_clash_between_the_ends_of_a_long_chain_is_found() {
    let links: String = (0..5000).map(|link| format!("a{link} if a{} and z < {}.\n", link + 1, link + 1)).collect();
    assert_eq!(warnings(&small(&format!("{links}a5000 if x > 5. y if a0 and x < 3."))), "never-holds: x < 3");
}

/// Every row of bools and categories, those with missing values included.
fn every_row(schema: &Schema) -> Table {
    let sizes = schema.inputs.iter().map(|field| {
        field.kind.value_names().len() + 1 + usize::from(matches!(&field.kind, Kind::Category(it) if it.open))
    });
    let rows: usize = sizes.clone().product();
    let mut stride = 1;
    let columns = sizes.map(|size| {
        let codes =
            (0..rows).map(|row| (row / stride % size).checked_sub(1).map_or(MISSING, |code| code as schema::Code));
        let column = Column::Codes(codes.collect());
        stride *= size;
        column
    });
    Table::new(schema, rows, columns).unwrap()
}

fn finite_shape(seed: u64) -> Shape {
    use Feature::*;
    match seed % 2 {
        0 => Shape { inputs: 5, ..Shape::with_only(&[Counts, Missing, Fixed]) },
        _ => Shape { inputs: 1, ..Shape::with_only(&[Categories, Counts, Missing, Fixed]) },
    }
}

/// The row in a warning's words, read as a test's inputs. What it leaves out is missing.
fn witness(theory: &Theory, words: &str) -> Table {
    let given = words.split_once("the row ").map_or("", |(_, row)| row.split(", `").next().unwrap());
    let given: Vec<&str> = given.split(", ").filter(|entry| entry.contains('=')).collect();
    let given = if given.is_empty() { String::new() } else { format!("given {}", given.join(", ")) };
    let tested = parse(&format!("{}test \"witness\" {given} expect true.", theory.source().text()));
    let mut columns: Vec<Column> = tested.schema().inputs.iter().map(|field| Column::missing(&field.kind, 1)).collect();
    for (input, cell) in &tested.tests()[0].given {
        columns[input.index()] = match cell {
            Cell::Number(number) => Column::Numbers(vec![*number].into()),
            Cell::Code(code) => Column::Codes(vec![*code]),
            Cell::Text(text) => Column::Texts([text].into_iter().collect()),
            Cell::Sequence(bases) => {
                Column::Sequences { length: bases.len(), bases: bases.iter().map(|it| it.0).collect() }
            }
        };
    }
    Table::new(tested.schema(), 1, columns).unwrap()
}

/// Whether a table bears out a warning. The evaluator is itself checked against the reference.
fn is_borne_out(theory: &Theory, table: &Table, truths: &[Truths], warning: &Diagnostic) -> bool {
    let of = |condition: ConditionId| &truths[condition.index()];
    let span_of = |condition| theory.span(Node::Condition(condition));
    let rule_at =
        |at: u32| theory.rules().map(|it| it.1).find(|rule| rule.span.range().contains(&(at as usize))).unwrap();
    let rule = || rule_at(warning.span().start);
    match warning.code {
        DiagnosticCode::NeverHolds => of(rule().body).holds.is_empty(),
        DiagnosticCode::AlwaysHolds => {
            match theory.predicates().find(|(_, predicate)| predicate.span == warning.span()) {
                Some((_, predicate)) => of(predicate.definition).fails.is_empty(),
                None => of(rule().body).fails.is_empty(),
            }
        }
        DiagnosticCode::DuplicateRule => of(rule().body) == of(rule_at(warning.labels[0].span.start).body),
        DiagnosticCode::SubsumedRule => {
            let (own, other) = (of(rule().body), of(rule_at(warning.labels[0].span.start).body));
            own.holds.without(&other.holds).is_empty() && other.fails.without(&own.fails).is_empty()
        }
        DiagnosticCode::RedundantCondition => theory.conditions().any(|(list, condition)| {
            let (Condition::All(members, _) | Condition::Any(members, _)) = condition else { return false };
            let is_and = matches!(condition, Condition::All(..));
            let sides = |id| if is_and { [&of(id).holds, &of(id).fails] } else { [&of(id).fails, &of(id).holds] };
            // The members of a named set share the span of its use.
            members.iter().filter(|&&member| span_of(member) == warning.span()).any(|&member| {
                let (mut all, mut any) = (RowSet::empty(table.rows()).complement(), RowSet::empty(table.rows()));
                for [passes, stops] in members.iter().filter(|&&other| other != member).map(|&other| sides(other)) {
                    (all, any) = (all.and(passes), any.or(stops));
                }
                if warning.labels.is_empty() { sides(member)[1].is_empty() } else { sides(list) == [&all, &any] }
            })
        }),
        DiagnosticCode::Unused => {
            theory.source().text().match_indices(theory.source().slice(warning.span())).all(|(at, name)| {
                let (before, after) = (&theory.source().text()[..at], &theory.source().text()[at + name.len()..]);
                after.starts_with(" if ") || before.ends_with("let ") || after.starts_with(char::is_numeric)
            })
        }
        DiagnosticCode::OverlappingClasses => {
            let table = witness(theory, &warning.primary.message);
            let (row, winner) = (reference::Row::evaluate(theory, &table, 0), rule_at(warning.labels[0].span.start));
            row.truth(rule().body) == Some(true)
                && Head::Class(row.answer()) == winner.head
                && winner.head != rule().head
        }
        DiagnosticCode::HiddenClass if let Head::Exception(predicate) = rule().head => {
            of(rule().body).holds.and(&of(theory[predicate].any_rule).holds).is_empty()
        }
        DiagnosticCode::HiddenClass
            if let Some(overriding) = warning.labels.first().map(|it| rule_at(it.span.start))
                && let Head::Exception(predicate) = overriding.head =>
        {
            of(rule().body).holds.and(&of(theory[predicate].any_exception.unwrap()).fails).is_empty()
        }
        DiagnosticCode::HiddenClass if warning.message.contains("branch") => {
            let choices = theory.decision().choices.iter().map(|choice| choice.condition);
            let earlier = choices.take_while(|&choice| theory.operands(choice) != [rule().body.into()]);
            earlier.fold(of(rule().body).holds.clone(), |taken, choice| taken.and(&of(choice).fails)).is_empty()
        }
        DiagnosticCode::HiddenClass => {
            let class = if let Head::Class(class) = rule().head { class } else { 1 };
            let answers = reference::answers(theory, table);
            of(rule().body).holds.iter().all(|row| answers[row] != class)
        }
        DiagnosticCode::NoAnswer => {
            let table = witness(theory, &warning.primary.message);
            reference::Row::evaluate(theory, &table, 0).any_rule(|rule| matches!(rule.head, Head::Class(_)))
                == Some(false)
        }
        _ => false,
    }
}

/// `KBANN_SEEDS=20000` makes a longer run.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("KBANN_SEEDS").map_or(usual, |seeds| seeds.parse().unwrap())
}

#[test]
fn no_warning_is_false() {
    let mut seen = BTreeMap::<DiagnosticCode, usize>::new();
    for seed in seeds(900) {
        let shape = match seed % 3 {
            0 => finite_shape(seed),
            1 => Shape { depth: 1, ..Shape::default() },
            _ => Shape::varied(seed / 3),
        };
        let theory = generate::theory(seed, &shape);
        let schema = theory.schema();
        let table = if seed % 3 == 0 { every_row(schema) } else { generate::table(seed, schema, 2048, 0.1) };
        let truths = Evaluator::of_every_condition(&theory).evaluate(&table).truths;
        // That one says only what may happen, and has a test of its own.
        for warning in lint(&theory).into_iter().filter(|warning| warning.code != DiagnosticCode::FloatEquality) {
            *seen.entry(warning.code).or_default() += 1;
            let source = theory.source();
            let is_true = is_borne_out(&theory, &table, &truths, &warning);
            assert!(is_true, "seed {seed}:\n{}{}", source.text(), render(source, &[warning]));
        }
    }
    assert!(seen.len() == 9 && seen.values().all(|&count| count >= 5), "{seen:?}");
}

#[test]
fn no_warning_is_missed_where_every_row_can_be_tried() {
    for seed in seeds(600) {
        let theory = generate::theory(seed, &Shape { depth: 1, ..finite_shape(seed) });
        let table = every_row(theory.schema());
        let truths = Evaluator::of_every_condition(&theory).evaluate(&table).truths;
        let of = |condition: ConditionId| &truths[condition.index()];
        let found = lint(&theory);
        let expect = |expected: bool, codes: &[DiagnosticCode]| {
            let warned = found.iter().any(|warning| codes.contains(&warning.code));
            assert_eq!(warned, expected, "seed {seed}, {codes:?}:\n{}", theory.source().text());
        };
        let rules = || theory.rules().map(|(_, rule)| rule);
        let mut definitions = theory.predicates().map(|(_, predicate)| predicate.definition);
        let has_constant = rules().any(|rule| of(rule.body).holds.is_empty() || of(rule.body).fails.is_empty())
            || definitions.any(|definition| of(definition).fails.is_empty());
        expect(has_constant, &[DiagnosticCode::NeverHolds, DiagnosticCode::AlwaysHolds]);
        if has_constant {
            continue;
        }
        let is_subsumed = rules().any(|rule| {
            let rivals =
                rules().filter(|other| other.head == rule.head && other.span != rule.span && other.fixed >= rule.fixed);
            rivals.map(|other| of(other.body)).any(|other| {
                of(rule.body).holds.without(&other.holds).is_empty()
                    && other.fails.without(&of(rule.body).fails).is_empty()
            })
        });
        expect(is_subsumed, &[DiagnosticCode::DuplicateRule, DiagnosticCode::SubsumedRule]);
        let decision = theory.decision();
        let mut undecided = RowSet::empty(table.rows()).complement();
        let (mut is_hidden, mut is_shared, mut won) = (false, false, RowSet::empty(table.rows()));
        for choice in &decision.choices {
            let wins = undecided.and(&of(choice.condition).holds);
            is_hidden |= wins.is_empty() && !of(choice.condition).holds.is_empty();
            is_shared |= !wins.is_empty() && !won.and(&of(choice.condition).holds).is_empty();
            (undecided, won) = (undecided.and(&of(choice.condition).fails), won.or(&wins));
        }
        expect(decision.default.is_none() && !undecided.is_empty(), &[DiagnosticCode::NoAnswer]);
        if decision.guarantees.is_empty() {
            expect(is_hidden, &[DiagnosticCode::HiddenClass]);
            expect(is_shared, &[DiagnosticCode::OverlappingClasses]);
        }
    }
}
