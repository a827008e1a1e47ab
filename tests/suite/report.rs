//! What the report says. `tests/browser` checks how it behaves in a browser.

use std::fmt::Write;

use kbann::model::Expert;
use kbann::present::percent;
use kbann::report::{Report, rule_graph};
use kbann::theory::Theory;

use crate::data::{examples_from, theory};
use crate::scratch::Scratch;

const TRAIN: &str = "examples/data/financial-train.csv";
const TEST: &str = "examples/data/financial-test.csv";

/// The page's words, without its tags.
fn words(page: &str) -> String {
    page.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect()
}

fn report(scratch: &Scratch, expert: &str, data: &str) -> String {
    words(&scratch.ok(&format!("report {expert} {data} -o -")))
}

#[track_caller]
fn assert_says(page: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(page.contains(phrase), "`{phrase}` is not in:\n{}", &page[page.rfind("Report on").unwrap_or(0)..]);
    }
}

#[test]
fn training_rows_are_not_taken_for_evidence() {
    let scratch = Scratch::new();
    let summary = scratch.json(&format!("train theories/financial-expert-1.rules {TRAIN} -o m.kbann"));
    let accuracy = percent(scratch.json(&format!("eval m.kbann {TEST}"))["accuracy"].as_f64().unwrap());
    let fair = report(&scratch, "m.kbann", TEST);
    assert_says(&fair, &["clearly better than the rules as written", &format!("The model{accuracy}"), "expect"]);
    assert_says(&fair, &["not the table that it was trained on", "✓ helps", "ROC curve", "Calibration", "treat all"]);
    assert!(!fair.contains("tight network"));

    let left_out = percent(summary["out_of_fold"]["accuracy"].as_f64().unwrap());
    let flattering = report(&scratch, "m.kbann", TRAIN);
    assert_says(&flattering, &["no fair test", "the very rows", &format!("{left_out} that it got on rows left out")]);
    assert!(!flattering.contains("expect"));

    let rows = scratch.read(TRAIN);
    let (header, rows) = rows.split_once('\n').unwrap();
    scratch.write("reversed.csv", [header].into_iter().chain(rows.lines().rev()).collect::<Vec<_>>().join("\n"));
    assert_says(&report(&scratch, "m.kbann", "reversed.csv"), &["the very rows"]);

    // Neither further training nor a place in a mixture makes a model forget.
    scratch.ok(&format!("train m.kbann {TEST} --recipe network -o further.kbann"));
    scratch
        .ok(&format!("integrate m.kbann theories/financial-expert-2.rules --data {TEST} --method tree -o mix.kbann"));
    for model in ["further.kbann", "mix.kbann"] {
        assert_says(&report(&scratch, model, TRAIN), &["the very rows"]);
    }
}

#[test]
fn a_theory_gets_diagnose_s_findings_and_a_poor_one_is_called_poor() {
    let (scratch, wrong) = (Scratch::new(), "theories/financial-wrong-constants.rules");
    let (page, diagnosis) = (report(&scratch, wrong, TEST), scratch.json(&format!("diagnose {wrong} {TEST}")));
    assert_says(&page, &["The theory is right on", "✓ helps"]);
    assert!(!diagnosis["findings"][0].is_null() && page.contains("Net benefit") && !page.contains("ROC"));
    for finding in diagnosis["findings"].as_array().unwrap() {
        let message = finding["message"].as_str().unwrap().replace('`', "");
        assert_says(&page, &[&message.replace('<', "&lt;").replace('>', "&gt;")]);
    }
    scratch.write("poor.rules", "input income: number. output invest_stocks: bool. fixed invest_stocks if income > 0.");
    assert_says(
        &report(&scratch, "poor.rules", TEST),
        &["not clearly better than always answering", "labels disagree"],
    );
}

/// One row in ten is sick: 30 of the 40 with `a`, 30 of the 160 with `b`, and none of the other 400.
fn rare_outcome(sites: [&str; 2]) -> Scratch {
    let (scratch, mut table) = (Scratch::new(), String::from("a,b,site,w,sick\n"));
    for row in 0..600 {
        let (a, b, sick) = (row < 40, (40..200).contains(&row), (10..70).contains(&row));
        writeln!(table, "{a},{b},{},{},{sick}", sites[usize::from(b)], if a { 3 } else { 1 }).unwrap();
    }
    scratch.write("test.csv", format!("{table}true,true,{},1,false\n", sites[0])).write("train.csv", table);
    scratch.write("t.rules", "input a, b: bool. output sick: bool.\nsick if a.\nsick if b.");
    scratch
}

#[test]
fn the_verdict_is_by_the_goal_and_never_by_accuracy_alone() {
    let scratch = rare_outcome(["north", "south"]);
    scratch.ok("train t.rules train.csv --recipe network --class-weight equal -o accurate.kbann");
    scratch.write(
        "other.csv",
        "a,b,sick\n".to_owned() + &"true,false,true\nfalse,true,false\nfalse,false,false\n".repeat(200),
    );
    scratch.ok("train t.rules other.csv --recipe network -o goalless.kbann");
    for (call, verdict) in [
        ("goalless.kbann", "catches clearly less of sick = true than the rules as written: 50.0% against 100.0%"),
        ("accurate.kbann", "clearly better than the rules as written"),
        ("accurate.kbann --class-weight true=20", "clearly worse than the rules as written"),
        ("accurate.kbann --min-recall true=0.9", "misses its goal: the recall of sick = true is 50.0%, against 90.0%"),
        ("accurate.kbann --max-rate true=0.1", "meets its goal, unlike the rules as written"),
        ("t.rules", "The theory catches 100.0% of sick = true"),
    ] {
        assert_says(&report(&scratch, call, "test.csv"), &[verdict]);
    }
    assert!(scratch.fails("report t.rules test.csv --min-recall ill=0.9 -o -").contains("ill"));
}

#[test]
fn groups_and_weights_are_honoured() {
    let scratch = rare_outcome(["north", "<south>"]);
    assert_says(&report(&scratch, "t.rules --by site", "train.csv"), &["north44097.7%", "&lt;south&gt;16018.8%"]);
    // Of a weight of 680, 30 + 130 is wrong.
    assert_says(&report(&scratch, "t.rules --weight w", "train.csv"), &["The theory76.5%", "by weight"]);
}

#[test]
fn the_summary_and_show_give_the_goal_and_the_operating_point() {
    let scratch = rare_outcome(["north", "south"]);
    let summary = scratch.json("train t.rules train.csv --recipe network -o m.kbann");
    let recall = |of: &str| summary[of]["classes"][0]["recall"].as_f64().unwrap();
    assert_eq!(["baseline", "theory", "out_of_fold", "under_equal_weights"].map(recall), [0.0, 1.0, 1.0, 0.5]);
    let text = scratch.ok("train t.rules train.csv --recipe network --class-weight true=9 -o m.kbann");
    for text in [text, scratch.ok("show m.kbann")] {
        assert!(text.contains("missing `sick = true` costs 9") && text.contains("probability reaches 0.1\n"), "{text}");
    }
}

#[test]
fn a_mixture_shows_the_input_that_decides_who_answers() {
    let (scratch, mut table) = (Scratch::new(), String::from("site,a,b,vendor,y\n"));
    for row in 0..400 {
        let (is_north, a, b) = (row % 2 == 0, row / 2 % 2 == 0, row / 4 % 2 == 0);
        writeln!(table, "{},{a},{b},{b},{}", if is_north { "north" } else { "south" }, if is_north { a } else { b })
            .unwrap();
    }
    scratch
        .write("t.csv", table)
        .write("a.rules", "input site: {north, south}. input a, b: bool. output y: bool. y if a.");
    scratch.ok("integrate a.rules column:vendor --data t.csv --method tree -o m.kbann");
    let page = scratch.ok("report m.kbann t.csv -o -");
    let row = |value: &str| {
        page.split("<tr>").find(|row| row.contains(&format!("<code>site = {value}</code></th>"))).unwrap()
    };
    assert_says(row("north"), &["a.rules: 100.0%"]);
    assert_says(row("south"), &["column:vendor: 100.0%"]);
}

#[test]
fn the_logo_shows_a_letter_that_the_rules_lack() {
    let (scratch, mut table) = (Scratch::new(), String::from("s,y\n"));
    for row in 0..1024 {
        let sequence: String = (0..5).map(|position| ['A', 'C', 'G', 'T'][row >> (2 * position) & 3]).collect();
        writeln!(table, "{sequence},{}", sequence.starts_with('A') && sequence.ends_with('G')).unwrap();
    }
    scratch.write("t.csv", table).write("t.rules", "input s: dna[-2..3]. output y: bool. y if s[-2] = \"A\".");
    for recipe in ["auto", "classic", "plain"] {
        scratch.ok(&format!("train t.rules t.csv --recipe {recipe} -o m.kbann"));
        assert_says(&scratch.ok("report m.kbann t.csv -o -"), &["It favours: A at -2, G at 3\""]);
    }
}

#[test]
fn a_thousand_rules_and_a_hundred_classes_stay_readable() {
    let classes: Vec<String> = (0..100).map(|class| format!("c{class}")).collect();
    let mut text = format!("input x: number. output y: {{{}}}.\n", classes.join(", "));
    (0..1000).for_each(|rule| writeln!(text, "y = c{} if x = {rule}.", rule % 100).unwrap());
    text += "y = c99 if x = 777.";
    let table: String = (0..1000).map(|row| format!("{row},c{}\n", row % 100)).collect();
    let table = table + &"777,c99\n".repeat(9);
    let expert = &Expert::from(Theory::parse("t", text).unwrap());
    let examples = &examples_from(&format!("x,y\n{table}"), expert.schema());
    let page = Report { expert, expert_name: "t", examples, data_name: "t.csv" }.to_html();
    let graph = &page[page.find("<svg").unwrap()..page.find("</svg>").unwrap()];
    assert_says(graph, &["(hurts): y = c77 if x = 777.", "of the 1,001 rules"]);
    assert!(page.len() < 900_000 && graph.len() < 30_000 && !page.contains("<table class=\"matrix"));
}

#[test]
fn the_graph_has_every_rule_of_a_small_theory_and_an_arrow_for_each_use() {
    let svg = rule_graph(&theory("financial"));
    assert_eq!((svg.matches("<title>line").count(), svg.matches("l-7-3.5v7z").count()), (9, 6));
    let splice = rule_graph(&theory("splice"));
    assert!(splice.contains("<circle") && splice.contains("class = N (default)"), "{splice}");
    let chain: String = (0..5000).map(|link| format!("p{link} if p{} and not p{}.", link + 1, link + 2)).collect();
    let text = format!("input p5000, p5001: bool. output p0: bool. {chain}");
    assert_says(&rule_graph(&Theory::parse("t", text).unwrap()), &["This shows 5 of the 5,000 rules"]);
    assert_says(&rule_graph(&Theory::parse("t", "output y: bool.").unwrap()), &["0 rules"]);
}
