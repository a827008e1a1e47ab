//! Diagrams in Graphviz's DOT language. A mixture is a box for each expert, and arrows from them to the answer.

use std::fmt::{self, Write};

use super::{Diagram, Subject};
use crate::model::mixture::Combiner;
use crate::model::network::Signal;
use crate::model::{Expert, Scorer};
use crate::theory::Polarity;

/// Labels are broken into lines of about this many characters, and cut short after a few.
const LINE: usize = 40;
const LINES: usize = 6;

const ANSWER: &str = r##"style="rounded,filled,bold", fillcolor="#fde9b8""##;

/// A theory's rule graph, a network's units and links, or those of each of a mixture's experts.
pub fn dot(expert: &Expert) -> String {
    let mut drawing = Drawing { text: String::new(), names: 0 };
    drawing.whole(expert).expect("a string takes any text");
    drawing.text
}

struct Drawing {
    text: String,
    /// How many nodes and clusters have a number.
    names: usize,
}

impl Drawing {
    fn whole(&mut self, expert: &Expert) -> fmt::Result {
        self.text += "digraph {\n  graph [rankdir=LR, compound=true, fontname=Helvetica];\n";
        self.text += "  node [shape=box, fontname=Helvetica, fontsize=11];\n";
        self.text += "  edge [fontname=Helvetica, fontsize=9];\n";
        self.expert(expert, "  ")?;
        writeln!(self.text, "}}")
    }

    /// Draws an expert, and gives a node that holds its answer.
    fn expert(&mut self, expert: &Expert, indent: &str) -> Result<usize, fmt::Error> {
        match expert.scorer() {
            Scorer::Rules(_) => self.diagram(&Diagram::of_rules(expert.theory()), indent),
            Scorer::Network(network) => self.diagram(&Diagram::of_network(network), indent),
            Scorer::Column(_) => self.node(&expert.schema().output.name, ANSWER, indent),
            Scorer::Mixture(_) => self.mixture(expert, indent),
        }
    }

    fn mixture(&mut self, mixture: &Expert, indent: &str) -> Result<usize, fmt::Error> {
        let label = format!("{} ({})", mixture.schema().output.name, mixture.method_name());
        let answer = self.node(&label, ANSWER, indent)?;
        for (index, member) in mixture.members().iter().enumerate() {
            let cluster = self.names;
            self.names += 1;
            writeln!(self.text, "{indent}subgraph cluster{cluster} {{\n{indent}  label={};", quoted(&member.name))?;
            let inner = self.expert(&member.expert, &format!("{indent}  "))?;
            write!(self.text, "{indent}}}\n{indent}n{inner} -> n{answer} [ltail=cluster{cluster}")?;
            if let Scorer::Mixture(scorer) = mixture.scorer()
                && let Combiner::Weights(weights) = &scorer.combiner
            {
                write!(self.text, ", label=\"{:.0}%\"", 100.0 * weights[index])?;
            }
            writeln!(self.text, "];")?;
        }
        Ok(answer)
    }

    fn diagram(&mut self, diagram: &Diagram, indent: &str) -> Result<usize, fmt::Error> {
        let first = self.names;
        for vertex in &diagram.vertices {
            let style = match vertex.subject {
                _ if vertex.is_answer => ANSWER,
                Subject::Rule(_) | Subject::Junction(_) => "shape=ellipse, fontsize=9, width=0.3, height=0.3",
                Subject::Predicate(_) | Subject::Class(_) | Subject::Signal(Signal::Unit(_)) => {
                    r##"style="rounded,filled", fillcolor="#dbe9f6""##
                }
                Subject::Condition(_) | Subject::Signal(_) => "color=gray60",
            };
            self.node(&vertex.label, style, indent)?;
        }
        for edge in &diagram.edges {
            let sign = match edge.polarity {
                Polarity::Positive => None,
                Polarity::Negative => Some("color=firebrick, arrowhead=tee".to_owned()),
                Polarity::Mixed => Some("arrowhead=odot".to_owned()),
            };
            let weight = edge.weight.map(|weight| format!("label=\"{weight:+.2}\""));
            let style = [sign, weight, edge.added.then(|| "style=dashed".to_owned())];
            let style = style.into_iter().flatten().collect::<Vec<_>>().join(", ");
            let style = if style.is_empty() { style } else { format!(" [{style}]") };
            writeln!(self.text, "{indent}n{} -> n{}{style};", first + edge.from, first + edge.to)?;
        }
        Ok(first + diagram.vertices.iter().position(|vertex| vertex.is_answer).unwrap_or(0))
    }

    fn node(&mut self, label: &str, style: &str, indent: &str) -> Result<usize, fmt::Error> {
        writeln!(self.text, "{indent}n{} [label={}, {style}];", self.names, quoted(label))?;
        self.names += 1;
        Ok(self.names - 1)
    }
}

/// Text as a label. Graphviz would read a backslash as an escape, and an ampersand as the start of an entity.
fn quoted(text: &str) -> String {
    let (mut label, mut column, mut lines) = (String::new(), 0, 1);
    for character in text.chars() {
        if column >= 2 * LINE || column >= LINE && character == ' ' {
            if lines == LINES {
                label.push('…');
                break;
            }
            label += "\\n";
            (column, lines) = (0, lines + 1);
            if character == ' ' {
                continue;
            }
        }
        match character {
            '"' | '\\' => label.extend(['\\', character]),
            '&' => label += "&amp;",
            _ => label.push(if character.is_control() { ' ' } else { character }),
        }
        column += 1;
    }
    format!("\"{label}\"")
}
