//! Awkward learning problems get a sensible model or a clear message, from every command that learns or judges.

use crate::scratch::Scratch;

const THEORY: &str = "input x, z: number. input c: {a, b}. output y: {low, high, odd} default low. y = high if x > 0.";

const LEARNERS: [&str; 9] = [
    "train t.rules t.csv",
    "train t.rules t.csv --recipe network --daid --class-weight balanced",
    "train t.rules t.csv --recipe classic",
    "train t.rules t.csv --recipe plain",
    "compile t.rules --daid t.csv",
    "integrate t.rules mlp:2 --data t.csv",
    "integrate t.rules mlp:2 --data t.csv --method competitive",
    "integrate t.rules mlp:2 --data t.csv --method cooperative",
    "integrate t.rules mlp:2 --data t.csv --method tree",
];

const CV: &str = "cv t.rules t.csv --recipe network --folds 4";

fn problem(theory: &str, rows: usize, line: impl Fn(usize) -> String) -> Scratch {
    let scratch = Scratch::new();
    let lines: String = (0..rows).map(|row| line(row) + "\n").collect();
    scratch.write("t.rules", theory).write("t.csv", format!("x,z,c,y\n{lines}"));
    scratch
}

/// A number from −19.5 to 19.5, and the class that the rule gives it.
fn signal(row: usize) -> (f64, &'static str) {
    let x = (row * 7 % 40) as f64 - 19.5;
    (x, if x > 0.0 { "high" } else { "low" })
}

#[track_caller]
fn finite_output(scratch: &Scratch, command: &str) -> String {
    let output = scratch.ok(command);
    let mut words = output.split(|letter: char| !letter.is_alphabetic());
    assert!(!words.any(|word| word == "NaN" || word == "inf"), "{command}\n{output}");
    output
}

/// Each model must open, which a NaN weight would prevent, give true probabilities, and be this accurate on its own rows.
#[track_caller]
fn learns(scratch: &Scratch, learners: &[&str], accuracy: f64) {
    for learner in learners {
        finite_output(scratch, &format!("{learner} -o m.kbann"));
        for line in scratch.ok("predict m.kbann t.csv --proba").lines().skip(1) {
            let total: f64 = line.split(',').skip(1).map(|cell| cell.parse::<f64>().unwrap()).sum();
            assert!((total - 1.0).abs() < 1e-3, "{learner}: {line}");
        }
        let score = scratch.json("eval m.kbann t.csv")["accuracy"].as_f64().unwrap();
        assert!(score >= accuracy || learner.starts_with("compile"), "{learner}: {score}");
        finite_output(scratch, "report m.kbann t.csv -o -");
    }
    for command in ["diagnose t.rules t.csv", "report t.rules t.csv -o -", "refine t.rules t.csv -o better.rules"] {
        finite_output(scratch, command);
    }
    assert!(
        scratch.json("eval better.rules t.csv")["correct"].as_u64()
            >= scratch.json("eval t.rules t.csv")["correct"].as_u64()
    );
}

#[track_caller]
fn learns_and_validates(scratch: &Scratch, accuracy: f64) {
    learns(scratch, &LEARNERS, accuracy);
    let figures = scratch.json(CV);
    assert!(figures["accuracy"].as_f64().unwrap() >= accuracy - 0.1 && figures["log_loss"].is_f64(), "{figures}");
}

#[test]
fn one_row() {
    let scratch = problem(THEORY, 1, |_| "1,2,a,high".into());
    learns(&scratch, &LEARNERS, 1.0);
    assert!(scratch.fails(CV).contains("4 folds need at least 4 labelled rows, and there are 1"));
}

#[test]
fn one_class() {
    let scratch = problem(THEORY, 40, |row| format!("{},{row},a,odd", signal(row).0));
    learns_and_validates(&scratch, 1.0);
    assert!(scratch.run(CV).stderr.contains("every row has the class `odd`"));
    assert!(scratch.ok("report t.rules t.csv -o -").contains("they all have one class"));
}

#[test]
fn a_class_rarer_than_the_folds() {
    let class = |row| if row == 3 { "odd" } else { signal(row).1 };
    let scratch = problem(THEORY, 40, |row| format!("{},{row},a,{}", signal(row).0, class(row)));
    learns_and_validates(&scratch, 0.85);
    assert!(scratch.run(CV).stderr.contains("the class `odd` has only 1 row"));
}

#[test]
fn constant_and_empty_columns() {
    learns_and_validates(&problem(THEORY, 40, |row| format!("{},7,,{}", signal(row).0, signal(row).1)), 0.95);
    // The rule's own input is the empty one, and then the constant one.
    for x in ["", "0"] {
        learns_and_validates(&problem(THEORY, 40, |row| format!("{x},{},a,{}", signal(row).0, signal(row).1)), 0.9);
    }
}

#[test]
fn huge_and_tiny_numbers() {
    for (x, z) in [("e300", "e-300"), ("e-300", "e306")] {
        let line = |row| format!("{}{x},{}{z},a,{}", signal(row + 1).0, signal(row).0, signal(row).1);
        learns_and_validates(&problem(THEORY, 40, line), 0.9);
    }
    let overflowing = THEORY.replace("x > 0", "x * x / z > 0 or x - z > 1e308");
    let line = |row: usize| {
        format!("{}e308,{}e308,{}", [1.7, -1.7][row % 2], [1.7, -1.7, 0.0][row % 3], ["a,low", "b,high"][row % 2])
    };
    learns_and_validates(&problem(&overflowing, 40, line), 0.95);
}

#[test]
fn ten_thousand_category_values() {
    let values: Vec<String> = (0..10_000).map(|value| format!("v{value}")).collect();
    let theory = THEORY.replace("{a, b}", &format!("{{{}}}", values.join(", ")));
    let scratch = problem(&theory, 200, |row| format!("{},0,v{},{}", signal(row).0, row * 50, signal(row).1));
    learns(&scratch, &[LEARNERS[0], LEARNERS[1], LEARNERS[5], LEARNERS[8]], 0.95);
    finite_output(&scratch, CV);
}

#[test]
fn a_label_that_is_also_an_input() {
    let scratch = problem("input x: number. input c: {a, b}. output y: {a, b}. y = a if x > 0.", 40, |row| {
        format!("{row},0,a,a")
    });
    let others = ["cv t.rules t.csv", "diagnose t.rules t.csv", "eval t.rules t.csv"].map(String::from);
    let writers =
        [LEARNERS[0], LEARNERS[5], "refine t.rules t.csv", "report t.rules t.csv"].map(|own| format!("{own} -o out"));
    for command in others.iter().chain(&writers) {
        let message = scratch.fails(&format!("{command} --label c"));
        assert!(message.contains("`c`") && message.contains("label"), "{command}: {message}");
    }
    let message = scratch.write("t.rules", "input y: bool. output y: bool.").fails("train t.rules t.csv -o out");
    assert!(message.contains("`y`"), "{message}");
}
