//! A theory's proof for one row: the rules that hold, or the conditions that come nearest to holding.
//!
//! However large the theory, a proof is short. It is cut at the greatest depth that fits on a page.

use std::collections::{BTreeSet, HashSet};

use super::facts::Fact;
use super::valuation::{Valuation, evaluate_everything};
use super::wording::shortened;
use crate::table::Table;
use crate::theory::diagnostic::Span;
use crate::theory::{Condition, ConditionId, Conjunction, Disjunction, Head, Node, Number, RuleId, Theory};

const MAX_STEPS: usize = 60;
const DEEPEST: usize = 10;

/// The most steps under one step: conditions that all count, and alternatives that all failed.
const MAX_CONDITIONS: usize = 12;
const MAX_ALTERNATIVES: usize = 3;

/// Why a theory gives its answer to one row.
#[derive(Clone, Debug)]
pub struct Proof {
    /// One for each class that was asked, the deciding one first.
    pub steps: Vec<ProofStep>,
    /// How many more classes were asked.
    pub omitted: usize,
    /// Every input that the whole proof reads, also in the steps that are left out.
    pub inputs: Vec<Fact>,
    /// The inputs whose absence leaves the result unknown.
    pub missing: Vec<String>,
}

/// One condition's value, and the steps that give it that value.
#[derive(Clone, Debug)]
pub struct ProofStep {
    /// As a theory would write it, cut short if it is long.
    pub condition: String,
    /// `None` is unknown.
    pub truth: Option<bool>,
    /// The row's values, or how the steps beneath combine.
    pub detail: String,
    /// Where it is written.
    pub span: Span,
    /// False for a step that stands for a class's rules or the vetoes, whose span holds other text.
    pub(super) is_written: bool,
    /// The line of `span`, counting from 1.
    pub line: usize,
    /// The steps directly beneath.
    pub steps: Vec<ProofStep>,
    /// How many more steps lie directly beneath.
    pub omitted: usize,
}

impl Proof {
    /// For the answer to a table's first row.
    pub(super) fn of_answer(theory: &Theory, row: &Table) -> Proof {
        let evaluation = evaluate_everything(theory, row);
        let values = Valuation::new(theory, row, &evaluation, 0);
        let asked = values.asked(&theory.decision().choices);
        Proof::new(&values, &asked.iter().map(|choice| choice.condition).collect::<Vec<_>>())
    }

    /// For the veto or the fixed rule that decides a table's first row.
    pub(super) fn of_guarantee(theory: &Theory, row: &Table) -> Proof {
        let evaluation = evaluate_everything(theory, row);
        let values = Valuation::new(theory, row, &evaluation, 0);
        let deciding = values.asked(&theory.decision().guarantees).first().map(|choice| choice.condition);
        Proof::new(&values, deciding.as_slice())
    }

    pub(super) fn new(values: &Valuation, roots: &[ConditionId]) -> Proof {
        let theory = values.theory;
        let mut builder = ProofBuilder { values, rules: theory.rules_by_body(), opened: HashSet::new(), room: 0 };
        let shown = &roots[..roots.len().min(1 + MAX_ALTERNATIVES)];
        let at_depth = |depth| {
            (builder.opened, builder.room) = (HashSet::new(), MAX_STEPS);
            shown.iter().map(|&root| builder.step(root, depth)).collect::<Option<Vec<_>>>()
        };
        let steps = (0..=DEEPEST).rev().find_map(at_depth).unwrap_or_default();

        let roots = || roots.iter().copied().map(Node::Condition);
        let inputs_of =
            |nodes: Vec<Node>| -> BTreeSet<_> { nodes.into_iter().flat_map(|node| theory.inputs_read(node)).collect() };
        let mut unknown = values.beneath(roots(), |node| values.is_unknown(node));
        unknown.retain(|&node| values.is_unknown(node));
        let missing = inputs_of(unknown).into_iter().map(|input| values.fact(input));
        Proof {
            omitted: roots().len() - steps.len(),
            steps,
            inputs: inputs_of(values.beneath(roots(), |_| true)).into_iter().map(|it| values.fact(it)).collect(),
            missing: missing.filter(|fact| fact.value.is_null()).map(|fact| fact.input).collect(),
        }
    }
}

struct ProofBuilder<'a> {
    values: &'a Valuation<'a>,
    /// By their bodies.
    rules: Vec<Option<RuleId>>,
    /// The conditions whose steps have been given already.
    opened: HashSet<ConditionId>,
    /// How many more steps fit.
    room: usize,
}

impl ProofBuilder<'_> {
    /// Nothing if it does not fit. `depth` bounds the recursion.
    fn step(&mut self, id: ConditionId, depth: usize) -> Option<ProofStep> {
        self.room = self.room.checked_sub(1)?;
        let (values, theory) = (self.values, self.values.theory);
        let (mut core, mut rule) = self.core(id);
        let mut members = self.members(core);
        let mut overriding = Vec::new();
        // A predicate's rules go straight under its name, and its exceptions and vetoes after them.
        while let Condition::All(both, Conjunction::Unless) = &theory[core]
            && let [rules, allowed] = both[..]
            && members.contains(&rules)
        {
            overriding.extend(members.contains(&allowed).then_some(allowed));
            (core, rule) = self.core(rules);
            members = self.members(core);
        }
        let mut detail = self.detail(core, rule, members.len());
        if !members.is_empty() && depth > 0 && !self.opened.insert(core) {
            (detail, members) = ("as above".to_owned(), Vec::new());
        }
        let most = match theory[core] {
            _ if depth == 0 => 0,
            Condition::Any(..) => MAX_ALTERNATIVES,
            Condition::Chosen(_) => 1 + MAX_ALTERNATIVES,
            _ => MAX_CONDITIONS,
        };
        let omitted = members.len().saturating_sub(most);
        let shown = members.into_iter().take(most).chain(overriding.into_iter().rev().filter(|_| depth > 0));
        let steps = shown.map(|member| self.step(self.narrowed(member), depth - 1));
        let steps: Vec<ProofStep> = steps.collect::<Option<_>>()?;
        let heading = self.heading(id);
        let is_written = heading.is_none();
        let span = rule.filter(|_| !is_written).map_or(theory.span(id), |rule| self.consequent(rule));
        let condition = shortened(&heading.unwrap_or_else(|| theory.print(id)));
        let (truth, line) = (values.truth(id), theory.source().line(span));
        Some(ProofStep { condition, truth, detail, span, is_written, line, steps, omitted })
    }

    /// The head of the rules that a condition gathers.
    fn head(&self, id: ConditionId) -> Option<Head> {
        if let Condition::Any(_, Disjunction::Rules(head)) = self.values.theory[id] { Some(head) } else { None }
    }

    /// A rule up to its body.
    fn consequent(&self, rule: RuleId) -> Span {
        let theory = self.values.theory;
        let opening = theory[rule].span.before().to(theory.span(theory[rule].body).before());
        Span::from(opening.range().start..opening.range().start + theory.source().slice(opening).trim_end().len())
    }

    /// What to call a condition that gathers rules, and so has no text of its own.
    fn heading(&self, id: ConditionId) -> Option<String> {
        let theory = self.values.theory;
        match theory[id] {
            Condition::All(ref both, Conjunction::Unless) => self.heading(both[0]),
            Condition::Not(inner) if matches!(self.head(inner), Some(Head::Exception(_))) => {
                Some("no exception holds".to_owned())
            }
            Condition::Not(inner) if self.head(inner) == Some(Head::Veto) => Some("no veto holds".to_owned()),
            _ => self.head(id).map(|head| theory.print_head(head)),
        }
    }

    /// Whether a condition is written as one test, though it is made of several.
    fn is_one_test(&self, id: ConditionId) -> bool {
        matches!(
            self.values.theory[id],
            Condition::All(_, Conjunction::Motif(_)) | Condition::Any(_, Disjunction::Numbers(_))
        )
    }

    /// The conditions that a condition's value rests on.
    fn members(&self, id: ConditionId) -> Vec<ConditionId> {
        let (values, theory) = (self.values, self.values.theory);
        let grounds = if self.is_one_test(id) { Vec::new() } else { values.grounds(Node::Condition(id)) };
        let leads_to_conditions = |node| match node {
            Node::Number(id) => !matches!(theory[id], Number::Count(_, Some(_))),
            Node::Condition(_) => false,
        };
        let conditions = values.beneath(grounds, leads_to_conditions).into_iter();
        conditions.filter_map(|node| if let Node::Condition(id) = node { Some(id) } else { None }).collect()
    }

    /// An `and` or an `or` that rests on just one member is shown as that member.
    fn narrowed(&self, mut id: ConditionId) -> ConditionId {
        while matches!(self.values.theory[id], Condition::All(..) | Condition::Any(..))
            && self.heading(id).is_none()
            && let [only] = self.members(id)[..]
        {
            id = only;
        }
        id
    }

    /// The condition whose members go under a step, past any name and `not`, and the one rule on the way there.
    fn core(&self, mut id: ConditionId) -> (ConditionId, Option<RuleId>) {
        let theory = self.values.theory;
        while let Condition::Not(inner) = theory[id] {
            id = inner;
        }
        if let Condition::Predicate(predicate) = theory[id] {
            id = theory[predicate].definition;
        }
        match (self.head(id), &self.members(id)[..]) {
            (Some(_), &[body])
                if matches!(theory[body], Condition::All(..) | Condition::Any(..)) && !self.is_one_test(body) =>
            {
                (body, self.rules[body.index()])
            }
            (Some(_), [body]) => (id, self.rules[body.index()]),
            _ => (id, None),
        }
    }

    fn detail(&self, core: ConditionId, rule: Option<RuleId>, members: usize) -> String {
        let (theory, truth) = (self.values.theory, self.values.truth(core));
        let noun = if self.head(core).is_some() { "rules" } else { "alternatives" };
        match (&theory[core], truth, rule) {
            _ if self.is_one_test(core) => self.values.tested_values(core),
            (_, Some(true), Some(rule)) => {
                let kind = match &theory[rule] {
                    rule if rule.head == Head::Veto => "veto",
                    rule if matches!(rule.head, Head::Exception(_)) => "exception",
                    rule if rule.fixed => "fixed rule",
                    _ => "rule",
                };
                let because = theory[rule].because.as_ref().map(|because| format!(": {}", shortened(because)));
                let line = theory.source().line(theory[rule].span);
                format!("the {kind} on line {line} holds{}", because.unwrap_or_default())
            }
            (Condition::Any(all, Disjunction::Rules(_)), ..) if all.is_empty() => "it has no rule".into(),
            (Condition::Any(all, Disjunction::Rules(_)), Some(false), _)
                if let Condition::All(both, Conjunction::Unless) = &theory[all[all.len() - 1]] =>
            {
                match self.values.truth(both[0]) {
                    Some(false) => format!("none of its {members} rules holds"),
                    _ => "no fixed rule holds".into(),
                }
            }
            (Condition::Any(all, _), Some(false), _) if all.len() > 1 => {
                format!("none of its {} {noun} holds", all.len())
            }
            (Condition::All(_, Conjunction::Coalesce), Some(_), _) if members > 1 => {
                "coalesce passes over what is unknown".into()
            }
            (Condition::All(all, _), Some(false), _) if members > 1 => {
                format!("{members} of its {} conditions fail", all.len())
            }
            _ => self.values.tested_values(core),
        }
    }
}
