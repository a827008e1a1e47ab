//! The one printer: any part of the IR as source that means the same, with no more brackets than it needs.

use std::collections::HashSet;
use std::fmt;

use super::goal::{ClassShare, Goal, GoalKind};
use super::{
    Arithmetic, Block, Cell, Comparison, Condition, ConditionId, Conjunction, Disjunction, Function, Head, Motif,
    MovingMotif, Node, Number, NumberId, Rule, RuleId, Test, Theory,
};
use crate::theory::schema::{Bases, Code, Field, InputId, Kind, Placement, Schema, Value, fold_value};
use crate::theory::syntax::ast::Constraint;
use crate::theory::syntax::quoting::{backticked, string};
pub use crate::theory::syntax::quoting::{date, name, number, value};

/// How tightly a printed form holds together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Binding {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Power,
    Atom,
}

type Printed = (Binding, String);

fn bound((binding, text): Printed, needed: Binding) -> String {
    if binding < needed { format!("({text})") } else { text }
}

fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().collect::<Vec<_>>().join(separator)
}

/// A type, as a declaration writes it.
pub fn kind(kind: &Kind) -> String {
    match kind {
        Kind::Number { missing } if missing.is_empty() => "number".to_owned(),
        Kind::Number { missing } => format!("number missing {{{}}}", joined(missing.iter().copied().map(number), ", ")),
        Kind::Bool => "bool".to_owned(),
        Kind::Text => "text".to_owned(),
        Kind::Date { order, missing } => {
            let order = order.map(|order| format!(" {}", order.word())).unwrap_or_default();
            let marks = joined(missing.iter().copied().map(date), ", ");
            if marks.is_empty() { format!("date{order}") } else { format!("date{order} missing {{{marks}}}") }
        }
        Kind::Dna(positions) => format!("dna[{}..{}]", positions.first, positions.last),
        Kind::Category(category) => {
            let values =
                category.values.iter().map(|it| joined(it.all_spellings().map(|text| it.literal(text)), " or "));
            let values = joined(values.chain(category.open.then(|| "..".to_owned())), ", ");
            format!("{}{{{values}}}", if category.ordered { "ordered " } else { "" })
        }
    }
}

/// A column's type, with all the cells that mean no value.
pub fn declared_type(field: &Field) -> String {
    let (text, marks) = (kind(&field.kind), joined(field.missing.iter().map(|mark| mark.literal(&mark.name)), ", "));
    match field.kind.missing_codes() {
        _ if marks.is_empty() => text,
        [] => format!("{text} missing {{{marks}}}"),
        _ => format!("{}, {marks}}}", text.trim_end_matches('}')),
    }
}

/// The `input` and `output` statements of a schema, a line each.
pub fn declarations(schema: &Schema) -> String {
    declarations_with_default(schema, None)
}

pub(crate) fn declarations_with_default(schema: &Schema, default: Option<Code>) -> String {
    // A direction is that of the class that is not the default, so it needs there to be one.
    let default = default.or(schema.has_direction().then_some(0)).filter(|_| schema.output.kind != Kind::Bool);
    let (mut text, declared) = (String::new(), |input| constraints(input, default.unwrap_or(0)));
    let are_alike = |one: &Field, next: &Field| {
        (&one.kind, &one.missing, one.favours, one.protected)
            == (&next.kind, &next.missing, next.favours, next.protected)
    };
    for alike in schema.inputs.chunk_by(are_alike).flat_map(|alike| alike.chunks(8)) {
        let names = joined(alike.iter().map(|input| name(&input.name)), ", ");
        text += &format!("input {names}: {}{}.\n", declared_type(&alike[0]), declared(&alike[0]));
    }
    let output = &schema.output;
    let default = default.map(|class| format!(" default {}", listed(&output.kind, class)));
    text + &format!("output {}: {}{}.\n", name(&output.name), declared_type(output), default.unwrap_or_default())
}

/// The words that follow an input's type, each after a space, where this class is the default.
pub(crate) fn constraints(input: &Field, default: Code) -> String {
    let direction = |class| if class == default { Constraint::Decreasing } else { Constraint::Increasing };
    let constraints = input.favours.map(direction).into_iter().chain(input.protected.then_some(Constraint::Protected));
    constraints.flat_map(|constraint| [" ", constraint.word()]).collect()
}

/// The `goal` statements that say the same as a goal.
pub fn goals(goal: &Goal, schema: &Schema) -> Vec<String> {
    let statement = |kind: GoalKind, class: Code, amount: f64| {
        let class = listed(&schema.output.kind, class);
        format!("goal {} {class} {} {}.", kind.word(), kind.comparison().symbol(), number(amount))
    };
    // Equal costs ask for plain accuracy, which the lack of a goal does not.
    let are_equal = goal.costs.iter().all(|&cost| cost == 1.0);
    let costs = (0..).zip(&goal.costs).filter(|&(_, &cost)| are_equal || cost != 1.0);
    let costs = costs
        .map(|(class, cost)| statement(GoalKind::Cost, class, cost.clamp(*Goal::COSTS.start(), *Goal::COSTS.end())));
    let bounds = [(GoalKind::Recall, &goal.min_recall), (GoalKind::Rate, &goal.max_rate)].into_iter();
    let bounds = bounds.flat_map(|(kind, bounds)| {
        bounds.iter().map(move |&ClassShare { class, share }| statement(kind, class, share))
    });
    costs.chain(bounds).collect()
}

/// One of a bool's or a category's listed values, as it is declared.
pub fn listed(kind: &Kind, code: Code) -> String {
    match kind {
        Kind::Category(category) => {
            let value = &category.values[usize::from(code)];
            value.literal(&value.name)
        }
        Kind::Bool => (code != 0).to_string(),
        Kind::Number { .. } | Kind::Dna(_) | Kind::Date { .. } | Kind::Text => {
            unreachable!("only a bool or a category has codes")
        }
    }
}

fn because(rule: &Rule) -> String {
    rule.because.as_ref().map(|text| format!(" because {}", string(text))).unwrap_or_default()
}

impl Theory {
    /// A condition or a number. Predicates and `let`s stay names.
    pub fn print(&self, node: impl Into<Node>) -> String {
        match node.into() {
            Node::Condition(id) => self.condition_text(id).1,
            Node::Number(id) => self.number_text(id).1,
        }
    }

    /// A value of one of its numbers, as a literal.
    pub fn print_value(&self, id: NumberId, value: f64) -> String {
        if self.is_date(id) { date(value) } else { number(value) }
    }

    /// A rule's whole statement, on one line.
    pub fn print_rule(&self, id: RuleId) -> String {
        self.print_rule_with(&self[id], &self.print(self[id].body))
    }

    pub(super) fn print_rule_with(&self, rule: &Rule, body: &str) -> String {
        let fixed = if rule.fixed { "fixed " } else { "" };
        format!("{fixed}{} if {body}{}.", self.print_head(rule.head), because(rule))
    }

    /// A rule's statement. That of a decision list's first branch is the whole list, and its other branches have none.
    pub(super) fn print_statement(&self, id: RuleId) -> Option<String> {
        let (list, output) = (&self.decision.list, &self.schema.output);
        if !self.is_branch(id) {
            return Some(self.print_rule(id));
        }
        let last = &self[*list.last().filter(|_| list[0] == id)?];
        let branches = list.iter().map(|&branch| &self[branch]).filter_map(|rule| {
            let Head::Class(class) = rule.head else { return None };
            let opening =
                if self.is_else(rule) { String::new() } else { format!("if {} then ", self.print(rule.body)) };
            Some(opening + &listed(&output.kind, class) + &because(rule))
        });
        let default = self.decision.default.filter(|_| !self.is_else(last)).map(|class| listed(&output.kind, class));
        Some(format!("{} = {}.", name(&output.name), joined(branches.chain(default), " else ")))
    }

    pub(super) fn print_formula(&self, formula: &super::Formula) -> String {
        format!("let {} = {}.", name(&formula.name), self.print(formula.definition))
    }

    /// What a rule concludes: `p`, `y = a` or `not p`.
    pub fn print_head(&self, head: Head) -> String {
        let output = &self.schema.output;
        match head {
            Head::Predicate(predicate) => name(&self[predicate].name),
            Head::Class(class) => format!("{} = {}", name(&output.name), listed(&output.kind, class)),
            Head::Exception(predicate) => format!("not {}", name(&self[predicate].name)),
            Head::Veto => format!("not {}", name(&output.name)),
        }
    }

    pub(crate) fn input_name(&self, input: InputId) -> String {
        name(&self.schema.input(input).name)
    }

    fn condition_text(&self, id: ConditionId) -> Printed {
        if let Some(text) = self.equality_text(id, false) {
            return (Binding::Comparison, text);
        }
        let list = |members: &[ConditionId], needed, separator| {
            joined(members.iter().map(|&member| bound(self.condition_text(member), needed)), separator)
        };
        match &self[id] {
            _ if let Some(members) = self.coalesced(id) => {
                (Binding::Atom, format!("coalesce({})", list(&members, Binding::Or, ", ")))
            }
            Condition::All(members, _) | Condition::Any(members, _) if members.len() == 1 => {
                self.condition_text(members[0])
            }
            Condition::All(members, _) if members.is_empty() => (Binding::Atom, "true".to_owned()),
            Condition::Any(members, _) if members.is_empty() => (Binding::Atom, "false".to_owned()),
            Condition::All(links, Conjunction::Range) => (Binding::Comparison, self.chain_text(links)),
            Condition::All(members, _) => (Binding::And, list(members, Binding::Not, " and ")),
            Condition::Any(members, _) => (Binding::Or, list(members, Binding::And, " or ")),
            Condition::Not(inner) => match self.equality_text(*inner, true) {
                Some(text) => (Binding::Comparison, text),
                None => (Binding::Not, format!("not {}", bound(self.condition_text(*inner), Binding::Not))),
            },
            Condition::Predicate(predicate) => (Binding::Atom, name(&self[*predicate].name)),
            Condition::OneOf { input, values } => match self.range_text(*input, values) {
                Some(range) => (Binding::Comparison, range),
                None => (Binding::Atom, self.input_name(*input)),
            },
            Condition::CompareCategories { left, comparison, right, .. } => {
                let other = &self.schema.input(*right).name;
                let is_also_value = matches!(&self.schema.input(*left).kind, Kind::Category(category)
                    if category.values.iter().any(|it| it.name == *other || it.spellings.contains(other)));
                let other = if is_also_value { backticked(other) } else { name(other) };
                (Binding::Comparison, format!("{} {} {other}", self.input_name(*left), comparison.symbol()))
            }
            Condition::Compare { left, comparison, right } => {
                let [left, right] = [left, right].map(|&side| self.side_text(side));
                (Binding::Comparison, format!("{left} {} {right}", comparison.symbol()))
            }
            Condition::Text { input, placement, parts } => {
                let parts = joined(parts.iter().map(|part| string(part)), ", ");
                (Binding::Atom, format!("{}({}, {parts})", placement.function(), self.input_name(*input)))
            }
            Condition::Missing(input) => (Binding::Atom, format!("missing({})", self.input_name(*input))),
            Condition::Letter { .. } | Condition::Chosen(_) => unreachable!("these are equalities"),
        }
    }

    /// The conditions that are written with `=` or `in`, and negated with `!=` or `not in`.
    fn equality_text(&self, id: ConditionId, negated: bool) -> Option<String> {
        let (equals, within) = if negated { ("!=", "not in") } else { ("=", "in") };
        let motif = |motif, letters| Some(self.motif_text(motif, letters, &format!(" {equals} ")));
        match &self[id] {
            _ if let Some([count, _]) = self.whole_match(id) => {
                Some(self.print_motif(self.moving_motif(count)?).join(&format!(" {equals} ")))
            }
            letter @ Condition::Letter { .. } => motif(letter.motif()?, &[id]),
            Condition::All(letters, Conjunction::Motif(whole)) => motif(*whole, letters),
            Condition::Chosen(class) => {
                let output = &self.schema.output;
                Some(format!("{} {equals} {}", name(&output.name), listed(&output.kind, *class)))
            }
            Condition::OneOf { input, values } => {
                let field = self.schema.input(*input);
                match values[..] {
                    _ if field.kind == Kind::Bool => None,
                    [only] => Some(format!("{} {equals} {}", name(&field.name), self.compared_value(field, only))),
                    _ if self.range_text(*input, values).is_some() => None,
                    _ => {
                        let values = joined(values.iter().map(|&code| listed(&field.kind, code)), ", ");
                        Some(format!("{} {within} {{{values}}}", name(&field.name)))
                    }
                }
            }
            Condition::Text { input, placement: Placement::Whole, parts } => {
                let (subject, texts) = (self.input_name(*input), joined(parts.iter().map(|part| string(part)), ", "));
                Some(if parts.len() == 1 {
                    format!("{subject} {equals} {texts}")
                } else {
                    format!("{subject} {within} {{{texts}}}")
                })
            }
            Condition::Any(members, Disjunction::Numbers(subject)) if members.len() > 1 => {
                let members = self.comparisons(members).map(|(.., right)| self.number_text(right).1);
                Some(format!("{} {within} {{{}}}", self.side_text(*subject), joined(members, ", ")))
            }
            _ => None,
        }
    }

    /// A value on the right of a comparison, where a bare word that names an input would be ambiguous.
    pub(crate) fn compared_value(&self, field: &Field, code: Code) -> String {
        let Kind::Category(category) = &field.kind else { return listed(&field.kind, code) };
        let value = &category.values[usize::from(code)];
        if self.input_names.contains(&value.name) { string(&value.name) } else { value.literal(&value.name) }
    }

    /// The values at one end of an ordered category, as a comparison.
    fn range_text(&self, input: InputId, values: &[Code]) -> Option<String> {
        let field = self.schema.input(input);
        let Kind::Category(category) = &field.kind else { return None };
        let (symbol, code) = match *values {
            _ if !category.ordered => return None,
            [] => ("<", 0),
            [.., last] if usize::from(last) + 1 == values.len() => ("<=", last),
            [first, ..] if usize::from(first) + values.len() == category.values.len() => (">=", first),
            _ => return None,
        };
        Some(format!("{} {symbol} {}", name(&field.name), self.compared_value(field, code)))
    }

    /// Where a motif starts, then its letters between quotes.
    fn motif_text(&self, Motif { input, start, end }: Motif, letters: &[ConditionId], separator: &str) -> String {
        let mut text = vec![Bases::ANY.letter(); (end - start) as usize];
        for &letter in letters {
            if let Condition::Letter { offset, allowed, .. } = self[letter] {
                text[(offset - start) as usize] = allowed.letter();
            }
        }
        format!("{}{separator}\"{}\"", position(self.schema.input(input), start), String::from_iter(text))
    }

    /// The same two parts of a motif that moves.
    pub(crate) fn print_motif(&self, MovingMotif { input, blocks, .. }: &MovingMotif) -> [String; 2] {
        let (field, starts) = (self.schema.input(*input), &blocks[0].gap);
        let mut start = position(field, *starts.start() as u32);
        if let (Kind::Dna(positions), true) = (&field.kind, starts.end() > starts.start()) {
            start.insert_str(start.len() - 1, &format!("..{}", positions.position(*starts.end())));
        }
        let block = |(index, Block { gap, letters }): (usize, &Block)| {
            let gap = if index == 0 { String::new() } else { format!("n{{{},{}}}", gap.start(), gap.end()) };
            gap + &String::from_iter(letters.iter().map(|bases| bases.letter())).replace('N', "n")
        };
        [start, format!("\"{}\"", joined(blocks.iter().enumerate().map(block), ""))]
    }

    /// The members of a range or of a set of numbers.
    fn comparisons(&self, members: &[ConditionId]) -> impl Iterator<Item = (NumberId, Comparison, NumberId)> {
        members.iter().filter_map(|&member| match self[member] {
            Condition::Compare { left, comparison, right } => Some((left, comparison, right)),
            _ => None,
        })
    }

    fn chain_text(&self, links: &[ConditionId]) -> String {
        let first = self.comparisons(links).take(1).map(|(left, ..)| self.side_text(left));
        let rest = self.comparisons(links).map(|(_, it, right)| format!("{} {}", it.symbol(), self.side_text(right)));
        joined(first.chain(rest), " ")
    }

    /// One side of a comparison.
    fn side_text(&self, id: NumberId) -> String {
        bound(self.number_text(id), Binding::Sum)
    }

    fn number_text(&self, id: NumberId) -> Printed {
        let call = |function: &str, arguments: String| (Binding::Atom, format!("{function}({arguments})"));
        match &self[id] {
            Number::Constant(constant) => (Binding::Atom, self.print_value(id, *constant)),
            Number::Input(input) => (Binding::Atom, self.input_name(*input)),
            Number::Formula(formula) => (Binding::Atom, name(&self[*formula].name)),
            Number::Apply(function, operand) => {
                let operand = self.number_text(*operand);
                match function {
                    Function::Negate => (Binding::Atom, format!("-{}", bound(operand, Binding::Atom))),
                    _ => call(function.row().name, operand.1),
                }
            }
            Number::Count(letters, Some(motif)) => call("matches", self.motif_text(*motif, letters, ", ")),
            Number::Matches(motif) => call("matches", self.print_motif(motif).join(", ")),
            Number::Count(members, None) => {
                call("count", joined(members.iter().map(|&member| self.condition_text(member).1), ", "))
            }
            Number::If { branches, otherwise } => {
                let branches = branches
                    .iter()
                    .map(|&(it, number)| format!("if {} then {}", self.print(it), self.side_text(number)));
                (Binding::Or, joined(branches.chain([self.side_text(*otherwise)]), " else "))
            }
            Number::Coalesce(numbers) => {
                call("coalesce", joined(numbers.iter().map(|&number| self.print(number)), ", "))
            }
            // The checker gives one chain operations of only one precedence.
            Number::Chain { first, rest } => {
                let steps = |needed| {
                    let step = |&(operation, operand): &(Arithmetic, NumberId)| {
                        let is_call = operation.row().name.starts_with(char::is_alphabetic);
                        let symbol = if is_call { ", ".to_owned() } else { format!(" {} ", operation.row().name) };
                        symbol + &bound(self.number_text(operand), needed)
                    };
                    bound(self.number_text(*first), needed) + &joined(rest.iter().map(step), "")
                };
                match rest[0].0 {
                    Arithmetic::Add | Arithmetic::Subtract => (Binding::Sum, steps(Binding::Product)),
                    Arithmetic::Multiply | Arithmetic::Divide => (Binding::Product, steps(Binding::Power)),
                    Arithmetic::Power => {
                        let [base, exponent] = [*first, rest[0].1].map(|it| bound(self.number_text(it), Binding::Atom));
                        let base = if base.starts_with('-') { format!("({base})") } else { base };
                        (Binding::Power, format!("{base} ^ {exponent}"))
                    }
                    named @ (Arithmetic::Min | Arithmetic::Max | Arithmetic::Days | Arithmetic::Years) => {
                        call(named.row().name, steps(Binding::Sum))
                    }
                }
            }
        }
    }

    /// A test's whole statement, on one line.
    pub(crate) fn print_test(&self, test: &Test) -> String {
        let given = test.given.iter().map(|(input, given)| {
            let field = self.schema.input(*input);
            format!("{} = {}", name(&field.name), cell(field, given))
        });
        let given = if test.given.is_empty() { String::new() } else { format!(" given {}", joined(given, ", ")) };
        format!("test {}{given} expect {}.", string(&test.name), self.print(test.expectation))
    }
}

/// The first of `stem`, `stem_2`, `stem_3`... that is not empty or `taken`, which then holds it.
pub(crate) fn fresh_name(stem: &str, taken: &mut HashSet<String>) -> String {
    let mut names =
        (1..).map(|copy| if copy == 1 && !stem.is_empty() { stem.into() } else { format!("{stem}_{copy}") });
    names.find(|name| taken.insert(name.clone())).unwrap_or_default()
}

/// An offset in a sequence, as in `sequence[-10]`.
pub(crate) fn position(field: &Field, offset: u32) -> String {
    let Kind::Dna(positions) = field.kind else { unreachable!("the checker allows motifs only in a sequence") };
    format!("{}[{}]", name(&field.name), positions.position(offset as usize))
}

/// One input's value, as a test gives it.
pub fn cell(field: &Field, cell: &Cell) -> String {
    match (cell, &field.kind) {
        (Cell::Text(text), _) => string(text),
        (Cell::Number(day), Kind::Date { .. }) => date(*day),
        (Cell::Number(given), _) => number(*given),
        (Cell::Sequence(letters), _) => string(&letters.iter().map(|bases| bases.letter()).collect::<String>()),
        (Cell::Code(code), Kind::Category(category)) if usize::from(*code) >= category.values.len() => {
            let mut other = "other".to_owned();
            while category.values.iter().flat_map(Value::all_spellings).any(|text| fold_value(text) == other) {
                other.push('_');
            }
            other
        }
        (Cell::Code(code), kind) => listed(kind, *code),
    }
}

/// The whole theory as source: its declarations, goals, `let`s, rules and tests.
impl fmt::Display for Theory {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let sections: [String; 5] = [
            declarations_with_default(&self.schema, self.decision.default),
            goals(&self.goal, &self.schema).into_iter().map(|goal| goal + "\n").collect(),
            self.formulas.iter().map(|formula| self.print_formula(formula) + "\n").collect(),
            self.rules().filter_map(|(id, _)| Some(self.print_statement(id)? + "\n")).collect(),
            self.tests.iter().map(|test| self.print_test(test) + "\n").collect(),
        ];
        formatter.write_str(&joined(sections.into_iter().filter(|section| !section.is_empty()), "\n"))
    }
}
