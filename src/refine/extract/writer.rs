//! Writes a pruned network as a theory: each unit a rule that counts its antecedents, in groups of equal weight.

use std::collections::{BTreeMap, HashSet};

use super::pruning::{UnitSum, UnitTerm};
use crate::model::network::{DenseFeature, Network, Quantity, Signal, SparseFeature};
use crate::model::rounded;
use crate::refine::rewrite::{linear_sum, motif, wrapped};
use crate::table::Table;
use crate::theory::print::{self, fresh_name, name, number};
use crate::theory::schema::{Bases, Code, InputId, Kind};
use crate::theory::{Condition, Head, Node, Number, Theory};

/// The largest whole weight in a rule.
const HEAVIEST: f64 = 8.0;
/// The longest run of gaps inside one motif.
const LONGEST_GAP: usize = 6;

/// The text of the rules that are read off one network.
pub(super) struct RuleWriter<'a> {
    network: &'a Network,
    table: &'a Table,
    /// For each unit, a name that nothing else has.
    names: Vec<String>,
}

impl<'a> RuleWriter<'a> {
    pub fn new(network: &'a Network, table: &'a Table) -> RuleWriter<'a> {
        let (theory, graph) = (network.theory(), network.graph());
        let kept = kept_nodes(theory, network.encoding().dense().iter().copied());
        let predicates = theory.predicates().filter(|(_, it)| kept.contains(&Node::Condition(it.definition)));
        let fields = theory.schema().inputs.iter().chain([&theory.schema().output]).map(|field| field.name.clone());
        let formulas = theory.formulas().map(|(_, formula)| formula.name.clone());
        let mut taken: HashSet<String> = fields.chain(formulas).chain(predicates.map(|it| it.1.name.clone())).collect();
        let names = graph.units.iter().enumerate().map(|(index, unit)| {
            let words = unit.name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
            let suffix = graph.outputs.contains(&index).then_some("score");
            let stem = words.chain(suffix).collect::<Vec<_>>().join("_");
            name(&fresh_name(&stem, &mut taken))
        });
        RuleWriter { network, table, names: names.collect() }
    }

    /// `reference` is the class that the outputs are measured against, which becomes the default.
    pub fn text(&self, sums: &[Option<UnitSum>], reference: usize) -> String {
        let (theory, outputs) = (self.network.theory(), &self.network.graph().outputs);
        let schema = theory.schema();
        let mut text = print::declarations_with_default(schema, Some(reference as Code));
        let head = |class: usize| match schema.output.kind {
            Kind::Bool => name(&schema.output.name),
            _ => theory.print_head(Head::Class(class as _)),
        };
        text += "\n# Read off a trained network, by rounding its strongest weights into groups that are counted.\n";
        let sum_of = |unit: usize| sums[unit].clone().unwrap_or_default();
        let rivals: Vec<_> = outputs.iter().copied().enumerate().filter(|rival| rival.0 != reference).collect();
        if let [only] = outputs[..] {
            // The one output stands for the second class.
            let sum = sum_of(only).times(if reference == 0 { 1.0 } else { -1.0 });
            text += &format!("{} if {}.\n", head(1 - reference), self.condition(&sum));
        } else if let [(class, unit)] = rivals[..] {
            text += &format!("{} if {}.\n", head(class), self.condition(&sum_of(unit)));
        } else {
            let step = step(rivals.iter().flat_map(|rival| sum_of(rival.1).terms), self.network);
            for (index, &(class, unit)) in rivals.iter().enumerate() {
                let score = &self.names[unit];
                let later = rivals[index + 1..].iter().map(|rival| format!(" and {score} >= {}", self.names[rival.1]));
                text += &format!("{} if {score} > 0{}.\n", head(class), later.collect::<String>());
            }
            for &(_, unit) in &rivals {
                let (terms, bias) = self.terms(&sum_of(unit), step);
                let (sign, bias) = (if bias < 0.0 { '-' } else { '+' }, number((bias.abs() * 2.0).round() / 2.0));
                text += &format!("\nlet {} = {terms} {sign} {bias}.\n", self.names[unit]);
            }
        }
        for (unit, sum) in sums.iter().enumerate().rev().filter(|(unit, _)| !outputs.contains(unit)) {
            text.extend(sum.as_ref().map(|sum| format!("\n{} if {}.\n", self.names[unit], self.condition(sum))));
        }
        wrapped(&(text + &self.kept_statements(sums)), "")
    }

    /// The guarantees, and the rules and `let`s that the network evaluates as they were written.
    fn kept_statements(&self, sums: &[Option<UnitSum>]) -> String {
        let theory = self.network.theory();
        let features =
            sums.iter().flatten().flat_map(|sum| &sum.terms).filter_map(|it| dense_feature_of(it, self.network));
        let statements = theory.print_statements(&kept_nodes(theory, features), |_| Vec::new());
        let statements: String = statements.into_iter().map(|statement| statement + "\n").collect();
        if statements.is_empty() { statements } else { format!("\n# As they were written.\n{statements}") }
    }

    fn condition(&self, sum: &UnitSum) -> String {
        let step = step(sum.terms.iter().copied(), self.network);
        let (terms, bias) = self.terms(sum, step);
        if sum.terms.iter().any(|term| scale_of(term, self.network).is_some()) {
            if sum.terms.iter().all(|term| term.weight < 0.0) {
                let (terms, bias) = self.terms(&sum.times(-1.0), step);
                return format!("{terms} < {}", number(rounded(-bias, 3)));
            }
            return format!("{terms} > {}", number(rounded(-bias, 3)));
        }
        let weights: Vec<f64> = sum.terms.iter().map(|term| (term.weight / step).round()).collect();
        let [least, most] = [f64::min, f64::max].map(|bound| weights.iter().map(|&it| bound(it, 0.0)).sum::<f64>());
        if least == most {
            return (bias > 0.0).to_string();
        }
        // A rule that always holds, or never does, would leave the rules below it nothing to be refitted to.
        let needed = ((-bias).floor() + 1.0).max(least + 1.0).min(most);
        let unit_name =
            |term: &UnitTerm| if let Signal::Unit(unit) = term.signal { Some(&*self.names[unit]) } else { None };
        match sum.terms.iter().map(unit_name).collect::<Option<Vec<_>>>() {
            Some(names) if weights.iter().all(|&weight| weight >= needed && weight > 0.0) => names.join(" or "),
            Some(names) if weights.iter().all(|&weight| weight > most - needed) => names.join(" and "),
            _ => format!("{terms} >= {}", number(needed)),
        }
    }

    /// A sum's terms in units of `step`, and the bias that goes with them.
    fn terms(&self, sum: &UnitSum, step: f64) -> (String, f64) {
        let (mut bias, mut parts, mut groups) = (sum.bias / step, Vec::new(), BTreeMap::<i64, Vec<Signal>>::new());
        for term in &sum.terms {
            let weight = term.weight / step;
            if let Some(DenseFeature::ZScore(quantity, scale)) = dense_feature_of(term, self.network) {
                let (factor, text) = (rounded(weight / scale.deviation, 2), self.network.describe(term.signal));
                bias -= factor * scale.mean;
                let text = match quantity {
                    Quantity::Derived(it) if self.network.theory().is_date(it) => format!("days(1970-01-01, {text})"),
                    Quantity::Derived(_) => format!("({text})"),
                    Quantity::Input(_) => text,
                };
                parts.push((factor, text));
            } else {
                bias += (weight - weight.round()) * term.mean;
                groups.entry(-weight.round() as i64).or_default().push(term.signal);
            }
        }
        for (weight, signals) in groups.into_iter().filter(|group| group.0 != 0) {
            parts.extend(self.counts(&signals).into_iter().map(|count| (-weight as f64, count)));
        }
        parts.sort_by_key(|part| part.0 < 0.0);
        (linear_sum(parts, true), bias)
    }

    /// Numbers that add up to how many of these signals are on: motifs for bases, and one count for the rest.
    fn counts(&self, signals: &[Signal]) -> Vec<String> {
        let schema = self.network.theory().schema();
        let (mut letters, mut members) = (BTreeMap::<(InputId, usize), u8>::new(), Vec::new());
        for &signal in signals {
            match signal {
                Signal::Unit(unit) => members.push(self.names[unit].clone()),
                Signal::Dense(_) => members.push(self.network.describe(signal)),
                Signal::Sparse(index) => match self.network.encoding().indicators()[index] {
                    SparseFeature::Base { input, offset, base } => {
                        *letters.entry((input, offset)).or_default() |= 1 << base
                    }
                    indicator => members.push(self.indicator(indicator)),
                },
            }
        }
        let letters: Vec<_> = letters.into_iter().collect();
        let runs = letters.chunk_by(|(one, _), (next, _)| one.0 == next.0 && next.1 - one.1 <= LONGEST_GAP + 1);
        let motifs = runs.map(|run| {
            let letters = Vec::from_iter(run.iter().map(|&((_, offset), bases)| (offset, Bases(bases))));
            format!("matches({})", motif(schema.input(run[0].0.0), &letters).join(", "))
        });
        (!members.is_empty()).then(|| format!("count({})", members.join(", "))).into_iter().chain(motifs).collect()
    }

    /// An indicator is off where its input is missing, so its condition must be false there and not unknown.
    fn indicator(&self, indicator: SparseFeature) -> String {
        let schema = self.network.theory().schema();
        let (SparseFeature::Value(input, _) | SparseFeature::Between(input, ..)) = indicator else {
            return indicator.describe(schema);
        };
        let field = schema.input(input);
        let condition = match (indicator, &field.kind) {
            (SparseFeature::Value(_, code), Kind::Category(category)) => match category.values.get(usize::from(code)) {
                Some(_) => format!("{} = {}", name(&field.name), self.network.theory().compared_value(field, code)),
                None if category.values.is_empty() => format!("not missing({})", name(&field.name)),
                None => {
                    let listed: Vec<_> = category.values.iter().map(|value| value.literal(&value.name)).collect();
                    format!("{} not in {{{}}}", name(&field.name), listed.join(", "))
                }
            },
            _ => indicator.describe(schema),
        };
        let is_ever_missing = (0..self.table.rows()).any(|row| self.table.column(input).is_missing(row));
        if is_ever_missing { format!("not missing({}) and {condition}", name(&field.name)) } else { condition }
    }
}

impl UnitSum {
    fn times(&self, factor: f64) -> UnitSum {
        let terms = self.terms.iter().map(|&term| UnitTerm { weight: factor * term.weight, ..term });
        UnitSum { bias: factor * self.bias, terms: terms.collect() }
    }
}

fn dense_feature_of(term: &UnitTerm, network: &Network) -> Option<DenseFeature> {
    if let Signal::Dense(index) = term.signal { Some(network.encoding().dense()[index]) } else { None }
}

/// The standard deviation of a term's number, unless it is a term that is counted.
fn scale_of(term: &UnitTerm, network: &Network) -> Option<f64> {
    if let DenseFeature::ZScore(_, scale) = dense_feature_of(term, network)? { Some(scale.deviation) } else { None }
}

/// The weight that is written as 1: about the lightest that is counted, unless the heaviest would then be too heavy.
/// With nothing to count, it is the smallest factor of a number.
fn step(terms: impl Iterator<Item = UnitTerm>, network: &Network) -> f64 {
    let (numbers, counted): (Vec<_>, Vec<_>) = terms.partition(|term| scale_of(term, network).is_some());
    let weights = counted.iter().map(|term| term.weight.abs());
    let factors = numbers.iter().filter_map(|term| Some(term.weight.abs() / scale_of(term, network)?));
    let lightest = weights.clone().reduce(f64::min).or(factors.reduce(f64::min)).unwrap_or(1.0);
    weights.fold(lightest, |step, weight| step.max(weight / HEAVIEST))
}

/// All that the guarantees and these features use.
fn kept_nodes(theory: &Theory, features: impl Iterator<Item = DenseFeature>) -> HashSet<Node> {
    let guarantees = theory.decision().guarantees.iter().map(|choice| Node::Condition(choice.condition));
    let used = features.filter_map(|feature| match feature {
        DenseFeature::Step(condition) => Some(Node::Condition(condition)),
        DenseFeature::ZScore(Quantity::Derived(number), _) => Some(Node::Number(number)),
        _ => None,
    });
    theory.nodes_under(guarantees.chain(used))
}

/// How many antecedents a theory has: its tests of inputs, its uses of predicates, and its comparisons without a count.
pub(super) fn antecedents(theory: &Theory) -> usize {
    let is_in_test = |node: Node| theory.tests().iter().any(|test| test.span.encloses(theory.span(node)));
    let counts = theory.numbers().filter(|(_, number)| matches!(number, Number::Count(..)));
    let mut counts: Vec<_> = counts.map(|(id, _)| theory.span(id).start).collect();
    counts.sort_unstable();
    let is_antecedent = |node: Node, condition: &Condition| match condition {
        Condition::All(..) | Condition::Any(..) | Condition::Not(_) => false,
        Condition::Compare { .. } => {
            let span = theory.span(node);
            counts.get(counts.partition_point(|&start| start < span.start)).is_none_or(|&start| start >= span.end)
        }
        _ => true,
    };
    let conditions = theory.conditions().map(|(id, condition)| (Node::Condition(id), condition));
    let motifs = theory.moving_motifs().filter(|&(id, _)| !is_in_test(id.into()));
    let letters: usize = motifs.map(|(_, motif)| motif.tested().count() - 1).sum();
    letters + conditions.filter(|&(node, condition)| is_antecedent(node, condition) && !is_in_test(node)).count()
}
