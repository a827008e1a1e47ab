//! The sizes past which a theory is refused. Below them nothing overflows the stack or exhausts memory.

/// Bytes in a theory.
pub const FILE_BYTES: usize = 64 << 20;

/// Words, numbers, symbols and comments in a theory.
pub const TOKENS: usize = 2_500_000;

/// Conditions in a theory, with each letter of a motif as one at each of its placements.
pub const CONDITIONS: usize = 2_500_000;

/// Conditions and numbers in a theory that is diagnosed, refined or exported to ONNX, which take far more memory for each.
pub const NODES: usize = 500_000;

/// Brackets and prefix operators that are open at once.
pub const NESTING: usize = 100;

/// Words, numbers and symbols in one statement.
pub const STATEMENT_TOKENS: usize = 1_000_000;

/// Values of one category.
pub const CATEGORY_VALUES: usize = 65_000;

/// Category values in a whole theory, counted once for each input that has them and each comparison that spans them.
/// A position of a sequence counts as four.
pub const TOTAL_VALUES: usize = 10_000_000;

/// Positions of one sequence.
pub const SEQUENCE_LENGTH: usize = 100_000;

/// Mistakes in the text, after which the rest is not read.
pub const MISTAKES: usize = 10_000;
