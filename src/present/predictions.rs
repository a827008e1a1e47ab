//! Streams a table through an expert, from CSV to CSV.

use std::io::{self, Read, Write};

use crate::explain::Reasoner;
use crate::model::{Expert, Threshold};
use crate::schema::MISSING;
use crate::symbolic::Evaluator;
use crate::table::{self, Batch, ReadOptions, Skipped, TableError, write_cell};
use crate::theory::Head;

/// How to answer, and the columns to write after the answer and before [`ReadOptions::keep`].
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// One for each class, named `p_` and the class.
    pub probabilities: bool,
    /// One named `expert`, with the expert that answered. It is empty where a mixture's combiner answered itself.
    pub route: bool,
    /// One named `reasons`, with the rules that decide each row.
    pub reasons: bool,
    /// One for each of the theory's predicates but the output, with its truth as the rules are written.
    pub predicates: bool,
    /// Decides the answers, if they are not to be the likeliest classes.
    pub threshold: Option<Threshold>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Predicted {
    pub rows: usize,
    pub without_answer: usize,
    pub skipped: Skipped,
}

#[derive(Debug, thiserror::Error)]
pub enum PredictError {
    #[error(transparent)]
    Read(#[from] TableError),
    #[error(transparent)]
    Write(#[from] io::Error),
}

/// Writes a header, then a line for each row of `input`, in order. Nothing is written until some rows have been read.
pub fn write_predictions(
    expert: &Expert,
    input: impl Read + Send,
    options: &ReadOptions,
    extras: &Extras,
    mut output: impl Write + Send,
) -> Result<Predicted, PredictError> {
    let writer = Writer::new(expert, extras, options.keep.is_empty());
    let mut header = Some(writer.header(&options.keep));
    let mut predicted = Predicted::default();
    let sink = |(text, rows, without_answer): (Vec<u8>, usize, usize)| {
        predicted.rows += rows;
        predicted.without_answer += without_answer;
        output.write_all(&header.take().unwrap_or_default())?;
        Ok::<_, PredictError>(output.write_all(&text)?)
    };
    let skipped = table::stream_table(input, expert.schema(), options, |batch| writer.lines(&batch), sink)?;
    output.write_all(&header.unwrap_or_default())?;
    output.flush()?;
    Ok(Predicted { skipped, ..predicted })
}

struct Writer<'a> {
    expert: &'a Expert,
    extras: &'a Extras,
    reasoner: Option<Reasoner<'a>>,
    /// Each class's cell, then that for no answer; with its line end, where it is the only cell.
    cells: Vec<Vec<u8>>,
    answer_alone: bool,
    predicate_names: Vec<String>,
    predicates: Option<Evaluator>,
}

impl<'a> Writer<'a> {
    fn new(expert: &'a Expert, extras: &'a Extras, keeps_nothing: bool) -> Writer<'a> {
        let answer_alone =
            keeps_nothing && !extras.probabilities && !extras.route && !extras.reasons && !extras.predicates;
        let mut cells: Vec<Vec<u8>> = expert.schema().classes().into_iter().map(cell).collect();
        // Many readers skip a blank line, which would shift every later answer onto the wrong row.
        cells.push(if answer_alone { b"\"\"".to_vec() } else { Vec::new() });
        cells.iter_mut().for_each(|cell| cell.extend(answer_alone.then_some(b'\n')));
        let theory = expert.theory();
        let shown = theory.predicates().filter(|&(id, _)| extras.predicates && !theory.is_output(Head::Predicate(id)));
        let (predicate_names, definitions): (_, Vec<_>) =
            shown.map(|(_, own)| (own.name.clone(), own.definition)).unzip();
        let predicates = extras.predicates.then(|| Evaluator::new(theory, &definitions, &[]));
        Writer {
            expert,
            extras,
            reasoner: extras.reasons.then(|| Reasoner::new(expert)),
            cells,
            answer_alone,
            predicate_names,
            predicates,
        }
    }

    fn header(&self, kept: &[String]) -> Vec<u8> {
        let schema = self.expert.schema();
        let mut names = vec![schema.output.name.clone()];
        if self.extras.probabilities {
            names.extend(schema.classes().iter().map(|class| format!("p_{class}")));
        }
        names.extend(self.extras.route.then(|| "expert".to_string()));
        names.extend(self.extras.reasons.then(|| "reasons".to_owned()));
        let mut header = Vec::new();
        for (index, name) in names.iter().chain(&self.predicate_names).chain(kept).enumerate() {
            header.extend((index > 0).then_some(b','));
            write_cell(&mut header, name);
        }
        header.push(b'\n');
        header
    }

    /// A batch's lines, how many they are, and how many of them have no answer.
    fn lines(&self, batch: &Batch) -> (Vec<u8>, usize, usize) {
        let (probabilities, routes) = match self.expert {
            Expert::Mixture(mixture) if self.extras.route => {
                let consultation = mixture.consult(&batch.table);
                let name = |route: Option<usize>| route.map_or("", |member| &mixture.panel().members()[member].name);
                let routes = consultation.routes().into_iter().map(name).collect();
                (Some(consultation.probabilities), routes)
            }
            _ => {
                let routes =
                    vec![self.expert.theory().source().name(); batch.table.rows() * usize::from(self.extras.route)];
                (
                    (self.extras.probabilities || self.extras.threshold.is_some())
                        .then(|| self.expert.probabilities(&batch.table)),
                    routes,
                )
            }
        };
        let answers = match &probabilities {
            Some(probabilities) => Threshold::answers(self.extras.threshold, probabilities),
            None => self.expert.answers(&batch.table),
        };
        let truths = self.predicates.as_ref().map(|own| own.evaluate(&batch.table).truths).unwrap_or_default();
        let without_answer = answers.iter().filter(|&&answer| answer == MISSING).count();
        let cell_of = |answer: u16| usize::from(answer).min(self.cells.len() - 1);
        if self.answer_alone && self.cells.iter().all(|cell| cell.len() <= SHORT) {
            return (
                join_short(&self.cells, answers.iter().map(|&answer| cell_of(answer))),
                answers.len(),
                without_answer,
            );
        }
        let reasons = self.reasoner.as_ref().map(|reasoner| reasoner.reasons(&batch.table)).unwrap_or_default();
        let reason_cells: Vec<Vec<u8>> = reasons.texts.iter().map(|text| cell(text)).collect();
        let (mut text, mut digits) = (Vec::new(), ryu::Buffer::new());
        for (row, &answer) in answers.iter().enumerate() {
            text.extend_from_slice(&self.cells[cell_of(answer)]);
            for &probability in probabilities.iter().filter(|_| self.extras.probabilities).flat_map(|all| all.row(row))
            {
                text.push(b',');
                text.extend_from_slice(if answer == MISSING { b"" } else { digits.format(probability).as_bytes() });
            }
            if let Some(route) = routes.get(row) {
                text.push(b',');
                write_cell(&mut text, route);
            }
            if let Some(&reason) = reasons.of_rows.get(row) {
                text.push(b',');
                text.extend_from_slice(&reason_cells[reason]);
            }
            for truth in &truths {
                text.extend_from_slice(
                    truth.get(row).map_or(&b","[..], |holds| if holds { b",true" } else { b",false" }),
                );
            }
            for kept in &batch.kept {
                text.push(b',');
                kept.write(&mut text, row);
            }
            text.extend((!self.answer_alone).then_some(b'\n'));
        }
        (text, answers.len(), without_answer)
    }
}

fn cell(text: &str) -> Vec<u8> {
    let mut cell = Vec::new();
    write_cell(&mut cell, text);
    cell
}

const SHORT: usize = 16;

/// Joins short cells by copies of one fixed size, which need no call and no branch.
fn join_short(cells: &[Vec<u8>], order: impl ExactSizeIterator<Item = usize>) -> Vec<u8> {
    let pad = |cell: &Vec<u8>| (std::array::from_fn(|at| cell.get(at).copied().unwrap_or(0)), cell.len());
    let padded: Vec<([u8; SHORT], usize)> = cells.iter().map(pad).collect();
    let mut text = vec![0; order.len() * cells.iter().map(Vec::len).max().unwrap_or(0) + SHORT];
    let mut end = 0;
    for cell in order {
        text[end..end + SHORT].copy_from_slice(&padded[cell].0);
        end += padded[cell].1;
    }
    text.truncate(end);
    text
}
