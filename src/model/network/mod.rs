//! Knowledge-based networks: how rows become inputs, how rules become units, and how units are computed.

mod adam;
mod alignment;
mod bucketizer;
mod constraints;
mod dense;
mod encoder;
mod encoding;
mod expert;
mod features;
mod four_mers;
mod graph;
mod kernels;
mod lines;
mod packed;
mod pass;
mod products;
mod tile;
mod translate;
mod trends;

pub(crate) use adam::{Adam, Penalty};
pub(crate) use alignment::{Aligner, MATCH, SHARES, WeightMatrix};
pub(crate) use constraints::{Constraints, PackedConstraints};
pub(crate) use dense::{LARGEST_SCORE, sides};
pub(crate) use encoder::Encoder;
pub use encoding::{DenseFeature, Encoding, Quantity, Scale, SparseFeature};
pub use expert::{Network, Suggestion};
pub(crate) use features::Features;
pub use graph::{Graph, Link, Role, Signal, Unit};
pub(crate) use kernels::{Floats, LARGEST_EXPONENT, exponentiate};
pub use packed::TooLarge;
pub(crate) use packed::{Net, PackedNetwork, Parameter};
pub(crate) use pass::Pass;
pub(crate) use translate::{Slope, Translation, translate_exactly, translate_softly};
pub(crate) use trends::SignalTrends;
