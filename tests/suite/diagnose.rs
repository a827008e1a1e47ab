//! Diagnosing: planted mistakes are found on their lines, right theories pass, and each finding's counts are true.

#[path = "../../examples/planting/mod.rs"]
mod planting;

use insta::assert_snapshot;
use kbann::learn::random;
use kbann::model::symbolic::Decider;
use kbann::refine::diagnose;
use kbann::theory::Theory;
use kbann::theory::diagnostic::DiagnosticCode;
use planting::{Mistake, Trial};

use crate::generate::{self, Shape, parse};
use crate::refine::{clients_with_blanks, labelled_by, mislabelled};
use crate::scratch::Scratch;
use crate::{data, diagnostics};

#[test]
fn the_first_finding_is_on_the_planted_line() {
    for (theory, table) in planting::cases() {
        let trials = Mistake::ALL.iter().flat_map(|&mistake| (0..6).map(move |seed| (mistake, seed)));
        let trials: Vec<_> = trials.filter_map(|(mistake, seed)| Trial::new(&theory, &table, mistake, seed)).collect();
        let is_found = |trial: &&Trial| {
            let findings = diagnose(&trial.theory, &trial.examples).findings;
            findings.first().is_some_and(|first| trial.theory.source().line(first.diagnostic.span()) == trial.line)
        };
        let found = trials.iter().filter(is_found).count();
        assert!(
            trials.len() >= 30 && 10 * found >= 9 * trials.len(),
            "{}: {found} of {}",
            theory.source().name(),
            trials.len()
        );
    }
}

#[test]
fn a_right_theory_gets_no_finding_under_noise() {
    for (theory, table) in planting::cases() {
        for seed in 0..5 {
            let diagnosis = diagnose(&theory, &planting::sample(&theory, &table, &mut random(seed, 1)));
            assert!(diagnosis.errors > 10 && diagnosis.findings.is_empty(), "{:?}", diagnosis.findings);
        }
    }
}

#[test]
fn on_random_theories_each_suggestion_fixes_and_breaks_the_rows_that_it_says() {
    let mut checked = 0;
    for seed in 0..240 {
        let theory = generate::theory(seed, &Shape::default());
        let examples =
            mislabelled(&theory, generate::table(seed, theory.schema(), 200, [0.0, 0.1][seed as usize % 2]), seed);
        let right = |theory: &Theory| -> Vec<bool> {
            Decider::new(theory)
                .answers(&examples.table)
                .iter()
                .zip(&examples.labels)
                .map(|(answer, label)| answer == label)
                .collect()
        };
        for finding in diagnose(&theory, &examples).findings {
            let mut text = theory.source().text().to_owned();
            finding
                .diagnostic
                .suggestion
                .iter()
                .rev()
                .for_each(|edit| text.replace_range(edit.span.range(), &edit.text));
            let pairs: Vec<_> = right(&theory).into_iter().zip(right(&parse(&text))).collect();
            let counts = [(false, true), (true, false)].map(|kind| pairs.iter().filter(|&&pair| pair == kind).count());
            assert_eq!(
                counts,
                [finding.evidence.fixes, finding.evidence.breaks],
                "seed {seed}: {}\n{text}",
                finding.diagnostic.message
            );
            checked += 1;
        }
    }
    assert!(checked > 150, "only {checked} findings");
}

#[test]
fn each_code_s_example_gives_it_on_rows_that_follow_its_cure() {
    let csv: String = (0..400).map(|row| format!("{},{},true\n", row / 2 % 100, row % 2)).collect();
    for code in [
        DiagnosticCode::WrongConstant,
        DiagnosticCode::WrongCondition,
        DiagnosticCode::TooStrict,
        DiagnosticCode::TooLoose,
        DiagnosticCode::MissingRule,
    ] {
        let [example, cure] = diagnostics::examples(code)[..] else { panic!("{code} needs an example and a cure") };
        let cure = parse(cure);
        let examples = labelled_by(&cure, data::examples_from(&format!("age,smoker,risk\n{csv}"), cure.schema()).table);
        let codes =
            |text: &str| Vec::from_iter(diagnose(&parse(text), &examples).findings.iter().map(|it| it.diagnostic.code));
        assert_eq!(codes(example), [code]);
        let allowing = example.replace("risk if", &format!("# allow({code})\nrisk if"));
        assert!(!codes(&allowing).contains(&code) && diagnose(&parse(&allowing), &examples).allowed > 0);
    }
}

#[test]
fn a_right_theory_gets_no_finding_when_cells_are_blank_at_random() {
    let theory = data::theory("financial");
    for seed in 0..5 {
        let diagnosis = diagnose(&theory, &clients_with_blanks(&theory, seed));
        assert!(diagnosis.errors > 100 && diagnosis.findings.is_empty(), "{:?}", diagnosis.findings);
        assert_eq!(diagnosis.set_aside, diagnosis.errors);
    }
}

#[test]
fn a_missing_rule_puts_no_blame_on_the_line_that_it_is_shown_beside() {
    let theory = data::theory("financial-expert-3");
    let findings = diagnose(&theory, &crate::clients::examples(theory.schema(), 1000, 0, 0.0)).findings;
    let missing = findings.iter().find(|finding| finding.diagnostic.code == DiagnosticCode::MissingRule).unwrap();
    assert!(missing.blamed == 0 && missing.diagnostic.primary.message.starts_with("this bears on"));
}

#[test]
fn the_command_prints_rules_and_findings() {
    let scratch = Scratch::new();
    let call = "diagnose theories/financial-wrong-constants.rules examples/data/financial-test.csv";
    assert_snapshot!(scratch.ok(call));
    let report = scratch.json(call);
    let mut lines: Vec<_> =
        report["findings"].as_array().unwrap().iter().map(|it| it["line"].as_u64().unwrap()).collect();
    lines.sort_unstable();
    assert_eq!(lines, [8, 9, 10, 11]);
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("would fix"));
    assert!(scratch.ok("diagnose theories/financial.rules examples/data/financial-test.csv").contains("no findings"));
}

/// The first finding for `written`, on rows that `truth` labels.
fn first_finding(truth: &str, written: &str) -> String {
    let [truth, written] =
        [truth, written].map(|rules| crate::generate::parse(&format!("input x, z: number. output y: bool.\n{rules}")));
    let rows: String = (0..300).map(|row| format!("{},{},true\n", row % 100, row * 37 % 101)).collect();
    let table = crate::data::examples_from(&format!("x,z,y\n{rows}"), truth.schema()).table;
    let diagnosis = kbann::refine::diagnose(&written, &crate::refine::labelled_by(&truth, table));
    diagnosis.findings.first().map(|finding| finding.diagnostic.message.clone()).unwrap_or_default()
}

/// These are too large for each part to be followed all the way to the answer.
#[test]
fn a_mistake_is_found_deep_in_a_large_theory_that_shares_its_parts() {
    let rungs = (0..600).map(|at| format!("h{0} if h{at} and z > 50. h{0} if h{at} and z <= 50.\n", at + 1));
    let ladder = rungs.collect::<String>() + "y if h600.\nh0 if x > LIMIT.";
    let bands = (0..101).map(|at| format!("y if x > least and z = {at}.\n")).collect::<String>() + "let least = LIMIT.";
    let totals = (0..200).map(|at| format!("let a{} = a{at} + 1. y if a{at} > 5000.\n", at + 1));
    let totals = totals.collect::<String>() + "let a0 = z.\ny if x > LIMIT.";
    for rules in [ladder, bands, totals] {
        let finding = first_finding(&rules.replace("LIMIT", "60"), &rules.replace("LIMIT", "30"));
        assert!(finding.contains("`30` to `60`") && finding.contains("break 0"), "{finding}");
    }
}
