//! The arithmetic of translation: antecedents and their quorums as weighted sums of signals.

use crate::model::network::Signal;

/// An antecedent, as a sum of signals that is 1 where it holds and 0 where it fails.
#[derive(Clone, Debug, Default)]
pub(super) struct LinearInput {
    pub constant: f32,
    pub signals: Vec<(Signal, f32)>,
    pub tests_input: bool,
}

impl LinearInput {
    pub fn of(signal: Signal, tests_input: bool) -> LinearInput {
        LinearInput { constant: 0.0, signals: vec![(signal, 1.0)], tests_input }
    }

    pub fn negated(&self) -> LinearInput {
        let signals = self.signals.iter().map(|&(signal, weight)| (signal, -weight)).collect();
        LinearInput { constant: 1.0 - self.constant, signals, ..*self }
    }

    pub fn add(&mut self, other: &LinearInput, weight: f32) {
        self.constant += weight * other.constant;
        self.signals.extend(other.signals.iter().map(|&(signal, inner)| (signal, weight * inner)));
        self.tests_input |= other.tests_input;
    }
}

/// A sum of antecedents that is at least ½ where a condition holds, and at most −½ where it fails.
#[derive(Clone, Debug, Default)]
pub(super) struct Quorum {
    pub sum: LinearInput,
    /// How far above zero the sum can go, rounded up.
    pub excess: f32,
}

impl Quorum {
    pub fn new<'a>(needed: f64, members: impl IntoIterator<Item = (&'a LinearInput, f64)>) -> Quorum {
        let (mut sum, mut least, mut most) = (LinearInput::default(), 0.0, 0.0);
        for (member, weight) in members {
            sum.add(member, weight as f32);
            *(if weight < 0.0 { &mut least } else { &mut most }) += weight;
        }
        let needed = needed.clamp(least, most + 1.0);
        sum.constant += 0.5 - needed as f32;
        Quorum { sum, excess: (most - needed + 1.0) as f32 }
    }
}
