//! The training curve: the log loss of the batches as they pass, which costs no forward pass of its own.

use crate::model::network::Pass;
use crate::theory::schema::Code;

/// About so many rows go into each point, however many training visits.
const ROWS_A_POINT: usize = 1024;

pub(crate) struct History {
    steps_a_point: usize,
    /// One step in so many is looked at.
    stride: usize,
    steps: usize,
    total_loss: f32,
    rows: usize,
    pub losses: Vec<f32>,
}

impl History {
    pub fn new(steps_a_point: usize, batch: usize) -> History {
        let (steps_a_point, stride) =
            (steps_a_point.max(1), (steps_a_point.saturating_mul(batch) / ROWS_A_POINT).max(1));
        History { steps_a_point, stride, steps: 0, total_loss: 0.0, rows: 0, losses: Vec::new() }
    }

    /// Records one step, whose forward pass was over these rows.
    pub fn record(&mut self, pass: &Pass, labels: &[Code], rows: &[usize]) {
        if self.steps.is_multiple_of(self.stride) {
            let likelihood = |(lane, &row): (usize, &usize)| pass.probabilities(labels[row].into())[lane].max(1e-7);
            self.total_loss -= rows.iter().enumerate().map(likelihood).map(f32::ln).sum::<f32>();
            self.rows += rows.len();
        }
        self.steps += 1;
        if self.steps == self.steps_a_point {
            self.losses.push(self.total_loss / self.rows as f32);
            (self.steps, self.total_loss, self.rows) = (0, 0.0, 0);
        }
    }
}
