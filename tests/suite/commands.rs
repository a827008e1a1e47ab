//! The commands that compile, train and score, as a user runs them.

use std::io::Read;

use crate::clients;
use crate::scratch::Scratch;

const WRONG: &str = "theories/financial-wrong-constants.rules";
const TRAIN: &str = "examples/data/financial-train.csv";
const TEST: &str = "examples/data/financial-test.csv";

const GRADES: &str = "input score: number.\noutput grade: {A, \"B, barely\"}.\n\
    grade = A if score >= 90.\ngrade = \"B, barely\" if score >= 80.\n";

#[test]
fn training_beats_the_rules_on_unseen_rows() {
    let scratch = Scratch::new();
    let before = scratch.json(&format!("eval {WRONG} {TEST}"));
    assert!(scratch.json(&format!("train {WRONG} {TRAIN} -o advisor.kbann"))["epochs"].as_f64().unwrap() > 0.0);
    let after = scratch.json(&format!("eval advisor.kbann {TEST}"));
    assert_eq!((after["rows"].as_u64(), after["unknown"].as_u64()), (Some(1000), Some(0)));
    assert!(after["accuracy"].as_f64().unwrap() > before["accuracy"].as_f64().unwrap() + 0.08, "{before} {after}");
}

#[test]
fn a_compiled_network_predicts_as_its_theory_does() {
    let scratch = Scratch::new();
    insta::assert_snapshot!(scratch.ok(&format!("compile {WRONG} -o net.kbann")), @"12 inputs, 8 units in 4 layers, 13 links from the rules");
    assert_eq!(scratch.ok(&format!("predict net.kbann {TEST}")), scratch.ok(&format!("predict {WRONG} {TEST}")));
}

#[test]
fn predictions_keep_their_order_and_count_the_unanswered() {
    let scratch = Scratch::new();
    scratch.write("grades.rules", GRADES);
    let table = "name,score\nAda,95\n=1+1,85\nCy,?\nDi,10\n";
    let run = scratch.run_with_input("predict grades.rules - --proba --keep name", table);
    let expected = "grade,p_A,\"p_B, barely\",name\nA,1.0,0.0,Ada\n\"B, barely\",0.0,1.0,'=1+1\n,,,Cy\n,,,Di\n";
    assert_eq!(run.stdout, expected);
    assert!(run.stderr.contains("no answer for 2 rows"), "{}", run.stderr);
    assert_eq!(scratch.run_with_input("predict grades.rules -", table).stdout, "grade\nA\n\"B, barely\"\n\"\"\n\"\"\n");
    assert_eq!(scratch.run_with_input("predict grades.rules -", "score\n").stdout, "grade\n");
}

#[test]
fn eval_prints_the_matrix_and_each_class() {
    let scratch = Scratch::new();
    scratch.write("grades.rules", GRADES).write("marks.csv", "score,mark\n95,A\n85,A\n85,\"B, barely\"\n10,A\n99,\n");
    let run = scratch.run("eval grades.rules marks.csv --label mark");
    insta::assert_snapshot!(format!("{}{}", run.stderr, run.stdout));
}

#[test]
fn cv_reports_means_beside_the_theory() {
    let result = Scratch::new().json(&format!("cv {WRONG} {TRAIN} --recipe network --folds 4 --repeats 2"));
    let figure = |value: &serde_json::Value| value.as_f64().unwrap();
    assert!(figure(&result["accuracy"]) > figure(&result["theory"]["accuracy"]) + 0.05, "{result}");
    assert!(figure(&result["std_error"]) > 0.0 && figure(&result["epochs"]) >= 20.0, "{result}");
}

#[test]
fn a_seed_gives_one_model_on_any_number_of_threads() {
    let scratch = Scratch::new();
    for recipe in ["auto", "classic --daid"] {
        let model = |flags: &str| scratch.ok(&format!("train {WRONG} {TRAIN} --recipe {recipe} {flags} -o -"));
        assert!(model("--seed 5 --threads 1") == model("--seed 5 --threads 3"));
        assert!(model("--seed 5") != model("--seed 6"));
    }
}

#[test]
fn show_names_rules_and_daid_s_suggestions() {
    let scratch = Scratch::new();
    scratch.ok(&format!("compile theories/financial-expert-4.rules --daid {TEST} -o net.kbann"));
    insta::assert_snapshot!(scratch.ok("show net.kbann --top 2"));
    assert!(scratch.ok("show theories/splice.rules").contains("matches(sequence[-15], \"YYYYYYYYYY\") >= 6"));
}

#[test]
fn a_network_compiled_with_daid_trains_from_its_weights() {
    let scratch = Scratch::new();
    scratch.ok(&format!("compile {WRONG} --daid {TRAIN} -o net.kbann"));
    let train = |start: &str| scratch.ok(&format!("train {start} {TRAIN} --recipe network -o -"));
    assert!(train("net.kbann") == train(&format!("{WRONG} --daid")));
    assert!(train("net.kbann") != train(WRONG));
}

#[test]
fn bad_files_fail_clearly_and_leave_the_output_alone() {
    let scratch = Scratch::new();
    scratch.ok(&format!("compile {WRONG} -o good.kbann"));
    let model = scratch.read("good.kbann");
    scratch
        .write("typo.rules", "input glucose: number.\noutput risk: bool.\nrisk if glucoze > 126.\n")
        .write("late.csv", clients::csv(30_000, 1, 0.0) + "lots,1,2,3,4,true,true\n")
        .write("unlabelled.csv", "savings,dependents,income,assets,annual_debt,earnings_steady,invest_stocks\n")
        .write("cut.kbann", &model[..model.len() / 2])
        .write("edited.kbann", model.replacen("7000", "7001", 1))
        .write("newer.kbann", model.replacen("kbann-model 2", "kbann-model 99", 1))
        .write("empty.kbann", "")
        .write("binary.rules", [0xff, 0x00, 0xc3, 0x28]);
    let cases = [
        ("compile typo.rules".to_string(), "did you mean `glucose`"),
        ("compile binary.rules".to_string(), "UTF-8"),
        ("compile good.kbann".to_string(), "takes a theory"),
        (format!("train {WRONG} late.csv"), "late.csv: line 30002, column `savings`: `lots` is not a number"),
        (format!("predict {WRONG} late.csv"), "line 30002"),
        (format!("train {WRONG} unlabelled.csv"), "no rows with a label"),
        (format!("predict {WRONG} absent.csv"), "cannot read absent.csv"),
        (format!("predict cut.kbann {TEST}"), "damaged"),
        (format!("predict edited.kbann {TEST}"), "damaged"),
        (format!("predict newer.kbann {TEST}"), "format 99"),
        (format!("predict empty.kbann {TEST}"), "not a model file"),
    ];
    for (command, cause) in cases {
        let message = scratch.write("out", "precious").fails(&format!("{command} -o out"));
        assert!(message.contains(cause), "{command}: {message}");
        assert_eq!(scratch.read("out"), "precious", "{command}");
    }
}

#[test]
fn no_command_writes_over_its_input() {
    let scratch = Scratch::new();
    let before = scratch.read(TEST);
    assert!(scratch.fails(&format!("predict {WRONG} {TEST} -o ./{TEST}")).contains("will not write over"));
    assert!(scratch.fails(&format!("compile {WRONG} -o {WRONG}")).contains("will not write over"));
    assert!(scratch.fails(&format!("compile {WRONG} -o theories/financial.rules")).contains("writes a model"));
    assert_eq!(scratch.read(TEST), before);
}

#[test]
fn a_wrong_call_exits_with_2() {
    let scratch = Scratch::new();
    for call in ["", "train", "cv a b --folds 1", "train a b -o c --recipe best", "eval a b --threads 0"] {
        assert_eq!(scratch.run(call).code, 2, "{call}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = Scratch::new();
    scratch.write("many.csv", clients::csv(50_000, 1, 0.0));
    let mut child = scratch.command(&format!("predict {WRONG} many.csv")).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn a_row_of_data_is_never_taken_for_the_header() {
    let scratch = Scratch::new();
    scratch.write("t.rules", "input x: number. output y: bool. y if x > 2.");
    for table in ["z,w\n1,2\nx,3\n5,4\n", "z,w\nx,3\n5,4\n", "z,w\na,b\nx,c\n5,d\n"] {
        assert!(scratch.write("t.csv", table).fails("predict t.rules t.csv").contains("no column `x`"), "{table}");
    }
    let titled = scratch.run_with_input("predict t.rules -", "Made on,Monday\nx,w\n5,4\n");
    assert!(titled.stdout == "y\ntrue\n" && titled.stderr.contains("passed over 1 line"), "{titled:?}");
}

#[test]
fn fixing_never_guesses_how_a_comma_binds_and_never_joins_words() {
    let scratch = Scratch::new();
    let theory = |rule: &str| format!("input a, b, c: bool. input x: number. output y: bool.\n{rule}\n");
    scratch.write("t.rules", theory("y if a, b or c.")).fails("check --fix t.rules");
    assert_eq!(scratch.read("t.rules"), theory("y if a, b or c."));
    scratch.write("t.rules", theory("y if x > 5.and a.")).ok("check --fix t.rules");
    assert_eq!(scratch.read("t.rules"), theory("y if x > 5 and a."));
}

#[test]
fn training_on_one_class_or_one_row_says_so_and_claims_no_score() {
    let scratch = Scratch::new();
    scratch.write("one.csv", clients::csv(1, 1, 0.0));
    let run = scratch.run(&format!("train {WRONG} one.csv -o m.kbann"));
    assert!(run.stderr.contains("every row has the class") && !run.stdout.contains("left out"), "{run:?}");
}
