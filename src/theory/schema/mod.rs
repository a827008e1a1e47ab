//! The columns that an expert reads and the column that it answers: their names and types.

mod category;
mod date;
mod dna;
mod text;
mod trend;

pub(crate) use category::fold_value;
pub use category::{Category, Value};
#[cfg(feature = "train")]
pub(crate) use date::round_dates;
pub(crate) use date::{DAYS, calendar_date, is_day_number, whole_years};
pub use date::{DateOrder, day_number};
pub use dna::{Bases, Positions};
pub use text::Placement;
pub(crate) use text::{MISSING_MARKS, is_blank};
pub use trend::Trend;

use crate::theory::diagnostic::Span;

/// A category's value or a class, as its index in the declaration. For a bool, 0 is false and 1 is true.
///
/// In an open category, every value that is not listed has the code after the last listed one.
pub type Code = u16;

/// The code of a missing value, and of an answer that an expert does not have.
pub const MISSING: Code = Code::MAX;

/// The words for false, and in the same order those for true.
pub(crate) const BOOLS: [[&str; 5]; 2] = [["false", "no", "n", "f", "0"], ["true", "yes", "y", "t", "1"]];

/// An input's index in [`Schema::inputs`], and its column's index in a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InputId(pub u32);

impl InputId {
    /// From 0, in the order of declaration.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The declared columns.
#[derive(Clone, Debug)]
pub struct Schema {
    /// In the order of declaration.
    pub inputs: Vec<Field>,
    /// A bool or a closed category.
    pub output: Field,
}

impl Schema {
    pub(crate) fn has_dates(&self) -> bool {
        self.inputs.iter().any(|field| field.kind.is_date())
    }

    /// An input's declaration.
    pub fn input(&self, id: InputId) -> &Field {
        &self.inputs[id.index()]
    }

    /// Each input, with its id.
    pub fn inputs_by_id(&self) -> impl Iterator<Item = (InputId, &Field)> {
        (0..).map(InputId).zip(&self.inputs)
    }

    /// The inputs that a learner sees as numbers.
    pub(crate) fn number_inputs(&self) -> impl Iterator<Item = (InputId, &Field)> {
        self.inputs_by_id().filter(|(_, field)| match field.kind {
            Kind::Number { .. } => !field.protected,
            Kind::Bool | Kind::Category(_) | Kind::Dna(_) | Kind::Date { .. } | Kind::Text => false,
        })
    }

    /// Whether some input is increasing or decreasing.
    pub fn has_direction(&self) -> bool {
        self.inputs.iter().any(|field| field.favours.is_some())
    }

    /// Whether some input is increasing, decreasing or protected.
    pub fn is_constrained(&self) -> bool {
        self.inputs.iter().any(|field| field.favours.is_some() || field.protected)
    }

    /// The names of the classes, by code.
    pub fn classes(&self) -> Vec<&str> {
        self.output.kind.value_names()
    }

    /// The class that a user means by `name`: as it is declared, or else in another letter case.
    pub fn class_named(&self, name: &str) -> Result<Code, UnknownClass> {
        let classes = self.classes();
        let exact = classes.iter().position(|class| *class == name);
        let index = exact.or_else(|| classes.iter().position(|class| class.eq_ignore_ascii_case(name)));
        index
            .map(|index| index as Code)
            .ok_or_else(|| UnknownClass { name: name.into(), classes: classes.join("`, `") })
    }

    /// Two for a bool.
    pub fn class_count(&self) -> usize {
        self.classes().len()
    }
}

/// A name that is none of the output's classes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no class `{name}`: the classes are `{classes}`")]
pub struct UnknownClass {
    name: String,
    classes: String,
}

/// One declared column.
#[derive(Clone, Debug)]
pub struct Field {
    /// The column's name in the data.
    pub name: String,
    /// Its type.
    pub kind: Kind,
    /// The cells that mean no value in this column alone, but for a number's or a date's [`Kind::missing_codes`].
    pub missing: Vec<Value>,
    /// Where the name is declared.
    pub span: Span,
    /// For an input that is `increasing` or `decreasing`, that of the two classes whose probability never falls as
    /// the input rises.
    pub favours: Option<Code>,
    /// Whether only the written rules may use it.
    pub protected: bool,
}

impl Field {
    /// A column that has no direction and is not protected.
    pub fn new(name: impl Into<String>, kind: Kind, span: Span) -> Field {
        Field { name: name.into(), kind, missing: Vec::new(), span, favours: None, protected: false }
    }

    /// Whether a learner may use it by itself. It sees any other input only through the written rules.
    pub(crate) fn is_feature(&self) -> bool {
        !self.protected && !matches!(self.kind, Kind::Date { .. } | Kind::Text)
    }

    /// Whether the same cells mean no value in both, but for a number's codes.
    pub(crate) fn has_marks_of(&self, other: &Field) -> bool {
        let covers = |one: &Field, other: &Field| other.missing.iter().all(|mark| one.missing.contains(mark));
        covers(self, other) && covers(other, self)
    }

    /// How a class's probability must move as this input rises, if it has a direction.
    pub fn trend(&self, class: Code) -> Option<Trend> {
        self.favours.map(|favoured| if favoured == class { Trend::Rising } else { Trend::Falling })
    }
}

/// A column's type.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// `missing` lists the numbers that stand for no value.
    Number {
        /// Empty if only an empty cell or a word such as `NA` does.
        missing: Vec<f64>,
    },
    /// True or false.
    Bool,
    /// One of some listed values.
    Category(Category),
    /// A sequence of bases of one length.
    Dna(Positions),
    /// A day of the years 1 to 9999, held as its [`day_number`].
    Date {
        /// How cells such as `01/02/2024` are read, if that is declared.
        order: Option<DateOrder>,
        /// The dates that stand for no value.
        missing: Vec<f64>,
    },
    /// Any text.
    Text,
}

impl Kind {
    /// The declaration of a category.
    pub fn category(&self) -> Option<&Category> {
        match self {
            Kind::Category(category) => Some(category),
            Kind::Number { .. } | Kind::Bool | Kind::Dna(_) | Kind::Date { .. } | Kind::Text => None,
        }
    }

    /// Whether its values can be said to rise: those of a number, a bool, or a category that is ordered or has two.
    pub fn has_order(&self) -> bool {
        let is_ranked = |category: &Category| category.ordered || category.values.len() == 2 && !category.open;
        matches!(self, Kind::Number { .. } | Kind::Bool) || self.category().is_some_and(is_ranked)
    }

    /// Whether it is `date`.
    pub fn is_date(&self) -> bool {
        matches!(self, Kind::Date { .. })
    }

    /// The numbers or dates that stand for no value.
    pub fn missing_codes(&self) -> &[f64] {
        match self {
            Kind::Number { missing } | Kind::Date { missing, .. } => missing,
            Kind::Bool | Kind::Category(_) | Kind::Dna(_) | Kind::Text => &[],
        }
    }

    /// The listed values of a bool or a category, by code. Other kinds have none.
    pub fn value_names(&self) -> Vec<&str> {
        match self {
            Kind::Bool => vec!["false", "true"],
            Kind::Category(category) => category.values.iter().map(|value| &*value.name).collect(),
            Kind::Number { .. } | Kind::Dna(_) | Kind::Date { .. } | Kind::Text => Vec::new(),
        }
    }
}
