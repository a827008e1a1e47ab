//! Works up from the inputs, drafting a unit for each rule with ω = 1.

use std::collections::HashMap;

use super::Translation;
use super::names::{class_name, rule_name, rules_name, rules_of, text};
use super::plan::{TranslationPlan, Use};
use super::quorum::{LinearInput, Quorum};
use super::threshold::{self, Samples, Slope};
use crate::model::network::{Aligner, DenseFeature, Encoding, Graph, Link, Quantity, Role, Signal, TooLarge, Unit};
use crate::theory::schema::Code;
use crate::theory::{
    Algebra, Comparison, Condition, ConditionId, Head, Linear, MovingMotif, Node, NumberId, RuleId, Term, Theory,
};

pub(super) struct Translator<'t> {
    theory: &'t Theory,
    algebra: &'t Algebra<'t>,
    samples: Option<Samples>,
    scores: HashMap<Quantity, usize>,
    steps: HashMap<ConditionId, usize>,
    /// The literal of each tested letter.
    motifs: HashMap<&'t MovingMotif, Vec<LinearInput>>,
    plan: TranslationPlan<'t>,
    literals: Vec<LinearInput>,
    result: Translation,
}

impl<'t> Translator<'t> {
    pub fn new(
        theory: &'t Theory,
        algebra: &'t Algebra<'t>,
        encoding: Encoding,
        samples: Option<Samples>,
    ) -> Translator<'t> {
        let scores = encoding.dense().iter().enumerate().filter_map(|(index, feature)| match *feature {
            DenseFeature::ZScore(quantity, _) => Some((quantity, index)),
            _ => None,
        });
        Translator {
            theory,
            algebra,
            samples,
            scores: scores.collect(),
            steps: HashMap::new(),
            motifs: HashMap::new(),
            plan: TranslationPlan::new(theory, algebra),
            literals: vec![LinearInput::default(); theory.conditions().len()],
            result: Translation { encoding, graph: Graph::default(), conditions: Vec::new(), omegas: Vec::new() },
        }
    }

    pub fn run(mut self) -> Result<Translation, TooLarge> {
        let classes = std::mem::take(&mut self.plan.classes);
        let with_rules = classes.iter().filter(|(_, rules)| !rules.is_empty()).count();
        TooLarge::check(with_rules * with_rules / 2)?;
        for id in self.theory.conditions_in_order() {
            if self.plan[id].needed {
                self.literals[id.index()] = self.literal(id);
            }
        }
        match self.theory.decision().list.len() {
            0 => self.add_outputs(&classes),
            branches => {
                TooLarge::check(branches * branches / 2)?;
                self.add_list_outputs(&classes);
            }
        }
        if self.samples.is_some() {
            self.link_guarantees();
        }
        Ok(self.result)
    }

    fn literal(&mut self, id: ConditionId) -> LinearInput {
        let rule = self.plan[id].rule;
        let siblings = rule.map_or(0, |rule| rules_of(self.theory, self.theory[rule].head));
        let is_alias = matches!(self.theory[id], Condition::Predicate(_)) && siblings != 1;
        if self.plan[id].settled {
            return self.step(id);
        }
        if let Condition::Any(bodies, _) = &self.theory[id]
            && let [only] = bodies[..]
            && self.plan[only].rule.is_some()
        {
            return self.literals[only.index()].clone();
        }
        let quorum = match self.quorum_or_literal(id) {
            Ok(quorum) => quorum,
            Err(literal) if rule.is_none() || is_alias => return literal,
            Err(literal) => Quorum::new(1.0, [(&literal, 1.0)]),
        };
        let unit = self.unit_of(id, quorum);
        LinearInput::of(Signal::Unit(unit), false)
    }

    /// A condition is either a quorum, which wants a unit, or already a literal.
    fn quorum_or_literal(&mut self, id: ConditionId) -> Result<Quorum, LinearInput> {
        let encoding = &self.result.encoding;
        let indicators = |indicators: Vec<(usize, f32)>| {
            let signals = indicators.into_iter().map(|(index, weight)| (Signal::Sparse(index), weight)).collect();
            Err(LinearInput { constant: 0.0, signals, tests_input: true })
        };
        match self.theory[id] {
            _ if self.plan[id].exact => Err(self.step(id)),
            Condition::All(..) | Condition::Any(..) => {
                let members = self.plan.flattened(id);
                let needed = if matches!(self.theory[id], Condition::All(..)) { members.len() } else { 1 };
                Ok(Quorum::new(needed as f64, members.iter().map(|member| (&self.literals[member.index()], 1.0))))
            }
            Condition::Not(inner) => Err(self.literals[inner.index()].negated()),
            Condition::Predicate(predicate) if !self.theory[predicate].fixed => {
                Err(self.literals[self.theory[predicate].definition.index()].clone())
            }
            Condition::OneOf { input, ref values } => {
                let count = self.theory.schema().input(input).kind.value_names().len();
                let samples = self.samples.as_ref().filter(|_| !self.plan[id].fixed);
                let grades = samples.and_then(|samples| samples.grades(input, values, count));
                let passing = || values.iter().map(|&code| (code, 1.0)).collect();
                let grades: Vec<(Code, f32)> = grades.map_or_else(passing, |grades| (0..).zip(grades).collect());
                let listed = grades.into_iter().map(|(code, grade)| (encoding.value(input, code), grade));
                indicators(listed.chain([(encoding.missing(input), 0.5)]).collect())
            }
            Condition::Letter { input, offset, allowed } => {
                indicators(allowed.members().map(|base| (encoding.base(input, offset as usize, base), 1.0)).collect())
            }
            Condition::Missing(input) if encoding.is_protected(encoding.missing(input)) => Err(self.step(id)),
            Condition::Missing(input) => indicators(vec![(encoding.missing(input), 1.0)]),
            Condition::Compare { left, comparison, right } => {
                self.count(id, left, comparison, right).ok_or_else(|| self.threshold(id))
            }
            Condition::Predicate(_)
            | Condition::CompareCategories { .. }
            | Condition::Text { .. }
            | Condition::Chosen(_) => Err(self.step(id)),
        }
    }

    /// The quorum for a comparison of counts with whole weights.
    fn count(&mut self, id: ConditionId, left: NumberId, comparison: Comparison, right: NumberId) -> Option<Quorum> {
        let finite = |number| self.algebra.constant(number).filter(|bound| bound.is_finite());
        let (Linear { constant, terms }, comparison, bound) =
            match (self.algebra.is_whole(left), self.algebra.is_whole(right)) {
                (true, true) => (self.algebra.difference(left, right), comparison, 0.0),
                (true, false) => (self.algebra.sum(left), comparison, finite(right)?),
                (false, true) => (self.algebra.sum(right), comparison.mirrored(), finite(left)?),
                (false, false) => return None,
            };
        let mut members = Vec::new();
        for (term, weight) in terms {
            match term {
                Term::Member(member) => members.push((self.literals[member.index()].clone(), weight)),
                // Training moves a motif's placement, which in a fixed rule it may not.
                Term::Derived(_) if self.plan[id].fixed => return None,
                Term::Derived(motif) => members.extend(self.letters(motif)?.into_iter().map(|it| (it, weight))),
                Term::Input(_) => {}
            }
        }
        let quorum = |sign: f64, needed: f64| {
            Quorum::new(needed - sign * constant, members.iter().map(|(member, weight)| (member, sign * weight)))
        };
        let (at_least, at_most) = (quorum(1.0, bound.ceil()), quorum(-1.0, -bound.floor()));
        let (greater, less) = (quorum(1.0, bound.floor() + 1.0), quorum(-1.0, 1.0 - bound.ceil()));
        let (needed, sides) = match comparison {
            Comparison::AtLeast => return Some(at_least),
            Comparison::AtMost => return Some(at_most),
            Comparison::Greater => return Some(greater),
            Comparison::Less => return Some(less),
            Comparison::Equal => (2.0, [(at_least, "at least"), (at_most, "at most")]),
            Comparison::NotEqual => (1.0, [(greater, "more"), (less, "fewer")]),
        };
        let sides = sides.map(|(quorum, side)| {
            let unit = self.push(format!("{} ({side})", text(self.theory, id)), id, None, quorum.sum);
            LinearInput::of(Signal::Unit(unit), false)
        });
        Some(Quorum::new(needed, sides.iter().map(|side| (side, 1.0))))
    }

    /// Whether each letter of a moving motif matches at its best placement.
    fn letters(&mut self, id: NumberId) -> Option<Vec<LinearInput>> {
        let (motif, encoding) = (self.theory.moving_motif(id)?, &mut self.result.encoding);
        // Backpropagation may find that another base belongs there, so each has a link.
        let links_all = self.samples.as_ref().is_some_and(|samples| samples.slope == Slope::Steep);
        let literal = |(letter, weights): (usize, [i8; 4])| {
            let signals = weights.into_iter().enumerate().filter_map(|(base, weight)| {
                let feature = encoding.add_dense(DenseFeature::MotifBase { motif: id, letter, base, weight });
                (weight > 0 || links_all).then_some((Signal::Dense(feature), f32::from(weight > 0)))
            });
            LinearInput { constant: 0.0, signals: signals.collect(), tests_input: true }
        };
        let literals = || Aligner::written_weights(motif).into_iter().enumerate().map(literal).collect();
        Some(self.motifs.entry(motif).or_insert_with(literals).clone())
    }

    fn threshold(&mut self, id: ConditionId) -> LinearInput {
        let samples = self.samples.as_ref().filter(|_| !self.plan[id].fixed);
        let Some((samples, soft)) =
            samples.and_then(|samples| Some((samples, samples.soften(self.theory, self.algebra, id)?)))
        else {
            return self.step(id);
        };
        let mut sum = LinearInput { constant: soft.bias, ..LinearInput::default() };
        for (term, weight) in soft.weights {
            if let Term::Member(member) = term {
                sum.add(&self.literals[member.index()], weight);
            } else if let Some(quantity) = threshold::quantity(term) {
                let new_score =
                    || self.result.encoding.add_dense(DenseFeature::ZScore(quantity, samples.scale(quantity)));
                sum.signals.push((Signal::Dense(*self.scores.entry(quantity).or_insert_with(new_score)), weight));
            }
        }
        let log_gain = samples.slope.gain().ln();
        let index = self.push(text(self.theory, id), id, Some(id), sum);
        let unit = &mut self.result.graph.units[index];
        (unit.role, unit.log_gain) = (Role::Threshold, log_gain);
        LinearInput::of(Signal::Unit(index), true)
    }

    fn step(&mut self, id: ConditionId) -> LinearInput {
        let (measured, tests_input) = match self.theory[id] {
            Condition::Not(inner) => return self.step(inner).negated(),
            Condition::Predicate(predicate) => (self.theory[predicate].definition, false),
            _ => (id, !self.plan[id].settled),
        };
        let new_step = || self.result.encoding.add_dense(DenseFeature::Step(measured));
        LinearInput::of(Signal::Dense(*self.steps.entry(measured).or_insert_with(new_step)), tests_input)
    }

    /// The unit of a rule, of a predicate with several rules, or of a bracket within a rule.
    fn unit_of(&mut self, id: ConditionId, quorum: Quorum) -> usize {
        let is_definition = matches!(&self.theory[id], Condition::Any(members, _)
            if members.iter().any(|member| self.plan[*member].rule.is_some()));
        let name = match self.plan[id].rule {
            Some(rule) => rule_name(self.theory, rule),
            None if is_definition => rules_name(self.theory, id),
            None => text(self.theory, id),
        };
        self.push(name, id, Some(id), quorum.sum)
    }

    fn push(&mut self, name: String, source: ConditionId, condition: Option<ConditionId>, sum: LinearInput) -> usize {
        let Use { rule, fixed, .. } = self.plan[source];
        let span = rule.map_or(self.theory.span(Node::Condition(source)), |rule| self.theory[rule].span);
        let role = match (fixed, sum.tests_input) {
            (true, _) => Role::Fixed,
            (false, true) => Role::Open,
            (false, false) => Role::Inner,
        };
        self.push_unit(Unit::new(name, Some(self.theory.source().line(span)), role), condition, sum)
    }

    fn push_unit(&mut self, mut unit: Unit, condition: Option<ConditionId>, sum: LinearInput) -> usize {
        unit.bias = sum.constant;
        unit.links = sum.signals.into_iter().map(|(from, weight)| Link { from, weight, added: false }).collect();
        unit.merge_links();
        self.result.conditions.push(condition);
        self.result.omegas.push(1.0);
        self.result.graph.push(unit)
    }

    /// A unit for each class, which earlier classes inhibit. The default's is on when no other is.
    fn add_outputs(&mut self, classes: &[(Code, Vec<RuleId>)]) {
        let (theory, schema) = (self.theory, self.theory.schema());
        let default = theory.decision().default.filter(|_| classes.len() > 1);
        let mut earlier: Vec<usize> = Vec::new();
        let mut outputs = vec![None; classes.len()];
        for (output, (class, rules)) in outputs.iter_mut().zip(classes) {
            if rules.is_empty() && default == Some(*class) {
                continue;
            }
            let choice = theory.decision().choices.iter().rfind(|choice| choice.class == *class);
            let only = if let [only] = rules[..] { Some(theory[only].body) } else { None };
            let (mut quorum, condition) = match theory.output_unless_excepted().or(only) {
                Some(body) => {
                    (self.quorum_or_literal(body).unwrap_or_else(|own| Quorum::new(1.0, [(&own, 1.0)])), Some(body))
                }
                None => {
                    let bodies = rules.iter().map(|&rule| (&self.literals[theory[rule].body.index()], 1.0));
                    (Quorum::new(1.0, bodies), choice.map(|choice| choice.condition))
                }
            };
            if quorum.excess > 0.0 {
                quorum.sum.signals.extend(earlier.iter().map(|&unit| (Signal::Unit(unit), -quorum.excess)));
            }
            let rests_on_units = quorum.sum.signals.iter().any(|(signal, _)| matches!(signal, Signal::Unit(_)));
            let role = if quorum.sum.tests_input || !rests_on_units { Role::Open } else { Role::Inner };
            let span = rules.first().map_or(schema.output.span, |&rule| theory[rule].span);
            let unit = self.push_unit(
                Unit::new(class_name(theory, *class), Some(theory.source().line(span)), role),
                condition,
                quorum.sum,
            );
            earlier.extend((!rules.is_empty()).then_some(unit));
            *output = Some(unit);
        }
        if let Some(class) = default {
            let own = outputs[usize::from(class)];
            let signals = earlier.iter().map(|&unit| (Signal::Unit(unit), if own == Some(unit) { 1.0 } else { -1.0 }));
            let sum = LinearInput { constant: 0.5, signals: signals.collect(), tests_input: false };
            let unit = Unit::new(
                format!("{} by default", class_name(theory, class)),
                Some(theory.source().line(schema.output.span)),
                Role::Inner,
            );
            outputs[usize::from(class)] = Some(self.push_unit(unit, None, sum));
        }
        self.result.graph.outputs = outputs.into_iter().flatten().collect();
    }

    /// A unit for each branch of a decision list, and one for each class above those. Only the earlier branches of other
    /// classes inhibit a branch, so no condition both helps and hinders one class.
    fn add_list_outputs(&mut self, classes: &[(Code, Vec<RuleId>)]) {
        let (theory, decision) = (self.theory, self.theory.decision());
        let (mut failed, mut ways) = (Vec::<(Code, LinearInput)>::new(), vec![Vec::new(); classes.len()]);
        let branches = decision.list.iter().map(|&id| (theory[id].head, Some(id)));
        for (head, branch) in branches.chain(decision.default.map(|class| (Head::Class(class), None))) {
            let Head::Class(class) = head else { continue };
            let own = branch.map(|id| self.literals[theory[id].body.index()].clone());
            let rivals = failed.iter().filter(|earlier| earlier.0 != class).map(|earlier| &earlier.1);
            let antecedents = rivals.chain(&own).map(|antecedent| (antecedent, 1.0));
            let sum = Quorum::new(antecedents.clone().count() as f64, antecedents).sum;
            let name = branch.map_or(class_name(theory, class) + " by default", |id| rule_name(theory, id) + " first");
            let line = theory.source().line(branch.map_or(theory.schema().output.span, |id| theory[id].span));
            let unit = self.push_unit(Unit::new(name, Some(line), Role::Inner), None, sum);
            ways[usize::from(class)].push(LinearInput::of(Signal::Unit(unit), false));
            failed.extend(own.map(|own| (class, own.negated())));
        }
        for ((class, _), ways) in classes.iter().zip(ways) {
            let (line, role) = (
                theory.source().line(theory.schema().output.span),
                if ways.is_empty() { Role::Open } else { Role::Inner },
            );
            let sum = Quorum::new(1.0, ways.iter().map(|way| (way, 1.0))).sum;
            let unit = self.push_unit(Unit::new(class_name(theory, *class), Some(line), role), None, sum);
            self.result.graph.outputs.push(unit);
        }
    }

    /// The policy keeps each veto and fixed rule for the output whatever the weights say. A link from each to its class
    /// lets training find how often that class is right there.
    fn link_guarantees(&mut self) {
        let theory = self.theory;
        for (_, rule) in theory.rules().filter(|(_, rule)| rule.fixed && theory.is_output(rule.head)) {
            let (output, weight) = match rule.head {
                Head::Class(class) => (usize::from(class), 1.0),
                Head::Predicate(_) => (0, 1.0),
                Head::Exception(_) | Head::Veto => (0, -1.0),
            };
            let LinearInput { constant, signals, .. } = self.step(rule.body);
            let unit = &mut self.result.graph.units[self.result.graph.outputs[output]];
            unit.bias += weight * constant;
            unit.links.extend(signals.iter().map(|&(from, own)| Link { from, weight: weight * own, added: false }));
        }
        let Graph { units, outputs } = &mut self.result.graph;
        outputs.iter().for_each(|&output| units[output].merge_links());
    }
}
