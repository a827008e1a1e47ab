//! A hit as a line of BED6.

use std::io::{self, Write};

use super::{Hit, Strand};

impl Strand {
    /// `+` or `-`.
    pub fn symbol(self) -> &'static str {
        if self == Strand::Forward { "+" } else { "-" }
    }
}

impl Hit<'_> {
    /// Writes its line, with the class as the name. Blanks in that become `_`, since many programs part columns at any.
    pub fn write_bed(&self, output: &mut impl Write) -> io::Result<()> {
        let (mut start, mut end, mut score) = (itoa::Buffer::new(), itoa::Buffer::new(), ryu::Buffer::new());
        let score = if self.score.is_finite() { score.format(self.score) } else { "." };
        let is_blank = |character: char| character.is_whitespace() || character.is_control();
        let name = self.class.unwrap_or(".");
        let joined = name.contains(is_blank).then(|| name.replace(is_blank, "_"));
        let (name, score) = (joined.as_deref().unwrap_or(name), score.strip_suffix(".0").unwrap_or(score));
        for field in [self.record, start.format(self.start), end.format(self.end), name, score] {
            output.write_all(field.as_bytes())?;
            output.write_all(b"\t")?;
        }
        output.write_all(self.strand.symbol().as_bytes())?;
        output.write_all(b"\n")
    }
}
