//! The moves that refit a comparison's constants, or give it a slope on one more column.

use super::line::{LineFit, LineParameter};
use super::site::{Proposal, Site, best};
use crate::refine::cost::{COPY, Hypothesis};
use crate::refine::graph::{Bindings, Constants, Logic, Move, NodeId, NumericTest, Sides, Syntax};
use crate::theory::NumberId;
use crate::theory::schema::{InputId, Kind};

/// The most rows near a threshold on which columns are screened for a slope.
const SCREENED_ROWS: usize = 400;
/// How many standard errors from chance a column's correlation must be, there, for it to be tried.
const MIN_Z: f64 = 1.5;
const MAX_COLUMNS: usize = 2;
/// The most written constants of one comparison that are tried.
const MAX_CONSTANTS: usize = 12;
/// Of more than so many comparisons that share a constant, only the first few refit it.
const MANY_USERS: usize = 32;
const REFITTERS: usize = 4;

/// Which of a comparison's numbers a parameter is.
#[derive(Clone, Copy, PartialEq)]
enum ParameterId<'c> {
    /// One written constant, or copies that move as one.
    Constants(&'c [NumberId]),
    Offset,
    Slope(InputId),
}

impl ParameterId<'_> {
    fn set(self, value: f64, threshold: &mut NumericTest, constants: &mut impl Extend<(NumberId, f64)>) {
        match self {
            ParameterId::Constants(copies) => constants.extend(copies.iter().map(|&constant| (constant, value))),
            ParameterId::Offset => threshold.offset = value,
            ParameterId::Slope(input) => threshold.slope = (value != 0.0).then_some((value, input)),
        }
    }
}

/// Better values for the constants that a comparison has.
pub(super) fn refit(site: Site) -> Option<Proposal> {
    let threshold = site.node.inequality()?;
    fit(site, threshold, threshold.slope.map(|slope| slope.1))
}

/// One better value for a comparison's cut-off and its copies.
pub(super) fn refit_copies(site: Site, copies: &[NumberId]) -> Option<Proposal> {
    let proposal = fit_parameters(site, site.node.inequality()?, vec![ParameterId::Constants(copies)])?;
    Some(Proposal { saving: proposal.saving - COPY * (copies.len() - 1) as f64, ..proposal })
}

/// The best line over the comparison's columns and one more.
pub(super) fn slope(site: Site) -> Option<Proposal> {
    let threshold = site.node.inequality()?;
    if let (Some(column), Some((slope, other))) = (threshold.column(), threshold.slope) {
        // With its other column on the left, a line's constants may be rounder, or its slope needless.
        let comparison = if slope > 0.0 { threshold.comparison.mirrored() } else { threshold.comparison };
        let (slope, offset) = (Some((1.0 / slope, column)), -threshold.offset / slope);
        let transposed = NumericTest { sides: Sides::Column(other), comparison, slope, offset };
        let (step, hypothesis) = (fit(site, &transposed, Some(column))?.step, &site.around.hypothesis);
        return Some(Proposal { saving: hypothesis.cost() - hypothesis.after(&step).cost(), step });
    }
    let is_count = !threshold.counted().is_empty() || !threshold.motifs().is_empty();
    if threshold.slope.is_some() || !takes_terms(site, threshold) || is_count {
        return None;
    }
    best(screened_columns(site, threshold).filter_map(|input| fit(site, threshold, Some(input))))
}

/// Whether an offset or a slope can be written after a comparison. Nothing can be added to a date.
fn takes_terms(site: Site, threshold: &NumericTest) -> bool {
    let is_date = threshold.written().is_some_and(|sides| site.draft.original.theory.is_date(sides.left));
    site.node.syntax == Syntax::Plain && !is_date
}

/// The number columns that best tell the critical rows near a threshold apart.
fn screened_columns(Site { draft, id, critical, .. }: Site, threshold: &NumericTest) -> impl Iterator<Item = InputId> {
    let (original, rows) = (draft.original, critical.wants_true.or(&critical.wants_false).to_vec());
    let mut near: Vec<_> = threshold.margins(draft.bindings(Some(&rows))).into_iter().zip(rows).collect();
    let kept = (near.len() / 4).clamp(SCREENED_ROWS / 12, SCREENED_ROWS);
    if near.len() > kept {
        near.select_nth_unstable_by(kept, |one, other| one.0.abs().total_cmp(&other.0.abs()));
        near.truncate(kept);
    }
    near.iter_mut().for_each(|(wanted, row)| *wanted = f64::from(critical.wants_true.contains(*row)));
    let written = threshold.written().into_iter().flat_map(|sides| sides.inputs.iter().copied());
    let used: Vec<_> = written.chain(threshold.added_inputs()).collect();
    let is_free = |&input: &InputId| {
        let needs_guard = draft.is_written(id) && original.missing(input).is_some();
        matches!(original.kind(input), Kind::Number { .. })
            && !used.contains(&input)
            && !needs_guard
            && !original.theory.schema().input(input).protected
    };
    let scores = original.theory.schema().inputs_by_id().map(|input| input.0).filter(is_free).map(|input| {
        let column = original.table.numbers(input);
        (correlation_z(near.iter().map(|&(wanted, row)| (column[row], wanted))), input)
    });
    let mut scores: Vec<_> = scores.filter(|score| score.0 >= MIN_Z).collect();
    scores.sort_by(|one, other| other.0.total_cmp(&one.0));
    scores.into_iter().take(MAX_COLUMNS).map(|score| score.1)
}

/// The size of a correlation in standard errors, over the pairs that have no missing value.
fn correlation_z(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let ([mut count, mut x, mut y, mut xx, mut xy], mut origin) = ([0.0; 5], None);
    for (value, wanted) in pairs.filter(|pair| !pair.0.is_nan()) {
        let value = value - *origin.get_or_insert(value);
        (count, x, y, xx, xy) = (count + 1.0, x + value, y + wanted, xx + value * value, xy + value * wanted);
    }
    let spread = (xx - x * x / count) * (y - y * y / count);
    if spread > 0.0 { (xy - x * y / count).abs() / (spread / count).sqrt() } else { 0.0 }
}

/// Replacing the site's comparison by `threshold`, with its constants and any slope on `sloped` refitted.
fn fit(site: Site, threshold: &NumericTest, sloped: Option<InputId>) -> Option<Proposal> {
    fit_parameters(site, threshold, Some(parameters(site, threshold, sloped)).filter(|ids| !ids.is_empty())?)
}

fn fit_parameters(site: Site, threshold: &NumericTest, ids: Vec<ParameterId>) -> Option<Proposal> {
    let Hypothesis { objective, errors, .. } = site.around.hypothesis;
    let (values, saving) = line(site, threshold, &ids).fit(|more| objective.errors_cost(errors + more))?;
    let (mut threshold, mut constants) = (threshold.clone(), Vec::new());
    ids.into_iter().zip(values).for_each(|(id, value)| id.set(value, &mut threshold, &mut constants));
    Some(Proposal {
        saving,
        step: Move::Replace(site.id, site.node.with_logic(Logic::Threshold(threshold)), constants),
    })
}

fn parameters<'t>(site: Site, threshold: &'t NumericTest, sloped: Option<InputId>) -> Vec<ParameterId<'t>> {
    let users = &site.draft.original.users;
    let steps = threshold.written().into_iter().flat_map(|sides| sides.steps.iter().rev());
    let constants: Vec<_> = steps.filter(|step| users.contains_key(step)).take(MAX_CONSTANTS).collect();
    let offset = (constants.is_empty() && takes_terms(site, threshold)).then_some(ParameterId::Offset);
    // Each comparison that refits a constant does so on the rows of all that use it.
    let refits = |constant: &&NumberId| {
        let mut refitters = users[constant].iter().filter(|&&user| refittable(site, user).is_some()).take(REFITTERS);
        users[constant].len() <= MANY_USERS || refitters.any(|&user| user == site.id)
    };
    let constants = constants.into_iter().rev().filter(refits).map(std::slice::from_ref).map(ParameterId::Constants);
    constants.chain(offset).chain(sloped.map(ParameterId::Slope)).collect()
}

fn refittable<'n>(site: Site<'n>, id: NodeId) -> Option<(Site<'n>, &'n NumericTest)> {
    let other = site.around.site(id).filter(|other| !other.node.dropped)?;
    Some((other, other.node.inequality()?))
}

/// The critical rows of a comparison, and of all others that share a constant with it.
fn line(site @ Site { draft, costs, .. }: Site, fitted: &NumericTest, ids: &[ParameterId]) -> LineFit {
    let (mut line, mut users) = (LineFit::default(), vec![site.id]);
    for &id in ids {
        let (value, written, surcharge) = match id {
            ParameterId::Constants(copies) => {
                users.extend(copies.iter().flat_map(|copy| &draft.original.users[copy]));
                let constant = copies[0];
                (draft.constant(constant), draft.original.value(constant), costs.constant(constant))
            }
            ParameterId::Offset => (fitted.offset, 0.0, 0.0),
            ParameterId::Slope(_) => (fitted.slope.map_or(0.0, |slope| slope.0), 0.0, costs.slope(site.id)),
        };
        let is_date = matches!(id, ParameterId::Constants(copies) if draft.original.theory.is_date(copies[0]));
        line.parameters.push(LineParameter { value, written, surcharge, is_date, gradient: Vec::new() });
    }
    users.sort_unstable();
    users.dedup();
    for (user, threshold) in users.into_iter().filter_map(|user| refittable(site, user)) {
        let threshold = if user.id == site.id { fitted } else { threshold };
        let moved = threshold.steps().iter().filter_map(|step| Some((*step, *draft.constants.get(step)?)));
        let moved: Constants = moved.collect();
        for (rows, sign) in user.critical.under(user.node.negated).map(|rows| rows.to_vec()).iter().zip([1.0, -1.0]) {
            let margins = threshold.margins(draft.bindings(Some(rows)));
            for (&id, LineParameter { value, is_date, gradient, .. }) in ids.iter().zip(&mut line.parameters) {
                let nudge = if *value == 0.0 || *is_date { 1.0 } else { value.abs() / 16.0 };
                let (mut threshold, mut constants) = (threshold.clone(), moved.clone());
                if user.id == site.id || matches!(id, ParameterId::Constants(_)) {
                    id.set(*value + nudge, &mut threshold, &mut constants);
                }
                let nudged = threshold.margins(Bindings { constants: &constants, ..draft.bindings(Some(rows)) });
                gradient.extend(nudged.iter().zip(&margins).map(|(nudged, margin)| sign * (nudged - margin) / nudge));
            }
            if !site.weights().are_all_one() {
                line.weights.extend(rows.iter().map(|&row| site.weights().of(row)));
            }
            line.add_rows(margins.iter().map(|margin| sign * margin), threshold.comparison.holds(0, 0) == (sign > 0.0));
        }
    }
    line.keep_known();
    line
}
