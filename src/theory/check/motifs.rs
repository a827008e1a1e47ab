//! Checks motifs, and splits them into letters, each with its offset in the sequence and its span in the text.

use super::Checker;
use super::names::Meaning;
use crate::theory::diagnostic::{DiagnosticCode, Span};
use crate::theory::schema::{Bases, InputId, Kind, Positions};
use crate::theory::syntax::ast::{Expression, ExpressionKind, Form, Name, ValueToken};
use crate::theory::syntax::quoting;
use crate::theory::{Comparison, Condition, ConditionId, Conjunction, Motif, Number};

/// Where a motif starts.
#[derive(Clone, Copy)]
pub(super) struct MotifStart {
    input: InputId,
    positions: Positions,
    offset: usize,
}

/// The letters that a motif tests, and where they lie. A motif of `N` alone has none.
type Letters = (Vec<ConditionId>, Option<Motif>);

/// The condition that every letter matches.
pub(super) fn whole_motif((letters, motif): Letters) -> Condition {
    Condition::All(letters, motif.map_or(Conjunction::And, Conjunction::Motif))
}

impl Checker {
    pub(super) fn motif_comparison(
        &mut self,
        sequence: &Name,
        position: &ValueToken,
        comparison: Comparison,
        motif: &Expression,
        span: Span,
    ) -> Option<ConditionId> {
        let letters = self.motif_at(sequence, position, motif)?;
        self.require_equality(comparison, "a motif", span)?;
        let all = self.theory.add_condition(whole_motif(letters), span);
        Some(self.negated_if(comparison == Comparison::NotEqual, all, span))
    }

    pub(super) fn matches(&mut self, arguments: &[Expression], span: Span) -> Option<Number> {
        if let [Expression { kind: ExpressionKind::Position { sequence, position }, .. }, motif] = arguments {
            let (letters, motif) = self.motif_at(sequence, position, motif)?;
            return Some(Number::Count(letters, motif));
        }
        let error = DiagnosticCode::BadCall.at(span, "`matches` takes a place in a sequence, and a motif");
        self.fail(error.with_help("write it as in `matches(sequence[-15], \"YYYY\")`"))
    }

    fn motif_at(&mut self, sequence: &Name, position: &ValueToken, motif: &Expression) -> Option<Letters> {
        let start = self.start(sequence, position)?;
        let value = match &motif.ungrouped().kind {
            ExpressionKind::Literal(value) => value.clone(),
            _ => ValueToken { text: self.excerpt(motif.span), form: Form::Name, span: motif.span },
        };
        self.motif(start, &value)
    }

    pub(super) fn start(&mut self, sequence: &Name, position: &ValueToken) -> Option<MotifStart> {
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
        let at = self.whole_number(position)?;
        if let Some(offset) = positions.offset(at) {
            return Some(MotifStart { input, positions, offset });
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

    pub(super) fn motif(
        &mut self,
        MotifStart { input, positions, offset }: MotifStart,
        motif: &ValueToken,
    ) -> Option<Letters> {
        let letters = self.letters(motif)?;
        let room = positions.length() - offset;
        if letters.len() > room {
            let field = self.theory.schema.input(input);
            let help = match positions.length().checked_sub(letters.len()) {
                Some(latest) => format!("shorten it, or start it at {} or before", positions.position(latest)),
                None => format!("shorten it to {room} letters"),
            };
            let error = DiagnosticCode::BadPosition
                .at(motif.span, format!("the motif runs past the end of `{}`", field.name))
                .with_primary(format!("{} letters, with room for {room}", letters.len()))
                .with_label(field.span, format!("it ends at {}", positions.last));
            return self.fail(error.with_help(help));
        }
        self.find_room(letters.len(), motif.span)?;
        let tested = letters.iter().copied().enumerate().filter(|&(_, allowed)| allowed != Bases::ANY);
        let offsets = tested.clone().map(|(index, _)| (offset + index) as u32);
        let covered =
            offsets.clone().min().zip(offsets.max()).map(|(start, last)| Motif { input, start, end: last + 1 });
        let letter = |(index, allowed)| {
            let at = motif.span.start as usize + 1 + index;
            self.theory.add_condition(
                Condition::Letter { input, offset: (offset + index) as u32, allowed },
                Span::from(at..at + 1),
            )
        };
        Some((tested.map(letter).collect(), covered))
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
        let Kind::Dna(Positions { first, .. }) = self.theory.schema.input(input).kind else { return None };
        let error = DiagnosticCode::BadPosition
            .at(name.span, "a motif needs the position where it starts")
            .with_help(format!("write it as in `{}[{first}]`", quoting::name(&name.text)))
            .with_suggestion(name.span.after(), format!("[{first}]"));
        self.fail(self.with_definition(error, &name.text))
    }
}
