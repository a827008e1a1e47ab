//! The checker: resolves names, checks types and builds the IR, reporting every mistake once.
//!
//! A function that gives `None` has reported why, or has met a name whose own statement was already reported.

mod comparisons;
mod conditionals;
mod conditions;
mod dates;
mod decision_list;
mod declarations;
mod definitions;
mod dependencies;
mod directions;
mod goals;
mod missing;
mod motifs;
mod names;
mod numbers;
mod order;
mod sets;
mod statements;
mod texts;
mod values;

use std::collections::{HashMap, HashSet};
use std::fmt;

use super::{Decision, Symbols, Theory};
use crate::theory::diagnostic::{self, Diagnostic, Source, Span};
use crate::theory::schema::{Field, Kind, Schema};
use crate::theory::syntax;
use names::Definition;
use sets::NamedSet;

/// In statements.
const LARGE_TREE: usize = 2000;

/// All that the checker learns of a text, with or without errors in it.
#[derive(Debug)]
pub struct Checked {
    /// The theory, or the text back if it has errors.
    pub theory: Result<Theory, Source>,
    /// In the order of the text.
    pub diagnostics: Vec<Diagnostic>,
    /// Every name and value, and where each is used.
    pub symbols: Symbols,
    pub(crate) ast: syntax::ast::Ast,
}

impl Checked {
    /// Parses and checks a text, without the lints.
    pub fn new(source: Source) -> Checked {
        let (ast, diagnostics) = syntax::parse(&source);
        let mut checker = Checker::new(source, diagnostics);
        checker.declare(&ast);
        checker.constraints(&ast);
        checker.statements(&ast);
        checker.goals(&ast);
        checker.check_dependencies();
        let is_sound = !checker.diagnostics.iter().any(Diagnostic::is_error);
        if is_sound {
            checker.define();
            checker.warn_of_unused_sets();
        }
        let Checker { theory, mut diagnostics, mut symbols, .. } = checker;
        symbols.finish(&theory.source, if is_sound { &[] } else { &ast.statements });
        let mut theory = if is_sound { order::sorted(theory) } else { theory };
        if is_sound {
            let misused = dates::infer(&mut theory);
            diagnostics.extend(if misused.is_empty() { directions::check_rules(&theory) } else { misused });
        }
        diagnostics.sort_by_key(|diagnostic| diagnostic.span().start);
        let theory = if diagnostics.iter().any(Diagnostic::is_error) { Err(theory.source) } else { Ok(theory) };
        Checked { theory, diagnostics, symbols, ast }
    }

    /// The text that was checked.
    pub fn source(&self) -> &Source {
        self.theory.as_ref().map_or_else(|source| source, Theory::source)
    }

    /// Leaves a large tree to be freed on another thread, since that takes a tenth as long as checking.
    pub(crate) fn without_tree(mut self) -> Checked {
        let ast = std::mem::take(&mut self.ast);
        if ast.statements.len() >= LARGE_TREE {
            rayon::spawn(move || drop(ast));
        }
        self
    }

    /// Adds what `lint` finds, if there is a theory to lint, then drops every warning that a comment allows.
    pub fn with_lints(mut self, lint: impl FnOnce(&Theory) -> Vec<Diagnostic>) -> Checked {
        let mut diagnostics = std::mem::take(&mut self.diagnostics);
        diagnostics.extend(self.theory.as_ref().map(lint).unwrap_or_default());
        diagnostics.sort_by_key(|diagnostic| diagnostic.span().start);
        self.diagnostics = syntax::without_allowed(self.source(), diagnostics);
        self
    }
}

/// The theory, unless it has errors, and every diagnostic.
pub fn check(source: Source) -> (Option<Theory>, Vec<Diagnostic>) {
    let checked = Checked::new(source).without_tree();
    (checked.theory.ok(), checked.diagnostics)
}

impl Theory {
    /// Checks a text. `name` is what messages call it.
    pub fn parse(name: impl Into<String>, text: impl Into<String>) -> Result<Theory, Rejected> {
        let Checked { theory, diagnostics, .. } = Checked::new(Source::new(name, text)).without_tree();
        theory.map_err(|source| Rejected { source, diagnostics })
    }
}

/// A text that is not a theory, and why. It displays as its diagnostics.
#[derive(Clone)]
pub struct Rejected {
    /// The text that was checked.
    pub source: Source,
    /// At least one is an error.
    pub diagnostics: Vec<Diagnostic>,
}

impl fmt::Display for Rejected {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(diagnostic::render(&self.source, &self.diagnostics).trim_end())
    }
}

/// As `Display`, so that a program that unwraps the error or returns it from `main` shows the diagnostics.
impl fmt::Debug for Rejected {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "\n{self}")
    }
}

impl std::error::Error for Rejected {}

struct Checker {
    /// Its nodes are in the order of the text, and its definitions unset, until all else is checked.
    theory: Theory,
    diagnostics: Vec<Diagnostic>,
    symbols: Symbols,
    /// For each name in `symbols`.
    definitions: Vec<Definition>,
    sets: Vec<NamedSet>,
    /// The diagnostic of each unknown name, which its later uses join.
    unknown: HashMap<String, usize>,
    /// The work done in looking for near names.
    effort: usize,
    /// Each input's index among the declarations in `symbols`.
    input_declarations: Vec<usize>,
    output_declaration: usize,
    /// The output's index among the names, once it is soundly declared.
    output: Option<usize>,
    /// The name whose definition is being checked, and whether by a fixed rule. A test defines none.
    defining: Option<(usize, bool)>,
    in_test: bool,
    /// Counts towards [`syntax::limits::TOTAL_VALUES`].
    total_values: usize,
    /// Whether [`syntax::limits::CONDITIONS`] has been passed.
    is_full: bool,
    /// The letters of the motifs that move, counted at each placement.
    placed_letters: usize,
}

impl Checker {
    fn new(source: Source, diagnostics: Vec<Diagnostic>) -> Checker {
        let output = Field::new("", Kind::Bool, Span::default());
        let theory = Theory {
            source,
            schema: Schema { inputs: Vec::new(), output }.into(),
            input_names: HashSet::new(),
            conditions: Vec::new(),
            condition_spans: Vec::new(),
            numbers: Vec::new(),
            number_spans: Vec::new(),
            dates: Vec::new(),
            nodes: Vec::new(),
            predicates: Vec::new(),
            formulas: Vec::new(),
            rules: Vec::new(),
            decision: Decision { choices: Vec::new(), default: None, guarantees: Vec::new(), list: Vec::new() },
            tests: Vec::new(),
            goal: Default::default(),
            statements: Vec::new(),
        };
        Checker {
            theory,
            diagnostics,
            symbols: Symbols::default(),
            definitions: Vec::new(),
            sets: Vec::new(),
            unknown: HashMap::new(),
            effort: 0,
            input_declarations: Vec::new(),
            output_declaration: 0,
            output: None,
            defining: None,
            in_test: false,
            total_values: 0,
            is_full: false,
            placed_letters: 0,
        }
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    fn fail<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.report(diagnostic);
        None
    }

    fn excerpt(&self, span: Span) -> String {
        self.theory.source.excerpt(span)
    }

    /// Checks every item, so that a mistake in one hides none in the next.
    fn each<Item, Output>(
        &mut self,
        items: impl IntoIterator<Item = Item>,
        mut check: impl FnMut(&mut Checker, Item) -> Option<Output>,
    ) -> Option<Vec<Output>> {
        let items = items.into_iter();
        let (mut outputs, mut is_sound) = (Vec::with_capacity(items.size_hint().0), true);
        for item in items {
            match check(self, item) {
                Some(item) => outputs.push(item),
                None => is_sound = false,
            }
        }
        is_sound.then_some(outputs)
    }
}
