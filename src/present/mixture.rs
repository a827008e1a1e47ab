//! What `show` prints of a mixture: how it chooses between its experts.

use std::fmt::{self, Write};

use serde_json::{Value, json};

use super::{Figures, Grid, count};
use crate::model::mixture::{Combiner, Gate, Tree, TreeNode, Verdict};
use crate::model::network::Signal;
use crate::model::{Expert, Mixture};

pub(super) struct MixtureOutline<'a> {
    pub expert: &'a Expert,
    pub mixture: &'a Mixture,
    pub top: usize,
}

impl fmt::Display for MixtureOutline<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Mixture { members, combiner, .. }, method) = (self.mixture, self.expert.method_name());
        let (seed, rows) = self.expert.training().map_or((0, 0), |training| (training.seed, training.rows));
        writeln!(
            out,
            "mixture of {}, made by `{method}` from {}, seed {seed}\n",
            count(members.len(), "expert"),
            count(rows, "row")
        )?;
        match combiner {
            Combiner::Weights(weights) => {
                let mut grid = Grid::new(1);
                grid.row(["expert", "weight"]);
                members.iter().zip(weights).for_each(|(member, &weight)| {
                    grid.row([member.name.clone(), format!("{:.1}%", 100.0 * weight)]);
                });
                write!(out, "{grid}")?;
                if self.expert.policy().keeps_rules {
                    writeln!(out, "the first expert's answer stands wherever it has one")?;
                }
            }
            Combiner::Gates(gates) => self.write_gates(gates, out)?,
            Combiner::Stacker(stacker) => {
                let hidden = count(stacker.graph.units.len() - stacker.graph.outputs.len(), "hidden unit");
                writeln!(out, "a network with {hidden} reads the experts' probabilities and gives the answer")?;
            }
            Combiner::Tree(tree) => self.write_node(tree, 0, 0, out)?,
        }
        Ok(())
    }
}

impl Figures for MixtureOutline<'_> {
    fn json(&self) -> Value {
        let mut tree = String::new();
        if let Combiner::Tree(fitted) = &self.mixture.combiner {
            let _ = self.write_node(fitted, 0, 0, &mut tree);
        }
        json!({
            "kind": "mixture",
            "method": self.expert.method_name(),
            "seed": self.expert.training().map(|training| training.seed),
            "rows": self.expert.training().map(|training| training.rows),
            "weights": if let Combiner::Weights(weights) = &self.mixture.combiner { Some(weights) } else { None },
            "tree": (!tree.is_empty()).then_some(tree),
        })
    }
}

impl MixtureOutline<'_> {
    fn write_gates(&self, gates: &[(f32, Gate)], out: &mut impl Write) -> fmt::Result {
        let sees = if self.mixture.meta_features.probabilities > 0 {
            "the inputs and the experts' answers and predicates"
        } else {
            "the inputs"
        };
        let [(_, Gate { branches, .. })] = gates else {
            return writeln!(out, "a blend of {} reads {sees}, and shares out trust", count(gates.len(), "gate"));
        };
        let graph = &branches[0].graph;
        let hidden = graph.units.len() - graph.outputs.len();
        let gate =
            if branches.len() > 1 { format!("a hierarchy of {} gates", branches.len()) } else { "a gate".into() };
        writeln!(out, "{gate} with {} reads {sees}, and shares out trust", count(hidden, "hidden unit"))?;
        for unit in graph.units.iter().filter(|_| hidden == 0 && branches.len() == 1) {
            writeln!(out, "\ntrust in {}  [bias {:+.2}]", unit.name, unit.bias)?;
            for link in super::network::strongest(unit.links.iter().collect(), self.top) {
                writeln!(out, "  {:+7.2}  {}", link.weight, self.describe(link.from))?;
            }
        }
        Ok(())
    }

    fn describe(&self, signal: Signal) -> String {
        let encoding = self.mixture.meta_features.inputs.as_ref().map(|encoder| &encoder.encoding);
        encoding.and_then(|it| it.describe(signal, self.expert.theory())).unwrap_or_default()
    }

    /// A tree that was read from a file may be any depth, so deep branches are cut short.
    fn write_node(&self, tree: &Tree, node: usize, depth: usize, out: &mut impl Write) -> fmt::Result {
        let (branches, otherwise) = match &tree.nodes[node] {
            TreeNode::Leaf { verdicts, rows } => {
                let verdict = verdicts.first().map(|&verdict| self.verdict(verdict)).unwrap_or_default();
                return writeln!(out, "{}{verdict}  ({})", if depth > 0 { " " } else { "" }, count(*rows, "row"));
            }
            TreeNode::Split { .. } if depth > 100 => return writeln!(out, " …"),
            TreeNode::Split { branches, otherwise } => (branches, *otherwise),
        };
        out.write_str(if depth > 0 { "\n" } else { "" })?;
        let tests = branches.iter().map(|it| (format!("if {}", self.describe(Signal::Sparse(it.indicator))), it.node));
        for (test, child) in tests.chain([("otherwise".to_string(), otherwise)]) {
            write!(out, "{}{test}:", "    ".repeat(depth))?;
            self.write_node(tree, child, depth + 1, out)?;
        }
        Ok(())
    }

    fn verdict(&self, verdict: Verdict) -> String {
        match verdict {
            Verdict::Follow(member) => format!("follow {}", self.mixture.members[member].name),
            Verdict::Contradict => "say the opposite of the experts".into(),
            Verdict::Answer(class) => format!("answer {}", self.expert.schema().classes()[usize::from(class)]),
        }
    }
}
