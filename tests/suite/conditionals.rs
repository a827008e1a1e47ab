//! `if ... then ... else`, decision lists, `coalesce`, powers, named sets and marks for missing values, as users meet them.

use kbann::analysis::{Equivalence, compare, lint};
use kbann::theory::diagnostic::Source;
use kbann::theory::{Theory, fix, syntax};

use crate::generate::parse;
use crate::scratch::Scratch;

fn small(rules: &str) -> String {
    let output = if rules.contains("output") { "" } else { "output y: bool." };
    format!("input x, z: number. input p, q: bool. {output}\n{rules}\n")
}

/// The answers to some rows of `x,z,p,q`, with `?` for none.
fn answers(rules: &str, rows: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("t.rules", small(rules)).write("rows.csv", format!("x,z,p,q\n{}\n", rows.replace(' ', "\n")));
    Vec::from_iter(scratch.ok("predict t.rules rows.csv").lines().skip(1)).join(" ").replace("\"\"", "?")
}

#[test]
fn an_unknown_condition_leaves_a_number_between_its_branches() {
    let points = "let points = if x <= 2 then 1 else if x <= 3 then 2 else 3.";
    assert_eq!(
        answers(&format!("{points} y if points + z >= 4."), "2,2,, 3,2,, ,3,, ,2,, ,0,,"),
        "false true true ? false"
    );
    assert_eq!(answers("y if (if p then x else z) > 0.", "1,,1, 1,,0, 1,,, 1,2,,"), "true ? ? true");
    assert_eq!(answers(&format!("{points} y if coalesce(points, 0) = 0."), "9,0,, ,0,,"), "false true");
    assert_eq!(answers("y if coalesce(x / z, x, 7) = 7.", "14,2,, 7,0,, ,1,, 1,1,,"), "true true true false");
    assert_eq!(answers("y if not coalesce(x > 1, p, false).", "2,0,, ,0,1, ,0,,"), "false false true");
}

#[test]
fn a_power_binds_tighter_than_a_sign_and_halves_round_outwards() {
    let facts = "-2 ^ 2 = -4 and 2 ^ 3 ^ 2 = 512 and 2 ^ -1 = 0.5 and 8 / 2 ^ 2 = 2 and log10(x) = 3";
    assert_eq!(answers(&format!("y if {facts} and round(z) = -3 and floor(-z) = 2."), "1000,-2.5,,"), "true");
    assert_eq!(answers("y if x ^ z < 1.", "-2,3,, -2,0.5,, 0,-1,, 0,0,, 10,400,,"), "true ? ? false ?");
}

#[test]
fn the_first_branch_that_holds_wins_whatever_the_order_of_the_classes() {
    let list = "output y: {a, b, c}. y = if x > 5 then c else if p then a else if x > 1 then c else b.";
    assert_eq!(answers(list, "6,0,1, 2,0,1, 2,0,0, 0,0,0, ,0,1, 6,0,,"), "c a c b ? c");
    assert_eq!(answers(&format!("{list} fixed y = b if q."), "6,0,1,1 6,0,1,0"), "b c");
    assert!(lint(&parse(&small(list))).is_empty());
    let hidden = lint(&parse(&small("output y: {a, b, c}. y = if x > 1 then a else if x > 5 then b else c.")));
    assert_eq!(Vec::from_iter(hidden.iter().map(|it| &*it.message)), ["this branch for `b` is never taken"]);
    assert!(
        Theory::parse("", small(&format!("{list} y = a if q."))).unwrap_err().to_string().contains("already chooses")
    );
}

#[test]
fn the_prover_sees_through_each_form() {
    for pair in [
        ["y if (if x <= 2 then 1 else if x <= 3 then 2 else 3) >= 2.", "y if x > 2."],
        ["y if (if p then 2 else 0) + (if q then 1 else 0) >= 2.", "y if 2 * count(p) + count(q) >= 2."],
        ["y if coalesce(x, 0) > 2.", "y if not missing(x) and x > 2."],
        ["y if coalesce(x > 2, true).", "y if missing(x) or x > 2."],
        ["y if z / x ^ 2 > 30.", "y if z / (x * x) > 30."],
        ["y if round(x) >= 3.", "y if x >= 2.5."],
        ["let few = {1, 2}. y if x in few.", "y if x = 1 or x = 2."],
        [
            "output y: {a, b, c}. y = if x > 5 then b else if x > 1 then a else c.",
            "output y: {a, b, c} default c. y = a if 1 < x <= 5. y = b if x > 5.",
        ],
    ] {
        let [first, second] = pair.map(|rules| parse(&small(rules)));
        assert_eq!(compare(&first, &second), Equivalence::Same, "{pair:?}");
        let other = parse(&small(&pair[1].replace("2.", "3.").replace("5.", "6.").replace("30.", "31.")));
        assert!(matches!(compare(&first, &other), Equivalence::Differs(_)), "{pair:?}");
    }
}

#[test]
fn directions_are_followed_through_each_form() {
    let keeps = |rules: &str| {
        Theory::parse("", small(rules).replace("x, z: number.", "x: number increasing. input z: number.")).is_ok()
    };
    assert!(keeps("y if (if x <= 2 then 1 else if x <= 3 then 2 else 3) + z > 2."));
    assert!(keeps("y if coalesce(x / z ^ 2, 0) > 30 or coalesce(x > 1 and p, false) or x ^ 3 > 1."));
    for rules in
        ["y if (if x <= 2 then 3 else 1) > 2.", "y if coalesce(log(x), 9) > 1.", "y if coalesce(x < 1, false)."]
    {
        assert!(!keeps(rules), "{rules}");
    }
}

#[test]
fn refine_moves_the_edge_of_a_band_and_of_a_branch() {
    let scratch = Scratch::new();
    let rows = (0..600).map(|row| (row % 20, row / 20 % 3)).map(|(x, z)| {
        let points = usize::from(x > 5) + usize::from(x > 14);
        format!(
            "{x},{z},{}\n",
            if points + z >= 3 {
                "high"
            } else if x > 2 {
                "mid"
            } else {
                "low"
            }
        )
    });
    let theory = |edge, bound| {
        format!(
            "input x, z: number.\noutput y: {{low, mid, high}}.\n\
             let points = if x <= 5 then 0 else if x <= {edge} then 1 else 2.\n\
             y = if points + z >= 3 then high else if coalesce(x > {bound}, false) then mid else low.\n"
        )
    };
    scratch.write("t.rules", theory(10, 4)).write("rows.csv", "x,z,y\n".to_owned() + &String::from_iter(rows));
    scratch.ok("refine t.rules rows.csv -o better.rules");
    let refined = scratch.read("better.rules");
    assert_eq!(scratch.json("eval better.rules rows.csv")["accuracy"], 1.0, "{refined}");
    assert_eq!(parse(&refined).conditions().len(), parse(&theory(14, 2)).conditions().len(), "{refined}");
}

#[test]
fn any_type_has_its_own_marks_for_no_value() {
    let scratch = Scratch::new();
    let theory = "input n: number missing {-1, refused}.\ninput b: bool missing {nk, 9}.\n\
        input c: {a, ..} missing {\"Don't know\"}.\ninput s: dna[1..2] missing {failed}.\noutput y: bool missing {pending}.\n\
        y if count(missing(n), missing(b), missing(c), missing(s)) = 4.\n\
        test \"marks\" given n = refused, b = 9, c = \"Don't know\", s = failed expect y.\n";
    let rows = "n,b,c,s,y\nRefused,NK,don't know,FAILED,yes\n-1,9.0,,failed,yes\n1,no,nk,AC,no\n1,no,a,AC,pending\n";
    scratch.write("t.rules", theory).write("rows.csv", rows).ok("test t.rules");
    let scores = scratch.json("eval t.rules rows.csv");
    assert_eq!((&scores["rows"], &scores["accuracy"]), (&3.into(), &1.0.into()));
    assert!(parse(theory).to_string().starts_with(&theory[..theory.find("y if").unwrap()]));
}

#[test]
fn long_conditionals_get_a_line_for_each_branch() {
    let text = "let watched={NV,FL , -1}. let a=if p then-1 else(x)^-2.
        let points = if bilirubin_in_milligrams <= 2 then 1 else if bilirubin_in_milligrams <= 3 then 2 else 3.
        grade = if first_long_condition and second_long_condition then high because \"R1: both\" else if third then mid # why
        else low.
        decline if the_first_long_condition and the_second_long_condition and the_third_one because \"AA01: reason\".";
    insta::assert_snapshot!(syntax::format(&Source::new("", text)).unwrap());
}

#[test]
fn other_languages_phrases_are_fixed() {
    for (theirs, ours) in [
        ("y if at least 2 of (p, q, x ** 2 > 1).", "y if count(p, q, x ^ 2 > 1) >= 2."),
        ("y if all of (p, q) or exactly one of (p, x > 1).", "y if count(p, q) >= 2 or count(p, x > 1) = 1."),
        ("let a = x > 1 ? 1 : p ? 2 : 3.", "let a = if x > 1 then 1 else if p then 2 else 3."),
        ("let a = 1 if p else 2 if q else 3.", "let a = if p then 1 else if q then 2 else 3."),
        ("let a = z + IF(p, 1, IF(q, POWER(x, 2), 0)).", "let a = z + (if p then 1 else (if q then (x ^ 2) else 0))."),
    ] {
        assert_eq!(fix(Source::new("", small(theirs))).source.text(), small(ours));
    }
}

#[test]
fn conditionals_side_by_side_do_not_nest() {
    parse(&small(&format!("y if max({}z) > 1.", "if p then 1 else 2, ".repeat(200))));
}

/// Rows whose label is `x > 4`.
fn above_four(rules: &str) -> Scratch {
    let rows = (0..600).map(|row| format!("{},{}\n", f64::from(row / 10) / 10.0, row / 10 > 40));
    let scratch = Scratch::new();
    scratch.write("d.csv", "x,y\n".to_owned() + &String::from_iter(rows));
    scratch.write("t.rules", format!("input x: number.\noutput y: bool.\n{rules}\n"));
    scratch
}

#[test]
fn refine_leaves_no_branch_without_rows() {
    let scratch = above_four("let points = if x <= 2 then 1 else if x <= 3 then 2 else 3.\ny if points >= 3.");
    let refined = scratch.ok("refine t.rules d.csv -o -");
    assert!(refined.contains("if x <= 2 then 1 else if x <= 4 then 2 else 3."), "{refined}");
}

#[test]
fn coalesce_is_explained_as_it_is_written() {
    let scratch = above_four("y if coalesce(x > 3, false).");
    let proof = scratch.write("gap.csv", "x\nNA\n").ok("explain t.rules gap.csv --row 1");
    assert!(proof.contains("coalesce passes over what is unknown"), "{proof}");
    scratch.ok("train t.rules d.csv -o m.kbann");
    assert!(!scratch.ok("show m.kbann").contains("> count()"));
}
