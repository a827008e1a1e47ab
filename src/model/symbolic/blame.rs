//! Towell and Shavlik's BackUpAnswer: traces each wrong answer down to every condition that could be its cause.

use super::{RowSet, Truths};
use crate::theory::schema::Code;
use crate::theory::{Algebra, Polarity, Theory};

/// For each condition, the rows on which its value is blamed. `truths` holds every condition's value.
///
/// Blame starts at the wanted class if that is false, and at each class that wrongly came first. It passes to each
/// antecedent whose change would push its consequent towards the other value. An unknown is never blamed.
pub fn back_up_answers(theory: &Theory, truths: &[Truths], labels: &[Code]) -> Vec<RowSet> {
    let rows = labels.len();
    let mut blamed = vec![RowSet::empty(rows); truths.len()];
    let decision = theory.decision();
    // The last set is of the rows whose label is missing, on which no class is wanted.
    let classes = theory.schema().class_count();
    let mut by_label = vec![RowSet::empty(rows); classes + 1];
    labels.iter().enumerate().for_each(|(row, &label)| by_label[usize::from(label).min(classes)].insert(row));
    // Of thousands of classes, most have no row or no rule, and every pair of them must cost next to nothing.
    let ever_holds: Vec<bool> =
        decision.choices.iter().map(|choice| !truths[choice.condition.index()].holds.is_empty()).collect();
    for (label, mut unreached) in (0..).zip(by_label).filter(|(_, rows)| !rows.is_empty()) {
        // A class's turn ends with its last rule, unless it is the default, which comes after everything.
        let last = decision.choices.iter().rposition(|choice| choice.class == label && decision.default != Some(label));
        let choices = decision.choices.iter().enumerate().take(last.map_or(usize::MAX, |last| last + 1));
        for (index, choice) in choices.filter(|&(index, choice)| choice.class == label || ever_holds[index]) {
            let (Truths { holds, fails }, blamed) =
                (&truths[choice.condition.index()], &mut blamed[choice.condition.index()]);
            if choice.class != label {
                *blamed = blamed.or(&unreached.and(holds));
            } else if Some(index) == last {
                *blamed = blamed.or(&unreached.and(fails));
            } else {
                unreached = unreached.without(holds);
            }
        }
    }

    let algebra = Algebra::new(theory);
    for consequent in theory.conditions_in_order().rev() {
        if blamed[consequent.index()].is_empty() {
            continue;
        }
        let wrongly_true = blamed[consequent.index()].and(&truths[consequent.index()].holds);
        let wrongly_false = blamed[consequent.index()].without(&wrongly_true);
        for (antecedent, polarity) in algebra.antecedents(consequent) {
            let Truths { holds, fails } = &truths[antecedent.index()];
            let passed = match polarity {
                Polarity::Positive => wrongly_true.and(holds).or(&wrongly_false.and(fails)),
                Polarity::Negative => wrongly_true.and(fails).or(&wrongly_false.and(holds)),
                Polarity::Mixed => blamed[consequent.index()].and(&holds.or(fails)),
            };
            blamed[antecedent.index()] = blamed[antecedent.index()].or(&passed);
        }
    }
    blamed
}
