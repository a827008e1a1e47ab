//! Two-valued gates over the atoms that describe a row. Each distinct gate stands once.

use std::ops::{Index, Not};

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

use crate::analysis::numbers::{Constraint, TermId, TermKind, Terms};
use crate::theory::Range;
use crate::theory::schema::Placement;

/// A gate, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal(u32);

impl Literal {
    pub const TRUE: Literal = Literal(0);
    pub const FALSE: Literal = Literal(1);

    pub fn gate(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_positive(self) -> bool {
        self.0.is_multiple_of(2)
    }

    /// This literal if `keep`, or else its negation.
    pub fn when(self, keep: bool) -> Literal {
        Literal(self.0 ^ u32::from(!keep))
    }

    /// The four atoms of a position, given that this is the one for `base`.
    pub fn bases_beside(self, base: u8) -> [Literal; 4] {
        [0, 1, 2, 3].map(|other| Literal((self.gate() as u32 - u32::from(base) + other) * 2))
    }
}

impl Not for Literal {
    type Output = Literal;

    fn not(self) -> Literal {
        self.when(false)
    }
}

/// A member of a quorum, and its weight.
pub type WeightedLiteral = (Literal, u32);

/// A missing input still has a value as far as the other atoms go; conditions ask first whether it is missing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LogicGate {
    /// The weights of the members that hold add up to `needed` or more, out of `total`.
    Quorum {
        needed: u64,
        total: u64,
        members: SmallVec<[WeightedLiteral; 3]>,
    },
    Missing(usize),
    /// The letter at this offset in a sequence may stand for this base.
    MayBe {
        input: usize,
        offset: u32,
        base: u8,
    },
    /// A text has a part, which is folded, in this place.
    Text {
        input: usize,
        placement: Placement,
        part: Box<str>,
    },
    /// A term is less than the number with these bits.
    Below(TermId, u64),
    Less(TermId, TermId),
    Overflows(TermId),
    /// Something of which nothing is known.
    Free(usize),
}

/// The rows that a question is about. Each scope holds those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowScope {
    /// Ordinary rows in which nothing is missing or ambiguous.
    Complete,
    /// Rows on which no arithmetic meets a number beyond [`ORDINARY`](crate::analysis::numbers::ORDINARY).
    Ordinary,
    Every,
}

impl RowScope {
    /// The plainest rows come first, since they make the most telling witnesses.
    pub const ALL: [RowScope; 3] = [RowScope::Complete, RowScope::Ordinary, RowScope::Every];

    /// Whether an atom is false on all the rows.
    pub fn excludes(self, gate: &LogicGate) -> bool {
        matches!(
            (gate, self),
            (LogicGate::Missing(_), RowScope::Complete)
                | (LogicGate::Overflows(_), RowScope::Complete | RowScope::Ordinary)
        )
    }
}

pub struct Circuit {
    pub terms: Terms,
    gates: IndexSet<LogicGate, RandomState>,
    /// The members of each [`TermKind::Count`].
    counts: IndexSet<Vec<Literal>, RandomState>,
    /// The members of all the weighted quorums that were asked for, which a shared count can make very many.
    pub(super) weighed: usize,
    /// Where a gate's members are sorted.
    scratch: Vec<WeightedLiteral>,
}

impl Index<Literal> for Circuit {
    type Output = LogicGate;

    fn index(&self, literal: Literal) -> &LogicGate {
        &self.gates[literal.gate()]
    }
}

impl Circuit {
    pub fn new() -> Circuit {
        let mut circuit = Circuit {
            terms: Terms::default(),
            gates: IndexSet::default(),
            counts: IndexSet::default(),
            weighed: 0,
            scratch: Vec::new(),
        };
        circuit.gate(LogicGate::Quorum { needed: 0, total: 0, members: SmallVec::new() });
        circuit
    }

    pub fn size(&self) -> usize {
        self.gates.len()
    }

    pub(super) fn gate(&mut self, gate: LogicGate) -> Literal {
        Literal(self.gates.insert_full(gate).0 as u32 * 2)
    }

    pub fn free(&mut self) -> Literal {
        self.gate(LogicGate::Free(self.size()))
    }

    /// For each base, whether a position may be it. The four gates are always neighbours.
    pub(super) fn position(&mut self, input: usize, offset: u32) -> [Literal; 4] {
        [0, 1, 2, 3].map(|base| self.gate(LogicGate::MayBe { input, offset, base }))
    }

    pub fn all(&mut self, members: impl IntoIterator<Item = Literal>) -> Literal {
        let (given, mut members) = (members.into_iter(), std::mem::take(&mut self.scratch));
        members.clear();
        members.extend(given.filter(|&member| member != Literal::TRUE).map(|member| (member, 1)));
        members.sort_unstable();
        members.dedup();
        let all = match members[..] {
            [(only, _)] | [(only @ Literal::FALSE, _), ..] => only,
            _ if members.windows(2).any(|pair| pair[0].0 == !pair[1].0) => Literal::FALSE,
            _ => {
                let total = members.len() as u64;
                self.gate(LogicGate::Quorum { needed: total, total, members: SmallVec::from_slice(&members) })
            }
        };
        self.scratch = members;
        all
    }

    pub fn any(&mut self, members: impl IntoIterator<Item = Literal>) -> Literal {
        !self.all(members.into_iter().map(Not::not))
    }

    /// Whether the weights of the members that hold, which may be negative, add up to `needed` or more.
    pub(super) fn quorum(&mut self, mut needed: i64, weighted: Vec<(Literal, i64)>) -> Literal {
        self.weighed += weighted.len();
        let mut members = Vec::new();
        for (member, weight) in weighted {
            needed -= weight.min(0);
            match member.when(weight > 0) {
                Literal::TRUE => needed -= weight.abs(),
                Literal::FALSE => {}
                member => members.push((member, weight.unsigned_abs() as u32)),
            }
        }
        members.sort_unstable();
        let total: i64 = members.iter().map(|member| i64::from(member.1)).sum();
        let least = members.iter().map(|member| i64::from(member.1)).min().unwrap_or(0);
        match needed {
            ..=0 => Literal::TRUE,
            _ if needed > total => Literal::FALSE,
            _ if needed <= least => self.any(members.iter().map(|member| member.0)),
            _ if needed > total - least => self.all(members.iter().map(|member| member.0)),
            _ => self.gate(LogicGate::Quorum { needed: needed as u64, total: total as u64, members: members.into() }),
        }
    }

    /// The number of these literals that hold.
    pub(super) fn count(&mut self, mut members: Vec<Literal>) -> TermId {
        members.sort_unstable();
        let range = Range { low: 0.0, high: members.len() as f64 };
        self.terms.leaf(TermKind::Count(self.counts.insert_full(members).0), range)
    }

    /// The members of a term that is a count.
    pub(super) fn counted(&self, term: TermId) -> Option<&[Literal]> {
        if let TermKind::Count(index) = self.terms[term] { Some(&self.counts[index]) } else { None }
    }

    /// What a literal says about numbers.
    pub(super) fn constraint(&self, literal: Literal) -> Option<Constraint> {
        match (&self[literal], literal.is_positive()) {
            (&LogicGate::Below(term, limit), below) => {
                Some(Constraint::Within(term, Range::side_of(f64::from_bits(limit), below)))
            }
            (&LogicGate::Less(lesser, greater), true) => Some(Constraint::Order { lesser, strict: true, greater }),
            (&LogicGate::Less(greater, lesser), false) => Some(Constraint::Order { lesser, strict: false, greater }),
            (&LogicGate::Overflows(term), true) => Some(Constraint::Overflows(term)),
            _ => None,
        }
    }

    /// Whether a literal speaks of a computed number, or of two numbers: such constraints can conflict in hidden ways.
    pub(super) fn is_relation(&self, literal: Literal) -> bool {
        match self.constraint(literal) {
            Some(Constraint::Within(term, _)) => !matches!(self.terms[term], TermKind::Input(_)),
            other => other.is_some(),
        }
    }
}
