//! Parquet, xlsx, FASTA and gzip: files that other programs wrote read as the same table does in CSV.

use std::fs;
use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use crate::data::repository;
use crate::scratch::Scratch;

const THEORY: &str = r#"
    input dose, share: number. input smokes: bool. input gene: dna[1..14].
    input ward: {"east wing", "west/annex"}. input seen: {"2024-01-01", "2024-01-02"}.
    output ill: {no, yes} default no.
    high if dose > 6.4.
    ill = yes if high or share >= 0.35 and smokes or gene[1] = "TTG" and ward = "west/annex" and seen = "2024-01-02".
"#;

fn file(name: &str) -> Vec<u8> {
    fs::read(repository().join("tests/files").join(name)).unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.rules", THEORY).write("patients.csv", file("patients.csv"));
    scratch.write("x.rules", "input x: number. output y: bool. y if x > 1.");
    scratch
}

#[track_caller]
fn reads_as_the_csv(scratch: &Scratch, data: &str) {
    for command in [
        "predict t.rules DATA --predicates --keep id,seen,ward",
        "eval t.rules DATA --format json",
        "explain t.rules DATA --row 33",
        "diagnose t.rules DATA",
    ] {
        let [own, csv] = [data, "patients.csv"].map(|data| scratch.ok(&command.replace("DATA", data)));
        assert_eq!(own, csv, "{command} on {data}");
    }
    let [own, csv] = [data, "patients.csv"].map(|data| scratch.ok(&format!("init {data} --label ill")));
    assert_eq!(own.split("\n\n").next(), csv.split("\n\n").next(), "{data}");
    scratch.ok(&format!("check t.rules --data {data}"));
}

#[test]
fn gzip_is_read_and_written() {
    let (scratch, csv) = (scratch(), file("patients.csv"));
    let (first, second) = csv.split_at(500);
    reads_as_the_csv(scratch.write("p.csv.gz", [gzip(first), gzip(second)].concat()), "p.csv.gz");
    scratch.ok("predict t.rules p.csv.gz -o answers.csv.gz");
    let mut answers = String::new();
    GzDecoder::new(&fs::read(scratch.path("answers.csv.gz")).unwrap()[..]).read_to_string(&mut answers).unwrap();
    assert_eq!(answers, scratch.ok("predict t.rules patients.csv"));

    let packed = gzip(&csv);
    let error = scratch.write("cut.gz", &packed[..packed.len() - 4]).fails("predict t.rules cut.gz");
    assert!(error.contains("cut.gz: this is not a sound gzip file"), "{error}");
}

#[test]
fn fasta_records_are_rows() {
    let scratch = scratch();
    scratch.write("s.rules", r#"input site: dna[1..8]. output class: {p, n} default n. class = p if site[4] = "TA"."#);
    let records = "\u{feff}\n>a1 class=p [note=two words]\r\nACGT\r\nacgt\r\n\r\n;comment\n>\"b\" plain\nAAAA CCCC\n>c class=p\nGGGGGGGG";
    scratch.write("s.fa", records).write("s.fa.gz", gzip(records.as_bytes()));
    for data in ["s.fa", "s.fa.gz"] {
        let answers = scratch.ok(&format!("predict s.rules {data} --keep id,note"));
        assert_eq!(answers, "class,id,note\np,a1,two words\nn,\"\"\"b\"\"\",\nn,c,\n");
    }
    let scores = scratch.json("eval s.rules s.fa");
    assert_eq!((scores["rows"].as_u64(), scores["correct"].as_u64()), (Some(2), Some(1)));

    scratch.write("words.fa", ">a p\nACGTACGT\n>b n\nACGTCCGT\n");
    assert_eq!(scratch.json("eval s.rules words.fa --label description")["correct"], 2);
    scratch.write("keys.fa", ">a y=p\nACGTACGT\n>b y=n\nACGTCCGT\n");
    assert!(scratch.ok("init keys.fa --label y").starts_with("input sequence: dna[1..8].\noutput y: {n, p}.\n"));
    assert!(scratch.fails("eval s.rules words.fa").contains("`>seq1 class=yes`"));
    let error = scratch.write("short.fa", ">a\nACGT\nACGT\n>b\nACG\n").fails("predict s.rules short.fa");
    assert!(error.contains("record 2, column `site`: `ACG` has 3 bases"), "{error}");
}

#[test]
fn fasta_may_have_any_line_ends_an_encoding_and_a_preamble() {
    let scratch = scratch();
    scratch.write("s.rules", r#"input site: dna[1..8]. output y: bool. y if site[4] = "TA"."#);
    let records = ">a k=1\nACGT\nACGT\n>b k=2\nAAAACCCC\n";
    let utf16 = format!("\u{feff}{records}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    let texts = [
        records.replace('\n', "\r"),
        records.replacen('\n', "\r", 3),
        format!("# made by hand\n{records}# the end\n"),
        format!("Donor sites, second batch\n\n{records}"),
    ];
    for file in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(scratch.write("s.fa", file).ok("predict s.rules s.fa --keep id,k"), "y,id,k\ntrue,a,1\nfalse,b,2\n");
    }
    for (file, flags, cause) in [
        (&*format!("ACGTACGT\n{records}"), "", "a sequence above its first title"),
        ("@a\nACGTACGT\n+\nIIIIIIII\n", "", "this is FASTQ"),
        (records, "--separator tab", "no use for a separator"),
        (records, "--columns a,b", "no use for names of columns"),
    ] {
        let error = scratch.write("s.fa", file).fails(&format!("predict s.rules s.fa {flags}"));
        assert!(error.contains(cause), "{error}");
    }
    scratch.write("b.rules", "input band: {low, ..}. output y: bool.").write("b.csv", "band\n>50K\nlow\n");
    assert_eq!(scratch.ok("predict b.rules b.csv"), "y\nfalse\nfalse\n");
}

#[test]
fn a_header_may_start_as_another_format_does() {
    let scratch = scratch();
    for header in [">50K", "PAR1"] {
        assert_eq!(scratch.write("h.csv", format!("{header},x\n1,2\n")).ok("predict x.rules h.csv"), "y\ntrue\n");
    }
}

#[cfg(feature = "xlsx")]
#[test]
fn a_workbook_reads_from_the_sheet_that_has_the_columns() {
    let scratch = scratch();
    reads_as_the_csv(scratch.write("polars.xlsx", file("polars.xlsx")), "polars.xlsx");
    reads_as_the_csv(scratch.write("book.xlsx", file("openpyxl.xlsx")), "book.xlsx");
    for (flags, message) in [
        ("", "could be any of the sheets `Error`, `Formula`, `Comma`"),
        ("--sheet other", "the sheets are `Notes`, `Patients`"),
        ("--sheet error", "sheet `Error`: row 4, column `x`: `#DIV/0!` is not a number"),
        ("--sheet Formula", "this formula has no saved result"),
        ("--sheet Comma", "--decimal comma"),
        ("--sheet Sparse", "over 512 MiB"),
    ] {
        let error = scratch.fails(&format!("predict x.rules book.xlsx {flags}"));
        assert!(error.contains(message), "{error}");
    }
    let answers = scratch.ok("predict x.rules book.xlsx --sheet Comma --decimal comma --keep x");
    assert_eq!(answers, "y,x\ntrue,\"1,234\"\nfalse,\"0,5\"\n");
}

#[cfg(feature = "xlsx")]
#[test]
fn a_workbook_that_claims_a_huge_part_is_refused() {
    let mut book = file("polars.xlsx");
    let entry = book.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    book[entry + 24..entry + 28].copy_from_slice(&(1u32 << 31).to_le_bytes());
    let error = scratch().write("bomb.xlsx", book).fails("predict t.rules bomb.xlsx");
    assert!(error.contains("unpacks to over 256 MiB"), "{error}");
}

#[cfg(all(feature = "parquet", feature = "xlsx"))]
#[test]
fn damage_gives_an_error_or_goes_unread() {
    use kbann::table::{ReadOptions, read_examples};
    use rand::{RngExt, SeedableRng};

    let theory = crate::generate::parse(THEORY);
    let read =
        |bytes: &[u8]| read_examples(bytes, theory.schema(), &ReadOptions::default()).map(|it| format!("{it:?}"));
    let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(0);
    for name in ["pyarrow.parquet", "polars.parquet", "polars.xlsx"] {
        let whole = file(name);
        let sound = read(&whole).unwrap();
        for _ in 0..300 {
            let (mut damaged, at) = (whole.clone(), random.random_range(0..whole.len()));
            assert!(read(&whole[..at]).is_err(), "{name} cut at {at}");
            damaged[at] = random.random();
            // Parquet's values have no checksum that we read, so an altered one may be another value.
            let outcome = read(&damaged);
            assert!(name.ends_with("parquet") || outcome.ok().is_none_or(|own| own == sound), "{name} at {at}");
        }
    }
}

#[cfg(feature = "parquet")]
mod parquet {
    use std::fs::{self, File};
    use std::sync::Arc;

    use arrow_array::{ArrayRef, Float64Array, RecordBatch};
    use parquet::arrow::ArrowWriter;
    use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
    use parquet::file::properties::WriterProperties;

    use super::{file, reads_as_the_csv, scratch};

    #[test]
    fn files_read_as_the_csv() {
        let scratch = scratch();
        for name in ["pyarrow.parquet", "polars.parquet"] {
            reads_as_the_csv(scratch.write(name, file(name)), name);
        }
        let error = scratch.fails("predict t.rules pyarrow.parquet --keep visits");
        assert!(error.contains("column `visits` has the type `Struct"), "{error}");
    }

    #[test]
    fn a_folder_is_one_table_with_the_columns_that_its_folders_name() {
        let scratch = scratch();
        // In the order of their names, the rows without a ward would come first.
        for (place, ward) in ["east%20wing", "west%2Fannex", "__HIVE_DEFAULT_PARTITION__"].into_iter().enumerate() {
            let folder = format!("wards/{}/ward={ward}", 9 + place);
            fs::create_dir_all(scratch.path(&folder)).unwrap();
            scratch.write(&format!("{folder}/a.parquet"), file(&format!("wards/ward={ward}/part-0.parquet")));
        }
        reads_as_the_csv(scratch.write("wards/_SUCCESS", ""), "wards");
        assert!(scratch.fails("predict t.rules wards -o wards/9/answers.parquet").contains("outside that folder"));
        scratch.write("w.rules", r#"input ward: {"east wing"}. output y: bool."#);
        let error = scratch.fails("predict w.rules wards");
        assert!(error.contains("wards: 10/ward=west%2Fannex/a.parquet: row 1, column `ward`"), "{error}");
        assert!(
            scratch
                .write("wards/notes.txt", "some words")
                .fails("predict t.rules wards")
                .contains("notes.txt: this is not a Parquet")
        );
    }

    #[test]
    fn answers_are_written_with_types_and_read_back() {
        let scratch = scratch();
        scratch.write("p.parquet", file("pyarrow.parquet")).write("none.csv", "x\n");
        let columns = |arguments: &str| {
            scratch.ok(&format!("predict {arguments} -o out.parquet"));
            let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(scratch.path("out.parquet")).unwrap());
            let fields = reader.unwrap().schema().fields().clone();
            fields.iter().map(|field| format!("{} {}", field.name(), field.data_type())).collect::<Vec<_>>().join(", ")
        };
        assert_eq!(columns("x.rules none.csv --proba"), "y Boolean, p_false Float32, p_true Float32");
        assert_eq!(columns("t.rules p.parquet --keep id,seen,ill"), "ill Utf8, id Int16, seen Date32, ill_2 Utf8");
        let asked = "t.rules patients.csv --proba --reasons --predicates --keep id,dose,smokes";
        let types =
            "ill Utf8, p_no Float32, p_yes Float32, reasons Utf8, high Boolean, id Utf8, dose Float64, smokes Boolean";
        assert_eq!(columns(asked), types);
        scratch.write("copy.rules", "output y: bool.");
        let copy = scratch.ok("predict copy.rules out.parquet --keep ill,p_no,p_yes,reasons,high,id,dose,smokes");
        let written = scratch.ok(&format!("predict {asked}"));
        assert!(copy.lines().map(|line| line.split_once(',').unwrap().1).eq(written.lines()), "{copy}\n{written}");
    }

    fn of_numbers(numbers: impl Iterator<Item = f64>) -> Vec<u8> {
        let batch =
            RecordBatch::try_from_iter([("x", Arc::new(Float64Array::from_iter_values(numbers)) as ArrayRef)]).unwrap();
        let properties = WriterProperties::builder().set_max_row_group_row_count(None).build();
        let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
        writer.write(&batch).unwrap();
        writer.into_inner().unwrap()
    }

    #[test]
    fn a_long_row_group_is_shared_out_in_order() {
        let (scratch, rows) = (scratch(), 0..1_100_000);
        scratch.write("long.parquet", of_numbers(rows.clone().map(|row| f64::from(row % 3))));
        let answers = scratch.ok("predict x.rules long.parquet");
        assert!(answers.lines().skip(1).map(|answer| answer == "true").eq(rows.map(|row| row % 3 > 1)));
    }

    #[test]
    fn a_page_that_claims_two_gigabytes_is_refused() {
        let mut bytes = of_numbers((0..100).map(f64::from));
        assert_eq!(bytes[4..7], [0x15, 4, 0x15], "a dictionary page's kind, and the start of its size");
        bytes[7..19].copy_from_slice(&[0xfe, 0xff, 0xff, 0xff, 0x0f, 0x15, 2, 0x4c, 0x15, 2, 0x15, 0]);
        let error = scratch().write("bomb.parquet", bytes).fails("predict x.rules bomb.parquet");
        assert!(error.contains("over the limit of 256 MiB"), "{error}");
    }
}
