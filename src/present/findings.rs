//! What `diagnose` has to say: a line for each rule, and then the findings on the source.

use std::fmt;

use serde_json::{Value, json};

use super::catches::{WatchedClasses, set_evidence};
use super::{Contributions, Figures, Grid, count, percent};
use crate::refine::{Diagnosis, Finding, RuleScore};
use crate::theory::Theory;
use crate::theory::diagnostic;

/// In characters.
const LONGEST_RULE: usize = 72;

/// A diagnosis as a table of rules and a list of findings. It displays in a terminal's colours.
pub struct Findings<'a> {
    /// The theory that was diagnosed.
    pub theory: &'a Theory,
    /// What the rows say of it.
    pub diagnosis: &'a Diagnosis,
}

impl Findings<'_> {
    fn watched(&self) -> WatchedClasses<'_> {
        WatchedClasses { schema: self.theory.schema(), classes: &self.diagnosis.watched }
    }

    fn contributions(&self) -> Contributions<'_> {
        let Diagnosis { contributions, goal, .. } = self.diagnosis;
        Contributions { theory: self.theory, rules: contributions, goal, most: usize::MAX }
    }

    fn accuracy(&self) -> f64 {
        self.diagnosis.score.accuracy()
    }

    fn share(&self, rows: usize) -> f64 {
        rows as f64 / self.diagnosis.rows.max(1) as f64
    }

    fn line(&self, score: &RuleScore) -> usize {
        self.theory.source().line(self.theory[score.rule].span)
    }
}

impl fmt::Display for Findings<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Diagnosis { rows, errors, set_aside, rules, findings, allowed, score, goal, watched, .. } = self.diagnosis;
        writeln!(out, "{} on {}: {} right", count(*errors, "error"), count(*rows, "row"), percent(self.accuracy()))?;
        if *set_aside > 0 {
            let rows = count(*set_aside, "row");
            writeln!(out, "missing values leave {rows} without an answer; the findings leave these out")?;
        }
        write!(out, "{}", self.watched().text(&[("as written", score)]))?;
        if goal.is_empty() && !watched.is_empty() {
            writeln!(out, "no finding catches less of a rare class; `--class-weight equal` asks for plain accuracy")?;
        }
        writeln!(out)?;
        let mut grid = Grid::new(2);
        grid.row(["line", "rule", "coverage", "precision", "blamed"]);
        for score in rules {
            let mut text = self.theory.print_rule(score.rule);
            if let Some((end, _)) = text.char_indices().nth(LONGEST_RULE) {
                text.replace_range(end.., "...");
            }
            let (coverage, precision) = (percent(self.share(score.holds)), score.precision.map_or("-".into(), percent));
            grid.row([self.line(score).to_string(), text, coverage, precision, score.blamed.to_string()]);
        }
        // Blame counts every error alike, so it would fall on all the rules that catch a rare class.
        match (rules.is_empty(), watched.is_empty()) {
            (true, _) => {}
            (false, true) => writeln!(out, "{grid}")?,
            (false, false) => writeln!(out, "{}", self.contributions())?,
        }
        if findings.is_empty() && *allowed > 0 {
            return writeln!(out, "no findings, besides {allowed} that the theory allows");
        }
        if findings.is_empty() && !watched.is_empty() {
            return writeln!(out, "no findings: no edit serves the goal better than chance would");
        }
        if findings.is_empty() {
            return writeln!(out, "no findings: no single edit corrects more rows than chance would");
        }
        let diagnostics: Vec<_> = (1..).zip(findings).map(numbered).collect();
        writeln!(out, "{}", diagnostic::render_coloured(self.theory.source(), &diagnostics))?;
        let findings = count(findings.len(), "finding");
        writeln!(
            out,
            "{findings}, each counted alone; `--fix N` applies one, and `kbann refine` makes changes together"
        )
    }
}

fn numbered((number, Finding { diagnostic, .. }): (usize, &Finding)) -> diagnostic::Diagnostic {
    let help = diagnostic.help.as_ref().map(|cure| format!("{cure} (finding {number})"));
    diagnostic::Diagnostic { help, ..diagnostic.clone() }
}

impl Figures for Findings<'_> {
    fn json(&self) -> Value {
        let source = self.theory.source();
        let rule = |score: &RuleScore| {
            json!({
                "line": self.line(score),
                "rule": self.theory.print_rule(score.rule),
                "holds": score.holds,
                "unknown": score.unknown,
                "coverage": self.share(score.holds),
                "precision": score.precision,
                "blamed": score.blamed,
            })
        };
        let finding = |finding: &Finding| {
            // An edit that the data suggests is never safe enough for `check --fix`, but JSON has only this key for it.
            let shown =
                diagnostic::Diagnostic { fix: finding.diagnostic.suggestion.clone(), ..finding.diagnostic.clone() };
            let mut fields = diagnostic::to_json([(source, &[shown][..])])["diagnostics"][0].take();
            fields["kind"] = finding.kind.name().into();
            fields["blamed"] = finding.blamed.into();
            set_evidence(&mut fields, finding.evidence);
            fields
        };
        json!({
            "rows": self.diagnosis.rows,
            "errors": self.diagnosis.errors,
            "set_aside": self.diagnosis.set_aside,
            "accuracy": self.accuracy(),
            "baseline_accuracy": self.watched().baseline(&self.diagnosis.score),
            "classes": self.watched().json(&self.diagnosis.score),
            "rules": self.diagnosis.rules.iter().map(rule).collect::<Value>(),
            "contributions": self.contributions().json(),
            "findings": self.diagnosis.findings.iter().map(finding).collect::<Value>(),
        })
    }
}
