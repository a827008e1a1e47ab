//! What `kbann export` writes and refuses. The tests in `tests/engines` run its output in the real engines.

use std::collections::HashSet;

use insta::assert_snapshot;
use kbann::export::{Diagram, Dialect, ExportError, SqlOptions, Subject, dot, onnx, sql};
use kbann::model::Expert;
use kbann::model::network::Network;

use crate::generate::{self, Shape, parse};
use crate::scratch::Scratch;

const DIALECTS: [Dialect; 4] = [Dialect::Duckdb, Dialect::Postgres, Dialect::Sqlite, Dialect::Spark];

const CLINIC: &str = r#"input weight, height: number missing {0}.
input smokes: bool.
input ward: {"St John's" or SJ, 7, ..}.
output risk: {high, low} default low.
let bmi = weight / (height * height).
heavy if bmi >= 29.5.
fixed risk = low if ward = 7.
risk = high if 2 * count(heavy) + count(smokes) >= 2 and not (heavy and ward = SJ).
"#;

fn query(source: &str, dialect: Dialect) -> Result<String, ExportError> {
    sql(&parse(source).into(), &SqlOptions { dialect, ..SqlOptions::default() })
}

/// Each predicate uses the one below twice.
fn doubling(depth: usize) -> String {
    let rule = |level: usize| format!("p{} if p{level} and x > {level} or not p{level} and x < 0.\n", level + 1);
    format!("input x: number. output y: bool. p0 if x > 0. y if p{depth}.\n{}", String::from_iter((0..depth).map(rule)))
}

#[test]
fn a_query_in_each_dialect() {
    for dialect in DIALECTS {
        let options = SqlOptions { dialect, table: "clinic.\"visits.2024\"".into(), keep: vec!["id".into()] };
        assert_snapshot!(dialect.to_string(), format!("{CLINIC}\n{}", sql(&parse(CLINIC).into(), &options).unwrap()));
    }
}

#[test]
fn a_rule_graph_and_its_network() {
    let source = "input x: number. input a, b: bool. output y: bool.
        big if x > 1. fixed not y if x < 0.
        y if not (big and a) and count(not big, b) >= 1.";
    let network = Network::compile(parse(source).into()).unwrap();
    assert_snapshot!(format!("{source}\n\n{}\n{}", dot(&parse(source).into()), dot(&network.into())));
}

#[test]
fn a_rule_graph_has_every_rule_and_no_loose_vertex() {
    for seed in 0..100 {
        let theory = generate::theory(seed, &Shape::varied(seed));
        let Diagram { vertices, edges } = Diagram::of_rules(&theory);
        let sources: HashSet<usize> = edges.iter().map(|edge| edge.from).collect();
        for (place, vertex) in vertices.iter().enumerate() {
            assert!(sources.contains(&place) || matches!(vertex.subject, Subject::Predicate(_) | Subject::Class(_)));
        }
        let rules = vertices.iter().filter(|vertex| matches!(vertex.subject, Subject::Rule(_)));
        assert_eq!(rules.count(), theory.rules().len());
    }
}

#[test]
fn each_predicate_is_stated_once() {
    for dialect in DIALECTS {
        let query = query(&doubling(30), dialect).unwrap();
        assert_eq!(query.matches("> 17").count(), 1, "{query}");
    }
}

#[test]
fn a_theory_past_an_engine_s_limit_is_refused() {
    assert_eq!(query(&doubling(60), Dialect::Spark), Err(ExportError::TooDeep(Dialect::Spark)));
    assert!(query(&doubling(60), Dialect::Duckdb).is_ok());
    assert_eq!(query(&doubling(20_000), Dialect::Duckdb), Err(ExportError::TooDeep(Dialect::Duckdb)));

    let rules = (0..1700).map(|rule| format!("p{rule} if x > {rule}. y if p{rule} and a. y if not p{rule} and b.\n"));
    let wide = format!("input x: number. input a, b: bool. output y: bool.\n{}", String::from_iter(rules));
    assert!(matches!(query(&wide, Dialect::Postgres), Err(ExportError::TooWide { needed: 1700.., .. })));
    assert!(query(&wide, Dialect::Sqlite).is_ok());
}

#[test]
fn names_that_an_engine_would_confuse_are_refused() {
    let refusing = |one: &str, other: &str| {
        let source = format!("input {one}, {other}: bool. output y: bool. y if {one} and {other}.");
        DIALECTS.map(|dialect| matches!(query(&source, dialect), Err(ExportError::SameColumn { .. })))
    };
    assert_eq!(refusing("age", "Age"), [true, false, true, true]);
    let long = "a".repeat(63);
    assert_eq!(refusing(&format!("{long}1"), &format!("{long}2")), [false, true, false, false]);
}

#[test]
fn an_onnx_graph_of_many_rules_stays_small() {
    let rules = (0..1000).map(|rule| format!("y if x > {rule} and z < {rule}.\n"));
    let expert = Expert::from(parse(&format!("input x, z: number. output y: bool.\n{}", String::from_iter(rules))));
    let model = onnx(&expert).unwrap();
    assert_eq!(model.windows(9).filter(|bytes| bytes == b"ReduceMin").count(), 1);
    assert_eq!(model, onnx(&expert).unwrap());
}

#[test]
fn refusals_name_the_cause_and_the_cure() {
    let scratch = Scratch::new();
    scratch.write("t.rules", "input x: number. output y: bool. y if x > 1.");
    scratch.write("none.rules", "output y: bool. y if true.").write("deep.rules", doubling(60));
    scratch.write("d.csv", format!("x,old,y\n{}", "0,no,no\n2,no,yes\n1,yes,yes\n".repeat(10)));
    scratch.ok("compile t.rules -o t.kbann");
    scratch.ok("integrate t.rules column:old --data d.csv --method tree -o both.kbann");
    let calls = [
        "t.kbann --to sql",
        "both.kbann --to onnx",
        "none.rules --to onnx",
        "deep.rules --to sql --dialect spark",
        "t.rules --to sql --table a..b",
        "t.rules --to sql --keep x,",
        "t.rules --to dot --keep x",
        "t.rules --to dot -o t.rules",
    ];
    let told = calls.map(|call| {
        let run = scratch.run(&format!("export {call}"));
        format!("$ kbann export {call}\n{}{}exit {}\n", run.stdout, run.stderr, run.code)
    });
    assert_snapshot!(told.join("\n"));
}
