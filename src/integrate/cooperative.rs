//! The paper's cooperative network, which sees the experts' answers and nothing else.

use super::{Fitted, Hearing};
use crate::learn::{self, Layers, Learner, Progress, Random, Schedule};
use crate::model::mixture::{Combiner, Panel, Sight};
use crate::network::{Role, TooLarge};

const HIDDEN: usize = 4;

pub(super) fn fit(
    panel: &Panel,
    hearing: &Hearing,
    random: &mut Random,
    progress: Progress,
) -> Result<Fitted, TooLarge> {
    let Hearing { examples, opinions } = hearing;
    let sight = Sight { opinions: true, ..Sight::default() };
    let features = sight.features(panel, &examples.table, opinions);
    let layers =
        Layers { indicators: 0, measures: sight.measures(panel), hidden: HIDDEN, role: Role::Hidden, shortcuts: true };
    let mut jury = layers.net(panel.schema().classes().into_iter().map(String::from), random)?;
    let schedule = Schedule::new(examples.rows(), 1000, 10, 0.05);
    let mut learner = Learner::new(jury.circuit.clone(), &jury.graph, &features, &schedule, learn::plain_prior);
    schedule.run(random, progress, |rows, rate| learner.step_towards(&features, &examples.labels, rows, rate));
    jury.set_weights(learner.circuit);
    Ok((sight, Combiner::Jury(Box::new(jury))))
}
