//! `refine` and `diagnose` on noisy tables: few edits that keep the author's meaning, and what the author allows.

use kbann::evaluate::Confusion;
use kbann::learn::random;
use kbann::model::symbolic::Decider;
use kbann::refine::{ChangeKind, RefineOptions, Refined, diagnose, refine, refine_for};
use kbann::table::Examples;
use kbann::theory::Theory;
use rand::RngExt;

use crate::data;
use crate::generate::parse;
use crate::scratch::Scratch;

const DECLARATIONS: &str = "input age, weight, height, pressure: number.\ninput smoker: bool.\noutput ill: bool.\n";

/// Its cut-off on age is too high, and it knows nothing of smoking.
const RULES: &str = "let index = 0.871 * weight + 0.039 * height.\nold if age >= 70.\nheavy if index > 85.\n\
                     ill if old.\nill if heavy and pressure > 80.\n";

/// The risk rises smoothly with age and with smoking.
fn patients(rows: usize, seed: u64) -> String {
    let random = &mut random(seed, 0);
    let row = |_| {
        let [age, weight, height, pressure] = [(); 4].map(|()| random.random_range(0..100));
        let smoker = random.random_bool(0.2);
        let log_odds = f64::from(age - 55) / 18.0 + f64::from(weight - 50) / 150.0 + 2.5 * f64::from(smoker);
        format!("{age},{weight},{height},{pressure},{smoker},{}\n", random.random_bool(1.0 / (1.0 + (-log_odds).exp())))
    };
    format!("age,weight,height,pressure,smoker,ill\n{}", (0..rows).map(row).collect::<String>())
}

fn theory(rules: &str) -> Theory {
    parse(&format!("{DECLARATIONS}{rules}"))
}

fn examples(theory: &Theory, rows: usize, seed: u64) -> Examples {
    data::examples_from(&patients(rows, seed), theory.schema())
}

fn refined(theory: &Theory) -> Refined {
    refine(theory, &examples(theory, 1000, 0), 0, &|_| {})
}

fn accuracy(theory: &Theory, examples: &Examples) -> f64 {
    Confusion::of(examples, &Decider::new(theory).answers(&examples.table)).accuracy()
}

/// Its statements, without the comments.
fn statements(theory: &Theory) -> Vec<&str> {
    theory.source().text().lines().filter(|line| !line.starts_with('#')).collect()
}

#[test]
fn a_few_round_edits_gain_on_new_rows_and_leave_the_formula_alone() {
    let written = theory(RULES);
    let (refined, unseen) = (refined(&written), examples(&written, 5000, 1));
    let (better, changes) = (&refined.refinement.theory, &refined.refinement.changes);
    let text = better.source().text();
    assert!(!refined.is_crisp && changes.len() <= 4, "{text}");
    assert!(accuracy(better, &unseen) > accuracy(&written, &unseen) + 0.04, "{text}");
    assert!(text.contains("let index = 0.871 * weight + 0.039 * height."), "{text}");
    assert!(statements(better).iter().any(|it| it.starts_with("ill if") && it.contains("smoker")), "{text}");
    let old = statements(better).into_iter().find_map(|it| it.strip_prefix("old if age >= ")?.strip_suffix('.'));
    assert!(old.is_some_and(|age| age.parse::<u8>().is_ok_and(|age| (40..70).contains(&age))), "{text}");

    let gains = Vec::from_iter(changes.iter().map(|it| it.evidence.fixes + it.evidence.spares - it.evidence.breaks));
    assert!(gains.is_sorted_by(|one, next| one >= next), "{gains:?}");
    let (share, folds) = (changes[0].evidence.share_right().unwrap(), changes[0].evidence.folds.unwrap());
    assert!(0.5 < share.low && share.low < share.high && folds.of == 5 && folds.found >= 3, "{text}");
}

#[test]
fn each_finding_is_an_edit_that_refine_makes_and_gains_alone() {
    let written = theory(RULES);
    let mut stated = 0;
    for (rows, seed) in [(40, 0), (40, 1), (150, 2), (600, 3)] {
        let examples = examples(&written, rows, seed);
        let (findings, refined) = (diagnose(&written, &examples).findings, refine(&written, &examples, 0, &|_| {}));
        assert_eq!(findings.len(), refined.refinement.changes.len(), "seed {seed}");
        for finding in &findings {
            let is_it = |change: &&kbann::refine::Change| change.span == finding.diagnostic.span();
            assert!(refined.refinement.changes.iter().filter(is_it).any(|change| change.kind == finding.kind));
            assert!(accuracy(&finding.apply(&written).unwrap(), &examples) > accuracy(&written, &examples));
        }
        stated += findings.len();
    }
    assert!(stated >= 3);
}

#[test]
fn no_edit_uses_a_protected_input_or_goes_against_a_direction() {
    let declaring = |word: &str| {
        parse(&format!("{}{RULES}", DECLARATIONS.replace("smoker: bool", &format!("smoker: bool {word}"))))
    };
    let uses_smoker = |word| statements(&refined(&declaring(word)).refinement.theory)[3..].concat().contains("smoker");
    assert_eq!(["increasing", "decreasing", "protected"].map(uses_smoker), [true, false, false]);

    let written = parse(&format!("input age: number protected.\n{}{RULES}", DECLARATIONS.replace("age, ", "")));
    let better = refined(&written).refinement.theory;
    let with_age =
        Vec::from_iter(statements(&better).into_iter().filter(|it| it.contains("age") || it.contains("old")));
    assert_eq!(with_age, ["input age: number protected.", "old if age >= 70.", "ill if old."]);
}

#[test]
fn the_use_of_a_fixed_predicate_stays() {
    let is_kept = |word: &str| {
        let written = theory(&format!("{word}tall if height > 50.\nill if tall and age >= 50.\nill if smoker.\n"));
        statements(&refined(&written).refinement.theory).iter().any(|it| it.starts_with("ill if tall"))
    };
    assert_eq!(["fixed ", ""].map(is_kept), [true, false]);
}

#[test]
fn a_new_exception_is_a_statement_of_its_own() {
    let written = theory("ill if weight > 50.\nill if height > 50.\nill if pressure > 50.\n");
    let options = RefineOptions { only: vec![ChangeKind::AddedRule], ..RefineOptions::default() };
    let refined = refine_for(&written, &examples(&written, 600, 0), written.goal(), &options, &|_| {}).unwrap();
    let text = refined.refinement.theory.source().text();
    assert!(text.contains("added this exception") && text.contains("\nnot ill if "), "{text}");
}

#[test]
fn a_cut_off_moves_with_its_copies_and_passes_no_other() {
    let text = |rules: &str| {
        let (written, only) = (theory(rules), vec![ChangeKind::Constant]);
        let options = RefineOptions { only, ..RefineOptions::default() };
        let refined = refine_for(&written, &examples(&written, 600, 0), written.goal(), &options, &|_| {}).unwrap();
        refined.refinement.theory.source().text().to_owned()
    };
    let copied = text("ill if age >= 85 and height < 50.\nill if age >= 85 and height >= 50.\n");
    assert!(copied.contains("in 2 places") && !copied.contains("age >= 85"), "{copied}");
    let ordered = text("ill if age >= 90.\nill if age >= 75 and smoker.\n");
    let first = ordered.split("\nill if age >= ").nth(1).unwrap()[..2].parse::<u8>().unwrap();
    assert!((76..90).contains(&first), "{ordered}");
}

#[test]
fn an_edit_that_fails_a_test_is_withheld() {
    let test = "test \"at 69\" given age = 69, weight = 0, height = 0, pressure = 0, smoker = false expect not old.\n";
    let refinement = refined(&theory(&format!("{RULES}{test}"))).refinement;
    assert!(statements(&refinement.theory).contains(&"old if age >= 70.") && !refinement.changes.is_empty());
    assert_eq!(refinement.withheld[0].tests, ["at 69"]);
}

#[test]
fn the_commands_limit_the_edits_and_apply_one_finding() {
    let scratch = Scratch::new();
    scratch.write("t.rules", format!("{DECLARATIONS}{RULES}")).write("d.csv", patients(500, 0));
    let crisp = "theories/financial-expert-3.rules examples/data/financial-train.csv";
    for files in ["t.rules d.csv", crisp] {
        for (command, key) in [("refine -o out.rules", "changes"), ("diagnose", "findings")] {
            let kinds = |flags: &str| {
                let found = scratch.json(&format!("{command} {files} {flags}"));
                Vec::from_iter(found[key].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap().to_owned()))
            };
            assert_eq!(kinds("--max-edits 1").len(), 1, "{command} {files}");
            let added = kinds("--only added-rule");
            assert!(!added.is_empty() && added.iter().all(|kind| kind == "added-rule"), "{added:?}");
        }
    }
    assert!(scratch.run("diagnose t.rules d.csv --only cuts").stderr.contains("`added-rule`"));

    let before = scratch.json("diagnose t.rules d.csv");
    assert!(scratch.fails("diagnose t.rules d.csv --fix 9").contains("there is no finding 9"));
    let after = scratch.json("diagnose t.rules d.csv --fix 2");
    let [errors, fixes, breaks] =
        [&before["errors"], &before["findings"][1]["fixes"], &before["findings"][1]["breaks"]];
    assert_eq!(after["errors"], errors.as_u64().unwrap() - fixes.as_u64().unwrap() + breaks.as_u64().unwrap());
    assert_eq!(scratch.json("diagnose t.rules d.csv")["errors"], after["errors"]);
}
