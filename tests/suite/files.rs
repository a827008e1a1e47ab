//! No input is written over, and no file is left half written, whatever stops a command.

use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;

use crate::clients;
use crate::scratch::Scratch;

const WRITERS: [&str; 9] = [
    "init t.csv --label invest_stocks --force",
    "compile t.rules --daid t.csv",
    "train t.rules t.csv --recipe network",
    "predict t.rules t.csv",
    "integrate t.rules t.rules --data t.csv --method tree",
    "refine t.rules t.csv",
    "report t.rules t.csv",
    "export t.rules --to sql",
    "export t.rules --to onnx",
];

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.rules", scratch.read("theories/financial.rules")).write("t.csv", clients::csv(400, 1, 0.0));
    scratch
}

fn listing(scratch: &Scratch) -> Vec<(String, Option<Vec<u8>>)> {
    let entries = fs::read_dir(scratch.path("")).unwrap().map(Result::unwrap);
    let mut files: Vec<_> =
        entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).ok())).collect();
    files.sort();
    files
}

#[test]
fn no_command_writes_over_its_input_under_any_name() {
    let scratch = scratch();
    for name in ["t.rules", "t.csv"] {
        fs::hard_link(scratch.path(name), scratch.path(format!("{name}.link"))).unwrap();
    }
    let before = listing(&scratch);
    for command in WRITERS {
        for input in ["t.rules", "t.csv"].into_iter().filter(|input| command.contains(input)) {
            for name in [format!("theories/../{input}"), format!("{input}.link")] {
                assert!(scratch.fails(&format!("{command} -o {name}")).contains("will not write over"), "{command}");
            }
        }
        assert!(scratch.fails(&format!("{command} -o theories")).contains("it is a folder"), "{command}");
    }
    let mut from_it = scratch.command("predict t.rules - -o t.csv");
    from_it.stdin(File::open(scratch.path("t.csv")).unwrap());
    let mut onto_it = scratch.command("predict t.rules t.csv");
    onto_it.stdout(File::options().append(true).open(scratch.path("t.csv")).unwrap());
    for mut command in [from_it, onto_it] {
        assert_eq!(command.output().unwrap().status.code(), Some(1), "{command:?}");
    }
    assert!(listing(&scratch) == before);
}

#[test]
fn output_that_nobody_reads_ends_quietly() {
    let scratch = scratch();
    let printers = [
        "show t.rules",
        "eval t.rules t.csv",
        "explain t.rules t.csv --row 1",
        "check t.rules --format json",
        "completions bash",
    ];
    for command in WRITERS.map(|command| format!("{command} -o -")).into_iter().chain(printers.map(String::from)) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = scratch.command(&command).stdout(writer).output().unwrap();
        let complaints =
            String::from_utf8_lossy(&output.stderr).lines().filter(|line| !line.starts_with("note")).count();
        assert!(output.status.success() && complaints == 0, "{command}: {output:?}");
    }
}

/// A limit on the size of files fails a write partway, as a full disk does.
#[test]
#[cfg(unix)]
fn a_write_that_fails_leaves_the_old_file() {
    let scratch = scratch();
    scratch.write("out", "precious").write("untidy.rules", scratch.read("t.rules").replace(" if ", "  :-  "));
    scratch.write("loose.rules", scratch.read("t.rules").replace(" if ", "   if "));
    let before = listing(&scratch);
    let in_place = ["check --fix untidy.rules", "fmt loose.rules"].map(String::from);
    for command in WRITERS.map(|command| format!("{command} -o out")).into_iter().chain(in_place) {
        let blocks = u8::from(!command.starts_with("init"));
        let run = scratch.run_after(&format!("trap '' XFSZ; ulimit -f {blocks}"), &command);
        assert!(run.code == 1 && run.stderr.contains("cannot write"), "{command}: {run:?}");
        assert!(listing(&scratch) == before, "{command}");
    }
}

#[test]
fn a_kill_leaves_the_old_file() {
    let scratch = scratch();
    scratch.write("out", "precious");
    let mut child = scratch.command("predict t.rules - -o out --threads 1").stderr(Stdio::null()).spawn().unwrap();
    // A pipe holds little, so most of this has been read and answered when the write returns. Its end never comes.
    let table = clients::csv(1000, 1, 0.0);
    let rows = table.split_once('\n').unwrap().1.repeat(400);
    child.stdin.as_mut().unwrap().write_all((table + &rows).as_bytes()).unwrap();
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());
    assert_eq!(scratch.read("out"), "precious");
}
