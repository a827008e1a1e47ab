//! Tells a file's format from its first bytes, and unpacks gzip.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

use super::fasta;
use crate::table::error::Problem;
use crate::table::options::ReadOptions;

/// How many of a file's first bytes tell its format.
pub const START_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    Delimited,
    Fasta,
    Fastq,
    Gzip,
    Parquet,
    Xlsx,
    /// The container of Excel's old format, and of any workbook that has a password.
    Compound,
    Json,
}

impl FileFormat {
    pub fn of(start: &[u8]) -> FileFormat {
        match start {
            [0x1f, 0x8b, ..] => FileFormat::Gzip,
            // PAR1 is also a gene, but a name is not followed by a control character.
            [b'P', b'A', b'R', b'1', next, ..] if next.is_ascii_control() && !next.is_ascii_whitespace() => {
                FileFormat::Parquet
            }
            [b'P', b'K', 3, 4, ..] => FileFormat::Xlsx,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => FileFormat::Compound,
            _ if starts_json(start) => FileFormat::Json,
            _ if fasta::starts(start) => FileFormat::Fasta,
            _ if fasta::starts_fastq(start) => FileFormat::Fastq,
            _ => FileFormat::Delimited,
        }
    }

    /// Refuses an option that would have no effect on this format.
    pub fn check_options(self, options: &ReadOptions) -> Result<(), Problem> {
        let format = match self {
            FileFormat::Xlsx => "a workbook",
            FileFormat::Delimited | FileFormat::Parquet | FileFormat::Fasta if options.sheet.is_some() => {
                return Err(Problem::NoSheets);
            }
            FileFormat::Parquet => "Parquet",
            FileFormat::Fasta if options.columns.is_some() => {
                return Err(Problem::UselessOption { format: "FASTA", option: "names of columns" });
            }
            FileFormat::Fasta => "FASTA",
            _ => return Ok(()),
        };
        options.separator.map_or(Ok(()), |_| Err(Problem::UselessOption { format, option: "a separator" }))
    }
}

fn starts_json(start: &[u8]) -> bool {
    let marks: Vec<u8> = start.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(3).collect();
    matches!(marks[..], [b'{', b'"', _] | [b'[', b'{', b'"'])
}

pub struct Gunzip<R>(MultiGzDecoder<R>);

impl<R: Read> Gunzip<R> {
    pub fn new(packed: R) -> Gunzip<R> {
        Gunzip(MultiGzDecoder::new(packed))
    }
}

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => io::Error::other(Problem::damaged("gzip", error)),
        })
    }
}
