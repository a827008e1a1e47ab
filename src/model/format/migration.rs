//! Rewrites a file of format 1 as format 2, with the same answers and the same probabilities.
//!
//! Format 1 found conditions by their bytes in the source and a blend's members by name, gave its policy's scores as
//! probabilities, and held a count sketch of each table. A part that is absent or malformed becomes null here, which
//! restoring then refuses.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::model::SavedTheory;
use super::network::{Damage, SavedFeature, require};
use crate::model::network::{DenseFeature, Quantity, Scale};
use crate::table::Digest;
use crate::theory::diagnostic::Span;
use crate::theory::syntax::upgrade_quoted_numbers;
use crate::theory::{Condition, Goal, Node, Theory};

pub(in crate::model) fn migrate(expert: Value) -> Result<Value, Damage> {
    Ok(model(expert)?.0)
}

fn read<'a, T: Deserialize<'a>>(value: &'a Value) -> Result<T, Damage> {
    T::deserialize(value).map_err(|error| error.to_string())
}

fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}

/// The one key of an object, and its value.
fn variant(value: Value) -> Result<(String, Value), Damage> {
    let Value::Object(object) = value else { return Err("an object is missing".into()) };
    require(object.len() == 1, "an object has the wrong keys")?;
    Ok(object.into_iter().next().unwrap_or_default())
}

fn each(list: Value, change: impl FnMut(Value) -> Result<Value, Damage>) -> Result<Value, Damage> {
    let Value::Array(items) = list else { return Err("a list is missing".into()) };
    items.into_iter().map(change).collect()
}

/// The model, and its theory.
fn model(expert: Value) -> Result<(Value, Arc<Theory>), Damage> {
    let (kind, mut old) = variant(expert)?;
    let mut saved: SavedTheory = read(match &*kind {
        "theory" => &old,
        "network" => &old["theory"],
        _ => &old["declarations"],
    })?;
    saved.source = upgrade_quoted_numbers(&saved.source);
    let theory = saved.restore()?;
    let (scorer, training) = match &*kind {
        "theory" => (json!("rules"), Value::Null),
        "column" if old["probabilities_of"].is_null() => (json!({"columns": "answers"}), Value::Null),
        "column" => (json!({"columns": {"probabilities": old["probabilities_of"]}}), Value::Null),
        "network" => network(&mut old, &theory)?,
        "mixture" => mixture(&mut old, &theory)?,
        _ => return Err(format!("`{kind}` is no kind of expert")),
    };
    let list = |key: &str| old.get(key).cloned().unwrap_or(json!([]));
    let tables = each(list("seen"), |sketch| Ok(json!(Digest::of_count_sketch(&read::<Vec<i32>>(&sketch)?))))?;
    let weights: Vec<f64> = read(&list("class_weights"))?;
    let lightest = weights.iter().copied().fold(1.0, f64::min);
    let policy = json!({
        "goal": Goal { costs: weights.iter().map(|weight| weight / lightest).collect(), ..Goal::default() },
        "class_weights": list("class_weights"),
        "keeps_rules": old["defers"] == true,
        "adjusts_probabilities": true,
    });
    let mut new = json!({"theory": saved, "policy": policy, "provenance": {"training": training, "tables": tables}});
    new["scorer"] = scorer;
    Ok((new, theory))
}

/// The scorer, and its training.
fn network(old: &mut Value, theory: &Theory) -> Result<(Value, Value), Damage> {
    let suggestion = |own: Value| Ok(json!({"unit": own[0], "indicator": own[1], "strength": own[2]}));
    let mut scorer = json!({"network": {
        "encoding": encoding(take(old, "encoding"), theory)?,
        "suggestions": each(take(old, "suggestions"), suggestion)?,
    }});
    scorer["network"]["graph"] = graph(take(old, "graph"), theory)?;
    let own = &old["training"];
    let training = json!({
        "procedure": {"train": own["recipe"]},
        "seed": own["seed"],
        "rows": own["rows"],
        "epochs": own["epochs"],
        "losses": old["losses"],
    });
    Ok((scorer, if own.is_null() { Value::Null } else { training }))
}

fn graph(mut graph: Value, theory: &Theory) -> Result<Value, Damage> {
    for unit in graph.get_mut("units").and_then(Value::as_array_mut).into_iter().flatten() {
        let unit = unit.as_object_mut().ok_or("a unit is missing")?;
        let (start, end) = read(&unit.remove("span").unwrap_or_default())?;
        unit.insert("line".into(), json!((end > 0).then(|| theory.source().line(Span { start, end }))));
    }
    Ok(graph)
}

fn encoding(mut old: Value, theory: &Theory) -> Result<Value, Damage> {
    // Of two nodes with one span, the first is the one that is written there.
    let span = |node| (theory.span(node).start, theory.span(node).end);
    let written = theory.conditions().rev().filter(|(_, condition)| !matches!(condition, Condition::Not(_)));
    let conditions: HashMap<_, _> = written.map(|(id, _)| (span(Node::Condition(id)), id)).collect();
    let numbers: HashMap<_, _> = theory.numbers().rev().map(|(id, _)| (span(Node::Number(id)), id)).collect();

    let (mut dense, mut features) = (Vec::new(), Vec::new());
    for feature in read::<Vec<Value>>(&old["measures"])? {
        let (kind, own) = variant(feature.clone())?;
        dense.push((kind == "input").then_some(feature));
        let span = read::<(u32, u32)>(&own["span"]).ok();
        let unwritten = || "an input of the network is not in its theory".to_owned();
        let condition = || span.and_then(|span| conditions.get(&span).copied()).ok_or_else(unwritten);
        features.push(match &*kind {
            "input" => continue,
            "step" => DenseFeature::Step(condition()?),
            "margin" => DenseFeature::Margin(condition()?, read(&own["spread"])?),
            _ => DenseFeature::ZScore(
                Quantity::Derived(*span.and_then(|span| numbers.get(&span)).ok_or_else(unwritten)?),
                Scale { mean: read(&own["mean"])?, deviation: read(&own["deviation"])? },
            ),
        });
    }
    let mut found = SavedFeature::all(&features, theory).into_iter();
    let dense: Value = dense.into_iter().map(|input| input.unwrap_or_else(|| json!(found.next()))).collect();
    let mut points = |key| each(take(&mut old, key), |own| Ok(json!({"input": own[0], "points": own[1]})));
    Ok(json!({"cuts": points("cuts")?, "knots": points("knots")?, "dense": dense}))
}

fn mixture(old: &mut Value, declarations: &Theory) -> Result<(Value, Value), Damage> {
    let (is_blend, mut theories) = (old["method"] == "train", Vec::new());
    let members = each(take(old, "members"), |mut member| {
        let role = match member["name"].as_str().filter(|_| is_blend) {
            Some("rules as written") => "written_rules",
            Some("refined rules") => "refined_rules",
            Some("tight network") => "tight_network",
            Some("loose network") => "loose_network",
            _ => "expert",
        };
        let mut new = json!({"name": member["name"], "role": role, "calibration": member["calibration"]});
        let (model, theory) = model(take(&mut member, "expert"))?;
        new["model"] = model;
        theories.push(theory);
        Ok(new)
    })?;
    let of_members = each(take(old, "workings"), |own| {
        let theory = theories.get(read::<usize>(&own[0])?).ok_or("a gate sees an absent expert")?;
        Ok(json!({"member": own[0], "encoding": encoding(own[1].clone(), theory)?}))
    })?;
    let inputs = Some(take(old, "inputs")).filter(|own| !own.is_null()).map(|own| encoding(own, declarations));
    let mut scorer = json!({"mixture": {
        "meta_features": {"inputs": inputs.transpose()?, "probabilities": old["sees_opinions"], "of_members": of_members},
        "combiner": combiner(take(old, "combiner"), declarations)?,
        "prior": old["prior"],
    }});
    scorer["mixture"]["members"] = members;
    let training = json!({
        "procedure": if is_blend { json!({"train": "auto"}) } else { json!({"integrate": old["method"]}) },
        "seed": old["seed"],
        "rows": old["rows"],
        "epochs": 0,
        "losses": [],
        "out_of_fold_accuracy": old["out_of_fold_accuracy"],
    });
    Ok((scorer, training))
}

fn combiner(old: Value, declarations: &Theory) -> Result<Value, Damage> {
    let graph = |own| graph(own, declarations);
    let gate = |mut gate: Value| {
        let (top, branches) = (graph(take(&mut gate, "top"))?, each(take(&mut gate, "branches"), graph)?);
        Ok(json!({"weight": gate["weight"], "top": top, "branches": branches}))
    };
    let node = |mut node: Value| {
        if let Some(branches) = node.pointer_mut("/split/branches") {
            *branches = each(branches.take(), |own| Ok(json!({"indicator": own[0], "node": own[1]})))?;
        }
        Ok(node)
    };
    Ok(match variant(old)? {
        (kind, gates) if kind == "gates" => json!({"gates": each(gates, gate)?}),
        (kind, nodes) if kind == "tree" => json!({"tree": each(nodes, node)?}),
        (kind, stacker) if kind == "jury" => json!({"stacker": graph(stacker)?}),
        (kind, weights) => json!({kind: weights}),
    })
}
