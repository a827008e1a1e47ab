//! SQL expressions that share their operands. Which of them become columns is for `layout` to say.
//!
//! An expression is written with `format!`. An operand prints as its number between two NULs, which no name or value
//! in a query may hold, so the text can be cut into pieces again.

use std::fmt;

use foldhash::HashMap;

/// A space, or a new line if the expression does not fit on one.
pub(super) const BREAK: &str = "\0\0";

/// Engines recurse once for each member of a list, so longer ones are cut into brackets of this many.
pub(super) const LONGEST_LIST: usize = 50;

// SQL ranks its operators as a theory does.
pub(super) use crate::theory::print::Binding;
use Binding::*;

const BINDINGS: [Binding; 7] = [Or, And, Not, Comparison, Sum, Product, Atom];

/// An expression, and how tightly it must bind to stand without brackets.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub index: usize,
    pub needed: Binding,
}

impl Operand {
    pub fn binding(self, needed: Binding) -> Operand {
        Operand { needed, ..self }
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "\0{}\0", self.index * BINDINGS.len() + self.needed as usize)
    }
}

#[derive(Debug)]
pub(super) enum Piece {
    Text(String),
    Break,
    Operand(Operand),
}

#[derive(Debug)]
pub(super) struct Expression {
    pub pieces: Vec<Piece>,
    pub binding: Binding,
    pub name: Option<String>,
    /// Whether it must be a column, as whatever reads the user's table must.
    pub is_pinned: bool,
}

impl Expression {
    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        self.pieces.iter().filter_map(|piece| if let Piece::Operand(operand) = piece { Some(*operand) } else { None })
    }

    /// Whether it is a literal, which any subquery can hold.
    pub fn is_literal(&self) -> bool {
        !self.is_pinned && self.operands().next().is_none()
    }
}

/// Each after its operands, and equal ones once.
#[derive(Debug, Default)]
pub(super) struct Expressions {
    pub all: Vec<Expression>,
    by_text: HashMap<String, usize>,
}

impl Expressions {
    pub fn add(&mut self, binding: Binding, text: String) -> Operand {
        let index = *self.by_text.entry(text).or_insert_with_key(|text| {
            let piece = |(place, part): (usize, &str)| match part.parse::<usize>() {
                _ if place % 2 == 0 => (!part.is_empty()).then(|| Piece::Text(part.to_owned())),
                Ok(number) => Some(Piece::Operand(Operand {
                    index: number / BINDINGS.len(),
                    needed: BINDINGS[number % BINDINGS.len()],
                })),
                Err(_) => Some(Piece::Break),
            };
            let pieces = text.split('\0').enumerate().filter_map(piece).collect();
            self.all.push(Expression { pieces, binding, name: None, is_pinned: false });
            self.all.len() - 1
        });
        Operand { index, needed: Or }
    }

    pub fn atom(&mut self, text: String) -> Operand {
        self.add(Atom, text)
    }

    /// An expression that is a column wherever it is used.
    pub fn pinned(&mut self, name: &str, text: String) -> Operand {
        let column = self.atom(text);
        self.all[column.index].is_pinned = true;
        self.name(column, name);
        column
    }

    /// The first name that an expression is given stands.
    pub fn name(&mut self, operand: Operand, name: &str) {
        let expression = &mut self.all[operand.index];
        if expression.name.is_none() && !expression.is_literal() {
            expression.name = Some(name.to_owned());
        }
    }

    /// How many times larger an expression would be if it shared nothing.
    pub fn blow_up(&self, operand: Operand) -> f64 {
        let mut sizes: Vec<f64> = Vec::with_capacity(self.all.len());
        for expression in &self.all {
            let operands = expression.operands().filter(|_| !expression.is_pinned);
            sizes.push(1.0 + operands.map(|own| sizes[own.index]).sum::<f64>());
        }
        sizes[operand.index] / self.all.len() as f64
    }

    /// The first result whose condition is true, or else `otherwise`, or else NULL.
    pub fn case(&mut self, branches: &[(String, String)], otherwise: Option<String>) -> Operand {
        self.atom(case(branches, otherwise))
    }

    /// One member or more, joined by `OR`, `AND` or `+`. The order in which they are taken must not matter.
    pub fn list(&mut self, binding: Binding, members: &[Operand]) -> Operand {
        let (word, needed) = match binding {
            Or => ("OR", Not),
            And => ("AND", Not),
            _ => ("+", Product),
        };
        match members {
            [only] => *only,
            _ if members.len() > LONGEST_LIST => {
                let parts: Vec<_> = members.chunks(LONGEST_LIST).map(|part| self.list(binding, part)).collect();
                self.list(binding, &parts)
            }
            _ => {
                let members: Vec<_> = members.iter().map(|member| member.binding(needed).to_string()).collect();
                self.add(binding, members.join(&format!("{BREAK}{word} ")))
            }
        }
    }
}

pub(super) fn case(branches: &[(String, String)], otherwise: Option<String>) -> String {
    let branches = branches.iter().map(|(condition, result)| format!("WHEN {condition} THEN {result}"));
    let clauses: Vec<_> = branches.chain(otherwise.map(|result| format!("ELSE {result}"))).collect();
    match &clauses[..] {
        [only] => format!("CASE {only} END"),
        _ => format!("CASE{BREAK}{} END", clauses.join(BREAK)),
    }
}

/// A test for one literal or more.
pub(super) fn among(subject: impl fmt::Display, literals: &[String]) -> String {
    match literals {
        [only] => format!("{subject} = {only}"),
        _ => format!("{subject} IN ({})", literals.join(", ")),
    }
}
