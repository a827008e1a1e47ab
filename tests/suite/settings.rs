//! What researchers can set in a network's training, and read off it afterwards.

use kbann::model::network::{Role, Signal};
use kbann::model::{Expert, NetworkSettings};
use kbann::table::Examples;
use kbann::train::{Recipe, TrainOptions, train};

use crate::generate::parse;
use crate::networks::senseless_examples;
use crate::scratch::Scratch;

const THEORY: &str =
    "input a, b: bool. input x: number. output y: bool. p if a and b. y if p and x > 1. y if a and x > 1.";

fn trained(options: TrainOptions) -> (Expert, Examples) {
    let theory = parse(THEORY);
    let examples = senseless_examples(1, &theory, 64);
    (train(&theory.into(), &examples, &options, &|_| {}).unwrap().expert, examples)
}

/// The weights that the rule `p` gives its two antecedents.
fn weights_of_p(model: &Expert) -> Vec<f32> {
    let network = model.network().unwrap();
    let unit = network.graph().units.iter().find(|unit| unit.name == "p").unwrap();
    let links = unit.links.iter().filter(|link| network.describe(link.from).ends_with("= true"));
    links.map(|link| link.weight).collect()
}

#[test]
fn a_strong_penalty_or_a_tiny_rate_leaves_the_weights_at_omega() {
    for recipe in [Recipe::Network, Recipe::Classic] {
        let options = TrainOptions { recipe, omega: Some(1.5), epochs: Some(40), ..TrainOptions::default() };
        let strays = |options| weights_of_p(&trained(options).0).iter().map(|it| (it - 1.5).abs()).fold(0.0, f32::max);
        assert!(strays(TrainOptions { penalty: Some(1e6), ..options.clone() }) < 0.005, "{recipe:?}");
        assert!(strays(TrainOptions { rate: Some(1e-6), ..options.clone() }) < 0.005, "{recipe:?}");
        assert!(strays(TrainOptions { penalty: Some(0.0), ..options }) > 0.05, "{recipe:?}");
    }
}

#[test]
fn the_ends_of_every_range_give_a_model_that_records_them() {
    for (recipe, rate, role) in [(Recipe::Network, 1.0, Role::Relu), (Recipe::Classic, 10.0, Role::Hidden)] {
        for (omega, penalty) in [(100.0, 0.0), (1e-9, 0.0), (100.0, 1e6)] {
            let (omega, rate, penalty, hidden, epochs) = (Some(omega), Some(rate), Some(penalty), Some(3), Some(150));
            let (model, examples) =
                trained(TrainOptions { recipe, omega, rate, penalty, hidden, epochs, ..Default::default() });
            let model = Expert::from_bytes(&model.to_bytes()).unwrap();
            let training = model.training().unwrap();
            assert_eq!(training.settings, NetworkSettings { omega, rate, penalty, hidden, epochs, batch: None });
            assert_eq!(training.epochs, 150.0);
            assert_eq!(model.network().unwrap().graph().units.iter().filter(|unit| unit.role == role).count(), 3);
            assert!(model.probabilities(&examples.table).iter().all(|own| (0.0..=1.0).contains(own)));
        }
    }
}

#[test]
fn each_unit_has_its_own_name_and_an_activation_that_its_weights_give() {
    let (model, examples) = trained(TrainOptions { recipe: Recipe::Network, ..TrainOptions::default() });
    let (network, activations) = (model.network().unwrap(), model.activations(&examples.table).unwrap());
    let (names, graph) = (network.names(), network.graph());
    assert!(["x > 1", "x > 1 (2)", "p"].iter().all(|name| names.values().any(|own| own == name)), "{names:?}");
    let output = &graph.units[graph.outputs[0]];
    for (row, probabilities) in activations.rows().into_iter().zip(model.probabilities(&examples.table).rows()) {
        let inputs = output.links.iter().map(|link| match link.from {
            Signal::Unit(from) => link.weight * row[from],
            other => panic!("{other:?}"),
        });
        let logit = output.log_gain.exp() * (output.bias + inputs.sum::<f32>());
        assert!((1.0 / (1.0 + (-logit).exp()) - probabilities[1]).abs() < 1e-4);
        assert!((row[graph.outputs[0]] - probabilities[1]).abs() < 1e-4);
    }
}

#[test]
fn a_setting_that_is_out_of_range_or_would_do_nothing_is_refused() {
    let scratch = Scratch::new();
    scratch.write("t.rules", THEORY).write("d.csv", "a,b,x,y\n1,1,2,1\n0,1,0,0\n1,0,3,1\n");
    scratch.ok("train t.rules d.csv --recipe classic --hidden 2 -o m.kbann");
    let calls = [
        "t.rules --omega 3",
        "t.rules --rate 0.1",
        "t.rules --recipe plain --omega 3",
        "t.rules --recipe classic --batch 3",
        "t.rules --recipe classic --omega 0",
        "t.rules --recipe network --rate 2",
        "t.rules --recipe network --penalty -1",
        "t.rules --recipe network --penalty nan",
        "m.kbann --recipe classic --omega 3",
        "m.kbann --recipe network --hidden 3",
    ];
    let errors = calls.map(|call| format!("{call}\n{}", scratch.run(&format!("train {call} d.csv -o out")).stderr));
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn more_hidden_units_than_can_be_counted_are_refused() {
    for recipe in [Recipe::Plain, Recipe::Classic] {
        let theory = parse(THEORY);
        let examples = senseless_examples(1, &theory, 64);
        let options = TrainOptions { recipe, hidden: Some(usize::MAX), ..TrainOptions::default() };
        assert!(train(&theory.into(), &examples, &options, &|_| {}).is_err());
    }
}
