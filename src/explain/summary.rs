//! The whole of a model's answer to one row: its probability, what the written rules say, and each input's contribution.

use super::attribution::Explainer;
use super::background::written_theories;
use super::facts::Fact;
use super::proof::Proof;
use super::reasons::RuleTracer;
use super::shares::Share;
use super::wording::cited;
use crate::model::{Expert, Guarantor, Prediction};
use crate::table::Table;
use crate::theory::schema::{Code, MISSING, Schema};

/// Why a model of any kind gives its answer to one row.
#[derive(Clone, Debug)]
pub struct Summary {
    /// The class whose log-odds are split up, as in [`Attributions::classes`](super::Attributions::classes).
    pub class: String,
    /// That class's probability.
    pub probability: f32,
    /// A class that is given wherever its probability reaches a level: its name, its probability, and the level.
    pub threshold: Option<(String, f32, f64)>,
    /// Whether a veto or a fixed rule decides the row, whatever its probability is.
    pub is_guaranteed: bool,
    /// Whether the written rules decide it, since the model keeps their answers.
    pub is_kept: bool,
    /// What each theory that the model was made from says, as it is written.
    pub written: Vec<WrittenAnswer>,
    /// The mean log-odds of the class on typical rows.
    pub base: f64,
    /// Whether the model keeps no background, so that those rows had to be assumed.
    pub is_assumed: bool,
    /// One for each input, in their order. With the base they add up to the row's log-odds.
    pub contributions: Vec<Share>,
    /// The same with the largest first, and with each sequence split into its positions.
    pub ranked: Vec<Share>,
}

/// A written theory's exact answer to a row.
#[derive(Clone, Debug)]
pub struct WrittenAnswer {
    /// The theory's name.
    pub theory: String,
    /// The name of its class, if it has an answer.
    pub answer: Option<String>,
    /// The proof of that answer, or of the guarantee that decides the row.
    pub proof: Proof,
    /// The rules that hold and that the answer rests on, those nearest the output first, each after its line.
    pub holding: Vec<(usize, String)>,
}

impl Summary {
    /// For a table's first row. A theory has none, and nor has a row without an answer.
    pub(super) fn new(expert: &Expert, row: &Table, prediction: &Prediction) -> Option<Summary> {
        let (schema, explainer) = (expert.schema(), Explainer::by_position(expert).ok()?);
        let by_feature = explainer.by_feature(row);
        let (class, base) = (by_feature.classes[0], by_feature.base[0]);
        let class_name = class_name(schema, class)?;
        let ranked = explainer.strongest((row, 0), by_feature.contributions.row(0), usize::MAX, |it| Some(it.abs()));
        let by_input = schema.inputs_by_id().zip(explainer.by_input(by_feature).contributions);
        let share = |((input, _), amount)| Share { fact: Fact::new(schema, row, input, 0), amount };
        let probability = |class: Code| prediction.probabilities[[0, usize::from(class)]];
        let written =
            Vec::from_iter(written_theories(expert).iter().map(|guarantor| WrittenAnswer::new(guarantor, schema, row)));
        Some(Summary {
            class: class_name,
            probability: probability(class),
            threshold: expert
                .threshold()
                .map(|(class, level)| (schema.classes()[usize::from(class)].into(), probability(class), level)),
            is_guaranteed: is_guaranteed(expert, row),
            is_kept: expert.policy().keeps_rules && written.iter().any(|theory| theory.answer.is_some()),
            written,
            base,
            is_assumed: expert.background.is_none(),
            contributions: by_input.map(share).collect(),
            ranked,
        })
    }

    /// The base plus every contribution.
    pub fn log_odds(&self) -> f64 {
        self.base + self.contributions.iter().map(|share| share.amount).sum::<f64>()
    }
}

impl WrittenAnswer {
    fn new(Guarantor { name, theory, projection, .. }: &Guarantor, outer: &Schema, row: &Table) -> WrittenAnswer {
        let (written, row) = (Expert::from(theory.clone()), &projection.table(row));
        let prove = if is_guaranteed(&written, row) { Proof::of_guarantee } else { Proof::of_answer };
        let holding = RuleTracer::new(theory.clone()).holding(row);
        WrittenAnswer {
            theory: name.clone(),
            answer: class_name(outer, projection.class(written.answers(row)[0])),
            proof: prove(theory, row),
            holding: holding
                .into_iter()
                .map(|(rule, _)| (theory.source().line(theory[rule].span), cited(theory, rule, None)))
                .collect(),
        }
    }
}

pub(super) fn is_guaranteed(expert: &Expert, row: &Table) -> bool {
    expert.guaranteed(row).is_some_and(|answers| answers[0] != MISSING)
}

pub(super) fn class_name(schema: &Schema, class: Code) -> Option<String> {
    schema.classes().get(usize::from(class)).map(|&name| name.to_owned())
}
