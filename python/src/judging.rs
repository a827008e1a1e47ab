//! What labelled rows say of an expert: its scores, the rules to blame, better rules, and the report.

use kbann::evaluate::{Confusion, Scorecard};
use kbann::present::{ExtractionSummary, Findings, RefinementSummary, Scores};
use kbann::refine as refinement;
use kbann::report::Report;
use pyo3::prelude::*;

use crate::errors;
use crate::expert::PyExpert;
use crate::figures::{TextAndJson, text_and_json};
use crate::frame::LabelledFrame;

#[pyfunction]
pub fn evaluate(expert: &PyExpert, examples: LabelledFrame) -> PyResult<TextAndJson> {
    let expert = &expert.0;
    examples.with_examples(expert.schema(), None, |examples| {
        Ok(text_and_json(&Scores { expert, card: &Scorecard::new(expert, examples) }))
    })
}

#[pyfunction]
pub fn diagnose(expert: &PyExpert, examples: LabelledFrame) -> PyResult<TextAndJson> {
    let theory = expert.0.theory();
    theory.check_size("diagnose").map_err(errors::rejected)?;
    examples.with_examples(theory.schema(), None, |examples| {
        Ok(text_and_json(&Findings { theory, diagnosis: &refinement::diagnose(theory, examples) }))
    })
}

#[pyfunction]
pub fn refine(expert: &PyExpert, examples: LabelledFrame, seed: u64) -> PyResult<(PyExpert, TextAndJson)> {
    let expert = &expert.0;
    expert.theory().check_size("refine").map_err(errors::rejected)?;
    examples.with_examples(expert.schema(), None, |examples| {
        if expert.is_theory() {
            let (written, refined) = (expert.theory(), refinement::refine(expert.theory(), examples, seed, &|_| {}));
            let summary = text_and_json(&RefinementSummary { written, refined: &refined, new_name: "refined" });
            return Ok((PyExpert(refined.refinement.theory.into()), summary));
        }
        if examples.groups.is_some() {
            return Err(errors::plain("`groups` keeps rows in one fold, and none are drawn for a model"));
        }
        let extraction = refinement::extract(expert, examples, seed).map_err(errors::rejected)?;
        let extraction = extraction.ok_or_else(|| errors::plain("this model holds no network to read rules off"))?;
        let model = Confusion::new(&examples.labels, &expert.answers(&examples.table));
        let summary = text_and_json(&ExtractionSummary { extraction: &extraction, model });
        Ok((PyExpert(extraction.theory.into()), summary))
    })
}

#[pyfunction]
pub fn report(expert: &PyExpert, examples: LabelledFrame, expert_name: &str, data_name: &str) -> PyResult<String> {
    let expert = &expert.0;
    expert.theory().check_size("report on").map_err(errors::rejected)?;
    examples.with_examples(expert.schema(), None, |examples| {
        Ok(Report { expert, expert_name, examples, data_name }.to_html())
    })
}
