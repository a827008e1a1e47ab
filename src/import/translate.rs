//! Gives each expression its type, and turns it into a term that has the same value, NULL included.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::error::{Outcome, Position, quoted, refuse};
use super::expression::{Expression, Form, MAX_SIZE, Reshape, is_iso_date, too_large};
use super::nulls::Present;
use super::term::Term;
use super::texts::{Declared, Question, TextTest, TextUses};
use super::types::{Column, Columns, Type, is_number, truth};
use super::unary_tests::NOTATION;
use crate::table::Orders;
use crate::theory::print::{self, fresh_name};
use crate::theory::syntax::quoting::{normalised, read_date};
use crate::theory::{Arithmetic, Comparison};

/// A test on text is written to suit its column's declaration, which depends on all the tests. So the rules are
/// translated twice: first only to learn the `uses`, and then with the `declared` types.
pub struct Translator<'c> {
    columns: &'c Columns<'c>,
    declared: &'c [Option<Declared>],
    inputs: HashSet<String>,
    pub uses: Vec<TextUses>,
    /// The names of inputs, the output, `let`s and predicates.
    pub taken: HashSet<String>,
    named: HashMap<(*const Form, bool), Term>,
    /// Each `let` or predicate, and its statement.
    pub definitions: Vec<(Rc<str>, String)>,
    /// Where databases disagree, which meaning was taken.
    pub remarks: BTreeSet<&'static str>,
    /// Terms made so far, since a choice among texts multiplies them.
    work: usize,
}

type Leaf<'l, 'c> = &'l dyn Fn(&mut Translator<'c>, &Expression, &[Reshape]) -> Outcome<Term>;

const ZERO_DIVISOR: &str = "A division by zero is NULL, where some databases give an error or infinity.";
const FRACTIONS: &str = "`/` keeps the fraction, where some databases drop it between whole numbers.";
const EXTREMES: &str = "GREATEST and LEAST pass over a NULL, where MySQL and Oracle give NULL.";
const EMPTY_TEXT: &str = "An empty text is a missing value, so no value equals it.";

impl<'c> Translator<'c> {
    pub fn new(columns: &'c Columns, declared: &'c [Option<Declared>], inputs: HashSet<String>) -> Translator<'c> {
        let (uses, taken) = (vec![TextUses::default(); columns.all.len()], inputs.clone());
        let (named, definitions, remarks) = Default::default();
        Translator { columns, declared, inputs, uses, taken, named, definitions, remarks, work: 0 }
    }

    fn column(&self, written: &str) -> &'c Column<'c> {
        &self.columns.all[self.columns.index(written)]
    }

    fn input(&self, written: &str) -> Term {
        Term::Input(print::name(&self.column(written).name).into())
    }

    fn each(
        &mut self,
        all: &[Expression],
        translate: fn(&mut Self, &Expression) -> Outcome<Term>,
    ) -> Outcome<Vec<Term>> {
        all.iter().map(|each| translate(self, each)).collect()
    }

    fn bounded(&mut self, term: Term, position: Position) -> Outcome<Term> {
        let size = term.size();
        self.work += size;
        if size > MAX_SIZE || self.work > 500 * MAX_SIZE { too_large(position) } else { Ok(term) }
    }

    fn define(&mut self, name: &str, definition: &Expression, is_truth: bool) -> Outcome<Term> {
        let key = (Arc::as_ptr(&definition.form), is_truth);
        if let Some(term) = self.named.get(&key) {
            return Ok(term.clone());
        }
        let term = match if is_truth { self.truth(definition)? } else { self.number(definition)? } {
            plain @ (Term::Input(_) | Term::Named(..) | Term::Truth(_) | Term::UnknownTruth | Term::UnknownNumber) => {
                plain
            }
            term => {
                let name: Rc<str> = print::name(&fresh_name(name, &mut self.taken)).into();
                let statement = if is_truth { format!("{name} if {term}.") } else { format!("let {name} = {term}.") };
                self.definitions.push((name.clone(), statement));
                Term::Named(name, Rc::new(term))
            }
        };
        self.named.insert(key, term.clone());
        Ok(term)
    }

    pub fn truth(&mut self, whole: &Expression) -> Outcome<Term> {
        let term = match &*whole.form {
            Form::Null => Term::UnknownTruth,
            Form::Truth(truth) => Term::Truth(*truth),
            Form::Number(number) if [0.0, 1.0].contains(number) => Term::Truth(*number == 1.0),
            Form::Text(text) if let Some(truth) = truth(text) => Term::Truth(truth),
            Form::Column(name) if self.column(name).kind == Some(Type::Bool) => self.input(name),
            Form::Named(name, definition) => self.define(name, definition, true)?,
            Form::Not(inner) => self.truth(inner)?.negated(),
            Form::All(members) => Term::all(self.each(members, Self::truth)?),
            Form::Any(members) => Term::any(self.each(members, Self::truth)?),
            Form::IsTrue(inner) => self.truth(inner)?.or_false(&Present::new()),
            Form::IsNull(inner) => self.is_null(inner)?,
            Form::Compare(left, comparison, right) => self.comparison(left, *comparison, right)?,
            Form::In(subject, members) => self.membership(subject, members)?,
            Form::Like(subject, pattern) => self.ask(subject, Question::Like(pattern.clone()))?,
            Form::Coalesce(members) => Term::first_known(self.each(members, Self::truth)?, Term::UnknownTruth),
            Form::Case(..) | Form::NullIf(..) => self.distribute(whole, &[], false, &|it, leaf, _| it.truth(leaf))?,
            _ => return self.mismatch(whole, Type::Bool),
        };
        self.bounded(term, whole.position)
    }

    fn number(&mut self, whole: &Expression) -> Outcome<Term> {
        let is = |inner, kind| self.columns.type_of(inner) == Some(kind);
        let term = match &*whole.form {
            Form::Null => Term::UnknownNumber,
            Form::Number(number) => Term::Number(*number),
            Form::Text(text) if let Some(number) = text.parse().ok().filter(|it: &f64| it.is_finite()) => {
                Term::Number(number)
            }
            Form::Case(..) | Form::NullIf(..) => self.distribute(whole, &[], true, &|it, leaf, _| it.number(leaf))?,
            _ if is(whole, Type::Bool) => {
                let (truth, none) = (self.truth(whole)?, Present::new());
                let (fails, zero) = (truth.clone().negated().or_false(&none), Term::Number(0.0));
                let rest =
                    if truth.may_be_unknown(&none) { choose(fails, zero, Term::UnknownNumber, true) } else { zero };
                choose(truth.or_false(&none), Term::Number(1.0), rest, true)
            }
            Form::Column(name) if is(whole, Type::Number) => self.input(name),
            Form::Named(name, definition) => self.define(name, definition, false)?,
            Form::AsNumber(inner) => self.number(inner)?,
            Form::Arithmetic(later, Arithmetic::Subtract, earlier)
                if is(whole, Type::Number) && (is(later, Type::Date) || is(earlier, Type::Date)) =>
            {
                self.with_dates(earlier, later, None)?
            }
            Form::Arithmetic(left, Arithmetic::Divide, right) => {
                // A theory's own division by zero is unknown.
                let divisor = match &*right.form {
                    Form::NullIf(inner, zero) if matches!(*zero.form, Form::Number(0.0)) => inner,
                    Form::Number(_) => right,
                    _ => (self.remarks.insert(ZERO_DIVISOR), right).1,
                };
                self.remarks.insert(FRACTIONS);
                let divisor = match self.number(divisor)? {
                    Term::Coalesce(mut members) if members.len() == 2 && members[1] == Term::Number(0.0) => {
                        members.remove(0)
                    }
                    divisor => divisor,
                };
                Term::Arithmetic(Box::new(self.number(left)?), Arithmetic::Divide, Box::new(divisor))
            }
            Form::Arithmetic(left, operation, right) => {
                Term::Arithmetic(Box::new(self.number(left)?), *operation, Box::new(self.number(right)?))
            }
            Form::Apply(function, inner) => Term::Call(function.row().name, vec![self.number(inner)?]),
            Form::Extreme(extreme, members) => {
                let (members, none) = (self.each(members, Self::number)?, Present::new());
                self.remarks.extend(members.iter().any(|it| it.may_be_unknown(&none)).then_some(EXTREMES));
                let certain = members.iter().find(|member| !member.may_be_unknown(&none));
                let or_another = |member: &Term| {
                    let others =
                        members.iter().filter(|&other| other != member && certain.is_none_or(|it| it == other));
                    Term::first_known(std::iter::once(member).chain(others).cloned().collect(), Term::UnknownNumber)
                };
                Term::Call(extreme.row().name, members.iter().map(or_another).collect())
            }
            Form::Coalesce(members) => Term::first_known(self.each(members, Self::number)?, Term::UnknownNumber),
            Form::DatePart(function, date) => self.distribute(date, &[], true, &|it, leaf, _| match it
                .date(leaf, true)?
            {
                None => Ok(Term::UnknownNumber),
                Some((date, 0.0)) => Ok(Term::Call(function, vec![date])),
                Some(_) => refuse(leaf.position, "a theory cannot shift a date", "compute it as a column of the data"),
            })?,
            _ => return self.mismatch(whole, Type::Number),
        };
        self.bounded(term, whole.position)
    }

    fn is_null(&mut self, whole: &Expression) -> Outcome<Term> {
        Ok(match (&*whole.form, self.columns.type_of(whole)) {
            (Form::Column(name), _) => self.input(name).is_unknown(),
            (Form::Null, _) => Term::Truth(true),
            (Form::Text(_) | Form::Word(_) | Form::Date(_), _) => Term::Truth(false),
            (Form::Case(..) | Form::NullIf(..) | Form::Coalesce(_), _) => {
                self.distribute(whole, &[], false, &|it, leaf, _| it.is_null(leaf))?
            }
            (_, Some(Type::Number)) => self.number(whole)?.is_unknown(),
            (_, Some(Type::Bool)) => self.truth(whole)?.is_unknown(),
            (Form::Extreme(..), _) => self.distribute(whole, &[], false, &|it, leaf, _| it.is_null(leaf))?,
            (form, _) => self.is_null(form.operands()[0])?,
        })
    }

    /// A function of a choice among values, as that choice among the function's results.
    fn distribute(
        &mut self,
        whole: &Expression,
        reshapes: &[Reshape],
        is_number: bool,
        leaf: Leaf<'_, 'c>,
    ) -> Outcome<Term> {
        let (none, null) = (Present::new(), Form::Null.at(whole.position)?);
        let (mut branches, is_scalar) =
            (Vec::new(), matches!(self.columns.type_of(whole), Some(Type::Number | Type::Bool)));
        let otherwise = match &*whole.form {
            Form::Named(_, inner) if !is_scalar => inner,
            Form::Reshape(reshape, inner) => {
                return self.distribute(inner, &[&[*reshape], reshapes].concat(), is_number, leaf);
            }
            Form::AsDate(inner) | Form::AddDays(inner, _) => {
                let around = |date: &Expression| match *whole.form {
                    Form::AddDays(_, days) => Form::AddDays(date.clone(), days).at(date.position),
                    _ => Form::AsDate(date.clone()).at(date.position),
                };
                return self
                    .distribute(inner, reshapes, is_number, &|it, date, reshapes| leaf(it, &around(date)?, reshapes));
            }
            Form::Case(cases, otherwise) => {
                let mut present = Present::new();
                for [condition, result] in cases {
                    let condition = self.truth(condition)?.or_false(&present);
                    condition.implies_present(false, &mut present);
                    branches.push((condition, result));
                }
                otherwise
            }
            Form::NullIf(value, other) => {
                branches.push((self.comparison(value, Comparison::Equal, other)?.or_false(&none), &null));
                value
            }
            Form::Coalesce(members) if let [first @ .., last] = &members[..] => {
                for member in first {
                    branches.push((self.is_null(member)?.negated(), member));
                }
                last
            }
            // The first that has a value, and that no later one beats.
            Form::Extreme(extreme, members) if !is_scalar && let [first @ .., last] = &members[..] => {
                let beats = if *extreme == Arithmetic::Max { Comparison::Greater } else { Comparison::Less };
                self.remarks.insert(EXTREMES);
                for (index, member) in first.iter().enumerate() {
                    let mut conditions = vec![self.is_null(member)?.negated()];
                    for later in &members[index + 1..] {
                        conditions.push(self.comparison(later, beats, member)?.or_false(&none).negated());
                    }
                    branches.push((self.bounded(Term::all(conditions), whole.position)?, member));
                }
                last
            }
            _ => return leaf(self, whole, reshapes),
        };
        let mut results = Vec::new();
        for result in branches.iter().map(|branch| branch.1).chain([otherwise]) {
            results.push(self.distribute(result, reshapes, is_number, leaf)?);
        }
        let last = results.remove(branches.len());
        let chosen =
            branches.into_iter().zip(results).rfold(last, |rest, ((it, _), then)| choose(it, then, rest, is_number));
        self.bounded(chosen, whole.position)
    }

    fn comparison(&mut self, left: &Expression, comparison: Comparison, right: &Expression) -> Outcome<Term> {
        let is_literal = |side: &Expression| side.form.operands().is_empty() && !matches!(*side.form, Form::Column(_));
        let is_truth = |side: &Expression| match &*side.form {
            Form::Number(number) => [0.0, 1.0].contains(number),
            _ => self.columns.type_of(side) != Some(Type::Number),
        };
        match self.columns.common_type([left, right]) {
            _ if [left, right].iter().any(|side| matches!(*side.form, Form::Null)) => Ok(Term::UnknownTruth),
            _ if is_literal(left) && !is_literal(right) => self.comparison(right, comparison.mirrored(), left),
            Some(Type::Bool) if comparison.is_equality() && is_truth(left) && is_truth(right) => {
                let (left, right) = (self.truth(left)?, self.truth(right)?);
                let right = if comparison == Comparison::Equal { right } else { right.negated() };
                Ok(Term::any([Term::all([left.clone(), right.clone()]), Term::all([left.negated(), right.negated()])]))
            }
            Some(Type::Number | Type::Bool) => Ok(self.number(left)?.compare(comparison, self.number(right)?)),
            Some(Type::Date) => self.with_dates(right, left, Some(comparison)),
            Some(Type::Text) | None => self.distribute(left, &[], false, &|it, left, before| {
                it.distribute(right, &[], false, &|it, right, after| {
                    it.compare_texts((left, before), comparison, (right, after))
                })
            }),
        }
    }

    fn membership(&mut self, subject: &Expression, members: &[Expression]) -> Outcome<Term> {
        let kind = self.columns.common_type(std::iter::once(subject).chain(members));
        let (mut numbers, mut texts, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for member in members {
            match (&*member.form, kind) {
                (Form::Number(number), Some(Type::Number)) => numbers.push(Term::Number(*number)),
                (_, Some(Type::Text) | None) if let Some(text) = self.text(member, subject, true)? => texts.push(text),
                _ => others.push(self.comparison(subject, Comparison::Equal, member)?),
            }
        }
        let numbers = (!numbers.is_empty()).then(|| Ok(self.number(subject)?.among(numbers))).transpose()?;
        let texts = (!texts.is_empty()).then(|| self.ask(subject, Question::OneOf(texts))).transpose()?;
        Ok(Term::any(numbers.into_iter().chain(texts).chain(others)))
    }

    /// The text that a literal stands for beside `other`. None if it is no literal.
    fn text(&mut self, literal: &Expression, other: &Expression, is_equality: bool) -> Outcome<Option<String>> {
        let observed = if let Form::Column(name) = &*other.form { self.column(name).observed.as_ref() } else { None };
        let occurs = |text: &String| observed.map(|it| it.cells.contains(text));
        let text = match &*literal.form {
            Form::Text(text) if text.trim() != text => {
                let message = "cells are read without the blanks at their ends, so none can equal this text";
                return refuse(literal.position, message, "remove its blanks");
            }
            Form::Text(text) | Form::Date(text) => text.clone(),
            Form::Word(text) if occurs(text) == Some(true) => text.clone(),
            Form::Word(_) => return self.mismatch(literal, Type::Text),
            Form::Number(number) if is_equality && occurs(&number.to_string()) != Some(false) => number.to_string(),
            Form::Number(_) => return self.mismatch(other, Type::Number),
            _ => return Ok(None),
        };
        self.remarks.extend(text.is_empty().then_some(EMPTY_TEXT));
        Ok(Some(normalised(&text)))
    }

    fn compare_texts(
        &mut self,
        (left, before): (&Expression, &[Reshape]),
        comparison: Comparison,
        (right, after): (&Expression, &[Reshape]),
    ) -> Outcome<Term> {
        let equal = match (&*left.form, &*right.form) {
            (Form::Null, _) | (_, Form::Null) => Term::UnknownTruth,
            _ if let Some(text) = self.text(right, left, comparison.is_equality())? => {
                let text = after.iter().fold(text, |text, reshape| reshape.apply(&text));
                if !comparison.is_equality() {
                    return self.test(left, before, Question::Order(comparison, text));
                }
                self.test(left, before, Question::OneOf(vec![text]))?
            }
            (Form::Text(_), Form::Column(_)) => {
                return self.compare_texts((right, after), comparison.mirrored(), (left, before));
            }
            (Form::Column(one), Form::Column(other))
                if [one, other].iter().all(|it| self.column(it).kind == Some(Type::Text)) =>
            {
                if !(comparison.is_equality() && before.is_empty() && after.is_empty()) {
                    let message = "two columns of text are compared only as they are, by `=` or `<>`";
                    return refuse(left.position, message, "compute this as a column of the data");
                }
                let (index, partner) = (self.columns.index(one), self.columns.index(other));
                self.uses[index].partners.push((partner, left.position));
                self.uses[partner].partners.push((index, left.position));
                let name = &self.column(other).name;
                let is_value = matches!(self.declared.get(index), Some(Some(Declared::Category(it))) if it.values.iter().any(|it| it.name == *name));
                match index == partner {
                    true => self.input(one).among(Vec::new()).negated(),
                    false if is_value => {
                        let quoted = Term::Named(
                            crate::theory::syntax::quoting::backticked(name).into(),
                            Rc::new(self.input(other)),
                        );
                        self.input(one).compare(Comparison::Equal, quoted)
                    }
                    false => self.input(one).compare(Comparison::Equal, self.input(other)),
                }
            }
            _ => {
                return self
                    .mismatch(if self.columns.type_of(left) == Some(Type::Text) { right } else { left }, Type::Text);
            }
        };
        Ok(if comparison == Comparison::NotEqual { equal.negated() } else { equal })
    }

    fn ask(&mut self, subject: &Expression, question: Question) -> Outcome<Term> {
        self.distribute(subject, &[], false, &|it, leaf, reshapes| it.test(leaf, reshapes, question.clone()))
    }

    fn test(&mut self, subject: &Expression, reshapes: &[Reshape], question: Question) -> Outcome<Term> {
        let test = TextTest { reshapes: reshapes.to_vec(), question, position: subject.position };
        match &*subject.form {
            Form::Null => Ok(Term::UnknownTruth),
            Form::Text(text) => Ok(Term::Truth(test.holds(text))),
            Form::Column(name) if self.column(name).kind == Some(Type::Text) => {
                let (index, input) = (self.columns.index(name), self.input(name));
                let declared = self.declared.get(index).and_then(Option::as_ref);
                let term = declared.map_or(input.clone(), |declared| test.term(input, declared, &self.inputs));
                self.uses[index].tests.push(test);
                Ok(term)
            }
            _ => self.mismatch(subject, Type::Text),
        }
    }

    /// How `later` compares with `earlier`, or else the days between them.
    fn with_dates(
        &mut self,
        earlier: &Expression,
        later: &Expression,
        comparison: Option<Comparison>,
    ) -> Outcome<Term> {
        self.distribute(earlier, &[], comparison.is_none(), &|it, earlier, _| {
            it.distribute(later, &[], comparison.is_none(), &|it, later, _| {
                // A moment is before a midnight just when its day is.
                let is_of_midnight = matches!(comparison, Some(Comparison::Less | Comparison::AtLeast));
                let (Some((from, lead)), Some((to, lag))) = (it.date(earlier, false)?, it.date(later, is_of_midnight)?)
                else {
                    return Ok(if comparison.is_none() { Term::UnknownNumber } else { Term::UnknownTruth });
                };
                let days = Term::Call("days", vec![from.clone(), to.clone()]);
                Ok(match comparison {
                    Some(comparison) if lead == lag => to.compare(comparison, from),
                    Some(comparison) => days.compare(comparison, Term::Number(lead - lag)),
                    None if lead == lag => days,
                    None => Term::Arithmetic(Box::new(days), Arithmetic::Add, Box::new(Term::Number(lag - lead))),
                })
            })
        })
    }

    /// An input or a literal, and the days to add to it. None for NULL.
    fn date(&mut self, whole: &Expression, drops_time: bool) -> Outcome<Option<(Term, f64)>> {
        let (inner, days) = match &*whole.form {
            Form::Null => return Ok(None),
            Form::Date(text) | Form::Text(text) if is_iso_date(text) => {
                if read_date(text).is_none() {
                    let message = format!("the calendar has no {}", quoted(text));
                    return refuse(whole.position, message, "write the year, the month and a day that the month has");
                }
                return Ok(Some((Term::Literal(text.clone()), 0.0)));
            }
            Form::Column(name) if self.column(name).kind == Some(Type::Date) => {
                let mut cells = self.column(name).observed.iter().flat_map(|it| it.values());
                if let Some(moment) = cells.find(|cell| !drops_time && has_time(cell)) {
                    let message = format!(
                        "{} has times of day, such as {}, and a theory has only dates",
                        quoted(name),
                        quoted(moment)
                    );
                    return refuse(whole.position, message, "compare it by `<` or `>=`, or in SQL `CAST` it `AS DATE`");
                }
                return Ok(Some((self.input(name), 0.0)));
            }
            Form::AsDate(inner) => return self.date(inner, true),
            Form::Named(_, inner) => (inner, 0.0),
            Form::AddDays(inner, days) => (inner, *days),
            Form::Arithmetic(inner, sign @ (Arithmetic::Add | Arithmetic::Subtract), days)
                if let Form::Number(days) = *days.form
                    && days.fract() == 0.0 =>
            {
                (inner, sign.apply(0.0, days))
            }
            _ => return self.mismatch(whole, Type::Date),
        };
        Ok(self.date(inner, drops_time)?.map(|(date, before)| (date, before + days)))
    }

    fn mismatch<T>(&self, found: &Expression, wanted: Type) -> Outcome<T> {
        let (at, noun) = (found.position, wanted.noun());
        let cure = match (wanted, at) {
            (Type::Date, _) => "write a date as in 2018-02-01, and compare it only with dates",
            (Type::Bool, Position::Text { .. }) => "compare it with something, as in `x <> 0`",
            (_, Position::Text { .. }) => "compare numbers with numbers, and text with text in single quotes",
            _ => NOTATION,
        };
        match &*found.form {
            Form::Word(text) if Orders::ANY.fitting(text.as_bytes()).is_some() => {
                let message = format!("{} is a date in a form that a test cannot have", quoted(text));
                refuse(at, message, "write a date as in 2018-02-01")
            }
            Form::Word(text) => {
                refuse(at, format!("{} is neither a test nor a value in the data", quoted(text)), NOTATION)
            }
            Form::Text(text) | Form::Date(text) => refuse(at, format!("{} is not {noun}", quoted(text)), cure),
            Form::Column(name) => {
                let Column { kind, observed, .. } = self.column(name);
                let Some(kind) = kind else {
                    return refuse(
                        at,
                        format!("nothing shows the type of {}", quoted(name)),
                        "give a table with {data}",
                    );
                };
                let is_example = |cell: &&String| wanted != Type::Number || !is_number(cell);
                let example = observed.iter().flat_map(|it| it.values()).find(is_example);
                let example = example.map(|cell| format!(", such as {}", quoted(cell))).unwrap_or_default();
                refuse(at, format!("{} is {}{example}, and is used here as {noun}", quoted(name), kind.noun()), cure)
            }
            _ => refuse(at, format!("this is not {noun}"), cure),
        }
    }
}

fn has_time(cell: &str) -> bool {
    let clock = cell.find(':').and_then(|colon| cell.get(colon.saturating_sub(2)..));
    clock.is_some_and(|clock| clock.split(['+', '-']).next().unwrap_or(clock).contains(|it| ('1'..='9').contains(&it)))
}

/// `then` where the condition holds, and `otherwise` elsewhere. The condition is never unknown.
fn choose(condition: Term, then: Term, otherwise: Term, is_number: bool) -> Term {
    match (condition, then, otherwise) {
        (Term::Truth(true), chosen, _) | (Term::Truth(false), _, chosen) => chosen,
        (_, then, otherwise) if then == otherwise => then,
        (condition, Term::Number(1.0), Term::Number(0.0)) => Term::Call("count", vec![condition]),
        (condition, then, Term::If(later, otherwise)) => Term::If([vec![[condition, then]], later].concat(), otherwise),
        (condition, then, otherwise) if is_number => Term::If(vec![[condition, then]], Box::new(otherwise)),
        (condition, Term::Truth(true), otherwise) => Term::any([condition, otherwise]),
        (condition, then, Term::Truth(true)) => Term::any([condition.negated(), then]),
        (condition, then, otherwise) => {
            Term::any([Term::all([condition.clone(), then]), Term::all([condition.negated(), otherwise])])
        }
    }
}
