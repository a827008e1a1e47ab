//! Reads a column of any type as the table reader would: a missing value becomes NULL, and a wrong one stops the query.
//!
//! A number becomes a finite float, a bool a boolean, a category one text for each value, and a sequence capitals.

use indexmap::{IndexMap, IndexSet};

use super::Dialect;
use super::expressions::{BREAK, Expressions, Operand, among, case};
use crate::export::ExportError;
use crate::export::spellings::{Spellings, forms};
use crate::schema::{Code, Field, Kind};
use crate::table::MISSING_MARKS;

pub(super) struct Input {
    pub column: Operand,
    /// By code, the literal that the column holds for each of a category's values.
    pub values: Vec<String>,
}

pub(super) fn read(field: &Field, dialect: Dialect, out: &mut Expressions) -> Result<Input, ExportError> {
    let cell = dialect.reference(&[&field.name])?;
    let text = format!("trim({})", dialect.as_text(&cell));
    let mut reader = Reader { field, dialect, out, text };
    let (expression, values) = match &field.kind {
        Kind::Number { missing } => (reader.number(&cell, missing)?, Vec::new()),
        Kind::Dna(positions) => (reader.sequence(positions.length())?, Vec::new()),
        Kind::Bool | Kind::Category(_) => reader.category(&cell)?,
    };
    Ok(Input { column: out.pinned(&field.name, expression), values })
}

struct Reader<'a> {
    field: &'a Field,
    dialect: Dialect,
    out: &'a mut Expressions,
    /// The cell as trimmed text.
    text: String,
}

/// The marks for a missing value, in brackets.
fn marks(in_case: fn(&str) -> String) -> String {
    format!("({})", MISSING_MARKS.map(|mark| format!("'{}'", in_case(mark))).join(", "))
}

impl Reader<'_> {
    fn cells(&mut self, text: String) -> Operand {
        self.out.pinned(&format!("{} cell", self.field.name), text)
    }

    fn fail(&self, problem: &str, cell: impl std::fmt::Display, postgres_type: &str) -> Result<String, ExportError> {
        let message = self.dialect.string(&format!("column {}: {problem}: ", self.field.name))?;
        Ok(self.dialect.fail(&format!("{message} || {cell}"), postgres_type))
    }

    fn number(&mut self, cell: &str, missing: &[f64]) -> Result<String, ExportError> {
        let (dialect, text) = (self.dialect, &self.text);
        let parsed = match dialect {
            Dialect::Duckdb | Dialect::Postgres => dialect.as_float(text),
            // Their casts can let a word pass.
            Dialect::Sqlite | Dialect::Spark => {
                format!("coalesce({},{BREAK}  {})", dialect.number_if_any(text), self.fail("not a number", text, "")?)
            }
        };
        let is_there = format!("lower({text}) NOT IN {}{BREAK} ", marks(str::to_lowercase));
        let number = case(&[(dialect.is_plain_number(cell), dialect.as_float(cell)), (is_there, parsed)], None);
        let number = self.cells(number);
        let mut is_known = dialect.is_finite(number);
        if !missing.is_empty() {
            let missing: Vec<_> = missing.iter().map(|&mark| dialect.number(mark + 0.0)).collect();
            is_known += &format!(" AND NOT {}", among(number, &missing));
        }
        Ok(case(&[(is_known, number.to_string())], None))
    }

    fn sequence(&mut self, length: usize) -> Result<String, ExportError> {
        let text = self.cells(format!("upper({})", self.text));
        let fits = format!("length({text}) = {length} AND {}", self.dialect.has_only(text, "ACGTURYSWKMBDHVN"));
        let branches = [
            (format!("{text} IS NULL OR {text} IN {}", marks(str::to_uppercase)), "NULL".to_owned()),
            (fits, format!("replace({text}, 'U', 'T')")),
        ];
        Ok(case(&branches, Some(self.fail(&format!("not {length} bases"), text, "text")?)))
    }

    /// A value is held in small letters, unless letter case is all that parts it from another.
    fn category(&mut self, cell: &str) -> Result<(String, Vec<String>), ExportError> {
        let (dialect, kind) = (self.dialect, &self.field.kind);
        let spellings = Spellings::of(kind);
        let value = |(code, name): (Code, &str)| match name.trim() {
            _ if *kind == Kind::Bool => Ok(name.to_uppercase()),
            name if spellings.ignores_case(name, code) => dialect.string(&name.to_lowercase()),
            name => dialect.string(name),
        };
        let values = (0..).zip(kind.value_names()).map(value).collect::<Result<Vec<_>, _>>()?;

        // Each result with the texts that give it. `None` is the text itself.
        let (mut exact, mut loose) = (Results::default(), Results::default());
        let mut numbers = IndexSet::new();
        for (spelling, code) in &spellings.declared {
            let (value, ignores_case) = (&values[usize::from(*code)], spellings.ignores_case(spelling, *code));
            if ignores_case {
                let lower = dialect.string(&spelling.to_lowercase())?;
                loose.entry((lower != *value).then_some(value)).or_default().insert(lower);
            }
            // SQLite, and PostgreSQL in some locales, know the small letters of ASCII alone.
            for form in forms(spelling).iter().filter(|_| !ignores_case || !spelling.is_ascii()) {
                if spellings.code(form) == Some(*code) {
                    exact.entry(Some(value)).or_default().insert(dialect.string(form)?);
                }
            }
            let number = spellings.number(spelling, *code);
            numbers.extend(number.map(|number| format!("WHEN {} THEN {value}", dialect.number(number))));
        }

        let mut text = if exact.is_empty() { format!("lower({})", self.text) } else { self.text.clone() };
        let mut branches = Vec::new();
        if *kind == Kind::Bool {
            branches.push(dialect.plain_bool(cell));
        } else {
            text = self.cells(text).to_string();
        }
        let lower = if exact.is_empty() { text.clone() } else { format!("lower({text})") };
        for (subject, results) in [(&text, exact), (&lower, loose)] {
            branches.extend(
                results
                    .into_iter()
                    .map(|(result, texts)| (among(subject, &Vec::from_iter(texts)), result.unwrap_or(subject).clone())),
            );
        }
        branches.push((format!("{text} IS NULL OR {lower} IN {}", marks(str::to_lowercase)), "NULL".to_owned()));
        // A CSV reader makes booleans of a column that has only words such as `yes` and `no`.
        for (word, code) in spellings.booleans() {
            branches.push((format!("{lower} = '{word}'"), values[usize::from(code)].clone()));
        }
        let mut otherwise = match kind {
            Kind::Category(category) if category.open => lower.clone(),
            Kind::Bool => self.fail("not a bool", &text, "boolean")?,
            _ => self.fail("not a declared value", &text, "text")?,
        };
        if !numbers.is_empty() {
            let numbers = Vec::from_iter(numbers).join(" ");
            otherwise = format!("CASE {} {numbers}{BREAK}  ELSE {otherwise} END", dialect.number_if_any(&lower));
        }
        Ok((case(&branches, Some(otherwise)), values))
    }
}

type Results<'a> = IndexMap<Option<&'a String>, IndexSet<String>>;
