//! Explanations of one row, and reasons for every row, held to what the experts really answer.

use std::sync::Arc;

use insta::assert_snapshot;
use kbann::explain::{Grounds, ProofStep, Reasoner, explain};
use kbann::model::Expert;
use kbann::model::network::Network;
use kbann::table::{Column, Table};
use kbann::theory::schema::MISSING;
use kbann::theory::{Node, Theory};
use serde_json::{Value, json};

use crate::generate::{self, Shape};
use crate::reference;
use crate::scratch::Scratch;

const LOANS: &str = "input age, income, debt: number.
input job: {none, steady, casual}.
output lend: bool.

let burden = debt / income.
lend if secure and affordable.
secure if job = steady.
secure if job = casual and income > 50000 and age > 30.
affordable if burden < 0.3 or debt + 1000 <= income / 2.
fixed not lend if age < 18.
";
const CLIENTS: &str = "age,income,debt,job
40,30000,12000,steady
25,20000,15000,casual

40,,12000,steady
16,30000,0,steady
";

fn loans() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("loans.rules", LOANS).write("clients.csv", CLIENTS);
    scratch
}

fn explain_rows(scratch: &Scratch, files: &str, rows: usize) -> String {
    (1..=rows).map(|row| format!("--row {row}\n{}\n", scratch.ok(&format!("explain {files} --row {row}")))).collect()
}

#[test]
fn a_theory_shows_its_proof_its_nearest_failure_what_is_missing_and_its_veto() {
    let scratch = loans();
    let reasons = scratch.ok("predict loans.rules clients.csv --reasons --keep age");
    assert_snapshot!(explain_rows(&scratch, "loans.rules clients.csv", 4) + &reasons);
}

#[test]
fn classes_motifs_and_counts_show_the_row_s_letters() {
    let theory = r#"input s: dna[-4..4]. input n: number. output site: {start, rich, other} default other.
site = start if s[-1] = "ATG" and not stop.
site = rich if matches(s[-4], "SSSS") >= 3 or count(stop, n in {1, 2}) = 2.
stop if s[-4] = "TAA"."#;
    let scratch = Scratch::new();
    scratch.write("t.rules", theory).write("t.csv", "s,n\nCCCATGAA,0\nTAAATGAA,2\nAAAAAAAA,3\nCCNNAAAA,0\n");
    assert_snapshot!(explain_rows(&scratch, "t.rules t.csv", 4) + &scratch.ok("predict t.rules t.csv --reasons"));
}

#[test]
fn a_network_shows_its_contributions_a_guarantee_that_overrules_them_and_on_request_its_units() {
    let scratch = loans();
    scratch.ok("compile loans.rules -o loans.kbann");
    let reasons = scratch.ok("predict loans.kbann clients.csv --reasons");
    let detail = scratch.ok("explain loans.kbann clients.csv --row 4 --detail");
    assert_snapshot!(explain_rows(&scratch, "loans.kbann clients.csv", 3) + &detail + &reasons);
    let vetoed = scratch.json("explain loans.kbann clients.csv --row 4");
    assert_eq!((&vetoed["answer"], &vetoed["guarantee"]["steps"][0]["line"]), (&json!("false"), &json!(10)));
    assert!(vetoed["probabilities"]["true"].as_f64().unwrap() > 0.5);
}

#[test]
fn a_trained_network_names_the_input_that_it_learned_from() {
    let row =
        |row: usize| format!("{},{},{}\n", row % 2, ["red", "green", "blue"][row % 3], row % 2 == 1 && row % 3 != 2);
    let scratch = Scratch::new();
    scratch.write("t.rules", "input a: bool. input c: {red, green, blue}. output y: bool. y if a.");
    scratch.write("t.csv", format!("a,c,y\n{}", (0..300).map(row).collect::<String>()));
    scratch.ok("train t.rules t.csv --recipe classic -o t.kbann");
    let blue = scratch.json("explain t.kbann t.csv --row 6");
    let pushes = blue["units"].as_array().unwrap().iter().flat_map(|unit| unit["pushes"].as_array().unwrap());
    let amount =
        |source: &str| pushes.clone().find(|push| push["source"] == source).unwrap()["amount"].as_f64().unwrap();
    assert!(blue["answer"] == "false" && amount("c = blue") < -1.0 && amount("a = true") > 1.0, "{blue:#}");
}

#[test]
fn a_mixture_gives_its_theory_s_proof_and_on_request_each_expert_s_say() {
    // The theory is right in the north, and the other system in the south.
    let row = |row: usize| {
        let (is_north, x, other) = (row.is_multiple_of(2), row % 7, row % 5 < 2);
        format!("{is_north},{x},{other},{}\n", if is_north { x > 3 } else { other })
    };
    let scratch = Scratch::new();
    scratch.write("t.rules", "input north: bool. input x: number. output y: bool.\ny if x > 3.");
    scratch.write("t.csv", format!("north,x,other,y\n{}", (0..420).map(row).collect::<String>()));
    scratch.ok("integrate t.rules column:other --data t.csv --method competitive -o m.kbann");
    assert_eq!(scratch.json("explain m.kbann t.csv --row 5")["explanation"]["proof"]["inputs"], json!({"x": 4.0}));
    assert_eq!(scratch.json("explain m.kbann t.csv --row 2")["explanation"]["inputs"], json!({"other": true}));

    let predictions = scratch.ok("predict m.kbann t.csv --route --reasons");
    for (row, line) in (1..=12).zip(csv::Reader::from_reader(predictions.as_bytes()).records().map(Result::unwrap)) {
        let explanation = scratch.json(&format!("explain m.kbann t.csv --row {row}"));
        assert_eq!((&explanation["answer"], &explanation["trusted"]), (&json!(&line[0]), &json!(&line[1])));
    }
    assert!(predictions.lines().nth(5).unwrap().contains("y if x > 3 (line 2); "), "{predictions}");
    let text = scratch.ok("explain m.kbann t.csv --row 5");
    assert!(text.contains("x > 3  [x = 4]") && text.contains("other = false") && !text.contains("trust"), "{text}");
    let detail = scratch.ok("explain m.kbann t.csv --row 5 --detail");
    assert!(
        detail.starts_with(&text) && detail.contains("says false") && detail.contains("read from the row"),
        "{detail}"
    );
}

#[test]
fn rows_count_from_one_as_predict_counts_them() {
    let scratch = loans();
    scratch.write("many.csv", format!("{CLIENTS}{}41,1,0,none\n", "40,30000,0,steady\n".repeat(100_000)));
    let last = scratch.json("explain loans.rules many.csv --row 100005");
    assert_eq!(last["proof"]["inputs"], json!({"income": 1.0, "job": "none"}));
    assert!(scratch.fails("explain loans.rules many.csv --row 100006").contains("the table has 100,005 rows"));
    assert_eq!(scratch.run("explain loans.rules many.csv --row 0").code, 2);
    let unknown = scratch.json("explain loans.rules clients.csv --row 3");
    assert_eq!((&unknown["answer"], &unknown["proof"]["missing"]), (&Value::Null, &json!(["income"])));
}

fn flattened(steps: &[ProofStep]) -> Vec<&ProofStep> {
    steps.iter().flat_map(|step| std::iter::once(step).chain(flattened(&step.steps))).collect()
}

/// The table's one row, with only these inputs left.
fn only(theory: &Theory, table: &Table, row: usize, is_kept: impl Fn(&str) -> bool) -> Table {
    let whole = table.select(&[row]);
    let columns = theory.schema().inputs_by_id().map(|(input, field)| match is_kept(&field.name) {
        true => whole.column(input).clone(),
        false => Arc::new(Column::missing(&field.kind, 1)),
    });
    Table::new(theory.schema(), 1, columns).unwrap()
}

#[test]
fn each_step_is_true_to_the_reference_and_a_proof_s_inputs_suffice() {
    for seed in 0..120 {
        let theory = Arc::new(generate::theory(seed, &Shape::varied(seed)));
        let (expert, table) = (Expert::from(theory.clone()), generate::table(seed, theory.schema(), 6, 0.15));
        for row in 0..table.rows() {
            let (explanation, truth) = (explain(&expert, &table, row), reference::Row::evaluate(&theory, &table, row));
            let Grounds::Rules(proof) = &explanation.grounds else { panic!("a theory gives a proof") };
            let context = format!("seed {seed}, row {row}\n{theory}\n{explanation}");
            assert!((1..=60).contains(&flattened(&proof.steps).len()), "{context}");
            for step in flattened(&proof.steps) {
                let mut alike =
                    theory.conditions().map(|(id, _)| id).filter(|&id| theory.span(Node::Condition(id)) == step.span);
                if let Some(id) = alike.find(|&id| theory.print(Node::Condition(id)) == step.condition)
                    && step.condition != "y"
                {
                    assert_eq!(step.truth, truth.truth(id), "{}\n{context}", step.condition);
                }
            }
            let pared = only(&theory, &table, row, |name| proof.inputs.iter().any(|fact| fact.input == name));
            assert!(truth.answer() == MISSING || reference::answers(&theory, &pared) == [truth.answer()], "{context}");
            assert!(proof.missing.is_empty() || truth.answer() == MISSING, "{context}");
        }
    }
}

#[test]
fn each_reason_is_true_to_the_reference_and_the_first_gives_the_answer() {
    for seed in 0..120 {
        let theory = Arc::new(generate::theory(seed, &Shape::varied(seed)));
        let (expert, table) = (Expert::from(theory.clone()), generate::table(seed, theory.schema(), 70, 0.1));
        let reasoner = Reasoner::new(&expert);
        let reasons = reasoner.reasons(&table);
        assert_eq!(reasoner.reasons(&table.select(&[69])).of(0), reasons.of(69), "seed {seed}");
        for row in 0..table.rows() {
            let (truth, text) = (reference::Row::evaluate(&theory, &table, row), reasons.of(row));
            let context = format!("seed {seed}, row {row}: {text}\n{}", theory.source().text());
            for (_, rule) in theory.rules() {
                let line = theory.source().line(rule.span);
                let claims = [("(line {})", Some(true)), ("line {} fails", Some(false)), ("line {} is unknown", None)];
                for (_, claimed) in
                    claims.iter().filter(|claim| text.contains(&claim.0.replace("{}", &line.to_string())))
                {
                    let mut on_line = theory.rules().filter(|(_, other)| theory.source().line(other.span) == line);
                    assert!(on_line.any(|(_, rule)| truth.truth(rule.body) == *claimed), "{context}");
                }
            }
            assert!(
                truth.answer() == MISSING || !text.contains("unknown") && !text.starts_with("missing"),
                "{context}"
            );
            if truth.answer() != MISSING && Some(truth.answer()) != theory.decision().default {
                let class = print_class(&theory, truth.answer());
                assert!(
                    ["y (", "not y (", "R1: ", &class].iter().any(|opening| text.starts_with(opening)),
                    "{context}"
                );
            }
        }
    }
}

fn print_class(theory: &Theory, class: u16) -> String {
    theory.print_head(kbann::theory::Head::Class(class)) + " ("
}

#[test]
fn a_network_s_explanation_has_its_probabilities_on_random_theories() {
    for seed in 0..30 {
        let theory = Arc::new(generate::theory(seed, &Shape::varied(seed)));
        let table = generate::table(seed, theory.schema(), 5, 0.1);
        let expert = Expert::from(Network::compile(theory).unwrap());
        let probabilities = expert.probabilities(&table);
        for row in 0..table.rows() {
            let explanation = explain(&expert, &table, row);
            let Grounds::Network(activity) = explanation.grounds else { panic!("a network has units") };
            assert_eq!(activity.guarantee.is_some(), explanation.summary.unwrap().is_guaranteed, "seed {seed}");
            let mut pairs = activity.probabilities.iter().zip(probabilities.row(row));
            assert!(
                activity.guarantee.is_some() || pairs.all(|(own, real)| (own.1 - real).abs() < 1e-5),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_chain_of_100_000_rules_gets_a_short_explanation() {
    let links: String = (0..100_000).map(|link| format!("p{link} if p{}.\n", link + 1)).collect();
    let text = format!("input x: number. output y: bool. y if p0.\n{links}p100000 if x > 1.");
    let expert = Expert::from(generate::parse(&text));
    let table = Table::new(expert.schema(), 2, [Column::Numbers(vec![0.0, f64::NAN].into())]).unwrap();
    let reasons = Reasoner::new(&expert).reasons(&table);
    for (row, ending) in ["the whole proof reads x = 0\n", "missing: x\n"].into_iter().enumerate() {
        let text = explain(&expert, &table, row).to_string();
        assert!(text.lines().count() < 25 && text.ends_with(ending), "{text}");
        assert!(reasons.of(row).len() < 300 && reasons.of(row).ends_with("; ..."), "{}", reasons.of(row));
    }
}

#[test]
fn shells_learn_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Scratch::new().ok(&format!("completions {shell}"));
        assert!(script.contains("explain") && script.contains("reasons"), "{shell}");
    }
}
