//! SQL expressions that share their operands. Which of them become columns is for `layout` to say.

use foldhash::HashMap;

use super::fragment::Binding::{self, And, Atom, Not, Or, Product};
use super::fragment::{Operand, Sql, SqlPart, sql};

/// Engines recurse once for each member of a list, so longer ones are cut into brackets of this many.
pub(super) const LONGEST_LIST: usize = 50;

#[derive(Debug)]
pub(super) struct SqlExpression {
    pub parts: Vec<SqlPart>,
    pub binding: Binding,
    pub name: Option<String>,
    /// Whether it must be a column, as whatever reads the user's table must.
    pub is_pinned: bool,
}

impl SqlExpression {
    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        self.parts.iter().filter_map(|part| if let SqlPart::Operand(operand) = part { Some(*operand) } else { None })
    }

    /// Whether it is a literal, which any subquery can hold.
    pub fn is_literal(&self) -> bool {
        !self.is_pinned && self.operands().next().is_none()
    }
}

/// Each after its operands, and equal ones once.
#[derive(Debug, Default)]
pub(super) struct Expressions {
    pub all: Vec<SqlExpression>,
    indices: HashMap<Sql, usize>,
}

impl Expressions {
    pub fn add(&mut self, binding: Binding, sql: Sql) -> Operand {
        let index = *self.indices.entry(sql).or_insert_with_key(|sql| {
            self.all.push(SqlExpression { parts: sql.parts.clone(), binding, name: None, is_pinned: false });
            self.all.len() - 1
        });
        Operand { index, needed: Or }
    }

    pub fn atom(&mut self, sql: Sql) -> Operand {
        self.add(Atom, sql)
    }

    /// An expression that is a column wherever it is used.
    pub fn pinned(&mut self, name: &str, sql: Sql) -> Operand {
        let column = self.atom(sql);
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
            sizes.push(1.0 + operands.map(|operand| sizes[operand.index]).sum::<f64>());
        }
        sizes[operand.index] / self.all.len() as f64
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
            _ => self.add(binding, Sql::join(members.iter().map(|member| member.binding(needed)), sql!("\n{} ", word))),
        }
    }
}
