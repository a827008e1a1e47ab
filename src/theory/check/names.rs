//! What each name means, where it is defined and used, and what an unknown one was meant to be.

use foldhash::HashMap;

use super::Checker;
use crate::diagnostic::MOST_EFFORT;
use crate::diagnostic::{Code, Diagnostic, Edit, Label, Span};
use crate::schema::{InputId, Kind};
use crate::syntax::ast::Name;
use crate::syntax::quoting;
use crate::theory::{FormulaId, PredicateId};

/// A name, and every place where it stands.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub role: Role,
    /// The name in its declaration, then in each rule for it.
    pub definitions: Vec<Span>,
    pub uses: Vec<Span>,
    /// Where an input's or the output's values are declared, by code.
    pub values: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    Output,
    Predicate,
    Formula,
    /// Defined only by a statement that does not parse.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Input(InputId),
    /// An output that is a category.
    Class,
    Predicate(PredicateId),
    Formula(FormulaId),
    /// Its definition has an error, so nothing that is done with it is another.
    Broken,
}

/// One definition's use of another.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub to: usize,
    pub span: Span,
    pub in_fixed_rule: bool,
}

pub(super) struct Entry {
    pub symbol: Symbol,
    pub meaning: Meaning,
    pub links: Vec<Link>,
    /// The name in its first rule that is not fixed.
    pub loose_rule: Option<Span>,
}

#[derive(Default)]
pub(super) struct Names {
    pub entries: Vec<Entry>,
    by_name: HashMap<String, usize>,
    /// The diagnostic of each unknown name, which its later uses join.
    unknown: HashMap<String, usize>,
    /// The work done in looking for near names.
    effort: usize,
}

impl Names {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub fn meaning(&self, name: &str) -> Option<Meaning> {
        self.find(name).map(|index| self.entries[index].meaning)
    }

    pub fn add(&mut self, name: &Name, role: Role, meaning: Meaning) -> usize {
        let symbol = Symbol {
            name: name.text.clone(),
            role,
            definitions: vec![name.span],
            uses: Vec::new(),
            values: Vec::new(),
        };
        self.by_name.insert(name.text.clone(), self.entries.len());
        self.entries.push(Entry { symbol, meaning, links: Vec::new(), loose_rule: None });
        self.entries.len() - 1
    }

    pub fn into_symbols(self) -> Vec<Symbol> {
        self.entries.into_iter().map(|entry| entry.symbol).collect()
    }

    /// The candidate that `word` is most likely a slip for.
    pub fn nearest<'a>(&mut self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
        nearest(&mut self.effort, word, candidates)
    }
}

fn nearest<'a>(effort: &mut usize, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let tolerance = (word.chars().count() + 1) / 4;
    crate::diagnostic::nearest(effort, word, candidates, |_| tolerance)
}

impl Checker {
    /// Notes a use of a name, and gives its meaning. `kind` is the type that would fit here, were it a new input.
    pub(super) fn resolve(&mut self, name: &Name, kind: &str) -> Option<Meaning> {
        let Some(index) = self.names.find(&name.text) else {
            self.report_unknown(name, kind);
            return None;
        };
        let entry = &mut self.names.entries[index];
        entry.symbol.uses.push(name.span);
        let meaning = entry.meaning;
        if let (Meaning::Predicate(_) | Meaning::Formula(_), Some((from, in_fixed_rule))) = (meaning, self.defining) {
            self.names.entries[from].links.push(Link { to: index, span: name.span, in_fixed_rule });
        }
        (meaning != Meaning::Broken).then_some(meaning)
    }

    fn report_unknown(&mut self, name: &Name, kind: &str) {
        if let Some(&earlier) = self.names.unknown.get(&name.text) {
            let diagnostic = &mut self.diagnostics[earlier];
            if let Some(edit) = diagnostic.suggestion.first() {
                diagnostic.suggestion.push(Edit::new(name.span, edit.text.clone()));
            }
            if diagnostic.labels.len() < 4 {
                diagnostic.labels.push(Label { span: name.span, message: "and here".into(), source: None });
            }
            return;
        }
        self.names.unknown.insert(name.text.clone(), self.diagnostics.len());
        let written = quoting::name(&name.text);
        let error = Diagnostic::error(Code::UnknownName, name.span, format!("nothing is called `{}`", name.text))
            .with_primary("not an input, a predicate or a `let`");
        let defining = self.defining.map(|(index, _)| index);
        let Names { entries, effort, .. } = &mut self.names;
        let others = entries.iter().enumerate().filter(|(index, _)| Some(*index) != defining);
        let near = nearest(effort, &name.text, others.map(|(_, entry)| &*entry.symbol.name));
        let error = if let Some(truth) = ["true", "false"].into_iter().find(|it| name.text.eq_ignore_ascii_case(it)) {
            error.with_help(format!("write `{truth}`")).with_fix(name.span, truth)
        } else if let Some(owner) = self.owner_of_value(&name.text).filter(|_| kind == "bool") {
            let comparison = format!("{} = {written}", quoting::name(&owner));
            error
                .with_help(format!("it is a value of `{owner}`: write `{comparison}`"))
                .with_suggestion(name.span, comparison)
        } else if let Some(near) = near {
            error.with_help(format!("did you mean `{near}`?")).with_suggestion(name.span, quoting::name(&near))
        } else {
            let other = match kind {
                "bool" => format!(", or give it a rule: `{written} if ... .`"),
                "number" => format!(", or define it: `let {written} = ... .`"),
                _ => String::new(),
            };
            error.with_help(format!("if it is a column, declare it: `input {written}: {kind}.`{other}"))
        };
        self.report(error);
    }

    fn owner_of_value(&mut self, value: &str) -> Option<String> {
        self.names.effort += 10 * self.input_codes.len();
        let codes = (self.names.effort <= MOST_EFFORT).then_some(&self.input_codes)?;
        let owner = codes.iter().position(|codes| codes.contains_key(value))?;
        Some(self.theory.schema.inputs[owner].name.clone())
    }

    /// What a name is, as a message says it.
    pub(super) fn describe(&self, meaning: Meaning) -> &'static str {
        match meaning {
            Meaning::Input(input) => match self.theory.schema.input(input).kind {
                Kind::Number { .. } => "a number",
                Kind::Bool => "a bool",
                Kind::Category(_) => "a category",
                Kind::Dna(_) => "a sequence",
            },
            Meaning::Class => "the output",
            Meaning::Predicate(_) => "a predicate",
            Meaning::Formula(_) => "a number",
            Meaning::Broken => "not soundly defined",
        }
    }

    /// Adds the other end of a clash: where a name got its meaning.
    pub(super) fn with_definition(&self, diagnostic: Diagnostic, name: &str) -> Diagnostic {
        let Some(entry) = self.names.find(name).map(|index| &self.names.entries[index]) else { return diagnostic };
        let verb = if matches!(entry.symbol.role, Role::Input | Role::Output) { "declared" } else { "defined" };
        diagnostic.with_label(entry.symbol.definitions[0], format!("{verb} here as {}", self.describe(entry.meaning)))
    }
}
