//! An expert's hits along FASTA, as columns.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use kbann::scan::{self, ScanError, ScanOptions, Selection, Strand, Strands};
use kbann::theory::diagnostic::OptionNames;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::errors::{self, DataError};
use crate::expert::PyExpert;
use crate::figures::{TextAndJson, text_and_json};
use crate::threads::{self, Jobs};

const PARAMETERS: OptionNames = OptionNames(|_, class| format!("`classes=[{:?}]`", class.unwrap_or_default()));

#[derive(FromPyObject)]
pub enum Fasta {
    Text(PyBackedBytes),
    File(PathBuf),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    threshold: Option<String>,
    classes: Vec<String>,
    score: Option<String>,
    strand: Option<String>,
    non_overlapping: bool,
    best: bool,
    skip_masked: bool,
}

/// Each hit's record, start, class and strand in a row, its score, the records' and the classes' names, and the summary.
type Scanned<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<f32>>, [Vec<Option<String>>; 2], TextAndJson);

#[pyfunction]
pub fn scan_fasta<'py>(
    py: Python<'py>,
    expert: &PyExpert,
    fasta: Fasta,
    options: Options,
    jobs: Jobs,
) -> PyResult<Scanned<'py>> {
    let Options { threshold, classes, score, strand, non_overlapping, best, skip_masked } = options;
    let selection = match (best, non_overlapping) {
        (true, true) => return Err(errors::plain("`best` gives one window, so `non_overlapping` would do nothing")),
        (true, false) => Selection::Best,
        (false, true) => Selection::NonOverlapping,
        (false, false) => Selection::All,
    };
    let strand = strand.map(|word| errors::choice::<Strands>("strand", &word)).transpose()?.and_then(Strands::only);
    let options = ScanOptions { classes, score, strand, selection, skip_masked };
    let expert = threshold.map_or(Ok(expert.0.clone()), |it| expert.0.with_threshold(&it)).map_err(errors::plain)?;
    let input: Box<dyn Read + Send> = match &fasta {
        Fasta::Text(text) => Box::new(&**text),
        Fasta::File(path) => Box::new(File::open(path)?),
    };
    let (mut cells, mut scores, mut records) = (Vec::new(), Vec::new(), Vec::<Option<String>>::new());
    let classes = Vec::from_iter(expert.schema().classes().into_iter().map(Some).chain([None]));
    let summary = threads::until_interrupted(py, jobs, || {
        scan::scan(&expert, input, &options, |hit| {
            if records.last().is_none_or(|last| last.as_deref() != Some(hit.record)) {
                records.push(Some(hit.record.to_owned()));
            }
            let class = classes.iter().position(|&class| class == hit.class).unwrap_or_default();
            cells.extend([
                records.len() as i64 - 1,
                hit.start as i64,
                class as i64,
                (hit.strand == Strand::Reverse).into(),
            ]);
            scores.push(if hit.score.is_finite() { hit.score } else { f32::NAN });
            Ok(())
        })
    })?;
    let summary = summary.map_err(|error| match errors::with_help(&error, error.help_with(PARAMETERS)) {
        message if matches!(error, ScanError::Read(_)) => DataError::new_err(message),
        message => errors::plain(message),
    })?;
    let classes = classes.into_iter().map(|class| class.map(str::to_owned)).collect();
    Ok((cells.into_pyarray(py), scores.into_pyarray(py), [records, classes], text_and_json(&summary)))
}
