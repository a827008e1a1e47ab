//! Dates as users meet them: in files, in rules, and in what the tools make of both.

use kbann::analysis::{Equivalence, compare, lint};
use kbann::model::Expert;
use kbann::table::{ReadOptions, Scalar, read_table};
use kbann::theory::schema::{DateOrder, InputId, day_number};
use kbann::theory::{Theory, print};

use crate::generate::parse;
use crate::scratch::Scratch;

/// A column's dates, with `?` for a missing one, or else the error and its help.
fn read(kind: &str, cells: &[&str], date_order: Option<DateOrder>) -> String {
    let theory = parse(&format!("input d: {kind}. output y: bool."));
    let text = format!("n,d\n{}", String::from_iter(cells.iter().map(|cell| format!("1,\"{cell}\"\n"))));
    let written = |&day: &f64| if day.is_nan() { "?".to_owned() } else { print::date(day) };
    match read_table(text.as_bytes(), theory.schema(), &ReadOptions { date_order, ..ReadOptions::default() }) {
        Ok((table, _)) => Vec::from_iter(table.numbers(InputId(0)).iter().map(written)).join(" "),
        Err(error) => format!("{error}; {}", error.help().unwrap()),
    }
}

fn small(rules: &str) -> String {
    format!("input a, b: date. input x: number. output y: bool.\n{rules}\n")
}

#[test]
fn dates_are_read_as_people_save_them() {
    let spellings = "2024-01-31|2024/1/31|2024.01.31|20240131|2024-01-31 23:59:59|2024-01-31T09:30|\
        2024-01-31T23:30:00.250-05:00|2024-01-31 00:00:00+01|2024-01-31T09:30:00Z|2024-01-31 09:30:00 UTC|31/01/2024|\
        1/31/24|31.01.2024|31.1.24|31. 1. 2024|01-31-2024|1/31/2024 9:05 PM|31/01/2024 21:05|31 Jan 2024|31-JAN-24|\
        31JAN2024|31JAN2024:09:30:00|20240131.0|\
        January 31, 2024|Jan. 31st, 2024|Wednesday, 31 January 2024|Wed, 31 Jan 2024 09:30:00 GMT|2024-Jan-31";
    for cell in spellings.split('|') {
        assert_eq!(read("date", &[cell], None), "2024-01-31", "{cell}");
    }
    assert_eq!(read("date", &["Dec-2018", "2018-12", "NA", "1/31/69"], None), "2018-12-01 2018-12-01 ? 1969-01-31");
    let marked = read("date missing {9999-12-31, 0000-00-00, open}", &["31 Dec 9999", "0000-00-00", "Open"], None);
    assert_eq!(marked, "? ? ?");
    for cell in ["2023-02-29", "2024", "45322", "Dec-18", "31/01", "2024-01-31 25:00", "2024-01-31 tea", "1/31/124"] {
        assert!(read("date", &[cell], None).contains("is not a date"), "{cell}");
    }
    assert!(read("date", &["1/31/55"], None).contains("1900s or the 2000s"));
}

#[test]
fn day_and_month_are_never_swapped_silently() {
    assert_eq!(read("date", &["01/02/2024", "13/02/2024"], None), "2024-02-01 2024-02-13");
    assert_eq!(read("date", &["01/02/2024", "2/13/24"], None), "2024-01-02 2024-02-13");
    assert_eq!(read("date", &["03/03/2024"], None), "2024-03-03");
    assert_eq!(read("date mdy", &["01/02/2024", "2024-02-01"], None), "2024-01-02 2024-02-01");
    assert_eq!(read("date mdy", &["01/02/2024"], Some(DateOrder::Dmy)), "2024-02-01");
    assert_eq!(read("date ymd", &["24/01/02"], None), "2024-01-02");
    for (cell, readings) in [("01.02.2024", "2024-02-01 or 2024-01-02"), ("24-01-15", "2015-01-24 or 2024-01-15")] {
        let error = read("date", &[cell], None);
        assert!(error.contains(readings) && error.contains("input d: date dmy."), "{error}");
    }
    assert!(read("date", &["13/02/2024", "02/13/2024"], None).starts_with("line 3, column `d`"));
    assert!(read("date dmy", &["02/13/2024"], None).contains("only in the order `mdy`"));

    // What a later chunk shows cannot undo the answers to earlier ones.
    let late = |first: &str, last: &str| read("date", &[vec![first; 60_000], vec![last]].concat(), None);
    assert!(late("01/02/2024", "13/02/2024").starts_with("line 2, column `d`: `01/02/2024` could be"));
    assert!(late("2024-02-01", "01/02/2024").starts_with("line 60002, column `d`: `01/02/2024` could be"));
    assert!(late("13/02/2024", "02/13/2024").starts_with("line 60002"));
    assert!(late("13/02/2024", "01/02/2024").ends_with("2024-02-01"));

    let one_row = |kind: &str| {
        let expert = Expert::from(parse(&format!("input d: {kind}. output y: bool. y if month(d) = 2.")));
        expert.predict_row([("d", Scalar::from("01/02/2024"))]).map(|it| it.answer == Some("true")).ok()
    };
    assert_eq!(["date", "date dmy", "date mdy"].map(one_row), [None, Some(true), Some(false)]);
}

#[test]
fn years_are_counted_as_ages_are() {
    let tests = r#"
        test "the eve" given a = 2000-03-01, b = 2018-02-28 expect years(a, b) = 17 and years(b, a) = -17.
        test "the day" given a = 2000-03-01, b = 2018-03-01 expect years(a, b) = 18 and days(a, b) = 6574.
        test "a leap day" given a = 2000-02-29 expect years(a, 2018-02-28) = 17 and years(a, 2018-03-01) = 18.
        test "parts" given a = 1969-12-28 expect year(a) = 1969 and month(a) = 12 and weekday(a) = 7.
        test "gaps" given a = 2018-02-01 expect coalesce(b, a) = 2018-02-01 and a in {2017-01-01, 2018-02-01}.
    "#;
    Scratch::new().write("t.rules", small(tests)).ok("test t.rules");
}

#[test]
fn a_date_against_a_number_is_an_error_with_its_cure() {
    for (rules, cure) in [
        ("y if x >= 2018-02-01.", "input x: date."),
        ("y if 2 * x >= 2018-02-01.", "`2018 - 02 - 01`"),
        ("y if a >= 2018.", "`2018-01-01`, or compare `year(a)`"),
        ("y if a >= 2018/2/1.", "write `2018-02-01`"),
        ("y if a >= 20180201.", "write `2018-02-01`"),
        ("y if a >= 01/02/2018.", "year, month and day"),
        ("y if b - a > 30.", "write `days(a, b)`"),
        ("let due = start + 30. let start = a. y if due > b or due > 3.", "`days(start, other) > 30`"),
        ("y if coalesce(a, 0) < b.", "year, month and day"),
        ("y if year(x) in {2018, 2019}.", "input x: date."),
        ("y if -2018-02-01 < x.", "days(2018-02-01, other)"),
    ] {
        let errors = Theory::parse("", small(rules)).unwrap_err().diagnostics;
        assert!(errors.len() == 1 && errors[0].help.as_ref().unwrap().contains(cure), "{rules}\n{errors:#?}");
    }
}

#[test]
fn the_prover_knows_the_calendar() {
    let verdict = |pair: [&str; 2]| compare(&parse(&small(pair[0])), &parse(&small(pair[1])));
    for pair in [
        ["y if a > 2017-12-31.", "y if a >= 2018-01-01."],
        ["y if year(a) >= 2018.", "y if a >= 2018-01-01."],
        ["y if years(a, 2024-02-29) >= 18.", "y if a < 2006-03-01."],
        ["y if days(a, b) > 0.", "y if b > a."],
        ["y if days(a, b) > 30.", "y if days(a, b) >= 31."],
        ["y if years(a, b) < 18.", "y if years(a, b) <= 17."],
        ["y if weekday(a) > 5.", "y if weekday(a) in {6, 7}."],
    ] {
        assert_eq!(verdict(pair), Equivalence::Same, "{pair:?}");
    }
    for pair in [
        ["y if years(a, b) < 18.", "y if years(a, b) < 21."],
        ["y if month(a) = 7 and weekday(a) = 1.", "y if false."],
        ["y if years(a, b) >= 18.", "y if year(b) - year(a) >= 18."],
    ] {
        assert!(matches!(verdict(pair), Equivalence::Differs(_)), "{pair:?}");
    }
    let Equivalence::Differs(found) = verdict(["y if a > 2018-02-01.", "y if a >= 2018-02-01."]) else { panic!() };
    assert_eq!(found.row.to_string(), "a = 2018-02-01");
    let warnings = lint(&parse(&small("y if year(a) = 2018 and a < 2018-01-01. y if days(a, b) = 30.")));
    assert_eq!(Vec::from_iter(warnings.iter().map(|it| &*it.message)), ["this rule for `y` can never hold"]);
}

/// A row for every third day of five years. The label is true from April 2019, where `x` is above 2.
fn loans() -> Scratch {
    let row = |row: u32| {
        let (day, x) = (day_number(2017, 1, 1).unwrap() + f64::from(3 * row), row * 7 % 10);
        let label = day >= day_number(2019, 4, 1).unwrap() && x > 2;
        format!("{},{},{x},{label}\n", print::date(day), print::date(day + f64::from(row % 9)))
    };
    let scratch = Scratch::new();
    scratch.write("d.csv", "a,b,x,y\n".to_owned() + &String::from_iter((0..600).map(row)));
    scratch
}

#[test]
fn refine_moves_a_date_and_writes_it_as_one() {
    let scratch = loans();
    scratch.write("t.rules", small("let start = 2018-02-01.\ny if a >= start and x > 2 and b >= a."));
    scratch.ok("refine t.rules d.csv -o out.rules");
    assert!(scratch.read("out.rules").contains("let start = 2019-04-01."), "{}", scratch.read("out.rules"));
    assert!(scratch.ok("predict out.rules d.csv --values start").starts_with("y,start\nfalse,2019-04-01\n"));
}

#[test]
fn a_model_sees_a_date_only_through_the_rules() {
    let scratch = loans();
    scratch.write("two.csv", "a,b,x\n2017-01-01,,9\n2021-01-01,2021-01-01,9\n");
    let chances = |rules: &str| {
        scratch.write("t.rules", small(rules)).ok("train t.rules d.csv -o m.kbann");
        Vec::from_iter(scratch.ok("predict m.kbann two.csv --proba").lines().skip(1).map(String::from))
    };
    let unused = chances("y if x > 2.");
    assert_eq!(unused[0], unused[1]);
    let used = chances("y if x > 2 and a >= 2019-01-01.");
    assert!(used[0].starts_with("false") && used[1].starts_with("true"), "{used:?}");
    assert!(scratch.ok("explain t.rules two.csv --row 2").contains("a = 2021-01-01"));
    assert!(scratch.ok("show m.kbann").contains("a >= 2019-0"));
}

#[test]
fn init_declares_dates_with_the_order_that_the_whole_file_shows() {
    let scratch = Scratch::new();
    let rows = "2024-01-31,01/02/2024,01/02/2024,3 Jan 2024,yes\n2024-02-01,13/02/2024,03/02/2024,unknown,no\n";
    scratch.write("d.csv", format!("iso,british,unclear,named,y\n{rows}"));
    let draft = scratch.ok("init d.csv --label y");
    let declarations = "input iso: date.\ninput british: date dmy.\ninput named: date missing {unknown}.\n";
    assert!(draft.starts_with(declarations) && draft.contains("# unclear is left out: it may hold dates"), "{draft}");
    assert!(scratch.ok("init d.csv --label y --date-order dmy").contains("british, unclear: date dmy"));
}

#[test]
fn a_column_that_a_spreadsheet_half_converted_is_refused() {
    let mixed = ["2024-01-02", "13/02/2024", "2024-03-02"];
    for kind in ["date", "date dmy"] {
        assert!(
            read(kind, &mixed, None).starts_with("line 2, column `d`: `2024-01-02` may have had its day and month")
        );
    }
    assert_eq!(read("date", &mixed, Some(DateOrder::Dmy)), "2024-01-02 2024-02-13 2024-03-02");
    assert_eq!(read("date", &["2024-01-02", "13/02/2024", "2024-03-13"], None), "2024-01-02 2024-02-13 2024-03-13");
}

#[test]
fn a_stated_order_puts_a_short_year_before_a_named_month() {
    assert_eq!(read("date ymd", &["24-Jan-15", "24-Jan-2015"], None), "2024-01-15 2015-01-24");
    assert_eq!(read("date", &["24-Jan-15"], None), "2015-01-24");
}

#[test]
fn a_misspelt_date_does_not_pass_as_arithmetic() {
    for date in ["2018-2-1", "2018/02/01"] {
        let errors = Theory::parse("", small(&format!("y if x >= {date}."))).unwrap_err().diagnostics;
        assert!(errors[0].help.as_ref().unwrap().contains("write `2018-02-01`"), "{errors:#?}");
    }
    parse(&small("y if x >= 2018 - 2 - 1."));
    assert!(Theory::parse("", small("y if extract() from")).is_err());
}
