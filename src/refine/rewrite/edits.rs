//! Turns a draft into the fewest edits of its author's text.

use std::cell::LazyCell;

use super::lines::{line_break, wrapped};
use super::wording;
use crate::model::symbolic::{Decider, RowSet};
use crate::refine::cost::{Correctness, Hypothesis};
use crate::refine::graph::{CountingGate, Draft, DraftNode, Logic, NodeId, Syntax};
use crate::theory::diagnostic::{Edit, Source, Span, with_line_feeds};
use crate::theory::syntax::scan;
use crate::theory::{Number, NumberId, Theory};

/// Where a comment goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Anchor {
    Statement(Span),
    AddedRule(NodeId),
}

/// The edited text, if it checks and is right on the very rows that the draft is. Edits can pass a limit of the language.
pub(crate) fn to_theory(hypothesis: &Hypothesis, comments: &[(Anchor, String)]) -> Option<Theory> {
    let (source, table) = (hypothesis.draft.original.theory.source(), hypothesis.draft.original.table);
    let text = Edit::apply(source.text(), &text_edits(&hypothesis.draft, comments));
    let theory = Theory::parse(source.name(), wrapped(&text, source.text())).ok()?;
    let (answers, labelled) = (Decider::new(&theory).answers(table), &hypothesis.objective.labelled);
    let is_right = |row: usize| labelled.get(usize::from(answers[row])).is_some_and(|rows| rows.contains(row));
    (RowSet::from_fn(table.rows(), is_right) == Correctness::of(hypothesis).right).then_some(theory)
}

/// In the order of the text. Each of `comments` is a line to put above a statement or an added rule.
pub(crate) fn text_edits(draft: &Draft, comments: &[(Anchor, String)]) -> Vec<Edit> {
    let (theory, source) = (draft.original.theory, draft.original.theory.source());
    let mut editor = TextEditor { draft, source, edits: Vec::new() };
    for (anchor, comment) in comments {
        if let Anchor::Statement(statement) = anchor {
            let before = source.slice(Span { start: source.lines_around(*statement).start, end: statement.start });
            let indent = if before.trim().is_empty() { before } else { "" };
            editor.replace(statement.before(), commented(comment, indent) + indent);
        }
    }
    let hidden = draft.hidden();
    let tops = draft.topology.order.iter().filter(|&&node| draft[node].parent.is_none() && !hidden[node]);
    tops.for_each(|&node| editor.condition(node, false));
    editor.edits.extend(constant_edits(draft));
    editor.edits.extend(motif_edits(draft).into_iter().map(|(_, edit)| edit));
    editor.edits.extend(member_edits(draft).into_iter().map(|(_, edit)| edit));
    if let Some(default) = wording::added_default(draft) {
        let end = theory.statement_at(theory.schema().output.span).end - 1;
        editor.replace(Span { start: end, end }, format!(" {default}"));
    }
    editor.added_rules(comments);
    let line_break = line_break(source.text());
    editor.edits.iter_mut().for_each(|edit| edit.text = edit.text.replace('\n', line_break));
    editor.sorted()
}

/// The moved constants that are not in text that is dropped.
pub(super) fn constant_edits(draft: &Draft) -> Vec<Edit> {
    let (theory, is_kept) = (draft.original.theory, is_kept(draft));
    let edit = |(&id, &value)| Edit::new(theory.span(id), wording::constant(theory, id, value));
    let has_text = |&(&id, _): &(&NumberId, _)| draft.matched_whole(id).is_none();
    draft.constants.iter().filter(has_text).map(edit).filter(|edit| is_kept(edit.span)).collect()
}

fn is_kept(draft: &Draft) -> impl Fn(Span) -> bool {
    let dropped = (0..draft.original.nodes.len()).filter(|&id| draft[id].dropped);
    let dropped: Vec<Span> = dropped.map(|id| draft.original.span(id)).collect();
    move |span| !dropped.iter().any(|dropped| dropped.encloses(span))
}

/// The same for the moving motifs. One that needed all its letters and now needs fewer becomes a count.
pub(super) fn motif_edits(draft: &Draft) -> Vec<(NumberId, Edit)> {
    let (original, theory, is_kept) = (draft.original, draft.original.theory, LazyCell::new(|| is_kept(draft)));
    let edit = |(&count, users): (&NumberId, &Vec<NodeId>)| {
        let motif = draft.motif(count)?;
        let needed = original.whole_match(users[0]).map(|[_, needed]| draft.constant(needed).ceil());
        let edit = match needed.filter(|&needed| needed != motif.tested().count() as f64) {
            Some(needed) => {
                Edit::new(theory.span(count), format!("matches({}) >= {needed}", theory.print_motif(motif).join(", ")))
            }
            None => {
                let ([place, letters], text) =
                    (theory.print_motif(draft.motifs.get(&count)?), original.motif_text(count)?);
                let written = &theory.moving_motif(count)?.blocks;
                if written[0].gap == motif.blocks[0].gap {
                    Edit::new(text, letters)
                } else if written[0].letters == motif.blocks[0].letters && written[1..] == motif.blocks[1..] {
                    Edit::new(original.motif_place(count)?, place)
                } else {
                    let span = original.motif_place(count)?;
                    let between = with_line_feeds(theory.source().slice(span.after().to(text.before())));
                    Edit::new(span.to(text), format!("{place}{between}{letters}"))
                }
            }
        };
        is_kept(edit.span).then_some((count, edit))
    };
    original.motifs.iter().filter_map(edit).collect()
}

/// The same for the members that each count has gained.
pub(super) fn member_edits(draft: &Draft) -> Vec<(NumberId, Edit)> {
    let (theory, hidden) = (draft.original.theory, LazyCell::new(|| draft.hidden()));
    let edit = |(&count, members): (&NumberId, &Vec<DraftNode>)| {
        let Number::Count(written, _) = &theory[count] else { return None };
        let last = *written.last().filter(|last| !hidden[last.index()])?;
        let text = members.iter().map(|member| format!(", {}", wording::antecedent(draft, member, member.negated)));
        Some((count, Edit::new(theory.extent(last).after(), String::from_iter(text))))
    };
    draft.members.iter().filter_map(edit).collect()
}

/// A comment's lines, of which the first is indented already.
fn commented(comment: &str, indent: &str) -> String {
    format!("# {}\n", comment.replace('\n', &format!("\n{indent}#   ")))
}

/// A written condition as it now reads, on one line.
pub(super) fn edited_text(draft: &Draft, id: NodeId) -> String {
    let source = draft.original.theory.source();
    let mut editor = TextEditor { draft, source, edits: Vec::new() };
    editor.condition(id, false);
    one_line(source, draft.original.span(id), &editor.sorted())
}

/// The text at a span after those of the edits that lie in it, without its comments and line breaks.
pub(crate) fn one_line(source: &Source, span: Span, edits: &[Edit]) -> String {
    let inside = edits.iter().filter(|edit| span.encloses(edit.span)).map(|edit| {
        Edit::new(Span { start: edit.span.start - span.start, end: edit.span.end - span.start }, &edit.text)
    });
    let text = Edit::apply(source.slice(span), &inside.collect::<Vec<_>>());
    let text = Edit::apply(&text, &comments_in(&text).map(|comment| Edit::new(comment, "")).collect::<Vec<_>>());
    text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

fn comments_in(text: &str) -> impl Iterator<Item = Span> {
    scan(text).into_iter().filter(|token| token.kind.is_comment()).map(|token| token.span)
}

struct TextEditor<'d> {
    draft: &'d Draft<'d>,
    source: &'d Source,
    edits: Vec<Edit>,
}

impl<'d> TextEditor<'d> {
    fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.edits.push(Edit::new(span, text));
    }

    /// A line of comment or a bracket goes in before the text that starts at the same offset is replaced.
    fn sorted(mut self) -> Vec<Edit> {
        self.edits.sort_by_key(|edit| (edit.span.start, edit.span.end > edit.span.start));
        self.edits
    }

    /// `within_and` says that an `or` here would need brackets.
    fn condition(&mut self, id: NodeId, within_and: bool) {
        let (draft, original) = (self.draft, self.draft.original);
        let (node, written, span) = (&draft[id], &original.nodes[id], original.span(id));
        match (&node.logic, node.syntax) {
            (_, Syntax::Plain | Syntax::Name(_)) if node == &**written => {}
            (Logic::Threshold(threshold), Syntax::Plain) => {
                if written.threshold().is_some_and(|written| written.comparison != threshold.comparison) {
                    self.replace(original.operators(id)[0], threshold.comparison.symbol());
                }
                let terms = wording::linear_sum(wording::added_terms(original.theory, threshold), false);
                self.edits.extend((!terms.is_empty()).then(|| Edit::new(span.after(), terms)));
            }
            (_, Syntax::Plain | Syntax::Name(_)) => self.replace(span, wording::condition(draft, id, true)),
            (Logic::Gate(gate), Syntax::Motif) if gate.slack > 0 || draft.live(id).count() < gate.members.len() => {
                self.replace(span, wording::edited_motif(draft, id, gate.slack));
            }
            (Logic::Gate(gate), Syntax::List | Syntax::Wrapper) => self.list(id, gate, within_and),
            (Logic::Gate(gate), _) => {
                for &member in gate.members.iter().filter(|&&it| draft[it].parent == Some(id) && draft.is_written(it)) {
                    match draft[member].dropped {
                        true => self.comment_out(original.theory.statement_at(original.span(member))),
                        false => self.condition(member, false),
                    }
                }
            }
            _ => {}
        }
    }

    fn list(&mut self, id: NodeId, gate: &CountingGate, within_and: bool) {
        let (draft, original, source) = (self.draft, self.draft.original, self.source);
        let (span, operators, live) = (original.span(id), original.operators(id), draft.live(id).count());
        let (any, is_count) = (gate.any != (gate.slack > 0), gate.slack > 0 && gate.slack + 1 < live);
        let (operator, within_and) = (if any { "or" } else { "and" }, within_and && span == original.extent(id));
        let brackets = match is_count {
            true => Some(("count(", format!(") >= {}", if gate.any { gate.slack + 1 } else { live - gate.slack }))),
            false => (within_and && any && live > 1).then(|| ("(", ")".to_owned())),
        };
        self.edits.extend(brackets.as_ref().map(|brackets| Edit::new(span.before(), brackets.0)));
        let (inner, mut is_first) = (if live > 1 { !any && !is_count } else { within_and }, true);
        for (index, &member) in gate.members.iter().enumerate() {
            let is_dropped = draft[member].dropped;
            if let Some(&word) = index.checked_sub(1).and_then(|before| operators.get(before)) {
                // The spaces beside an operator go with it, unless they hold a comment.
                let [previous, next] = [gate.members[index - 1], member].map(|member| original.extent(member));
                let [before, after] = [previous.after().to(word.before()), word.after().to(next.before())]
                    .map(|space| if source.slice(space).trim().is_empty() { word.to(space) } else { word });
                if is_first || is_dropped {
                    self.replace(before.to(after), "");
                } else if is_count {
                    self.replace(if source.slice(before).contains(['\r', '\n']) { word } else { before }, ",");
                } else if gate.slack > 0 {
                    self.replace(word, operator);
                }
            }
            if !draft.is_written(member) {
                let lead = if is_first { String::new() } else { format!(" {operator} ") };
                self.replace(span.after(), lead + &wording::condition(draft, member, inner));
            } else if is_dropped {
                let (extent, text) = (original.extent(member), source.slice(original.extent(member)));
                self.replace(
                    extent,
                    String::from_iter(comments_in(text).map(|it| format!(" {}\n", &text[it.range()]))),
                );
            } else {
                self.condition(member, inner);
            }
            is_first &= is_dropped;
        }
        self.edits.extend(brackets.map(|brackets| Edit::new(span.after(), brackets.1)));
    }

    fn rest_of_line(&self, span: Span) -> &'d str {
        self.source.slice(Span { start: span.end, end: self.source.lines_around(span).end }).trim_end()
    }

    fn comment_out(&mut self, rule: Span) {
        let rest = self.rest_of_line(rule).trim_start();
        let lines: Vec<_> = with_line_feeds(self.source.slice(rule)).lines().map(|line| format!("# {line}")).collect();
        self.replace(rule, lines.join("\n") + if rest.is_empty() || rest.starts_with('#') { "" } else { "\n" });
    }

    /// Each new rule goes after the last one for its consequent, or else after the last rule of all.
    fn added_rules(&mut self, comments: &[(Anchor, String)]) {
        let (draft, rules) = (self.draft, self.draft.original.theory.rules().map(|(_, rule)| rule));
        let rules: Vec<_> = rules.collect();
        let mut gap = if rules.is_empty() { "\n" } else { "" };
        for (id, node) in draft.nodes.iter().enumerate() {
            let Syntax::Rules(head) = node.syntax else { continue };
            for member in draft.live(id).filter(|&member| !draft.is_written(member)) {
                let comment = comments.iter().find(|comment| comment.0 == Anchor::AddedRule(member));
                let comment = comment.map(|comment| commented(&comment.1, "")).unwrap_or_default();
                let last = rules.iter().rfind(|rule| rule.head == head).or(rules.last());
                let end = last.map_or(self.source.text().trim_end().len() as u32, |rule| {
                    let rest = self.rest_of_line(rule.span);
                    rule.span.end + if rest.trim_start().starts_with('#') { rest.len() as u32 } else { 0 }
                });
                let text = format!("{}\n{comment}{}", std::mem::take(&mut gap), wording::rule(draft, head, member));
                self.replace(Span { start: end, end }, text);
            }
        }
    }
}
