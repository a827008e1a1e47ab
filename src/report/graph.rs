//! Draws the rule graph: a card for each conclusion with its rules on it, and an arrow to each rule that uses it.

use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use super::cards::{self, Card};
use super::layout::{self, Layout, Slot};
use super::mark::Tint;
use super::markup::{MONOSPACE, clip};
use crate::present::{count, grouped};
use crate::theory::{Head, RuleId, Theory};

/// The width that the picture aims for, which a deep theory exceeds.
const WIDTH: f32 = 940.0;
const LETTER: f32 = 7.25;
const LINE: f32 = 15.0;
const TITLE: f32 = 24.0;
const PADDING: f32 = 8.0;
const GUTTER: f32 = 40.0;
const MAX_LINES: usize = 3;

/// The bounds on a line's length, and the room that a rule's sign takes from it, in letters.
const MIN_LETTERS: usize = 24;
const MAX_LETTERS: usize = 90;
const SIGN: usize = 2;

const INK: &str = "#1b2430";
const QUIET: &str = "#57606a";
const EDGE: &str = "#c3cbd5";

/// One rule on a card, or the remark on those left out.
struct Row {
    lines: Vec<String>,
    tooltip: String,
    tint: Option<Tint>,
    /// From the top of the card.
    top: f32,
    height: f32,
}

pub fn draw(theory: &Theory, tint: &dyn Fn(RuleId) -> Option<Tint>) -> Markup {
    let cards = cards::fold(theory, |rule| tint(rule).map_or(0, |tint| tint.effect as usize));
    let columns = cards.iter().map(|card| card.column + 1).max().unwrap_or(1);
    let rows_within = |letters: usize| -> Vec<Vec<Row>> {
        cards.iter().map(|card| rows(theory, card, letters - SIGN, tint)).collect()
    };
    // Columns of short rules leave their room to the others.
    let wanted = widths(&cards, &rows_within(MAX_LETTERS), columns, MAX_LETTERS);
    let fits =
        |&letters: &usize| wanted.iter().map(|it| it.min(width_of(letters)) + GUTTER).sum::<f32>() <= WIDTH + GUTTER;
    let letters = (MIN_LETTERS..=MAX_LETTERS).rfind(fits).unwrap_or(MIN_LETTERS);
    let rows = rows_within(letters);
    let inlet = |card: usize, rule: usize| rows[card][rule].top + rows[card][rule].height / 2.0;
    let slot = |(card, rows): (&Card, &Vec<Row>)| Slot {
        column: card.column,
        height: rows.last().map_or(TITLE, |row| row.top + row.height),
        outlet: TITLE / 2.0,
        feeds: card.arrows.iter().map(|arrow| (arrow.card, inlet(arrow.card, arrow.rule))).collect(),
    };
    let slots: Vec<Slot> = cards.iter().zip(&rows).map(slot).collect();
    let layout = layout::arrange(&slots);

    let widths = widths(&cards, &rows, columns, letters);
    let left = |column: usize| widths[column + 1..].iter().map(|width| width + GUTTER).sum::<f32>();
    let spans: Vec<(f32, f32)> = (0..columns).map(|column| (left(column), left(column) + widths[column])).collect();
    let (shown, all) = (cards.iter().map(|card| card.rules.len()).sum::<usize>(), theory.rules().len());
    let remark = (shown < all).then(|| format!("This shows {} of the {}.", grouped(shown), count(all, "rule")));
    let (width, height) = (spans[0].1.max(260.0) + 2.0, layout.height + if remark.is_some() { 26.0 } else { 2.0 });
    html! {
        svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label={ "Graph of " (count(all, "rule")) }
            width=(width) height=(height) viewBox={ "-1 -1 " (width) " " (height) }
            font-family=(MONOSPACE) font-size="12" {
            rect x="-1" y="-1" width=(width) height=(height) fill="white" {}
            @for (index, card) in cards.iter().enumerate() {
                @for (arrow, &feed) in card.arrows.iter().zip(&slots[index].feeds) {
                    (draw_arrow(index, feed, arrow.is_negated, &slots, &layout, &spans))
                }
            }
            @for (index, card) in cards.iter().enumerate() {
                g transform={ "translate(" (spans[card.column].0) " " (layout.tops[index]) ")" } {
                    (draw_card(card, &rows[index], (widths[card.column], slots[index].height), letters))
                }
            }
            @if let Some(remark) = remark { text y=(height - 6.0) fill=(QUIET) { (remark) } }
        }
    }
}

fn width_of(letters: usize) -> f32 {
    (letters as f32 * LETTER + 2.0 * PADDING).ceil()
}

/// Each column is as wide as its longest line.
fn widths(cards: &[Card], rows: &[Vec<Row>], columns: usize, letters: usize) -> Vec<f32> {
    let mut widths = vec![0f32; columns];
    for (card, rows) in cards.iter().zip(rows) {
        let lines = rows.iter().flat_map(|row| &row.lines).map(|line| line.width() + SIGN);
        let longest = lines.fold(card.title.width(), usize::max);
        widths[card.column] = widths[card.column].max(width_of(longest.min(letters)));
    }
    widths
}

fn rows(theory: &Theory, card: &Card, letters: usize, tint: &dyn Fn(RuleId) -> Option<Tint>) -> Vec<Row> {
    let texts = card.rules.iter().map(|&id| {
        let (rule, tint) = (&theory[id], tint(id));
        let opening = match (rule.head, rule.fixed) {
            (Head::Veto, _) => "never if",
            (Head::Exception(_), true) => "fixed not if",
            (Head::Exception(_), false) => "not if",
            (_, true) => "fixed if",
            (_, false) => "if",
        };
        let because = rule.because.as_ref().map(|because| format!("{because}: ")).unwrap_or_default();
        let verdict = tint.map(|tint| format!(" ({})", tint.effect.name())).unwrap_or_default();
        let tooltip = format!("line {}{verdict}: {}", theory.source().line(rule.span), theory.print_rule(id));
        (format!("{because}{opening} {}", theory.print(rule.body)), clip(&tooltip, 400), tint)
    });
    let more =
        (card.more_rules > 0).then(|| (format!("… {}", count(card.more_rules, "more rule")), String::new(), None));
    let mut bottom = TITLE;
    let row = |(text, tooltip, tint): (String, String, Option<Tint>)| {
        let (lines, top) = (wrap(&clip(&text, MAX_LINES * letters + 1), letters), bottom);
        bottom += lines.len() as f32 * LINE + PADDING;
        Row { lines, tooltip, tint, top, height: bottom - top }
    };
    texts.chain(more).map(row).collect()
}

/// Breaks a text between words. What does not fit the last line is cut off.
fn wrap(text: &str, letters: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        let is_last = lines.len() == MAX_LINES;
        match lines.last_mut() {
            Some(line) if is_last || line.width() + word.width() < letters => *line += &format!(" {word}"),
            _ => lines.push(word.into()),
        }
    }
    lines.iter().map(|line| clip(line, letters)).collect()
}

fn draw_card(card: &Card, rows: &[Row], (width, height): (f32, f32), letters: usize) -> Markup {
    let (wash, ink) = if card.is_answer { (INK, "white") } else { ("#e3e8ef", INK) };
    html! {
        rect width=(width) height=(TITLE) fill=(wash) {}
        text x=(PADDING) y="16" font-weight="bold" fill=(ink) { (clip(&card.title, letters)) }
        @for row in rows {
            g transform={ "translate(0 " (row.top) ")" } fill=(INK) {
                @if !row.tooltip.is_empty() { title { (row.tooltip) } }
                rect width=(width) height=(row.height) fill=(row.tint.map_or("#f8fafc", |tint| tint.wash))
                    stroke="white" {}
                @if let Some(tint) = row.tint {
                    text x=(PADDING - 1.0) y=(LINE + 1.0) font-weight="bold" fill=(tint.ink) { (tint.sign) }
                }
                @for (index, line) in row.lines.iter().enumerate() {
                    text x=(PADDING + if row.tint.is_some() { 14.0 } else { 0.0 }) y=((index + 1) as f32 * LINE + 1.0) {
                        (line)
                    }
                }
            }
        }
        rect width=(width) height=(height) rx="2" fill="none" stroke=(if card.is_answer { INK } else { EDGE }) {}
    }
}

/// `spans` holds each column's left and right edges. A negated predicate's arrow is dashed, and ends in a ring.
fn draw_arrow(
    from: usize,
    (to, inlet): (usize, f32),
    is_negated: bool,
    slots: &[Slot],
    layout: &Layout,
    spans: &[(f32, f32)],
) -> Markup {
    let (tip, level) = (spans[slots[to].column].0, layout.tops[to] + inlet);
    let (mut x, mut y) = (spans[slots[from].column].1, layout.tops[from] + slots[from].outlet);
    let mut path = format!("M{x} {y}");
    let lanes =
        (slots[to].column + 1..slots[from].column).rev().map(|column| (spans[column], layout.lanes[&(from, column)]));
    for ((start, end), next) in lanes.chain([((tip - 7.0, tip - 6.0), level)]) {
        let middle = (x + start) / 2.0;
        path += &format!("C{middle} {y} {middle} {next} {start} {next}H{end}");
        (x, y) = (end, next);
    }
    html! {
        path d=(path) fill="none" stroke="#7d8896" stroke-width="1.2" stroke-dasharray=[is_negated.then_some("4 3")] {}
        @if is_negated {
            circle cx=(tip - 4.0) cy=(level) r="3" fill="white" stroke=(QUIET) stroke-width="1.2" {}
        } @else {
            path d={ "M" (tip) " " (level) "l-7-3.5v7z" } fill="#7d8896" {}
        }
    }
}
