//! A mixture's experts, each of which sees the mixture's table through its own declarations.

use std::sync::Arc;

use ndarray::Array2;

use super::merge::counterparts;
use crate::model::{Expert, most_probable};
use crate::schema::{Code, Field, InputId, Kind, MISSING, Schema};
use crate::table::{Column, Examples, Table, same_columns};
use crate::theory::Theory;

#[derive(Clone, Debug)]
pub struct Panel {
    pub(crate) declarations: Arc<Theory>,
    pub(crate) members: Vec<Member>,
}

/// The rows that a veto or a fixed rule decides. Both lists have [`MISSING`] on the others.
pub(crate) struct Guaranteed {
    pub answers: Vec<Code>,
    /// The first expert that decides the row.
    pub members: Vec<Code>,
}

impl Panel {
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    pub fn schema(&self) -> &Schema {
        self.declarations.schema()
    }

    pub(crate) fn guaranteed(&self, table: &Table) -> Option<Guaranteed> {
        let mut all: Option<Guaranteed> = None;
        for (member, index) in self.members.iter().zip(0..) {
            let Some(own) = member.expert.guaranteed(&member.view(table)) else { continue };
            let none = || vec![MISSING; table.rows()];
            let all = all.get_or_insert_with(|| Guaranteed { answers: none(), members: none() });
            for (row, answer) in own.into_iter().enumerate() {
                if answer != MISSING && all.answers[row] == MISSING {
                    (all.answers[row], all.members[row]) = (member.class(answer), index);
                }
            }
        }
        all
    }
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub expert: Expert,
    /// A row for each of the expert's answers, then one for no answer: the probabilities that stand in for it.
    pub(crate) calibration: Option<Array2<f32>>,
    inputs: Vec<(InputId, Conversion)>,
    /// For each of the mixture's classes, the expert's own code.
    own_classes: Vec<Code>,
}

/// How one of the mixture's columns becomes one of an expert's.
#[derive(Clone, Debug)]
enum Conversion {
    Same,
    /// The expert's code for each of the mixture's.
    Codes(Vec<Code>),
    /// Numbers that mean missing to this expert alone.
    Marks(Vec<f64>),
}

impl Conversion {
    fn between(shared: &Field, own: &Field) -> Option<Conversion> {
        match (&shared.kind, &own.kind) {
            (shared, own) if shared == own => Some(Conversion::Same),
            (Kind::Dna(shared), Kind::Dna(own)) => (shared.length() == own.length()).then_some(Conversion::Same),
            (Kind::Number { .. }, Kind::Number { missing }) => Some(Conversion::Marks(missing.clone())),
            (Kind::Category(shared), Kind::Category(own)) => {
                let unlisted = own.open.then_some(own.values.len());
                let listed = counterparts(&shared.values, &own.values).into_iter().map(|place| place.or(unlisted));
                let codes = listed.chain(shared.open.then_some(unlisted)).map(|place| Some(place? as Code));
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

impl Member {
    /// Nothing if `shared` does not hold what the expert reads and answers.
    pub(crate) fn new(name: String, expert: Expert, shared: &Schema) -> Option<Member> {
        let own = expert.schema();
        let inputs =
            own.inputs.iter().zip(same_columns(&shared.inputs, &own.inputs)).map(|(field, place)| {
                Some((InputId(place? as u32), Conversion::between(&shared.inputs[place?], field)?))
            });
        let inputs = inputs.collect::<Option<_>>()?;
        let own_classes = match Conversion::between(&shared.output, &own.output)? {
            Conversion::Codes(codes) => codes,
            _ => (0..own.class_count() as Code).collect(),
        };
        (own_classes.len() == own.class_count()).then_some(Member {
            name,
            expert,
            calibration: None,
            inputs,
            own_classes,
        })
    }

    /// The mixture's table, as the expert declares it.
    pub fn view(&self, table: &Table) -> Table {
        Table::new(table.rows(), self.inputs.iter().map(|(input, conversion)| conversion.apply(table.column(*input))))
    }

    /// The mixture's input behind one of the expert's, and the expert's code for each of its codes if they differ.
    pub(crate) fn source(&self, own: InputId) -> (InputId, Option<&[Code]>) {
        let (shared, conversion) = &self.inputs[own.index()];
        (*shared, if let Conversion::Codes(codes) = conversion { Some(codes) } else { None })
    }

    pub(crate) fn view_examples(&self, examples: &Examples) -> Examples {
        Examples {
            table: self.view(&examples.table),
            labels: recode(&examples.labels, &self.own_classes),
            groups: examples.groups.clone(),
        }
    }

    /// The mixture's code for one of the expert's classes.
    pub fn class(&self, own: Code) -> Code {
        self.own_classes.iter().position(|&class| class == own).map_or(MISSING, |class| class as Code)
    }

    /// The expert's code for one of the mixture's classes.
    pub(crate) fn own_class(&self, class: usize) -> usize {
        usize::from(self.own_classes[class])
    }

    /// The expert's probabilities on the mixture's table, for the mixture's classes.
    pub(crate) fn opinion(&self, table: &Table) -> Array2<f32> {
        self.as_opinion(self.expert.probabilities(&self.view(table)))
    }

    /// The expert's own probabilities, calibrated and in the order of the mixture's classes.
    pub(super) fn as_opinion(&self, mut own: Array2<f32>) -> Array2<f32> {
        if let Some(calibration) = &self.calibration {
            own = calibrate(&own, calibration);
        }
        if self.own_classes.is_sorted() {
            return own;
        }
        Array2::from_shape_fn(own.dim(), |(row, class)| own[[row, self.own_class(class)]])
    }
}

/// Replaces each row by the table's row for its answer.
pub(crate) fn calibrate(probabilities: &Array2<f32>, table: &Array2<f32>) -> Array2<f32> {
    let answers = most_probable(probabilities);
    Array2::from_shape_fn(probabilities.dim(), |(row, class)| {
        table[[usize::from(answers[row]).min(table.nrows() - 1), class]]
    })
}

/// For each answer and then for no answer, the share of each class among its rows.
///
/// Each answer starts with one row that bears it out and one that is spread over the classes as `prior` is.
pub(crate) fn confusion_table(answers: &[Code], labels: &[Code], prior: &[f32]) -> Array2<f32> {
    let classes = prior.len();
    let mut table =
        Array2::from_shape_fn((classes + 1, classes), |(answer, class)| prior[class] + f32::from(answer == class));
    for (&answer, &label) in answers.iter().zip(labels) {
        table[[usize::from(answer).min(classes), usize::from(label)]] += 1.0;
    }
    for mut row in table.rows_mut() {
        row /= row.sum();
    }
    table
}
