//! `kbann scan`: an expert's hits along FASTA records, as BED.

use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::failure::FLAGS;
use super::files::{self, Destination};
use super::predict::{GZIP_LEVEL, ThresholdFlag};
use super::terminal::{self, Format, FormatFlag};
use super::{Failure, Outcome};
use crate::cli::output::Content;
use crate::scan::{self, ScanError, ScanOptions, Selection, Strands};

/// Slide a theory or a model along DNA, and write its hits as BED
#[derive(clap::Args)]
pub struct Scan {
    /// A `.rules` file or a model file, whose one input is a `dna` window
    expert: PathBuf,
    /// Records of any length, plain or gzip
    fasta: PathBuf,
    /// The BED file to write, in gzip if its name ends in `.gz`
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    threshold: ThresholdFlag,
    /// Of hits that overlap, on either strand, keep the best
    #[arg(long)]
    non_overlapping: bool,
    /// Give each record's best window, whether or not it is a hit
    #[arg(long, conflicts_with = "non_overlapping")]
    best: bool,
    /// The classes that are hits [default: all but false or the default]
    #[arg(long, value_name = "CLASSES", value_delimiter = ',', allow_hyphen_values = true)]
    class: Vec<String>,
    /// Score windows by this `let`, in place of the probability; higher is better
    #[arg(long, value_name = "NAME")]
    score: Option<String>,
    /// The strands to read
    #[arg(long, value_enum, default_value = "both")]
    strand: Strands,
    /// Pass over windows that have a soft-masked base, one in lower case
    #[arg(long)]
    skip_masked: bool,
    #[command(flatten)]
    format: FormatFlag,
}

impl Scan {
    pub fn run(self) -> Outcome {
        let extension = self.output.extension().unwrap_or_default().to_ascii_lowercase();
        if ["parquet", "pq", "xlsx", "xls", "json"].iter().any(|&other| extension == other) {
            let refusal = Failure::in_file(&self.output, "`scan` writes only BED");
            return Err(refusal.with_help(Some("end the name in `.bed` or `.bed.gz`")));
        }
        let destination = Destination::new(&self.output, Content::Table, &[&self.expert, &self.fasta])?;
        if destination.is_standard_output() && self.format.format == Format::Json {
            return Err(Failure::WrongCall("`--format json` prints the summary, so the hits need `-o FILE`".into()));
        }
        let expert = self.threshold.apply(files::read_expert(&self.expert)?)?;
        let selection = match (self.best, self.non_overlapping) {
            (true, _) => Selection::Best,
            (_, true) => Selection::NonOverlapping,
            _ => Selection::All,
        };
        let Scan { class: classes, score, strand, skip_masked, .. } = self;
        let options = ScanOptions { classes, score, strand: strand.only(), selection, skip_masked };
        let (input, size) = (files::open(&self.fasta)?, self.fasta.metadata().map_or(0, |file| file.len()));
        let write_bed = |output: &mut (dyn Write + Send)| {
            let mut output = BufWriter::with_capacity(1 << 16, output);
            let summary = terminal::with_progress("scanning", |progress| {
                let input =
                    Counted { input, read: 0, tell: |read| progress(read as f64 / size.max(read).max(1) as f64) };
                scan::scan(&expert, input, &options, |hit| hit.write_bed(&mut output))
            })?;
            Ok::<_, ScanError>(output.flush().map(|()| summary)?)
        };
        let summary = destination.fill(|output| {
            let written = if extension == "gz" {
                let mut packed = GzEncoder::new(output, Compression::new(GZIP_LEVEL));
                write_bed(&mut packed).and_then(|summary| Ok(packed.finish()?.flush().map(|()| summary)?))
            } else {
                write_bed(output)
            };
            written.map_err(|error| match error {
                ScanError::Write(error) => destination.failure(error),
                ScanError::Read(_) => Failure::in_file(&self.fasta, &error).with_help(error.help_with(FLAGS)),
                _ => Failure::in_file(&self.expert, &error).with_help(error.help_with(FLAGS)),
            })
        })?;
        if destination.is_standard_output() {
            summary.to_string().lines().for_each(terminal::note);
        }
        self.format.print_beside(&destination, &summary)
    }
}

/// Tells how many bytes have been read.
struct Counted<R, F> {
    input: R,
    read: u64,
    tell: F,
}

impl<R: Read, F: Fn(u64)> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.read += count as u64;
        (self.tell)(self.read);
        Ok(count)
    }
}
