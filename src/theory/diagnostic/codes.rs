//! The one registry of codes. A code keeps its number and its name for good.
//!
//! Each has a section in docs/diagnostics.md, which is also what `kbann check --explain` prints.

use std::fmt;

macro_rules! codes {
    ($($variant:ident = $id:literal $name:literal,)*) => {
        /// A kind of mistake.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum DiagnosticCode {
            $(#[doc = concat!($id, ", `", $name, "`.")] $variant,)*
        }

        impl DiagnosticCode {
            /// Every code, in the manual's order.
            pub const ALL: &[DiagnosticCode] = &[$(DiagnosticCode::$variant,)*];

            /// Such as `E101`.
            pub fn id(self) -> &'static str {
                match self {
                    $(DiagnosticCode::$variant => $id,)*
                }
            }

            /// Such as `unknown-name`.
            pub fn name(self) -> &'static str {
                match self {
                    $(DiagnosticCode::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    // E0 and W0: the text.
    Syntax = "E001" "syntax",
    MissingFullStop = "E002" "missing-full-stop",
    StrayFullStop = "E003" "stray-full-stop",
    UnclosedQuote = "E004" "unclosed-quote",
    UnbalancedBracket = "E005" "unbalanced-bracket",
    ForeignSpelling = "E006" "foreign-spelling",
    ForeignRule = "E007" "foreign-rule",
    ForeignComment = "E008" "foreign-comment",
    ForeignQuotes = "E009" "foreign-quotes",
    BadNumber = "E010" "bad-number",
    NeedsQuotes = "E011" "needs-quotes",
    PastLimit = "E012" "past-limit",
    SplitNumber = "W001" "split-number",
    UnknownLint = "W002" "unknown-lint",

    // E1: names and types.
    UnknownName = "E101" "unknown-name",
    DeclaredTwice = "E102" "declared-twice",
    OutputCount = "E103" "output-count",
    BadType = "E104" "bad-type",
    UnknownValue = "E105" "unknown-value",
    AmbiguousValue = "E106" "ambiguous-value",
    NotACondition = "E107" "not-a-condition",
    NotANumber = "E108" "not-a-number",
    BadComparison = "E109" "bad-comparison",
    BadCall = "E110" "bad-call",
    BadPosition = "E111" "bad-position",
    BadMotif = "E112" "bad-motif",
    BadConsequent = "E113" "bad-consequent",
    Cycle = "E114" "cycle",
    LooseGuarantee = "E115" "loose-guarantee",
    OutputInRule = "E116" "output-in-rule",
    BadTest = "E117" "bad-test",
    BadGoal = "E118" "bad-goal",
    BadDirection = "E119" "bad-direction",
    AgainstDirection = "E120" "against-direction",
    NotADate = "E121" "not-a-date",

    // W2: the logic.
    NeverHolds = "W201" "never-holds",
    AlwaysHolds = "W202" "always-holds",
    DuplicateRule = "W203" "duplicate-rule",
    SubsumedRule = "W204" "subsumed-rule",
    RedundantCondition = "W205" "redundant-condition",
    Unused = "W206" "unused",
    OverlappingClasses = "W207" "overlapping-classes",
    HiddenClass = "W208" "hidden-class",
    NoAnswer = "W209" "no-answer",
    FloatEquality = "W210" "float-equality",
    AssumedSign = "W211" "assumed-sign",

    // E3 and W3: a theory against data.
    FailedTest = "E301" "failed-test",
    AbsentColumn = "E302" "absent-column",
    IllTypedColumn = "E303" "ill-typed-column",
    UnreadableTable = "E304" "unreadable-table",
    AbsentLabel = "W301" "absent-label",
    UndeclaredColumn = "W302" "undeclared-column",
    NeverFires = "W303" "never-fires",
    Outlier = "W304" "outlier",
    UnansweredRows = "W305" "unanswered-rows",
    LabelLeak = "W306" "label-leak",

    // W31: what `diagnose` finds.
    WrongConstant = "W311" "wrong-constant",
    WrongCondition = "W312" "wrong-condition",
    TooStrict = "W313" "too-strict",
    TooLoose = "W314" "too-loose",
    MissingRule = "W315" "missing-rule",

    // E4: several experts together.
    ExpertClash = "E401" "expert-clash",
}

impl DiagnosticCode {
    /// Whether it is a warning, which a comment can allow.
    pub fn is_lint(self) -> bool {
        self.id().starts_with('W')
    }

    /// Its section of the manual, in Markdown: what it means, an example and the cure.
    pub fn explanation(self) -> Option<&'static str> {
        let mut sections =
            include_str!("../../../docs/diagnostics.md").split("\n## ").flat_map(|part| part.split("\n### "));
        sections.find(|section| section.starts_with(self.id())).map(str::trim_end)
    }

    /// The code with this number or name, in any letter case.
    pub fn find(text: &str) -> Option<DiagnosticCode> {
        let text = text.replace('_', "-");
        DiagnosticCode::ALL
            .iter()
            .copied()
            .find(|code| [code.id(), code.name()].iter().any(|it| it.eq_ignore_ascii_case(&text)))
    }
}

impl fmt::Display for DiagnosticCode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.id())
    }
}
