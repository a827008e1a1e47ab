//! Reads a column of any type as the table reader would: a missing value becomes NULL, and a wrong one stops the query.
//!
//! A number becomes a finite float, a bool a boolean, a category one text for each value, and a sequence capitals.
//! A date becomes its day number, and a text loses its letter case.

use indexmap::{IndexMap, IndexSet};

use super::Dialect;
use super::expressions::Expressions;
use super::fragment::{Operand, Sql, ToSql, among, case, sql};
use crate::export::spellings::{SEPARATORS, Spellings, affixes, significant_digits};
use crate::export::{ExportError, folding};
use crate::table::{MISSING_MARKS, is_blank};
use crate::theory::print;
use crate::theory::schema::{BOOLS, Category, Code, Field, Kind};

pub(super) struct InputColumn {
    pub column: Operand,
    /// By code, the literal that the column holds for each value of a bool or a category.
    pub values: Vec<String>,
}

/// `parts` are those that the rules look for in a text.
pub(super) fn read(
    field: &Field,
    parts: &[&str],
    dialect: Dialect,
    out: &mut Expressions,
) -> Result<InputColumn, ExportError> {
    let mut cell = sql!("{}", dialect.reference(&[&field.name])?);
    if !field.missing.is_empty() {
        // The cell is read only once it is known to be no mark, which takes a subquery, past which it must be carried.
        cell = sql!("{}", out.pinned(&format!("{} as stored", field.name), cell));
    }
    let mut reader = InputReader { field, dialect, out, text: dialect.as_text(&cell), cell };
    let (expression, values) = match &field.kind {
        Kind::Number { missing } => (reader.number(missing)?, Vec::new()),
        Kind::Date { missing, .. } => (reader.date(missing)?, Vec::new()),
        Kind::Text => (reader.folded(parts)?, Vec::new()),
        Kind::Dna(positions) => (reader.sequence(positions.length())?, Vec::new()),
        Kind::Bool => (reader.truth()?, vec!["FALSE".to_owned(), "TRUE".to_owned()]),
        Kind::Category(category) => reader.category(category)?,
    };
    let expression =
        if matches!(field.kind, Kind::Number { .. }) { expression } else { reader.unless_marked(expression)? };
    Ok(InputColumn { column: out.pinned(&field.name, expression), values })
}

struct InputReader<'a> {
    field: &'a Field,
    dialect: Dialect,
    out: &'a mut Expressions,
    /// The table's column, as it is and as text.
    cell: Sql,
    text: Sql,
}

/// Words of ASCII as a list of literals, in small letters.
fn words(words: &[&str]) -> String {
    format!("({})", Vec::from_iter(words.iter().map(|word| format!("'{}'", word.to_lowercase()))).join(", "))
}

impl InputReader<'_> {
    fn cells(&mut self, sql: Sql) -> Operand {
        self.out.pinned(&format!("{} cell", self.field.name), sql)
    }

    fn fail(&self, problem: &str, cell: impl ToSql, postgres_type: &str) -> Result<Sql, ExportError> {
        let message = self.dialect.string(&format!("column {}: {problem}: ", self.field.name))?;
        Ok(self.dialect.fail(sql!("{} || {}", message, cell), postgres_type))
    }

    /// Clauses that give `quickly` for a cell of printable ASCII, where the engine's quick functions are right.
    fn if_ascii(&self, quickly: Sql, otherwise: Sql) -> [Sql; 2] {
        [sql!("WHEN {} THEN {}", self.dialect.has_only(&self.text, " -~"), quickly), sql!("ELSE {}", otherwise)]
    }

    /// NULL where the cell is one of the column's own marks for no value.
    fn unless_marked(&mut self, value: Sql) -> Result<Sql, ExportError> {
        if self.field.missing.is_empty() {
            return Ok(value);
        }
        let (dialect, marks) =
            (self.dialect, Category { values: self.field.missing.clone(), open: true, ordered: false });
        let spellings = Spellings::of(&marks);
        let (_, key) = self.text_and_key(&spellings, Vec::new())?;
        let keys = spellings.keys.keys().map(|key| dialect.string(key)).collect::<Result<Vec<_>, _>>()?;
        let numbers =
            Vec::from_iter(spellings.numbers.iter().filter_map(|it| Some(dialect.number(it.0.parse().ok()?))));
        let tests =
            [Some(among(key, &keys)), (!numbers.is_empty()).then(|| among(dialect.number_if_any(key), &numbers))];
        Ok(case(
            tests.into_iter().flatten().map(|test| sql!("WHEN {} THEN NULL", test)).chain([sql!("ELSE {}", value)]),
        ))
    }

    fn number(&mut self, missing: &[f64]) -> Result<Sql, ExportError> {
        let dialect = self.dialect;
        let refusal = self.fail("not a plain number", &self.text, "float8")?;
        let parsed = dialect.with_trimmed(&self.text, |text| {
            let is_there = sql!("{}\n  NOT IN {}\n ", dialect.lower(&text), words(&MISSING_MARKS));
            sql!("CASE WHEN {} THEN coalesce({},\n  {}) END", is_there, dialect.number_in(text), refusal)
        });
        let number = self.unless_marked(case([
            sql!("WHEN {} THEN {}", dialect.is_plain_number(&self.cell), dialect.as_float(&self.cell)),
            // Most texts need no trimming.
            sql!("ELSE coalesce({},\n{})", dialect.number_in(&self.text), parsed),
        ]))?;
        let number = self.cells(number);
        let mut is_known = dialect.is_finite(number);
        if !missing.is_empty() {
            let missing: Vec<_> = missing.iter().map(|&mark| dialect.number(mark + 0.0)).collect();
            is_known = sql!("{} AND NOT {}", is_known, among(number, &missing));
        }
        let refusal = self.fail("not a finite number", dialect.as_text(number), "float8")?;
        Ok(sql!("CASE\nWHEN {} THEN {}\nWHEN {} THEN {} END", is_known, number, dialect.is_infinite(number), refusal))
    }

    fn truth(&self) -> Result<Sql, ExportError> {
        let (dialect, text) = (self.dialect, &self.text);
        let refusal = self.fail("not a bool", text, "boolean")?;
        let spelt = dialect.with_trimmed(text, |text| {
            let lower = dialect.lower(text);
            let lists = [(&BOOLS[0][..], "FALSE"), (&BOOLS[1][..], "TRUE"), (&MISSING_MARKS[..], "NULL")];
            let clauses = lists.map(|(list, result)| sql!("WHEN {}\n  IN {} THEN {}", lower, words(list), result));
            let number = dialect.number_if_any(&lower);
            let otherwise = sql!("ELSE CASE {}\n  WHEN 0 THEN FALSE WHEN 1 THEN TRUE ELSE {} END", number, refusal);
            case(clauses.into_iter().chain([otherwise]))
        });
        let typed = dialect.plain_bool(&self.cell).map(|(is_bool, value)| sql!("WHEN {} THEN {}", is_bool, value));
        let (lower, any, truths) = (dialect.lower(text), words(BOOLS.as_flattened()), words(&BOOLS[1]));
        let word = sql!("WHEN {0} IS NULL OR {1} IN {2}\n  THEN {1} IN {3}", text, lower, any, truths);
        Ok(case(typed.into_iter().chain([word, sql!("ELSE {}", spelt)])))
    }

    fn trimmed(&mut self) -> Operand {
        self.cells(case(self.if_ascii(sql!("trim({})", self.text), self.dialect.trimmed(&self.text))))
    }

    /// Every engine writes its own dates and timestamps as ISO 8601 does.
    fn date(&mut self, missing: &[f64]) -> Result<Sql, ExportError> {
        let (dialect, text) = (self.dialect, self.trimmed());
        let (date, refusal) =
            (sql!("substr({}, 1, 10)", text), self.fail("not a date such as 2024-01-31", text, "float8")?);
        let marks = Vec::from_iter(missing.iter().map(|&day| format!("'{}'", print::date(day))));
        let is_iso = sql!("{} LIKE '____-__-__' AND substr({}, 11, 1) IN ('', ' ', 'T')", date, text);
        let clauses = [
            Some(sql!("WHEN {0} IS NULL OR lower({0}) IN {1} THEN NULL", text, words(&MISSING_MARKS))),
            (!marks.is_empty()).then(|| sql!("WHEN {} THEN NULL", among(&date, &marks))),
            Some(sql!("ELSE coalesce(CASE WHEN {}\n  THEN {} END,\n  {})", is_iso, dialect.day_number(&date), refusal)),
        ];
        Ok(case(clauses.into_iter().flatten()))
    }

    fn folded(&mut self, parts: &[&str]) -> Result<Sql, ExportError> {
        let (dialect, trimmed, [before, after]) = (self.dialect, self.trimmed(), folding::replacements_within(parts));
        let mut text = trimmed;
        for batch in before.chunks(dialect.most_replacements()) {
            let is_ascii = dialect.has_only(text, " -~");
            text =
                self.cells(sql!("CASE WHEN {} THEN {}\nELSE {} END", is_ascii, text, dialect.replaced(text, batch)?));
        }
        let mut folded = dialect.lower(text);
        for batch in after.chunks(dialect.most_replacements()) {
            folded = sql!("{}", self.cells(dialect.replaced(folded, batch)?));
        }
        Ok(sql!("CASE WHEN {} NOT IN {} THEN {} END", dialect.lower(trimmed), words(&MISSING_MARKS), folded))
    }

    fn sequence(&mut self, length: usize) -> Result<Sql, ExportError> {
        let text = self.trimmed();
        let is_bases = self.dialect.has_only(text, "ACGTURYSWKMBDHVNacgturyswkmbdhvn");
        Ok(case([
            sql!("WHEN {0} IS NULL OR length({0}) < 5 AND lower({0}) IN {1} THEN NULL", text, words(&MISSING_MARKS)),
            sql!("WHEN length({0}) = {1} AND {2} THEN replace(upper({0}), 'U', 'T')", text, length, is_bases),
            sql!("ELSE {}", self.fail(&format!("not {length} bases"), text, "text")?),
        ]))
    }

    /// A value is held as its name's key, unless another value has that key too.
    fn category(&mut self, category: &Category) -> Result<(Sql, Vec<String>), ExportError> {
        let (dialect, spellings) = (self.dialect, Spellings::of(category));
        let held = |name: &str| {
            let key = folding::key(name);
            dialect.string(if spellings.keys[&key].is_some() { &key } else { name })
        };
        let values = category.values.iter().map(|value| held(value.name.trim_matches(is_blank)));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        let (text, key) = self.text_and_key(&spellings, self.typed_cells(&spellings, &values)?)?;
        let refusal = self.fail("not a declared value", text, "text")?;
        let value =
            |code: Option<Code>| code.map_or_else(|| refusal.clone(), |code| sql!("{}", values[usize::from(code)]));

        let mut clauses = Vec::new();
        for (spelling, code) in spellings.case_sensitive() {
            clauses.push(sql!("WHEN {} = {} THEN {}", text, dialect.string(spelling)?, value(Some(code))));
        }
        let mut by_result = IndexMap::<Sql, Vec<String>>::new();
        for (spelling, &code) in &spellings.keys {
            let literal = dialect.string(spelling)?;
            let is_itself = code.is_some_and(|code| values[usize::from(code)] == literal);
            by_result.entry(if is_itself { sql!("{}", key) } else { value(code) }).or_default().push(literal);
        }
        clauses
            .extend(by_result.iter().map(|(result, literals)| sql!("WHEN {} THEN {}", among(key, literals), result)));
        clauses.push(sql!("WHEN {0} IS NULL OR {0} IN {1} THEN NULL", key, words(&MISSING_MARKS)));

        let mut otherwise = if category.open { self.unlisted(&spellings, key)? } else { refusal.clone() };
        let mut numbers = IndexSet::new();
        for &(spelling, code) in &spellings.numbers {
            let number = spelling.parse().ok().filter(|number: &f64| number.abs() < 1e15);
            numbers.extend(number.map(|number| sql!("WHEN {} THEN {}", dialect.number(number), value(code))));
        }
        if !numbers.is_empty() {
            let numbers = Sql::join(numbers, sql!(" "));
            otherwise = sql!("CASE {} {}\n  ELSE {} END", dialect.number_if_any(key), numbers, otherwise);
        }
        clauses.push(sql!("ELSE {}", otherwise));
        Ok((case(clauses), values))
    }

    /// Clauses for the values of bools, and of numbers that quoted values look like, which their text would not give.
    fn typed_cells(&self, spellings: &Spellings, values: &[String]) -> Result<Vec<Sql>, ExportError> {
        let (dialect, text) = (self.dialect, &self.text);
        let mut clauses = Vec::new();
        // A CSV reader makes booleans of a column that has only words such as `yes` and `no`.
        if let Some((is_bool, _)) = dialect.plain_bool(&self.cell) {
            for (truth, code) in spellings.booleans() {
                clauses.push(sql!("WHEN {} AND {} = '{}' THEN {}", is_bool, text, truth, values[usize::from(code)]));
            }
        }
        let (mut as_printed, mut numbers) = (Vec::new(), IndexMap::new());
        for (numeral, number) in spellings.numerals() {
            as_printed.extend(spellings.stored_number(numeral).map(|_| dialect.string(numeral)).transpose()?);
            numbers.insert(dialect.number(number + 0.0), spellings.stored_number(&(number + 0.0).to_string()));
        }
        if !numbers.is_empty() {
            let number = dialect.number_if_any(dialect.lower(text));
            let mut is_number = dialect.is_number(&self.cell);
            if !as_printed.is_empty() {
                is_number = sql!("{} AND NOT {}", is_number, among(text, &as_printed));
            }
            let is_listed = among(&number, &Vec::from_iter(numbers.keys().cloned()));
            let when = |(literal, code): (&String, &Option<Code>)| {
                Some(format!(" WHEN {literal} THEN {}", values[usize::from((*code)?)]))
            };
            let whens: String = numbers.iter().filter_map(when).collect();
            let refusal = self.fail("a stored number, which may or may not have been a quoted code", text, "text")?;
            let result =
                if whens.is_empty() { refusal } else { sql!("CASE {}{}\n  ELSE {} END", number, whens, refusal) };
            clauses.push(sql!("WHEN {}\n  AND {} THEN {}", is_number, is_listed, result));
        }
        Ok(clauses)
    }

    /// Columns for the trimmed cell and for its key. They are one column unless the first is needed.
    fn text_and_key(&mut self, spellings: &Spellings, typed: Vec<Sql>) -> Result<(Operand, Operand), ExportError> {
        let (dialect, replacements) = (self.dialect, folding::replacements(spellings.keys.keys()));
        let (quickly, trimmed) = (sql!("trim({})", self.text), dialect.trimmed(&self.text));
        let mut batches: Vec<_> = replacements.chunks(dialect.most_replacements()).collect();
        let last = batches.pop().unwrap_or_default();
        if batches.is_empty() && spellings.case_sensitive().next().is_none() {
            let folded = self.if_ascii(dialect.lower(quickly), dialect.lower(dialect.replaced(trimmed, last)?));
            let key = self.cells(case(typed.into_iter().chain(folded)));
            return Ok((key, key));
        }
        let text = self.cells(case(typed.into_iter().chain(self.if_ascii(quickly, trimmed))));
        let mut key = text;
        for batch in batches {
            key = self.cells(dialect.replaced(key, batch)?);
        }
        Ok((text, self.cells(dialect.lower(dialect.replaced(key, last)?))))
    }

    /// An open category's other values. SQL cannot read `$7` or `7,000`, so one with a listed number's digits stops it.
    fn unlisted(&self, spellings: &Spellings, key: Operand) -> Result<Sql, ExportError> {
        if spellings.numbers.is_empty() {
            return Ok(sql!("{}", key));
        }
        let (dialect, [before, after]) = (self.dialect, affixes());
        let separators = Vec::from_iter(SEPARATORS.chars().map(|separator| (separator.to_string(), String::new())));
        let digits = dialect.stripped(dialect.replaced(key, &separators)?, &(before + "0"), &(after + "0"))?;
        let listed: IndexSet<_> =
            spellings.numbers.iter().map(|(number, _)| format!("'{}'", significant_digits(number))).collect();
        let is_listed = among(digits, &Vec::from_iter(listed.iter().cloned()));
        let mut is_like = sql!("coalesce(abs({}) >= 1e15, TRUE)\n  AND {}", dialect.number_if_any(key), is_listed);
        if listed.contains("''") {
            is_like = sql!("{} AND {}", is_like, dialect.has_digit(key));
        }
        Ok(sql!("CASE\nWHEN {} THEN {}\nELSE {} END", is_like, self.fail("not a plain number", key, "text")?, key))
    }
}
