//! Repairs a Prolog clause about one case: `p(X) :- age(X, A), A > 3, sex(X, f).` is `p if age > 3 and sex = f.`
//!
//! A clause that says more than a rule can is left as it is, with one error.

use std::collections::HashMap;

use super::{Piece, Repair};
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Edit, Span};
use crate::theory::syntax::TokenKind;

/// A predicate's use on the clause's subject.
struct Goal<'p, 'a> {
    name: &'p Piece<'a>,
    /// From the bracket that opens to the one that closes.
    arguments: &'p [Piece<'a>],
}

impl<'p, 'a> Goal<'p, 'a> {
    fn starting(pieces: &'p [Piece<'a>], subject: &str) -> Option<Goal<'p, 'a>> {
        let [name, open, rest @ ..] = pieces else { return None };
        (name.is_name() && open.is("(")).then_some(())?;
        let close = rest.iter().position(|piece| matches!(piece.kind, TokenKind::Open | TokenKind::Close))?;
        let is_goal = rest[close].is(")") && rest[..close].iter().any(|piece| piece.is(subject));
        is_goal.then(|| Goal { name, arguments: &pieces[1..close + 3] })
    }

    fn span(&self) -> Span {
        self.name.span.to(self.close())
    }

    fn close(&self) -> Span {
        self.arguments[self.arguments.len() - 1].span
    }

    /// What follows the subject: nothing, or one value or variable. None for any other arguments.
    fn value(&self, subject: &str) -> Option<&'p [Piece<'a>]> {
        let [_, first, rest @ .., _] = self.arguments else { return None };
        let value = match rest {
            [] => rest,
            [comma, value] if comma.is(",") && value.is_value() && !value.is(subject) => &rest[1..],
            [comma, minus, number] if comma.is(",") && minus.is("-") && number.kind == TokenKind::Number => &rest[1..],
            _ => return None,
        };
        first.is(subject).then_some(value)
    }
}

fn is_variable(piece: &Piece) -> bool {
    piece.kind == TokenKind::Word && piece.text.starts_with(|first: char| first.is_uppercase() || first == '_')
}

fn beyond_rules(span: Span, message: &str, help: String) -> Box<Diagnostic> {
    DiagnosticCode::ForeignRule.at(span, message).with_primary("every rule speaks of one row").with_help(help).into()
}

impl Repair<'_> {
    pub(super) fn translate_clause(&mut self) -> Result<(), Box<Diagnostic>> {
        let written = self.pieces.clone();
        let Some(subject) = written.get(2).filter(|piece| is_variable(piece)).map(|piece| &*piece.text) else {
            return Ok(());
        };
        let is_head = |head: &Goal| written.get(1 + head.arguments.len()).is_some_and(Piece::is_if);
        let Some(head) = Goal::starting(&written, subject).filter(is_head) else { return Ok(()) };
        let columns = columns(&written, subject)?;
        let mut uses = HashMap::<&str, usize>::new();
        written.iter().for_each(|piece| *uses.entry(&piece.text).or_default() += 1);

        let (mut pieces, mut edits, mut rest) = (Vec::new(), Vec::new(), &written[..]);
        while let [first, ..] = rest {
            let Some(goal) = Goal::starting(rest, subject) else {
                let column = columns.get(&*first.text).map(|column| column.text.clone());
                edits.extend(column.as_deref().map(|column| Edit::new(first.span, column)));
                pieces.push(column.map_or(first.clone(), |column| Piece::meant(column, first.span)));
                rest = &rest[1..];
                continue;
            };
            let (name, open, span) = (goal.name, goal.arguments[0].span, goal.span());
            rest = &rest[1 + goal.arguments.len()..];
            match (goal.value(subject).unwrap_or_default(), rest) {
                ([], _) => {
                    edits.push(Edit::new(open.to(goal.close()), ""));
                    pieces.push(name.clone());
                }
                ([variable], _) if is_variable(variable) && (variable.is("_") || uses[&*variable.text] == 1) => {
                    edits.push(Edit::new(span, format!("not missing({})", name.text)));
                    pieces.extend(["not", "missing", "("].map(|word| Piece::meant(word, span.before())));
                    pieces.extend([name.clone(), Piece::meant(")", goal.close())]);
                }
                ([variable], [comma, next, ..])
                    if is_variable(variable)
                        && comma.is_any(&[",", "and"])
                        && pieces.last().is_some_and(|last| !last.is_any(&["\\+", "not"])) =>
                {
                    edits.push(Edit::new(self.with_gap(span.to(comma.span), next.span), ""));
                    rest = &rest[1..];
                }
                ([variable], _) if is_variable(variable) => {
                    let help = format!("remove this, and write `{}` wherever `{}` stands", name.text, variable.text);
                    return Err(beyond_rules(span, "a theory has no variables", help));
                }
                (value, _) => {
                    let before_value = Span { start: open.start, end: value[0].span.start };
                    edits.extend([Edit::new(before_value, " = "), Edit::new(goal.close(), "")]);
                    pieces.extend([name.clone(), Piece::meant("=", before_value)].into_iter().chain(value.to_vec()));
                }
            }
        }
        let help = match edits.iter().all(|edit| edit.text.is_empty()) && columns.is_empty() {
            true => format!("remove each `({subject})`"),
            false => format!(
                "use a column by its name: `size({subject}, S), S > 3` is `size > 3`, and `colour({subject}, red)` is \
                 `colour = red`"
            ),
        };
        let error = beyond_rules(head.arguments[0].span.to(head.close()), "a predicate takes no arguments", help);
        self.diagnostics.push(Diagnostic { fix: edits, ..*error });
        self.pieces = pieces;
        Ok(())
    }
}

/// The column that each of a clause's variables stands for.
fn columns<'p, 'a>(clause: &'p [Piece<'a>], subject: &str) -> Result<HashMap<&'p str, &'p Piece<'a>>, Box<Diagnostic>> {
    let mut columns = HashMap::new();
    for (at, goal) in (0..clause.len()).filter_map(|at| Some((at, Goal::starting(&clause[at..], subject)?))) {
        let (name, span) = (&goal.name.text, goal.span());
        let Some(value) = goal.value(subject) else {
            let help = format!("give the table a column for what `{name}` says of each row, and use it by its name");
            return Err(beyond_rules(span, "a rule cannot relate one case to another", help));
        };
        let Some(variable) = value.first().filter(|piece| is_variable(piece) && !piece.is("_")) else { continue };
        if at == 0 {
            let help =
                format!("name a number with `let {name} = ... .`, or write a rule for each class: `{name} = a if ...`");
            return Err(beyond_rules(span, "a rule concludes a truth or a class, and computes nothing", help));
        }
        if let Some(earlier) = columns.insert(&*variable.text, goal.name).filter(|earlier| earlier.text != *name) {
            let help = format!("use each column by its name, as in `{} = {name}`", earlier.text);
            return Err(beyond_rules(span, "a theory has no variables", help));
        }
    }
    match clause.windows(2).find(|pair| is_variable(&pair[0]) && pair[1].is("is")) {
        Some([variable, is]) => {
            let help = format!("name the number in a statement of its own: `let {} = ... .`", variable.text);
            Err(beyond_rules(variable.span.to(is.span), "a theory has no variables", help))
        }
        _ => Ok(columns),
    }
}
