//! Checks motifs, and splits them into letters, each with its offset in the sequence and its span in the text.

use std::ops::{Range, RangeInclusive};

use super::Checker;
use super::names::Meaning;
use crate::theory::diagnostic::{DiagnosticCode, Span};
use crate::theory::schema::{Bases, InputId, Kind, Positions};
use crate::theory::syntax::ast::{Expression, ExpressionKind, Form, Name, ValueToken};
use crate::theory::syntax::quoting;
use crate::theory::{Block, Comparison, Condition, ConditionId, Conjunction, Motif, MovingMotif, Number};

/// Where a motif starts.
#[derive(Clone, Copy)]
pub(super) struct MotifStart {
    input: InputId,
    positions: Positions,
    /// The least offset and the greatest.
    offsets: [usize; 2],
}

pub(super) enum CheckedMotif {
    /// The letters that it tests, and where they lie. A motif of `N` alone has none.
    Fixed(Vec<ConditionId>, Option<Motif>),
    Moving(Box<MovingMotif>),
}

impl Checker {
    pub(super) fn motif_comparison(
        &mut self,
        sequence: &Name,
        position: &[ValueToken],
        comparison: Comparison,
        motif: &Expression,
        span: Span,
    ) -> Option<ConditionId> {
        let motif = self.motif_at(sequence, position, motif)?;
        self.require_equality(comparison, "a motif", span)?;
        let all = self.whole_motif(motif, span, comparison == Comparison::Equal);
        Some(self.negated_if(comparison == Comparison::NotEqual, all, span))
    }

    /// The condition that every letter matches. It `stands_alone` if a count could be written in its place.
    pub(super) fn whole_motif(&mut self, motif: CheckedMotif, span: Span, stands_alone: bool) -> ConditionId {
        let condition = match motif {
            CheckedMotif::Fixed(letters, motif) => {
                Condition::All(letters, motif.map_or(Conjunction::And, Conjunction::Motif))
            }
            CheckedMotif::Moving(motif) => {
                let all = Number::Constant(motif.tested().count() as f64);
                let left = self.theory.add_number(Number::Matches(motif), span);
                let right = self.theory.add_number(all, if stands_alone { span } else { span.after() });
                Condition::Compare { left, comparison: Comparison::AtLeast, right }
            }
        };
        self.theory.add_condition(condition, span)
    }

    pub(super) fn matches(&mut self, arguments: &[Expression], span: Span) -> Option<Number> {
        if let [Expression { kind: ExpressionKind::Position { sequence, position }, .. }, motif] = arguments {
            return Some(match self.motif_at(sequence, position, motif)? {
                CheckedMotif::Fixed(letters, motif) => Number::Count(letters, motif),
                CheckedMotif::Moving(motif) => Number::Matches(motif),
            });
        }
        let error = DiagnosticCode::BadCall.at(span, "`matches` takes a place in a sequence, and a motif");
        self.fail(error.with_help("write it as in `matches(sequence[-15], \"YYYY\")`"))
    }

    fn motif_at(&mut self, sequence: &Name, position: &[ValueToken], motif: &Expression) -> Option<CheckedMotif> {
        let start = self.start(sequence, position)?;
        let value = match &motif.ungrouped().kind {
            ExpressionKind::Literal(value) => value.clone(),
            _ => ValueToken { text: self.excerpt(motif.span), form: Form::Name, span: motif.span },
        };
        self.motif(start, &value)
    }

    pub(super) fn start(&mut self, sequence: &Name, position: &[ValueToken]) -> Option<MotifStart> {
        let meaning = self.resolve(sequence, "dna[1..60]")?;
        let (input, positions) = match meaning {
            Meaning::Input(input) if let Kind::Dna(positions) = self.theory.schema.input(input).kind => {
                (input, positions)
            }
            _ => {
                let message = format!("`{}` is {}, so it has no positions", sequence.text, self.describe(meaning));
                let error = DiagnosticCode::BadPosition.at(sequence.span, message).with_help(format!(
                    "declare a sequence as in `input {}: dna[1..60].`",
                    quoting::name(&sequence.text)
                ));
                return self.fail(self.with_definition(error, &sequence.text));
            }
        };
        let ends = self.each(position, |checker, end| checker.offset(sequence, input, positions, end))?;
        let offsets = [ends[0], ends[ends.len() - 1]];
        if offsets[0] > offsets[1] {
            let [high, low] = offsets.map(|offset| positions.position(offset));
            let span = position[0].span.to(position[1].span);
            let error = DiagnosticCode::BadPosition.at(span, "this range of starts runs backwards");
            return self.fail(
                error.with_help(format!("write `{low}..{high}`")).with_suggestion(span, format!("{low}..{high}")),
            );
        }
        Some(MotifStart { input, positions, offsets })
    }

    fn offset(
        &mut self,
        sequence: &Name,
        input: InputId,
        positions: Positions,
        position: &ValueToken,
    ) -> Option<usize> {
        let at = self.whole_number(position)?;
        if let Some(offset) = positions.offset(at) {
            return Some(offset);
        }
        let Positions { first, last } = positions;
        let help = if (first..=last).contains(&at) {
            "as in biology, -1 is followed by 1: write one of those".to_owned()
        } else {
            format!("write a position from {first} to {last}")
        };
        let error = DiagnosticCode::BadPosition
            .at(position.span, format!("`{}` has no position {at}", sequence.text))
            .with_label(self.theory.schema.input(input).span, format!("it runs from {first} to {last}"));
        self.fail(error.with_help(help))
    }

    pub(super) fn motif(&mut self, start: MotifStart, motif: &ValueToken) -> Option<CheckedMotif> {
        let MotifStart { input, positions, offsets: [offset, last] } = start;
        let blocks = self.blocks(motif, offset..=last)?;
        let moving = MovingMotif { input, room: positions.length(), blocks };
        let Some(slack) = moving.slack() else {
            let length = moving.blocks.iter().map(|it| it.gap.start() + it.letters.len()).sum::<usize>() - offset;
            let (field, room) = (self.theory.schema.input(input), positions.length() - offset);
            let help = match positions.length().checked_sub(length) {
                Some(latest) => format!("shorten it, or start it at {} or before", positions.position(latest)),
                None => format!("shorten it to {room} letters"),
            };
            let error = DiagnosticCode::BadPosition
                .at(motif.span, format!("the motif runs past the end of `{}`", field.name))
                .with_primary(format!("{length} letters, with room for {room}"))
                .with_label(field.span, format!("it ends at {}", positions.last));
            return self.fail(error.with_help(help));
        };
        let moves = slack > 0 && moving.blocks.iter().any(|block| block.gap.start() < block.gap.end());
        if moves && moving.tested().next().is_some() {
            self.find_room(moving.size(), motif.span)?;
            self.placed_letters += moving.size();
            return Some(CheckedMotif::Moving(moving.into()));
        }
        self.find_room(moving.tested().count(), motif.span)?;
        let starts = moving.blocks.iter().scan(0, |end, Block { gap, letters }| {
            *end += gap.start() + letters.len();
            Some(*end - letters.len())
        });
        let starts = Vec::from_iter(starts);
        let offsets = Vec::from_iter(moving.tested().map(|it| (starts[it.block] + it.offset) as u32));
        let covered = offsets.first().zip(offsets.last()).map(|(&start, last)| Motif { input, start, end: last + 1 });
        let is_tested = |(_, letter): &(usize, char)| letter.is_alphabetic() && !letter.eq_ignore_ascii_case(&'n');
        let written = motif.text.char_indices().filter(is_tested).map(|it| motif.span.start as usize + 1 + it.0);
        let letters = moving.tested().zip(offsets).zip(written).map(|((letter, offset), at)| {
            let condition = Condition::Letter { input, offset, allowed: letter.allowed };
            self.theory.add_condition(condition, Span::from(at..at + 1))
        });
        Some(CheckedMotif::Fixed(letters.collect(), covered))
    }

    /// A motif's letters, cut at each gap that gives its length, as `n{15,19}` and `n{17}` do.
    fn blocks(&mut self, motif: &ValueToken, starts: RangeInclusive<usize>) -> Option<Vec<Block>> {
        if motif.form != Form::String || !motif.text.contains('{') {
            return Some(vec![Block { gap: starts, letters: self.letters(motif)? }]);
        }
        let (text, mut blocks, mut gap, mut from) = (&motif.text, Vec::new(), starts, 0);
        // Where a part of the text is written, unless an escape has moved it.
        let is_literal = motif.span.range().len() == text.len() + 2;
        let span = |part: Range<usize>| {
            let first = motif.span.start as usize;
            if is_literal { Span::from(first + part.start..first + part.end) } else { motif.span }
        };
        loop {
            let open = text[from..].find('{').map(|at| from + at);
            let end = open.map_or(text.len(), |open| {
                from + text[from..open].strip_suffix(['n', 'N']).map_or(open - from, str::len)
            });
            let part = ValueToken { text: text[from..end].into(), form: Form::String, span: span(from..end + 2) };
            blocks.push(Block { gap, letters: if from == end { Vec::new() } else { self.letters(&part)? } });
            let Some(open) = open else { return Some(blocks) };
            from = text[open..].find('}').map_or(text.len(), |at| open + at + 1);
            let lengths = text[open + 1..from].strip_suffix('}').filter(|_| end < open).and_then(gap_lengths);
            let Some(lengths) = lengths else {
                let error = DiagnosticCode::BadMotif.at(span(end + 1..from + 1), "this is not a gap");
                return self
                    .fail(error.with_help("write `n`, then the least length and the greatest, as in `n{15,19}`"));
            };
            gap = lengths;
        }
    }

    /// The IUPAC letters of a string.
    pub(super) fn letters(&mut self, value: &ValueToken) -> Option<Vec<Bases>> {
        let read = |letter: char| u8::try_from(letter).ok().and_then(Bases::from_letter);
        let stranger = value.text.char_indices().find(|&(_, letter)| read(letter).is_none());
        let error = |span, message: &str| DiagnosticCode::BadMotif.at(span, message);
        let error = match (value.form, stranger) {
            (Form::String, None) if !value.text.is_empty() => return value.text.chars().map(read).collect(),
            (Form::String, None) => {
                error(value.span, "the motif is empty").with_help("write its letters, as in `\"TATA\"`")
            }
            (Form::String, Some((index, letter))) => {
                let at = value.span.start as usize + 1 + index;
                let exact = Span::from(at..at + letter.len_utf8());
                let span = if self.theory.source.slice(exact).starts_with(letter) { exact } else { value.span };
                error(span, &format!("`{letter}` is not a base")).with_help(
                    "write A, C, G or T, an IUPAC letter for several (R, Y, S, W, K, M, B, D, H, V), or N for a gap",
                )
            }
            (_, None) => {
                let quoted = quoting::string(&value.text);
                error(value.span, "a motif stands between quotes")
                    .with_help(format!("write `{quoted}`"))
                    .with_suggestion(value.span, quoted)
            }
            (_, Some(_)) => error(value.span, "a sequence is compared with a motif")
                .with_help("write its letters, as in `\"TATA\"`"),
        };
        self.fail(error)
    }

    pub(super) fn whole_number(&mut self, value: &ValueToken) -> Option<i32> {
        match value.form {
            Form::Number(number) if number.fract() == 0.0 && number.abs() <= 2e9 => Some(number as i32),
            _ => self.fail(
                DiagnosticCode::BadPosition
                    .at(value.span, format!("`{}` is not a position", self.excerpt(value.span)))
                    .with_help("write a whole number, no further from zero than 2_000_000_000"),
            ),
        }
    }

    pub(super) fn refuse_whole_sequence<T>(&mut self, name: &Name) -> Option<T> {
        let Meaning::Input(input) = self.resolve(name, "")? else { return None };
        let Kind::Dna(Positions { first, last }) = self.theory.schema.input(input).kind else { return None };
        let error = DiagnosticCode::BadPosition
            .at(name.span, "a motif needs the position where it starts")
            .with_help(format!(
                "write it as in `{0}[{first}]`, or `{0}[{first}..{last}]` for anywhere",
                quoting::name(&name.text)
            ))
            .with_suggestion(name.span.after(), format!("[{first}]"));
        self.fail(self.with_definition(error, &name.text))
    }
}

/// Reads `15,19` or `17`.
fn gap_lengths(text: &str) -> Option<RangeInclusive<usize>> {
    let (least, most) = text.split_once(',').unwrap_or((text, text));
    let length = |text: &str| text.trim().parse::<u32>().ok().map(|length| length as usize);
    Some(length(least)?..=length(most)?).filter(|lengths| !lengths.is_empty())
}
