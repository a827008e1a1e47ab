//! `refine` and `diagnose` on a rare outcome: the safe default, costs, bounds and row weights.

use kbann::evaluate::Confusion;
use kbann::learn::random;
use kbann::model::symbolic::Decider;
use kbann::refine::{diagnose, refine};
use kbann::table::Examples;
use kbann::theory::Theory;
use rand::RngExt;

use crate::data;
use crate::generate::parse;
use crate::scratch::Scratch;

/// The first rule is too strict, and the second tests noise.
const RULES: &str = "input risk, noise: number.\noutput bad: bool.\nbad if risk > 95.\nbad if noise > 80.\n";

/// No row is more likely bad than not, so the fewest errors come from catching none.
fn loans(rows: usize, seed: u64) -> String {
    let random = &mut random(seed, 0);
    let row = |_| {
        let [risk, noise] = [(); 2].map(|()| f64::from(random.random_range(0..1000)) / 10.0);
        format!("{risk},{noise},{}\n", random.random_bool(0.01 + 0.4 * (risk / 100.0).powi(5)))
    };
    format!("risk,noise,bad\n{}", (0..rows).map(row).collect::<String>())
}

fn examples(rows: usize, seed: u64) -> Examples {
    data::examples_from(&loans(rows, seed), parse(RULES).schema())
}

/// The recall, the rate and the accuracy on new rows.
fn unseen(theory: &Theory) -> [f64; 3] {
    let examples = examples(20_000, 99);
    let score = Confusion::new(&examples.labels, &Decider::new(theory).answers(&examples.table));
    let bad = score.by_class(2)[1];
    [bad.recall().unwrap(), bad.answered as f64 / 20_000.0, score.accuracy()]
}

fn refined(goal: &str, examples: &Examples) -> [f64; 3] {
    unseen(&refine(&parse(&format!("{RULES}{goal}")), examples, 0, &|_| {}).refinement.theory)
}

#[test]
fn with_no_goal_there_are_fewer_errors_and_no_fewer_catches() {
    let (before, after) = (unseen(&parse(RULES)), refined("", &examples(1500, 0)));
    assert!(after[0] >= before[0] && after[2] > before[2] + 0.05, "{before:?} {after:?}");
}

#[test]
fn a_recall_and_a_rate_are_met_on_new_rows() {
    // With 75 bad rows, one sample's recall has a standard deviation of 5 points.
    let runs = [0, 1, 2, 3].map(|seed| refined("goal recall true >= 0.8.", &examples(1000, seed)));
    let [recall, rate] = [0, 1].map(|figure| runs.iter().map(|run| run[figure]).sum::<f64>() / 4.0);
    assert!(recall > 0.75 && rate < 0.45, "{runs:?}");
    let [recall, rate, _] = refined("goal rate true <= 0.1.", &examples(1500, 1));
    assert!(rate < 0.115 && recall > 0.3, "{recall} {rate}");
}

#[test]
fn row_weights_act_as_a_cost_does() {
    let examples = examples(1000, 2);
    let weights = Some(examples.labels.iter().map(|&label| if label == 1 { 8.0 } else { 1.0 }).collect());
    let by_cost = refined("goal cost true = 8.", &examples);
    assert!(by_cost[0] > 0.6, "{by_cost:?}");
    // The model that judges the edits is fitted under the weights too, so the cut-offs may differ.
    let by_weight = refined("goal cost true = 1.", &Examples { weights, ..examples });
    assert!(by_weight.iter().zip(by_cost).all(|(one, other)| (one - other).abs() < 0.1), "{by_weight:?} {by_cost:?}");
}

#[test]
fn no_finding_catches_less_unless_accuracy_is_asked_for() {
    let examples = examples(1500, 0);
    let loses_catches = |goal: &str| {
        let findings = diagnose(&parse(&format!("{RULES}{goal}")), &examples).findings;
        findings.iter().any(|finding| finding.evidence.catches.unwrap().caught < 0)
    };
    assert!(!loses_catches("") && loses_catches("goal cost true = 1."));
}

#[test]
fn the_summary_gives_the_rare_class_and_an_impossible_goal_is_an_error() {
    let scratch = Scratch::new();
    scratch.write("t.rules", RULES).write("d.csv", loans(600, 3));
    let safe = scratch.json("refine t.rules d.csv -o out.rules");
    let equal = scratch.json("refine t.rules d.csv -o out.rules --class-weight equal");
    let caught = |figures: &serde_json::Value, key: &str| figures[key]["true"]["caught"].as_u64().unwrap();
    assert!(caught(&safe, "cv_classes") >= caught(&safe, "start_classes"));
    assert!(caught(&equal, "cv_classes") < caught(&equal, "start_classes"));
    assert_eq!(safe["under_equal_weights"]["cv_classes"], equal["cv_classes"]);

    scratch.write("fixed.rules", RULES.replace("bad if noise", "fixed bad if noise"));
    for call in ["refine fixed.rules d.csv -o none.rules", "diagnose fixed.rules d.csv"] {
        let message = scratch.fails(&format!("{call} --max-rate true=0.05"));
        assert!(message.contains("cannot be met") && message.contains("the least is 0."), "{message}");
    }
}
