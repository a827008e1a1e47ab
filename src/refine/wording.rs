//! The source text of the conditions that moves add or rewrite. All others keep the text that their author gave them.

use super::draft::Draft;
use super::node::{Form, Logic, NodeId, Test};
use super::text::without_first_sign;
use super::threshold::{Sides, Threshold};
use crate::schema::{Bases, Code, InputId, Kind, Schema, Value};
use crate::syntax::quoting::{name, number, string};
use crate::theory::{Comparison, print};

/// A category's value, in quotes if a bare word could be taken for an input.
pub(super) fn compared_value(schema: &Schema, value: &Value) -> String {
    let name = &value.name;
    if schema.inputs.iter().any(|input| input.name == *name) { string(name) } else { value.literal(name) }
}

impl Draft<'_> {
    /// An added condition or a simple written one, in brackets if it is a disjunction and stands `within_and`.
    pub fn wording(&self, id: NodeId, within_and: bool) -> String {
        let node = &self.nodes[id];
        let (Some(gate), Form::Added) = (node.gate(), node.form) else { return self.simple_wording(id, node.negated) };
        let members = gate.members.iter().copied();
        let list = |words: &dyn Fn(NodeId) -> String, joint| members.clone().map(words).collect::<Vec<_>>().join(joint);
        let is_denial = |member: NodeId| {
            let node = &self.nodes[member];
            node.negated && node.form != Form::Added && !self.simple_wording(member, false).starts_with("not ")
        };
        match gate.members[..] {
            [only] => self.wording(only, within_and),
            _ if !gate.any => list(&|member| self.wording(member, true), " and "),
            _ if !within_and => list(&|member| self.wording(member, false), " or "),
            // An exception reads best as one, unless that would need more `not`s than it saves.
            _ if members.clone().all(is_denial) => {
                format!("not ({})", list(&|member| self.simple_wording(member, false), " and "))
            }
            _ => format!("({})", list(&|member| self.wording(member, false), " or ")),
        }
    }

    fn simple_wording(&self, id: NodeId, negated: bool) -> String {
        let not = if negated { "not " } else { "" };
        match (&self.nodes[id].logic, self.nodes[id].form) {
            (_, Form::Name(predicate)) => format!("{not}{}", name(&self.outline.theory[predicate].name)),
            (Logic::Test(Test::Missing(input)), _) => format!("{not}missing({})", self.input_name(*input)),
            (Logic::Test(Test::Values { input, values }), _) => self.values_wording(*input, values, negated),
            (&Logic::Test(Test::Letter { input, offset, allowed }), _) => {
                let operator = if negated { "!=" } else { "=" };
                format!("{} {operator} \"{}\"", self.position(input, offset), allowed.letter())
            }
            (Logic::Threshold(threshold), _) => {
                let comparison = if negated { threshold.comparison.negated() } else { threshold.comparison };
                let column = match threshold.sides {
                    Sides::Formula(formula, _) => name(&self.outline.theory[formula].name),
                    _ => threshold.column().map(|input| self.input_name(input)).unwrap_or_default(),
                };
                format!("{column} {} {}", comparison.symbol(), without_first_sign(&self.added_terms(threshold)))
            }
            (Logic::Gate(_) | Logic::Given, _) => unreachable!("no move rewrites these"),
        }
    }

    /// A threshold's slope and offset, each after its sign.
    pub fn added_terms(&self, threshold: &Threshold) -> String {
        let sign = |value: f64| if value < 0.0 { " - " } else { " + " };
        let mut terms = String::new();
        if let Some((slope, partner)) = threshold.tilt {
            let factor = if slope.abs() == 1.0 { String::new() } else { number(slope.abs()) + " * " };
            terms = format!("{}{factor}{}", sign(slope), self.input_name(partner));
        }
        if threshold.offset != 0.0 {
            terms = format!("{terms}{}{}", sign(threshold.offset), number(threshold.offset.abs()));
        }
        terms
    }

    fn values_wording(&self, input: InputId, values: &[Code], negated: bool) -> String {
        let (schema, subject) = (self.outline.theory.schema(), self.input_name(input));
        let Kind::Category(category) = &schema.input(input).kind else {
            return if (values == [1]) != negated { subject } else { format!("not {subject}") };
        };
        let total = category.values.len();
        let others: Vec<Code> = (0..total as Code).filter(|code| values.binary_search(code).is_err()).collect();
        let is_shorter = (others.len(), !negated) < (values.len(), negated);
        let can_turn = !category.open && !others.is_empty() && is_shorter || values.is_empty();
        let (values, negated) = if can_turn { (&others[..], !negated) } else { (values, negated) };
        let word = |code: Code| compared_value(schema, &category.values[usize::from(code)]);
        let (comparison, code) = match *values {
            [only] => (Comparison::Equal, only),
            [.., last] if category.ordered && usize::from(last) + 1 == values.len() => (Comparison::AtMost, last),
            [first, ..] if category.ordered && usize::from(first) + values.len() == total => {
                (Comparison::AtLeast, first)
            }
            _ => {
                let list: Vec<_> = values.iter().copied().map(word).collect();
                return format!("{subject} {}in {{{}}}", if negated { "not " } else { "" }, list.join(", "));
            }
        };
        format!("{subject} {} {}", if negated { comparison.negated() } else { comparison }.symbol(), word(code))
    }

    /// A motif with its dropped letters as gaps, and as a count if it is loosened.
    pub fn motif_wording(&self, id: NodeId, slack: usize) -> String {
        let (mut start, mut motif, mut count) = (None, String::new(), 0);
        for letter in self.live(id) {
            if let Logic::Test(Test::Letter { input, offset, allowed }) = self.nodes[letter].logic {
                let gap = offset - start.get_or_insert((input, offset)).1 - motif.len();
                motif.extend(std::iter::repeat_n(Bases::ANY.letter().to_ascii_lowercase(), gap));
                motif.push(allowed.letter());
                count += 1;
            }
        }
        let start = start.map(|(input, offset)| self.position(input, offset)).unwrap_or_default();
        match slack {
            0 => format!("{start} = \"{motif}\""),
            _ => format!("matches({start}, \"{motif}\") >= {}", count - slack),
        }
    }

    pub fn class_name(&self, class: Code) -> String {
        print::listed(&self.outline.theory.schema().output.kind, class)
    }

    fn input_name(&self, input: InputId) -> String {
        name(&self.outline.theory.schema().input(input).name)
    }

    fn position(&self, input: InputId, offset: usize) -> String {
        let Kind::Dna(positions) = self.outline.theory.schema().input(input).kind else {
            unreachable!("only a sequence has letters")
        };
        format!("{}[{}]", self.input_name(input), positions.position(offset))
    }
}
