//! Tests on a column of text, and the declaration under which they mean what they did.
//!
//! The source tells letter case apart. A category can too, among the values that it lists, and the type `text` cannot.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::error::{Outcome, Position, quoted, refuse};
use super::expression::Reshape;
use super::pattern::Pattern;
use super::term::Term;
use super::types::{Column, Observed};
use crate::table::{fold_value, means_missing};
use crate::theory::Comparison;
use crate::theory::schema::{Category, Kind, Value};
use crate::theory::syntax::quoting;

/// Of a column with more values, an open category lists only those that the rules need.
const MAX_LISTED: usize = 100;

/// A closed category lists every value, which is too many to read beyond this.
const MAX_CLOSED: usize = 2000;

#[derive(Clone)]
pub struct TextTest {
    /// What is done to the column's value first, in order.
    pub reshapes: Vec<Reshape>,
    pub question: Question,
    pub position: Position,
}

#[derive(Clone)]
pub enum Question {
    OneOf(Vec<String>),
    /// By code points.
    Order(Comparison, String),
    Like(Pattern),
}

impl TextTest {
    pub fn holds(&self, value: &str) -> bool {
        let value = self.reshapes.iter().fold(value.to_owned(), |value, reshape| reshape.apply(&value));
        match &self.question {
            Question::OneOf(texts) => texts.contains(&value),
            Question::Order(comparison, text) => comparison.holds(&value, text),
            Question::Like(pattern) => pattern.matches(&value),
        }
    }

    fn kept_length(&self) -> Option<usize> {
        self.reshapes.iter().filter_map(|it| if let Reshape::Left(length) = it { Some(*length) } else { None }).min()
    }

    /// The whole values that it looks for, if it holds for no others but in another letter case.
    fn sought(&self) -> Option<impl Iterator<Item = &String>> {
        let Question::OneOf(texts) = &self.question else { return None };
        self.kept_length().is_none().then(|| texts.iter().filter(|text| !text.is_empty() && self.holds(text)))
    }

    /// The same test but for letter case, as alternatives in the form of [`Pattern::simple`].
    fn as_searches(&self) -> Option<Vec<(bool, String, bool)>> {
        let mut searches = match (&self.question, self.kept_length()) {
            (Question::OneOf(texts), length) => {
                texts.iter().map(|text| (false, text.clone(), Some(text.chars().count()) == length)).collect()
            }
            (Question::Like(pattern), None) => vec![pattern.simple()?],
            (Question::Like(_) | Question::Order(..), _) => return None,
        };
        searches.retain(|(before, text, _)| self.holds(text) && (*before || !text.is_empty()));
        Some(searches)
    }

    /// A value on which the searches would differ from this test.
    fn counterexample<'v>(&self, values: &'v BTreeSet<String>) -> Option<&'v String> {
        let searches = self.as_searches()?.into_iter();
        let patterns =
            Vec::from_iter(searches.map(|(before, text, after)| Pattern::around(before, &fold_value(&text), after)));
        values.iter().find(|value| self.holds(value) != patterns.iter().any(|it| it.matches(&fold_value(value))))
    }

    fn ignores_case(&self) -> bool {
        matches!(&self.question, Question::Like(pattern) if pattern.ignores_case)
            || self.reshapes.iter().any(|reshape| matches!(reshape, Reshape::Upper | Reshape::Lower))
    }

    /// `inputs` are the names that a bare value must not be taken for.
    pub fn term(&self, input: Term, declared: &Declared, inputs: &HashSet<String>) -> Term {
        let Declared::Category(category) = declared else {
            let (mut whole, mut parts) = (Vec::new(), Vec::new());
            for (before, text, after) in self.as_searches().unwrap_or_default() {
                let literal = Term::Literal(quoting::string(&text));
                match (before, after) {
                    _ if text.is_empty() => return input.among(Vec::new()).negated(),
                    (false, false) => whole.push(literal),
                    (false, true) => parts.push(Term::Call("starts_with", vec![input.clone(), literal])),
                    (true, false) => parts.push(Term::Call("ends_with", vec![input.clone(), literal])),
                    (true, true) => parts.push(Term::Call("contains", vec![input.clone(), literal])),
                }
            }
            let whole = (!whole.is_empty() || parts.is_empty()).then(|| input.among(whole));
            return Term::any(whole.into_iter().chain(parts));
        };
        let literal = |value: &Value| match inputs.contains(&value.name) {
            true => Term::Literal(quoting::string(&value.name)),
            false => Term::Literal(value.literal(&value.name)),
        };
        let mut values: Vec<&Value> = category.values.iter().filter(|value| self.holds(&value.name)).collect();
        match &self.question {
            Question::Order(comparison, text)
                if self.reshapes.is_empty()
                    && let Some(bound) = category.values.iter().find(|it| it.name == *text) =>
            {
                return input.compare(*comparison, literal(bound));
            }
            Question::OneOf(texts) => {
                values.sort_by_key(|value| texts.iter().position(|text| *text == value.name).unwrap_or(usize::MAX))
            }
            Question::Order(..) | Question::Like(_) => {}
        }
        input.among(values.into_iter().map(literal).collect())
    }
}

/// What the rules ask of one column.
#[derive(Clone, Default)]
pub struct TextUses {
    pub tests: Vec<TextTest>,
    /// The other columns that it is compared with, and where.
    pub partners: Vec<(usize, Position)>,
}

#[derive(Clone, PartialEq)]
pub enum Declared {
    Text,
    Category(Category),
}

/// The declaration of a column, and what its reader should know of it, as sentences that follow its name.
pub fn declare(index: usize, columns: &[Column], uses: &[TextUses]) -> Outcome<(Declared, Vec<String>)> {
    // Columns that are compared need the same values.
    let mut group = vec![index];
    for member in 0.. {
        let Some(&column) = group.get(member) else { break };
        for &(partner, _) in &uses[column].partners {
            group.extend((!group.contains(&partner)).then_some(partner));
        }
    }
    let (column, tests) = (&columns[index], Vec::from_iter(group.iter().flat_map(|&it| &uses[it].tests)));
    let observed = group.iter().filter_map(|&member| columns[member].observed.as_ref());
    let seen: BTreeSet<String> = observed.flat_map(|it| it.values()).map(|it| quoting::normalised(it)).collect();
    // A stored date has no spelling, so only a text that the data has can be meant as text.
    let is_spelt = |test: &TextTest| test.sought().is_some_and(|mut texts| texts.all(|text| seen.contains(text)));
    if column.observed.as_ref().is_some_and(Observed::has_dates)
        && let Some(test) = tests.iter().find(|test| !is_spelt(test))
    {
        let message = format!("{} holds dates, and this is not one", quoted(&column.name));
        return refuse(test.position, message, "write a date as in 2018-02-01");
    }
    let mut values = seen.clone();
    for test in &tests {
        let is_new =
            |text: &&String| test.reshapes.is_empty() || !seen.iter().any(|it| fold_value(it) == fold_value(text));
        values.extend(test.sought().into_iter().flatten().filter(is_new).cloned());
    }
    let mut notes = if column.observed.is_some() { absent_values(&values, &seen) } else { Vec::new() };
    notes.extend(column.observed.as_ref().and_then(|observed| missing_marks(observed, &values)));
    let category = |values: BTreeSet<String>, open, ordered| {
        Declared::Category(Category { values: values.into_iter().map(Value::text).collect(), open, ordered })
    };

    let partner = uses[index].partners.first().map(|&(_, position)| position);
    let Some(position) = partner.or(tests.iter().find(|it| it.sought().is_none()).map(|it| it.position)) else {
        if values.len() > MAX_LISTED {
            let sought: HashSet<String> =
                tests.iter().filter_map(|it| it.sought()).flatten().map(|it| fold_value(it)).collect();
            values.retain(|value| sought.contains(&fold_value(value)));
        }
        return Ok((category(values, true, false), notes));
    };
    let unsearchable = tests.iter().find(|test| test.as_searches().is_none());
    let differing = tests.iter().find_map(|test| Some((test, test.counterexample(&values)?)));
    if partner.is_none() && unsearchable.is_none() && differing.is_none() {
        let note = "is text, whose tests ignore letter case, as the source's may not.";
        let checked = if seen.is_empty() { "" } else { " That changes no row of the data." };
        notes.extend(tests.iter().any(|test| !test.ignores_case()).then(|| format!("{note}{checked}")));
        return Ok((Declared::Text, notes));
    }

    let name = quoted(&column.name);
    if seen.is_empty() || values.len() > MAX_CLOSED {
        return match differing {
            Some((test, value)) => {
                let message =
                    format!("this tells letter case apart, and a theory cannot for {} in {name}", quoted(value));
                refuse(
                    test.position,
                    message,
                    "if the case does not matter, write `ILIKE`, or put `LOWER` round the column",
                )
            }
            None if seen.is_empty() => refuse(
                unsearchable.map_or(position, |test| test.position),
                format!("this can only be translated from a list of the values of {name}"),
                "give a table that has them all with {data}",
            ),
            None => refuse(
                unsearchable.map_or(position, |test| test.position),
                format!(
                    "this can only be translated from a list of the values of {name}, and it has over {MAX_CLOSED}"
                ),
                "compute it as a column of the data, and name that column here",
            ),
        };
    }
    let orders = Vec::from_iter(tests.iter().filter(|test| matches!(test.question, Question::Order(..))));
    let scale =
        column.observed.as_ref().and_then(|it| it.inferred.kind.as_ref().ok()?.category().filter(|it| it.ordered));
    if let (Some(test), Some(scale)) = (orders.first(), scale.filter(|it| !it.values.is_sorted_by_key(|it| &it.name))) {
        let message = format!("text is compared by the alphabet, and the values of {name} have another order");
        let example = format!("{}, {}", scale.values[0].name, scale.values[1].name);
        return refuse(test.position, message, format!("list the values that are meant, such as {}", quoted(example)));
    }
    for test in &orders {
        values.extend(
            if let Question::Order(_, bound) = &test.question { Some(bound.clone()) } else { None }
                .filter(|it| !it.is_empty()),
        );
    }
    notes
        .push("has a closed list of values, since its tests were worked out for each. Import again to add one.".into());
    Ok((category(values, false, !orders.is_empty()), notes))
}

/// Remarks on the values that the rules name, and that the data lacks or has only in another letter case.
fn absent_values(values: &BTreeSet<String>, seen: &BTreeSet<String>) -> Vec<String> {
    let by_fold: HashMap<String, &String> = seen.iter().rev().map(|found| (fold_value(found), found)).collect();
    let (mut notes, mut absent) = (Vec::new(), Vec::new());
    for value in values.difference(seen).filter(|value| !means_missing(value.as_bytes())) {
        let written = quoting::string(value);
        match by_fold.get(&fold_value(value)).map(|found| quoting::string(found)) {
            Some(found) => notes.push(format!(
                "is never {written} in the data, and its {found} is another value. Join them with `or` if they are one."
            )),
            None => absent.push(written),
        }
    }
    notes.extend((!absent.is_empty()).then(|| format!("is never {} in the data.", absent.join(" or "))));
    notes
}

/// A remark on the cells, such as `NA`, that a theory takes for missing values and a database for text.
fn missing_marks(observed: &Observed, values: &BTreeSet<String>) -> Option<String> {
    let is_mark = |cell: &&String| {
        !cell.is_empty() && means_missing(cell.as_bytes()) && !values.iter().any(|it| it.eq_ignore_ascii_case(cell))
    };
    let marks = Vec::from_iter(observed.cells.iter().filter(is_mark).map(|cell| quoting::string(cell))).join(" and ");
    (!marks.is_empty()).then(|| {
        format!("has {marks}, which is read as missing. If the source takes it for text, list it among the values.")
    })
}

impl Declared {
    pub fn written(&self) -> String {
        match self {
            Declared::Text => "text".to_owned(),
            Declared::Category(category) => crate::theory::print::kind(&Kind::Category(category.clone())),
        }
    }
}
