//! KBANN's translation of rules to units.
//!
//! Every unit is a quorum: its antecedents have weights of ±ω, and its bias lies midway between one too few of them and
//! enough. Units are drafted with ω = 1 and scaled at the end, sharply to be exact or gently to be trained.

mod exact;
mod names;
mod plan;
mod quorum;
mod threshold;
mod units;

use self::threshold::Samples;
pub(crate) use self::threshold::Slope;
use self::units::Translator;
use super::{DenseFeature, Encoding, Graph, Role, Signal, TooLarge};
use crate::table::Table;
use crate::theory::{Algebra, ConditionId, Theory};

/// The paper's ω, and the least that an exact or a fixed unit has.
const PAPER_OMEGA: f32 = 4.0;

#[derive(Clone)]
pub(crate) struct Translation {
    pub encoding: Encoding,
    pub graph: Graph,
    /// For each unit, the condition whose truth it computes, if there is one.
    pub conditions: Vec<Option<ConditionId>>,
    /// For each unit, the weight of one antecedent.
    pub omegas: Vec<f32>,
}

/// A network that gives the theory's answer wherever the theory has one.
pub(crate) fn translate_exactly(theory: &Theory, encoding: Encoding) -> Result<Translation, TooLarge> {
    let mut translation = Translator::new(theory, &Algebra::new(theory), encoding, None).run()?;
    let units = &mut translation.graph.units;
    // A sum clears zero by ω/2 when every antecedent is exactly 0 or 1. Each unit keeps its antecedents within ε of
    // that, for ε times their total weight at most ⅛; rounding may double it, which leaves a margin of ω/4.
    let mut tolerances = vec![0.25f32; units.len()];
    for (index, unit) in units.iter_mut().enumerate().rev() {
        let from_units = || {
            unit.links.iter().filter_map(|link| match link.from {
                Signal::Unit(from) => Some((from, link.weight.abs())),
                Signal::Sparse(_) | Signal::Dense(_) => None,
            })
        };
        let total: f32 = from_units().map(|(_, weight)| weight).sum();
        from_units().for_each(|(from, _)| tolerances[from] = tolerances[from].min(0.125 / total));
        let margin = if total > 0.0 { 0.25 } else { 0.5 };
        // A whole ω keeps sums of crisp antecedents free of rounding.
        translation.omegas[index] = (-tolerances[index].ln() / margin).ceil().max(PAPER_OMEGA);
        unit.scale(translation.omegas[index]);
    }
    Ok(translation)
}

/// A network to be trained on `table`: comparisons become soft, and the encoding gains a score for each number input.
pub(crate) fn translate_softly(
    theory: &Theory,
    mut encoding: Encoding,
    table: &Table,
    omega: f32,
    slope: Slope,
) -> Result<Translation, TooLarge> {
    let algebra = Algebra::new(theory);
    encoding.add_z_scores(theory.schema(), table);
    let scales = encoding.dense().iter().filter_map(|feature| match *feature {
        DenseFeature::ZScore(quantity, scale) => Some((quantity, scale)),
        _ => None,
    });
    let samples = Samples::new(theory, &algebra, table, scales.collect(), slope);
    let mut translation = Translator::new(theory, &algebra, encoding, Some(samples)).run()?;
    for (unit, scale) in translation.graph.units.iter_mut().zip(&mut translation.omegas) {
        *scale = match unit.role {
            Role::Threshold => 1.0,
            Role::Fixed => PAPER_OMEGA,
            _ => omega,
        };
        unit.scale(*scale);
    }
    Ok(translation)
}
