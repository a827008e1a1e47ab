//! A theory as one SQL query that gives its answers.
//!
//! `translate` turns the lowering's steps into `expressions`, each a `fragment` of SQL. `layout` stacks those in
//! subqueries, and `print` writes them.

mod dialect;
mod expressions;
mod fragment;
mod guards;
mod inputs;
mod layout;
mod print;
mod text;
mod translate;

use foldhash::HashMap;

pub use self::dialect::Dialect;
use self::fragment::sql;
use self::print::Printer;
use self::translate::SqlTranslator;
use super::ExportError;
use crate::model::Expert;
use crate::theory::lower::Lowering;

/// A filter on the answer is pushed down by writing out all that the answer rests on, which can double at each rule.
const HARMLESS_BLOW_UP: f64 = 20.0;

/// The engine, the table and the columns of a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SqlOptions {
    /// The engine.
    pub dialect: Dialect,
    /// `table` or `schema.table`. A part that holds a full stop stands between double quotes or backticks.
    pub table: String,
    /// Columns of the table to select after the answer.
    pub keep: Vec<String>,
}

impl Default for SqlOptions {
    fn default() -> SqlOptions {
        SqlOptions { dialect: Dialect::default(), table: "data".to_owned(), keep: Vec::new() }
    }
}

/// One query with a row for each of the table's: the theory's answer, or NULL where it has none, then the kept columns.
///
/// ```
/// use kbann::export::{Dialect, SqlOptions, sql};
/// use kbann::theory::Theory;
///
/// let theory = Theory::parse("age.rules", "input age: number. output adult: bool. adult if age >= 18.")?;
/// let options = SqlOptions { dialect: Dialect::Postgres, table: "crm.people".into(), keep: vec!["id".into()] };
/// assert!(sql(&theory.into(), &options)?.contains(r#""age" >= 18 AS "adult""#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn sql(expert: &Expert, options: &SqlOptions) -> Result<String, ExportError> {
    if !expert.is_theory() {
        return Err(ExportError::SqlOfModel);
    }
    let (schema, dialect) = (expert.schema(), options.dialect);
    let table = table_parts(&options.table).ok_or_else(|| ExportError::TableName(options.table.clone()))?;
    let lowering = Lowering::of(expert.theory());
    let mut translator = SqlTranslator::new(expert.theory(), &lowering, dialect);
    let mut answer = translator.answer()?;
    let SqlTranslator { out: mut expressions, inputs, .. } = translator;
    if let Some(barrier) = dialect.filter_barrier().filter(|_| expressions.blow_up(answer) > HARMLESS_BLOW_UP) {
        answer = expressions.atom(sql!("CASE WHEN {} /* keeps filters outside */ THEN {} END", barrier, answer));
    }
    let mut results = vec![(answer, &*schema.output.name)];
    let used = schema.inputs_by_id().filter(|(input, _)| inputs.contains_key(input));
    check_distinct(used.map(|(_, field)| &*field.name), dialect)?;
    for name in &options.keep {
        results.push((expressions.pinned(&format!("{name} kept"), sql!("{}", dialect.reference(&[name])?)), name));
    }
    let layers = layout::layers(&expressions.all, &Vec::from_iter(results.iter().map(|result| result.0)), dialect)?;
    Printer::new(&expressions.all, &layers, dialect).query(&results, &table)
}

fn check_distinct<'a>(names: impl Iterator<Item = &'a str>, dialect: Dialect) -> Result<(), ExportError> {
    let mut by_key = HashMap::default();
    for name in names {
        if let Some(first) = by_key.insert(dialect.name_key(name), name) {
            return Err(ExportError::SameColumn { dialect, first: first.to_owned(), second: name.to_owned() });
        }
    }
    Ok(())
}

/// Cuts a table's name at its full stops, and takes off quotes. Inside them, a doubled quote stands for one.
fn table_parts(name: &str) -> Option<Vec<String>> {
    let (mut parts, mut characters) = (Vec::new(), name.chars().peekable());
    loop {
        let mut part = String::new();
        match characters.next_if(|first| matches!(first, '"' | '`')) {
            Some(quote) => loop {
                match characters.next()? {
                    character if character == quote && characters.next_if_eq(&quote).is_none() => break,
                    character => part.push(character),
                }
            },
            None => part.extend(std::iter::from_fn(|| characters.next_if(|&next| next != '.'))),
        }
        parts.push(Some(part).filter(|part| !part.is_empty())?);
        match characters.next() {
            Some('.') => {}
            other => return other.is_none().then_some(parts),
        }
    }
}
