//! Fragments of SQL, in which operands and places to break a line stay apart from the text.

use std::fmt::Display;

// SQL ranks its operators as a theory does.
pub(super) use crate::theory::print::Binding;

/// Fills a template as `format!` does, with `{}` or `{0}` for anything [`ToSql`]. A `\n` in it is a [`SqlPart::Break`].
macro_rules! sql {
    ($template:literal $(, $argument:expr)* $(,)?) => {{
        // This has the compiler check the template against its arguments.
        let _ = format_args!(concat!($template) $(, stringify!($argument))*);
        $crate::export::sql::fragment::Sql::fill($template, &[$(&$argument),*])
    }};
}
pub(super) use sql;

/// An expression by its index, and how tightly it must bind to stand without brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Operand {
    pub index: usize,
    pub needed: Binding,
}

impl Operand {
    pub fn binding(self, needed: Binding) -> Operand {
        Operand { needed, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum SqlPart {
    Text(String),
    /// A space, or a new line if the expression does not fit on one.
    Break,
    Operand(Operand),
}

/// No text is empty or follows another, so fragments that print alike are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Sql {
    pub parts: Vec<SqlPart>,
}

/// Text, which is never read as a template, an operand, or a fragment.
pub(super) trait ToSql {
    fn append_to(&self, sql: &mut Sql);
}

impl<T: Display> ToSql for T {
    fn append_to(&self, sql: &mut Sql) {
        match (sql.parts.last_mut(), self.to_string()) {
            (Some(SqlPart::Text(last)), text) => last.push_str(&text),
            (_, text) => sql.parts.extend((!text.is_empty()).then_some(SqlPart::Text(text))),
        }
    }
}

impl ToSql for Operand {
    fn append_to(&self, sql: &mut Sql) {
        sql.parts.push(SqlPart::Operand(*self));
    }
}

impl ToSql for Sql {
    fn append_to(&self, sql: &mut Sql) {
        for part in &self.parts {
            if let SqlPart::Text(text) = part { text.append_to(sql) } else { sql.parts.push(part.clone()) }
        }
    }
}

impl ToSql for &Sql {
    fn append_to(&self, sql: &mut Sql) {
        (*self).append_to(sql);
    }
}

impl Sql {
    pub fn fill(template: &'static str, arguments: &[&dyn ToSql]) -> Sql {
        let (mut sql, mut rest, mut next) = (Sql::default(), template, arguments.iter());
        while let Some((text, after)) = rest.find(['{', '\n']).map(|end| rest.split_at(end)) {
            text.append_to(&mut sql);
            rest = &after[1..];
            if after.starts_with('\n') {
                sql.parts.push(SqlPart::Break);
            } else if let Some((index, after)) = rest.split_once('}') {
                let argument = index.parse().map_or_else(|_| next.next(), |index: usize| arguments.get(index));
                argument.expect("a template has an argument for each of its gaps").append_to(&mut sql);
                rest = after;
            }
        }
        rest.append_to(&mut sql);
        sql
    }

    pub fn join(members: impl IntoIterator<Item = impl ToSql>, separator: Sql) -> Sql {
        let mut sql = Sql::default();
        for (index, member) in members.into_iter().enumerate() {
            if index > 0 {
                separator.append_to(&mut sql);
            }
            member.append_to(&mut sql);
        }
        sql
    }
}

/// Clauses that each start with `WHEN` or `ELSE`.
pub(super) fn case(clauses: impl IntoIterator<Item = Sql>) -> Sql {
    match Vec::from_iter(clauses) {
        only if only.len() == 1 => sql!("CASE {} END", only[0]),
        clauses => sql!("CASE\n{} END", Sql::join(clauses, sql!("\n"))),
    }
}

/// A test for one literal or more.
pub(super) fn among(subject: impl ToSql, literals: &[String]) -> Sql {
    if let [only] = literals {
        sql!("{} = {}", subject, only)
    } else {
        sql!("{} IN ({})", subject, literals.join(", "))
    }
}
