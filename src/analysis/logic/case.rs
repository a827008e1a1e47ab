//! A case: some atoms that agree with each other, as far as is plain, and are enough to make a goal true.

use super::circuit::{Circuit, Literal, LogicGate, RowScope, WeightedLiteral};
use super::texts;
use crate::analysis::budget::Budget;
use crate::analysis::inputs::Assignment;
use crate::analysis::numbers::{Constraint, System, TermId, TermKind};
use crate::theory::Range;

/// The lists are as long as the circuit and are kept between questions, so that each costs only what it touches.
pub struct Case {
    /// What has been assumed, in order, each with the range that its term had before.
    trail: Vec<(Literal, Range)>,
    values: Vec<Option<bool>>,
    ranges: Vec<Range>,
    scope: RowScope,
    /// How many more members of gates may be looked at.
    reach: usize,
    /// Whether some of the goal was taken on trust.
    pub partial: bool,
}

impl Case {
    pub fn new() -> Case {
        let (trail, values, ranges) = Default::default();
        Case { trail, values, ranges, scope: RowScope::Every, reach: 0, partial: false }
    }

    /// Starts again from a goal and all that it plainly implies. False proves that the goal cannot hold.
    pub fn start(&mut self, circuit: &Circuit, goal: &[Literal], scope: RowScope, reach: usize) -> bool {
        self.undo(circuit, 0);
        self.values.resize(circuit.size(), None);
        self.ranges.resize(circuit.terms.size(), Range::FINITE);
        (self.scope, self.reach, self.partial) = (scope, reach, false);
        goal.iter().all(|&literal| self.assign(circuit, literal)) && self.spread(circuit, 0)
    }

    /// Picks members for each gate that leaves a choice, among those that `allowed` passes. It never goes back on a
    /// choice, so false proves nothing.
    pub fn complete(&mut self, circuit: &Circuit, allowed: impl Fn(Literal) -> bool) -> bool {
        let mut next = 0;
        while let Some(&(literal, _)) = self.trail.get(next) {
            next += 1;
            let Some((needed, total, members)) = demand(circuit, literal) else { continue };
            if needed == total || !self.look_at(members.len()) {
                continue;
            }
            let members = members.iter().map(|&(member, weight)| (member.when(literal.is_positive()), weight));
            let mut lacking = needed;
            // Members that hold already cost nothing. Of the others the newest go first, which leaves `Missing` last.
            let open: Vec<WeightedLiteral> = members
                .rev()
                .filter(|&(member, weight)| {
                    let value = self.value(member);
                    lacking = lacking.saturating_sub(u64::from(weight) * u64::from(value == Some(true)));
                    value.is_none() && lacking > 0
                })
                .collect();
            for (member, weight) in open {
                if lacking > 0 && allowed(member) && self.attempt(circuit, member) {
                    lacking = lacking.saturating_sub(u64::from(weight));
                }
            }
            if lacking > 0 {
                return false;
            }
        }
        true
    }

    pub fn literals(&self) -> impl Iterator<Item = Literal> {
        self.trail.iter().map(|entry| entry.0)
    }

    /// Whether an atom about a single input holds on every row of the case.
    pub fn entails(&self, circuit: &Circuit, atom: Literal) -> bool {
        match circuit.constraint(atom) {
            Some(Constraint::Within(term, range)) => self.range(term).intersect(range) == self.range(term),
            _ => self.value(atom) == Some(true),
        }
    }

    /// The case's relations with the bounds on their inputs, and the literal behind each constraint.
    pub fn system<'c>(&self, circuit: &'c Circuit, budget: &mut Budget) -> Option<(System<'c>, Vec<Literal>)> {
        let mut reasons: Vec<Literal> = self.literals().filter(|&literal| circuit.is_relation(literal)).collect();
        let constraints = reasons.iter().filter_map(|&literal| circuit.constraint(literal)).collect();
        let mut system = System::new(&circuit.terms, constraints, self.scope < RowScope::Every, budget)?;
        for literal in self.literals().filter(|&literal| !circuit.is_relation(literal)) {
            if let Some(constraint @ Constraint::Within(term, range)) = circuit.constraint(literal)
                && system.mentions(term)
                && if literal.is_positive() {
                    range.high == self.range(term).high
                } else {
                    range.low == self.range(term).low
                }
            {
                system.push(constraint);
                reasons.push(literal);
            }
        }
        Some((system, reasons))
    }

    /// A row of the case, given values for the inputs of its relations.
    pub fn assignment(&self, circuit: &Circuit, values: &[(TermId, f64)]) -> Assignment {
        let mut assignment = Assignment { texts: texts::examples(circuit, self.literals()), ..Assignment::default() };
        let mut set_number = |term: TermId, value: f64| {
            if let TermKind::Input(input) = circuit.terms[term] {
                assignment.numbers.insert(input, value);
            }
        };
        for literal in self.literals() {
            if let LogicGate::Below(term, _) = circuit[literal] {
                set_number(term, self.range(term).intersect(circuit.terms.range(term)).roundest());
            }
        }
        values.iter().for_each(|&(term, value)| set_number(term, value));
        for literal in self.literals() {
            match circuit[literal] {
                LogicGate::Missing(input) => drop(assignment.missing.insert(input, literal.is_positive())),
                LogicGate::MayBe { input, offset, base } => {
                    let bases = literal.bases_beside(base);
                    let with =
                        |value| (0..4).filter(move |&base| self.value(bases[base]) == value).map(|base| 1 << base);
                    let letter = with(Some(true)).reduce(|set, base| set | base).or(with(None).next());
                    assignment.letters.insert((input, offset), letter.unwrap_or(1));
                }
                _ => {}
            }
        }
        assignment
    }

    fn value(&self, literal: Literal) -> Option<bool> {
        self.values[literal.gate()].map(|value| value == literal.is_positive())
    }

    fn range(&self, term: TermId) -> Range {
        self.ranges[term.index()]
    }

    fn look_at(&mut self, members: usize) -> bool {
        let within_reach = members <= self.reach;
        self.reach -= if within_reach { members } else { 0 };
        self.partial |= !within_reach;
        within_reach
    }

    fn attempt(&mut self, circuit: &Circuit, literal: Literal) -> bool {
        let mark = self.trail.len();
        let possible = self.assign(circuit, literal) && self.spread(circuit, mark);
        if !possible {
            self.undo(circuit, mark);
        }
        possible
    }

    fn assign(&mut self, circuit: &Circuit, literal: Literal) -> bool {
        if let Some(value) = self.value(literal) {
            return value;
        }
        let (gate, positive) = (&circuit[literal], literal.is_positive());
        self.values[literal.gate()] = Some(positive);
        let mut before = Range::FINITE;
        let possible = match *gate {
            LogicGate::Below(term, limit) => {
                before = self.range(term);
                self.ranges[term.index()] = before.intersect(Range::side_of(f64::from_bits(limit), positive));
                !self.range(term).is_empty()
            }
            LogicGate::MayBe { base, .. } => {
                let with =
                    |value| literal.bases_beside(base).iter().filter(|&&it| self.value(it) == Some(value)).count();
                with(false) < 4 && (self.scope > RowScope::Complete || with(true) < 2)
            }
            LogicGate::Free(_) => {
                self.partial = true;
                true
            }
            _ => literal != Literal::FALSE && !(positive && self.scope.excludes(gate)),
        };
        self.trail.push((literal, before));
        possible
    }

    /// Assumes the members of each gate that needs them all, nearest first.
    fn spread(&mut self, circuit: &Circuit, mut next: usize) -> bool {
        while let Some(&(literal, _)) = self.trail.get(next) {
            next += 1;
            if let Some((needed, total, members)) = demand(circuit, literal)
                && needed == total
                && self.look_at(members.len())
                && !members.iter().all(|member| self.assign(circuit, member.0.when(literal.is_positive())))
            {
                return false;
            }
        }
        true
    }

    fn undo(&mut self, circuit: &Circuit, mark: usize) {
        for (literal, before) in self.trail.drain(mark..).rev() {
            self.values[literal.gate()] = None;
            if let LogicGate::Below(term, _) = circuit[literal] {
                self.ranges[term.index()] = before;
            }
        }
    }
}

/// For a quorum or its negation: the weight of members that must have the literal's sign, their total, and them.
fn demand(circuit: &Circuit, literal: Literal) -> Option<(u64, u64, &[WeightedLiteral])> {
    let LogicGate::Quorum { needed, total, ref members } = circuit[literal] else { return None };
    Some((if literal.is_positive() { needed } else { total + 1 - needed }, total, members))
}
