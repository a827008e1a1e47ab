//! The curvature of a regression's log posterior, with every row taken to have the same: I + c·XᵀX, for some number c.

use fearless_simd::{Level, dispatch};
use ndarray::{Array2, ArrayView2};

/// XᵀX, or XXᵀ if that is smaller.
pub(super) struct Gram {
    matrix: Array2<f32>,
    /// X, if the matrix is XXᵀ.
    wide: Option<Array2<f32>>,
}

impl Gram {
    pub fn of(design: Array2<f32>) -> Gram {
        match design.nrows() < design.ncols() {
            true => Gram { matrix: design.dot(&design.t()), wide: Some(design) },
            false => Gram { matrix: design.t().dot(&design), wide: None },
        }
    }

    /// I + factor·XᵀX.
    pub fn curvature(&self, factor: f64) -> Curvature<'_> {
        let mut lower: Vec<Vec<f64>> = Vec::new();
        dispatch!(Level::new(), _simd => for products in self.matrix.rows() {
            let mut row = Vec::with_capacity(lower.len() + 1);
            row.extend(products.iter().take(lower.len()).map(|&it| factor * f64::from(it)));
            substitute_forwards(&lower, &mut row);
            // But for rounding, this is never negative.
            let rest = factor * f64::from(products[lower.len()]) - dot(&row, &row);
            row.push((1.0 + rest.max(0.0)).sqrt());
            lower.push(row);
        });
        Curvature { lower, factor, wide: self.wide.as_ref() }
    }
}

pub(super) struct Curvature<'a> {
    /// The Cholesky factor's rows, each as far as the diagonal.
    lower: Vec<Vec<f64>>,
    factor: f64,
    wide: Option<&'a Array2<f32>>,
}

impl Curvature<'_> {
    /// The same for both forms, by Sylvester's identity.
    pub fn log_determinant(&self) -> f64 {
        self.lower.iter().filter_map(|row| row.last()).map(|pivot| 2.0 * pivot.ln()).sum()
    }

    /// Its inverse times these columns. The wide form takes Woodbury's identity.
    pub fn solve(&self, columns: ArrayView2<f32>) -> Array2<f32> {
        match self.wide {
            None => self.substitute(columns.to_owned()),
            Some(design) => &columns - design.t().dot(&self.substitute(design.dot(&columns))) * self.factor as f32,
        }
    }

    fn substitute(&self, mut columns: Array2<f32>) -> Array2<f32> {
        dispatch!(Level::new(), _simd => for mut column in columns.columns_mut() {
            let mut values = Vec::from_iter(column.iter().map(|&cell| f64::from(cell)));
            substitute_forwards(&self.lower, &mut values);
            for (index, row) in self.lower.iter().enumerate().rev() {
                let value = values[index] / row[index];
                values[..index].iter_mut().zip(row).for_each(|(earlier, factor)| *earlier -= factor * value);
                (values[index], column[index]) = (value, value as f32);
            }
        });
        columns
    }
}

#[inline(always)]
fn substitute_forwards(lower: &[Vec<f64>], values: &mut [f64]) {
    for (index, row) in lower.iter().enumerate() {
        values[index] = (values[index] - dot(&row[..index], &values[..index])) / row[index];
    }
}

#[inline(always)]
fn dot(left: &[f64], right: &[f64]) -> f64 {
    let ((lefts, left_rest), (rights, right_rest), mut sums) =
        (left.as_chunks::<8>(), right.as_chunks::<8>(), [0.0; 8]);
    for (left, right) in lefts.iter().zip(rights) {
        for lane in 0..8 {
            sums[lane] += left[lane] * right[lane];
        }
    }
    let [a, b, c, d]: [f64; 4] = std::array::from_fn(|lane| sums[lane] + sums[lane + 4]);
    left_rest.iter().zip(right_rest).fold((a + c) + (b + d), |sum, (left, right)| sum + left * right)
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};

    use super::Gram;

    #[test]
    fn both_forms_solve_and_have_one_determinant() {
        let tall = array![[1.0f32, 2.0], [0.0, -1.0], [3.0, 1.0]];
        for design in [tall.clone(), tall.t().to_owned()] {
            let matrix = Array2::eye(design.ncols()) + design.t().dot(&design) * 0.5;
            let gram = Gram::of(design);
            let curvature = gram.curvature(0.5);
            // (1 + 10/2)(1 + 6/2) − (5/2)²
            assert!((curvature.log_determinant() - 17.75f64.ln()).abs() < 1e-6);
            let error = curvature.solve(matrix.view()) - Array2::<f32>::eye(matrix.nrows());
            assert!(error.iter().all(|error| error.abs() < 1e-5), "{error}");
        }
    }
}
