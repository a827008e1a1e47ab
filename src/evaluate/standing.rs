//! What became of each rule in training, judged by how the model answers the rows on which the rule holds.

use crate::model::symbolic::{Evaluator, back_up_answers};
use crate::table::Table;
use crate::theory::schema::{Code, MISSING};
use crate::theory::{RuleId, Theory};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    pub rule: RuleId,
    /// The rows on which it holds.
    pub holds: usize,
    /// Those of them on which it helps the theory to an answer that the model does not give.
    pub contradicted: usize,
    /// The rows on which it fails, and holding would have helped the theory to the model's answer.
    pub missed: usize,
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
        let mut blamed = back_up_answers(theory, &truths, answers);
        // That spares a class which comes after the wanted one, though it gives the answer where that one fails.
        if let choices @ [_, _, ..] = &theory.decision().choices[..] {
            let mut reached = vec![MISSING; answers.len()];
            for choice in choices {
                let rows = truths[choice.condition.index()].holds.iter().filter(|&row| answers[row] == choice.class);
                rows.for_each(|row| reached[row] = choice.class);
            }
            let usurping = back_up_answers(theory, &truths, &reached);
            blamed.iter_mut().zip(usurping).for_each(|(rows, more)| *rows = rows.or(&more));
        }
        let standings = theory.rules().filter(|(_, rule)| !rule.fixed).map(|(id, rule)| {
            let holds = &truths[rule.body.index()].holds;
            let (blamed, contradicted) = (&blamed[rule.body.index()], holds.count_shared(&blamed[rule.body.index()]));
            Standing { rule: id, holds: holds.count(), contradicted, missed: blamed.count() - contradicted }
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
