//! An [`Encoding`] as nodes: a line of 32-bit floats for each indicator and each dense feature.

use std::collections::BTreeMap;

use super::builder::Tensor;
use super::columns::{Columns, bases, code_count};
use super::lines::{MatrixLine, stack};
use super::proto::{Attribute, Element};
use super::rules::evaluate;
use crate::model::network::{Aligner, DenseFeature, Encoding, LARGEST_SCORE, Quantity, sides};
use crate::theory::Theory;
use crate::theory::lower::Lowering;
use crate::theory::schema::{InputId, Kind};

/// In the encoding's order: those of each input, then the intervals, then the knots.
pub(super) fn indicators<'b>(encoding: &Encoding, columns: &Columns<'b>) -> Vec<MatrixLine<'b>> {
    let inputs: Vec<InputId> = columns.schema.inputs_by_id().map(|(input, _)| input).collect();
    let (missing, mut lines) = (columns.missing(&inputs), Vec::new());
    for (input, field) in columns.schema.inputs_by_id() {
        lines.push(missing[input.index()]);
        match &field.kind {
            Kind::Number { .. } | Kind::Date { .. } | Kind::Text => {}
            Kind::Dna(positions) => lines.extend(shares_of_bases(columns.letters(input)).lines(4 * positions.length())),
            kind => lines.extend(columns.codes(input).one_hot(code_count(kind)).lines(code_count(kind))),
        }
    }
    lines.extend(intervals(encoding, columns));
    lines.extend(knots(encoding, columns));
    lines
}

/// Four lines for each position. A letter shares 1 equally between the bases that it allows.
fn shares_of_bases(letters: Tensor) -> Tensor {
    let share = |byte: u8, base: u8| f64::from(bases(byte).0 >> base & 1) / f64::from(bases(byte).0.count_ones());
    let table = (0..=u8::MAX).flat_map(|byte| (0..4).map(move |base| share(byte, base)));
    let shares = letters.builder.constant(Element::Float, &[256, 4], table).look_up(letters);
    shares.apply("Flatten", &[], vec![Attribute::int("axis", 1)]).unary("Transpose")
}

/// Four lines for each tested letter of a moving motif: the shares of the bases under it at the best placement.
fn aligned_bases<'b>(Aligner { input, placements, scores }: &Aligner, columns: &Columns<'b>) -> Vec<MatrixLine<'b>> {
    let (letters, count) = (columns.letters(*input), placements.count());
    let (builder, features) = (letters.builder, 4 * scores.len());
    builder.widest.update(|widest| widest.max(count));
    let offsets = |letter| (0..count).map(move |placement| placements.offset(placement, letter));
    let of_letter = |(letter, scores): (usize, &[i32; 16])| {
        let table = (0..=u8::MAX).map(|byte| f64::from(scores[usize::from(bases(byte).0 & 15)]));
        let by_offset = builder.constant(Element::Float, &[256], table).look_up(letters).unary("Transpose");
        by_offset.look_up(builder.indices(&[count], offsets(letter)))
    };
    let totals = scores.iter().enumerate().map(of_letter).reduce(|total, more| total + more).unwrap_or(columns.zeros);
    let lines = (0..features).flat_map(|feature| offsets(feature / 4).map(move |offset| 4 * offset + feature % 4));
    let best = totals.first_largest().reshape(&[-1]);
    let lines = builder.indices(&[features, count], lines).apply("Gather", &[best], vec![Attribute::int("axis", 1)]);
    shares_of_bases(letters).binary("GatherElements", lines).lines(features)
}

/// For each pair of neighbours in each number's rising bounds: that number, the lower bound and the upper.
fn neighbouring_bounds<'b>(bounds: &[(InputId, Vec<f64>)], columns: &Columns<'b>) -> Option<(usize, [Tensor<'b>; 3])> {
    let numbers =
        (!bounds.is_empty()).then(|| columns.numbers(bounds.iter().map(|entry| entry.0)).lines(bounds.len()))?;
    let pairs = bounds.iter().zip(numbers).flat_map(|(entry, line)| entry.1.windows(2).map(move |pair| (line, pair)));
    let (lines, pairs): (Vec<_>, Vec<_>) = pairs.unzip();
    let numbers = stack(lines);
    let [low, high] = [0, 1].map(|end| numbers.for_each_line(pairs.iter().map(|pair| pair[end])));
    Some((pairs.len(), [numbers, low, high]))
}

fn intervals<'b>(encoding: &Encoding, columns: &Columns<'b>) -> Vec<MatrixLine<'b>> {
    let bounds = encoding
        .intervals()
        .iter()
        .map(|entry| (entry.0, [&[f64::NEG_INFINITY], &entry.1[..], &[f64::INFINITY]].concat()));
    let Some((count, [numbers, low, high])) = neighbouring_bounds(&Vec::from_iter(bounds), columns) else {
        return Vec::new();
    };
    (numbers.indicate("Greater", low) - numbers.indicate("Greater", high)).lines(count)
}

/// A knot's share is how far the number has come from the knot below, less how far it has gone towards the one above.
fn knots<'b>(encoding: &Encoding, columns: &Columns<'b>) -> Vec<MatrixLine<'b>> {
    let bounds: Vec<_> = encoding.knots().iter().map(|entry| (entry.0, entry.1.clone())).collect();
    let Some((count, [numbers, low, high])) = neighbouring_bounds(&bounds, columns) else { return Vec::new() };
    let ramps =
        ((numbers * 0.5 - low * 0.5) / (high * 0.5 - low * 0.5).binary("Max", f64::MIN_POSITIVE)).cast(Element::Float);
    let mut ramps = ramps.unless(ramps.is_nan(), 0.0).clip(0.0, 1.0).lines(count).into_iter();
    let known = stack(columns.missing(&Vec::from_iter(bounds.iter().map(|entry| entry.0)))).complement();
    let (mut reached, mut left) = (Vec::new(), Vec::new());
    for ((_, knots), known) in bounds.iter().zip(known.lines(bounds.len())) {
        let segments: Vec<MatrixLine> = ramps.by_ref().take(knots.len() - 1).collect();
        reached.extend([known].iter().chain(&segments));
        left.extend(segments.iter().chain(&[columns.zeros.line()]));
    }
    (stack(reached) - stack(left)).lines(count + bounds.len())
}

pub(super) fn dense<'b>(encoding: &Encoding, theory: &Theory, columns: &Columns<'b>) -> Vec<MatrixLine<'b>> {
    let (dense, mut lowering) = (encoding.dense(), Lowering::of(theory));
    let (mut wanted, mut inputs) = (Vec::new(), Vec::new());
    for feature in dense {
        match *feature {
            DenseFeature::ZScore(Quantity::Input(input), _) => inputs.push(input),
            DenseFeature::ZScore(Quantity::Derived(number), _) => wanted.push(lowering.exactly(number)),
            DenseFeature::Margin(condition, _) => {
                wanted.extend(sides(theory, condition).into_iter().flatten().map(|side| lowering.exactly(side)));
            }
            DenseFeature::Step(condition) => wanted.push(lowering.truth(condition)),
            DenseFeature::MotifBase { .. } => {}
        }
    }
    let mut evaluated = evaluate(&lowering.steps, &wanted, columns).into_iter();
    let mut inputs =
        if inputs.is_empty() { Vec::new() } else { columns.numbers(inputs.clone()).lines(inputs.len()) }.into_iter();

    let (mut truths, mut scored, mut scales) = (Vec::new(), Vec::new(), Vec::new());
    let (mut lefts, mut rights, mut spreads) = (Vec::new(), Vec::new(), Vec::new());
    for feature in dense {
        match *feature {
            DenseFeature::Step(_) => truths.extend(evaluated.next()),
            DenseFeature::ZScore(quantity, scale) => {
                scored.extend(if matches!(quantity, Quantity::Input(_)) { inputs.next() } else { evaluated.next() });
                scales.push(scale);
            }
            DenseFeature::Margin(_, spread) => {
                lefts.extend(evaluated.next());
                rights.extend(evaluated.next());
                spreads.push(spread);
            }
            DenseFeature::MotifBase { .. } => {}
        }
    }
    let mut truths = together(truths, |truths| truths * 0.5 + 0.5);
    let mut scores = together(scored, |numbers| {
        score(
            numbers,
            numbers.for_each_line(scales.iter().map(|scale| scale.mean)),
            scales.iter().map(|scale| scale.deviation),
        )
    });
    let mut margins = together(lefts, |lefts| score(lefts, stack(rights), spreads));
    let aligners = encoding.aligners(theory).into_iter();
    let motifs = BTreeMap::from_iter(aligners.map(|(id, aligner)| (id, aligned_bases(&aligner, columns))));
    let line = |feature: &DenseFeature| match feature {
        DenseFeature::MotifBase { motif, letter, base, .. } => Some(motifs[motif][4 * letter + base]),
        DenseFeature::Step(_) => truths.next(),
        DenseFeature::ZScore(..) => scores.next(),
        DenseFeature::Margin(..) => margins.next(),
    };
    dense.iter().filter_map(line).collect()
}

/// Does the same to each of any number of lines.
fn together<'b>(
    lines: Vec<MatrixLine<'b>>,
    apply: impl FnOnce(Tensor<'b>) -> Tensor<'b>,
) -> impl Iterator<Item = MatrixLine<'b>> {
    let count = lines.len();
    (count > 0).then(|| apply(stack(lines)).lines(count)).into_iter().flatten()
}

/// Halved first, so that the difference cannot overflow.
fn score<'b>(numbers: Tensor<'b>, means: Tensor<'b>, deviations: impl IntoIterator<Item = f64>) -> Tensor<'b> {
    let scores = ((numbers * 0.5 - means * 0.5) / numbers.for_each_line(deviations)).cast(Element::Float) * 2.0;
    scores.unless(scores.is_nan(), 0.0).clip(-f64::from(LARGEST_SCORE), LARGEST_SCORE.into())
}
