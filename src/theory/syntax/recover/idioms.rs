//! Whole phrases from other languages, such as `CASE WHEN` or `at least 2 of`, each with our way to say the same.
//!
//! None of them can occur in a statement that parses, so each is looked for before any other repair.

use super::Piece;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Edit, Source, Span};
use crate::theory::syntax::TokenKind;

/// The longest cure that a message spells out.
const LONGEST_CURE: usize = 120;

/// The error for the first such phrase in a statement.
pub(super) fn find(source: &Source, pieces: &[Piece]) -> Option<Diagnostic> {
    let phrases = Phrases { source, pieces };
    (1..pieces.len()).find_map(|at| match &*pieces[at].text.to_ascii_lowercase() {
        "of" => phrases.quorum(at),
        "case" => phrases.case(at),
        "?" => phrases.ternary(at),
        "if" => phrases.if_call(at).or_else(|| phrases.postfix_if(at)),
        _ => None,
    })
}

struct Phrases<'a> {
    source: &'a Source,
    pieces: &'a [Piece<'a>],
}

impl Phrases<'_> {
    fn is(&self, at: usize, words: &[&str]) -> bool {
        self.pieces.get(at).is_some_and(|piece| piece.is_any(words))
    }

    fn span(&self, first: usize, last: usize) -> Span {
        self.pieces[first].span.to(self.pieces[last].span)
    }

    /// Those of these pieces that lie in no further brackets, up to and with the first bracket that leads outwards.
    fn level(&self, indices: impl Iterator<Item = usize>, inwards: TokenKind) -> impl Iterator<Item = usize> {
        let depths = indices.scan(0, move |depth, at| {
            let (before, kind) = (*depth, self.pieces[at].kind);
            *depth += if kind == inwards { 1 } else { -i32::from(matches!(kind, TokenKind::Open | TokenKind::Close)) };
            (before >= 0).then_some((at, before == 0 && kind != inwards))
        });
        depths.filter_map(|(at, is_level)| is_level.then_some(at))
    }

    fn after(&self, at: usize) -> impl Iterator<Item = usize> {
        self.level(at + 1..self.pieces.len(), TokenKind::Open)
    }

    fn closing(&self, open: usize) -> Option<usize> {
        self.after(open).last().filter(|&close| self.pieces[close].kind == TokenKind::Close)
    }

    /// The last piece of the operand that goes on after `at`.
    fn end_after(&self, at: usize) -> usize {
        let is_end = |&end: &usize| self.is(end, &[",", ")", ".", "because"]);
        self.after(at).find(is_end).unwrap_or(self.pieces.len()) - 1
    }

    /// An edit that keeps a word apart from its neighbours.
    fn word(&self, span: Span, word: &str) -> Edit {
        let text = self.source.text();
        let before = text[..span.start as usize].ends_with(|it: char| !it.is_whitespace() && it != '(');
        let after = text[span.end as usize..].starts_with(|it: char| !it.is_whitespace());
        Edit::new(span, format!("{}{word}{}", if before { " " } else { "" }, if after { " " } else { "" }))
    }

    /// An error whose help is the text at `span` after the edits, or else `example`. The edits are its suggestion.
    fn error(&self, span: Span, message: &str, edits: Vec<Edit>, example: &str) -> Diagnostic {
        let within = |edit: &Edit| {
            Edit::new(Span { start: edit.span.start - span.start, end: edit.span.end - span.start }, &edit.text)
        };
        let cure = Edit::apply(self.source.slice(span), &Vec::from_iter(edits.iter().map(within)));
        let cure = Vec::from_iter(cure.split_whitespace()).join(" ");
        let help = match !edits.is_empty() && cure.len() <= LONGEST_CURE && !cure.contains('#') {
            true => format!("write `{cure}`"),
            false => format!("write it as in `{example}`"),
        };
        Diagnostic { suggestion: edits, ..DiagnosticCode::ForeignSpelling.at(span, message).with_help(help) }
    }

    /// `at least 2 of (p, q, r)`, and its kin.
    fn quorum(&self, of: usize) -> Option<Diagnostic> {
        self.is(of + 1, &["(", "[", "{"]).then_some(())?;
        let (amount, close) = (&self.pieces[of - 1], self.closing(of + 1)?);
        let words = ["none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
        let needed = match words.iter().position(|word| amount.is_any(&[word])) {
            Some(number) => number.to_string(),
            None if amount.is_any(&["any"]) => "1".to_owned(),
            None if amount.is_any(&["all"]) => {
                (1 + self.after(of + 1).filter(|&at| self.is(at, &[","])).count()).to_string()
            }
            None if amount.kind == TokenKind::Number => amount.text.to_string(),
            None => return None,
        };
        let lead: [(&[&str], &str); 7] = [
            (&["at", "least"], ">="),
            (&["at", "most"], "<="),
            (&["more", "than"], ">"),
            (&["fewer", "than"], "<"),
            (&["less", "than"], "<"),
            (&["exactly"], "="),
            (&[], if needed == "0" { "=" } else { ">=" }),
        ];
        let (first, comparison) = lead.into_iter().find_map(|(words, comparison)| {
            let first = (of - 1).checked_sub(words.len())?;
            (first..).zip(words).all(|(at, word)| self.is(at, &[word])).then_some((first, comparison))
        })?;
        let edits = vec![
            Edit::new(self.span(first, of + 1), "count("),
            Edit::new(self.pieces[close].span, format!(") {comparison} {needed}")),
        ];
        let error =
            self.error(self.span(first, close), "conditions are counted with `count`", edits, "count(p, q, r) >= 2");
        // `2 of` alone may mean exactly two.
        Some(if first + 1 == of && !amount.is_any(&["any", "all", "none"]) { error } else { certain(error) })
    }

    /// SQL's `CASE WHEN c THEN a ELSE b END`.
    fn case(&self, case: usize) -> Option<Diagnostic> {
        let when = self.after(case).take(2).find(|&at| self.is(at, &["when"]))?;
        let end = self.after(case).find(|&at| self.is(at, &["end", "case"])).filter(|&end| self.is(end, &["end"]));
        let mut edits = Vec::new();
        if let Some(end) = end.filter(|&end| when == case + 1 && (case..end).any(|at| self.is(at, &["else"]))) {
            let stands_alone =
                self.is(case - 1, &["=", "("]) && self.is(end + 1, &[".", ")", ""]) || end + 1 == self.pieces.len();
            edits.push(Edit::new(self.span(case, when), if stands_alone { "if" } else { "(if" }));
            for at in self.after(when).take_while(|&at| at < end) {
                let ours = [("when", "else if"), ("then", "then"), ("else", "else")]
                    .into_iter()
                    .find(|it| self.is(at, &[it.0]));
                edits.extend(ours.map(|(_, ours)| Edit::new(self.pieces[at].span, ours)));
            }
            edits.push(Edit::new(
                self.pieces[end - 1].span.after().to(self.pieces[end].span),
                if stands_alone { "" } else { ")" },
            ));
        }
        let mut error = self.error(
            self.span(case, end.unwrap_or(when)),
            "there is no `CASE`",
            edits,
            "if c then a else if d then b else e",
        );
        error.help =
            error.help.map(|help| help + "; SQL passes over a condition that is unknown, as `coalesce(c, false)` does");
        Some(error)
    }

    /// C's `c ? a : b`.
    fn ternary(&self, question: usize) -> Option<Diagnostic> {
        self.pieces[question - 1].ends_operand().then_some(())?;
        let colon = self.after(question).find(|&at| self.is(at, &[":", "?"])).filter(|&at| self.is(at, &[":"]))?;
        let equals = self.pieces.iter().position(|piece| piece.is("="));
        let is_start = |&at: &usize| self.is(at, &["(", ",", "if", "else", "expect"]) || Some(at) == equals && at <= 2;
        let first = self.level((0..question).rev(), TokenKind::Close).find(is_start)? + 1;
        let last = Some(self.end_after(colon)).filter(|&last| last > colon && first < question)?;
        let edits = vec![
            Edit::new(self.pieces[first].span.before(), "if "),
            self.word(self.pieces[question].span, "then"),
            self.word(self.pieces[colon].span, "else"),
        ];
        // After a rule's `if`, the branches are conditions, or the condition's extent is a guess.
        let edits = if self.is(first - 1, &["if", "expect"]) { Vec::new() } else { edits };
        Some(certain(self.error(self.span(first, last), "there is no `? :`", edits, "(if c then 1 else 0)")))
    }

    /// A spreadsheet's `if(c, a, b)`. In capitals it is a call, which the checker answers.
    fn if_call(&self, word: usize) -> Option<Diagnostic> {
        (self.is(word + 1, &["("]) && !self.pieces[word - 1].ends_operand()).then_some(())?;
        let close = self.closing(word + 1).filter(|&close| !self.is(close + 1, &["then"]))?;
        let [then, otherwise] = Vec::from_iter(self.after(word + 1).filter(|&at| self.is(at, &[",", ";"])))[..] else {
            return None;
        };
        let stands_alone = self.is(word - 1, &["="]) && word <= 3 && close + 2 >= self.pieces.len();
        let edits = vec![
            Edit::new(self.span(word, word + 1), if stands_alone { "if " } else { "(if " }),
            self.word(self.pieces[then].span, "then"),
            self.word(self.pieces[otherwise].span, "else"),
            Edit::new(self.pieces[close].span, if stands_alone { "" } else { ")" }),
        ];
        Some(certain(self.error(self.span(word, close), "`if` is not a function", edits, "(if c then 1 else 0)")))
    }

    /// Python's `a if c else b`.
    fn postfix_if(&self, word: usize) -> Option<Diagnostic> {
        let previous = &self.pieces[word - 1];
        (self.pieces[0].is("let") && previous.ends_operand() && !previous.is_any(&["then", "else"])).then_some(())?;
        let otherwise =
            self.after(word).find(|&at| self.is(at, &["then", "else"])).filter(|&at| self.is(at, &["else"]))?;
        let first =
            self.level((0..word).rev(), TokenKind::Close).find(|&at| self.is(at, &["(", ",", "=", "else"]))? + 1;
        let value = self.span(first, word - 1);
        let edits = vec![
            Edit::new(value.to(self.pieces[word].span), "if"),
            Edit::new(self.pieces[otherwise].span, format!("then {} else", self.source.slice(value))),
        ];
        let span = self.span(first, self.end_after(otherwise));
        Some(certain(self.error(span, "an `if` starts with its condition", edits, "if c then 1 else 0")))
    }
}

/// Makes a suggestion a fix.
fn certain(error: Diagnostic) -> Diagnostic {
    Diagnostic { fix: error.suggestion.clone(), suggestion: Vec::new(), ..error }
}
