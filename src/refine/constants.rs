//! The moves that refit a comparison's constants, or tilt it into a line over one more column.

use std::rc::Rc;

use super::draft::Draft;
use super::line::{Knob, Line};
use super::moves::{Move, Proposal, best};
use super::node::{Form, Logic, Node, NodeId};
use super::stakes::Stakes;
use super::threshold::{Literals, Scope, Sides, Threshold};
use crate::schema::{InputId, Kind};
use crate::theory::NumberId;

/// The most rows near a threshold that are asked which column it should lean on.
const SCREENED_ROWS: usize = 400;
/// How many standard errors from chance a column must be, there, to be tried.
const LEAST_SIGNAL: f64 = 1.5;
const PARTNERS: usize = 2;
/// The most written constants of one comparison that are tried.
const MOST_LITERALS: usize = 12;
/// Of more than so many comparisons that share a constant, only the first few refit it.
const MANY_USERS: usize = 32;
const REFITTERS: usize = 4;

/// Where one of a line's constants is kept.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Literal(NumberId),
    Offset,
    Slope(InputId),
}

impl Draft<'_> {
    /// Better values for the constants that a comparison has.
    pub fn refit(&self, node: NodeId, stakes: &[Option<Rc<Stakes>>]) -> Option<Proposal> {
        let threshold = self.nodes[node].threshold().filter(|threshold| threshold.is_inequality())?;
        self.fit(node, threshold.tilt.map(|tilt| tilt.1), stakes)
    }

    /// The best line over the comparison's own columns and one more.
    pub fn tilt(&self, node: NodeId, stakes: &[Option<Rc<Stakes>>]) -> Option<Proposal> {
        let threshold = self.nodes[node].threshold().filter(|threshold| threshold.is_inequality())?;
        if let (Some(column), Some((slope, partner))) = (threshold.column(), threshold.tilt) {
            return self.transposed(node, threshold, column, (slope, partner), stakes);
        }
        if threshold.tilt.is_some() || self.nodes[node].form != Form::Plain || !threshold.counted().is_empty() {
            return None;
        }
        let partners = self.partners(node, threshold, stakes[node].as_ref()?);
        best(partners.into_iter().filter_map(|partner| self.fit(node, Some(partner), stakes)))
    }

    /// The same line with its other column on the left, where its constants may be rounder or its slope needless.
    fn transposed(
        &self,
        node: NodeId,
        threshold: &Threshold,
        column: InputId,
        (slope, partner): (f64, InputId),
        stakes: &[Option<Rc<Stakes>>],
    ) -> Option<Proposal> {
        let comparison = if slope > 0.0 { threshold.comparison.mirrored() } else { threshold.comparison };
        let (tilt, offset) = (Some((1.0 / slope, column)), -threshold.offset / slope);
        let logic = Logic::Threshold(Threshold { sides: Sides::Column(partner), comparison, tilt, offset });
        let mut turned = self.clone();
        turned.node_mut(node).logic = logic;
        let step = turned.fit(node, Some(column), stakes)?.step;
        Some(Proposal { saving: self.cost() - self.after(&step).cost(), step })
    }

    /// The number columns that best tell the rows near a threshold apart.
    fn partners(&self, node: NodeId, threshold: &Threshold, stakes: &Stakes) -> Vec<InputId> {
        let (outline, rows) = (self.outline, stakes.wants_true.or(&stakes.wants_false).to_vec());
        let margins = threshold.margins(Scope { rows: Some(&rows), ..self.scope() });
        let mut near = Vec::from_iter(0..rows.len());
        let kept = (near.len() / 4).clamp(SCREENED_ROWS / 12, SCREENED_ROWS);
        if near.len() > kept {
            near.select_nth_unstable_by(kept, |&one, &other| margins[one].abs().total_cmp(&margins[other].abs()));
            near.truncate(kept);
        }
        near.iter_mut().for_each(|place| *place = rows[*place]);
        let wanted: Vec<f64> = near.iter().map(|&row| f64::from(stakes.wants_true.contains(row))).collect();
        let used: Vec<_> =
            threshold.written().iter().flat_map(|sides| sides.inputs.clone()).chain(threshold.added_inputs()).collect();
        let is_free =
            |input: InputId| !(used.contains(&input) || outline.is_written(node) && outline.has_gaps[input.index()]);
        let numbers =
            outline.theory.schema().inputs_by_id().filter(|input| matches!(input.1.kind, Kind::Number { .. }));
        let signals = numbers.filter(|input| is_free(input.0)).map(|(input, _)| {
            let column = outline.examples.table.numbers(input);
            (signal(near.iter().map(|&row| column[row]).zip(wanted.iter().copied())), input)
        });
        let mut signals: Vec<_> = signals.filter(|signal| signal.0 >= LEAST_SIGNAL).collect();
        signals.sort_by(|one, other| other.0.total_cmp(&one.0));
        signals.into_iter().take(PARTNERS).map(|signal| signal.1).collect()
    }

    fn fit(&self, node: NodeId, partner: Option<InputId>, stakes: &[Option<Rc<Stakes>>]) -> Option<Proposal> {
        let slots = self.slots(node, partner, stakes);
        let line = self.line(node, &slots, stakes)?;
        let (start, elsewhere) = (line.values(), self.errors as f64 - line.errors(&line.values()) as f64);
        let price = |errors: usize| self.outline.errors_cost(elsewhere + errors as f64);
        let values = Some(line.fit(&price)).filter(|values| *values != start)?;
        let saving = line.cost(&start, &price) - line.cost(&values, &price);
        Some(Proposal { saving, step: self.setting(node, slots.into_iter().zip(values)) })
    }

    fn slots(&self, node: NodeId, partner: Option<InputId>, stakes: &[Option<Rc<Stakes>>]) -> Vec<Slot> {
        let sides = self.nodes[node].threshold().and_then(Threshold::written);
        let steps = sides.iter().flat_map(|sides| sides.steps.iter().rev());
        let literals = steps.filter(|step| self.outline.users.contains_key(step)).take(MOST_LITERALS);
        let mut slots: Vec<_> = literals.copied().map(Slot::Literal).collect();
        slots.reverse();
        if slots.is_empty() && self.nodes[node].form == Form::Plain {
            slots.push(Slot::Offset);
        }
        slots.retain(|slot| !matches!(slot, Slot::Literal(literal) if !self.refits(node, *literal, stakes)));
        slots.extend(partner.map(Slot::Slope));
        slots
    }

    /// Whether a comparison is one that refits a constant. Each does so on the rows of all that use it.
    fn refits(&self, node: NodeId, literal: NumberId, stakes: &[Option<Rc<Stakes>>]) -> bool {
        let users = &self.outline.users[&literal];
        let can_refit = |&&user: &&NodeId| {
            let own = &self.nodes[user];
            !own.dropped && stakes[user].is_some() && own.threshold().is_some_and(Threshold::is_inequality)
        };
        users.len() <= MANY_USERS || users.iter().filter(can_refit).take(REFITTERS).any(|&user| user == node)
    }

    /// A slot's value now, the value that costs nothing, and what any other costs besides its digits.
    fn knob(&self, node: NodeId, threshold: &Threshold, slot: Slot) -> Knob {
        let (value, written, surcharge) = match slot {
            Slot::Literal(literal) => {
                let written = self.outline.written_value(literal);
                (*self.literals.get(&literal).unwrap_or(&written), written, self.outline.literal_cost(literal))
            }
            Slot::Offset => (threshold.offset, 0.0, 0.0),
            Slot::Slope(_) => (threshold.tilt.map_or(0.0, |tilt| tilt.0), 0.0, self.outline.slope_cost(node)),
        };
        Knob { value, written, surcharge, gradient: Vec::new() }
    }

    /// The rows at stake in a comparison, and in all others that share a constant with it.
    fn line(&self, node: NodeId, slots: &[Slot], stakes: &[Option<Rc<Stakes>>]) -> Option<Line> {
        let own = self.nodes[node].threshold().filter(|_| !slots.is_empty())?;
        let mut line =
            Line { knobs: slots.iter().map(|&slot| self.knob(node, own, slot)).collect(), ..Line::default() };
        let mut users = vec![node];
        for slot in slots {
            users.extend(if let Slot::Literal(literal) = slot { &self.outline.users[literal][..] } else { &[] });
        }
        users.sort_unstable();
        users.dedup();
        for user in users.into_iter().filter(|&user| !self.nodes[user].dropped) {
            let threshold = self.nodes[user].threshold().filter(|threshold| threshold.is_inequality());
            let (Some(threshold), Some(stakes)) = (threshold, &stakes[user]) else { continue };
            let (wants_true, wants_false) = stakes.under(self.nodes[user].negated);
            for (rows, sign) in [(wants_true.to_vec(), 1.0), (wants_false.to_vec(), -1.0)] {
                let scope = Scope { rows: Some(&rows), ..self.scope() };
                let margins = threshold.margins(scope);
                for (&slot, knob) in slots.iter().zip(&mut line.knobs) {
                    let nudge = if knob.value == 0.0 { 1.0 } else { knob.value.abs() / 16.0 };
                    let (mut threshold, mut literals) = (threshold.clone(), self.literals_in(threshold));
                    match slot {
                        Slot::Literal(literal) => _ = literals.insert(literal, knob.value + nudge),
                        _ if user == node => slot.set(&mut threshold, knob.value + nudge),
                        _ => {}
                    }
                    let moved = threshold.margins(Scope { literals: &literals, ..scope });
                    knob.gradient
                        .extend(moved.iter().zip(&margins).map(|(moved, margin)| sign * (moved - margin) / nudge));
                }
                line.add_rows(
                    margins.iter().map(|margin| sign * margin),
                    threshold.comparison.holds(0, 0) == (sign > 0.0),
                );
            }
        }
        line.keep_known();
        Some(line)
    }

    /// The moved constants that one threshold uses.
    fn literals_in(&self, threshold: &Threshold) -> Literals {
        threshold.steps().iter().filter_map(|step| Some((*step, *self.literals.get(step)?))).collect()
    }

    fn setting(&self, node: NodeId, values: impl Iterator<Item = (Slot, f64)>) -> Move {
        let (mut with, mut literals) = (Node::clone(&self.nodes[node]), Vec::new());
        for (slot, value) in values {
            match (slot, &mut with.logic) {
                (Slot::Literal(literal), _) => literals.push((literal, value)),
                (_, Logic::Threshold(threshold)) => slot.set(threshold, value),
                _ => {}
            }
        }
        Move::Replace { node, with, literals }
    }
}

impl Slot {
    fn set(self, threshold: &mut Threshold, value: f64) {
        match self {
            Slot::Offset => threshold.offset = value,
            Slot::Slope(partner) => threshold.tilt = (value != 0.0).then_some((value, partner)),
            Slot::Literal(_) => {}
        }
    }
}

/// The size of a correlation in standard errors, over the pairs that have no gap.
fn signal(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let ([mut count, mut x, mut y, mut xx, mut xy], mut origin) = ([0.0; 5], None);
    for (value, wanted) in pairs.filter(|pair| !pair.0.is_nan()) {
        let value = value - *origin.get_or_insert(value);
        (count, x, y, xx, xy) = (count + 1.0, x + value, y + wanted, xx + value * value, xy + value * wanted);
    }
    let spread = (xx - x * x / count) * (y - y * y / count);
    if spread > 0.0 { (xy - x * y / count).abs() / (spread / count).sqrt() } else { 0.0 }
}
