//! Traces a theory's answers down to the rules that decide them, a set of rows at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Reasons;
use crate::explain::wording::shortened;
use crate::model::symbolic::{Demands, Evaluator, RowSet, Truths};
use crate::table::Table;
use crate::theory::schema::{InputId, Kind};
use crate::theory::{Condition, ConditionId, Disjunction, Node, NodeMap, RuleId, Theory, print};

#[derive(Clone, Copy)]
enum Reason {
    Missing(InputId),
    Holds(RuleId),
    /// With the first of its conditions that is false.
    Fails(RuleId, ConditionId),
    Unknown(RuleId),
}

pub(in crate::explain) struct RuleTracer {
    theory: Arc<Theory>,
    evaluator: Evaluator,
    /// For each condition, the rule that it is the body of.
    rules: Vec<Option<RuleId>>,
    /// For each rule, the fewest predicates between it and the output.
    depths: Vec<usize>,
}

/// Shares rows out among members: each row goes to the first member whose set has it.
fn first_of<'a>(
    members: impl IntoIterator<Item = ConditionId>,
    mut rows: RowSet,
    set: impl Fn(ConditionId) -> &'a RowSet,
) -> Vec<(ConditionId, RowSet)> {
    let share = |member| {
        let taken = (rows.count_shared(set(member)) > 0).then(|| rows.and(set(member)))?;
        rows.update([&taken], |rows, [taken]| rows & !taken);
        Some((member, taken))
    };
    members.into_iter().filter_map(share).collect()
}

fn depths(theory: &Theory) -> Vec<usize> {
    let mut depths = NodeMap::<Option<usize>>::new(theory);
    theory.decision().choices.iter().for_each(|choice| depths[choice.condition] = Some(0));
    for &node in theory.nodes().iter().rev() {
        let Some(depth) = depths[node] else { continue };
        let below = depth + usize::from(theory.predicate_named(node).is_some());
        for operand in theory.operands(node) {
            depths[operand] = Some(depths[operand].map_or(below, |known| known.min(below)));
        }
    }
    theory.rules().map(|(_, rule)| depths[rule.body].unwrap_or(usize::MAX)).collect()
}

impl RuleTracer {
    pub fn new(theory: Arc<Theory>) -> RuleTracer {
        let evaluator = Evaluator::of_every_condition(&theory);
        RuleTracer { evaluator, rules: theory.rules_by_body(), depths: depths(&theory), theory }
    }

    pub fn reasons(&self, table: &Table) -> Reasons {
        Reasons::gather(table.rows(), &self.find(table), |&reason| self.describe(reason), "no rule applies")
    }

    /// The rules that hold and that an answer rests on, nearest the output first, each with its rows.
    pub fn holding(&self, table: &Table) -> Vec<(RuleId, RowSet)> {
        let holds = |(reason, rows)| if let Reason::Holds(rule) = reason { Some((rule, rows)) } else { None };
        self.find(table).into_iter().filter_map(holds).collect()
    }

    fn find(&self, table: &Table) -> Vec<(Reason, RowSet)> {
        let theory = &*self.theory;
        let truths = self.evaluator.evaluate(table).truths;
        let (mut demands, unknown) = self.roots(&truths, table.rows());
        let (mut found, mut read) = (Vec::new(), BTreeMap::<InputId, RowSet>::new());
        let is_any_unknown = !unknown.is_empty();
        for &node in theory.nodes().iter().rev() {
            let Some(mut rows) = demands.take(node) else { continue };
            if let Node::Condition(id) = node {
                // What is unknown explains an unknown answer, and only what is known explains any other.
                let Truths { holds, fails } = &truths[id.index()];
                rows.update([holds, fails, &unknown], |rows, [holds, fails, unknown]| {
                    rows & ((holds | fails) ^ unknown)
                });
            }
            for input in theory.inputs_read(node).filter(|_| is_any_unknown) {
                let rows = rows.and(&unknown);
                read.entry(input).and_modify(|earlier| *earlier = earlier.or(&rows)).or_insert(rows);
            }
            match node {
                Node::Condition(id) => self.trace(id, &rows, &truths, &mut demands, &mut found),
                Node::Number(_) => demands.pass_down(theory, node, &rows),
            }
        }
        for (input, rows) in read {
            let mut missing = RowSet::empty(table.rows());
            rows.iter().filter(|&row| table.column(input).is_missing(row)).for_each(|row| missing.insert(row));
            found.push((Reason::Missing(input), missing));
        }
        found.retain(|(_, rows)| !rows.is_empty());
        found.sort_by_cached_key(|&(reason, _)| match reason {
            Reason::Missing(_) => (0, None),
            Reason::Holds(rule) => (1, Some((self.depths[rule.index()], rule))),
            Reason::Fails(rule, _) | Reason::Unknown(rule) => (2, Some((self.depths[rule.index()], rule))),
        });
        found
    }

    /// The choice that decides each row, or every choice where all fail; and the rows whose answer is unknown.
    fn roots(&self, truths: &[Truths], rows: usize) -> (Demands, RowSet) {
        let (decision, mut demands) = (self.theory.decision(), Demands::new(&self.theory));
        let (mut open, mut unknown) = (RowSet::empty(rows).complement(), RowSet::empty(rows));
        if self.theory.schema().output.kind == Kind::Bool {
            // A veto that holds is the reason, though the rules may fail as well.
            for veto in decision.guarantees.iter().filter(|choice| choice.class == 0) {
                let vetoed = &truths[veto.condition.index()].holds;
                demands.add(veto.condition, vetoed.clone());
                open = open.without(vetoed);
            }
        }
        for choice in &decision.choices {
            let truth = &truths[choice.condition.index()];
            demands.add(choice.condition, open.without(&truth.fails));
            unknown = unknown.or(&open.and(&truth.unknown()));
            open = open.and(&truth.fails);
        }
        decision.choices.iter().for_each(|choice| demands.add(choice.condition, open.clone()));
        (demands, unknown)
    }

    /// Passes a condition's rows on to the operands that give it its value, and notes it if it is a rule's body.
    fn trace(
        &self,
        id: ConditionId,
        rows: &RowSet,
        truths: &[Truths],
        demands: &mut Demands,
        found: &mut Vec<(Reason, RowSet)>,
    ) {
        let Truths { holds, fails } = &truths[id.index()];
        let (settled, rest) = match &self.theory[id] {
            Condition::All(members, _) => (
                first_of(members.iter().copied(), rows.and(fails), |it| &truths[it.index()].fails),
                rows.without(fails),
            ),
            // Each rule that holds is a reason of its own.
            Condition::Any(bodies, Disjunction::Rules(_)) => {
                let holding = bodies.iter().filter(|body| rows.count_shared(&truths[body.index()].holds) > 0);
                (holding.map(|&body| (body, rows.and(&truths[body.index()].holds))).collect(), rows.without(holds))
            }
            Condition::Any(members, _) => (
                first_of(members.iter().copied(), rows.and(holds), |it| &truths[it.index()].holds),
                rows.without(holds),
            ),
            _ => (Vec::new(), rows.clone()),
        };
        if let Some(rule) = self.rules[id.index()] {
            let mut note = |reason, rows: RowSet| found.extend((!rows.is_empty()).then_some((reason, rows)));
            note(Reason::Unknown(rule), rows.without(holds).without(fails));
            note(Reason::Holds(rule), rows.and(holds));
            if self.theory.conjuncts(&id) != [id] {
                settled.iter().for_each(|(member, rows)| note(Reason::Fails(rule, *member), rows.clone()));
            } else {
                note(Reason::Fails(rule, id), rows.and(fails));
            }
        }
        settled.into_iter().for_each(|(member, rows)| demands.add(member, rows));
        if !rest.is_empty() {
            demands.pass_down(&self.theory, id, &rest);
        }
    }

    fn describe(&self, reason: Reason) -> String {
        let theory = &self.theory;
        let line = |rule: RuleId| theory.source().line(theory[rule].span);
        match reason {
            Reason::Missing(input) => format!("missing({})", print::name(&theory.schema().input(input).name)),
            Reason::Holds(rule) if let Some(because) = &theory[rule].because => because.clone(),
            Reason::Holds(rule) => format!("{} (line {})", theory.print_head(theory[rule].head), line(rule)),
            Reason::Fails(rule, condition) => {
                format!("line {} fails on {}", line(rule), shortened(&theory.print(condition)))
            }
            Reason::Unknown(rule) => format!("line {} is unknown", line(rule)),
        }
    }
}
