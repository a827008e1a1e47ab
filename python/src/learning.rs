//! Training and integration, from the parameters of the scikit-learn classifiers.

use std::collections::HashSet;

use clap::ValueEnum;
use kbann::evaluate::{ClassWeights, GoalOptions};
use kbann::integrate::{self as integration, IntegrateError, IntegrateOptions, Integrated, Request, Roster};
use kbann::learn::compile_softly;
use kbann::present::{Scores, TrainingSummary};
use kbann::refine::RefineOptions;
use kbann::table::{self, Examples};
use kbann::theory::schema::Schema;
use kbann::train::{self as training, TrainOptions, UnusedOption};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::expert::PyExpert;
use crate::explaining::with_table;
use crate::figures::{TextAndJson, text_and_json};
use crate::frame::{Frame, LabelledFrame, input_names};
use crate::threads::Jobs;
use crate::{errors, threads};

/// An estimator's parameters, by name.
#[derive(FromPyObject)]
pub struct Parameters<'py>(Bound<'py, PyAny>);

impl<'py> Parameters<'py> {
    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str, wanted: &str) -> PyResult<T> {
        let value = self.0.get_item(name)?;
        value.extract().map_err(|_| errors::plain(format!("`{name}` must be {wanted}, and it is {value:?}")))
    }

    fn flag(&self, name: &str) -> PyResult<bool> {
        self.get(name, "True or False")
    }

    fn choice<T: ValueEnum>(&self, name: &str) -> PyResult<T> {
        errors::choice(name, &self.get::<String>(name, "a string")?)
    }

    fn count(&self, name: &str, least: usize, most: usize) -> PyResult<Option<usize>> {
        let wanted = format!("None or a whole number from {least} to {most}");
        match self.get::<Option<usize>>(name, &wanted)? {
            Some(count) if count < least || count > most => {
                Err(errors::plain(format!("`{name}` must be {wanted}, and it is {count}")))
            }
            count => Ok(count),
        }
    }

    fn seed(&self) -> PyResult<Option<u64>> {
        self.get("random_state", "None, a generator, or a whole number that is not negative")
    }

    pub fn edits(&self) -> PyResult<RefineOptions> {
        let names = self.get::<Option<Vec<String>>>("only", "None, or a list of kinds of edit")?;
        if names.as_ref().is_some_and(Vec::is_empty) {
            return Err(errors::plain("`only` is empty: list the kinds of edit to allow, or give None for all"));
        }
        let only = names.iter().flatten().map(|name| name.parse()).collect::<Result<_, String>>();
        let only = only.map_err(|error| errors::plain(format!("`only`: {error}")))?;
        Ok(RefineOptions {
            max_edits: self.count("max_edits", 0, u32::MAX as usize)?,
            only,
            ..RefineOptions::default()
        })
    }

    pub fn goal(&self) -> PyResult<GoalOptions> {
        const WANTED: &str = "None, 'equal', 'balanced', or a dict from labels to numbers";
        let class_weights = match self.get::<Option<String>>("class_weight", WANTED) {
            Ok(None) => None,
            Ok(Some(word)) if word == "equal" => Some(ClassWeights::Equal),
            Ok(Some(word)) if word == "balanced" => Some(ClassWeights::Balanced),
            _ => Some(ClassWeights::Named(self.get("class_weight", WANTED)?)),
        };
        let shares =
            |name| self.get::<Option<_>>(name, "None, or a dict from labels to shares").map(Option::unwrap_or_default);
        Ok(GoalOptions { class_weights, min_recall: shares("min_recall")?, max_rate: shares("max_rate")? })
    }
}

#[pyfunction]
pub fn soften(py: Python, rules: &PyExpert, frame: Frame) -> PyResult<PyExpert> {
    if frame.rows == 0 {
        return Err(errors::plain("there are no rows\nhelp: give a table of typical rows"));
    }
    let soft = with_table(py, rules, &frame, None, |table| compile_softly(rules.0.theory().clone(), table))?;
    soft.map(PyExpert).map_err(errors::plain)
}

#[pyfunction]
pub fn train(
    start: &PyExpert,
    examples: LabelledFrame,
    options: Parameters,
    jobs: Jobs,
) -> PyResult<(PyExpert, TextAndJson)> {
    const MOST: usize = u16::MAX as usize;
    let options = TrainOptions {
        recipe: options.choice("recipe")?,
        daid: options.flag("daid")?,
        goal: options.goal()?,
        omega: options.get("omega", "None or a number")?,
        rate: options.get("rate", "None or a number")?,
        penalty: options.get("penalty", "None or a number")?,
        hidden: options.count("hidden", 0, MOST)?,
        batch: options.count("batch", 1, MOST)?,
        epochs: options.count("epochs", 1, MOST)?,
        seed: options.seed()?.unwrap_or(TrainOptions::default().seed),
    };
    examples.with_examples(start.0.schema(), jobs, |examples| {
        let trained = training::train(&start.0, examples, &options, &|_| {}).map_err(errors::training)?;
        let summary = text_and_json(&TrainingSummary::new(&trained, options.recipe, examples));
        Ok((PyExpert(trained.expert), summary))
    })
}

#[derive(FromPyObject)]
pub enum Entry<'py> {
    Expert(Bound<'py, PyExpert>),
    Request(String),
    Probabilities(Vec<String>),
}

impl Entry<'_> {
    fn request(self) -> PyResult<Request> {
        match self {
            Entry::Expert(expert) => Ok(Request::Given(expert.get().0.clone())),
            Entry::Probabilities(columns) => Ok(Request::Columns(columns)),
            Entry::Request(text) => Request::parse(&text)
                .unwrap_or(Err("this is not an expert"))
                .map_err(|cause| errors::plain(format!("`{text}`: {cause}"))),
        }
    }
}

/// Whether a string among the experts asks for a new network or a column, and so is no path.
#[pyfunction]
pub fn is_request(text: &str) -> bool {
    Request::parse(text).is_some()
}

/// `declarations` describe the table if no expert does.
#[pyfunction]
pub fn integrate(
    py: Python,
    experts: Vec<(String, Entry)>,
    declarations: Option<&PyExpert>,
    examples: LabelledFrame,
    options: Parameters,
    jobs: Jobs,
) -> PyResult<(PyExpert, TextAndJson)> {
    let options = IntegrateOptions {
        method: options.choice("method")?,
        freeze: options.flag("freeze")?,
        learn: options.flag("learn")?,
        gate_hidden: options.count("gate_hidden", 1, 4096)?.unwrap_or_default(),
        hierarchy: options.count("hierarchy", 2, 64)?.unwrap_or_default(),
        goal: options.goal()?,
        seed: options.seed()?.unwrap_or(IntegrateOptions::default().seed),
    };
    let has_estimators = experts.iter().any(|(_, entry)| matches!(entry, Entry::Probabilities(_)));
    let requests = experts.into_iter().map(|(name, entry)| Ok((name, entry.request()?)));
    let requests: Vec<(String, Request)> = requests.collect::<PyResult<_>>()?;
    let surveyed = declarations.map(|own| own.0.schema());
    let wanted = requests.iter().flat_map(|(_, request)| request.columns());
    let columns = examples.0.columns(wanted.chain(surveyed.into_iter().flat_map(input_names)))?;
    let (rows, labels) = (columns.rows(), examples.labels());
    let fit = || {
        let read = |schema: &Schema| Ok(labels.attach(rows.table(schema)?));
        let roster = Roster::gather(requests, surveyed.cloned(), read)?;
        let examples = read(roster.schema())?;
        let mixture = match integration::integrate(&roster, &examples, &options, &|_| {}) {
            // The groups have been of use already, in the folds of scikit-learn's experts.
            Err(IntegrateError::Unused(UnusedOption { option: "group", .. })) if has_estimators => {
                integration::integrate(&roster, &Examples { groups: None, ..examples.clone() }, &options, &|_| {})
            }
            other => other,
        };
        let Integrated { expert, card, .. } = &mixture?;
        Ok((PyExpert(expert.clone()), text_and_json(&Scores { expert, card })))
    };
    threads::until_interrupted(py, jobs, fit)?.map_err(|error| errors::integration(error, ""))
}

/// Each labelled row's fold, as integration deals them to an expert that it trains itself. The inputs that the
/// `experts` declare show which rows are copies of one another.
#[pyfunction]
pub fn deal_folds<'py>(
    py: Python<'py>,
    experts: Vec<Bound<PyExpert>>,
    examples: LabelledFrame,
    seed: Option<u64>,
) -> PyResult<Bound<'py, PyArray1<u8>>> {
    let schemas: Vec<&Schema> = experts.iter().map(|expert| expert.get().0.schema()).collect();
    let mut taken = HashSet::new();
    let inputs = schemas.iter().flat_map(|schema| &schema.inputs);
    let inputs = inputs.filter(|field| taken.insert(table::find_columns(&examples.0.names, [&*field.name])));
    let schema = Schema { inputs: inputs.cloned().collect(), output: schemas[0].output.clone() };
    let dealt = examples.with_examples(&schema, None, |examples| {
        let mut dealt = vec![0; examples.rows()];
        let folds = integration::learner_folds(examples, seed.unwrap_or(IntegrateOptions::default().seed));
        for (place, fold) in (0..).zip(folds) {
            fold.test.into_iter().for_each(|row| dealt[row] = place);
        }
        Ok(dealt)
    });
    Ok(PyArray1::from_vec(py, dealt?))
}
