//! A theory's rules, or a network's units, as labelled vertices and signed edges, ready to be drawn.

use foldhash::{HashMap, HashSet};

use crate::model::network::{Network, Role, Signal};
use crate::theory::diagnostic::Span;
use crate::theory::schema::{Code, Kind};
use crate::theory::{
    Algebra, Condition, ConditionId, Head, Node, NodeMap, Polarity, PredicateId, RuleId, Theory, print,
};

/// How many added links are drawn into one unit. A trained network has one from every input.
const ADDED_LINKS: usize = 3;

/// It has no cycle. Edges run from antecedents to consequents.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diagram {
    /// Predicates or units come first.
    pub vertices: Vec<Vertex>,
    /// The arrows between them.
    pub edges: Vec<Edge>,
}

/// A box in a [`Diagram`].
#[derive(Clone, Debug, PartialEq)]
pub struct Vertex {
    /// Plain text, of any length.
    pub label: String,
    /// Empty for a network's input.
    pub span: Span,
    /// What it stands for.
    pub subject: Subject,
    /// Whether it is the output, or one of its classes.
    pub is_answer: bool,
}

/// What a vertex stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A test of inputs, or a comparison of counts. Those that read the same share a vertex.
    Condition(ConditionId),
    /// An `and` or an `or` inside a rule, with a predicate somewhere below it.
    Junction(ConditionId),
    /// The conjunction of a rule's antecedents.
    Rule(RuleId),
    /// What one or more rules conclude.
    Predicate(PredicateId),
    /// One of the output's classes.
    Class(Code),
    /// A network's input or unit.
    Signal(Signal),
}

/// Its ends are indices into [`Diagram::vertices`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// The antecedent.
    pub from: usize,
    /// The consequent.
    pub to: usize,
    /// Whether the antecedent counts for the consequent or against it.
    pub polarity: Polarity,
    /// A network link's weight, with its unit's gain.
    pub weight: Option<f32>,
    /// Whether no rule asks for it.
    pub added: bool,
}

impl Diagram {
    /// Conditions lead to rules, and rules to predicates and classes. An exception or a veto bears against its head.
    pub fn of_rules(theory: &Theory) -> Diagram {
        let mut diagram = Diagram::default();
        let (output, mut vetoed) = (&theory.schema().output, 0);
        for (id, predicate) in theory.predicates() {
            let is_answer = theory.is_output(Head::Predicate(id));
            let vertex = diagram.add(&predicate.name, predicate.span, Subject::Predicate(id), is_answer);
            vetoed = if is_answer { vertex } else { vetoed };
        }
        let first_class = diagram.vertices.len();
        for (class, name) in (0..).zip(theory.schema().classes()).filter(|_| output.kind != Kind::Bool) {
            let note = if theory.decision().default == Some(class) { " (default)" } else { "" };
            let label = format!("{} = {}{note}", output.name, print::value(name));
            diagram.add(label, output.span, Subject::Class(class), true);
        }
        let mut antecedents = Vec::new();
        for (id, rule) in theory.rules() {
            let label = format!("{}line {}", if rule.fixed { "fixed, " } else { "" }, theory.source().line(rule.span));
            let vertex = diagram.add(label, rule.span, Subject::Rule(id), false);
            match rule.head {
                Head::Predicate(predicate) => diagram.join(vertex, predicate.index(), Polarity::Positive),
                Head::Class(class) => diagram.join(vertex, first_class + usize::from(class), Polarity::Positive),
                Head::Exception(predicate) => diagram.join(vertex, predicate.index(), Polarity::Negative),
                Head::Veto => diagram.join(vertex, vetoed, Polarity::Negative),
            }
            antecedents.extend(theory.conjuncts(&rule.body).iter().map(|&member| (member, Polarity::Positive, vertex)));
        }
        diagram.add_antecedents(theory, antecedents);
        diagram
    }

    /// Joins each condition to its vertex, and opens up those that have predicates inside.
    fn add_antecedents(&mut self, theory: &Theory, mut pending: Vec<(ConditionId, Polarity, usize)>) {
        let algebra = Algebra::new(theory);
        // Whether a node has a predicate somewhere inside.
        let naming = NodeMap::bottom_up(theory, |node, operands| {
            theory.predicate_named(node).is_some() || operands.contains(&true)
        });
        let (mut by_text, mut by_id) = (HashMap::default(), HashMap::default());
        pending.reverse();
        while let Some((id, polarity, to)) = pending.pop() {
            let (node, vertex) = (Node::Condition(id), self.vertices.len());
            let from = match &theory[id] {
                Condition::Not(inner) => {
                    pending.push((*inner, polarity.opposite(), to));
                    continue;
                }
                Condition::Predicate(predicate) => predicate.index(),
                junction @ (Condition::All(members, _) | Condition::Any(members, _)) if naming[node] => {
                    *by_id.entry(id).or_insert_with(|| {
                        pending.extend(members.iter().rev().map(|&member| (member, Polarity::Positive, vertex)));
                        let word = if matches!(junction, Condition::All(..)) { "and" } else { "or" };
                        self.add(word, theory.span(node), Subject::Junction(id), false)
                    })
                }
                _ => *by_text.entry(theory.print(node)).or_insert_with_key(|text| {
                    let polarities: HashMap<_, _> = algebra.antecedents(id).into_iter().collect();
                    let polarity = |member| polarities.get(&member).copied().unwrap_or(Polarity::Mixed);
                    pending.extend(counted(theory, id, &naming).into_iter().map(|it| (it, polarity(it), vertex)));
                    self.add(text, theory.span(node), Subject::Condition(id), false)
                }),
            };
            self.join(from, to, polarity);
        }
    }

    /// Every unit, with its rule's links and the strongest added ones, and the inputs that those come from.
    pub fn of_network(network: &Network) -> Diagram {
        let (mut diagram, graph) = (Diagram::default(), network.graph());
        for (index, unit) in graph.units.iter().enumerate() {
            diagram.add(&unit.name, Span::default(), Subject::Signal(Signal::Unit(index)), false);
        }
        graph.outputs.iter().for_each(|&unit| diagram.vertices[unit].is_answer = true);
        let mut inputs = HashMap::default();
        for (to, unit) in graph.units.iter().enumerate() {
            let (mut added, written): (Vec<_>, Vec<_>) = unit.links.iter().copied().partition(|link| link.added);
            added.retain(|link| link.weight != 0.0);
            added.sort_by(|left, right| right.weight.abs().total_cmp(&left.weight.abs()));
            // Nothing else shows what a unit from no rule is for, so a link from one is never left out.
            let is_from_no_rule = |from| matches!(from, Signal::Unit(unit) if matches!(graph.units[unit].role, Role::Hidden | Role::Relu));
            let added =
                added.into_iter().enumerate().filter(|(rank, link)| *rank < ADDED_LINKS || is_from_no_rule(link.from));
            for link in written.into_iter().chain(added.map(|(_, link)| link)) {
                let from = match link.from {
                    Signal::Unit(from) => from,
                    input => *inputs.entry(input).or_insert_with(|| {
                        diagram.add(network.describe(input), Span::default(), Subject::Signal(input), false)
                    }),
                };
                let polarity = if link.weight < 0.0 { Polarity::Negative } else { Polarity::Positive };
                let weight = Some(link.weight * unit.log_gain.exp());
                diagram.edges.push(Edge { from, to, polarity, weight, added: link.added });
            }
        }
        diagram
    }

    fn add(&mut self, label: impl Into<String>, span: Span, subject: Subject, is_answer: bool) -> usize {
        self.vertices.push(Vertex { label: label.into(), span, subject, is_answer });
        self.vertices.len() - 1
    }

    fn join(&mut self, from: usize, to: usize, polarity: Polarity) {
        self.edges.push(Edge { from, to, polarity, weight: None, added: false });
    }
}

/// Of the conditions that a comparison counts, those that name a predicate.
fn counted(theory: &Theory, comparison: ConditionId, naming: &NodeMap<bool>) -> Vec<ConditionId> {
    let (mut members, mut seen) = (Vec::new(), HashSet::default());
    let mut pending = theory.operands(comparison);
    while let Some(node) = pending.pop() {
        match node {
            _ if !naming[node] || !seen.insert(node) => {}
            Node::Condition(member) => members.push(member),
            Node::Number(_) => pending.extend(theory.operands(node)),
        }
    }
    members
}
