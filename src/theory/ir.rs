//! The structure of a checked theory: its rules, its definitions and how it chooses an answer.
//!
//! Conditions and numbers live in two lists and name their operands by id. Each comes after everything that it uses,
//! so a back end is a loop over [`Theory::nodes`] and needs no recursion, however long a chain of rules is.

use std::collections::HashSet;
use std::ops::Index;
use std::sync::Arc;

use super::expression::{Condition, Conjunction, Disjunction, Number};
use super::goal::Goal;
use super::ids::{ConditionId, FormulaId, Head, Node, NumberId, PredicateId, RuleId};
use crate::theory::diagnostic::{Source, Span};
use crate::theory::schema::{Bases, Code, InputId, Schema};

/// A theory whose names all resolve and whose types all fit. Only the checker builds one.
#[derive(Clone, Debug)]
pub struct Theory {
    pub(super) source: Source,
    pub(super) schema: Arc<Schema>,
    /// The printer quotes a value that is also an input's name.
    pub(super) input_names: HashSet<String>,
    pub(super) conditions: Vec<Condition>,
    pub(super) condition_spans: Vec<NodeSpans>,
    pub(super) numbers: Vec<Number>,
    pub(super) number_spans: Vec<NodeSpans>,
    /// For each number, whether it is a date.
    pub(super) dates: Vec<bool>,
    pub(super) nodes: Vec<Node>,
    pub(super) predicates: Vec<Predicate>,
    pub(super) formulas: Vec<Formula>,
    pub(super) rules: Vec<Rule>,
    pub(super) decision: Decision,
    pub(super) tests: Vec<Test>,
    pub(super) goal: Goal,
    /// Each with its full stop, in the order of the text.
    pub(super) statements: Vec<Span>,
}

/// Where a node is written.
#[derive(Clone, Copy, Debug)]
pub(super) struct NodeSpans {
    pub span: Span,
    pub extent: Span,
    /// The operator between it and the operand before it.
    pub operator: Option<Span>,
}

impl From<Span> for NodeSpans {
    fn from(span: Span) -> NodeSpans {
        NodeSpans { span, extent: span, operator: None }
    }
}

macro_rules! lists {
    ($($id:ident: $list:ident of $item:ty,)*) => {$(
        impl Index<$id> for Theory {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.index()]
            }
        }

        impl Theory {
            #[doc = concat!("The theory's ", stringify!($list), ", with their ids.")]
            pub fn $list(&self) -> impl DoubleEndedIterator<Item = ($id, &$item)> + ExactSizeIterator {
                self.$list.iter().enumerate().map(|(index, item)| ($id(index as u32), item))
            }
        }
    )*};
}

lists! {
    ConditionId: conditions of Condition,
    NumberId: numbers of Number,
    PredicateId: predicates of Predicate,
    FormulaId: formulas of Formula,
    RuleId: rules of Rule,
}

/// A condition named by its rules.
#[derive(Clone, Debug)]
pub struct Predicate {
    /// Without backticks.
    pub name: String,
    /// The name in its first rule, or in the `output` statement.
    pub span: Span,
    /// In the order of the text, without exceptions and vetoes.
    pub rules: Vec<RuleId>,
    /// Any of its rules' bodies, and none of its exceptions' or its vetoes'.
    pub definition: ConditionId,
    /// The part of the definition that gathers its rules, less any guarantees that outrank exceptions.
    pub any_rule: ConditionId,
    /// The part that gathers its exceptions, if it has any.
    pub any_exception: Option<ConditionId>,
    /// Whether its rules and exceptions are all fixed, and so are those of every predicate that they use.
    pub fixed: bool,
}

/// A number named by `let`.
#[derive(Clone, Debug)]
pub struct Formula {
    /// Without backticks.
    pub name: String,
    /// The name in its statement.
    pub span: Span,
    /// The expression after `=`.
    pub definition: NumberId,
    /// Whether a fixed rule uses it, directly or not.
    pub fixed: bool,
}

/// `HEAD if BODY.`
#[derive(Clone, Debug)]
pub struct Rule {
    /// What it concludes.
    pub head: Head,
    /// The condition after `if`.
    pub body: ConditionId,
    /// Whether training and refinement must leave it as it is.
    pub fixed: bool,
    /// The whole statement, with its full stop; or a branch of the decision list.
    pub span: Span,
    /// The text before `if`, or a branch's class.
    pub consequent: Span,
    /// What explanations call it, without quotes.
    pub because: Option<String>,
}

/// How a theory turns truths into an answer.
///
/// The first choice that is true gives its class. One that is unknown, met before that, leaves no answer.
#[derive(Clone, Debug)]
pub struct Decision {
    /// For classes: the `guarantees`, then each class's other rules, with a choice for every class.
    /// With a decision list: the `guarantees`, then a choice for each branch, so a class may have several or none.
    /// For a bool: the one choice of true, where the output predicate holds.
    pub choices: Vec<Choice>,
    /// The answer when every choice is false.
    pub default: Option<Code>,
    /// The choices that outlast training, for the classes that have fixed rules; vetoes are the choice of false.
    pub guarantees: Vec<Choice>,
    /// The branches of the decision list, if there is one. Its last `else` is just the `default`, unless it has a
    /// `because` or names another class. Then it is a rule whose body is true, and has no text.
    pub list: Vec<RuleId>,
}

/// One step of a [`Decision`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The answer that it gives.
    pub class: Code,
    /// Where it gives that answer.
    pub condition: ConditionId,
}

/// A `test` statement.
#[derive(Clone, Debug)]
pub struct Test {
    /// Without quotes.
    pub name: String,
    /// Any other input is missing.
    pub given: Vec<(InputId, Cell)>,
    /// The test passes if this is true.
    pub expectation: ConditionId,
    /// The whole statement.
    pub span: Span,
}

/// One input's value in one row.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// A finite number, or a date's day number.
    Number(f64),
    /// A bool's or a category's value.
    Code(Code),
    /// The bases at each position.
    Sequence(Vec<Bases>),
    /// Text that is not empty.
    Text(String),
}

impl Theory {
    /// What its `goal` statements ask of the answers.
    pub fn goal(&self) -> &Goal {
        &self.goal
    }

    /// The text that it was checked from.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Its inputs and output.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// A table that shares it is known at a glance to fit.
    pub(crate) fn shared_schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Every condition and number, each after all that it uses.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Every condition, each after all that it uses.
    pub(crate) fn conditions_in_order(&self) -> impl DoubleEndedIterator<Item = ConditionId> {
        self.nodes.iter().filter_map(|node| if let Node::Condition(id) = node { Some(*id) } else { None })
    }

    /// Whether a rule with this head is for the output itself: a class, a veto, a bool's predicate or its exception.
    pub(crate) fn is_output(&self, head: Head) -> bool {
        match head {
            Head::Predicate(predicate) | Head::Exception(predicate) => self[predicate].name == self.schema.output.name,
            Head::Class(_) | Head::Veto => true,
        }
    }

    /// Whether a rule is a branch of the decision list.
    pub(crate) fn is_branch(&self, rule: RuleId) -> bool {
        self.decision.list.binary_search(&rule).is_ok()
    }

    /// Whether a rule is the last `else` of the decision list.
    pub(crate) fn is_else(&self, rule: &Rule) -> bool {
        self.span(rule.body).range().is_empty()
    }

    /// The conditions in `coalesce(p, q)`, if the condition is one.
    pub fn coalesced(&self, id: ConditionId) -> Option<Vec<ConditionId>> {
        let Condition::All(only, Conjunction::Coalesce) = &self[id] else { return None };
        let Condition::Compare { left, .. } = self[only[0]] else { return None };
        let Number::Coalesce(counts) = &self[left] else { return None };
        counts
            .iter()
            .map(|&count| if let Number::Count(member, _) = &self[count] { member.first().copied() } else { None })
            .collect()
    }

    /// Where a bool output has exceptions, the condition that one of the rules beneath them holds and none of them does.
    pub(crate) fn output_unless_excepted(&self) -> Option<ConditionId> {
        let (_, output) = self.predicates().find(|&(id, _)| self.is_output(Head::Predicate(id)))?;
        output.any_exception?;
        let is_it =
            |it: &Condition| matches!(it, Condition::All(both, Conjunction::Unless) if both[0] == output.any_rule);
        self.conditions().find(|(_, condition)| is_it(condition)).map(|(id, _)| id)
    }

    /// Whether a number is a date's day number.
    pub fn is_date(&self, number: NumberId) -> bool {
        self.dates[number.index()]
    }

    /// How it chooses an answer.
    pub fn decision(&self) -> &Decision {
        &self.decision
    }

    /// The class that `increasing` and `decreasing` speak of: true, or that of two classes which is not the default.
    pub fn positive_class(&self) -> Option<Code> {
        self.decision.default.filter(|_| self.schema.class_count() == 2).map(|default| 1 - default)
    }

    /// Its `test` statements, in the order of the text.
    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    /// The text that a node was made from, without brackets that only group it.
    pub fn span(&self, node: impl Into<Node>) -> Span {
        self.spans(node).span
    }

    /// A node's span with any brackets round it: all that stands between the operators on either side.
    pub fn extent(&self, node: impl Into<Node>) -> Span {
        self.spans(node).extent
    }

    /// The `and`s or `or`s between a condition's members, or a comparison's symbol. Other forms have none.
    pub fn operators(&self, id: ConditionId) -> Vec<Span> {
        match &self[id] {
            Condition::All(members, Conjunction::And) | Condition::Any(members, Disjunction::Or) => {
                members.iter().skip(1).filter_map(|&member| self.spans(member).operator).collect()
            }
            Condition::Compare { right, .. } => Vec::from_iter(self.spans(*right).operator),
            _ => Vec::new(),
        }
    }

    /// The statement that holds a span, with its full stop.
    pub fn statement_at(&self, span: Span) -> Span {
        let index = self.statements.partition_point(|statement| statement.end <= span.start);
        self.statements.get(index).map_or(span, |statement| statement.to(span))
    }

    fn spans(&self, node: impl Into<Node>) -> NodeSpans {
        match node.into() {
            Node::Condition(id) => self.condition_spans[id.index()],
            Node::Number(id) => self.number_spans[id.index()],
        }
    }

    /// For each condition, the rule whose whole body it is.
    pub(crate) fn rules_by_body(&self) -> Vec<Option<RuleId>> {
        let mut rules = vec![None; self.conditions.len()];
        self.rules().for_each(|(id, rule)| rules[rule.body.index()] = Some(id));
        rules
    }

    /// A theory that answers as this one would without a rule. It keeps its text and its ids, so it is only to be run.
    pub(crate) fn without_rule(&self, rule: RuleId) -> Theory {
        let mut theory = self.clone();
        theory.conditions[self[rule].body.index()] = Condition::Any(Vec::new(), Disjunction::Or);
        theory
    }

    /// The parts of a condition that a reader sees must all hold. A motif is one part, not its letters.
    pub(crate) fn conjuncts<'a>(&'a self, id: &'a ConditionId) -> &'a [ConditionId] {
        match &self[*id] {
            Condition::All(_, Conjunction::Motif(_) | Conjunction::Coalesce) => std::slice::from_ref(id),
            Condition::All(members, _) if !members.is_empty() => members,
            _ => std::slice::from_ref(id),
        }
    }

    /// The bodies of the rules behind a choice, if it is a class's or a guarantee's.
    pub(crate) fn bodies(&self, choice: Choice) -> &[ConditionId] {
        if let Condition::Any(bodies, Disjunction::Rules(_)) = &self[choice.condition] { bodies } else { &[] }
    }

    /// The predicate that a node is the name of.
    pub(crate) fn predicate_named(&self, node: impl Into<Node>) -> Option<&Predicate> {
        match node.into() {
            Node::Condition(id) if let Condition::Predicate(predicate) = self[id] => Some(&self[predicate]),
            _ => None,
        }
    }

    /// The caller must also list it in `nodes`.
    pub(super) fn add_condition(&mut self, condition: Condition, span: Span) -> ConditionId {
        self.conditions.push(condition);
        self.condition_spans.push(span.into());
        ConditionId(self.conditions.len() as u32 - 1)
    }

    /// The caller must also list it in `nodes`.
    pub(super) fn add_number(&mut self, number: Number, span: Span) -> NumberId {
        self.numbers.push(number);
        self.number_spans.push(span.into());
        self.dates.push(false);
        NumberId(self.numbers.len() as u32 - 1)
    }

    /// For each input, whether anything reads it.
    #[cfg(feature = "train")]
    pub(crate) fn inputs_in_use(&self) -> Vec<bool> {
        let mut used = vec![false; self.schema().inputs.len()];
        self.nodes().iter().flat_map(|&node| self.inputs_read(node)).for_each(|input| used[input.index()] = true);
        used
    }

    /// The inputs that a node itself reads.
    pub(crate) fn inputs_read(&self, node: Node) -> impl Iterator<Item = InputId> {
        let inputs = match node {
            Node::Number(id) => match &self[id] {
                Number::Input(input) => [Some(*input), None],
                Number::Matches(motif) => [Some(motif.input), None],
                _ => [None, None],
            },
            Node::Condition(id) => match self[id] {
                Condition::OneOf { input, .. }
                | Condition::Letter { input, .. }
                | Condition::Text { input, .. }
                | Condition::Missing(input) => [Some(input), None],
                Condition::CompareCategories { left, right, .. } => [Some(left), Some(right)],
                Condition::All(..) | Condition::Any(..) | Condition::Not(_) | Condition::Predicate(_) => [None, None],
                Condition::Compare { .. } | Condition::Chosen(_) => [None, None],
            },
        };
        inputs.into_iter().flatten()
    }

    /// These nodes and all that they rest on.
    pub(crate) fn nodes_under(&self, tops: impl IntoIterator<Item = impl Into<Node>>) -> HashSet<Node> {
        let (mut pending, mut under) = (Vec::from_iter(tops.into_iter().map(Into::into)), HashSet::new());
        while let Some(node) = pending.pop() {
            if under.insert(node) {
                pending.extend(self.operands(node));
            }
        }
        under
    }

    /// The numbers among a number's operands.
    pub(crate) fn number_operands(&self, id: NumberId) -> Vec<NumberId> {
        let number = |operand: Node| if let Node::Number(operand) = operand { Some(operand) } else { None };
        self.operands(id).into_iter().filter_map(number).collect()
    }

    /// The nodes that a node uses directly. A name's operand is its definition.
    pub fn operands(&self, node: impl Into<Node>) -> Vec<Node> {
        let conditions = |members: &[ConditionId]| members.iter().copied().map(Node::Condition).collect();
        match node.into() {
            Node::Condition(id) => match &self[id] {
                Condition::All(members, _) | Condition::Any(members, _) => conditions(members),
                Condition::Not(inner) => conditions(&[*inner]),
                Condition::Predicate(predicate) => conditions(&[self[*predicate].definition]),
                Condition::Compare { left, right, .. } => vec![Node::Number(*left), Node::Number(*right)],
                Condition::Chosen(_) => {
                    self.decision.choices.iter().map(|choice| Node::Condition(choice.condition)).collect()
                }
                Condition::OneOf { .. }
                | Condition::CompareCategories { .. }
                | Condition::Letter { .. }
                | Condition::Text { .. }
                | Condition::Missing(_) => Vec::new(),
            },
            Node::Number(id) => match &self[id] {
                Number::Constant(_) | Number::Input(_) | Number::Matches(_) => Vec::new(),
                Number::Formula(formula) => vec![Node::Number(self[*formula].definition)],
                Number::Chain { first, rest } => {
                    std::iter::once(*first).chain(rest.iter().map(|step| step.1)).map(Node::Number).collect()
                }
                Number::Apply(_, operand) => vec![Node::Number(*operand)],
                Number::Count(members, _) => conditions(members),
                Number::If { branches, otherwise } => {
                    let branches = branches.iter().flat_map(|&(condition, number)| [condition.into(), number.into()]);
                    branches.chain([Node::Number(*otherwise)]).collect()
                }
                Number::Coalesce(numbers) => numbers.iter().copied().map(Node::Number).collect(),
            },
        }
    }
}
