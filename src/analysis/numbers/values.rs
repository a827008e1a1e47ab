//! Looks for round inputs that satisfy a system, by repairing one violated constraint at a time.
//!
//! Every value is tried in floats as written, so it can land exactly on a threshold.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use super::floats::roundings;
use super::system::subterms;
use super::{Constraint, ORDINARY, System, TermId, TermKind};
use crate::analysis::budget::Budget;
use crate::theory::schema::DAYS;
use crate::theory::{Range, boundary};

/// Values to try for an input, plainest first.
const PROBES: [f64; 14] = [0.0, 1.0, 2.0, 10.0, 0.1, 1e3, 1e6, -1.0, -10.0, -0.1, -1e3, -1e6, ORDINARY, -ORDINARY];

/// Values that make arithmetic overflow.
const EXTREMES: [f64; 3] = [1e308, -1e308, 1e-320];

/// How many of a violated constraint's inputs one move considers.
const INPUTS_PER_MOVE: usize = 4;

impl System<'_> {
    /// A value for each input. The search starts `near` some values, and then afresh `restarts` times.
    pub fn values(&self, near: &[(TermId, f64)], restarts: usize, budget: &mut Budget) -> Option<Vec<(TermId, f64)>> {
        let mut search = ValueSearch::new(self, budget);
        for &(term, value) in near.iter().filter(|(_, value)| value.is_finite()) {
            search.set_within_range(self.index_of(term), (value * 1e6).round() / 1e6);
        }
        for restart in 0..=restarts {
            if search.descend()? {
                if restart > 0 || !near.is_empty() {
                    search.round();
                }
                return Some(search.inputs.iter().map(|&input| (self.members[input], search.values[input])).collect());
            }
            search.restart(restart);
        }
        None
    }
}

struct ValueSearch<'s> {
    system: &'s System<'s>,
    budget: &'s mut Budget,
    random: Xoshiro256PlusPlus,
    /// The indices of the inputs among the system's members.
    inputs: Vec<usize>,
    ranges: Vec<Range>,
    values: Vec<f64>,
}

impl<'s> ValueSearch<'s> {
    fn new(system: &'s System<'s>, budget: &'s mut Budget) -> ValueSearch<'s> {
        let mut ranges: Vec<Range> = system.members.iter().map(|&term| system.terms.range(term)).collect();
        for &constraint in &system.constraints {
            if let Constraint::Within(term, range) = constraint {
                ranges[system.index_of(term)] = ranges[system.index_of(term)].intersect(range);
            }
        }
        let is_input = |&index: &usize| matches!(system.terms[system.members[index]], TermKind::Input(_));
        let inputs: Vec<usize> = (0..ranges.len()).filter(is_input).collect();
        let mut values: Vec<f64> = ranges.iter().map(|range| range.low).collect();
        inputs.iter().for_each(|&input| values[input] = ranges[input].roundest());
        ValueSearch { system, budget, random: Xoshiro256PlusPlus::seed_from_u64(0), inputs, ranges, values }
    }

    fn set_within_range(&mut self, index: usize, value: f64) {
        let range = self.ranges[index];
        self.values[index] = if range.contains(value) { value } else { range.roundest() };
    }

    /// Starts again from other values: short decimals, which round, and later huge ones, which absorb and overflow.
    fn restart(&mut self, attempt: usize) {
        for index in 0..self.inputs.len() {
            let digits = f64::from(self.random.random_range(-30..100));
            let value = match self.random.random_range(0..3) {
                _ if self.system.ordinary || attempt < 4 => digits / [1.0, 10.0][attempt % 2],
                0 => digits,
                1 => digits * 1e17,
                _ => EXTREMES[self.random.random_range(0..2)],
            };
            self.set_within_range(self.inputs[index], value);
        }
    }

    fn compute(&mut self) -> Option<()> {
        self.budget.spend(self.system.size())?;
        for (index, &term) in self.system.members.iter().enumerate() {
            let computed = self.system.terms[term].compute(|operand| self.value(operand));
            self.values[index] = computed.unwrap_or(self.values[index]);
        }
        Some(())
    }

    fn value(&self, term: TermId) -> f64 {
        self.values[self.system.index_of(term)]
    }

    fn holds(&self, constraint: Constraint) -> bool {
        match constraint {
            Constraint::Within(term, range) => range.contains(self.value(term)),
            Constraint::Order { lesser, strict: true, greater } => self.value(lesser) < self.value(greater),
            Constraint::Order { lesser, strict: false, greater } => self.value(lesser) <= self.value(greater),
            Constraint::Overflows(term) => {
                self.system.terms[term].compute_unclamped(|operand| self.value(operand)).is_some_and(f64::is_infinite)
            }
        }
    }

    fn violated(&self) -> impl Iterator<Item = Constraint> {
        self.system.constraints.iter().copied().filter(|&constraint| !self.holds(constraint))
    }

    /// Gives an input a value, and tells how many constraints are then violated, if `constraint` is not one of them.
    fn attempt(&mut self, input: usize, value: f64, constraint: Option<Constraint>) -> Option<usize> {
        self.values[input] = Some(value).filter(|&value| self.ranges[input].contains(value))?;
        self.compute()?;
        constraint.is_none_or(|constraint| self.holds(constraint)).then(|| self.violated().count())
    }

    /// Whether a few moves repair every constraint. None if the budget runs out.
    fn descend(&mut self) -> Option<bool> {
        self.compute()?;
        for _ in 0..self.violated().count() + 3 {
            let violated: Vec<Constraint> = self.violated().collect();
            let Some(&constraint) = violated.choose(&mut self.random) else { break };
            let subterms = subterms(self.system.terms, constraint.terms().into_iter(), self.budget)?;
            let mut inputs: Vec<usize> = subterms.into_iter().map(|term| self.system.index_of(term)).collect();
            inputs.retain(|index| self.inputs.binary_search(index).is_ok());
            inputs.shuffle(&mut self.random);
            // Few real columns are ever negative, so a row reads better without such values.
            let mut best: Option<(usize, usize, f64)> = None;
            for &input in inputs.iter().take(INPUTS_PER_MOVE) {
                let before = self.values[input];
                let found = self.repair(constraint, input).map(|(violated, value)| (violated, input, value));
                self.values[input] = before;
                best = best.into_iter().chain(found).min_by_key(|&(violated, _, value)| (violated, value < 0.0));
                if matches!(best, Some((0, _, 0.0..))) {
                    break;
                }
            }
            let Some((_, input, value)) = best else { return Some(false) };
            self.values[input] = value;
            self.compute()?;
        }
        Some(self.violated().next().is_none())
    }

    /// The value of one input that repairs a constraint and leaves the fewest others violated, with their number.
    fn repair(&mut self, constraint: Constraint, input: usize) -> Option<(usize, f64)> {
        let (start, range) = (self.values[input], self.ranges[input]);
        let extremes = EXTREMES.into_iter().filter(|_| !self.system.ordinary);
        let ends = [range.low, range.high].into_iter().filter(|end| end.abs() < f64::MAX);
        // From a date, some of these reach each weekday, each month, and any age.
        let steps = (1..7).chain((1..13).map(|months| 30 * months)).chain((1..5).map(|decades| 3653 << decades));
        let is_date = self.system.terms.range(self.system.members[input]) == Range::hull(DAYS);
        let dates = steps.filter(|_| is_date).flat_map(|days| [start + f64::from(days), start - f64::from(days)]);
        let mut probes = dates.chain(PROBES).chain(ends).chain(extremes.collect::<Vec<f64>>());
        let passing =
            probes.find_map(|probe| self.attempt(input, probe, Some(constraint)).map(|violated| (violated, probe)))?;
        if passing.0 == 0
            && (passing.1.abs() <= 10.0 && PROBES.contains(&passing.1)
                || matches!(constraint, Constraint::Overflows(_)))
        {
            return Some(passing);
        }
        let edge = boundary(start, passing.1, |value| self.attempt(input, value, Some(constraint)).is_some());
        let mut best: Option<(usize, f64)> = None;
        for value in roundings(edge).flatten().chain([edge, passing.1]) {
            let found = self.attempt(input, value, Some(constraint)).map(|violated| (violated, value));
            best = best.into_iter().chain(found).min_by_key(|&(violated, _)| violated);
            if matches!(best, Some((0, _))) {
                break;
            }
        }
        best
    }

    /// Makes each input as round as it can be with every constraint still holding.
    fn round(&mut self) {
        for index in 0..self.inputs.len() {
            let input = self.inputs[index];
            let exact = self.values[input];
            let mut rounder = [0.0, 1.0].into_iter().chain(roundings(exact).flatten());
            self.values[input] = rounder.find(|&value| self.attempt(input, value, None) == Some(0)).unwrap_or(exact);
        }
    }
}
