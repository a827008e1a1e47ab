//! Runs a graph on a block of rows at a time, so that its values stay in the cache however many rows it is given.

use super::builder::{Broadcast, GraphBuilder, Tensor};
use super::columns::element;
use super::proto::{Attribute, Element, GraphProto, ValueInfo};
use crate::theory::schema::Schema;

/// A graph that holds no more values than this for a row needs no loop, and so also runs where there is none.
const NARROW: usize = 32;

/// How many values the widest tensor should hold for a block, and the fewest rows that are worth an iteration.
const BLOCK_VALUES: usize = 1 << 17;
const MIN_ROWS: usize = 64;

/// Adds to a graph what computes `values`, `[rows, width]`, from the inputs, under the name `result`.
pub(super) fn add(values: Tensor, width: usize, schema: &Schema, result: &str, prefix: &str, graph: &mut GraphProto) {
    let inner = values.builder;
    let names: Vec<String> = schema.inputs.iter().map(|field| field.name.clone()).collect();
    if inner.widest.get() <= NARROW {
        return inner.finish(&names, &[(values, result)], prefix, graph);
    }
    let mut body = GraphProto { name: "block".into(), ..GraphProto::default() };
    let named = |word: &str| format!("{prefix}{word}");
    let [iteration, going, still_going, block, size] =
        ["iteration", "going", "still_going", "block", "size"].map(named);
    let of_block: Vec<String> = (0..names.len()).map(|input| named(&format!("input{input}"))).collect();

    // The blocks are equally long, so the last repeats the last row to fill it out.
    let cutter = GraphBuilder::default();
    let inputs = Vec::from_iter(
        schema.inputs.iter().enumerate().map(|(index, field)| cutter.outside(index, element(&field.kind))),
    );
    let [iterations, rows] = [0, 1].map(|index| cutter.outside(names.len() + index, Element::Integer));
    let indices = (iterations * rows).apply("Range", &[iterations * rows + rows, 1.0.beside(rows)], Vec::new());
    let indices = indices.binary("Min", inputs[0].length() - 1.0);
    let mut cut: Vec<(Tensor, &str)> =
        inputs.iter().zip(&of_block).map(|(input, name)| (input.look_up(indices), &**name)).collect();
    cut.push((cutter.outside(names.len() + 2, Element::Bool), &still_going));
    cutter.finish(
        &[&names[..], &[iteration.clone(), size.clone(), going.clone()]].concat(),
        &cut,
        &named("cut"),
        &mut body,
    );
    inner.finish(&of_block, &[(values, &block)], prefix, &mut body);
    let scalar = |name: &str, element| ValueInfo::new(name, element, &[], "");
    body.input = vec![scalar(&iteration, Element::Integer), scalar(&going, Element::Bool)];
    let shape = [None, Some(width)];
    body.output = vec![scalar(&still_going, Element::Bool), ValueInfo::new(&block, Element::Float, &shape, "block")];

    let outer = GraphBuilder::default();
    let rows = outer.outside(0, element(&schema.inputs[0].kind)).length();
    let most = (BLOCK_VALUES / inner.widest.get()).max(MIN_ROWS) as f64;
    let blocks = ((rows + (most - 1.0)) / most).binary("Max", 1.0);
    outer.finish(&names, &[(((rows + blocks - 1.0) / blocks).unary("Squeeze"), &size)], &named("plan"), graph);
    let iterations = [blocks.unary("Squeeze"), outer.constant(Element::Bool, &[], [1.0])];
    let all = outer.node("Loop", &iterations, vec![Attribute::graph("body", body)], Element::Float);
    let all = all.apply("Flatten", &[], vec![Attribute::int("axis", 2)]);
    outer.finish(
        &names,
        &[(all.apply("Slice", &[outer.integers(&[0]), rows], Vec::new()), result)],
        &named("loop"),
        graph,
    );
}
