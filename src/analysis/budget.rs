//! A limit on work, counted in steps and never in time, so that every machine reaches the same verdicts.

/// The steps that may still be taken. A step is about as much work as one arithmetic operation on one row.
#[derive(Debug, Default)]
pub struct Budget(usize);

impl Budget {
    pub fn grant(&mut self, steps: usize) {
        self.0 += steps;
    }

    pub fn left(&self) -> usize {
        self.0
    }

    /// None if there are not that many steps left, and then none are.
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        let left = self.0.checked_sub(steps);
        self.0 = left.unwrap_or(0);
        left.map(|_| ())
    }

    /// Runs a task on at most `steps` of this budget.
    pub fn lend<T>(&mut self, steps: usize, task: impl FnOnce(&mut Budget) -> T) -> T {
        let mut share = Budget(steps.min(self.0));
        self.0 -= share.0;
        let result = task(&mut share);
        self.0 += share.0;
        result
    }
}
