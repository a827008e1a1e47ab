//! Streams a table through an expert, and writes the answers with whatever else was asked for.

mod csv;
#[cfg(feature = "parquet")]
mod parquet;

use std::collections::HashSet;
use std::io;

use ndarray::Array2;

pub use self::csv::write_predictions;
#[cfg(feature = "parquet")]
pub use self::parquet::write_parquet_predictions;
use crate::explain::{Attributions, Explainer, NoLogOdds, Reasoner, Reasons};
use crate::model::symbolic::{Evaluator, Truths};
use crate::model::{Expert, Prediction};
use crate::table::{self, Batch, Data, ReadOptions, Skipped, Table, TableError};
use crate::theory::schema::{Code, MISSING};
use crate::theory::{Head, UnknownLet};

/// The columns to write after the answer and before [`ReadOptions::keep`].
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// One for each class, named `p_` and the class.
    pub probabilities: bool,
    /// One named `expert`, with the expert that answered. It is empty where a mixture's combiner answered itself.
    pub route: bool,
    /// One named `reasons`, with the written rules that hold and, for a model, the inputs that pushed most towards the answer.
    pub reasons: bool,
    /// One named `base`, then one for each input, named `c_` and the input. They add up to a model's log-odds.
    pub contributions: bool,
    /// One for each of the theory's predicates but the output, with its truth as the rules are written.
    pub predicates: bool,
    /// One for each of these `let`s, with its value as the theory is written. It is empty where that is unknown.
    pub values: Vec<String>,
}

/// What was written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Predicted {
    /// The rows in all.
    pub rows: usize,
    /// Those that have no answer.
    pub without_answer: usize,
    /// The lines that were not read as rows.
    pub skipped: Skipped,
}

/// Why predictions were not written.
#[derive(Debug, thiserror::Error)]
pub enum PredictError {
    /// The table cannot be read.
    #[error(transparent)]
    Read(#[from] TableError),
    /// The output cannot be written.
    #[error(transparent)]
    Write(#[from] io::Error),
    /// One of [`Extras::values`] is not a `let`.
    #[error(transparent)]
    UnknownValue(#[from] UnknownLet),
    /// [`Extras::contributions`] were asked of a theory.
    #[error(transparent)]
    NoLogOdds(#[from] NoLogOdds),
}

/// Works out the columns that every format writes.
struct Answerer<'a> {
    expert: &'a Expert,
    extras: &'a Extras,
    reasoner: Option<Reasoner<'a>>,
    explainer: Option<Explainer<'a>>,
    predicate_names: Vec<String>,
    /// For the predicates and the `let`s.
    evaluator: Option<Evaluator>,
    /// For each `let`, whether it is a date.
    are_dates: Vec<bool>,
}

/// A batch's columns. Those that were not asked for are None or empty.
struct Answered<'a> {
    answers: Vec<Code>,
    probabilities: Option<Array2<f32>>,
    routes: Option<Vec<&'a str>>,
    reasons: Option<Reasons>,
    attributions: Option<Attributions>,
    truths: Vec<Truths>,
    /// NaN where a value is unknown. Each column says whether it is of dates.
    values: Vec<(Vec<f64>, bool)>,
}

impl<'a> Answerer<'a> {
    fn new(expert: &'a Expert, extras: &'a Extras) -> Result<Answerer<'a>, PredictError> {
        let theory = expert.theory();
        let shown = theory.predicates().filter(|&(id, _)| extras.predicates && !theory.is_output(Head::Predicate(id)));
        let (predicate_names, definitions): (_, Vec<_>) =
            shown.map(|(_, predicate)| (predicate.name.clone(), predicate.definition)).unzip();
        let numbers = extras.values.iter().map(|name| Ok(theory.formula_named(name)?.definition));
        let numbers: Vec<_> = numbers.collect::<Result<_, UnknownLet>>()?;
        let evaluator =
            (extras.predicates || !numbers.is_empty()).then(|| Evaluator::new(theory, &definitions, &numbers));
        Ok(Answerer {
            expert,
            extras,
            reasoner: extras.reasons.then(|| Reasoner::new(expert)),
            explainer: extras.contributions.then(|| Explainer::new(expert)).transpose()?,
            predicate_names,
            are_dates: numbers.iter().map(|&number| theory.is_date(number)).collect(),
            evaluator,
        })
    }

    /// A name that is taken gets `_2`.
    fn column_names(&self, kept: &[String]) -> Vec<String> {
        let schema = self.expert.schema();
        let mut names = vec![schema.output.name.clone()];
        if self.extras.probabilities {
            names.extend(schema.classes().iter().map(|class| format!("p_{class}")));
        }
        names.extend(self.extras.route.then(|| "expert".to_owned()));
        names.extend(self.extras.reasons.then(|| "reasons".to_owned()));
        if self.extras.contributions {
            names.push("base".to_owned());
            names.extend(schema.inputs.iter().map(|input| format!("c_{}", input.name)));
        }
        names.extend(self.predicate_names.iter().chain(&self.extras.values).chain(kept).cloned());
        let mut taken = HashSet::new();
        for name in &mut names {
            while !taken.insert(name.to_lowercase()) {
                name.push_str("_2");
            }
        }
        names
    }

    fn answer(&self, table: &Table) -> Answered<'a> {
        let Extras { probabilities: wants_probabilities, route, .. } = *self.extras;
        let breakdown = route.then(|| self.expert.breakdown(table)).flatten();
        let name = |route: Option<usize>| route.map_or("", |member| &self.expert.members()[member].name);
        let routes = route.then(|| match &breakdown {
            Some(breakdown) => breakdown.routes().into_iter().map(name).collect(),
            None => vec![self.expert.theory().source().name(); table.rows()],
        });
        let prediction = breakdown.map(|it| it.prediction);
        let (answers, probabilities) =
            match prediction.or_else(|| wants_probabilities.then(|| self.expert.predict(table))) {
                Some(Prediction { answers, probabilities }) => (answers, wants_probabilities.then_some(probabilities)),
                None => (self.expert.answers(table), None),
            };
        let evaluated = self.evaluator.as_ref().map(|evaluator| evaluator.evaluate(table));
        let (truths, values) = evaluated.map(|it| (it.truths, it.numbers)).unwrap_or_default();
        let values = values.into_iter().zip(self.are_dates.iter().copied()).collect();
        let (reasons, behind_reasons) =
            self.reasoner.as_ref().map(|reasoner| reasoner.with_attributions(table)).unzip();
        let attributions = self
            .explainer
            .as_ref()
            .map(|explainer| behind_reasons.flatten().unwrap_or_else(|| explainer.attributions(table)));
        Answered { answers, probabilities, routes, reasons, attributions, truths, values }
    }

    /// Answers and encodes batches on all cores, and writes them in order.
    fn stream<T: Send>(
        &self,
        input: Data,
        options: &ReadOptions,
        encode: impl Fn(Answered, &Batch) -> T + Sync,
        mut write: impl FnMut(T) -> io::Result<()> + Send,
    ) -> Result<Predicted, PredictError> {
        let work = |batch: Batch| {
            let answered = self.answer(&batch.table);
            let without_answer: u32 = answered.answers.iter().map(|&answer| u32::from(answer == MISSING)).sum();
            (encode(answered, &batch), batch.table.rows(), without_answer as usize)
        };
        let mut predicted = Predicted::default();
        let skipped =
            table::stream_table(input, self.expert.schema(), options, work, |(encoded, rows, without_answer)| {
                predicted.rows += rows;
                predicted.without_answer += without_answer;
                write(encoded).map_err(PredictError::Write)
            })?;
        Ok(Predicted { skipped, ..predicted })
    }
}
