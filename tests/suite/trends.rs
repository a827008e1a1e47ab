//! What the written rules say of each input, and the declarations that hold them to it.

use insta::assert_snapshot;
use kbann::table::{Column, Table};
use kbann::theory::diagnostic::{Source, render};
use kbann::theory::schema::{Code, InputId, Kind, MISSING, Schema, Trend};
use kbann::theory::{check, print};

use crate::generate::{self, Feature, GRID, Shape, parse};
use crate::reference;

const INPUTS: &str = "input x, z: number. input b: bool. input g: ordered {low, mid, high}. input c: {r, s, t}.";

/// The table with each column changed.
pub fn mapped(schema: &Schema, table: &Table, change: impl Fn(InputId, Column) -> Column) -> Table {
    let columns = schema.inputs_by_id().map(|(input, _)| change(input, Column::clone(table.column(input))));
    Table::new(schema, table.rows(), columns).unwrap()
}

/// The table once for each value of an input, from the least up, with that value on every row.
pub fn sweep(schema: &Schema, table: &Table, input: InputId, numbers: &[f64]) -> Vec<Table> {
    let kind = &schema.input(input).kind;
    let numbers = numbers.iter().filter(|it| matches!(kind, Kind::Number { .. }) && !kind.missing_codes().contains(it));
    let columns = numbers.map(|&number| Column::Numbers(vec![number; table.rows()].into()));
    let columns =
        columns.chain((0..kind.value_names().len() as Code).map(|code| Column::Codes(vec![code; table.rows()])));
    columns.map(|new| mapped(schema, table, |own, old| if own == input { new.clone() } else { old })).collect()
}

#[test]
fn each_form_has_the_trend_that_a_reader_would_give_it() {
    use Trend::*;
    for (body, input, expected) in [
        ("x > 3", 0, Rising),
        ("not 3 < x", 0, Falling),
        ("z > 3 or missing(x)", 0, Flat),
        ("1 < x < 5", 0, Mixed),
        ("x = 3", 0, Mixed),
        ("abs(x) > 3", 0, Mixed),
        ("z - 2 * log(x) > min(1, z)", 0, Falling),
        ("z / x > 0.4", 0, Falling),
        ("x / (z * z) > 30", 0, Rising),
        ("x * (z - 1) > 30", 0, Mixed),
        ("count(b, x < 3) >= 2", 0, Falling),
        ("count(b) + count(45 <= x < 65) + 2 * count(x >= 65) >= 2", 0, Rising),
        ("count(b) + 2 * count(45 <= x < 65) + count(x >= 65) >= 2", 0, Mixed),
        ("x < 600 or 600 <= x < 650 and b", 0, Falling),
        ("x > 1 and not b", 2, Falling),
        ("g >= mid", 3, Rising),
        ("g = mid", 3, Mixed),
        ("count(g = mid) + 2 * count(g = high) + z > 2", 3, Rising),
        ("c = t", 4, Mixed),
    ] {
        let theory = parse(&format!("{INPUTS} output y: bool. p if {body}. y if p."));
        assert_eq!(theory.trends()[input], [expected.opposite(), expected], "{body}");
    }
    let theory = parse(&format!("{INPUTS} output y: {{a, e, f, h}} default h. y = a if x > 9. y = e if x > 5."));
    assert_eq!(theory.trends()[0], [Rising, Mixed, Flat, Falling]);
}

#[test]
fn no_row_goes_against_a_trend() {
    let mut changes = 0;
    for seed in 0..800 {
        // A product's trend is claimed only where its inputs are not negative.
        let (without, numbers) =
            if seed % 2 == 0 { (&[Feature::Nonlinear][..], &GRID[..]) } else { (&[][..], &GRID[2..]) };
        let theory = generate::theory(seed, &Shape { rules: 2, ..Shape::default() }.without(without));
        let schema = theory.schema();
        let table = mapped(schema, &generate::table(seed, schema, 12, 0.1), |_, column| match column {
            Column::Numbers(own) if without.is_empty() => Column::Numbers(own.iter().map(|it| it.abs()).collect()),
            other => other,
        });
        for ((input, _), trends) in schema.inputs_by_id().zip(theory.trends()) {
            let tables = sweep(schema, &table, input, numbers);
            let answers: Vec<_> = tables.iter().map(|table| reference::answers(&theory, table)).collect();
            for (row, (class, trend)) in (0..table.rows()).flat_map(|row| (0..).zip(&trends).map(move |it| (row, it))) {
                let given: Vec<_> = answers.iter().map(|own| own[row]).filter(|&own| own != MISSING).collect();
                for pair in given.windows(2).filter(|_| *trend != Trend::Mixed) {
                    let seen = Trend::Rising.times(f64::from(pair[1] == class) - f64::from(pair[0] == class));
                    assert!(trend.allows(seen), "seed {seed}, {input:?}, class {class}:\n{}", theory.source().text());
                    changes += usize::from(seen != Trend::Flat);
                }
            }
        }
    }
    assert!(changes > 1000, "{changes}");
}

#[test]
fn declarations_are_printed_with_the_default_that_gives_them_their_meaning() {
    let theory = parse(
        "input a: number missing {0} increasing. input e: bool protected decreasing. input protected: {r, s} protected.
         output y: {bad, good} default good.",
    );
    let constraints = |schema: &Schema| Vec::from_iter(schema.inputs.iter().map(|it| (it.favours, it.protected)));
    assert_eq!(constraints(theory.schema()), [(Some(0), false), (Some(1), true), (None, true)]);
    assert_eq!(constraints(parse(&print::declarations(theory.schema())).schema()), constraints(theory.schema()));
}

#[test]
fn each_misuse_has_its_message() {
    let texts = [
        "input c: {r, s} increasing. output y: bool.",
        "input s: dna[1..3] decreasing. output y: bool.",
        "input x: number increasing decreasing. output y: bool.",
        "input x: number increasing. output y: {a, b, c} default a.",
        "input x: number increasing. output y: {a, b}.",
        "input x: number monotone. output y: bool.",
        "input x: number increasing missing {0}. output y: bool.",
        "input x: number. output y: bool protected.",
        "input x: number increasing. output y: bool.\ny if 1 < x < 5.",
        "input x: number increasing. output y: bool.\nlarge if x > 5.\nfixed not y if x > 9.\ny if not large.",
        "input x: number decreasing. output y: {a, b} default b.\ny = a if abs(x) > 5.",
        "input x: number increasing. input z: number. output y: bool.\ny if x / z > 0.4.",
    ];
    let messages = texts.map(|text| {
        let source = Source::new("test.rules", text);
        render(&source, &check(source.clone()).1)
    });
    assert_snapshot!(messages.join("\n"));
}
