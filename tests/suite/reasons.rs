//! A model's reasons and its explanation of one row, held to the row, to the written rules and to the answer.

use kbann::explain::{Explainer, Reasoner, explain};
use kbann::model::{Expert, Recipe};
use kbann::table::Table;
use kbann::theory::schema::MISSING;
use rand::RngExt;

use crate::attributions::{drawn, fitted, label, random_network, saved_models};
use crate::{generate, reference};

/// Whether a condition is true of a row, by the reference, with the theory's names in scope.
fn is_true(condition: &str, expert: &Expert, table: &Table, row: usize) -> bool {
    let theory = generate::parse(&format!("{}\nclaim if {condition}.", expert.theory().source().text()));
    let claim = theory.predicates().find(|(_, predicate)| predicate.name == "claim").unwrap().1.definition;
    reference::Row::evaluate(&theory, &table.bind(theory.schema()).unwrap(), row).truth(claim) == Some(true)
}

#[test]
fn all_that_a_model_s_reasons_state_is_true_of_the_row() {
    let (mut rules, mut inputs) = (0, 0);
    let of_one_theory = saved_models().into_iter().filter(|(_, expert, _)| expert.theory().rules().len() > 0);
    for (name, expert, table) in of_one_theory.chain((0..40).map(|seed| random_network(seed, 5))) {
        let (theory, reasons, answers) =
            (expert.theory(), Reasoner::new(&expert).reasons(&table), expert.answers(&table));
        let classes = Explainer::new(&expert).unwrap().attributions(&table).classes;
        for row in 0..5 {
            let (truth, text) = (reference::Row::evaluate(theory, &table, row), reasons.of(row));
            let context = format!("row {row}: {text}\n{name}");
            for (statement, note) in text.split("; ").filter_map(|reason| reason.strip_suffix(')')?.rsplit_once(" (")) {
                if let Some(line) = note.strip_prefix("line ") {
                    let is_cited = |rule: &kbann::theory::Rule| theory.source().line(rule.span).to_string() == line;
                    assert_eq!(truth.any_rule(is_cited), Some(true), "{context}");
                    assert_eq!(statement.starts_with("despite "), truth.answer() != answers[row], "{context}");
                    let body = statement.split_once(" if ").map(|parts| parts.1);
                    assert!(body.is_none_or(|body| is_true(body, &expert, &table, row)), "{context}");
                    rules += 1;
                } else if let Ok(amount) = note.parse::<f64>() {
                    assert_eq!(amount > 0.0, classes[row] == answers[row], "{context}");
                    let condition = statement.strip_suffix(" is missing").map(|input| format!("missing({input})"));
                    // The language has no test for these two.
                    if !statement.ends_with("the listed values") && !statement.ends_with("\"N\"") {
                        assert!(is_true(&condition.unwrap_or(statement.into()), &expert, &table, row), "{context}");
                        inputs += 1;
                    }
                }
            }
        }
    }
    assert!(rules > 100 && inputs > 200, "{rules} rules and {inputs} inputs");
}

#[test]
fn reasons_name_every_rule_that_holds_and_explain_the_answer_that_a_threshold_gives() {
    let csv = drawn("old,sick,rate,bad", 400, |random| {
        let (old, sick, rate) = (random.random_bool(0.2), random.random_bool(0.2), random.random_range(5..25));
        format!("{old},{sick},{rate},{}", label(random, f64::from(old) + f64::from(sick) + 0.2 * f64::from(rate) - 5.5))
    });
    let theory = "input old, sick: bool. input rate: number. output bad: bool.\nbad if old.\nbad if sick.";
    let (expert, _) = fitted(theory, &csv, Recipe::Network);
    let table = crate::data::examples_from("old,sick,rate,bad\n1,1,24,1\n0,0,24,1\n1,0,5,0\n", expert.schema()).table;
    let strict = expert.with_threshold("0.13").unwrap();
    let (reasons, prediction) = (Reasoner::new(&strict).reasons(&table), strict.predict(&table));
    assert!(prediction.answers == [1, 1, 0] && prediction.probabilities[[1, 1]] < 0.5, "{prediction:?}");
    assert!(reasons.of(0).starts_with("bad if old (line 2); bad if sick (line 3); "), "{}", reasons.of(0));
    assert!(reasons.of(1).starts_with("rate = 24 (+") && !reasons.of(1).contains("(-"), "{}", reasons.of(1));
    assert!(reasons.of(2).starts_with("rate = 5 (-") && reasons.of(2).ends_with("; despite bad if old (line 2)"));
    let text = explain(&strict, &table, 1).to_string();
    assert!(
        text.contains("above the threshold of 0.130") && text.contains("the written rules give bad = false"),
        "{text}"
    );
}

#[test]
fn a_rule_is_called_by_its_because_which_a_spreadsheet_will_not_run() {
    let scratch = crate::scratch::Scratch::new();
    let theory =
        "input a, b, c: bool. output y: bool.\ny if a because \"=A1\".\ny if b because \"B2: late\".\nnot y if c.";
    scratch.write("t.rules", theory).write("d.csv", "a,b,c\n1,1,0\n1,0,1\n").ok("compile t.rules -o m.kbann");
    for expert in ["t.rules", "m.kbann"] {
        let text = scratch.ok(&format!("predict {expert} d.csv --reasons"));
        let lines = Vec::from_iter(text.lines());
        assert!(
            lines[1].starts_with("true,\"'=A1; B2: late") && lines[2].contains("(line 4)") && !lines[2].contains("A1"),
            "{text}"
        );
    }
    assert!(scratch.ok("explain m.kbann d.csv --row 1").contains("also holds: B2: late"));
}

#[test]
fn any_explanation_fits_in_thirty_lines_and_its_printed_figures_add_up() {
    let wide: String =
        (0..40).map(|it| format!("input x{it}, z{it}: bool. y if p{it}. p{it} if x{it} and z{it}.\n")).collect();
    let wide = generate::parse(&format!("output y: bool.\n{wide}"));
    let rows = generate::table(0, wide.schema(), 4, 0.3);
    let wide = (String::new(), kbann::model::network::Network::compile(wide.into()).unwrap().into(), rows);
    for (name, expert, table) in
        saved_models().into_iter().chain((0..20).map(|seed| random_network(seed, 4))).chain([wide])
    {
        for row in (0..4).filter(|&row| expert.answers(&table)[row] != MISSING) {
            let text = explain(&expert, &table, row).to_string();
            let figures = text.lines().skip_while(|line| !line.starts_with("what each input adds")).skip(1);
            let mut figures =
                Vec::from_iter(figures.map(|line| line.split_whitespace().next().unwrap().parse::<f64>().unwrap()));
            let error = figures.pop().unwrap() - figures.iter().sum::<f64>();
            assert!(text.lines().count() <= 30 && error.abs() <= 0.0051 * (figures.len() + 1) as f64, "{text}\n{name}");
            let proof = explain(&Expert::from(expert.theory().clone()), &table, row).to_string();
            assert!(proof.lines().count() <= 30, "{proof}");
        }
    }
}
