//! The formatter: one layout for every theory, with its comments, its brackets and its spelling of numbers kept.
//!
//! A statement that is too long breaks at its loosest operators first, then within each part in the same way.

use super::ast::{Statement, StatementKind};
use super::recover::{self, Piece};
use super::{Token, TokenKind, build, parse, scan};
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Source, Span, with_line_feeds};

/// In characters.
const WIDTH: usize = 100;
const INDENT: usize = 4;

/// The text laid out afresh, or the mistakes that stop it from being parsed. Names and types need not be right.
pub fn format(source: &Source) -> Result<String, Vec<Diagnostic>> {
    let (ast, mut diagnostics) = parse(source);
    diagnostics.retain(Diagnostic::is_error);
    if !diagnostics.is_empty() {
        return Err(diagnostics);
    }
    let tokens = scan(source.text());
    let mut page = Page::default();
    let mut statements = ast.statements.iter();
    let (mut rest, mut end) = (&tokens[..], 0);
    while let [first, ..] = rest {
        let line_breaks =
            with_line_feeds(source.slice(Span { start: end, end: first.span.start })).matches('\n').count();
        let is_comment = first.kind == TokenKind::Comment;
        let is_trailing = is_comment && line_breaks == 0 && !page.ends_in_comment;
        if !page.text.is_empty() && is_trailing {
            page.write(" ");
        } else if !page.text.is_empty() {
            (0..line_breaks.clamp(1, 2)).for_each(|_| page.new_line(0));
        }
        let length = if is_comment {
            page.write_comment(source.slice(first.span));
            1
        } else {
            let statement = statements.next().ok_or_else(changed)?;
            let length = rest.partition_point(|token| token.span.end <= statement.span.end);
            page.lay_out(&items(source, &rest[..length], statement), 0);
            length
        };
        end = rest[length - 1].span.end;
        rest = &rest[length..];
    }
    if !page.text.is_empty() {
        page.new_line(0);
    }
    let formatted = Source::new(source.name(), page.text.replace('\n', source.line_break()));
    let (again, mistakes) = parse(&formatted);
    let is_same = !mistakes.iter().any(Diagnostic::is_error)
        && shapes(source, &ast.statements).eq(shapes(&formatted, &again.statements))
        && comments(source, &tokens).eq(comments(&formatted, &scan(formatted.text())));
    if is_same { Ok(formatted.text().to_owned()) } else { Err(changed()) }
}

/// Each statement's tree, without its spans.
fn shapes<'a>(source: &'a Source, statements: &'a [Statement]) -> impl Iterator<Item = Option<StatementKind>> + 'a {
    statements.iter().map(|statement| build::statement(source.slice(statement.span), &|_| Span::default()).ok())
}

fn comments<'a>(source: &'a Source, tokens: &'a [Token]) -> impl Iterator<Item = &'a str> {
    tokens.iter().filter(|token| token.kind == TokenKind::Comment).map(|token| source.slice(token.span).trim_end())
}

fn changed() -> Vec<Diagnostic> {
    let error = DiagnosticCode::Syntax.at(Span::default(), "formatting would change this theory, so it was left alone");
    vec![error.with_help("this is a fault in kbann: please report it, with the theory")]
}

/// Where a line may break, from the first choice to the last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Joint {
    Because,
    Clause,
    Comma,
    Else,
    Then,
    Or,
    And,
    Comparison,
    Sum,
    Product,
}

/// A token, and what may come before it.
struct SpacedToken<'a> {
    piece: Piece<'a>,
    spaced: bool,
    /// With the number of brackets round it.
    joint: Option<(usize, Joint)>,
    /// Each with whether it has a line of its own.
    comments: Vec<(&'a str, bool)>,
}

fn items<'a>(source: &'a Source, tokens: &[Token], statement: &Statement) -> Vec<SpacedToken<'a>> {
    let body = match &statement.kind {
        StatementKind::Rule(rule) => rule.body.span.start,
        StatementKind::Let { definition: body, .. } | StatementKind::Test { expectation: body, .. } => body.span.start,
        StatementKind::DecisionList(list) => list.branches[0].span.start,
        _ => u32::MAX,
    };
    let is_test = matches!(statement.kind, StatementKind::Test { .. });
    let is_list = matches!(statement.kind, StatementKind::DecisionList(_));
    let mut items: Vec<SpacedToken> = Vec::new();
    let mut follows_operand = false;
    let mut comments = Vec::new();
    let (mut depth, mut follows_sign, mut in_square) = (0, false, false);
    for (index, piece) in recover::pieces(source, tokens).into_iter().enumerate() {
        if piece.kind == TokenKind::Comment {
            comments.push((source.slice(piece.span), source.line(piece.span) != source.line(tokens[index - 1].span)));
            continue;
        }
        let (previous, in_body) = (items.last().map(|item| &item.piece), piece.span.start > body);
        let is_infix = in_body && follows_operand;
        let spaced = previous.is_some_and(|previous| {
            let is_suffix = piece.is("[") || piece.is("(") && is_infix && previous.is_name();
            let closes = matches!(piece.kind, TokenKind::Close | TokenKind::Stop) || piece.is(",") || piece.is(":");
            !(closes || is_suffix || follows_sign || in_square || previous.kind == TokenKind::Open)
        });
        let joint = match &*piece.text {
            _ if piece.kind != TokenKind::Close && previous.is_some_and(|previous| previous.is(",")) => {
                Some(Joint::Comma)
            }
            "given" if is_test && items.len() == 2 => Some(Joint::Clause),
            _ if !is_infix => None,
            "because" if is_list => Some(Joint::Then),
            "because" => Some(Joint::Because),
            "else" => Some(Joint::Else),
            "then" => Some(Joint::Then),
            "or" => Some(Joint::Or),
            "and" => Some(Joint::And),
            "=" | "!=" | "<" | "<=" | ">" | ">=" => Some(Joint::Comparison),
            "+" | "-" => Some(Joint::Sum),
            "*" | "/" => Some(Joint::Product),
            _ => None,
        };
        if let Some(last) = items.last_mut() {
            if is_test && piece.span.start == body {
                last.joint = Some((0, Joint::Clause));
            }
            // A line breaks before `and`, so a comment after one moves before it.
            if matches!(last.joint, Some((_, Joint::Or | Joint::And))) {
                last.comments.append(&mut comments);
            }
        }
        let joint = joint.map(|joint| (depth, joint));
        follows_sign = piece.is("-") && !is_infix;
        // After an operand, a word that could be a name is a keyword.
        follows_operand = piece.ends_operand() && !(is_infix && piece.is_name());
        in_square = piece.is("[") || in_square && !piece.is("]");
        depth = depth + usize::from(piece.kind == TokenKind::Open) - usize::from(piece.kind == TokenKind::Close);
        let comments = if piece.is(",") { Vec::new() } else { std::mem::take(&mut comments) };
        items.push(SpacedToken { piece, spaced, joint, comments });
    }
    items
}

#[derive(Default)]
struct Page {
    text: String,
    column: usize,
    ends_in_comment: bool,
}

impl Page {
    fn write(&mut self, text: &str) {
        self.text += text;
        self.column += text.chars().count();
    }

    fn write_comment(&mut self, comment: &str) {
        self.write(comment.trim_end());
        self.ends_in_comment = true;
    }

    fn new_line(&mut self, indent: usize) {
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n(' ', indent));
        (self.column, self.ends_in_comment) = (indent, false);
    }

    /// Whether the items fit on the rest of the line, after a lead of this many spaces.
    fn fits(&self, items: &[SpacedToken], lead: usize) -> bool {
        let mut column = self.column + lead + items[0].piece.text.chars().count();
        column <= WIDTH
            && items[1..].iter().all(|item| {
                column += usize::from(item.spaced) + item.piece.text.chars().count();
                column <= WIDTH && item.comments.is_empty()
            })
    }

    /// Writes what goes before an item: its comments, and a line break or a space.
    fn lead_up_to(&mut self, item: &SpacedToken, breaks: bool, indent: usize) {
        for &(comment, has_own_line) in &item.comments {
            if has_own_line || self.ends_in_comment {
                self.new_line(indent);
            } else {
                self.write(" ");
            }
            self.write_comment(comment);
        }
        if breaks || self.ends_in_comment {
            self.new_line(indent);
        } else if item.spaced {
            self.write(" ");
        }
    }

    /// Writes items, the first of which has been led up to, as part of a line that has this indent.
    fn lay_out(&mut self, items: &[SpacedToken], indent: usize) {
        let loosest = if self.fits(items, 0) { None } else { items[1..].iter().filter_map(|item| item.joint).min() };
        let inner = indent + INDENT;
        let Some((_, joint)) = loosest else {
            self.write(&items[0].piece.text);
            for item in &items[1..] {
                self.lead_up_to(item, false, inner);
                self.write(&item.piece.text);
            }
            return;
        };
        // Conditions go one to a line; lists and sums fill their lines.
        let fills = matches!(joint, Joint::Comma | Joint::Comparison | Joint::Sum | Joint::Product);
        let mut part_indent = if fills || joint == Joint::Because { indent } else { inner };
        for (index, part) in items.chunk_by(|_, next| next.joint != loosest).enumerate() {
            if index > 0 {
                let breaks = !fills || !self.fits(part, 1);
                self.lead_up_to(&part[0], breaks, inner);
                part_indent = if breaks { inner } else { part_indent };
            }
            self.lay_out(part, part_indent);
        }
    }
}
