//! Repairs what is spelt as in another language: operators, quotes, numbers, names and types.

use super::shapes::is_then;
use super::{Piece, Repair, is_goal};
use crate::theory::diagnostic::{DiagnosticCode, Edit, Label, Span};
use crate::theory::syntax::{TokenKind, quoting};

/// Our spelling of a symbol that means the same wherever it stands.
fn our_symbol(symbol: &str) -> Option<&'static str> {
    Some(match symbol {
        ":-" | "←" | "⇐" => "if",
        "&&" | "&" | "∧" => "and",
        "||" | "|" | "∨" => "or",
        "\\+" | "¬" => "not",
        "==" | "===" | "=:=" | ":=" => "=",
        "<>" | "≠" | "!==" | "\\=" | "\\==" | "=\\=" | "/=" | "~=" => "!=",
        "≤" | "⩽" | "=<" => "<=",
        "≥" | "⩾" => ">=",
        "×" | "·" | "⋅" | "∗" => "*",
        "÷" => "/",
        "**" => "^",
        "²" => "^ 2",
        "³" => "^ 3",
        "−" | "–" => "-",
        "∈" => "in",
        "∉" => "not in",
        "..." | "…" => "..",
        _ => return None,
    })
}

fn our_type(word: &str) -> Option<&'static str> {
    match &*word.to_lowercase() {
        "number" | "numeric" | "num" | "float" | "double" | "real" | "int" | "integer" | "continuous" => Some("number"),
        "bool" | "boolean" | "logical" => Some("bool"),
        "text" | "string" | "str" | "varchar" => Some("text"),
        "date" | "datetime" | "timestamp" => Some("date"),
        "dna" => Some("dna"),
        _ => None,
    }
}

/// Whether three pieces could be one number with a comma between its thousands.
pub fn is_digit_group(whole: &Piece, comma: &Piece, group: &Piece) -> bool {
    let digits = |piece: &Piece| piece.text.bytes().all(|byte| byte.is_ascii_digit());
    is_tight_comma(whole, comma, group)
        && digits(whole)
        && (whole.text.len() <= 3 && !whole.text.starts_with('0'))
        && group.text.bytes().take_while(u8::is_ascii_digit).count() == 3
}

fn is_tight_comma(left: &Piece, comma: &Piece, right: &Piece) -> bool {
    [left, right].iter().all(|piece| piece.kind == TokenKind::Number)
        && comma.is(",")
        && left.touches(comma)
        && comma.touches(right)
}

pub(super) fn is_comparator(piece: &Piece) -> bool {
    piece.kind == TokenKind::Symbol && piece.text.contains(['<', '>', '='])
}

/// What lies round the piece that is being repaired.
#[derive(Default)]
struct RepairContext {
    /// For each open bracket, whether commas belong in it.
    lists: Vec<bool>,
    in_condition: bool,
    in_goal: bool,
    has_or: bool,
}

impl<'a> Repair<'a> {
    pub(super) fn respell(&mut self) {
        let written = std::mem::take(&mut self.pieces);
        let has_if = written.iter().any(Piece::is_if);
        let in_goal = is_goal(&written);
        let is_implication = !has_if && !in_goal && !written[0].is_any(&["test", "let"]) && written.iter().any(is_then);
        let mut context = RepairContext {
            lists: Vec::new(),
            in_condition: is_implication,
            in_goal,
            has_or: written.iter().any(|piece| piece.is("or")),
        };
        let mut rest = &written[..];
        while let [first, ..] = rest {
            let taken = (self.number(rest, &context))
                .or_else(|| self.full_stop(rest))
                .or_else(|| self.quotes(first))
                .or_else(|| self.operator(rest, &context, has_if));
            if taken.is_none() {
                self.pieces.push(first.clone());
            }
            rest = &rest[taken.unwrap_or(1)..];
            let mut latest = self.pieces.iter().rev();
            match (first.kind, latest.next(), latest.next()) {
                (TokenKind::Open, _, before) => {
                    let is_call = before.is_some_and(|before| {
                        before.is("in") || before.is(":") || before.is_name() && !before.is("expect")
                    });
                    context.lists.push(is_call || !first.is("("));
                }
                (TokenKind::Close, ..) => drop(context.lists.pop()),
                (_, Some(latest), _) => context.in_condition |= latest.is("if") || latest.is("expect"),
                _ => {}
            }
        }
        self.brace_lists();
    }

    /// Reports a spelling and puts ours in its place. The same slip again in one statement joins the first report.
    fn replace(&mut self, span: Span, ours: &'static str) {
        let (text, theirs) = (self.source.text(), self.source.slice(span));
        let is_word = ours.starts_with(char::is_alphabetic);
        let before = text[..span.start as usize].ends_with(|it: char| !it.is_whitespace() && !"(:,;&|!~".contains(it));
        let after = text[span.end as usize..].starts_with(|it: char| !it.is_whitespace() && !".[".contains(it));
        let space = |is_tight| if is_word && is_tight { " " } else { "" };
        let edit = Edit::new(span, format!("{}{ours}{}", space(before), space(after)));
        self.pieces.extend(ours.split(' ').map(|word| Piece::meant(word, span)));

        let message = format!("write `{ours}` in place of `{theirs}`");
        match self.diagnostics.iter_mut().rev().take(20).find(|earlier| earlier.message == message) {
            Some(earlier) => {
                earlier.fix.push(edit);
                if earlier.labels.len() < 3 {
                    earlier.labels.push(Label { span, message: "and here".to_owned(), source: None });
                }
            }
            None => {
                let error = DiagnosticCode::ForeignSpelling.at(span, message).with_help(format!("write `{ours}`"));
                self.diagnostics.push(error.with_fix(span, edit.text));
            }
        }
    }

    /// Each of these functions looks at the start of `rest`, and tells how many pieces it has dealt with.
    fn operator(&mut self, rest: &[Piece<'a>], context: &RepairContext, has_if: bool) -> Option<usize> {
        let (piece, next, previous) = (&rest[0], rest.get(1), self.pieces.last());
        let is_infix = previous.is_some_and(Piece::ends_operand);
        let is_prefix = !is_infix && next.is_some_and(|next| next.is_value() || next.is_any(&["(", "!", "~", "not"]));
        let in_list = context.lists.last() == Some(&true);
        let ends_head = is_infix
            && !has_if
            && !context.in_condition
            && !context.in_goal
            && context.lists.is_empty()
            && !self.pieces[0].is_any(&["let", "input", "output", "test"]);
        if ends_head
            && piece.is("<")
            && next.is_some_and(|next| next.is("-") && piece.touches(next))
            && !rest.iter().any(is_then)
        {
            self.replace(piece.span.to(rest[1].span), "if");
            return Some(2);
        }
        let ours = match &*piece.text {
            "|" | ";" if in_list && !context.in_condition => ",",
            "," if next.is_some_and(is_then) => return Some(1),
            "," if context.in_condition && !in_list && next.is_some_and(|next| next.is("and") || next.is("or")) => {
                let error =
                    DiagnosticCode::ForeignSpelling.at(piece.span, format!("`{}` needs no comma", rest[1].text));
                self.diagnostics.push(error.with_help("remove the comma").with_suggestion(piece.span, ""));
                return Some(1);
            }
            // As in `1.000,50`: this is some kind of number, and no comparison follows.
            "," if previous.zip(next).is_some_and(|(previous, next)| is_tight_comma(previous, piece, next))
                && !rest.get(2).is_some_and(is_comparator) =>
            {
                return None;
            }
            // Unlike Prolog's `;`, the word `or` does not settle whether a comma binds tighter.
            "," if context.in_condition && !in_list && context.has_or => {
                let error = DiagnosticCode::ForeignSpelling.at(piece.span, "write `and` in place of `,`");
                let help = "write `and`, with brackets if the `or` is to bind first: `a and (b or c)`";
                self.diagnostics.push(error.with_help(help).with_suggestion(piece.span, " and "));
                self.pieces.push(Piece::meant("and", piece.span));
                return Some(1);
            }
            "," if context.in_condition && !in_list => "and",
            "and"
                if self.pieces.first().is_some_and(|first| first.is("test"))
                    && !context.in_condition
                    && rest.iter().any(|later| later.is("expect")) =>
            {
                ","
            }
            ";" | ".." | "..." | "。" if next.is_none() && is_infix => ".",
            ";" if context.in_condition => "or",
            "!" | "~" if is_prefix => "not",
            "=>" if !rest.iter().take(200).any(|later| later.is_any(&["then"]))
                && self.pieces.first().is_none_or(Piece::is_if) =>
            {
                return None;
            }
            "=>" if has_if
                || context.in_goal
                || self.pieces.first().is_some_and(|first| first.is_any(&["test", "let"])) =>
            {
                ">="
            }
            word if piece.kind == TokenKind::Word => match &*word.to_lowercase() {
                "and" if is_infix => "and",
                "or" if is_infix => "or",
                "in" if is_infix
                    || previous.is_some_and(|previous| previous.is("not")) && next.is_some_and(|next| next.is("{")) =>
                {
                    "in"
                }
                "if" if is_infix || is_prefix && rest.iter().any(is_then) => "if",
                "when" if ends_head => "if",
                "then" if is_infix && self.has_open_if() => "then",
                "else" | "otherwise" if is_infix && self.pieces.iter().any(|earlier| earlier.is("then")) => "else",
                "elif" | "elseif" | "elsif" if is_infix => "else if",
                "not" if is_prefix || is_infix && next.is_some_and(|next| next.is_any(&["in"])) => "not",
                _ if previous.is_some_and(|previous| previous.is(":")) && !context.in_condition => our_type(word)?,
                _ => return None,
            },
            symbol => our_symbol(symbol)?,
        };
        (!piece.is(ours)).then(|| self.replace(piece.span, ours))?;
        Some(1)
    }

    /// Whether an `if` so far stands where a number or a class would.
    fn has_open_if(&self) -> bool {
        self.pieces.windows(2).any(|pair| pair[1].is("if") && !pair[0].ends_operand())
    }

    fn quotes(&mut self, piece: &Piece<'a>) -> Option<usize> {
        (piece.kind == TokenKind::ForeignString).then_some(())?;
        let mut inside = piece.text.chars();
        let are_single = inside.next() == Some('\'');
        inside.next_back();
        let ours = quoting::string(inside.as_str());
        let message = format!(
            "text stands between straight double quotes, not {} ones",
            if are_single { "single" } else { "curly" }
        );
        let error = DiagnosticCode::ForeignQuotes.at(piece.span, message).with_help(format!("write `{ours}`"));
        self.diagnostics.push(error.with_fix(piece.span, &ours));
        self.pieces.push(Piece::meant(ours, piece.span));
        Some(1)
    }

    /// A full stop inside a statement: part of a name, or one too many.
    fn full_stop(&mut self, rest: &[Piece<'a>]) -> Option<usize> {
        let is_dotted = |pair: &[Piece]| {
            pair[0].is(".") && pair[0].touches(&pair[1]) && matches!(pair[1].kind, TokenKind::Word | TokenKind::Number)
        };
        if rest[0].kind == TokenKind::Word && rest.get(1).is_some_and(|next| rest[0].touches(next)) {
            let taken = 1 + 2 * rest[1..].chunks_exact(2).take_while(|pair| is_dotted(pair)).count();
            let span = rest[0].span.to(rest[taken - 1].span);
            let ours = (taken > 1).then(|| quoting::backticked(self.source.slice(span)))?;
            let error = DiagnosticCode::NeedsQuotes.at(span, "a name with a full stop in it needs backticks");
            self.diagnostics.push(error.with_help(format!("write {ours}, with the backticks")).with_fix(span, &ours));
            self.pieces.push(Piece::meant(ours, span));
            return Some(taken);
        }
        let [stop @ Piece { kind: TokenKind::Stop, .. }, next, ..] = rest else { return None };
        let error = DiagnosticCode::StrayFullStop
            .at(stop.span, "this full stop ends the statement too soon")
            .with_label(next.span, "it goes on here");
        self.diagnostics.push(
            error.with_help("remove the full stop").with_fix(stop.span, if stop.touches(next) { " " } else { "" }),
        );
        Some(1)
    }

    fn number(&mut self, rest: &[Piece<'a>], context: &RepairContext) -> Option<usize> {
        let is_number = |piece: &Piece| piece.kind == TokenKind::Number;
        let in_list = context.lists.last() == Some(&true);
        let grouped = |taken: usize| rest[..taken].iter().map(|piece| piece.text.replace(',', "_")).collect::<String>();
        let mut other_reading = None;
        let (taken, ours, message) = match rest {
            [stop, digits, ..]
                if stop.is(".") && is_number(digits) && stop.touches(digits) && !digits.text.contains('.') =>
            {
                (2, format!("0.{}", digits.text), "a decimal point has digits on both sides")
            }
            [sign, amount, ..] if sign.is_any(&["$", "€", "£", "¥"]) && is_number(amount) => {
                let error = DiagnosticCode::BadNumber.at(sign.span, "a number has no currency sign");
                self.diagnostics.push(error.with_help(format!("remove the `{}`", sign.text)).with_fix(sign.span, ""));
                return Some(1);
            }
            [amount, percent, after @ ..]
                if is_number(amount) && percent.is("%") && !after.first().is_some_and(is_number) =>
            {
                other_reading = (!context.in_goal)
                    .then(|| format!("`{}` if the column holds plain numbers out of 100", amount.text));
                let fraction: f64 =
                    format!("{}e-2", amount.text.replace('_', "")).parse().ok().filter(|it: &f64| it.is_finite())?;
                (2, quoting::number(fraction), "a number has no percent sign")
            }
            [whole, comma, group, ..] if !in_list && is_digit_group(whole, comma, group) => {
                let more = rest[2..].windows(3).step_by(2).take_while(|it| is_tight_comma(&it[0], &it[1], &it[2]));
                let taken = 3 + 2 * more.count();
                if taken == 3 && !group.is("000") && !group.text.contains('.') {
                    other_reading = Some(format!("`{}.{}` if the comma is a decimal point", whole.text, group.text));
                }
                (taken, grouped(taken), "a number has no commas")
            }
            // In `x > 1,2 < y` the comma is Prolog's `and`.
            [whole, comma, fraction, after @ ..]
                if !in_list
                    && is_tight_comma(whole, comma, fraction)
                    && !whole.text.contains('.')
                    && !fraction.text.contains('.') =>
            {
                if self.pieces.last().is_some_and(is_comparator) && after.first().is_some_and(is_comparator) {
                    return None;
                }
                (3, format!("{}.{}", whole.text, fraction.text), "a decimal point is a full stop, not a comma")
            }
            _ => return None,
        };
        let span = rest[0].span.to(rest[taken - 1].span);
        let error = DiagnosticCode::BadNumber.at(span, message);
        self.diagnostics.push(match other_reading {
            Some(other) => error.with_help(format!("write `{ours}`, or {other}")).with_suggestion(span, &ours),
            None => error.with_help(format!("write `{ours}`")).with_fix(span, &ours),
        });
        self.pieces.push(Piece::meant(ours, span));
        Some(taken)
    }

    /// Values listed between round or square brackets, after `in` or as a type.
    fn brace_lists(&mut self) {
        for open in 1..self.pieces.len() {
            if !(self.pieces[open - 1].is_any(&["in", ":"]) && self.pieces[open].is_any(&["(", "["])) {
                continue;
            }
            let inside =
                self.pieces[open + 1..].iter().take_while(|piece| piece.is_value() || piece.is_any(&[",", "-"]));
            let numbers = inside.clone().filter(|piece| piece.kind == TokenKind::Number).count();
            let close = open + 1 + inside.count();
            if self.pieces.get(close).is_none_or(|piece| piece.kind != TokenKind::Close) {
                continue;
            }
            let ends = [(open, "{"), (close, "}")];
            let span = self.pieces[open].span.to(self.pieces[close].span);
            let values = self.source.excerpt(Span { start: span.start + 1, end: span.end - 1 });
            let mut error = DiagnosticCode::ForeignSpelling.at(span, "a list of values stands between braces");
            let edits = ends.map(|(index, brace)| Edit::new(self.pieces[index].span, brace)).to_vec();
            if numbers == 2 {
                error.suggestion = edits;
                error.help =
                    Some(format!("write `{{{values}}}` for these two values; a range is written `1 <= x <= 5`"));
            } else {
                error.fix = edits;
                error.help = Some(format!("write `{{{values}}}`"));
            }
            self.diagnostics.push(error);
            for (index, brace) in ends {
                self.pieces[index].text = brace.into();
            }
        }
    }
}
