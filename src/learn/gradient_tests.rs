//! Holds the backward pass to finite differences of the forward pass, for every kind of unit, link and input.

use std::sync::Arc;

use rand::RngExt;

use super::{Start, random};
use crate::model::network::{Features, Graph, PackedNetwork, Pass, Role, Signal, Unit};
use crate::table::{Examples, ReadOptions, read_examples};
use crate::theory::Theory;
use crate::theory::schema::Code;

const INPUTS: &str = "input x, y: number. input colour: {red, green, blue}. input s: dna[1..3].
    near if abs(x - y) < 1 and colour != red.
    near if s[1] = \"AYG\".
    high if x + count(near) > 0.5 * y or missing(y).";

fn examples(theory: &Theory) -> Examples {
    let (mut random, classes) = (random(1, 0), theory.schema().classes());
    let mut text = String::from("x,y,colour,s,answer\n");
    for _ in 0..45 {
        let mut pick = |cells: &[&str]| cells[random.random_range(0..cells.len())].to_string();
        let numbers = ["-1.5", "0", "0.4", "2", "3.1", ""];
        let cells = [&numbers[..], &numbers, &["red", "green", "blue", ""], &["ACG", "ATR", "NTG", "GGA"], &classes];
        text += &(cells.map(&mut pick).join(",") + "\n");
    }
    read_examples(text.as_bytes(), theory.schema(), &ReadOptions::default()).unwrap().0
}

fn cross_entropy(packed: &PackedNetwork, features: &Features, labels: &[Code]) -> f64 {
    let probabilities = packed.probabilities(features);
    labels.iter().enumerate().map(|(row, &label)| -f64::from(probabilities[[row, usize::from(label)]]).ln()).sum()
}

/// The graph with a ReLU in front of it, far enough from its kink for finite differences.
fn with_relu(graph: &Graph) -> Graph {
    let mut free = Unit::new("free", Default::default(), Role::Relu);
    free.bias = 2.0;
    free.add_links([(Signal::Sparse(3), 0.5), (Signal::Sparse(4), -4.0), (Signal::Dense(0), 0.1)]);
    let mut graph = graph.clone();
    for link in graph.units.iter_mut().flat_map(|unit| &mut unit.links) {
        if let Signal::Unit(from) = &mut link.from {
            *from += 1;
        }
    }
    graph.units.insert(0, free);
    graph.outputs.iter_mut().for_each(|output| *output += 1);
    graph.units[graph.outputs[0]].add_links([(Signal::Unit(0), 0.3)]);
    graph
}

#[test]
fn gradients_match_finite_differences() {
    let outputs = [
        "output answer: bool. answer if high and not near. answer if colour = blue.",
        "output answer: {a, b, c, d} default c. answer = a if near and high. answer = b if not high or y >= 2.",
    ];
    for output in outputs {
        let theory = Arc::new(Theory::parse("gradient", format!("{INPUTS} {output}")).unwrap());
        let examples = examples(&theory);
        let network = Start::Theory { theory: &theory, daid: false }.soften(&examples, 2.0, true, || 0.0).unwrap();
        assert!(network.graph().units.iter().any(|unit| unit.role == Role::Threshold));
        let (graph, encoding) = (with_relu(network.graph()), network.encoding());
        let mut packed = PackedNetwork::new(&graph, encoding.indicators().len()).unwrap();
        let real = packed.wiring.pack(&graph, |_, _| 1.0);
        let mut random = random(2, 0);
        packed
            .weights
            .iter_mut()
            .zip(&*real)
            .for_each(|(weight, real)| *weight += real * random.random_range(-0.1..0.1));

        let features = network.encoder.encode(&examples.table);
        let rows: Vec<usize> = (0..examples.rows()).collect();
        let mut pass = Pass::new(&packed.wiring, rows.len());
        let mut gradient = vec![0.0; packed.weights.len()];
        pass.forward(&packed, &features, &rows);
        pass.set_errors(rows.len(), |class, probabilities, errors| {
            rows.iter()
                .for_each(|&row| errors[row] = probabilities[row] - f32::from(class as Code == examples.labels[row]));
        });
        pass.add_gradient(&packed, &features, &rows, &mut gradient);

        for offset in (0..real.len()).filter(|&offset| real[offset] == 1.0) {
            let [above, below] = [2e-3, -2e-3].map(|shift| {
                let mut shifted = packed.clone();
                shifted.weights[offset] += shift;
                cross_entropy(&shifted, &features, &examples.labels)
            });
            let (measured, computed) = ((above - below) / 4e-3, f64::from(gradient[offset]));
            assert!((measured - computed).abs() < 3e-3 + 3e-3 * measured.abs(), "{offset}: {measured} and {computed}");
        }
        assert!(gradient.iter().filter(|slope| slope.abs() > 0.05).count() > 30);
    }
}
