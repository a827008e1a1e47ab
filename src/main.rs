//! The `kbann` command.

fn main() -> std::process::ExitCode {
    kbann::cli::run(std::env::args_os()).into()
}
