//! `predict --values`, `diff --data` and `eval --outcome`, on a table that is small enough to count by eye.

use serde_json::{Value, json};

use crate::scratch::Scratch;

const DECISIONS: &str = "input debt, income: number.
output decision: {decline, refer, approve} default approve.
let ratio = debt / income.
let unused = -debt * 0.
decision = decline if ratio > 2.
decision = refer if ratio > 1.";

const LOANS: &str = "debt,income,status,bad
1,2,paid,0
1,4,Paid,no
1,1,late,1
3,2,late,yes
4,2,paid,0
6,2,,
1,,paid,0
";

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.rules", DECISIONS).write("d.csv", LOANS);
    scratch
}

fn differing(scratch: &Scratch, arguments: &str) -> Value {
    let run = scratch.run(&format!("diff {arguments} --format json"));
    assert_eq!(run.code, 1, "{run:?}");
    serde_json::from_str(&run.stdout).unwrap()
}

#[test]
fn values_are_columns_in_the_order_asked() {
    let scratch = scratch();
    let printed = scratch.ok("predict t.rules d.csv --values unused,ratio --keep debt");
    let lines: Vec<&str> = printed.lines().collect();
    assert_eq!(
        [lines[0], lines[1], lines[6], lines[7]],
        ["decision,unused,ratio,debt", "approve,0,0.5,1", "decline,0,3,6", ",0,,1"]
    );
    assert!(scratch.fails("predict t.rules d.csv --values ratoi").contains("`ratio`, `unused`"));
    assert!(scratch.fails("predict t.rules d.csv --values debt").contains("--keep debt"));
    if cfg!(feature = "parquet") {
        scratch.ok("predict t.rules d.csv --values ratio -o p.parquet");
        scratch.write("r.rules", "input ratio: number. output y: bool. let twice = 2 * ratio. y if twice > 2.");
        let twice = "y,twice\nfalse,1\nfalse,0.5\nfalse,2\ntrue,3\ntrue,4\ntrue,6\n,\n";
        assert_eq!(scratch.ok("predict r.rules p.parquet --values twice"), twice);
    }
}

#[test]
fn changes_are_counted_by_old_answer_new_answer_and_outcome() {
    let scratch = scratch();
    let stricter = DECISIONS.replace("> 2", "> 1.2").replace("{decline, refer, approve}", "{approve, decline, refer}");
    scratch.write("u.rules", stricter);
    let change = |label, rows, first_row| json!({"old": "refer", "new": "decline", "label": label, "rows": rows, "first_row": first_row});
    assert_eq!(differing(&scratch, "t.rules u.rules --data d.csv")["changes"], json!([change(None, 2, 4)]));
    let found = differing(&scratch, "t.rules u.rules --data d.csv --label status");
    assert_eq!(found["changes"], json!([change(Some("paid"), 1, 5), change(Some("late"), 1, 4)]));
    assert_eq!((&found["rows"], &found["changed"], &found["fixed"]), (&json!(7), &json!(2), &Value::Null));
    assert_eq!(scratch.json("diff t.rules t.rules --data d.csv")["changed"], 0);
    assert!(scratch.fails("diff t.rules u.rules --data d.csv --label statsu").contains("--label"));
}

#[test]
fn a_model_is_compared_on_a_table_with_labels_in_any_spelling() {
    let scratch = scratch();
    scratch.write("a.rules", "input income: number. output bad: {yes, no} default no. bad = yes if income < 2.");
    scratch.write("b.rules", "input debt: number. output bad: bool. bad if debt > 2.");
    scratch.ok("compile b.rules -o b.kbann");
    assert!(scratch.fails("diff a.rules b.kbann").contains("--data"));
    let found = differing(&scratch, "b.kbann a.rules --data d.csv");
    assert_eq!(["changed", "fixed", "broken"].map(|key| found[key].as_u64().unwrap()), [5, 2, 2]);
}

#[test]
fn decisions_are_tabulated_against_outcomes() {
    let scratch = scratch();
    let table = scratch.json("eval t.rules d.csv --outcome status");
    let summary = |it: &Value| {
        json!([it["answer"], it["rows"], it["missing"], it["outcomes"][0]["count"], it["outcomes"][0]["rate"]])
    };
    assert_eq!(
        Value::from_iter(table["answers"].as_array().unwrap().iter().map(summary)),
        json!([
            ["decline", 1, 1, 0, null],
            ["refer", 2, 0, 1, 0.5],
            ["approve", 3, 0, 1, 1.0 / 3.0],
            [null, 1, 0, 0, 0.0]
        ])
    );
    insta::assert_snapshot!(scratch.ok("eval t.rules d.csv --outcome status"));
    for command in ["eval", "cv"] {
        let error = scratch.fails(&format!("{command} t.rules d.csv --label status"));
        assert!(error.contains("column `status`") && error.contains("--outcome status"), "{error}");
    }
    assert!(scratch.fails("eval t.rules d.csv --outcome statsu").contains("--outcome"));
    let rows: String = (0..60).map(|row| format!("1,2,{row}\n")).collect();
    scratch.write("ids.csv", format!("debt,income,id\n{rows}"));
    assert!(scratch.fails("eval t.rules ids.csv --outcome id").contains("too many"));
}
