//! Tells a plain folder of Parquet files from one whose log says which of its files are the table.
//! Such a folder also holds replaced and deleted rows, so reading all of its files would give a wrong table.

use crate::table::error::{Problem, TableError};

/// Refuses a folder that has these entries, hidden ones included, if they show that it is not a plain table.
pub fn check_folder(entries: &[&str]) -> Result<(), TableError> {
    let has = |name: &str| entries.contains(&name);
    let count = |is_meant: fn(&str) -> bool| entries.iter().filter(|name| is_meant(name)).count();
    let format = if has("_delta_log") {
        "a Delta table"
    } else if has(".hoodie") || count(|name| name.starts_with(".hoodie_partition_metadata")) > 0 {
        "a Hudi table"
    } else if count(|name| name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz")) > 0 {
        "an Iceberg table"
    } else if has("snapshot") && has("manifest") {
        "a Paimon table"
    } else if has("_versions") && has("data") {
        "a Lance table"
    } else if count(|name| name.starts_with("ducklake-") && name.ends_with(".parquet")) > 0 {
        "a DuckLake table"
    } else if has("_orc_acid_version") || count(is_hive_transaction) > 0 {
        "a transactional Hive table"
    } else if has("_spark_metadata") {
        "the output of a Spark stream"
    } else if count(|name| name.starts_with("_committed_")) > 1 {
        "a table that Databricks has written more than once"
    } else {
        return Ok(());
    };
    Err(Problem::LoggedTable(format).into())
}

/// Such as `base_0000005` or `delta_0000006_0000006_0000`.
fn is_hive_transaction(name: &str) -> bool {
    let number = ["base_", "delta_", "delete_delta_"].iter().find_map(|kind| name.strip_prefix(kind));
    let number = number.and_then(|rest| rest.split('_').next()).filter(|_| !name.contains('.'));
    number.is_some_and(|number| number.len() == 7 && number.bytes().all(|byte| byte.is_ascii_digit()))
}
