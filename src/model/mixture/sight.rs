//! What a combiner sees of a row.

use ndarray::Array2;

use super::Panel;
use crate::network::{Encoder, Features};
use crate::table::Table;

/// Its measures are the inputs', then each expert's probabilities, then each expert's workings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sight {
    /// The mixture's inputs.
    pub inputs: Option<Encoder>,
    pub opinions: bool,
    /// For some experts, measures of their own theories: predicates, and the margins of thresholds.
    pub workings: Vec<(usize, Encoder)>,
}

impl Sight {
    pub fn indicators(&self) -> usize {
        self.inputs.as_ref().map_or(0, |encoder| encoder.encoding.indicators().len())
    }

    pub fn measures(&self, panel: &Panel) -> usize {
        let encoders = self.inputs.iter().chain(self.workings.iter().map(|(_, encoder)| encoder));
        let opinions = usize::from(self.opinions) * panel.members.len() * panel.schema().class_count();
        opinions + encoders.map(|encoder| encoder.encoding.measures().len()).sum::<usize>()
    }

    pub fn features(&self, panel: &Panel, table: &Table, opinions: &[Array2<f32>]) -> Features {
        let mut features =
            self.inputs.as_ref().map_or_else(|| Features::zeros(table.rows(), 0), |own| own.encode(table));
        let workings: Vec<Features> = self
            .workings
            .iter()
            .map(|(member, encoder)| encoder.measure(&panel.members[*member].view(table)))
            .collect();
        let blocks = opinions
            .iter()
            .filter(|_| self.opinions)
            .map(|own| own.view())
            .chain(workings.iter().map(Features::measures));
        features.extend(&blocks.collect::<Vec<_>>());
        features
    }
}
