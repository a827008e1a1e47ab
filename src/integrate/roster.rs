//! The experts that were asked for, and their joint declarations.

use std::collections::HashMap;
use std::sync::Arc;

use super::options::{IntegrateError, MAX_EXPERTS, MAX_NESTING};
use crate::model::mixture::merge;
use crate::model::{Expert, Member, MemberRole, Scorer};
use crate::theory::Theory;
use crate::theory::schema::Schema;

/// An expert to integrate.
#[derive(Clone, Debug)]
pub enum Candidate {
    /// A theory or a model.
    Given(Expert),
    /// A network with so many hidden units, over the inputs of the experts that are not columns.
    NewNetwork(usize),
}

impl Candidate {
    fn expert(&self) -> Option<&Expert> {
        if let Candidate::Given(expert) = self { Some(expert) } else { None }
    }
}

/// Named candidates whose declarations agree.
#[derive(Clone, Debug)]
pub struct Roster {
    candidates: Vec<(String, Candidate)>,
    /// What new networks read.
    base: Arc<Theory>,
    pub(super) declarations: Arc<Theory>,
}

impl Roster {
    /// `extra` declares inputs that no candidate reads, for the gate and new networks to see.
    pub fn new(
        mut candidates: Vec<(String, Candidate)>,
        extra: Option<&Arc<Theory>>,
    ) -> Result<Roster, IntegrateError> {
        if !(2..=MAX_EXPERTS).contains(&candidates.len()) {
            return Err(IntegrateError::ExpertCount(candidates.len()));
        }
        let mut seen = HashMap::new();
        for (name, _) in &mut candidates {
            let count: &mut usize = seen.entry(name.clone()).or_default();
            *count += 1;
            if *count > 1 {
                *name = format!("{name} ({count})");
            }
        }
        let given = candidates.iter().filter_map(|(_, candidate)| candidate.expert());
        if given.clone().any(|expert| nesting(expert) >= MAX_NESTING) {
            return Err(IntegrateError::TooDeep);
        }
        let (columns, others): (Vec<&Expert>, Vec<&Expert>) =
            given.partition(|own| matches!(own.scorer(), Scorer::Column(_)));
        let mut theories: Vec<&Arc<Theory>> = others.into_iter().map(Expert::theory).chain(extra).collect();
        if theories.is_empty() {
            return Err(IntegrateError::NoDeclarations);
        }
        let base = merge(&theories)?;
        theories.extend(columns.into_iter().map(Expert::theory));
        let declarations = merge(&theories)?;
        if declarations.schema().class_count() < 2 {
            return Err(IntegrateError::OneClass);
        }
        Ok(Roster { candidates, base, declarations })
    }

    /// Every candidate's inputs, and the first one's output.
    pub fn schema(&self) -> &Schema {
        self.declarations.schema()
    }

    pub(super) fn given(&self) -> impl Iterator<Item = &Expert> {
        self.candidates.iter().filter_map(|(_, candidate)| candidate.expert())
    }

    /// Each candidate as a member. A new network is as yet only its declarations.
    pub(super) fn members(&self) -> impl Iterator<Item = (Member, &Candidate)> {
        self.candidates.iter().map(|(name, candidate)| {
            let expert = match candidate {
                Candidate::Given(expert) => expert.clone(),
                Candidate::NewNetwork(_) => self.base.clone().into(),
            };
            let member = Member::new(name.clone(), MemberRole::Expert, expert, self.schema());
            (member.expect("the schema was merged from its own"), candidate)
        })
    }
}

fn nesting(expert: &Expert) -> usize {
    expert.members().iter().map(|member| 1 + nesting(&member.expert)).max().unwrap_or(0)
}
