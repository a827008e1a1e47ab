//! A saved model, with those of a mixture's members inside it.

use std::sync::Arc;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::network::{Damage, SavedEncoding, SavedGraph, SavedNetwork, require};
use crate::model::background::Background;
use crate::model::column::ColumnScorer;
use crate::model::expert::{Expert, Member, MemberRole, Mixture, Scorer};
use crate::model::mixture::{Combiner, Gate, MemberFeatures, MetaFeatures, Tree, TreeNode, Verdict};
use crate::model::network::{Encoder, Net};
use crate::model::policy::Policy;
use crate::model::provenance::Provenance;
use crate::theory::Theory;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::model) struct SavedModel {
    theory: SavedTheory,
    scorer: SavedScorer,
    policy: Policy,
    provenance: Provenance,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    background: Option<Background>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedTheory {
    pub name: String,
    pub source: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedScorer {
    Rules,
    Network(Box<SavedNetwork>),
    Columns(ColumnScorer),
    Mixture(Box<SavedMixture>),
}

impl From<&Expert> for SavedModel {
    fn from(expert: &Expert) -> SavedModel {
        let source = expert.theory().source();
        // The folders above the file are no business of whoever is sent the model.
        let name = source.name().rsplit(['/', '\\']).next().unwrap_or_default();
        SavedModel {
            theory: SavedTheory { name: name.to_string(), source: source.text().to_string() },
            scorer: match &expert.scorer {
                Scorer::Rules(_) => SavedScorer::Rules,
                Scorer::Network(network) => SavedScorer::Network(Box::new(SavedNetwork::from(&**network))),
                Scorer::Column(column) => SavedScorer::Columns(column.clone()),
                Scorer::Mixture(mixture) => SavedScorer::Mixture(Box::new(SavedMixture::new(mixture, expert.theory()))),
            },
            policy: expert.policy.clone(),
            provenance: expert.provenance().clone(),
            background: expert.background.as_deref().cloned(),
        }
    }
}

impl SavedTheory {
    pub(super) fn restore(&self) -> Result<Arc<Theory>, Damage> {
        let theory = Theory::parse(&*self.name, &*self.source);
        theory.map(Arc::new).map_err(|rejected| format!("its theory has errors\n{rejected}"))
    }
}

impl SavedModel {
    pub(in crate::model) fn restore(self) -> Result<Expert, Damage> {
        let SavedModel { theory, scorer, policy, provenance, background } = self;
        let theory = theory.restore()?;
        let scorer = match scorer {
            SavedScorer::Rules => return Ok(Expert::from(theory).with_provenance(provenance)),
            SavedScorer::Network(network) => Scorer::Network(network.restore(&theory)?.into()),
            SavedScorer::Columns(column) if column.fits(theory.schema()) => Scorer::Column(column),
            SavedScorer::Columns(_) => return Err("a column expert's columns do not fit it".into()),
            SavedScorer::Mixture(mixture) => Scorer::Mixture(mixture.restore(&theory)?.into()),
        };
        let (classes, weights) = (theory.schema().class_count(), &policy.class_weights);
        let are_costs = weights.len() == classes && weights.iter().all(|&own| own > 0.0 && own <= 1.0);
        require(weights.is_empty() || are_costs, "the class weights do not fit")?;
        let fits = policy.threshold.is_none_or(|own| usize::from(own.class) < classes && own.level > 0.0);
        require(fits, "the threshold does not fit")?;
        require(policy.goal.fits(classes), "the goal does not fit")?;
        let mut losses = provenance.training.iter().flat_map(|training| &training.losses);
        require(losses.all(|loss| loss.abs() < 100.0), "a loss is out of range")?;
        require(background.iter().all(|own| own.fits(theory.schema())), "the background does not fit the inputs")?;
        let mut expert = Expert::new(theory, scorer, policy, provenance);
        expert.background = background.map(Arc::new);
        Ok(expert)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedMixture {
    members: Vec<SavedMember>,
    meta_features: SavedMetaFeatures,
    combiner: SavedCombiner,
    prior: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedMember {
    name: String,
    role: MemberRole,
    model: SavedModel,
    /// Row by row.
    calibration: Option<Vec<f32>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedMetaFeatures {
    inputs: Option<SavedEncoding>,
    probabilities: bool,
    of_members: Vec<SavedMemberFeatures>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedMemberFeatures {
    member: usize,
    encoding: SavedEncoding,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedCombiner {
    Weights(Vec<f32>),
    Gates(Vec<SavedGate>),
    Stacker(SavedGraph),
    Tree(Vec<TreeNode>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedGate {
    weight: f32,
    top: Option<SavedGraph>,
    branches: Vec<SavedGraph>,
}

fn are_shares<'a>(shares: impl IntoIterator<Item = &'a f32>) -> bool {
    shares.into_iter().all(|share| (0.0..=1.0).contains(share))
}

impl SavedMixture {
    fn new(Mixture { members, meta_features, combiner, prior }: &Mixture, declarations: &Theory) -> SavedMixture {
        let graph = |net: &Net| SavedGraph::new(&net.graph, meta_features.indicators(), meta_features.dense());
        let gate = |(weight, gate): &(f32, Gate)| SavedGate {
            weight: *weight,
            top: gate.top.as_ref().map(graph),
            branches: gate.branches.iter().map(graph).collect(),
        };
        let member = |member: &Member| SavedMember {
            name: member.name.clone(),
            role: member.role,
            model: SavedModel::from(&member.expert),
            calibration: member.calibration.as_ref().map(|table| table.iter().copied().collect()),
        };
        let of_member = |own: &MemberFeatures| SavedMemberFeatures {
            member: own.member,
            encoding: SavedEncoding::new(&own.encoder.encoding, members[own.member].expert.theory()),
        };
        SavedMixture {
            members: members.iter().map(member).collect(),
            meta_features: SavedMetaFeatures {
                inputs: meta_features.inputs.as_ref().map(|own| SavedEncoding::new(&own.encoding, declarations)),
                probabilities: meta_features.probabilities > 0,
                of_members: meta_features.of_members.iter().map(of_member).collect(),
            },
            combiner: match combiner {
                Combiner::Weights(weights) => SavedCombiner::Weights(weights.clone()),
                Combiner::Gates(gates) => SavedCombiner::Gates(gates.iter().map(gate).collect()),
                Combiner::Stacker(stacker) => SavedCombiner::Stacker(graph(stacker)),
                Combiner::Tree(tree) => SavedCombiner::Tree(tree.nodes.clone()),
            },
            prior: prior.clone(),
        }
    }

    fn restore(self, declarations: &Theory) -> Result<Mixture, Damage> {
        let classes = declarations.schema().class_count();
        let mut members = Vec::new();
        for SavedMember { name, role, model, calibration } in self.members {
            let member = Member::new(name, role, model.restore()?, declarations.schema());
            let mut member = member.ok_or("an expert does not fit its mixture's declarations")?;
            if let Some(cells) = calibration {
                let table = Array2::from_shape_vec((classes + 1, classes), cells).ok().filter(|own| are_shares(own));
                member.calibration = Some(table.ok_or("an expert's calibration is not a table of probabilities")?);
            }
            members.push(member);
        }
        require(!members.is_empty(), "a mixture has no experts")?;
        require(self.prior.len() == classes && are_shares(&self.prior), "a mixture's prior does not fit its classes")?;

        let encoder = |saved: SavedEncoding, theory| Ok::<_, Damage>(Encoder::new(theory, saved.restore(theory)?));
        let SavedMetaFeatures { inputs, probabilities, of_members } = self.meta_features;
        let of_members = of_members.into_iter().map(|SavedMemberFeatures { member, encoding }| {
            let Member { expert, projection, .. } = members.get(member).ok_or("a gate sees an absent expert")?;
            Ok(MemberFeatures { member, projection: projection.clone(), encoder: encoder(encoding, expert.theory())? })
        });
        let meta_features = MetaFeatures {
            inputs: inputs.map(|encoding| encoder(encoding, declarations)).transpose()?,
            probabilities: usize::from(probabilities) * members.len() * classes,
            of_members: of_members.collect::<Result<_, Damage>>()?,
        };
        let combiner = self.combiner.restore(members.len(), classes, &meta_features)?;
        Ok(Mixture { members, meta_features, combiner, prior: self.prior })
    }
}

impl SavedCombiner {
    fn restore(self, experts: usize, classes: usize, features: &MetaFeatures) -> Result<Combiner, Damage> {
        let (indicators, dense) = (features.indicators(), features.dense());
        let net = |graph: SavedGraph, outputs: usize| {
            require(outputs > 1, "a combiner has nothing to choose between")?;
            Net::new(graph.restore(indicators, dense, outputs)?, indicators).map_err(|own| own.to_string())
        };
        match self {
            SavedCombiner::Weights(weights) => {
                require(weights.len() == experts && are_shares(&weights), "the weights do not fit the experts")?;
                Ok(Combiner::Weights(weights))
            }
            SavedCombiner::Gates(gates) => {
                let first = gates.first().and_then(|gate| gate.branches.first()).ok_or("a mixture has no gate")?;
                let outputs = if first.outputs.len() == experts + classes { experts + classes } else { experts };
                let total: f32 = gates.iter().map(|gate| gate.weight).sum();
                require((total - 1.0).abs() < 1e-4, "the gates' weights do not add up to 1")?;
                let gates = gates.into_iter().map(|SavedGate { weight, top, branches }| {
                    require(are_shares([&weight]) && (top.is_some() || branches.len() == 1), "a gate is malformed")?;
                    let top = top.map(|top| net(top, branches.len())).transpose()?;
                    let branches = branches.into_iter().map(|branch| net(branch, outputs)).collect::<Result<_, _>>()?;
                    Ok((weight, Gate { top, branches }))
                });
                gates.collect::<Result<_, _>>().map(Combiner::Gates)
            }
            SavedCombiner::Stacker(graph) => net(graph, classes).map(Box::new).map(Combiner::Stacker),
            SavedCombiner::Tree(nodes) => {
                let is_sound = |(index, node): (usize, &TreeNode)| match node {
                    TreeNode::Leaf { verdicts, .. } => verdicts.iter().all(|verdict| match *verdict {
                        Verdict::Follow(member) => member < experts,
                        Verdict::Contradict => classes == 2,
                        Verdict::Answer(class) => usize::from(class) < classes,
                    }),
                    TreeNode::Split { branches, otherwise } => {
                        let later = index + 1..nodes.len();
                        later.contains(otherwise)
                            && branches.iter().all(|own| own.indicator < indicators && later.contains(&own.node))
                    }
                };
                require(!nodes.is_empty() && nodes.iter().enumerate().all(is_sound), "a tree is malformed")?;
                Ok(Combiner::Tree(Tree { nodes }))
            }
        }
    }
}
