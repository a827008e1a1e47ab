//! Rules from a model describe all of it, under its goal.

use serde_json::Value;

use crate::scratch::Scratch;

/// A grid of `x` and `z` from 0 to 19, labelled by a function of them.
fn scratch(label: impl Fn(i32, i32) -> bool) -> Scratch {
    let rows = (0..400).map(|row| format!("{},{},{}\n", row / 20, row % 20, label(row / 20, row % 20)));
    let scratch = Scratch::new();
    scratch.write("d.csv", format!("x,z,y\n{}", String::from_iter(rows)));
    scratch
}

fn imitated(scratch: &Scratch) -> (Value, f64) {
    let summary = scratch.json("refine m.kbann d.csv -o out.rules");
    let fidelities = ["true", "false"].map(|class| summary["class_fidelity"][class]["fidelity"].as_f64().unwrap());
    (summary, fidelities[0].min(fidelities[1]))
}

#[test]
fn a_model_of_a_theory_without_rules_gives_rules() {
    let scratch = scratch(|x, z| (x >= 10) != (z >= 10));
    scratch.write("t.rules", "input x, z: number. output y: bool.");
    for recipe in ["auto", "plain --epochs 300"] {
        scratch.ok(&format!("train t.rules d.csv --recipe {recipe} -o m.kbann"));
        let (summary, least) = imitated(&scratch);
        assert!(least > 0.9 && summary["antecedents"].as_u64() <= Some(24), "{recipe}: {summary}");
    }
}

#[test]
fn a_mixture_without_a_network_is_described_by_the_inputs_of_all_its_members() {
    let scratch = scratch(|x, z| x >= 14 || z >= 14);
    scratch.write("x.rules", "input x: number. output y: bool. let z = 14. y if x >= z.");
    scratch.write("z.rules", "input z: number. output y: bool. y if z >= 14.");
    scratch.ok("integrate x.rules z.rules --data d.csv --method tree -o m.kbann");
    let (summary, least) = imitated(&scratch);
    assert!(least == 1.0 && summary["training_accuracy"] == 1.0, "{summary}\n{}", scratch.read("out.rules"));
}

#[test]
fn the_rules_follow_the_model_s_goal_and_each_class_s_fidelity_is_counted_from_its_answers() {
    let scratch = scratch(|x, z| (x * 7 + z * 13) % 20 < x - 6);
    scratch.write("t.rules", "input x, z: number. output y: bool. y if x >= 18.");
    scratch.ok("train t.rules d.csv --min-recall true=0.95 -o m.kbann");
    let (summary, least) = imitated(&scratch);
    assert!(least > 0.9 && scratch.read("out.rules").contains("goal recall true >= 0.95."), "{summary}");
    let [model, rules] = ["m.kbann", "out.rules"].map(|expert| scratch.ok(&format!("predict {expert} d.csv")));
    let both = model.lines().zip(rules.lines()).filter(|pair| *pair == ("true", "true")).count();
    let counts = ["model", "rules", "both"].map(|key| summary["class_fidelity"]["true"][key].clone());
    assert_eq!(counts, [model.matches("true").count(), rules.matches("true").count(), both]);
}

#[test]
fn the_rules_keep_directions_and_leave_protected_inputs_alone() {
    let scratch = scratch(|x, z| (5..15).contains(&x) && z >= 5);
    scratch.write("t.rules", "input x: number increasing. input z: number protected. output y: bool. y if x >= 2.");
    for recipe in ["auto", "network"] {
        scratch.ok(&format!("train t.rules d.csv --recipe {recipe} -o m.kbann"));
        scratch.ok("refine m.kbann d.csv -o out.rules");
        let text = scratch.read("out.rules");
        let rules = &text[text.find("output").unwrap()..];
        assert!(
            text.contains("increasing") && !rules.split(|it: char| !it.is_alphabetic()).any(|it| it == "z"),
            "{text}"
        );
    }
}
