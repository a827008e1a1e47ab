//! What an editor shows of a theory without changing it: a word's definition, the outline and the colours.

use super::index::{Index, Mention};
use super::{Document, Sort, indent, vocabulary};
use crate::diagnostic::{Source, Span};
use crate::syntax::ast::{Name, Statement, StatementKind, Type, TypeKind};
use crate::syntax::{TokenKind, quoting};

const MOST_DEFINITIONS: usize = 8;

/// In bytes.
const LONGEST_DEFINITION: usize = 600;

/// The word at the cursor, and something about it, in Markdown or as plain text.
pub fn hover(document: &Document, cursor: u32, as_markdown: bool) -> Option<(Span, String)> {
    let code_block = |text: &str| if as_markdown { fenced(text) } else { format!("{text}\n") };
    let (source, index) = (document.source(), document.index());
    let Some(mention) = index.at(cursor) else {
        let token = index.tokens.get(index.tokens.partition_point(|token| token.span.end <= cursor))?;
        let term = vocabulary::find(source.slice(token.span)).filter(|_| token.span.start <= cursor)?;
        return Some((token.span, format!("{}\n{}", code_block(term.example), term.meaning)));
    };
    let (definitions, uses): (Vec<_>, Vec<_>) = index.alike(cursor).partition(|mention| mention.defines);
    let mut lines: Vec<_> =
        definitions.iter().take(MOST_DEFINITIONS).map(|&it| definition(source, index, it)).collect();
    if definitions.len() > MOST_DEFINITIONS {
        lines.push(format!("# ... and {} more", definitions.len() - MOST_DEFINITIONS));
    }
    let what = match index.word(mention).sort {
        Some(Sort::Input) => "An input",
        Some(Sort::Output) => "The output",
        Some(Sort::Predicate) => "A predicate",
        Some(Sort::Formula) => "A named number",
        Some(_) => "A value",
        None => "A name from a statement that has a mistake",
    };
    let used = match uses.len() {
        0 => String::new(),
        1 => ", used once".to_owned(),
        times => format!(", used {times} times"),
    };
    Some((mention.span, format!("{}\n{what}{used}.", code_block(&lines.join("\n")))))
}

/// A statement that defines a word, under the comments that stand directly above it.
fn definition(source: &Source, index: &Index, mention: Mention) -> String {
    let span = index.statement_at(mention.span.start).map_or(mention.span, |statement| statement.span);
    let before = &index.tokens[..index.tokens.partition_point(|token| token.span.start < span.start)];
    let above = before.iter().rev().zip(1..).take_while(|(token, distance)| {
        let starts_line = indent(source, token.span).is_some();
        token.kind == TokenKind::Comment && starts_line && source.line(token.span) + distance == source.line(span)
    });
    let comments = above.last().map_or("", |(first, _)| source.slice(first.span.to(span.before())));
    let word = index.word(mention);
    let statement = match (word.sort, word.kind) {
        (Some(Sort::Input), Some(kind)) => format!("input {}: {}.", quoting::name(&word.text), source.slice(kind)),
        _ => source.slice(span).to_owned(),
    };
    let kept = &statement[..statement.floor_char_boundary(LONGEST_DEFINITION)];
    format!("{comments}{kept}{}", if kept.len() < statement.len() { " ..." } else { "" })
}

/// The fence is longer than any run of backticks in the text, which so cannot end it.
fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}rules\n{text}\n{fence}")
}

pub struct Heading {
    pub name: String,
    pub detail: String,
    pub sort: Sort,
    /// The name, and all that it heads.
    pub span: Span,
    pub whole: Span,
    pub children: Vec<Heading>,
}

impl Heading {
    fn new(name: String, detail: String, sort: Sort, span: Span, whole: Span) -> Heading {
        Heading { name, detail, sort, span, whole: whole.to(span), children: Vec::new() }
    }
}

/// A heading for each input, class, `let`, rule and test.
pub fn outline(document: &Document) -> Vec<Heading> {
    document.index().ast.statements.iter().flat_map(|statement| headings(document, statement)).collect()
}

fn headings(document: &Document, Statement { kind, span: whole }: &Statement) -> Vec<Heading> {
    let source = document.source();
    let named = |name: &Name, detail, sort| {
        Heading::new(quoting::name(&name.text), source.excerpt(detail), sort, name.span, *whole)
    };
    match kind {
        StatementKind::Input { names, kind } => names.iter().map(|name| named(name, kind.span, Sort::Input)).collect(),
        StatementKind::Output { name, kind: Type { kind, span }, .. } => {
            let classes = if let TypeKind::Category { values, .. } = kind { &values[..] } else { &[] };
            let children = (classes.iter().filter_map(|spellings| spellings.first()))
                .map(|it| Heading::new(quoting::value(&it.text), String::new(), Sort::Value, it.span, it.span));
            vec![Heading { children: children.collect(), ..named(name, *span, Sort::Output) }]
        }
        StatementKind::Let { name, definition } => vec![named(name, definition.span, Sort::Formula)],
        StatementKind::Rule(rule) => {
            let mut heading = named(&rule.consequent, rule.body.span, Sort::Predicate);
            heading.name.insert_str(0, if rule.negation.is_some() { "not " } else { "" });
            heading.name.extend(rule.class.as_ref().map(|class| format!(" = {}", quoting::value(&class.text))));
            vec![heading]
        }
        StatementKind::Test { name, expectation, .. } => {
            let name = format!("test {}", quoting::string(name));
            vec![Heading::new(name, source.excerpt(expectation.span), Sort::String, *whole, *whole)]
        }
        StatementKind::Broken(broken) => {
            let first = broken.defines.iter().filter(|name| !name.text.trim().is_empty()).take(1);
            let sort = |name: &Name| document.index().name(&name.text).and_then(|word| word.sort);
            first.map(|name| named(name, *whole, sort(name).unwrap_or(Sort::Predicate))).collect()
        }
    }
}

pub struct Colour {
    /// Within one line.
    pub span: Span,
    pub sort: Sort,
    pub defines: bool,
}

/// In the order of the text. A name that nothing defines has none, so a slip shows at once.
pub fn colours(document: &Document) -> Vec<Colour> {
    let (source, index) = (document.source(), document.index());
    let mut colours = Vec::new();
    for token in &index.tokens {
        let mention = index.at(token.span.start).filter(|mention| token.span.end <= mention.span.end);
        let term = || vocabulary::find(source.slice(token.span)).map(|term| term.sort);
        let sort = match token.kind {
            TokenKind::Comment | TokenKind::ForeignComment => Some(Sort::Comment),
            _ if let Some(mention) = mention => index.word(mention).sort.or_else(term).or(Some(Sort::Predicate)),
            TokenKind::Word => term(),
            TokenKind::String | TokenKind::ForeignString | TokenKind::Unclosed => Some(Sort::String),
            TokenKind::Number => Some(Sort::Number),
            TokenKind::Symbol if !matches!(source.slice(token.span), "," | ":") => Some(Sort::Operator),
            _ => None,
        };
        let Some(sort) = sort else { continue };
        let mut start = token.span.start as usize;
        for line in source.slice(token.span).split_inclusive(['\r', '\n']) {
            let (span, defines) = (start..start + line.trim_end().len(), mention.is_some_and(|it| it.defines));
            colours.extend((!span.is_empty()).then(|| Colour { span: span.into(), sort, defines }));
            start += line.len();
        }
    }
    colours
}
