//! A theory against examples: its own `test` statements, and `check --data`.

use insta::assert_snapshot;
use kbann::explain::run_tests;
use kbann::theory::schema::Kind;
use kbann::theory::{Cell, Node, print};
use serde_json::json;

use crate::generate::{self, Shape};
use crate::reference;
use crate::scratch::Scratch;

const LOANS: &str = r#"input age, income, debt: number.
input job: {none, steady, casual}.
output grade: {good, fair, poor} default poor.

let burden = debt / income.
grade = good if adult and job = steady and burden < 0.3.
grade = fair if adult and count(income > 30000, burden < 0.5, job != none) >= 2.
adult if age >= 18.
retired if age >= 67.

test "a child" given age = 9 expect grade = poor.
test "a steady earner" given age = 70, income = 40000, debt = 15000, job = steady expect grade = good.
test "no income given" given age = 30, job = steady, debt = 0 expect grade = good.
"#;

#[test]
fn failures_are_proved_on_the_source_lines() {
    let run = Scratch::new().write("loans.rules", LOANS).run("test loans.rules");
    assert_eq!(run.code, 1);
    assert_snapshot!(run.stderr + &run.stdout);
}

#[test]
fn json_has_each_test_and_the_rules_that_none_reaches() {
    let run = Scratch::new().write("loans.rules", LOANS).run("test loans.rules --format json");
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((run.code, &*run.stderr, &report["passed"], &report["failed"]), (1, "", &json!(1), &json!(2)));
    let column =
        |list: &str, key: &str| json!(report[list].as_array().unwrap().iter().map(|it| &it[key]).collect::<Vec<_>>());
    assert_eq!(column("tests", "value"), json!([true, false, null]));
    assert_eq!(report["tests"][2]["proof"]["missing"], json!(["income"]));
    // `retired` holds in the second test, but its expectation does not use it.
    assert_eq!(column("unreached", "line"), json!([6, 9]));
}

#[test]
fn a_broken_theory_fails_the_run_but_stops_no_other() {
    let scratch = Scratch::new();
    assert!(scratch.ok("test theories/financial.rules").contains("1 of 1 test passed"));
    let run = scratch.write("bad.rules", "y if x.").run("test bad.rules absent.rules theories/financial.rules");
    assert!(run.code == 1 && run.stdout.contains("1 of 1 test passed"), "{run:?}");
    assert!(run.stderr.contains("E101") && run.stderr.contains("cannot read absent.rules"), "{run:?}");
    assert!(scratch.write("none.rules", "output y: bool.").ok("test none.rules").contains("no tests"));
}

#[test]
fn a_test_passes_just_when_the_reference_says_so() {
    for seed in 0..40 {
        let mut text = generate::source(seed, &Shape::varied(seed));
        let plain = generate::parse(&text);
        let table = generate::table(seed, plain.schema(), 70, 0.1);
        let bodies: Vec<_> = plain.rules().map(|(_, rule)| rule.body).collect();
        let bodies: Vec<_> = bodies.into_iter().cycle().take(table.rows()).collect();
        for (row, &body) in bodies.iter().enumerate() {
            let known = plain.schema().inputs_by_id().filter(|&(input, _)| !table.column(input).is_missing(row));
            let given = known.map(|(input, field)| {
                let cell = match field.kind {
                    Kind::Number { .. } | Kind::Date { .. } => Cell::Number(table.numbers(input)[row]),
                    Kind::Text => Cell::Text(table.texts(input).get(row).into()),
                    Kind::Dna(_) => {
                        let (length, bases) = table.sequences(input);
                        Cell::Sequence(
                            bases[row * length..][..length]
                                .iter()
                                .map(|&it| kbann::theory::schema::Bases(it))
                                .collect(),
                        )
                    }
                    _ => Cell::Code(table.codes(input)[row]),
                };
                format!("{} = {}", print::name(&field.name), print::cell(field, &cell))
            });
            let given = given.collect::<Vec<_>>().join(", ");
            text += &format!("test \"{row}\" given {given} expect {}.\n", plain.print(Node::Condition(body)));
        }
        let theory = generate::parse(&text);
        let report = run_tests(&theory);
        assert_eq!(report.results.len(), bodies.len());
        for (row, (result, &body)) in report.results.iter().zip(&bodies).enumerate() {
            assert_eq!(
                result.truth,
                reference::Row::evaluate(&plain, &table, row).truth(body),
                "seed {seed}, row {row}"
            );
            assert_eq!(result.diagnostic(&theory).is_none(), result.truth == Some(true));
        }
    }
}

#[test]
fn every_column_s_problem_is_reported_at_once() {
    let table = "id,age,incme,debt,job\n1,30,1,none,steady\n2,40,2,3,stedy\n3,50,3,n.a.,none\n";
    let scratch = Scratch::new();
    assert_snapshot!(scratch.write("loans.rules", LOANS).write("t.csv", table).fails("check loans.rules --data t.csv"));
}

#[test]
fn a_silent_rule_is_reported_once_at_its_cause() {
    let theory = "input x, z: number. output y: bool.
y if huge and z < 9.
huge if z > 0 and x > 1000.
y if x > 5 and z > 5.
y if x > 1 and x < 0.
y if x < -1000. # allow(never-fires)
y if z = 1.";
    let scratch = Scratch::new();
    scratch.write("t.rules", theory);
    // The last rule fires only on the last row, several batches in.
    let table = format!("{}0;1;no\n", "9;0;no\n0;9;no\n".repeat(100_000));
    let arguments = "check t.rules t.rules --data - --columns x,z,answer --label answer --format json";
    let run = scratch.run_with_input(arguments, &table);
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    let found =
        report["diagnostics"].as_array().unwrap().iter().map(|it| json!([it["code"], it["line"], it["column"]]));
    let each = [json!(["W303", 3, 19]), json!(["W303", 4, 6]), json!(["W201", 5, 16])];
    assert_eq!((run.code, found.collect::<Vec<_>>()), (0, [each.clone(), each].concat()));
}

#[test]
fn a_table_that_fits_raises_nothing_and_one_that_is_not_there_fails() {
    let scratch = Scratch::new();
    scratch.ok("check theories/financial.rules --data examples/data/financial-train.csv --deny-warnings");
    assert!(scratch.fails("check theories/financial.rules --data absent.csv").contains("cannot read absent.csv"));
    assert!(scratch.write("empty.csv", "").fails("check theories/financial.rules --data empty.csv").contains("empty"));
}

#[test]
fn the_lending_policy_and_the_clinical_score_pass_their_tests() {
    let scratch = Scratch::new();
    for (name, tests) in [("lending", 10), ("news2", 7)] {
        assert!(
            scratch.ok(&format!("test theories/{name}.rules")).contains(&format!("{tests} of {tests} tests passed"))
        );
        scratch.ok(&format!("fmt --check theories/{name}.rules"));
    }
}
