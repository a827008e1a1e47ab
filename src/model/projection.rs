//! How an expert inside a mixture reads the mixture's columns and classes through its own declarations.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::Array2;

use crate::schema::{Code, Field, InputId, Kind, MISSING, Schema, Value};
use crate::table::{Column, Examples, Table, fold_value, same_columns};

/// From an outer schema to an inner one, which has some of its inputs and the same classes.
#[derive(Clone, Debug)]
pub(crate) struct Projection {
    /// For each inner input, the outer one.
    inputs: Vec<(InputId, Conversion)>,
    /// For each outer class, the inner code.
    own_classes: Vec<Code>,
}

/// How an outer column becomes an inner one.
#[derive(Clone, Debug)]
enum Conversion {
    Same,
    /// The inner code for each outer one.
    Codes(Vec<Code>),
    /// Numbers that mean missing to the inner schema alone.
    Marks(Vec<f64>),
}

impl Projection {
    pub fn identity(schema: &Schema) -> Projection {
        let inputs = schema.inputs_by_id().map(|(input, _)| (input, Conversion::Same));
        Projection { inputs: inputs.collect(), own_classes: (0..schema.class_count() as Code).collect() }
    }

    /// Nothing if `outer` does not hold what `inner` reads and answers.
    pub fn between(outer: &Schema, inner: &Schema) -> Option<Projection> {
        let inputs = inner.inputs.iter().zip(same_columns(&outer.inputs, &inner.inputs));
        let inputs = inputs
            .map(|(field, index)| Some((InputId(index? as u32), Conversion::between(&outer.inputs[index?], field)?)));
        let own_classes = match Conversion::between(&outer.output, &inner.output)? {
            Conversion::Codes(codes) => codes,
            _ => (0..inner.class_count() as Code).collect(),
        };
        let is_whole = own_classes.len() == inner.class_count();
        Some(Projection { inputs: inputs.collect::<Option<_>>()?, own_classes }).filter(|_| is_whole)
    }

    /// This projection, and then one that starts where it ends.
    pub fn then(&self, next: &Projection) -> Projection {
        let inputs = next.inputs.iter().map(|(middle, second)| {
            let (outer, first) = &self.inputs[middle.index()];
            let conversion = match (first, second) {
                (Conversion::Codes(first), Conversion::Codes(second)) => Conversion::Codes(recode(first, second)),
                (only, Conversion::Same) | (_, only) => only.clone(),
            };
            (*outer, conversion)
        });
        Projection { inputs: inputs.collect(), own_classes: recode(&self.own_classes, &next.own_classes) }
    }

    pub fn table(&self, table: &Table) -> Table {
        Table::new(table.rows(), self.inputs.iter().map(|(input, conversion)| conversion.apply(table.column(*input))))
    }

    pub fn examples(&self, Examples { table, labels, groups }: &Examples) -> Examples {
        Examples { table: self.table(table), labels: recode(labels, &self.own_classes), groups: groups.clone() }
    }

    /// The outer input behind an inner one, and the inner code for each of its codes if they differ.
    pub fn source(&self, own: InputId) -> (InputId, Option<&[Code]>) {
        let (outer, conversion) = &self.inputs[own.index()];
        (*outer, if let Conversion::Codes(codes) = conversion { Some(codes) } else { None })
    }

    /// The outer code for an inner class.
    pub fn class(&self, own: Code) -> Code {
        self.own_classes.iter().position(|&class| class == own).map_or(MISSING, |class| class as Code)
    }

    /// The inner code for an outer class.
    pub fn own_class(&self, class: usize) -> usize {
        usize::from(self.own_classes[class])
    }

    /// Inner probabilities, in the order of the outer classes.
    pub fn probabilities(&self, own: Array2<f32>) -> Array2<f32> {
        if self.own_classes.is_sorted() {
            return own;
        }
        Array2::from_shape_fn(own.dim(), |(row, class)| own[[row, self.own_class(class)]])
    }
}

impl Conversion {
    fn between(outer: &Field, own: &Field) -> Option<Conversion> {
        match (&outer.kind, &own.kind) {
            (outer, own) if outer == own => Some(Conversion::Same),
            (Kind::Dna(outer), Kind::Dna(own)) => (outer.length() == own.length()).then_some(Conversion::Same),
            (Kind::Number { .. }, Kind::Number { missing }) => Some(Conversion::Marks(missing.clone())),
            (Kind::Category(outer), Kind::Category(own)) => {
                let unlisted = own.open.then_some(own.values.len());
                let listed = counterparts(&outer.values, &own.values).into_iter().map(|place| place.or(unlisted));
                let codes = listed.chain(outer.open.then_some(unlisted)).map(|place| Some(place? as Code));
                codes.collect::<Option<_>>().map(Conversion::Codes)
            }
            _ => None,
        }
    }

    fn apply(&self, column: &Arc<Column>) -> Arc<Column> {
        match (self, &**column) {
            (Conversion::Codes(own), Column::Codes(codes)) => Arc::new(Column::Codes(recode(codes, own))),
            (Conversion::Marks(marks), Column::Numbers(numbers)) => {
                let unmarked = numbers.iter().map(|number| if marks.contains(number) { f64::NAN } else { *number });
                Arc::new(Column::Numbers(unmarked.collect()))
            }
            _ => column.clone(),
        }
    }
}

fn recode(codes: &[Code], new: &[Code]) -> Vec<Code> {
    codes.iter().map(|&code| new.get(usize::from(code)).copied().unwrap_or(MISSING)).collect()
}

/// For each of `values`, the one of `others` with which it shares a spelling: exactly, or else in another letter case.
pub(super) fn counterparts(values: &[Value], others: &[Value]) -> Vec<Option<usize>> {
    let (mut exact, mut loose) = (HashMap::new(), HashMap::new());
    for (place, other) in others.iter().enumerate() {
        exact.extend(spellings(other).map(|spelling| (spelling, place)));
        loose.extend(spellings(other).map(|spelling| (fold_value(spelling), place)));
    }
    let exact_place = |value| spellings(value).find_map(|spelling| exact.get(spelling).copied());
    for spelling in values.iter().filter(|value| exact_place(value).is_some()).flat_map(spellings) {
        loose.remove(&fold_value(spelling));
    }
    let loose_place = |value| spellings(value).find_map(|spelling| loose.get(&fold_value(spelling)).copied());
    values.iter().map(|value| exact_place(value).or_else(|| loose_place(value))).collect()
}

pub(super) fn spellings(value: &Value) -> impl Iterator<Item = &String> {
    std::iter::once(&value.name).chain(&value.spellings)
}
