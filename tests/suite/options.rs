//! Every flag of every command either changes what the command does, or is refused.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::scratch::Scratch;

const THEORY: &str = "input x, z: number. output y: bool. high if x > 12. y if high and z > 1.";

/// These ask only for a way of working, which must not change the result.
const NEUTRAL: [&str; 2] = ["--threads", "--help"];

/// A value for each flag that differs from its default. Those for reading are wrong for the table, so that they show.
const FLAGS: &[&str] = &[
    "--as-score",
    "--assume-complete",
    "--batch 7",
    "--best",
    "--by family",
    "--check",
    "--class false",
    "--class-weight true=30",
    "--columns a,b",
    "--contributions",
    "--daid",
    "--data other.csv",
    "--date-order dmy",
    "--decimal comma",
    "--deny-warnings",
    "--detail",
    "--dialect sqlite",
    "--epochs 3",
    "--explain E101",
    "--fix",
    "--folds 3",
    "--force",
    "--format json",
    "--freeze",
    "--gate-hidden 2",
    "--group family",
    "--hidden 2",
    "--hierarchy 2",
    "--keep z",
    "--label family",
    "--learn",
    "--max-edits 0",
    "--max-rate true=0.05",
    "--min-recall false=0.999",
    "--method cooperative",
    "--non-overlapping",
    "--omega 3",
    "--only added-default",
    "--outcome family",
    "--output elsewhere",
    "--penalty 20",
    "--predicates",
    "--predictions out",
    "--proba",
    "--rate 0.2",
    "--reasons",
    "--recipe classic",
    "--repeats 2",
    "--route",
    "--row 2",
    "--rules-sheet none",
    "--score x",
    "--seed 5",
    "--separator ';'",
    "--sheet none",
    "--skip-masked",
    "--soft d.csv",
    "--strand forward",
    "--table other",
    "--threshold 0.001",
    "--time x",
    "--to dot",
    "--top 0",
    "--train-rows 20",
    "--values nothing",
    "--weight x",
];

/// Each command, in each of the situations in which its flags could mean something else.
const CALLS: &[&str] = &[
    "init d.csv --label y",
    "import case.sql",
    "import case.sql --data d.csv",
    "check flawed.rules",
    "check flawed.rules --data d.csv",
    "test t.rules",
    "fmt t.rules",
    "diff t.rules other.rules",
    "compile t.rules -o out",
    "compile t.rules --daid d.csv -o out",
    "train t.rules d.csv -o out",
    "train t.rules d.csv --recipe network -o out",
    "train t.rules d.csv --recipe classic -o out",
    "train t.rules d.csv --recipe plain -o out",
    "train blend.kbann d.csv --recipe network -o out",
    "train blend.kbann d.csv -o out",
    "train plain.kbann d.csv --recipe plain -o out",
    "cv t.rules d.csv --recipe network --folds 2",
    "predict t.rules d.csv",
    "predict blend.kbann d.csv",
    "predict mixture.kbann d.csv",
    "scan motif.rules g.fa",
    "explain blend.kbann d.csv --row 1",
    "eval t.rules d.csv",
    "eval blend.kbann d.csv",
    "integrate t.rules other.rules --data d.csv -o out",
    "integrate t.rules blend.kbann --data d.csv --method cooperative -o out",
    "integrate t.rules other.rules --data d.csv --method tree -o out",
    "integrate t.rules other.rules --data d.csv --method competitive -o out",
    "integrate t.rules mlp:2 --data d.csv --method competitive -o out",
    "refine t.rules d.csv -o out",
    "refine t.rules d.csv --as-score -o out",
    "diagnose t.rules d.csv",
    "show t.rules",
    "show blend.kbann",
    "export t.rules --to sql",
    "export blend.kbann --to onnx -o out",
    "report blend.kbann d.csv -o out",
    "lsp",
    "completions bash",
];

fn table() -> String {
    let row = |row: usize| {
        let (x, z) = (row * 7 % 31, row % 5);
        format!("{x}.5,{z},{},{}\n", row / 10, (x > 17 && z > 0) != row.is_multiple_of(29))
    };
    "x,z,family,y\n".to_owned() + &(0..90).map(row).collect::<String>()
}

/// The words of a help text that start a line and pass this test.
fn listed(help: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let firsts = help.lines().filter(|line| line.starts_with("  ") && !line.starts_with("        "));
    firsts.filter_map(|line| line.split_whitespace().take(2).find(|word| is_wanted(word))).map(String::from).collect()
}

#[test]
fn every_flag_acts_or_is_refused() {
    let models = Scratch::new();
    models.write("t.rules", THEORY).write("d.csv", table());
    models.ok("train t.rules d.csv -o blend.kbann");
    models.ok("train t.rules d.csv --recipe plain -o plain.kbann");
    models.ok("integrate t.rules mlp:0 --data d.csv --method tree -o mixture.kbann");
    let outcome = |call: &str| {
        let scratch = Scratch::new();
        for model in ["blend.kbann", "plain.kbann", "mixture.kbann"] {
            scratch.write(model, models.read(model));
        }
        scratch.write("t.rules", THEORY).write("d.csv", table());
        scratch.write("case.sql", "CASE WHEN x > 12 THEN TRUE ELSE FALSE END AS y");
        scratch
            .write("motif.rules", r#"input s: dna[1..2]. output y: bool. y if s[1] = "AA"."#)
            .write("g.fa", ">g\nAAACCtt");
        scratch.write("other.rules", THEORY.replace("x > 12", "x > 25").replace("z > 1", "z > 0"));
        scratch.write("flawed.rules", format!("{THEORY} unused if x > 1."));
        let run = scratch.run(call);
        let files = ["out", "t.rules", "flawed.rules"].map(|name| std::fs::read(scratch.path(name)).ok());
        (run.code, run.stdout, (run.code != 0).then_some(run.stderr), files)
    };

    let commands = listed(&models.ok("--help"), |word| word.starts_with(char::is_lowercase) && word != "help");
    let called: BTreeSet<&str> = CALLS.iter().filter_map(|call| call.split(' ').next()).collect();
    assert_eq!(called, commands.iter().map(String::as_str).filter(|&word| word != "this").collect());

    let ignored = CALLS.par_iter().flat_map(|call| {
        let (command, usual) = (call.split(' ').next().unwrap(), outcome(call));
        let flags = listed(&models.ok(&format!("{command} --help")), |word| word.starts_with("--"));
        let flags =
            flags.into_iter().filter(|flag| !NEUTRAL.contains(&&**flag) && !call.split(' ').any(|it| it == flag));
        let calls = flags.map(|flag| match FLAGS.iter().find(|given| given.split(' ').next() == Some(&flag)) {
            Some(given) => format!("{call} {given}"),
            None => panic!("give `{flag}` a value in FLAGS"),
        });
        calls.filter(|changed| outcome(changed) == usual).collect::<Vec<_>>()
    });
    // `--fix` has nothing to do where a theory has no mistake that it can fix.
    let ignored: Vec<String> = ignored.filter(|call| !call.ends_with("--fix")).collect();
    assert!(ignored.is_empty(), "{ignored:#?}");
}

#[test]
fn a_threshold_must_name_its_class_unless_one_is_the_default() {
    let scratch = Scratch::new();
    let theory = "input x, z: number. output y: {no, yes}. y = yes if x > 12. y = no if x <= 12.";
    scratch.write("t.rules", theory).write("d.csv", table().replace("true", "yes").replace("false", "no"));
    scratch.ok("train t.rules d.csv --recipe network -o m.kbann");
    let run = scratch.run("predict m.kbann d.csv --threshold 0.2");
    assert!(run.code == 2 && run.stderr.contains("as in `yes=0.2`"), "{run:?}");
    let count = |flags: &str| scratch.ok(&format!("predict m.kbann d.csv {flags}")).matches("yes").count();
    assert!(count("--threshold yes=0.05") > count(""));
}

#[test]
fn the_plain_recipe_goes_on_with_its_own_network_and_throws_no_other_away() {
    let scratch = Scratch::new();
    scratch.write("t.rules", THEORY).write("d.csv", table());
    scratch.ok("train t.rules d.csv --recipe network -o network.kbann");
    assert!(scratch.fails("train network.kbann d.csv --recipe plain -o m.kbann").contains("throw away"));
    scratch.ok("train t.rules d.csv --recipe plain --hidden 3 -o plain.kbann");
    scratch.ok("train plain.kbann d.csv --recipe plain --epochs 1 -o more.kbann");
    assert_eq!(scratch.json("show more.kbann")["shape"]["units"], 4);
}
