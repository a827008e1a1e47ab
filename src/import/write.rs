//! Puts the theory together: comments, declarations, definitions and choices.

use std::collections::HashSet;

use super::ImportOptions;
use super::choices::{Choice, ChoiceWriter, comment};
use super::error::{Outcome, quoted, refuse};
use super::expression::{Branch, Form, Rules};
use super::nulls::Present;
use super::output::Output;
use super::term::Term;
use super::texts::{self, Declared};
use super::translate::Translator;
use super::types::{Column, Columns, Observed, Type};
use crate::table::{InferredColumn, fold_name};
use crate::theory::diagnostic::Span;
use crate::theory::print;
use crate::theory::schema::{Field, Kind};

pub struct Draft<'d> {
    /// What the rules' file is called.
    pub name: &'d str,
    pub rules: &'d Rules,
    pub output: &'d str,
    pub columns: &'d Columns<'d>,
    pub data: &'d [InferredColumn],
    pub label: Option<&'d Observed<'d>>,
    pub options: &'d ImportOptions,
}

impl Draft<'_> {
    /// The text, not yet formatted, and the notes among its comments that should not be missed.
    pub fn write(&self) -> Outcome<(String, Vec<String>)> {
        let Draft { columns, rules, .. } = *self;
        if let Some(same) = columns.all.iter().find(|column| fold_name(&column.name) == fold_name(self.output)) {
            let message = format!("{} is both an input and the output", quoted(&same.name));
            return refuse(same.first_use, message, "give the output another name with {label}");
        }
        let names = columns.all.iter().map(|column| &column.name).chain(self.data.iter().map(|column| &column.name));
        let names: HashSet<String> = names.cloned().chain([self.output.to_owned()]).collect();

        let mut first_pass = Translator::new(columns, &[], names.clone());
        rules.conditions().try_for_each(|condition| first_pass.truth(condition).map(drop))?;
        let (mut declared, mut notes) = (Vec::new(), Vec::new());
        for (index, column) in columns.all.iter().enumerate() {
            let is_text = column.kind.is_none_or(|kind| kind == Type::Text);
            let (kind, said) =
                is_text.then(|| texts::declare(index, &columns.all, &first_pass.uses)).transpose()?.unzip();
            let said = said.into_iter().flatten().chain(missing_codes(column)).chain(dropped_times(column));
            notes.extend(said.map(|note| format!("{} {note}", print::name(&column.name))));
            declared.push(kind);
        }

        let mut translator = Translator::new(columns, &declared, names);
        let no_match = no_match(rules)?;
        let mut reached = Vec::<(Term, &Branch)>::new();
        for branch in rules.branches.iter().chain([&no_match]) {
            let conditions: Outcome<Vec<_>> = branch.conditions.iter().map(|it| translator.truth(it)).collect();
            let condition = Term::all(conditions?).settled(true);
            let is_hidden = reached.last().is_some_and(|(last, _)| *last == Term::Truth(true));
            if !is_hidden && condition != Term::Truth(false) {
                reached.push((condition, branch));
            } else if !matches!(*branch.answer.form, Form::Null) {
                notes.push(format!(
                    "The answer at {} is left out, since it can never be given.",
                    branch.answer.position
                ));
            }
        }
        let output = Output::new(self.output, &Vec::from_iter(reached.iter().map(|it| it.1)), self.label)?;
        let choices = reached.into_iter().zip(&output.classes);
        let choices = Vec::from_iter(choices.map(|((condition, branch), &class)| Choice { condition, class, branch }));
        notes.extend(output.look_alikes());
        if self.label.is_some() && !output.is_labelled {
            notes.push(format!(
                "The data's {} holds none of these classes, so it is no label for them.",
                print::name(self.output)
            ));
        }

        let complete = columns.all.iter().filter(|column| column.observed.as_ref().is_some_and(is_complete));
        let complete: Present = complete.map(|column| print::name(&column.name).into()).collect();
        let assumed = if self.options.assume_complete { complete } else { Present::new() };
        let mut writer =
            ChoiceWriter { output: &output.field, assumed, taken: &mut translator.taken, has_guards: false };
        let statements = writer.write(&choices);
        let null_remark = match self.options.assume_complete {
            true => Some("A row may get no answer if it lacks a value that no row of the data lacks."),
            false => writer
                .has_guards
                .then_some("`coalesce(..., false)` passes over a condition that a missing value leaves unknown."),
        };

        let mut used = HashSet::new();
        for choice in &choices {
            choice
                .condition
                .visit(&mut |term| used.extend(if let Term::Named(name, _) = term { Some(name) } else { None }));
        }
        let definitions = translator.definitions.iter().filter(|(name, _)| used.contains(name));
        let source = format!("Imported from {}.", self.name);
        let remarks = null_remark.into_iter().chain(translator.remarks.iter().copied());
        let paragraphs: [String; 6] = [
            std::iter::once(&source).chain(&rules.comments).map(|text| comment(text)).collect(),
            declarations(
                columns.all.iter().zip(&declared).map(|(it, kind)| (&*it.name, written_type(it, kind.as_ref()))),
            ) + &format!("output {}: {}.\n", print::name(self.output), print::declared_type(&output.field)),
            if output.is_labelled { self.other_inputs() } else { String::new() },
            notes.iter().map(String::as_str).chain(remarks).map(comment).collect(),
            definitions.map(|(_, statement)| format!("{statement}\n")).collect(),
            statements,
        ];
        Ok((Vec::from_iter(paragraphs.into_iter().filter(|it| !it.is_empty())).join("\n"), notes))
    }

    fn other_inputs(&self) -> String {
        let is_other = |column: &&InferredColumn| {
            column.name != self.output && !self.columns.all.iter().any(|used| used.name == column.name)
        };
        let others = self.data.iter().filter(is_other).filter_map(|column| {
            let field = Field::new(&column.name, column.kind.as_ref().ok()?.clone(), Span::default());
            Some((&*column.name, print::declared_type(&Field { missing: column.marks.clone(), ..field })))
        });
        match declarations(others) {
            none if none.is_empty() => none,
            text => comment("No rule uses these, and a model may. Remove any that would give the label away.") + &text,
        }
    }
}

/// The branch for rows that match no other, which gives NULL.
fn no_match(rules: &Rules) -> Outcome<Branch> {
    let answer = Form::Null.at(rules.branches[0].answer.position)?;
    Ok(Branch { conditions: Vec::new(), answer, name: None, because: None, comments: Vec::new() })
}

fn is_complete(observed: &Observed) -> bool {
    observed.inferred.missing == 0 && observed.inferred.marks.is_empty()
}

/// The source compares such a code as the number that it is, and so must the theory.
fn missing_codes(column: &Column) -> Option<String> {
    let codes = column.observed.as_ref()?.inferred.kind.as_ref().ok()?.missing_codes();
    let codes = Vec::from_iter(codes.iter().map(|&code| print::number(code))).join(", ");
    (!codes.is_empty())
        .then(|| format!("has {codes} apart from its other values. If that means no value, add `missing {{{codes}}}`."))
}

/// Only data can show that a column has times of day.
fn dropped_times(column: &Column) -> Option<String> {
    (column.kind == Some(Type::Date) && column.observed.is_none())
        .then(|| "is read as a date. Any time of day is dropped, where the source may compare it.".to_owned())
}

fn written_type(column: &Column, declared: Option<&Declared>) -> String {
    let marks = column.observed.as_ref().map(|it| it.inferred.marks.clone()).unwrap_or_default();
    let marked = |kind| print::declared_type(&Field { missing: marks, ..Field::new("", kind, Span::default()) });
    let order = match column.observed.as_ref().map(|it| &it.inferred.kind) {
        Some(&Ok(Kind::Date { order, .. })) => order,
        _ => None,
    };
    match (declared, column.kind) {
        (Some(declared), _) => declared.written(),
        (None, Some(Type::Bool)) => "bool".to_owned(),
        (None, Some(Type::Date)) => marked(Kind::Date { order, missing: Vec::new() }),
        (None, _) => marked(Kind::Number { missing: Vec::new() }),
    }
}

/// A statement for each type.
fn declarations<'n>(inputs: impl Iterator<Item = (&'n str, String)>) -> String {
    let mut by_type = indexmap::IndexMap::<String, Vec<String>>::new();
    inputs.for_each(|(name, kind)| by_type.entry(kind).or_default().push(print::name(name)));
    by_type.iter().map(|(kind, names)| format!("input {}: {kind}.\n", names.join(", "))).collect()
}
