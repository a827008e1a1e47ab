//! What both readers give: branches, of which the first that holds decides, and expressions that mean what they do in
//! SQL. Columns have no types yet.

use std::sync::Arc;

use super::error::{Outcome, Position, refuse};
use super::pattern::Pattern;
use crate::theory::{Arithmetic, Comparison, Function};

/// Nodes in one expression, with each name written out.
pub const MAX_SIZE: usize = 200_000;

const MAX_DEPTH: usize = 500;

pub struct Rules {
    /// What the source calls its answer.
    pub output: Option<String>,
    pub branches: Vec<Branch>,
    /// Comments on the whole.
    pub comments: Vec<String>,
}

#[derive(Clone)]
pub struct Branch {
    /// All must be true, so the last resort has none.
    pub conditions: Vec<Expression>,
    /// A literal.
    pub answer: Expression,
    /// What the source calls it.
    pub name: Option<String>,
    pub because: Option<String>,
    pub comments: Vec<String>,
}

#[derive(Clone)]
pub struct Expression {
    pub form: Arc<Form>,
    pub position: Position,
    size: usize,
    depth: usize,
}

pub enum Form {
    Null,
    Truth(bool),
    Number(f64),
    Text(String),
    /// Text without quotes that may be a test in some other notation, and so must be a value that the data has.
    Word(String),
    /// As `2018-02-01`.
    Date(String),
    Column(String),
    /// A column that the query computes.
    Named(String, Expression),
    Not(Expression),
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Compare(Expression, Comparison, Expression),
    In(Expression, Vec<Expression>),
    Like(Expression, Pattern),
    IsNull(Expression),
    IsTrue(Expression),
    Arithmetic(Expression, Arithmetic, Expression),
    Apply(Function, Expression),
    /// The least or the greatest of those that are not NULL.
    Extreme(Arithmetic, Vec<Expression>),
    Coalesce(Vec<Expression>),
    NullIf(Expression, Expression),
    Case(Vec<[Expression; 2]>, Expression),
    /// A number, or a truth as 1 or 0.
    AsNumber(Expression),
    Reshape(Reshape, Expression),
    AsDate(Expression),
    /// The language's function of this name, from a date to a number.
    DatePart(&'static str, Expression),
    /// A date, so many days later.
    AddDays(Expression, f64),
}

/// A function from text to text.
#[derive(Clone, Copy, PartialEq)]
pub enum Reshape {
    Upper,
    Lower,
    /// So many characters from the start.
    Left(usize),
}

impl Reshape {
    pub fn apply(self, text: &str) -> String {
        match self {
            Reshape::Upper => text.to_uppercase(),
            Reshape::Lower => text.to_lowercase(),
            Reshape::Left(length) => text.chars().take(length).collect(),
        }
    }
}

impl Form {
    pub fn at(self, position: Position) -> Outcome<Expression> {
        let operands = self.operands();
        let size = 1 + operands.iter().map(|operand| operand.size).sum::<usize>();
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        if size > MAX_SIZE || depth > MAX_DEPTH {
            return too_large(position);
        }
        Ok(Expression { form: Arc::new(self), position, size, depth })
    }

    /// Whether it tests its operands.
    pub fn is_condition(&self) -> bool {
        use Form::*;
        matches!(self, Not(_) | All(_) | Any(_) | Compare(..) | In(..) | Like(..) | IsNull(_) | IsTrue(_))
    }

    pub fn operands(&self) -> Vec<&Expression> {
        use Form::*;
        match self {
            Null | Truth(_) | Number(_) | Text(_) | Word(_) | Date(_) | Column(_) => Vec::new(),
            Named(_, only) | Not(only) | Like(only, _) | IsNull(only) | IsTrue(only) | Apply(_, only) => vec![only],
            AsNumber(only) | Reshape(_, only) | AsDate(only) | DatePart(_, only) | AddDays(only, _) => vec![only],
            Compare(left, _, right) | Arithmetic(left, _, right) | NullIf(left, right) => vec![left, right],
            All(all) | Any(all) | Extreme(_, all) | Coalesce(all) => all.iter().collect(),
            In(subject, members) => std::iter::once(subject).chain(members).collect(),
            Case(branches, otherwise) => branches.iter().flatten().chain([otherwise]).collect(),
        }
    }
}

pub fn too_large<T>(position: Position) -> Outcome<T> {
    refuse(
        position,
        "this expression is too large, or too deeply nested",
        "compute a part of it as a column of the data",
    )
}

impl Expression {
    /// Without the names that the query gives it.
    pub fn unnamed(&self) -> &Expression {
        if let Form::Named(_, inner) = &*self.form { inner.unnamed() } else { self }
    }

    /// Itself and all within it, from left to right.
    pub fn visit<'a>(&'a self, see: &mut impl FnMut(&'a Expression)) {
        see(self);
        self.form.operands().into_iter().for_each(|operand| operand.visit(see));
    }
}

impl Rules {
    pub fn conditions(&self) -> impl Iterator<Item = &Expression> {
        self.branches.iter().flat_map(|branch| &branch.conditions)
    }

    /// Each mention of a column.
    pub fn columns(&self) -> Vec<(&str, Position)> {
        let mut columns = Vec::new();
        for condition in self.conditions() {
            condition.visit(&mut |part| {
                if let Form::Column(name) = &*part.form {
                    columns.push((name.as_str(), part.position));
                }
            });
        }
        columns
    }
}

/// Whether a text has the form of `2018-02-01`.
pub fn is_iso_date(text: &str) -> bool {
    let fits = |(byte, model): (u8, &u8)| if *model == b'-' { byte == b'-' } else { byte.is_ascii_digit() };
    text.len() == 10 && text.bytes().zip(b"0000-00-00").all(fits)
}
