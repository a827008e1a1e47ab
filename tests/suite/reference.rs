//! A slow and obvious evaluator, a row at a time, which judges every back end.
//!
//! It reads only the theory's rules and operators, and shares no arithmetic or logic with the library.

use std::collections::HashMap;

use kbann::table::Table;
use kbann::theory::schema::{Bases, Code, InputId, Kind, MISSING, Placement};
use kbann::theory::{
    Arithmetic, Block, Comparison, Condition, ConditionId, Function, Head, Node, Number, NumberId, PredicateId, Rule,
    Theory,
};
use unicode_normalization::UnicodeNormalization;

/// `None` is unknown.
pub type Truth = Option<bool>;

/// The least and the greatest value that a number may have. `None` is unknown.
type Interval = Option<(f64, f64)>;

/// Each row's class, or [`MISSING`] where there is no answer or it is unknown.
pub fn answers(theory: &Theory, table: &Table) -> Vec<Code> {
    (0..table.rows()).map(|row| Row::evaluate(theory, table, row).answer()).collect()
}

/// Everything that a theory says of one row.
pub struct Row<'a> {
    theory: &'a Theory,
    table: &'a Table,
    row: usize,
    truths: Vec<Truth>,
    numbers: Vec<Interval>,
    bodies: HashMap<Head, Vec<ConditionId>>,
}

impl<'a> Row<'a> {
    pub fn evaluate(theory: &'a Theory, table: &'a Table, row: usize) -> Row<'a> {
        let (truths, numbers) = (vec![None; theory.conditions().len()], vec![None; theory.numbers().len()]);
        let mut values = Row { theory, table, row, truths, numbers, bodies: HashMap::new() };
        theory.rules().for_each(|(_, rule)| values.bodies.entry(rule.head).or_default().push(rule.body));
        for &node in theory.nodes() {
            match node {
                Node::Condition(id) if let Some(members) = theory.coalesced(id) => {
                    values.truths[id.index()] = members.into_iter().find_map(|member| values.truth(member));
                }
                Node::Condition(id) => values.truths[id.index()] = values.condition(&theory[id]),
                Node::Number(id) => values.numbers[id.index()] = values.number(&theory[id]),
            }
        }
        values
    }

    pub fn truth(&self, condition: ConditionId) -> Truth {
        self.truths[condition.index()]
    }

    /// Whether any of the rules that pass a test holds.
    pub fn any_rule(&self, wanted: impl Fn(&Rule) -> bool) -> Truth {
        any(self.theory.rules().filter(|(_, rule)| wanted(rule)).map(|(_, rule)| self.truth(rule.body)))
    }

    pub fn answer(&self) -> Code {
        let output = &self.theory.schema().output;
        if output.kind == Kind::Bool {
            let (id, _) = self.theory.predicates().find(|(_, predicate)| predicate.name == output.name).unwrap();
            return self.predicate(id).map_or(MISSING, Code::from);
        }
        for (class, truth) in self.classes_in_turn() {
            match truth {
                Some(true) => return class,
                None => return MISSING,
                Some(false) => {}
            }
        }
        self.theory.decision().default.unwrap_or(MISSING)
    }

    fn classes_in_turn(&self) -> impl Iterator<Item = (Code, Truth)> {
        let classes = 0..self.theory.schema().class_count() as Code;
        let list = &self.theory.decision().list;
        let ranks = if list.is_empty() { &[true, false][..] } else { &[true] };
        let turns = ranks.iter().flat_map(move |&fixed| classes.clone().map(move |class| (class, fixed)));
        let branches = list.iter().map(|&branch| match self.theory[branch] {
            Rule { head: Head::Class(class), body, .. } => (class, self.truth(body)),
            _ => unreachable!(),
        });
        turns
            .map(|(class, fixed)| (class, self.any_rule(|rule| rule.head == Head::Class(class) && rule.fixed == fixed)))
            .chain(branches)
    }

    fn predicate(&self, id: PredicateId) -> Truth {
        let with_head = |head| any(self.bodies.get(&head).into_iter().flatten().map(|&body| self.truth(body)));
        let truth = all([with_head(Head::Predicate(id)), not(with_head(Head::Exception(id)))]);
        if self.theory[id].name != self.theory.schema().output.name {
            return truth;
        }
        let guaranteed = self.any_rule(|rule| rule.head == Head::Predicate(id) && rule.fixed);
        all([any([guaranteed, truth]), not(with_head(Head::Veto))])
    }

    fn sequence(&self, input: InputId) -> &[u8] {
        let (length, sequences) = self.table.sequences(input);
        &sequences[self.row * length..][..length]
    }

    fn condition(&self, condition: &Condition) -> Truth {
        let code = |input| Some(self.table.codes(input)[self.row]).filter(|&code| code != MISSING);
        match *condition {
            Condition::All(ref members, _) => all(members.iter().map(|&member| self.truth(member))),
            Condition::Any(ref members, _) => any(members.iter().map(|&member| self.truth(member))),
            Condition::Not(inner) => not(self.truth(inner)),
            Condition::Predicate(id) => self.predicate(id),
            Condition::OneOf { input, ref values } => Some(values.contains(&code(input)?)),
            Condition::CompareCategories { left, comparison, right, ref as_left } => {
                let [left, right] = [code(left)?, as_left[usize::from(code(right)?)]].map(f64::from);
                compare((left, left), comparison, (right, right))
            }
            Condition::Compare { left, comparison, right } => {
                compare(self.numbers[left.index()]?, comparison, self.numbers[right.index()]?)
            }
            Condition::Letter { input, offset, allowed } => fits(self.sequence(input)[offset as usize], allowed),
            Condition::Text { input, placement, ref parts } => {
                let letters = |text: &str| Vec::from_iter(text.to_uppercase().nfc());
                let text = Some(letters(self.table.texts(input).get(self.row))).filter(|text| !text.is_empty())?;
                Some(parts.iter().map(|part| letters(part)).any(|part| match placement {
                    Placement::Whole => text == part,
                    Placement::Start => text.starts_with(&part),
                    Placement::End => text.ends_with(&part),
                    Placement::Anywhere => text.windows(part.len()).any(|window| window == part),
                }))
            }
            Condition::Missing(input) => Some(self.table.column(input).is_missing(self.row)),
            Condition::Chosen(wanted) => {
                let mut ways = Vec::new();
                let mut none_yet = Some(true);
                for (class, truth) in self.classes_in_turn() {
                    ways.push(all([Some(class == wanted), none_yet, truth]));
                    none_yet = all([none_yet, not(truth)]);
                }
                ways.push(all([Some(self.theory.decision().default == Some(wanted)), none_yet]));
                any(ways)
            }
        }
    }

    /// Whether a number is 2, and rests on no column or condition.
    fn is_two(&self, number: NumberId) -> bool {
        let mut pending = vec![Node::Number(number)];
        while let Some(Node::Number(part)) = pending.last().copied()
            && !matches!(self.theory[part], Number::Input(_))
        {
            pending.pop();
            pending.extend(self.theory.operands(part));
        }
        pending.is_empty() && self.numbers[number.index()] == Some((2.0, 2.0))
    }

    fn number(&self, number: &Number) -> Interval {
        match *number {
            Number::Constant(value) => spanning(&[value]),
            Number::Input(input) => spanning(&[self.table.numbers(input)[self.row]]),
            Number::Formula(formula) => self.numbers[self.theory[formula].definition.index()],
            Number::Chain { first, ref rest }
                if let [(Arithmetic::Power, exponent)] = rest[..]
                    && self.is_two(exponent) =>
            {
                let (low, high) = self.numbers[first.index()]?;
                spanning(&[low * low, high * high, 0f64.clamp(low, high).powi(2)])
            }
            Number::Chain { first, ref rest } => {
                rest.iter().try_fold(self.numbers[first.index()]?, |so_far, &(operation, operand)| {
                    combine(so_far, operation, self.numbers[operand.index()]?)
                })
            }
            Number::Apply(function, operand) => {
                let (low, high) = self.numbers[operand.index()]?;
                match function {
                    Function::Negate => spanning(&[-low, -high]),
                    Function::Abs if low < 0.0 && high > 0.0 => spanning(&[0.0, -low, high]),
                    Function::Abs => spanning(&[low.abs(), high.abs()]),
                    Function::Exp => spanning(&[low.exp(), high.exp()]),
                    Function::Log => spanning(&[low.ln(), high.ln()]),
                    Function::Log10 => spanning(&[low.log10(), high.log10()]),
                    Function::Round => spanning(&[low.round(), high.round()]),
                    Function::Floor => spanning(&[low.floor(), high.floor()]),
                    Function::Sqrt => spanning(&[low.sqrt(), high.sqrt()]),
                    Function::Year => spanning(&[calendar(low).0, calendar(high).0]),
                    Function::Month | Function::Weekday if low < high => None,
                    Function::Month => spanning(&[calendar(low).1]),
                    // Day 0 was a Thursday.
                    Function::Weekday => spanning(&[(low + 3.0).rem_euclid(7.0) + 1.0]),
                }
            }
            Number::If { ref branches, otherwise } => {
                let mut ends = Vec::new();
                for (truth, number) in
                    branches.iter().map(|it| (self.truth(it.0), it.1)).chain([(Some(true), otherwise)])
                {
                    if truth != Some(false) {
                        ends.extend(<[f64; 2]>::from(self.numbers[number.index()]?));
                    }
                    if truth == Some(true) {
                        break;
                    }
                }
                spanning(&ends)
            }
            Number::Coalesce(ref numbers) => {
                let mut numbers = numbers.iter().map(|number| self.numbers[number.index()]);
                let last = numbers.next_back().unwrap();
                numbers.flatten().find(|(low, high)| low == high).or(last)
            }
            Number::Matches(ref motif) => best_placement(&motif.blocks, self.sequence(motif.input)),
            Number::Count(ref members, _) => {
                let how_many = |truth| members.iter().filter(|&&member| self.truth(member) == truth).count() as f64;
                spanning(&[how_many(Some(true)), how_many(Some(true)) + how_many(None)])
            }
        }
    }
}

/// The year, month and day of a day number, by counting off whole years and months. 400 years have 146,097 days.
fn calendar(day: f64) -> (f64, f64, f64) {
    let (mut year, mut rest) = (1970 + 400 * (day as i32).div_euclid(146_097), (day as i32).rem_euclid(146_097));
    loop {
        let leap_day = i32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
        if rest < 365 + leap_day {
            let (lengths, mut month) = ([31, 28 + leap_day, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], 0);
            while rest >= lengths[month] {
                (rest, month) = (rest - lengths[month], month + 1);
            }
            return (year.into(), month as f64 + 1.0, f64::from(rest + 1));
        }
        (year, rest) = (year + 1, rest - 365 - leap_day);
    }
}

fn not(truth: Truth) -> Truth {
    truth.map(|truth| !truth)
}

fn any(truths: impl IntoIterator<Item = Truth>) -> Truth {
    let mut so_far = Some(false);
    for truth in truths {
        match truth {
            Some(true) => return Some(true),
            None => so_far = None,
            Some(false) => {}
        }
    }
    so_far
}

fn all(truths: impl IntoIterator<Item = Truth>) -> Truth {
    not(any(truths.into_iter().map(not)))
}

/// The one value that all the cases have, if they agree.
fn agreed(cases: impl IntoIterator<Item = bool>) -> Truth {
    cases.into_iter().map(Some).reduce(|left, right| if left == right { left } else { None })?
}

fn spanning(values: &[f64]) -> Interval {
    let (low, high) = (values.iter().copied().reduce(f64::min)?, values.iter().copied().reduce(f64::max)?);
    values.iter().all(|value| value.is_finite()).then_some((low, high))
}

fn combine(left: (f64, f64), operation: Arithmetic, right: (f64, f64)) -> Interval {
    if operation == Arithmetic::Divide && right.0 <= 0.0 && 0.0 <= right.1 {
        return None;
    }
    if operation == Arithmetic::Power && left.0 < 0.0 && (left.0 < left.1 || right.0 < right.1) {
        return None;
    }
    let corners = [(left.0, right.0), (left.0, right.1), (left.1, right.0), (left.1, right.1)];
    spanning(&corners.map(|(left, right)| match operation {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide => left / right,
        Arithmetic::Power if right == 2.0 => left * left,
        Arithmetic::Power => left.powf(right),
        Arithmetic::Min => left.min(right),
        Arithmetic::Max => left.max(right),
        Arithmetic::Days => right - left,
        Arithmetic::Years => {
            let (first, last) = (calendar(left.min(right)), calendar(left.max(right)));
            (last.0 - first.0 - f64::from((last.1, last.2) < (first.1, first.2))).copysign(right - left)
        }
    }))
}

/// A comparison is decided when it comes out the same in each order in which the two numbers can lie.
fn compare(left: (f64, f64), comparison: Comparison, right: (f64, f64)) -> Truth {
    let possible = [left.0 < right.1, left.0 <= right.1 && right.0 <= left.1, left.1 > right.0];
    let when_below_equal_above = match comparison {
        Comparison::Equal => [false, true, false],
        Comparison::NotEqual => [true, false, true],
        Comparison::Less => [true, false, false],
        Comparison::AtMost => [true, true, false],
        Comparison::Greater => [false, false, true],
        Comparison::AtLeast => [false, true, true],
    };
    agreed((0..3).filter(|&order| possible[order]).map(|order| when_below_equal_above[order]))
}

fn fits(bases: u8, allowed: Bases) -> Truth {
    agreed([1, 2, 4, 8].into_iter().filter(|base| bases & base != 0).map(|base| allowed.0 & base != 0))
}

/// The most letters that surely fit, and the most that may. None if the blocks have no room.
fn best_placement(blocks: &[Block], sequence: &[u8]) -> Interval {
    let Some((Block { gap, letters }, later)) = blocks.split_first() else { return Some((0.0, 0.0)) };
    let placed = gap.clone().filter_map(|gap| {
        let (low, high) = best_placement(later, sequence.get(gap + letters.len()..)?)?;
        let tested = || letters.iter().zip(&sequence[gap..]).filter(|(letter, _)| **letter != Bases::ANY);
        let how_many = |truth| tested().filter(|&(&letter, &bases)| fits(bases, letter) == truth).count() as f64;
        Some((low + how_many(Some(true)), high + how_many(Some(true)) + how_many(None)))
    });
    placed.reduce(|one, other| (one.0.max(other.0), one.1.max(other.1)))
}
