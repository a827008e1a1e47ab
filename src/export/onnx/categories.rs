//! Reads strings as a category's codes. ONNX can neither trim a string nor fold its case, so a cell that is not spelt
//! as declared is matched against regular expressions.

use indexmap::{IndexMap, IndexSet};

use super::builder::Tensor;
use super::proto::{Attribute, Element};
use crate::export::ExportError;
use crate::export::folding::{self, LONGEST_PATTERN, class};
use crate::export::spellings::{SEPARATORS, Spellings, affixes, significant_digits};
use crate::table::MISSING_MARKS;
use crate::theory::schema::{Category, Code, Value};

/// The code of a cell that the model refuses. As an index it reads a table's last entry, which is a missing value's.
pub(super) const REFUSED: i64 = -1;
const UNDECIDED: i64 = -2;

pub(super) const BLANKS: &str = r"[\pZ\t-\r\x85\x{200b}\x{feff}]*";

/// Patterns with their codes. No cell matches two that differ in their codes.
type Tier = Vec<(String, i64)>;

/// A line of codes, and whether any can be [`REFUSED`].
pub(super) fn read<'b>(
    texts: Tensor<'b>,
    category: &Category,
    marks: &[Value],
) -> Result<(Tensor<'b>, bool), ExportError> {
    if marks.is_empty() {
        return read_values(texts, category);
    }
    // The marks for no value are read as further values, and then given the code of a missing one.
    let (codes, may_refuse) =
        read_values(texts, &Category { values: [&category.values, marks].concat(), ..*category })?;
    let (listed, missing) = (category.values.len(), category.values.len() + usize::from(category.open));
    let recoding = (0..listed).chain(marks.iter().map(|_| missing)).chain(listed..=missing);
    Ok((codes.recode(recoding).unless(codes.test("Equal", REFUSED as f64), codes), may_refuse))
}

fn read_values<'b>(texts: Tensor<'b>, category: &Category) -> Result<(Tensor<'b>, bool), ExportError> {
    let (builder, spellings) = (texts.builder, Spellings::of(category));
    let other = if category.open { category.values.len() as i64 } else { REFUSED };
    let missing = (category.values.len() + usize::from(category.open)) as i64;
    let marks = MISSING_MARKS.into_iter().filter(|mark| !spellings.keys.contains_key(&folding::key(mark)));
    let declared = spellings.declared.iter().map(|&(spelling, code)| (spelling, i64::from(code)));
    let exact: IndexMap<_, _> = declared.chain(marks.map(|mark| (mark, missing))).collect();
    let attributes = vec![
        Attribute::strings("keys_strings", exact.keys().map(|&key| key.to_owned()).collect()),
        Attribute::ints("values_int64s", exact.into_values().collect()),
        Attribute::int("default_int64", UNDECIDED),
    ];
    let codes = builder.node("LabelEncoder", &[texts], attributes, Element::Integer);

    let indices = builder.node("NonZero", &[codes.test("Equal", UNDECIDED as f64)], Vec::new(), Element::Integer);
    let (rest, tiers) = (texts.look_up(indices), tiers(&spellings, other, missing)?);
    let decided = tiers.iter().fold(indices * 0.0 + other as f64, |earlier, tier| {
        let Some(found) = matched(rest, tier) else { return earlier };
        earlier.unless(found.test("Greater", 0.0), found + UNDECIDED as f64)
    });
    let codes = codes.reshape(&[1, -1]).apply("ScatterElements", &[indices, decided], vec![Attribute::int("axis", 1)]);
    Ok((codes, other == REFUSED || tiers.iter().flatten().any(|&(_, code)| code == REFUSED)))
}

/// Each tier overrules those before it.
fn tiers(spellings: &Spellings, other: i64, missing: i64) -> Result<Vec<Tier>, ExportError> {
    let code = |code: Option<Code>| code.map_or(REFUSED, i64::from);
    let folded = |key: &str, code| Ok((folding::pattern(key).ok_or_else(|| ExportError::LongValue(key.into()))?, code));
    let mut tiers = Vec::new();
    // A cell such as `$7` or `7,000` may be a listed number. So may one with more digits than a float holds.
    if other != REFUSED && !spellings.numbers.is_empty() {
        let digits: IndexSet<_> = spellings.numbers.iter().map(|(number, _)| significant_digits(number)).collect();
        tiers.push(digits.iter().map(|digits| (with_digits(digits), REFUSED)).collect());
        tiers.push(vec![(r"[-+]?(?:\d+\.?\d*|\.\d+)".to_owned(), other)]);
        let too_long =
            |whole| (format!(r"[-+]?\d{{{whole}}}\.\d{{{},}}[1-9]\d*(?:[eE][-+]?\d+)?", 15 - whole), REFUSED);
        tiers.push((0..=15).map(too_long).collect());
    }
    tiers.push(spellings.numbers.iter().map(|&(number, value)| (as_number(number), code(value))).collect());
    tiers.push(MISSING_MARKS.iter().map(|mark| folded(&folding::key(mark), missing)).collect::<Result<_, _>>()?);
    tiers.push(spellings.keys.iter().map(|(key, &value)| folded(key, code(value))).collect::<Result<_, _>>()?);
    let as_written = |(spelling, value): (&str, Code)| {
        (spelling.chars().map(|character| class([character])).collect(), value.into())
    };
    tiers.push(spellings.case_sensitive().map(as_written).collect());
    Ok(tiers)
}

/// The plain and the scientific ways of writing a number, with any spare zeros.
fn as_number(shortest: &str) -> String {
    let decimal = |digits: &str| match digits.split_once('.') {
        Some((whole, fraction)) => format!(r"0*{}\.{fraction}0*", whole.trim_start_matches('0')),
        None => format!(r"0*{digits}(?:\.0*)?"),
    };
    let (sign, size) = shortest.strip_prefix('-').map_or((r"\+?", shortest), |size| ("-", size));
    let scientific = size.parse().ok().filter(|&size: &f64| size < 1e15).map(|size| format!("{size:e}"));
    match scientific.as_ref().and_then(|scientific| scientific.split_once('e')) {
        _ if size == "0" => r"[-+]?(?:0+\.?0*|\.0+)(?:[eE][-+]?\d+)?".to_owned(),
        Some((mantissa, exponent)) => {
            let exponent = exponent.strip_prefix('-').map_or(format!(r"\+?0*{exponent}"), |size| format!("-0*{size}"));
            format!("{sign}(?:{}|{}[eE]{exponent})", decimal(size), decimal(mantissa))
        }
        None => format!("{}{}", if sign == "-" { sign } else { "" }, &decimal(size)["0*".len()..]),
    }
}

/// Anything like a number that has these significant digits.
fn with_digits(digits: &str) -> String {
    let [before, after] = affixes().map(|affix| class(affix.chars().chain(SEPARATORS.chars()).chain(['0'])));
    let digits = Vec::from_iter((if digits.is_empty() { "0" } else { digits }).chars().map(String::from));
    format!(r"{before}*{}{after}*(?:[eE][-+]?\d+{after}*)?", digits.join(&format!("{}?", class(SEPARATORS.chars()))))
}

/// For each text, how far its pattern's code lies above [`UNDECIDED`], or 0 if it matches none.
///
/// One expression finds one bit of that, so a thousand values take ten passes.
fn matched<'b>(texts: Tensor<'b>, tier: &Tier) -> Option<Tensor<'b>> {
    let bit = |bit: u32| {
        let mut unions: Vec<String> = Vec::new();
        for (pattern, _) in tier.iter().filter(|(_, code)| (code - UNDECIDED) >> bit & 1 == 1) {
            match unions.last_mut().filter(|union| union.len() + pattern.len() < LONGEST_PATTERN) {
                Some(union) => union.extend(["|", pattern]),
                None => unions.push(pattern.clone()),
            }
        }
        let matches = unions.iter().map(|union| {
            let pattern = Attribute::string("pattern", &format!("{BLANKS}(?:{union}){BLANKS}"));
            texts.builder.node("RegexFullMatch", &[texts], vec![pattern], Element::Bool)
        });
        Some(matches.reduce(|one, other| one.test("Or", other))?.cast(Element::Integer) * f64::from(1 << bit))
    };
    (0..=Code::BITS).filter_map(bit).reduce(|one, other| one + other)
}
