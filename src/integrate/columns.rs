//! Works out what a column of another system's predictions holds: answers, or probabilities and of which class.

use super::IntegrateError;
use crate::model::{ColumnExpert, Reading, declare};
use crate::schema::{Code, Field, InputId, Kind, Schema};
use crate::table::{Examples, TableError, fold_name};

/// The expert in the columns `names`: one of answers, one of probabilities for two classes, or one for each class.
///
/// `read` reads the labelled rows for a schema, and may be called twice.
pub(super) fn column_expert(
    names: &[String],
    output: &Field,
    read: impl Fn(&Schema) -> Result<Examples, TableError>,
) -> Result<ColumnExpert, IntegrateError> {
    let failure = |cause: String| IntegrateError::Column { name: names.join(","), cause };
    let schema = |kind: &Kind| {
        let inputs = names.iter().map(|name| Field { name: name.clone(), kind: kind.clone(), span: output.span });
        Schema { inputs: inputs.collect(), output: output.clone() }
    };
    let (of_answers, of_numbers) = (schema(&output.kind), schema(&Kind::Number { missing: Vec::new() }));
    let classes = of_answers.classes();
    let (schema, reading) = match (names.len(), classes.len()) {
        // For a bool, 0 and 1 mean the same read as probabilities, and later files may hold values between them.
        (1, 2) => match (read(&of_answers), read(&of_numbers)) {
            (Ok(_), numbers) if output.kind != Kind::Bool || numbers.is_err() => (&of_answers, Reading::Answers),
            (_, Ok(examples)) => {
                check_range(&examples, 1).map_err(failure)?;
                (&of_numbers, Reading::Probabilities(vec![class_of_scores(&examples, output)]))
            }
            // Whichever reading got further is the one that was meant.
            (answers, Err(error)) => {
                return Err(answers.err().filter(|own| own.place >= error.place).unwrap_or(error).into());
            }
        },
        (1, _) => read(&of_answers).map(|_| (&of_answers, Reading::Answers))?,
        (columns, count) if columns == count => {
            check_range(&read(&of_numbers)?, columns).map_err(failure)?;
            (&of_numbers, Reading::Probabilities(classes_by_name(names, &classes)))
        }
        (columns, count) => {
            return Err(failure(format!("names {columns} columns: give one of answers, or {count} of probabilities")));
        }
    };
    let declarations = declare(&format!("column:{}", names.join(",")), schema)?;
    Ok(ColumnExpert::new(declarations, reading).expect("the declarations were made for the reading"))
}

fn check_range(examples: &Examples, columns: usize) -> Result<(), String> {
    let mut numbers = (0..columns as u32).flat_map(|column| examples.table.numbers(InputId(column)));
    numbers.find(|number| **number < 0.0 || **number > 1.0).map_or(Ok(()), |number| {
        Err(format!(
            "holds {number}, which is neither a class nor a probability from 0 to 1; to use a score, write a theory \
             that declares the column and compares it with a threshold"
        ))
    })
}

/// A lone column is the probability of true, or else of the class whose rows have the higher mean.
fn class_of_scores(examples: &Examples, output: &Field) -> Code {
    let mean = |class: Code| {
        let scores = examples.table.numbers(InputId(0)).iter().zip(&examples.labels);
        let own = scores.filter(|&(score, &label)| label == class && !score.is_nan()).map(|(score, _)| *score);
        crate::evaluate::Mean::of(own).value
    };
    Code::from(output.kind == Kind::Bool || mean(1) >= mean(0))
}

/// If each column's name ends in a different class, those classes; otherwise the classes in their declared order.
fn classes_by_name(names: &[String], classes: &[&str]) -> Vec<Code> {
    let named = |name: &String| {
        let endings = (0..).zip(classes).filter(|(_, class)| fold_name(name).ends_with(&fold_name(class)));
        endings.max_by_key(|(_, class)| class.len()).map(|(code, _)| code)
    };
    let in_order: Vec<Code> = (0..classes.len() as Code).collect();
    let by_name: Vec<Code> = names.iter().filter_map(named).collect();
    if in_order.iter().all(|class| by_name.contains(class)) { by_name } else { in_order }
}
