//! Turns a draft into the fewest edits of its author's text.

use super::draft::Draft;
use super::node::{Form, Gate, Logic, NodeId};
use super::outline::encloses;
use super::text::line_break;
use crate::diagnostic::{Edit, Span, with_line_feeds};
use crate::syntax::scan;
use crate::theory::print::number;
use crate::theory::{self, Head, NumberId, Rule};

impl Draft<'_> {
    /// In the order of the text. `comments` are lines to put above the statement at a place, or above an added rule.
    pub fn edits(&self, comments: &[(Anchor, String)]) -> Vec<Edit> {
        let source = self.outline.theory.source();
        let mut edits = Vec::new();
        for (anchor, comment) in comments {
            if let &Anchor::Statement(span) = anchor {
                let statement = self.outline.statement_at(span);
                let line = source.lines_around(statement.before());
                let before = source.slice(Span { start: line.start, end: statement.start });
                let indent = if before.trim().is_empty() { before } else { "" };
                edits.push(Edit::new(statement.before(), format!("# {comment}\n{indent}")));
            }
        }
        let (mut removed, hidden) = (Vec::new(), self.hidden());
        let tops = self.wiring.order.iter().copied().filter(|&node| self.nodes[node].parent.is_none() && !hidden[node]);
        tops.for_each(|node| self.edit(node, false, &mut edits, &mut removed));
        for (&literal, &value) in &self.literals {
            let span = self.outline.theory.span(theory::Node::Number(literal));
            if !removed.iter().any(|&removed| encloses(removed, span)) {
                edits.push(Edit::new(span, self.literal_wording(literal, value)));
            }
        }
        if let Some(class) = self.default.filter(|_| self.outline.theory.decision().default.is_none()) {
            let end = self.outline.statement_at(self.outline.theory.schema().output.span).end - 1;
            edits.push(Edit::new(Span { start: end, end }, format!(" default {}", self.class_name(class))));
        }
        edits.extend(self.added_rules(comments));
        // A line of comment or a bracket goes in before the text that starts at the same place is replaced.
        edits.sort_by_key(|edit| (edit.span.start, edit.span.end > edit.span.start));
        let line_break = line_break(source.text());
        edits.iter_mut().for_each(|edit| edit.text = edit.text.replace('\n', line_break));
        edits
    }

    /// A written condition as it now reads, on one line.
    pub fn text_of(&self, id: NodeId) -> String {
        let (span, mut edits) = (self.outline.places[id].span, Vec::new());
        self.edit(id, false, &mut edits, &mut Vec::new());
        edits.sort_by_key(|edit| (edit.span.start, edit.span.end > edit.span.start));
        self.one_line(span, &edits)
    }

    /// The text at a span after those of the edits that lie in it, without its comments and line breaks.
    pub fn one_line(&self, span: Span, edits: &[Edit]) -> String {
        let inside = edits.iter().filter(|edit| encloses(span, edit.span)).map(|edit| {
            Edit::new(Span { start: edit.span.start - span.start, end: edit.span.end - span.start }, &edit.text)
        });
        let text = Edit::apply(self.outline.theory.source().slice(span), &inside.collect::<Vec<_>>());
        let comments = scan(&text).into_iter().filter(|token| token.kind.is_comment());
        let text = Edit::apply(&text, &comments.map(|comment| Edit::new(comment.span, "")).collect::<Vec<_>>());
        text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// A constant's new value, with the underscores or the trailing zero of the old one.
    pub fn literal_wording(&self, literal: NumberId, value: f64) -> String {
        let theory = self.outline.theory;
        let span = theory.span(theory::Node::Number(literal));
        let (old, mut new) = (theory.source().slice(span), number(value));
        let places = |text: &str| text.split_once('.').map_or(0, |(_, places)| places.len());
        if old.contains('_') && !new.contains(['.', 'e']) {
            let first = usize::from(value < 0.0) + 1;
            (first..new.len().saturating_sub(2)).rev().step_by(3).for_each(|at| new.insert(at, '_'));
        } else if old.ends_with('0') && !old.contains(['e', 'E']) && !new.contains('e') && places(&new) < places(old) {
            new = format!("{value:.*}", places(old));
        }
        // Two minus signs together would start a comment in another language.
        if value < 0.0 && theory.source().text()[..span.start as usize].ends_with('-') {
            format!("({new})")
        } else {
            new
        }
    }

    /// `within_and` says that an `or` here would need brackets. `removed` gathers the spans that are deleted.
    fn edit(&self, id: NodeId, within_and: bool, edits: &mut Vec<Edit>, removed: &mut Vec<Span>) {
        let (node, written, place) = (&self.nodes[id], &self.outline.nodes[id], &self.outline.places[id]);
        match (&node.logic, node.form) {
            (_, Form::Plain | Form::Name(_)) if self.is_untouched(id) => {}
            (Logic::Threshold(threshold), Form::Plain) => {
                if written.threshold().is_some_and(|written| written.comparison != threshold.comparison) {
                    edits.push(Edit::new(place.joints[0], threshold.comparison.symbol()));
                }
                let terms = self.added_terms(threshold);
                edits.extend((!terms.is_empty()).then(|| Edit::new(place.span.after(), terms)));
            }
            (_, Form::Plain | Form::Name(_)) => {
                let is_changed = node.negated != written.negated || node.logic != written.logic;
                edits.extend(is_changed.then(|| Edit::new(place.span, self.wording(id, true))));
            }
            (Logic::Gate(gate), Form::Motif) => {
                let is_changed = gate.slack > 0 || self.live(id).count() < gate.members.len();
                edits.extend(is_changed.then(|| Edit::new(place.span, self.motif_wording(id, gate.slack))));
            }
            (Logic::Gate(gate), Form::Joined | Form::Wrapper) => self.edit_list(id, gate, within_and, edits, removed),
            (Logic::Gate(gate), _) => {
                let members = gate.members.iter().filter(|&&member| self.nodes[member].parent == Some(id));
                for &member in members.filter(|&&member| self.outline.is_written(member)) {
                    if self.nodes[member].dropped {
                        let rule = self.outline.statement_at(self.outline.places[member].span);
                        edits.push(self.commented_out(rule));
                        removed.push(rule);
                    } else {
                        self.edit(member, false, edits, removed);
                    }
                }
            }
            _ => {}
        }
    }

    fn edit_list(&self, id: NodeId, gate: &Gate, within_and: bool, edits: &mut Vec<Edit>, removed: &mut Vec<Span>) {
        let (place, live) = (&self.outline.places[id], self.live(id).count());
        let is_count = gate.slack > 0 && gate.slack + 1 < live;
        let any = gate.any != (gate.slack > 0);
        let joint = if any { "or" } else { "and" };
        let within_and = within_and && place.span == place.extent;
        let is_bracketed = within_and && any && live > 1 && !is_count;
        if is_count || is_bracketed {
            edits.push(Edit::new(place.span.before(), if is_count { "count(" } else { "(" }));
        }
        let inner = if live > 1 { !any && !is_count } else { within_and };
        let mut is_first = true;
        for (index, &member) in gate.members.iter().enumerate() {
            if !self.outline.is_written(member) {
                let lead = if is_first { String::new() } else { format!(" {joint} ") };
                edits.push(Edit::new(place.span.after(), lead + &self.wording(member, inner)));
                is_first = false;
                continue;
            }
            let (extent, is_dropped) = (self.outline.places[member].extent, self.nodes[member].dropped);
            if let Some(&word) = index.checked_sub(1).map(|before| &place.joints[before]) {
                if is_first || is_dropped {
                    edits.push(Edit::new(self.with_spaces(word, !is_first, true, index, gate), ""));
                } else if is_count {
                    let lead = self.with_spaces(word, true, false, index, gate);
                    let stays_on_line = !self.outline.theory.source().slice(lead).contains(['\r', '\n']);
                    edits.push(Edit::new(if stays_on_line { lead } else { word }, ","));
                } else if gate.slack > 0 {
                    edits.push(Edit::new(word, joint));
                }
            }
            if is_dropped {
                edits.push(Edit::new(extent, self.comments_in(extent)));
                removed.push(extent);
            } else {
                self.edit(member, inner, edits, removed);
                is_first = false;
            }
        }
        if is_count {
            let needed = if gate.any { gate.slack + 1 } else { live - gate.slack };
            edits.push(Edit::new(place.span.after(), format!(") >= {needed}")));
        } else if is_bracketed {
            edits.push(Edit::new(place.span.after(), ")"));
        }
    }

    /// The `and` or `or` before member `index`, with the spaces on either side that hold no comment.
    fn with_spaces(&self, word: Span, before: bool, after: bool, index: usize, gate: &Gate) -> Span {
        let [previous, next] = [index - 1, index].map(|at| self.outline.places[gate.members[at]].extent);
        let is_blank = |start, end| self.outline.theory.source().slice(Span { start, end }).trim().is_empty();
        let goes_back = before || self.nodes[gate.members[index - 1]].dropped;
        Span {
            start: if goes_back && is_blank(previous.end, word.start) { previous.end } else { word.start },
            end: if after && is_blank(word.end, next.start) { next.start } else { word.end },
        }
    }

    /// The comments inside a span, which outlive it.
    fn comments_in(&self, span: Span) -> String {
        let text = self.outline.theory.source().slice(span);
        let comments = scan(text).into_iter().filter(|token| token.kind.is_comment());
        comments.map(|comment| format!(" {}\n", &text[comment.span.range()])).collect()
    }

    fn commented_out(&self, rule: Span) -> Edit {
        let source = self.outline.theory.source();
        let rest = source.slice(Span { start: rule.end, end: source.lines_around(rule).end }).trim();
        let lines: Vec<_> = with_line_feeds(source.slice(rule)).lines().map(|line| format!("# {line}")).collect();
        Edit::new(rule, lines.join("\n") + if rest.is_empty() || rest.starts_with('#') { "" } else { "\n" })
    }

    /// Each new rule goes after the last one for its consequent, or else after the last rule of all.
    fn added_rules(&self, comments: &[(Anchor, String)]) -> Vec<Edit> {
        let (theory, source) = (self.outline.theory, self.outline.theory.source());
        let mut edits = Vec::new();
        for (id, node) in self.nodes.iter().enumerate() {
            let Form::Rules(head) = node.form else { continue };
            for member in self.live(id).filter(|&member| !self.outline.is_written(member)) {
                let rules = || theory.rules().map(|(_, rule)| rule);
                let last = rules().rfind(|rule| rule.head == head).or(rules().next_back());
                let comment = comments.iter().find(|comment| comment.0 == Anchor::AddedRule(member));
                let comment = comment.map(|comment| format!("# {}\n", comment.1)).unwrap_or_default();
                let end = last.map_or(source.text().trim_end().len() as u32, |rule| self.end_of_line(rule));
                let gap = if last.is_none() && edits.is_empty() { "\n" } else { "" };
                let text = format!("{gap}\n{comment}{}", self.rule_wording(head, member));
                edits.push(Edit::new(Span { start: end, end }, text));
            }
        }
        edits
    }

    /// The end of a rule, or of the comment that follows it on its line.
    fn end_of_line(&self, rule: &Rule) -> u32 {
        let source = self.outline.theory.source();
        let rest = source.slice(Span { start: rule.span.end, end: source.lines_around(rule.span).end }).trim_end();
        rule.span.end + if rest.trim_start().starts_with('#') { rest.len() as u32 } else { 0 }
    }

    pub fn rule_wording(&self, head: Head, body: NodeId) -> String {
        format!("{} if {}.", self.outline.theory.print_head(head), self.wording(body, false))
    }
}

/// Where a comment goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Anchor {
    Statement(Span),
    AddedRule(NodeId),
}
