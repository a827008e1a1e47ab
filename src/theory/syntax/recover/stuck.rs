//! Says why the grammar could go no further, in the words of the statement and with the text to type.

use super::spellings::is_comparator;
use super::{Piece, is_goal};
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Source, Span};
use crate::theory::syntax::ast::Constraint;
use crate::theory::syntax::build::Rule;
use crate::theory::syntax::{TokenKind, quoting};

const TYPES: &str = "write `number`, `bool`, `date`, `text`, a list of values such as `{red, green}`, or `dna[1..60]`";

pub(super) fn unclosed_quote(piece: &Piece) -> Diagnostic {
    let opener = piece.text.chars().next().unwrap_or('"');
    let (what, closer) = if opener == '`' { ("name", "a backtick") } else { ("text", "`\"`") };
    let span = Span { start: piece.span.start, end: piece.span.start + opener.len_utf8() as u32 };
    DiagnosticCode::UnclosedQuote
        .at(span, format!("this {what} is never closed"))
        .with_primary("it opens here, and runs to the end of the line")
        .with_help(format!("end it with {closer} on the same line"))
}

/// The grammar stopped at `pieces[at]`. The last piece is always a full stop.
pub(super) fn explain(source: &Source, pieces: &[Piece], at: usize, expected: &[Rule]) -> Diagnostic {
    let stuck = Stuck { source, pieces, at, found: &pieces[at], expected };
    (stuck.unbalanced_bracket())
        .or_else(|| stuck.bad_goal())
        .or_else(|| stuck.bad_conditional())
        .or_else(|| stuck.bad_reason())
        .or_else(|| stuck.bad_list_member())
        .or_else(|| stuck.unknown_operator())
        .or_else(|| stuck.bad_opening())
        .or_else(|| stuck.bad_declaration())
        .or_else(|| stuck.missing_operand())
        .or_else(|| stuck.missing_operator())
        .unwrap_or_else(|| stuck.unexpected())
}

struct Stuck<'a> {
    source: &'a Source,
    pieces: &'a [Piece<'a>],
    at: usize,
    found: &'a Piece<'a>,
    expected: &'a [Rule],
}

fn closer(open: &Piece) -> &'static str {
    match &*open.text {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

impl Stuck<'_> {
    fn expects(&self, wanted: Rule) -> bool {
        self.expected.contains(&wanted)
    }

    fn previous(&self) -> Option<&Piece<'_>> {
        self.pieces[..self.at].last()
    }

    fn written(&self, piece: &Piece) -> String {
        Some(self.source.excerpt(piece.span)).filter(|text| !text.is_empty()).unwrap_or_else(|| piece.text.to_string())
    }

    /// Where to point: at what was found, or at the last piece of a statement that ends too soon.
    fn span(&self) -> Span {
        self.previous().filter(|_| self.found.span.range().is_empty()).unwrap_or(self.found).span
    }

    fn error(&self, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        DiagnosticCode::Syntax.at(self.span(), message).with_help(help)
    }

    fn unbalanced_bracket(&self) -> Option<Diagnostic> {
        let error = |span, message: String| DiagnosticCode::UnbalancedBracket.at(span, message);
        let mut open = Vec::new();
        for piece in self.pieces {
            match (piece.kind, open.last()) {
                (TokenKind::Open, _) => open.push(piece),
                (TokenKind::Close, Some(last)) if piece.is(closer(last)) => drop(open.pop()),
                (TokenKind::Close, Some(last)) => {
                    let error = error(last.span, format!("this `{}` is not closed by `{}`", last.text, closer(last)));
                    let help = format!("write `{}` before the `{}`, or in its place", closer(last), piece.text);
                    return Some(
                        error
                            .with_primary("opened here")
                            .with_label(piece.span, "this does not match it")
                            .with_help(help),
                    );
                }
                (TokenKind::Close, None) => {
                    let error = error(piece.span, format!("this `{}` closes nothing", piece.text));
                    return Some(
                        error.with_help("remove it, or add the bracket that opens it").with_suggestion(piece.span, ""),
                    );
                }
                _ => {}
            }
        }
        let (last, end) = (open.last()?, self.pieces.iter().rev().nth(1)?);
        let error = error(last.span, format!("this `{}` is never closed", last.text)).with_primary("opened here");
        let error =
            if end.span == last.span { error } else { error.with_label(end.span, "the statement ends after this") };
        Some(
            error
                .with_help(format!("add `{}` where it should end", closer(last)))
                .with_suggestion(end.span.after(), closer(last)),
        )
    }

    fn bad_goal(&self) -> Option<Diagnostic> {
        is_goal(self.pieces).then_some(())?;
        let forms = "write it as in `goal cost sick = 8.`, `goal recall sick >= 0.98.` or `goal rate sick <= 0.10.`";
        let operator = self.pieces.iter().position(is_comparator);
        Some(match operator {
            Some(2) => self
                .error("a goal needs a kind and a class", format!("{forms}; a bool's classes are `true` and `false`")),
            Some(operator) if self.at < operator && self.at > 1 && self.pieces[2].is_value() => {
                let span = self.pieces[2].span.to(self.pieces[operator - 1].span);
                let help = "write a goal for each class; a class that is not a plain word goes between quotes";
                DiagnosticCode::Syntax.at(span, "a goal names one class").with_help(help)
            }
            Some(operator) if self.at > operator && self.expects(Rule::stop) => {
                self.error("a goal ends after one plain number", "end it here, and start any other with `goal`")
            }
            Some(operator) if self.at > operator => self.error("a goal needs a plain number here", forms),
            _ => self.error("a goal has a kind, a class, a comparison and a number", forms),
        })
    }

    /// An `if` that stands for a number or a class, and lacks one of its parts.
    fn bad_conditional(&self) -> Option<Diagnostic> {
        let (is_list, before) = (self.pieces.get(1..3)?, &self.pieces[..self.at]);
        let is_list = is_list[0].is("=") && is_list[1].is("if");
        let example = if is_list { "`y = if c then a else if d then b else e.`" } else { "`if c then 1 else 0`" };
        let written = format!("write it as in {example}");
        let follows_keyword = before.last().is_some_and(|previous| previous.is_any(&["then", "else"]));
        let (message, help) = match &*self.found.text {
            "if" if self.at == 3 && self.pieces[0].is("fixed") && self.pieces[2].is("=") => (
                "a decision list cannot be fixed",
                "write `fixed y = a if ... .` beside it, which outranks it".to_owned(),
            ),
            "if" | "(" if is_list && follows_keyword => (
                "a branch of a decision list gives one class",
                "join the conditions with `and`, in a branch for each class".to_owned(),
            ),
            "." | ")" if follows_keyword && before.iter().any(|piece| piece.is("then")) => {
                ("this branch is empty", written)
            }
            _ if self.expects(Rule::then_word) && !self.found.is_any(&["^", "%"]) => {
                ("this `if` needs a `then`", written)
            }
            "." | ")" | "," if self.expects(Rule::else_word) => ("this `if` needs an `else`", written),
            _ if self.expects(Rule::else_word) && !is_list && !self.found.is_value() => {
                ("a branch of an `if` is a number", "for conditions, write `c and p or not c and q`".to_owned())
            }
            _ if self.expects(Rule::else_word) => ("an `else` belongs here", written),
            _ => return None,
        };
        Some(self.error(message, help))
    }

    fn bad_reason(&self) -> Option<Diagnostic> {
        let is_reason = |pair: &[Piece]| pair[0].ends_operand() && pair[1].is("because");
        let because = 1 + self.pieces[..=self.at].windows(2).position(is_reason)?;
        let example = "`decline if age < 18 because \"under age\".`";
        Some(match self.at - because {
            0 => self.error("only a rule has a `because`", format!("put it after a rule's conditions: {example}")),
            1 => self.error("`because` needs text between quotes", format!("write it as in {example}")),
            _ => self.error("a rule ends after its `because`", format!("put the conditions first, as in {example}")),
        })
    }

    /// A value in braces, or a declared name, that is more than one word.
    fn bad_list_member(&self) -> Option<Diagnostic> {
        let brace = self.pieces[..self.at].iter().rfind(|piece| piece.is_any(&["{", "}"]));
        let in_braces = brace.is_some_and(|brace| brace.is("{"));
        let is_declared = (self.pieces[0].is("input") || self.pieces[0].is("output"))
            && self.pieces.iter().position(|piece| piece.is(":")).is_some_and(|colon| self.at < colon);
        let is_separator =
            |piece: &Piece| if in_braces { piece.is_any(&["{", "}", ","]) } else { piece.is_any(&[",", ":"]) };
        (in_braces || is_declared).then_some(())?;
        let start = self.pieces[..self.at].iter().rposition(is_separator).unwrap_or(0) + 1;
        let member = self.pieces.get(start..self.at + self.pieces[self.at..].iter().position(is_separator)?)?;
        let span = member.first()?.span.to(member.last()?.span);
        if member.iter().any(|piece| piece.is("..")) {
            let help = "list every value; `..` may only end a declaration's list, for \"and others\"";
            return Some(DiagnosticCode::Syntax.at(span, "a list has no ranges").with_help(help));
        }
        let inside = match member {
            [only] if only.kind == TokenKind::String => quoting::read_string(&only.text),
            _ => self.source.slice(span).to_owned(),
        };
        let (what, marks, ours) = match in_braces {
            true => ("value", "quotes", quoting::string(&inside)),
            false => ("name", "backticks", quoting::backticked(&inside)),
        };
        let is_words = member.len() > 1
            && member.windows(2).all(|pair| pair.iter().all(Piece::is_value) && !pair[0].touches(&pair[1]));
        let commas = if is_words { format!(", or put commas between several {what}s") } else { String::new() };
        let error = DiagnosticCode::NeedsQuotes.at(span, format!("this {what} needs {marks}")).with_primary(
            if member.len() == 1 && member[0].kind == TokenKind::Word { "a reserved word" } else { "not a plain word" },
        );
        let shown = if ours.len() > 100 { String::new() } else { format!(", as {ours}") };
        Some(error.with_help(format!("write it between {marks}{shown}{commas}")).with_suggestion(span, ours))
    }

    fn unknown_operator(&self) -> Option<Diagnostic> {
        let found = self.written(self.found);
        let follows_operand = self.previous().is_some_and(Piece::ends_operand);
        let (message, help) = match &*found.to_lowercase() {
            "%" | "mod" | "//" if follows_operand => {
                ("there is no remainder or whole division", "add it to the data as a column")
            }
            "else" if follows_operand => {
                let help = "a predicate is false where no rule holds; classes take `y = if c then a else b.`";
                ("a rule has no `else`", help)
            }
            "between" if follows_operand => ("there is no `between`", "chain two comparisons, as in `18 <= age <= 65`"),
            "is" if follows_operand => ("there is no `is`", "write `x = value`, `x != value` or `missing(x)`"),
            "xor" if follows_operand => ("there is no `xor`", "write `count(p, q) = 1`"),
            "unless" if follows_operand => {
                ("there is no `unless`", "write `and not`, or an exception to all of a name's rules: `not p if ... .`")
            }
            "of" if follows_operand => ("there is no `of`", "count the conditions, as in `count(p, q, r) >= 2`"),
            "!" => ("there is no cut, and `!` stands only in `!=`", "remove it: the order of rules never matters"),
            "if" if self.pieces[..self.at].iter().any(Piece::is_if) => {
                ("a rule has one `if`", "join conditions with `and`, or end the rule before this with a full stop")
            }
            "then" if self.at > 0 => ("a rule has no `then`", "write `CONCLUSION if CONDITION.`"),
            symbol if self.found.kind == TokenKind::Symbol && !"<= >= != + - * / ^ , : ..".contains(symbol) => {
                let shown = if symbol.chars().all(|it| it.escape_debug().len() <= 2) {
                    found.clone()
                } else {
                    found.escape_unicode().to_string()
                };
                let help = "remove it; a name that holds it goes between backticks, and a value between quotes";
                return Some(self.error(format!("`{shown}` has no meaning in a theory"), help));
            }
            _ => return None,
        };
        Some(self.error(message, help))
    }

    /// A statement that is not plainly a declaration, a `let`, a test or a rule.
    fn bad_opening(&self) -> Option<Diagnostic> {
        let first = &self.pieces[0];
        let has = |text: &str| self.pieces.iter().any(|piece| piece.is(text));
        let is_slip = |keyword: &&str| {
            !first.is(keyword) && strsim::osa_distance(keyword, &first.text.to_lowercase()) <= keyword.len() / 3
        };
        if self.at == 1
            && self.found.is_value()
            && let Some(keyword) = ["input", "output", "fixed", "let", "test", "goal"].into_iter().find(is_slip)
        {
            let error =
                DiagnosticCode::Syntax.at(first.span, format!("no statement starts with `{}`", self.written(first)));
            return Some(error.with_help(format!("did you mean `{keyword}`?")).with_suggestion(first.span, keyword));
        }
        let neck = self.pieces.iter().position(|piece| piece.is("if"));
        if first.is_any(&["input", "output", "let", "test"])
            && self.pieces.len() > 2
            && !self.pieces[1].is("=")
            && neck != Some(1)
        {
            return None;
        }
        let name = self.written(first);
        Some(match neck {
            Some(0) => self.error("this rule concludes nothing", "start with what it concludes: `NAME if CONDITION.`"),
            Some(neck) if self.at < neck || self.at == neck && self.previous().is_some_and(|it| it.is("not")) => {
                let span = first.span.to(self.pieces[neck - 1].span);
                let help = match self.pieces[..neck].iter().position(|piece| piece.is("=")) {
                    _ if self.pieces[..neck].iter().any(|piece| piece.is_any(&["and", "or", ","])) && !has("(") => {
                        "write a rule for each conclusion".to_owned()
                    }
                    _ if self.found.is("(") => "a rule speaks of one row, so a name takes no arguments".to_owned(),
                    Some(equals) if equals + 1 < neck => {
                        let class = self.source.excerpt(self.pieces[equals + 1].span.to(span.after()));
                        format!("a class that is not a plain word goes between quotes: `{}`", quoting::string(&class))
                    }
                    _ => format!(
                        "a name that is not a plain word goes between backticks: {}",
                        quoting::backticked(&self.source.excerpt(span))
                    ),
                };
                DiagnosticCode::Syntax.at(span, "a rule concludes one name, or one class").with_help(help)
            }
            Some(_) => return None,
            None => {
                let second = self.pieces.get(1).filter(|_| first.is_name());
                let is_condition = self
                    .pieces
                    .iter()
                    .skip(2)
                    .any(|piece| piece.is_any(&["and", "or", "not", "in", "<", "<=", ">", ">=", "=", "!="]));
                let help = match second.map(|second| &*second.text) {
                    Some("=" | ":") if is_condition => format!("a condition is named by a rule: `{name} if ... .`"),
                    Some("=") if has("otherwise") || has("else") => {
                        format!("end the declaration of `{name}` with `default` and that class")
                    }
                    Some("=") => format!("name a number with `let {name} = ... .`, or add `if` and a condition"),
                    Some(":" | ",") if has(":") => {
                        format!("declare a column with `input {name}...` or `output {name}...`")
                    }
                    _ => {
                        "write a rule as `NAME if CONDITION.`, or start the line with `#` if it is a comment".to_owned()
                    }
                };
                DiagnosticCode::Syntax
                    .at(first.span, "this is not a rule, a declaration, a `let` or a test")
                    .with_primary("the statement that starts here has no `if`")
                    .with_help(help)
            }
        })
    }

    fn bad_declaration(&self) -> Option<Diagnostic> {
        self.pieces[0].is_any(&["input", "output"]).then_some(())?;
        let previous = self.previous()?;
        Some(if previous.is(":") && self.found.kind == TokenKind::Stop {
            self.error("the type is missing", TYPES)
        } else if previous.is(":") {
            self.error(format!("`{}` is not a type", self.written(self.found)), TYPES)
        } else if previous.is("dna")
            || self.pieces[..self.at].iter().any(|piece| piece.is("[")) && !self.expects(Rule::stop)
        {
            self.error(
                "a sequence needs its first and last positions",
                "write them as in `dna[1..60]` or `dna[-50..7]`",
            )
        } else if self.expects(Rule::colon) && self.found.is(",") {
            self.error("a theory has only one output", "name one label column: `output NAME: bool.`")
        } else if self.expects(Rule::colon) {
            let example = format!(
                "{} {}: {}.",
                self.pieces[0].text,
                self.written(previous),
                if self.pieces[0].is("input") { "number" } else { "bool" }
            );
            self.error("a declaration needs a colon and a type", format!("write it as in `{example}`"))
        } else if self.expects(Rule::stop) && self.found.is(",") {
            self.error("a declaration has one type", "end it with a full stop, and start another with `input`")
        } else if self.pieces[0].is("output") && self.found.is_any(&Constraint::ALL.map(Constraint::word)) {
            self.error(format!("only an input can be {}", self.found.text), "write it after an input's type")
        } else if self.expects(Rule::constraint) && self.found.is("missing") {
            self.error("`missing` is part of the type", format!("write `{}` after the missing values", previous.text))
        } else if self.expects(Rule::constraint) && self.found.is_name() {
            let help = "write `increasing`, `decreasing` or `protected`, or end the declaration with a full stop";
            self.error(format!("`{}` cannot follow an input's type", self.written(self.found)), help)
        } else {
            return None;
        })
    }

    fn missing_operand(&self) -> Option<Diagnostic> {
        let operands = [
            Rule::disjunction,
            Rule::conjunction,
            Rule::comparison,
            Rule::sum,
            Rule::product,
            Rule::power,
            Rule::open_round,
        ];
        let previous = self.previous().filter(|previous| !previous.ends_operand() || previous.is("expect"))?;
        operands.iter().any(|&operand| self.expects(operand)).then_some(())?;
        let (before, found) = (self.written(previous), self.written(self.found));

        let wanted = match &*previous.text {
            "if" | "and" | "or" | "not" | "expect" => "a condition",
            "(" | "," => "a condition or a number",
            "=" | "!=" if !self.pieces[0].is("let") => "a value",
            _ => "a number",
        };
        let help = match self.found {
            next if is_comparator(previous) && is_comparator(next) => {
                "the comparisons are `=`, `!=`, `<`, `<=`, `>` and `>=`, with no space inside".to_owned()
            }
            next if is_comparator(next) => format!("name what is compared, as in `x {found} ...`"),
            next if wanted == "a value" && (next.is_any(&["in", "if", "not", "+", "*", "/"])) => {
                format!("if `{found}` is the value, write `\"{found}\"`")
            }
            next if next.is("{") => {
                "ask for one of several values with `in`, as in `colour in {red, green}`".to_owned()
            }
            _ if previous.is("if") => format!("write one after `{before}`; `true` always holds"),
            _ if wanted == "a value" || previous.is("-") && self.pieces[self.at.saturating_sub(2)].is("=") => {
                "write one; a value that is not a plain word goes between quotes".to_owned()
            }
            _ => format!("write one, or remove the `{before}`"),
        };
        Some(DiagnosticCode::Syntax.at(previous.span, format!("`{before}` needs {wanted} after it")).with_help(help))
    }

    fn missing_operator(&self) -> Option<Diagnostic> {
        let previous = self.previous().filter(|previous| previous.ends_operand())?;
        (self.expects(Rule::and) && (self.found.is_value() || self.found.is("("))).then_some(())?;
        let (left, right) = (self.written(previous), self.written(self.found));
        let span = previous.span.to(self.found.span);
        let help = match (previous.kind, self.found.kind) {
            _ if self.source.line(previous.span) != self.source.line(self.found.span) => {
                format!("join them with `and` or `or`, or end the statement: `{left}.`")
            }
            (TokenKind::Number, TokenKind::Number) => {
                format!("write one number as `{left}_{right}`, or put an operator between two")
            }
            (TokenKind::Number, _) => {
                format!("a number has no unit; to multiply, write `{left} * {right}`")
            }
            (TokenKind::Word, TokenKind::Word) => {
                format!(
                    "put a name of several words between backticks, and a value between quotes; or write `{left} and {right}`"
                )
            }
            _ => format!("put an operator between them, as in `{left} = {right}` or `{left} and {right}`"),
        };
        Some(DiagnosticCode::Syntax.at(span, format!("nothing joins `{left}` to `{right}`")).with_help(help))
    }

    fn unexpected(&self) -> Diagnostic {
        let previous = self.previous().map(|previous| self.written(previous)).unwrap_or_default();
        if self.expects(Rule::in_word) && previous == "not" {
            let not = self.pieces[self.at - 1].span;
            let error = DiagnosticCode::Syntax.at(not, "nothing joins this `not` to what is before it");
            return error.with_help("write `and not`, or `!=` to compare").with_suggestion(not.before(), "and ");
        }
        let wanted = if self.expects(Rule::and) {
            "an operator or the end of the statement"
        } else {
            let words = [
                (Rule::stop, "a full stop"),
                (Rule::expect_word, "`expect` and a condition"),
                (Rule::string, "the test's name, between quotes,"),
                (Rule::open_brace, "a list of values between braces"),
                (Rule::name, "a name"),
                (Rule::equals, "`=`"),
                (Rule::value, "a value"),
                (Rule::spellings, "a value"),
                (Rule::signed, "a position"),
                (Rule::number, "a number"),
                (Rule::close_square, "`]`"),
            ];
            words.iter().find(|(wanted, _)| self.expects(*wanted)).map_or("something else", |(_, words)| words)
        };
        let help = match &*self.pieces[0].text {
            _ if previous == "in" => "write it as in `x in {1, 2, 3}`; a range is written `1 <= x <= 3`",
            _ if self.expects(Rule::close_square) || previous == "[" => {
                "give where the motif starts, as in `sequence[-3] = \"TAG\"`, or a range of starts, as in `sequence[-9..-3]`"
            }
            first if first != "input" && previous == ".." && self.expects(Rule::signed) => {
                "give the last start too, as in `sequence[1..60]`; the sequence's whole range means anywhere"
            }
            "test" => "write it as in `test \"a minor\" given age = 17, steady = true expect not invest.`",
            "let" => "write it as in `let bmi = weight / (height * height).`",
            "input" => "write it as in `input age, income: number.` or `input colour: {red, green}.`",
            "output" => "write it as in `output risk: bool.` or `output risk: {low, high} default low.`",
            _ => "write it as in `adult if age >= 18 and not student.`",
        };
        let found = if self.found.kind == TokenKind::Stop {
            "the statement ends here".to_owned()
        } else {
            format!("not `{}`", self.written(self.found))
        };
        self.error(format!("{wanted} must follow `{previous}`"), help).with_primary(found)
    }
}
