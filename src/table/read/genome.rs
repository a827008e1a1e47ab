//! Reads FASTA records of any length in pieces of bounded size, which overlap so that every window lies in just one.

use std::io::{BufRead, BufReader, Cursor, Read};
use std::sync::Arc;

use super::convert::letters_to_bases;
use super::data::read_start;
use crate::table::error::{Problem, TableError};
use crate::table::formats::detect::{FileFormat, Gunzip};
use crate::table::formats::fasta;
use crate::table::text::chunks::{CHUNK_BYTES, decode};
use crate::table::text::rows::Stream;
use crate::theory::schema::Bases;

/// With both strands and their answers, a piece of this many bases stays in a core's cache.
const PIECE_BASES: usize = 1 << 16;
const PIECE_RECORDS: usize = 1 << 12;

/// The rest of a longer title is not kept.
const MAX_TITLE_BYTES: usize = 1 << 12;

/// Consecutive stretches of records, end to end.
#[derive(Default)]
pub struct Piece {
    pub letters: Vec<u8>,
    pub stretches: Vec<Stretch>,
}

#[derive(Clone)]
pub struct Stretch {
    /// Counting from 0.
    pub record: usize,
    /// The first word of the record's title.
    pub name: Arc<str>,
    /// Where it starts in the piece, and in its record.
    pub start: usize,
    pub offset: u64,
}

impl Piece {
    /// Each stretch, and where it ends in the piece.
    pub fn with_ends(&self) -> impl Iterator<Item = (&Stretch, usize)> {
        self.stretches.iter().zip(self.stretches.iter().skip(1).map(|next| next.start).chain([self.letters.len()]))
    }

    /// The bits of a [`Bases`] for each letter. A hard mask or an alignment's gap is `N`, and so may a soft mask be.
    pub fn bases(&self, is_lower_case_masked: bool) -> Result<Vec<u8>, TableError> {
        let mut bases = self.letters.clone();
        if !letters_to_bases(&mut bases) {
            for (at, (base, &letter)) in bases.iter_mut().zip(&self.letters).enumerate().filter(|it| *it.1.0 == 0) {
                if !b"Xx-.".contains(&letter) {
                    let stretch = &self.stretches[self.stretches.partition_point(|it| it.start <= at) - 1];
                    let (record, position) =
                        (stretch.name.to_string(), stretch.offset + (at - stretch.start) as u64 + 1);
                    return Err(Problem::NotDna { record, position, letter }.into());
                }
                *base = Bases::ANY.0;
            }
        }
        if is_lower_case_masked {
            let letters = bases.iter_mut().zip(&self.letters);
            letters.for_each(|(base, &letter)| *base = if letter >= b'a' { Bases::ANY.0 } else { *base });
        }
        Ok(bases)
    }
}

pub struct GenomeReader<'a> {
    input: BufReader<Stream<'a>>,
    /// A window's length, less one.
    overlap: usize,
    line: Line,
    title: Vec<u8>,
    records: usize,
    /// The end of the last piece's last stretch, with which the next piece starts.
    carried: Piece,
}

/// What the line that is being read has shown itself to be.
#[derive(Clone, Copy, PartialEq)]
enum Line {
    Blank,
    Title,
    Comment,
    Letters,
}

impl<'a> GenomeReader<'a> {
    pub fn open(mut input: Stream<'a>, window: usize) -> Result<GenomeReader<'a>, TableError> {
        let mut start = read_start(&mut input)?;
        if FileFormat::of(&start) == FileFormat::Gzip {
            input = Box::new(Gunzip::new(Cursor::new(start).chain(input)));
            start = read_start(&mut input)?;
        }
        match FileFormat::of(&start) {
            _ if start.is_empty() => return Err(Problem::NoHeader.into()),
            _ if start.starts_with(b"BZh") => return Err(Problem::OtherFormat("a bzip2 file").into()),
            FileFormat::Fastq => return Err(Problem::OtherFormat("FASTQ").into()),
            FileFormat::Fasta if fasta::starts_untitled(&start) => return Err(Problem::UntitledSequence.into()),
            FileFormat::Fasta => {}
            _ => return Err(Problem::NotFasta.into()),
        }
        let input = BufReader::with_capacity(CHUNK_BYTES, Box::new(decode(Cursor::new(start).chain(input))) as Stream);
        let (title, carried) = Default::default();
        Ok(GenomeReader { input, overlap: window - 1, line: Line::Blank, title, records: 0, carried })
    }

    /// Fills the piece, or returns false at the end of the input.
    pub fn next(&mut self, piece: &mut Piece) -> Result<bool, TableError> {
        piece.letters.clone_from(&self.carried.letters);
        piece.stretches.clone_from(&self.carried.stretches);
        let (before, size) = ((piece.letters.len(), self.records), PIECE_BASES.max(4 * self.overlap) + self.overlap);
        while piece.letters.len() < size && piece.stretches.len() < PIECE_RECORDS && self.read_some(piece, size)? {}
        if let Some(last) = piece.stretches.last() {
            let kept = last.start.max(piece.letters.len().saturating_sub(self.overlap));
            let stretch = Stretch { start: 0, offset: last.offset + (kept - last.start) as u64, ..last.clone() };
            self.carried = Piece { letters: piece.letters[kept..].to_vec(), stretches: vec![stretch] };
        }
        Ok(before != (piece.letters.len(), self.records))
    }

    /// Reads up to the end of a line, or of several lines of letters. False at the end of the input.
    fn read_some(&mut self, piece: &mut Piece, size: usize) -> Result<bool, TableError> {
        let text = self.input.fill_buf()?;
        let text = &text[..text.len().min(size - piece.letters.len())];
        let (is_ended, mut start, mut has_title) = (text.is_empty(), 0, false);
        let (mut ends, first) = (memchr::memchr2_iter(b'\n', b'\r', text), piece.letters.len());
        loop {
            let end = ends.next();
            let mut part = &text[start..end.unwrap_or(text.len())];
            if self.line == Line::Blank {
                part = part.trim_ascii_start();
                (self.line, part) = match part {
                    [] => (Line::Blank, part),
                    [b'>', title @ ..] => (Line::Title, title),
                    // The byte order mark of a file that was joined on.
                    [0xef | 0xbb | 0xbf, ..] => {
                        start = end.unwrap_or(text.len()) - part.len() + 1;
                        break;
                    }
                    [b';' | b'#', ..] => (Line::Comment, part),
                    _ => (if self.records == 0 { Line::Comment } else { Line::Letters }, part),
                };
            }
            match self.line {
                Line::Letters => piece.letters.extend_from_slice(part),
                Line::Title => self.title.extend(part.iter().take(MAX_TITLE_BYTES - self.title.len())),
                Line::Blank | Line::Comment => {}
            }
            start = end.map_or(text.len(), |end| end + 1);
            if end.is_none() && !is_ended {
                break;
            }
            has_title = std::mem::replace(&mut self.line, Line::Blank) == Line::Title;
            if has_title || is_ended {
                break;
            }
        }
        self.input.consume(start);
        if memchr::memchr2(b' ', b'\t', &piece.letters[first..]).is_some() {
            let spaced = piece.letters.split_off(first);
            piece.letters.extend(spaced.into_iter().filter(|letter| !letter.is_ascii_whitespace()));
        }
        if has_title {
            let word = self.title.split(|&byte| byte <= b' ').find(|word| !word.is_empty());
            let name =
                word.map_or_else(|| format!("record_{}", self.records + 1), |it| String::from_utf8_lossy(it).into());
            piece.stretches.push(Stretch {
                record: self.records,
                name: name.into(),
                start: piece.letters.len(),
                offset: 0,
            });
            self.records += 1;
            self.title.clear();
        }
        Ok(!is_ended)
    }
}
