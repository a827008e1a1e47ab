//! Whether the vetoes and fixed rules of several theories can all be kept on every row.
//!
//! On a row, a theory's guarantees allow the class of the first that holds, and that of any unknown one before it. If
//! none holds they allow every class. Theories clash where no class is allowed by them all.

use std::collections::HashSet;

use super::Witness;
use super::inputs::{Assignment, InputBinding, Inputs, Recoding};
use super::logic::{Circuit, CircuitEncoder, Literal, RowScope, SatResult, Solver, Truth};
use crate::model::Guarantor;
use crate::model::symbolic::{Evaluator, Truths};
use crate::table::Table;
use crate::theory::diagnostic::{DiagnosticCode, Source, Span};
use crate::theory::schema::{Code, InputId, Kind, Schema};
use crate::theory::{ConditionId, Rejected, print};

/// The steps for each scope: about a second's work.
const STEPS: usize = 30_000_000;

/// One of a guarantor's [`guarantees`](crate::theory::Decision::guarantees), by indices into those two lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Guarantee {
    pub guarantor: usize,
    pub choice: usize,
}

/// Refuses guarantors that clash on some row. Where the prover gives up, only the rows of `table` are checked.
pub(crate) fn check_guarantees(schema: &Schema, guarantors: &[Guarantor], table: &Table) -> Result<(), Rejected> {
    let guarantors: Vec<Guarantor> = guarantors.iter().filter(|it| it.conditions().next().is_some()).cloned().collect();
    if guarantors.len() < 2 {
        return Ok(());
    }
    let (inputs, mut solver) = (Inputs::of(schema), Solver::new());
    let truths = encode(&inputs, &guarantors, &mut solver.circuit);
    let goal = every_class_is_excluded(schema, &guarantors, &truths, &mut solver.circuit);
    for scope in RowScope::ALL {
        solver.budget.grant(STEPS);
        match solver.find(&[goal], scope) {
            SatResult::Impossible if scope == RowScope::Every => return Ok(()),
            SatResult::Found(assignment) => {
                let Some(clash) = GuaranteeClash::first_in(&guarantors, &inputs.table(0, &[&assignment])) else {
                    continue;
                };
                return Err(clash.error(schema, inputs.row(&assignment), GuaranteeClash::rules));
            }
            SatResult::Impossible | SatResult::Unknown => {}
        }
    }
    let Some(clash) = GuaranteeClash::first_in(&guarantors, table) else { return Ok(()) };
    let mut row = inputs.row(&Assignment::of_row(schema, table, clash.row));
    row.entries.iter_mut().for_each(|entry| entry.matters = false);
    Err(clash.error(schema, row, |_, party| party.guarantor.conditions().collect()))
}

/// Each guarantee that can be unknown on a row which another guarantor's decides, with that other. Only pairs whose
/// classes pass `matters` are asked about.
pub(crate) fn unknown_where_decided(
    schema: &Schema,
    guarantors: &[Guarantor],
    matters: impl Fn(Code, Code) -> bool,
) -> Vec<[Guarantee; 2]> {
    let (inputs, mut solver) = (Inputs::of(schema), Solver::new());
    let truths = encode(&inputs, guarantors, &mut solver.circuit);
    solver.budget.grant(STEPS);
    let all = (truths.iter().enumerate())
        .flat_map(|(guarantor, truths)| (0..truths.len()).map(move |choice| Guarantee { guarantor, choice }));
    let class = |it: Guarantee| guarantors[it.guarantor].class(it.choice);
    let pairs = all.clone().flat_map(|unknown| all.clone().map(move |decided| [unknown, decided]));
    let pairs = pairs.filter(|&[one, other]| one.guarantor != other.guarantor && matters(class(one), class(other)));
    let can_happen = |[unknown, decided]: &[Guarantee; 2]| {
        let (unknown, others) = (truths[unknown.guarantor][unknown.choice], &truths[decided.guarantor]);
        let mut goal = vec![!unknown.holds, !unknown.fails, others[decided.choice].holds];
        goal.extend(others[..decided.choice].iter().map(|earlier| earlier.fails));
        matches!(solver.find(&goal, RowScope::Ordinary), SatResult::Found(_))
    };
    pairs.filter(can_happen).collect()
}

/// For each guarantor, the truth of each of its guarantees.
fn encode(inputs: &Inputs, guarantors: &[Guarantor], circuit: &mut Circuit) -> Vec<Vec<Truth>> {
    let encode_one = |guarantor: &Guarantor| {
        let bind = |(input, codes): (InputId, Option<&[Code]>)| {
            let shared = inputs.bindings[0][input.index()].recoding.as_ref();
            InputBinding {
                input: input.index(),
                recoding: codes.or(shared.map(|it| &it.codes[..])).map(|codes| Recoding::new(codes.to_vec())),
            }
        };
        let (theory, bindings) = (&guarantor.theory, guarantor.inputs().map(bind).collect::<Vec<_>>());
        let used = theory.nodes_under(guarantor.conditions());
        let mut encoding = CircuitEncoder::new(theory, &bindings);
        theory.nodes().iter().filter(|node| used.contains(node)).for_each(|&node| encoding.add(node, circuit));
        guarantor.conditions().map(|condition| encoding.truth(condition)).collect()
    };
    guarantors.iter().map(encode_one).collect()
}

fn every_class_is_excluded(
    schema: &Schema,
    guarantors: &[Guarantor],
    truths: &[Vec<Truth>],
    circuit: &mut Circuit,
) -> Literal {
    let mut excluded = vec![Literal::FALSE; schema.class_count()];
    for (guarantor, truths) in guarantors.iter().zip(truths) {
        let any_holds = circuit.any(truths.iter().map(|truth| truth.holds));
        let (mut by_this, mut earlier_holds) = (vec![any_holds; excluded.len()], Literal::FALSE);
        for (choice, truth) in truths.iter().enumerate() {
            let later_holds = circuit.all([truth.fails, any_holds]);
            by_this[usize::from(guarantor.class(choice))] = circuit.any([earlier_holds, later_holds]);
            earlier_holds = circuit.any([earlier_holds, truth.holds]);
        }
        excluded.iter_mut().zip(by_this).for_each(|(so_far, by_this)| *so_far = circuit.any([*so_far, by_this]));
    }
    circuit.all(excluded)
}

impl Guarantor {
    pub fn conditions(&self) -> impl Iterator<Item = ConditionId> {
        self.theory.decision().guarantees.iter().map(|choice| choice.condition)
    }

    /// The mixture's code for the class of one of its guarantees.
    pub fn class(&self, choice: usize) -> Code {
        self.projection.class(self.theory.decision().guarantees[choice].class)
    }

    /// The mixture's inputs that these conditions of its theory rest on.
    pub fn inputs_under(&self, conditions: impl IntoIterator<Item = ConditionId>) -> HashSet<InputId> {
        let nodes = self.theory.nodes_under(conditions);
        nodes
            .into_iter()
            .flat_map(|node| self.theory.inputs_read(node))
            .map(|input| self.projection.source(input).0)
            .collect()
    }

    /// The values of some of its conditions on the mixture's table.
    fn evaluate(&self, conditions: &[ConditionId], table: &Table) -> Vec<Truths> {
        Evaluator::new(&self.theory, conditions, &[]).evaluate(&self.projection.table(table)).truths
    }
}

/// A row on which no class is allowed, and the fewest guarantors that it takes.
struct GuaranteeClash<'g> {
    row: usize,
    /// That row alone.
    table: Table,
    parties: Vec<Party<'g>>,
}

/// A guarantor that has a guarantee which holds on a row.
struct Party<'g> {
    guarantor: &'g Guarantor,
    /// The first that holds.
    choice: usize,
    allowed: Vec<Code>,
}

fn allow_nothing<'p>(mut parties: impl Iterator<Item = &'p Party<'p>> + Clone) -> bool {
    let Some(first) = parties.next() else { return false };
    first.allowed.iter().all(|class| parties.clone().any(|party| !party.allowed.contains(class)))
}

impl<'g> GuaranteeClash<'g> {
    fn first_in(guarantors: &'g [Guarantor], table: &Table) -> Option<GuaranteeClash<'g>> {
        let truths: Vec<_> =
            guarantors.iter().map(|it| it.evaluate(&it.conditions().collect::<Vec<_>>(), table)).collect();
        let parties = |row: usize| {
            let party = |(guarantor, truths): (&'g Guarantor, &Vec<Truths>)| {
                let choice = truths.iter().position(|truths| truths.holds.contains(row))?;
                let possible = (0..=choice).filter(|&earlier| !truths[earlier].fails.contains(row));
                Some(Party { guarantor, choice, allowed: possible.map(|choice| guarantor.class(choice)).collect() })
            };
            guarantors.iter().zip(&truths).filter_map(party).collect::<Vec<_>>()
        };
        let row = (0..table.rows()).find(|&row| allow_nothing(parties(row).iter()))?;
        let mut parties = parties(row);
        for index in (0..parties.len()).rev() {
            if allow_nothing(parties[..index].iter().chain(&parties[index + 1..])) {
                parties.remove(index);
            }
        }
        Some(GuaranteeClash { row, table: table.select(&[row]), parties })
    }

    /// The body of the party's first rule that holds on the row.
    fn rules(&self, party: &Party) -> Vec<ConditionId> {
        let theory = &party.guarantor.theory;
        let bodies = theory.bodies(theory.decision().guarantees[party.choice]);
        let truths = party.guarantor.evaluate(bodies, &self.table);
        bodies.iter().zip(truths).filter(|rule| rule.1.holds.contains(0)).map(|rule| *rule.0).take(1).collect()
    }

    /// The message shows the row's inputs that matter, and those under each party's `shown` conditions.
    fn error(&self, schema: &Schema, mut row: Witness, shown: impl Fn(&Self, &Party) -> Vec<ConditionId>) -> Rejected {
        for input in self.parties.iter().flat_map(|party| party.guarantor.inputs_under(shown(self, party))) {
            row.entries[input.index()].matters = true;
        }
        let (classes, mut names) = (schema.classes(), HashSet::new());
        let mut labels = self.parties.iter().zip(1..).map(|(party, number)| {
            let Guarantor { name, theory, .. } = party.guarantor;
            let body = self.rules(party);
            let span = theory.rules().find(|rule| body.contains(&rule.1.body)).map_or(Span::default(), |it| it.1.span);
            let name = if names.insert(name) { name.clone() } else { format!("{name} ({number})") };
            let is_bool = schema.output.kind == Kind::Bool;
            let spelt = |&class: &Code| classes[usize::from(class)];
            let allowed = party.allowed.iter().map(spelt).map(|it| if is_bool { it.into() } else { print::value(it) });
            let allowed = allowed.collect::<Vec<String>>().join("` or `");
            (Source::new(name, theory.source().text()), span, format!("this allows only `{allowed}`"))
        });
        let (source, span, label) = labels.next().expect("a clash has two parties or more");
        let is_any_row = row.entries.iter().all(|entry| !entry.matters);
        let rows = if is_any_row { "every row".to_owned() } else { format!("the row {row}") };
        let message = format!("the guarantees of these experts cannot all be kept on {rows}");
        let error = DiagnosticCode::ExpertClash.at(span, message).with_primary(label).with_help(
            "narrow one of these rules so that they never hold together, or make one an ordinary rule without `fixed`",
        );
        let error = labels
            .fold(error, |error, (source, span, label)| error.with_label_in(&source, span, format!("but {label}")));
        Rejected { source, diagnostics: vec![error] }
    }
}
