//! A table whose header has been found, as runs of cells, whatever its format.

use crate::table::cells::decimal_mark::{MarkEvidence, Watch, WatchedColumns};
use crate::table::cells::number::Notation;
use crate::table::cells::untyped::Cells;
use crate::table::error::{ColumnRole, Problem, TableError};
use crate::table::options::{Decimal, ReadOptions};
use crate::table::text::header::Header;
use crate::table::text::rows::TextReader;
use crate::table::text::skipped::Skipped;

pub struct CellReader<'a> {
    pub header: Header,
    source: CellSource<'a>,
    /// With what the first rows show.
    watch: Option<(Watch, MarkEvidence)>,
}

pub enum CellSource<'a> {
    Text(Box<TextReader<'a>>),
    #[cfg(feature = "arrow")]
    Arrow(crate::table::formats::arrow::BatchReader),
}

impl<'a> CellReader<'a> {
    pub fn new(header: Header, source: CellSource<'a>) -> CellReader<'a> {
        CellReader { header, source, watch: None }
    }

    /// The index of the column that a name means. If there is none, the error offers the nearest of `suggestions`.
    pub fn column<'h>(
        &self,
        name: &str,
        role: ColumnRole,
        suggestions: impl FnOnce() -> Vec<&'h str>,
    ) -> Result<usize, TableError> {
        let column = self.header.column(name)?.ok_or_else(|| self.header.absent(name, role, &suggestions()))?;
        match self.unreadable_type(column) {
            Some(found) => Err(Problem::ColumnType { column: self.header.names[column].clone(), found }.into()),
            None => Ok(column),
        }
    }

    /// How many cells every row has at the least.
    pub fn width(&self) -> usize {
        match &self.source {
            CellSource::Text(reader) => reader.width(),
            #[cfg(feature = "arrow")]
            CellSource::Arrow(reader) => reader.width(),
        }
    }

    /// The name of a column's type, if its cells are not single values.
    #[cfg_attr(not(feature = "arrow"), expect(unused_variables))]
    pub fn unreadable_type(&self, column: usize) -> Option<String> {
        match &self.source {
            CellSource::Text(_) => None,
            #[cfg(feature = "arrow")]
            CellSource::Arrow(reader) => reader.unreadable_type(column),
        }
    }

    /// The first rows, in at least these columns.
    #[cfg_attr(not(feature = "arrow"), expect(unused_variables))]
    pub fn sample(&self, columns: &[usize]) -> Result<Box<dyn Cells>, TableError> {
        Ok(match &self.source {
            CellSource::Text(reader) => Box::new(reader.sample()),
            #[cfg(feature = "arrow")]
            CellSource::Arrow(reader) => Box::new(reader.sample(columns)?),
        })
    }

    /// The decimal mark that was given, or else the one that the first rows show.
    /// [`CellReader::stream`] then fails if one of the columns `numbers` depends on it and a later row contradicts it.
    pub fn notation(&mut self, mut numbers: Vec<usize>, options: &ReadOptions) -> Result<Notation, TableError> {
        if let Some(decimal) = options.decimal {
            return Ok(Notation::Known(decimal));
        }
        let all = 0..self.width();
        let (columns, separator, is_sheet): (Vec<usize>, _, _) = match &self.source {
            CellSource::Text(reader) => (all.collect(), reader.separator(), reader.is_sheet()),
            #[cfg(feature = "arrow")]
            CellSource::Arrow(reader) if numbers.iter().any(|&column| reader.is_text(column)) => {
                (all.filter(|&column| reader.is_text(column)).collect(), None, false)
            }
            #[cfg(feature = "arrow")]
            CellSource::Arrow(_) => return Ok(Notation::LikelyPoint),
        };
        numbers.sort_unstable();
        let scope = WatchedColumns { columns, numbers, separator };
        let evidence = MarkEvidence::of(&*self.sample(&scope.columns)?, &scope);
        // A sheet's own numbers are written with a point, so its text can only contradict that.
        let notation = if is_sheet { Notation::LikelyPoint } else { evidence.notation(separator) };
        let decimal = match notation {
            Notation::Known(decimal) => evidence.needs_watching().then_some(decimal),
            Notation::LikelyPoint => Some(Decimal::Point),
            Notation::Unknown => None,
        };
        let decimal = decimal.filter(|_| !scope.numbers.is_empty());
        self.watch = decimal.map(|decimal| (Watch::new(scope, decimal, &evidence), evidence));
        Ok(notation)
    }

    /// Runs `work` on up to `most_rows` rows of `columns` at a time, on all cores, and gives `sink` the results in
    /// order.
    #[cfg_attr(not(feature = "arrow"), expect(unused_variables))]
    pub fn stream<T: Send, E: From<TableError> + Send>(
        self,
        columns: &[usize],
        most_rows: usize,
        work: impl Fn(&dyn Cells) -> Result<T, TableError> + Sync,
        mut sink: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<Skipped, E> {
        let CellReader { header, source, watch } = self;
        let (watch, mut so_far) = watch.unzip();
        let work = |rows: &dyn Cells| Ok((work(rows)?, watch.as_ref().map(|watch| watch.look(rows))));
        let sink = |(result, later): (T, Option<MarkEvidence>)| {
            if let (Some(watch), Some(so_far), Some(later)) = (&watch, &mut so_far, later) {
                watch.judge(so_far, later, &header.names)?;
            }
            sink(result)
        };
        match source {
            CellSource::Text(reader) => reader.stream(most_rows, work, sink),
            #[cfg(feature = "arrow")]
            CellSource::Arrow(reader) => {
                let watched = watch.as_ref().map_or(&[][..], |watch| &watch.scope.columns);
                reader.stream(&[columns, watched].concat(), most_rows, work, sink).map(|()| Skipped::default())
            }
        }
    }
}
