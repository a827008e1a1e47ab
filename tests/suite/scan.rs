//! `kbann scan`, against cutting every window out and asking the expert about it. tests/engines has it against a regular
//! expression and bedtools.

use std::io::{Read, Write};

use insta::assert_snapshot;
use kbann::model::Expert;
use kbann::scan::{ScanOptions, ScanSummary, Selection, Strand, scan};
use kbann::table::{ReadOptions, read_table};
use kbann::theory::Theory;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::scratch::Scratch;

const THEORY: &str = r#"input s: dna[-4..6]. output site: {start, "stop here", none} default none.
    let fit = matches(s[-4], "TTGACA").
    site = start if fit >= 5 and s[4] != "G".
    site = "stop here" if s[-2..-1] = "TARn{1,2}TT"."#;
const WINDOW: usize = 10;

/// A record, a start, a strand, a class and a score.
type Line = (String, u64, Strand, String, f32);

fn letters(random: &mut Xoshiro256PlusPlus, alphabet: &str, length: usize) -> String {
    (0..length).map(|_| char::from(alphabet.as_bytes()[random.random_range(0..alphabet.len())])).collect()
}

/// Records that are empty, shorter than a window and longer than a piece, with masks, and one with ambiguous bases.
fn genome(seed: u64) -> Vec<(String, String)> {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut records = Vec::new();
    for (index, parts) in [2, 0, 700, 1, 1, 40].into_iter().enumerate() {
        let alphabets = ["ACGT", "ACGTTA", "acgt", "N", if index == 5 { "ACGTTARY" } else { "ACGT" }];
        let part = |_| {
            let (alphabet, length) = (alphabets[random.random_range(0..5)], random.random_range(1..250));
            letters(random, alphabet, if index == 3 { WINDOW - 1 } else { length })
        };
        records.push((format!("chr{index}"), (0..parts).map(part).collect()));
    }
    records
}

fn fasta(records: &[(String, String)], width: usize, line_end: &str) -> String {
    let lines = records.iter().flat_map(|(name, bases)| {
        let lines = bases.as_bytes().chunks(width).map(|line| String::from_utf8_lossy(line).into_owned());
        std::iter::once(format!(">{name} a > b")).chain(lines)
    });
    Vec::from_iter(lines).join(line_end)
}

fn scanned(expert: &Expert, fasta: impl Read + Send, options: &ScanOptions) -> (Vec<Line>, ScanSummary) {
    let mut lines = Vec::new();
    let summary = scan(expert, fasta, options, |hit| {
        assert_eq!(hit.end - hit.start, WINDOW as u64);
        lines.push((hit.record.to_owned(), hit.start, hit.strand, hit.class.unwrap().to_owned(), hit.score));
        Ok(())
    });
    (lines, summary.unwrap())
}

/// Every window that `keeps` allows and that has an answer, with that answer's probability.
fn every_window(expert: &Expert, records: &[(String, String)], keeps: impl Fn(&str) -> bool) -> Vec<Line> {
    let complement = |letter: char| char::from(b"TGCANYR"["ACGTNRY".find(letter.to_ascii_uppercase()).unwrap()]);
    let (mut places, mut table) = (Vec::new(), "s\n".to_owned());
    for (name, bases) in records {
        for start in (0..(bases.len() + 1).saturating_sub(WINDOW)).filter(|&it| keeps(&bases[it..it + WINDOW])) {
            let window = &bases[start..start + WINDOW];
            table += &format!("{window}\n{}\n", String::from_iter(window.chars().rev().map(complement)));
            places.extend([Strand::Forward, Strand::Reverse].map(|strand| (name, start as u64, strand)));
        }
    }
    let predicted = expert.predict(&read_table(table.as_bytes(), expert.schema(), &ReadOptions::default()).unwrap().0);
    let classes = expert.schema().classes();
    let line = |(row, (name, start, strand)): (usize, (&String, _, _))| {
        let class = usize::from(predicted.answers[row]);
        Some((name.clone(), start, strand, (*classes.get(class)?).to_owned(), predicted.probabilities[[row, class]]))
    };
    places.into_iter().enumerate().filter_map(line).collect()
}

fn hits(mut windows: Vec<Line>) -> Vec<Line> {
    windows.retain(|line| line.3 != "none");
    assert!(windows.len() > 100);
    windows
}

fn theory() -> Expert {
    Theory::parse("t.rules", THEORY).unwrap().into()
}

fn model(recipe: &str) -> Expert {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let row = |row: usize| {
        let (start, class) = [("TTGA", "start"), ("GGTAA", "stop here"), ("", "none")][row % 3];
        format!("{start}{},{class}\n", letters(random, "ACGT", WINDOW - start.len()))
    };
    let scratch = Scratch::new();
    scratch.write("t.rules", THEORY).write("d.csv", format!("s,site\n{}", String::from_iter((0..90).map(row))));
    scratch.ok(&format!("train t.rules d.csv --recipe {recipe} -o m.kbann"));
    Expert::from_bytes(scratch.read("m.kbann").as_bytes()).unwrap()
}

/// Hands over a few bytes at a time, as a pipe may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let most = buffer.len().min(1 + self.0.len() % 13);
        self.0.read(&mut buffer[..most])
    }
}

#[test]
fn a_theory_finds_the_windows_that_it_would_predict_however_the_file_is_laid_out() {
    let (expert, records) = (theory(), genome(0));
    let expected = hits(every_window(&expert, &records, |_| true));
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(fasta(&records, 80, "\n").as_bytes()).unwrap();
    let layouts = [(60, "\n"), (1, "\n"), (7, "\r\n"), (1 << 20, "\r"), (10, " \n\n;a remark\n\u{feff}")];
    let files = layouts.map(|(width, line_end)| fasta(&records, width, line_end).into_bytes());
    for file in files.into_iter().chain([packed.finish().unwrap()]) {
        let (lines, summary) = scanned(&expert, &file[..], &ScanOptions::default());
        assert!(lines == expected && scanned(&expert, Trickle(&file), &ScanOptions::default()).0 == expected);
        assert_eq!((summary.records, summary.hits), (6, expected.len() as u64));
        assert_eq!(summary.bases, records.iter().map(|record| record.1.len() as u64).sum::<u64>());
    }

    let options = ScanOptions { skip_masked: true, strand: Some(Strand::Reverse), ..ScanOptions::default() };
    let mut windows = every_window(&expert, &records, |window| !window.contains(|it: char| it == 'N' || it > 'Z'));
    windows.retain(|line| line.2 == Strand::Reverse);
    assert!(scanned(&expert, fasta(&records, 60, "\n").as_bytes(), &options).0 == hits(windows));
}

#[test]
fn a_model_gives_the_probabilities_that_it_would_predict_and_passes_over_n() {
    let records = genome(2);
    for expert in ["network", "auto"].map(model) {
        let windows = every_window(&expert, &records, |window| !window.contains('N'));
        let (lines, summary) = scanned(&expert, fasta(&records, 60, "\n").as_bytes(), &ScanOptions::default());
        assert_eq!(summary.windows, windows.len() as u64);
        let expected = hits(windows);
        assert_eq!(lines.len(), expected.len());
        for (line, expected) in lines.into_iter().zip(expected) {
            assert!((line.4 - expected.4).abs() < 1e-4 && (line.0, line.1, line.2, line.3, expected.4) == expected);
        }
    }
}

#[test]
fn hits_reduce_to_the_best_that_do_not_overlap_and_to_each_record_s_best() {
    let (records, text) = (genome(3), fasta(&genome(3), 60, "\n"));
    for expert in [theory(), model("network")] {
        let select = |selection| scanned(&expert, text.as_bytes(), &ScanOptions { selection, ..Default::default() });
        let mut ranked = select(Selection::All).0;
        ranked.sort_by(|one, other| other.4.total_cmp(&one.4));
        let (mut kept, mut covered) = (Vec::new(), std::collections::HashSet::new());
        for line in &ranked {
            if [0, WINDOW as u64 - 1].iter().all(|offset| !covered.contains(&(&line.0, line.1 + offset))) {
                covered.extend((0..WINDOW as u64).map(|offset| (&line.0, line.1 + offset)));
                kept.push(line.clone());
            }
        }
        kept.sort_by_key(|line| (line.0.clone(), line.1));
        assert!(kept.len() < ranked.len() && select(Selection::NonOverlapping).0 == kept);

        let (best, summary) = select(Selection::Best);
        assert_eq!(best.len() as u64 + summary.unscanned_records, records.len() as u64);
        for line in &best {
            let first = ranked.iter().find(|hit| hit.0 == line.0);
            assert!(first.map_or(line.3 == "none", |first| first == line));
        }
    }
}

#[test]
fn chance_gives_about_the_hits_of_a_genome_that_is_random() {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(4);
    // Rich in A and T, and with no A after a G, so that equal or independent bases would be far out.
    let records =
        Vec::from_iter((0..1500).map(|it| (it.to_string(), letters(random, "AACGTT", 200).replace("GA", "GC"))));
    for selection in [Selection::All, Selection::NonOverlapping, Selection::Best] {
        let options = ScanOptions { selection, ..ScanOptions::default() };
        let summary = scanned(&theory(), fasta(&records, 60, "\n").as_bytes(), &options).1;
        let chance = summary.chance.unwrap();
        assert!(!chance.is_bound && (chance.hits / summary.hits as f64 - 1.0).abs() < 0.12, "{summary:?}");
    }
}

#[test]
fn the_command_writes_bed_and_names_each_mistake() {
    let scratch = Scratch::new();
    scratch
        .write("t.rules", THEORY)
        .write("g.fa", ">one first\nCCTTGACATCCCC\nNNNNaatgctaggcc\n>two\nTTG\n>\nCCCCCCCCCCCC\n");
    scratch
        .write("protein.fa", ">p53\nMAAD\nPSVE\n")
        .write("plain.txt", "ACGTACGT\n")
        .write("r.fq", "@r\nACGT\n+\nIIII\n");
    scratch.write("ages.rules", "input age: number. output y: bool.");
    scratch.write("both.rules", "input s: dna[1..4]. input age: number. output y: bool.");
    scratch.write("open.rules", "input s: dna[1..4]. output y: {a, b}. y = a if s[1] = \"A\".");
    scratch.ok("compile open.rules -o open.kbann");
    let calls = [
        "t.rules g.fa",
        "t.rules g.fa --best --score fit",
        "t.rules g.fa --class start --format json -o hits.bed",
        "t.rules protein.fa",
        "t.rules plain.txt",
        "t.rules r.fq",
        "ages.rules g.fa",
        "both.rules g.fa",
        "open.kbann g.fa",
        "t.rules g.fa --class end",
        "t.rules g.fa --score misfit",
        "t.rules g.fa --threshold 0.5",
        "t.rules g.fa -o g.fa",
    ];
    let transcript = calls.map(|call| {
        let run = scratch.run(&format!("scan {call}"));
        format!("$ kbann scan {call}\n{}{}exit {}\n", run.stdout, run.stderr, run.code)
    });
    assert_snapshot!(transcript.join("\n"));
    assert_eq!(scratch.read("hits.bed"), "one\t2\t12\tstart\t1\t+\n");
}

#[test]
fn a_bound_on_chance_allows_for_the_many_hits_of_one_site() {
    let theory = Theory::parse("t.rules", r#"input s: dna[1..200]. output y: bool. y if s[1..200] = "CTTAGGCATCA"."#);
    let text = format!(">one\n{}", letters(&mut Xoshiro256PlusPlus::seed_from_u64(5), "ACGT", 2000));
    let summary = scan(&theory.unwrap().into(), text.as_bytes(), &ScanOptions::default(), |_| Ok(())).unwrap();
    let (chance, exact) = (summary.chance.unwrap(), summary.windows as f64 * 190.0 / 4f64.powi(11));
    assert!(chance.is_bound && chance.hits > exact, "{summary:?}");
}

#[test]
fn zeros_of_either_sign_are_equal_scores() {
    let scratch = Scratch::new();
    let rules = r#"input s: dna[1..3]. output hit: bool.
        let a = count(s[1] = "A"). let q = a * (a - 1). hit if s[3] != "T"."#;
    scratch.write("t.rules", rules).write("g.fa", ">g\nCCACCCCCC\n");
    let bed = scratch.ok("scan t.rules g.fa --non-overlapping --score q --strand forward");
    assert_eq!(Vec::from_iter(bed.lines().filter_map(|line| line.split('\t').nth(1))), ["0", "3", "6"]);
}

#[test]
fn the_summary_names_the_first_records_that_have_no_window() {
    let text = String::from_iter((1..=6).map(|it| format!(">r{it}\nACG\n")));
    let summary = scanned(&theory(), text.as_bytes(), &ScanOptions::default()).1;
    assert!(summary.to_string().contains("6 records (r1, r2, r3, r4, r5, ...)."), "{summary}");
}

#[test]
fn both_strands_can_be_named_and_other_formats_are_refused() {
    let scratch = Scratch::new();
    scratch.write("t.rules", THEORY).write("g.fa", ">g\nCCTTGACATCCCC\n").write("e.fa", "").write("g.bz2", "BZh91AY");
    assert_eq!(scratch.ok("scan t.rules g.fa --strand both"), scratch.ok("scan t.rules g.fa"));
    assert!(scratch.fails("scan t.rules g.fa -o hits.parquet").contains("writes only BED"));
    assert!(scratch.fails("scan t.rules e.fa").contains("the file is empty\nhelp: give FASTA"));
    assert!(scratch.fails("scan t.rules g.bz2").contains("this is a bzip2 file\nhelp: unpack it with"));
}
