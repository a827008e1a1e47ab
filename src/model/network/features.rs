//! A table's rows as a network's inputs.

use fearless_simd::{Level, dispatch};
use ndarray::{Array2, ArrayView2, Axis};

use super::kernels::zeros;
use crate::model::symbolic::prefetch;

/// Lists of any length, one a row, stored end to end.
#[derive(Clone, Debug)]
pub(super) struct Lists<T> {
    pub items: Vec<T>,
    /// Where the first row starts, and then where each ends. Empty while every list has the same length.
    bounds: Vec<usize>,
    length: usize,
}

impl<T> Lists<T> {
    pub fn new() -> Lists<T> {
        Lists { items: Vec::new(), bounds: Vec::new(), length: 0 }
    }

    /// Lists that all have one length.
    pub fn even(items: Vec<T>, length: usize) -> Lists<T> {
        Lists { items, bounds: Vec::new(), length }
    }

    /// Ends this row's list. Every row's must be ended, in order.
    #[inline(always)]
    pub fn end_row(&mut self, row: usize) {
        if row == 0 {
            self.length = self.items.len();
        } else if !self.bounds.is_empty() {
            self.bounds.push(self.items.len());
        } else if self.items.len() != (row + 1) * self.length {
            self.bounds = (0..=row).map(|row| row * self.length).chain([self.items.len()]).collect();
        }
    }

    #[inline(always)]
    pub fn view(&self) -> ListsView<'_, T> {
        ListsView { items: &self.items, bounds: &self.bounds, length: self.length }
    }
}

/// A copy of the pointers, which a loop that writes to memory can keep in registers.
pub(super) struct ListsView<'a, T> {
    items: &'a [T],
    bounds: &'a [usize],
    length: usize,
}

impl<'a, T> ListsView<'a, T> {
    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [T] {
        match self.bounds.is_empty() {
            true => &self.items[row * self.length..][..self.length],
            false => &self.items[self.bounds[row]..self.bounds[row + 1]],
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Features {
    pub(super) on: Lists<u32>,
    pub(super) partly_on: Lists<(u32, f32)>,
    /// A row after another.
    pub(super) dense: Vec<f32>,
    pub(super) rows: usize,
    /// The dense features in a row.
    pub(super) width: usize,
}

impl Features {
    /// Rows with so many dense features, all zero, and no indicator on.
    pub fn zeros(rows: usize, width: usize) -> Features {
        Features { on: Lists::new(), partly_on: Lists::new(), dense: zeros(rows * width), rows, width }
    }

    /// Adds each block's columns after the dense features.
    pub fn extend(&mut self, blocks: &[ArrayView2<f32>]) {
        let width = self.width + blocks.iter().map(|block| block.ncols()).sum::<usize>();
        let (mut all, mut start) = (Array2::zeros((self.rows, width)), 0);
        for block in [self.dense()].into_iter().chain(blocks.iter().map(|block| block.view())) {
            all.slice_axis_mut(Axis(1), (start..start + block.ncols()).into()).assign(&block);
            start += block.ncols();
        }
        (self.dense, self.width) = (all.into_raw_vec_and_offset().0, width);
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The indicators that are 1.
    #[inline(always)]
    pub fn on(&self, row: usize) -> &[u32] {
        self.on.view().row(row)
    }

    /// The indicators that lie between 0 and 1, with their values.
    #[inline(always)]
    pub fn partly_on(&self, row: usize) -> &[(u32, f32)] {
        self.partly_on.view().row(row)
    }

    /// Asks for these rows' memory, which is scattered when they are shuffled.
    pub fn prefetch(&self, rows: &[usize]) {
        const FITS_IN_CACHE: usize = 1 << 20;
        fn each<'a, T: 'a>(all: &[T], rows: &[usize], of_row: impl Fn(usize) -> &'a [T]) {
            if size_of_val(all) > FITS_IN_CACHE {
                dispatch!(Level::new(), simd => for &row in rows {
                    prefetch(simd, of_row(row));
                });
            }
        }
        each(&self.on.items, rows, |row| self.on(row));
        each(&self.partly_on.items, rows, |row| self.partly_on(row));
        each(&self.dense, rows, |row| self.dense_row(row));
    }

    /// How many indicators are not 0 on an average row.
    pub fn density(&self) -> f64 {
        (self.on.items.len() + self.partly_on.items.len()) as f64 / self.rows.max(1) as f64
    }

    /// A row for each row, and a column for each dense feature.
    pub fn dense(&self) -> ArrayView2<'_, f32> {
        ArrayView2::from_shape((self.rows, self.width), &self.dense).expect("each row has every dense feature")
    }

    #[inline(always)]
    pub(super) fn dense_row(&self, row: usize) -> &[f32] {
        &self.dense[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub(super) fn dense_slice<const COUNT: usize>(&self, row: usize, first: usize) -> &[f32; COUNT] {
        &self.dense[row * self.width + first..].as_chunks().0[0]
    }
}
