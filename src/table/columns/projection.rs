//! Binds one schema's columns, values and classes to another's by name: for an expert inside a mixture, and for a table
//! that was read for another expert.

use std::borrow::Cow;
use std::sync::Arc;

use ndarray::Array2;

use super::table::{Column, Examples, Table, is_same_field};
use crate::table::cells::matching::{counterparts, fold_name, same_columns};
use crate::table::cells::number::Notation;
use crate::table::cells::vocabulary::Vocabulary;
use crate::table::error::SchemaMismatch;
use crate::theory::schema::{Code, Field, InputId, Kind, MISSING, Schema};

impl Table {
    /// This table as `schema` declares it: itself if it has the same inputs, and else its columns and values by name.
    pub fn bind(&self, schema: &Schema) -> Result<Cow<'_, Table>, SchemaMismatch> {
        if self.has_inputs_of(schema) {
            return Ok(Cow::Borrowed(self));
        }
        let projection = Projection::of_inputs(self.schema(), schema.clone().into(), Conversion::lossless)?;
        Ok(Cow::Owned(projection.table(self)))
    }
}

impl Examples {
    /// As [`Table::bind`], with the labels bound to the classes of an output that has the same name.
    pub fn bind(&self, schema: &Schema) -> Result<Cow<'_, Examples>, SchemaMismatch> {
        self.check()?;
        let output = &self.table.schema().output;
        if self.table.has_inputs_of(schema) && is_same_field(output, &schema.output) {
            return Ok(Cow::Borrowed(self));
        } else if fold_name(&output.name) != fold_name(&schema.output.name) {
            return Err(SchemaMismatch::AbsentColumn(schema.output.name.clone()));
        }
        let projection = Projection::of_inputs(self.table.schema(), schema.clone().into(), Conversion::lossless)?;
        let classes = Conversion::lossless(output, &schema.output);
        let classes = classes.ok_or_else(|| SchemaMismatch::OtherType(schema.output.name.clone()))?;
        Ok(Cow::Owned(projection.with_classes(classes).examples(self)))
    }

    /// For a call that cannot fail: what cannot be bound is no evidence.
    pub(crate) fn bind_or_empty(&self, schema: &Schema) -> Cow<'_, Examples> {
        let empty =
            |_| Cow::Owned(Examples { table: Table::empty(schema), labels: Vec::new(), groups: None, weights: None });
        self.bind(schema).unwrap_or_else(empty)
    }
}

/// From an outer schema to an inner one, which has some of its inputs and the same classes.
#[derive(Clone, Debug)]
pub(crate) struct Projection {
    inner: Arc<Schema>,
    /// For each inner input, the outer one.
    inputs: Vec<(InputId, Conversion)>,
    /// For each outer class, the inner code.
    inner_classes: Vec<Code>,
}

/// How an outer column becomes an inner one.
#[derive(Clone, Debug)]
enum Conversion {
    Same,
    /// The inner code for each outer one.
    Codes(Vec<Code>),
    /// Some numbers may mean missing to the inner schema alone.
    MissingCodes,
}

impl Projection {
    pub fn identity(schema: &Arc<Schema>) -> Projection {
        let inputs = schema.inputs_by_id().map(|(input, _)| (input, Conversion::Same)).collect();
        Projection { inner: schema.clone(), inputs, inner_classes: (0..schema.class_count() as Code).collect() }
    }

    /// Nothing if `outer` does not hold what `inner` reads and answers.
    pub fn between(outer: &Schema, inner: &Arc<Schema>) -> Option<Projection> {
        let projection = Projection::of_inputs(outer, inner.clone(), Conversion::between).ok()?;
        let projection = projection.with_classes(Conversion::between(&outer.output, &inner.output)?);
        (projection.inner_classes.len() == inner.class_count()).then_some(projection)
    }

    /// It leaves the classes as they are.
    fn of_inputs(
        outer: &Schema,
        inner: Arc<Schema>,
        conversion: fn(&Field, &Field) -> Option<Conversion>,
    ) -> Result<Projection, SchemaMismatch> {
        let inputs = inner.inputs.iter().zip(same_columns(&outer.inputs, &inner.inputs)).map(|(field, index)| {
            let index = index.ok_or_else(|| SchemaMismatch::AbsentColumn(field.name.clone()))?;
            let conversion = conversion(&outer.inputs[index], field);
            Ok((InputId(index as u32), conversion.ok_or_else(|| SchemaMismatch::OtherType(field.name.clone()))?))
        });
        Ok(Projection { inputs: inputs.collect::<Result<_, _>>()?, ..Projection::identity(&inner) })
    }

    fn with_classes(self, classes: Conversion) -> Projection {
        if let Conversion::Codes(inner_classes) = classes { Projection { inner_classes, ..self } } else { self }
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
        let inner_classes = recode(&self.inner_classes, &next.inner_classes);
        Projection { inner: next.inner.clone(), inputs: inputs.collect(), inner_classes }
    }

    pub fn table(&self, table: &Table) -> Table {
        if let (Some(windows), [_]) = (table.windows(), &self.inputs[..]) {
            return Table::of_windows(self.inner.clone(), windows.clone());
        }
        let inputs = self.inputs.iter().zip(&self.inner.inputs);
        let columns = inputs.map(|((input, conversion), field)| conversion.apply(table.column(*input), &field.kind));
        Table::unchecked(self.inner.clone(), table.rows(), columns)
    }

    pub fn examples(&self, Examples { table, labels, groups, weights }: &Examples) -> Examples {
        Examples {
            table: self.table(table),
            labels: recode(labels, &self.inner_classes),
            groups: groups.clone(),
            weights: weights.clone(),
        }
    }

    /// The outer input behind an inner one, and the inner code for each of its codes if they differ.
    pub fn source(&self, inner: InputId) -> (InputId, Option<&[Code]>) {
        let (outer, conversion) = &self.inputs[inner.index()];
        (*outer, if let Conversion::Codes(codes) = conversion { Some(codes) } else { None })
    }

    /// The outer code for an inner class.
    pub fn class(&self, inner: Code) -> Code {
        self.inner_classes.iter().position(|&class| class == inner).map_or(MISSING, |class| class as Code)
    }

    /// The inner code for an outer class.
    pub fn own_class(&self, class: usize) -> usize {
        usize::from(self.inner_classes[class])
    }

    /// Inner probabilities, in the order of the outer classes.
    pub fn probabilities(&self, inner: Array2<f32>) -> Array2<f32> {
        if self.inner_classes.is_sorted() {
            return inner;
        }
        Array2::from_shape_fn(inner.dim(), |(row, class)| inner[[row, self.own_class(class)]])
    }
}

impl Conversion {
    fn between(outer: &Field, inner: &Field) -> Option<Conversion> {
        match &inner.kind {
            _ if !inner.has_marks_of(outer) => None,
            kind if *kind == outer.kind => Some(Conversion::Same),
            Kind::Bool | Kind::Text => None,
            Kind::Date { missing, .. } => {
                (outer.kind.is_date() && outer.kind.missing_codes() == missing).then_some(Conversion::Same)
            }
            Kind::Number { .. } => matches!(outer.kind, Kind::Number { .. }).then_some(Conversion::MissingCodes),
            Kind::Dna(inner) => {
                matches!(outer.kind, Kind::Dna(outer) if outer.length() == inner.length()).then_some(Conversion::Same)
            }
            Kind::Category(inner) => {
                let (outer, unlisted) = (outer.kind.category()?, inner.open.then_some(inner.values.len()));
                let listed = counterparts(&outer.values, &inner.values).into_iter().map(|index| index.or(unlisted));
                let codes = listed.chain(outer.open.then_some(unlisted)).map(|index| Some(index? as Code));
                codes.collect::<Option<_>>().map(Conversion::Codes)
            }
        }
    }

    /// The same, unless a cell that either lists would end with another code than `inner` reads it as. That happens where
    /// `outer` has merged two values, or has lumped one with its unlisted ones.
    fn lossless(outer: &Field, inner: &Field) -> Option<Conversion> {
        let conversion = Conversion::between(outer, inner)?;
        let Conversion::Codes(codes) = &conversion else { return Some(conversion) };
        let readers = [outer, inner].map(|field| Vocabulary::new(&field.kind));
        let agrees = |cell: &String| match readers.each_ref().map(|reader| reader.code(cell, Notation::LikelyPoint)) {
            [Some(from), Some(to)] if from != MISSING => codes[usize::from(from)] == to,
            _ => true,
        };
        let mut values = outer.kind.category()?.values.iter().chain(&inner.kind.category()?.values);
        values.all(|value| value.all_spellings().all(agrees)).then_some(conversion)
    }

    fn apply(&self, column: &Arc<Column>, inner: &Kind) -> Arc<Column> {
        match (self, &**column) {
            (Conversion::Codes(new), Column::Codes(codes)) => Arc::new(Column::Codes(recode(codes, new))),
            (Conversion::MissingCodes, _) => column.without_missing_codes(inner),
            (Conversion::Same | Conversion::Codes(_), _) => column.clone(),
        }
    }
}

fn recode(codes: &[Code], new: &[Code]) -> Vec<Code> {
    codes.iter().map(|&code| new.get(usize::from(code)).copied().unwrap_or(MISSING)).collect()
}
