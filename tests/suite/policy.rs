//! The policy moves answers and never probabilities, and keeps guarantees whatever a missing value is.

use kbann::evaluate::{ClassWeights, GoalOptions};
use kbann::model::Expert;
use kbann::model::network::Network;
use kbann::table::{ReadOptions, read_table};
use kbann::train::{Recipe, TrainOptions, train};

use crate::data::examples_from;
use crate::generate::parse;

const INPUTS: &str = "input x, z: number. input flag: bool. input colour: {red, green, blue}.";

/// Models of a theory that have learnt only ever to answer `favourite`.
fn stubborn_models(theory: &str, favourite: &str) -> Vec<Expert> {
    let rules = Expert::from(parse(&format!("{INPUTS} {theory}")));
    let rows = (0..60).map(|row| format!("{},{},{},red,{favourite}\n", row % 13, row % 7, row % 2 == 0));
    let examples = examples_from(&("x,z,flag,colour,y\n".to_owned() + &rows.collect::<String>()), rules.schema());
    let trained = [Recipe::Auto, Recipe::Network, Recipe::Plain].map(|recipe| {
        train(&rules, &examples, &TrainOptions { recipe, ..TrainOptions::default() }, &|_| {}).unwrap().expert
    });
    let eager = trained[1].with_threshold(&format!("{favourite}=0.000001")).unwrap();
    let reloaded = Expert::from_bytes(&trained[0].to_bytes()).unwrap();
    [&trained[..], &[eager, reloaded, Network::compile(rules.theory().clone()).unwrap().into()]].concat()
}

fn answer(model: &Expert, row: &str) -> String {
    let csv = format!("x,z,flag,colour\n{row}\n");
    let (table, _) = read_table(csv.as_bytes(), model.schema(), &ReadOptions::default()).unwrap();
    model.schema().classes()[usize::from(model.answers(&table)[0])].to_owned()
}

#[test]
fn no_model_gives_a_class_that_every_value_of_a_missing_input_excludes() {
    let classes = "output y: {a, b, c} default c.";
    let cases = [
        (classes, "fixed y = a if x > 9. fixed y = b if z > 5.", ",6,no,red", "c"),
        (classes, "fixed y = a if x > 9. fixed y = b if x <= 9.", ",1,no,red", "c"),
        (classes, "fixed y = a if flag and z > 0. fixed y = b if not flag.", "1,1,,red", "c"),
        (classes, "fixed y = a if colour = red. fixed y = b if colour in {green, blue}.", "1,1,no,", "c"),
        (classes, "let r = x / z. fixed big if r >= 2. fixed y = a if big. fixed y = b if 2 > r.", "1,,no,red", "c"),
        (classes, "fixed y = a if x > z. fixed y = b if z >= x.", ",,no,red", "c"),
        ("output y: bool.", "y if z > 0. fixed not y if x < 5. fixed not y if x >= 5 and z < 2.", ",1,no,red", "true"),
        ("output y: bool.", "fixed y if flag and x > 3 or not flag and z > 3.", "4,4,,red", "false"),
    ];
    for (output, rules, row, excluded) in cases {
        for model in stubborn_models(&format!("{output} {rules}"), excluded) {
            assert_ne!(answer(&model, row), excluded, "{rules}");
        }
    }
}

#[test]
fn a_class_that_some_value_allows_is_not_excluded() {
    let theory = "output y: {a, b, c} default c. fixed y = a if x > 9. fixed y = b if x < 9.";
    assert!(stubborn_models(theory, "c")[..5].iter().all(|model| answer(model, ",1,no,red") == "c"));
}

#[test]
fn guarantees_and_class_weights_move_answers_and_leave_probabilities_as_frequencies() {
    let rules = Expert::from(parse("input flag: bool. input x: number. output y: bool. fixed y if flag."));
    let rows =
        (0..1000).map(|row| format!("{},{},{}\n", row < 500, row % 7, row % if row < 500 { 5 } else { 10 } == 0));
    let examples = examples_from(&("flag,x,y\n".to_owned() + &rows.collect::<String>()), rules.schema());
    let costly = ClassWeights::Named(vec![("true".into(), 30.0)]);
    for (recipe, class_weights, unflagged) in [(Recipe::Auto, ClassWeights::Equal, 0), (Recipe::Network, costly, 1)] {
        let options = TrainOptions {
            recipe,
            goal: GoalOptions { class_weights: Some(class_weights), ..GoalOptions::default() },
            ..TrainOptions::default()
        };
        let prediction = train(&rules, &examples, &options, &|_| {}).unwrap().expert.predict(&examples.table);
        assert_eq!([prediction.answers[0], prediction.answers[999]], [1, unflagged]);
        let errors = [prediction.probabilities[[0, 1]] - 0.2, prediction.probabilities[[999, 1]] - 0.1];
        assert!(errors.iter().all(|error| error.abs() < 0.03), "{recipe:?}: {errors:?}");
    }
}
