//! Values as lines of matrices. A matrix has a line for each of its values, and an entry along it for each row of data.
//!
//! Many values that are computed alike share one node, so a graph's size follows a theory's depth and not its width.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::builder::{Tensor, concatenate};

#[derive(Clone, Copy)]
pub(super) struct MatrixLine<'b> {
    matrix: Tensor<'b>,
    index: usize,
    /// How many lines the matrix has.
    height: usize,
}

impl<'b> Tensor<'b> {
    pub fn lines(self, height: usize) -> Vec<MatrixLine<'b>> {
        self.builder.widest.update(|widest| widest.max(height));
        (0..height).map(|index| MatrixLine { matrix: self, index, height }).collect()
    }

    /// The line of a matrix that has just one.
    pub fn line(self) -> MatrixLine<'b> {
        MatrixLine { matrix: self, index: 0, height: 1 }
    }

    /// A constant for each line, in this tensor's element type.
    pub fn for_each_line<V: Into<f64>>(self, values: impl IntoIterator<Item = V>) -> Tensor<'b> {
        let values: Vec<f64> = values.into_iter().map(Into::into).collect();
        self.builder.constant(self.element, &[values.len(), 1], values)
    }

    /// From a line of codes, a line for each code below `count`: 1 where that is the code, and 0 elsewhere.
    pub fn one_hot(self, count: usize) -> Tensor<'b> {
        self.builder.widest.update(|widest| widest.max(count));
        self.indicate("Equal", self.for_each_line(0..count as u32))
    }

    /// From a line of codes, the line of the values at those indices in a table.
    pub fn recode(self, table: impl IntoIterator<Item = usize>) -> Tensor<'b> {
        let table: Vec<usize> = table.into_iter().collect();
        self.builder.indices(&[table.len()], table).look_up(self)
    }

    pub fn sum_of_lines(self) -> Tensor<'b> {
        self.reduce("ReduceSum", 0, true)
    }

    pub fn largest_of_lines(self) -> Tensor<'b> {
        self.reduce("ReduceMax", 0, true)
    }
}

/// One line or more, as one matrix.
pub(super) fn stack<'b>(lines: impl IntoIterator<Item = MatrixLine<'b>>) -> Tensor<'b> {
    let lines: Vec<MatrixLine> = lines.into_iter().collect();
    arrange(&lines, &[lines.len()])
}

/// Lists of lines as `[longest list, lists, rows]`, to be reduced along the first axis. `pad` fills out short lists.
pub(super) fn stack_lists<'b>(
    lists: &[Vec<MatrixLine<'b>>],
    pad: impl Fn(&[MatrixLine<'b>]) -> MatrixLine<'b>,
) -> Tensor<'b> {
    let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
    let member = |index: usize, list: &[MatrixLine<'b>]| list.get(index).copied().unwrap_or_else(|| pad(list));
    let lines: Vec<MatrixLine> =
        (0..longest).flat_map(|index| lists.iter().map(move |list| member(index, list))).collect();
    arrange(&lines, &[longest, lists.len()])
}

fn arrange<'b>(lines: &[MatrixLine<'b>], shape: &[usize]) -> Tensor<'b> {
    let builder = lines[0].matrix.builder;
    builder.widest.update(|widest| widest.max(lines.len()));
    let pick = |matrix: Tensor<'b>, height: usize, indices: Vec<usize>, shape: &[usize]| {
        let is_whole = shape == [height] && indices.iter().copied().eq(0..height);
        if is_whole { matrix } else { matrix.look_up(builder.indices(shape, indices)) }
    };
    let mut parts: IndexMap<usize, (MatrixLine, IndexSet<usize, RandomState>), RandomState> = IndexMap::default();
    for line in lines {
        parts.entry(line.matrix.index).or_insert_with(|| (*line, IndexSet::default())).1.insert(line.index);
    }
    if parts.len() == 1 {
        return pick(lines[0].matrix, lines[0].height, lines.iter().map(|line| line.index).collect(), shape);
    }
    let (mut starts, mut height) = (Vec::new(), 0);
    for (_, indices) in parts.values() {
        starts.push(height);
        height += indices.len();
    }
    let index = |line: &MatrixLine| {
        let (part, _, (_, indices)) = parts.get_full(&line.matrix.index)?;
        Some(starts[part] + indices.get_index_of(&line.index)?)
    };
    let picked = parts
        .values()
        .map(|(first, indices)| pick(first.matrix, first.height, indices.iter().copied().collect(), &[indices.len()]));
    pick(concatenate(&Vec::from_iter(picked)), height, lines.iter().filter_map(index).collect(), shape)
}
