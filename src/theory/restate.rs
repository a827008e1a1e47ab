//! Prints a theory's rules for use in another theory, which may name its columns and declare their types differently.

use std::sync::Arc;

use std::collections::HashSet;

use super::{
    Arithmetic, Comparison, Condition, ConditionId, Conjunction, Disjunction, Formula, FormulaId, Goal, Node, Number,
    NumberId, Rejected, Rule, Theory,
};
use crate::theory::diagnostic::{Edit, Span};
use crate::theory::schema::{Code, Field, InputId, Kind, Schema};
use crate::theory::syntax::{self, ast::StatementKind};

impl Theory {
    /// The same text, with `goal` statements for this goal in place of its own.
    pub(crate) fn with_goal(self, goal: &Goal) -> Result<Theory, Rejected> {
        if self.goal == *goal {
            return Ok(self);
        }
        let (source, line_break) = (self.source(), self.source().line_break());
        let statements = syntax::parse(source).0.statements;
        let old = statements.iter().filter(|statement| matches!(statement.kind, StatementKind::Goal(_)));
        let removals: Vec<Edit> = old.map(|statement| Edit::new(statement.span, "")).collect();
        let kept = Edit::apply(source.text(), &removals);
        let goals = super::print::goals(goal, &self.schema).join(line_break);
        Theory::parse(source.name(), [kept.trim_end(), "", &goals, ""].join(line_break))
    }

    /// The `let`s and the rules that are among these nodes. `guards` gives antecedents to add to a rule.
    pub(crate) fn print_statements(&self, nodes: &HashSet<Node>, guards: impl Fn(&Rule) -> Vec<String>) -> Vec<String> {
        let formulas = self.formulas.iter().filter(|formula| nodes.contains(&Node::Number(formula.definition)));
        let rules =
            self.rules().filter(|(_, rule)| nodes.contains(&Node::Condition(rule.body))).filter_map(|(id, rule)| {
                let guards = guards(rule);
                if guards.is_empty() {
                    return self.print_statement(id);
                }
                let body = self.print(rule.body);
                let body = if matches!(self[rule.body], Condition::Any(..)) { format!("({body})") } else { body };
                Some(self.print_rule_with(rule, &format!("{body} and {}", guards.join(" and "))))
            });
        formulas.map(|formula| self.print_formula(formula)).chain(rules).collect()
    }
}

/// A theory with other names. It can only be printed, for the checker to read again.
pub(crate) struct Restated(Theory);

impl Restated {
    /// `fields` gives the other theory's declaration of each input, and `keeps_order` whether that ranks an ordered
    /// category's values as this theory does. The predicates and `let`s under `roots` get names that are not `taken`.
    pub fn new(
        theory: &Theory,
        roots: &[ConditionId],
        target: &Schema,
        fields: impl Fn(InputId) -> (Field, bool),
        taken: &mut HashSet<String>,
    ) -> Restated {
        let used = theory.nodes_under(roots.iter().copied());
        let mut fresh = |stem: &str| super::print::fresh_name(stem, taken);
        let mut new = theory.clone();
        Arc::make_mut(&mut new.schema).output.name.clone_from(&target.output.name);
        new.input_names = target.inputs.iter().map(|field| field.name.clone()).collect();
        for predicate in &mut new.predicates {
            if predicate.name == theory.schema.output.name {
                predicate.name.clone_from(&target.output.name);
            } else if used.contains(&Node::Condition(predicate.definition)) {
                predicate.name = fresh(&predicate.name);
            }
        }
        for formula in new.formulas.iter_mut().filter(|formula| used.contains(&Node::Number(formula.definition))) {
            formula.name = fresh(&formula.name);
        }
        let mut restated = Restated(new);
        let read: HashSet<InputId> = used.iter().flat_map(|&node| theory.inputs_read(node)).collect();
        for (input, declared) in theory.schema.inputs_by_id().filter(|(input, _)| read.contains(input)) {
            let (field, keeps_order) = fields(input);
            let codes = declared.kind.missing_codes();
            if codes.iter().any(|code| !field.kind.missing_codes().contains(code)) {
                restated.spell_out_missing_codes(input, codes, fresh(&format!("known_{}", field.name)));
            } else if declared.kind.category().is_some_and(|category| category.ordered) && !keeps_order {
                restated.spell_out_order(input);
            }
            Arc::make_mut(&mut restated.0.schema).inputs[input.index()].name = field.name;
        }
        restated
    }

    pub fn condition(&self, condition: ConditionId) -> String {
        self.0.print(condition)
    }

    /// The `let`s and the rules that `roots` rest on, as [`Theory::print_statements`] gives them.
    pub fn statements(&self, roots: &[ConditionId], guards: impl Fn(&Rule) -> Vec<String>) -> Vec<String> {
        self.0.print_statements(&self.0.nodes_under(roots.iter().copied()), guards)
    }

    /// Reads a number through a `let` that is unknown at these codes: it divides by 0 there, and by 1 elsewhere.
    fn spell_out_missing_codes(&mut self, input: InputId, codes: &[f64], name: String) {
        let (conditions, numbers) = (self.0.conditions.len(), self.0.numbers.len());
        let value = self.add_number(Number::Input(input));
        let is_code = codes.iter().map(|&code| {
            let right = self.add_number(Number::Constant(code));
            self.add_condition(Condition::Compare { left: value, comparison: Comparison::Equal, right })
        });
        let is_code = Condition::Any(is_code.collect(), Disjunction::Numbers(value));
        let is_code = self.add_condition(is_code);
        let is_value = self.add_condition(Condition::Not(is_code));
        let divisor = self.add_number(Number::Count(vec![is_value], None));
        let definition = self.add_number(Number::Chain { first: value, rest: vec![(Arithmetic::Divide, divisor)] });
        let known = Number::Formula(FormulaId(self.0.formulas.len() as u32));
        self.0.formulas.push(Formula { name, span: Span::default(), definition, fixed: false });
        let uses = self.0.numbers[..numbers].iter_mut().filter(|number| **number == Number::Input(input));
        uses.for_each(|number| number.clone_from(&known));
        let is_empty = self.add_condition(Condition::Missing(input));
        let tests = self.0.conditions[..conditions].iter_mut().filter(|it| **it == Condition::Missing(input));
        tests.for_each(|test| *test = Condition::Any(vec![is_empty, is_code], Disjunction::Or));
    }

    /// Lists the values that pass each comparison of an ordered category.
    fn spell_out_order(&mut self, input: InputId) {
        if let Kind::Category(category) = &mut Arc::make_mut(&mut self.0.schema).inputs[input.index()].kind {
            category.ordered = false;
        }
        for index in 0..self.0.conditions.len() {
            self.0.conditions[index] = match self.0.conditions[index].clone() {
                Condition::OneOf { input: tested, values } if tested == input && values.is_empty() => {
                    Condition::Any(vec![], Disjunction::Or)
                }
                Condition::CompareCategories { left, comparison, right, as_left } if [left, right].contains(&input) => {
                    let ways = (0..).zip(&as_left).filter_map(|(code, &rank)| {
                        let passes = (0..as_left.len() as Code).filter(|&value| comparison.holds(value, rank));
                        let values = Some(passes.collect::<Vec<_>>()).filter(|values| !values.is_empty())?;
                        let tests = [(left, values), (right, vec![code])];
                        let tests = tests.map(|(input, values)| self.add_condition(Condition::OneOf { input, values }));
                        Some(self.add_condition(Condition::All(tests.into(), Conjunction::And)))
                    });
                    Condition::Any(ways.collect(), Disjunction::Or)
                }
                _ => continue,
            };
        }
    }

    fn add_condition(&mut self, condition: Condition) -> ConditionId {
        self.0.add_condition(condition, Span::default())
    }

    fn add_number(&mut self, number: Number) -> NumberId {
        self.0.add_number(number, Span::default())
    }
}
