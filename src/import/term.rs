//! A condition or a number as the theory will write it. Its constructors simplify it, in three-valued logic.

use std::fmt;
use std::rc::Rc;

use crate::theory::print::Binding;
use crate::theory::{Arithmetic, Comparison};

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Truth(bool),
    UnknownTruth,
    UnknownNumber,
    Number(f64),
    /// A category's value, a text or a date, as it is written.
    Literal(String),
    /// By its written name.
    Input(Rc<str>),
    /// A `let` or a predicate, and its definition.
    Named(Rc<str>, Rc<Term>),
    Missing(Rc<str>),
    Not(Box<Term>),
    All(Vec<Term>),
    Any(Vec<Term>),
    Compare(Box<Term>, Comparison, Box<Term>),
    In(Box<Term>, Vec<Term>),
    Arithmetic(Box<Term>, Arithmetic, Box<Term>),
    /// A function, or the sign `-`. What `count` counts is never unknown.
    Call(&'static str, Vec<Term>),
    Coalesce(Vec<Term>),
    /// The conditions are never unknown.
    If(Vec<[Term; 2]>, Box<Term>),
}

impl Term {
    pub fn negated(self) -> Term {
        match self {
            Term::Truth(truth) => Term::Truth(!truth),
            Term::UnknownTruth => self,
            Term::Not(inner) => *inner,
            Term::Compare(left, comparison, right) => Term::Compare(left, comparison.negated(), right),
            Term::All(mut members) | Term::Any(mut members) if members.len() == 1 => members.remove(0).negated(),
            _ => Term::Not(Box::new(self)),
        }
    }

    pub fn all(members: impl IntoIterator<Item = Term>) -> Term {
        Term::join(members, true)
    }

    pub fn any(members: impl IntoIterator<Item = Term>) -> Term {
        Term::join(members, false)
    }

    fn join(members: impl IntoIterator<Item = Term>, is_and: bool) -> Term {
        let mut kept = Vec::new();
        for member in members {
            match member {
                Term::Truth(truth) if truth == is_and => {}
                Term::Truth(_) => return member,
                Term::All(inner) if is_and => kept.extend(inner),
                Term::Any(inner) if !is_and => kept.extend(inner),
                _ => kept.push(member),
            }
        }
        kept.dedup();
        match kept.len() {
            0 => Term::Truth(is_and),
            1 => kept.remove(0),
            _ if is_and => Term::All(kept),
            _ => Term::Any(kept),
        }
    }

    pub fn compare(self, comparison: Comparison, other: Term) -> Term {
        match (&self, &other) {
            (Term::UnknownNumber, _) | (_, Term::UnknownNumber) => Term::UnknownTruth,
            (Term::Number(left), Term::Number(right)) => Term::Truth(comparison.holds(left, right)),
            _ => Term::Compare(Box::new(self), comparison, Box::new(other)),
        }
    }

    /// The members are literals.
    pub fn among(self, mut members: Vec<Term>) -> Term {
        match members.len() {
            _ if self == Term::UnknownNumber => Term::UnknownTruth,
            0 => Term::all([self.is_unknown(), Term::UnknownTruth]),
            1 => self.compare(Comparison::Equal, members.remove(0)),
            _ => Term::In(Box::new(self), members),
        }
    }

    pub fn operands(&self) -> Vec<&Term> {
        use Term::*;
        match self {
            Truth(_) | UnknownTruth | UnknownNumber | Number(_) | Literal(_) | Input(_) | Missing(_) => Vec::new(),
            Named(_, only) => vec![only],
            Not(only) | In(only, _) => vec![only],
            Compare(left, _, right) | Arithmetic(left, _, right) => vec![left, right],
            All(all) | Any(all) | Call(_, all) | Coalesce(all) => all.iter().collect(),
            If(branches, otherwise) => branches.iter().flatten().chain([&**otherwise]).collect(),
        }
    }

    /// How many nodes it has, with each name written out.
    pub fn size(&self) -> usize {
        1 + self.operands().into_iter().map(Term::size).sum::<usize>()
    }

    /// Itself and all within it, each after its operands.
    pub fn visit<'a>(&'a self, see: &mut impl FnMut(&'a Term)) {
        self.operands().into_iter().for_each(|operand| operand.visit(see));
        see(self);
    }

    fn bound(&self, needed: Binding) -> String {
        let (binding, text) = self.printed();
        if binding < needed { format!("({text})") } else { text }
    }

    fn printed(&self) -> (Binding, String) {
        let list =
            |all: &[Term], needed, separator| Vec::from_iter(all.iter().map(|it| it.bound(needed))).join(separator);
        let call = |name: &str, all| (Binding::Atom, format!("{name}({})", list(all, Binding::Or, ", ")));
        let set = |subject: &Term, word, members| {
            (
                Binding::Comparison,
                format!("{} {word} {{{}}}", subject.bound(Binding::Sum), list(members, Binding::Or, ", ")),
            )
        };
        match self {
            Term::Truth(truth) => (Binding::Atom, truth.to_string()),
            Term::UnknownTruth => (Binding::Comparison, "0 / 0 > 0".to_owned()),
            Term::UnknownNumber => (Binding::Product, "0 / 0".to_owned()),
            Term::Number(number) => (if *number < 0.0 { Binding::Power } else { Binding::Atom }, digits(*number)),
            Term::Literal(text) => (Binding::Atom, text.clone()),
            Term::Input(name) | Term::Named(name, _) => (Binding::Atom, name.to_string()),
            Term::Missing(name) => (Binding::Atom, format!("missing({name})")),
            Term::Not(inner) if let Term::In(subject, members) = &**inner => set(subject, "not in", members),
            Term::Not(inner) => (Binding::Not, format!("not {}", inner.bound(Binding::Atom))),
            Term::All(members) => (Binding::And, conjunction(members)),
            Term::Any(members) => (Binding::Or, list(members, Binding::And, " or ")),
            Term::Compare(left, comparison, right) => {
                let [left, right] = [left, right].map(|side| side.bound(Binding::Sum));
                (Binding::Comparison, format!("{left} {} {right}", comparison.symbol()))
            }
            Term::In(subject, members) => set(subject, "in", members),
            Term::Arithmetic(left, operation, right) => {
                let (binding, needs) = match operation {
                    Arithmetic::Add | Arithmetic::Subtract => (Binding::Sum, [Binding::Sum, Binding::Product]),
                    Arithmetic::Multiply | Arithmetic::Divide => (Binding::Product, [Binding::Product, Binding::Power]),
                    _ => (Binding::Power, [Binding::Atom; 2]),
                };
                (binding, format!("{} {} {}", left.bound(needs[0]), operation.row().name, right.bound(needs[1])))
            }
            Term::Call("-", only) => (Binding::Power, format!("-{}", list(only, Binding::Atom, ""))),
            Term::Call(name, arguments) => call(name, arguments),
            Term::Coalesce(members) => call("coalesce", members),
            Term::If(branches, otherwise) => {
                let branches =
                    branches.iter().map(|[it, then]| format!("if {it} then {} else ", then.bound(Binding::Sum)));
                (Binding::Or, branches.collect::<String>() + &otherwise.bound(Binding::Sum))
            }
        }
    }
}

/// `x >= 1 and x < 5` is written `1 <= x < 5`.
fn conjunction(mut members: &[Term]) -> String {
    use Comparison::*;
    let mut parts = Vec::new();
    while let [first, rest @ ..] = members {
        members = rest;
        if let (Term::Compare(subject, above @ (Greater | AtLeast), low), [second, rest @ ..]) = (first, rest)
            && matches!(second, Term::Compare(same, Less | AtMost, _) if same == subject)
            && matches!(**low, Term::Number(_) | Term::Literal(_))
        {
            parts.push(format!("{low} {} {second}", above.mirrored().symbol()));
            members = rest;
        } else {
            parts.push(first.bound(Binding::Not));
        }
    }
    parts.join(" and ")
}

/// With the thousands of a long whole number marked.
fn digits(number: f64) -> String {
    let mut text = crate::theory::print::number(number);
    if number.fract() == 0.0 && (1e4..1e16).contains(&number.abs()) {
        (1 + usize::from(number < 0.0)..text.len() - 2).rev().step_by(3).for_each(|at| text.insert(at, '_'));
    }
    text
}

impl fmt::Display for Term {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.printed().1)
    }
}
