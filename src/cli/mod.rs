//! The command line: paths, flags and the terminal. Each command reads its files, calls the library and prints.

mod check;
mod compile;
mod completions;
mod cv;
mod data;
mod diagnose;
mod diff;
mod edits;
mod eval;
mod explain;
mod export;
mod failure;
mod files;
mod fmt;
mod goal;
mod import;
mod init;
mod integrate;
mod label;
pub mod lsp;
mod outcome;
pub mod output;
mod predict;
mod refine;
mod report;
mod scan;
mod show;
mod terminal;
mod test;
mod train;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use self::failure::{Failure, Outcome};

/// Compiles rules to an exact expert or a neural network, and trains them on data.
#[derive(Parser)]
#[command(name = "kbann", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    Import(import::Import),
    Check(check::Check),
    Test(test::TestCommand),
    Compile(compile::Compile),
    Train(train::Train),
    Predict(predict::Predict),
    Scan(scan::Scan),
    Explain(explain::Explain),
    Eval(eval::Eval),
    Cv(cv::Cv),
    Integrate(integrate::Integrate),
    Refine(refine::Refine),
    Diagnose(diagnose::Diagnose),
    Diff(diff::Diff),
    Show(show::Show),
    Export(export::Export),
    Report(report::ReportCommand),
    Lsp(lsp::Lsp),
    Completions(completions::Completions),
    Fmt(fmt::Fmt),
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Command::Init(command) => command.run(),
            Command::Import(command) => command.run(),
            Command::Check(command) => command.run(),
            Command::Test(command) => command.run(),
            Command::Compile(command) => command.run(),
            Command::Train(command) => command.run(),
            Command::Predict(command) => command.run(),
            Command::Scan(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::Eval(command) => command.run(),
            Command::Integrate(command) => command.run(),
            Command::Cv(command) => command.run(),
            Command::Refine(command) => command.run(),
            Command::Diagnose(command) => command.run(),
            Command::Diff(command) => command.run(),
            Command::Show(command) => command.run(),
            Command::Export(command) => command.run(),
            Command::Report(command) => command.run(),
            Command::Lsp(command) => command.run(),
            Command::Completions(command) => command.run(),
            Command::Fmt(command) => command.run(),
        }
    }
}

/// Runs one command, and gives its exit code: 0 for success, 1 for a problem in the user's files, 2 for a wrong call.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let Arguments { command, threads } = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let outcome = match threads {
        None => command.run(),
        Some(threads) => match rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build() {
            Ok(pool) => pool.install(|| command.run()),
            Err(error) => Err(Failure::new(format!("cannot start {threads} threads: {error}"))),
        },
    };
    outcome.map_or_else(Failure::report, |()| 0)
}
