//! The results of theories' `test` statements.

use std::fmt;

use serde_json::{Value, json};

use super::{Figures, count};
use crate::explain::{Proof, TestReport, TestResult};
use crate::theory::Theory;
use crate::theory::syntax::quoting;

/// JSON has them all.
const MAX_LISTED: usize = 20;

/// Each theory with the results of its tests.
pub struct TestSummary<'t>(pub Vec<(&'t Theory, TestReport<'t>)>);

impl TestSummary<'_> {
    /// Every test's result, with its theory.
    pub fn results(&self) -> impl Iterator<Item = (&Theory, &TestResult<'_>)> {
        self.0.iter().flat_map(|(theory, report)| report.results.iter().map(move |result| (*theory, result)))
    }
}

fn write_list(out: &mut fmt::Formatter, heading: &str, lines: &[(usize, String)]) -> fmt::Result {
    if !lines.is_empty() {
        writeln!(out, "  {heading}:")?;
    }
    for (line, text) in lines.iter().take(MAX_LISTED) {
        writeln!(out, "    line {line}: {}", text.replace(char::is_control, " "))?;
    }
    if lines.len() > MAX_LISTED { writeln!(out, "    ... and {} more", lines.len() - MAX_LISTED) } else { Ok(()) }
}

impl fmt::Display for TestSummary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (theory, TestReport { results, unreached }) in &self.0 {
            let source = theory.source();
            if results.is_empty() {
                writeln!(out, "{}: no tests; write one as `test \"name\" given x = 1 expect p.`", source.name())?;
                continue;
            }
            let failed = results.iter().filter(|result| !result.passed()).map(|result| result.test);
            let failed: Vec<_> = failed.map(|test| (source.line(test.span), quoting::string(&test.name))).collect();
            let [tests, rules] =
                [count(results.len(), "test"), count(theory.rules().len(), "rule")].map(|it| it.replace(',', ""));
            let (passed, reached) = (results.len() - failed.len(), theory.rules().len() - unreached.len());
            writeln!(out, "{}: {passed} of {tests} passed, reaching {reached} of {rules}", source.name())?;
            write_list(out, "failed", &failed)?;
            let spans = unreached.iter().map(|&rule| theory[rule].span);
            write_list(
                out,
                "no test reaches",
                &spans.map(|it| (source.line(it), source.excerpt(it))).collect::<Vec<_>>(),
            )?;
        }
        Ok(())
    }
}

impl Figures for TestSummary<'_> {
    fn json(&self) -> Value {
        let tests = self.results().map(|(theory, result)| {
            json!({
                "file": theory.source().name(),
                "line": theory.source().line(result.test.span),
                "name": result.test.name,
                "passed": result.passed(),
                "value": result.truth,
                "proof": result.proof.as_ref().map(Proof::json),
            })
        });
        let unreached = self.0.iter().flat_map(|&(theory, ref report)| {
            report.unreached.iter().map(move |&rule| {
                let source = theory.source();
                json!({"file": source.name(), "line": source.line(theory[rule].span), "rule": theory.print_rule(rule)})
            })
        });
        let passed = self.results().filter(|(_, result)| result.passed()).count();
        json!({
            "passed": passed,
            "failed": self.results().count() - passed,
            "tests": tests.collect::<Value>(),
            "unreached": unreached.collect::<Value>(),
        })
    }
}
