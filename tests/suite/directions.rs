//! Every way of learning keeps to `increasing`, `decreasing` and `protected`, and none lightly reverses a written rule.

use std::sync::Arc;

use insta::assert_snapshot;
use kbann::evaluate::{GoalOptions, Reversal};
use kbann::integrate::{Candidate, IntegrateError, IntegrateOptions, Method, Roster, integrate};
use kbann::learn::{compile_with_daid, random};
use kbann::model::Expert;
use kbann::model::network::Network;
use kbann::refine::{diagnose, refine, search};
use kbann::table::{Column, Examples, Table};
use kbann::theory::schema::{Code, InputId, MISSING, Schema};
use kbann::theory::{Node, Theory};
use kbann::train::{Recipe, TrainOptions, train};
use rand::RngExt;

use crate::data;
use crate::generate::{self, Feature, GRID, Output, Shape, parse};
use crate::reference::Row;
use crate::scratch::Scratch;
use crate::trends::{mapped, sweep};

const RECIPES: [Recipe; 4] = [Recipe::Auto, Recipe::Network, Recipe::Classic, Recipe::Plain];

/// A ratio, a table of points, bands that another rule completes, an exception and tests of protected inputs.
const LENDING: &str = "
    input debt: number increasing. input income: number decreasing. input late: bool increasing.
    input grade: ordered {poor, fair, good, best} decreasing. input age: number protected.
    input race: {a, b, c} protected. input term: number.
    let points = count(1 <= debt < 3) + 2 * count(debt >= 3) + count(grade = fair) + 3 * count(grade = poor) + count(late).
    thin if income < 0.2. thin if 0.2 <= income < 2 and term > 1.";
const OUTPUTS: [&str; 3] = [
    "output y: bool. y if points >= 3. y if max(debt, 0) / max(income, 1) > 2 and thin. y if age < 0.15 and race in {a, b}.
     not y if grade = best and not late. fixed not y if income > 6.9.",
    "output y: {bad, fine} default fine. y = bad if log(1 + points) > 1.2.",
    "output y: {fine, bad} default fine. y = fine if income > 3 and term < 1. y = bad if points + term >= 3.
     fixed y = bad if late and debt > 6.",
];

pub fn lending(output: usize) -> Arc<Theory> {
    Arc::new(parse(&format!("{LENDING} {}", OUTPUTS[output])))
}

/// A random theory that declares some directions and protects some inputs.
pub fn constrained(seed: u64) -> Arc<Theory> {
    let output = if seed.is_multiple_of(3) { Output::Classes } else { Output::Bool };
    let shape = Shape { inputs: 2, rules: 2, predicates: 3, depth: 1, output, ..Shape::default() };
    Arc::new(generate::theory(seed, &shape.without(&[Feature::Nonlinear]).with(Feature::Constraints)))
}

/// Rows whose labels go against each direction, in part or wholly, and follow each protected input.
pub fn contrary_examples(seed: u64, schema: &Schema, rows: usize) -> Examples {
    let (table, mut random) = (generate::table(seed, schema, rows, 0.1), random(seed, 0));
    let mut label = |row: usize| {
        let pulls =
            schema.inputs_by_id().filter(|(_, own)| own.favours.is_some() || own.protected).map(|(input, own)| {
                let value = match &**table.column(input) {
                    column if column.is_missing(row) => 1.0,
                    Column::Numbers(numbers) if seed.is_multiple_of(2) => numbers[row].clamp(0.0, 2.0) - 0.7,
                    Column::Numbers(numbers) => (numbers[row] * 1.5).sin(),
                    Column::Codes(codes) => f64::from(codes[row] % 3) - 0.7,
                    _ => 0.0,
                };
                if own.favours == Some(1) { -value } else { value }
            });
        Code::from(pulls.sum::<f64>() + random.random_range(-0.5..0.5) > 0.0)
    };
    let labels = (0..rows).map(&mut label).collect();
    Examples::new(table, labels).unwrap()
}

/// Checks the probabilities and the answers on random rows, some with gaps, and says how often a probability rose.
#[track_caller]
pub fn assert_keeps_directions(expert: &Expert, declared: &Schema, context: &str) -> usize {
    let (table, mut rises) = (generate::table(7, declared, 40, 0.15), 0);
    let numbers = [&[-1e9, -2.5][..], &GRID[..6], &[0.7, 1.0, 1.5, 2.0, 3.0, 5.0, 6.4, 7.0, 1e9]].concat();
    for (input, field) in declared.inputs_by_id() {
        let Some(class) = field.favours else { continue };
        let predictions =
            Vec::from_iter(sweep(declared, &table, input, &numbers).iter().map(|own| expert.predict(own)));
        for row in 0..table.rows() {
            let answered = Vec::from_iter(predictions.iter().filter(|own| own.answers[row] != MISSING));
            for pair in answered.windows(2) {
                let [low, high] = [pair[0], pair[1]].map(|own| own.probabilities[[row, class.into()]]);
                let is_tie = (high - low).abs() < 1e-5;
                assert!(high > low || is_tie, "{}: from {low} to {high} in {context}", field.name);
                assert!(pair[0].answers[row] != class || pair[1].answers[row] == class, "{} in {context}", field.name);
                rises += usize::from(!is_tie);
            }
        }
    }
    rises
}

/// Checks that a protected input changes nothing on a row where it changes no test in these theories.
#[track_caller]
pub fn assert_protects(expert: &Expert, written: &[&Theory], context: &str) {
    let schema = written[0].schema();
    let (table, other) = (generate::table(7, schema, 60, 0.2), generate::table(8, schema, 60, 0.2));
    let truths = |table: &Table, row: usize| {
        let of_theory = |theory: &&Theory| {
            let bound = table.bind(theory.schema()).unwrap();
            let values = Row::evaluate(theory, &bound, row);
            let conditions =
                theory.nodes().iter().filter_map(|node| if let Node::Condition(id) = node { Some(*id) } else { None });
            Vec::from_iter(conditions.map(|id| values.truth(id)))
        };
        Vec::from_iter(written.iter().map(of_theory))
    };
    let before = expert.predict(&table);
    for (input, field) in schema.inputs_by_id().filter(|(_, field)| field.protected) {
        let changed =
            mapped(schema, &table, |own, old| if own == input { Column::clone(other.column(own)) } else { old });
        let after = expert.predict(&changed);
        for row in (0..table.rows()).filter(|&row| truths(&table, row) == truths(&changed, row)) {
            let is_same = before.probabilities.row(row) == after.probabilities.row(row);
            assert!(is_same && before.answers[row] == after.answers[row], "{} in {context}", field.name);
        }
    }
}

#[track_caller]
fn assert_keeps(expert: &Expert, theory: &Theory, what: &str) -> usize {
    let context = format!("{what} of\n{}", theory.source().text());
    let expert = Expert::from_bytes(&expert.to_bytes()).unwrap();
    assert_protects(&expert, &[theory], &context);
    assert_keeps_directions(&expert, theory.schema(), &context)
}

fn trained(start: &Expert, examples: &Examples, options: TrainOptions) -> Expert {
    train(start, examples, &options, &|_| {}).unwrap().expert
}

fn by(recipe: Recipe) -> TrainOptions {
    TrainOptions { recipe, goal: GoalOptions::plain_accuracy(), ..TrainOptions::default() }
}

#[test]
fn compiled_networks_keep_the_declarations() {
    let mut rises = 0;
    for (seed, theory) in (0..).zip((0..3).map(lending).chain((0..60).map(constrained))) {
        let examples = contrary_examples(seed, theory.schema(), 200);
        rises += assert_keeps(&Network::compile(theory.clone()).unwrap().into(), &theory, "the network");
        rises += assert_keeps(&compile_with_daid(theory.clone(), &examples).unwrap(), &theory, "DAID");
    }
    assert!(rises > 1000, "{rises}");
}

#[test]
fn each_network_recipe_keeps_the_declarations_and_so_does_further_training() {
    let mut rises = 0;
    for (seed, theory) in (0..).zip((0..9).map(|seed| lending(seed / 3)).chain((0..24).map(constrained))) {
        let (recipe, start) = (RECIPES[1 + seed as usize % 3], Expert::from(theory.clone()));
        let options = TrainOptions { epochs: Some(15), ..by(recipe) };
        let (daid, hidden) = (recipe != Recipe::Plain && seed % 2 == 0, Some(seed as usize % 4));
        let examples = |seed| contrary_examples(seed, theory.schema(), 120);
        let first = trained(&start, &examples(seed), TrainOptions { daid, hidden, ..options.clone() });
        rises += assert_keeps(&first, &theory, recipe.name());
        rises += assert_keeps(&trained(&first, &examples(seed + 1), options), &theory, "further training");
    }
    assert!(rises > 1000, "{rises}");
}

/// `search` is what a crisp truth gets, and these labels are noisy, so both searches are tried.
#[test]
fn refined_theories_and_applied_findings_keep_the_declarations() {
    let mut edits = [0; 3];
    for (seed, theory) in (0..).zip((0..6).map(|seed| lending(seed / 2)).chain((0..30).map(constrained))) {
        let examples = contrary_examples(seed, theory.schema(), 150);
        let found = [search(&theory, &examples), refine(&theory, &examples, seed, &|_| {}).refinement];
        for (count, refinement) in edits.iter_mut().zip(found) {
            *count += refinement.changes.len();
            assert_keeps(&refinement.theory.into(), &theory, "refining");
        }
        for finding in diagnose(&theory, &examples).findings {
            edits[2] += 1;
            assert_keeps(&finding.apply(&theory).unwrap().into(), &theory, &finding.diagnostic.message);
        }
    }
    assert!(edits.iter().all(|&count| count >= 10), "{edits:?}");
}

fn integrated(experts: &[&Expert], method: Method, rows: usize) -> Result<Expert, IntegrateError> {
    let given = experts.iter().map(|&expert| Candidate::Given(expert.clone())).chain([Candidate::NewNetwork(2)]);
    let roster = Roster::new((1..).map(|number| format!("expert {number}")).zip(given).collect(), None)?;
    let options = IntegrateOptions { method, ..IntegrateOptions::default() };
    integrate(&roster, &contrary_examples(1, roster.schema(), rows), &options, &|_| {}).map(Expert::from)
}

#[test]
fn a_mixture_keeps_a_direction_that_any_expert_declares_or_says_why_it_cannot() {
    let declaring = Expert::from(parse(
        "input x: number increasing. input g: ordered {s, m, l} decreasing. input z: number.
         output y: {bad, fine} default fine. y = bad if x > 1 and z > 0. y = bad if g = s.",
    ));
    let other = |rule| {
        format!("input g: {{l, s, m}}. input x, z: number. output y: {{fine, bad}} default fine. y = bad if {rule}.")
    };
    let agreeing = Expert::from(parse(&other("x + z > 2")));
    let mixture = integrated(&[&agreeing, &declaring], Method::Auto, 150).unwrap();
    let declared = Vec::from_iter(mixture.schema().inputs.iter().map(|field| (&*field.name, field.favours)));
    assert_eq!(declared, [("g", Some(0)), ("x", Some(1)), ("z", None)]);
    assert_eq!(mixture.schema().inputs[0].kind.value_names(), ["s", "m", "l"]);
    assert_keeps_directions(&mixture, mixture.schema(), "the mixture");

    let free = trained(&agreeing, &contrary_examples(1, agreeing.schema(), 20), by(Recipe::Classic));
    let against = Expert::from(parse(&other("x < 2")));
    let cases = [(&agreeing, Method::Tree), (&agreeing, Method::Competitive), (&agreeing, Method::Cooperative)];
    let cases = cases.into_iter().chain([(&against, Method::Auto), (&free, Method::Auto)]);
    let errors = cases.map(|(other, method)| integrated(&[&declaring, other], method, 20).unwrap_err().to_string());
    assert_snapshot!(Vec::from_iter(errors).join("\n"));
}

#[test]
fn no_method_of_integration_learns_from_a_protected_input() {
    let text = |word, rule| {
        format!(
            "input age: number {word}. input race: {{a, b, c}} {word}. input x: number. output y: bool. y if {rule}."
        )
    };
    let theories = [parse(&text("protected", "x > 1")), parse(&text("", "age > 6 and x > 0"))];
    let experts = theories.clone().map(Expert::from);
    for method in [Method::Auto, Method::Competitive, Method::Cooperative, Method::Tree] {
        let mixture = integrated(&[&experts[1], &experts[0]], method, 100).unwrap();
        assert_protects(
            &Expert::from_bytes(&mixture.to_bytes()).unwrap(),
            &[&theories[0], &theories[1]],
            method.name(),
        );
    }
    let free = trained(&experts[1], &contrary_examples(1, experts[1].schema(), 20), by(Recipe::Classic));
    let error = integrated(&[&experts[0], &free], Method::Tree, 20).unwrap_err().to_string();
    assert!(error.starts_with("`expert 2` may have learnt from `age`"), "{error}");
}

const KNOCK_OUTS: &str = "input rate, arrears: number. input purpose: {car, home, bet}. output bad: bool.
    bad if rate > 6. bad if arrears > 0. bad if purpose = bet.";

/// Risk rises with the rate. One row in `every` has arrears, one a bet, and those are never bad.
fn loans(rows: usize, every: usize) -> String {
    let mut random = random(3, 0);
    let row = |row: usize| {
        let (rate, arrears, is_bet) = (random.random_range(0..100), row.is_multiple_of(every), row % every == 1);
        let is_bad = !arrears && !is_bet && random.random_bool(0.1 + f64::from(rate) / 200.0);
        let purpose = if is_bet { "bet" } else { ["car", "home"][row % 2] };
        format!("{},{},{purpose},{is_bad}\n", f64::from(rate) / 10.0, u8::from(arrears))
    };
    "rate,arrears,purpose,bad\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

#[test]
fn a_few_rows_do_not_reverse_a_rule() {
    let rules = Expert::from(parse(KNOCK_OUTS));
    let examples = data::examples_from(&loans(480, 60), rules.schema());
    for recipe in [Recipe::Auto, Recipe::Network, Recipe::Classic] {
        let model = trained(
            &rules,
            &examples,
            TrainOptions { epochs: (recipe == Recipe::Classic).then_some(20), ..by(recipe) },
        );
        assert_eq!(Reversal::all(&model, &examples.table), [], "{recipe:?}");
        let risks = sweep(rules.schema(), &examples.table, InputId(1), &[0.0, 1.0]);
        let [without, with] = [0, 1].map(|value| model.probabilities(&risks[value]));
        assert!(
            with.column(1).iter().zip(without.column(1)).all(|(with, without)| with + 1e-5 > *without),
            "{recipe:?}"
        );
    }
}

#[test]
fn a_gentle_slope_over_many_rows_is_overwhelming() {
    let rules = Expert::from(data::theory("financial-expert-4"));
    let text = std::fs::read_to_string(data::repository().join("examples/data/financial-train.csv")).unwrap();
    let examples = data::examples_from(&text, rules.schema());
    let reversals = Reversal::all(&trained(&rules, &examples, by(Recipe::Network)), &examples.table);
    assert_eq!(Vec::from_iter(reversals.iter().map(|own| &*rules.schema().input(own.input).name)), ["income"]);
}

#[test]
fn overwhelming_evidence_reverses_a_rule_and_the_summary_names_the_input() {
    let scratch = Scratch::new();
    scratch.write("t.rules", KNOCK_OUTS).write("many.csv", loans(600, 5)).write("few.csv", loans(60, 30));
    for flags in ["", "--recipe classic --epochs 20", "--recipe plain", "--recipe network"] {
        let summary = scratch.json(&format!("train t.rules many.csv {flags} -o m.kbann"));
        let reversed = summary["reversed"].as_array().unwrap();
        let names = Vec::from_iter(reversed.iter().map(|own| own["input"].as_str().unwrap()));
        assert_eq!(names, ["arrears", "purpose"], "{flags}");
        assert!(
            reversed[0]["probabilities"][0].as_f64() > Some(0.2)
                && reversed[0]["probabilities"][1].as_f64() < Some(0.1)
        );
    }
    // What many rows have shown is not forgotten on a few more.
    let text = scratch.ok("train m.kbann few.csv --recipe network -o more.kbann");
    assert!(
        text.contains("  arrears: the rules only raise `bad = true`, but its mean probability falls from "),
        "{text}"
    );
}
