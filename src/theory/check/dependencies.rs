//! What follows from which definitions use which: cycles, and how far `fixed` reaches.
//!
//! A chain of rules may be of any length, so nothing here recurses.

use super::Checker;
use super::names::{Dependency, Meaning};
use crate::theory::SymbolId;
use crate::theory::diagnostic::{DiagnosticCode, Span};
use crate::theory::syntax::quoting;

/// How many steps of a cycle a message shows.
const STEPS_SHOWN: usize = 6;

#[derive(Clone, Copy)]
enum VisitState {
    NotYet,
    /// On the current path, at this depth.
    Open(usize),
    Done,
}

impl Checker {
    pub(super) fn check_dependencies(&mut self) {
        let order = self.dependency_order();
        self.check_guarantees(&order);
        for &index in order.iter().rev() {
            let definition = &self.definitions[index];
            let is_fixed_formula =
                matches!(definition.meaning, Meaning::Formula(formula) if self.theory[formula].fixed);
            for edge in definition.dependencies.iter().filter(|edge| edge.in_fixed_rule || is_fixed_formula) {
                if let Meaning::Formula(used) = self.definitions[edge.to].meaning {
                    self.theory.formulas[used.index()].fixed = true;
                }
            }
        }
    }

    /// Every name, after those that it uses. Reports cycles that share no name, so each is a mistake of its own.
    fn dependency_order(&mut self) -> Vec<usize> {
        let count = self.definitions.len();
        let mut visits = vec![VisitState::NotYet; count];
        let mut order = Vec::with_capacity(count);
        // Each name on the path, with the number of its dependencies that have been followed.
        let mut path: Vec<(usize, usize)> = Vec::new();
        for root in 0..count {
            if !matches!(visits[root], VisitState::NotYet) {
                continue;
            }
            visits[root] = VisitState::Open(0);
            path.push((root, 0));
            let mut reported_depth = 0;
            while let Some((index, followed)) = path.last_mut() {
                let Some(&Dependency { to, .. }) = self.definitions[*index].dependencies.get(*followed) else {
                    visits[*index] = VisitState::Done;
                    order.push(*index);
                    path.pop();
                    reported_depth = reported_depth.min(path.len());
                    continue;
                };
                *followed += 1;
                match visits[to] {
                    VisitState::NotYet => {
                        visits[to] = VisitState::Open(path.len());
                        path.push((to, 0));
                    }
                    VisitState::Open(depth) if depth >= reported_depth => {
                        self.report_cycle(&path[depth..]);
                        reported_depth = path.len();
                    }
                    VisitState::Open(_) | VisitState::Done => {}
                }
            }
        }
        order
    }

    fn report_cycle(&mut self, cycle: &[(usize, usize)]) {
        let name = |index: usize| self.symbols.text(SymbolId::Name(index));
        let step = |&(from, followed): &(usize, usize)| {
            let edge = self.definitions[from].dependencies[followed - 1];
            (edge.span, format!("`{}` uses `{}`", name(from), name(edge.to)))
        };
        let first = name(cycle[0].0);
        let mut route: Vec<_> = cycle.iter().take(STEPS_SHOWN).map(|&(index, _)| name(index).to_owned()).collect();
        if cycle.len() > STEPS_SHOWN {
            route.push(format!("({} more)", cycle.len() - STEPS_SHOWN));
        }
        let (span, label) = step(&cycle[0]);
        let message = format!("`{first}` depends on itself: {} -> {first}", route.join(" -> "));
        let mut error = DiagnosticCode::Cycle.at(span, message).with_primary(label);
        for (span, label) in cycle.iter().take(STEPS_SHOWN).skip(1).map(step) {
            error = error.with_label(span, label);
        }
        self.report(
            error.with_help("remove one of these uses, or move what the rules share into a predicate of its own"),
        );
    }

    /// Finds the predicates that are fixed all the way down, and holds the output's fixed rules to those.
    fn check_guarantees(&mut self, order: &[usize]) {
        // For each name, a rule beneath it that training may change: whose it is, and where.
        let mut loose: Vec<Option<(usize, Span)>> = vec![None; order.len()];
        for &index in order {
            let definition = &self.definitions[index];
            let Meaning::Predicate(predicate) = definition.meaning else {
                loose[index] = definition.dependencies.iter().find_map(|edge| loose[edge.to]);
                continue;
            };
            let direct = definition.loose_rule.map(|span| (index, span));
            loose[index] = direct.or_else(|| definition.dependencies.iter().find_map(|edge| loose[edge.to]));
            let predicate = &mut self.theory.predicates[predicate.index()];
            predicate.fixed = loose[index].is_none() && !predicate.rules.is_empty();
        }
        let Some(output) = self.output else { return };
        let mut reported = vec![false; order.len()];
        for edge in self.definitions[output].dependencies.iter().filter(|edge| edge.in_fixed_rule && edge.to != output)
        {
            let Some((owner, rule)) = loose[edge.to] else { continue };
            if std::mem::replace(&mut reported[owner], true) {
                continue;
            }
            let [used, owner] = [edge.to, owner].map(|index| self.symbols.text(SymbolId::Name(index)));
            let message = format!("a fixed rule for the output uses `{used}`, which training may change");
            self.diagnostics.push(
                DiagnosticCode::LooseGuarantee
                    .at(edge.span, message)
                    .with_primary("so its answer could not be guaranteed")
                    .with_label(rule, "this rule is not fixed")
                    .with_help(format!("write `fixed {} if ...` there, or remove `fixed` here", quoting::name(owner)))
                    .with_suggestion(rule.before(), "fixed "),
            );
        }
    }
}
