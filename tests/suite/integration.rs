//! Mixtures of experts: their methods, their guarantees, and the command that makes them.

use std::sync::Arc;

use kbann::evaluate::Scorecard;
use kbann::integrate::{Candidate, IntegrateOptions, Method, Roster, integrate};
use kbann::learn::{random, stratified_folds};
use kbann::model::Expert;
use kbann::model::network::Network;
use kbann::table::{Examples, ReadOptions, read_table};
use kbann::theory::diagnostic::DiagnosticCode;
use kbann::theory::schema::MISSING;
use kbann::train::{Recipe, TrainOptions, train};
use rand::RngExt;

use crate::generate::{self, Shape};
use crate::networks::senseless_examples;
use crate::scratch::Scratch;
use crate::{clients, data, diagnostics};

const METHODS: [Method; 4] = [Method::Auto, Method::Competitive, Method::Cooperative, Method::Tree];
const TRAIN: &str = "examples/data/financial-train.csv";
const TEST: &str = "examples/data/financial-test.csv";

fn roster(candidates: impl IntoIterator<Item = Candidate>) -> Roster {
    Roster::new(candidates.into_iter().map(|candidate| ("expert".to_string(), candidate)).collect(), None).unwrap()
}

fn financial(number: u32) -> Candidate {
    Candidate::Given(data::theory(&format!("financial-expert-{number}")).into())
}

fn written(text: &str) -> Candidate {
    Candidate::Given(generate::parse(text).into())
}

fn mix(roster: &Roster, examples: &Examples, options: &IntegrateOptions) -> Expert {
    integrate(roster, examples, options, &|_| {}).unwrap().expert
}

fn method(method: Method) -> IntegrateOptions {
    IntegrateOptions { method, ..IntegrateOptions::default() }
}

fn financial_accuracy(roster: &Roster, options: &IntegrateOptions, noise: f64) -> f64 {
    let mixture = mix(roster, &clients::examples(roster.schema(), 1000, 11, noise), options);
    Scorecard::new(&mixture, &clients::examples(roster.schema(), 5000, 12, 0.0)).confusion.accuracy()
}

#[test]
fn each_method_reaches_the_paper_s_figure() {
    let (pessimists, opposites) = (roster([financial(2), financial(3)]), roster([financial(1), financial(4)]));
    let with_network = roster([financial(4), Candidate::NewNetwork(4)]);
    let competitive = method(Method::Competitive);
    let cases = [
        (&pessimists, method(Method::Cooperative), 0.9556),
        (&pessimists, method(Method::Tree), 0.84),
        (&opposites, competitive.clone(), 0.906),
        (&opposites, IntegrateOptions { gate_hidden: 8, ..competitive.clone() }, 0.975),
        (&opposites, IntegrateOptions { hierarchy: 3, ..competitive.clone() }, 0.975),
        (&opposites, method(Method::Auto), 0.99),
        (&with_network, IntegrateOptions { freeze: true, ..competitive.clone() }, 0.9145),
        (&with_network, competitive, 0.945),
        (&with_network, method(Method::Auto), 0.98),
    ];
    for (roster, options, least) in cases {
        let accuracy = financial_accuracy(roster, &options, 0.0);
        assert!(accuracy >= least, "{options:?}: {accuracy}");
    }
}

#[test]
fn auto_keeps_a_perfect_expert_through_label_noise() {
    let roster = roster([financial(1), Candidate::NewNetwork(4), Candidate::Given(clients::advisor())]);
    assert!(financial_accuracy(&roster, &method(Method::Auto), 0.2) > 0.995);
}

#[test]
fn experts_may_differ_in_inputs_order_and_marks_and_may_abstain() {
    let roster = roster([
        written(
            "input x: number missing {-1}. input hue: {red, blue, ..}. output y: {a, b, c}. y = a if x < 1 and hue != red.",
        ),
        written(
            "input X: number. input hue: {green, blue, red}. output y: {c, B, a}. y = c if hue = red. y = B if X = -1.",
        ),
    ]);
    let rows = "0,blue,a\n0,green,a\n5,red,c\n-1,green,b\n".repeat(30);
    let examples = data::examples_from(&format!("x,hue,y\n{rows}"), roster.schema());
    let (silent, _) = read_table("x,hue\n5,blue\n".as_bytes(), roster.schema(), &ReadOptions::default()).unwrap();
    for options in METHODS.map(method) {
        let mixture = mix(&roster, &examples, &options);
        let card = Scorecard::new(&mixture, &examples);
        let alone: Vec<_> =
            card.members.iter().map(|own| (own.confusion.correct(), own.confusion.unknown(), own.routed)).collect();
        assert_eq!((card.confusion.correct(), alone), (120, vec![(60, 60, 60), (60, 60, 60)]), "{options:?}");
        assert_ne!(mixture.answers(&silent), [MISSING], "{options:?}");
    }
}

#[test]
fn mixtures_keep_guarantees_nest_and_survive_saving() {
    let mut guaranteed = 0;
    for seed in 0..24 {
        let theory = Arc::new(generate::theory(seed, &Shape::default()));
        let compiled = Candidate::Given(Network::compile(theory.clone()).unwrap().into());
        let inner = roster([Candidate::NewNetwork(2), compiled, Candidate::Given(theory.clone().into())]);
        let examples = senseless_examples(seed, &theory, [1, 12, 40][seed as usize % 3]);
        let options = IntegrateOptions {
            hierarchy: if seed % 4 == 1 { seed as usize % 3 } else { 0 },
            learn: seed % 8 < 4,
            ..method(METHODS[seed as usize % 4])
        };
        let outer = roster([Candidate::NewNetwork(0), Candidate::Given(mix(&inner, &examples, &options))]);
        let mixture = mix(&outer, &examples, &method(METHODS[seed as usize / 6]));

        let table = generate::table(seed + 1, theory.schema(), 100, 0.2);
        let probabilities = mixture.probabilities(&table);
        assert!(probabilities.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-4), "seed {seed}");
        assert!(Expert::from_bytes(&mixture.to_bytes()).unwrap().probabilities(&table) == probabilities, "seed {seed}");
        let promised = Expert::from(theory).guaranteed(&table).unwrap_or_default();
        assert!(promised.iter().zip(mixture.answers(&table)).all(|(&own, answer)| own == MISSING || own == answer));
        guaranteed += promised.iter().filter(|&&answer| answer != MISSING).count();
    }
    assert!(guaranteed > 100, "{guaranteed}");

    let rules = |rule: &str| written(&format!("input x: number. output y: bool. {rule}"));
    let rivals = roster([rules("fixed not y if x > 5."), rules("fixed y if 0 < x <= 5.")]);
    let examples = data::examples_from("x,y\n9,true\n1,false\n-1,false\n", rivals.schema());
    for options in METHODS.map(method) {
        assert_eq!(mix(&rivals, &examples, &options).answers(&examples.table), [0, 1, 0]);
    }
}

#[test]
fn a_given_network_changes_only_if_it_is_let_learn() {
    let network = Expert::from(Network::compile(data::theory("financial-wrong-constants")).unwrap());
    let roster = roster([Candidate::Given(network.clone()), financial(1)]);
    let examples = clients::examples(roster.schema(), 500, 1, 0.0);
    let own_score = |learn| {
        let mixture = mix(&roster, &examples, &IntegrateOptions { learn, ..method(Method::Competitive) });
        Scorecard::new(&mixture, &examples).members[0].confusion.correct()
    };
    assert_eq!(own_score(false), Scorecard::new(&network, &examples).confusion.correct());
    assert!(own_score(true) > own_score(false) + 25);
}

#[test]
#[ignore = "needs the public tables"]
fn three_classes_of_splice_junction_on_held_out_rows() {
    let theory = Expert::from(data::theory("splice"));
    let examples = data::examples("splice.csv", theory.schema());
    let fold = stratified_folds(&examples, 3, &mut random(0, 0)).remove(0);
    let (seen, unseen) = (examples.select(&fold.train()), examples.select(&fold.test));
    let options = TrainOptions { recipe: Recipe::Network, ..TrainOptions::default() };
    let network = train(&theory, &seen, &options, &|_| {}).unwrap().expert;
    let roster = roster([Candidate::Given(theory), Candidate::Given(network), Candidate::NewNetwork(8)]);
    let card = Scorecard::new(&mix(&roster, &seen, &method(Method::Auto)), &unseen);
    let best = card.members.iter().map(|member| member.confusion.accuracy()).fold(0.0, f64::max);
    assert!(best > 0.95 && card.confusion.accuracy() > best - 0.005, "{card:?}");
}

#[test]
fn clashing_experts_are_shown_side_by_side() {
    let scratch = Scratch::new();
    let [category, flag] = diagnostics::examples(DiagnosticCode::ExpertClash)[..] else {
        panic!("an example and a cure")
    };
    scratch.write("a.rules", flag).write("b.rules", category).write("d.csv", "smoker,risk\ntrue,true\nfalse,false\n");
    scratch.write("c.rules", "input smoker: bool.\noutput risk: {low, high}.\n");
    let fails = |experts: &str| scratch.fails(&format!("integrate {experts} --data d.csv -o m.kbann"));
    insta::assert_snapshot!(fails("a.rules b.rules") + &fails("a.rules c.rules"));
    scratch.ok("integrate a.rules a.rules --data d.csv -o m.kbann");
}

#[test]
fn a_tree_is_scored_routed_and_shown() {
    let scratch = Scratch::new();
    let experts = "theories/financial-expert-1.rules theories/financial-expert-4.rules";
    scratch.ok(&format!("integrate {experts} --data {TRAIN} --method tree -o m.kbann"));
    let shown = scratch.ok("show m.kbann");
    insta::assert_snapshot!(
        scratch.ok(&format!("eval m.kbann {TEST}")) + "\n" + shown.split("\nexpert ").next().unwrap()
    );

    let (routed, figures) =
        (scratch.ok(&format!("predict m.kbann {TEST} --route")), scratch.json(&format!("eval m.kbann {TEST}")));
    assert!(routed.starts_with("invest_stocks,expert\n"));
    let first = routed.lines().filter(|line| line.ends_with(",financial-expert-1.rules")).count();
    assert_eq!(figures["experts"][0]["share"], first as f64 / 1000.0);
}

#[test]
fn columns_of_answers_and_of_probabilities_are_experts() {
    let mut random = random(3, 0);
    let mut csv = String::from("side,vendor,chance,p_bad,p_good,grade\n");
    for _ in 0..400 {
        // The vendor is right on the left and silent or wrong on the right, where the scores are right.
        let (left, good) = (random.random_bool(0.5), random.random_bool(0.5));
        let name = |good| if good { "good" } else { "bad" };
        let vendor = if left { name(good) } else { ["", name(!good)][random.random_range(0..2)] };
        let chance = if left { random.random_range(0.0..1.0) } else { 0.2 + 0.6 * f64::from(good) };
        csv += &format!(
            "{},{vendor},{chance},{},{chance},{}\n",
            ["right", "left"][usize::from(left)],
            1.0 - chance,
            name(good)
        );
    }
    let scratch = Scratch::new();
    scratch.write("d.csv", &csv).write("t.rules", "input side: {left, right}. output grade: {good, bad}.");
    for experts in [
        "t.rules column:vendor column:chance",
        "t.rules column:vendor column:p_bad,p_good",
        "column:vendor column:chance --label grade",
    ] {
        scratch.ok(&format!("integrate {experts} --data d.csv --method competitive -o m.kbann"));
        assert!(scratch.json("eval m.kbann d.csv")["accuracy"].as_f64().unwrap() > 0.99, "{experts}");
    }
    scratch.write("bad.csv", csv + "left,good,1.5,0,0,good\nleft,godo,1,0,0,good\n");
    let fails = |column: &str| scratch.fails(&format!("integrate t.rules column:{column} --data bad.csv -o m.kbann"));
    assert!(fails("chance").contains("holds 1.5"));
    assert!(fails("vendor").contains("did you mean `good`"));
    assert!(fails("grade").contains("both the label and an input"));
    assert!(fails("absent").contains("no column `absent`"));
}

#[test]
fn columns_of_probabilities_go_to_the_classes_that_they_name() {
    let scratch = Scratch::new();
    let cases = [
        ("{1, -1}", ["1", "-1"], ["p_1", "p_-1"]),
        ("{-1, 1}", ["1", "-1"], ["p_1", "p_-1"]),
        ("bool", ["true", "false"], ["p1", "p0"]),
        ("{safe, sick}", ["sick", "safe"], ["P(Sick) v2", "P(Safe) v2"]),
    ];
    for (kind, labels, names) in cases {
        let rows = (0..40).map(|row| format!("{row},{},{}\n", ["0.9,0.1", "0.2,0.8"][row % 2], labels[row % 2]));
        scratch.write("d.csv", format!("x,{},y\n{}", names.join(","), rows.collect::<String>()));
        scratch.write("t.rules", format!("input x: number. output y: {kind}."));
        let scores = scratch.json(&format!("integrate t.rules 'column:{}' --data d.csv -o m.kbann", names.join(",")));
        assert_eq!(scores["experts"][1]["accuracy"], 1.0, "{kind}");
    }
    scratch.write("d.csv", scratch.read("d.csv").replace("P(Sick) v2,P(Safe) v2", "a,b"));
    assert!(scratch.fails("integrate t.rules column:a,b --data d.csv -o m.kbann").contains("in the order `safe,sick`"));
}

#[test]
fn names_that_differ_only_in_case_are_different_columns_where_one_theory_has_both() {
    let one = written("input Age: number. output y: bool. y if Age > 1.");
    let two = written("input age, AGE: number. output y: bool. y if age > AGE.");
    for experts in [[one.clone(), two.clone()], [two, one]] {
        let roster = roster(experts);
        let examples = data::examples_from("Age,age,AGE,y\n2,1,0,true\n0,1,2,false\n", roster.schema());
        let card = Scorecard::new(&mix(&roster, &examples, &method(Method::Tree)), &examples);
        assert!(card.members.iter().all(|member| member.confusion.accuracy() == 1.0));
    }
}
