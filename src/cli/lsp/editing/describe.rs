//! What an editor shows of a theory without changing it: a word's definition, the outline and the colours.

use super::{Document, Sort, indent, vocabulary};
use crate::theory::diagnostic::Span;
use crate::theory::syntax::ast::{Branch, Name, Statement, StatementKind, TypeKind, TypeName};
use crate::theory::syntax::{TokenKind, quoting};
use crate::theory::{Reference, SymbolKind};

const MAX_DEFINITIONS: usize = 8;

/// In bytes.
const LONGEST_DEFINITION: usize = 600;

/// The word at the cursor, and something about it, in Markdown or as plain text.
pub fn hover(document: &Document, cursor: u32, as_markdown: bool) -> Option<(Span, String)> {
    let code_block = |text: &str| if as_markdown { fenced(text) } else { format!("{text}\n") };
    let (source, symbols) = (document.source(), document.symbols());
    let Some(reference) = symbols.at(cursor) else {
        let token = document.tokens().get(document.tokens().partition_point(|token| token.span.end <= cursor))?;
        let term = vocabulary::find(source.slice(token.span)).filter(|_| token.span.start <= cursor)?;
        return Some((token.span, format!("{}\n{}", code_block(term.example), term.meaning)));
    };
    let (definitions, uses): (Vec<_>, Vec<_>) = symbols.references_at(cursor).partition(|reference| reference.defines);
    let mut lines: Vec<_> = definitions.iter().take(MAX_DEFINITIONS).map(|&it| definition(document, it)).collect();
    if definitions.len() > MAX_DEFINITIONS {
        lines.push(format!("# ... and {} more", definitions.len() - MAX_DEFINITIONS));
    }
    let what = match symbols.kind(reference.symbol) {
        SymbolKind::Input => "An input",
        SymbolKind::Output => "The output",
        SymbolKind::Predicate => "A predicate",
        SymbolKind::Formula => "A named number",
        SymbolKind::Set => "A named set",
        SymbolKind::Value => "A value",
        SymbolKind::Unknown => "A name from a statement that has a mistake",
    };
    let used = match uses.len() {
        0 => String::new(),
        1 => ", used once".to_owned(),
        times => format!(", used {times} times"),
    };
    Some((reference.span, format!("{}\n{what}{used}.", code_block(&lines.join("\n")))))
}

/// A statement that defines a word, under the comments that stand directly above it.
fn definition(document: &Document, Reference { span, symbol, .. }: Reference) -> String {
    let (source, symbols) = (document.source(), document.symbols());
    let span = document.statements_to(span.start).last().map_or(span, |statement| statement.span);
    let above = document.tokens_before(span.start).iter().rev().zip(1..).take_while(|(token, distance)| {
        let starts_line = indent(source, token.span).is_some();
        token.kind == TokenKind::Comment && starts_line && source.line(token.span) + distance == source.line(span)
    });
    let comments = above.last().map_or("", |(first, _)| source.slice(first.span.to(span.before())));
    let statement = match (symbols.kind(symbol), symbols.declared_type(symbol)) {
        (SymbolKind::Input, Some(kind)) => {
            let constraints = match document.statements_to(kind.start).last().map(|statement| &statement.kind) {
                Some(StatementKind::Input { constraints, .. }) => &constraints[..],
                _ => &[],
            };
            let words: String = constraints.iter().flat_map(|(constraint, _)| [" ", constraint.word()]).collect();
            format!("input {}: {}{words}.", quoting::name(symbols.text(symbol)), source.slice(kind))
        }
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

/// A heading for each input, class, `let`, rule, goal and test.
pub fn outline(document: &Document) -> Vec<Heading> {
    document.statements().iter().flat_map(|statement| headings(document, statement)).collect()
}

fn headings(document: &Document, Statement { kind, span: whole }: &Statement) -> Vec<Heading> {
    let source = document.source();
    let named = |name: &Name, detail, sort| {
        Heading::new(quoting::name(&name.text), source.excerpt(detail), Sort::Symbol(sort), name.span, *whole)
    };
    match kind {
        StatementKind::Input { names, kind, .. } => {
            names.iter().map(|name| named(name, kind.span, SymbolKind::Input)).collect()
        }
        StatementKind::Output { name, kind: TypeName { kind, span, .. }, .. } => {
            let classes = if let TypeKind::Category { values, .. } = kind { &values[..] } else { &[] };
            let children = (classes.iter().filter_map(|spellings| spellings.first())).map(|it| {
                Heading::new(quoting::value(&it.text), String::new(), Sort::Symbol(SymbolKind::Value), it.span, it.span)
            });
            vec![Heading { children: children.collect(), ..named(name, *span, SymbolKind::Output) }]
        }
        StatementKind::Let { name, definition } => vec![named(name, definition.span, SymbolKind::Formula)],
        StatementKind::Set { name, members } => {
            vec![named(name, members[0].span.to(members[members.len() - 1].span), SymbolKind::Set)]
        }
        StatementKind::DecisionList(list) => {
            let children = list.branches.iter().map(|Branch { condition, class, span, .. }| {
                let detail = condition.as_ref().map_or("else".to_owned(), |condition| source.excerpt(condition.span));
                Heading::new(quoting::value(&class.text), detail, Sort::Symbol(SymbolKind::Value), class.span, *span)
            });
            vec![Heading {
                children: children.collect(),
                ..named(&list.output, list.branches[0].span, SymbolKind::Predicate)
            }]
        }
        StatementKind::Rule(rule) => {
            let mut heading = named(&rule.consequent, rule.body.span, SymbolKind::Predicate);
            heading.name.insert_str(0, if rule.negation.is_some() { "not " } else { "" });
            heading.name.extend(rule.class.as_ref().map(|class| format!(" = {}", quoting::value(&class.text))));
            vec![heading]
        }
        StatementKind::Test { name, expectation, .. } => {
            let name = format!("test {}", quoting::string(name));
            vec![Heading::new(name, source.excerpt(expectation.span), Sort::String, *whole, *whole)]
        }
        StatementKind::Goal(goal) => {
            let span = goal.kind.span.to(goal.class.span);
            let (name, detail) = (source.excerpt(span), source.excerpt(goal.operator.to(goal.amount.span)));
            vec![Heading::new(format!("goal {name}"), detail, Sort::Keyword, span, *whole)]
        }
        StatementKind::Broken { defines, .. } => {
            let first = defines.iter().filter(|name| !name.text.trim().is_empty()).take(1);
            let sort = |name: &Name| document.symbols().find(&name.text).map(|it| document.symbols().kind(it));
            first.map(|name| named(name, *whole, sort(name).unwrap_or(SymbolKind::Unknown))).collect()
        }
    }
}

pub struct ColouredSpan {
    /// Within one line.
    pub span: Span,
    pub sort: Sort,
    pub defines: bool,
}

/// In the order of the text. A name that nothing defines has none, so a slip shows at once.
pub fn colours(document: &Document) -> Vec<ColouredSpan> {
    let (source, symbols) = (document.source(), document.symbols());
    let mut colours = Vec::new();
    for token in document.tokens() {
        let reference = symbols.at(token.span.start).filter(|reference| token.span.end <= reference.span.end);
        let term = || vocabulary::find(source.slice(token.span)).map(|term| term.sort);
        let sort = match token.kind {
            TokenKind::Comment | TokenKind::ForeignComment => Some(Sort::Comment),
            _ if let Some(reference) = reference => match symbols.kind(reference.symbol) {
                SymbolKind::Unknown if let Some(sort) = term() => Some(sort),
                kind => Some(Sort::Symbol(kind)),
            },
            TokenKind::Word => term(),
            TokenKind::String | TokenKind::ForeignString | TokenKind::Unclosed => Some(Sort::String),
            TokenKind::Number => Some(Sort::Number),
            TokenKind::Symbol if !matches!(source.slice(token.span), "," | ":") => Some(Sort::Operator),
            _ => None,
        };
        let Some(sort) = sort else { continue };
        let mut start = token.span.start as usize;
        for line in source.slice(token.span).split_inclusive(['\r', '\n']) {
            let (span, defines) = (start..start + line.trim_end().len(), reference.is_some_and(|it| it.defines));
            colours.extend((!span.is_empty()).then(|| ColouredSpan { span: span.into(), sort, defines }));
            start += line.len();
        }
    }
    colours
}
