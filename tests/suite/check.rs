//! `kbann check` and `kbann fmt`, run as a user runs them.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const SOUND: &str = "input age: number.\noutput risk: bool.\nrisk if age > 65.\n";

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Folder(folder)
    }

    /// The exit code, standard output and standard error.
    fn run(&self, arguments: &str) -> (i32, String, String) {
        let output =
            Command::new(env!("CARGO_BIN_EXE_kbann")).args(arguments.split(' ')).current_dir(&self.0).output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

#[test]
fn every_file_is_checked_and_the_exit_code_tells() {
    let warned = SOUND.replace("age > 65", "max(age, 10,000) > 65");
    let allowed = warned.replace("65.", "65. # allow(W001)");
    let folder =
        Folder::with(&[("a", SOUND), ("b", &SOUND.replace("age >", "agee >")), ("c", &warned), ("d", &allowed)]);
    let codes = ["a", "b", "c", "c --deny-warnings", "d --deny-warnings", "absent a", "--explain E999"];
    assert_eq!(codes.map(|arguments| folder.run(&format!("check {arguments}")).0), [0, 1, 0, 1, 0, 1, 2]);

    let (_, out, errors) = folder.run("check absent b c");
    assert!(out.is_empty() && !errors.contains('\u{1b}'));
    assert!(["cannot read absent", "did you mean `age`?", "W001"].iter().all(|part| errors.contains(part)), "{errors}");

    let json: Value = serde_json::from_str(&folder.run("check a b c --format json").1).unwrap();
    let place = |index: usize| {
        ["file", "line", "column", "severity"].map(|key| json["diagnostics"][index][key].to_string()).join(" ")
    };
    assert_eq!([place(0), place(1)], [r#""b" 3 9 "error""#, r#""c" 3 18 "warning""#]);
    let sarif: Value = serde_json::from_str(&folder.run("check b --format sarif").1).unwrap();
    assert_eq!(sarif["runs"][0]["results"][0]["ruleId"], "E101");
    assert!(folder.run("check --explain cycle").1.starts_with("E114 cycle\n"));
}

#[test]
fn fix_and_fmt_rewrite_only_when_asked() {
    let theirs = "input age : float\noutput risk: bool\nif (age>65) then risk";
    let folder = Folder::with(&[("t", theirs)]);
    assert_eq!([folder.run("check t").0, folder.run("fmt t").0], [1, 1]);
    assert_eq!(folder.read("t"), theirs);
    assert_eq!([folder.run("check --fix t").0, folder.run("fmt --check t").0], [0, 1]);
    assert_eq!(folder.read("t"), "input age : number.\noutput risk: bool.\nrisk if age>65.");
    assert_eq!([folder.run("fmt t").0, folder.run("fmt --check t").0], [0, 0]);
    assert_eq!(folder.read("t"), SOUND);
}

#[test]
fn sarif_escapes_messages_and_names_files_by_uri() {
    let scratch = crate::scratch::Scratch::new();
    let text = "input k: {a}.\routput y: bool.\ry if k in 0.\ry if `[here](there)`.\r";
    scratch.write("my 100%.rules", text).write("a:b.rules", text);
    let absolute = scratch.path("theories/../my 100%.rules");
    let run =
        scratch.run_with_input(&format!("check '{}' ./a:b.rules - absent --format sarif", absolute.display()), text);
    let log: Value = serde_json::from_str(&run.stdout).unwrap();
    let (run, results) = (&log["runs"][0], log["runs"][0]["results"].as_array().unwrap());
    assert_eq!((results.len(), &run["invocations"][0]["executionSuccessful"]), (6, &false.into()));

    let place = |result: usize| &results[result]["locations"][0]["physicalLocation"];
    let uri = |result: usize| place(result)["artifactLocation"]["uri"].as_str().unwrap();
    assert!(uri(0).starts_with("file:///") && uri(0).ends_with("/my%20100%25.rules") && !uri(0).contains(".."));
    assert_eq!([uri(2), uri(4)], ["a%3Ab.rules", "file:///dev/stdin"]);
    assert_eq!([&place(0)["region"]["startLine"], &place(1)["region"]["startLine"]], [3, 4]);

    let message = |result: usize| results[result]["message"]["text"].as_str().unwrap();
    assert!(message(0).contains("{{") && !message(0).replace("{{", "").contains('{'), "{}", message(0));
    assert!(message(1).contains(r"\[here\](there)"), "{}", message(1));
    for result in results {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        assert!(["shortDescription", "fullDescription"].iter().all(|key| rule[key]["text"].is_string()));
    }
}
