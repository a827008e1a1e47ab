//! The two ways to fit rules to a model's answers: by the search over edits, and from a network's weights.

use super::pruning::{crisp_sums, pruned};
use super::writer::{RuleWriter, antecedents};
use crate::evaluate::rare_classes;
use crate::model::network::Network;
use crate::refine::cost::{Hypothesis, Objective};
use crate::refine::graph::{Draft, Original, Patch};
use crate::refine::rewrite::to_theory;
use crate::refine::search::HillClimber;
use crate::table::Examples;
use crate::theory::Theory;
use crate::theory::schema::Code;

/// How much a wrong answer counts against the length of the edits, in each search in turn.
const SCALES: [f64; 6] = [0.03, 0.06, 0.12, 0.25, 0.5, 1.0];
/// A link that moves the outputs by less than this share of the most important one is never kept.
const MIN_IMPORTANCE: f64 = 0.01;

/// What it costs not to imitate each of a model's answers. A rare one lies midway, in ratio, between its plain and its
/// balanced cost: the first lets the rules never give it, and the second makes them give it far more than the model does.
pub(super) fn imitation_costs(answers: &[Code], classes: usize) -> Vec<f64> {
    let (mut rows, mut costs) = (vec![0.0; classes], vec![1.0; classes]);
    answers.iter().for_each(|&answer| rows[usize::from(answer)] += 1.0);
    let commonest = rows.iter().copied().fold(0.0, f64::max);
    rare_classes(&rows).into_iter().map(usize::from).for_each(|class| costs[class] = (commonest / rows[class]).sqrt());
    costs
}

fn objective(theory: &Theory, answered: &Examples, scale: f64) -> Objective {
    let costs = imitation_costs(&answered.labels, theory.schema().class_count());
    Objective::new(theory.schema(), &answered.labels).with_costs(costs, scale)
}

/// Ever longer and more faithful edits to a theory, up to `length` antecedents.
///
/// A model's answers have no noise, so one search that counted them in full would trace its boundary in endless steps.
pub(super) fn distilled(start: &Theory, answered: &Examples, length: usize) -> Vec<Theory> {
    let (original, mut patch, mut found) = (Original::new(start, &answered.table), Patch::default(), Vec::new());
    let mut climber = None;
    for scale in SCALES {
        let objective = objective(start, answered, scale);
        let before = Hypothesis::new(Draft::new(&original, patch), &objective);
        if before.right.count() == answered.rows() {
            break;
        }
        let after = climber.get_or_insert_with(|| HillClimber::new(&before)).run(&before, std::iter::empty());
        match to_theory(&after, &[]) {
            Some(theory) if antecedents(&theory) > length.max(antecedents(start)) => break,
            theory => found.extend(theory),
        }
        patch = after.draft.to_patch();
    }
    found
}

/// M-of-N rules, after Towell and Shavlik, for as many of the network's most important links as fit in `length`
/// antecedents. Their thresholds are refitted to its answers, since its units were never quite on or off.
///
/// There are none if they would go against a declared direction, or pass one of the language's limits.
pub(super) fn read_off(network: &Network, answered: &Examples, length: usize) -> Option<Theory> {
    let (theory, table) = (network.theory(), &answered.table);
    let reference = theory.decision().default.map_or(0, usize::from);
    let (sums, writer) = (crisp_sums(network, table, reference), RuleWriter::new(network, table));
    let most = sums.iter().flat_map(|sum| &sum.terms).fold(f64::MIN_POSITIVE, |most, term| term.importance.max(most));
    let thresholds = std::iter::successors(Some(most * MIN_IMPORTANCE), |least| Some(least * 1.1));
    let rough = thresholds.take_while(|&least| least < 1.1 * most).find_map(|least| {
        let text = writer.text(&pruned(&sums, &network.graph().outputs, least), reference);
        Theory::parse(theory.source().name(), text).ok().filter(|rules| antecedents(rules) <= length)
    })?;
    let (original, objective) = (Original::new(&rough, table), objective(&rough, answered, 1.0));
    let tuned = HillClimber::tuned(Hypothesis::new(Draft::new(&original, Patch::default()), &objective));
    Some(to_theory(&tuned, &[]).unwrap_or_else(|| rough.clone()))
}
