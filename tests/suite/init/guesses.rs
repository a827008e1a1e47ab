//! What schema inference guesses of a column, each beside a column that only looks the same.

use kbann::table::{Problem, ReadOptions, infer_schema};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::draft;

/// The type of a column with these cells, or `-` if it is left out; and the comments on it.
fn column(name: &str, cells: impl IntoIterator<Item = impl ToString>) -> (String, String) {
    let rows = cells.into_iter().enumerate().map(|(row, cell)| format!("{}\t{}\n", cell.to_string(), row % 7 < 3));
    let text = draft(&format!("{name}\ty\n{}", rows.collect::<String>())).unwrap();
    let (inputs, rest) = text.split_once("output y: bool.").unwrap();
    let kind = inputs.split_once(':').map_or("-", |(_, kind)| kind.trim().trim_end_matches('.'));
    (kind.split_whitespace().collect::<Vec<_>>().join(" ").replace("{ ", "{").replace(" }", "}"), rest.to_owned())
}

/// The same for 60 rows that take turns at these values.
fn cycling(name: &str, values: &str) -> (String, String) {
    column(name, values.split('|').cycle().take(60))
}

fn shuffled(numbers: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut numbers: Vec<u64> = numbers.collect();
    numbers.shuffle(&mut Random::seed_from_u64(1));
    numbers
}

fn drawn(range: std::ops::Range<u64>) -> Vec<u64> {
    let mut random = Random::seed_from_u64(2);
    (0..200).map(|_| random.random_range(range.clone())).collect()
}

#[test]
fn identifiers_and_constants_are_left_out_and_measurements_stay() {
    let visits = || (0..200).map(|row| 500 + row / 4).collect::<Vec<u64>>();
    let left_out = [
        ("kunde", (1001..1201).collect()),
        ("kunde", shuffled(1..201)),
        ("kunde", shuffled(1..400)[..200].to_vec()),
        ("kunde", drawn(10_000_000..99_999_999)),
        ("AccountNo", drawn(100..900_000)),
        ("custid", drawn(100..900_000)),
        ("patient", visits()),
        ("order_id", visits()),
        ("site", vec![7; 5]),
    ];
    for (name, cells) in left_out {
        let (kind, comments) = column(name, &cells);
        assert!(kind == "-" && comments.contains(&format!("# {name} is left out")), "{name}: {cells:?}");
    }
    let kept = [
        ("preis", drawn(50_000..900_000)),
        ("sale_price", shuffled(100..300)),
        ("price index", drawn(100..900_000)),
        ("number", drawn(0..12)),
        ("paid", drawn(100..900_000)),
    ];
    for (name, cells) in kept {
        assert_eq!(column(name, cells).0, "number", "{name}");
    }
    assert_eq!([cycling("unit", "mg|MG").0, cycling("ticked", "X|").0], ["-", "{X}"]);
}

#[test]
fn a_spreadsheet_s_error_is_never_a_value_or_a_class() {
    let (kind, comments) = cycling("v", "red|green|#REF!");
    assert!(kind == "-" && comments.contains("line 4, column `v`: `#REF!`"), "{comments}");
    assert!(draft("x,y\n1,a\n2,b\n3,#N/A\n").unwrap_err().to_string().starts_with("line 4, column `y`: `#N/A`"));
}

#[test]
fn codes_stay_text() {
    assert_eq!(cycling("dx", "0117|117|389|V45").0, r#"{"0117", "117", "389", V45}"#);
    assert_eq!(cycling("icd9", "345.10|345.1").0, r#"{"345.1", "345.10"}"#);
    assert_eq!(cycling("ward_id", "3|12|5").0, "{3, 5, 12}");
    assert_eq!([cycling("month", "01|02|11").0, cycling("v", "0|0.5|10").0], ["number", "number"]);
    // The only padded code comes after more different numbers than are counted.
    let districts = (0..900).map(|row| (10_000 + row % 150).to_string()).chain(["02139".to_owned()]);
    let (kind, _) = column("district", districts);
    assert!(kind.starts_with("{\"100") && kind.ends_with("..}"), "{kind}");
}

#[test]
fn na_is_a_value_only_among_codes_like_it() {
    for values in ["NA|ZA|BW", "NA|EMEA|APAC", "na|za|bw", "Na|K|Cl"] {
        let (kind, comments) = cycling("v", values);
        assert!(kind.contains(&values[..2]) && !comments.contains("is missing"), "{values}: {kind}");
    }
    for values in ["NA|red|green", "NA|NY|CA|TX", "NA|AA|AG|GG", "NA|M|F", "NA|yes|no", "NA|2|5"] {
        let (kind, comments) = cycling("v", values);
        assert!(!kind.contains("NA") && comments.contains("counting \"NA\""), "{values}: {kind}");
    }
}

#[test]
fn scales_and_bands_are_put_in_order() {
    let scales = [
        "low|med|high|vhigh",
        "Very Low|Low|Moderate|High|Very High",
        "Strongly disagree|Disagree|Somewhat disagree|Neither agree nor disagree|Agree|Strongly agree",
        "none|mild|moderate|severe",
        "never|rarely|sometimes|often|always",
        "poor|fair|good|very good|excellent",
        "XS|S|M|L|XL",
        "<18|18-24|25-64|65+",
        "under 5|5 to 9|10 and up",
        "$0-$9,999|$10,000-$49,999|$50,000 or more",
        "(-inf,-5]|(-5,100]|(100,inf)",
        "Stage I|Stage IIa|Stage IIb|Stage IV",
        "1st|2nd|3rd",
    ];
    for scale in scales {
        let kind = cycling("v", scale).0.replace('"', "");
        assert_eq!(kind, format!("ordered {{{}}}", scale.replace('|', ", ")));
    }
    for values in
        ["low|high", "low|high|purple", "2018-01|2018-02|2019-01", "1-2|1-3|2-3", "1-6 months|7-9 years|10+", "A|B|C"]
    {
        assert!(cycling("v", values).0.starts_with('{'), "{values}");
    }
    let (kind, comments) = cycling("v", "low|medium|high|Unknown");
    assert!(
        kind.starts_with('{') && comments.contains("\"Unknown\"") && comments.contains("`ordered {low, medium, high}`")
    );
}

#[test]
fn codes_for_missing_are_declared_or_suggested() {
    let ages = |more: &[i64]| column("v", (0..100).map(|row| 18 + row * 7 % 60).chain(more.iter().copied()));
    assert_eq!(ages(&[-999]).0, "number missing {-999}");
    assert_eq!(ages(&[-1, -1, 99, 9998, 9999]).0, "number missing {-1, 9998, 9999}");
    assert_eq!(cycling("v", "0|1|0|9").0, "number missing {9}");
    for values in ["-1|0|1", "5|6|7|8|9", "90|95|98|99", "49|99|199|999", "-999|-1500|300|20"] {
        let (kind, comments) = cycling("v", values);
        assert!(kind == "number" && !comments.contains("missing"), "{values}: {kind} {comments}");
    }
    let (kind, comments) = cycling("gain", "0|0|0|0|0|0|0|0|0|0|0|0|0|0|900|2174|5178|7688|15024|99999");
    assert!(kind == "number" && comments.contains("`missing {99999}`"), "{kind} {comments}");
    assert!(cycling("glucose", "0|85|140|199").1.contains("`missing {0}`"));
    assert!(cycling("v", "1.5|2.5|unknown").1.contains("has \"unknown\" in 20 rows. That is declared as missing."));
}

#[test]
fn a_first_row_of_data_is_not_taken_for_a_header() {
    let is_refused = |first: &str, rows: &str, label: &str| {
        let options = ReadOptions { label: Some(label.into()), ..ReadOptions::default() };
        let inferred = infer_schema(format!("{first}\n{}", rows.repeat(10)).as_bytes(), &options);
        inferred.map_err(|error| assert!(matches!(*error.problem, Problem::DataAsHeader), "{error}")).is_err()
    };
    let flowers = "4.9,3.0,setosa\n7.0,3.2,virginica\n";
    assert!(is_refused("5.1,3.5,setosa", flowers, "setosa") && is_refused("5.1,3.5,setosa", flowers, "species"));
    assert!(is_refused("low,low,yes", "low,high,no\nhigh,low,yes\n", "yes"));
    assert!(is_refused("39,2174,1", "50,0,0\n38,10,1\n", "1"));
    assert!(!is_refused("2019,2020,species", flowers, "species"));
    assert!(!is_refused("0,1,2", "50,0,0\n38,10,1\n", "2"));
    assert!(!is_refused("debt,default", "50,default\n38,paid\n", "default"));
}
