//! Drafting a theory's declarations from a table, such that the same table then reads cleanly.

mod guesses;

use std::fs;
use std::process::Command;

use kbann::analysis::lint_with_data;
use kbann::table::{ReadOptions, Storage, TableError, infer_schema, read_examples};
use kbann::theory::Theory;
use kbann::theory::diagnostic::DiagnosticCode;
use kbann::theory::diagnostic::OptionNames;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// The draft for a file whose label is `y`, once it is shown to check and to read every row of the file.
fn draft(file: &str) -> Result<String, TableError> {
    let inferred = infer_schema(file.as_bytes(), &ReadOptions { label: Some("y".into()), ..ReadOptions::default() })?;
    let text = inferred.draft().unwrap();
    let theory = Theory::parse("draft.rules", &text).unwrap_or_else(|errors| panic!("{file}\n{errors}"));
    assert_eq!(kbann::theory::syntax::format(theory.source()).unwrap(), text);
    let (examples, skipped) = read_examples(file.as_bytes(), theory.schema(), &ReadOptions::default())
        .unwrap_or_else(|error| panic!("{file}\n{text}\n{error}"));
    assert_eq!(examples.rows() + skipped.unlabelled, inferred.rows);
    let found = lint_with_data(
        &theory,
        "t.csv",
        &Storage::bytes(file.as_bytes()),
        &ReadOptions::default(),
        OptionNames::LIBRARY,
    )
    .unwrap();
    // A leak or an outlier is the table's fault, and not the draft's.
    assert!(
        found.iter().all(|it| [DiagnosticCode::LabelLeak, DiagnosticCode::Outlier].contains(&it.code)),
        "{file}\n{text}\n{found:#?}"
    );
    Ok(text)
}

#[test]
fn each_kind_of_column_is_declared_or_explained() {
    let header = "row,age,share,smokes,flag,blood type,job,grade,gene,reads,ClientId,code,note,weight,blank,,Y";
    let row = |row: usize| {
        let pick = |choices: &[&str]| choices[row % choices.len()].to_owned();
        [
            row.to_string(),
            pick(&["31", "?", "47"]),
            pick(&["5%", "12.5%"]),
            pick(&["Yes", "no", "NO"]),
            pick(&["0", "1"]),
            pick(&["n", "t"]),
            pick(&["self-employed", "self-employed", "Self employed", "if", "\"5\"\" x\""]),
            pick(&["A", "A-", "10", "2", "2.0"]),
            pick(&["ACGTACGTAC", "acgtnnrtac"]),
            pick(&["ACGTACGTAC", "ACGTACGTACGT"]),
            (row * 7).to_string(),
            format!("K{row}"),
            format!("called on day {row} again"),
            if row == 5 { "n.a.".into() } else { format!("{row}.5") },
            String::new(),
            pick(&["x"]),
            pick(&["<=50K", ">50K", "<=50K", ">50K", ">50K.", ""]),
        ]
        .join(",")
    };
    let rows: Vec<String> = (0..30).map(row).collect();
    insta::assert_snapshot!(draft(&format!("Our clients\n{header}\n{}", rows.join("\n"))).unwrap());
}

#[test]
fn a_category_with_many_values_is_open_and_lists_the_commonest() {
    let rare = (0..60_000).map(|row| format!("town{},yes\n", row % 500));
    let text = draft(&format!("x,y\n{}{}", rare.collect::<String>(), "zurich,no\n".repeat(200))).unwrap();
    assert!(text.contains("zurich, ..}") && text.matches("town").count() == 99, "{text}");
}

#[test]
fn a_column_that_counts_is_left_out_only_if_its_name_says_so() {
    let rows: String = (18..40).map(|row| format!("{row},{row},{row},{}\n", row > 30)).collect();
    let text = draft(&format!("age,Case No.,Unnamed: 0,y\n{rows}")).unwrap();
    assert!(text.starts_with("input age: number.\noutput") && text.contains("age rises by one"), "{text}");
}

#[test]
fn a_word_far_down_the_file_is_seen() {
    let text = draft(&format!("x,y\n{}many,1\n", "2,0\n4,1\n".repeat(50_000))).unwrap();
    assert!(text.starts_with("input x: {2, 4, many}.\noutput y: bool.\n"), "{text}");
}

#[test]
fn a_table_that_gives_no_theory_is_refused() {
    let amounts: String = (0..200).map(|row| format!("1,{row}.5\n")).collect();
    let cases = [
        ("x,z\n1,2\n".to_owned(), "line 1: there is no label column `y`"),
        ("x,y\n".to_owned(), "the label column `y` has no values"),
        ("x,y\n1,a\n2,A\n".to_owned(), "the label column `y` has only one value"),
        (format!("x,y\n{amounts}"), "the label column `y` is a continuous quantity, from 0.5 to 199.5"),
        ("x,y\n1,2.5\n2,3.1\n3,0.7\n".to_owned(), "the label column `y` is a continuous quantity"),
        ("x;y\n1,234;a\n5;b\n".to_owned(), "line 2, column `x`: `1,234` could be 1234 or 1.234"),
    ];
    for (file, expected) in cases {
        let error = draft(&file).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn any_draft_reads_its_own_table() {
    let cells = [
        "1",
        "1.0",
        "01",
        "0",
        "-0",
        "2.50",
        "2.5",
        "1.000",
        "2,5",
        "1,000",
        "5%",
        "$5",
        "1e3",
        "inf",
        "yes",
        "No",
        "t",
        "f",
        "true",
        "a",
        "A",
        "a.",
        "a b",
        "a_b",
        "é",
        "e\u{301}",
        "É",
        "",
        "NA",
        "?",
        "-",
        "..",
        "or",
        "\"a\nb\"",
        "\"\"\"\"",
        "\\",
        "`",
        "#",
        "ACGTACGT",
        "12345678901234567890",
        "12345678901234567890.0",
    ];
    let names = ["x", "X", "a b", "a_b", "if", "`", "\"two\nlines\"", "é", "1", "id", "input", ""];
    let mut drafted = 0;
    for seed in 0..3000 {
        let mut random = Random::seed_from_u64(seed);
        let separator = *[";", "\t"].choose(&mut random).unwrap();
        let header: Vec<&str> = names.sample(&mut random, 3).copied().chain(["y"]).collect();
        let pools: Vec<Vec<&str>> =
            header.iter().map(|_| cells.sample(&mut random, 1 + seed as usize % 5).copied().collect()).collect();
        let mut file = header.join(separator) + "\n";
        for _ in 0..random.random_range(1..15) {
            file += &(pools.iter().map(|pool| *pool.choose(&mut random).unwrap()).collect::<Vec<_>>().join(separator)
                + "\n");
        }
        drafted += usize::from(draft(&file).is_ok());
    }
    assert!(drafted > 1500, "{drafted}");
}

#[test]
fn the_command_replaces_rules_only_when_forced() {
    let folder = tempfile::tempdir().unwrap();
    let theory = folder.path().join("t.rules");
    fs::write(folder.path().join("t.csv"), "x,y\n1.5,yes\n").unwrap();
    let init = |flags: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kbann"));
        command.current_dir(&folder).args(["init", "t.csv"]).args(flags.split(' ')).output().unwrap().status.code()
    };
    assert_eq!((init("-o t.rules"), init("--label y -o t.csv --force")), (Some(2), Some(1)));
    assert_eq!(init("--label y -o t.rules"), Some(0));
    let draft = fs::read_to_string(&theory).unwrap();
    assert!(draft.starts_with("input x: number.\noutput y: bool.\n"));

    let edited = format!("{draft}y if x > 1.\n");
    fs::write(&theory, &edited).unwrap();
    assert_eq!((init("--label y -o t.rules"), fs::read_to_string(&theory).unwrap()), (Some(1), edited));
    assert_eq!((init("--label y -o t.rules --force"), fs::read_to_string(&theory).unwrap()), (Some(0), draft));
}
