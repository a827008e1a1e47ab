//! `refine --as-score`: what the score is made of, what it keeps, and that its figures are true.

use kbann::analysis::lint;
use kbann::evaluate::Confusion;
use kbann::learn::random;
use kbann::model::Expert;
use kbann::refine::{PointsScore, ScoreError, points_score};
use kbann::table::Examples;
use kbann::theory::Theory;
use kbann::theory::syntax::{format, without_allowed};
use rand::RngExt;

use crate::data;
use crate::generate::{self, Output, Shape, parse};
use crate::refine::labelled_by;
use crate::scratch::Scratch;

const THEORY: &str = "# Who needs a bed?
input age, urea, noise: number.
input confused, treated: bool.
input ward: {east, west, north}.
output ill: bool.

# From the guideline.
old if age >= 65.
# A hunch.
odd if noise > 0.9. # Never checked.
ill if old and confused.
ill if odd.
";

/// The log-odds are `base`, plus 2 for confusion, 1 each for old age and high urea, and less 1 for treatment. So large a
/// share of the urea is blank.
fn patients(rows: usize, base: f64, blank: f64, seed: u64) -> String {
    let random = &mut random(seed, 0);
    let lines = (0..rows).map(|row| {
        let (age, urea, noise) = (random.random_range(20..95), random.random_range(2.0..12.0), random.random::<f64>());
        let [confused, treated, is_blank] = [0.3, 0.4, blank].map(|share| random.random_bool(share));
        let points = 2.0 * f64::from(confused) + f64::from(age >= 65) + f64::from(urea >= 7.0) - f64::from(treated);
        let ill = random.random_bool(1.0 / (1.0 + (-base - points).exp()));
        let urea = if is_blank { String::new() } else { format!("{urea:.3}") };
        format!("{age},{urea},{noise:.4},{confused},{treated},{},{ill}\n", ["east", "west", "north"][row % 3])
    });
    format!("age,urea,noise,confused,treated,ward,ill\n{}", String::from_iter(lines))
}

fn try_score(theory: &Theory, examples: &Examples) -> Result<PointsScore, ScoreError> {
    let score = points_score(theory, examples, theory.goal(), 0, &|_| {})?;
    let source = score.theory.source();
    assert!(without_allowed(source, lint(&score.theory)).is_empty(), "{}", source.text());
    assert_eq!(format(source).unwrap(), source.text());
    assert!((1..=10).contains(&score.items.len()) && score.items.is_sorted_by_key(|item| !item.is_written));
    assert_eq!(score.bands.iter().map(|band| band.rows).sum::<usize>(), examples.rows());
    Ok(score)
}

fn scored(text: &str, csv: &str) -> PointsScore {
    let theory = parse(text);
    try_score(&theory, &data::examples_from(csv, theory.schema())).unwrap()
}

fn points(score: &PointsScore) -> Vec<(&str, i32)> {
    score.items.iter().map(|item| (&*item.condition, item.points)).collect()
}

fn answers(score: &PointsScore, rows: &str) -> Vec<u16> {
    let csv = format!("age,urea,noise,confused,treated,ward,ill\n{rows}");
    Expert::from(score.theory.clone()).answers(&data::examples_from(&csv, score.theory.schema()).table)
}

#[test]
fn the_points_behind_the_labels_are_found_and_written_with_their_risks() {
    let score = scored(THEORY, &patients(3000, -1.5, 0.0, 0));
    assert_eq!(points(&score), [("confused", 2), ("old", 1), ("urea >= 7", 1), ("treated", -1)]);
    assert_eq!(score.cut_off, 2);
    insta::assert_snapshot!(score.theory.source().text());
}

#[test]
fn the_command_s_figures_are_those_of_eval_and_the_score_runs_as_sql() {
    let scratch = Scratch::new();
    scratch.write("t.rules", THEORY).write("d.csv", patients(400, -1.5, 0.1, 1));
    let summary = scratch.json("refine t.rules d.csv --as-score -o s.rules");
    let judged = scratch.json("eval s.rules d.csv --score score");
    assert_eq!([&summary["training_accuracy"], &summary["training_auc"]], [&judged["accuracy"], &judged["auc"]]);
    scratch.ok("check s.rules --deny-warnings");
    assert!(scratch.ok("export s.rules --to sql").contains("score"));

    let totals = scratch.ok("predict s.rules d.csv --values score");
    let totals =
        Vec::from_iter(totals.lines().skip(1).map(|line| line.split(',').nth(1).unwrap().parse::<f64>().unwrap()));
    for band in summary["risks"].as_array().unwrap() {
        let range = band["from"].as_f64().unwrap_or(f64::MIN)..=band["to"].as_f64().unwrap_or(f64::MAX);
        assert_eq!(band["rows"], totals.iter().filter(|total| range.contains(total)).count());
    }
    assert!(scratch.ok("refine t.rules d.csv --as-score -o s.rules").contains("AUC on unseen rows (5 folds)"));
}

#[test]
fn labels_that_are_noise_score_no_better_than_chance_out_of_fold() {
    let theory = parse(THEORY);
    let aucs = (0..4).map(|seed| {
        let mut examples = data::examples_from(&patients(120, 0.0, 0.0, seed), theory.schema());
        let random = &mut random(seed, 1);
        examples.labels.iter_mut().for_each(|label| *label = random.random_range(0..2));
        let score = try_score(&theory, &examples).unwrap();
        [score.out_of_fold.auc().unwrap() / 4.0, score.after.auc().unwrap() / 4.0]
    });
    let [unseen, seen] = aucs.fold([0.0; 2], |sum, own| [sum[0] + own[0], sum[1] + own[1]]);
    assert!(unseen < 0.55 && unseen + 0.03 < seen, "{unseen} {seen}");
}

#[test]
fn the_cut_off_serves_each_goal() {
    let csv = patients(1500, -3.5, 0.0, 2);
    let [safe, plain, costly, recall, rate] =
        ["", "goal cost true = 1.", "goal cost true = 12.", "goal recall true >= 0.9.", "goal rate true <= 0.15."]
            .map(|goal| scored(&format!("{THEORY}{goal}"), &csv));
    let of = |score: &Confusion| score.by_class(2)[1];
    assert!(of(&safe.after.confusion).correct >= of(&safe.before).correct);
    assert!(plain.cut_off > safe.cut_off && safe.cut_off > costly.cut_off);
    assert!(of(&recall.after.confusion).recall() >= Some(0.9) && of(&recall.after.confusion).answered < 1500);
    assert!((1..=225).contains(&of(&rate.after.confusion).answered));
    assert_eq!(recall.theory.goal(), &recall.goal);

    let vetoed = parse(&format!("{THEORY}goal recall true >= 0.9. fixed not ill if confused."));
    let error = try_score(&vetoed, &data::examples_from(&csv, vetoed.schema())).unwrap_err().to_string();
    assert!(error.contains("with the vetoes and fixed rules kept"), "{error}");
}

#[test]
fn guarantees_and_passing_tests_stay_and_a_name_makes_room() {
    let more = "let score = age / 10.\nfixed ill if score > 9.\nfixed not ill if ward = north.\nfixed spare if age < 21.\n\
        ill if spare.\ntest \"north\" given ward = north expect not ill.\n\
        test \"hunch\" given age = 30, urea = 3, noise = 1, confused = false, treated = true, ward = east expect ill and odd.";
    let score = scored(&format!("{THEORY}{more}"), &patients(1500, -1.5, 0.0, 3));
    let text = score.theory.source().text();
    assert_eq!(answers(&score, "94,2,0,false,true,east,true\n80,11,0,true,false,north,true\n"), [1, 0], "{text}");
    assert!(text.contains("fixed ill if written_score > 9.") && text.contains("fixed spare") && score.name == "score");
    assert!(score.failed_tests == ["hunch"] && text.contains("# test \"hunch\"") && !text.contains("odd if"), "{text}");
    assert_eq!(score.theory.tests().len(), 1);

    let renamed = scored(&THEORY.replace("urea", "score"), &patients(300, -1.5, 0.0, 3).replace("urea", "score"));
    assert_eq!(renamed.name, "score_2");
}

#[test]
fn a_blank_earns_no_points_where_the_rows_had_blanks_and_is_otherwise_never_guessed() {
    let score = scored(THEORY, &patients(3000, -1.5, 0.15, 4));
    assert!(score.items.iter().all(|item| item.unknown_is_false == item.condition.contains("urea")));
    assert_eq!(score.after.confusion.unknown(), 0);
    let rows = "30,,0,false,false,east,true\n80,11,0,,false,east,true\n30,3,0,,false,east,true\n";
    assert_eq!(answers(&score, rows), [0, 1, u16::MAX], "{}", score.theory.source().text());
}

#[test]
fn no_points_rest_on_a_protected_input_or_go_against_a_direction() {
    let csv = patients(1500, -1.5, 0.0, 5);
    let declared = THEORY
        .replace("input confused, treated: bool.", "input confused: bool protected. input treated: bool increasing.")
        .replace("input age, urea, noise: number.", "input age: number increasing. input urea, noise: number.")
        .replace("ill if odd.", "ill if odd and muddled. muddled if confused.");
    let score = scored(&declared, &csv);
    let text = format!("{:?}", points(&score));
    assert!(
        ["confused", "muddled", "treated"].iter().all(|word| !text.contains(word)) && text.contains("old"),
        "{text}"
    );
}

#[test]
fn two_classes_without_a_default_both_get_a_rule_and_other_outputs_are_refused() {
    let scratch = Scratch::new();
    let theory = "input x: number. output y: {low, high}. y = high if x > 5. y = low if x <= 5.";
    let rows = (0..60).map(|x| format!("{x},{}\n", if x >= 40 { "high" } else { "low" }));
    scratch.write("t.rules", theory).write("d.csv", format!("x,y\n{}", String::from_iter(rows)));
    let summary = scratch.json("refine t.rules d.csv --as-score -o s.rules");
    assert!(summary["class"] == "high" && summary["training_accuracy"] == 1.0, "{summary}");

    scratch.write("three.rules", theory.replace("high}", "high, other}")).write("one.csv", "x,y\n1,low\n2,low\n");
    scratch.write("flat.csv", "x,y\n1,low\n1,high\n1,low\n1,high\n");
    assert!(scratch.fails("refine three.rules d.csv --as-score -o s.rules").contains("the output has 3"));
    assert!(scratch.fails("refine t.rules one.csv --as-score -o s.rules").contains("none has the class `high`"));
    assert!(scratch.fails("refine t.rules flat.csv --as-score -o s.rules").contains("no condition can earn points"));
    scratch.ok("compile t.rules -o m.kbann");
    assert_eq!(scratch.run("refine m.kbann d.csv --as-score -o s.rules").code, 2);
}

#[test]
fn any_theory_becomes_a_score_with_the_same_guarantees() {
    let mut scores = 0;
    for seed in 0..24 {
        let theory = generate::theory(seed, &Shape { output: Output::Bool, ..Shape::default() });
        let table =
            generate::table(seed, theory.schema(), [6, 50][seed as usize % 2], [0.0, 0.1, 0.5][seed as usize % 3]);
        let mut examples = labelled_by(&theory, table);
        examples.labels.iter_mut().step_by(4).for_each(|label| *label = 1 - *label);
        match try_score(&theory, &examples) {
            Ok(score) => {
                let [new, old] =
                    [&score.theory, &theory].map(|it| Expert::from(Theory::clone(it)).guaranteed(&examples.table));
                assert_eq!(new, old, "seed {seed}");
                assert_eq!(
                    score.after.confusion,
                    Confusion::of(&examples, &Expert::from(score.theory).answers(&examples.table))
                );
                scores += 1;
            }
            Err(ScoreError::Goal(_) | ScoreError::AbsentClass(_)) => {}
            Err(error) => panic!("seed {seed}: {error}"),
        }
    }
    assert!(scores >= 12, "{scores}");
}
