//! Knowledge-based networks: how rows become inputs, how rules become units, and how units are computed.

mod adam;
mod circuit;
mod encoder;
mod encoding;
mod expert;
mod features;
mod graph;
mod kernels;
mod lines;
mod measures;
mod pass;
mod placing;
mod products;
mod sheet;
mod translate;

pub(crate) use adam::{Adam, Penalty};
pub use circuit::TooLarge;
pub(crate) use circuit::{Circuit, Net, Parameter};
pub(crate) use encoder::Encoder;
pub use encoding::{Encoding, Indicator, Measure, Quantity, Scale};
pub use expert::{Network, Suggestion};
pub(crate) use features::Features;
pub use graph::{Graph, Link, Role, Signal, Unit};
pub(crate) use kernels::{Floats, LARGEST_EXPONENT, exponentiate};
pub(crate) use measures::{LARGEST_SCORE, sides};
pub(crate) use pass::Pass;
pub(crate) use translate::{Translation, translate_exactly, translate_softly};
