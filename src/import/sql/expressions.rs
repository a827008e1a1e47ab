//! Converts the parser's operators, literals and names, and refuses those that a theory cannot say.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use sqlparser::ast::{BinaryOperator, DateTimeField, Expr, Ident, InTarget, Interval, Spanned, UnaryOperator, Value};

use super::position;
use super::query::Selected;
use crate::import::error::{Outcome, Position, quoted, refuse};
use crate::import::expression::{Expression, Form};
use crate::import::pattern::Pattern;
use crate::theory::{Arithmetic, Comparison, Function};

/// The columns that an expression can name, besides those of the data.
#[derive(Clone, Default)]
pub struct Scope<'a> {
    /// By the query's `FROM`.
    computed: Rc<[Selected<'a>]>,
    /// Earlier in the same `SELECT`.
    earlier: Option<Rc<(Selected<'a>, Scope<'a>)>>,
    /// What each name in lower case has been converted to, so that a computed column is converted once.
    converted: Rc<RefCell<HashMap<String, Expression>>>,
    /// The table that each name has been qualified by.
    tables: Rc<RefCell<HashMap<String, String>>>,
}

pub fn start(expression: &Expr) -> Position {
    match expression {
        Expr::BinaryOp { left: first, .. } | Expr::RLike { expr: first, .. } => start(first),
        Expr::Case { case_token, .. } => position(case_token.0.span.start),
        _ => position(expression.span().start),
    }
}

pub fn untranslatable<T>(expression: &Expr, help: &str) -> Outcome<T> {
    refuse(start(expression), format!("{} cannot be translated", quoted(expression)), help)
}

pub const AS_COLUMN: &str = "compute it as a column of the data, and name that column here";

impl<'a> Scope<'a> {
    pub fn new(computed: Vec<Selected<'a>>) -> Scope<'a> {
        Scope { computed: computed.into(), ..Scope::default() }
    }

    pub fn beside(&self, column: Selected<'a>) -> Scope<'a> {
        Scope { earlier: Some(Rc::new((column, self.clone()))), ..self.clone() }
    }

    pub fn all_computed(&self) -> &[Selected<'a>] {
        &self.computed
    }

    pub fn computed(&self, name: &Ident) -> Option<&Selected<'a>> {
        self.computed.iter().find(|column| is_called(column, name))
    }

    fn name(&self, table: Option<&Ident>, name: &Ident) -> Outcome<Expression> {
        let (at, key) = (position(table.unwrap_or(name).span.start), name.value.to_lowercase());
        if let Some(table) = table.map(|table| table.value.to_lowercase())
            && *self.tables.borrow_mut().entry(key.clone()).or_insert(table.clone()) != table
        {
            let message = format!("{} is taken from two tables, and a theory reads one", quoted(&name.value));
            return refuse(at, message, "give the two columns different names, here and in the data");
        } else if let Some(converted) = self.converted.borrow().get(&key) {
            return Ok(converted.clone());
        }
        let earlier = std::iter::successors(self.earlier.as_deref(), |(_, scope)| scope.earlier.as_deref());
        let earlier = earlier.map(|(column, _)| column).find(|column| table.is_none() && is_called(column, name));
        let Some(column) = self.computed(name).or(earlier) else { return Form::Column(name.value.clone()).at(at) };
        let definition = column.convert()?;
        let mut is_of_itself = false;
        definition.visit(&mut |part| {
            is_of_itself |= matches!(&*part.form, Form::Column(inner) if inner.eq_ignore_ascii_case(&name.value));
        });
        // Beside `2 * x AS x`, the name is still the table's column.
        if is_of_itself && self.computed(name).is_none() {
            return Form::Column(name.value.clone()).at(at);
        }
        let named = Form::Named(name.value.clone(), definition).at(at)?;
        self.converted.borrow_mut().insert(key, named.clone());
        Ok(named)
    }

    pub fn convert_all<'e>(&self, all: impl IntoIterator<Item = &'e Expr>) -> Outcome<Vec<Expression>> {
        all.into_iter().map(|each| self.convert(each)).collect()
    }

    pub fn convert(&self, whole: &Expr) -> Outcome<Expression> {
        let of = |inner: &Expr| self.convert(inner);
        let is = |inner: &Expr, truth: bool| negated_if(!truth, of(inner)?).and_then(|it| around(it, Form::IsTrue));
        match whole {
            Expr::Nested(inner) | Expr::UnaryOp { op: UnaryOperator::Plus, expr: inner } => of(inner),
            Expr::Identifier(name) if is_the_clock(name) => untranslatable(whole, super::functions::NO_CLOCK),
            Expr::Identifier(name) if !name.value.starts_with(['@', '#']) => self.name(None, name),
            Expr::CompoundIdentifier(path) if let [.., table, name] = &path[..] => self.name(Some(table), name),
            Expr::Value(value) => literal(&value.value, whole)?.at(start(whole)),
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => negated_if(true, of(expr)?),
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => around(of(expr)?, |inner| match *inner.form {
                Form::Number(number) => Form::Number(0.0 - number),
                _ => Form::Apply(Function::Negate, inner),
            }),
            Expr::BinaryOp { left, op, right } => self.operation(left, op, right, whole),
            Expr::IsTrue(inner) | Expr::IsFalse(inner) => is(inner, matches!(whole, Expr::IsTrue(_))),
            Expr::IsNotTrue(inner) | Expr::IsNotFalse(inner) => {
                negated_if(true, is(inner, matches!(whole, Expr::IsNotTrue(_)))?)
            }
            Expr::IsNull(inner) | Expr::IsUnknown(inner) => around(of(inner)?, Form::IsNull),
            Expr::IsNotNull(inner) | Expr::IsNotUnknown(inner) => negated_if(true, around(of(inner)?, Form::IsNull)?),
            Expr::IsDistinctFrom(left, right) => negated_if(true, are_alike(of(left)?, of(right)?)?),
            Expr::IsNotDistinctFrom(left, right) => are_alike(of(left)?, of(right)?),
            Expr::In { expr, target: InTarget::List(members), negated, .. } => {
                let (subject, members) = (of(expr)?, self.convert_all(members)?);
                negated_if(*negated, around(subject, |subject| Form::In(subject, members))?)
            }
            Expr::Between { expr, negated, low, high } => {
                let subject = of(expr)?;
                let bound = |comparison, end| compare(subject.clone(), comparison, of(end)?);
                let bounds = vec![bound(Comparison::AtLeast, low)?, bound(Comparison::AtMost, high)?];
                negated_if(*negated, Form::All(bounds).at(subject.position)?)
            }
            Expr::Like { negated, any: false, expr, pattern, escape_char }
            | Expr::ILike { negated, any: false, expr, pattern, escape_char } => {
                let pattern = self.pattern(pattern, escape_char.as_deref(), matches!(whole, Expr::ILike { .. }))?;
                negated_if(*negated, around(of(expr)?, |subject| Form::Like(subject, pattern))?)
            }
            Expr::Case { operand, conditions, else_result, end_token, .. } => {
                let (subject, mut branches) = (operand.as_deref().map(of).transpose()?, Vec::new());
                for branch in conditions {
                    let condition = match &subject {
                        Some(subject) => compare(subject.clone(), Comparison::Equal, of(&branch.condition)?)?,
                        None => of(&branch.condition)?,
                    };
                    branches.push([condition, of(&branch.result)?]);
                }
                let null = || Form::Null.at(position(end_token.0.span.start));
                Form::Case(branches, else_result.as_deref().map_or_else(null, of)?).at(start(whole))
            }
            Expr::In { .. } | Expr::Exists { .. } | Expr::Subquery(_) => {
                refuse(start(whole), "a theory sees one row at a time, and so has no subqueries", AS_COLUMN)
            }
            _ => self.call(whole),
        }
    }

    fn operation(&self, left: &Expr, operator: &BinaryOperator, right: &Expr, whole: &Expr) -> Outcome<Expression> {
        use BinaryOperator::*;
        let compared = |comparison| compare(self.convert(left)?, comparison, self.convert(right)?);
        let combined = |operation| {
            let (left, right) = (self.convert(left)?, self.convert(right)?);
            around(left, |left| Form::Arithmetic(left, operation, right))
        };
        match operator {
            And | Or => {
                let (mut members, mut first) = (vec![right], left);
                while let Expr::BinaryOp { left, op, right } = first
                    && op == operator
                {
                    members.push(right);
                    first = left;
                }
                let members = self.convert_all(std::iter::once(first).chain(members.into_iter().rev()))?;
                let at = members[0].position;
                (if *operator == And { Form::All(members) } else { Form::Any(members) }).at(at)
            }
            Eq => compared(Comparison::Equal),
            NotEq => compared(Comparison::NotEqual),
            Lt => compared(Comparison::Less),
            LtEq => compared(Comparison::AtMost),
            Gt => compared(Comparison::Greater),
            GtEq => compared(Comparison::AtLeast),
            Spaceship => are_alike(self.convert(left)?, self.convert(right)?),
            Plus | Minus if let Expr::Interval(interval) = right => {
                let Some(days) = days(interval) else {
                    return untranslatable(whole, "months and years differ in length: give the interval in days");
                };
                around(self.convert(left)?, |date| Form::AddDays(date, if *operator == Plus { days } else { -days }))
            }
            Plus => combined(Arithmetic::Add),
            Minus => combined(Arithmetic::Subtract),
            Multiply => combined(Arithmetic::Multiply),
            Divide => combined(Arithmetic::Divide),
            BitwiseXor | PGExp => untranslatable(whole, "databases disagree on what `^` means: write `POWER(x, y)`"),
            Modulo => untranslatable(whole, "for numbers that are not negative, write `x - y * FLOOR(x / y)`"),
            _ => untranslatable(whole, AS_COLUMN),
        }
    }

    pub fn text(&self, written: &Expr) -> Outcome<String> {
        match &*self.convert(written)?.unnamed().form {
            Form::Text(text) => Ok(text.clone()),
            _ => untranslatable(written, "write a text in single quotes here"),
        }
    }

    fn pattern(&self, written: &Expr, escape: Option<&Expr>, ignores_case: bool) -> Outcome<Pattern> {
        let (text, escape) = (self.text(written)?, escape.map(|escape| self.text(escape)).transpose()?);
        if escape.is_none() && text.contains(['\\', '[']) {
            let message = format!("databases disagree on what `\\` and `[` mean in {}", quoted(written));
            return refuse(start(written), message, "add an `ESCAPE` clause, and `[` then stands for itself");
        }
        match Pattern::parse(&text, escape.and_then(|escape| escape.chars().next()), ignores_case) {
            Some(pattern) => Ok(pattern),
            None => refuse(start(written), "this pattern ends in its escape character", "double it, or remove it"),
        }
    }
}

fn is_called(column: &Selected, name: &Ident) -> bool {
    column.name().is_some_and(|alias| alias.eq_ignore_ascii_case(&name.value))
}

fn is_the_clock(name: &Ident) -> bool {
    name.quote_style.is_none() && ["sysdate", "current_date"].contains(&&*name.value.to_lowercase())
}

pub fn around(inner: Expression, form: impl FnOnce(Expression) -> Form) -> Outcome<Expression> {
    let position = inner.position;
    form(inner).at(position)
}

fn negated_if(is_negated: bool, inner: Expression) -> Outcome<Expression> {
    if is_negated { around(inner, Form::Not) } else { Ok(inner) }
}

fn compare(left: Expression, comparison: Comparison, right: Expression) -> Outcome<Expression> {
    around(left, |left| Form::Compare(left, comparison, right))
}

/// Equal, or both NULL.
fn are_alike(left: Expression, right: Expression) -> Outcome<Expression> {
    let nulls = vec![around(left.clone(), Form::IsNull)?, around(right.clone(), Form::IsNull)?];
    let (nulls, equal) = (Form::All(nulls).at(left.position)?, compare(left, Comparison::Equal, right)?);
    around(around(equal, Form::IsTrue)?, |equal| Form::Any(vec![equal, nulls]))
}

fn literal(value: &Value, whole: &Expr) -> Outcome<Form> {
    Ok(match value {
        Value::Null => Form::Null,
        Value::Boolean(truth) => Form::Truth(*truth),
        Value::SingleQuotedString(text) | Value::NationalStringLiteral(text) => Form::Text(text.clone()),
        Value::Number(digits, _) => match digits.replace('_', "").parse::<f64>() {
            Ok(number) if number < 2f64.powi(53) || number.is_finite() && digits.contains(['e', 'E']) => {
                Form::Number(number)
            }
            _ => return untranslatable(whole, "a theory's numbers hold 15 digits: put a longer code in single quotes"),
        },
        _ => return untranslatable(whole, "write its value here"),
    })
}

/// As in `INTERVAL 30 DAY` or `INTERVAL '2 weeks'`.
fn days(interval: &Interval) -> Option<f64> {
    let Expr::Value(value) = &*interval.value else { return None };
    let (Value::Number(amount, _) | Value::SingleQuotedString(amount)) = &value.value else { return None };
    let unit = interval.leading_field.as_ref().map(DateTimeField::to_string).unwrap_or_default();
    let words = format!("{amount} {unit}").to_lowercase();
    match words.split_whitespace().collect::<Vec<_>>()[..] {
        _ if interval.last_field.is_some() => None,
        [count, "day" | "days"] => count.parse::<i32>().ok().map(f64::from),
        [count, "week" | "weeks"] => count.parse::<i32>().ok().map(|weeks| 7.0 * f64::from(weeks)),
        _ => None,
    }
}
