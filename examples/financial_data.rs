//! Prints made-up clients for the financial advisor as CSV. It made the files in `examples/data`:
//!
//! ```text
//! cargo run --release --example financial_data -- 300 1 > examples/data/financial-train.csv
//! cargo run --release --example financial_data -- 1000 2 > examples/data/financial-test.csv
//! ```

mod clients;

use std::io::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (rows, seed, noise) = match &arguments[..] {
        [rows, seed] => (rows.parse()?, seed.parse()?, 0.0),
        [rows, seed, noise] if (0.0..=1.0).contains(&noise.parse::<f64>()?) => {
            (rows.parse()?, seed.parse()?, noise.parse()?)
        }
        _ => return Err("usage: financial_data ROWS SEED [SHARE OF LABELS TO FLIP, FROM 0 TO 1]".into()),
    };
    Ok(std::io::stdout().write_all(clients::csv(rows, seed, noise).as_bytes())?)
}
