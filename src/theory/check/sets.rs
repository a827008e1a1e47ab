//! Named sets. One has no type of its own: its values are checked against whatever is looked for in it.

use super::Checker;
use super::names::Meaning;
use crate::theory::diagnostic::{DiagnosticCode, Span};
use crate::theory::schema::Kind;
use crate::theory::syntax::ast::{Expression, ExpressionKind, Name, ValueToken};
use crate::theory::syntax::quoting;
use crate::theory::{ConditionId, SymbolKind};

pub(super) struct NamedSet {
    name: Name,
    members: Vec<ValueToken>,
    is_used: bool,
}

impl Checker {
    pub(super) fn declare_set(&mut self, name: &Name, members: &[ValueToken]) {
        if self.declare_name(name, SymbolKind::Set, Meaning::Set(self.sets.len()), None).is_some() {
            self.sets.push(NamedSet { name: name.clone(), members: members.to_vec(), is_used: false });
        }
    }

    /// The members of a set that is used at `span`.
    pub(super) fn set_members(&mut self, name: &Name, span: Span) -> Option<Vec<ValueToken>> {
        let Meaning::Set(set) = self.resolve(name, "set")? else {
            let error = DiagnosticCode::BadComparison
                .at(name.span, format!("`{}` is not a set", name.text))
                .with_help(format!("list the values between braces, or write `= {}`", quoting::name(&name.text)));
            return self.fail(self.with_definition(error, &name.text));
        };
        self.sets[set].is_used = true;
        let members = self.sets[set].members.clone();
        self.find_room(members.len(), span)?;
        self.spend_values(members.len(), span)?;
        Some(members)
    }

    pub(super) fn named_membership(&mut self, subject: &Expression, name: &Name, span: Span) -> Option<ConditionId> {
        if let (ExpressionKind::Literal(part), Some(Meaning::Input(input))) = (&subject.kind, self.meaning(&name.text))
            && self.theory.schema.input(input).kind == Kind::Text
        {
            let is_negated = self.theory.source.slice(subject.span.after().to(name.span.before())).contains("not");
            let not = if is_negated { "not " } else { "" };
            let ours = format!("{not}contains({}, {})", quoting::name(&name.text), quoting::string(&part.text));
            let error = DiagnosticCode::BadComparison.at(span, format!("`{}` is text, not a set", name.text));
            return self.fail(error.with_help(format!("write `{ours}`")));
        }
        let (members, earlier) = (self.set_members(name, span)?, self.diagnostics.len());
        let condition = self.membership(subject, &members, span);
        let list = members[0].span.to(members[members.len() - 1].span);
        for index in (earlier..self.diagnostics.len()).filter(|_| condition.is_none()) {
            if list.encloses(self.diagnostics[index].span()) {
                self.diagnostics[index] = self.diagnostics[index].clone().with_label(span, "the set is used here");
                // Its other uses would repeat the error.
                let symbol = self.find(&name.text)?;
                self.definitions[symbol].meaning = Meaning::Broken;
            }
        }
        condition
    }

    pub(super) fn warn_of_unused_sets(&mut self) {
        let unused = self.sets.iter().filter(|set| !set.is_used).map(|NamedSet { name, .. }| {
            DiagnosticCode::Unused
                .at(name.span, format!("`{}` is never used", name.text))
                .with_primary(format!("this has no bearing on `{}`", self.theory.schema.output.name))
                .with_help("use it after `in`, or remove it")
        });
        self.diagnostics.extend(unused);
    }
}
