//! Breaks the lines that edits make too long.

use std::collections::HashSet;

use crate::theory::syntax::{TokenKind, scan};

const WIDTH: usize = 120;
const INDENT: &str = "    ";

/// What ends the lines that are added to a text.
pub(super) fn line_break(text: &str) -> &'static str {
    ["\r\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n")
}

/// The text with each long line broken, unless `original` has that line too.
pub(crate) fn wrapped(text: &str, original: &str) -> String {
    let untouched: HashSet<&str> = original.split(['\r', '\n']).collect();
    let line_break = line_break(original);
    let mut result = String::new();
    for line in text.split_inclusive(['\r', '\n']) {
        let mut rest = line;
        if !untouched.contains(line.trim_end_matches(['\r', '\n'])) {
            while let Some(at) = break_point(rest, WIDTH - if rest == line { 0 } else { INDENT.len() }) {
                result.extend([rest[..at].trim_end(), line_break, INDENT]);
                rest = &rest[at..];
            }
        }
        result += rest;
    }
    result
}

/// Where a line that passes `width` should go on below: at the outermost operator that leaves it well filled.
fn break_point(line: &str, width: usize) -> Option<usize> {
    let tokens = scan(&line[..line.floor_char_boundary(2 * width)]);
    tokens.iter().rfind(|token| !token.kind.is_comment()).filter(|last| last.span.end as usize > width)?;
    let (mut depth, mut points) = (0, Vec::new());
    for pair in tokens.windows(2).take_while(|pair| pair[1].span.start as usize <= width) {
        depth += i32::from(pair[0].kind == TokenKind::Open) - i32::from(pair[0].kind == TokenKind::Close);
        let binding = match (&line[pair[0].span.range()], &line[pair[1].span.range()]) {
            (",", _) => 0,
            (_, "or") => 1,
            (_, "and") => 2,
            (_, "+" | "-") if line[pair[1].span.end as usize..].starts_with(' ') => 3,
            _ => continue,
        };
        let at = pair[1].span.start as usize;
        points.push((at < width / 3, depth, binding, std::cmp::Reverse(at)));
    }
    points.into_iter().min().map(|point| point.3.0)
}
