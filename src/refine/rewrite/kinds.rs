//! The kinds of edit, by the names that JSON and the options use.

use std::str::FromStr;

macro_rules! change_kinds {
    ($($variant:ident $name:literal $meaning:literal,)*) => {
        /// What an edit does to a theory.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ChangeKind {
            $(#[doc = $meaning] $variant,)*
        }

        impl ChangeKind {
            const ALL: &[ChangeKind] = &[$(ChangeKind::$variant,)*];

            /// Its name in JSON.
            pub fn name(self) -> &'static str {
                match self { $(ChangeKind::$variant => $name,)* }
            }
        }
    };
}

change_kinds! {
    Constant "constant" "Another value for a constant, or another cut-off on an ordered category.",
    Slope "slope" "A threshold that now leans on a second column.",
    Comparison "comparison" "Another operator, or a `not` put in or taken out.",
    Values "values" "Other values of a category.",
    Motif "motif" "Other letters, gaps or starts in a motif that moves.",
    Loosened "loosened" "A conjunction that now needs only some of its members.",
    Tightened "tightened" "A disjunction that now needs several of its members.",
    DroppedAlternative "dropped-alternative" "One member fewer in a disjunction.",
    DroppedAntecedent "dropped-antecedent" "One member fewer in a conjunction, or one letter fewer in a motif.",
    DroppedRule "dropped-rule" "A rule that is commented out.",
    AddedAntecedent "added-antecedent" "A new antecedent or exception in a rule.",
    AddedAlternative "added-alternative" "A new `or` in a rule.",
    AddedMember "added-member" "A new member of a count.",
    AddedRule "added-rule" "A new rule, or a new exception as a statement of its own.",
    AddedDefault "added-default" "A default class, for a theory that had none.",
    Rewritten "rewritten" "Edits of several kinds to one statement.",
}

/// Reads the name of a kind that a single edit can have. The error lists them.
impl FromStr for ChangeKind {
    type Err = String;

    fn from_str(name: &str) -> Result<ChangeKind, String> {
        let single = || ChangeKind::ALL.iter().copied().filter(|&kind| kind != ChangeKind::Rewritten);
        single().find(|kind| kind.name() == name.trim()).ok_or_else(|| {
            let names = Vec::from_iter(single().map(|kind| format!("`{}`", kind.name())));
            format!("`{name}` is no kind of edit; give one of {}", names.join(", "))
        })
    }
}
