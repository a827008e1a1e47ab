//! The comparison of two theories: everyday edits, random slips against brute force, and the command.

use kbann::analysis::{Doubt, Equivalence, Witness, WitnessValue, compare};
use kbann::table::{ReadOptions, read_table};
use kbann::theory::Theory;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use super::{every_row, finite_shape, seeds, small};
use crate::generate::{self, Shape, parse};
use crate::reference;

/// A header and one line.
fn csv(row: &Witness) -> Vec<u8> {
    // A wholly empty line is skipped, and an empty cell is the only mark that no category can claim.
    let mark = if row.entries.iter().all(|entry| entry.value == WitnessValue::Missing) { "?" } else { "" };
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    let names: Vec<_> = row.entries.iter().map(|entry| quoted(&entry.input)).collect();
    let cells = row.entries.iter().map(|entry| match &entry.value {
        WitnessValue::Missing => mark.to_owned(),
        WitnessValue::Number(number) => format!("{number:?}"),
        WitnessValue::Bool(value) => value.to_string(),
        WitnessValue::Date(day) => kbann::theory::print::date(*day),
        WitnessValue::Category(text) | WitnessValue::Text(text) | WitnessValue::Sequence(text) => quoted(text),
    });
    format!("{}\n{}\n", names.join(","), cells.collect::<Vec<_>>().join(",")).into_bytes()
}

/// The verdict, after reading its row as data and checking both answers against the reference.
fn checked_verdict(first: &Theory, second: &Theory) -> Equivalence {
    let verdict = compare(first, second);
    if let Equivalence::Differs(difference) = &verdict {
        let answers = [first, second].map(|theory| {
            let (table, _) = read_table(&csv(&difference.row)[..], theory.schema(), &ReadOptions::default()).unwrap();
            let code = reference::answers(theory, &table)[0];
            theory.schema().classes().get(usize::from(code)).map(|&class| class.to_owned())
        });
        assert!(answers == difference.answers && answers[0] != answers[1], "{difference:?}");
    }
    verdict
}

#[test]
fn everyday_rewrites_are_proved_the_same() {
    let pairs = [
        ("a if p and x > 1. y if a. y if q.", "y if q. y if b. b if x > 1 and p."),
        ("a if p or q. y if a and r.", "y if p and r. y if r and q."),
        ("y if not (p and x > z).", "y if not p or x <= z."),
        ("y if x * 5000 > z + w.", "let need = w + z. y if need < 5000 * x."),
        ("y if x > 3. y if x > 5 and p.", "y if x > 3."),
        ("y if s[1] = \"TTGnCA\". y if s[1] = \"TTGACA\".", "y if s[1] = \"TTG\" and s[5] = \"ca\"."),
        ("y if count(p, q, r) >= 2.", "y if p and q or q and r or p and r."),
        ("y if 2 * count(p) + count(q, r) > 2.", "y if p and (q or r)."),
        ("y if colour != red.", "y if colour in {blue, green}."),
        ("y if level > low.", "y if level = mid or level = high."),
        ("y if abs(x) < 2.", "y if -2 < x < 2."),
        ("y if x + 1 > 6.", "y if x > 5."),
        ("y if exp(x) > 2 and exp(x) > 1.", "y if exp(x) > 2."),
        ("y if exp(count(p, q) - 3) > 0.3.", "y if p and q."),
        ("y if x in {1, 2}.", "y if x = 2 or x = 1."),
        ("y if p. fixed not y if q.", "y if p and not q."),
        ("input c: {u, v, t}. input unused: number. y if c = v.", "input c: {t, v, u}. input idle: bool. y if c = v."),
        ("input c: {male or m, f}. y if c = male.", "input c: {f, m or male}. y if c = m."),
        ("input c: {u, ..}. y if c = u.", "input c: {v, u, ..}. y if c = u."),
        ("output y: {a, b} default b. y = a if x > 1.", "output z2: {b, a}. z2 = a if x > 1. z2 = b if x <= 1."),
    ];
    for (first, second) in pairs {
        assert_eq!(checked_verdict(&small(first), &small(second)), Equivalence::Same, "{first} against {second}");
    }
}

#[test]
fn differences_come_with_a_plain_row() {
    let cases = [
        ("y if x > 6.4.", "y if x >= 6.4.", "x = 6.4"),
        ("y if x > 7000.", "y if x > 9000.", "x = 8000"),
        ("y if exp(x) >= 0.", "y if x >= 0 or x < 0.", "x = 800"),
        ("y if exp(x) > 0.", "y if exp(x) >= 0.", "x = -800"),
        ("y if x >= z * 5000 and z > 2.", "y if x > z * 5000 and z > 2.", "x = 15000, z = 3"),
        ("y if x + z >= 10 and z = 4.", "y if x + z > 10 and z = 4.", "x = 6, z = 4"),
        ("y if x / z > 25 and z = 2.", "y if x / z >= 25 and z = 2.", "x = 50, z = 2"),
        ("y if x + 0.1 > 0.3.", "y if x > 0.2.", "x = 0.2"),
        ("y if town != oslo.", "y if town = lima.", "town = other"),
        ("y if p or not p.", "y if true.", "missing(p)"),
        ("y if s[1] = \"R\".", "y if s[1] = \"A\" or s[1] = \"G\".", "s = \"RAAAAA\""),
        ("input n: number. y if n < 1.", "input n: number missing {-999}. y if n < 1.", "n = -999"),
        ("y if x * 2 > 10.", "y if x > 5.", "x = 1e308"),
    ];
    let found = cases.map(|(first, second, _)| match checked_verdict(&small(first), &small(second)) {
        Equivalence::Differs(difference) => (first, second, difference.row.to_string()),
        other => (first, second, format!("{other:?}")),
    });
    assert_eq!(found, cases.map(|(first, second, row)| (first, second, row.to_owned())));
    for (first, second) in
        [("x >= z + 0.1", "x - z >= 0.1"), ("x + z + w > 1", "w + z + x > 1"), ("x > z", "x - z > 0")]
    {
        let [first, second] = [first, second].map(|body| small(&format!("y if {body}.")));
        assert!(matches!(checked_verdict(&first, &second), Equivalence::Differs(_)), "{first}");
    }
}

#[test]
fn theories_that_read_different_data_are_not_called_the_same() {
    let verdict = |first, second| compare(&small(first), &small(second));
    assert_eq!(verdict("input c: bool.", "input c: number."), Equivalence::Unknown(Doubt::Types { input: "c".into() }));
    assert_eq!(
        verdict("input c: {u, v}. y if c = v.", "input c: {u, t}. y if c != u."),
        Equivalence::Unknown(Doubt::Refused { input: "c".into(), value: "v".into() })
    );
}

/// The same text with one small slip in a rule, or with one rule less.
fn mutated(text: &str, seed: u64) -> String {
    let slips = [
        (" > ", " >= "),
        (" <= ", " < "),
        (" and ", " or "),
        (" or ", " and "),
        ("not (", "("),
        (" != ", " = "),
        (" + ", " - "),
        (" 2", " 3"),
    ];
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let rules: Vec<&str> = text.lines().filter(|line| line.contains(" if ")).collect();
    let Some(&rule) = rules.choose(random) else { return text.to_owned() };
    let slips: Vec<_> = slips.into_iter().filter(|slip| rule.contains(slip.0)).collect();
    let changed = slips.choose(random).map_or(String::new(), |(old, new)| rule.replacen(old, new, 1));
    text.replacen(&format!("\n{rule}\n"), &format!("\n{changed}\n"), 1)
}

#[test]
fn comparisons_agree_with_brute_force() {
    let (mut same, mut different, mut unknown) = (0, 0, 0);
    for seed in seeds(900) {
        let is_finite = seed % 3 == 0;
        let shape = Shape { predicates: 2, ..if is_finite { finite_shape(seed) } else { Shape::default() } };
        let first = generate::theory(seed, &shape);
        let Ok(second) = Theory::parse("mutated.rules", mutated(first.source().text(), seed)) else { continue };
        let table =
            if is_finite { every_row(first.schema()) } else { generate::table(seed, first.schema(), 1000, 0.1) };
        let agree = reference::answers(&first, &table) == reference::answers(&second, &table);
        let context = format!("seed {seed}:\n{first}\n{second}");
        match checked_verdict(&first, &second) {
            Equivalence::Same => {
                assert!(agree, "{context}");
                same += 1;
            }
            Equivalence::Differs(_) => different += 1,
            Equivalence::Unknown(_) => {
                assert!(!is_finite, "{context}");
                unknown += 1;
            }
        }
    }
    assert!(same > 100 && different > 100 && unknown * 40 < same + different, "{same}, {different}, {unknown}");
}

#[test]
fn a_theory_is_proved_the_same_as_its_statements_in_another_order() {
    for seed in seeds(200) {
        let text = generate::source(seed, &Shape::varied(seed));
        let reversed: Vec<&str> = text.lines().rev().collect();
        assert_eq!(compare(&parse(&text), &parse(&reversed.join("\n"))), Equivalence::Same, "seed {seed}:\n{text}");
    }
}

#[test]
fn diff_gives_its_verdict_as_words_as_json_and_as_its_exit_code() {
    let folder = tempfile::tempdir().unwrap();
    for (name, body) in [("old", "age > 18"), ("mirrored", "18 < age"), ("new", "age >= 18")] {
        let text = format!("input age: number. input member: bool. output adult: bool. adult if {body}.");
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let diff = |arguments: &[&str]| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_kbann"));
        let output = command.arg("diff").args(arguments).current_dir(folder.path()).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    assert_eq!(diff(&["old", "mirrored"]), (0, "old and mirrored give the same answer on every row.\n".into()));
    let words = "The theories differ on this row:\n\n    age = 18\n\nold answers false.\nnew answers true.\n";
    assert_eq!(diff(&["old", "new"]), (1, words.into()));
    let (code, json) = diff(&["old", "new", "--format", "json"]);
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!((code, &json["verdict"], &json["row"]["age"]), (1, &"differs".into(), &18.0.into()));
    assert_eq!(json["answers"], serde_json::json!(["false", "true"]));
}
