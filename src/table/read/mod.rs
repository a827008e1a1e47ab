//! Reading against a schema. `data` opens any format, `plan` binds names to its columns, and `convert` types the cells.

pub mod audit;
pub mod convert;
pub mod data;
pub mod genome;
pub mod grid;
pub mod kept;
pub mod labelled;
pub mod plan;
pub mod reader;
pub mod row;
pub mod stream;
