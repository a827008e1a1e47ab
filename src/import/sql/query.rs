//! Finds the `CASE` in a query, and what each name in it means.

use sqlparser::ast::{
    Expr, Ident, Query, SelectItem, SetExpr, Spanned, Statement, TableAlias, TableFactor, WildcardAdditionalOptions,
};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::expressions::Scope;
use super::{SYNTAX_HELP, position};
use crate::import::error::{Outcome, quoted, refuse};
use crate::import::expression::{Expression, Form};

pub enum Parsed {
    Bare(Box<SelectItem>),
    Statement(Box<Statement>),
}

pub struct Answer {
    pub name: Option<String>,
    pub case: Expression,
    pub comments: Vec<String>,
}

pub fn parse(parser: &mut Parser) -> Result<Parsed, ParserError> {
    let is_statement = [Keyword::SELECT, Keyword::WITH, Keyword::CREATE].iter().any(|&word| parser.peek_keyword(word));
    let parsed = match is_statement {
        true => Parsed::Statement(Box::new(parser.parse_statement()?)),
        false => Parsed::Bare(Box::new(parser.parse_select_item()?)),
    };
    while parser.consume_token(&Token::SemiColon) {}
    match parser.peek_token() {
        last if last.token == Token::EOF => Ok(parsed),
        more => parser.expected("nothing more", more),
    }
}

pub fn answer(parsed: &Parsed, label: Option<&str>) -> Outcome<Answer> {
    let mut reader = QueryReader::default();
    let columns = match parsed {
        Parsed::Bare(item) => reader.project([&**item], Scope::default())?,
        Parsed::Statement(statement) => match &**statement {
            Statement::Query(query) => reader.query(query)?,
            Statement::CreateView(view) if view.columns.is_empty() => reader.query(&view.query)?,
            Statement::CreateTable(table) if let Some(query) = &table.query => reader.query(query)?,
            _ => return refuse(None, "this statement is not a query", SYNTAX_HELP),
        },
    };
    let is_labelled = |column: &&Selected| column.name().zip(label).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
    let cases: Vec<&Selected> = columns.iter().filter(|column| column.is_case()).collect();
    let chosen = match (&cases[..], cases.iter().copied().find(is_labelled)) {
        (_, Some(chosen)) | (&[chosen], None) => chosen,
        ([], None) => return refuse(None, "no column of this SQL is a `CASE`", SYNTAX_HELP),
        (several, None) => {
            let names = several.iter().map(|case| case.name().map_or("one with no name".to_owned(), quoted));
            let message = format!("the query has several `CASE`s: {}", Vec::from_iter(names).join(", "));
            return refuse(None, message, "a theory has one output: give {label} the name that follows its `AS`");
        }
    };
    let comments = reader.filters.iter().map(|filter| format!("The theory also answers rows that fail {filter}."));
    Ok(Answer { name: chosen.name().map(str::to_owned), case: chosen.convert()?, comments: comments.collect() })
}

/// A column of a query's result. It is converted only if it is used, so the others may hold anything.
#[derive(Clone)]
pub struct Selected<'a> {
    alias: Option<&'a Ident>,
    expression: &'a Expr,
    scope: Scope<'a>,
}

impl Selected<'_> {
    pub fn name(&self) -> Option<&str> {
        self.alias.map(|alias| alias.value.as_str())
    }

    pub fn convert(&self) -> Outcome<Expression> {
        self.scope.convert(self.expression)
    }

    fn is_case(&self) -> bool {
        let mut inner = self.expression;
        while let Expr::Nested(nested) = inner {
            inner = nested;
        }
        matches!(inner, Expr::Case { .. })
            || self.convert().is_ok_and(|it| matches!(*it.unnamed().form, Form::Case(..)))
    }
}

#[derive(Default)]
struct QueryReader<'a> {
    /// The named subqueries of `WITH`.
    views: Vec<(&'a str, Vec<Selected<'a>>)>,
    filters: Vec<String>,
}

/// Each costs a few frames of the stack.
const MAX_COLUMNS: usize = 5000;

impl<'a> QueryReader<'a> {
    fn query(&mut self, query: &'a Query) -> Outcome<Vec<Selected<'a>>> {
        for view in query.with.iter().flat_map(|with| &with.cte_tables) {
            refuse_renaming(Some(&view.alias))?;
            let columns = self.query(&view.query)?;
            self.views.push((&view.alias.name.value, columns));
        }
        let select = match &*query.body {
            SetExpr::Select(select) if query.pipe_operators.is_empty() => select,
            SetExpr::Query(inner) => return self.query(inner),
            other => return refuse(position(other.span().start), "this is not a single `SELECT`", SYNTAX_HELP),
        };
        let mut computed = Vec::new();
        for from in &select.from {
            for relation in std::iter::once(&from.relation).chain(from.joins.iter().map(|join| &join.relation)) {
                computed.extend(self.relation(relation)?);
            }
            // An outer join makes a computed column NULL, whatever it was computed from.
            if let (Some(join), [_, ..]) = (from.joins.first(), &computed[..]) {
                let help = "save the joined rows as the data, and give only the `CASE`";
                return refuse(
                    position(join.relation.span().start),
                    "this joins a subquery that computes columns",
                    help,
                );
            }
        }
        self.filters.extend(select.selection.iter().map(|filter| quoted(format_args!("WHERE {filter}"))));
        self.project(&select.projection, Scope::new(computed))
    }

    /// The columns that it computes. Any other name is a column of the data.
    fn relation(&mut self, relation: &'a TableFactor) -> Outcome<Vec<Selected<'a>>> {
        match relation {
            TableFactor::Table { name, alias, .. } => {
                refuse_renaming(alias.as_ref())?;
                let name = name.0.first().and_then(|part| part.as_ident()).filter(|_| name.0.len() == 1);
                let view = self.views.iter().rfind(|view| name.is_some_and(|it| it.value.eq_ignore_ascii_case(view.0)));
                Ok(view.map(|view| view.1.clone()).unwrap_or_default())
            }
            TableFactor::Derived { subquery, alias, .. } => refuse_renaming(alias.as_ref()).and(self.query(subquery)),
            _ => refuse(position(relation.span().start), format!("{} is not a table", quoted(relation)), SYNTAX_HELP),
        }
    }

    fn project(&self, items: impl IntoIterator<Item = &'a SelectItem>, scope: Scope<'a>) -> Outcome<Vec<Selected<'a>>> {
        let (mut columns, mut scope) = (Vec::new(), scope);
        for item in items {
            match item {
                SelectItem::ExprWithAlias { expr: expression, alias } => {
                    let column = Selected { alias: Some(alias), expression, scope: scope.clone() };
                    scope = scope.beside(column.clone());
                    columns.push(column);
                }
                SelectItem::UnnamedExpr(Expr::Identifier(name)) => columns.extend(scope.computed(name).cloned()),
                SelectItem::UnnamedExpr(Expr::CompoundIdentifier(path)) => {
                    columns.extend(path.last().and_then(|name| scope.computed(name)).cloned());
                }
                SelectItem::UnnamedExpr(expression) => {
                    columns.push(Selected { alias: None, expression, scope: scope.clone() });
                }
                SelectItem::Wildcard(options) | SelectItem::QualifiedWildcard(_, options)
                    if matches!(options, WildcardAdditionalOptions { opt_replace: None, opt_rename: None, .. }) =>
                {
                    columns.extend(scope.all_computed().iter().cloned());
                }
                _ => {
                    let message = format!("{} cannot be translated", quoted(item));
                    return refuse(position(item.span().start), message, "name each column with `AS`");
                }
            }
            if columns.len() > MAX_COLUMNS {
                return refuse(None, format!("the query has over {MAX_COLUMNS} columns"), SYNTAX_HELP);
            }
        }
        Ok(columns)
    }
}

fn refuse_renaming(alias: Option<&TableAlias>) -> Outcome<()> {
    match alias.and_then(|alias| alias.columns.first()) {
        Some(first) => {
            refuse(position(first.name.span.start), "this renames columns by position", "name each with `AS`")
        }
        None => Ok(()),
    }
}
