//! A row's values in the theory's words: one input's, or those that settle one condition.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use serde_json::{Value, json};

use super::valuation::Valuation;
use super::wording::shortened;
use crate::table::Table;
use crate::theory::schema::{Bases, InputId, Kind, Schema};
use crate::theory::syntax::quoting;
use crate::theory::{
    Condition, ConditionId, Disjunction, Motif, MovingMotif, Node, Number, NumberId, Placements, print,
};

/// The most names whose values one comparison quotes.
const MAX_QUOTED: usize = 6;

/// One input's value in one row.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    /// The input's name.
    pub input: String,
    /// Null where it is missing.
    pub value: Value,
    text: String,
}

impl Fact {
    pub(super) fn new(schema: &Schema, table: &Table, input: InputId, row: usize) -> Fact {
        let field = schema.input(input);
        let name = print::name(&field.name);
        let equals = |value: Value, written: String| (value, format!("{name} = {}", shortened(&written)));
        let (value, text) = match &field.kind {
            _ if table.column(input).is_missing(row) => (Value::Null, format!("{name} is missing")),
            Kind::Number { .. } => equals(json!(table.numbers(input)[row]), print::number(table.numbers(input)[row])),
            Kind::Date { .. } => {
                equals(json!(print::date(table.numbers(input)[row])), print::date(table.numbers(input)[row]))
            }
            Kind::Text => equals(json!(table.texts(input).get(row)), quoting::string(table.texts(input).get(row))),
            Kind::Bool => equals(json!(table.codes(input)[row] == 1), (table.codes(input)[row] == 1).to_string()),
            Kind::Category(category) => match category.values.get(usize::from(table.codes(input)[row])) {
                Some(value) => equals(json!(value.name), value.literal(&value.name)),
                None => (json!({"listed": false}), format!("{name} is none of the listed values")),
            },
            Kind::Dna(positions) => {
                let letters = letters(table, input, row, 0..positions.length());
                equals(json!(letters), format!("\"{letters}\""))
            }
        };
        Fact { input: field.name.clone(), value, text }
    }

    /// Some letters of a sequence that is not missing.
    pub(super) fn of_stretch(
        schema: &Schema,
        table: &Table,
        input: InputId,
        row: usize,
        offsets: Range<usize>,
    ) -> Fact {
        let (field, position) = (schema.input(input), print::position(schema.input(input), offsets.start as u32));
        let letters = letters(table, input, row, offsets);
        Fact {
            input: field.name.clone(),
            text: format!("{position} = \"{}\"", shortened(&letters)),
            value: json!(letters),
        }
    }

    /// The bases under a moving motif at one placement, with each gap as its length. The sequence is not missing.
    pub(super) fn of_placement(
        schema: &Schema,
        (table, row): (&Table, usize),
        input: InputId,
        placements: &Placements,
        placement: usize,
    ) -> Fact {
        let (field, offset) = (schema.input(input), |letter| placements.offset(placement, letter));
        let (mut text, mut first, mut end) = (String::new(), 0, offset(0));
        for block in placements.letters.chunk_by(|letter, next| letter.block == next.block) {
            text += &if offset(first) > end { format!("n{{{}}}", offset(first) - end) } else { String::new() };
            end = offset(first + block.len() - 1) + 1;
            text += &letters(table, input, row, offset(first)..end);
            first += block.len();
        }
        let position = print::position(field, offset(0) as u32);
        Fact { input: field.name.clone(), text: format!("{position} = \"{}\"", shortened(&text)), value: json!(text) }
    }

    /// Where most of a moving motif's letters match.
    pub(super) fn of_best_match(schema: &Schema, table: &Table, motif: &MovingMotif, row: usize) -> Fact {
        if table.column(motif.input).is_missing(row) {
            return Fact::new(schema, table, motif.input, row);
        }
        let (placements, (length, bases)) = (motif.placements(), table.sequences(motif.input));
        let [(_, placement), _] = placements.matches(&bases[row * length..][..length]);
        Fact::of_placement(schema, (table, row), motif.input, &placements, placement)
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

fn letters(table: &Table, input: InputId, row: usize, offsets: Range<usize>) -> String {
    let (length, bases) = table.sequences(input);
    bases[row * length..][offsets].iter().map(|&bases| Bases(bases).letter()).collect()
}

/// A computed number, without the noise in its last digits.
fn rounded(number: f64) -> f64 {
    format!("{number:.9e}").parse().unwrap_or(number)
}

impl Valuation<'_> {
    pub(super) fn fact(&self, input: InputId) -> Fact {
        Fact::new(self.theory.schema(), self.table, input, self.row)
    }

    /// The values that a condition tests directly.
    pub(super) fn tested_values(&self, id: ConditionId) -> String {
        match &self.theory[id] {
            _ if let Some([count, all]) = self.theory.whole_match(id) => match self.truth(id) {
                Some(true) => self.named_values(&[count]),
                _ if self.theory.inputs_read(count.into()).any(|it| self.table.column(it).is_missing(self.row)) => {
                    self.named_values(&[count])
                }
                _ => {
                    let [found, all] = [count, all].map(|it| self.number_text(it));
                    format!("{found} of {all} letters at best, from {}", self.named_values(&[count]))
                }
            },
            &Condition::Compare { left, right, .. } => self.compared_values(left, right),
            condition if let Some(motif) = condition.motif() => self.stretch(motif),
            &Condition::Any(_, Disjunction::Numbers(subject)) => self.named_values(&[subject]),
            Condition::Chosen(_) => {
                let decision = self.theory.decision();
                let deciding = decision.choices.iter().find(|choice| self.truth(choice.condition) != Some(false));
                match deciding.map_or(Some(decision.default), |it| self.truth(it.condition).map(|_| Some(it.class))) {
                    Some(Some(class)) => {
                        format!("the answer is {}", shortened(self.theory.schema().classes()[usize::from(class)]))
                    }
                    Some(None) => "there is no answer".to_owned(),
                    None => String::new(),
                }
            }
            _ => {
                let facts = self.theory.inputs_read(Node::Condition(id)).map(|input| self.fact(input).text);
                facts.collect::<Vec<_>>().join(", ")
            }
        }
    }

    /// The part of the row's sequence that a motif covers.
    fn stretch(&self, Motif { input, start, end }: Motif) -> String {
        if self.table.column(input).is_missing(self.row) {
            return self.fact(input).text;
        }
        Fact::of_stretch(self.theory.schema(), self.table, input, self.row, start as usize..end as usize).text
    }

    fn compared_values(&self, left: NumberId, right: NumberId) -> String {
        let named = self.named_values(&[left, right]);
        let is_plain = |id| matches!(self.theory[id], Number::Constant(_) | Number::Input(_) | Number::Formula(_));
        let text = |value| self.theory.print_value(left, value);
        let sides = match (self.number(left), self.number(right)) {
            _ if is_plain(left) && is_plain(right) => return named,
            (Some(left), Some(right)) => {
                let symbol = ["<", "=", ">"][usize::from(left >= right) + usize::from(left > right)];
                let shown = if rounded(left) == rounded(right) && left != right { |exact| exact } else { rounded };
                format!("{} {symbol} {}", text(shown(left)), text(shown(right)))
            }
            _ => format!("{} against {}", self.number_text(left), self.number_text(right)),
        };
        if named.is_empty() { sides } else { format!("{sides}, from {named}") }
    }

    fn number_text(&self, id: NumberId) -> String {
        match (self.number(id), &self.theory[id]) {
            (Some(number), _) => self.theory.print_value(id, rounded(number)),
            (None, Number::Count(members, _)) => {
                let having = |truth| members.iter().filter(|&&member| self.truth(member) == truth).count();
                format!("{} to {}", having(Some(true)), members.len() - having(Some(false)))
            }
            (None, Number::Matches(motif)) => {
                let (length, bases) = self.table.sequences(motif.input);
                let [(fewest, _), (most, _)] = motif.placements().matches(&bases[self.row * length..][..length]);
                format!("{fewest} to {most}")
            }
            (None, _) => "unknown".to_owned(),
        }
    }

    /// The first few inputs, `let`s and stretches of sequence that these numbers are made of.
    fn named_values(&self, numbers: &[NumberId]) -> String {
        let mut pending: Vec<Node> = numbers.iter().rev().copied().map(Node::Number).collect();
        let (mut seen, mut quoted) = (HashSet::new(), Vec::new());
        while let Some(node) = pending.pop() {
            let Node::Number(id) = node else { continue };
            let text = match &self.theory[id] {
                Number::Input(input) => Some(self.fact(*input).text),
                Number::Formula(_) if self.is_unknown(node) => Some(format!("{} is unknown", self.theory.print(node))),
                Number::Formula(_) => Some(format!("{} = {}", self.theory.print(node), self.number_text(id))),
                Number::Count(_, motif) => motif.map(|motif| self.stretch(motif)),
                Number::Matches(motif) => {
                    Some(Fact::of_best_match(self.theory.schema(), self.table, motif, self.row).text)
                }
                _ => None,
            };
            if text.as_ref().is_some_and(|text| quoted.contains(text)) || !seen.insert(id) {
                continue;
            }
            if text.is_some() && quoted.len() == MAX_QUOTED {
                quoted.push("...".to_owned());
                break;
            }
            quoted.extend(text);
            pending.extend(self.grounds(node).into_iter().rev());
        }
        quoted.join(", ")
    }
}
