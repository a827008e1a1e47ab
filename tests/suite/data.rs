//! The shipped theories, and the public tables in the folder that `KBANN_DATA` names.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kbann::schema::Schema;
use kbann::table::{Examples, ReadOptions, read_examples};
use kbann::theory::Theory;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn theory_text(name: &str) -> String {
    fs::read_to_string(repository().join(format!("theories/{name}.rules"))).unwrap()
}

pub fn theory(name: &str) -> Arc<Theory> {
    Arc::new(Theory::parse(name, theory_text(name)).unwrap())
}

/// A public table's path. Without `KBANN_DATA` there is none, and the test says that it was skipped.
pub fn table(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("KBANN_DATA");
    if folder.is_none() {
        // Unlike `eprintln!`, this is not captured by the test harness.
        let test = std::thread::current().name().unwrap_or("a test").to_string();
        let note = format!("skipped {test}: it needs {name}, and KBANN_DATA is not set\n");
        std::io::stderr().write_all(note.as_bytes()).unwrap();
    }
    Some(Path::new(&folder?).join(name))
}

pub fn examples(name: &str, schema: &Schema) -> Option<Examples> {
    Some(read_examples(File::open(table(name)?).unwrap(), schema, &ReadOptions::default()).unwrap().0)
}

pub fn examples_from(csv: &str, schema: &Schema) -> Examples {
    read_examples(csv.as_bytes(), schema, &ReadOptions::default()).unwrap().0
}
