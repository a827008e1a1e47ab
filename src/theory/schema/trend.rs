//! The ways in which one quantity can follow another.

/// How something moves as an input rises. It may stay level anywhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Trend {
    /// It does not move.
    #[default]
    Flat,
    /// It never falls.
    Rising,
    /// It never rises.
    Falling,
    /// It may do either.
    Mixed,
}

impl Trend {
    /// The trend of its negative.
    pub fn opposite(self) -> Trend {
        self.times(-1.0)
    }

    /// The trend of a multiple of it.
    pub fn times(self, factor: f64) -> Trend {
        match self {
            _ if factor == 0.0 => Trend::Flat,
            Trend::Rising if factor < 0.0 => Trend::Falling,
            Trend::Falling if factor < 0.0 => Trend::Rising,
            _ => self,
        }
    }

    /// The trend of a sum.
    pub fn join(self, other: Trend) -> Trend {
        match (self, other) {
            (Trend::Flat, only) | (only, Trend::Flat) => only,
            _ if self == other => self,
            _ => Trend::Mixed,
        }
    }

    /// Whether something with the other trend keeps to this one.
    pub fn allows(self, other: Trend) -> bool {
        self.join(other) == self
    }
}
