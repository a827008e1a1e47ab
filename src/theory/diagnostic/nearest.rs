//! Finds the name that somebody probably meant.

/// Edit distance is quadratic, so searches stop when this many pairs of characters have been compared.
pub const MAX_EFFORT: usize = 40_000_000;

/// The candidate nearest to `word` in any letter case, of those that `tolerance` allows so many edits.
/// It adds to `effort`, which one file's searches share.
pub fn nearest<'a>(
    effort: &mut usize,
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    tolerance: impl Fn(&str) -> usize,
) -> Option<String> {
    let word = word.to_lowercase();
    let mut best: Option<(usize, &str)> = None;
    for candidate in candidates {
        let tolerance = tolerance(candidate);
        let is_close = candidate.len().abs_diff(word.len()) <= 2 * tolerance;
        *effort += 1 + if is_close { 50 + candidate.len() * word.len() } else { 0 };
        if *effort > MAX_EFFORT {
            break;
        }
        if is_close {
            let distance = strsim::osa_distance(&word, &candidate.to_lowercase());
            if distance <= tolerance && best.is_none_or(|(least, _)| distance < least) {
                best = Some((distance, candidate));
            }
        }
    }
    best.map(|(_, candidate)| candidate.to_owned())
}
