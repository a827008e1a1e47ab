//! Towell and Shavlik's DAID: suggests first weights for the added links, from where the rules go wrong.
//!
//! BackUpAnswer says on which rows each lowest-level rule is to blame. Each such rule then keeps eight counters for
//! each input: is the input present, is the rule true, is it blamed? They give four correlations, and those a weight.

use std::sync::Arc;

use super::mdl_encoding;
use crate::model::network::{
    Constraints, Encoder, Encoding, Network, Role, Signal, Suggestion, TooLarge, Translation, translate_exactly,
};
use crate::model::symbolic::{Evaluator, RowSet, Truths, back_up_answers};
use crate::model::{Expert, Provenance};
use crate::table::{Digest, Examples};
use crate::theory::{Direction, Theory};

/// The weight for a perfect correlation, as a share of an antecedent's. Twice this loses much of the gain.
const FULL_STRENGTH: f64 = 0.25;

/// The untrained network, with DAID's weights on its added links.
pub fn compile_with_daid(theory: Arc<Theory>, examples: &Examples) -> Result<Expert, TooLarge> {
    let mut translation = translate_exactly(&theory, encoding(&theory, examples))?;
    TooLarge::check(translation.graph.units.len() * translation.encoding.indicators().len())?;
    let suggestions = suggest(&theory, &translation, examples);
    follow(&suggestions, &mut translation);
    let mut network = Network::new(theory, translation.encoding, translation.graph)?;
    network.constrain(&Direction::declared(network.theory()))?;
    network.suggestions = suggestions;
    Ok(Expert::from(network).with_provenance(Provenance { training: None, tables: vec![Digest::of(examples)] }))
}

/// An encoding in which numbers, too, can be "present": each is cut into the intervals that tell classes apart.
pub(super) fn encoding(theory: &Theory, examples: &Examples) -> Encoding {
    mdl_encoding(theory.schema(), &examples.table, &examples.labels, theory.schema().class_count())
}

/// The suggestions that are not zero, strongest first. Where a rule already tests an input, the rule stands.
pub(super) fn suggest(theory: &Theory, translation: &Translation, examples: &Examples) -> Vec<Suggestion> {
    let ((truths, blamed), present) = rayon::join(
        || {
            let truths = Evaluator::of_every_condition(theory).evaluate(&examples.table).truths;
            let blamed = back_up_answers(theory, &truths, &examples.labels);
            (truths, blamed)
        },
        || Encoder::new(theory, translation.encoding.without_dense()).rows_by_indicator(&examples.table),
    );

    let mut suggestions = Vec::new();
    for (index, (unit, condition)) in translation.graph.units.iter().zip(&translation.conditions).enumerate() {
        let Some(condition) = condition.filter(|_| unit.role == Role::Open) else { continue };
        let states = States::new(&truths[condition.index()], &blamed[condition.index()]);
        for (indicator, present) in present.iter().enumerate() {
            let strength = states.count(present).strength() as f32;
            let is_open = unit.link_from(Signal::Sparse(indicator)).is_none();
            suggestions.extend((strength != 0.0 && is_open).then_some(Suggestion { unit: index, indicator, strength }));
        }
    }
    keep_directions(theory, translation, &mut suggestions);
    suggestions.sort_by(|left, right| right.strength.abs().total_cmp(&left.strength.abs()));
    suggestions
}

/// Moves the suggestions to the nearest that keep to the declared directions.
fn keep_directions(theory: &Theory, translation: &Translation, suggestions: &mut Vec<Suggestion>) {
    if !theory.schema().has_direction() {
        return;
    }
    let mut followed = translation.clone();
    follow(suggestions, &mut followed);
    let Translation { encoding, graph, omegas, .. } = &mut followed;
    Constraints::new(theory, encoding, graph, &Direction::declared(theory)).project(graph);
    suggestions.retain_mut(|Suggestion { unit, indicator, strength }| {
        let link = graph.units[*unit].link_from(Signal::Sparse(*indicator));
        *strength = link.map_or(0.0, |link| graph.units[*unit].links[link].weight / omegas[*unit]);
        *strength != 0.0
    });
}

/// Adds the suggested links.
pub(super) fn follow(suggestions: &[Suggestion], translation: &mut Translation) {
    let mut links = vec![Vec::new(); translation.graph.units.len()];
    for &Suggestion { unit, indicator, strength } in suggestions {
        links[unit].push((Signal::Sparse(indicator), strength * translation.omegas[unit]));
    }
    translation.graph.units.iter_mut().zip(links).for_each(|(unit, links)| unit.add_links(links));
}

/// The rows on which a consequent is wrongly false, rightly false, wrongly true and rightly true, and how many each.
struct States([(RowSet, usize); 4]);

impl States {
    fn new(truths: &Truths, blamed: &RowSet) -> States {
        let Truths { holds, fails } = truths;
        let states = [fails.and(blamed), fails.without(blamed), holds.and(blamed), holds.without(blamed)];
        States(states.map(|rows| {
            let count = rows.count();
            (rows, count)
        }))
    }

    fn count(&self, present: &RowSet) -> Counters {
        let with = self.0.each_ref().map(|(rows, count)| if *count == 0 { 0 } else { rows.count_shared(present) });
        Counters { with, without: std::array::from_fn(|state| self.0[state].1 - with[state]) }
    }
}

/// The paper's eight counters: the rows in each of the four states, with one input present and without.
#[derive(Clone, Copy, Debug)]
struct Counters {
    with: [usize; 4],
    without: [usize; 4],
}

impl Counters {
    /// The phi coefficient between the input's presence and each state, or 0 where either never varies.
    fn correlations(self) -> [f64; 4] {
        let (present, absent) = (self.with.iter().sum::<usize>() as f64, self.without.iter().sum::<usize>() as f64);
        std::array::from_fn(|state| {
            let (with, without) = (self.with[state] as f64, self.without[state] as f64);
            let variances = present * absent * (with + without) * (present + absent - with - without);
            if variances > 0.0 { (with * absent - without * present) / variances.sqrt() } else { 0.0 }
        })
    }

    /// Positive if the input would fix more wrong falses than it would break right ones; negative, likewise, for trues.
    fn strength(self) -> f64 {
        let [wrongly_false, rightly_false, wrongly_true, rightly_true] = self.correlations();
        let benefit = |fixes: f64, breaks: f64| if fixes > 0.0 { (fixes - breaks).max(0.0) } else { 0.0 };
        FULL_STRENGTH * (benefit(wrongly_false, rightly_false) - benefit(wrongly_true, rightly_true))
    }
}

#[cfg(test)]
mod tests {
    use super::Counters;

    #[test]
    fn correlations_are_phi_coefficients() {
        // Present on 3 of the 4 wrongly false rows and on 1 of the 6 others: (3·5 − 1·1) / √(4·6·4·6).
        let correlations = Counters { with: [3, 1, 0, 0], without: [1, 5, 0, 0] }.correlations();
        assert_eq!(correlations, [14.0 / 24.0, -14.0 / 24.0, 0.0, 0.0]);
    }

    #[test]
    fn an_input_that_marks_wrong_trues_gets_a_negative_weight() {
        assert_eq!(Counters { with: [0, 0, 5, 0], without: [0, 0, 0, 5] }.strength(), -0.5);
    }
}
