//! What each name means, and what an unknown one was meant to be.

use chrono::{Month, Weekday};

use super::Checker;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Edit, Label, MAX_EFFORT, Span};
use crate::theory::schema::{InputId, Kind};
use crate::theory::symbols::Symbol;
use crate::theory::syntax::ast::Name;
use crate::theory::syntax::quoting;
use crate::theory::{FormulaId, PredicateId, SymbolId, SymbolKind};

pub(super) const NO_CLOCK: &str =
    "a theory gives the same answers on every day: add an input, or name a date, as in `let today = 2024-01-31.`";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Input(InputId),
    /// An output that is a category.
    Class,
    Predicate(PredicateId),
    Formula(FormulaId),
    /// By its index in the checker's sets.
    Set(usize),
    /// Its definition has an error, so nothing that is done with it is another.
    Broken,
}

/// One definition's use of another.
#[derive(Clone, Copy)]
pub(super) struct Dependency {
    pub to: usize,
    pub span: Span,
    pub in_fixed_rule: bool,
}

pub(super) struct Definition {
    pub meaning: Meaning,
    pub dependencies: Vec<Dependency>,
    /// The name in its first rule that is not fixed.
    pub loose_rule: Option<Span>,
}

/// The candidate that `word` is most likely a slip for.
pub(super) fn nearest<'a>(
    effort: &mut usize,
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    let tolerance = (word.chars().count() + 1) / 4;
    crate::theory::diagnostic::nearest(effort, word, candidates, |_| tolerance)
}

/// The function that gives a day of the week or a month as a number, and that number.
fn calendar_number(name: &str) -> Option<(&'static str, u32)> {
    let weekday = name.parse().ok().map(|day: Weekday| ("weekday", day.number_from_monday()));
    weekday.or_else(|| name.parse().ok().map(|month: Month| ("month", month.number_from_month())))
}

impl Checker {
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.symbols.names.get_index_of(name)
    }

    pub(super) fn meaning(&self, name: &str) -> Option<Meaning> {
        self.find(name).map(|index| self.definitions[index].meaning)
    }

    /// The name must be new.
    pub(super) fn add_name(&mut self, name: &Name, kind: SymbolKind, meaning: Meaning) -> usize {
        self.symbols.names.insert(name.text.clone(), Symbol { kind, span: name.span, declaration: None });
        self.definitions.push(Definition { meaning, dependencies: Vec::new(), loose_rule: None });
        self.definitions.len() - 1
    }

    /// Notes a use of a name, and gives its meaning. `kind` is the type that would fit here, were it a new input.
    pub(super) fn resolve(&mut self, name: &Name, kind: &str) -> Option<Meaning> {
        let Some(index) = self.find(&name.text) else {
            self.report_unknown(name, kind);
            return None;
        };
        self.symbols.refer(SymbolId::Name(index), name.span, false);
        let meaning = self.definitions[index].meaning;
        if let (Meaning::Predicate(_) | Meaning::Formula(_), Some((from, in_fixed_rule))) = (meaning, self.defining) {
            self.definitions[from].dependencies.push(Dependency { to: index, span: name.span, in_fixed_rule });
        }
        (meaning != Meaning::Broken).then_some(meaning)
    }

    fn report_unknown(&mut self, name: &Name, kind: &str) {
        if let Some(&earlier) = self.unknown.get(&name.text) {
            let diagnostic = &mut self.diagnostics[earlier];
            if let Some(edit) = diagnostic.suggestion.first() {
                diagnostic.suggestion.push(Edit::new(name.span, edit.text.clone()));
            }
            if diagnostic.labels.len() < 4 {
                diagnostic.labels.push(Label { span: name.span, message: "and here".into(), source: None });
            }
            return;
        }
        self.unknown.insert(name.text.clone(), self.diagnostics.len());
        let written = quoting::name(&name.text);
        let error = DiagnosticCode::UnknownName
            .at(name.span, format!("nothing is called `{}`", name.text))
            .with_primary("not an input, a predicate or a `let`");
        let defining = self.defining.map(|(index, _)| index);
        let others = self.symbols.names.keys().enumerate().filter(|(index, _)| Some(*index) != defining);
        let near = nearest(&mut self.effort, &name.text, others.map(|(_, other)| &**other));
        let error = if let Some(truth) = ["true", "false"].into_iter().find(|it| name.text.eq_ignore_ascii_case(it)) {
            error.with_help(format!("write `{truth}`")).with_fix(name.span, truth)
        } else if let Some(owner) = self.owner_of_value(&name.text).filter(|_| kind == "bool") {
            let comparison = format!("{} = {written}", quoting::name(&owner));
            error
                .with_help(format!("it is a value of `{owner}`: write `{comparison}`"))
                .with_suggestion(name.span, comparison)
        } else if let Some(near) = near {
            error.with_help(format!("did you mean `{near}`?")).with_suggestion(name.span, quoting::name(&near))
        } else if ["today", "now", "current_date", "sysdate"].iter().any(|it| name.text.eq_ignore_ascii_case(it)) {
            error.with_help(NO_CLOCK)
        } else if let Some((function, number)) = calendar_number(&name.text).filter(|_| kind != "bool") {
            error.with_help(format!(
                "`{function}` gives a number, so write `{number}`; or if it is a column, declare it"
            ))
        } else {
            let other = match kind {
                "bool" => format!(", or give it a rule: `{written} if ... .`"),
                "number" => format!(", or define it: `let {written} = ... .`"),
                _ => String::new(),
            };
            if kind == "set" {
                return self.report(error.with_help(format!("define it, as in `let {written} = {{a, b}}.`")));
            }
            error.with_help(format!("if it is a column, declare it: `input {written}: {kind}.`{other}"))
        };
        self.report(error);
    }

    fn owner_of_value(&mut self, value: &str) -> Option<String> {
        self.effort += 10 * self.input_declarations.len();
        let mut inputs = (self.effort <= MAX_EFFORT).then(|| self.theory.schema.inputs_by_id())?;
        inputs.find(|&(input, _)| self.spelling(Some(input), value).is_some()).map(|(_, field)| field.name.clone())
    }

    /// What a name is, as a message says it.
    pub(super) fn describe(&self, meaning: Meaning) -> &'static str {
        match meaning {
            Meaning::Input(input) => match self.theory.schema.input(input).kind {
                Kind::Number { .. } => "a number",
                Kind::Bool => "a bool",
                Kind::Category(_) => "a category",
                Kind::Dna(_) => "a sequence",
                Kind::Date { .. } => "a date",
                Kind::Text => "text",
            },
            Meaning::Class => "the output",
            Meaning::Predicate(_) => "a predicate",
            Meaning::Formula(_) => "a number",
            Meaning::Set(_) => "a set",
            Meaning::Broken => "not soundly defined",
        }
    }

    /// Adds the other end of a clash: where a name got its meaning.
    pub(super) fn with_definition(&self, diagnostic: Diagnostic, name: &str) -> Diagnostic {
        let Some((index, _, symbol)) = self.symbols.names.get_full(name) else { return diagnostic };
        let verb = if matches!(symbol.kind, SymbolKind::Input | SymbolKind::Output) { "declared" } else { "defined" };
        diagnostic.with_label(symbol.span, format!("{verb} here as {}", self.describe(self.definitions[index].meaning)))
    }
}
