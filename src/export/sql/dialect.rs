//! How the four engines write names, literals and types, and the limits of each.

use std::fmt;
use std::str::FromStr;

use super::fragment::{Sql, ToSql, sql};
use crate::export::ExportError;
use crate::theory::builtins::SqlTemplates;
use crate::theory::print;

/// PostgreSQL reads no further into a name.
pub(super) const NAME_BYTES: usize = 63;

/// The engine that a query is written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Dialect {
    /// DuckDB
    #[default]
    Duckdb,
    /// PostgreSQL 12 or later
    #[cfg_attr(feature = "cli", value(alias = "postgresql"))]
    Postgres,
    /// SQLite 3.38 or later
    Sqlite,
    /// Spark 3.5 or later
    Spark,
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(name: &str) -> Result<Dialect, String> {
        match &*name.to_ascii_lowercase() {
            "duckdb" => Ok(Dialect::Duckdb),
            "postgres" | "postgresql" => Ok(Dialect::Postgres),
            "sqlite" => Ok(Dialect::Sqlite),
            "spark" => Ok(Dialect::Spark),
            _ => Err(format!("there is no dialect `{name}`: choose `duckdb`, `postgres`, `sqlite` or `spark`")),
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Dialect::Duckdb => "DuckDB",
            Dialect::Postgres => "PostgreSQL",
            Dialect::Sqlite => "SQLite",
            Dialect::Spark => "Spark",
        })
    }
}

impl Dialect {
    /// In one `SELECT`.
    pub(in crate::export) fn most_columns(self) -> usize {
        match self {
            Dialect::Postgres => 1664,
            Dialect::Sqlite => 2000,
            Dialect::Duckdb | Dialect::Spark => usize::MAX,
        }
    }

    /// Whether the engine, with its default settings, takes so many subqueries on top of each other, and so many
    /// function calls inside each other through them all.
    pub(super) fn takes_depth(self, layers: usize, calls: usize) -> bool {
        match self {
            // DuckDB counts subqueries and the expressions in them towards one limit of 1,000. The others have a stack.
            Dialect::Duckdb | Dialect::Postgres | Dialect::Sqlite => layers <= 800,
            // It resolves a query in at most 100 rounds.
            Dialect::Spark => 2 * layers + calls <= 90,
        }
    }

    /// How many unfinished symbols an expression may leave with the parser. Before 3.46, SQLite had room for 100 in all.
    pub(super) fn most_nesting(self) -> usize {
        if self == Dialect::Sqlite { 60 } else { 150 }
    }

    /// What goes before and after each of so many subqueries, so that the engine does not copy its expressions into
    /// each place that uses them.
    pub(super) fn fence(self, layers: usize) -> [&'static str; 2] {
        match self {
            // `OFFSET 0` lets rows stream, but takes minutes to plan for a few hundred subqueries.
            Dialect::Postgres if layers > 30 => ["MATERIALIZED ", ""],
            Dialect::Postgres => ["", " OFFSET 0"],
            Dialect::Sqlite => ["", " LIMIT -1 OFFSET 0"],
            Dialect::Duckdb | Dialect::Spark => ["", ""],
        }
    }

    /// For the engines without a fence, a condition that always holds but through which they will not push a filter.
    pub(super) fn filter_barrier(self) -> Option<&'static str> {
        match self {
            Dialect::Duckdb => Some("random() >= 0"),
            Dialect::Spark => Some("spark_partition_id() >= 0"),
            Dialect::Postgres | Dialect::Sqlite => None,
        }
    }

    /// What the engine compares, to tell whether two quoted names are the same.
    pub(super) fn name_key(self, name: &str) -> String {
        match self {
            Dialect::Postgres => name[..name.floor_char_boundary(NAME_BYTES)].to_owned(),
            Dialect::Duckdb | Dialect::Sqlite => name.to_ascii_lowercase(),
            Dialect::Spark => name.to_lowercase(),
        }
    }

    /// Spark replaces `${...}` with a setting's value before it parses a query, even between quotes.
    pub(super) fn substitutes_in(self, text: &str) -> bool {
        self == Dialect::Spark && text.contains("${")
    }

    /// SQLite gets backticks, because it would take a double-quoted name that is not a column for a string.
    pub(super) fn quoted(self, name: &str) -> String {
        match self {
            Dialect::Duckdb | Dialect::Postgres => format!("\"{}\"", name.replace('"', "\"\"")),
            Dialect::Sqlite | Dialect::Spark => format!("`{}`", name.replace('`', "``")),
        }
    }

    /// Refers to one of the user's columns, or by its parts to a table.
    pub(super) fn reference(self, parts: &[impl AsRef<str>]) -> Result<String, ExportError> {
        if parts.iter().any(|part| part.as_ref().is_empty()) {
            return Err(ExportError::EmptyName);
        }
        let parts = parts.iter().map(|part| Ok(self.quoted(without_nul(part.as_ref())?)));
        let name = parts.collect::<Result<Vec<_>, _>>()?.join(".");
        Ok(if self.substitutes_in(&name) { format!("IDENTIFIER({})", self.string(&name)?) } else { name })
    }

    pub(super) fn string(self, text: &str) -> Result<String, ExportError> {
        let text = without_nul(text)?;
        Ok(match self {
            Dialect::Spark => format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'").replace("${", r"\u0024{")),
            // What a backslash means in a plain string depends on a setting.
            Dialect::Postgres if text.contains('\\') => format!("E'{}'", text.replace('\\', r"\\").replace('\'', "''")),
            _ => format!("'{}'", text.replace('\'', "''")),
        })
    }

    /// A literal that becomes this very float when it meets one. NaN is an unknown number.
    pub(super) fn number(self, value: f64) -> String {
        let plain = print::number(value);
        let is_small_whole = value.fract() == 0.0 && value.abs() < 1e9;
        match self {
            _ if value.is_nan() => format!("CAST(NULL AS {})", self.float_type()),
            // It rounds twice as it reads a long literal, and can end a float away unless it is given spare digits.
            Dialect::Sqlite if plain.len() > 12 => format!("{value:.17e}"),
            // `min` can hand a literal on as it is, and a whole one would then divide as an integer.
            Dialect::Sqlite => format!("{value:?}"),
            // Without an exponent it would be a DECIMAL.
            Dialect::Duckdb | Dialect::Spark if !is_small_whole && !plain.contains('e') => plain + "e0",
            _ => plain,
        }
    }

    pub(super) fn template(self, templates: &SqlTemplates) -> &'static str {
        match self {
            Dialect::Duckdb => templates.duckdb,
            Dialect::Postgres => templates.postgres,
            Dialect::Sqlite => templates.sqlite,
            Dialect::Spark => templates.spark,
        }
    }

    fn float_type(self) -> &'static str {
        match self {
            Dialect::Duckdb | Dialect::Spark => "DOUBLE",
            Dialect::Postgres => "float8",
            Dialect::Sqlite => "REAL",
        }
    }

    pub(super) fn as_float(self, value: impl ToSql) -> Sql {
        sql!("CAST({} AS {})", value, self.float_type())
    }

    pub(super) fn as_text(self, value: impl ToSql) -> Sql {
        sql!("CAST({} AS {})", value, if self == Dialect::Spark { "STRING" } else { "TEXT" })
    }

    /// Whether a cell's type casts straight to the float that it means. A 32-bit 6.4 does not: it goes by way of text.
    pub(super) fn is_plain_number(self, cell: &Sql) -> Sql {
        match self {
            Dialect::Duckdb => sql!("typeof({}) IN ('DOUBLE', 'BIGINT', 'INTEGER')", cell),
            Dialect::Postgres => sql!("pg_typeof({}) IN ('float8', 'int8', 'int4', 'numeric')", cell),
            Dialect::Sqlite => sql!("typeof({}) IN ('real', 'integer')", cell),
            Dialect::Spark => sql!("typeof({}) IN ('double', 'bigint', 'int')", cell),
        }
    }

    /// Whether a cell is of any type of number.
    pub(super) fn is_number(self, cell: &Sql) -> Sql {
        match self {
            Dialect::Duckdb => sql!("typeof({}) SIMILAR TO '[A-Z]*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*'", cell),
            Dialect::Postgres => {
                sql!("pg_typeof({}) IN ('float8', 'float4', 'int8', 'int4', 'int2', 'numeric')", cell)
            }
            Dialect::Sqlite => self.is_plain_number(cell),
            Dialect::Spark => sql!("typeof({}) RLIKE '^([a-z]*int|float|double|decimal.*)$'", cell),
        }
    }

    /// Whether a cell is of the engine's type for bools, and if so its value. SQLite has no such type.
    pub(super) fn plain_bool(self, cell: &Sql) -> Option<(Sql, Sql)> {
        match self {
            Dialect::Duckdb | Dialect::Spark => {
                Some((sql!("lower(typeof({})) = 'boolean'", cell), sql!("CAST({} AS BOOLEAN)", cell)))
            }
            // A cast to a boolean would be refused for some other types, even where it is never reached.
            Dialect::Postgres => {
                Some((sql!("pg_typeof({}) = pg_typeof(TRUE)", cell), sql!("{} = 'true'", self.as_text(cell))))
            }
            Dialect::Sqlite => None,
        }
    }

    /// In these engines NaN is above infinity, or is NULL.
    pub(super) fn is_finite(self, number: impl ToSql) -> Sql {
        match self {
            Dialect::Duckdb => sql!("isfinite({})", number),
            Dialect::Postgres => sql!("abs({}) < 'Infinity'", number),
            Dialect::Sqlite => sql!("abs({}) < 9e999", number),
            Dialect::Spark => sql!("abs({}) < double('inf')", number),
        }
    }

    pub(super) fn is_infinite(self, number: impl ToSql) -> Sql {
        match self {
            Dialect::Duckdb => sql!("isinf({})", number),
            Dialect::Postgres => sql!("abs({}) = 'Infinity'", number),
            Dialect::Sqlite => sql!("abs({}) = 9e999", number),
            Dialect::Spark => sql!("abs({}) = double('inf')", number),
        }
    }

    /// Stops the query. PostgreSQL and SQLite have no function for that, but quote a text that they cannot parse.
    pub(super) fn fail(self, message: Sql, postgres_type: &str) -> Sql {
        match self {
            Dialect::Duckdb => sql!("error({})", message),
            Dialect::Postgres => sql!("CAST(CAST({} AS integer) AS {})", message, postgres_type),
            Dialect::Sqlite => sql!("json_extract('0', {})", message),
            Dialect::Spark => sql!("raise_error({})", message),
        }
    }
}

fn without_nul(text: &str) -> Result<&str, ExportError> {
    if text.contains('\0') { Err(ExportError::Nul(text.to_owned())) } else { Ok(text) }
}
