//! Chooses which expressions become columns, and stacks those in subqueries, each of which reads the one below.
//!
//! An expression is a column if it has a name, is too long to repeat and is used twice, or has grown too deep for the
//! engines. So the query's size is in proportion to the theory's.

use super::Dialect;
use super::expressions::SqlExpression;
use super::fragment::{Binding, Operand, SqlPart};
use crate::export::ExportError;

/// The most characters of an expression that is written out wherever it is used, and what an operand counts for.
const BRIEF: usize = 68;
const OPERAND: usize = 8;

/// The engines stop at 1,000, or where their stacks end.
const TALLEST: usize = 100;

/// With more subqueries than this, a name that is used once gives way to its definition.
const FEW_LAYERS: usize = 24;

/// A subquery passes all columns on with `*` while there are no more than this. Else it lists those still needed.
const FEW_COLUMNS: usize = 64;

/// One subquery. Its columns are indices of expressions.
#[derive(Clone, Debug, Default)]
pub(super) struct Layer {
    /// The columns that it passes on from below, unless it passes all.
    pub carried: Option<Vec<usize>>,
    pub defined: Vec<usize>,
    /// Those of its new columns that must be mentioned twice, or Spark would merge them into too tall an expression.
    pub anchored: Vec<usize>,
}

/// The subqueries from which `results` can be selected. The first reads the user's table.
pub(super) fn layers(all: &[SqlExpression], results: &[Operand], dialect: Dialect) -> Result<Vec<Layer>, ExportError> {
    match Layering::new(all, results, dialect, true).layers() {
        Ok(layers) if layers.len() <= FEW_LAYERS => Ok(layers),
        _ => Layering::new(all, results, dialect, false).layers(),
    }
}

struct Layering<'a> {
    all: &'a [SqlExpression],
    results: &'a [Operand],
    dialect: Dialect,
    /// How often each expression is mentioned in the query: 0, 1, or 2 for more.
    uses: Vec<usize>,
    is_column: Vec<bool>,
}

impl<'a> Layering<'a> {
    fn new(all: &'a [SqlExpression], results: &'a [Operand], dialect: Dialect, keeps_names: bool) -> Layering<'a> {
        let mut layering =
            Layering { all, results, dialect, uses: vec![0; all.len()], is_column: vec![false; all.len()] };
        layering.share(keeps_names);
        layering.cut();
        layering
    }

    fn share(&mut self, keeps_names: bool) {
        let mut lengths: Vec<usize> = Vec::with_capacity(self.all.len());
        for expression in self.all {
            let length = |part: &SqlPart| match part {
                SqlPart::Text(text) => text.len(),
                SqlPart::Break => 1,
                SqlPart::Operand(operand) if self.all[operand.index].name.is_some() => OPERAND,
                SqlPart::Operand(operand) => lengths[operand.index],
            };
            let length = expression.parts.iter().map(length).sum::<usize>().min(BRIEF + 1);
            lengths.push(if expression.is_literal() { OPERAND } else { length });
        }
        self.results.iter().for_each(|result| self.uses[result.index] += 1);
        for (index, expression) in self.all.iter().enumerate().rev() {
            let (uses, is_named) = (self.uses[index], expression.name.is_some());
            let is_shared = uses > 1 && (is_named || lengths[index] > BRIEF);
            self.is_column[index] = uses > 0 && (expression.is_pinned || is_named && keeps_names || is_shared);
            for operand in expression.operands() {
                let written = if self.is_column[index] { 1 } else { uses };
                self.uses[operand.index] = (self.uses[operand.index] + written).min(2);
            }
        }
    }

    /// Makes a column of each expression that is too deep a tree, or leaves too much unfinished on the parser's stack.
    fn cut(&mut self) {
        let mut depths: Vec<(usize, usize)> = Vec::with_capacity(self.all.len());
        for (index, expression) in self.all.iter().enumerate() {
            let (mut height, mut nesting) = (0, 0);
            for (position, operand) in expression.operands().enumerate() {
                let is_bracketed = self.all[operand.index].binding < operand.needed;
                let open = match expression.binding {
                    Binding::Atom => 8,
                    _ if position == 0 && matches!(expression.parts[0], SqlPart::Operand(_)) => 0,
                    _ => 2,
                };
                height = height.max(depths[operand.index].0);
                nesting = nesting.max(depths[operand.index].1 + open + usize::from(is_bracketed));
            }
            height += added_height(expression);
            self.is_column[index] |=
                self.uses[index] > 0 && (height > TALLEST || nesting > self.dialect.most_nesting());
            depths.push(if self.is_column[index] { (0, 0) } else { (height, nesting) });
        }
    }

    /// Spark merges each column that is used once into its user. These must stay, to keep the result short.
    fn anchors(&self) -> Vec<bool> {
        let (mut heights, mut anchors) = (Vec::<usize>::new(), Vec::new());
        for (index, expression) in self.all.iter().enumerate() {
            let height = added_height(expression)
                + expression.operands().map(|operand| heights[operand.index]).max().unwrap_or(0);
            let merges = !self.is_column[index] || self.uses[index] == 1;
            let is_anchor = self.dialect == Dialect::Spark && self.is_column[index] && merges && height > TALLEST;
            heights.push(if merges && !is_anchor { height } else { 0 });
            anchors.push(is_anchor);
        }
        anchors
    }

    /// The most function calls that lie inside each other in any result, through all columns.
    fn nested_calls(&self, anchors: &[bool]) -> usize {
        let mut calls: Vec<usize> = Vec::with_capacity(self.all.len());
        for (expression, &is_anchor) in self.all.iter().zip(anchors) {
            let is_call = expression.parts.iter().any(|part| matches!(part, SqlPart::Text(text) if text.contains('(')));
            let inner = expression.operands().map(|operand| calls[operand.index]).max().unwrap_or(0);
            calls.push(inner + usize::from(is_call) + usize::from(is_anchor));
        }
        self.results.iter().map(|result| calls[result.index]).max().unwrap_or(0)
    }

    fn layers(&self) -> Result<Vec<Layer>, ExportError> {
        // How many layers an expression rests on. A column is defined in the next one.
        let mut rests_on: Vec<usize> = Vec::with_capacity(self.all.len());
        let above = |rests_on: &[usize], index: usize| rests_on[index] + usize::from(self.is_column[index]);
        for expression in self.all {
            rests_on.push(expression.operands().map(|operand| above(&rests_on, operand.index)).max().unwrap_or(0));
        }
        let count = self.results.iter().map(|result| above(&rests_on, result.index)).max().unwrap_or(0);
        let anchors = self.anchors();
        if !self.dialect.takes_depth(count, self.nested_calls(&anchors)) {
            return Err(ExportError::TooDeep(self.dialect));
        }
        let mut layers = vec![Layer::default(); count];
        // The highest layer that reads an expression, where the outer query counts as one more.
        let mut last_read = vec![0; self.all.len()];
        self.results.iter().for_each(|result| last_read[result.index] = count);
        for (index, expression) in self.all.iter().enumerate().rev() {
            let written = if self.is_column[index] { rests_on[index] } else { last_read[index] };
            expression.operands().for_each(|operand| last_read[operand.index] = last_read[operand.index].max(written));
        }
        for column in (0..self.all.len()).filter(|&index| self.is_column[index]) {
            layers[rests_on[column]].defined.push(column);
            layers[rests_on[column]].anchored.extend(anchors[column].then_some(column));
        }

        let mut columns: Vec<usize> = Vec::new();
        for (level, layer) in layers.iter_mut().enumerate() {
            // The first two layers have the cells, which nothing above them needs.
            if level < 2 || columns.len() + layer.defined.len() > FEW_COLUMNS {
                columns.retain(|&column| last_read[column] > level);
                layer.carried = Some(columns.clone());
            }
            columns.extend(&layer.defined);
            let needed = columns.len().max(self.results.len());
            if needed > self.dialect.most_columns() {
                return Err(ExportError::TooWide { dialect: self.dialect, needed });
            }
        }
        Ok(layers)
    }
}

/// The members of a list make a tree as tall as the list is long.
fn added_height(expression: &SqlExpression) -> usize {
    if expression.binding == Binding::Atom { 2 } else { expression.operands().count().max(2) - 1 }
}
