//! `goal` statements: what they mean, and that every tool that prints or rewrites a theory keeps them.

use kbann::theory::{ClassShare, Goal};

use crate::generate::{self, Shape, parse};
use crate::scratch::Scratch;

#[test]
fn goals_name_classes_as_rules_do_in_any_order() {
    let theory = parse(
        "goal rate -1 <= 0.1. goal recall 2.50 >= 1. goal cost ill = 8. goal recall \"very sick\" >= 0.98.
         output y: {well, \"very sick\" or ill, 2.5, -1} default well.",
    );
    let bound = |class, share| ClassShare { class, share };
    let expected = Goal {
        costs: vec![1.0, 8.0, 1.0, 1.0],
        min_recall: vec![bound(1, 0.98), bound(2, 1.0)],
        max_rate: vec![bound(3, 0.1)],
    };
    assert_eq!(*theory.goal(), expected);
    assert_eq!(*parse(&theory.to_string()).goal(), expected);
    assert_eq!(parse("output y: bool. goal cost false = 2.").goal().costs, [2.0, 1.0]);
}

#[test]
fn no_word_of_a_goal_is_reserved() {
    for text in [
        "input cost, rate: number. output goal: bool. goal if recall. recall if cost > rate. goal recall true >= 0.5.",
        "input p: bool. output goal: {cost, rate}. goal = cost if p. goal recall rate >= 0.5.",
    ] {
        assert_eq!(parse(text).goal().min_recall, [ClassShare { class: 1, share: 0.5 }]);
    }
}

#[test]
fn a_printed_theory_has_the_same_goals() {
    let theories: Vec<_> = (0..40).map(|seed| generate::theory(seed, &Shape::varied(seed))).collect();
    assert!(theories.iter().filter(|theory| !theory.goal().is_empty()).count() > 10);
    for theory in theories {
        assert_eq!(parse(&theory.to_string()).goal(), theory.goal());
    }
}

#[test]
fn fmt_lays_goals_out_and_diff_says_when_they_differ() {
    let scratch = Scratch::new();
    scratch.write("a.rules", "output y:{-1,1}.\ngoal  cost\n-1=8 . goal rate 1<=0.10.");
    scratch.ok("fmt a.rules");
    assert_eq!(scratch.read("a.rules"), "output y: {-1, 1}.\ngoal cost -1 = 8.\ngoal rate 1 <= 0.10.\n");
    scratch.write("b.rules", "goal rate 1 <= 0.1. goal cost -1 = 8. output y: {1, -1}.");
    scratch.write("c.rules", "output y: {1, -1}.");
    assert!(!scratch.ok("diff a.rules b.rules").contains("goal"));
    assert!(scratch.ok("diff a.rules c.rules").contains("goals differ"));
    let goals = serde_json::json!([["goal cost -1 = 8.", "goal rate 1 <= 0.1."], []]);
    assert_eq!(scratch.json("diff a.rules c.rules")["goals"], goals);
}

#[test]
fn refined_rules_keep_the_goal_of_the_theory_or_the_model() {
    let scratch = Scratch::new();
    let rows: String = (0..80).map(|x| format!("{x},{}\n", x > 60)).collect();
    scratch.write("d.csv", format!("x,y\n{rows}"));
    scratch.write("t.rules", "input x: number.\noutput y: bool.\ngoal cost true = 8.\ny if x > 30.\n");
    let costs = |expert: &str| {
        scratch.ok(&format!("refine {expert} d.csv -o {expert}.rules"));
        parse(&scratch.read(&format!("{expert}.rules"))).goal().costs.clone()
    };
    scratch.ok("train t.rules d.csv --recipe network -o own.kbann");
    scratch.ok("train t.rules d.csv --recipe network --class-weight true=3 -o other.kbann");
    assert_eq!(["t.rules", "own.kbann", "other.kbann"].map(costs), [[1.0, 8.0], [1.0, 8.0], [1.0, 3.0]]);
}
