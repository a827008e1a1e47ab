//! Refining: what it finds, what it leaves alone, and that the text it writes is the model that it scored.

use insta::assert_snapshot;
use kbann::analysis::lint;
use kbann::evaluate::Confusion;
use kbann::learn::random;
use kbann::model::symbolic::Decider;
use kbann::refine::{ChangeKind, extract, refine, search, search_after};
use kbann::table::{Examples, Table};
use kbann::theory::schema::{Code, MISSING};
use kbann::theory::{Node, Theory};
use kbann::train::{Recipe, TrainOptions, train};
use rand::RngExt;

use crate::generate::{self, Shape, parse};
use crate::scratch::Scratch;
use crate::{clients, data};

fn errors(theory: &Theory, examples: &Examples) -> usize {
    examples.rows() - Confusion::new(&examples.labels, &Decider::new(theory).answers(&examples.table)).correct()
}

/// A table with a theory's answers as its labels, and the first class where it has none.
pub fn labelled_by(theory: &Theory, table: Table) -> Examples {
    let labels =
        Decider::new(theory).answers(&table).into_iter().map(|it| if it == MISSING { 0 } else { it }).collect();
    Examples { table, labels, groups: None, weights: None }
}

/// The financial advisor's declarations, before other rules.
fn advisor(rules: &str) -> Theory {
    parse(&format!(
        "input savings, dependents, income, assets, annual_debt: number.\ninput earnings_steady: bool.\n\
         output invest_stocks: bool.\n{rules}"
    ))
}

/// `written`, refined on clients that `truth` labels, without its declarations.
fn refined_towards(truth: &str, written: &str) -> String {
    let truth = advisor(truth);
    let examples = labelled_by(&truth, clients::examples(truth.schema(), 1000, 0, 0.0).table);
    let refined = search(&advisor(written), &examples).theory;
    assert_eq!(errors(&refined, &examples), 0, "{}", refined.source().text());
    refined.source().text().split_inclusive('\n').skip(3).collect()
}

#[test]
fn each_flawed_financial_theory_is_repaired() {
    for flaw in ["expert-1", "expert-2", "expert-3", "expert-4", "wrong-constants"] {
        let theory = data::theory(&format!("financial-{flaw}"));
        let test = clients::examples(theory.schema(), 5000, 99, 0.0);
        for (noise, most) in [(0.0, 0.005), (0.1, 0.012)] {
            let wrong =
                |seed| errors(&search(&theory, &clients::examples(theory.schema(), 1000, seed, noise)).theory, &test);
            let share = (0..3).map(wrong).sum::<usize>() as f64 / 15_000.0;
            assert!(share <= most, "{flaw} with noise {noise}: {share}");
        }
    }
}

#[test]
fn wrong_constants_come_back_and_the_right_one_stays() {
    let theory = data::theory("financial-wrong-constants");
    let refinement = search(&theory, &clients::examples(theory.schema(), 1000, 0, 0.0));
    assert!(refinement.changes.iter().all(|change| change.kind == ChangeKind::Constant));
    assert_snapshot!(refinement.theory.source().text());
}

#[test]
fn each_of_many_wrong_rules_is_repaired_and_no_right_one_is_touched() {
    let rule = |band: usize| {
        let (low, limit) = (band * 1500, 4 + band * 3 % 7);
        format!("invest_stocks if {low} <= savings < {} and dependents < {limit}.\n", low + 1500)
    };
    let [truth, written] = [2, 1].map(|step| advisor(&(0..100).step_by(step).map(rule).collect::<String>()));
    let examples = labelled_by(&truth, clients::examples(truth.schema(), 4000, 0, 0.0).table);
    let refinement = search(&written, &examples);
    assert_eq!(errors(&refinement.theory, &examples), 0);
    let lines: Vec<_> = refinement.changes.iter().map(|change| written.source().line(change.span)).collect();
    assert_eq!(lines, Vec::from_iter((5..104).step_by(2)));
}

#[test]
fn edits_keep_the_author_s_comments_brackets_and_style() {
    let cases = [
        (
            "invest_stocks if income > 40000 and assets > 200000.",
            "invest_stocks if income > 40000 # salary\n    and (dependents < 3) # few\n    and assets > 200000.\n",
        ),
        (
            "invest_stocks if assets > 200000.",
            "invest_stocks if (dependents < 3) and earnings_steady and assets > 200000.\n",
        ),
        (
            "invest_stocks if (income > 50000 or assets > 600000) and earnings_steady.",
            "invest_stocks if income > 50000 or assets > 600000. # rich\n",
        ),
        (
            "invest_stocks if count(income > 45000, assets > 400000, earnings_steady) >= 2.",
            "invest_stocks if income > 45000 and assets > 400000 and earnings_steady.\n",
        ),
        (
            "invest_stocks if count(income > 45000, assets > 400000, earnings_steady) >= 2.",
            "invest_stocks if count(income > 45000, assets > 400000, earnings_steady) >= 3.\n",
        ),
        ("invest_stocks if 35000 <= income < 50000.", "invest_stocks if 35_000 <= income < 58_000.\n"),
        (
            "invest_stocks if income > 50000.",
            "invest_stocks if income > 50000.\ninvest_stocks if savings > 90000\n    and dependents > 2. # a guess\n",
        ),
        ("invest_stocks if income >= 25000 + 4000 * dependents.", "invest_stocks if income >= 25000.\n"),
        ("invest_stocks if income > 50000 or assets > 600000.", "invest_stocks if income > 50000. # well paid\r\n"),
        ("invest_stocks if income > 50000 and earnings_steady.", ""),
    ];
    let report = cases.map(|(truth, written)| format!("{written}=>\n{}", refined_towards(truth, written)));
    assert_snapshot!(report.join("\n").replace('\r', "␍"));
}

#[test]
fn a_fixed_rule_and_its_let_stay_even_when_they_are_wrong() {
    let fixed = "let least = 20000.\nfixed paid if income > 2 * least.\n";
    let text = refined_towards("invest_stocks if income > 50000.", &format!("{fixed}invest_stocks if paid.\n"));
    assert!(text.starts_with(fixed), "{text}");
}

#[test]
fn a_new_antecedent_on_a_column_with_missing_values_leaves_no_answer_unknown() {
    let theory = parse("input a, b: number.\noutput y: bool.\ny if a > 50.\n");
    let row = |row: usize| match (row % 100, row * 7 % 53) {
        (a, _) if row.is_multiple_of(7) => format!("{a},?,{}\n", a > 50),
        (a, b) => format!("{a},{b},{}\n", a > 50 || b >= 40),
    };
    let examples = data::examples_from(&format!("a,b,y\n{}", (0..600).map(row).collect::<String>()), theory.schema());
    let refined = search(&theory, &examples).theory;
    assert!(refined.source().text().ends_with("y if not missing(b) and b >= 40.\n"), "{}", refined.source().text());
    assert_eq!(errors(&refined, &examples), 0);
}

#[test]
fn a_line_is_found_among_two_hundred_columns() {
    let names: Vec<_> = (0..200).map(|column| format!("x{column}")).collect();
    let theory = parse(&format!("input {}: number.\noutput y: bool.\n", names.join(", ")));
    let random = &mut random(0, 0);
    let mut row = |_| {
        let cells: Vec<u32> = names.iter().map(|_| random.random_range(0..1000)).collect();
        format!("{}{}\n", cells.iter().map(|cell| format!("{cell},")).collect::<String>(), cells[17] >= 2 * cells[140])
    };
    let csv = format!("{},y\n{}", names.join(","), (0..2000).map(&mut row).collect::<String>());
    let examples = data::examples_from(&csv, theory.schema());
    let [known, unseen] = [0..1000, 1000..2000].map(|rows| examples.select(&rows.collect::<Vec<_>>()));
    assert!(errors(&search(&theory, &known).theory, &unseen) <= 5);
}

/// Labels come from an unrelated theory over the same columns, so that every kind of move has something to do.
#[test]
fn on_random_theories_the_text_bears_out_each_change_and_keeps_fixed_rules() {
    let mut changed = 0;
    for seed in 0..120 {
        let theory = generate::theory(seed, &Shape::default());
        let table = generate::table(
            seed,
            theory.schema(),
            [0, 1, 70, 100, 130][seed as usize % 5],
            [0.0, 0.1][seed as usize % 2],
        );
        let examples = mislabelled(&theory, table, seed);
        let refinement = search(&theory, &examples);
        let (before, after) = (errors(&theory, &examples), errors(&refinement.theory, &examples));
        let both = format!("seed {seed}:\n{}\n{}", theory.source().text(), refinement.theory.source().text());
        match &refinement.changes[..] {
            [] => assert_eq!(refinement.theory.source().text(), theory.source().text()),
            [only] => assert_eq!(before + only.evidence.breaks, after + only.evidence.fixes, "{both}"),
            _ => assert!(after < before, "{both}"),
        }
        assert!(refinement.changes.iter().all(|change| change.evidence.fixes <= before), "{both}");
        let fixed = |theory: &Theory| -> Vec<String> {
            let formulas =
                theory.formulas().filter(|it| it.1.fixed).map(|it| theory.print(Node::Number(it.1.definition)));
            theory
                .rules()
                .filter(|it| it.1.fixed)
                .map(|it| theory.source().slice(it.1.span).to_owned())
                .chain(formulas)
                .collect()
        };
        assert_eq!(fixed(&theory), fixed(&refinement.theory), "{both}");
        changed += usize::from(!refinement.changes.is_empty());
    }
    assert!(changed > 30, "only {changed} theories changed");
}

/// The theory's answers, moved on by one class wherever one of its conditions holds.
pub fn mislabelled(theory: &Theory, table: Table, seed: u64) -> Examples {
    let truths = kbann::model::symbolic::Evaluator::of_every_condition(theory).evaluate(&table).truths;
    let mut examples = labelled_by(theory, table);
    for row in truths[seed as usize * 7 % truths.len()].holds.iter() {
        examples.labels[row] = (examples.labels[row] + 1) % theory.schema().class_count() as Code;
    }
    examples
}

#[test]
fn a_right_theory_is_left_alone_under_noise() {
    let theory = data::theory("financial");
    for seed in 0..5 {
        let refined = refine(&theory, &clients::examples(theory.schema(), 1000, seed, 0.1), seed, &|_| {});
        assert_eq!(refined.refinement.theory.source().text(), theory.source().text());
    }
}

#[test]
#[ignore = "needs the public tables"]
fn mushrooms_need_at_most_four_rules_beside_odor() {
    let text = data::theory_text("mushrooms");
    let theory = parse(&text[..text.find("# Green spores").unwrap()]);
    let examples = data::examples("mushroom.csv", theory.schema());
    let refined = refine(&theory, &examples, 0, &|_| {}).refinement.theory;
    assert_eq!((errors(&theory, &examples), errors(&refined, &examples)), (120, 0));
    assert!(refined.rules().len() <= 5);
}

#[test]
fn the_command_writes_the_rules_that_it_scores() {
    let scratch = Scratch::new();
    let call = "refine theories/financial-expert-3.rules examples/data/financial-train.csv -o better.rules";
    assert_snapshot!(scratch.ok(call));
    let (report, scores) = (scratch.json(call), scratch.json("eval better.rules examples/data/financial-train.csv"));
    assert_eq!(report["training_accuracy"], scores["accuracy"]);
    assert!(report["cv_accuracy"].as_f64() > report["start_accuracy"].as_f64());
    assert!(
        scratch.fails("refine better.rules examples/data/financial-train.csv -o better.rules").contains("write over")
    );
    assert!(
        scratch
            .ok("refine theories/financial.rules examples/data/financial-train.csv -o same.rules")
            .starts_with("no change")
    );
    assert_eq!(scratch.read("same.rules"), scratch.read("theories/financial.rules"));
}

#[test]
#[ignore = "needs the public tables"]
fn rules_read_off_the_dna_networks_are_faithful_and_short() {
    for name in ["promoters", "splice"] {
        let theory = data::theory(name);
        let examples = data::examples(&format!("{name}.csv"), theory.schema());
        let options = TrainOptions { recipe: Recipe::Network, ..TrainOptions::default() };
        let network = train(&theory.into(), &examples, &options, &|_| {}).unwrap().expert;
        let rules = extract(&network, &examples, 0).unwrap().unwrap();
        assert!(rules.fidelity >= 0.93 && rules.length <= 2 * rules.original_length, "{name}: {rules:?}");
    }
}

/// The labels are not the theory's own, so the network has something to learn that only its weights can tell.
#[test]
fn rules_can_be_read_off_any_network() {
    let mut better_than_written = 0;
    for seed in 0..24 {
        let theory = generate::theory(seed, &Shape::default());
        let table = generate::table(seed, theory.schema(), 60, [0.0, 0.1][seed as usize % 2]);
        let examples = mislabelled(&theory, table, seed);
        let options = TrainOptions { recipe: Recipe::Network, ..TrainOptions::default() };
        let trained = train(&theory.clone().into(), &examples, &options, &|_| {});
        let network = trained.unwrap_or_else(|error| panic!("seed {seed}: {error}")).expert;
        let rules = extract(&network, &examples, 0).unwrap_or_else(|error| panic!("seed {seed}: {error}")).unwrap();
        let imitated = Examples { labels: network.answers(&examples.table), ..examples };
        assert_eq!(rules.fidelity, (60 - errors(&rules.theory, &imitated)) as f64 / 60.0);
        let guaranteed = kbann::model::Expert::from(rules.theory.clone()).guaranteed(&imitated.table);
        assert_eq!(guaranteed, network.guaranteed(&imitated.table), "seed {seed}");
        better_than_written += usize::from(errors(&rules.theory, &imitated) < errors(&theory, &imitated));
    }
    assert!(better_than_written >= 12, "the weights told more than the theory only {better_than_written} times");
}

#[test]
fn the_command_reads_rules_off_a_model() {
    let scratch = Scratch::new();
    scratch.ok("train theories/financial-wrong-constants.rules examples/data/financial-train.csv -o model.kbann --recipe network");
    let report = scratch.json("refine model.kbann examples/data/financial-train.csv -o read.rules");
    assert_eq!(
        report["training_accuracy"],
        scratch.json("eval read.rules examples/data/financial-train.csv")["accuracy"]
    );
    assert!(report["fidelity"].as_f64().unwrap() > 0.85, "{report}");
}

#[test]
fn rules_are_read_off_a_network_inside_the_default_model() {
    let theory = data::theory("financial-wrong-constants");
    let examples = clients::examples(theory.schema(), 60, 0, 0.1);
    let blend = train(&theory.into(), &examples, &TrainOptions::default(), &|_| {}).unwrap().expert;
    let rules = extract(&blend, &examples, 0).unwrap().unwrap();
    let imitated = Examples { labels: blend.answers(&examples.table), ..examples };
    assert_eq!(rules.fidelity, (60 - errors(&rules.theory, &imitated)) as f64 / 60.0);
    assert!(rules.fidelity > 0.85, "{}", rules.fidelity);
}

#[test]
fn an_untrained_network_gives_its_own_theory_back() {
    let scratch = Scratch::new();
    scratch.ok("compile theories/financial-expert-1.rules -o model.kbann");
    assert_eq!(scratch.json("refine model.kbann examples/data/financial-train.csv -o read.rules")["fidelity"], 1.0);
}

#[test]
fn an_upper_bound_is_read_off_without_minus_signs() {
    let (theory, truth) = (advisor("invest_stocks if savings < 60000."), advisor("invest_stocks if savings < 90000."));
    let examples = labelled_by(&truth, clients::examples(truth.schema(), 300, 0, 0.0).table);
    let options = TrainOptions { recipe: Recipe::Network, ..TrainOptions::default() };
    let network = train(&theory.into(), &examples, &options, &|_| {}).unwrap().expert;
    let rules = extract(&network, &examples, 0).unwrap().unwrap();
    let text = rules.theory.source().text();
    assert!(rules.fidelity > 0.98 && text.contains("savings < ") && !text.contains("-savings"), "{text}");
}

/// Clients with their true labels, and one input cell in ten blank.
pub fn clients_with_blanks(theory: &Theory, seed: u64) -> Examples {
    let (csv, random) = (clients::csv(1000, seed, 0.0), &mut random(seed, 1));
    let (header, rows) = csv.split_once('\n').unwrap();
    let cells = rows.split_inclusive([',', '\n']);
    let cells = cells.map(|cell| if cell.ends_with(',') && random.random_bool(0.1) { "," } else { cell });
    data::examples_from(&format!("{header}\n{}", cells.collect::<String>()), theory.schema())
}

#[test]
fn a_right_theory_is_left_alone_when_cells_are_blank_at_random() {
    let theory = data::theory("financial");
    for seed in 0..5 {
        assert_eq!(search(&theory, &clients_with_blanks(&theory, seed)).changes, []);
    }
}

#[test]
fn missingness_that_predicts_the_class_is_learnt_and_its_wrong_guesses_are_counted() {
    let theory = parse("input a: number.\noutput y: bool.\ny if a > 50.\n");
    let row = |row: usize| match row % 4 {
        0 => format!("?,{}\n", !row.is_multiple_of(80)),
        _ => format!("{},{}\n", row % 70, row % 70 > 50),
    };
    let examples = data::examples_from(&format!("a,y\n{}", (0..400).map(row).collect::<String>()), theory.schema());
    let refined = search(&theory, &examples).theory;
    let text = refined.source().text();
    assert!(text.contains("fixes 95 of 400 rows and breaks 0; 5 unanswered rows become wrong."), "{text}");
    assert!(text.contains("missing(a)"), "{text}");
}

#[test]
fn two_wrong_constants_in_one_rule_come_back_as_one_change() {
    let rules = |rule: &str| parse(&format!("input a, b: number.\noutput y: bool.\n{rule}\n"));
    let (theory, truth) = (rules("y if a > 0.9 and b > 0.7."), rules("y if a > 0.93 and b > 0.8."));
    for seed in 0..12 {
        let random = &mut random(seed, 0);
        let rows = (0..2000).map(|_| format!("{:.4},{:.4},true\n", random.random::<f64>(), random.random::<f64>()));
        let csv = format!("a,b,y\n{}", rows.collect::<String>());
        let examples = labelled_by(&truth, data::examples_from(&csv, theory.schema()).table);
        let refinement = search(&theory, &examples);
        let [change] = &refinement.changes[..] else { panic!("{:?}", refinement.changes) };
        assert!(!change.description.contains(['*', '-']), "seed {seed}: {}", change.description);
        let (before, after) = (errors(&theory, &examples), errors(&refinement.theory, &examples));
        assert_eq!(before + change.evidence.breaks, after + change.evidence.fixes);
    }
}

#[test]
fn an_edit_inside_a_count_goes_with_the_count() {
    let rules = |body: &str| parse(&format!("input p, q, r, s, t: bool.\noutput y: bool.\ny if {body}.\n"));
    let (theory, truth) = (rules("count(p, q) >= 1"), rules("(not p or r) and s"));
    let row = |row: usize| (0..5).map(|bit| format!("{},", row >> bit & 1)).collect::<String>() + "1\n";
    let csv = format!("p,q,r,s,t,y\n{}", (0..320).map(row).collect::<String>());
    let refined = search(&theory, &labelled_by(&truth, data::examples_from(&csv, theory.schema()).table)).theory;
    let expected = "# refine: rewrote `y if count(p, q) >= 1.`, which fixes 200 of 320 rows and breaks 0.\n\
                    y if s and (not p or r).\n";
    assert!(refined.source().text().ends_with(expected), "{}", refined.source().text());
}

#[test]
fn what_the_changes_leave_dead_is_removed() {
    let truth = advisor("invest_stocks if assets > 200000.");
    let examples = labelled_by(&truth, clients::examples(truth.schema(), 1000, 0, 0.0).table);
    let theory = advisor("few if dependents < 3.\ninvest_stocks if few and earnings_steady and assets > 300000.\n");
    let refined = refine(&theory, &examples, 0, &|_| {}).refinement.theory;
    assert_eq!((errors(&refined, &examples), refined.rules().len()), (0, 1), "{}", refined.source().text());
    assert_eq!(lint(&refined).len(), lint(&theory).len());
}

/// Rows of the first MONK's problem: the class is `head = body or jacket = 1`.
fn monks(theory: &Theory, rows: impl Iterator<Item = usize>) -> Examples {
    let row = |row: usize| {
        let [head, body, holding] = [row % 3, row / 3 % 3, row / 9 % 3].map(|value| value + 1);
        let [smile, tie, jacket] = [row / 27 % 2, row / 54 % 2, row / 108].map(|value| value + 1);
        format!("{head},{body},{holding},{smile},{tie},{jacket},{}\n", head == body || jacket == 1)
    };
    let csv = format!("head,body,holding,smile,tie,jacket,class\n{}", rows.map(row).collect::<String>());
    data::examples_from(&csv, theory.schema())
}

#[test]
fn the_last_search_does_not_stop_short_of_the_folds_that_score_it() {
    let theory = parse(
        "input head, body, holding: {1, 2, 3}.\ninput smile, tie: {1, 2}.\ninput jacket: {1, 2, 3, 4}.\n\
         output class: bool.\nclass if jacket = 1.\n",
    );
    let every_row = monks(&theory, 0..432);
    for seed in 0..10 {
        let examples = monks(&theory, rand::seq::index::sample(&mut random(seed, 0), 432, 124).into_iter());
        let refined = refine(&theory, &examples, seed, &|_| {});
        let shipped = 1.0 - errors(&refined.refinement.theory, &every_row) as f64 / 432.0;
        assert!(shipped > refined.out_of_fold.accuracy() - 0.05, "seed {seed}");
    }
}

/// The first table has no missing values, so its edits need guards on the second.
#[test]
fn edits_carry_over_from_some_rows_to_all() {
    for seed in 0..30 {
        let theory = generate::theory(seed, &Shape::default());
        let [part, whole] =
            [0.0, 0.1].map(|gaps| mislabelled(&theory, generate::table(seed, theory.schema(), 100, gaps), seed));
        let found = search(&theory, &part);
        let again = search_after(&theory, &part, std::slice::from_ref(&found));
        assert!(errors(&again.theory, &part) <= errors(&theory, &part), "seed {seed}");
        let (alone, after) = (search(&theory, &whole), search_after(&theory, &whole, &[found]));
        assert!(alone.changes.is_empty() || !after.changes.is_empty(), "seed {seed}");
    }
}

#[test]
fn rules_that_are_handed_back_unchanged_keep_their_own_score() {
    let theory = parse("input a, b: number.\noutput y: bool.\ny if a > 50.\n");
    let mut differed = 0;
    for seed in 0..20 {
        let random = &mut random(seed, 0);
        let mut row = |_| {
            let [a, b] = [(); 2].map(|()| random.random_range(0..100));
            format!("{a},{b},{}\n", (a > 58) != random.random_bool(0.1))
        };
        let examples =
            data::examples_from(&format!("a,b,y\n{}", (0..60).map(&mut row).collect::<String>()), theory.schema());
        let refined = refine(&theory, &examples, seed, &|_| {});
        if refined.refinement.changes.is_empty() {
            assert_eq!(refined.out_of_fold.correct(), refined.before.correct());
            differed += usize::from(refined.searched.correct() != refined.before.correct());
        }
    }
    assert!(differed > 0);
}

#[test]
fn a_theory_whose_lines_end_in_carriage_returns_is_refined_alike() {
    let written = "invest_stocks if income > 40000.\ninvest_stocks if savings > 90000\n    and dependents > 2.\n";
    let [theory, truth] = [written, "invest_stocks if income > 50000."].map(advisor);
    let examples = labelled_by(&truth, clients::examples(truth.schema(), 1000, 0, 0.0).table);
    let refined = |theory: &Theory| search(theory, &examples).theory.source().text().to_owned();
    assert!(refined(&theory).contains("#     and dependents"));
    assert_eq!(refined(&parse(&theory.source().text().replace('\n', "\r"))), refined(&theory).replace('\n', "\r"));
}
