//! The lowest and the highest values of a column of numbers, in bounded memory, and the codes for missing among them.

/// How many different values are kept at each end.
const DEPTH: usize = 24;

/// Surveys have at most a few codes for missing, as 97, 98 and 99 for not asked, unknown and refused.
const MAX_CODES: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Tails {
    /// Different values in rising order, with their counts. The middle is dropped once there are too many.
    values: Vec<(f64, usize)>,
    pub count: usize,
    pub has_fractions: bool,
}

/// Numbers at one end of a column that look like codes for missing, such as -999.
#[derive(Clone, Debug, PartialEq)]
pub struct MissingCodes {
    /// In rising order.
    pub codes: Vec<f64>,
    pub cells: usize,
    /// If not, they may well be measured, or be a cap such as 99999 for any greater income.
    pub is_certain: bool,
}

impl Tails {
    /// NaN is passed over.
    pub fn of(numbers: &[f64]) -> Tails {
        let mut tails = Tails::default();
        for &number in numbers.iter().filter(|number| !number.is_nan()) {
            tails.add(number);
        }
        tails
    }

    /// Whether the number is a new one among the lowest.
    #[inline]
    pub fn add(&mut self, number: f64) -> bool {
        self.count += 1;
        self.has_fractions |= number != (number as i64) as f64;
        let is_in_the_middle = self.is_full() && self.values[DEPTH - 1].0 < number && number < self.values[DEPTH].0;
        !is_in_the_middle && self.insert(number + 0.0, 1)
    }

    fn is_full(&self) -> bool {
        self.values.len() == 2 * DEPTH
    }

    fn insert(&mut self, number: f64, times: usize) -> bool {
        let index = self.values.partition_point(|&(value, _)| value < number);
        if let Some((_, count)) = self.values.get_mut(index).filter(|(value, _)| *value == number) {
            *count += times;
            return false;
        }
        self.values.insert(index, (number, times));
        if self.values.len() > 2 * DEPTH {
            self.values.remove(DEPTH);
        }
        index < DEPTH
    }

    pub fn merge(&mut self, other: &Tails) {
        self.count += other.count;
        self.has_fractions |= other.has_fractions;
        for &(number, times) in &other.values {
            self.insert(number, times);
        }
    }

    /// The different values and their counts in rising order: all of them, or else the 24 at each end.
    pub fn values(&self) -> &[(f64, usize)] {
        &self.values
    }

    /// The least and the greatest.
    pub fn range(&self) -> Option<(f64, f64)> {
        Some((self.values.first()?.0, self.values.last()?.0))
    }

    /// Those below the other values, then those above.
    pub fn missing_codes(&self) -> impl Iterator<Item = MissingCodes> {
        let values = &self.values[..];
        let looks_like_code = |entry: &&(f64, usize)| looks_like_missing_code(entry.0);
        let low = values.iter().take_while(|entry| entry.0 < 0.0).take(MAX_CODES).take_while(looks_like_code).count();
        let high = values[low..].iter().rev().take(MAX_CODES).take_while(looks_like_code).count();
        // The innermost that look like codes may be measured, as the 99 of a column that also has 9999.
        let below = (1..=low).rev().map(|low| self.judge(&values[..low], &values[low..values.len() - high]));
        let above = (1..=high).rev().map(|high| {
            let (rest, codes) = values[low..].split_at(values.len() - low - high);
            self.judge(codes, rest)
        });
        let best = |all: Vec<MissingCodes>| all.into_iter().min_by_key(|found| !found.is_certain);
        [best(below.flatten().collect()), best(above.flatten().collect())].into_iter().flatten()
    }

    /// `codes` lie at one end of the values, and `rest` are those that look like no code.
    fn judge(&self, codes: &[(f64, usize)], rest: &[(f64, usize)]) -> Option<MissingCodes> {
        let [(least, _), .., (greatest, _)] = *rest else { return None };
        let cells: usize = codes.iter().map(|entry| entry.1).sum();
        let (first, last) = (codes[0].0, codes[codes.len() - 1].0);
        let inward = if first < 0.0 { self.values[codes.len()].0 } else { greatest };
        let gap = (first - inward).max(inward - last) / (greatest - least);
        let (repeats, is_one_digit) = (cells > 1, first.abs().max(last.abs()) < 10.0);
        // Amounts that are mostly zero have long tails, and prices often end in nines.
        let is_sparse = rest.len() > 5 && least == 0.0 && 2 * rest[0].1 > self.count;
        let are_prices = rest.len() > 2 && rest.iter().rev().take(3).all(|entry| entry.0.to_string().ends_with('9'));
        let has_nine = codes.iter().any(|entry| entry.0.to_string().contains('9'));
        let is_certain = match () {
            _ if first > 0.0 && (are_prices || first - inward <= 1.0 || (last < 100.0 && !has_nine)) => return None,
            _ if first < 0.0 && inward >= 0.0 => match first {
                ..=-77.0 => true,
                // Steps such as -2, -1, 0, 1 are a scale.
                _ if !repeats || (last >= -2.0 && rest.len() <= 10 && inward < 5.0) => return None,
                _ => inward - last >= 6.0,
            },
            _ if is_one_digit && (first < 0.0 || !repeats || self.has_fractions || 3 * cells > self.count) => {
                return None;
            }
            _ if gap > 20.0 => true,
            _ if gap > 5.0 || (gap > 2.0 && repeats && !is_one_digit) => !is_sparse,
            _ if (gap >= 1.0 || (gap > 0.5 && rest.len() > 5)) && repeats && has_nine => false,
            _ => return None,
        };
        Some(MissingCodes { codes: codes.iter().map(|entry| entry.0).collect(), cells, is_certain })
    }
}

/// 9, 99, 999.9, 9998, 888, 7777 and their negatives; -1 to -9; and the -999.25 of well logs.
fn looks_like_missing_code(number: f64) -> bool {
    let digits = number.abs().to_string().replace('.', "");
    let is_all = |digits: &str, digit| digits.bytes().all(|value| value == digit);
    match digits.split_at(digits.len() - 1) {
        ("", last) => number <= -1.0 || matches!(last, "7" | "8" | "9"),
        _ if number.fract() != 0.0 => number == -999.25 || (number.abs() > 99.0 && is_all(&digits, b'9')),
        (start, last) => (is_all(start, b'9') && last >= "6") || is_all(&digits, b'8') || is_all(&digits, b'7'),
    }
}
