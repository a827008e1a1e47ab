//! Reading tables as people save them, refusing those that would be misread, and writing cells.

use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering};

use kbann::table::{
    Batch, ColumnRole, Decimal, Examples, Place, Problem, ReadOptions, Skipped, Table, TableError, audit,
    read_examples, read_table, stream_table, write_cell,
};
use kbann::theory::Theory;
use kbann::theory::schema::{Bases, InputId, MISSING, Schema};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

const CLIENTS: &str =
    "input income: number. input `home town`: {Zürich, Oslo or OSL, \"St. John's, NL\"}. output ok: bool.";
const FIRST: InputId = InputId(0);

fn schema(declarations: &str) -> Schema {
    Theory::parse("test.rules", declarations).unwrap().schema().clone()
}

fn examples(declarations: &str, file: impl AsRef<[u8]>) -> Result<(Examples, Skipped), TableError> {
    read_examples(file.as_ref(), &schema(declarations), &ReadOptions::default())
}

/// A table of one input `x` of this type.
fn column(kind: &str, file: &str, options: &ReadOptions) -> Result<Table, TableError> {
    Ok(read_table(file.as_bytes(), &schema(&format!("input x: {kind}. output y: bool.")), options)?.0)
}

fn numbers(file: &str) -> Result<Vec<f64>, TableError> {
    Ok(column("number", file, &ReadOptions::default())?.numbers(FIRST).to_vec())
}

fn codes(kind: &str, file: &str) -> Vec<u16> {
    column(kind, file, &ReadOptions::default()).unwrap().codes(FIRST).to_vec()
}

fn message(error: TableError) -> String {
    format!("{error}\n  help: {}\n", error.help().unwrap())
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Every cell of the named columns, row by row.
fn cells(input: impl Read + Send, names: &[String], separator: u8) -> Result<Vec<Vec<Vec<u8>>>, TableError> {
    let options = ReadOptions { keep: names.to_vec(), separator: Some(separator), ..ReadOptions::default() };
    let work = |batch: Batch| {
        let row = |row| batch.kept.iter().map(|kept| kept.cell(row).to_vec()).collect();
        (0..batch.table.rows()).map(row).collect::<Vec<_>>()
    };
    let mut rows = Vec::new();
    stream_table(input, &schema("output y: bool."), &options, work, |batch| {
        rows.extend(batch);
        Ok::<_, TableError>(())
    })?;
    Ok(rows)
}

#[test]
fn ordinary_files_read_as_the_clean_one_does() {
    let clean = "income,home town,ok\n1234.5,Zürich,true\n-0.35,\"St. John's, NL\",false\n7,Oslo,true\n";
    let (expected, _) = examples(CLIENTS, clean).unwrap();
    assert_eq!(expected.table.numbers(FIRST), [1234.5, -0.35, 7.0]);
    assert_eq!((expected.table.codes(InputId(1)), &expected.labels[..]), (&[0, 2, 1][..], &[1, 0, 1][..]));

    let tabs = "income\thome town\tok\n1234.5\tZürich\ttrue\n-0.35\tSt. John's, NL\tfalse\n7\tOslo\ttrue\n";
    let semicolons = tabs.replace('\t', ";");
    let texts = [
        tabs.to_owned(),
        tabs.replace('\t', "|"),
        tabs.replace('\t', " \t\u{a0}"),
        semicolons.replace("1234.5", "1.234,5").replace("0.35", "0,35"),
        semicolons.replace("1234.5", "1\u{202f}234,50 €").replace("-0.35", "−35 %"),
        format!("sep=:\n{}", tabs.replace('\t', ":")),
        format!("Clients; the 5\" file, \"draft\n\nincome,,\n{clean}"),
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', ",,\n"),
        clean.replace('\n', ",\n").replacen(",\n", "\n", 1),
        clean.replacen('\n', ",,\n", 1),
        clean.replace('\n', "\n\n,,\n  \n"),
        clean.trim_end().to_owned(),
        clean.to_uppercase(),
        clean.replace("ü", "u\u{308}").replace("home town", "Home_Town"),
        clean.replace("home town", "\"home\ntown\""),
        clean.replace(",\"", ", \"").replace("\",", "\" ,").replace("7,Oslo", "\" 7 \",\"OSL\""),
        clean.replace("1234.5", "\"$1,234.50\"").replace("-0.35", "(0.35)").replace("7,", "+7e0,"),
        clean.replace("true", "Y").replace("false", "0"),
    ];
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{tabs}").encode_utf16().flat_map(to_bytes).collect();
    let latin1_in_an_unread_column = clean.lines().flat_map(|line| [line.as_bytes(), b",caf\xe9\n"].concat()).collect();
    let others: [Vec<u8>; 3] = [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), latin1_in_an_unread_column];
    for file in texts.map(String::into_bytes).into_iter().chain(others) {
        let read = examples(CLIENTS, &file).map(|(examples, _)| examples).map_err(message);
        assert_eq!(read.as_ref(), Ok(&expected), "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn errors_name_the_place_the_cause_and_the_cure() {
    let rows = |rows: &str| format!("income,home town,ok\n1,Oslo,true\n{rows}");
    let dna = "input s: dna[-2..4]. output y: bool.";
    let cases = [
        (CLIENTS, rows("lots,Oslo,true\n")),
        (CLIENTS, rows("inf,Oslo,true\n")),
        (CLIENTS, rows("1e999,Oslo,true\n")),
        (CLIENTS, rows("\"1,234\",Oslo,true\n")),
        (CLIENTS, rows("2.5,Oslo,true\n\"2,5\",Oslo,true\n")),
        (CLIENTS, rows("2,Olso,true\n")),
        (CLIENTS, rows("2,Rome\u{1b}[2J,true\n")),
        (CLIENTS, rows("2,Oslo,maybe\nlots,Oslo,true\n")),
        (CLIENTS, rows("2,5,Oslo,true\n")),
        (CLIENTS, rows("2,Oslo,true,\n")),
        (CLIENTS, rows("\n2,Oslo\n")),
        (CLIENTS, rows("2,\"Oslo,true\n3,Oslo,true\n")),
        (CLIENTS, "income,home town,ok,note\n1,Oslo,true,\"a\n2,Oslo,true,\"b\"\n".into()),
        (CLIENTS, "income,home town,ok,note\n1,Oslo,true,\"a\nb\"\nx,Oslo,true,\n".into()),
        (CLIENTS, "income,\"home town,ok\n1,Oslo,true\n".into()),
        (CLIENTS, "income,home town,ok,income\n".into()),
        (CLIENTS, "income,Home-Town,home_town,ok\n".into()),
        (CLIENTS, "incme,home town,ok\n".into()),
        (CLIENTS, "income,home town,approved\n".into()),
        (CLIENTS, "1,Oslo,true\n".into()),
        (CLIENTS, "\n".into()),
        (CLIENTS, "PK\u{3}\u{4}\0\0".into()),
        ("input Y: bool. output y: bool.", "y\ntrue\n".into()),
        ("input a_b, `a b`: bool. output y: bool.", "a-b,y\n".into()),
        ("output income: {\"<=50K\", \">50K\"}.", "income\n>50K.\n".into()),
        (dna, "s,y\nACGTAC,1\nACGTA,1\n".into()),
        (dna, "s,y\nACGXAC,1\n".into()),
    ];
    let shown = cases.map(|(theory, file)| format!("{file:?}\n{}", message(examples(theory, &file).unwrap_err())));
    let latin1 = message(examples(CLIENTS, b"income,home town,ok\n1,Z\xfcrich,true\n").unwrap_err());
    insta::assert_snapshot!(shown.join("\n") + "\n" + &latin1);
}

#[test]
fn options_name_the_columns_and_the_label() {
    let columns = Some(["verdict", "x"].map(str::to_owned).to_vec());
    let options = ReadOptions { columns, label: Some("Verdict".into()), ..ReadOptions::default() };
    let read = read_examples(&b"yes;1,5\nno;2\n"[..], &schema("input x: number. output y: bool."), &options).unwrap().0;
    assert_eq!((read.table.numbers(FIRST), &read.labels[..]), (&[1.5, 2.0][..], &[1, 0][..]));
    let headed =
        read_examples(&b"Verdict;x\nyes;1,5\nno;2\n"[..], &schema("input x: number. output y: bool."), &options);
    assert_eq!(headed.unwrap().0, read);
}

#[test]
fn an_exact_name_wins_over_a_like_one() {
    assert_eq!(numbers("X,x\n1,2\n").unwrap(), [2.0]);
}

#[test]
fn rows_that_are_left_out_are_counted() {
    let (read, skipped) = examples(CLIENTS, "income,home town,ok\n1,Oslo,\n\n,,\n2,Oslo,?\n3,Oslo,no\n").unwrap();
    assert_eq!(
        (read.table.numbers(FIRST), skipped),
        (&[3.0][..], Skipped { empty: 2, unlabelled: 2, ..Skipped::default() })
    );
    assert_eq!(codes("bool", "x\ntrue\n\nfalse\n"), [1, MISSING, 0]);
}

#[test]
fn missing_values_yield_to_declared_ones() {
    let file = "x\n\n?\nNA\nn/a\nNaN\nNULL\n\"\"\n-999\n-999.0\n1\n";
    let read = column("number missing {-999}", file, &ReadOptions::default()).unwrap();
    assert_eq!(read.numbers(FIRST).iter().position(|number| !number.is_nan()), Some(9));
    assert_eq!(codes("{EU, NA}", "x\nNA\n?\nnull\n"), [1, MISSING, MISSING]);
}

#[test]
fn values_match_exactly_then_by_letter_case_then_by_number() {
    assert_eq!(codes("{a, A, b, 1, ..}", "x\nA\na\nB\n1.0\nz\nNA\n"), [1, 0, 2, 3, 4, MISSING]);
    assert_eq!(codes("{\"12345678901234567890\", ..}", "x\n12345678901234567891\n"), [1]);
    assert!(column("{Ab, aB, ..}", "x\nAB\n", &ReadOptions::default()).is_err());
}

#[test]
fn every_row_of_a_large_category_gets_its_own_code() {
    let mut random = Random::seed_from_u64(1);
    for (count, longest) in [(3, 1), (2000, 1), (2000, 40)] {
        let names: Vec<String> = (0..count).map(|code| format!("{}{code}", "v".repeat(1 + code % longest))).collect();
        let expected: Vec<u16> = (0..30_000).map(|_| random.random_range(0..count as u16)).collect();
        let rows: String = expected.iter().map(|&code| format!("{}\n", names[usize::from(code)])).collect();
        assert_eq!(codes(&format!("{{{}}}", names.join(", ")), &format!("x\n{rows}")), expected);
    }
}

#[test]
fn sequences_take_the_iupac_letters_and_nothing_else() {
    for byte in (b'#'..=b'~').filter(|&byte| byte != b',') {
        let file = format!("x\n{}\n?\n", format!("ACGT{}", char::from(byte)).repeat(9));
        let read = column("dna[1..45]", &file, &ReadOptions::default()).ok();
        let expected = Bases::from_letter(byte)
            .map(|bases| [[1, 2, 4, 8, bases.0].repeat(9), vec![Bases::MISSING.0; 45]].concat());
        assert_eq!(read.map(|table| table.sequences(FIRST).1.to_vec()), expected, "{file}");
    }
    let short = column("dna[1..2]", "x\nNA\nan\n", &ReadOptions::default()).unwrap();
    assert_eq!(short.sequences(FIRST).1, [Bases::MISSING.0, Bases::MISSING.0, 1, 15]);
}

#[test]
fn dressed_numbers_are_the_floats_that_plain_ones_are() {
    let file = "x|y\n35%|\n0.7%|\n1e2%|\n-$5|\n$-5|\n(£1,000.10)|\n1'234'567|\n12,34,567.5|\n1 000|\n.5|\n";
    assert_eq!(numbers(file).unwrap(), [0.35, 0.007, 1.0, -5.0, -5.0, -1000.1, 1234567.0, 1234567.5, 1000.0, 0.5]);
    for cell in
        ["1,23.4", "1 2", "12,3456.0", "--5", "5-", "$5%", "(5", "(-5)", "1.2.3", "$", "-", ".", "0x10", "1e", "5 kg"]
    {
        assert!(numbers(&format!("x|y\n{cell}|1\n")).is_err(), "{cell}");
    }
}

#[test]
fn the_decimal_mark_comes_from_the_first_rows_or_the_option() {
    assert_eq!(numbers("x,y\n1.234,\n").unwrap(), [1.234]);
    assert_eq!(numbers("x,y\n\"1,234\",\n0.5,\n").unwrap(), [1234.0, 0.5]);
    assert_eq!(numbers("x,y\n\"$1,234\",\n").unwrap(), [1234.0]);
    assert_eq!(numbers("x,y\n\"4,500\",\n900,\n").unwrap(), [4500.0, 900.0]);
    assert!(numbers("x;y\n4,500;\n900;\n").is_err() && numbers("x,y\n\"4,500\",\n").is_err());
    assert_eq!(numbers("x;y\n1.234;\n0,5;\n").unwrap(), [1234.0, 0.5]);
    assert_eq!(numbers("x;y\n1.234;\n0.5;\n").unwrap(), [1.234, 0.5]);
    for (decimal, expected) in [(Decimal::Point, 1234.0), (Decimal::Comma, 1.234)] {
        assert!(numbers("x;y\n1,234;\n").is_err());
        let options = ReadOptions { decimal: Some(decimal), ..ReadOptions::default() };
        assert_eq!(column("number", "x;y\n1,234;\n", &options).unwrap().numbers(FIRST), [expected]);
    }
    // Far down the file, a neighbour in the same chunk settles nothing.
    let late = format!("x;y\n{}0,5;\n1,234;\n", "1;\n".repeat(200_000));
    for threads in [1, 3] {
        assert_eq!(on_threads(threads, || numbers(&late)).unwrap_err().place, Some(Place::Line(200_003)));
    }
}

#[test]
fn decimals_are_rounded_as_the_standard_library_rounds_them() {
    let mut random = Random::seed_from_u64(2);
    for (longest, fractions, mark, quote) in
        [(8, 0.0, ".", ""), (19, 0.7, ".", ""), (19, 0.7, ",", ""), (17, 0.5, ".", "\"")]
    {
        let cell = |_| {
            let mut digits: String =
                (0..random.random_range(1..=longest)).map(|_| random.random_range('0'..='9')).collect();
            if random.random_bool(fractions) {
                digits.insert(random.random_range(0..=digits.len()), '.');
            }
            if random.random_bool(fractions / 2.0) { format!("-{digits}") } else { digits }
        };
        let written: Vec<String> = (0..30_000).map(cell).collect();
        let rows: String =
            written.iter().map(|cell| format!("{quote}{}{quote};9\n", cell.replace('.', mark))).collect();
        let read = numbers(&format!("x;y\n{rows}")).unwrap();
        assert_eq!(read.len(), written.len());
        for (cell, number) in written.iter().zip(read) {
            assert_eq!(number.to_bits(), cell.parse::<f64>().unwrap().to_bits(), "{cell}");
        }
    }
}

#[test]
fn a_column_with_fixed_places_reads_exactly_whatever_breaks_the_pattern() {
    let mut random = Random::seed_from_u64(4);
    for round in 0..400 {
        let places = 1 + round % 7;
        let mut cells: Vec<String> = (0..100)
            .map(|_| format!("{:.places$}", random.random_range(0.0..10f64.powi(8 - places as i32) - 1.0)))
            .collect();
        let odd = ["7", "123", ".5", "5.", "-1.25", "1234567.89", "123456789", "1e2", ".0000001", ""];
        cells[random.random_range(0..100)] = odd.choose(&mut random).unwrap().to_string();
        let rows: String = cells.iter().map(|cell| format!("1.,{cell},9\n")).collect();
        let read = numbers(&format!("w,x,y\n{rows}")).unwrap().into_iter().map(f64::to_bits);
        assert!(read.eq(cells.iter().map(|cell| cell.parse().unwrap_or(f64::NAN).to_bits())), "{cells:?}");
    }
}

#[test]
fn a_near_number_is_never_taken_for_one() {
    let mut random = Random::seed_from_u64(3);
    let (schema, options) = (schema("input x: number. output y: bool."), ReadOptions::default());
    for _ in 0..5000 {
        let cell: String = (0..random.random_range(1..=17))
            .map(|_| char::from(*b"01234567890123456789.-/:".choose(&mut random).unwrap()))
            .collect();
        let read = read_table(format!("x,y\n{cell},0.5\n").as_bytes(), &schema, &options).ok();
        assert_eq!(read.map(|(table, _)| table.numbers(FIRST)[0]), cell.parse().ok(), "{cell}");
    }
}

/// Hands over its bytes a few at a time, as a pipe may.
struct Trickle<'a>(&'a [u8], Random);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.1.random_range(1..5000).min(buffer.len());
        self.0.read(&mut buffer[..count])
    }
}

fn random_cell(random: &mut Random, separator: &str) -> String {
    let longest = if random.random_bool(0.01) { 300 } else { 6 };
    let (length, is_quoted) = (random.random_range(0..longest), random.random_bool(0.4));
    let mut text = |pieces: &[&str]| (0..length).map(|_| *pieces.choose(random).unwrap()).collect::<String>();
    match is_quoted {
        true => {
            let text = text(&["a", "é", " ", "\"\"", "\n", "\r\n", separator]);
            let first = text.trim_start_matches([' ', '\r']);
            // A lone quote that opens several lines may be a ditto mark.
            let is_lone = text.contains('\n') && (first.starts_with('\n') || first.starts_with(separator));
            format!("\"{}{text}\"", if is_lone { "a" } else { "" })
        }
        false if length == 0 => String::new(),
        false => format!("5{}", text(&["x", " ", "\"", "'"])),
    }
}

#[test]
fn cells_are_split_as_the_csv_crate_splits_them() {
    for seed in 0..300 {
        let mut random = Random::seed_from_u64(seed);
        let separator = *[",", ";", "\t", "|"].choose(&mut random).unwrap();
        let line_end = *["\n", "\r\n"].choose(&mut random).unwrap();
        let names: Vec<String> = (0..random.random_range(2..9)).map(|column| format!("c{column}")).collect();
        // The long files cross many chunk borders.
        let rows = if seed < 8 { 25_000 } else { random.random_range(0..30) };
        let row = |_| names.iter().map(|_| random_cell(&mut random, separator)).collect::<Vec<_>>().join(separator);
        let lines: Vec<String> = std::iter::once(names.join(separator)).chain((0..rows).map(row)).collect();
        let file = lines.join(line_end) + if seed % 2 == 0 { line_end } else { "" };

        let separator = separator.as_bytes()[0];
        let mut peer = csv::ReaderBuilder::new().delimiter(separator).trim(csv::Trim::All).from_reader(file.as_bytes());
        let records = peer.byte_records().map(|record| record.unwrap().iter().map(<[u8]>::to_vec).collect::<Vec<_>>());
        let expected: Vec<_> = records.filter(|row| row.iter().any(|cell| !cell.is_empty())).collect();
        assert!(cells(Trickle(file.as_bytes(), random), &names, separator).unwrap() == expected, "seed {seed}");
    }
}

#[test]
fn arbitrary_bytes_never_panic() {
    let mut random = Random::seed_from_u64(4);
    let pieces: [&[u8]; 14] =
        [b"x", b"y", b",", b";", b"\"", b"\n", b"\r", b" ", b"1", b".", b"-", b"\xff", b"sep=", b"x,y\n"];
    let schemas = ["number", "{a, ..}", "dna[1..1]"].map(|kind| schema(&format!("input x: {kind}. output y: bool.")));
    let mut read = 0;
    for _ in 0..10_000 {
        let file: Vec<u8> =
            (0..random.random_range(0..20)).flat_map(|_| pieces.choose(&mut random).unwrap().to_vec()).collect();
        let schema = schemas.choose(&mut random).unwrap();
        let is_clean = audit(&file[..], schema, &ReadOptions::default()).is_ok_and(|audit| audit.mismatches.is_empty());
        assert_eq!(
            read_examples(&file[..], schema, &ReadOptions::default()).is_ok(),
            is_clean,
            "{}",
            file.escape_ascii()
        );
        read += usize::from(is_clean);
    }
    assert!(read > 50);
}

#[test]
fn the_first_error_wins_on_any_number_of_threads() {
    let good = "1,\"a\nb\"\n".repeat(60_000);
    let file = format!("x,y\n{good}bad,\n{good}1,2,3\n{good}worse,\n");
    for threads in [1, 2, 8] {
        assert_eq!(on_threads(threads, || numbers(&file)).unwrap_err().place, Some(Place::Line(120_002)));
    }
}

#[test]
fn an_endless_stream_is_read_only_a_little_ahead_and_stops_with_its_sink() {
    let (schema, worked) = (schema("input x: number. output y: bool."), AtomicUsize::new(0));
    let mut delivered = 0;
    // The work uses the pool too, as an expert may.
    let work = |_| worked.fetch_add((0..100).into_par_iter().filter(|&step| step == 0).count(), Ordering::Relaxed);
    let sink = |_| {
        delivered += 1;
        if delivered == 20 { Err(TableError::from(std::io::Error::other("full"))) } else { Ok(()) }
    };
    let endless = b"x\n".chain(std::io::repeat(b'\n'));
    let error = on_threads(2, || stream_table(endless, &schema, &ReadOptions::default(), work, sink)).unwrap_err();
    assert_eq!((error.to_string(), delivered), ("full".to_owned(), 20));
    assert!(worked.into_inner() <= 20 + 16);
}

#[test]
fn a_row_past_the_limit_is_refused() {
    let schema = schema("input x: number. output y: bool.");
    for (start, filler, line) in [(&b"x,y\n1,2\n3,\""[..], b'\n', 3), (b"x", b'a', 1)] {
        let error = read_table(start.chain(std::io::repeat(filler)), &schema, &ReadOptions::default()).unwrap_err();
        assert!(matches!(*error.problem, Problem::RowTooLong) && error.place == Some(Place::Line(line)), "{error}");
    }
}

#[test]
fn missing_sequences_do_not_swell_a_batch() {
    let (schema, file) = (schema("input x: dna[1..100000]. output y: bool."), format!("x\n{}A\n", "?\n".repeat(400)));
    let work = |batch: Batch| assert!(batch.table.sequences(FIRST).1.len() <= 16 << 20);
    let error = stream_table(file.as_bytes(), &schema, &ReadOptions::default(), work, Ok::<_, TableError>).unwrap_err();
    assert_eq!(error.place, Some(Place::Line(402)));
}

#[test]
fn a_header_may_be_longer_than_a_chunk() {
    let names: String = (0..30_000).map(|column| format!("column {column},")).collect();
    assert_eq!(numbers(&format!("{names}x\n{}7\n", "1,".repeat(30_000))).unwrap(), [7.0]);
}

#[test]
fn kept_text_stays_text_in_a_spreadsheet() {
    let schema = schema("input x: {\"-a\", ..}. output y: {\"+b\", c}.");
    let options = ReadOptions { keep: ["x", "y", "note"].map(str::to_owned).to_vec(), ..ReadOptions::default() };
    let file =
        "x,y,note\n-a,+b,=1+1\n-b,c,\"@SUM(1,2)\"\n+,c,-1.5e3\n-,c,\"-1,5\"\n-5%,c,\" =\"\"a\"\"\"\n-1+1,c,a;=b\n";
    let work = |batch: Batch| {
        let mut out = Vec::new();
        for (row, kept) in (0..batch.table.rows()).flat_map(|row| batch.kept.iter().map(move |kept| (row, kept))) {
            kept.write(&mut out, row);
            out.push(b' ');
        }
        String::from_utf8(out).unwrap()
    };
    let mut written = String::new();
    stream_table(file.as_bytes(), &schema, &options, work, |text| {
        written += &text;
        Ok::<_, TableError>(())
    })
    .unwrap();
    assert_eq!(written, r#"-a +b '=1+1 '-b c "'@SUM(1,2)" + c -1.5e3 - c "-1,5" -5% c "'=""a""" '-1+1 c "a;=b" "#);
}

#[test]
fn declared_values_are_only_ever_quoted() {
    for (value, expected) in
        [("+", "+"), ("=a", "=a"), ("a,b", "\"a,b\""), ("5\" x", "\"5\"\" x\""), ("a\nb", "\"a\nb\"")]
    {
        let mut out = Vec::new();
        write_cell(&mut out, value);
        assert_eq!(out, expected.as_bytes());
    }
}

#[test]
fn an_audit_reports_every_column_at_once() {
    let schema = schema("input age, weight: number. input smokes: bool. input blood: {a, b}. output ill: bool.");
    let good = "1,1,yes,a,x\n".repeat(40_000);
    let file = format!("age,wieght,smokes,blood,note\n{good}old,1,yes,a,x\n{good}older,1,often,a,x\n1,2\n");
    let audit = audit(file.as_bytes(), &schema, &ReadOptions::default()).unwrap();
    let found: Vec<_> = audit
        .mismatches
        .iter()
        .map(|it| (it.field.map(|field| &*field.name), it.error.place.unwrap(), it.bad_cells))
        .collect();
    let expected = [
        (Some("weight"), Place::Line(1), 0),
        (Some("ill"), Place::Line(1), 0),
        (Some("age"), Place::Line(40_002), 2),
        (Some("smokes"), Place::Line(80_003), 1),
        (None, Place::Line(80_004), 0),
    ];
    assert_eq!(found, expected);
    assert!(matches!(*audit.mismatches[1].error.problem, Problem::AbsentColumn { role: ColumnRole::Label, .. }));
    assert_eq!((audit.rows, audit.undeclared), (80_002, vec!["wieght".to_owned(), "note".to_owned()]));
}
