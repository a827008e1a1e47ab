//! What a combiner sees of a row.

use ndarray::Array2;

use crate::model::network::{Encoder, Encoding, Features};
use crate::table::{Projection, Table};

/// Its dense features are the inputs', then each member's probabilities, then those from the members' theories.
#[derive(Clone, Debug, Default)]
pub(crate) struct MetaFeatures {
    /// The mixture's inputs.
    pub inputs: Option<Encoder>,
    /// How many probabilities it sees: none, or one for each member and class.
    pub probabilities: usize,
    pub of_members: Vec<MemberFeatures>,
}

/// The truth of one member's predicates, and the margins of its comparisons.
#[derive(Clone, Debug)]
pub(crate) struct MemberFeatures {
    pub member: usize,
    pub projection: Projection,
    pub encoder: Encoder,
}

impl MetaFeatures {
    pub fn encoding(&self) -> Option<&Encoding> {
        self.inputs.as_ref().map(|encoder| &encoder.encoding)
    }

    pub fn indicators(&self) -> usize {
        self.encoding().map_or(0, |encoding| encoding.indicators().len())
    }

    pub fn dense(&self) -> usize {
        let encoders = self.inputs.iter().chain(self.of_members.iter().map(|own| &own.encoder));
        self.probabilities + encoders.map(|encoder| encoder.encoding.dense().len()).sum::<usize>()
    }

    pub fn encode(&self, table: &Table, probabilities: &[Array2<f32>]) -> Features {
        let mut features =
            self.inputs.as_ref().map_or_else(|| Features::zeros(table.rows(), 0), |own| own.encode(table));
        let of_members: Vec<Features> =
            self.of_members.iter().map(|own| own.encoder.encode_dense(&own.projection.table(table))).collect();
        let probabilities = probabilities.iter().filter(|_| self.probabilities > 0).map(|member| member.view());
        features.extend(&Vec::from_iter(probabilities.chain(of_members.iter().map(Features::dense))));
        features
    }
}
