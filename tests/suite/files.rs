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

#[test]
fn no_command_writes_over_a_file_of_another_kind() {
    let scratch = scratch();
    scratch.ok("compile t.rules -o model");
    scratch.ok("report t.rules t.csv -o page");
    let wide: Vec<u8> = "\u{feff}output y: bool. y if".encode_utf16().flat_map(u16::to_le_bytes).collect();
    scratch.write("theory", scratch.read("t.rules")).write("broken.txt", wide).write("table", scratch.read("t.csv"));
    scratch.write("one.csv", "y\n1\n").write("mine.SQL", "select 1").write("script.py", "print()");
    let owners = [
        ("model", "compile train integrate"),
        ("new.kbann", "compile train integrate"),
        ("theory", "init refine"),
        ("broken.txt", "init refine"),
        ("new.rules", "init refine"),
        ("table", "predict"),
        ("one.csv", "predict"),
        ("page", "report"),
        ("mine.SQL", "sql"),
        ("script.py", ""),
    ];
    let before = listing(&scratch);
    for (name, owners) in owners {
        for command in WRITERS.iter().filter(|own| !own.split(' ').any(|word| owners.split(' ').any(|it| it == word))) {
            let message = scratch.fails(&format!("{command} -o {name}"));
            assert!(message.contains(&format!("cannot write {name}")) && message.contains("help"), "{message}");
        }
    }
    assert!(listing(&scratch) == before);
    for command in ["compile t.rules -o model", "predict t.rules t.csv -o table", "export t.rules --to sql -o mine.SQL"]
    {
        scratch.ok(command);
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::Permissions;
    use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};

    use super::*;

    const PREDICT: &str = "predict t.rules t.csv";

    #[test]
    fn every_name_for_an_open_file_appends_and_gets_only_the_product() {
        let scratch = scratch();
        symlink("/dev/stdout", scratch.path("alias")).unwrap();
        // This one prints a summary and a note too.
        let command = "integrate t.rules t.rules --data t.csv --method tree";
        let expected = format!("earlier\n{}", scratch.ok(&format!("{command} -o -")));
        let mut ways = vec!["/dev/stdout >>", "alias >>", "log >>", "/dev/stderr 2>>", "/dev/fd/1 >>", "/dev/fd/7 7>>"];
        ways.extend(cfg!(target_os = "linux").then_some("/proc/self/fd/1 >>"));
        for way in ways {
            let run = scratch.write("log", "earlier\n").run_after(":", &format!("{command} -o {way} log"));
            assert!(run.code == 0 && scratch.read("log") == expected, "{way}: {run:?}");
        }
        assert_eq!(scratch.ok("compile t.rules -o /dev/stdout"), scratch.ok("compile t.rules -o -"));
        assert_eq!(scratch.run_after(":", &format!("{PREDICT} -o /dev/fd/7 7>> t.csv")).code, 1);
        assert!(scratch.fails(&format!("{PREDICT} -o /dev/fd/77")).contains("not open"));
    }

    #[test]
    fn links_and_modes_are_kept() {
        let scratch = scratch();
        let (answers, mode) = (scratch.ok(PREDICT), |name| fs::metadata(scratch.path(name)).unwrap().mode() & 0o777);
        for (link, target) in [("first", "theories/second"), ("theories/second", "new"), ("circle", "circle")] {
            symlink(target, scratch.path(link)).unwrap();
        }
        assert_eq!(scratch.run_after("umask 027", &format!("{PREDICT} -o first")).code, 0);
        assert!(scratch.path("first").is_symlink() && scratch.path("theories/second").is_symlink());
        assert_eq!((scratch.read("theories/new"), mode("theories/new")), (answers.clone(), 0o640));
        assert!(scratch.fails(&format!("{PREDICT} -o circle")).contains("circle"));

        fs::hard_link(scratch.path("theories/new"), scratch.path("twin")).unwrap();
        for old in ["short".into(), answers.repeat(2)] {
            scratch.write("twin", old).ok(&format!("{PREDICT} -o first"));
            assert_eq!((scratch.read("twin"), mode("twin")), (answers.clone(), 0o640));
        }
        scratch.write("bad.csv", scratch.read("t.csv") + "bad\n").fails("predict t.rules bad.csv -o twin");
        assert_eq!(scratch.read("twin"), answers);
    }

    #[test]
    fn a_read_only_file_is_refused_only_if_it_would_change() {
        let scratch = scratch();
        scratch.write("out", "signed").write("untidy.rules", scratch.read("t.rules").replace(" if ", "  :-  "));
        scratch.write("loose.rules", scratch.read("t.rules").replace(" if ", "   if "));
        for name in ["out", "untidy.rules", "loose.rules", "t.rules"] {
            fs::set_permissions(scratch.path(name), Permissions::from_mode(0o444)).unwrap();
        }
        let before = listing(&scratch);
        let in_place = ["check --fix untidy.rules", "fmt loose.rules"].map(String::from);
        for command in WRITERS.map(|command| format!("{command} -o out")).into_iter().chain(in_place) {
            assert!(scratch.fails(&command).contains("it is read-only"), "{command}");
        }
        scratch.ok("fmt t.rules");
        scratch.ok("check --fix t.rules");
        assert!(listing(&scratch) == before);
    }

    #[test]
    fn a_pipe_is_written_to() {
        let scratch = scratch();
        let pipe = scratch.path("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let reader = std::thread::spawn(move || fs::read_to_string(pipe).unwrap());
        scratch.ok(&format!("{PREDICT} -o pipe"));
        assert!(fs::metadata(scratch.path("pipe")).unwrap().file_type().is_fifo());
        assert_eq!(reader.join().unwrap(), scratch.ok(PREDICT));
    }
}
