//! Rules that hold on none of a table's rows.

use std::collections::{BTreeSet, HashSet};

use crate::model::symbolic::Evaluator;
use crate::table::Table;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode};
use crate::theory::{ConditionId, Rule, Theory};

/// Finds the rules' bodies and antecedents that hold on some row of a table.
pub fn holding(theory: &Theory) -> impl Fn(&Table) -> Vec<ConditionId> + Sync {
    let asked = theory.rules().flat_map(|(_, rule)| theory.conjuncts(&rule.body).iter().chain([&rule.body]));
    let asked = Vec::from_iter(asked.copied().collect::<BTreeSet<_>>());
    let evaluator = Evaluator::new(theory, &asked, &[]);
    move |table| {
        let truths = evaluator.evaluate(table).truths;
        asked.iter().zip(truths).filter(|(_, truths)| !truths.holds.is_empty()).map(|(&id, _)| id).collect()
    }
}

pub struct Firing<'a> {
    pub theory: &'a Theory,
    pub held: HashSet<ConditionId>,
    pub name: &'a str,
    pub rows: usize,
}

impl Firing<'_> {
    /// A rule that the `lints` prove can never hold needs no second warning.
    pub fn warnings(&self, lints: &[Diagnostic]) -> Vec<Diagnostic> {
        if self.rows == 0 {
            let message = format!("{}: there are no rows, so no rule fires", self.name);
            let warning = DiagnosticCode::NeverFires.at(self.theory.schema().output.span, message);
            return vec![warning.with_help("give a table that has rows below its header")];
        }
        let impossible =
            lints.iter().filter(|lint| lint.code == DiagnosticCode::NeverHolds).map(|lint| lint.span().start);
        let impossible: BTreeSet<u32> = impossible.collect();
        let silent = self.theory.rules().map(|(_, rule)| rule).filter(|rule| {
            !self.held.contains(&rule.body) && impossible.range(rule.span.start..rule.span.end).next().is_none()
        });
        silent.filter_map(|rule| self.warning(rule)).collect()
    }

    /// Nothing if the cause is a predicate that never holds, whose own rules get the warning.
    fn warning(&self, rule: &Rule) -> Option<Diagnostic> {
        let theory = self.theory;
        let unmet: Vec<_> = theory.conjuncts(&rule.body).iter().copied().filter(|id| !self.held.contains(id)).collect();
        let is_predicate = |id: ConditionId| theory.predicate_named(id).is_some_and(|it| !it.rules.is_empty());
        let (span, cause) = match unmet.iter().find(|&&id| !is_predicate(id)) {
            Some(&id) => (theory.span(id), "no row makes this true"),
            None if unmet.is_empty() => {
                (theory.span(rule.body), "each of these holds on some row, but never all together")
            }
            None => return None,
        };
        let rows = if self.rows == 1 { "the one row".to_owned() } else { format!("the {} rows", self.rows) };
        let message =
            format!("this rule for `{}` never fires on {rows} of {}", theory.print_head(rule.head), self.name);
        let help = "check its constants, units and values against the data; if the case is just rare, write \
                    `# allow(never-fires)` above it";
        Some(DiagnosticCode::NeverFires.at(span, message).with_primary(cause).with_help(help))
    }
}
