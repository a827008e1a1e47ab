//! Where a term can be unknown. SQL passes over a `WHEN` that is NULL, and a theory stops at one, so a condition needs a
//! `coalesce` just where that can happen.

use std::collections::HashSet;
use std::rc::Rc;

use super::term::Term;
use crate::theory::Arithmetic;

/// The inputs that are known to have a value.
pub type Present = HashSet<Rc<str>>;

impl Term {
    /// Adds the inputs that have a value wherever this condition has this truth.
    pub fn implies_present(&self, truth: bool, present: &mut Present) {
        match (self, truth) {
            (Term::Missing(input), false) => _ = present.insert(input.clone()),
            (Term::Not(inner), _) => inner.implies_present(!truth, present),
            (Term::Named(_, inner), _) => inner.implies_present(truth, present),
            (Term::All(members), true) | (Term::Any(members), false) => {
                members.iter().for_each(|member| member.implies_present(truth, present));
            }
            (Term::Coalesce(members), false) if let [first, Term::Truth(false)] = &members[..] => {
                first.holds_if_missing(present);
            }
            _ => {}
        }
    }

    /// Adds the inputs whose lack of a value makes this true.
    fn holds_if_missing(&self, inputs: &mut Present) {
        match self {
            Term::Missing(input) => _ = inputs.insert(input.clone()),
            Term::Any(members) => members.iter().for_each(|member| member.holds_if_missing(inputs)),
            _ => {}
        }
    }

    /// Whether it can be unknown although its operands are known. Overflow is not counted.
    pub fn is_partial(&self) -> bool {
        match self {
            Term::UnknownTruth | Term::UnknownNumber | Term::Call("sqrt" | "log" | "log10" | "exp", _) => true,
            Term::Arithmetic(_, Arithmetic::Divide, divisor) => !matches!(**divisor, Term::Number(it) if it != 0.0),
            Term::Arithmetic(_, Arithmetic::Power, power) => {
                !matches!(**power, Term::Number(it) if it.fract() == 0.0 && (0.0..10.0).contains(&it))
            }
            _ => false,
        }
    }

    pub fn may_be_unknown(&self, present: &Present) -> bool {
        match self {
            Term::Input(input) => !present.contains(input),
            Term::Call("count", _) => false,
            Term::Coalesce(members) => members.iter().all(|member| member.may_be_unknown(present)),
            // Where an input is missing, a member that asks about that may decide the whole.
            Term::All(members) | Term::Any(members) => {
                let mut present = present.clone();
                self.implies_present(matches!(self, Term::All(_)), &mut present);
                members.iter().any(|member| member.may_be_unknown(&present))
            }
            Term::If(branches, otherwise) => {
                let mut present = present.clone();
                let mut may_be = |[condition, number]: &[Term; 2]| {
                    let mut there = present.clone();
                    condition.implies_present(true, &mut there);
                    condition.implies_present(false, &mut present);
                    number.may_be_unknown(&there)
                };
                branches.iter().any(&mut may_be) || otherwise.may_be_unknown(&present)
            }
            _ => self.is_partial() || self.operands().iter().any(|operand| operand.may_be_unknown(present)),
        }
    }

    /// A condition that has this truth just where this one has, with no unknown constant among its `and`s and `or`s.
    pub fn settled(self, truth: bool) -> Term {
        let each = |members: Vec<Term>| members.into_iter().map(move |member| member.settled(truth));
        match self {
            Term::UnknownTruth => Term::Truth(!truth),
            Term::Not(inner) => inner.settled(!truth).negated(),
            Term::All(members) => Term::all(each(members)),
            Term::Any(members) => Term::any(each(members)),
            Term::Coalesce(mut members) if members.len() == 2 && members[1] == Term::Truth(!truth) => {
                members.remove(0).settled(truth)
            }
            _ => self,
        }
    }

    /// SQL's `WHEN`: false where this condition is unknown.
    pub fn or_false(self, present: &Present) -> Term {
        let settled = self.settled(true);
        if settled.may_be_unknown(present) { Term::Coalesce(vec![settled, Term::Truth(false)]) } else { settled }
    }

    /// The first of these that is known. `unknown` stands for there being none.
    pub fn first_known(members: Vec<Term>, unknown: Term) -> Term {
        let mut kept: Vec<Term> = members.into_iter().filter(|member| *member != unknown).collect();
        let certain = kept.iter().position(|member| !member.may_be_unknown(&Present::new()));
        kept.truncate(certain.map_or(usize::MAX, |last| last + 1));
        if kept.len() > 1 { Term::Coalesce(kept) } else { kept.pop().unwrap_or(unknown) }
    }

    /// SQL's `IS NULL`, of an input, a number or a condition.
    pub fn is_unknown(&self) -> Term {
        let unless = |known: Term| Term::Coalesce(vec![known, Term::Truth(false)]).negated();
        match self {
            _ if !self.may_be_unknown(&Present::new()) => Term::Truth(false),
            Term::UnknownTruth | Term::UnknownNumber => Term::Truth(true),
            Term::Input(input) => Term::Missing(input.clone()),
            Term::Coalesce(members) => Term::all(members.iter().map(Term::is_unknown)),
            Term::All(_) | Term::Any(_) => unless(Term::Any(vec![self.clone(), self.clone().negated()])),
            _ if self.is_partial() || matches!(self, Term::If(..)) => {
                unless(self.clone().compare(crate::theory::Comparison::AtMost, self.clone()))
            }
            _ => Term::any(self.operands().into_iter().map(Term::is_unknown)),
        }
    }
}
