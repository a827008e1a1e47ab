//! What each rule adds to its theory: the rows that it hits, and what removing it would change.

use rayon::prelude::*;

use super::estimate::{Estimate, Tally};
use super::goal::rare_classes;
use crate::model::symbolic::{Decider, Evaluator, RowSet, Truths};
use crate::table::Examples;
use crate::theory::schema::{Code, MISSING};
use crate::theory::{Algebra, ConditionId, Goal, Head, Polarity, RuleId, Theory};

/// Removing a veto, an exception or an inner rule takes a run of the whole theory. So that the time stays linear in the
/// rules, there are as many runs as fit this many steps (a step is one node on 64 rows), and at least `MIN_RUNS`.
const MAX_STEPS: usize = 500_000_000;
const MIN_RUNS: usize = 32;

/// What compiling one node costs, in such steps.
const STEPS_TO_COMPILE: usize = 200;

/// Wilson's interval is too narrow for a handful of rows, so a rule helps or hurts only if so many show it.
const MIN_EVIDENCE: usize = 5;

/// One rule, on the rows that reach it: those that no earlier class, veto or fixed rule has decided.
///
/// Counts are of whole rows. Rates and costs go by the rows' weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contribution {
    /// The rule.
    pub rule: RuleId,
    /// The class that it argues for. An inner rule may serve several, and then has none.
    pub class: Option<Code>,
    /// The rows on which it holds.
    pub holds: usize,
    /// Those of them that reach it.
    pub hits: usize,
    /// The share of its hits that have its class.
    pub rate: Option<Estimate>,
    /// That rate, over the rate on all the rows that reach it.
    pub lift: Option<Estimate>,
    /// Nothing for the later inner rules of a very large theory.
    pub removal: Option<Removal>,
    /// The verdict on it.
    pub effect: Effect,
}

/// What would change if one rule were removed, and the others kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Removal {
    /// Its hits whose answer would change, as no other rule gives it.
    pub unique_hits: usize,
    /// The share of those that have its class.
    pub rate: Option<Estimate>,
    /// That rate, over the rate on the rows that reach it and that the other rules do not give its class.
    pub lift: Option<Estimate>,
    /// The right answers that would be lost: its catches.
    pub lost: usize,
    /// The wrong answers that would become right: its false alarms.
    pub saved: usize,
    /// How much the total cost of the errors would rise, by the goal's costs.
    pub cost: f64,
}

/// Whether a rule earns its place, at 95% confidence. Those that need a reader most come last.
///
/// Where a class is rare or its recall or rate is bounded, and the goal gives no costs, a rule is judged by the lift on
/// its unique hits. Otherwise it is judged by the cost of removing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Its removal was not tried.
    NotMeasured,
    /// The theory is clearly better with it.
    Helps,
    /// It holds on no row.
    NeverHolds,
    /// It holds, but no answer would change without it.
    Redundant,
    /// Chance could explain what it adds.
    Unclear,
    /// The theory is clearly better without it.
    Hurts,
}

impl Effect {
    /// What output calls it.
    pub fn name(self) -> &'static str {
        match self {
            Effect::NotMeasured => "not measured",
            Effect::Helps => "helps",
            Effect::NeverHolds => "never holds",
            Effect::Redundant => "redundant",
            Effect::Unclear => "unclear",
            Effect::Hurts => "hurts",
        }
    }

    fn of(estimate: Estimate, break_even: f64) -> Effect {
        match estimate {
            _ if estimate.low > break_even => Effect::Helps,
            _ if estimate.high < break_even => Effect::Hurts,
            _ => Effect::Unclear,
        }
    }
}

impl Contribution {
    /// For each rule, in the order of the text.
    pub fn of_rules(theory: &Theory, examples: &Examples, goal: &Goal) -> Vec<Contribution> {
        let examples = &*examples.bind_or_empty(theory.schema());
        let ablation = Ablation::new(theory, examples, goal);
        let (classes, mut changes) = (classes_argued_for(theory), ablation.changes_without_output_rules());
        let steps = theory.nodes().len().max(1) * (examples.rows() / 64 + STEPS_TO_COMPILE);
        let mut runs = (MAX_STEPS / steps).max(MIN_RUNS);
        let jobs = theory.rules().map(|(id, rule)| {
            let is_idle = || ablation.truths[rule.body.index()].fails.count() == examples.rows();
            let known = changes[rule.body.index()].take().or_else(|| is_idle().then(Vec::new));
            let is_run = known.is_none() && runs > 0;
            runs -= usize::from(is_run);
            (id, known, is_run)
        });
        let judge = |(id, known, is_run): (RuleId, Option<ChangedAnswers>, bool)| {
            let changes = known.or_else(|| is_run.then(|| ablation.changes_without(id)));
            ablation.judge(id, classes[theory[id].body.index()], changes)
        };
        Vec::from_iter(jobs).into_par_iter().map(judge).collect()
    }

    /// Whether rules are judged by their lift, and not by the cost of removing them.
    pub(crate) fn goes_by_lift(goal: &Goal, class_rows: &[f64]) -> bool {
        goal.costs.is_empty() && (goal.has_bounds() || !rare_classes(class_rows).is_empty())
    }
}

/// The rows whose answer changes, each with its new answer.
type ChangedAnswers = Vec<(usize, Code)>;

/// A theory's answers, and all that is needed to say what they would be without a rule.
struct Ablation<'a> {
    theory: &'a Theory,
    examples: &'a Examples,
    goal: &'a Goal,
    goes_by_lift: bool,
    truths: Vec<Truths>,
    answers: Vec<Code>,
    /// For each class, the rows that have it, and the rows that get it.
    labelled: Vec<RowSet>,
    answered: Vec<RowSet>,
    /// For each of the theory's guarantees and then its other choices, the rows that no earlier one decides.
    undecided: Vec<RowSet>,
    /// For the body of each rule of a choice, that choice's index in `undecided`.
    turns: Vec<Option<usize>>,
}

impl<'a> Ablation<'a> {
    fn new(theory: &'a Theory, examples: &'a Examples, goal: &'a Goal) -> Ablation<'a> {
        let (rows, classes, decision) = (examples.rows(), theory.schema().class_count(), theory.decision());
        let truths = Evaluator::of_every_condition(theory).evaluate(&examples.table).truths;
        let answers = Decider::new(theory).answers(&examples.table);
        let by_class = |codes: &[Code]| {
            let mut sets = vec![RowSet::empty(rows); classes];
            let known = codes.iter().enumerate().filter(|entry| *entry.1 != MISSING);
            known.for_each(|(row, &code)| sets[usize::from(code)].insert(row));
            sets
        };
        let (mut undecided, mut turns) = (vec![RowSet::empty(rows).complement()], vec![None; truths.len()]);
        let others = decision.choices.iter().filter(|choice| !decision.guarantees.contains(choice));
        for (turn, &choice) in decision.guarantees.iter().chain(others).enumerate() {
            theory.bodies(choice).iter().for_each(|body| _ = turns[body.index()].get_or_insert(turn));
            undecided.push(undecided[turn].without(&truths[choice.condition.index()].holds));
        }
        let goes_by_lift = Contribution::goes_by_lift(goal, &examples.class_rows(classes));
        let (labelled, answered) = (by_class(&examples.labels), by_class(&answers));
        Ablation { theory, examples, goal, goes_by_lift, truths, answers, labelled, answered, undecided, turns }
    }

    /// By body, for all the rules that give a class, in two passes. Only a row's first choice that is not false can be
    /// changed, and if that becomes false the second such choice decides.
    fn changes_without_output_rules(&self) -> Vec<Option<ChangedAnswers>> {
        let (theory, rows, decision) = (self.theory, self.examples.rows(), self.theory.decision());
        let is_output = |head: Head| matches!(head, Head::Predicate(_)) && theory.is_output(head);
        let of_bool = Vec::from_iter(theory.rules().filter(|rule| is_output(rule.1.head)).map(|rule| rule.1.body));
        let mut fallbacks = vec![decision.default.unwrap_or(MISSING); rows];
        let (mut firsts, mut open) = (Vec::new(), Cover::new(rows));
        for choice in &decision.choices {
            let Truths { holds, fails } = &self.truths[choice.condition.index()];
            let seconds = open.once.without(&open.twice).without(fails);
            seconds.iter().for_each(|row| fallbacks[row] = if holds.contains(row) { choice.class } else { MISSING });
            firsts.push(fails.or(&open.once).complement());
            open.add(&fails.complement());
        }
        let mut changes = vec![None; self.truths.len()];
        // A guarantee outranks the exceptions, which no other rule can do in its stead.
        let (rules, has_exceptions) = (theory.rules_by_body(), theory.output_unless_excepted().is_some());
        let outranks = |body: &ConditionId| has_exceptions && rules[body.index()].is_some_and(|id| theory[id].fixed);
        for (&choice, first) in decision.choices.iter().zip(firsts) {
            let bodies: &[ConditionId] = if of_bool.is_empty() { theory.bodies(choice) } else { &of_bool };
            let (mut holding, mut open) = (Cover::new(rows), Cover::new(rows));
            for body in bodies {
                holding.add(&self.truths[body.index()].holds);
                open.add(&self.truths[body.index()].fails.complement());
            }
            for body in bodies.iter().filter(|body| !outranks(body)) {
                let Truths { holds, fails } = &self.truths[body.index()];
                let alone = holds.without(&holding.twice).or(&fails.or(&open.twice).complement()).and(&first);
                let after =
                    alone.iter().map(|row| (row, if open.twice.contains(row) { MISSING } else { fallbacks[row] }));
                changes[body.index()] = Some(after.filter(|&(row, answer)| answer != self.answers[row]).collect());
            }
        }
        changes
    }

    fn changes_without(&self, rule: RuleId) -> ChangedAnswers {
        let answers = Decider::new(&self.theory.without_rule(rule)).answers(&self.examples.table);
        answers.into_iter().enumerate().filter(|&(row, answer)| answer != self.answers[row]).collect()
    }

    fn judge(&self, rule: RuleId, class: Option<Code>, changes: Option<ChangedAnswers>) -> Contribution {
        let (body, guarantees) = (self.theory[rule].body.index(), self.theory.decision().guarantees.len());
        let turn = self.turns[body].unwrap_or(if self.theory[rule].fixed { 0 } else { guarantees });
        let (reached, holds) = (&self.undecided[turn], &self.truths[body].holds);
        let hits = holds.and(reached);
        let (rate, lift) = self.rate_and_lift(class, &hits, reached);
        let (removal, effect) = changes.map(|changes| self.removal(class, &hits, reached, &changes)).unzip();
        let effect = if holds.is_empty() { Effect::NeverHolds } else { effect.unwrap_or(Effect::NotMeasured) };
        Contribution { rule, class, holds: holds.count(), hits: hits.count(), rate, lift, removal, effect }
    }

    fn removal(
        &self,
        class: Option<Code>,
        hits: &RowSet,
        reached: &RowSet,
        changes: &ChangedAnswers,
    ) -> (Removal, Effect) {
        let [mut unique, mut lost, mut saved] = std::array::from_fn(|_| RowSet::empty(self.examples.rows()));
        for &(row, answer) in changes {
            if hits.contains(row) {
                unique.insert(row);
            }
            match self.examples.labels[row] {
                label if label == self.answers[row] => lost.insert(row),
                label if label == answer => saved.insert(row),
                _ => {}
            }
        }
        let left = class.map(|class| reached.without(&self.answered[usize::from(class)]).or(&unique));
        let (rate, lift) = self.rate_and_lift(class, &unique, left.as_ref().unwrap_or(reached));
        let cost = |rows: &RowSet| {
            rows.iter()
                .fold(0.0, |sum, row| sum + self.examples.weight(row) * self.goal.cost(self.examples.labels[row]))
        };
        let effect = match lift {
            _ if changes.is_empty() => Effect::Redundant,
            Some(lift) if self.goes_by_lift => Effect::of(lift, 1.0),
            _ => {
                let other = class.filter(|_| self.labelled.len() == 2).map(|class| 1 - class);
                let [of_loss, of_saving] =
                    [(&lost, class), (&saved, other)].map(|(rows, class)| match rows.is_empty() {
                        true => class.map_or(1.0, |class| self.goal.cost(class)),
                        false => cost(rows) / self.tally(rows).weight,
                    });
                let share = self.share(&lost, &lost.or(&saved));
                share.map_or(Effect::Unclear, |share| Effect::of(share, of_saving / (of_loss + of_saving)))
            }
        };
        let effect = match effect {
            Effect::Helps if lost.count() < MIN_EVIDENCE => Effect::Unclear,
            Effect::Hurts if saved.count() < MIN_EVIDENCE => Effect::Unclear,
            effect => effect,
        };
        let (unique_hits, cost) = (unique.count(), cost(&lost) - cost(&saved));
        (Removal { unique_hits, rate, lift, lost: lost.count(), saved: saved.count(), cost }, effect)
    }

    /// The lift's interval takes the base rate as known.
    fn rate_and_lift(&self, class: Option<Code>, rows: &RowSet, base: &RowSet) -> (Option<Estimate>, Option<Estimate>) {
        let share = |rows: &RowSet| self.share(&self.labelled[usize::from(class?)], rows);
        let (rate, base) = (share(rows), share(base).map(|base| base.value).filter(|&base| base > 0.0));
        let over = |(rate, base): (Estimate, f64)| Estimate {
            value: rate.value / base,
            low: rate.low / base,
            high: rate.high / base,
        };
        (rate, rate.zip(base).map(over))
    }

    /// The share of `rows` that are `wanted`.
    fn share(&self, wanted: &RowSet, rows: &RowSet) -> Option<Estimate> {
        self.tally(&rows.and(wanted)).share_beside(self.tally(&rows.without(wanted)))
    }

    fn tally(&self, rows: &RowSet) -> Tally {
        match &self.examples.weights {
            Some(weights) => rows.iter().map(|row| Tally::of_row(weights[row])).sum(),
            None => Tally::of_rows(rows.count()),
        }
    }
}

/// The rows that are in at least one of some sets, and in at least two.
struct Cover {
    once: RowSet,
    twice: RowSet,
}

impl Cover {
    fn new(rows: usize) -> Cover {
        Cover { once: RowSet::empty(rows), twice: RowSet::empty(rows) }
    }

    fn add(&mut self, rows: &RowSet) {
        self.twice.update([&self.once, rows], |twice, [once, rows]| twice | once & rows);
        self.once.update([rows], |once, [rows]| once | rows);
    }
}

/// For each condition, the one class that its truth favours, if there is one.
fn classes_argued_for(theory: &Theory) -> Vec<Option<Code>> {
    // The outer option is empty until a use is met.
    let mut classes: Vec<Option<Option<Code>>> = vec![None; theory.conditions().len()];
    let merge = |known: &mut Option<Option<Code>>, class: Option<Code>| {
        *known = Some(class.filter(|_| known.is_none_or(|known| known == class)));
    };
    for choice in &theory.decision().choices {
        merge(&mut classes[choice.condition.index()], Some(choice.class));
    }
    let (algebra, has_two) = (Algebra::new(theory), theory.schema().class_count() == 2);
    for consequent in theory.conditions_in_order().rev() {
        let Some(class) = classes[consequent.index()] else { continue };
        for (antecedent, polarity) in algebra.antecedents(consequent) {
            let class = match polarity {
                Polarity::Positive => class,
                Polarity::Negative => class.filter(|_| has_two).map(|class| 1 - class),
                Polarity::Mixed => None,
            };
            merge(&mut classes[antecedent.index()], class);
        }
    }
    classes.into_iter().map(Option::flatten).collect()
}
