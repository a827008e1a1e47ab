//! What a mixture makes of one row: what each expert said, how far it was trusted, and the trusted one's reasons.

use super::{Explanation, by_class, class_name, explain};
use crate::model::Mixture;
use crate::table::Table;

#[derive(Clone, Debug)]
pub struct Counsel {
    pub method: String,
    pub probabilities: Vec<(String, f32)>,
    pub opinions: Vec<Opinion>,
    /// The place in `opinions` of the most trusted expert that backs the answer, and its own explanation.
    pub trusted: Option<(usize, Box<Explanation>)>,
}

#[derive(Clone, Debug)]
pub struct Opinion {
    pub expert: String,
    pub answer: Option<String>,
    /// From 0 to 1.
    pub trust: f32,
}

impl Counsel {
    /// For a table's first row.
    pub(super) fn new(mixture: &Mixture, row: &Table) -> Counsel {
        let (consultation, members) = (mixture.consult(row), mixture.panel().members());
        let opinions = members.iter().zip(consultation.trust.row(0)).map(|(member, &trust)| Opinion {
            expert: member.name.clone(),
            answer: class_name(member.expert.schema(), member.expert.answers(&member.view(row))[0]),
            trust,
        });
        let explained = |index: usize| (index, Box::new(explain(&members[index].expert, &members[index].view(row), 0)));
        Counsel {
            method: mixture.method().to_owned(),
            probabilities: by_class(mixture.panel().schema(), consultation.probabilities.row(0).iter().copied()),
            opinions: opinions.collect(),
            trusted: consultation.routes()[0].map(explained),
        }
    }
}
