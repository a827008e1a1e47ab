//! Slides an expert along both strands of FASTA records, in constant memory and on all cores.
//!
//! `search` scores the windows of one piece of the input, `selection` reduces the hits, and `chance` counts those of
//! random sequence. A window is a row of a table, so an expert answers it just as it does in `predict`.

mod bed;
mod chance;
mod search;
mod selection;

use std::io::{self, Read};

pub use self::chance::Chance;
use self::chance::Composition;
use self::search::{Search, Searched};
use self::selection::Selector;
use crate::model::Expert;
use crate::table::{GenomeReader, Piece, Problem, TableError, pipeline};
use crate::theory::UnknownLet;
use crate::theory::diagnostic::OptionNames;
use crate::theory::schema::UnknownClass;

/// What to look for.
#[derive(Clone, Debug, Default)]
pub struct ScanOptions {
    /// The classes that are hits. If there are none, all but false or the default are.
    pub classes: Vec<String>,
    /// The `let` that scores a window, in place of its probability. Higher is better.
    pub score: Option<String>,
    /// The one strand to read, if not both.
    pub strand: Option<Strand>,
    /// Which of the hits to give.
    pub selection: Selection,
    /// Whether to pass over windows that have a base in lower case.
    pub skip_masked: bool,
}

/// A strand of the double helix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strand {
    /// As the file has it.
    Forward,
    /// Its reverse complement.
    Reverse,
}

/// The strands to read, as a user names them.
#[cfg(feature = "cli")]
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Strands {
    /// Each in turn
    #[value(help = None)]
    Both,
    /// As the file has it
    #[value(alias = "+", help = None)]
    Forward,
    /// Its reverse complement
    #[value(alias = "-", help = None)]
    Reverse,
}

#[cfg(feature = "cli")]
impl Strands {
    /// The value for [`ScanOptions::strand`].
    pub fn only(self) -> Option<Strand> {
        match self {
            Strands::Both => None,
            Strands::Forward => Some(Strand::Forward),
            Strands::Reverse => Some(Strand::Reverse),
        }
    }
}

/// Which windows a scan gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// Every hit.
    #[default]
    All,
    /// The best hit, then the best that does not overlap it on either strand, and so on. Of equals the first wins.
    NonOverlapping,
    /// Each record's best hit, or its best window if it has no hit.
    Best,
}

/// A window, and the expert's answer to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit<'a> {
    /// The first word of the record's title.
    pub record: &'a str,
    /// On the forward strand, counting from 0.
    pub start: u64,
    /// After its last base.
    pub end: u64,
    /// None where [`Selection::Best`] gives a window that has no answer.
    pub class: Option<&'a str>,
    /// The probability of its class, or if it is no hit, of the likeliest class that would be one.
    pub score: f32,
    /// The strand that was scored.
    pub strand: Strand,
}

/// What a scan has seen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScanSummary {
    /// How many records there were.
    pub records: u64,
    /// How many of them have no window, or only windows that were passed over.
    pub unscanned_records: u64,
    /// The names of the first five of those.
    pub unscanned_names: Vec<String>,
    /// The records' lengths, added up.
    pub bases: u64,
    /// A window's length.
    pub window: usize,
    /// The windows that have no `N` and were not masked, counted once for each strand.
    pub windows: u64,
    /// The other windows.
    pub masked_windows: u64,
    /// How the hits were chosen.
    pub selection: Selection,
    /// The hits that were given. Under [`Selection::Best`], the records that have one.
    pub hits: u64,
    /// The clumps that they form, each of which is a hit and the later ones that overlap it.
    pub clumps: u64,
    /// The hits in random sequence. None if there were no windows.
    pub chance: Option<Chance>,
}

/// Why a scan stopped.
#[derive(Debug, thiserror::Error)]
pub enum ScanError {
    /// The expert has no input that is DNA.
    #[error("there is no `dna` input to slide along a sequence")]
    NoSequence,
    /// It has this input besides.
    #[error("a window of a sequence gives no value for the input `{0}`")]
    OtherInput(String),
    /// No class means that nothing is there. It holds a class to suggest.
    #[error("the output has no default, so every window would be a hit")]
    NeedsClass(String),
    /// The options name a class that the output lacks.
    #[error(transparent)]
    UnknownClass(#[from] UnknownClass),
    /// They name a `let` that the theory lacks.
    #[error(transparent)]
    UnknownScore(#[from] UnknownLet),
    /// The input cannot be read.
    #[error(transparent)]
    Read(#[from] TableError),
    /// The caller's function has failed.
    #[error(transparent)]
    Write(#[from] io::Error),
}

impl ScanError {
    /// What to do about it.
    pub fn help_with(&self, names: OptionNames) -> Option<String> {
        match self {
            ScanError::NoSequence => Some("declare the window, as in `input site: dna[1..20].`".into()),
            ScanError::OtherInput(_) => Some("scan with a theory or a model whose one input is the sequence".into()),
            ScanError::NeedsClass(class) => {
                Some(format!("name what to look for, as in {}", names.with_value("class", class)))
            }
            ScanError::Read(error) => match *error.problem {
                Problem::NoHeader => Some("give FASTA: a title line, such as `>seq1`, and then its bases".into()),
                Problem::OtherFormat("a bzip2 file") => Some("unpack it with `bunzip2`, or pack it with gzip".into()),
                _ => error.help_with(names),
            },
            ScanError::UnknownClass(_) | ScanError::UnknownScore(_) | ScanError::Write(_) => None,
        }
    }
}

/// Gives `found` the hits in FASTA, plain or gzip: by record, then by start, with the forward strand first.
///
/// ```
/// use kbann::scan::{ScanOptions, scan};
/// use kbann::theory::Theory;
///
/// let theory = Theory::parse("box.rules", r#"input s: dna[1..6]. output tata: bool. tata if s[1] = "TATAAT"."#)?;
/// let mut bed = Vec::new();
/// scan(&theory.into(), &b">chr1\nGGATT\nATACC\n"[..], &ScanOptions::default(), |hit| hit.write_bed(&mut bed))?;
/// assert_eq!(bed, b"chr1\t2\t8\ttrue\t1\t-\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn scan(
    expert: &Expert,
    fasta: impl Read + Send,
    options: &ScanOptions,
    mut found: impl FnMut(Hit) -> io::Result<()> + Send,
) -> Result<ScanSummary, ScanError> {
    let search = Search::new(expert, options)?;
    let (mut reader, classes) = (GenomeReader::open(Box::new(fasta), search.window)?, expert.schema().classes());
    let mut selector = Selector::new(options.selection, search.window, |record, site| {
        let (class, end) = (classes.get(usize::from(site.class)).copied(), site.start + search.window as u64);
        found(Hit { record, start: site.start, end, class, score: site.score, strand: site.strand })
    });
    let mut composition = Composition::default();
    pipeline::run(
        |piece: &mut Piece| Ok::<_, ScanError>(reader.next(piece)?),
        |piece| {
            crate::interrupt::checkpoint();
            let bases = piece.bases(options.skip_masked)?;
            Ok((Composition::of(&bases), search.piece(piece, bases, options.selection)))
        },
        |(more, stretches): (Composition, Vec<Searched>)| {
            composition.add(&more);
            Ok(stretches.into_iter().try_for_each(|stretch| selector.add(stretch))?)
        },
    )?;
    let (mut summary, record_windows) = selector.finish()?;
    summary.chance = Chance::estimate(&search, &composition, &summary, &record_windows);
    Ok(summary)
}
