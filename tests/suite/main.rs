//! The integration tests, as one binary.

mod analysis;
#[cfg(feature = "arrow")]
mod arrow;
mod attributions;
mod awkward;
mod bayesian;
mod check;
#[path = "../../examples/clients/mod.rs"]
mod clients;
mod commands;
mod conditionals;
mod contributions;
mod data;
mod diagnose;
mod diagnostics;
mod directions;
mod docs;
mod effects;
mod exceptions;
mod explain;
mod export;
mod files;
mod format;
mod formats;
mod generate;
mod goal_statements;
mod goals;
mod guarantees;
mod init;
mod integration;
mod interrupt;
mod ir;
mod limits;
mod lsp;
mod model_files;
mod networks;
mod options;
mod outcomes;
#[cfg(feature = "parquet")]
mod parquet_files;
mod policy;
mod published;
mod reasons;
mod reference;
mod refine;
mod refine_goals;
mod report;
mod reports;
mod scoring;
mod scratch;
mod service;
mod settings;
mod symbolic;
mod syntax;
mod tables;
mod tamper;
mod theory_tests;
mod training;
mod trends;
mod validation;
mod values;
mod withholding;
#[cfg(feature = "xlsx")]
mod workbooks;
