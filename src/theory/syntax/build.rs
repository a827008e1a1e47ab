//! Runs the grammar on one statement, and turns what it matched into the tree.
//!
//! The functions are named after the grammar's rules, and rely on the shapes that it gives them.

use std::ops::Range;

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::Pairs;

use super::ast::{
    self, Expression, ExpressionKind, Form, Name, Operator, StatementKind, TypeKind, TypeName, ValueToken,
};
use super::{Comparison, quoting};
use crate::theory::diagnostic::Span;
use crate::theory::schema::DateOrder;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/rules.pest"]
struct Grammar;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;

/// The furthest that the grammar got, and what would have taken it further.
pub(super) struct ParseFailure {
    pub offset: usize,
    pub expected: Vec<Rule>,
}

/// Parses one statement with its full stop. `locate` finds a range of `text` in the theory.
pub(super) fn statement(text: &str, locate: &dyn Fn(Range<usize>) -> Span) -> Result<StatementKind, ParseFailure> {
    match Grammar::parse(Rule::statement, text) {
        Ok(mut pairs) => Ok(TreeBuilder { locate }.statement(required(pairs.next()))),
        Err(error) => {
            let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
            let expected = match error.variant {
                ErrorVariant::ParsingError { positives, .. } => positives,
                _ => Vec::new(),
            };
            Err(ParseFailure { offset, expected })
        }
    }
}

fn required<T>(part: Option<T>) -> T {
    part.expect("the grammar requires this part")
}

fn parts<'a>(pair: &Pair<'a>, wanted: Rule) -> impl Iterator<Item = Pair<'a>> + use<'a> {
    pair.clone().into_inner().filter(move |part| part.as_rule() == wanted)
}

fn part<'a>(pair: &Pair<'a>, wanted: Rule) -> Option<Pair<'a>> {
    parts(pair, wanted).next()
}

fn last<'a>(pair: &Pair<'a>) -> Pair<'a> {
    required(pair.clone().into_inner().next_back())
}

struct TreeBuilder<'a> {
    locate: &'a dyn Fn(Range<usize>) -> Span,
}

impl TreeBuilder<'_> {
    /// Right only for a rule that ends in a token: a trailing option takes in the spaces and comments before it.
    fn span(&self, pair: &Pair) -> Span {
        (self.locate)(pair.as_span().start()..pair.as_span().end())
    }

    fn statement(&self, pair: Pair) -> StatementKind {
        let name = || self.name(required(part(&pair, Rule::name)));
        let value = || part(&pair, Rule::value).map(|value| self.value(value));
        let kind = || self.declared_type(&pair);
        match pair.as_rule() {
            Rule::input => StatementKind::Input {
                names: parts(&pair, Rule::name).map(|name| self.name(name)).collect(),
                kind: kind(),
                constraints: parts(&pair, Rule::constraint)
                    .map(|it| (constraint(it.as_str()), self.span(&it)))
                    .collect(),
            },
            Rule::output => StatementKind::Output { name: name(), kind: kind(), default: value() },
            Rule::decision_list => StatementKind::DecisionList(Box::new(ast::DecisionList {
                output: name(),
                branches: self.branches(&pair),
            })),
            Rule::formula if let Some(set) = part(&pair, Rule::set) => {
                StatementKind::Set { name: name(), members: self.values(&set) }
            }
            Rule::formula => StatementKind::Let { name: name(), definition: self.expression(last(&pair)) },
            Rule::test => StatementKind::Test {
                name: quoting::read_string(required(part(&pair, Rule::string)).as_str()),
                given: parts(&pair, Rule::given)
                    .map(|given| (self.name(required(part(&given, Rule::name))), self.value(last(&given))))
                    .collect(),
                expectation: self.expression(last(&pair)),
            },
            Rule::goal => {
                let operator = required(part(&pair, Rule::comparator));
                StatementKind::Goal(Box::new(ast::GoalStatement {
                    kind: name(),
                    class: required(value()),
                    comparison: comparison(operator.as_str()),
                    operator: self.span(&operator),
                    amount: self.value(last(&pair)),
                }))
            }
            _ => StatementKind::Rule(ast::Clause {
                fixed: part(&pair, Rule::fixed_word).is_some(),
                negation: part(&pair, Rule::not).map(|not| self.span(&not)),
                consequent: name(),
                class: value(),
                body: self.expression(required(part(&pair, Rule::disjunction))),
                because: part(&pair, Rule::reason).map(|reason| Box::new(self.value(last(&reason)))),
            }),
        }
    }

    fn branches(&self, list: &Pair) -> Vec<ast::Branch> {
        let branch = |pair: &Pair, opening: Pair| {
            let class = self.value(required(part(pair, Rule::value)));
            let because = part(pair, Rule::reason).map(|reason| self.value(last(&reason)));
            let span = self.span(&opening).to(because.as_ref().unwrap_or(&class).span);
            ast::Branch { condition: part(pair, Rule::disjunction).map(|it| self.expression(it)), class, because, span }
        };
        let conditional = parts(list, Rule::branch).map(|it| branch(&it, required(part(&it, Rule::if_word))));
        conditional.chain([branch(list, required(parts(list, Rule::else_word).last()))]).collect()
    }

    fn declared_type(&self, declaration: &Pair) -> TypeName {
        let pair = required(declaration.clone().into_inner().skip_while(|it| it.as_rule() != Rule::colon).nth(1));
        let marks = part(declaration, Rule::marks).map(|marks| last(&marks));
        let kind = match pair.as_rule() {
            Rule::number_word => TypeKind::Number,
            Rule::bool_word => TypeKind::Bool,
            Rule::text_word => TypeKind::Text,
            Rule::date_kind => TypeKind::Date(DateOrder::ALL.into_iter().find(|it| it.word() == last(&pair).as_str())),
            Rule::dna_kind => {
                let mut ends = parts(&pair, Rule::signed).map(|end| self.value(end));
                TypeKind::Dna { first: required(ends.next()), last: required(ends.next()) }
            }
            _ => TypeKind::Category {
                values: parts(&pair, Rule::spellings).map(|spellings| self.values(&spellings)).collect(),
                open: part(&pair, Rule::dots).map(|dots| self.span(&dots)),
                ordered: part(&pair, Rule::ordered_word).is_some(),
            },
        };
        let ends = || pair.clone().into_inner().map(|part| self.span(&part));
        let span = ends().next().zip(ends().next_back()).map_or(self.span(&pair), |(first, last)| first.to(last));
        let span = marks.as_ref().map_or(span, |marks| span.to(self.span(marks)));
        TypeName { kind, missing: marks.map(|marks| self.values(&marks)).unwrap_or_default(), span }
    }

    fn name(&self, pair: Pair) -> Name {
        let token = pair.as_str();
        Name { text: quoting::read_name(token), backticked: token.starts_with('`'), span: self.span(&pair) }
    }

    fn values(&self, pair: &Pair) -> Vec<ValueToken> {
        parts(pair, Rule::value).map(|value| self.value(value)).collect()
    }

    fn value(&self, pair: Pair) -> ValueToken {
        let number = |sign: &str, digits: &str| {
            let literal = format!("{sign}{}", digits.replace('_', ""));
            (quoting::read_numeric_value(&literal), Form::Number(required(literal.parse().ok())))
        };
        let token = pair.as_str();
        let (text, form) = match pair.as_rule() {
            Rule::value => return self.value(last(&pair)),
            Rule::signed => {
                let digits = last(&pair);
                let minus = part(&pair, Rule::minus);
                let (text, form) = number(if minus.is_some() { "-" } else { "" }, digits.as_str());
                return ValueToken {
                    text,
                    form,
                    span: self.span(minus.as_ref().unwrap_or(&digits)).to(self.span(&digits)),
                };
            }
            Rule::number => number("", token),
            Rule::date => (token.to_owned(), Form::Date(quoting::read_date(token))),
            Rule::truth => (token.to_owned(), Form::Truth(token == "true")),
            Rule::string => (quoting::read(token), Form::String),
            _ => (quoting::read_name(token), Form::Name),
        };
        ValueToken { text, form, span: self.span(&pair) }
    }

    fn expression(&self, mut pair: Pair) -> Expression {
        // A level of precedence with no operator is just its operand.
        loop {
            let mut inner = pair.clone().into_inner();
            if inner.len() != 1 {
                break;
            }
            pair = required(inner.next());
        }
        let boxed = |operand| Box::new(self.expression(operand));
        let (kind, span) = match pair.as_rule() {
            Rule::disjunction | Rule::conjunction => {
                let members = self.operands(pair.clone().into_inner());
                let span = members[0].span.to(members[members.len() - 1].span);
                let is_or = pair.as_rule() == Rule::disjunction;
                (if is_or { ExpressionKind::Or(members) } else { ExpressionKind::And(members) }, span)
            }
            Rule::negated | Rule::negative => {
                let operand = boxed(last(&pair));
                let span = self.span(&required(pair.clone().into_inner().next())).to(operand.span);
                let is_not = pair.as_rule() == Rule::negated;
                (if is_not { ExpressionKind::Not(operand) } else { ExpressionKind::Negative(operand) }, span)
            }
            Rule::comparison if matches!(last(&pair).as_rule(), Rule::set | Rule::name) => {
                let (subject, set) = (boxed(required(part(&pair, Rule::sum))), last(&pair));
                let span = subject.span.to(self.span(&set));
                let negated = part(&pair, Rule::not).is_some();
                let members = match set.as_rule() {
                    Rule::set => ast::Members::Listed(self.values(&set)),
                    _ => ast::Members::Named(self.name(set)),
                };
                (ExpressionKind::In { subject, negated, members }, span)
            }
            Rule::power => {
                let [base, exponent] = [required(pair.clone().into_inner().next()), last(&pair)].map(boxed);
                let span = base.span.to(exponent.span);
                (ExpressionKind::Power { base, exponent }, span)
            }
            Rule::conditional => {
                let cases = parts(&pair, Rule::disjunction).zip(parts(&pair, Rule::sum));
                let branches =
                    cases.map(|(condition, number)| [condition, number].map(|it| self.expression(it))).collect();
                let otherwise = boxed(last(&pair));
                let span = self.span(&required(part(&pair, Rule::if_word))).to(otherwise.span);
                (ExpressionKind::If { branches, otherwise }, span)
            }
            Rule::comparison => {
                let (first, rest, span) = self.chain(pair, comparison);
                (ExpressionKind::Compare { first, rest }, span)
            }
            Rule::sum | Rule::product => {
                let (first, rest, span) = self.chain(pair, operator);
                (ExpressionKind::Chain { first, rest }, span)
            }
            Rule::group => (ExpressionKind::Group(boxed(required(part(&pair, Rule::disjunction)))), self.span(&pair)),
            Rule::reference => {
                let (name, suffix) = (self.name(required(part(&pair, Rule::name))), last(&pair));
                let span = name.span.to(self.span(&suffix));
                match part(&suffix, Rule::signed) {
                    Some(_) => {
                        let ends = suffix.into_inner().filter(|part| part.as_rule() == Rule::signed);
                        let position = ends.map(|end| self.value(end)).collect();
                        (ExpressionKind::Position { sequence: name, position }, span)
                    }
                    None => {
                        let arguments = self.operands(suffix.into_inner());
                        (ExpressionKind::Call { function: name, arguments }, span)
                    }
                }
            }
            Rule::name => (ExpressionKind::Name(self.name(pair.clone())), self.span(&pair)),
            _ => (ExpressionKind::Literal(self.value(pair.clone())), self.span(&pair)),
        };
        Expression { kind, span, operator: None }
    }

    /// The expressions between separators, in a list with no room to spare: such lists are most of a large tree.
    fn operands(&self, pairs: Pairs<Rule>) -> Vec<Expression> {
        let mut operands = Vec::with_capacity(pairs.len().div_ceil(2));
        let mut operator = None;
        for pair in pairs {
            match pair.as_rule() {
                Rule::and | Rule::or => operator = Some(self.span(&pair)),
                Rule::comma | Rule::open_round | Rule::close_round => {}
                _ => operands.push(Expression { operator, ..self.expression(pair) }),
            }
        }
        operands
    }

    fn chain<T>(&self, pair: Pair, operator: fn(&str) -> T) -> (Box<Expression>, Vec<(T, Expression)>, Span) {
        let mut inner = pair.into_inner();
        let first = Box::new(self.expression(required(inner.next())));
        let mut span = first.span;
        let mut rest = Vec::with_capacity(inner.len() / 2);
        while let (Some(symbol), Some(operand)) = (inner.next(), inner.next()) {
            let operand = Expression { operator: Some(self.span(&symbol)), ..self.expression(operand) };
            span = span.to(operand.span);
            rest.push((operator(symbol.as_str()), operand));
        }
        (first, rest, span)
    }
}

fn constraint(word: &str) -> ast::Constraint {
    required(ast::Constraint::ALL.into_iter().find(|constraint| constraint.word() == word))
}

fn comparison(symbol: &str) -> Comparison {
    required(Comparison::ALL.into_iter().find(|comparison| comparison.symbol() == symbol))
}

fn operator(symbol: &str) -> Operator {
    match symbol {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        _ => Operator::Divide,
    }
}
