//! Each input's contribution to a model's log-odds, held to the model's own probabilities and to known truths.

use std::fs;

use kbann::explain::{Explainer, explain};
use kbann::learn::{Random, random};
use kbann::model::network::Network;
use kbann::model::{Expert, Recipe};
use kbann::table::Table;
use kbann::theory::Node;
use kbann::theory::schema::MISSING;
use kbann::train::{TrainOptions, train};
use ndarray::Array2;
use rand::RngExt;

use crate::data::{examples_from, repository};
use crate::generate::{self, Shape};
use crate::scratch::Scratch;

/// A model of each kind in each format, with rows for it. They have three classes, a sequence and missing values.
pub fn saved_models() -> Vec<(String, Expert, Table)> {
    let folder = repository().join("tests/fixtures");
    let rows = fs::read_to_string(folder.join("rows.csv")).unwrap();
    let files = [folder.clone(), folder.join("format2")].into_iter().flat_map(|it| fs::read_dir(it).unwrap());
    let paths = files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "kbann"));
    let models = paths.filter(|path| !path.ends_with("codes.kbann")).map(|path| {
        let expert = Expert::from_bytes(&fs::read(&path).unwrap()).unwrap();
        let table = examples_from(&rows, expert.schema()).table;
        (path.display().to_string(), expert, table)
    });
    let models = Vec::from_iter(models.filter(|model| !model.1.is_theory()));
    assert!(models.len() >= 14);
    models
}

/// The untrained network of a random theory, with rows for it.
pub fn random_network(seed: u64, rows: usize) -> (String, Expert, Table) {
    let theory = generate::theory(seed, &Shape::varied(seed));
    let table = generate::table(seed, theory.schema(), rows, 0.1);
    (format!("seed {seed}\n{}", theory.source().text()), Network::compile(theory.into()).unwrap().into(), table)
}

pub fn fitted(theory: &str, csv: &str, recipe: Recipe) -> (Expert, Table) {
    let theory = Expert::from(generate::parse(theory));
    let examples = examples_from(csv, theory.schema());
    let options = TrainOptions { recipe, ..TrainOptions::default() };
    (train(&theory, &examples, &options, &|_| {}).unwrap().expert, examples.table)
}

pub fn drawn(header: &str, rows: usize, mut row: impl FnMut(&mut Random) -> String) -> String {
    let random = &mut random(7, 0);
    format!("{header}\n{}", (0..rows).map(|_| row(random) + "\n").collect::<String>())
}

pub fn label(random: &mut Random, log_odds: f64) -> bool {
    random.random_bool(1.0 / (1.0 + (-log_odds).exp()))
}

fn contributions(expert: &Expert, table: &Table) -> Array2<f64> {
    Explainer::new(expert).unwrap().attributions(table).contributions
}

#[test]
fn contributions_add_up_to_the_log_odds_of_every_kind_of_model() {
    for (name, expert, table) in saved_models().into_iter().chain((0..30).map(|seed| random_network(seed, 12))) {
        let (found, prediction) = (Explainer::new(&expert).unwrap().attributions(&table), expert.predict(&table));
        for (row, &answer) in prediction.answers.iter().enumerate() {
            let total = found.base[row] + found.contributions.row(row).sum();
            if answer == MISSING {
                assert!(total.is_nan(), "{name}");
                continue;
            }
            let is_binary = expert.schema().class_count() == 2;
            let class = usize::from(if is_binary { 1 - expert.negative_class().unwrap_or(0) } else { answer });
            let (own, all) = (f64::from(prediction.probabilities[[row, class]]), prediction.probabilities.row(row));
            let wanted =
                (own / all.indexed_iter().filter(|it| it.0 != class).map(|it| f64::from(*it.1)).sum::<f64>()).ln();
            let wanted = if wanted.is_finite() { wanted } else { 20f64.copysign(wanted) };
            assert!((total - wanted).abs() < 1e-9, "row {row}: {total} against {wanted}, {name}");
        }
    }
}

#[test]
fn an_input_that_a_model_ignores_gets_zero() {
    let mut ignored = 0;
    for (name, expert, table) in (0..30).map(|seed| random_network(seed, 12)) {
        let (theory, found) = (expert.theory(), contributions(&expert, &table));
        let texts = theory.rules().map(|(id, _)| theory.print_rule(id));
        let texts = texts.chain(theory.formulas().map(|(_, own)| theory.print(Node::Number(own.definition))));
        let text = Vec::from_iter(texts).join(" ");
        for (input, field) in theory.schema().inputs_by_id().filter(|(_, field)| !text.contains(&field.name)) {
            assert!(found.column(input.index()).iter().all(|&own| own == 0.0), "{}, {name}", field.name);
            ignored += 1;
        }
    }
    assert!(ignored > 30, "{ignored}");
}

#[test]
fn contributions_recover_an_additive_truth() {
    let effects = |x: f64, z: f64, smokes: bool| [0.03 * (x - 50.0), -0.2 * (z - 5.0), f64::from(smokes) - 0.25, 0.0];
    let csv = drawn("x,z,smokes,noise,y", 3000, |random| {
        let [x, z, noise] = [100.0, 10.0, 1.0].map(|most| random.random_range(0.0..most));
        let smokes = random.random_bool(0.25);
        format!("{x},{z},{smokes},{noise},{}", label(random, effects(x, z, smokes).iter().sum()))
    });
    let theory = "input x, z: number. input smokes: bool. input noise: number. output y: bool. y if x > 50.";
    let (expert, table) = fitted(theory, &csv, Recipe::Plain);
    let found = contributions(&expert, &table.select(&Vec::from_iter(0..100)));
    let mut errors = [0.0; 4];
    for (line, own) in csv.lines().skip(1).zip(found.rows()) {
        let cells = Vec::from_iter(line.split(','));
        let wanted = effects(cells[0].parse().unwrap(), cells[1].parse().unwrap(), cells[2] == "true");
        (0..4).for_each(|input| errors[input] += (own[input] - wanted[input]).abs() / 100.0);
    }
    assert!(errors.iter().all(|&error| error < 0.15), "{errors:?}");
}

#[test]
fn a_row_gets_the_same_contributions_alone_among_others_and_from_a_file() {
    for (name, expert, table) in saved_models() {
        let all = contributions(&expert, &table);
        let saved = Expert::from_bytes(&expert.to_bytes()).unwrap();
        for row in [0, 5].into_iter().filter(|&row| !all[[row, 0]].is_nan()) {
            let alone = contributions(&saved, &table.select(&[row]));
            let shown = explain(&expert, &table, row).summary.unwrap().contributions;
            for ((among, alone), shown) in all.row(row).iter().zip(&alone).zip(&shown) {
                assert!((among - alone).abs() < 1e-4 && (among - shown.amount).abs() < 1e-4, "row {row} of {name}");
            }
        }
    }
}

#[test]
fn the_order_of_the_declarations_changes_nothing_and_equal_inputs_get_equal_shares() {
    let rules = "output y: bool. y if a and b and c. y if d and e.";
    let csv = "a,b,c,d,e,y\n1,1,1,0,0,1\n1,0,1,1,0,0\n0,0,0,1,1,1\n";
    let [forwards, backwards] = ["a, b, c, d, e", "e, d, c, b, a"].map(|inputs| {
        let expert =
            Expert::from(Network::compile(generate::parse(&format!("input {inputs}: bool. {rules}")).into()).unwrap());
        contributions(&expert, &examples_from(csv, expert.schema()).table)
    });
    let mirrored = backwards.select(ndarray::Axis(1), &[4, 3, 2, 1, 0]);
    assert!(forwards.iter().zip(&mirrored).all(|(one, other)| (one - other).abs() < 1e-4), "{forwards}\n{backwards}");
    assert!(forwards[[2, 3]] > 1.0 && (forwards[[2, 3]] / forwards[[2, 4]] - 1.0).abs() < 0.25, "{forwards}");
}

#[test]
fn predict_writes_a_base_and_a_column_for_each_input_on_any_number_of_threads() {
    let scratch = Scratch::new();
    let csv = drawn("x,c,y", 200, |random| {
        let (x, colour) = (random.random_range(0..100), random.random_range(0..3));
        format!("{x},{},{}", ["red", "blue", ""][colour], if x > 60 && colour > 0 { "sick" } else { "well" })
    });
    scratch.write(
        "t.rules",
        "input x: number. input c: {red, blue}. output y: {sick, well} default well. y = sick if x > 50.",
    );
    scratch.write("d.csv", csv).ok("train t.rules d.csv --recipe network -o m.kbann");
    let text = scratch.ok("predict m.kbann d.csv --proba --contributions --threads 1");
    assert_eq!(text, scratch.ok("predict m.kbann d.csv --proba --contributions --threads 3"));
    assert!(text.starts_with("y,p_sick,p_well,base,c_x,c_c\n"), "{text}");
    for line in text.lines().skip(1) {
        let cells = Vec::from_iter(line.split(',').skip(1).map(|cell| cell.parse::<f64>().unwrap()));
        assert!((cells[2..].iter().sum::<f64>() - (cells[0] / cells[1]).ln()).abs() < 1e-4, "{line}");
    }
    let refusal = scratch.run("predict t.rules d.csv --contributions");
    assert!(refusal.code == 2 && refusal.stderr.contains("train it first"), "{refusal:?}");
}
