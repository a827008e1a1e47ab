//! The theories inside a mixture, at any depth, each with the way in which it reads the mixture's columns.

use super::Member;
use crate::analysis::Guarantor;
use crate::model::Expert;
use crate::schema::{Code, InputId, MISSING};

impl Member {
    /// The theory of each expert within this one that is written as rules or was made from them.
    pub(crate) fn guarantors(&self) -> Vec<Guarantor> {
        let (theory, schema) = (self.expert.theory(), self.expert.schema());
        let mut guarantors = match &self.expert {
            Expert::Column(_) => Vec::new(),
            Expert::Mixture(mixture) => mixture.panel().members().iter().flat_map(Member::guarantors).collect(),
            Expert::Rules(_) | Expert::Network(_) => vec![Guarantor {
                name: theory.source().name().to_owned(),
                theory: theory.clone(),
                inputs: schema.inputs_by_id().map(|(input, _)| (input, None)).collect(),
                classes: (0..schema.class_count() as Code).collect(),
            }],
        };
        for guarantor in &mut guarantors {
            guarantor.inputs.iter_mut().for_each(|input| *input = self.source_through(input));
            guarantor.classes.iter_mut().for_each(|class| *class = self.class(*class));
            // A model holds its own copy of the text, which the file of that name may no longer match.
            if !matches!(self.expert, Expert::Rules(_)) {
                guarantor.name = format!("{} in {}", guarantor.theory.source().name(), self.name);
            }
        }
        guarantors
    }

    /// The source of an input that an inner expert takes from this one.
    fn source_through(&self, (input, inner): &(InputId, Option<Vec<Code>>)) -> (InputId, Option<Vec<Code>>) {
        let (shared, outer) = self.source(*input);
        let codes = match (outer, inner) {
            (Some(outer), Some(inner)) => {
                Some(outer.iter().map(|&code| inner.get(usize::from(code)).copied().unwrap_or(MISSING)).collect())
            }
            _ => outer.map(<[Code]>::to_vec).or_else(|| inner.clone()),
        };
        (shared, codes)
    }
}
