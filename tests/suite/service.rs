//! The library as a service uses it: single rows by name, and tables that were made for another expert.

use kbann::evaluate::Scorecard;
use kbann::explain::explain;
use kbann::model::Expert;
use kbann::refine::{diagnose, refine};
use kbann::report::Report;
use kbann::table::{Column, Examples, ReadOptions, Scalar, Table, read_examples, read_table};
use kbann::theory::schema::{Code, MISSING};
use kbann::train::{Recipe, TrainOptions, train};

use crate::generate::parse;

const LOANS: &str = r#"
    input age: number missing {-1}.
    input home_town: {Oslo or Christiania, Bergen, 7, ..}.
    input insured: bool.
    input gene: dna[1..4].
    output risk: {low, high} default low.
    risk = high if age > 6.4 and (home_town = Oslo or home_town = 7) and not insured and gene[1] = "A"."#;

fn expert(text: &str) -> Expert {
    parse(text).into()
}

fn examples(expert: &Expert, csv: &str) -> Examples {
    read_examples(csv.as_bytes(), expert.schema(), &ReadOptions::default()).unwrap().0
}

/// A row of high risk, with some of its values replaced.
fn row<'a>(changes: &[(&'a str, Scalar<'a>)]) -> Vec<(&'a str, Scalar<'a>)> {
    let mut row =
        vec![("gene", "ACGT".into()), ("age", 41.0.into()), ("insured", false.into()), ("home_town", "Oslo".into())];
    row.retain(|(name, _)| changes.iter().all(|change| change.0 != *name));
    [&row, changes].concat()
}

#[test]
fn a_row_by_name_is_predicted_as_the_same_row_in_a_file() {
    let rules = expert(LOANS);
    let lines = ["41,Oslo,no,ACGT", "-1, christiania ,0,acgt", "$5,Bergen,yes,NNNN", "NA,7.0,,", "1e2,Rome,F,TTTT"];
    let labelled: String = (0..40).map(|row| format!("{},{}\n", lines[row % 5], ["high", "low"][row % 2])).collect();
    let seen = examples(&rules, &format!("age,home_town,insured,gene,risk\n{labelled}"));
    let trained = train(&rules, &seen, &TrainOptions::default(), &|_| {}).unwrap().expert;
    for model in [Expert::from_bytes(&trained.to_bytes()).unwrap(), rules] {
        let (answers, probabilities) = (model.answers(&seen.table), model.probabilities(&seen.table));
        for (index, line) in lines.iter().enumerate() {
            let names = ["AGE", "home town", "insured", "gene"];
            let found = model.predict_row(names.into_iter().zip(line.split(',').map(Scalar::from))).unwrap();
            assert_eq!(found.answer, ["low", "high"].get(usize::from(answers[index])).copied(), "{line}");
            assert!((found.probability("high").unwrap() - probabilities[[index, 1]]).abs() < 1e-6, "{line}");
        }
    }
}

#[test]
fn typed_values_mean_what_their_text_does() {
    let rules = expert(LOANS);
    for (name, value, answer) in [
        ("age", 41.into(), Some("high")),
        ("age", 6.4f32.into(), Some("low")),
        ("age", (-1).into(), None),
        ("age", f64::NAN.into(), None),
        ("age", None::<f64>.into(), None),
        ("home_town", 7.0.into(), Some("high")),
        ("home_town", 8u64.into(), Some("low")),
        ("home_town", Scalar::Missing, None),
        ("insured", true.into(), Some("low")),
        ("insured", 0.into(), Some("high")),
        ("gene", Scalar::Missing, None),
    ] {
        let changes = [(name, value)];
        assert_eq!(rules.predict_row(row(&changes)).unwrap().answer, answer, "{changes:?}");
    }
}

#[test]
fn a_bad_row_is_an_error_with_its_cure() {
    let rules = expert(LOANS);
    let rows = [
        row(&[("agee", 1.into())]),
        row(&[("risk", "low".into())]),
        row(&[("Age", 1.into())]),
        row(&[])[1..].to_vec(),
        row(&[("age", "old".into())]),
        row(&[("age", "1,500".into())]),
        row(&[("age", true.into())]),
        row(&[("age", f64::INFINITY.into())]),
        row(&[("insured", 2.into())]),
        row(&[("home_town", "#N/A".into())]),
        row(&[("gene", "ACG".into())]),
        row(&[("gene", 1234.into())]),
    ];
    let errors = rows.map(|row| rules.predict_row(row).unwrap_err());
    insta::assert_snapshot!(errors.map(|error| format!("{error}\n  help: {}\n", error.help().unwrap())).concat());
}

const FIRST: &str = "input a: number. input b: number. input c: {x, y, ..}. output z: {no, yes} default no.";
const ROWS: &str = "a,b,c,z\n1,2,x,no\n2,1,x,yes\n2,1,y,no\n9,1,x,yes\n2,1,w,no\n";

#[test]
fn a_table_for_another_expert_is_bound_by_name() {
    let other = expert(
        "input C: {y, x, ..}. input b: number. input a: number missing {9}. output z: {yes, no} default no.
         z = yes if a > b and C = x.",
    );
    let (foreign, native) = (examples(&expert(FIRST), ROWS), examples(&other, ROWS));
    assert_eq!(other.answers(&foreign.table), [1, 0, 1, MISSING, 1]);
    assert_eq!(Scorecard::new(&other, &foreign).confusion.correct(), 4);
    assert_eq!(explain(&other, &foreign.table, 1).to_string(), explain(&other, &native.table, 1).to_string());

    let options = TrainOptions { recipe: Recipe::Network, ..TrainOptions::default() };
    let [one, two] = [&foreign, &native].map(|rows| train(&other, rows, &options, &|_| {}).unwrap().expert);
    assert_eq!(one.probabilities(&foreign.table), two.probabilities(&native.table));
    let [one, two] = [&foreign, &native].map(|rows| refine(other.theory(), rows, 0, &|_| {}).before);
    assert_eq!(one, two);
}

#[test]
fn a_table_that_cannot_be_bound_gets_an_error_or_no_answer() {
    let foreign = examples(&expert(FIRST), ROWS);
    // The last has a value that the table lumps with all the unlisted ones.
    for input in ["d: number", "a: bool", "c: {x, y}", "c: {x, y, w, ..}"] {
        let other =
            expert(&format!("input b: number. input {input}. output z: {{no, yes}} default no. z = yes if b > 1."));
        assert_eq!(other.answers(&foreign.table), [MISSING; 5], "{input}");
        assert_eq!(other.probabilities(&foreign.table).sum(), 0.0);
        assert_eq!(explain(&other, &foreign.table, 0).answer, None);
        assert_eq!(Scorecard::new(&other, &foreign).confusion.unknown(), 5);
        assert_eq!(refine(other.theory(), &foreign, 0, &|_| {}).before.rows(), 0);
        assert!(diagnose(other.theory(), &foreign).findings.is_empty());
        let page = Report { expert: &other, expert_name: "e", examples: &foreign, data_name: "d" }.to_html();
        assert!(page.contains("</html>"));
        let error = train(&other, &foreign, &TrainOptions::default(), &|_| {}).err().unwrap().to_string();
        assert!(error.contains(&format!("column `{}`", &input[..1])), "{error}");
    }
    let other_question = expert("input a: number. output rich: {no, yes} default no.");
    assert_eq!(other_question.answers(&foreign.table), [0; 5]);
    assert_eq!(Scorecard::new(&other_question, &foreign).confusion.correct(), 0);
}

#[test]
fn values_that_a_table_has_merged_are_not_taken_for_one_of_them() {
    let merging = expert("input c: {x or y, w}. output z: bool.");
    let (table, _) = read_table("c\ny\n".as_bytes(), merging.schema(), &ReadOptions::default()).unwrap();
    assert_eq!(expert("input c: {x, y, w}. output z: bool. z if c = x.").answers(&table), [MISSING]);
    assert_eq!(expert("input c: {w, y or x}. output z: bool. z if c = y.").answers(&table), [1]);
}

#[test]
fn constructors_check_what_they_are_given() {
    let rules = expert(LOANS);
    let dna = |length, bases: &[u8]| Column::Sequences { length, bases: bases.to_vec() };
    let number = |number: f64| Column::Numbers(vec![number].into());
    let good = [number(-1.0), Column::Codes(vec![3]), Column::Codes(vec![MISSING]), dna(4, &[1, 2, 4, 15])];
    let table = Table::new(rules.schema(), 1, good.clone()).unwrap();
    assert!(table.columns().next().unwrap().is_missing(0));
    assert!(Table::new(rules.schema(), 2, good.clone()).is_err());
    assert!(Table::new(rules.schema(), 1, good[..3].to_vec()).is_err());
    for (index, bad) in [
        (0, number(f64::INFINITY)),
        (0, Column::Codes(vec![0])),
        (1, Column::Codes(vec![4])),
        (2, Column::Codes(vec![2])),
        (3, dna(0, &[])),
        (3, dna(4, &[1, 2, 4, 8, 1])),
        (3, dna(4, &[1, 2, 0, 8])),
        (3, dna(4, &[1, 2, 31, 8])),
    ] {
        let mut columns = good.clone();
        columns[index] = bad;
        assert!(Table::new(rules.schema(), 1, columns.clone()).is_err(), "{columns:?}");
    }
    assert!(Examples::new(table.clone(), vec![1]).is_ok());
    for labels in [vec![], vec![2], vec![Code::MAX], vec![0, 0]] {
        assert!(Examples::new(table.clone(), labels.clone()).is_err());
        let bad = Examples { table: table.clone(), labels, groups: None, weights: None };
        assert!(train(&rules, &bad, &TrainOptions::default(), &|_| {}).is_err());
        assert!(Scorecard::new(&rules, &bad).confusion.by_class(2).iter().all(|class| class.correct == 0));
    }
}

#[test]
fn the_library_names_its_options_and_no_flags() {
    let error = read_examples("a,b,c\n1,2,x\n".as_bytes(), expert(FIRST).schema(), &ReadOptions::default());
    assert!(error.unwrap_err().help().unwrap().ends_with("with the option `label`"));
    let options = TrainOptions { hidden: Some(2), ..TrainOptions::default() };
    assert!(options.validate().unwrap_err().to_string().starts_with("the option `hidden`"));
}
