//! Predictions as comma-separated text.

use std::io::Write;

use super::{Answered, Answerer, Extras, PredictError, Predicted};
use crate::explain::Attributions;
use crate::model::Expert;
use crate::table::{Batch, Data, ReadOptions, write_cell};
use crate::theory::schema::MISSING;

/// Writes a header, then a line for each row of `input`, in order. Nothing is written until some rows have been read.
pub fn write_predictions<'a>(
    expert: &Expert,
    input: impl Into<Data<'a>>,
    options: &ReadOptions,
    extras: &Extras,
    mut output: impl Write + Send,
) -> Result<Predicted, PredictError> {
    let answerer = Answerer::new(expert, extras)?;
    let names: Vec<Vec<u8>> = answerer.column_names(&options.keep).iter().map(|name| cell(name)).collect();
    let mut header = [names.join(&b','), b"\n".to_vec()].concat();
    let lines = CsvLines::new(expert, names.len() == 1);
    let predicted = answerer.stream(
        input.into(),
        options,
        |answered, batch| lines.of(&answered, batch),
        |text| {
            output.write_all(&std::mem::take(&mut header))?;
            output.write_all(&text)
        },
    )?;
    output.write_all(&header)?;
    output.flush()?;
    Ok(predicted)
}

struct CsvLines {
    /// Each class's cell, then that for no answer; with its line end, where it is the only cell.
    cells: Vec<Vec<u8>>,
    answer_alone: bool,
}

impl CsvLines {
    fn new(expert: &Expert, answer_alone: bool) -> CsvLines {
        let mut cells: Vec<Vec<u8>> = expert.schema().classes().into_iter().map(cell).collect();
        // Many readers skip a blank line, which would shift every later answer onto the wrong row.
        cells.push(if answer_alone { b"\"\"".to_vec() } else { Vec::new() });
        cells.iter_mut().for_each(|cell| cell.extend(answer_alone.then_some(b'\n')));
        CsvLines { cells, answer_alone }
    }

    fn of(&self, answered: &Answered, batch: &Batch) -> Vec<u8> {
        let Answered { answers, probabilities, routes, reasons, attributions, truths, values } = answered;
        let cell_of = |answer: u16| usize::from(answer).min(self.cells.len() - 1);
        if self.answer_alone && self.cells.iter().all(|cell| cell.len() <= SHORT) {
            return join_short(&self.cells, answers.iter().map(|&answer| cell_of(answer)));
        }
        let reason_cells: Vec<Vec<u8>> =
            reasons.iter().flat_map(|it| &it.texts).map(|text| reason_cell(text)).collect();
        let (mut text, mut digits) = (Vec::new(), ryu::Buffer::new());
        for (row, &answer) in answers.iter().enumerate() {
            text.extend_from_slice(&self.cells[cell_of(answer)]);
            for &probability in probabilities.iter().flat_map(|all| all.row(row)) {
                text.push(b',');
                text.extend_from_slice(if answer == MISSING { b"" } else { digits.format(probability).as_bytes() });
            }
            if let Some(routes) = routes {
                text.push(b',');
                write_cell(&mut text, routes[row]);
            }
            if let Some(reasons) = reasons {
                text.push(b',');
                text.extend_from_slice(&reason_cells[reasons.of_rows[row]]);
            }
            if let Some(Attributions { base, contributions, .. }) = attributions {
                for &amount in std::iter::once(&base[row]).chain(contributions.row(row)) {
                    // They come from probabilities of 32 bits, and have no more digits than those.
                    let number = if amount.is_nan() { "" } else { digits.format(amount as f32 + 0.0) };
                    text.push(b',');
                    text.extend_from_slice(number.as_bytes());
                }
            }
            for truth in truths {
                text.extend_from_slice(
                    truth.get(row).map_or(&b","[..], |holds| if holds { b",true" } else { b",false" }),
                );
            }
            for (value, is_date) in values.iter().map(|(column, is_date)| (column[row], *is_date)) {
                if is_date && !value.is_nan() {
                    text.extend([b','].into_iter().chain(crate::theory::print::date(value).bytes()));
                    continue;
                }
                // Adding zero drops the sign of a negative zero.
                let number = if value.is_nan() { "" } else { digits.format(value + 0.0) };
                text.push(b',');
                text.extend_from_slice(number.strip_suffix(".0").unwrap_or(number).as_bytes());
            }
            for kept in &batch.kept {
                text.push(b',');
                kept.write(&mut text, row);
            }
            text.extend((!self.answer_alone).then_some(b'\n'));
        }
        text
    }
}

fn cell(text: &str) -> Vec<u8> {
    let mut cell = Vec::new();
    write_cell(&mut cell, text);
    cell
}

/// A reason may start with an author's own words, which a spreadsheet must not run as a formula.
fn reason_cell(text: &str) -> Vec<u8> {
    if text.starts_with(['=', '+', '-', '@']) { cell(&format!("'{text}")) } else { cell(text) }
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
