//! The type of each column that the rules read, from how they use it and from what the data holds.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::error::{Outcome, Position, quoted, refuse};
use super::expression::{Expression, Form, Rules, is_iso_date};
use crate::table::{InferredColumn, Notation, Unusable, Vocabulary, fold_name, means_missing};
use crate::theory::Arithmetic;
use crate::theory::schema::Kind;
use crate::theory::syntax::quoting::is_shortest_number;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Number,
    Bool,
    Text,
    Date,
}

impl Type {
    pub fn noun(self) -> &'static str {
        match self {
            Type::Number => "a number",
            Type::Bool => "true or false",
            Type::Text => "text",
            Type::Date => "a date",
        }
    }
}

/// What the data shows of a column.
pub struct Observed<'d> {
    pub inferred: &'d InferredColumn,
    /// Its different cells, unless it is plainly a column of numbers.
    pub cells: BTreeSet<String>,
}

impl Observed<'_> {
    /// The cells that are no mark for a missing value.
    pub fn values(&self) -> impl Iterator<Item = &String> {
        let listed = self.inferred.kind.as_ref().map(Kind::value_names).unwrap_or_default();
        let is_mark = |cell: &str| self.inferred.marks.iter().any(|mark| mark.name == cell);
        self.cells
            .iter()
            .filter(move |cell| listed.contains(&cell.as_str()) || !means_missing(cell.as_bytes()) && !is_mark(cell))
    }

    /// Even if their order or their century is in doubt.
    pub fn has_dates(&self) -> bool {
        matches!(self.inferred.kind, Ok(Kind::Date { .. }) | Err(Unusable::Dates(_)))
    }

    /// None if it has no values.
    fn natural_type(&self) -> Option<Type> {
        Some(match &self.inferred.kind {
            Ok(Kind::Number { .. }) => Type::Number,
            _ if self.has_dates() => Type::Date,
            _ if self.values().next().is_none() => return None,
            _ if self.values().all(|cell| is_number(cell)) => Type::Number,
            Ok(Kind::Bool) => Type::Bool,
            _ if self.values().all(|cell| cell.len() > 1 && truth(cell).is_some()) => Type::Bool,
            _ if self.values().all(|cell| is_iso_date(cell)) => Type::Date,
            _ => Type::Text,
        })
    }
}

pub fn is_number(cell: &str) -> bool {
    Notation::LikelyPoint.read(cell.as_bytes()).is_ok()
}

/// The truth that a cell spells.
pub fn truth(cell: &str) -> Option<bool> {
    Vocabulary::new(&Kind::Bool).code(cell, Notation::LikelyPoint).filter(|&code| code <= 1).map(|code| code == 1)
}

pub struct Column<'d> {
    pub name: String,
    pub first_use: Position,
    pub observed: Option<Observed<'d>>,
    /// None until the uses have been seen, and then if only `IS NULL` asks about it.
    pub kind: Option<Type>,
    /// The types that its uses ask for.
    demands: Vec<Type>,
    /// The texts that it is compared with, which may stand for values of any type.
    literals: Vec<String>,
}

pub struct Columns<'d> {
    pub all: Vec<Column<'d>>,
    by_written_name: IndexMap<String, usize>,
}

/// The data's column that a name means: exactly, or else loosely.
pub fn find<'d>(name: &str, data: &'d [InferredColumn]) -> Option<&'d InferredColumn> {
    let loose = || data.iter().find(|column| fold_name(&column.name) == fold_name(name));
    data.iter().find(|column| column.name == name).or_else(loose)
}

impl<'d> Columns<'d> {
    /// Binds names to columns, which have no types yet.
    pub fn bind(rules: &Rules, data: Option<&'d [InferredColumn]>) -> Outcome<Columns<'d>> {
        let mut columns = Columns { all: Vec::new(), by_written_name: IndexMap::new() };
        for (written, first_use) in rules.columns() {
            if columns.by_written_name.contains_key(written) {
                continue;
            }
            let inferred = data.map(|data| find(written, data).map_or_else(|| absent(written, first_use, data), Ok));
            let observed = inferred.transpose()?.map(|inferred| Observed { inferred, cells: BTreeSet::new() });
            let name = observed.as_ref().map_or(written, |it| &it.inferred.name).to_owned();
            let is_same =
                |known: &Column| known.name == name || data.is_none() && fold_name(&known.name) == fold_name(&name);
            let index = columns.all.iter().position(is_same).unwrap_or(columns.all.len());
            if index == columns.all.len() {
                let (demands, literals) = Default::default();
                columns.all.push(Column { name, first_use, observed, kind: None, demands, literals });
            }
            columns.by_written_name.insert(written.to_owned(), index);
        }
        Ok(columns)
    }

    pub fn index(&self, written: &str) -> usize {
        self.by_written_name[written]
    }

    /// A column that is compared only with others learns its type from them, so this goes round until nothing is new.
    pub fn infer(&mut self, rules: &Rules) {
        loop {
            rules.conditions().for_each(|condition| self.demand(condition, Some(Type::Bool)));
            let before = self.all.iter().filter(|column| column.kind.is_some()).count();
            self.all.iter_mut().for_each(|column| column.kind = column.kind.or_else(|| column.choose_type()));
            if self.all.iter().filter(|column| column.kind.is_some()).count() == before {
                return;
            }
        }
    }

    /// None for NULL and for a text in quotes, which take the type of what they meet.
    pub fn type_of(&self, expression: &Expression) -> Option<Type> {
        use Form::*;
        match &*expression.form {
            Null | Text(_) | Word(_) => None,
            Column(name) => self.all[self.index(name)].kind,
            Named(_, inner) | NullIf(inner, _) => self.type_of(inner),
            Coalesce(all) => self.common_type(all),
            Case(branches, otherwise) => self.common_type(branches.iter().map(|[_, result]| result).chain([otherwise])),
            Truth(_) | Not(_) | All(_) | Any(_) | Compare(..) | In(..) | Like(..) | IsNull(_) | IsTrue(_) => {
                Some(Type::Bool)
            }
            Arithmetic(left, self::Arithmetic::Add | self::Arithmetic::Subtract, right)
                if self.type_of(left) == Some(Type::Date) && matches!(*right.form, Number(_)) =>
            {
                Some(Type::Date)
            }
            Extreme(_, all) => self.common_type(all).map(|kind| if kind == Type::Date { kind } else { Type::Number }),
            Number(_) | Arithmetic(..) | Apply(..) | AsNumber(_) | DatePart(..) => Some(Type::Number),
            Reshape(..) => Some(Type::Text),
            Date(_) | AsDate(_) | AddDays(..) => Some(Type::Date),
        }
    }

    /// Literals give way to the others, so `flag = 1` compares truths.
    pub fn common_type<'e>(&self, all: impl IntoIterator<Item = &'e Expression>) -> Option<Type> {
        let is_literal = |it: &Expression| matches!(*it.form, Form::Number(_) | Form::Truth(_) | Form::Date(_));
        let types = all.into_iter().filter_map(|each| Some((is_literal(each), self.type_of(each)?)));
        types.min_by_key(|&(is_literal, kind)| (is_literal, kind == Type::Bool)).map(|(_, kind)| kind)
    }

    fn demand(&mut self, expression: &Expression, wanted: Option<Type>) {
        let operands = expression.form.operands();
        let of_operands = match &*expression.form {
            Form::Column(name) => {
                let index = self.index(name);
                return self.all[index].demands.extend(wanted);
            }
            Form::Named(..) => wanted,
            Form::Compare(..) | Form::In(..) | Form::Coalesce(_) | Form::NullIf(..) => {
                self.note_literals(&operands);
                let is_test = matches!(*expression.form, Form::Compare(..) | Form::In(..));
                self.common_type(operands.iter().copied()).or(wanted.filter(|_| !is_test))
            }
            Form::Case(branches, otherwise) => {
                let wanted = self.type_of(expression).or(wanted);
                for [condition, result] in branches {
                    self.demand(condition, Some(Type::Bool));
                    self.demand(result, wanted);
                }
                return self.demand(otherwise, wanted);
            }
            Form::Not(_) | Form::All(_) | Form::Any(_) | Form::IsTrue(_) => Some(Type::Bool),
            Form::Like(..) | Form::Reshape(..) => Some(Type::Text),
            Form::AsDate(_) | Form::DatePart(..) | Form::AddDays(..) => Some(Type::Date),
            Form::Arithmetic(_, Arithmetic::Subtract, _)
                if operands.iter().any(|it| self.type_of(it) == Some(Type::Date)) =>
            {
                Some(Type::Date)
            }
            Form::Extreme(..) if self.type_of(expression).or(wanted) == Some(Type::Date) => Some(Type::Date),
            Form::Arithmetic(..) | Form::Apply(..) | Form::Extreme(..) | Form::AsNumber(_) => Some(Type::Number),
            _ => None,
        };
        operands.into_iter().for_each(|operand| self.demand(operand, of_operands));
    }

    /// Gives the texts among these alternatives to the columns among them.
    fn note_literals(&mut self, operands: &[&Expression]) {
        let (mut pending, mut columns, mut texts) = (operands.to_vec(), Vec::new(), Vec::new());
        while let Some(next) = pending.pop() {
            match &*next.unnamed().form {
                Form::Column(name) => columns.push(self.index(name)),
                Form::Text(text) | Form::Word(text) => texts.push(text.clone()),
                form @ (Form::Coalesce(_) | Form::NullIf(..)) => pending.extend(form.operands()),
                Form::Case(branches, otherwise) => pending.extend(branches.iter().map(|[_, it]| it).chain([otherwise])),
                _ => {}
            }
        }
        columns.into_iter().for_each(|column| self.all[column].literals.extend(texts.iter().cloned()));
    }
}

impl Column<'_> {
    fn choose_type(&self) -> Option<Type> {
        let all_literals = |fit: fn(&str) -> bool| self.literals.iter().all(|text| fit(text));
        let is_only = |kind| !self.demands.is_empty() && self.demands.iter().all(|&demand| demand == kind);
        let is_text = self.demands.contains(&Type::Text);
        let Some((natural, observed)) = self.observed.as_ref().and_then(|it| Some((it.natural_type()?, it))) else {
            let of_literals = if all_literals(is_iso_date) { Type::Date } else { Type::Text };
            let of_literals = (!self.literals.is_empty()).then_some(of_literals);
            return of_literals
                .filter(|&it| it == Type::Text && !is_only(Type::Date))
                .or(self.demands.first().copied())
                .or(of_literals);
        };
        let all_values = |fit: fn(&str) -> bool| !observed.cells.is_empty() && observed.values().all(|cell| fit(cell));
        let is_truth = |text: &str| truth(text).is_some();
        Some(match natural {
            // A cell such as `Jan-2018` is text to the source if it is compared with a text of that form.
            Type::Date if !self.demands.contains(&Type::Date) && !all_literals(is_iso_date) => Type::Text,
            _ if is_text && natural != Type::Date => Type::Text,
            Type::Number | Type::Text if is_only(Type::Bool) && all_values(is_truth) => Type::Bool,
            Type::Number if self.demands.is_empty() && !self.literals.is_empty() => {
                let are_measured = matches!(observed.inferred.kind, Ok(Kind::Number { .. }));
                match () {
                    _ if all_values(is_truth) && all_literals(is_truth) => Type::Bool,
                    _ if are_measured || all_values(is_shortest_number) && all_literals(is_shortest_number) => {
                        Type::Number
                    }
                    _ => Type::Text,
                }
            }
            Type::Bool if !all_literals(is_truth) => Type::Text,
            natural => natural,
        })
    }
}

fn absent<T>(name: &str, position: Position, data: &[InferredColumn]) -> Outcome<T> {
    let names = data.iter().map(|column| column.name.as_str());
    let help = match (crate::theory::diagnostic::nearest(&mut 0, name, names, |it| it.len() / 3), position) {
        (Some(nearest), _) => format!("did you mean {}?", quoted(nearest)),
        (None, Position::Text { .. }) => "add the column to the data; if this is text, put it in single quotes".into(),
        (None, _) => "head the column as the data does; one that only names the rules is headed `Rule`".into(),
    };
    refuse(position, format!("the data has no column {}", quoted(name)), help)
}
