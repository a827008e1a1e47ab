//! The different cells of some columns, just as they are spelt.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::table::cells::untyped::Cells;
use crate::table::error::{ColumnRole, TableError};
use crate::table::options::ReadOptions;
use crate::table::read::data::Data;

/// No more of one column are kept, which bounds the memory.
const MAX_DISTINCT: usize = 1_000_000;

/// For each of the columns `names`, its different cells. `wanted` find the header.
pub fn distinct_cells(
    input: Data,
    names: &[&str],
    wanted: &[&str],
    options: &ReadOptions,
) -> Result<Vec<BTreeSet<String>>, TableError> {
    let reader = input.open(wanted, None, options)?;
    let columns = names.iter().map(|name| reader.column(name, ColumnRole::Input, Vec::new));
    let columns = columns.collect::<Result<Vec<_>, _>>()?;
    let of_rows = |rows: &dyn Cells| {
        let of_column = |&column| {
            let cells: HashSet<_> = (0..rows.count()).map(|row| rows.content(row, column)).collect();
            cells.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect::<BTreeSet<_>>()
        };
        Ok(Vec::from_iter(columns.iter().map(of_column)))
    };
    let mut distinct = vec![BTreeSet::new(); names.len()];
    reader.stream(&columns, usize::MAX, of_rows, |later| {
        let open = distinct.iter_mut().zip(later).filter(|(so_far, _)| so_far.len() < MAX_DISTINCT);
        open.for_each(|(so_far, later)| so_far.extend(later));
        Ok::<_, TableError>(())
    })?;
    Ok(distinct)
}
