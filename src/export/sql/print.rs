//! Writes layers of expressions as one query, with lines broken where they are long.

use foldhash::{HashMap, HashSet};

use super::Dialect;
use super::dialect::NAME_BYTES;
use super::expressions::SqlExpression;
use super::fragment::{Operand, SqlPart};
use super::layout::Layer;
use crate::export::ExportError;

const LINE: usize = 110;

pub(super) struct Printer<'a> {
    all: &'a [SqlExpression],
    layers: &'a [Layer],
    dialect: Dialect,
    /// The quoted name of each expression that is a column.
    columns: HashMap<usize, String>,
    anchored: HashSet<usize>,
    /// How long each expression is on one line.
    widths: Vec<usize>,
}

impl<'a> Printer<'a> {
    pub fn new(all: &'a [SqlExpression], layers: &'a [Layer], dialect: Dialect) -> Printer<'a> {
        let anchored = layers.iter().flat_map(|layer| &layer.anchored).copied().collect();
        let mut printer = Printer { all, layers, dialect, columns: HashMap::default(), anchored, widths: Vec::new() };
        printer.name_columns();
        for expression in all {
            let width = |part: &SqlPart| match part {
                SqlPart::Text(text) => text.len(),
                SqlPart::Break => 1,
                SqlPart::Operand(operand) => {
                    printer.columns.get(&operand.index).map_or(printer.widths[operand.index], String::len)
                }
            };
            let width = expression.parts.iter().map(width).sum::<usize>().min(LINE);
            printer.widths.push(width);
        }
        printer
    }

    /// Names stay as near to the theory's as every engine allows, and are numbered where two would be taken for one.
    fn name_columns(&mut self) {
        let (mut taken, mut numbers) = (HashSet::default(), HashMap::<String, usize>::default());
        for &column in self.layers.iter().flat_map(|layer| &layer.defined) {
            let stem = self.all[column].name.as_deref().unwrap_or("part").replace("${", "$ {");
            let stem = stem.replace(char::is_control, " ");
            let stem = &stem[..stem.floor_char_boundary(NAME_BYTES - 10)];
            let number = numbers.entry(stem.to_uppercase().to_lowercase()).or_default();
            let name = loop {
                *number += 1;
                let is_bare = *number == 1 && self.all[column].name.is_some();
                let name = if is_bare { stem.to_owned() } else { format!("{stem} {number}") };
                if taken.insert(name.to_uppercase().to_lowercase()) {
                    break name;
                }
            };
            self.columns.insert(column, self.dialect.quoted(&name));
        }
    }

    /// Selects each result under its name, from the table with these parts to its name.
    pub fn query(&self, results: &[(Operand, &str)], table: &[String]) -> Result<String, ExportError> {
        let mut text = String::new();
        let mut below = self.dialect.reference(table)?;
        let hides_table = table.last().is_some_and(|name| name.to_ascii_lowercase().starts_with("step"));
        for (level, layer) in self.layers.iter().enumerate() {
            let mut items: Vec<String> = match &layer.carried {
                None => vec!["*".to_owned()],
                Some(carried) => {
                    let line =
                        |part: &[usize]| Vec::from_iter(part.iter().map(|column| &*self.columns[column])).join(", ");
                    carried.chunks(6).map(line).collect()
                }
            };
            for &column in &layer.defined {
                let mut item = String::new();
                self.definition(column, 4, &mut item);
                items.push(format!("{item} AS {}", self.columns[&column]));
            }
            let name = format!("{}{}", if hides_table { "layer" } else { "step" }, level + 1);
            let (opening, items) = (if level == 0 { "WITH" } else { "," }, items.join(",\n    "));
            let [before, after] = self.dialect.fence(self.layers.len());
            text += &format!("{opening} {name} AS {before}(\n  SELECT\n    {items}\n  FROM {below}{after}\n)");
            below = name;
        }
        let gap = if text.is_empty() { "" } else { "\n" };
        Ok(format!("{text}{gap}SELECT\n  {}\nFROM {below}\n", self.results(results)?))
    }

    fn results(&self, results: &[(Operand, &str)]) -> Result<String, ExportError> {
        // An alias cannot be escaped, but the name of a structure's field is a string, which can.
        let as_fields = results.iter().any(|(_, name)| self.dialect.substitutes_in(name));
        let mut items = Vec::new();
        for &(result, name) in results {
            let mut item = String::new();
            self.operand(result, 2, &mut item);
            let alias = self.dialect.reference(&[name])?;
            items.push(match () {
                _ if as_fields => format!("{}, {item}", self.dialect.string(name)?),
                _ if item == alias => item,
                _ => format!("{item} AS {alias}"),
            });
        }
        let items = items.join(",\n  ");
        Ok(if as_fields { format!("inline(array(named_struct({items})))") } else { items })
    }

    fn operand(&self, operand: Operand, indent: usize, text: &mut String) {
        if let Some(name) = self.columns.get(&operand.index) {
            let is_anchored = self.anchored.contains(&operand.index);
            return text.push_str(&if is_anchored { format!("coalesce({name}, {name})") } else { name.clone() });
        }
        let is_bracketed = self.all[operand.index].binding < operand.needed;
        text.extend(is_bracketed.then_some('('));
        self.definition(operand.index, indent, text);
        text.extend(is_bracketed.then_some(')'));
    }

    fn definition(&self, index: usize, mut indent: usize, text: &mut String) {
        let parts = &self.all[index].parts;
        let is_broken = indent + self.widths[index] >= LINE && parts.iter().any(|part| matches!(part, SqlPart::Break));
        if is_broken {
            indent = (indent + 2).min(LINE / 2);
        }
        for part in parts {
            match part {
                SqlPart::Text(literal) => text.push_str(literal),
                SqlPart::Break if is_broken => {
                    text.extend(std::iter::once('\n').chain(std::iter::repeat_n(' ', indent)))
                }
                SqlPart::Break => text.push(' '),
                SqlPart::Operand(operand) => self.operand(*operand, indent, text),
            }
        }
    }
}
