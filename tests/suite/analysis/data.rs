//! What `check --data` finds in the rows: outliers, rows without an answer, and leaks.

use kbann::analysis::lint_with_data;
use kbann::table::{ReadOptions, Storage};
use kbann::theory::diagnostic::OptionNames;
use kbann::theory::diagnostic::{Diagnostic, DiagnosticCode};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

use crate::generate::parse;

fn found(code: DiagnosticCode, theory: &str, table: &str) -> Vec<Diagnostic> {
    let all = lint_with_data(
        &parse(theory),
        "t.csv",
        &Storage::bytes(table.as_bytes()),
        &ReadOptions::default(),
        OptionNames::LIBRARY,
    );
    let all = all.unwrap();
    assert!(!all.iter().any(Diagnostic::is_error), "{all:#?}");
    all.into_iter().filter(|it| it.code == code).collect()
}

fn outliers(cells: impl IntoIterator<Item = f64>) -> Vec<String> {
    let rows: String = cells.into_iter().map(|cell| format!("{cell},no\n")).collect();
    let warnings = found(DiagnosticCode::Outlier, "input x: number. output y: bool.", &format!("x,y\n{rows}"));
    warnings.into_iter().map(|it| format!("{} | {}", it.message, it.primary.message)).collect()
}

#[test]
fn an_outlier_is_named_with_its_line_and_the_range_of_the_rest() {
    let heights = |rows: u32| (0..rows).map(|row| f64::from(150 + row * 7 % 51));
    assert_eq!(
        outliers(heights(90_000).chain([1750.0]).chain(heights(9))),
        [
            "t.csv: line 90002, column `x`: 1750 is far from the other values, which run from 150 to 200 | one cell is an outlier"
        ]
    );
    assert!(outliers(heights(100).chain([1.75]))[0].contains(": 1.75 is far"));
    assert!(
        outliers(heights(100).chain([-4e6, 2e9, 3e9]))[0]
            .ends_with("150 to 200 | 3 cells hold 3000000000 or 2000000000 or -4000000")
    );
    assert!(outliers(heights(100).chain([-999.0; 30]))[0].ends_with("30 cells hold -999"));
    assert_eq!(outliers((0..100).map(|row| f64::from(1 + row % 5)).chain([55.0])).len(), 1);
    assert_eq!(outliers(heights(100).chain([240.0])), [""; 0]);
}

#[test]
fn a_long_tail_is_seldom_an_outlier_and_does_not_hide_one() {
    let (mut alarms, mut hits) = (0, 0);
    for seed in 0..200 {
        let mut random = Random::seed_from_u64(seed);
        let income = |_| (20_000.0 * (1.0 - random.random::<f64>()).powf(-1.0 / 1.5)).round();
        // Every other column is mostly zeros, as capital gains are.
        let cells: Vec<f64> = (0..100).map(income).chain(vec![0.0; seed as usize % 2 * 400]).collect();
        alarms += outliers(cells.clone()).len();
        hits += outliers(cells.into_iter().chain([4e11])).len();
    }
    assert!(alarms <= 2 && hits == 200, "{alarms} false alarms, {hits} hits");
}

#[test]
fn unanswered_rows_are_counted_by_cause() {
    let theory = "input a, b, c, unused: number. output y: {high, low}.
let ratio = a / b.
y = high if ratio > 2 and c > 0.
y = low if count(c < 0) = 1.";
    // In turn: answered though `a` is missing; no `a`; no `a` and no `c`; no rule; a division by zero; answered.
    let rows = ",1,-1,,low\n,1,1,,\n,1,,1,low\n1,1,1,1,low\n1,0,1,1,low\n9,1,1,,high\n".repeat(20_000);
    let [warning] = &found(DiagnosticCode::UnansweredRows, theory, &format!("a,b,c,unused,y\n{rows}"))[..] else {
        panic!()
    };
    assert_eq!(warning.message, "t.csv: the rules give no answer on 80000 of 120000 rows");
    assert_eq!(
        warning.primary.message,
        "`a` is missing in 40000; `c` is missing in 20000; no rule applies to 20000; \
         arithmetic has no finite result, or a base is ambiguous, in 20000"
    );
}

/// What is said of a column `x`, whose cell is made from the row's index and class.
fn leak(rows: usize, kind: &str, rules: &str, cell: impl Fn(usize, usize) -> String) -> Option<String> {
    let mut random = Random::seed_from_u64(rows as u64);
    let classes = if rules.contains("three") { 3 } else { 2 };
    let row = |row| {
        let class = random.random_range(0..classes);
        format!("{},{}\n", cell(row, class), ["a", "b", "c"][class])
    };
    let table = format!("x,y\n{}", (0..rows).map(row).collect::<String>());
    let theory = format!("input x: {kind}. output y: {{a, b, c}} default a. {rules}\n");
    found(DiagnosticCode::LabelLeak, &theory, &table).pop().map(|it| it.primary.message)
}

#[test]
fn an_input_that_gives_the_label_away_is_found() {
    let above = |row: usize, class: usize| (100 * class + row % 50).to_string();
    let absent = |row: usize, class: usize| if class == 1 { String::new() } else { row.to_string() };
    let said = |leak: Option<String>| leak.unwrap().split(" tells").next().unwrap().to_owned();
    assert_eq!(leak(400, "number", "", above).unwrap(), "whether it is above 49 tells `y` on 400 of 400 rows");
    assert_eq!(said(leak(400, "number", "# three", above)), "the range that it lies in");
    assert_eq!(said(leak(400, "number", "y = b if x > 5.", absent)), "whether it is missing");
    assert_eq!(said(leak(400, "number", "", |row, class| (row % 3 * 2 + class).to_string())), "its value");
    assert_eq!(said(leak(400, "bool", "", |row, class| ((class == 1) != (row == 7)).to_string())), "its value");
    assert!(leak(50_000, "number", "", above).unwrap().ends_with("sampled rows"));

    assert_eq!(leak(400, "number", "y = b if x > 70.", above), None);
    assert_eq!(leak(400, "number", "y = b if missing(x).", absent), None);
    assert_eq!(leak(8, "number", "", above), None);
    assert_eq!(leak(400, "bool", "", |row, class| ((class == 1) != (row % 10 == 0)).to_string()), None);
    assert_eq!(leak(400, "number", "", |row, _| row.to_string()), None);
    let names = format!("{{{}}}", (0..400).map(|row| format!("n{row}")).collect::<Vec<_>>().join(", "));
    assert_eq!(leak(400, &names, "", |row, _| format!("n{row}")), None);
}

#[test]
fn whole_numbers_may_be_added_and_compared() {
    let theory = "input a, b: number. output y: bool. y if a + b = 3.";
    let warnings =
        ["a,b\n1,2\n", "a,b\n1,2\n0.1,2.9\n"].map(|table| found(DiagnosticCode::FloatEquality, theory, table).len());
    assert_eq!(warnings, [0, 1]);
}

#[test]
fn only_columns_worth_declaring_are_missed() {
    let table = "id,site,age,smokes,y\n1,A,30,no,no\n2,A,70,yes,yes\n";
    let [warning] = &found(DiagnosticCode::UndeclaredColumn, "input age: number. output y: bool.", table)[..] else {
        panic!()
    };
    assert_eq!(warning.message, "t.csv: no input reads the column `smokes`");
    assert!(warning.help.as_ref().unwrap().contains("`input smokes: bool.`"));
}
