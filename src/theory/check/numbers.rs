//! Checks an expression that must be a number.

use super::Checker;
use super::names::{Meaning, NO_CLOCK, nearest};
use super::texts::placement_of;
use crate::theory::builtins::{Builtin, Signature};
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::theory::schema::Kind;
use crate::theory::syntax::ast::{Expression, ExpressionKind, Form, Name, Operator, ValueToken};
use crate::theory::syntax::quoting;
use crate::theory::{Arithmetic, Function, Number, NumberId};

fn arithmetic(operator: Operator) -> Arithmetic {
    match operator {
        Operator::Add => Arithmetic::Add,
        Operator::Subtract => Arithmetic::Subtract,
        Operator::Multiply => Arithmetic::Multiply,
        Operator::Divide => Arithmetic::Divide,
    }
}

fn without_quotes(error: Diagnostic, value: &ValueToken) -> Diagnostic {
    error.with_help(format!("write it without quotes: `{}`", value.text)).with_suggestion(value.span, &value.text)
}

/// What to write for a function of dates or text that other languages have. Their arguments differ in order and meaning,
/// so none is rewritten.
fn advice(function: &str) -> Option<&'static str> {
    Some(match function {
        "datediff" | "datedif" | "daysbetween" | "timestampdiff" | "dateadd" | "age" | "months" | "monthsbetween" => {
            "count from the earlier date to the later, as in `days(issued, closed)` or `years(born, issued)`"
        }
        "day" | "quarter" | "datepart" | "dayofweek" | "isodow" => {
            "the parts of a date are `year`, `month` and `weekday`, in which Monday is 1"
        }
        "today" | "now" | "currentdate" | "getdate" => NO_CLOCK,
        "date" | "todate" => "write a date by itself, as in `2018-02-01`",
        "lower" | "upper" | "trim" => "remove it: letter case and a cell's outer blanks are ignored",
        "left" | "right" | "mid" | "substr" | "substring" | "search" | "find" | "instr" | "grepl" | "regexpmatches" => {
            "a text is tested as in `starts_with(icd, \"I21\")`, with `ends_with` and `contains`"
        }
        _ => return None,
    })
}

impl Checker {
    pub(super) fn number(&mut self, expression: &Expression) -> Option<NumberId> {
        let id = self.ungrouped_number(expression.ungrouped())?;
        let spans = &mut self.theory.number_spans[id.index()];
        (spans.extent, spans.operator) = (expression.span, expression.operator);
        Some(id)
    }

    fn ungrouped_number(&mut self, expression: &Expression) -> Option<NumberId> {
        let Expression { kind, span, .. } = expression;
        if !matches!(kind, ExpressionKind::If { .. }) {
            self.require_closed_else(expression)?;
        }
        let number = match kind {
            ExpressionKind::Literal(value) => return self.numeric_value(value),
            ExpressionKind::Name(name) => self.named_number(name)?,
            ExpressionKind::Negative(inner) => {
                let inner = self.number(inner)?;
                match self.theory[inner] {
                    Number::Constant(constant) if !self.theory.is_date(inner) => {
                        self.theory.numbers[inner.index()] = Number::Constant(-constant);
                        self.theory.number_spans[inner.index()].span = *span;
                        return Some(inner);
                    }
                    _ => Number::Apply(Function::Negate, inner),
                }
            }
            ExpressionKind::Chain { first, rest } => self.chain(first, rest)?,
            ExpressionKind::Power { base, exponent } => {
                let (base, exponent) = (self.number(base), self.number(exponent));
                Number::Chain { first: base?, rest: vec![(Arithmetic::Power, exponent?)] }
            }
            ExpressionKind::If { branches, otherwise } => self.conditional(branches, otherwise, *span)?,
            ExpressionKind::Call { function, arguments }
                if function.text != "missing" && placement_of(function).is_none() =>
            {
                self.call(function, arguments, *span)?
            }
            _ => return self.refuse_as_number(expression),
        };
        Some(self.theory.add_number(number, *span))
    }

    fn chain(&mut self, mut first: &Expression, rest: &[(Operator, Expression)]) -> Option<Number> {
        // The brackets of `(a + b) + c` change nothing, so it is the same chain as `a + b + c`.
        let is_sum = |steps: &[(Operator, Expression)]| matches!(steps[0].0, Operator::Add | Operator::Subtract);
        let mut runs = vec![rest];
        while let ExpressionKind::Chain { first: inner, rest: steps } = &first.ungrouped().kind
            && is_sum(steps) == is_sum(rest)
        {
            first = inner;
            runs.push(steps);
        }
        let first = self.number(first);
        let steps = runs.into_iter().rev().flatten();
        let rest =
            self.each(steps, |checker, (operator, operand)| Some((arithmetic(*operator), checker.number(operand)?)));
        Some(Number::Chain { first: first?, rest: rest? })
    }

    /// A literal, or the name of a number.
    pub(super) fn numeric_value(&mut self, value: &ValueToken) -> Option<NumberId> {
        let number = match value.form {
            Form::Name => self.named_number(&Name { text: value.text.clone(), backticked: false, span: value.span })?,
            Form::Date(_) => Number::Constant(self.literal_date(value)?),
            _ => Number::Constant(self.literal_number(value)?),
        };
        let id = self.theory.add_number(number, value.span);
        self.theory.dates[id.index()] = matches!(value.form, Form::Date(_));
        Some(id)
    }

    pub(super) fn literal_date(&mut self, value: &ValueToken) -> Option<f64> {
        let error = match value.form {
            Form::Date(Some(day)) => return Some(day),
            _ => DiagnosticCode::NotADate.at(value.span, format!("`{}` is not a date", self.excerpt(value.span))),
        };
        self.fail(match value.form {
            Form::Date(_) => error
                .with_primary("the calendar has no such day")
                .with_help("write the year, then the month, then the day; a subtraction needs spaces"),
            _ if quoting::read_date(&value.text).is_some() => without_quotes(error, value),
            _ => error.with_help("write it as year, month and day, as in `2018-02-01`"),
        })
    }

    pub(super) fn literal_number(&mut self, value: &ValueToken) -> Option<f64> {
        if let Form::Number(number) = value.form
            && number.is_finite()
        {
            return Some(number);
        }
        let text = self.excerpt(value.span);
        let error = DiagnosticCode::NotANumber
            .at(value.span, format!("`{text}` is not a number"))
            .with_primary("a number belongs here");
        self.fail(match value.form {
            Form::Number(_) => DiagnosticCode::BadNumber
                .at(value.span, format!("`{text}` is too large"))
                .with_help("numbers are 64-bit floats, which reach about 1.8e308"),
            Form::String if value.text.parse().is_ok_and(f64::is_finite) => without_quotes(error, value),
            Form::String if quoting::read_date(&value.text).is_some() => {
                without_quotes(DiagnosticCode::NotADate.at(value.span, format!("`{text}` is text, not a date")), value)
            }
            Form::Date(_) => error.with_help("write a number, or declare the column as `date`"),
            Form::String
                if value.text.matches(['/', '.', '-']).count() == 2 && !value.text.contains(char::is_alphabetic) =>
            {
                error.with_help("a date has no quotes, and starts with its year: `2018-02-01`")
            }
            Form::String if self.find(&value.text).is_some() => {
                let name = quoting::name(&value.text);
                error
                    .with_help(format!("quotes make text; the name is written {name}"))
                    .with_suggestion(value.span, name)
            }
            Form::Truth(_) => error.with_help("write a number, or declare the column as `bool`"),
            _ => error.with_help("write a number, or declare the column as a category: `{...}`"),
        })
    }

    fn named_number(&mut self, name: &Name) -> Option<Number> {
        let meaning = self.resolve(name, "number")?;
        let written = quoting::name(&name.text);
        let counted = format!("`count({written})` is 1 where it holds, and 0 where it does not");
        let help = match meaning {
            Meaning::Formula(formula) => return Some(Number::Formula(formula)),
            Meaning::Input(input) => match &self.theory.schema.input(input).kind {
                Kind::Number { .. } | Kind::Date { .. } => return Some(Number::Input(input)),
                Kind::Text => format!("count a test of it, as in `count(contains({written}, \"...\"))`"),
                Kind::Bool => counted,
                Kind::Category(_) => {
                    format!("count a comparison, as in `count({written} = ...)`, or declare it as `number`")
                }
                Kind::Dna(positions) => {
                    format!("count letters, as in `matches({written}[{}], \"ACG\")`", positions.first)
                }
            },
            Meaning::Class if !self.in_test => return self.refuse_output_in_rule(name),
            Meaning::Class => format!("compare it with a class: `{written} = ...`"),
            Meaning::Set(_) => format!("ask whether a value is in it, as in `x in {written}`"),
            Meaning::Predicate(_) | Meaning::Broken => counted,
        };
        let message = format!("`{}` is {}, not a number", name.text, self.describe(meaning));
        let error = DiagnosticCode::NotANumber.at(name.span, message).with_primary("a number belongs here");
        self.fail(self.with_definition(error.with_help(help), &name.text))
    }

    fn refuse_as_number<T>(&mut self, expression: &Expression) -> Option<T> {
        let text = self.excerpt(expression.span);
        let (what, help) = match expression.kind {
            ExpressionKind::Position { .. } => {
                ("a place in a sequence", format!("count letters, as in `matches({text}, \"ACG\")`"))
            }
            _ => {
                self.condition(expression)?;
                ("a condition", format!("`count({text})` is 1 where it holds, and 0 where it does not"))
            }
        };
        let error = DiagnosticCode::NotANumber.at(expression.span, format!("`{text}` is {what}, not a number"));
        self.fail(error.with_primary("a number belongs here").with_help(help))
    }

    fn call(&mut self, function: &Name, arguments: &[Expression], span: Span) -> Option<Number> {
        let Some(Builtin { name, signature, example, .. }) = Builtin::all().find(|it| it.name == function.text) else {
            return self.refuse_unknown_function(function, arguments, span);
        };
        let takes = match (signature, arguments) {
            (Signature::Conditions, _) => return Some(Number::Count(self.each(arguments, Checker::condition)?, None)),
            (Signature::Alternatives, _) => return self.first_known_number(arguments, span),
            (Signature::Motif, _) => return self.matches(arguments, span),
            (Signature::Number(function), [only]) => return Some(Number::Apply(function, self.number(only)?)),
            (Signature::Numbers(operation), _) if operation.takes_dates() && arguments.len() != 2 => "two dates",
            (Signature::Number(function), _) if function.takes_date() => "one date",
            (Signature::Numbers(operation), [_, _, ..]) => {
                let operands = self.each(arguments, Checker::number)?;
                let rest = operands[1..].iter().map(|&operand| (operation, operand)).collect();
                return Some(Number::Chain { first: operands[0], rest });
            }
            (Signature::Number(_), _) => "one number",
            (Signature::Numbers(_), _) => "two numbers or more",
            (Signature::Input | Signature::Text(_), _) => unreachable!("it is a condition"),
        };
        let error = DiagnosticCode::BadCall
            .at(span, format!("`{name}` takes {takes}"))
            .with_primary(format!("this gives it {}", arguments.len()));
        let digits = if name == "round" { ", or for two decimals `round(100 * x) / 100`" } else { "" };
        self.fail(error.with_help(format!("write it as in `{example}`{digits}")))
    }

    /// Our way to write a call to another language's function.
    fn our_form(&self, function: &Name, arguments: &[Expression]) -> Option<String> {
        let text = |argument: &Expression| self.theory.source.slice(argument.span).to_owned();
        let operand = |argument: &Expression| match argument.kind {
            ExpressionKind::Name(_)
            | ExpressionKind::Literal(_)
            | ExpressionKind::Call { .. }
            | ExpressionKind::Group(_) => text(argument),
            _ => format!("({})", text(argument)),
        };
        Some(match (&*function.text.to_lowercase().replace('_', ""), arguments) {
            ("if" | "iif" | "iff" | "ifelse" | "where", [condition, then, otherwise]) => {
                format!("(if {} then {} else {})", text(condition), text(then), text(otherwise))
            }
            ("pow" | "power", [base, exponent]) => format!("({} ^ {})", operand(base), operand(exponent)),
            ("ceil" | "ceiling", [only]) => format!("(-floor(-{}))", operand(only)),
            ("log2", [only]) => format!("(log({}) / log(2))", text(only)),
            (word @ ("and" | "or"), [_, _, ..]) => {
                format!("({})", Vec::from_iter(arguments.iter().map(text)).join(&format!(" {word} ")))
            }
            _ => return None,
        })
        .filter(|ours| !ours.contains(['#', '\n', '\r']))
    }

    fn refuse_unknown_function<T>(&mut self, function: &Name, arguments: &[Expression], span: Span) -> Option<T> {
        let error = DiagnosticCode::BadCall.at(function.span, format!("there is no function `{}`", function.text));
        if let Some(ours) = self.our_form(function, arguments).filter(|_| self.find(&function.text).is_none()) {
            return self.fail(error.with_help(format!("write `{ours}`")).with_fix(span, ours));
        }
        let word = function.text.to_lowercase().replace('_', "");
        if let Some(help) = advice(&word).filter(|_| self.find(&function.text).is_none()) {
            return self.fail(error.with_help(help));
        }
        let mut names: Vec<&str> = Builtin::all().map(|builtin| builtin.name).collect();
        names.sort_unstable();
        let near = match &*word {
            "ln" => Some("log".to_owned()),
            "sum" | "ntrue" => Some("count".to_owned()),
            "ifnull" | "isnull" | "nvl" | "fillna" | "fillnull" if arguments.len() == 2 => Some("coalesce".to_owned()),
            "isna" | "isnull" | "isnan" | "ismissing" => Some("missing".to_owned()),
            _ => nearest(&mut self.effort, &function.text, names.iter().copied()),
        };
        let error = match (self.meaning(&function.text), near) {
            (Some(Meaning::Broken), _) => return None,
            (Some(_), _) => {
                let help = format!("a name takes no arguments: write `{}` alone", quoting::name(&function.text));
                self.with_definition(error.with_help(help), &function.text)
            }
            (None, Some(near)) => {
                error.with_help(format!("did you mean `{near}`?")).with_suggestion(function.span, near)
            }
            (None, None) => error.with_help(format!("the functions are {}", names.join(", "))),
        };
        self.fail(error)
    }
}
