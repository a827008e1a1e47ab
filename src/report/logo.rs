//! Sequence logos of a trained network's weights: which base, at which position, speaks for or against a class.

use std::collections::BTreeMap;
use std::ops::Range;

use maud::{Markup, html};

use super::Part;
use super::markup::code;
use crate::learn;
use crate::model::network::{DenseFeature, Network, Role, Signal};
use crate::present::count;
use crate::table::Table;
use crate::theory::schema::{Bases, Code, InputId, Kind, Positions};
use crate::theory::{Condition, MovingMotif, NumberId};

const MAX_LOGOS: usize = 6;

/// A long sequence is cut into lines of so many positions, of which the heaviest few are drawn.
const LINE: usize = 60;
const MAX_LINES: usize = 3;

/// The units' slopes are averaged over so many rows.
const MAX_ROWS: usize = 2000;

const LETTER_WIDTH: f32 = 14.0;
const LEFT: f32 = 52.0;
/// The height of the tallest stack.
const TALLEST: f32 = 72.0;

/// A, C, G and T as outlines that fill a square of 100, since a font's letters cannot be stretched to an exact height.
const LETTERS: [(&str, &str); 4] = [
    ("#009e73", "M0 100 38 0H62L100 100H77L69 77H31L23 100ZM37 59H63L50 22Z"),
    (
        "#0072b2",
        "M98 30C92 10 76 0 52 0 20 0 0 20 0 50S20 100 52 100C76 100 92 90 98 68H75\
        C72 78 64 82 52 82 33 82 23 70 23 50S33 18 52 18C64 18 72 22 75 30Z",
    ),
    (
        "#e69f00",
        "M98 28C92 10 76 0 52 0 20 0 0 20 0 50S20 100 52 100C72 100 88 94 100 85V46H52V63H78V75\
        C71 80 62 82 52 82 33 82 23 70 23 50S33 18 52 18C64 18 71 21 75 28Z",
    ),
    ("#d55e00", "M0 0H100V18H62V100H38V18H0Z"),
];

pub fn section(parts: &[Part]) -> Option<Markup> {
    let mut logos = Vec::new();
    for part in parts {
        let Some((name, network)) = part.trained_network() else { continue };
        let (schema, classes) = (network.theory().schema(), network.theory().schema().classes());
        for (input, field) in schema.inputs_by_id() {
            let Kind::Dna(positions) = field.kind else { continue };
            if logos.len() == MAX_LOGOS {
                break;
            }
            let slopes = mean_slopes(
                network,
                &learn::stratified_sample(&part.examples, MAX_ROWS, &mut learn::random(0, 0)).table,
            );
            let shown = (0..classes.len()).filter(|&class| part.expert.negative_class() != Some(class as Code));
            for class in shown.take(MAX_LOGOS - logos.len()) {
                let pulls = weights(network, &slopes, class);
                logos.push(html! {
                    h3 {
                        (code(&field.name)) ", for the class " (code(classes[class]))
                        @if name != parts[0].name { " (" bdi { (name) } ")" }
                    }
                    (logos_of(network, input, positions, &pulls))
                });
            }
        }
    }
    (!logos.is_empty()).then(|| {
        html! {
            p {
                "A letter above the line speaks for the class at that position, and one below speaks against it; the \
                taller, the more. The written rules test the shaded positions, so a tall letter elsewhere is \
                something that the data added."
            }
            svg.hidden aria-hidden="true" { defs { @for (base, (colour, outline)) in LETTERS.iter().enumerate() {
                path id={ "base" (base) } fill=(colour) fill-rule="evenodd" d=(outline) {}
            } } }
            @for logo in &logos { (logo) }
            p.note {
                "Heights are the network's weights, multiplied along every path to the class and scaled by how \
                readily each unit responds on these rows."
            }
        }
    })
}

/// For each unit, how much its activation rises with its sum, on average.
fn mean_slopes(network: &Network, table: &Table) -> Vec<f32> {
    let units = &network.graph().units;
    let mut slopes = vec![0.0; units.len()];
    network.net.packed.forward_all(&network.encoder.encode(table), |rows, pass| {
        for (index, (unit, total)) in units.iter().zip(&mut slopes).enumerate() {
            let slope = |&it: &f32| if unit.role == Role::Relu { f32::from(it > 0.0) } else { it * (1.0 - it) };
            *total += pass.activations(index)[..rows.len()].iter().map(slope).sum::<f32>() / table.rows() as f32;
        }
    });
    slopes
}

/// For each indicator and then each dense feature, the gradient of a class's logit, less the mean of the other classes'.
fn weights(network: &Network, slopes: &[f32], class: usize) -> Vec<f32> {
    let (graph, indicators) = (network.graph(), network.encoding().indicators().len());
    let mut weights = vec![0.0; indicators + network.encoding().dense().len()];
    let mut on_sums = vec![0.0; graph.units.len()];
    let (first_class, others) = (usize::from(graph.outputs.len() == 1), graph.outputs.len().max(2) - 1);
    for (output, &unit) in (first_class..).zip(&graph.outputs) {
        on_sums[unit] += if output == class { 1.0 } else { -1.0 / others as f32 };
    }
    for (index, unit) in graph.units.iter().enumerate().rev() {
        let pull = on_sums[index] * unit.log_gain.exp();
        for link in &unit.links {
            match link.from {
                Signal::Unit(from) => on_sums[from] += pull * link.weight * slopes[from],
                Signal::Sparse(indicator) => weights[indicator] += pull * link.weight,
                Signal::Dense(feature) => weights[indicators + feature] += pull * link.weight,
            }
        }
    }
    weights
}

/// One for each of the sequence's moving motifs, and then one for its positions, all on one scale.
fn logos_of(network: &Network, input: InputId, positions: Positions, weights: &[f32]) -> Markup {
    let (theory, encoding) = (network.theory(), network.encoding());
    let mut motifs = BTreeMap::<NumberId, Vec<[f32; 4]>>::new();
    for (feature, &pull) in encoding.dense().iter().zip(&weights[encoding.indicators().len()..]) {
        if let DenseFeature::MotifBase { motif: id, letter, base, .. } = *feature
            && let Some(motif) = theory.moving_motif(id).filter(|motif| motif.input == input)
        {
            motifs.entry(id).or_insert_with(|| vec![[0.0; 4]; motif.tested().count()])[letter][base] = pull;
        }
    }
    let stack = |offset| std::array::from_fn(|base| weights[encoding.base(input, offset, base)]);
    let mut stacks: Vec<[f32; 4]> = (0..positions.length()).map(stack).collect();
    let mut all = Vec::from_iter(motifs.values_mut().flatten().chain(&mut stacks));
    // One base is always there, so only the differences between the four mean anything.
    all.iter_mut().for_each(|stack| **stack = stack.map(|weight| weight - stack.iter().sum::<f32>() / 4.0));
    let tallest = all.iter().map(|stack| height(stack)).fold(1e-20, f32::max);
    all.into_iter().flatten().for_each(|weight| *weight *= TALLEST / tallest);
    html! {
        @for (&id, stacks) in motifs.iter().take(MAX_LOGOS) {
            @if let Some(motif) = theory.moving_motif(id) {
                @let [range, letters] = theory.print_motif(motif);
                p { (code(&letters)) ", wherever it starts in " (code(&range)) ":" }
                (motif_logo(motif, stacks))
            }
        }
        @if !motifs.is_empty() { p { "At fixed positions:" } }
        (logo(network, input, positions, &stacks))
    }
}

fn height(stack: &[f32; 4]) -> f32 {
    stack.iter().map(|weight| weight.abs()).sum::<f32>() / 2.0
}

/// Each gap is drawn at its shortest, and the positions count from the motif's start.
fn motif_logo(motif: &MovingMotif, of_letters: &[[f32; 4]]) -> Markup {
    let placements = motif.placements();
    let column = |letter| placements.offset(0, letter) - motif.blocks[0].gap.start();
    let length = column(of_letters.len() - 1) + 1;
    let (mut stacks, mut tested) = (vec![[0.0; 4]; length], vec![false; length]);
    for (letter, &stack) in of_letters.iter().enumerate() {
        (stacks[column(letter)], tested[column(letter)]) = (stack, true);
    }
    draw_lines(&stacks, &tested, Positions { first: 1, last: length as i32 })
}

fn logo(network: &Network, input: InputId, positions: Positions, stacks: &[[f32; 4]]) -> Markup {
    let mut tested = vec![false; stacks.len()];
    for (_, condition) in network.theory().conditions() {
        match *condition {
            Condition::Letter { input: read, offset, .. } if read == input => tested[offset as usize] = true,
            _ => {}
        }
    }
    draw_lines(stacks, &tested, positions)
}

fn draw_lines(stacks: &[[f32; 4]], tested: &[bool], positions: Positions) -> Markup {
    let mut lines: Vec<Range<usize>> =
        (0..stacks.len()).step_by(LINE).map(|first| first..stacks.len().min(first + LINE)).collect();
    lines.sort_by_cached_key(|line| {
        -(stacks[line.clone()].iter().map(|stack| height(stack).powi(2)).sum::<f32>() as i64)
    });
    let left_out: usize = lines.drain(MAX_LINES.min(lines.len())..).map(|line| line.len()).sum();
    lines.sort_by_key(|line| line.start);
    html! {
        @for line in lines { (draw_line(stacks, tested, line, positions)) }
        @if left_out > 0 { p.note { (count(left_out, "position")) " in lighter stretches are left out." } }
    }
}

fn draw_line(stacks: &[[f32; 4]], tested: &[bool], line: Range<usize>, positions: Positions) -> Markup {
    let x = |offset: usize| LEFT + (offset - line.start) as f32 * LETTER_WIDTH;
    let favourite =
        |offset: usize| match (0..4).max_by(|&one, &other| stacks[offset][one].total_cmp(&stacks[offset][other])) {
            Some(base) if stacks[offset][base] > TALLEST / 4.0 => {
                Some(format!("{} at {}", Bases(1 << base).letter(), positions.position(offset)))
            }
            _ => None,
        };
    let summary =
        format!("Sequence logo. It favours: {}", line.clone().filter_map(favourite).collect::<Vec<_>>().join(", "));
    let size = format!("0 {} {} {}", -TALLEST - 2.0, LEFT + LINE as f32 * LETTER_WIDTH + 8.0, 2.0 * TALLEST + 22.0);
    html! {
        svg.chart.logo role="img" aria-label=(summary) viewBox=(size) {
            text x="0" y="-8" { "for" }
            text x="0" y="16" { "against" }
            @for offset in line.clone() {
                @if tested[offset] { rect x=(x(offset)) y=(-TALLEST) width=(LETTER_WIDTH) height=(2.0 * TALLEST) {} }
                @for (base, top, height) in letters(stacks[offset]) {
                    @let transform = format!("translate({} {top:.1}) scale(.125 {:.3})", x(offset) + 0.75, height / 100.0);
                    use href={ "#base" (base) } opacity=[(top > -0.1).then_some(0.5)] transform=(transform) {}
                }
                @let position = positions.position(offset);
                @if position % 5 == 0 || position == 1 {
                    text x=(x(offset) + LETTER_WIDTH / 2.0) y=(TALLEST + 15.0) text-anchor="middle" { (position) }
                }
            }
            line x1="0" x2=(x(line.end)) y1="0" y2="0" {}
        }
    }
}

/// Each base that is tall enough to see, with its top and its height. The tallest are furthest from the line.
fn letters(stack: [f32; 4]) -> Vec<(usize, f32, f32)> {
    let mut bases: Vec<usize> = (0..4).filter(|&base| stack[base].abs() >= 0.5).collect();
    bases.sort_by(|&one, &other| stack[one].abs().total_cmp(&stack[other].abs()));
    let (mut above, mut below) = (0.0, 0.0);
    let stacked = |base: usize| {
        let height = stack[base].abs();
        *(if stack[base] > 0.0 { &mut above } else { &mut below }) += height;
        (base, if stack[base] > 0.0 { -above } else { below - height }, height)
    };
    bases.into_iter().map(stacked).collect()
}
