//! A theory or a model, as one Python object that never changes.

use std::io;
use std::path::PathBuf;

use encoding_rs_io::DecodeReaderBytes;
use kbann::cli::output::{Content, Destination};
use kbann::export::SqlOptions;
use kbann::model::network::{Network, Signal, Unit};
use kbann::model::{self, Expert};
use kbann::present::Outline;
use kbann::theory::diagnostic;
use kbann::theory::schema::{Code, InputId, Kind, Schema};
use kbann::theory::{Checked, Theory};
use kbann::{analysis, explain, export, report};
use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use crate::errors::{self, ModelFileError};
use crate::figures::{TextAndJson, text_and_json};
use crate::frame::{Frame, input_names};
use crate::threads::Jobs;
use crate::{answers, row, threads};

#[pyclass(frozen, name = "Expert", module = "kbann._native")]
pub struct PyExpert(pub Expert);

type NamedUnit = (String, f32, Vec<(String, f32)>);

impl PyExpert {
    fn network(&self) -> PyResult<&Network> {
        self.0.network().ok_or_else(|| errors::plain("this model holds no network\nhelp: `show` lists its members"))
    }
}

#[pymethods]
impl PyExpert {
    #[staticmethod]
    fn parse(py: Python, text: &str, name: &str) -> PyResult<PyExpert> {
        threads::briefly(py, None, || Ok(PyExpert(Theory::parse(name, text).map_err(errors::rejected)?.into())))?
    }

    /// From the contents of a `.rules` file or a model file.
    #[staticmethod]
    fn read(py: Python, contents: &[u8], name: &str) -> PyResult<PyExpert> {
        if model::is_model(contents) || name.ends_with(".kbann") {
            return threads::briefly(py, None, || Expert::from_bytes(contents))?.map(PyExpert).map_err(|error| {
                ModelFileError::new_err(errors::with_help(format_args!("{name}: {error}"), Some(error.help())))
            });
        }
        let text = io::read_to_string(DecodeReaderBytes::new(contents));
        let text = text.map_err(|_| errors::plain(format!("{name} is neither a theory in UTF-8 nor a model file")))?;
        PyExpert::parse(py, &text, name)
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.theory().source().name()
    }

    #[getter]
    fn text(&self) -> &str {
        self.0.theory().source().text()
    }

    #[getter]
    fn inputs(&self) -> Vec<&str> {
        input_names(self.0.schema()).collect()
    }

    #[getter]
    fn output(&self) -> &str {
        &self.0.schema().output.name
    }

    /// For each class, its name and then its other spellings.
    #[getter]
    fn spellings(&self) -> Vec<Vec<&str>> {
        match &self.0.schema().output.kind {
            Kind::Category(category) => {
                let all = category.values.iter().map(|value| std::iter::once(&value.name).chain(&value.spellings));
                all.map(|spellings| spellings.map(String::as_str).collect()).collect()
            }
            other => other.value_names().into_iter().map(|name| vec![name]).collect(),
        }
    }

    #[getter]
    fn is_bool(&self) -> bool {
        self.0.schema().output.kind == Kind::Bool
    }

    /// Whether no class is text, as a quoted one is.
    #[getter]
    fn has_numbers_for_classes(&self) -> bool {
        let kind = &self.0.schema().output.kind;
        matches!(kind, Kind::Category(own) if own.values.iter().all(|value| value.is_number(&value.name)))
    }

    #[getter]
    fn is_theory(&self) -> bool {
        self.0.is_theory()
    }

    fn to_bytes(&self) -> Vec<u8> {
        if self.is_theory() { self.text().into() } else { self.0.to_bytes() }
    }

    /// Without the GIL, since a pipe may wait for another thread to read it.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let content = if self.is_theory() { Content::Theory } else { Content::Model };
        py.detach(|| Destination::new(&path, content, &[])?.write(&self.to_bytes()))
            .map_err(|error| errors::writing(&path, error))
    }

    /// The classes in the column that is named after the output.
    fn read_labels<'py>(&self, py: Python<'py>, frame: Frame<'py>) -> PyResult<Bound<'py, PyArray1<Code>>> {
        let output = self.0.schema().output.clone();
        let schema = Schema { inputs: vec![output.clone()], output };
        answers::for_each_row(py, &frame, (&schema, 1), None, |table| table.codes(InputId(0)).to_vec())
    }

    fn answers<'py>(&self, py: Python<'py>, frame: Frame<'py>, jobs: Jobs) -> PyResult<Bound<'py, PyArray1<Code>>> {
        answers::for_each_row(py, &frame, (self.0.schema(), 1), jobs, |table| self.0.answers(table))
    }

    /// `order` has the class for each column.
    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        frame: Frame<'py>,
        order: Option<Vec<usize>>,
        jobs: Jobs,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let order = order.unwrap_or_else(|| (0..self.0.schema().class_count()).collect());
        let answer = |table: &_| answers::widened(&self.0.probabilities(table), &order);
        answers::for_each_row(py, &frame, (self.0.schema(), order.len()), jobs, answer)?
            .reshape([frame.rows, order.len()])
    }

    /// As `answers`, if `row` is a dict of plain values.
    fn answer_row(&self, row: &Bound<PyAny>) -> Option<Code> {
        Some(self.0.answers(&row::read(&self.0, row)?)[0])
    }

    /// As `probabilities`, if `row` is a dict of plain values.
    fn row_probabilities<'py>(
        &self,
        row: &Bound<'py, PyAny>,
        order: Option<Vec<usize>>,
    ) -> PyResult<Option<Bound<'py, PyArray2<f64>>>> {
        let Some(table) = row::read(&self.0, row) else { return Ok(None) };
        let order = order.unwrap_or_else(|| (0..self.0.schema().class_count()).collect());
        let cells = answers::widened(&self.0.probabilities(&table), &order);
        PyArray1::from_slice(row.py(), &cells).reshape([1, order.len()]).map(Some)
    }

    fn explain(&self, py: Python, frame: Frame, row: usize, detail: bool) -> PyResult<TextAndJson> {
        let columns = frame.columns(input_names(self.0.schema()))?;
        let rows = columns.rows();
        threads::briefly(py, None, || {
            let table = rows.one(row, self.0.schema()).map_err(|error| errors::table(error, self.output()))?;
            let explanation = explain::explain(&self.0, &table, 0);
            let (brief, json) = text_and_json(&explanation);
            Ok((if detail { format!("{explanation:#}") } else { brief }, json))
        })?
    }

    fn check(&self, py: Python) -> PyResult<TextAndJson> {
        threads::until_interrupted(py, None, || {
            let source = self.0.theory().source();
            let found = Checked::new(source.clone()).with_lints(analysis::lint).diagnostics;
            (diagnostic::render(source, &found), diagnostic::to_json([(source, &found[..])]).to_string())
        })
    }

    fn show(&self, py: Python, top: usize) -> PyResult<TextAndJson> {
        threads::briefly(py, None, || text_and_json(&Outline { expert: &self.0, top }))
    }

    /// Each unit of its network: its name, its bias, and the name and weight of each link, with the unit's gain in them.
    fn units(&self) -> PyResult<Vec<NamedUnit>> {
        let network = self.network()?;
        let names = network.names();
        let named = |(index, unit): (usize, &Unit)| {
            let gain = unit.log_gain.exp();
            let links = unit.links.iter().map(|link| (names[&link.from].clone(), gain * link.weight));
            (names[&Signal::Unit(index)].clone(), gain * unit.bias, links.collect())
        };
        Ok(network.graph().units.iter().enumerate().map(named).collect())
    }

    /// A column for each of `units`.
    fn activations<'py>(&self, py: Python<'py>, frame: Frame<'py>, jobs: Jobs) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (expert, units) = (&self.0, self.network()?.graph().units.len());
        let answer = |table: &_| expert.activations(table).into_iter().flatten().collect();
        answers::for_each_row(py, &frame, (expert.schema(), units), jobs, answer)?.reshape([frame.rows, units])
    }

    fn to_sql(&self, py: Python, dialect: Option<&str>, table: Option<String>, keep: Vec<String>) -> PyResult<String> {
        let usual = SqlOptions::default();
        let dialect = dialect.map_or(Ok(usual.dialect), |word| errors::choice("dialect", word))?;
        let options = SqlOptions { dialect, table: table.unwrap_or(usual.table), keep };
        threads::briefly(py, None, || export::sql(&self.0, &options))?.map_err(errors::export)
    }

    fn to_onnx(&self, py: Python) -> PyResult<Vec<u8>> {
        threads::briefly(py, None, || export::onnx(&self.0))?.map_err(errors::export)
    }

    fn to_dot(&self, py: Python) -> PyResult<String> {
        threads::briefly(py, None, || export::dot(&self.0))
    }

    fn to_svg(&self, py: Python) -> PyResult<String> {
        threads::briefly(py, None, || report::rule_graph(self.0.theory()))
    }
}
