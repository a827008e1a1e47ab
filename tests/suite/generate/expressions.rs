//! Random conditions and numbers, as source text.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{COLOURS, COMPARISONS, DATES, Feature, GRID, LEVELS, PARTS, POSITIONS, TEXTS, Writer};

fn literal((year, month, day): (i32, u32, u32)) -> String {
    format!("{year}-{month:02}-{day:02}")
}

impl Writer<'_> {
    /// A condition that binds at least as tightly as `not`.
    pub(super) fn condition(&mut self, depth: usize) -> String {
        if depth == 0 {
            return self.simple_condition();
        }
        let members = self.up_to(self.shape.fan_in).max(2);
        let joined = |writer: &mut Self, word| writer.several(members, word, |writer| writer.condition(depth - 1));
        match self.random.random_range(0..8) {
            7 if self.has(Feature::Conditionals) => match self.random.random_range(0..4) {
                0 => format!("coalesce({})", joined(self, ", ")),
                1 => format!("coalesce({}, {})", self.condition(depth - 1), self.pick(&["false", "false", "true"])),
                _ if self.has(Feature::Numbers) => {
                    let bands = self.several(members.min(3), " + ", Self::bands);
                    format!("{bands} {} {}", self.pick(&COMPARISONS), self.up_to(6))
                }
                _ => format!("(if {} then 2 else 1) > 1", self.condition(depth - 1)),
            },
            0 => format!("({})", joined(self, " and ")),
            1 => format!("({})", joined(self, " or ")),
            2 => format!("not ({})", self.condition(depth - 1)),
            3 if self.has(Feature::Counts) => {
                format!("count({}) {} {}", joined(self, ", "), self.pick(&COMPARISONS), self.up_to(members))
            }
            4 if self.has(Feature::Counts) => {
                let (weight, first, sign) = (self.pick(&[2, 3, -1]), self.count(depth - 1), self.pick(&["+", "-"]));
                let (second, comparison) = (self.count(depth - 1), self.pick(&COMPARISONS));
                format!("{weight} * {first} {sign} {second} {comparison} {}", self.pick(&[0.0, 1.0, 2.0, 2.5, 3.0]))
            }
            5 | 6 if self.has(Feature::Numbers) => {
                let counts = self.has(Feature::CountsInArithmetic).then_some(depth - 1);
                let right_depth = self.random.random_range(0..2);
                let right = if self.chance(0.5) { self.pick(&GRID) } else { self.number(right_depth, counts) };
                format!("{} {} {right}", self.number(2, counts), self.pick(&COMPARISONS))
            }
            _ => format!("({})", joined(self, " or ")),
        }
    }

    fn simple_condition(&mut self) -> String {
        let (comparison, equality) = (self.pick(&COMPARISONS), self.pick(&["=", "!="]));
        let membership = self.pick(&["in", "not in"]);
        let (numbers, categories) = (self.has(Feature::Numbers), self.has(Feature::Categories));
        let negation = if self.chance(0.25) { "not " } else { "" };
        let condition = match self.random.random_range(0..30) {
            0..6 if !self.predicates.is_empty() => self.predicates.choose(&mut self.random).unwrap().clone(),
            6..10 if numbers => format!("{} {comparison} {}", self.input("x"), self.pick(&GRID)),
            10 if numbers => format!("{} {comparison} {}", self.pick(&GRID), self.input("x")),
            11 if numbers => format!("{} {comparison} {}", self.input("x"), self.input("x")),
            12 if numbers => {
                let (low, high) = (self.pick(&GRID[..6]), self.pick(&GRID[4..]));
                format!("{low} {} {} {} {high}", self.pick(&["<", "<="]), self.input("x"), self.pick(&["<", "<="]))
            }
            13 if numbers => format!("{} {membership} {}", self.input("x"), self.subset(&GRID)),
            14 if categories => format!("{} {equality} {}", self.input("colour"), self.pick(&COLOURS)),
            15 if categories => match self.chance(0.5) {
                true => format!("{} {membership} {}", self.input("colour"), self.subset(&COLOURS)),
                false => format!("{} {membership} {}", self.input("town"), self.subset(&["oslo", "lima"])),
            },
            16 if categories => format!("{} {comparison} {}", self.input("level"), self.pick(&LEVELS)),
            17 if categories => match self.chance(0.5) {
                true => format!("{} {equality} {}", self.input("colour"), self.input("colour")),
                false => format!("{} {comparison} {}", self.input("level"), self.input("level")),
            },
            18 | 19 if self.has(Feature::Dna) => {
                let (start, motif) = self.motif(3);
                format!("sequence[{start}] {} \"{motif}\"", self.pick(&["=", "=", "!="]))
            }
            20 if self.has(Feature::Dna) && self.has(Feature::Counts) => {
                format!("{} {comparison} {}", self.matches(), self.up_to(3))
            }
            21 if self.has(Feature::Missing) => {
                let mut inputs = vec![self.input("flag")];
                inputs.extend(numbers.then(|| self.input("x")));
                inputs.extend(categories.then(|| self.input("town")));
                inputs.extend(self.has(Feature::Dates).then(|| self.input("day")));
                inputs.extend(self.has(Feature::Texts).then(|| self.input("note")));
                inputs.extend(self.has(Feature::Dna).then(|| "sequence".to_owned()));
                format!("missing({})", self.pick(&inputs))
            }
            22 if self.chance(0.1) => self.pick(&["true", "false"]),
            24 | 25 if self.has(Feature::Dates) => format!("{} {comparison} {}", self.date(1), self.date(0)),
            26 if self.has(Feature::Dates) => match self.chance(0.2) {
                true => format!("{} {membership} {}", self.input("day"), self.subset(&DATES.map(literal))),
                false => {
                    format!("{} {comparison} {}", self.calendar_number(), self.pick(&[0, 1, 2, 3, 7, 17, 18, 2018]))
                }
            },
            27 | 28 if self.has(Feature::Texts) => {
                let (function, count) =
                    (self.pick(&["contains", "contains", "starts_with", "ends_with"]), self.up_to(2));
                let parts = self.several(count, ", ", |writer| format!("\"{}\"", writer.pick(&PARTS)));
                format!("{function}({}, {parts})", self.input("note"))
            }
            29 if self.has(Feature::Texts) => {
                let texts = TEXTS.map(|text| format!("\"{}\"", text.to_uppercase()));
                match self.chance(0.5) {
                    true => format!("{} {equality} {}", self.input("note"), self.pick(&texts)),
                    false => format!("{} {membership} {}", self.input("note"), self.subset(&texts)),
                }
            }
            _ => self.input("flag"),
        };
        format!("{negation}{condition}")
    }

    pub(super) fn subset<T: ToString>(&mut self, values: &[T]) -> String {
        let size = self.up_to(values.len().min(3));
        let values: Vec<String> = values.sample(&mut self.random, size).map(T::to_string).collect();
        let set = format!("{{{}}}", values.join(", "));
        if !(self.has(Feature::Sets) && self.chance(0.2)) {
            return set;
        }
        let name = format!("set{}", self.statements.len());
        self.statements.push(format!("let {name} = {set}."));
        name
    }

    /// At depth 0 it is most often a literal.
    pub(super) fn date(&mut self, depth: usize) -> String {
        let chooses = depth > 0 && self.has(Feature::Conditionals);
        match self.random.random_range(0..12) {
            0 if self.has_named_date => "since".to_owned(),
            1 if chooses => format!("coalesce({}, {})", self.input("day"), self.date(0)),
            2 if chooses => format!("(if {} then {} else {})", self.input("flag"), self.date(0), self.date(0)),
            3 if depth > 0 => format!("{}({}, {})", self.pick(&["min", "max"]), self.input("day"), self.date(0)),
            4.. if depth == 0 => self.pick(&DATES.map(literal)),
            _ => self.input("day"),
        }
    }

    fn calendar_number(&mut self) -> String {
        match self.chance(0.5) {
            true => format!("{}({})", self.pick(&["year", "month", "weekday"]), self.date(1)),
            false => format!("{}({}, {})", self.pick(&["days", "years"]), self.date(0), self.date(1)),
        }
    }

    /// Where it starts, and its letters. Some have a range of starts, some a gap of variable length, and some both.
    fn motif(&mut self, longest: usize) -> (String, String) {
        let length = self.up_to(longest);
        let offset = self.random.random_range(0..=POSITIONS.length() - length);
        let letters: Vec<char> = "ACGTACGTacRYMKSWBDHVnN".chars().collect();
        let first = self.pick(&letters[..letters.len() - 2]);
        let (mut start, mut motif) = (
            POSITIONS.position(offset).to_string(),
            first + &self.several(length - 1, "", |writer| writer.pick(&letters)),
        );
        if self.chance(0.3) {
            start += &format!("..{}", POSITIONS.position(self.random.random_range(offset..POSITIONS.length())));
        }
        if self.chance(0.2) {
            let least = self.random.random_range(0..=(POSITIONS.length() - length - offset).min(2));
            let gap = format!("n{{{least},{}}}", least + self.random.random_range(0..3));
            motif.insert_str(self.random.random_range(0..=length), &gap);
        }
        (start, motif)
    }

    fn matches(&mut self) -> String {
        let (start, motif) = self.motif(6);
        format!("matches(sequence[{start}], \"{motif}\")")
    }

    fn count(&mut self, depth: usize) -> String {
        if self.has(Feature::Dna) && self.chance(0.15) {
            return self.matches();
        }
        let members = self.up_to(self.shape.fan_in);
        format!("count({})", self.several(members, ", ", |writer| writer.condition(depth)))
    }

    /// Points for ranges of one input, which most often rise or fall with it.
    fn bands(&mut self) -> String {
        let (input, count) = (self.input("x"), self.up_to(3));
        let mut edges: Vec<f64> = GRID.sample(&mut self.random, count).copied().collect();
        edges.sort_by(f64::total_cmp);
        let comparison = self.pick(&["<", "<=", ">", ">="]);
        if comparison.starts_with('>') {
            edges.reverse();
        }
        let mut text = "(".to_owned();
        for (band, edge) in edges.iter().enumerate() {
            let points = if self.chance(0.8) { band.to_string() } else { self.pick(&[-1.0, 0.5, 2.0, 3.0]) };
            text += &format!("if {input} {comparison} {edge} then {points} else ");
        }
        format!("{text}{count})")
    }

    /// A number that can stand as an operand. `counts` is the depth of counts' members, if there may be counts.
    pub(super) fn number(&mut self, depth: usize, counts: Option<usize>) -> String {
        let (sums, nonlinear) = (depth > 0 && self.has(Feature::Sums), depth > 0 && self.has(Feature::Nonlinear));
        let operand = |writer: &mut Self| match writer.chance(0.25) {
            true => writer.pick(&GRID),
            false => writer.number(depth - 1, counts),
        };
        let chooses = depth > 0 && self.has(Feature::Conditionals);
        match (self.random.random_range(0..19), counts) {
            (14, _) if nonlinear => format!("{}({})", self.pick(&["round", "floor", "log10"]), operand(self)),
            (15, _) if nonlinear => {
                let exponent =
                    if self.chance(0.7) { self.pick(&[2.0, 2.0, 3.0, 0.5, -1.0, 0.0]) } else { operand(self) };
                format!("(({}) ^ {exponent})", operand(self))
            }
            (16, _) if chooses => format!("coalesce({}, {})", self.number(depth - 1, counts), operand(self)),
            (17, Some(inner)) if chooses => {
                let branches = self.up_to(2);
                let branches =
                    self.several(branches, " else ", |it| format!("if {} then {}", it.condition(inner), operand(it)));
                format!("({branches} else {})", operand(self))
            }
            (13, _) if self.has(Feature::Dates) => self.calendar_number(),
            (18, _) if chooses => self.bands(),
            (0 | 1, _) if sums => format!("({} {} {})", operand(self), self.pick(&["+", "-"]), operand(self)),
            (2, _) if sums => format!("({} + {} - {})", operand(self), operand(self), operand(self)),
            (3, _) if sums => format!("({} * {})", self.pick(&GRID), operand(self)),
            (4, _) if sums => format!("(-({}) / {})", operand(self), self.pick(&GRID[3..])),
            (5 | 6, _) if nonlinear => format!("({} {} {})", operand(self), self.pick(&["*", "/"]), operand(self)),
            (7, _) if nonlinear => format!("{}({}, {})", self.pick(&["min", "max"]), operand(self), operand(self)),
            (8, _) if nonlinear => format!("{}({})", self.pick(&["abs", "abs", "log", "sqrt"]), operand(self)),
            // With the larger factors, some of the grid overflows and some underflows.
            (12, _) if nonlinear => format!("exp({}{})", self.pick(&["", "", "110 * ", "-400 * "]), operand(self)),
            (9 | 10, Some(depth)) => self.count(depth),
            (11, _) if !self.lets.is_empty() => self.lets.choose(&mut self.random).unwrap().clone(),
            _ => self.input("x"),
        }
    }
}
