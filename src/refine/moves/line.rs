//! Fits a line so that it gets the fewest rows wrong, with constants as round as those rows allow.
//!
//! Each row's margin is linear in the constants, so the best step in any one direction is found exactly by a sort.

use fearless_simd::{Level, dispatch};

use crate::refine::cost::{FIRST_DIGIT, number_as_round, number_cost};
use crate::theory::schema::round_dates;

/// The most constants that are fitted together.
const MAX_JOINT: usize = 4;
const MAX_CYCLES: usize = 6;
/// The rows nearest the line, about some of which it is turned.
const PIVOT_ROWS: usize = 32;
/// The rows that are counted at a time, so that they stay in the fastest cache.
const BLOCK: usize = 512;

/// One constant of a line.
pub(super) struct LineParameter {
    pub value: f64,
    /// The value that costs nothing.
    pub written: f64,
    /// What any other value costs, besides its digits.
    pub surcharge: f64,
    pub is_date: bool,
    /// How much each row's margin grows with it.
    pub gradient: Vec<f64>,
}

/// Critical rows, each of which is right where its margin is positive.
#[derive(Default)]
pub(super) struct LineFit {
    pub margins: Vec<f64>,
    /// The least margin that is right: zero for a row that wins a tie.
    pub floors: Vec<f64>,
    /// What each row's error costs. It is empty if each costs 1.
    pub weights: Vec<f64>,
    pub parameters: Vec<LineParameter>,
}

/// Values for a line's constants, and the rows that it then gets wrong.
#[derive(Clone)]
struct Estimate {
    values: Vec<f64>,
    errors: f64,
}

/// The nats that a line costs with so many errors.
type Price<'a> = &'a dyn Fn(f64) -> f64;

impl LineFit {
    fn values(&self) -> Vec<f64> {
        self.parameters.iter().map(|parameter| parameter.value).collect()
    }

    /// Rows whose gradients the parameters have already.
    pub fn add_rows(&mut self, margins: impl Iterator<Item = f64>, win_ties: bool) {
        self.margins.extend(margins);
        self.floors.resize(self.margins.len(), if win_ties { 0.0 } else { 0f64.next_up() });
    }

    /// Leaves out the rows on which the comparison is unknown.
    pub fn keep_known(&mut self) {
        let columns = || self.parameters.iter().map(|parameter| &parameter.gradient).chain([&self.margins]);
        if columns().all(|column| column.iter().fold(true, |all, value| all & value.is_finite())) {
            return;
        }
        let known: Vec<bool> =
            (0..self.floors.len()).map(|row| columns().all(|column| column[row].is_finite())).collect();
        let gradients = self.parameters.iter_mut().map(|parameter| &mut parameter.gradient);
        for column in gradients.chain([&mut self.margins, &mut self.floors, &mut self.weights]) {
            let mut known = known.iter();
            column.retain(|_| known.next() == Some(&true));
        }
    }

    fn errors(&self, values: &[f64]) -> f64 {
        let (mut errors, mut block) = (0.0, [0.0; BLOCK]);
        dispatch!(Level::new(), _simd => for (index, floors) in self.floors.chunks(BLOCK).enumerate() {
            let margins = &mut block[..floors.len()];
            self.fill_margins(values, index * BLOCK, margins);
            let wrong = margins.iter().zip(floors).map(|(margin, floor)| margin < floor);
            errors += match self.weights.is_empty() {
                true => wrong.map(usize::from).sum::<usize>() as f64,
                false => wrong.zip(&self.weights[index * BLOCK..]).map(|(wrong, it)| f64::from(wrong) * it).sum(),
            };
        });
        errors
    }

    fn estimate(&self, values: Vec<f64>) -> Estimate {
        Estimate { errors: self.errors(&values), values }
    }

    fn cost_of(&self, Estimate { values, errors }: &Estimate, price: Price) -> f64 {
        let moved = self.parameters.iter().zip(values).filter(|(parameter, value)| parameter.written != **value);
        price(*errors)
            + moved
                .map(|(parameter, &value)| {
                    parameter.surcharge + number_cost(if parameter.is_date { number_as_round(value) } else { value })
                })
                .sum::<f64>()
    }

    /// Cheaper values, found by moving each constant alone or all together, and the nats that they save.
    /// `price` is given how many more errors there are than now.
    pub fn fit(&self, price: impl Fn(f64) -> f64) -> Option<(Vec<f64>, f64)> {
        let start = self.estimate(self.values());
        let price: Price = &|errors| price(errors - start.errors);
        let is_as_written = self.parameters.iter().all(|parameter| parameter.value == parameter.written);
        if is_as_written && price(start.errors) - price(0.0) < FIRST_DIGIT {
            return None;
        }
        let count = self.parameters.len();
        let alone = (0..count).map(|index| self.rounded(self.values(), &[index], price));
        let mut options: Vec<_> = [start.clone()].into_iter().chain(alone).collect();
        if (2..=MAX_JOINT).contains(&count) {
            // The constants that are rounded later make up for the earlier, so the order matters.
            let (descended, mut order) = (self.descended(), Vec::from_iter(0..count));
            options.push(self.rounded(descended.clone(), &order, price));
            order.reverse();
            options.push(self.rounded(descended, &order, price));
        }
        let best = self.cheapest(options, price).filter(|best| best.values != start.values)?;
        let saving = self.cost_of(&start, price) - self.cost_of(&best, price);
        Some((best.values, saving))
    }

    fn cheapest(&self, options: Vec<Estimate>, price: Price) -> Option<Estimate> {
        let finite = options.into_iter().filter(|option| option.values.iter().all(|value| value.is_finite()));
        let costed = finite.map(|option| (self.cost_of(&option, price), option));
        costed.min_by(|one, other| one.0.total_cmp(&other.0)).map(|best| best.1)
    }

    fn margins_at(&self, values: &[f64]) -> Vec<f64> {
        let mut margins = vec![0.0; self.margins.len()];
        dispatch!(Level::new(), _simd => self.fill_margins(values, 0, &mut margins));
        margins
    }

    /// The margins at these values of the rows from `first` on.
    #[inline(always)]
    fn fill_margins(&self, values: &[f64], first: usize, margins: &mut [f64]) {
        margins.copy_from_slice(&self.margins[first..][..margins.len()]);
        for (parameter, &value) in
            self.parameters.iter().zip(values).filter(|(parameter, value)| parameter.value != **value)
        {
            let shift = value - parameter.value;
            for (margin, gradient) in margins.iter_mut().zip(&parameter.gradient[first..]) {
                let step = shift * gradient;
                // A row that lands on the line must not be put to one side of it by rounding.
                *margin = if (*margin + step).abs() <= step.abs() * 1e-9 { 0.0 } else { *margin + step };
            }
        }
    }

    /// Shifts and turns the line until that fixes no more rows.
    fn descended(&self) -> Vec<f64> {
        let mut values = self.values();
        let mut errors = self.errors(&values);
        for _ in 0..MAX_CYCLES {
            for (first, second) in (0..values.len()).flat_map(|second| (0..second).map(move |first| (first, second))) {
                let (along, across) = (&self.parameters[second].gradient, &self.parameters[first].gradient);
                for ratio in pivots(&self.margins_at(&values), along, across) {
                    let direction: Vec<_> =
                        along.iter().zip(across).map(|(along, across)| along - ratio * across).collect();
                    let step = best_step(&self.margins_at(&values), &direction, &self.weights);
                    values[second] += step;
                    values[first] -= ratio * step;
                }
                values[first] += best_step(&self.margins_at(&values), across, &self.weights);
            }
            let before = std::mem::replace(&mut errors, self.errors(&values));
            if errors >= before || errors == 0.0 {
                break;
            }
        }
        values
    }

    /// Settles these constants in turn on their cheapest values, refitting the later ones to each value tried.
    fn rounded(&self, mut values: Vec<f64>, order: &[usize], price: Price) -> Estimate {
        let (index, later) = (order[0], &order[1..]);
        values[index] += best_step(&self.margins_at(&values), &self.parameters[index].gradient, &self.weights);
        let exact = self.estimate(values);
        let mut options: Vec<Estimate> = Vec::new();
        let (LineParameter { written, is_date, .. }, best) = (&self.parameters[index], exact.values[index]);
        let dates = is_date.then(|| round_dates(best)).into_iter().flatten();
        for group in [[*written; 2]].into_iter().chain(dates).chain(roundings(best).take_while(|_| !is_date)) {
            let first = options.len();
            for value in group {
                if options.iter().any(|option| option.values[index] == value) {
                    continue;
                }
                let mut trial = exact.values.clone();
                trial[index] = value;
                // Trying every rounding of every later constant would take time exponential in their number.
                let settle = |trial: Vec<f64>, next: &usize| self.rounded(trial, &[*next], price);
                options.push(match later.split_last() {
                    Some((last, others)) => settle(others.iter().fold(trial, |it, next| settle(it, next).values), last),
                    None => self.estimate(trial),
                });
            }
            if options[first..].iter().any(|option| option.errors <= exact.errors) {
                break;
            }
        }
        self.cheapest(options, price).unwrap_or(exact)
    }
}

/// The numbers on each side of a value, nearer first, to ever more digits.
fn roundings(value: f64) -> impl Iterator<Item = [f64; 2]> {
    let magnitude = if value == 0.0 { 0 } else { value.abs().log10().floor() as i32 };
    let units = [(1.0, 0), (5.0, 1), (1.0, 1), (5.0, 2)].into_iter().chain((2..12).map(|digits| (1.0, digits)));
    units.map(move |(multiple, digits): (f64, i32)| {
        let power = 10f64.powi((magnitude - digits).abs());
        let scaled = |count: f64| if magnitude >= digits { count * multiple * power } else { count * multiple / power };
        let count = value / scaled(1.0);
        [scaled(count.round()), scaled(count.floor() + count.ceil() - count.round())]
    })
}

/// Ratios of two gradients at which to turn the line: in the middle of the rows nearest it, and towards each end.
fn pivots(margins: &[f64], along: &[f64], across: &[f64]) -> Vec<f64> {
    let rows = (0..margins.len()).filter(|&row| across[row] != 0.0);
    let mut near: Vec<_> = rows.map(|row| ((margins[row] / across[row]).abs(), along[row] / across[row])).collect();
    if near.len() > PIVOT_ROWS {
        near.select_nth_unstable_by(PIVOT_ROWS, |one, other| one.0.total_cmp(&other.0));
        near.truncate(PIVOT_ROWS);
    }
    near.sort_unstable_by(|one, other| one.1.total_cmp(&other.1));
    let mut ratios: Vec<_> =
        [4, 1, 7].iter().filter_map(|eighths| Some(near.get(near.len() * eighths / 8)?.1)).collect();
    ratios.dedup();
    ratios
}

/// The step along a direction that leaves the fewest margins negative: the middle of a gap between two rows.
fn best_step(margins: &[f64], direction: &[f64], weights: &[f64]) -> f64 {
    const UNMOVED: u32 = u32::MAX;
    // A key holds the step at which a row crosses the line, as a sortable f32, with the way it crosses in its last bit.
    let key = |crossing: f64, becomes_right: bool| {
        let bits = (crossing as f32 + 0.0).to_bits();
        (bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)) & !1 | u32::from(becomes_right)
    };
    let crossing = |key: u32| f64::from(f32::from_bits(if key >> 31 == 1 { key ^ 1 << 31 } else { !key } & !1));
    let mut keys = vec![0; margins.len()];
    dispatch!(Level::new(), _simd => for ((slot, margin), &direction) in keys.iter_mut().zip(margins).zip(direction) {
        *slot = if direction == 0.0 { UNMOVED } else { key(-margin / direction, direction > 0.0) };
    });
    let mut weighted = Vec::from_iter(keys.iter().zip(weights).map(|(&key, &weight)| (key, weight)));
    weighted.sort_unstable_by_key(|row| row.0);
    keys.retain(|&key| key != UNMOVED);
    keys.sort_unstable();
    let (mut right, mut best) = (0.0, (f64::MIN, 0f64));
    for (index, pair) in keys.windows(2).enumerate() {
        let weight = weighted.get(index).map_or(1.0, |row| row.1);
        right += if pair[0] & 1 == 1 { weight } else { -weight };
        if right >= best.0 && pair[1] >> 1 > (pair[0] >> 1) + 1 {
            let step = crossing(pair[0]).midpoint(crossing(pair[1]));
            if step.is_finite() && (right > best.0 || step.abs() < best.1.abs()) {
                best = (right, step);
            }
        }
    }
    best.1
}

#[cfg(test)]
mod tests {
    use super::{LineFit, LineParameter};

    #[test]
    fn a_slope_and_an_offset_come_back_round() {
        // Rows are right above y = 30 x + 250; the line starts at y = 400.
        let points = (0..2000).map(|row| (f64::from(row % 11), f64::from(row * 37 % 701)));
        let signed: Vec<_> = points.map(|(x, y)| (if y >= 30.0 * x + 250.0 { 1.0 } else { -1.0 }, x, y)).collect();
        let parameter =
            |value, gradient| LineParameter { is_date: false, value, written: 0.0, surcharge: 0.0, gradient };
        let line = LineFit {
            margins: signed.iter().map(|(sign, _, y)| sign * (y - 400.0)).collect(),
            floors: signed.iter().map(|row| if row.0 > 0.0 { 0.0 } else { 0f64.next_up() }).collect(),
            weights: Vec::new(),
            parameters: vec![
                parameter(400.0, signed.iter().map(|(sign, ..)| -sign).collect()),
                parameter(0.0, signed.iter().map(|(sign, x, _)| -sign * x).collect()),
            ],
        };
        assert_eq!(line.fit(|errors| 5.0 * errors).unwrap().0, [250.0, 30.0]);
    }
}
