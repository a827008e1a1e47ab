//! Explanations as programs read them.

use serde_json::{Map, Value, json};

use super::{Activation, Explanation, Fact, Grounds, MemberAnswer, Proof, Step};

impl Explanation {
    pub fn json(&self) -> Value {
        let (kind, grounds) = match &self.grounds {
            Grounds::Rules(proof) => ("theory", json!({"proof": proof.json()})),
            Grounds::Column(cells) => ("column", json!({"inputs": facts(cells)})),
            Grounds::Network(activity) => {
                let grounds = json!({
                    "probabilities": probabilities(&activity.probabilities),
                    "guarantee": activity.guarantee.as_ref().map(Proof::json),
                    "units": activity.units.iter().map(unit).collect::<Value>(),
                    "omitted": activity.omitted,
                });
                ("network", grounds)
            }
            Grounds::Mixture(mixture) => {
                let expert =
                    |own: &MemberAnswer| json!({"name": own.expert, "answer": own.answer, "trust": own.weight});
                let grounds = json!({
                    "method": mixture.method,
                    "probabilities": probabilities(&mixture.probabilities),
                    "experts": mixture.members.iter().map(expert).collect::<Value>(),
                    "trusted": mixture.heaviest.as_ref().map(|(index, _)| &mixture.members[*index].expert),
                    "explanation": mixture.heaviest.as_ref().map(|(_, own)| own.json()),
                });
                ("mixture", grounds)
            }
        };
        let mut all = json!({"kind": kind, "output": self.output, "answer": self.answer});
        self.overridden.iter().for_each(|step| all["chosen_by"] = step.name().into());
        grounds.as_object().into_iter().flatten().for_each(|(key, value)| all[key] = value.clone());
        all
    }
}

impl Proof {
    pub fn json(&self) -> Value {
        json!({
            "steps": self.steps.iter().map(step).collect::<Value>(),
            "omitted": self.omitted,
            "inputs": facts(&self.inputs),
            "missing": self.missing,
        })
    }
}

fn step(own: &Step) -> Value {
    json!({
        "condition": own.condition,
        "value": own.truth,
        "detail": own.detail,
        "line": own.line,
        "steps": own.steps.iter().map(step).collect::<Value>(),
        "omitted": own.omitted,
    })
}

fn unit(own: &Activation) -> Value {
    let pushes = own.pushes.iter().map(|push| json!({"source": push.source, "amount": push.amount}));
    json!({"name": own.name, "line": own.line, "activation": own.activation, "pushes": pushes.collect::<Value>()})
}

fn facts(facts: &[Fact]) -> Map<String, Value> {
    facts.iter().map(|fact| (fact.input.clone(), fact.value.clone())).collect()
}

fn probabilities(by_class: &[(String, f32)]) -> Map<String, Value> {
    by_class.iter().map(|(class, chance)| (class.clone(), json!(chance))).collect()
}
