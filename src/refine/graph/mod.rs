//! A theory as a graph that can be edited, with each node's value on every row. Nothing here knows a label.

mod draft;
mod frozen;
mod gate;
mod mutation;
mod node;
mod original;
mod patterns;
mod threshold;
mod topology;

pub(super) use draft::{Draft, MAX_GAINED, Patch};
pub(super) use gate::{CountingGate, UnaryCount, negation};
pub(super) use mutation::Move;
pub(super) use node::{DraftNode, InputTest, Logic, NodeId, Syntax};
pub(super) use original::Original;
pub(super) use patterns::CutOff;
pub(super) use threshold::{Bindings, Constants, NumericTest, Sides, WrittenSides};
