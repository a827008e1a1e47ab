//! What one expert declares of an input holds for the whole mixture, so whatever could break it is refused.

use super::options::IntegrateError;
use crate::model::{Member, Method, Scorer};
use crate::theory::Trends;
use crate::theory::schema::{Field, InputId, Schema, Trend};

/// Only fixed weights keep a direction: a gate could hand a row to a lower expert as the input rises.
pub(super) fn check_method(schema: &Schema, method: Method) -> Result<(), IntegrateError> {
    let directed = schema.inputs.iter().find(|field| field.favours.is_some()).filter(|_| method != Method::Auto);
    directed.map_or(Ok(()), |field| Err(IntegrateError::MethodBreaksDirection { method, input: field.name.clone() }))
}

/// A model must have been trained under each declaration of an input that it reads. A theory need only keep to it.
pub(super) fn check_member(schema: &Schema, member: &Member) -> Result<(), IntegrateError> {
    let (expert, theory) = (&member.expert, member.expert.theory());
    if !schema.is_constrained() {
        return Ok(());
    }
    let trends = expert.is_theory().then(|| Trends::new(theory));
    let keeps_direction = |input: InputId, own: &Field, outer: &Field| {
        let Some(favoured) = outer.favours.map(|class| member.projection.own_class(class.into()) as _) else {
            return true;
        };
        let is_in_order = member.projection.source(input).1.is_none_or(|codes| codes.is_sorted());
        match trends.as_ref().map(|trends| trends.of(input).class(favoured)) {
            Some(Trend::Flat) => true,
            Some(trend) => is_in_order && trend == Trend::Rising,
            None => is_in_order && own.favours == Some(favoured),
        }
    };
    for (input, own) in theory.schema().inputs_by_id() {
        let outer = schema.input(member.projection.source(input).0);
        let (expert_name, name) = (member.name.clone(), outer.name.clone());
        if outer.protected && !own.protected && !matches!(expert.scorer(), Scorer::Rules(_)) {
            return Err(IntegrateError::ExpertUsesProtected { expert: expert_name, input: name });
        } else if !keeps_direction(input, own, outer) {
            return Err(IntegrateError::ExpertBreaksDirection { expert: expert_name, input: name });
        }
    }
    Ok(())
}
