//! Whole phrases from other languages, such as `CASE WHEN` or `at least 2 of`, each with our way to say the same.
//!
//! None of them can occur in a statement that parses, so each is looked for before any other repair.

use super::Piece;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Edit, Source, Span};
use crate::theory::schema::Placement;
use crate::theory::syntax::{TokenKind, quoting};

/// The longest cure that a message spells out.
const LONGEST_CURE: usize = 120;

/// The error for the first such phrase in a statement.
pub(super) fn find(source: &Source, pieces: &[Piece]) -> Option<Diagnostic> {
    let phrases = Phrases { source, pieces };
    (1..pieces.len()).find_map(|at| match &*pieces[at].text.to_ascii_lowercase() {
        "of" => phrases.quorum(at),
        "case" => phrases.case(at),
        "like" | "ilike" => phrases.like(at),
        "contains" | "starts_with" | "startswith" | "ends_with" | "endswith" => {
            phrases.infix_text_test(at).or_else(|| phrases.text_method(at))
        }
        "date" => phrases.typed_date(at),
        "extract" => phrases.extract(at),
        "+" | "-" => phrases.interval(at),
        "?" => phrases.ternary(at),
        "if" => phrases.if_call(at).or_else(|| phrases.postfix_if(at)),
        _ if pieces[at].kind == TokenKind::Number => phrases.foreign_date(at),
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
        let (message, example) = ("conditions are counted with `count`", "count(p, q, r) >= 2");
        if !self.is(of + 1, &["(", "[", "{"]) {
            let at = of.checked_sub(3).filter(|&at| self.is(at, &["at"]) && self.is(at + 1, &["least", "most"]))?;
            return Some(self.error(self.span(at, of), message, Vec::new(), example));
        }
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
        let error = self.error(self.span(first, close), message, edits, example);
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

    /// What stands between a piece's quotes, of any kind.
    fn quoted(&self, at: usize) -> Option<String> {
        let piece = self.pieces.get(at)?;
        let mut inside = piece.text.chars();
        match piece.kind {
            TokenKind::String => Some(quoting::read(&piece.text)),
            TokenKind::ForeignString => inside.next().and(inside.next_back()).map(|_| inside.as_str().into()),
            _ => None,
        }
    }

    /// The error for a test of text that runs from before the operator to the piece `last`. The cure needs a `test`.
    fn text_test(&self, operator: usize, last: usize, message: &str, test: Option<(Placement, &str)>) -> Diagnostic {
        let is_negated = operator > 1 && self.is(operator - 1, &["not"]);
        let subject = &self.pieces[operator - 1 - usize::from(is_negated)];
        let span = subject.span.to(self.pieces[last].span);
        let ours = test.filter(|_| subject.is_name()).map(|(placement, part)| {
            let (name, part) = (&subject.text, quoting::string(part));
            match placement {
                Placement::Whole => format!("{name} {} {part}", if is_negated { "!=" } else { "=" }),
                _ => format!("{}{}({name}, {part})", if is_negated { "not " } else { "" }, placement.function()),
            }
        });
        let example = "contains(note, \"refund\")`, with `starts_with`, `ends_with` and `=";
        self.error(span, message, Vec::from_iter(ours.map(|ours| Edit::new(span, ours))), example)
    }

    /// SQL's `note LIKE '%refund%'`.
    fn like(&self, like: usize) -> Option<Diagnostic> {
        let pattern = self.quoted(like + 1)?;
        let placement = match (pattern.starts_with('%'), pattern.ends_with('%')) {
            (true, true) => Placement::Anywhere,
            (true, false) => Placement::End,
            (false, true) => Placement::Start,
            (false, false) => Placement::Whole,
        };
        let part = Some(pattern.trim_matches('%')).filter(|part| !part.is_empty() && !part.contains(['%', '_', '\\']));
        let mut error = self.text_test(like, like + 1, "there is no `LIKE`", part.map(|part| (placement, part)));
        error.help = error.help.map(|help| help + "; the input is declared as `text`, and letter case is ignored");
        Some(error)
    }

    /// `note contains "refund"`.
    fn infix_text_test(&self, word: usize) -> Option<Diagnostic> {
        let part = self.quoted(word + 1).filter(|_| self.pieces[word - 1].is_name() || self.is(word - 1, &["not"]))?;
        let placement = placement(&self.pieces[word]);
        let message = format!("`{}` is a function", placement.function());
        Some(certain(self.text_test(word, word + 1, &message, Some((placement, &part)))))
    }

    /// Python's `note.startswith("a")`, and pandas' `note.str.contains("a")`.
    fn text_method(&self, word: usize) -> Option<Diagnostic> {
        (self.is(word - 1, &["."]) && self.is(word + 1, &["("])).then_some(())?;
        let is_accessor = word > 4 && self.is(word - 2, &["str"]) && self.is(word - 3, &["."]);
        let subject = word.checked_sub(if is_accessor { 4 } else { 2 }).filter(|&at| self.pieces[at].is_name())?;
        let function = placement(&self.pieces[word]).function();
        let edit = Edit::new(self.span(subject, word + 1), format!("{function}({}, ", self.pieces[subject].text));
        let (span, message) = (self.span(subject, self.closing(word + 1)?), format!("`{function}` is a function"));
        Some(self.error(span, &message, vec![edit], "contains(note, \"refund\")"))
    }

    /// SQL's `EXTRACT(YEAR FROM d)`.
    fn extract(&self, word: usize) -> Option<Diagnostic> {
        (self.is(word + 1, &["("]) && self.is(word + 3, &["from"])).then_some(())?;
        let parts = [("year", "year("), ("month", "month("), ("isodow", "weekday(")];
        let ours = parts.into_iter().find(|part| self.is(word + 2, &[part.0]));
        let close = self.closing(word + 1).filter(|&close| close > word + 3)?;
        let opening = self.pieces[word].span.to(self.pieces[word + 4].span.before());
        let edits = Vec::from_iter(ours.map(|(_, ours)| Edit::new(opening, ours)));
        let example = "year(issued)`, with `month` and `weekday";
        Some(certain(self.error(self.span(word, close), "there is no `EXTRACT`", edits, example)))
    }

    /// `d + 30 days`, and SQL's `d + INTERVAL '30 days'`.
    fn interval(&self, sign: usize) -> Option<Diagnostic> {
        let is_number = self.pieces.get(sign + 2).is_some_and(|piece| piece.kind == TokenKind::Number);
        let is_sql = self.is(sign + 1, &["interval"]) && (is_number || self.quoted(sign + 2).is_some());
        let units = ["day", "days", "week", "weeks", "month", "months", "year", "years"];
        let is_plain = self.is(sign + 2, &units) && self.pieces[sign + 1].kind == TokenKind::Number;
        let example = "days(issued, closed) > 30` or `years(born, issued) >= 18";
        (is_sql || is_plain)
            .then(|| self.error(self.span(sign, sign + 2), "no length of time is added to a date", Vec::new(), example))
    }

    /// `31.01.2018`, and `2018-02-01 09:30`.
    fn foreign_date(&self, first: usize) -> Option<Diagnostic> {
        let (text, [next, last]) = (&self.pieces[first].text, self.pieces.get(first + 1..)?.first_chunk()?);
        let is_hour = next.text.trim_start_matches('T').parse::<u8>().is_ok();
        if quoting::read_date(text).is_some() && is_hour && last.is(":") {
            return Some(self.error(self.span(first, first + 2), "a date has no time of day", Vec::new(), text));
        }
        let span = self.span(first, first + 1 + usize::from(next.is(".") && next.touches(last)));
        let parts = Vec::from_iter(self.source.slice(span).split('.').map(|part| part.parse::<u16>().ok()));
        let is_date = matches!(parts[..], [Some(1..=31), Some(1..=12), Some(1000..=9999)]);
        is_date.then(|| self.error(span, "a date starts with its year", Vec::new(), "2018-02-01"))
    }

    /// SQL's `DATE '2018-02-01'`.
    fn typed_date(&self, word: usize) -> Option<Diagnostic> {
        let date = self.quoted(word + 1).filter(|date| quoting::read_date(date).is_some())?;
        let span = self.span(word, word + 1);
        Some(certain(self.error(span, "a date stands by itself", vec![Edit::new(span, date)], "2018-02-01")))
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

/// Where a function looks, by any spelling of its name.
fn placement(function: &Piece) -> Placement {
    match function.text.as_bytes()[0].to_ascii_lowercase() {
        b'c' => Placement::Anywhere,
        b's' => Placement::Start,
        _ => Placement::End,
    }
}

/// Makes a suggestion a fix.
fn certain(error: Diagnostic) -> Diagnostic {
    Diagnostic { fix: error.suggestion.clone(), suggestion: Vec::new(), ..error }
}
