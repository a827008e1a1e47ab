//! Holds a network to some directions, by the signs of its weights.
//!
//! Each unit counts towards a class or against it, as the signs of the links above it say. A link from an input that has
//! a direction may only push its unit the way that keeps to the direction, and every link above it keeps its sign. Every
//! activation function rises, so the class's probability then keeps to the direction on any row.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::kernels::{LANES, Vector};
use super::packed::Wiring;
use super::trends::{SignalTrends, trend_along};
use super::{Encoding, Graph, Role, Signal, Unit};
use crate::theory::schema::{Code, Trend};
use crate::theory::{Direction, Theory};

/// A link between units stops this far short of 0, so that its sign is still known when training goes on later.
const LEAST_WEIGHT: f32 = 1e-6;

/// The least and the greatest that a weight may be.
type Bounds = [f32; 2];

const FREE: Bounds = [f32::NEG_INFINITY, f32::INFINITY];

/// The weights that a network may have.
#[derive(Clone, Debug, Default)]
pub(crate) struct Constraints {
    /// By unit and link.
    bounds: BTreeMap<(usize, usize), Bounds>,
    chains: Vec<Chain>,
}

/// Links of one unit from a run of indicators, whose weights must be in order.
#[derive(Clone, Debug)]
struct Chain {
    unit: usize,
    links: Range<usize>,
    /// Rising or falling.
    trend: Trend,
    is_spline: bool,
}

impl Constraints {
    /// A direction that is not declared gives way to any written link that does not keep to it, such as one of a band's.
    pub fn new(theory: &Theory, encoding: &Encoding, graph: &Graph, directions: &[Direction]) -> Constraints {
        let mut constraints = Constraints::default();
        for class in BTreeSet::from_iter(directions.iter().map(|direction| direction.class)) {
            let own = directions.iter().filter(|direction| direction.class == class);
            let own: Vec<_> =
                own.map(|direction| (direction, SignalTrends::new(theory, encoding, direction))).collect();
            let (polarities, mut moves) =
                (polarities(graph, class, theory.decision().default), vec![false; graph.units.len()]);
            for (index, unit) in graph.units.iter().enumerate() {
                let Some(polarity) = polarities[index] else { continue };
                let mut limits = UnitConstraints { constraints: &mut constraints, index, unit, polarity, moves: false };
                for (direction, trends) in &own {
                    trends.signals.iter().for_each(|&(signal, trend)| limits.signal(signal, trend, direction));
                    trends.runs.iter().for_each(|run| limits.run(run, run.start >= encoding.first_knot(), direction));
                }
                for (link, from) in links_from_units(graph, index).filter(|&(_, from)| moves[from]) {
                    limits.hold(link, polarities[from].unwrap_or(Trend::Mixed), LEAST_WEIGHT);
                }
                moves[index] = limits.moves;
            }
        }
        constraints
    }

    /// Moves the weights to the nearest that it allows.
    pub fn project(&self, graph: &mut Graph) {
        let mut pools = Vec::new();
        for Chain { unit, links, trend, .. } in &self.chains {
            let links = &mut graph.units[*unit].links[links.clone()];
            let mut weights = Vec::from_iter(links.iter().map(|link| link.weight));
            put_in_order(&mut weights, &Vec::from_iter(0..links.len()), *trend, &mut pools);
            links.iter_mut().zip(weights).for_each(|(link, weight)| link.weight = weight);
        }
        for (&(unit, link), &[low, high]) in &self.bounds {
            let weight = &mut graph.units[unit].links[link].weight;
            *weight = weight.max(low).min(high);
        }
    }

    /// The same, for a packed network's weights. If they are `increments`, each knot holds the rise from the last.
    pub fn packed(&self, graph: &Graph, wiring: &Wiring, increments: bool) -> PackedConstraints {
        let of_unit = |unit: usize| wiring.offsets(unit, &graph.units[unit]).map(|(offset, _)| offset).collect();
        let offsets: Vec<Vec<usize>> = (0..graph.units.len()).take_while(|_| !self.is_empty()).map(of_unit).collect();
        let mut vectors = BTreeMap::<usize, [Vector; 2]>::new();
        let mut bound = |offset: usize, [low, high]: Bounds| {
            let [lows, highs] = vectors.entry(offset / LANES).or_insert(FREE.map(|end| [end; LANES]));
            (lows[offset % LANES], highs[offset % LANES]) =
                (lows[offset % LANES].max(low), highs[offset % LANES].min(high));
        };
        self.bounds.iter().for_each(|(&(unit, link), &bounds)| bound(offsets[unit][link], bounds));
        let mut chains = Vec::new();
        for Chain { unit, links, trend, is_spline } in &self.chains {
            let offsets = &offsets[*unit][links.clone()];
            match increments && *is_spline {
                true => offsets[1..].iter().for_each(|&offset| bound(offset, bounds(*trend, 0.0))),
                false => chains.push((offsets.to_vec(), *trend)),
            }
        }
        PackedConstraints { vectors: vectors.into_iter().collect(), chains, pools: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.bounds.is_empty() && self.chains.is_empty()
    }
}

/// [`Constraints`], by the offsets of the weights in a packed network.
#[derive(Clone, Debug, Default)]
pub(crate) struct PackedConstraints {
    vectors: Vec<(usize, [Vector; 2])>,
    chains: Vec<(Vec<usize>, Trend)>,
    pools: Vec<(f32, usize)>,
}

impl PackedConstraints {
    /// Moves the weights to the nearest that it allows.
    pub fn project(&mut self, weights: &mut [f32]) {
        self.chains.iter().for_each(|(offsets, trend)| put_in_order(weights, offsets, *trend, &mut self.pools));
        let weights = weights.as_chunks_mut::<LANES>().0;
        for (at, [lows, highs]) in &self.vectors {
            let own = &mut weights[*at];
            for lane in 0..LANES {
                let above = if own[lane] < lows[lane] { lows[lane] } else { own[lane] };
                own[lane] = if above > highs[lane] { highs[lane] } else { above };
            }
        }
    }
}

/// Adds the constraints on one unit's links.
struct UnitConstraints<'a> {
    constraints: &'a mut Constraints,
    index: usize,
    unit: &'a Unit,
    /// How the class's probability follows the unit.
    polarity: Trend,
    /// Whether some input that has a direction can move the unit.
    moves: bool,
}

impl UnitConstraints<'_> {
    /// The sign that a link must have, if its source has this trend as the class's probability should rise.
    fn sign(&self, trend: Trend) -> Trend {
        match self.polarity {
            Trend::Rising => trend,
            Trend::Falling => trend.opposite(),
            Trend::Flat | Trend::Mixed => Trend::Mixed,
        }
    }

    fn hold(&mut self, link: usize, trend: Trend, least: f32) {
        self.moves |= self.sign(trend) != Trend::Mixed;
        self.narrow(link, bounds(self.sign(trend), least));
    }

    fn narrow(&mut self, link: usize, [low, high]: Bounds) {
        let bounds = self.constraints.bounds.entry((self.index, link)).or_insert(FREE);
        *bounds = [bounds[0].max(low), bounds[1].min(high)];
    }

    fn signal(&mut self, signal: Signal, trend: Trend, direction: &Direction) {
        let Some(link) = self.unit.link_from(signal) else { return };
        let (own, trend) =
            (self.unit.links[link], if direction.trend == Trend::Rising { trend } else { trend.opposite() });
        let [low, high] = bounds(self.sign(trend), 0.0);
        if direction.is_declared || own.added || (low..=high).contains(&own.weight) {
            self.hold(link, trend, 0.0);
        }
    }

    fn run(&mut self, run: &Range<usize>, is_spline: bool, direction: &Direction) {
        let (unit, trend) = (self.unit, self.sign(direction.trend));
        let [start, end] =
            [run.start, run.end].map(|end| unit.links.partition_point(|it| it.from < Signal::Sparse(end)));
        let wanted = if trend == Trend::Mixed { Trend::Flat } else { trend };
        let keeps_to_it = || {
            wanted.allows(trend_along(unit, run, |link| if link.added { 0.0 } else { link.weight }))
                || wanted.allows(trend_along(unit, run, |link| link.weight))
        };
        if start == end || !direction.is_declared && !keeps_to_it() {
            return;
        }
        for link in start..end {
            // An absent link has a weight of 0, which bounds those on either side of it.
            let (has_gap_before, has_gap_after) = (
                unit.links[link].from != Signal::Sparse(run.start + link - start),
                unit.links[link].from != Signal::Sparse(run.end - (end - link)),
            );
            if has_gap_before || trend == Trend::Mixed {
                self.narrow(link, bounds(trend, 0.0));
            }
            if has_gap_after {
                self.narrow(link, bounds(trend.opposite(), 0.0));
            }
        }
        if trend != Trend::Mixed {
            let is_spline = is_spline && end - start == run.len();
            self.constraints.chains.push(Chain { unit: self.index, links: start..end, trend, is_spline });
            self.moves = true;
        }
    }
}

/// The bounds on a weight that has this sign. Where no sign would do, it is 0.
fn bounds(sign: Trend, least: f32) -> Bounds {
    match sign {
        Trend::Rising => [least, f32::INFINITY],
        Trend::Falling => [f32::NEG_INFINITY, -least],
        Trend::Flat | Trend::Mixed => [0.0; 2],
    }
}

/// Each of a unit's links from another unit, with that unit. Among more than two classes, one that inhibits a rival also
/// helps a third, so links between outputs are left out, and a direction is kept only as far as they allow.
fn links_from_units(graph: &Graph, unit: usize) -> impl Iterator<Item = (usize, usize)> {
    let is_among_many = move |unit: usize| graph.outputs.len() > 2 && graph.outputs.contains(&unit);
    graph.units[unit].links.iter().enumerate().filter_map(move |(index, link)| match link.from {
        Signal::Unit(from) if !(is_among_many(unit) && is_among_many(from)) => Some((index, from)),
        _ => None,
    })
}

/// How a class's probability follows each unit. A hidden unit takes the side that its weights lean to.
///
/// Among more than two classes only the default is held as a rival, since the others need the input to be told apart.
/// Their units are left free, as are the hidden ones.
fn polarities(graph: &Graph, class: Code, default: Option<Code>) -> Vec<Option<Trend>> {
    let (mut polarities, mut leanings) = (vec![Trend::Flat; graph.units.len()], vec![0.0; graph.units.len()]);
    for (own, &unit) in (Code::from(graph.outputs.len() == 1)..).zip(&graph.outputs) {
        if own == class || graph.outputs.len() <= 2 || Some(own) == default {
            polarities[unit] = if own == class { Trend::Rising } else { Trend::Falling };
        }
    }
    let is_hidden =
        |unit: usize| matches!(graph.units[unit].role, Role::Hidden | Role::Relu) && !graph.outputs.contains(&unit);
    for unit in (0..graph.units.len()).rev() {
        if is_hidden(unit) {
            polarities[unit] = Trend::Rising.times(leanings[unit]);
        }
        for (link, from) in links_from_units(graph, unit) {
            let weight = f64::from(graph.units[unit].links[link].weight);
            polarities[from] = polarities[from].join(polarities[unit].times(weight));
            leanings[from] += if polarities[unit] == Trend::Falling { -weight } else { weight };
        }
    }
    let is_free = |unit, polarity| graph.outputs.len() > 2 && (is_hidden(unit) || polarity == Trend::Flat);
    polarities.into_iter().enumerate().map(|(unit, polarity)| (!is_free(unit, polarity)).then_some(polarity)).collect()
}

/// Isotonic regression of the weights at these offsets, by pooling adjacent violators. `pools` is scratch space.
fn put_in_order(weights: &mut [f32], offsets: &[usize], trend: Trend, pools: &mut Vec<(f32, usize)>) {
    pools.clear();
    for &offset in offsets {
        let (mut mean, mut size) = (weights[offset], 1);
        while let Some((last, count)) =
            pools.pop_if(|last| if trend == Trend::Rising { last.0 > mean } else { last.0 < mean })
        {
            size += count;
            mean += (last - mean) * count as f32 / size as f32;
        }
        pools.push((mean, size));
    }
    let means = pools.iter().flat_map(|&(mean, size)| std::iter::repeat_n(mean, size));
    offsets.iter().zip(means).for_each(|(&offset, mean)| weights[offset] = mean);
}
