//! Sets of rows, a bit a row, and a condition's three values as two such sets.

/// Some of a table's rows. Bits past the last row are always clear.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RowSet {
    words: Vec<u64>,
    rows: usize,
}

impl RowSet {
    /// None of a table's `rows` rows.
    pub fn empty(rows: usize) -> RowSet {
        RowSet { words: vec![0; rows.div_ceil(64)], rows }
    }

    /// The rows that pass a test.
    pub fn from_fn(rows: usize, mut holds: impl FnMut(usize) -> bool) -> RowSet {
        let mut word = |start: usize| {
            (start..rows.min(start + 64)).fold(0, |word, row| word | u64::from(holds(row)) << (row - start))
        };
        RowSet { words: (0..rows).step_by(64).map(&mut word).collect(), rows }
    }

    /// Row `r` is bit `r % 64` of word `r / 64`.
    pub(crate) fn from_words(rows: usize, mut words: Vec<u64>) -> RowSet {
        words.resize(rows.div_ceil(64), 0);
        if let Some(last) = words.last_mut() {
            *last &= u64::MAX >> (rows.next_multiple_of(64) - rows);
        }
        RowSet { words, rows }
    }

    pub(crate) fn words(&self) -> &[u64] {
        &self.words
    }

    pub(crate) fn insert(&mut self, row: usize) {
        self.words[row / 64] |= 1 << (row % 64);
    }

    /// Whether a row of the table is in the set.
    pub fn contains(&self, row: usize) -> bool {
        self.words[row / 64] >> (row % 64) & 1 == 1
    }

    /// Whether it has no row.
    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    /// How many rows it has.
    pub fn count(&self) -> usize {
        self.count_shared(self)
    }

    /// How many rows are in both sets.
    pub fn count_shared(&self, other: &RowSet) -> usize {
        super::kernels::count_shared(&self.words, &other.words)
    }

    /// Its rows, in order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.words.iter().enumerate().flat_map(|(index, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |rest| index * 64 + rest.trailing_zeros() as usize)
        })
    }

    /// The same as [`RowSet::iter`], at once.
    pub(crate) fn to_vec(&self) -> Vec<usize> {
        let mut rows = Vec::with_capacity(self.count());
        for (index, mut rest) in self.words.iter().copied().enumerate() {
            rows.extend((0..rest.count_ones()).map(|_| {
                let row = index * 64 + rest.trailing_zeros() as usize;
                rest &= rest - 1;
                row
            }));
        }
        rows
    }

    /// The intersection.
    pub fn and(&self, other: &RowSet) -> RowSet {
        self.combine(other, |word, other| word & other)
    }

    /// The union.
    pub fn or(&self, other: &RowSet) -> RowSet {
        self.combine(other, |word, other| word | other)
    }

    /// The difference.
    pub fn without(&self, other: &RowSet) -> RowSet {
        self.combine(other, |word, other| word & !other)
    }

    /// The table's other rows.
    pub fn complement(&self) -> RowSet {
        RowSet::from_words(self.rows, self.words.iter().map(|word| !word).collect())
    }

    /// Replaces each word by a function of it and of the same word of some other sets. It must give no rows from none.
    #[inline(always)]
    pub(crate) fn update<const N: usize>(&mut self, others: [&RowSet; N], operation: impl Fn(u64, [u64; N]) -> u64) {
        let others: [&[u64]; N] = std::array::from_fn(|other| &others[other].words[..self.words.len()]);
        for (index, word) in self.words.iter_mut().enumerate() {
            *word = operation(*word, std::array::from_fn(|other| others[other][index]));
        }
    }

    fn combine(&self, other: &RowSet, operation: impl Fn(u64, u64) -> u64) -> RowSet {
        let words = self.words.iter().zip(&other.words).map(|(&word, &other)| operation(word, other));
        RowSet { words: words.collect(), rows: self.rows }
    }
}

/// A condition's value on every row. It is unknown on the rows that are in neither set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Truths {
    /// Where it is true.
    pub holds: RowSet,
    /// Where it is false.
    pub fails: RowSet,
}

impl Truths {
    /// Its value on a row, or `None` if that is unknown.
    pub fn get(&self, row: usize) -> Option<bool> {
        if self.holds.contains(row) { Some(true) } else { self.fails.contains(row).then_some(false) }
    }

    /// Where it is unknown.
    pub fn unknown(&self) -> RowSet {
        self.holds.or(&self.fails).complement()
    }
}
