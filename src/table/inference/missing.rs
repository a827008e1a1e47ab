//! Words that stand for no value, and the `NA` that is Namibia.

use super::names::{is_in, mentions};
use super::profile::Profile;
use crate::table::cells::matching::fold_value;

/// Without their spaces and punctuation.
const MISSING_WORDS: &str = "unknown unk unkn missing na nk nd nr dk ns nan null nil notknown notavailable notapplicable \
    notrecorded notreported notstated notspecified notmeasured notdone unspecified undefined unavailable nodata \
    noanswer dontknow donotknow refused";

/// The states of the USA whose codes are no country's.
const STATES: &str = "AK CT DC FL HI IA KS MI ND NH NJ NM NV NY OH OK OR RI TX UT VT WA WI WV WY";

/// Beside these, `NA` is North America.
const REGIONS: &str = "EMEA APAC LATAM APJ ANZ MEA MENA";

/// Whether a value reads like `unknown`, `n.a.` or `-999`. Two letters alone may well be a code.
pub fn is_missing_word(text: &str) -> bool {
    let letters = letters(text);
    let is_negative_nines = text.strip_prefix("-9").is_some_and(|rest| rest.bytes().all(|digit| digit == b'9'));
    is_negative_nines || (is_in(MISSING_WORDS, &letters) && (letters.len() > 2 || letters.len() < text.len()))
}

/// The same among numbers, where `none`, `nk` or a dash can mean little else.
pub fn is_missing_word_among_numbers(text: &str) -> bool {
    let letters = letters(text);
    letters.is_empty() || letters == "none" || is_in(MISSING_WORDS, &letters)
}

fn letters(text: &str) -> String {
    fold_value(text).replace(|letter: char| !letter.is_alphanumeric(), "")
}

/// The spelling of `NA` in a column where it is one of the codes: Namibia, North America or sodium.
pub fn na_as_code(name: &str, profile: &Profile) -> Option<&'static str> {
    let has = |mark: &&str| profile.marks.spellings().any(|(spelling, _)| spelling == *mark);
    let mark = ["NA", "na", "Na"].into_iter().find(has).filter(|_| profile.numbers.cells == 0)?;
    let codes: Vec<&str> = profile.words.spellings().map(|(text, _)| text).collect();
    let cases = |text: &str| -> Vec<_> {
        text.chars().map(|letter| (letter.is_ascii_uppercase(), letter.is_ascii_lowercase())).collect()
    };
    let alike = codes.iter().filter(|code| cases(code) == cases(mark)).count();
    let any_in = |list| codes.iter().any(|code| is_in(list, &code.to_ascii_uppercase()));
    let is_code = if mark == "Na" {
        alike > 0 && codes.iter().all(|code| code.len() <= 2 && *code != "No")
    } else if any_in(REGIONS) {
        true
    } else if mentions(name, "country nation nationality citizenship iso continent") {
        alike > 0 && 2 * alike >= codes.len()
    } else {
        let are_genotypes = codes.iter().all(|code| code.bytes().all(|letter| b"ACGTB".contains(&letter)));
        let are_states = any_in(STATES) || mentions(name, "state province");
        alike > 1 && 10 * alike >= 9 * codes.len() && !are_genotypes && !are_states
    };
    is_code.then_some(mark)
}
