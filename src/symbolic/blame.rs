//! Towell and Shavlik's BackUpAnswer: traces each wrong answer down to every condition that could be its cause.

use super::{RowSet, Truths};
use crate::schema::Code;
use crate::theory::{Algebra, Bearing, Theory};

/// For each condition, the rows on which its value is blamed. `truths` holds every condition's value.
///
/// Blame starts at the wanted class if that is false, and at each class that wrongly came first. It passes to each
/// antecedent whose change would push its consequent towards the other value. An unknown is never blamed.
pub fn back_up_answers(theory: &Theory, truths: &[Truths], labels: &[Code]) -> Vec<RowSet> {
    let rows = labels.len();
    let mut blamed = vec![RowSet::empty(rows); truths.len()];
    let decision = theory.decision();
    let truths_of = |choice: usize| &truths[decision.choices[choice].condition.index()];
    for (row, &label) in labels.iter().enumerate() {
        let choices = 0..decision.choices.len();
        let wanted = |choice: usize| decision.choices[choice].class == label;
        let reached = choices.clone().find(|&choice| wanted(choice) && truths_of(choice).holds.contains(row));
        // With the wanted class false, its own rules come last in its turn, and a default comes after everything.
        let turn = reached.or(choices.clone().rfind(|&choice| wanted(choice) && decision.default != Some(label)));
        for choice in 0..turn.unwrap_or(choices.end) {
            if !wanted(choice) && truths_of(choice).holds.contains(row) {
                blamed[decision.choices[choice].condition.index()].insert(row);
            }
        }
        if let Some(own) = turn.filter(|&own| truths_of(own).fails.contains(row)) {
            blamed[decision.choices[own].condition.index()].insert(row);
        }
    }

    let algebra = Algebra::new(theory);
    for consequent in theory.conditions_in_order().rev() {
        if blamed[consequent.index()].is_empty() {
            continue;
        }
        let wrongly_true = blamed[consequent.index()].and(&truths[consequent.index()].holds);
        let wrongly_false = blamed[consequent.index()].without(&wrongly_true);
        for (antecedent, bearing) in algebra.antecedents(consequent) {
            let Truths { holds, fails } = &truths[antecedent.index()];
            let passed = match bearing {
                Bearing::For => wrongly_true.and(holds).or(&wrongly_false.and(fails)),
                Bearing::Against => wrongly_true.and(fails).or(&wrongly_false.and(holds)),
                Bearing::Either => blamed[consequent.index()].and(&holds.or(fails)),
            };
            blamed[antecedent.index()] = blamed[antecedent.index()].or(&passed);
        }
    }
    blamed
}
