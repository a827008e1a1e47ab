//! Tells a column that identifies rows or people from one that describes them.

use super::names::Hint;
use super::profile::{MIN_CELLS_TO_JUDGE, Profile};

/// A key is a category, such as a ward, if its values have at least so many rows each.
const ROWS_FOR_A_CATEGORY: usize = 10;

/// A column named for people that has no more values than this is their kind, as a `subject` at school is.
const MAX_KINDS: usize = 12;

/// With this many repeats expected of measurements, chance gives none in one column of 160,000.
const EXPECTED_REPEATS: f64 = 12.0;

/// Measurements this long seldom all have the same number of digits.
const ACCOUNT_DIGITS: i32 = 7;

/// Whether the name says so, and the values bear it out. `different` is how many there are, if they were all counted.
pub fn is_named_key(hint: Hint, profile: &Profile, different: Option<usize>) -> bool {
    let cells = profile.cells();
    match (hint, different) {
        _ if profile.tails.has_fractions => false,
        (Hint::Person | Hint::Key, None) => true,
        (Hint::Person, Some(different)) => different == cells || different > MAX_KINDS,
        (Hint::Key, Some(different)) => {
            different == cells || (different > MAX_KINDS && different * ROWS_FOR_A_CATEGORY > cells)
        }
        _ => false,
    }
}

/// Whether whole numbers look assigned rather than measured. `sample` is those of the first rows.
///
/// That they all differ is not enough, since prices do too.
pub fn is_serial(hint: Hint, profile: &Profile, sample: impl FnOnce() -> Vec<f64>) -> bool {
    let Some((least, greatest)) = profile.tails.range() else { return false };
    let cells = profile.numbers.cells;
    if matches!(hint, Hint::Quantity | Hint::Variable) || profile.tails.has_fractions || least < 0.0 || cells < 3 {
        return false;
    } else if profile.counts_rows() {
        return true;
    }
    let mut sample = sample();
    let sampled = sample.len();
    sample.sort_unstable_by(f64::total_cmp);
    sample.dedup();
    let different = profile.numbers.counts.as_ref().map(|counts| counts.len());
    // An export may hold a few of its rows twice.
    let is_nearly_all = |different: usize, all: usize| different >= all - all / 20;
    if !is_nearly_all(sample.len(), sampled) || different.is_some_and(|different| !is_nearly_all(different, cells)) {
        return false;
    }
    let (span, repeats) = (greatest - least + 1.0, (sampled - sample.len()) as f64);
    let expected_repeats = (sampled as f64).powi(2) / (2.0 * span);
    let digits = |number: f64| number.log10() as i32 + 1;
    match hint {
        _ if cells < MIN_CELLS_TO_JUDGE => {
            hint == Hint::Serial && repeats == 0.0 && (span == cells as f64 || least > 99.0)
        }
        Hint::Serial => true,
        _ if expected_repeats >= EXPECTED_REPEATS * (1.0 + repeats) => true,
        _ => {
            let is_long = digits(least) >= ACCOUNT_DIGITS && digits(least) == digits(greatest);
            repeats == 0.0 && (span == cells as f64 || is_long)
        }
    }
}
