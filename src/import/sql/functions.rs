//! Converts calls and casts.

use sqlparser::ast::{
    CastKind, CeilFloorKind, DataType, DateTimeField, ExactNumberInfo, Expr, FunctionArg, FunctionArgExpr,
    FunctionArguments, Value,
};

use super::expressions::{AS_COLUMN, Scope, around, start, untranslatable};
use crate::import::error::Outcome;
use crate::import::expression::{Expression, Form, Reshape};
use crate::import::pattern::Pattern;
use crate::theory::{Arithmetic, Function};

pub const NO_CLOCK: &str =
    "a theory's answers do not change with the clock: write a date, or name a column that holds it";

impl Scope<'_> {
    pub fn call(&self, whole: &Expr) -> Outcome<Expression> {
        const WHOLE: CeilFloorKind = CeilFloorKind::DateTimeField(DateTimeField::NoDateTime);
        match whole {
            Expr::Function(call) if call.over.is_none() && call.filter.is_none() => {
                let arguments = match &call.args {
                    FunctionArguments::None => Some(Vec::new()),
                    FunctionArguments::List(list) => list.args.iter().map(plain).collect(),
                    FunctionArguments::Subquery(_) => None,
                };
                let Some(arguments) = arguments else { return untranslatable(whole, AS_COLUMN) };
                self.function(&call.name.to_string().to_lowercase(), &arguments, whole)
            }
            Expr::Floor { expr, field: WHOLE } => self.function("floor", &[expr], whole),
            Expr::Ceil { expr, field: WHOLE } => self.function("ceiling", &[expr], whole),
            Expr::Extract { field, expr, .. } => self.function(&field.to_string().to_lowercase(), &[expr], whole),
            // Cells are read without the blanks at their ends.
            Expr::Trim { expr, trim_what: None, trim_characters: None, .. } => self.convert(expr),
            Expr::Substring { expr, substring_from: Some(from), substring_for: Some(length), .. }
                if self.count(from) == Some(1) =>
            {
                self.function("left", &[expr, length], whole)
            }
            Expr::TypedString(typed) => match (&typed.data_type, &typed.value.value) {
                (DataType::Date, Value::SingleQuotedString(text)) => {
                    around(Form::Text(text.clone()).at(start(whole))?, Form::AsDate)
                }
                _ => untranslatable(whole, "a theory's dates have no time of day: write as in `DATE '2018-02-01'`"),
            },
            Expr::Cast { kind: CastKind::Cast | CastKind::DoubleColon, expr, data_type, format: None } => {
                cast(self.convert(expr)?, data_type, whole)
            }
            _ => untranslatable(whole, AS_COLUMN),
        }
    }

    /// A small whole number that is written as one.
    fn count(&self, written: &Expr) -> Option<i32> {
        let Form::Number(number) = *self.convert(written).ok()?.form else { return None };
        (number.fract() == 0.0 && number.abs() < 1e6).then_some(number as i32)
    }

    fn function(&self, name: &str, arguments: &[&Expr], whole: &Expr) -> Outcome<Expression> {
        let (at, of) = (start(whole), |inner: &Expr| self.convert(inner));
        let all = || self.convert_all(arguments.iter().copied());
        let form = match (name, arguments) {
            ("abs", [x]) => Form::Apply(Function::Abs, of(x)?),
            ("sqrt", [x]) => Form::Apply(Function::Sqrt, of(x)?),
            ("exp", [x]) => Form::Apply(Function::Exp, of(x)?),
            ("ln", [x]) => Form::Apply(Function::Log, of(x)?),
            ("log10", [x]) => Form::Apply(Function::Log10, of(x)?),
            ("floor", [x]) => Form::Apply(Function::Floor, of(x)?),
            ("ceiling", [x]) => {
                let below = Form::Apply(Function::Floor, Form::Apply(Function::Negate, of(x)?).at(at)?);
                Form::Apply(Function::Negate, below.at(at)?)
            }
            ("round", [x]) => return rounded(of(x)?, 0),
            ("round", [x, places]) if let Some(places @ -15..=15) = self.count(places) => {
                return rounded(of(x)?, places);
            }
            ("power" | "pow", [x, y]) => Form::Arithmetic(of(x)?, Arithmetic::Power, of(y)?),
            ("least", [_, _, ..]) => Form::Extreme(Arithmetic::Min, all()?),
            ("greatest", [_, _, ..]) => Form::Extreme(Arithmetic::Max, all()?),
            ("coalesce", [_, ..]) | ("ifnull" | "isnull" | "nvl", [_, _]) => Form::Coalesce(all()?),
            ("nullif", [x, y]) => Form::NullIf(of(x)?, of(y)?),
            ("if" | "iif" | "iff", [condition, x, y]) => Form::Case(vec![[of(condition)?, of(x)?]], of(y)?),
            ("upper" | "ucase", [x]) => Form::Reshape(Reshape::Upper, of(x)?),
            ("lower" | "lcase", [x]) => Form::Reshape(Reshape::Lower, of(x)?),
            ("left", [x, length]) if let Some(length @ 1..) = self.count(length) => {
                Form::Reshape(Reshape::Left(length as usize), of(x)?)
            }
            ("ltrim" | "rtrim", [x]) => return of(x),
            ("starts_with" | "startswith", [x, part]) => {
                Form::Like(of(x)?, Pattern::around(false, &self.text(part)?, true))
            }
            ("ends_with" | "endswith", [x, part]) => {
                Form::Like(of(x)?, Pattern::around(true, &self.text(part)?, false))
            }
            ("contains", [x, part]) => Form::Like(of(x)?, Pattern::around(true, &self.text(part)?, true)),
            ("date", [x]) => Form::AsDate(of(x)?),
            ("year", [x]) => Form::DatePart("year", of(x)?),
            ("month", [x]) => Form::DatePart("month", of(x)?),
            ("isodow", [x]) => Form::DatePart("weekday", of(x)?),
            ("date_part" | "datepart", [part, x]) if let part @ ("year" | "month" | "isodow") = &*unit(part) => {
                return self.function(part, &[x], whole);
            }
            ("datediff" | "date_diff", [part, from, to]) if unit(part) == "day" => {
                let date = |date| around(of(date)?, Form::AsDate);
                Form::Arithmetic(date(to)?, Arithmetic::Subtract, date(from)?)
            }
            _ => return untranslatable(whole, cure(name)),
        };
        form.at(at)
    }
}

fn cure(function: &str) -> &'static str {
    match function {
        "log" => "databases disagree on its base: write `LN` or `LOG10`",
        "now" | "today" | "getdate" | "curdate" | "current_date" | "current_timestamp" => NO_CLOCK,
        "datediff" | "date_diff" | "age" => "write `DATEDIFF('day', earlier, later)`",
        "dow" | "dayofweek" | "weekday" => "databases number the days differently: write `EXTRACT(ISODOW FROM d)`",
        _ => AS_COLUMN,
    }
}

fn plain(argument: &FunctionArg) -> Option<&Expr> {
    if let FunctionArg::Unnamed(FunctionArgExpr::Expr(inner)) = argument { Some(inner) } else { None }
}

/// A part of a date, with or without quotes.
fn unit(written: &Expr) -> String {
    written.to_string().trim_matches('\'').to_lowercase()
}

fn rounded(number: Expression, places: i32) -> Outcome<Expression> {
    let at = number.position;
    if places == 0 {
        return Form::Apply(Function::Round, number).at(at);
    }
    let scale = Form::Number(10f64.powi(places.abs())).at(at)?;
    let [there, back] = if places > 0 {
        [Arithmetic::Multiply, Arithmetic::Divide]
    } else {
        [Arithmetic::Divide, Arithmetic::Multiply]
    };
    Form::Arithmetic(rounded(Form::Arithmetic(number, there, scale.clone()).at(at)?, 0)?, back, scale).at(at)
}

fn cast(inner: Expression, to: &DataType, whole: &Expr) -> Outcome<Expression> {
    use DataType::*;
    let is_truth = inner.unnamed().form.is_condition();
    match to {
        Date => around(inner, Form::AsDate),
        Double(_) | DoublePrecision | Float(_) | Float8 | Float64 | Real | Numeric(ExactNumberInfo::None) => {
            around(inner, Form::AsNumber)
        }
        Decimal(ExactNumberInfo::PrecisionAndScale(_, places @ 0..=15))
        | Numeric(ExactNumberInfo::PrecisionAndScale(_, places @ 0..=15)) => rounded(inner, *places as i32),
        Int(_) | Integer(_) | BigInt(_) | SmallInt(_) | TinyInt(_) if is_truth => around(inner, Form::AsNumber),
        Int(_) | Integer(_) | BigInt(_) | SmallInt(_) | TinyInt(_) | Decimal(_) | Numeric(_) => {
            untranslatable(whole, "databases disagree on how it rounds: write `ROUND` or `FLOOR`, or no cast")
        }
        _ => untranslatable(whole, "leave out the cast: a column is read as the type that its uses need"),
    }
}
