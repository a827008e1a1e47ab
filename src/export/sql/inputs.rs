//! Reads a column of any type as the table reader would: a missing value becomes NULL, and a wrong one stops the query.
//!
//! A number becomes a finite float, a bool a boolean, a category one text for each value, and a sequence capitals.

use std::fmt::Display;

use indexmap::{IndexMap, IndexSet};

use super::Dialect;
use super::expressions::{BREAK, Expressions, Operand, among, case};
use crate::export::spellings::{SEPARATORS, Spellings, affixes, significant_digits};
use crate::export::{ExportError, folding};
use crate::schema::{Category, Code, Field, Kind};
use crate::table::{BOOLS, MISSING_MARKS, is_blank};

pub(super) struct Input {
    pub column: Operand,
    /// By code, the literal that the column holds for each value of a bool or a category.
    pub values: Vec<String>,
}

pub(super) fn read(field: &Field, dialect: Dialect, out: &mut Expressions) -> Result<Input, ExportError> {
    let cell = dialect.reference(&[&field.name])?;
    let mut reader = Reader { field, dialect, out, text: dialect.as_text(&cell), cell };
    let (expression, values) = match &field.kind {
        Kind::Number { missing } => (reader.number(missing)?, Vec::new()),
        Kind::Dna(positions) => (reader.sequence(positions.length())?, Vec::new()),
        Kind::Bool => (reader.truth()?, vec!["FALSE".to_owned(), "TRUE".to_owned()]),
        Kind::Category(category) => reader.category(category)?,
    };
    Ok(Input { column: out.pinned(&field.name, expression), values })
}

struct Reader<'a> {
    field: &'a Field,
    dialect: Dialect,
    out: &'a mut Expressions,
    /// The table's column, as it is and as text.
    cell: String,
    text: String,
}

type Branches = Vec<(String, String)>;

/// Words of ASCII as a list of literals, in small letters.
fn words(words: &[&str]) -> String {
    format!("({})", Vec::from_iter(words.iter().map(|word| format!("'{}'", word.to_lowercase()))).join(", "))
}

impl Reader<'_> {
    fn cells(&mut self, text: String) -> Operand {
        self.out.pinned(&format!("{} cell", self.field.name), text)
    }

    fn fail(&self, problem: &str, cell: impl Display, postgres_type: &str) -> Result<String, ExportError> {
        let message = self.dialect.string(&format!("column {}: {problem}: ", self.field.name))?;
        Ok(self.dialect.fail(&format!("{message} || {cell}"), postgres_type))
    }

    /// Whether the cell is all printable ASCII, for which the engine's own quick functions are right.
    fn is_plain(&self) -> String {
        self.dialect.has_only(&self.text, " -~")
    }

    fn number(&mut self, missing: &[f64]) -> Result<String, ExportError> {
        let dialect = self.dialect;
        let refusal = self.fail("not a plain number", &self.text, "float8")?;
        let parsed = dialect.with_trimmed(&self.text, |text| {
            let is_there = format!("{}{BREAK}  NOT IN {}{BREAK} ", dialect.lower(text), words(&MISSING_MARKS));
            case(&[(is_there, format!("coalesce({},{BREAK}  {refusal})", dialect.number_in(text)))], None)
        });
        // Most texts need no trimming.
        let parsed = format!("coalesce({},{BREAK}{parsed})", dialect.number_in(&self.text));
        let number = case(&[(dialect.is_plain_number(&self.cell), dialect.as_float(&self.cell))], Some(parsed));
        let number = self.cells(number);
        let mut is_known = dialect.is_finite(number);
        if !missing.is_empty() {
            let missing: Vec<_> = missing.iter().map(|&mark| dialect.number(mark + 0.0)).collect();
            is_known += &format!(" AND NOT {}", among(number, &missing));
        }
        let refusal = self.fail("not a finite number", dialect.as_text(&number.to_string()), "float8")?;
        Ok(case(&[(is_known, number.to_string()), (dialect.is_infinite(number), refusal)], None))
    }

    fn truth(&self) -> Result<String, ExportError> {
        let (dialect, text) = (self.dialect, &self.text);
        let refusal = self.fail("not a bool", text, "boolean")?;
        let spelt = dialect.with_trimmed(text, |text| {
            let lower = dialect.lower(text);
            let lists = [(&BOOLS[0][..], "FALSE"), (&BOOLS[1][..], "TRUE"), (&MISSING_MARKS[..], "NULL")];
            let branches =
                lists.map(|(list, result)| (format!("{lower}{BREAK}  IN {}", words(list)), result.to_owned()));
            let number = dialect.number_if_any(&lower);
            case(
                &branches,
                Some(format!("CASE {number}{BREAK}  WHEN 0 THEN FALSE WHEN 1 THEN TRUE ELSE {refusal} END")),
            )
        });
        let mut branches = Vec::from_iter(dialect.plain_bool(&self.cell));
        let lower = dialect.lower(text);
        let is_word = format!("{text} IS NULL OR {lower} IN {}{BREAK} ", words(BOOLS.as_flattened()));
        branches.push((is_word, format!("{lower} IN {}", words(&BOOLS[1]))));
        Ok(case(&branches, Some(spelt)))
    }

    fn sequence(&mut self, length: usize) -> Result<String, ExportError> {
        let dialect = self.dialect;
        let text =
            self.cells(case(&[(self.is_plain(), format!("trim({})", self.text))], Some(dialect.trimmed(&self.text))));
        let fits =
            format!("length({text}) = {length} AND {}", dialect.has_only(text, "ACGTURYSWKMBDHVNacgturyswkmbdhvn"));
        let is_missing = format!("{text} IS NULL OR length({text}) < 5 AND lower({text}) IN {}", words(&MISSING_MARKS));
        let branches = [(is_missing, "NULL".to_owned()), (fits, format!("replace(upper({text}), 'U', 'T')"))];
        Ok(case(&branches, Some(self.fail(&format!("not {length} bases"), text, "text")?)))
    }

    /// A value is held as its name's key, unless another value has that key too.
    fn category(&mut self, category: &Category) -> Result<(String, Vec<String>), ExportError> {
        let (dialect, spellings) = (self.dialect, Spellings::of(category));
        let held = |name: &str| {
            let key = folding::key(name);
            dialect.string(if spellings.keys[&key].is_some() { &key } else { name })
        };
        let values = category.values.iter().map(|value| held(value.name.trim_matches(is_blank)));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        let value = |code: Code| values[usize::from(code)].clone();
        let (text, key) = self.text_and_key(&spellings, self.typed_cells(&spellings, &values)?)?;
        let refusal = self.fail("not a declared value", text, "text")?;

        let mut branches = Branches::new();
        for (spelling, code) in spellings.case_sensitive() {
            branches.push((format!("{text} = {}", dialect.string(spelling)?), value(code)));
        }
        let mut by_result = IndexMap::<String, Vec<String>>::new();
        for (spelling, code) in &spellings.keys {
            let literal = dialect.string(spelling)?;
            let result = code.map_or_else(|| refusal.clone(), value);
            by_result.entry(if result == literal { key.to_string() } else { result }).or_default().push(literal);
        }
        branches.extend(by_result.into_iter().map(|(result, literals)| (among(key, &literals), result)));
        branches.push((format!("{key} IS NULL OR {key} IN {}", words(&MISSING_MARKS)), "NULL".to_owned()));

        let mut otherwise = if category.open { self.unlisted(&spellings, key)? } else { refusal.clone() };
        let mut numbers = IndexSet::new();
        for (spelling, code) in &spellings.numbers {
            let number =
                spelling.parse().ok().filter(|number: &f64| number.abs() < 1e15).map(|own| dialect.number(own));
            numbers
                .extend(number.map(|own| format!("WHEN {own} THEN {}", code.map_or_else(|| refusal.clone(), value))));
        }
        if !numbers.is_empty() {
            let numbers = Vec::from_iter(numbers).join(" ");
            otherwise = format!("CASE {} {numbers}{BREAK}  ELSE {otherwise} END", dialect.number_if_any(key));
        }
        Ok((case(&branches, Some(otherwise)), values))
    }

    /// The values of bools, and of numbers that quoted values look like, which their text would not give.
    fn typed_cells(&self, spellings: &Spellings, values: &[String]) -> Result<Branches, ExportError> {
        let (dialect, text) = (self.dialect, &self.text);
        let mut branches = Branches::new();
        // A CSV reader makes booleans of a column that has only words such as `yes` and `no`.
        for (truth, code) in spellings.booleans() {
            let is_truth =
                dialect.plain_bool(&self.cell).map(|(is_bool, _)| format!("{is_bool} AND {text} = '{truth}'"));
            branches.extend(is_truth.map(|condition| (condition, values[usize::from(code)].clone())));
        }
        let (mut as_printed, mut numbers) = (Vec::new(), IndexMap::new());
        for (numeral, number) in spellings.numerals() {
            as_printed.extend(spellings.stored_number(numeral).map(|_| dialect.string(numeral)).transpose()?);
            numbers.insert(dialect.number(number + 0.0), spellings.stored_number(&(number + 0.0).to_string()));
        }
        if !numbers.is_empty() {
            let number = dialect.number_if_any(dialect.lower(text));
            let mut condition = dialect.is_number(&self.cell);
            if !as_printed.is_empty() {
                condition += &format!(" AND NOT {}", among(text, &as_printed));
            }
            condition += &format!("{BREAK}  AND {}", among(&number, &Vec::from_iter(numbers.keys().cloned())));
            let when = |(own, code): (&String, &Option<Code>)| {
                Some(format!(" WHEN {own} THEN {}", values[usize::from((*code)?)]))
            };
            let whens: String = numbers.iter().filter_map(when).collect();
            let refusal = self.fail("a stored number, which may or may not have been a quoted code", text, "text")?;
            let result =
                if whens.is_empty() { refusal } else { format!("CASE {number}{whens}{BREAK}  ELSE {refusal} END") };
            branches.push((condition, result));
        }
        Ok(branches)
    }

    /// Columns for the trimmed cell and for its key. They are one column unless the first is needed.
    fn text_and_key(
        &mut self,
        spellings: &Spellings,
        mut branches: Branches,
    ) -> Result<(Operand, Operand), ExportError> {
        let (dialect, replacements) = (self.dialect, folding::replacements(spellings.keys.keys()));
        let (quickly, trimmed) = (format!("trim({})", self.text), dialect.trimmed(&self.text));
        let mut steps: Vec<_> = replacements.chunks(dialect.most_replacements()).collect();
        let last = steps.pop().unwrap_or_default();
        if steps.is_empty() && spellings.case_sensitive().next().is_none() {
            branches.push((self.is_plain(), dialect.lower(quickly)));
            let key = self.cells(case(&branches, Some(dialect.lower(dialect.replaced(trimmed, last)?))));
            return Ok((key, key));
        }
        branches.push((self.is_plain(), quickly));
        let text = self.cells(case(&branches, Some(trimmed)));
        let mut key = text;
        for step in steps {
            key = self.cells(dialect.replaced(key.to_string(), step)?);
        }
        Ok((text, self.cells(dialect.lower(dialect.replaced(key.to_string(), last)?))))
    }

    /// An open category's other values. SQL cannot read `$7` or `7,000`, so one with a listed number's digits stops it.
    fn unlisted(&self, spellings: &Spellings, key: Operand) -> Result<String, ExportError> {
        if spellings.numbers.is_empty() {
            return Ok(key.to_string());
        }
        let (dialect, [before, after]) = (self.dialect, affixes());
        let separators = Vec::from_iter(SEPARATORS.chars().map(|own| (own.to_string(), String::new())));
        let digits =
            dialect.stripped(&dialect.replaced(key.to_string(), &separators)?, &(before + "0"), &(after + "0"))?;
        let listed: IndexSet<_> =
            spellings.numbers.iter().map(|own| format!("'{}'", significant_digits(own.0))).collect();
        let mut is_like = format!(
            "coalesce(abs({}) >= 1e15, TRUE){BREAK}  AND {}",
            dialect.number_if_any(key),
            among(digits, &Vec::from_iter(listed.iter().cloned()))
        );
        if listed.contains("''") {
            is_like += &format!(" AND {}", dialect.has_digit(key));
        }
        Ok(case(&[(is_like, self.fail("not a plain number", key, "text")?)], Some(key.to_string())))
    }
}
