//! Finds the order of an ordinal category's values: words on a scale, bands of numbers, or numbered stages.

use super::names::{is_in, mentions};
use crate::table::cells::matching::fold_value;
use crate::theory::schema::Value;

/// Each from its lowest step to its highest. `|` parts the words for one step, and `*` marks the middle, from which
/// `very` leads away.
const SCALES: [&str; 20] = [
    "none|no|zero|absent minimal|negligible low|lo|l|lower *medium|med|mid|middle|moderate|intermediate|average|normal|m \
     elevated high|hi|h|higher|upper severe|critical|urgent extreme",
    "*none|no|absent|normal|asymptomatic minimal|trace|slight mild|minor|light|some moderate|medium marked|major|heavy \
     serious severe critical|profound|extreme|life_threatening fatal",
    "none tiny|xs small|s|little|short|narrow *medium|med|m|mid|midsize|average|normal large|l|big|long|tall|wide \
     xl|huge xxl",
    "terrible|awful|worst unacceptable|unacc bad poor below_average *fair acceptable|acc|ok|okay|satisfactory \
     average|neutral|medium|moderate|standard above_average good great|premium excellent outstanding|ideal|best",
    "*never rarely|seldom|almost_never|hardly_ever occasionally|occasional sometimes often|frequently|frequent|regularly \
     usually|mostly almost_always always",
    "*never|none yearly|annually quarterly monthly fortnightly weekly daily hourly",
    "*not_at_all|none a_little|slightly somewhat moderately quite_a_bit|quite very|a_lot|very_much extremely",
    "disagree *neutral agree",
    "dissatisfied|unsatisfied *neutral satisfied",
    "impossible unlikely *neutral|possible likely|probable certain",
    "unimportant *neutral important essential",
    "unhappy|sad *neutral happy",
    "negative|oppose|disapprove *neutral positive|support|favor|favour|approve",
    "worse|worsened|decreased *same|unchanged|no_change|stable better|improved|increased",
    "easy|weak|slow *medium|moderate|normal|neutral|average hard|difficult|strong|fast",
    "freezing cold cool *mild warm hot",
    "underweight *normal|healthy|normal_weight overweight obese",
    "infant child teen|teenager|adolescent young|youth|young_adult *adult|middle|middle_aged old|senior|elderly",
    "*none|no_education|illiterate primary|elementary secondary|high_school some_college associate|associates \
     tertiary|college|university|bachelor|bachelors master|masters|postgraduate|graduate phd|doctorate",
    "*first second third fourth fifth",
];

/// Only the column's name tells these from any other letters.
const GRADES: &str = "*aaa aa a bbb bb b ccc cc c d e f g";

/// How far each leads from the middle of a scale, where the plain word is at 0.
const INTENSIFIERS: [(&str, i8); 5] = [
    ("extremely completely totally", 2),
    ("very strongly highly much extra v x", 1),
    ("somewhat fairly moderately quite rather", -1),
    ("slightly mildly", -2),
    ("not", i8::MIN),
];

const BELOW: &str = "< ≤ under below less fewer up lt max";
const ABOVE: &str = "> ≥ + over above more plus older greater gt min";
const JOINING: &str = "to than or and from between of st nd rd th";
const STAGES: &str = "stage grade level tier phase class";
const NUMERALS: [&str; 7] = ["0", "i", "ii", "iii", "iv", "v", "vi"];

/// The values from lowest to highest, if there are three or more and each has a different rank in one order.
pub fn in_order(name: &str, values: &[Value]) -> Option<Vec<Value>> {
    let texts: Vec<String> = values.iter().map(|value| fold_value(&value.name)).collect();
    if texts.len() < 3 {
        return None;
    }
    let words: Vec<Vec<&str>> = texts.iter().map(|text| split_words(text)).collect();
    let mut scales = SCALES.into_iter().chain(mentions(name, "grade rating").then_some(GRADES));
    let order = (scales.find_map(|scale| ranked(words.iter().map(|words| step(scale, words)))))
        .or_else(|| ranked(words.iter().map(|words| stage(words))).filter(|_| are_stages(&words)))
        .or_else(|| bands(&texts))?;
    Some(order.into_iter().map(|index| values[index].clone()).collect())
}

fn split_words(text: &str) -> Vec<&str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// The indexes in the order of their ranks, if each has one and no two are equal.
fn ranked<T: Ord>(ranks: impl Iterator<Item = Option<T>>) -> Option<Vec<usize>> {
    let mut ranks: Vec<(T, usize)> = ranks.zip(0..).map(|(rank, index)| Some((rank?, index))).collect::<Option<_>>()?;
    ranks.sort_unstable();
    ranks.is_sorted_by(|one, next| one.0 < next.0).then(|| ranks.into_iter().map(|rank| rank.1).collect())
}

/// The step of a scale that some words name, and how far above or below it they lie.
fn step(scale: &str, words: &[&str]) -> Option<(usize, i8)> {
    let find = |word: &str| scale.split(' ').position(|step| step.split(['|', '*']).any(|listed| listed == word));
    let middle = scale.split(' ').position(|step| step.starts_with('*'))?;
    let phrase = Some(words.join("_")).filter(|phrase| !phrase.is_empty())?;
    if let Some(step) = find(&phrase) {
        return Some((step, 0));
    } else if words[0] == "neither" || is_in("undecided no_opinion", &phrase) {
        return Some((middle, 0));
    }
    let mut intensifiers = INTENSIFIERS.iter().flat_map(|&(list, by)| list.split(' ').map(move |word| (word, by)));
    intensifiers.find_map(|(word, by)| {
        // `vhigh`, `very high` and `agree strongly`.
        let rest =
            phrase.strip_prefix(word).or_else(|| phrase.strip_suffix(word).filter(|rest| rest.ends_with('_')))?;
        let step = find(Some(rest.trim_matches('_')).filter(|rest| rest.len() > 1)?)?;
        match by {
            i8::MIN => (step > middle).then_some((middle, -3)),
            _ => Some((step, if step < middle { -by } else { by })),
        }
    })
}

/// `Stage IIIb` is `(3, "b")`.
fn stage<'w>(words: &[&'w str]) -> Option<(usize, &'w str)> {
    let word = match *words {
        [word] => STAGES.split(' ').find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(word),
        [prefix, word] if is_in(STAGES, prefix) => word,
        _ => return None,
    };
    let numeral = word.strip_suffix(['a', 'b', 'c']).unwrap_or(word);
    let number = NUMERALS.iter().position(|&listed| listed == numeral).or_else(|| numeral.parse().ok())?;
    Some((number, &word[numeral.len()..]))
}

/// Bare numbers are no stages: a category of them holds codes.
fn are_stages(words: &[Vec<&str>]) -> bool {
    words.iter().flatten().all(|word| !word.starts_with(char::is_numeric) || *word == "0")
        || words.iter().all(|words| STAGES.split(' ').any(|prefix| words[0].starts_with(prefix)))
}

struct Bin {
    from: f64,
    to: f64,
    /// The letters that say neither, such as `years`.
    unit: String,
}

/// The order of values such as `<18`, `18-64` and `65+`, if they have one unit and do not overlap.
fn bands(texts: &[String]) -> Option<Vec<usize>> {
    let mut bands: Vec<(Bin, usize)> =
        texts.iter().zip(0..).map(|(text, index)| Some((band(text)?, index))).collect::<Option<_>>()?;
    bands.sort_by(|(one, _), (next, _)| one.from.total_cmp(&next.from).then(one.to.total_cmp(&next.to)));
    let mut units = bands.iter().map(|(band, _)| band.unit.trim_end_matches('s')).filter(|unit| !unit.is_empty());
    let has_one_unit = units.next().is_none_or(|first| units.all(|unit| unit == first));
    let are_apart =
        bands.is_sorted_by(|(one, _), (next, _)| one.to <= next.from && (one.from, one.to) != (next.from, next.to));
    let are_ranks = texts.iter().all(|text| ["1st", "2nd", "3rd", "th"].iter().any(|ending| text.ends_with(ending)));
    let is_banded = are_ranks || bands.iter().any(|(band, _)| band.from < band.to);
    (has_one_unit && are_apart && is_banded).then(|| bands.into_iter().map(|band| band.1).collect())
}

fn band(text: &str) -> Option<Bin> {
    let (mut numbers, mut unit, mut is_below, mut is_above) = (Vec::<f64>::new(), String::new(), false, false);
    // In `(0,100]` a comma parts two numbers, and in `10,000` it does not.
    let is_interval = text.starts_with(['(', '[']);
    let (mut rest, mut scale) = (text, 1.0);
    while let Some(first) = rest.chars().next() {
        let before = &text[..text.len() - rest.len()];
        let run = |belongs: &dyn Fn(char) -> bool| rest.find(|it| !belongs(it)).unwrap_or(rest.len());
        let length = match first {
            '0'..='9' => run(&|it| it.is_ascii_digit() || it == '.' || (it == ',' && !is_interval)),
            _ if first.is_alphabetic() => run(&char::is_alphabetic),
            _ => first.len_utf8(),
        };
        let token = &rest[..length];
        rest = &rest[length..];
        if first.is_ascii_digit() || token == "inf" {
            let is_negative =
                before.strip_suffix('-').is_some_and(|it| numbers.is_empty() || it.trim_end().ends_with(','));
            let size: f64 = token.replace(',', "").trim_end_matches('.').parse().ok()?;
            numbers.push(if is_negative { -size } else { size });
        } else if token == "k" && before.ends_with(|it: char| it.is_ascii_digit()) {
            scale = 1000.0;
        } else if is_in(BELOW, token) || is_in(ABOVE, token) {
            let follows = !numbers.is_empty();
            // `65 and up`, against `up to 17`; and `65<`, against `<65`.
            let points_down = is_in(BELOW, token) != (follows && is_in("up < > ≤ ≥", token));
            *(if points_down { &mut is_below } else { &mut is_above }) = true;
        } else if first.is_alphabetic() && !is_in(JOINING, token) {
            unit += token;
        }
    }
    let (from, to) = match (&numbers[..], is_below, is_above) {
        ([], false, true) if text == "more" => (f64::MAX, f64::INFINITY),
        ([], false, false) if text == "none" => (f64::NEG_INFINITY, f64::NEG_INFINITY),
        (&[only], false, false) => (only, only),
        (&[to], true, false) => (f64::NEG_INFINITY, to),
        (&[from], false, true) => (from, f64::INFINITY),
        (&[from, to], ..) if from < to => (from, to),
        _ => return None,
    };
    Some(Bin { from: from * scale, to: to * scale, unit: if numbers.is_empty() { String::new() } else { unit } })
}
