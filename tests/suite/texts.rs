//! Text as users meet it: in files, in rules, and in what the tools make of both.

use kbann::analysis::{Equivalence, compare, lint};
use kbann::theory::diagnostic::Source;
use kbann::theory::fix;

use crate::generate::parse;
use crate::scratch::Scratch;

fn small(rules: &str) -> String {
    format!("input t: text missing {{none}}. input x: number. output y: bool.\n{rules}\n")
}

/// The answers to some cells, with `?` for none.
fn answers(rules: &str, cells: &[&str]) -> String {
    let (scratch, rows) = (Scratch::new(), String::from_iter(cells.iter().map(|cell| format!("{cell},1\n"))));
    scratch.write("t.rules", small(rules)).write("rows.csv", format!("t,x\n{rows}"));
    Vec::from_iter(scratch.ok("predict t.rules rows.csv").lines().skip(1)).join(" ").replace("\"\"", "?")
}

#[test]
fn tests_ignore_letter_case_and_never_reach_into_the_next_row() {
    let cells = ["a ChargeBack", "charge", "back", "\"\"\"chargeback\"\", he said\"", "NA", "None"];
    assert_eq!(answers("y if contains(t, \"CHARGEBACK\").", &cells), "true false false true ? ?");
    let codes = [" i21.9 ", "XI21", "I22", "I2"];
    assert_eq!(answers("let heart = {I21, I22}. y if starts_with(t, heart).", &codes), "true false true false");
    assert_eq!(answers("y if ends_with(t, \"21\", \"22\").", &codes), "false true true false");
    assert_eq!(answers("y if t in {0117, \"Straße\"}.", &["0117", "117", "STRASSE"]), "true false true");
    assert_eq!(answers("y if t != \"café\".", &["CAFE\u{301}", "cafe"]), "false true");
    assert_eq!(answers("y if contains(t, \" mi \").", &["old MI here", "mild", "mi here"]), "true false false");
}

#[test]
fn a_spreadsheet_s_error_is_no_text() {
    let scratch = Scratch::new();
    scratch.write("t.rules", small("y if t = \"a\".")).write("rows.csv", "t,x\n#1 fan,1\n#REF!,1\n");
    assert!(scratch.fails("predict t.rules rows.csv").contains("line 3, column `t`: `#REF!` is a spreadsheet's error"));
}

#[test]
fn the_prover_knows_which_parts_imply_and_exclude_each_other() {
    let verdict = |pair: [&str; 2]| compare(&parse(&small(pair[0])), &parse(&small(pair[1])));
    for pair in [
        [r#"y if contains(t, "Charge") or contains(t, "chargeback")."#, r#"y if contains(t, "charge")."#],
        [r#"y if t in {a, b}."#, r#"y if t = "B" or t = "a"."#],
        [r#"y if starts_with(t, "I2") and t != "J45"."#, r#"y if starts_with(t, "I2")."#],
    ] {
        assert_eq!(verdict(pair), Equivalence::Same, "{pair:?}");
    }
    let row = |pair| if let Equivalence::Differs(found) = verdict(pair) { found.row.to_string() } else { panic!() };
    assert_eq!(row([r#"y if starts_with(t, "I21")."#, r#"y if t = "I21"."#]), r#"t = "i21other""#);
    assert_eq!(
        row([r#"y if contains(t, "a") and ends_with(t, "b")."#, r#"y if contains(t, "ab") and ends_with(t, "b")."#]),
        r#"t = "a b""#
    );
    let messages = |rules| Vec::from_iter(lint(&parse(&small(rules))).into_iter().map(|it| it.message));
    assert_eq!(
        messages(r#"y if starts_with(t, "I21") and starts_with(t, "I50")."#),
        ["this rule for `y` can never hold"]
    );
    assert!(messages(r#"y if starts_with(t, "a") and ends_with(t, "b") and not contains(t, "ab")."#).is_empty());
    assert_eq!(messages(r#"y if contains(t, "fund"). y if ends_with(t, "refund") and x > 1."#).len(), 1);
}

#[test]
fn other_languages_tests_become_ours() {
    let fixed = fix(Source::new("t.rules", small("y if t contains 'a' and t not startswith \"b\".")));
    assert_eq!(fixed.source.text(), small(r#"y if contains(t, "a") and not starts_with(t, "b")."#));
}

#[test]
fn a_model_learns_through_the_rules_and_keeps_no_row_s_text() {
    let row = |row: usize| {
        let note = ["Refund for Zebulon", "thanks from Zebulon", "Zebulon is angry"][row % 3];
        format!("{note},{},{}\n", row % 7, row % 3 != 1)
    };
    let scratch = Scratch::new();
    scratch.write("d.csv", "t,x,y\n".to_owned() + &String::from_iter((0..150).map(row)));
    scratch.write("t.rules", small("y if contains(t, \"refund\").")).ok("train t.rules d.csv -o m.kbann");
    assert!(!scratch.read("m.kbann").to_lowercase().contains("zebulon"));
    scratch.write("new.csv", "t,x\nREFUND,1\nthanks from Zebulon,1\nZebulon is angry,1\n");
    let predicted = scratch.ok("predict m.kbann new.csv --contributions");
    let lines = Vec::from_iter(predicted.lines().skip(1));
    let pull = |line: &str| line.split(',').nth(2).unwrap().parse::<f64>().unwrap();
    assert!(lines[1] == lines[2] && pull(lines[0]) > 0.0 && pull(lines[1]) < 0.0, "{predicted}");
    assert!(scratch.ok("explain t.rules new.csv --row 1").contains("t = \"REFUND\""));
}
