//! IUPAC letters as sets of bases, and biology's numbering of positions.

/// The bases that may stand at one position: a bit each for A, C, G and T, from the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bases(pub u8);

/// The IUPAC letter for each set of bases.
const LETTERS: &[u8; 16] = b"-ACMGRSVTWYHKDBN";

impl Bases {
    /// The letter `N`.
    pub const ANY: Bases = Bases(0b1111);

    /// Each position of a sequence that is missing altogether: any base, and a fifth bit to say so.
    pub const MISSING: Bases = Bases(0b1_1111);

    /// Reads an IUPAC letter in either case. RNA's `U` is `T`.
    pub fn from_letter(letter: u8) -> Option<Bases> {
        let letter = match letter.to_ascii_uppercase() {
            b'U' => b'T',
            other => other,
        };
        (1..16).find(|&set| LETTERS[usize::from(set)] == letter).map(Bases)
    }

    /// The IUPAC letter, in upper case.
    pub fn letter(self) -> char {
        char::from(LETTERS[usize::from(self.0 & Bases::ANY.0)])
    }

    /// The bases in the set, as 0 to 3 for A, C, G and T.
    pub fn members(self) -> impl Iterator<Item = usize> {
        (0..4).filter(move |base| self.0 >> base & 1 == 1)
    }
}

/// The positions of a sequence, both ends included. A range that crosses zero has no position 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Positions {
    /// The position of the first base.
    pub first: i32,
    /// The position of the last base.
    pub last: i32,
}

impl Positions {
    fn skips_zero(self) -> bool {
        self.first < 0 && self.last > 0
    }

    /// How many bases a sequence has.
    pub fn length(self) -> usize {
        self.last.abs_diff(self.first) as usize + usize::from(!self.skips_zero())
    }

    /// How far from the start of the sequence a position is, if the sequence has that position.
    pub fn offset(self, position: i32) -> Option<usize> {
        let exists = (self.first..=self.last).contains(&position) && !(self.skips_zero() && position == 0);
        exists.then(|| position.abs_diff(self.first) as usize - usize::from(self.skips_zero() && position > 0))
    }

    /// The position at an offset from the start.
    pub fn position(self, offset: usize) -> i32 {
        let position = self.first + offset as i32;
        position + i32::from(self.skips_zero() && position >= 0)
    }
}
