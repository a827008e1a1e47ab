//! Refining never hands back an edit that fails a test which the theory passed, and it keeps the other edits.

use insta::assert_snapshot;
use kbann::explain::run_tests;
use kbann::refine::{refine, search};
use kbann::table::Examples;
use kbann::theory::Theory;

use crate::generate::parse;
use crate::refine::labelled_by;
use crate::scratch::Scratch;
use crate::{clients, data};

fn theory(rules: &str) -> Theory {
    parse(&format!("input a, b: number.\noutput y: bool.\n{rules}\n"))
}

/// A grid over both inputs, labelled by these rules.
fn grid(rules: &str) -> Examples {
    let (truth, rows) = (theory(rules), (0..400).map(|row| format!("{},{},true\n", row % 20 * 5, row / 20 * 5)));
    labelled_by(&truth, data::examples_from(&format!("a,b,y\n{}", String::from_iter(rows)), truth.schema()).table)
}

fn passed(theory: &Theory) -> Vec<bool> {
    run_tests(theory).results.iter().map(|result| result.passed()).collect()
}

#[test]
fn the_edit_that_fails_a_test_is_withheld_and_the_other_is_kept() {
    for between in [" and ", " or ", ".\ny if "] {
        let others = if between == " and " { 90 } else { 0 };
        let written = theory(&format!("y if a > 30{between}b > 30.\ntest \"t\" given a = 35, b = {others} expect y."));
        let refinement = search(&written, &grid(&format!("y if a > 50{between}b > 60.")));
        let text = refinement.theory.source().text();
        assert!(text.contains("a > 30") && text.contains("b > 60") && passed(&refinement.theory) == [true], "{text}");
        let [withheld] = &refinement.withheld[..] else { panic!("{:?}", refinement.withheld) };
        assert_eq!((&*withheld.change.description, &withheld.tests[..]), ("changed `30` to `50`", &["t".into()][..]));
    }
}

#[test]
fn two_edits_that_each_fail_one_test_are_both_withheld_and_the_folds_score_none_of_them() {
    let written = theory("y if a > 30 and b > 30.\ntest \"t\" given a = 35, b = 35 expect y.");
    let refined = refine(&written, &grid("y if a > 50 and b > 60."), 0, &|_| {});
    assert_eq!(refined.refinement.theory.source().text(), written.source().text());
    assert_eq!((refined.refinement.withheld.len(), refined.searched.correct()), (2, refined.before.correct()));
}

#[test]
fn a_test_that_already_fails_withholds_nothing() {
    let refinement = search(&theory("y if a > 30.\ntest \"t\" given a = 10 expect y."), &grid("y if a > 50."));
    assert!(refinement.withheld.is_empty() && refinement.theory.source().text().contains("a > 50"));
}

#[test]
fn with_tests_on_random_clients_every_test_that_passed_still_does_and_no_more_rows_are_wrong() {
    let (mut withheld, mut kept) = (0, 0);
    for (seed, flaw) in (0..20).zip(["expert-1", "expert-2", "expert-3", "expert-4", "wrong-constants"].iter().cycle())
    {
        let csv = clients::csv(12, 100 + seed, 0.0);
        let (header, rows) = csv.split_once('\n').unwrap();
        // Each test expects the wrong answer, so it passes only where the rules need an edit.
        let tests = rows.lines().enumerate().map(|(index, row)| {
            let (cells, label) = row.rsplit_once(',').unwrap();
            let given = header.split(',').zip(cells.split(',')).map(|(name, cell)| format!("{name} = {cell}"));
            let not = if label == "true" { "not " } else { "" };
            format!("test \"{index}\" given {} expect {not}invest_stocks.\n", Vec::from_iter(given).join(", "))
        });
        let written = parse(&(data::theory_text(&format!("financial-{flaw}")) + &String::from_iter(tests)));
        let refined = refine(&written, &clients::examples(written.schema(), 400, seed, 0.0), seed, &|_| {});
        let mut results = passed(&written).into_iter().zip(passed(&refined.refinement.theory));
        assert!(results.all(|(before, after)| after || !before), "seed {seed}");
        assert!(refined.after.correct() >= refined.before.correct(), "seed {seed}");
        withheld += refined.refinement.withheld.len();
        kept += if refined.refinement.withheld.is_empty() { 0 } else { refined.refinement.changes.len() };
    }
    assert!(withheld >= 10 && kept >= 5, "{withheld} edits were withheld, and {kept} kept beside them");
}

#[test]
fn the_command_says_what_it_withheld_and_why() {
    let scratch = Scratch::new();
    let test = "test \"debts of 35% are low\" given income = 100000, annual_debt = 35000 expect debt_low.\n";
    scratch.write("tested.rules", scratch.read("theories/financial-wrong-constants.rules") + test);
    let call = "refine tested.rules examples/data/financial-train.csv -o better.rules";
    assert_snapshot!(scratch.ok(call));
    assert_eq!(scratch.json(call)["withheld_for_tests"][0]["tests"][0], "debts of 35% are low");
    scratch.ok("test better.rules");
}
