//! What labelled rows say of an expert: its scores, the rules to blame, better rules, and the report.

use kbann::evaluate::{Assessment, Confusion, RiskScore};
use kbann::present::{AssessmentSummary, ExtractionSummary, Findings, RefinementSummary, ScoreSummary};
use kbann::refine as refinement;
use kbann::report::{Report, ReportOptions};
use pyo3::prelude::*;

use crate::errors;
use crate::expert::PyExpert;
use crate::figures::{TextAndJson, text_and_json};
use crate::frame::LabelledFrame;
use crate::learning::Parameters;

/// A title, and the name of each row's group.
type Groups = Option<(String, Vec<String>)>;

/// The title, and the names for just the rows that have a label and some weight.
fn groups_that_count(by: Groups, examples: &LabelledFrame) -> (Option<String>, Vec<String>) {
    let ((title, names), labels) = (by.unzip(), examples.labels());
    let names = names.unwrap_or_default().into_iter().enumerate();
    (title, names.filter(|(row, _)| labels.counts(*row)).map(|(_, name)| name).collect())
}

#[pyfunction]
pub fn evaluate(
    expert: &PyExpert,
    examples: LabelledFrame,
    goal: Parameters,
    by: Groups,
    score: Option<String>,
) -> PyResult<TextAndJson> {
    let (expert, goal) = (&expert.0, goal.goal()?);
    let score = score.map(|name| RiskScore::named(expert, &name)).transpose();
    let score = score.map_err(|error| errors::plain(format!("`score`: {error}")))?;
    let (by, names) = groups_that_count(by, &examples);
    examples.with_examples(expert.schema(), None, |examples| {
        let (by, score) = (by.as_deref(), score.as_ref());
        let assessment = &Assessment::new(expert, examples, &names, score);
        let goal = &goal.resolve_scored(expert, &assessment.card.confusion).map_err(errors::plain)?;
        Ok(text_and_json(&AssessmentSummary { expert, assessment, goal, by, score }))
    })
}

/// Also gives the theory's text with each finding applied.
#[pyfunction]
pub fn diagnose(expert: &PyExpert, examples: LabelledFrame, goal: Parameters) -> PyResult<(Vec<String>, TextAndJson)> {
    let (expert, options, edits) = (&expert.0, goal.goal()?, goal.edits()?);
    let theory = expert.theory();
    theory.check_size("diagnose").map_err(errors::rejected)?;
    examples.with_examples(theory.schema(), None, |examples| {
        let goal = options.resolve(expert, examples).map_err(errors::plain)?;
        let diagnosis = refinement::diagnose_for(theory, examples, &goal, &edits).map_err(errors::plain)?;
        let texts = diagnosis.findings.iter().map(|finding| finding.edited_text(theory)).collect();
        Ok((texts, text_and_json(&Findings { theory, diagnosis: &diagnosis })))
    })
}

#[pyfunction]
pub fn refine(
    expert: &PyExpert,
    examples: LabelledFrame,
    seed: u64,
    as_score: bool,
    goal: Parameters,
) -> PyResult<(PyExpert, TextAndJson)> {
    let (expert, options) = (&expert.0, goal.goal()?);
    let edits = refinement::RefineOptions { seed, ..goal.edits()? };
    expert.theory().check_size("refine").map_err(errors::rejected)?;
    examples.with_examples(expert.schema(), None, |examples| {
        if as_score && !expert.is_theory() {
            return Err(errors::plain("`as_score` starts from a theory, and this is a model"));
        } else if as_score && edits.limits_edits() {
            return Err(errors::plain(
                "`max_edits` and `only` limit the edits to a theory, and a score is written afresh",
            ));
        } else if as_score {
            let goal = options.resolve(expert, examples).map_err(errors::plain)?;
            let score =
                refinement::points_score(expert.theory(), examples, &goal, seed, &|_| {}).map_err(errors::plain)?;
            let summary = text_and_json(&ScoreSummary(&score));
            return Ok((PyExpert(score.theory.into()), summary));
        }
        if expert.is_theory() {
            let (written, goal) = (expert.theory(), options.resolve(expert, examples).map_err(errors::plain)?);
            let refined = refinement::refine_for(written, examples, &goal, &edits, &|_| {}).map_err(errors::plain)?;
            let summary = text_and_json(&RefinementSummary { written, refined: &refined, new_name: "refined" });
            return Ok((PyExpert(refined.refinement.theory.into()), summary));
        }
        if edits.limits_edits() {
            return Err(errors::plain(
                "`max_edits` and `only` limit the edits to a theory, and a model's rules are written afresh",
            ));
        }
        if examples.groups.is_some() {
            return Err(errors::plain("`groups` keeps rows in one fold, and none are drawn for a model"));
        }
        if options != kbann::evaluate::GoalOptions::default() {
            return Err(errors::plain(
                "rules that are read off a model imitate its answers, so give `class_weight`, \
                 `min_recall` or `max_rate` when it is trained",
            ));
        }
        let extraction = refinement::extract(expert, examples, seed).map_err(errors::rejected)?;
        let extraction = extraction.ok_or_else(|| errors::plain("this table lacks the model's columns"))?;
        let model = Confusion::of(examples, &expert.answers(&examples.table));
        let summary = text_and_json(&ExtractionSummary { extraction: &extraction, model, schema: expert.schema() });
        Ok((PyExpert(extraction.theory.into()), summary))
    })
}

#[pyfunction]
pub fn report(
    expert: &PyExpert,
    examples: LabelledFrame,
    expert_name: &str,
    data_name: &str,
    goal: Parameters,
    by: Groups,
) -> PyResult<String> {
    let (title, names) = groups_that_count(by, &examples);
    let (expert, options) =
        (&expert.0, ReportOptions { goal: goal.goal()?, by: title.as_deref().map(|title| (title, &names[..])) });
    expert.theory().check_size("report on").map_err(errors::rejected)?;
    examples.with_examples(expert.schema(), None, |examples| {
        let page = Report { expert, expert_name, examples, data_name }.to_html_with(&options);
        page.map_err(|error| errors::plain(error.to_string()))
    })
}
