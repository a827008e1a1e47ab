//! For each class, a condition that is true where the vetoes and fixed rules exclude it, whatever any missing value is.
//!
//! Three-valued logic alone misses some of those rows: `x < 5 or x >= 5` is unknown without `x`. So where a condition
//! tests one quantity in ways that cannot all be false, it is split by cases on that quantity (Shannon expansion).

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Comparison, Condition, ConditionId, Conjunction, Disjunction, Node, Number, NumberId, Theory};
use crate::theory::diagnostic::Span;
use crate::theory::schema::{InputId, Kind};

/// Past any of these limits a condition is left as it is, which excludes no class wrongly.
const MAX_VISITS: usize = 200_000;
const MAX_SPLITS_DEEP: usize = 8;
const MAX_TESTS_OF_A_QUANTITY: usize = 256;

/// A theory with more conditions than were written, and those of them that exclude each class.
#[derive(Clone, Debug)]
pub(crate) struct Exclusions {
    pub theory: Theory,
    pub by_class: Vec<ConditionId>,
}

impl Exclusions {
    /// Nothing if the theory has no veto and no fixed rule for the output.
    pub fn of(theory: &Theory) -> Option<Exclusions> {
        let guarantees = &theory.decision().guarantees;
        guarantees.first()?;
        let mut expander = Expander { theory: theory.clone(), visits: 0 };
        let conditions: Vec<ConditionId> = guarantees.iter().map(|choice| choice.condition).collect();
        let before = expander.running_disjunctions(conditions.iter().copied());
        let after = expander.running_disjunctions(conditions.iter().rev().copied());

        // The first guarantee that holds decides, so a class is out if an earlier one holds, or a later one and not its own.
        let any = expander.expand(before[conditions.len()], 0);
        let mut by_class = vec![any; theory.schema().class_count()];
        for (index, choice) in guarantees.iter().enumerate() {
            let fails = expander.add(Condition::Not(choice.condition));
            let later = expander.all(vec![fails, after[conditions.len() - 1 - index]]);
            let excluded = expander.any(vec![before[index], later]);
            by_class[usize::from(choice.class)] = expander.expand(excluded, 0);
        }
        Some(Exclusions { theory: expander.theory, by_class })
    }
}

/// A number, as far as its spelling shows it to be the same as another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Compared {
    Input(InputId),
    Number(NumberId),
}

/// A quantity that is compared with constants, or with a second quantity.
type CaseVariable = (Compared, Option<Compared>);

/// A test of a variable's value, which for a category is its code and for two quantities their difference.
enum ValueTest {
    Among(Vec<f64>),
    Against(Comparison, f64),
}

impl ValueTest {
    fn holds(&self, value: f64) -> bool {
        match self {
            ValueTest::Among(codes) => codes.contains(&value),
            ValueTest::Against(comparison, constant) => comparison.holds(value, *constant),
        }
    }
}

struct Expander {
    theory: Theory,
    visits: usize,
}

impl Expander {
    fn add(&mut self, condition: Condition) -> ConditionId {
        let id = self.theory.add_condition(condition, Span::default());
        self.theory.nodes.push(Node::Condition(id));
        id
    }

    fn all(&mut self, members: Vec<ConditionId>) -> ConditionId {
        self.add(Condition::All(members, Conjunction::And))
    }

    fn any(&mut self, members: Vec<ConditionId>) -> ConditionId {
        self.add(Condition::Any(members, Disjunction::Or))
    }

    /// The disjunction of none of the conditions, of the first, of the first two, and so on.
    fn running_disjunctions(&mut self, conditions: impl Iterator<Item = ConditionId>) -> Vec<ConditionId> {
        let mut running = vec![self.any(Vec::new())];
        for condition in conditions {
            running.push(self.any(vec![running[running.len() - 1], condition]));
        }
        running
    }

    /// The operands of `and`, `or`, `not` and a predicate.
    fn members(&self, id: ConditionId) -> &[ConditionId] {
        match &self.theory[id] {
            Condition::All(members, _) | Condition::Any(members, _) => members,
            Condition::Not(inner) => std::slice::from_ref(inner),
            Condition::Predicate(predicate) => std::slice::from_ref(&self.theory[*predicate].definition),
            _ => &[],
        }
    }

    /// A condition that is true just where `root` is true for every value of what is missing.
    fn expand(&mut self, root: ConditionId, depth: usize) -> ConditionId {
        if depth == MAX_SPLITS_DEEP || self.visits > MAX_VISITS {
            return root;
        }
        let Some((tests, cases)) = self.cases(root) else { return root };
        let branches = cases.into_iter().map(|truths| {
            let known: HashMap<ConditionId, bool> = tests.iter().copied().zip(truths.iter().copied()).collect();
            let restricted = self.restrict(root, &known);
            let mut either = vec![self.expand(restricted, depth + 1)];
            // Or else the row shows that this is not the case.
            for (&test, holds) in tests.iter().zip(truths) {
                either.push(if holds { self.add(Condition::Not(test)) } else { test });
            }
            self.any(either)
        });
        let branches = branches.collect();
        self.all(branches)
    }

    /// The tests of a variable that no one value turns all against `root`, and their truths at each of its values.
    fn cases(&mut self, root: ConditionId) -> Option<(Vec<ConditionId>, BTreeSet<Vec<bool>>)> {
        let (mut pending, mut seen) = (vec![(root, true)], BTreeSet::new());
        let mut variables = BTreeMap::<CaseVariable, Vec<(ConditionId, bool, ValueTest)>>::new();
        while let Some((id, wanted)) = pending.pop() {
            if seen.insert((id, wanted)) {
                let is_negation = matches!(self.theory[id], Condition::Not(_));
                pending.extend(self.members(id).iter().map(|&member| (member, wanted != is_negation)));
                if let Some((variable, test)) = self.test(id) {
                    variables.entry(variable).or_default().push((id, wanted, test));
                }
            }
        }
        self.visits += seen.len();
        variables.retain(|_, tests| tests.len() <= MAX_TESTS_OF_A_QUANTITY);
        variables.into_iter().find_map(|(variable, tests)| {
            let truths = |value| tests.iter().map(|(.., test)| test.holds(value)).collect();
            let cases: BTreeSet<Vec<bool>> = self.values(variable, &tests).into_iter().map(truths).collect();
            let worst: Vec<bool> = tests.iter().map(|(_, wanted, _)| !wanted).collect();
            (!cases.contains(&worst)).then(|| (tests.iter().map(|test| test.0).collect(), cases))
        })
    }

    fn test(&self, id: ConditionId) -> Option<(CaseVariable, ValueTest)> {
        let side = |mut number: NumberId| loop {
            match self.theory[number] {
                Number::Formula(formula) => number = self.theory[formula].definition,
                Number::Constant(constant) => return Err(constant),
                Number::Input(input) => return Ok(Compared::Input(input)),
                _ => return Ok(Compared::Number(number)),
            }
        };
        Some(match self.theory[id] {
            Condition::OneOf { input, ref values } => {
                ((Compared::Input(input), None), ValueTest::Among(values.iter().copied().map(f64::from).collect()))
            }
            Condition::Compare { left, comparison, right } => match (side(left), side(right)) {
                (Ok(left), Err(constant)) => ((left, None), ValueTest::Against(comparison, constant)),
                (Err(constant), Ok(right)) => ((right, None), ValueTest::Against(comparison.mirrored(), constant)),
                (Ok(left), Ok(right)) if left < right => ((left, Some(right)), ValueTest::Against(comparison, 0.0)),
                (Ok(left), Ok(right)) => ((right, Some(left)), ValueTest::Against(comparison.mirrored(), 0.0)),
                (Err(_), Err(_)) => return None,
            },
            _ => return None,
        })
    }

    /// Values of a variable that between them give these tests every combination of truths that they can have.
    fn values(&self, variable: CaseVariable, tests: &[(ConditionId, bool, ValueTest)]) -> Vec<f64> {
        let named = tests.iter().flat_map(|(.., test)| match test {
            ValueTest::Among(codes) => codes.iter().flat_map(|&code| [code, code + 1.0]).chain([0.0]).collect(),
            ValueTest::Against(_, constant) => vec![constant.next_down(), *constant, constant.next_up()],
        });
        let Compared::Input(input) = variable.0 else { return named.collect() };
        let codes = match &self.theory.schema().input(input).kind {
            Kind::Bool => 2,
            Kind::Category(category) => category.values.len() + usize::from(category.open),
            Kind::Number { .. } | Kind::Dna(_) | Kind::Date { .. } | Kind::Text => return named.collect(),
        };
        named.filter(|&code| code < codes as f64).collect()
    }

    /// `root` with these truths in place of their conditions.
    fn restrict(&mut self, root: ConditionId, known: &HashMap<ConditionId, bool>) -> ConditionId {
        let (mut pending, mut done) = (vec![root], HashMap::<ConditionId, Result<ConditionId, bool>>::new());
        while let Some(&id) = pending.last() {
            let waiting = pending.len();
            pending.extend(self.members(id).iter().filter(|member| !done.contains_key(member)));
            if pending.len() > waiting {
                continue;
            }
            pending.pop();
            self.visits += 1;
            let members: Vec<_> = self.members(id).iter().map(|member| done[member]).collect();
            let open: Vec<ConditionId> = members.iter().flatten().copied().collect();
            let restricted = match self.theory[id] {
                _ if known.contains_key(&id) => Err(known[&id]),
                Condition::All(..) if members.contains(&Err(false)) => Err(false),
                Condition::Any(..) if members.contains(&Err(true)) => Err(true),
                Condition::All(..) if open.is_empty() => Err(true),
                Condition::Any(..) if open.is_empty() => Err(false),
                _ if open == self.members(id) => Ok(id),
                Condition::All(..) => Ok(self.all(open)),
                Condition::Any(..) => Ok(self.any(open)),
                Condition::Not(_) => members[0].map(|inner| self.add(Condition::Not(inner))).map_err(|holds| !holds),
                _ => members[0],
            };
            done.insert(id, restricted);
        }
        done[&root].unwrap_or_else(|holds| if holds { self.all(Vec::new()) } else { self.any(Vec::new()) })
    }
}
