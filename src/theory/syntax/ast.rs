//! A theory as it is written, before names and types mean anything. Every part has its span.

use super::Comparison;
use crate::theory::diagnostic::Span;
use crate::theory::schema::DateOrder;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ast {
    pub statements: Vec<Statement>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    /// With the full stop.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Input {
        names: Vec<Name>,
        kind: TypeName,
        constraints: Vec<(Constraint, Span)>,
    },
    Output {
        name: Name,
        kind: TypeName,
        default: Option<ValueToken>,
    },
    Rule(Clause),
    DecisionList(Box<DecisionList>),
    /// `let watched = {NV, FL}`
    Set {
        name: Name,
        members: Vec<ValueToken>,
    },
    Let {
        name: Name,
        definition: Expression,
    },
    Test {
        name: String,
        given: Vec<(Name, ValueToken)>,
        expectation: Expression,
    },
    Goal(Box<GoalStatement>),
    /// It does not parse. The names that it may have been meant to define raise no further errors.
    Broken {
        defines: Vec<Name>,
        may_be_output: bool,
    },
}

/// A word after an input's type, which limits what may be learnt from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    Increasing,
    Decreasing,
    Protected,
}

impl Constraint {
    pub const ALL: [Constraint; 3] = [Constraint::Increasing, Constraint::Decreasing, Constraint::Protected];

    pub fn word(self) -> &'static str {
        match self {
            Constraint::Increasing => "increasing",
            Constraint::Decreasing => "decreasing",
            Constraint::Protected => "protected",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub fixed: bool,
    /// The `not` of an exception or a veto.
    pub negation: Option<Span>,
    pub consequent: Name,
    pub class: Option<ValueToken>,
    pub body: Expression,
    /// The text after `because`.
    pub because: Option<Box<ValueToken>>,
}

/// `y = if c then a else if d then b else e`
#[derive(Clone, Debug, PartialEq)]
pub struct DecisionList {
    pub output: Name,
    /// The last is the `else`, and alone has no condition.
    pub branches: Vec<Branch>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    pub condition: Option<Expression>,
    pub class: ValueToken,
    pub because: Option<ValueToken>,
    /// From its `if`, or the last `else`.
    pub span: Span,
}

/// `goal recall sick >= 0.98`. The checker says which kinds there are, and which comparison each takes.
#[derive(Clone, Debug, PartialEq)]
pub struct GoalStatement {
    pub kind: Name,
    pub class: ValueToken,
    pub comparison: Comparison,
    pub operator: Span,
    pub amount: ValueToken,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    /// Without backticks, in Unicode's composed form.
    pub text: String,
    pub backticked: bool,
    pub span: Span,
}

/// A literal, or a name that stands for one of a category's values.
#[derive(Clone, Debug, PartialEq)]
pub struct ValueToken {
    /// A number in its shortest form, or text without its quotes and in Unicode's composed form.
    pub text: String,
    pub form: Form,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Name,
    String,
    Number(f64),
    /// With its day number, unless there is no such date.
    Date(Option<f64>),
    Truth(bool),
}

#[derive(Clone, Debug, PartialEq)]
pub struct TypeName {
    pub kind: TypeKind,
    /// The values after `missing`.
    pub missing: Vec<ValueToken>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    Number,
    Bool,
    Text,
    Date(Option<DateOrder>),
    /// Each value is followed by its other spellings. `open` is the span of the `..`.
    Category {
        values: Vec<Vec<ValueToken>>,
        open: Option<Span>,
        ordered: bool,
    },
    Dna {
        first: ValueToken,
        last: ValueToken,
    },
}

/// A condition or a number.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
    /// The operator between it and the operand before it.
    pub operator: Option<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExpressionKind {
    Or(Vec<Expression>),
    And(Vec<Expression>),
    Not(Box<Expression>),
    Compare {
        first: Box<Expression>,
        rest: Vec<(Comparison, Expression)>,
    },
    /// Operators of one precedence: `+` and `-`, or `*` and `/`.
    Chain {
        first: Box<Expression>,
        rest: Vec<(Operator, Expression)>,
    },
    In {
        subject: Box<Expression>,
        negated: bool,
        members: Members,
    },
    Power {
        base: Box<Expression>,
        exponent: Box<Expression>,
    },
    /// Each branch is a condition and its number.
    If {
        branches: Vec<[Expression; 2]>,
        otherwise: Box<Expression>,
    },
    Negative(Box<Expression>),
    Group(Box<Expression>),
    Call {
        function: Name,
        arguments: Vec<Expression>,
    },
    Position {
        sequence: Name,
        /// One position, or the two ends of a range.
        position: Vec<ValueToken>,
    },
    Name(Name),
    Literal(ValueToken),
}

/// What follows `in`.
#[derive(Clone, Debug, PartialEq)]
pub enum Members {
    Listed(Vec<ValueToken>),
    Named(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Expression {
    /// The expression without the brackets round it.
    pub fn ungrouped(&self) -> &Expression {
        match &self.kind {
            ExpressionKind::Group(inner) => inner.ungrouped(),
            _ => self,
        }
    }
}
