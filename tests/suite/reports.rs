//! Tables that were made for people: their decimal marks, totals, footnotes, ditto marks and formula errors.

use kbann::table::{Place, ReadOptions, Skipped, read_table};
use kbann::theory::schema::InputId;

use crate::generate::parse;
use crate::scratch::Scratch;

/// The column `x`, or the error.
fn read(inputs: &str, file: &str) -> Result<(Vec<f64>, Skipped), String> {
    let theory = parse(&format!("input x: number. {inputs} output y: bool."));
    let read = read_table(file.as_bytes(), theory.schema(), &ReadOptions::default());
    let (table, skipped) = read.map_err(|error| format!("{error}\n{}", error.help().unwrap()))?;
    Ok((table.numbers(InputId(0)).to_vec(), skipped))
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn any_column_shows_the_decimal_mark_whether_it_is_read_or_not() {
    for (file, first) in [
        ("x\tz\n1.500\t0,5\n700\t1\n", 1500.0),
        ("x,z\n1.500,\"0,5\"\n", 1500.0),
        ("x;z\n1.500;12,50 €\n", 1500.0),
        ("x|z\n1.500|1.234.567\n", 1500.0),
        ("x\tz\n1,500\t0,5\n", 1.5),
        ("x\tz\n1,500\t0.5\n", 1500.0),
        ("x\tz\n1.500\t0.5\n700\t1\n", 1.5),
        ("x;z\n4.857;1.1\n", 4.857),
        ("x,z\n1.500,3\n2.250,700\n", 1.5),
    ] {
        for inputs in ["", "input z: number."] {
            assert_eq!(read(inputs, file).unwrap().0[0], first, "{file}");
        }
    }
    // Lists, addresses and dates are not numbers.
    for other in ["\"1,2,3\"", "\"12 High St, Flat 4\"", "10.0.0.1", "31.01.2024"] {
        assert_eq!(read("", &format!("x,z\n1.500,{other}\n")).unwrap().0, [1.5]);
    }
    assert_eq!(read("", "x,z\n1.500,\"1,2\"\n0.25,\"1,2,3\"\n").unwrap().0, [1.5, 0.25]);
}

#[test]
fn a_number_that_may_have_a_thousands_point_is_not_guessed_at() {
    for file in [
        "x\n1.500 €\n700 €\n",
        "x\n1.500\n700 €\n",
        "x\n₺1.500\n",
        "x\n$1.500\n$700\n",
        "x\n1.500\n700\n",
        "x,z\n1.500,700 €\n",
        "x,z\n1.500 €,0.25\n700 €,1\n",
        "x\tz\n1.500\t12,5 kg\n",
        "x\tz\tw\n1.500\t0,5\t0.5\n",
        "x;version\n1.500;1.2\n700;1.3\n",
        "x;z\n$1,500;0,5\n$700;1\n",
    ] {
        let error = read("", file).unwrap_err();
        assert!(error.starts_with("line 2, column `x`") && error.contains("the option `decimal`"), "{file}: {error}");
    }
}

#[test]
fn a_late_row_may_contradict_the_decimal_mark() {
    for (separator, witness) in [(",", "\"0,5\""), ("\t", "0,5"), (",", "700 €")] {
        let filler = format!("1234{separator}\n").repeat(60_000);
        let (ambiguous, shown) = (format!("1.500{separator}\n"), format!("1234{separator}{witness}\n"));
        for (rows, line) in [
            ([&*ambiguous, &filler, &shown, ""], 2),
            ([&filler, &ambiguous, &filler, &shown], 60_002),
            ([&filler, &shown, &filler, &ambiguous], 120_003),
        ] {
            let file = format!("x{separator}z\n{}", rows.concat());
            let [one, several] = [1, 3].map(|threads| on_threads(threads, || read("", &file)).unwrap_err());
            assert!(one.starts_with(&format!("line {line}, column `x`: `1.500` could be 1.5 or 1500, since")), "{one}");
            assert_eq!(one, several);
        }
        assert!(read("", &format!("x{separator}z\n{filler}{shown}")).is_ok());
        assert!(read("", &format!("x{separator}z\n{filler}{ambiguous}")).is_ok());
    }
    let mirror = format!("x;z;w\n1,500;0,5;\n{}1234;;0.5\n", "1234;;\n".repeat(40_000));
    assert!(read("", &mirror).unwrap_err().contains("`0.5` (line 40003) suggests a decimal point"));
}

#[test]
fn totals_and_footnotes_are_left_out_and_counted() {
    for (file, totals, line) in [
        ("name,x\na,500\nb,700\nTotal,1200\n", 1, 4),
        ("name,x\nTotal,1200\na,500\nb,700\n", 1, 2),
        ("name,x\na,500\nb,700\n,1200\n", 1, 4),
        ("name,x\na,500\nb,700\n\nGrand Total,1250\n", 1, 5),
        ("name,x\na,500\nb,700\nTOTAL,=SUM(B2:B3)\n", 1, 4),
        ("name,x\na,500\nb,700\nAverage,600\n", 1, 4),
        ("name,x\na,500\nb,700\nSum,1200\nMean,600\nMax,700\n", 3, 4),
        ("name;x;z\na;500;0,5\nb;700;1,25\nSumme;1.200;1,75\n", 1, 4),
        ("id,name,x,rate\n1,a,500,10%\n2,b,700,20%\n,Total (2),1200,16%\n", 1, 4),
        ("area,x\nNorth,500\nNorth Total,500\nSouth,700\nSouth Total,700\nTotal,1200\n", 3, 3),
        ("area,x,unit\nEast,500,t\nEast total,500,t\nWest,700,t\nWest total,700,t\nGrand total,1200,t\n", 3, 3),
        ("area,name,x\nN,a,500\nN,b,700\nN,Total,1200\n", 1, 4),
        ("name,x\na,500\nb,700\nSource: the ledger,\nAll rights reserved,\n", 2, 4),
        ("name,x\na,500\nb,700\n,\nFigures are in euros,\n", 1, 5),
        ("name,x\na,500\nb,700\nTotal,1200\nDraft,\n", 2, 4),
    ] {
        let (numbers, skipped) = read("", file).unwrap();
        assert_eq!(numbers, [500.0, 700.0], "{file}");
        assert_eq!((skipped.totals, skipped.first_total), (totals, Some(Place::Line(line))), "{file}");
    }
    let scratch = Scratch::new();
    scratch.write("t.rules", "input x: number. output y: bool. y if x > 1000.");
    let run = scratch.write("t.csv", "name,x\na,500\nb,700\nTotal,1200\n").run("predict t.rules t.csv");
    assert_eq!(run.stdout, "y\nfalse\nfalse\n");
    assert!(run.stderr.contains("skipped 1 row of totals or footnotes, at line 4"), "{}", run.stderr);
}

#[test]
fn a_row_of_data_may_be_named_like_a_total() {
    for (inputs, file) in [
        ("", "name,x\nShell,500\nBP,700\nTotal,900\n"),
        ("", "name,x\nTotal,900\nShell,500\nBP,700\n"),
        ("", "name,x\nShell,500\nTotal SA,500\nBP,700\n"),
        ("", "id,name,x\n1,Shell,500\n2,BP,700\n3,Total,600\n"),
        ("", "name,rank,x\nShell,1,500\nBP,2,700\nTotal,3,600\n"),
        ("", "name,x,land\nShell,500,UK\nBP,700,UK\nTotal,1200,FR\nEni,300,IT\n"),
        ("", "knee,x\npartial,30\npartial,40\ntotal,70\ntotal,61\ntotal,55\n"),
        ("", "name,x\nAda,500\nBo,700\nMax,700\n"),
        ("", "rating,x\naverage,1\ngood,3\naverage,2\n"),
        ("", "name,x\nAda,500\nBo,700\nCy van Dam,\n"),
        ("input sex: {f, m, total}.", "sex,x\nf,500\nm,700\ntotal,1200\n"),
    ] {
        assert_eq!(read(inputs, file).unwrap().0.len(), file.lines().count() - 1, "{file}");
    }
}

#[test]
fn a_row_that_may_be_a_total_is_refused() {
    for last in ["Total,1200,EUR", "Total,1900,"] {
        let error = read("", &format!("name,x,unit\na,500,EUR\nb,700,EUR\n{last}\n")).unwrap_err();
        assert!(error.starts_with("line 4: this row may be a total"), "{error}");
    }
}

#[test]
fn totals_are_found_across_chunks() {
    let group = |rows: usize| (0..rows).map(|row| format!("client {row},{}\n", row % 100)).collect::<String>();
    let report = |groups, rows| format!("{}Total,{}\n", group(rows), rows / 100 * 4950).repeat(groups);
    for (rows, data, totals) in [
        (report(1, 30_000), 30_000, 1),
        (report(3, 20_000), 60_000, 3),
        (report(150, 200), 30_000, 150),
        (format!("{}Total,5000\n", group(30_000)), 30_001, 0),
    ] {
        for threads in [1, 3] {
            let (numbers, skipped) = on_threads(threads, || read("", &format!("name,x\n{rows}"))).unwrap();
            assert_eq!((numbers.len(), skipped.totals), (data, totals));
        }
    }
}

#[test]
fn a_second_header_or_a_row_of_units_is_named_as_the_cause() {
    assert!(read("", "x,z\n1,2\nx,z\n3,4\n").unwrap_err().contains("repeats the header"));
    assert!(read("", "x,z\n(kg),cm\n3,4\n").unwrap_err().contains("gives the units"));
}

#[test]
fn ditto_marks_swallow_no_rows() {
    for file in [
        "note,x\nbig,1\n\",2\nsmall,3\n\",4\n",
        "x,note\r\n1,big\r\n2,\"\r\n3,\"\r\n",
        "id;note;x\n1;big;1\n2; \" ;2\n\n3; \" ;3\n",
        "x,note\n1,big\n2,\"\n3,\"\n4,\"\n",
    ] {
        let error = read("", file).unwrap_err();
        assert!(error.starts_with("line 3: a lone quote, such as a ditto mark"), "{file}: {error}");
    }
    assert_eq!(read("", "x,note\n1,\"High St\nOslo, Norway\"\n2,\"\nsome words\n\"\n").unwrap().0, [1.0, 2.0]);
}

#[test]
fn an_open_category_takes_no_error_or_ditto_mark_for_a_value() {
    let file = |cell: &str| format!("x,land\n1,Peru\n2,{cell}\n");
    for cell in
        ["#N/A", "#REF!", "#DIV/0!", "#NAME?", "#NV", "#¡VALOR!", "#ЗНАЧ!", "Err:502", "#####", "〃", "\"\"\"\""]
    {
        let error = read("input land: {Peru, ..}.", &file(cell)).unwrap_err();
        assert!(error.starts_with("line 3, column `land`") && error.contains("not a value"), "{error}");
        assert!(read("", &file(cell)).is_ok());
    }
    for cell in ["#1", "#FF0000", "#hello!", "#", "=a"] {
        assert!(read("input land: {Peru, ..}.", &file(cell)).is_ok(), "{cell}");
    }
    assert!(read("input land: {\"#N/A\", ..}.", &file("#N/A")).is_ok());
}
