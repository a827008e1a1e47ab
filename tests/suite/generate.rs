//! Seeded random theories, as source text, and random tables for them.
//!
//! Cells and constants come from one small grid, so that rows often lie exactly on a threshold.

#![allow(dead_code, reason = "each test uses only the knobs that it needs")]

#[path = "generate/expressions.rs"]
mod expressions;

use kbann::table::{Column, Table};
use kbann::theory::Theory;
use kbann::theory::diagnostic::Source;
use kbann::theory::schema::{Bases, Code, Kind, MISSING, Positions, Schema, day_number};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

/// Some of these are not exact in binary, and 0.1 + 0.2 is not 0.3.
pub const GRID: [f64; 11] = [-2.0, -1.0, 0.0, 0.1, 0.2, 0.3, 1.0, 2.0, 3.0, 6.4, 7.0];

const COMPARISONS: [&str; 6] = ["=", "!=", "<", "<=", ">", ">="];
const POSITIONS: Positions = Positions { first: -3, last: 4 };
const COLOURS: [&str; 3] = ["red", "\"dark blue\"", "3"];
/// The last three are codes that are all the same number.
const LEVELS: [&str; 4] = ["low", "\"1.10\"", "\"01.1\"", "\"1.1\""];

/// Leap days, birthdays and the days on either side of them, on both sides of day 0.
pub const DATES: [(i32, u32, u32); 10] = [
    (1900, 2, 28),
    (1969, 12, 31),
    (1970, 1, 1),
    (2000, 2, 29),
    (2000, 3, 1),
    (2018, 2, 28),
    (2018, 3, 1),
    (2018, 3, 4),
    (2024, 2, 29),
    (9999, 12, 31),
];

/// What cells hold, and what rules look for in them.
pub const TEXTS: [&str; 9] =
    ["Refund", "no REFUND due", "refunded 50%", "I21.9", "i21", "Straße", "CAFÉ it's", "cafe\u{301}", "a_b"];
const PARTS: [&str; 11] = ["refund", "Fund", " refund", "I21", "i2", "ss", "se", "café", "%", "'s", "_"];

/// A part of the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Number inputs, compared with constants and with each other.
    Numbers,
    /// Closed, open and ordered categories.
    Categories,
    Dna,
    /// Date inputs, and the numbers that are made of them.
    Dates,
    Texts,
    /// `count` and `matches`, plain or with whole weights.
    Counts,
    /// Sums, and products with constants.
    Sums,
    /// Products, quotients, `abs`, `min`, `max`, powers, roots, logarithms and rounding: these can be infinite or undefined.
    Nonlinear,
    /// Counts as operands of any arithmetic that the other features allow.
    CountsInArithmetic,
    Lets,
    /// `missing(x)`, and numbers that stand for no value.
    Missing,
    /// Fixed rules and vetoes.
    Fixed,
    /// Exceptions, and rules with a `because`.
    Exceptions,
    /// `if ... then ... else` and `coalesce`.
    Conditionals,
    DecisionLists,
    /// Named sets.
    Sets,
    /// `goal` statements, which the rules may make impossible to meet.
    Goals,
    /// `protected`, and `increasing` or `decreasing` where the rules allow it.
    Constraints,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Bool,
    Classes,
    Either,
}

/// How large a theory is, and what it may use. Bool inputs, `and`, `or` and `not` are always there.
#[derive(Clone, Debug)]
pub struct Shape {
    /// How many inputs of each type. A theory has at most one sequence.
    pub inputs: usize,
    /// The most named predicates, besides those of `chain`.
    pub predicates: usize,
    /// The most rules for one predicate or class.
    pub rules: usize,
    /// How deeply conditions nest within one rule.
    pub depth: usize,
    /// The most members of one `and`, `or` or `count`.
    pub fan_in: usize,
    /// The length of a chain of predicates, each resting on the one before, on which the output rests.
    pub chain: usize,
    pub output: Output,
    pub features: Vec<Feature>,
}

impl Default for Shape {
    fn default() -> Shape {
        use Feature::*;
        let features = vec![
            Numbers,
            Categories,
            Dna,
            Dates,
            Texts,
            Counts,
            Sums,
            Nonlinear,
            CountsInArithmetic,
            Lets,
            Missing,
            Fixed,
            Exceptions,
            Conditionals,
            DecisionLists,
            Sets,
        ];
        Shape { inputs: 2, predicates: 4, rules: 3, depth: 2, fan_in: 3, chain: 0, output: Output::Either, features }
    }
}

impl Shape {
    pub fn with_only(features: &[Feature]) -> Shape {
        Shape { features: features.to_vec(), ..Shape::default() }
    }

    pub fn without(mut self, features: &[Feature]) -> Shape {
        self.features.retain(|feature| !features.contains(feature));
        self
    }

    pub fn with(mut self, feature: Feature) -> Shape {
        self.features.push(feature);
        self
    }

    /// The default shape for most seeds; a deep chain or a wide fan-in for the others. Any may have goals and constraints.
    pub fn varied(seed: u64) -> Shape {
        let shape = match seed % 10 {
            8 => Shape { chain: 60, ..Shape::default() },
            9 => Shape { inputs: 6, depth: 1, fan_in: 40, ..Shape::default() },
            _ => Shape::default(),
        };
        shape.with(Feature::Goals).with(Feature::Constraints)
    }
}

/// A valid theory with one statement on each line. The output is called `y`.
pub fn source(seed: u64, shape: &Shape) -> String {
    let random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut writer = Writer {
        random,
        shape,
        statements: Vec::new(),
        predicates: Vec::new(),
        lets: Vec::new(),
        has_named_date: false,
    };
    writer.declare_inputs();
    writer.define_names();
    // The order of statements never matters, so no test should come to depend on it.
    writer.statements.shuffle(&mut writer.random);
    writer.add_goals();
    writer.add_constraints();
    writer.statements.join("\n") + "\n"
}

pub fn theory(seed: u64, shape: &Shape) -> Theory {
    parse(&source(seed, shape))
}

/// A theory that a test knows to be valid.
pub fn parse(text: &str) -> Theory {
    Theory::parse("test.rules", text).unwrap_or_else(|problems| panic!("{text}\n{problems:#?}"))
}

/// Random rows. `unknown` is the chance that a cell is missing, and that a base is an ambiguity letter.
pub fn table(seed: u64, schema: &Schema, rows: usize, unknown: f64) -> Table {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(!seed);
    let columns = schema.inputs.iter().map(|field| match &field.kind {
        Kind::Number { missing } => {
            let values: Vec<f64> = GRID.into_iter().filter(|value| !missing.contains(value)).collect();
            let cell = |_| if random.random_bool(unknown) { f64::NAN } else { *values.choose(random).unwrap() };
            Column::Numbers((0..rows).map(cell).collect())
        }
        Kind::Date { missing, .. } => {
            let days = DATES.map(|(year, month, day)| day_number(year, month, day).unwrap());
            let days = Vec::from_iter(days.into_iter().filter(|day| !missing.contains(day)));
            let cell = |_| if random.random_bool(unknown) { f64::NAN } else { *days.choose(random).unwrap() };
            Column::Numbers((0..rows).map(cell).collect())
        }
        Kind::Text => {
            let cell = |_| if random.random_bool(unknown) { "" } else { TEXTS.choose(random).unwrap() };
            Column::Texts((0..rows).map(cell).collect())
        }
        Kind::Bool | Kind::Category(_) => {
            let open = matches!(&field.kind, Kind::Category(category) if category.open);
            let codes = field.kind.value_names().len() as Code + Code::from(open);
            let cell = |_| if random.random_bool(unknown) { MISSING } else { random.random_range(0..codes) };
            Column::Codes((0..rows).map(cell).collect())
        }
        Kind::Dna(positions) => {
            let length = positions.length();
            let mut bases = Vec::with_capacity(rows * length);
            for _ in 0..rows {
                let missing = random.random_bool(unknown);
                bases.extend((0..length).map(|_| match random.random_bool(unknown) {
                    _ if missing => Bases::MISSING.0,
                    true => random.random_range(1..=Bases::ANY.0),
                    false => 1 << random.random_range(0..4),
                }));
            }
            Column::Sequences { length, bases }
        }
    });
    Table::new(schema, rows, columns).unwrap()
}

struct Writer<'s> {
    random: Xoshiro256PlusPlus,
    shape: &'s Shape,
    statements: Vec<String>,
    /// The names defined so far, which later statements may use.
    predicates: Vec<String>,
    lets: Vec<String>,
    has_named_date: bool,
}

impl Writer<'_> {
    fn has(&self, feature: Feature) -> bool {
        self.shape.features.contains(&feature)
    }

    fn chance(&mut self, chance: f64) -> bool {
        self.random.random_bool(chance)
    }

    fn up_to(&mut self, most: usize) -> usize {
        self.random.random_range(1..=most.max(1))
    }

    fn pick<T: ToString>(&mut self, options: &[T]) -> String {
        options.choose(&mut self.random).unwrap().to_string()
    }

    fn several(&mut self, count: usize, separator: &str, mut one: impl FnMut(&mut Self) -> String) -> String {
        (0..count).map(|_| one(self)).collect::<Vec<_>>().join(separator)
    }

    fn input(&mut self, stem: &str) -> String {
        format!("{stem}{}", self.up_to(self.shape.inputs))
    }

    fn declare_inputs(&mut self) {
        for index in 1..=self.shape.inputs.max(1) {
            let marks = if self.has(Feature::Missing) && self.chance(0.2) { " missing {nk, 9}" } else { "" };
            self.statements.push(format!("input flag{index}: bool{marks}."));
            if self.has(Feature::Numbers) {
                let missing = if self.has(Feature::Missing) && self.chance(0.3) { " missing {0, -999}" } else { "" };
                self.statements.push(format!("input x{index}: number{missing}."));
            }
            if self.has(Feature::Dates) {
                let missing = if self.has(Feature::Missing) && self.chance(0.2) { " missing {9999-12-31}" } else { "" };
                self.statements.push(format!("input day{index}: date{missing}."));
            }
            if self.has(Feature::Texts) {
                self.statements.push(format!("input note{index}: text{marks}."));
            }
            if self.has(Feature::Categories) {
                let mut colours = COLOURS;
                colours.shuffle(&mut self.random);
                self.statements.push(format!("input colour{index}: {{{}}}.", colours.join(", ")));
                self.statements.push(format!("input town{index}: {{oslo, lima or lim, ..}}{marks}."));
                self.statements.push(format!("input level{index}: ordered {{{}}}.", LEVELS.join(", ")));
            }
        }
        if self.has(Feature::Dna) {
            self.statements.push(format!("input sequence: dna[{}..{}].", POSITIONS.first, POSITIONS.last));
        }
    }

    /// Whatever is fixed comes first, so that it can use only what is fixed too.
    fn define_names(&mut self) {
        let output = self.shape.output;
        let classes = match output {
            Output::Bool => 0,
            Output::Either if self.chance(0.5) => 0,
            Output::Classes | Output::Either => self.random.random_range(2..=4),
        };
        let classes = &["a", "b", "c", "d"][..classes];
        let mut heads: Vec<String> = classes.iter().map(|class| format!("y = {class}")).collect();
        if classes.is_empty() {
            heads.push("y".into());
            self.statements.push("output y: bool.".into());
        } else {
            let default = if self.chance(0.7) { format!(" default {}", self.pick(classes)) } else { String::new() };
            self.statements.push(format!("output y: {{{}}}{default}.", classes.join(", ")));
        }
        if self.has(Feature::Lets) && self.has(Feature::Numbers) {
            for index in 0..self.random.random_range(0..3) {
                let formula = if self.chance(0.3) { self.pick(&GRID) } else { self.number(2, None) };
                self.statements.push(format!("let value{index} = {formula}."));
                self.lets.push(format!("value{index}"));
            }
        }
        if self.has(Feature::Lets) && self.has(Feature::Dates) && self.chance(0.3) {
            let date = self.date(1);
            self.statements.push(format!("let since = {date}."));
            self.has_named_date = true;
        }
        let predicates = self.random.random_range(0..=self.shape.predicates);
        if self.has(Feature::Fixed) && self.chance(0.4) {
            (0..predicates / 2).for_each(|_| self.define_predicate("fixed "));
            let vetoes = classes.is_empty().then(|| "not y".to_owned());
            for head in heads.iter().chain(&vetoes) {
                if self.chance(0.5) {
                    self.write_rules(&format!("fixed {head}"), 2);
                }
            }
        }
        (self.predicates.len()..predicates).for_each(|_| self.define_predicate(""));
        self.define_chain(&heads[0]);
        if !classes.is_empty() && self.shape.chain == 0 && self.has(Feature::DecisionLists) && self.chance(0.25) {
            return self.write_decision_list(classes);
        }
        for head in &heads {
            if self.chance(if classes.is_empty() { 0.97 } else { 0.8 }) {
                self.write_rules(head, self.shape.rules);
            }
        }
        if classes.is_empty() && self.has(Feature::Exceptions) && self.chance(0.3) {
            self.write_rules("not y", 2);
        }
    }

    fn write_decision_list(&mut self, classes: &[&str]) {
        let class =
            |writer: &mut Self| writer.pick(classes) + if writer.chance(0.1) { " because \"R1: listed\"" } else { "" };
        let branches = self.up_to(2 * self.shape.rules);
        let branches = self.several(branches, " else ", |writer| {
            let depth = writer.random.random_range(0..=writer.shape.depth);
            format!("if {} then {}", writer.condition(depth), class(writer))
        });
        let last = class(self);
        self.statements.push(format!("y = {branches} else {last}."));
    }

    fn add_goals(&mut self) {
        let is_bool = self.statements.iter().any(|statement| statement == "output y: bool.");
        let classes = if is_bool { ["true", "false"] } else { ["a", "\"b\""] };
        for (kind, comparison, amounts) in
            [("cost", "=", [0.5, 1.0, 8.0]), ("recall", ">=", [0.1, 0.98, 1.0]), ("rate", "<=", [0.1, 0.5, 1.0])]
        {
            if self.has(Feature::Goals) && self.chance(0.2) {
                let goal = format!("goal {kind} {} {comparison} {}.", self.pick(&classes), self.pick(&amounts));
                let place = self.random.random_range(0..=self.statements.len());
                self.statements.insert(place, goal);
            }
        }
    }

    fn add_constraints(&mut self) {
        for place in 0..self.statements.len() {
            if !self.has(Feature::Constraints) || !self.statements[place].starts_with("input ") {
                continue;
            }
            let mut directions = [" increasing", " decreasing"];
            directions.shuffle(&mut self.random);
            let protected = if self.chance(0.15) { " protected" } else { "" };
            let tried = if self.shape.inputs <= 2 && self.chance(0.6) { &directions[..] } else { &[] };
            let stem = self.statements[place].trim_end_matches('.').to_owned();
            for direction in tried.iter().chain([&""]) {
                self.statements[place] = format!("{stem}{direction}{protected}.");
                let check = || kbann::theory::check(Source::new("test.rules", self.statements.join("\n")));
                if direction.is_empty() || check().1.is_empty() {
                    break;
                }
            }
        }
    }

    fn define_predicate(&mut self, prefix: &str) {
        let name = format!("p{}", self.predicates.len());
        self.write_rules(&format!("{prefix}{name}"), self.shape.rules);
        if self.has(Feature::Exceptions) && self.chance(0.2) {
            self.write_rules(&format!("{prefix}not {name}"), 2);
        }
        self.predicates.push(name);
    }

    fn define_chain(&mut self, head: &str) {
        let mut below = self.condition(0);
        for link in 0..self.shape.chain {
            // Most links pass their value on, or the top of the chain would not depend on its foot.
            let body = match self.random.random_range(0..12) {
                0 => format!("{below} {} {}", self.pick(&["and", "or"]), self.condition(0)),
                1..4 => format!("not {below}"),
                _ => below,
            };
            below = format!("link{link}");
            self.statements.push(format!("{below} if {body}."));
        }
        self.statements.extend((self.shape.chain > 0).then(|| format!("{head} if {below}.")));
    }

    fn write_rules(&mut self, head: &str, most: usize) {
        for _ in 0..self.up_to(most) {
            let antecedents = if self.shape.depth == 0 { 1 } else { self.up_to(self.shape.fan_in.min(3)) };
            let body = self.several(antecedents, " and ", |writer| {
                let depth = writer.random.random_range(0..=writer.shape.depth);
                writer.condition(depth)
            });
            let has_reason = self.has(Feature::Exceptions) && self.chance(0.1);
            let because = if has_reason { r#" because "R1: a \"reason\", if any.""# } else { "" };
            self.statements.push(format!("{head} if {body}{because}."));
        }
    }
}
