//! A saved mixture, with its experts saved inside it, and a saved column expert.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::network::{SavedEncoding, SavedGraph};
use super::{Damage, SavedExpert, SavedTheory, class_weights, require, restore_seen, save_seen};
use crate::model::mixture::{Branch, Combiner, Gate, Member, Panel, Sight, Tree, TreeNode, Verdict};
use crate::model::{ColumnExpert, Mixture, Reading};
use crate::network::{Encoder, Net};
use crate::schema::Code;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::model) struct SavedColumn {
    declarations: SavedTheory,
    /// Absent for a column of answers.
    probabilities_of: Option<Vec<Code>>,
}

impl From<&ColumnExpert> for SavedColumn {
    fn from(column: &ColumnExpert) -> SavedColumn {
        let probabilities_of = match column.reading() {
            Reading::Answers => None,
            Reading::Probabilities(classes) => Some(classes.clone()),
        };
        SavedColumn { declarations: SavedTheory::from(&**column.declarations()), probabilities_of }
    }
}

impl SavedColumn {
    pub(super) fn restore(self) -> Result<ColumnExpert, Damage> {
        let reading = self.probabilities_of.map_or(Reading::Answers, Reading::Probabilities);
        ColumnExpert::new(self.declarations.restore()?, reading).ok_or("a column expert's columns do not fit it".into())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::model) struct SavedMixture {
    declarations: SavedTheory,
    members: Vec<SavedMember>,
    inputs: Option<SavedEncoding>,
    sees_opinions: bool,
    workings: Vec<(usize, SavedEncoding)>,
    combiner: SavedCombiner,
    class_weights: Vec<f32>,
    defers: bool,
    prior: Vec<f32>,
    method: String,
    seed: u64,
    rows: usize,
    seen: Vec<Vec<i32>>,
    out_of_fold_accuracy: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedMember {
    name: String,
    expert: SavedExpert,
    /// Row by row.
    calibration: Option<Vec<f32>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedCombiner {
    Weights(Vec<f32>),
    Gates(Vec<SavedGate>),
    Jury(SavedGraph),
    Tree(Vec<SavedNode>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedGate {
    weight: f32,
    top: Option<SavedGraph>,
    branches: Vec<SavedGraph>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum SavedNode {
    Leaf {
        verdicts: Vec<SavedVerdict>,
        rows: usize,
    },
    /// Each branch is an indicator and a node.
    Split {
        branches: Vec<(usize, usize)>,
        otherwise: usize,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedVerdict {
    Follow(usize),
    Contradict,
    Answer(Code),
}

impl From<&Mixture> for SavedMixture {
    fn from(mixture: &Mixture) -> SavedMixture {
        let Mixture { panel, sight, combiner, .. } = mixture;
        let graph = |net: &Net| SavedGraph::new(&net.graph, sight.indicators(), sight.measures(panel));
        let gate = |(weight, gate): &(f32, Gate)| SavedGate {
            weight: *weight,
            top: gate.top.as_ref().map(graph),
            branches: gate.branches.iter().map(graph).collect(),
        };
        let members = panel.members.iter().map(|member| SavedMember {
            name: member.name.clone(),
            expert: SavedExpert::from(&member.expert),
            calibration: member.calibration.as_ref().map(|table| table.iter().copied().collect()),
        });
        let workings = sight.workings.iter().map(|(member, encoder)| {
            (*member, SavedEncoding::new(&encoder.encoding, panel.members[*member].expert.theory()))
        });
        SavedMixture {
            declarations: SavedTheory::from(&*panel.declarations),
            members: members.collect(),
            inputs: sight.inputs.as_ref().map(|encoder| SavedEncoding::new(&encoder.encoding, &panel.declarations)),
            sees_opinions: sight.opinions,
            workings: workings.collect(),
            combiner: match combiner {
                Combiner::Weights(weights) => SavedCombiner::Weights(weights.clone()),
                Combiner::Gates(gates) => SavedCombiner::Gates(gates.iter().map(gate).collect()),
                Combiner::Jury(jury) => SavedCombiner::Jury(graph(jury)),
                Combiner::Tree(tree) => SavedCombiner::Tree(tree.nodes.iter().map(SavedNode::from).collect()),
            },
            class_weights: mixture.class_weights.clone(),
            defers: mixture.defers,
            prior: mixture.prior.clone(),
            method: mixture.method.clone(),
            seed: mixture.seed,
            rows: mixture.rows,
            seen: save_seen(&mixture.seen),
            out_of_fold_accuracy: mixture.out_of_fold_accuracy,
        }
    }
}

fn are_shares<'a>(shares: impl IntoIterator<Item = &'a f32>) -> bool {
    shares.into_iter().all(|share| (0.0..=1.0).contains(share))
}

impl SavedMixture {
    pub(super) fn restore(self) -> Result<Mixture, Damage> {
        let declarations = self.declarations.restore()?;
        let classes = declarations.schema().class_count();
        let mut members = Vec::new();
        for SavedMember { name, expert, calibration } in self.members {
            let member = Member::new(name, expert.restore()?, declarations.schema());
            let mut member = member.ok_or("an expert does not fit its mixture's declarations")?;
            if let Some(cells) = calibration {
                let table = Array2::from_shape_vec((classes + 1, classes), cells).ok().filter(|own| are_shares(own));
                member.calibration = Some(table.ok_or("an expert's calibration is not a table of probabilities")?);
            }
            members.push(member);
        }
        require(!members.is_empty(), "a mixture has no experts")?;
        require(self.prior.len() == classes && are_shares(&self.prior), "a mixture's prior does not fit its classes")?;

        let encoder =
            |encoding: SavedEncoding, theory| Ok::<_, Damage>(Encoder::new(theory, encoding.restore(theory)?));
        let mut sight = Sight { opinions: self.sees_opinions, ..Sight::default() };
        sight.inputs = self.inputs.map(|encoding| encoder(encoding, &declarations)).transpose()?;
        for (member, encoding) in self.workings {
            let theory = members.get(member).ok_or("a gate looks at an expert that is not there")?.expert.theory();
            sight.workings.push((member, encoder(encoding, theory)?));
        }
        let panel = Panel { declarations, members };
        let combiner = self.combiner.restore(&panel, &sight)?;
        let class_weights = class_weights(self.class_weights, &panel.declarations)?;
        Ok(Mixture {
            panel,
            sight,
            combiner,
            class_weights,
            defers: self.defers,
            prior: self.prior,
            method: self.method,
            seed: self.seed,
            rows: self.rows,
            seen: restore_seen(self.seen)?,
            out_of_fold_accuracy: self.out_of_fold_accuracy,
        })
    }
}

impl SavedCombiner {
    fn restore(self, panel: &Panel, sight: &Sight) -> Result<Combiner, Damage> {
        let (experts, classes) = (panel.members.len(), panel.schema().class_count());
        let (indicators, measures) = (sight.indicators(), sight.measures(panel));
        let net = |graph: SavedGraph, outputs: usize| {
            require(outputs > 1, "a combiner has nothing to choose between")?;
            Net::new(graph.restore(indicators, measures, outputs)?, indicators).map_err(|own| own.to_string())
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
            SavedCombiner::Jury(graph) => net(graph, classes).map(Box::new).map(Combiner::Jury),
            SavedCombiner::Tree(nodes) => {
                let nodes: Vec<TreeNode> = nodes.into_iter().map(TreeNode::from).collect();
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

impl From<&TreeNode> for SavedNode {
    fn from(node: &TreeNode) -> SavedNode {
        let verdict = |verdict: &Verdict| match *verdict {
            Verdict::Follow(member) => SavedVerdict::Follow(member),
            Verdict::Contradict => SavedVerdict::Contradict,
            Verdict::Answer(class) => SavedVerdict::Answer(class),
        };
        match node {
            TreeNode::Leaf { verdicts, rows } => {
                SavedNode::Leaf { verdicts: verdicts.iter().map(verdict).collect(), rows: *rows }
            }
            TreeNode::Split { branches, otherwise } => SavedNode::Split {
                branches: branches.iter().map(|branch| (branch.indicator, branch.node)).collect(),
                otherwise: *otherwise,
            },
        }
    }
}

impl From<SavedNode> for TreeNode {
    fn from(node: SavedNode) -> TreeNode {
        let verdict = |verdict| match verdict {
            SavedVerdict::Follow(member) => Verdict::Follow(member),
            SavedVerdict::Contradict => Verdict::Contradict,
            SavedVerdict::Answer(class) => Verdict::Answer(class),
        };
        match node {
            SavedNode::Leaf { verdicts, rows } => {
                TreeNode::Leaf { verdicts: verdicts.into_iter().map(verdict).collect(), rows }
            }
            SavedNode::Split { branches, otherwise } => TreeNode::Split {
                branches: branches.into_iter().map(|(indicator, node)| Branch { indicator, node }).collect(),
                otherwise,
            },
        }
    }
}
