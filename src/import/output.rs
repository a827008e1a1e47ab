//! The output's declaration, and the class that each branch gives.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::error::{Outcome, quoted, refuse};
use super::expression::{Branch, Form};
use super::types::{Observed, truth};
use crate::table::{Notation, Vocabulary, fold_value};
use crate::theory::diagnostic::Span;
use crate::theory::schema::{Category, Code, Field, Kind, Value};
use crate::theory::syntax::quoting::{normalised, string};

pub struct Output {
    pub field: Field,
    /// For each branch. None is NULL.
    pub classes: Vec<Option<Code>>,
    /// Whether the label column has some of the classes.
    pub is_labelled: bool,
}

impl Output {
    /// The classes are the answers in the order of the branches, and then any other labels.
    pub fn new(name: &str, branches: &[&Branch], label: Option<&Observed>) -> Outcome<Output> {
        let mut answers = Vec::new();
        for Branch { answer, .. } in branches {
            answers.push(match &*answer.form {
                Form::Text(text) if text.trim().is_empty() => {
                    return refuse(answer.position, "a class cannot be an empty text", "name it, or answer NULL");
                }
                Form::Text(text) => Some(Value::text(normalised(text))),
                Form::Number(number) => Some(Value::new(number.to_string())),
                Form::Truth(truth) => Some(Value::text(truth.to_string())),
                _ => None,
            });
        }
        let labels: Vec<&String> = label.iter().flat_map(|label| label.values()).collect();
        let field = |kind| Field::new(name, kind, Span::default());

        let truths: Option<Vec<_>> = answers.iter().map(|it| Some(Some(truth(&it.as_ref()?.name)?.into()))).collect();
        let are_labels_truths = label.is_some_and(|label| matches!(label.inferred.kind, Ok(Kind::Bool)));
        let are_truths = branches.iter().all(|branch| matches!(*branch.answer.form, Form::Truth(_)));
        if let Some(classes) = truths.filter(|_| are_truths || are_labels_truths) {
            return Ok(Output { field: field(Kind::Bool), classes, is_labelled: are_labels_truths });
        }

        let mut values: Vec<Value> = Vec::new();
        let mut code = |answer: Value| {
            let known = values.iter().position(|value| value.name == answer.name);
            known.unwrap_or_else(|| (values.len(), values.push(answer)).0) as Code
        };
        let classes: Vec<_> = answers.into_iter().map(|answer| answer.map(&mut code)).collect();
        let kind = |values: &[Value]| Kind::Category(Category { values: values.to_vec(), open: false, ordered: false });
        let vocabulary = Vocabulary::new(&kind(&values));
        let is_answer = |label: &str| vocabulary.code(label, Notation::LikelyPoint).is_some();
        let is_labelled = labels.iter().any(|label| is_answer(label));
        if is_labelled {
            let others = labels.iter().filter(|label| !is_answer(label));
            values.extend(others.take(MAX_OTHER_CLASSES).map(|label| Value::new(normalised(label))));
        }
        if values.len() < 2 {
            let only = values.first().map_or("NULL".to_owned(), |only| quoted(&only.name));
            let help = "add an `ELSE`, or a last rule of dashes, that gives another";
            return refuse(None, format!("the only answer is {only}, and a theory chooses among two or more"), help);
        }
        Ok(Output { field: field(kind(&values)), classes, is_labelled })
    }

    /// A remark on two classes that differ only in letter case, width or a closing full stop.
    pub fn look_alikes(&self) -> Option<String> {
        let mut seen = HashMap::new();
        self.field.kind.value_names().into_iter().find_map(|class| {
            let earlier = seen.insert(fold_value(&class.trim_end_matches('.').nfkc().collect::<String>()), class)?;
            Some(format!(
                "The answers {} and {} are two classes. Spell them alike if they are one.",
                string(earlier),
                string(class)
            ))
        })
    }
}

/// A column with more labels than this, besides the answers, is hardly the label.
const MAX_OTHER_CLASSES: usize = 100;
