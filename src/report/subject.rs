//! What the page is about: an expert with its goal, its answers and its rivals.

use std::sync::Arc;

use crate::evaluate::{Confusion, Contribution, Scorecard, positive_class};
use crate::model::Expert;
use crate::present::{class_label, classes_of_interest};
use crate::table::Examples;
use crate::theory::Goal;
use crate::theory::schema::Code;

pub struct Subject<'a> {
    pub expert: &'a Expert,
    pub examples: &'a Examples,
    pub goal: &'a Goal,
    pub answers: Vec<Code>,
    pub card: Scorecard,
    /// Each class's rows, by weight.
    pub class_rows: Vec<f64>,
    /// The class that matters most, if one does.
    pub class: Option<Code>,
    /// What the expert was made to improve on: its rules, or the best of its members.
    pub predecessor: Option<Rival>,
    /// The best answer to give to every row.
    pub constant: Rival,
    /// The costs by which rivals are ranked. Where only a class's rarity or a bound says that it matters, they are
    /// balanced, since plain accuracy would favour never giving it.
    pub ranking_goal: Goal,
}

/// Another way of answering the same rows.
pub struct Rival {
    /// With code between backticks.
    pub name: String,
    pub answers: Vec<Code>,
    pub confusion: Confusion,
}

impl<'a> Subject<'a> {
    pub fn new(expert: &'a Expert, examples: &'a Examples, goal: &'a Goal) -> Subject<'a> {
        let (card, class_rows) = (Scorecard::new(expert, examples), examples.class_rows(expert.schema().class_count()));
        let rival =
            |name: String, answers: Vec<Code>| Rival { name, confusion: Confusion::of(examples, &answers), answers };
        let balanced = class_rows.iter().map(|&rows| if rows > 0.0 { rows.recip() } else { 1.0 }).collect();
        let costs = if Contribution::goes_by_lift(goal, &class_rows) { balanced } else { goal.costs.clone() };
        let ranking_goal = Goal { costs, ..Goal::default() };
        let predecessor = if !expert.members().is_empty() && !expert.is_blend() {
            let members =
                expert.members().iter().map(|member| rival("its best expert".into(), member.answers(&examples.table)));
            members
                .min_by(|one, other| one.confusion.cost(&ranking_goal).total_cmp(&other.confusion.cost(&ranking_goal)))
        } else {
            (!expert.is_theory() && expert.theory().rules().len() > 0).then(|| {
                rival("the rules as written".into(), Expert::from(Arc::clone(expert.theory())).answers(&examples.table))
            })
        };
        let saving = |class: Code| goal.cost(class) * class_rows[usize::from(class)];
        let best =
            (0..class_rows.len() as Code).max_by(|&one, &other| saving(one).total_cmp(&saving(other))).unwrap_or(0);
        let name = format!("always answering `{}`", class_label(expert.schema(), best));
        let class = classes_of_interest(goal, &class_rows).first().copied();
        Subject {
            expert,
            examples,
            goal,
            answers: expert.answers(&examples.table),
            class: class.or_else(|| positive_class(expert, &card.confusion)),
            card,
            class_rows,
            predecessor,
            constant: rival(name, vec![best; examples.rows()]),
            ranking_goal,
        }
    }

    /// The cost that the expert saves on a rival, in standard deviations of chance: McNemar's statistic.
    pub fn lead(&self, rival: &Rival, cost: impl Fn(Code) -> f64) -> f64 {
        let (mut gain, mut variance) = (0.0, 0.0);
        for (row, &label) in self.examples.labels.iter().enumerate() {
            let change = f64::from(self.answers[row] == label) - f64::from(rival.answers[row] == label);
            let change = change * cost(label) * self.examples.weight(row);
            (gain, variance) = (gain + change, variance + change * change);
        }
        if variance > 0.0 { gain / f64::sqrt(variance) } else { 0.0 }
    }
}
