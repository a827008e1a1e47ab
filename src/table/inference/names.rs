//! What a column's name says of its numbers: that they identify rows, are codes, or measure something.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// `id`, `PassengerId`, `patient_no`: whose row this is.
    Person,
    /// `store_id`: the row's own key, or that of something which many rows share.
    Key,
    /// `row`, `account`, `Loan No.`: a key if its values all differ, and else perhaps a count.
    Serial,
    /// `zip`, `diagnosis_code`.
    Code,
    /// `price`, `age_at_entry`.
    Quantity,
    /// `x`, `t`.
    Variable,
    None,
}

const KEYS: &str = "id ids uuid guid";
const NUMBERS: &str = "no nr num nbr number # key ref";
const PERSONS: &str = "patient pat pt subject subj participant respondent person customer cust client applicant borrower \
    member user employee emp student passenger mrn ssn seqn usubjid pid uid";
const SERIALS: &str = "row rownames index idx obs unnamed record rec case serial seq account acct invoice ticket \
    reference identifier application policy transaction encounter accession phone sku barcode";
const CODES: &str = "code zip zipcode postcode postal plz icd fips naics sic mcc cpt drg";
const QUANTITIES: &str = "age year years yr month months week weeks day days hour hours minute minutes second seconds \
    time season duration tenure price cost amount amt income salary wage wages pay revenue sales profit balance debt limit value \
    total sum fee spend savings assets score points count rate percent pct weight height length width depth size area \
    sqft volume dist distance mileage miles km speed dose temperature temp population pop quantity qty usd eur gbp";

/// Nobody alive has a zero for these.
const VITAL_SIGNS: &str = "glucose bmi pressure bp sbp dbp systolic diastolic cholesterol chol pulse height weight";

pub fn hint(name: &str) -> Hint {
    let words = words(name);
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return Hint::Serial };
    // `custid` and `rownum` are two words.
    let mut endings = KEYS.split(' ').chain(NUMBERS.split(' '));
    let joined = endings.find_map(|ending| {
        let stem = last.strip_suffix(ending).filter(|stem| is_in(PERSONS, stem) || is_in(SERIALS, stem))?;
        Some((stem, ending))
    });
    let (before, last) = joined.unwrap_or((words.iter().nth_back(1).map_or("", String::as_str), last));
    let is_key = is_in(KEYS, last) || is_in(KEYS, first);
    match () {
        _ if name.starts_with("__index_level_") || (is_key && words.len() == 1 && before.is_empty()) => Hint::Person,
        _ if is_in(PERSONS, before) && (is_key || is_in(NUMBERS, last) || last == "code") => Hint::Person,
        _ if is_key => Hint::Key,
        _ if is_in(CODES, last) || first == "icd" => Hint::Code,
        _ if words.iter().any(|word| is_in(QUANTITIES, word)) => Hint::Quantity,
        _ if is_in("dx diagnosis", first) || (first == "diag" && name.ends_with(char::is_numeric)) => Hint::Code,
        _ if is_in(PERSONS, last) && words.len() == 1 => Hint::Person,
        // R calls a column of row numbers `X`.
        _ if is_in(PERSONS, last) || is_in(SERIALS, last) || is_in(NUMBERS, last) || name == "X" => Hint::Serial,
        _ if name.len() == 1 => Hint::Variable,
        _ => Hint::None,
    }
}

pub fn is_vital_sign(name: &str) -> bool {
    words(name).last().is_some_and(|word| is_in(VITAL_SIGNS, word))
}

/// Whether the name has one of the words in a list that spaces part.
pub fn mentions(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| is_in(list, word))
}

pub fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// In lower case and without digits. A capital after a small letter starts a word.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for letter in name.chars() {
        spaced.extend((letter == '#' || (letter.is_uppercase() && previous.is_lowercase())).then_some(' '));
        spaced.push(if letter.is_alphabetic() || letter == '#' { letter } else { ' ' });
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
