//! Prints the suite's random theories and tables as JSON, for the tests that run exports in other engines.
//! Its one argument is how many.

#[path = "../suite/generate.rs"]
mod generate;

use kbann::table::Table;
use kbann::theory::schema::{Bases, Field, InputId, Kind};
use serde_json::{Map, Value, json};

const ROWS: usize = 200;

fn cell(table: &Table, input: InputId, field: &Field, row: usize) -> Value {
    match &field.kind {
        _ if table.column(input).is_missing(row) => Value::Null,
        Kind::Number { .. } => json!(table.numbers(input)[row]),
        Kind::Date { .. } => json!(kbann::theory::print::date(table.numbers(input)[row])),
        Kind::Text => json!(table.texts(input).get(row)),
        Kind::Bool => json!(table.codes(input)[row] == 1),
        Kind::Category(_) => {
            json!(field.kind.value_names().get(usize::from(table.codes(input)[row])).unwrap_or(&"rome"))
        }
        Kind::Dna(_) => {
            let (length, bases) = table.sequences(input);
            json!(String::from_iter(bases[row * length..][..length].iter().map(|&bases| Bases(bases).letter())))
        }
    }
}

fn case(seed: u64) -> Value {
    let source = generate::source(seed, &generate::Shape::varied(seed));
    let theory = generate::parse(&source);
    let table = generate::table(seed, theory.schema(), ROWS, 0.1);
    let columns = theory
        .schema()
        .inputs_by_id()
        .map(|(input, field)| (field.name.clone(), (0..ROWS).map(|row| cell(&table, input, field, row)).collect()));
    json!({"source": source, "columns": Map::from_iter(columns)})
}

fn main() {
    let count = std::env::args().nth(1).and_then(|count| count.parse().ok()).expect("give the number of cases");
    println!("{}", Value::from_iter((0..count).map(case)));
}
