//! How the answer is chosen: classes that compete, classes that never get their turn, and rows that get none.

use super::{Linter, Proved};
use crate::analysis::Witness;
use crate::analysis::inputs::Assignment;
use crate::analysis::logic::{Literal, RowScope, SatResult};
use crate::model::symbolic::Evaluator;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode};
use crate::theory::schema::Kind;
use crate::theory::{Choice, ConditionId, print};

/// The most rows that are sought, since they are all evaluated together.
const MAX_WITNESSES: usize = 256;

/// The most earlier classes that are asked whether they alone hide a class.
const MAX_SUSPECTS: usize = 64;

/// How far the questions about one class may reach, times the number of classes, besides the circuit's size.
const SHARED_REACH: usize = 200_000;

/// What a row should show. Choices are named by their indices in the theory's decision.
enum Claim {
    /// This choice holds, and loses to an earlier one of its own rank.
    Overlap(usize),
    /// This choice holds but never wins, perhaps because of one earlier choice alone.
    Hidden {
        choice: usize,
        hider: Option<usize>,
        proof: Proved,
    },
    NoAnswer,
}

impl Linter<'_> {
    pub(super) fn classes(&mut self) {
        if self.theory.schema().output.kind == Kind::Bool {
            return;
        }
        // Declarations alone are a draft, or the start of a network that learns without rules.
        if self.theory.rules().len() == 0 {
            return;
        }
        let claims = self.claims();
        if claims.is_empty() {
            return;
        }
        let choices = &self.theory.decision().choices;
        let asked =
            choices.iter().flat_map(|choice| self.theory.bodies(*choice).iter().copied().chain([choice.condition]));
        let mut asked: Vec<ConditionId> = asked.collect();
        asked.sort_unstable();
        let table = self.inputs.table(0, &claims.iter().map(|claim| &claim.1).collect::<Vec<_>>());
        let truths = Evaluator::new(self.theory, &asked, &[]).evaluate(&table).truths;
        for (index, (claim, assignment)) in claims.iter().enumerate() {
            let value = |condition| truths[asked.binary_search(&condition).ok()?].get(index);
            self.warnings.extend(self.confirmed(claim, value, &self.inputs.row(assignment)));
        }
    }

    fn claims(&mut self) -> Vec<(Claim, Assignment)> {
        let decision = self.theory.decision();
        let turns = self.encoding.turns(&mut self.solver.circuit);
        let holds: Vec<Literal> =
            decision.choices.iter().map(|choice| self.encoding.truth(choice.condition).holds).collect();
        let mut claims = Vec::new();
        if decision.default.is_none() {
            self.solver.reach = usize::MAX;
            claims.extend(self.witness(&[turns[holds.len()]]).map(|row| (Claim::NoAnswer, row)));
        }
        self.solver.reach = (SHARED_REACH + 4 * self.solver.circuit.size()) / holds.len().max(1);
        let mut earlier_wins = Literal::FALSE;
        let mut met = vec![false; self.theory.schema().class_count()];
        for (choice, Choice { class, .. }) in decision.choices.iter().enumerate() {
            // A fixed rule is meant to outrank the others, so only choices of one rank compete.
            if choice == decision.guarantees.len() {
                earlier_wins = Literal::FALSE;
            }
            // The branches of a decision list are meant to overlap.
            let is_branch = self.is_branch(choice);
            let is_first_of_class = !std::mem::replace(&mut met[usize::from(*class)], true) || is_branch;
            if claims.len() < MAX_WITNESSES && holds[choice] != Literal::FALSE {
                let hidden = is_first_of_class.then(|| self.refute(&[&[turns[choice], holds[choice]]])).flatten();
                claims.extend(match hidden {
                    Some(proof) => {
                        let hider = self.sole_hider(choice, holds[choice]);
                        self.witness(&[holds[choice]]).map(|row| (Claim::Hidden { choice, hider, proof }, row))
                    }
                    None if is_branch => None,
                    None => self.witness(&[holds[choice], earlier_wins]).map(|row| (Claim::Overlap(choice), row)),
                });
            }
            let wins = self.solver.circuit.all([turns[choice], holds[choice]]);
            earlier_wins = self.solver.circuit.any([earlier_wins, wins]);
        }
        claims
    }

    fn is_branch(&self, choice: usize) -> bool {
        let decision = self.theory.decision();
        !decision.list.is_empty() && choice >= decision.guarantees.len()
    }

    fn sole_hider(&mut self, choice: usize, holds: Literal) -> Option<usize> {
        let choices = &self.theory.decision().choices;
        (0..choice.min(MAX_SUSPECTS))
            .find(|&earlier| self.refute(&[&[holds, self.encoding.truth(choices[earlier].condition).fails]]).is_some())
    }

    /// A row on which a goal seems to hold: one that needs nothing to be missing, if there is such a row.
    ///
    /// A message shows only the inputs that matter, so the row is confirmed with those alone.
    fn witness(&mut self, goal: &[Literal]) -> Option<Assignment> {
        for scope in [RowScope::Complete, RowScope::Ordinary] {
            match self.solver.find(goal, scope) {
                SatResult::Found(assignment) => return Some(Assignment { is_bare: true, ..assignment }),
                SatResult::Impossible => {}
                SatResult::Unknown => break,
            }
        }
        None
    }

    /// The warning for a claim, if the values that the evaluator gives on its row bear it out.
    fn confirmed(
        &self,
        claim: &Claim,
        value: impl Fn(ConditionId) -> Option<bool>,
        row: &Witness,
    ) -> Option<Diagnostic> {
        let (theory, choices) = (self.theory, &self.theory.decision().choices);
        let name = |choice: usize| print::value(theory.schema().classes()[usize::from(choices[choice].class)]);
        let values: Vec<Option<bool>> = choices.iter().map(|choice| value(choice.condition)).collect();
        // The first rule that gives a choice its value on the row.
        let rule = |choice: usize| {
            let body = self.theory.bodies(choices[choice]).iter().find(|&&body| value(body) == values[choice]);
            body.map(|&body| self.theory.span(body))
        };
        let first_not_false = values.iter().position(|&value| value != Some(false));
        match (claim, first_not_false) {
            (Claim::NoAnswer, None) => {
                let output = &theory.schema().output;
                let last = print::value(theory.schema().classes().last()?);
                Some(
                    DiagnosticCode::NoAnswer
                        .at(output.span, format!("some rows get no answer for `{}`", output.name))
                        .with_primary(format!("no class holds on {}", example(row)))
                        .with_help(format!(
                            "add a rule for them, or end this statement with a class such as `default {last}`"
                        )),
                )
            }
            (&Claim::Overlap(loser), Some(winner))
                if winner < loser && [winner, loser].map(|it| values[it]) == [Some(true); 2] =>
            {
                let (first, second) = (name(winner), name(loser));
                let message = format!("the classes `{first}` and `{second}` can both hold");
                let warning = DiagnosticCode::OverlappingClasses.at(rule(loser)?, message)
                    .with_primary(format!("`{second}` holds on {}", example(row)))
                    .with_help(format!(
                        "`{first}` wins because the `output` lists it first; narrow either class's rules, or accept that with `# allow(overlapping-classes)`"
                    ));
                Some(warning.with_label(rule(winner)?, format!("`{first}` holds there too")))
            }
            (&Claim::Hidden { choice, hider, proof }, Some(blocker))
                if values[choice] == Some(true) && self.is_branch(choice) =>
            {
                let branch = &theory[theory.decision().list[choice - theory.decision().guarantees.len()]];
                let warning = DiagnosticCode::HiddenClass
                    .at(branch.span, format!("this branch for `{}` is never taken", name(choice)))
                    .with_primary(proof.of("wherever it holds, something that is asked before it is true or unknown"))
                    .with_help("put the narrower condition first, or remove the branch");
                Some(
                    warning
                        .with_label(rule(hider.unwrap_or(blocker))?, format!("this comes first on {}", example(row))),
                )
            }
            (&Claim::Hidden { choice, hider, proof }, Some(blocker)) if values[choice] == Some(true) => {
                let (class, other) = (name(choice), name(hider.unwrap_or(blocker)));
                let cause = if hider.is_some() { format!("`{other}`") } else { "earlier classes".to_owned() };
                let rank = if choice < theory.decision().guarantees.len() { "fixed rules" } else { "rules" };
                let message = format!("the {rank} for `{class}` are hidden by {cause}");
                let outcome = if values[blocker].is_some() { "wins" } else { "is unknown" };
                let warning = DiagnosticCode::HiddenClass.at(rule(choice)?, message)
                    .with_primary(proof.of(&format!("wherever `{class}` holds, a class before it is true or unknown")))
                    .with_help(format!(
                        "on {}, `{}` {outcome}; narrow the rules for `{other}`, or list `{class}` before it in the `output`",
                        example(row),
                        name(blocker)
                    ));
                Some(warning.with_label(rule(hider.unwrap_or(blocker))?, format!("`{other}` is asked first")))
            }
            _ => None,
        }
    }
}

fn example(row: &Witness) -> String {
    if row.entries.iter().any(|entry| entry.matters) { format!("the row {row}") } else { row.to_string() }
}
