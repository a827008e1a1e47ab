//! How fast tables of several shapes are read from memory, on one thread: `cargo bench --bench reading`.

use std::fmt::Write;

use divan::Bencher;
use divan::counter::{BytesCount, ItemsCount};
use kbann::diagnostic::Span;
use kbann::schema::{Field, Kind, Schema};
use kbann::table::{ReadOptions, TableError, stream_table, survey};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().expect("the pool is not yet built");
    divan::main();
}

const SHAPES: [&str; 11] =
    ["whole", "decimals", "long", "quoted", "crlf", "missing", "dressed", "words", "dna", "wide", "small"];

/// A table of this shape, and its number of rows.
fn table(shape: &str) -> (String, usize) {
    let (rows, columns) = match shape {
        "dna" => (200_000, 1),
        "wide" => (500, 5000),
        "small" => (100, 6),
        _ => (300_000, 6),
    };
    let mut random = Random::seed_from_u64(1);
    let mut text = (0..columns).map(|column| format!("x{column},")).collect::<String>() + "flag\n";
    for _ in 0..rows {
        for _ in 0..columns {
            text += &cell(shape, &mut random);
            text.push(',');
        }
        writeln!(text, "{}{}", random.random_bool(0.7), if shape == "crlf" { "\r" } else { "" })
            .expect("a string grows");
    }
    (text, rows)
}

fn cell(shape: &str, random: &mut Random) -> String {
    let number = random.random_range(0.0..150_000.0);
    match shape {
        "decimals" => format!("{number:.2}"),
        "long" => format!("{number}"),
        "quoted" => format!("\"{number:.0}\""),
        "missing" if random.random_bool(0.2) => ["", "NA"][random.random_range(0..2)].to_owned(),
        "dressed" => format!("\"${},{:03}.50\"", random.random_range(1..150), random.random_range(0..1000)),
        "words" => ["Private", "Self-emp-not-inc", "State-gov", "x", "?"][random.random_range(0..5)].to_owned(),
        "dna" => (0..60).map(|_| ['A', 'C', 'G', 'T'][random.random_range(0..4)]).collect(),
        _ => format!("{number:.0}"),
    }
}

fn schema(text: &str) -> Schema {
    let columns = survey(text.as_bytes(), &ReadOptions::default()).expect("the table is well formed").columns;
    let field = |name, kind| Field { name, kind, span: Span::default() };
    let inputs = columns.into_iter().map(|column| field(column.name, column.kind.expect("every column is an input")));
    Schema { inputs: inputs.collect(), output: field("answer".into(), Kind::Bool) }
}

#[divan::bench(args = SHAPES, sample_count = 20)]
fn streaming(bencher: Bencher, shape: &str) {
    let (text, rows) = table(shape);
    let schema = schema(&text);
    bencher.counter(BytesCount::of_str(&text)).counter(ItemsCount::new(rows)).bench(|| {
        let work = |batch| drop(divan::black_box(batch));
        stream_table(text.as_bytes(), &schema, &ReadOptions::default(), work, Ok::<_, TableError>).expect("it reads")
    });
}

#[divan::bench(args = ["decimals", "words", "dna", "wide"], sample_count = 5)]
fn surveying(bencher: Bencher, shape: &str) {
    let (text, _) = table(shape);
    bencher.counter(BytesCount::of_str(&text)).bench(|| survey(text.as_bytes(), &ReadOptions::default()));
}
