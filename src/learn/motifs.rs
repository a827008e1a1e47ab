//! Learns where moving motifs lie, by Viterbi training of a weight matrix for each.
//!
//! Each round aligns the rows, and takes the log-odds of the bases that it finds in the class which has the motif. The
//! matrix that is kept is the one whose scores best tell that class from the others, which may be the written one.

use super::folds::stratified_sample;
use super::random::random;
use crate::model::network::{Aligner, DenseFeature, Encoding, Graph, Link, MATCH, SHARES, Signal, Unit, WeightMatrix};
use crate::table::Examples;
use crate::theory::schema::Bases;
use crate::theory::{MovingMotif, NumberId, Theory};

/// More rows would hardly change so few weights.
const MAX_ROWS: usize = 2000;
const MAX_ROUNDS: usize = 6;

/// The written letters count as so many rows, and each base as one more.
const WRITTEN_ROWS: f64 = 10.0;

/// Replaces the written weights of a newly translated network's motifs, and makes its links agree with them.
pub(super) fn fit_motifs(encoding: &mut Encoding, graph: &mut Graph, theory: &Theory, examples: &Examples) {
    let sample = std::cell::LazyCell::new(|| stratified_sample(examples, MAX_ROWS, &mut random(0, 0)));
    for (id, written) in encoding.weight_matrices(theory) {
        let Some(motif) = theory.moving_motif(id) else { continue };
        let fitted = fit(motif, written.clone(), &sample, theory.schema().class_count());
        if fitted != written {
            graph.units.iter_mut().for_each(|unit| relink(unit, encoding, id, &written, &fitted));
            encoding.set_weight_matrix(id, &fitted);
        }
    }
}

/// A letter's weight goes whole to its likeliest base, and to each other base by its odds against that one.
fn relink(unit: &mut Unit, encoding: &Encoding, id: NumberId, written: &[[i8; 4]], fitted: &[[i8; 4]]) {
    for link in std::mem::take(&mut unit.links) {
        let Signal::Dense(feature) = link.from else {
            unit.links.push(link);
            continue;
        };
        match encoding.dense()[feature] {
            DenseFeature::MotifBase { motif, letter, base, .. } if motif == id => {
                let allowed = written[letter].iter().filter(|&&weight| weight > 0).count() as f32;
                let logs = fitted[letter].map(|weight| f32::from(weight) / f32::from(MATCH));
                let likeliest = logs.into_iter().fold(f32::MIN, f32::max);
                // A letter's four features are neighbours.
                unit.links.extend((0..4).map(|other| Link {
                    from: Signal::Dense(feature - base + other),
                    weight: link.weight / allowed * (logs[other] - likeliest).exp(),
                    ..link
                }));
            }
            _ => unit.links.push(link),
        }
    }
    unit.merge_links();
}

fn fit(motif: &MovingMotif, written: WeightMatrix, examples: &Examples, classes: usize) -> WeightMatrix {
    let (table, mean_weight) = (&examples.table, examples.mean_weight());
    let weight = |row| if table.column(motif.input).is_missing(row) { 0.0 } else { examples.weight(row) / mean_weight };
    let weights = Vec::from_iter((0..examples.rows()).map(weight));
    let (length, bases) = table.sequences(motif.input);
    let everywhere =
        bases.chunks(length).zip(&weights).flat_map(|(own, &it)| own.iter().map(move |&own| (Bases(own), it)));
    let background = frequencies(everywhere);

    let (mut best, mut matrix, mut class) = ((0.0, written.clone()), written, None);
    for _ in 0..MAX_ROUNDS {
        crate::interrupt::checkpoint();
        let aligner = Aligner::new(motif, &matrix);
        let alignment = aligner.align(table, 0..examples.rows());
        let correlations = correlations(&alignment.scores, examples, &weights, classes);
        let richest = || (0..classes).max_by(|&one, &other| correlations[one].total_cmp(&correlations[other]));
        let class = *class.get_or_insert_with(|| richest().unwrap_or(0));
        if correlations[class] > best.0 {
            best = (correlations[class], matrix.clone());
        }
        let next = Vec::from_iter(motif.tested().enumerate().map(|(index, letter)| {
            let rows = alignment.under(index).zip(weights.iter().copied()).zip(&examples.labels);
            let found = rows.filter(|(_, label)| usize::from(**label) == class).map(|(found, _)| found);
            let found = frequencies(found.chain([(letter.allowed, WRITTEN_ROWS)]));
            std::array::from_fn(|base| (f64::from(MATCH) * (found[base] / background[base]).ln()).round() as i8)
        }));
        if std::mem::replace(&mut matrix, next) == matrix {
            break;
        }
    }
    best.1
}

/// Of each base among some weighted letters, by Laplace's rule.
fn frequencies(letters: impl Iterator<Item = (Bases, f64)>) -> [f64; 4] {
    let mut counts = [1.0; 4];
    for (bases, weight) in letters {
        let shares = SHARES[usize::from(bases.0 & Bases::ANY.0)];
        counts.iter_mut().zip(shares).for_each(|(count, share)| *count += weight * f64::from(share));
    }
    counts.map(|count| count / counts.iter().sum::<f64>())
}

/// Between the scores and being of each class, or 0 where either never varies.
fn correlations(scores: &[i32], examples: &Examples, weights: &[f64], classes: usize) -> Vec<f64> {
    let (rows, total) = (|| scores.iter().map(|&score| f64::from(score)).zip(weights), weights.iter().sum::<f64>());
    let mean = rows().map(|(score, weight)| weight * score).sum::<f64>() / total;
    let squares: f64 = rows().map(|(score, weight)| weight * (score - mean).powi(2)).sum();
    let mut sums = vec![(0.0, 0.0); classes];
    for ((score, weight), &label) in rows().zip(&examples.labels) {
        if let Some((size, excess)) = sums.get_mut(usize::from(label)) {
            (*size, *excess) = (*size + weight, *excess + weight * (score - mean));
        }
    }
    let correlation = |(size, excess): (f64, f64)| excess / (squares * size * (1.0 - size / total)).sqrt();
    sums.into_iter().map(correlation).map(|own| if own.is_finite() { own } else { 0.0 }).collect()
}
