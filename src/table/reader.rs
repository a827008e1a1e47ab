//! A table whose header has been found, as runs of cells, whatever its format.

use super::cells::Cells;
use super::error::TableError;
use super::evidence::{Evidence, Scope, Watch};
use super::header::Header;
use super::number::{Decimal, Notation};
use super::options::ReadOptions;
use super::rows::RowReader;
use super::skipped::Skipped;

pub struct Reader<'a> {
    source: CellSource<'a>,
    names: Vec<String>,
    /// With what the first rows show.
    watch: Option<(Watch, Evidence)>,
}

pub enum CellSource<'a> {
    Text(Box<RowReader<'a>>),
    #[cfg(feature = "arrow")]
    Arrow(super::arrow::BatchReader),
}

impl<'a> Reader<'a> {
    pub fn open(header: Header, source: CellSource<'a>) -> (Header, Reader<'a>) {
        let names = header.names.clone();
        (header, Reader { source, names, watch: None })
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
    /// [`Reader::stream`] then fails if one of the columns `numbers` depends on it and a later row contradicts it.
    pub fn notation(&mut self, numbers: &[usize], options: &ReadOptions) -> Result<Notation, TableError> {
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
        let mut scope = Scope { columns, numbers: numbers.to_vec(), separator };
        scope.numbers.sort_unstable();
        let evidence = Evidence::of(&*self.sample(&scope.columns)?, &scope);
        // A sheet's own numbers are written with a point, so its text can only contradict that.
        let notation = if is_sheet { Notation::LikelyPoint } else { evidence.notation(separator) };
        let decimal = match notation {
            Notation::Known(decimal) => evidence.needs_watching().then_some(decimal),
            Notation::LikelyPoint => Some(Decimal::Point),
            Notation::Unknown => None,
        };
        let decimal = decimal.filter(|_| !numbers.is_empty());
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
        let Reader { source, names, watch } = self;
        let (watch, mut so_far) = watch.unzip();
        let work = |rows: &dyn Cells| Ok((work(rows)?, watch.as_ref().map(|watch| watch.look(rows))));
        let sink = |(result, later): (T, Option<Evidence>)| {
            if let (Some(watch), Some(so_far), Some(later)) = (&watch, &mut so_far, later) {
                watch.judge(so_far, later, &names)?;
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
