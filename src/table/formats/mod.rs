//! The formats other than delimited text. Arrow and Parquet give cells directly; FASTA and xlsx are rewritten as text.

#[cfg(feature = "arrow")]
pub mod arrow;
pub mod contain;
pub mod detect;
pub mod fasta;
pub mod folder;
#[cfg(feature = "parquet")]
pub mod parquet;
pub mod storage;
#[cfg(feature = "xlsx")]
pub mod xlsx;
