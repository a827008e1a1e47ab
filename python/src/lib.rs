//! The native half of the Python package: it converts arguments, lets go of the GIL, and calls the library.
//!
//! `kbann/_native.pyi` lists what is here, and the modules beside it make the public interface of that.

mod answers;
mod columns;
mod declarations;
mod errors;
mod expert;
mod explaining;
mod figures;
mod frame;
mod importing;
mod judging;
mod learning;
mod objects;
mod outcomes;
mod row;
mod scanning;
mod threads;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::{self, Write};
    use std::panic;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        answers::arrow_answers,
        columns::split_stream,
        declarations::declare,
        expert::PyExpert,
        explaining::{contributions, reasons, values},
        frame::find_columns,
        importing::import_rules,
        judging::{diagnose, evaluate, refine, report},
        learning::{deal_folds, integrate, is_request, soften, train},
        outcomes::{diff, tabulate},
        scanning::scan_fasta,
    };

    #[pymodule_init]
    fn initialise(module: &Bound<PyModule>) -> PyResult<()> {
        // As in the command's `main`. The hook is this module's alone, since it has its own standard library.
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !kbann::table::is_decoding() {
                print(panic);
            }
        }));
        drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    #[pyfunction]
    fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
        let code = py.detach(|| kbann::cli::run(arguments));
        // Only a Rust `main` flushes on its way out. The command has reported any failure to write.
        let _ = io::stdout().flush();
        code
    }
}
