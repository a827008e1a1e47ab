//! Exceptions and `because`, as the commands show them.

use kbann::analysis::lint;

use crate::generate::parse;
use crate::scratch::Scratch;

const POLICY: &str = r#"input age, debt: number.
input guarantor, staff, fraud: bool.
output decline: bool.
fixed decline if age < 18 because "AA01: under age".
decline if stretched because "AA02: debt".
not decline if guarantor because "guaranteed".
stretched if debt > 5.
not stretched if staff.
fixed not decline if age > 200.
"#;

const ROWS: &str = "age,debt,guarantor,staff,fraud
17,9,true,false,false
30,9,false,false,false
30,9,true,false,false
30,9,false,true,false
30,9,,false,false
30,1,,false,false
";

#[test]
fn an_exception_overrides_every_rule_but_a_guarantee() {
    let scratch = Scratch::new();
    scratch.write("p.rules", POLICY).write("rows.csv", ROWS);
    assert_eq!(scratch.ok("predict p.rules rows.csv"), "decline\ntrue\ntrue\nfalse\nfalse\n\"\"\nfalse\n");
    let proofs = [1, 2, 3, 4].map(|row| scratch.ok(&format!("explain p.rules rows.csv --row {row}")));
    insta::assert_snapshot!(scratch.ok("predict p.rules rows.csv --reasons") + &proofs.concat());
}

#[test]
fn an_exception_that_overrides_all_or_nothing_draws_a_warning() {
    let warnings = |rules: &str| {
        let theory = parse(&format!("input x: number. output y: bool. {rules}"));
        Vec::from_iter(lint(&theory).into_iter().map(|warning| warning.message))
    };
    assert_eq!(warnings("y if x > 5. not y if x > 3."), ["this rule can never make `y` true"]);
    assert_eq!(warnings("y if x > 5. not y if x < 3."), ["this exception overrides no rule for `y`"]);
    assert_eq!(warnings("fixed y if x > 5. not y if x > 3."), ["this exception overrides no rule for `y`"]);
    assert!(warnings("y if x > 3. not y if x > 5.").is_empty() && warnings("y if true. not y if x > 5.").is_empty());
}

#[test]
fn a_wrong_exception_is_learnt_away_and_refined_away() {
    let scratch = Scratch::new();
    let rows = (0..400).map(|row| format!("{},{},{}\n", row % 10, row % 3 == 0, row % 10 > 4));
    let theory = "input x: number.\ninput p: bool.\noutput y: bool.\ny if x > 6 because \"high\".\nnot y if p.\n";
    scratch.write("t.rules", theory).write("rows.csv", "x,p,y\n".to_owned() + &String::from_iter(rows));
    scratch.ok("train t.rules rows.csv --recipe network -o t.kbann");
    assert_eq!(scratch.json("eval t.kbann rows.csv")["accuracy"], 1.0);
    scratch.ok("refine t.rules rows.csv -o better.rules");
    let refined = parse(&scratch.read("better.rules"));
    assert_eq!(Vec::from_iter(refined.rules().map(|(_, rule)| rule.because.as_deref())), [Some("high")]);
    assert_eq!(scratch.json("eval better.rules rows.csv")["accuracy"], 1.0);
}
