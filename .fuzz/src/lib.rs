//! What every target does with an expert once it has one: all that the commands do, on a few made-up rows.

use kbann::explain::explain;
use kbann::export;
use kbann::model::Expert;
use kbann::present::{Figures, Outline};
use kbann::report::Report;
use kbann::theory::schema::{Bases, Code, Kind, MISSING, Schema};
use kbann::table::{Column, Examples, Table};

const NUMBERS: [f64; 8] = [f64::NAN, 0.0, 1.0, -1.0, 7.5, 1e300, -1e300, 1e-300];
const ROWS: usize = NUMBERS.len();

/// Rows that hold gaps, extreme numbers, ambiguous bases and several values of each category.
pub fn examples(schema: &Schema) -> Examples {
    let columns = schema.inputs.iter().enumerate().map(|(input, field)| {
        let turns = (0..ROWS).map(|row| (row + input * (row / 2)) % ROWS);
        match &field.kind {
            Kind::Number { .. } => Column::Numbers(turns.map(|turn| NUMBERS[turn]).collect()),
            Kind::Dna(positions) => {
                let length = positions.length();
                let base = |turn, offset| if turn == 0 { Bases::MISSING.0 } else { 1 + ((turn + offset) % 15) as u8 };
                let bases = turns.flat_map(|turn| (0..length).map(move |offset| base(turn, offset)));
                Column::Sequences { length, bases: bases.collect() }
            }
            kind => {
                let values = kind.value_names().len().max(1);
                Column::Codes(turns.map(|turn| if turn == 0 { MISSING } else { (turn % values) as Code }).collect())
            }
        }
    });
    let labels = (0..ROWS).map(|row| (row % schema.class_count()) as Code).collect();
    Examples { table: Table::new(schema, ROWS, columns).expect("they fit"), labels, groups: None, weights: None }
}

/// Predicts, explains, shows, reports, exports and saves.
pub fn exercise(expert: &Expert) {
    let examples = examples(expert.schema());
    let probabilities = expert.probabilities(&examples.table);
    assert!(probabilities.iter().all(|probability| (0.0..=1.001).contains(probability)), "{probabilities}");
    for row in [0, 3] {
        let explanation = explain(expert, &examples.table, row);
        let _ = (explanation.to_string(), explanation.json());
    }
    let outline = Outline { expert, top: 3 };
    let _ = (outline.to_string(), outline.json());
    Report { expert, expert_name: "fuzz", examples: &examples, data_name: "fuzz" }.to_html();
    let _ = (export::sql(expert, &Default::default()), export::onnx(expert), export::dot(expert));
    let reopened = Expert::from_bytes(&expert.to_bytes()).expect("what is saved opens");
    assert_eq!(reopened.answers(&examples.table), expert.answers(&examples.table));
}
