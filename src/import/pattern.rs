//! The patterns of `LIKE`.

use crate::table::fold_value;

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pieces: Vec<Piece>,
    pub ignores_case: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Piece {
    Character(char),
    /// `_`
    One,
    /// `%`
    Any,
}

impl Pattern {
    /// None if it ends in its escape character.
    pub fn parse(text: &str, escape: Option<char>, ignores_case: bool) -> Option<Pattern> {
        let (mut characters, mut pieces) = (text.chars(), Vec::new());
        while let Some(character) = characters.next() {
            pieces.push(match character {
                _ if Some(character) == escape => Piece::Character(characters.next()?),
                '%' => Piece::Any,
                '_' => Piece::One,
                _ => Piece::Character(character),
            });
        }
        pieces.dedup_by(|one, next| [*one, *next] == [Piece::Any; 2]);
        Some(Pattern { pieces, ignores_case })
    }

    /// For this very text, with anything before it or after it where that is allowed.
    pub fn around(before: bool, text: &str, after: bool) -> Pattern {
        let [before, after] = [before, after].map(|is_open| is_open.then_some(Piece::Any));
        let pieces = before.into_iter().chain(text.chars().map(Piece::Character)).chain(after).collect();
        Pattern { pieces, ignores_case: false }
    }

    /// What [`Pattern::around`] would take to give this pattern, if it can.
    pub fn simple(&self) -> Option<(bool, String, bool)> {
        let after_start = self.pieces.strip_prefix(&[Piece::Any]);
        let rest = after_start.unwrap_or(&self.pieces);
        let before_end = rest.strip_suffix(&[Piece::Any]);
        let character = |piece: &Piece| if let Piece::Character(it) = piece { Some(*it) } else { None };
        let text = before_end.unwrap_or(rest).iter().map(character).collect::<Option<String>>()?;
        Some((after_start.is_some(), text, before_end.is_some()))
    }

    pub fn matches(&self, text: &str) -> bool {
        let folded = |character: char| fold_value(character.encode_utf8(&mut [0; 4]));
        let text: Vec<char> = text.chars().collect();
        // For each length, whether the pieces so far match that much of the text.
        let mut reached = vec![false; text.len() + 1];
        reached[0] = true;
        for &piece in &self.pieces {
            let fits = |found: char| match piece {
                Piece::Character(wanted) => found == wanted || self.ignores_case && folded(found) == folded(wanted),
                Piece::One | Piece::Any => true,
            };
            if piece == Piece::Any {
                (0..text.len()).for_each(|at| reached[at + 1] |= reached[at]);
            } else {
                (0..text.len()).rev().for_each(|at| reached[at + 1] = reached[at] && fits(text[at]));
                reached[0] = false;
            }
        }
        reached[text.len()]
    }
}
