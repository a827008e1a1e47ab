//! Writes a score as a theory: what it keeps of the author's text, and then the points, the risks and the cut-off.

use std::collections::{BTreeSet, HashSet};

use super::candidates::names;
use super::learner::{Fitted, ScoreItem};
use super::risk::RiskBand;
use crate::analysis::lint;
use crate::explain::run_tests;
use crate::theory::diagnostic::{Edit, Source, Span};
use crate::theory::print::{fresh_name, name};
use crate::theory::schema::{Code, Kind};
use crate::theory::syntax::{self, without_allowed};
use crate::theory::{Checked, Head, Node, Rejected, Rule, Theory};

const NAME: &str = "score";

/// The theory with another name for any `let` or predicate that has the score's, and the name that the score can have.
/// That is `score`, unless a column is so named.
pub(super) fn making_room(theory: &Theory) -> Result<(Theory, String), Rejected> {
    let formulas = theory.formulas().map(|(_, it)| (&it.name, it.span));
    let predicates = theory.predicates().map(|(_, it)| (&it.name, it.span));
    let clash = formulas.chain(predicates).find(|(name, _)| *name == NAME && theory.schema().output.name != NAME);
    let Some((_, span)) = clash else { return Ok((theory.clone(), fresh_name(NAME, &mut names(theory)))) };
    let (source, other) = (theory.source(), fresh_name("written_score", &mut names(theory)));
    let symbols = Checked::new(source.clone()).symbols;
    let edits = Vec::from_iter(symbols.references_at(span.start).map(|it| Edit::new(it.span, &*other)));
    Ok((Theory::parse(source.name(), Edit::apply(source.text(), &edits))?, NAME.to_owned()))
}

pub(super) struct ScoreWriter<'a> {
    pub theory: &'a Theory,
    pub name: &'a str,
    pub class: Code,
    pub fitted: &'a Fitted,
}

impl ScoreWriter<'_> {
    /// Without tests, comments or layout.
    pub fn bare(&self) -> Result<Theory, Rejected> {
        self.parsed([self.kept(&[]), self.points(), self.cut_off()].join("\n"))
    }

    /// With the names of the tests that it would fail, which become comments. `aim` says what the cut-off is for.
    pub fn finished(&self, bands: &[RiskBand], aim: &str) -> Result<(Theory, Vec<String>), Rejected> {
        let score = [self.preamble(), self.points(), self.risks(bands), format!("# {aim}"), self.cut_off()].join("\n");
        let tests = self.theory.tests();
        let trial = self.parsed([self.kept(&vec![true; tests.len()]), score.clone()].join("\n"))?;
        let passes = Vec::from_iter(run_tests(&trial).results.iter().map(|result| result.passed()));
        let failed = Vec::from_iter(tests.iter().zip(&passes).filter(|(_, passes)| !**passes).map(|(test, _)| test));
        let comments = failed
            .iter()
            .map(|test| format!("\n# refine: the score fails this test.\n# {}\n", self.theory.print_test(test)));
        let text = format!("{}\n\n{score}\n{}", self.kept(&passes).trim_end(), String::from_iter(comments));
        let theory = self.parsed(allowing_lints(&self.parsed(text)?))?;
        Ok((theory, failed.iter().map(|test| test.name.clone()).collect()))
    }

    fn parsed(&self, text: String) -> Result<Theory, Rejected> {
        let original = self.theory.source();
        let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\n', original.line_break());
        let source = Source::new(original.name(), text);
        Theory::parse(source.name(), syntax::format(&source).unwrap_or_else(|_| source.text().to_owned()))
    }

    /// The declarations, goals, fixed rules and these tests, and what they and the items use, each with its comments.
    fn kept(&self, keeps_test: &[bool]) -> String {
        let (theory, source) = (self.theory, self.theory.source());
        let tests =
            || theory.tests().iter().enumerate().map(|(index, test)| (test, keeps_test.get(index) == Some(&true)));
        // A predicate is kept whole. Of the output, only the guarantees are.
        let whole = |rule: &Rule| match rule.head {
            Head::Predicate(it) | Head::Exception(it) if !theory.is_output(rule.head) => Some(theory[it].definition),
            _ => None,
        };
        let fixed = theory.rules().filter(|(_, rule)| rule.fixed).map(|(_, rule)| whole(rule).unwrap_or(rule.body));
        let tested = tests().filter(|it| it.1).map(|(test, _)| test.expectation);
        let items = self.fitted.items.iter().filter_map(|item| item.uses);
        let mut pending = Vec::from_iter(fixed.chain(tested).map(Node::Condition).chain(items));
        // A test of the answer must not lead to the rules that the score replaces.
        let mut used: HashSet<Node> = theory.decision().choices.iter().map(|it| it.condition.into()).collect();
        while let Some(node) = pending.pop() {
            if used.insert(node) {
                pending.extend(theory.operands(node));
            }
        }
        let is_kept = |rule: &Rule| rule.fixed || whole(rule).is_some_and(|it| used.contains(&it.into()));
        let rules = theory.rules().map(|(_, rule)| (rule.span, is_kept(rule)));
        let formulas = theory.formulas().map(|(_, it)| (it.span, used.contains(&it.definition.into())));
        let parts = rules.chain(formulas).chain(tests().map(|(test, is_kept)| (test.span, is_kept)));
        let dropped: HashSet<u32> =
            parts.filter(|part| !part.1).map(|(span, _)| theory.statement_at(span).end).collect();

        let (mut text, mut start) = (String::new(), 0);
        for statement in syntax::parse(source).0.statements {
            // A comment belongs to the statement below it, or to the one that ends on its line.
            let rest = source.text()[statement.span.end as usize..].split(['\r', '\n']).next().unwrap_or_default();
            let end = statement.span.end + if rest.trim_start().starts_with('#') { rest.len() as u32 } else { 0 };
            let before = source.slice(Span { start, end: statement.span.start });
            match dropped.contains(&statement.span.end) {
                false => text += source.slice(Span { start, end }),
                true if start == 0 => text += before,
                true if before.replace("\r\n", "\n").replace('\r', "\n").contains("\n\n") => text += "\n",
                true => {}
            }
            start = end;
        }
        text + &source.text()[start as usize..]
    }

    fn head(&self, class: Code) -> String {
        let output = &self.theory.schema().output;
        if output.kind == Kind::Bool { name(&output.name) } else { self.theory.print_head(Head::Class(class)) }
    }

    fn preamble(&self) -> String {
        let guarded = self.fitted.items.iter().filter(|item| item.unknown_is_false).count();
        let missing = match (guarded, self.fitted.items.len() - guarded) {
            (0, _) => "Where a value is missing, there is an answer only if its points could not change it.",
            (_, 0) => "A condition that is unknown, for lack of a value, earns no points.",
            _ => {
                "A condition in `coalesce` earns no points if it is unknown, for lack of a value. Where another is\n\
                  # unknown, there is an answer only if its points could not change it."
            }
        };
        format!("# Points for `{}`.\n# {missing}", self.head(self.class))
    }

    /// An item to a line, which a comment on each keeps so.
    fn points(&self) -> String {
        let mut text = format!("let {} =", self.name);
        for (index, ScoreItem { condition, points, is_written, unknown_is_false, .. }) in
            self.fitted.items.iter().enumerate()
        {
            let sign = match (index, *points < 0) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => "+ ",
                (_, true) => "- ",
            };
            let condition = if *unknown_is_false { format!("coalesce({condition}, false)") } else { condition.clone() };
            let stop = if index + 1 == self.fitted.items.len() { "." } else { "" };
            text += &format!(
                " {sign}{} * count({condition}){stop} # {}\n",
                points.abs(),
                if *is_written { "as written" } else { "new" }
            );
        }
        // A fold's few rows may leave no condition.
        if self.fitted.items.is_empty() { text + " 0.\n" } else { text }
    }

    fn risks(&self, bands: &[RiskBand]) -> String {
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        let line = |[points, rows, events, risk, interval]: [&str; 5]| {
            format!("# {points:<12}{rows:>9}{events:>9}{risk:>8}   {interval}\n")
        };
        let lines = bands.iter().map(|band @ RiskBand { rows, events, risk, .. }| {
            let interval = format!("{} to {}", percent(risk.low), percent(risk.high));
            line([&band.points(), &rows.to_string(), &events.to_string(), &percent(risk.value), &interval])
        });
        format!(
            "# How often `{}` was observed, on the rows that the points were fitted to:\n{}{}",
            self.head(self.class),
            line([self.name, "rows", "events", "risk", "95% interval"]),
            String::from_iter(lines)
        )
    }

    fn cut_off(&self) -> String {
        let rule = |class: Code, symbol: &str| {
            format!("{} if {} {symbol} {}.", self.head(class), self.name, self.fitted.cut_off)
        };
        match self.theory.decision().default {
            Some(_) => rule(self.class, ">="),
            None => [rule(self.class, ">="), rule(1 - self.class, "<")].join("\n"),
        }
    }
}

/// The text with an `allow` comment for each warning. A fixed rule that nothing now uses has one, and so has a cut-off
/// that a goal puts beyond every total.
fn allowing_lints(theory: &Theory) -> String {
    let source = theory.source();
    let warnings = without_allowed(source, lint(theory));
    let allowed = warnings.iter().map(|it| (theory.statement_at(it.span()).start, it.code.name()));
    let allowance = |(start, lint)| Edit::new(Span { start, end: start }, format!("# allow({lint})\n"));
    Edit::apply(source.text(), &Vec::from_iter(BTreeSet::from_iter(allowed).into_iter().map(allowance)))
}
