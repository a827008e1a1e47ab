//! Reads SQL: `query` finds the `CASE`, and `expressions` and `functions` convert it.

mod expressions;
mod functions;
mod query;

use sqlparser::dialect::{Dialect, GenericDialect, MsSqlDialect};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer, Whitespace};

use super::error::{Outcome, Position, quoted, refuse};
use super::expression::{Branch, Expression, Form, MAX_SIZE, Rules, too_large};

/// A chain of operators is parsed into a tree as deep as it is long, so these bound the stack.
const MAX_TOKENS: usize = 500_000;
const MAX_OPERATORS: usize = 20_000;

/// Brackets and `CASE`s that are open at once.
const MAX_NESTING: usize = 100;

/// Whether a file of no known extension is SQL.
pub fn is_sql(text: &str) -> bool {
    let tokens = Tokenizer::new(&GenericDialect, text).tokenize().unwrap_or_default();
    let has = |keyword| tokens.iter().any(|token| matches!(token, Token::Word(word) if word.keyword == keyword));
    has(Keyword::SELECT) && has(Keyword::FROM) || has(Keyword::CASE) && has(Keyword::WHEN) && has(Keyword::THEN)
}

/// `label` chooses among the `CASE`s of a query.
pub fn read(text: &str, label: Option<&str>) -> Outcome<Rules> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    let mut dialect: &dyn Dialect = &GenericDialect;
    let mut tokens = tokenize(&text, dialect)?;
    if tokens.iter().any(|token| token.token == Token::LBracket) {
        dialect = &MsSqlDialect {};
        tokens = tokenize(&text, dialect)?;
    }
    let mut parser = Parser::new(dialect).with_recursion_limit(MAX_NESTING).with_tokens_with_locations(tokens.clone());
    let parsed = query::parse(&mut parser)
        .or_else(|error| syntax_error(within_case(parser, &tokens).unwrap_or(error), &tokens))?;
    let query::Answer { name, case, comments } = query::answer(&parsed, label)?;
    let mut rules = Rules { output: name, branches: Vec::new(), comments };
    flatten(&case, &mut Vec::new(), &mut rules.branches)?;
    keep_comments(&tokens, case.unnamed().position, &mut rules);
    Ok(rules)
}

fn position(location: Location) -> Position {
    Position::Text { line: location.line.max(1) as usize, column: location.column.max(1) as usize }
}

fn is_code(token: &&TokenWithSpan) -> bool {
    !matches!(token.token, Token::Whitespace(_))
}

fn tokenize(text: &str, dialect: &dyn Dialect) -> Outcome<Vec<TokenWithSpan>> {
    let tokens = (Tokenizer::new(dialect, text).tokenize_with_location())
        .or_else(|error| refuse(position(error.location), error.message.to_lowercase(), SYNTAX_HELP))?;
    let code = || tokens.iter().filter(is_code);
    let is_operator = |token: &&TokenWithSpan| match &token.token {
        Token::Word(word) => word.keyword != Keyword::NoKeyword,
        other => !matches!(other, Token::Comma | Token::Number(..) | Token::SingleQuotedString(_)),
    };
    if let Some(last) = code().nth(MAX_TOKENS).or_else(|| code().filter(is_operator).nth(MAX_OPERATORS)) {
        return too_large(position(last.span.start));
    } else if let Some(curly) = code().find(|token| matches!(token.token, Token::Char('‘' | '’' | '“' | '”'))) {
        let help = "put text between straight quotes, as in 'NV'";
        return refuse(position(curly.span.start), "SQL has no curly quotes", help);
    } else if code().next().is_none() {
        return refuse(None, "there is no SQL in this file", SYNTAX_HELP);
    }
    Ok(tokens)
}

const SYNTAX_HELP: &str = "give one `CASE WHEN ... THEN ... ELSE ... END`, bare or in a `SELECT`";

/// The parser takes a broken `CASE` for a column of that name, and fails later. This is why the innermost one broke.
fn within_case(mut parser: Parser, tokens: &[TokenWithSpan]) -> Option<ParserError> {
    let is_case = |&index: &usize| matches!(&tokens[index].token, Token::Word(word) if word.keyword == Keyword::CASE);
    while parser.next_token().token != Token::EOF {}
    (0..tokens.len()).rev().filter(is_case).find_map(|index| {
        while parser.index() > index {
            parser.prev_token();
        }
        parser.advance_token();
        parser.parse_case_expr().err()
    })
}

/// The parser gives the place only within its message, and none for the end of the text.
fn syntax_error<T>(error: ParserError, tokens: &[TokenWithSpan]) -> Outcome<T> {
    let (ParserError::TokenizerError(text) | ParserError::ParserError(text)) = error else {
        return too_large(position(tokens[0].span.start));
    };
    let located = text.rsplit_once(" at Line: ").and_then(|(message, place)| {
        let (line, column) = place.split_once(", Column: ")?;
        Some((message, Location::new(line.parse().ok()?, column.parse().ok()?)))
    });
    let end = tokens.iter().rfind(is_code).map_or(Location::empty(), |last| last.span.end);
    let (message, location) = located.unwrap_or((&text, end));
    let message = match message.strip_prefix("Expected: ").and_then(|rest| rest.split_once(", found: ")) {
        Some((expected, "EOF")) => format!("expected {expected}, and the SQL ends here"),
        Some((expected, found)) => format!("expected {expected}, and found {}", quoted(found)),
        None => message.to_owned(),
    };
    refuse(position(location), message, SYNTAX_HELP)
}

/// A `CASE` in a `THEN` or an `ELSE` gives more branches, under the conditions that lead to it.
fn flatten(result: &Expression, conditions: &mut Vec<Expression>, branches: &mut Vec<Branch>) -> Outcome<()> {
    let answer = result.unnamed();
    match &*answer.form {
        Form::Case(cases, otherwise) => {
            for [condition, result] in cases {
                conditions.push(condition.clone());
                flatten(result, conditions, branches)?;
                conditions.pop();
            }
            return flatten(otherwise, conditions, branches);
        }
        Form::Null | Form::Truth(_) | Form::Number(_) | Form::Text(_) => {}
        form if form.is_condition() => {
            let help = "write `CASE WHEN` it `THEN TRUE ELSE FALSE END`";
            return refuse(answer.position, "this answer is a condition, and a theory's classes are constants", help);
        }
        _ => {
            let help = "give each `THEN` and `ELSE` a text in single quotes, a number, TRUE, FALSE or NULL";
            return refuse(answer.position, "this answer is computed, and a theory's classes are constants", help);
        }
    }
    if branches.len() * conditions.len() > MAX_SIZE {
        return too_large(answer.position);
    }
    let (conditions, answer) = (conditions.clone(), answer.clone());
    branches.push(Branch { conditions, answer, name: None, because: None, comments: Vec::new() });
    Ok(())
}

/// A comment goes with the answer on its line, or else with the next, or before the `CASE` with the whole.
fn keep_comments(tokens: &[TokenWithSpan], start: Position, rules: &mut Rules) {
    for token in tokens {
        let Token::Whitespace(Whitespace::SingleLineComment { comment, .. } | Whitespace::MultiLineComment(comment)) =
            &token.token
        else {
            continue;
        };
        let line_start = position(Location { column: 1, ..token.span.start });
        let next = rules.branches.iter_mut().find(|branch| branch.answer.position >= line_start);
        let comments = match next.filter(|_| position(token.span.start) > start) {
            Some(branch) => &mut branch.comments,
            None => &mut rules.comments,
        };
        let lines = comment.lines().map(|line| line.trim_matches([' ', '\t', '*', '-']));
        comments.extend(lines.filter(|line| !line.is_empty()).map(str::to_owned));
    }
}
