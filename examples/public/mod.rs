//! A shipped theory with its public table, from the folder that `KBANN_DATA` names.

use std::error::Error;
use std::fs::{self, File};
use std::path::Path;

use kbann::model::Expert;
use kbann::table::{Examples, ReadOptions, read_examples};
use kbann::theory::Theory;

pub type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

pub fn theory(name: &str) -> Outcome<Expert> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("theories/{name}.rules"));
    Ok(Theory::parse(name, fs::read_to_string(path)?)?.into())
}

pub fn load(name: &str, table: &str) -> Outcome<(Expert, Examples)> {
    let folder =
        std::env::var_os("KBANN_DATA").ok_or("set KBANN_DATA to the public tables' folder (docs/results.md)")?;
    let theory = theory(name)?;
    let file = File::open(Path::new(&folder).join(table))?;
    let (examples, _) = read_examples(file, theory.schema(), &ReadOptions::default())?;
    Ok((theory, examples))
}
