//! The `kbann` command. What affects the whole process is set here, and never by the library.

use std::panic;

fn main() -> std::process::ExitCode {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !kbann::table::is_decoding() {
            print(panic);
        }
    }));
    // glibc hands freed memory back at once, and faults it in again for the next batch, until it has seen a block this
    // large freed (see M_MMAP_THRESHOLD in mallopt(3)). The block is never touched, so it costs nothing.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
    kbann::cli::run(std::env::args_os()).into()
}
