//! A quoted value is text, and a number without quotes is that number: in tables, rules, tests and old model files.

use std::fs;

use kbann::model::Expert;
use kbann::table::{ReadOptions, read_table};
use kbann::theory::Theory;
use kbann::theory::schema::InputId;
use kbann::theory::syntax::upgrade_quoted_numbers;

use crate::data::repository;
use crate::generate::{self, Shape, parse};
use crate::scratch::Scratch;

/// The name of each cell's value, or `..` for an unlisted one.
fn read(values: &str, cells: &str) -> Result<String, String> {
    let theory = parse(&format!("input x: {values}. output y: bool."));
    let csv = format!("x\n{}\n", cells.replace(' ', "\n"));
    let (table, _) =
        read_table(csv.as_bytes(), theory.schema(), &ReadOptions::default()).map_err(|it| it.to_string())?;
    let names = theory.schema().inputs[0].kind.value_names();
    Ok(Vec::from_iter(table.codes(InputId(0)).iter().map(|&code| *names.get(usize::from(code)).unwrap_or(&"..")))
        .join(" "))
}

fn refusal(text: &str) -> String {
    Theory::parse("t", text).unwrap_err().to_string()
}

#[test]
fn a_quoted_value_matches_only_its_own_digits() {
    let found =
        read(r#"{"0117", "12", "345.10", "1E5", `2.0`, ..}"#, "0117 117 12 012 12.0 345.10 345.1 1e5 100000 2.0 2");
    assert_eq!(found.unwrap(), "0117 .. 12 .. .. 345.10 .. 1E5 .. 2.0 ..");
    assert_eq!(read(r#"ordered {"1.1", "1.10"}"#, "1.10 1.1").unwrap(), "1.10 1.1");
    assert!(
        read(r#"{"0117", a}"#, "117").unwrap_err().contains(r#""0117" is the same number, but a quoted value is text"#)
    );
}

#[test]
fn a_number_without_quotes_matches_however_it_is_written() {
    let found =
        read(r#"{2, 2.50, "007" or 7, "02", 12345678901234567, ..}"#, "2.0 002 2.5 25e-1 7.0 02 12345678901234567.0");
    assert_eq!(found.unwrap(), "2 2 2.5 2.5 007 02 12345678901234567");
}

#[test]
fn a_rule_never_names_a_code_by_other_digits() {
    let declarations = r#"input x: {"0117", "117", "345.10", 2}. output y: bool."#;
    let printed = |values| parse(&format!("{declarations} y if x in {{{values}}}.")).to_string();
    assert!(printed("0117").contains(r#"y if x = "0117"."#));
    assert!(printed(r#"117, 345.10, "2""#).contains(r#"y if x in {"117", "345.10", 2}."#));
    for (value, meant) in [("345.1", r#""345.10""#), ("117.0", r#""0117""#), (r#""2.0""#, "2")] {
        assert!(refusal(&format!("{declarations} y if x = {value}.")).contains(&format!("did you mean `{meant}`")));
    }
    assert!(refusal("input x: {345.1, 345.10}. output y: bool.").contains("put codes between quotes"));
}

#[test]
fn classes_print_as_declared_and_labels_match_them_so() {
    let scratch = Scratch::new();
    let theory = "input x: number.\noutput v: {\"1.10\", \"1.1\", \"2.0\"} default \"2.0\".\nv = \"1.10\" if x > 1.\n";
    scratch.write("t.rules", theory).write("d.csv", "x,v\n5,1.10\n5,1.1\n0,2.0\n0,2.0\n");
    assert_eq!(scratch.ok("predict t.rules d.csv"), "v\n1.10\n1.10\n2.0\n2.0\n");
    assert_eq!(scratch.json("eval t.rules d.csv")["accuracy"], 0.75);
    assert!(scratch.ok("explain t.rules d.csv --row 1").contains(r#"v = "1.10""#));
    scratch.ok("fmt t.rules");
    assert_eq!(scratch.read("t.rules"), theory);
}

#[test]
fn a_test_s_value_is_read_as_a_cell_is() {
    let theory = r#"input x: {"0117", 2, oslo, ..}. output y: bool. y if x in {"0117", 2, oslo}.
        test "code" given x = "0117" expect y. test "digits" given x = 0117 expect y.
        test "other digits" given x = 117 expect not y.
        test "number" given x = "2.0" expect y. test "case" given x = OSLO expect y."#;
    Scratch::new().write("t.rules", theory).ok("test t.rules");
}

#[test]
fn a_code_and_a_number_with_the_same_digits_differ() {
    let scratch = Scratch::new();
    for (name, value) in [("code.rules", r#""117""#), ("number.rules", "117")] {
        scratch.write(name, format!("input x: {{{value}, ..}}. output y: bool. y if x = {value}."));
    }
    let run = scratch.run("diff code.rules number.rules");
    assert!(run.stdout.contains(r#"x = "117.0"#), "{run:?}");
    scratch.write("d.csv", format!("x,y\n{}", "117,yes\n5,no\n".repeat(10)));
    assert!(scratch.fails("integrate code.rules number.rules --data d.csv -o m.kbann").contains("different types"));
}

#[cfg(feature = "xlsx")]
#[test]
fn a_sheet_s_number_is_not_taken_for_a_code_that_lost_its_zeros() {
    let scratch = Scratch::new();
    scratch.write("d.xlsx", fs::read(repository().join("tests/files/codes.xlsx")).unwrap());
    let run = |column: &str, values: &str| {
        let theory = format!("input {column}: {{{values}, ..}}. output y: bool. y if {column} = \"0117\".");
        scratch.write("t.rules", theory).run("predict t.rules d.xlsx")
    };
    assert_eq!(run("texts", r#""0117""#).stdout, "y\ntrue\nfalse\n");
    assert!(run("numbers", r#""0117""#).stderr.contains(r#"`117` is stored as a number, so it may or may not"#));
    assert_eq!(run("numbers", r#""0117" or 117, "12""#).stdout, "y\nfalse\ntrue\n");
}

#[test]
fn an_upgraded_theory_keeps_its_rules_in_place() {
    let upgraded = upgrade_quoted_numbers(r#"input x: {"1", "a"}. output y: bool. y if x = "1"."#);
    assert_eq!(upgraded, r#"input x: {1, "a"}.   output y: bool. y if x = "1"."#);
    let source = generate::source(1, &Shape::default().without(&[generate::Feature::Categories]));
    assert_eq!(upgrade_quoted_numbers(&source), source);
}

#[test]
fn a_model_of_format_1_still_reads_a_quoted_number_as_that_number() {
    let [model, rows] = ["codes.kbann", "codes.csv"]
        .map(|name| fs::read_to_string(repository().join("tests/fixtures").join(name)).unwrap());
    let expert = Expert::from_bytes(model.as_bytes()).unwrap();
    assert_eq!(expert.schema().classes(), ["1.1", "02"]);
    let (table, _) = read_table(rows.as_bytes(), expert.schema(), &ReadOptions::default()).unwrap();
    let found = expert.probabilities(&table);
    for (row, line) in rows.lines().skip(1).enumerate() {
        let expected: f32 = line.split(',').nth(1).unwrap().parse().unwrap();
        assert!((found[[row, 0]] - expected).abs() < 1e-3, "{line}");
    }
}
