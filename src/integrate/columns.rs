//! Works out what a column of another system's predictions holds: answers, or probabilities and of which class.

use std::collections::HashSet;

use super::options::IntegrateError;
use crate::evaluate::Mean;
use crate::model::{ColumnScorer, Expert, Policy, Provenance, Scorer, declare};
use crate::table::{Decimal, Examples, Notation, TableError, Vocabulary, fold_name};
use crate::theory::schema::{Code, Field, InputId, Kind, MISSING, Schema};

/// The expert in the columns `names`: one of answers, one of probabilities for two classes, or one for each class.
///
/// `read` reads the labelled rows for a schema, and may be called twice.
pub(super) fn column_expert(
    names: &[String],
    output: &Field,
    read: impl Fn(&Schema) -> Result<Examples, TableError>,
) -> Result<Expert, IntegrateError> {
    let failure = |cause: String| IntegrateError::Column { name: names.join(","), cause };
    let schema = |kind: &Kind| {
        let inputs = names.iter().map(|name| Field::new(name, kind.clone(), output.span));
        Schema { inputs: inputs.collect(), output: output.clone() }
    };
    let (of_answers, of_numbers) = (schema(&output.kind), schema(&Kind::Number { missing: Vec::new() }));
    let classes = of_answers.classes();
    let (schema, scorer) = match (names.len(), classes.len()) {
        // For a bool, 0 and 1 mean the same read as probabilities, and later files may hold values between them.
        (1, 2) => match (read(&of_answers), read(&of_numbers)) {
            (Ok(_), numbers) if output.kind != Kind::Bool || numbers.is_err() => (&of_answers, ColumnScorer::Answers),
            (_, Ok(examples)) => {
                check_range(&examples, 1).map_err(failure)?;
                (&of_numbers, ColumnScorer::Probabilities(vec![class_of_scores(&examples, output)]))
            }
            // Whichever reading got further is the one that was meant.
            (answers, Err(error)) => {
                return Err(answers.err().filter(|own| own.place >= error.place).unwrap_or(error).into());
            }
        },
        (1, _) => read(&of_answers).map(|_| (&of_answers, ColumnScorer::Answers))?,
        (columns, count) if columns == count => {
            let examples = read(&of_numbers)?;
            check_range(&examples, columns).map_err(failure)?;
            let held = classes_by_name(names, output).map_or_else(|| classes_in_order(&examples, names, &classes), Ok);
            (&of_numbers, ColumnScorer::Probabilities(held.map_err(failure)?))
        }
        (columns, count) => {
            return Err(failure(format!("names {columns} columns: give one of answers, or {count} of probabilities")));
        }
    };
    let declarations = declare(&format!("column:{}", names.join(",")), schema)?;
    Ok(Expert::new(declarations, Scorer::Column(scorer), Policy::default(), Provenance::default()))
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

/// A lone column is the probability of the class whose rows have the higher mean; for a bool, of true unless the rows
/// clearly say otherwise.
fn class_of_scores(examples: &Examples, output: &Field) -> Code {
    let [first, second] = [0, 1].map(|class| mean_on_class(examples, 0, class));
    let doubt = if output.kind == Kind::Bool { 3.0 * first.std_error.hypot(second.std_error) } else { 0.0 };
    Code::from(second.value + doubt >= first.value)
}

fn mean_on_class(examples: &Examples, column: usize, class: Code) -> Mean {
    let scores = examples.table.numbers(InputId(column as u32)).iter().zip(&examples.labels);
    Mean::of(scores.filter(|&(score, &label)| label == class && !score.is_nan()).map(|(score, _)| *score))
}

/// The class of each column, if their names differ only in naming one each, as `p_1` and `p_-1` do.
fn classes_by_name(names: &[String], output: &Field) -> Option<Vec<Code>> {
    let (vocabulary, classes) = (Vocabulary::new(&output.kind), output.kind.value_names());
    let class_of = |text: &str| {
        let loosely = || (0..).zip(&classes).find(|(_, class)| fold_name(class) == fold_name(text)).map(|own| own.0);
        vocabulary.code(text, Notation::Known(Decimal::Point)).filter(|&class| class != MISSING).or_else(loosely)
    };
    let first = &names[0];
    let cuts = || (0..=first.len()).filter(|&at| first.is_char_boundary(at));
    let prefixes = cuts().map(|at| &first[..at]).filter(|start| names.iter().all(|name| name.starts_with(start)));
    let suffixes = cuts().map(|at| &first[at..]).filter(|end| names.iter().all(|name| name.ends_with(end)));
    prefixes.flat_map(|prefix| suffixes.clone().map(move |suffix| (prefix, suffix))).find_map(|(prefix, suffix)| {
        let named = names.iter().map(|name| class_of(name.strip_prefix(prefix)?.strip_suffix(suffix)?));
        named.collect::<Option<Vec<Code>>>().filter(|named| HashSet::<&Code>::from_iter(named).len() == names.len())
    })
}

/// The declared order, unless a column is clearly lower on the rows of its class than on the others.
fn classes_in_order(examples: &Examples, names: &[String], classes: &[&str]) -> Result<Vec<Code>, String> {
    let codes = 0..classes.len() as Code;
    for class in codes.clone().filter(|class| examples.labels.contains(class)) {
        let column = usize::from(class);
        let (own, all) = (mean_on_class(examples, column, class), examples.table.numbers(InputId(class.into())));
        if own.value + 3.0 * own.std_error < Mean::of(all.iter().copied().filter(|own| !own.is_nan())).value {
            return Err(format!(
                "does not name the classes, and `{}` is low on the rows of `{}`, whose place it has; list the \
                 columns in the order `{}`, or name each after its class",
                names[column],
                classes[column],
                classes.join(",")
            ));
        }
    }
    Ok(codes.collect())
}
