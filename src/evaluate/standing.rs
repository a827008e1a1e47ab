//! What became of each rule in training, judged by how the model answers the rows on which the rule holds.

use crate::schema::Code;
use crate::symbolic::{Evaluator, back_up_answers};
use crate::table::Table;
use crate::theory::{RuleId, Theory};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    pub rule: RuleId,
    /// The rows on which it holds.
    pub holds: usize,
    /// Those of them on which it helps the theory to an answer that the model does not give.
    pub contradicted: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The model stands by it on at least 19 in 20 of its rows.
    Strengthened,
    Weakened,
    /// The model goes against it on most of its rows.
    Overruled,
    /// It holds on no row.
    Untried,
}

impl Standing {
    /// For each rule that is not fixed, given the model's answers on `table`.
    pub fn of_rules(theory: &Theory, table: &Table, answers: &[Code]) -> Vec<Standing> {
        let truths = Evaluator::of_every_condition(theory).evaluate(table).truths;
        let blamed = back_up_answers(theory, &truths, answers);
        let standings = theory.rules().filter(|(_, rule)| !rule.fixed).map(|(id, rule)| {
            let holds = &truths[rule.body.index()].holds;
            Standing { rule: id, holds: holds.count(), contradicted: holds.count_shared(&blamed[rule.body.index()]) }
        });
        standings.collect()
    }

    pub fn fate(self) -> Fate {
        match self.holds {
            0 => Fate::Untried,
            holds if 2 * self.contradicted > holds => Fate::Overruled,
            holds if 20 * self.contradicted > holds => Fate::Weakened,
            _ => Fate::Strengthened,
        }
    }
}

impl Fate {
    pub fn name(self) -> &'static str {
        match self {
            Fate::Strengthened => "strengthened",
            Fate::Weakened => "weakened",
            Fate::Overruled => "overruled",
            Fate::Untried => "never holds",
        }
    }
}
