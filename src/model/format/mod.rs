//! Format 1 of the model file, as types of its own, so that the types in memory can change without breaking files.
//!
//! Restoring checks every index and number: a file with a right checksum may still have been written wrongly.

mod mixture;
mod network;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::mixture::{SavedColumn, SavedMixture};
use self::network::SavedNetwork;
use super::Expert;
use crate::table::Fingerprint;
use crate::theory::Theory;

/// Why a saved expert cannot be restored.
type Damage = String;

fn require(holds: bool, damage: &str) -> Result<(), Damage> {
    if holds { Ok(()) } else { Err(damage.to_string()) }
}

fn class_weights(weights: Vec<f32>, theory: &Theory) -> Result<Vec<f32>, Damage> {
    let one_a_class = weights.is_empty() || weights.len() == theory.schema().class_count();
    require(one_a_class && weights.iter().all(|&own| own > 0.0 && own <= 1.0), "the class weights do not fit")?;
    Ok(weights)
}

fn save_seen(seen: &[Fingerprint]) -> Vec<Vec<i32>> {
    seen.iter().map(|fingerprint| fingerprint.counters().to_vec()).collect()
}

fn restore_seen(seen: Vec<Vec<i32>>) -> Result<Vec<Fingerprint>, Damage> {
    let seen: Option<_> = seen.into_iter().map(Fingerprint::from_counters).collect();
    seen.ok_or("a table's fingerprint has the wrong length".into())
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum SavedExpert {
    Theory(SavedTheory),
    Network(Box<SavedNetwork>),
    Column(SavedColumn),
    Mixture(Box<SavedMixture>),
}

impl From<&Expert> for SavedExpert {
    fn from(expert: &Expert) -> SavedExpert {
        match expert {
            Expert::Rules(rules) => SavedExpert::Theory(SavedTheory::from(&**rules.theory())),
            Expert::Network(network) => SavedExpert::Network(Box::new(SavedNetwork::from(&**network))),
            Expert::Column(column) => SavedExpert::Column(SavedColumn::from(&**column)),
            Expert::Mixture(mixture) => SavedExpert::Mixture(Box::new(SavedMixture::from(&**mixture))),
        }
    }
}

impl SavedExpert {
    pub(super) fn restore(self) -> Result<Expert, Damage> {
        match self {
            SavedExpert::Theory(theory) => theory.restore().map(Expert::from),
            SavedExpert::Network(network) => network.restore().map(Expert::from),
            SavedExpert::Column(column) => column.restore().map(Expert::from),
            SavedExpert::Mixture(mixture) => mixture.restore().map(Expert::from),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedTheory {
    name: String,
    source: String,
}

impl From<&Theory> for SavedTheory {
    fn from(theory: &Theory) -> SavedTheory {
        // The folders above the file are no business of whoever is sent the model.
        let name = theory.source().name().rsplit(['/', '\\']).next().unwrap_or_default();
        SavedTheory { name: name.to_string(), source: theory.source().text().to_string() }
    }
}

impl SavedTheory {
    fn restore(self) -> Result<Arc<Theory>, Damage> {
        let theory = Theory::parse(self.name, self.source);
        theory.map(Arc::new).map_err(|rejected| format!("its theory has errors\n{rejected}"))
    }
}
