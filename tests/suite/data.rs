//! The shipped theories, and the public tables in the folder that `KBANN_DATA` names.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kbann::table::{Examples, ReadOptions, read_examples};
use kbann::theory::Theory;
use kbann::theory::schema::Schema;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn theory_text(name: &str) -> String {
    fs::read_to_string(repository().join(format!("theories/{name}.rules"))).unwrap()
}

pub fn theory(name: &str) -> Arc<Theory> {
    Arc::new(Theory::parse(name, theory_text(name)).unwrap())
}

/// A public table's path. A test that needs one is marked `#[ignore]`.
pub fn table(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("KBANN_DATA").expect("KBANN_DATA names the folder of the public tables")).join(name)
}

pub fn examples(name: &str, schema: &Schema) -> Examples {
    read_examples(File::open(table(name)).unwrap(), schema, &ReadOptions::default()).unwrap().0
}

pub fn examples_from(csv: &str, schema: &Schema) -> Examples {
    read_examples(csv.as_bytes(), schema, &ReadOptions::default()).unwrap().0
}
