//! Times the library on tables in memory, for `benches/speed/run`.
//!
//! Its arguments are a job and the job's files. It prints one JSON object, and leaves answers in files to be checked.

use std::error::Error;
use std::fs::{self, File};
use std::hint::black_box;
use std::time::Instant;

use fearless_simd::{Level, dispatch};
use kbann::integrate::{Candidate, IntegrateOptions, Method, Roster, integrate};
use kbann::learn::compile_with_daid;
use kbann::model::Expert;
use kbann::model::network::{DenseFeature, Role, Signal, SparseFeature};
use kbann::table::{Data, Examples, ReadOptions, Table, TableError, read_examples, read_table, stream_table};
use kbann::theory::Theory;
use kbann::theory::schema::{Code, Schema};
use kbann::train::{Recipe, TrainOptions, train};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rayon::prelude::*;
use serde_json::{Value, json};

type Outcome<T = Value> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    // As in `src/main.rs`, so that glibc keeps freed batches for the next ones.
    drop(black_box(Vec::<u8>::with_capacity(8 << 20)));
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let report = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["answer", theory, data, output] => answer(theory, data, output, Expert::answers),
        ["answer-by-hand", theory, data, output] => answer(theory, data, output, advise_by_hand),
        ["answer-arrow", expert, data, output] => answer_arrow(expert, data, output),
        ["predict", model, data, output] => predict(model, data, None, output),
        ["predict-singly", model, data, output, rows] => predict(model, data, Some(rows.parse()?), output),
        ["weights", model] => weights(model),
        ["graph", model] => graph(model),
        ["train", theory, data, test, model, hidden, batch, epochs] => {
            let (hidden, batch, epochs) = (Some(hidden.parse()?), Some(batch.parse()?), Some(epochs.parse()?));
            let options = TrainOptions { recipe: Recipe::Plain, hidden, batch, epochs, ..TrainOptions::default() };
            train_network(theory, data, test, model, &options)
        }
        ["train-kbann", theory, data, test, model, batch, epochs] => {
            let (batch, epochs) = (Some(batch.parse()?), Some(epochs.parse()?));
            let options = TrainOptions { recipe: Recipe::Network, batch, epochs, ..TrainOptions::default() };
            train_network(theory, data, test, model, &options)
        }
        ["gate", data, test, hidden, networks, ref theories @ ..] => {
            train_gate(theories, vec![Candidate::NewNetwork(hidden.parse()?); networks.parse()?], data, test)
        }
        ["daid", theory, data] => daid(theory, data),
        _ => Err("run `benches/speed/run`, which calls this program".into()),
    }?;
    println!("{report}");
    Ok(())
}

/// The seconds of the fastest run, and a result. It repeats as `fastest` in `measure.py` does.
fn fastest<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let (mut best, mut result) = (f64::INFINITY, work());
    let (began, mut runs) = (Instant::now(), 0);
    while runs < 3 || began.elapsed().as_secs_f64() < 1.0 {
        drop(result);
        let start = Instant::now();
        result = black_box(work());
        (best, runs) = (best.min(start.elapsed().as_secs_f64()), runs + 1);
    }
    (best, result)
}

fn load_theory(path: &str) -> Outcome<Expert> {
    Ok(Theory::parse(path, fs::read_to_string(path)?)?.into())
}

fn load_table(path: &str, schema: &Schema) -> Outcome<Table> {
    Ok(read_table(File::open(path)?, schema, &ReadOptions::default())?.0)
}

fn load_examples(path: &str, schema: &Schema) -> Outcome<Examples> {
    Ok(read_examples(File::open(path)?, schema, &ReadOptions::default())?.0)
}

fn accuracy(expert: &Expert, test: &str) -> Outcome<f64> {
    let Examples { table, labels, .. } = load_examples(test, expert.schema())?;
    let correct = expert.answers(&table).iter().zip(&labels).filter(|(answer, label)| answer == label).count();
    Ok(correct as f64 / labels.len() as f64)
}

fn answer(theory: &str, data: &str, output: &str, answers: fn(&Expert, &Table) -> Vec<Code>) -> Outcome {
    let expert = load_theory(theory)?;
    let table = load_table(data, expert.schema())?;
    let (seconds, answers) = fastest(|| answers(&expert, &table));
    fs::write(output, answers.iter().map(|&answer| answer as u8).collect::<Vec<_>>())?;
    Ok(json!({"seconds": seconds}))
}

/// Answers a Parquet file's columns once they are in memory as Arrow arrays, and again once they are a `Table`.
fn answer_arrow(expert: &str, data: &str, output: &str) -> Outcome {
    let expert =
        if expert.ends_with(".rules") { load_theory(expert)? } else { Expert::from_bytes(&fs::read(expert)?)? };
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(data)?)?.with_batch_size(usize::MAX);
    let batch = reader.build()?.next().ok_or("the table is empty")??;
    let (data, options) = (|| Data::arrow(batch.schema(), [batch.clone()]), &ReadOptions::default());
    let (seconds, answers) = fastest(|| {
        let mut answers = Vec::with_capacity(batch.num_rows());
        let append = |more: Vec<Code>| {
            answers.extend(more);
            Ok::<_, TableError>(())
        };
        stream_table(data(), expert.schema(), options, |run| expert.answers(&run.table), append).map(|_| answers)
    });
    fs::write(output, answers?.iter().map(|&answer| answer as u8).collect::<Vec<_>>())?;
    let (table, _) = read_table(data(), expert.schema(), options)?;
    Ok(json!({"seconds": seconds, "typed_seconds": fastest(|| expert.answers(&table)).0}))
}

/// The financial advisor as one vectorised loop on all cores. Unlike the theory, it knows nothing of missing values.
fn advise_by_hand(advisor: &Expert, table: &Table) -> Vec<Code> {
    const SLAB: usize = 1 << 14;
    let inputs: Vec<_> = advisor.schema().inputs_by_id().map(|(input, _)| input).collect();
    let mut answers = vec![0; table.rows()];
    answers.par_chunks_mut(SLAB).enumerate().for_each(|(slab, answers)| {
        dispatch!(Level::new(), _simd => {
            let rows = answers.len();
            let column = |place: usize| &table.numbers(inputs[place])[slab * SLAB..][..rows];
            let (savings, dependents, income, assets, debt) = (column(0), column(1), column(2), column(3), column(4));
            let steady = &table.codes(inputs[5])[slab * SLAB..][..rows];
            for row in 0..rows {
                let saves = (savings[row] >= dependents[row] * 5000.0) | (assets[row] >= income[row] * 10.0);
                let earns = (income[row] >= 25000.0 + 4000.0 * dependents[row]) & (steady[row] == 1);
                answers[row] = Code::from(saves & (earns | (debt[row] < income[row] * 0.30)));
            }
        });
    });
    answers
}

/// Predicts the whole table at once, or so many of its first rows one by one.
fn predict(model: &str, data: &str, singly: Option<usize>, output: &str) -> Outcome {
    let expert = Expert::from_bytes(&fs::read(model)?)?;
    let table = load_table(data, expert.schema())?;
    let tables = match singly {
        Some(rows) => (0..rows).map(|row| table.select(&[row])).collect(),
        None => vec![table],
    };
    let (seconds, ()) = fastest(|| tables.iter().for_each(|table| drop(black_box(expert.probabilities(table)))));
    let probabilities = tables.iter().flat_map(|table| expert.probabilities(table));
    fs::write(output, probabilities.flat_map(f32::to_le_bytes).collect::<Vec<_>>())?;
    Ok(json!({"seconds": seconds}))
}

/// A plain network's units, each with its bias and its weights from the bases, numbers or hidden units, in order.
fn weights(model: &str) -> Outcome {
    let expert = Expert::from_bytes(&fs::read(model)?)?;
    let network = expert.network().ok_or("the model is not a network")?;
    let (encoding, graph) = (network.encoding(), network.graph());
    let is_live = |signal| match signal {
        Signal::Sparse(index) => !matches!(encoding.indicators()[index], SparseFeature::Missing(_)),
        _ => true,
    };
    let units = graph.units.iter().map(|unit| {
        let gain = unit.log_gain.exp();
        let live = unit.links.iter().filter(|link| is_live(link.from));
        json!({"bias": gain * unit.bias, "weights": live.map(|link| gain * link.weight).collect::<Vec<_>>()})
    });
    let scales = encoding.dense().iter().filter_map(|measure| match measure {
        DenseFeature::ZScore(_, scale) => Some([scale.mean, scale.deviation]),
        _ => None,
    });
    let units: Vec<Value> = units.collect();
    let (hidden, outputs) = units.split_at(units.len() - graph.outputs.len());
    Ok(json!({"hidden": hidden, "outputs": outputs, "scales": scales.collect::<Vec<_>>()}))
}

/// A network of one sequence. A link's source is a base, four to a position, or a unit counted after them.
fn graph(model: &str) -> Outcome {
    let expert = Expert::from_bytes(&fs::read(model)?)?;
    let network = expert.network().ok_or("the model is not a network")?;
    let (bases, graph) = (network.encoding().indicators().len() - 1, network.graph());
    let units = graph.units.iter().map(|unit| {
        let gain = unit.log_gain.exp();
        let links = unit.links.iter().filter_map(|link| match link.from {
            Signal::Sparse(index) => Some((index.checked_sub(1)?, gain * link.weight)),
            Signal::Unit(index) => Some((bases + index, gain * link.weight)),
            Signal::Dense(_) => None,
        });
        json!({"bias": gain * unit.bias, "links": Vec::from_iter(links), "fixed": unit.role == Role::Fixed})
    });
    Ok(json!({"units": Vec::from_iter(units), "outputs": graph.outputs}))
}

fn train_network(theory: &str, data: &str, test: &str, model: &str, options: &TrainOptions) -> Outcome {
    let theory = load_theory(theory)?;
    let examples = load_examples(data, theory.schema())?;
    let (seconds, trained) = fastest(|| train(&theory, &examples, options, &|_| {}));
    let trained = trained?;
    fs::write(model, trained.expert.to_bytes())?;
    Ok(json!({"seconds": seconds, "epochs": trained.epochs, "accuracy": accuracy(&trained.expert, test)?}))
}

fn train_gate(theories: &[&str], networks: Vec<Candidate>, data: &str, test: &str) -> Outcome {
    let given = theories.iter().map(|path| load_theory(path).map(Candidate::Given)).collect::<Outcome<Vec<_>>>()?;
    let roster = Roster::new(given.into_iter().chain(networks).map(|own| ("expert".into(), own)).collect(), None)?;
    let examples = load_examples(data, roster.schema())?;
    let options = IntegrateOptions { method: Method::Competitive, ..IntegrateOptions::default() };
    let (seconds, mixture) = fastest(|| integrate(&roster, &examples, &options, &|_| {}));
    let mixture = mixture?.expert;
    let training = mixture.members().iter().find_map(|member| member.expert.training());
    let epochs = training.ok_or("no network was trained")?.epochs;
    Ok(json!({"seconds": seconds, "epochs": epochs, "accuracy": accuracy(&mixture, test)?}))
}

/// DAID with the translation that it needs, and one epoch of each recipe that trains the same theory's network.
fn daid(theory: &str, data: &str) -> Outcome {
    let theory = load_theory(theory)?;
    let examples = load_examples(data, theory.schema())?;
    let (seconds, network) = fastest(|| compile_with_daid(theory.theory().clone(), &examples));
    network?;
    let mut report = json!({"seconds": seconds});
    for recipe in [Recipe::Classic, Recipe::Network] {
        let options = TrainOptions { recipe, ..TrainOptions::default() };
        let (seconds, trained) = fastest(|| train(&theory, &examples, &options, &|_| {}));
        report[recipe.name()] = json!(seconds / trained?.epochs);
    }
    Ok(report)
}
