//! The functions on text that the four engines write differently.

use super::Dialect;
use super::fragment::{Sql, ToSql, sql};
use crate::export::ExportError;
use crate::table::is_blank;
use crate::theory::schema::Placement;

/// A number as every engine casts it. Some casts would also take `1_000`, `0x10`, `1d` or `inf`.
const NUMBER: &str = "^[-+]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]+)?$";

/// One that can neither overflow nor underflow, either of which stops PostgreSQL.
const MODEST_NUMBER: &str = "^[-+]?(?:[0-9]{1,99}(?:[.][0-9]{0,99})?|[.][0-9]{1,99})(?:e[-+]?0*[0-9][0-9]?)?$";

/// Spark resolves one level of nested calls in a round, and has few rounds.
const SPARK_NESTING: usize = 3;

impl Dialect {
    /// A text without the blanks that the reader takes off. The engines' `trim` takes only spaces.
    pub(super) fn trimmed(self, text: impl ToSql) -> Sql {
        let replace = |class: &str, prefix: &str, flags: &str| {
            sql!("regexp_replace({0}, {1}'^[{2}]+|[{2}]+$', ''{3})", text, prefix, class, flags)
        };
        match self {
            Dialect::Duckdb => replace(r"\pZ\t-\r\x85\x{200b}\x{feff}", "", ", 'g'"),
            Dialect::Spark => replace(r"\\pZ\\t-\\r\\x85\\x{200b}\\x{feff}", "", ""),
            Dialect::Postgres => replace(
                r"\\t-\\r \\x85\\xa0\\u1680\\u2000-\\u200b\\u2028\\u2029\\u202f\\u205f\\u3000\\ufeff",
                "E",
                ", 'g'",
            ),
            Dialect::Sqlite => {
                let blanks = ('\0'..='\u{feff}')
                    .filter(|&character| is_blank(character))
                    .map(|character| u32::from(character).to_string());
                sql!("trim({}, char({}))", text, Vec::from_iter(blanks).join(","))
            }
        }
    }

    /// An expression that uses a trimmed text several times. SQLite's is long, so a subquery names it.
    pub(super) fn with_trimmed(self, text: &Sql, expression: impl FnOnce(Sql) -> Sql) -> Sql {
        match self {
            Dialect::Sqlite => {
                sql!("(SELECT {}\n  FROM (SELECT {} AS cell))", expression(sql!("cell")), self.trimmed(text))
            }
            _ => expression(self.trimmed(text)),
        }
    }

    /// ASCII's capitals become small letters, whatever the locale. Other capitals may.
    pub(super) fn lower(self, text: impl ToSql) -> Sql {
        sql!("lower({}{})", text, if self == Dialect::Postgres { " COLLATE \"C\"" } else { "" })
    }

    /// A text without any of `start` at its start, nor any of `end` at its end.
    pub(super) fn stripped(self, text: Sql, start: &str, end: &str) -> Result<Sql, ExportError> {
        let (start, end) = (self.visible(start)?, self.visible(end)?);
        Ok(match self {
            Dialect::Spark => sql!("trim(LEADING {} FROM trim(TRAILING {} FROM {}))", start, end, text),
            _ => sql!("ltrim(rtrim({}, {}),\n  {})", text, end, start),
        })
    }

    /// How many replacements one expression may make.
    pub(super) fn most_replacements(self) -> usize {
        match self {
            Dialect::Sqlite => 12,
            Dialect::Duckdb | Dialect::Postgres => 100,
            Dialect::Spark => usize::MAX,
        }
    }

    /// A text after replacements. Those of one character may be made in any order, and come before the others.
    pub(super) fn replaced(self, text: impl ToSql, replacements: &[(String, String)]) -> Result<Sql, ExportError> {
        let mut text = sql!("{}", text);
        let is_simple = |(old, new): &&(String, String)| {
            self != Dialect::Sqlite && old.chars().count() == 1 && new.chars().count() <= 1
        };
        let (mut simple, others): (Vec<_>, Vec<_>) = replacements.iter().partition(is_simple);
        if !simple.is_empty() {
            simple.sort_by_key(|(_, new)| new.is_empty());
            let (old, new): (String, String) = simple.iter().map(|(old, new)| (&**old, &**new)).unzip();
            text = sql!("translate({},\n  {}, {})", text, self.visible(&old)?, self.visible(&new)?);
        }
        let pair = |(old, new): &(String, String)| Ok(format!("{}, {}", self.visible(old)?, self.visible(new)?));
        let pairs = others.into_iter().map(pair).collect::<Result<Vec<_>, _>>()?;
        if self == Dialect::Spark && pairs.len() > SPARK_NESTING {
            let pairs = Vec::from_iter(pairs.iter().map(|pair| format!("array({pair})"))).join(", ");
            let step = "(so_far, pair) -> replace(so_far, pair[0], pair[1])";
            return Ok(sql!("aggregate(array({}),\n  {}, {})", pairs, text, step));
        }
        Ok(pairs.iter().fold(text, |text, pair| sql!("replace({}, {})", text, pair)))
    }

    /// A literal with its unusual blanks as numbers, since an editor may turn them into spaces.
    fn visible(self, text: &str) -> Result<String, ExportError> {
        let is_unusual = |character: char| is_blank(character) && character != ' ';
        if !text.contains(is_unusual) {
            return self.string(text);
        }
        let mut parts = Vec::new();
        for run in Vec::from_iter(text.chars()).chunk_by(|&one, &next| is_unusual(one) == is_unusual(next)) {
            let numbers = || run.iter().map(|&character| u32::from(character));
            let escapes = || String::from_iter(numbers().map(|number| format!(r"\u{number:04x}")));
            match self {
                _ if !is_unusual(run[0]) => parts.push(self.string(&String::from_iter(run))?),
                Dialect::Duckdb => parts.extend(numbers().map(|number| format!("chr({number})"))),
                Dialect::Sqlite => parts.extend(numbers().map(|number| format!("char({number})"))),
                Dialect::Postgres => parts.push(format!("E'{}'", escapes())),
                Dialect::Spark => parts.push(format!("'{}'", escapes())),
            }
        }
        Ok(if self == Dialect::Spark && parts.len() > 1 {
            format!("concat({})", parts.join(", "))
        } else {
            parts.join(" || ")
        })
    }

    /// The number that a trimmed text spells, or NULL. One beyond the floats' range stops PostgreSQL.
    pub(super) fn number_in(self, text: impl ToSql) -> Sql {
        match self {
            Dialect::Duckdb | Dialect::Spark => {
                sql!("try_cast(regexp_extract({},\n  '{}', 0) AS DOUBLE)", text, NUMBER)
            }
            Dialect::Postgres => self.as_float(sql!("substring({}\n  FROM '{}')", text, NUMBER)),
            // A cast reads as much as it can, but a comparison converts only a text that is a number throughout.
            Dialect::Sqlite => sql!("CASE WHEN CAST({0} AS REAL) = {0} THEN CAST({0} AS REAL) END", text),
        }
    }

    /// The same for a text in small letters that need not be a number, and so never stops the query.
    pub(super) fn number_if_any(self, text: impl ToSql) -> Sql {
        match self {
            Dialect::Postgres => self.as_float(sql!("substring({}\n  FROM '{}')", text, MODEST_NUMBER)),
            _ => self.number_in(text),
        }
    }

    /// The day number of a text such as `2024-01-31`. If there is no such date it is NULL, or stops PostgreSQL.
    pub(super) fn day_number(self, date: &Sql) -> Sql {
        self.as_float(match self {
            Dialect::Duckdb => sql!("try_cast({} AS DATE) - DATE '1970-01-01'", date),
            Dialect::Postgres => sql!("CAST({} AS date) - DATE '1970-01-01'", date),
            Dialect::Sqlite => sql!("CASE WHEN date(julianday({0})) = {0} THEN julianday({0}) - 2440587.5 END", date),
            Dialect::Spark => sql!("unix_date(try_cast({} AS DATE))", date),
        })
    }

    /// Whether a text has a part in a place. Unlike `LIKE`, these have no characters to escape.
    pub(super) fn has_part(self, text: impl ToSql, placement: Placement, part: &str) -> Result<Sql, ExportError> {
        let (length, part) = (part.chars().count(), self.string(part)?);
        Ok(match (placement, self) {
            (Placement::Whole, _) => sql!("{} = {}", text, part),
            (Placement::Start, _) => sql!("substr({}, 1, {}) = {}", text, length, part),
            (Placement::End, Dialect::Sqlite) => sql!("substr({}, -{}) = {}", text, length, part),
            (Placement::End, _) => sql!("right({}, {}) = {}", text, length, part),
            (Placement::Anywhere, Dialect::Postgres) => sql!("strpos({}, {}) > 0", text, part),
            (Placement::Anywhere, _) => sql!("instr({}, {}) > 0", text, part),
        })
    }

    pub(super) fn has_digit(self, text: impl ToSql) -> Sql {
        match self {
            Dialect::Duckdb => sql!("regexp_matches({}, '[0-9]')", text),
            Dialect::Postgres => sql!("{} ~ '[0-9]'", text),
            Dialect::Sqlite => sql!("{} GLOB '*[0-9]*'", text),
            Dialect::Spark => sql!("{} RLIKE '[0-9]'", text),
        }
    }

    /// `letters` is the inside of a class, as in `[a-z]`.
    pub(super) fn has_only(self, text: impl ToSql, letters: &str) -> Sql {
        match self {
            Dialect::Duckdb => sql!("regexp_full_match({}, '[{}]*')", text, letters),
            Dialect::Postgres => sql!("{} !~ '[^{}]'", text, letters),
            Dialect::Sqlite => sql!("{} NOT GLOB '*[^{}]*'", text, letters),
            Dialect::Spark => sql!("{} NOT RLIKE '[^{}]'", text, letters),
        }
    }
}
