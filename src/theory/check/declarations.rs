//! Gives every name its meaning before any is used, since the order of statements never matters.

use std::sync::Arc;

use indexmap::IndexMap;

use super::Checker;
use super::missing::{is_date, is_numeric};
use super::names::Meaning;
use crate::theory::diagnostic::{DiagnosticCode, Span};
use crate::theory::schema::{self, Category, Field, InputId, Kind, Positions};
use crate::theory::symbols::Declaration;
use crate::theory::syntax::ast::{Ast, Form, Name, StatementKind, TypeKind, TypeName, ValueToken};
use crate::theory::syntax::{limits, quoting};
use crate::theory::{ConditionId, Formula, FormulaId, NumberId, Predicate, PredicateId, SymbolId, SymbolKind};

impl Checker {
    pub(super) fn declare(&mut self, ast: &Ast) {
        let mut first_output = None;
        for statement in &ast.statements {
            match &statement.kind {
                StatementKind::Input { names, kind, .. } => self.declare_inputs(names, kind),
                StatementKind::Output { name, kind, default } => match first_output {
                    Some(first) => self.refuse_second_output(name, first),
                    None => {
                        first_output = Some(name.span);
                        self.declare_output(name, kind, default.as_ref());
                    }
                },
                StatementKind::Let { name, .. } => {
                    let id = FormulaId(self.theory.formulas.len() as u32);
                    if self.declare_name(name, SymbolKind::Formula, Meaning::Formula(id), None).is_some() {
                        let (name, span) = (name.text.clone(), name.span);
                        self.theory.formulas.push(Formula { name, span, definition: NumberId(0), fixed: false });
                    }
                }
                StatementKind::Set { name, members } => self.declare_set(name, members),
                _ => {}
            }
        }
        let mut may_have_output = first_output.is_some();
        for statement in &ast.statements {
            if let StatementKind::Rule(rule) = &statement.kind
                && self.find(&rule.consequent.text).is_none()
                && rule.negation.is_none()
                && rule.class.as_ref().is_none_or(|class| matches!(class.form, Form::Truth(_)))
            {
                let meaning = self.add_predicate(&rule.consequent);
                self.add_name(&rule.consequent, SymbolKind::Predicate, meaning);
            }
        }
        for statement in &ast.statements {
            if let StatementKind::Broken { defines, may_be_output } = &statement.kind {
                may_have_output |= may_be_output;
                for name in defines {
                    if self.find(&name.text).is_none() {
                        self.add_name(name, SymbolKind::Unknown, Meaning::Broken);
                    }
                }
            }
        }
        if !may_have_output {
            self.report_no_output(ast);
        }
    }

    fn report_no_output(&mut self, ast: &Ast) {
        let first_rule = ast.statements.iter().find_map(|statement| match &statement.kind {
            StatementKind::Rule(rule) => Some(rule),
            _ => None,
        });
        let name = first_rule.map_or("answer".to_owned(), |rule| quoting::name(&rule.consequent.text));
        let help = match first_rule.and_then(|rule| rule.class.as_ref()) {
            Some(class) => format!(
                "name the label column and its classes: `output {name}: {{{}, ...}}.`",
                quoting::value(&class.text)
            ),
            None => format!("name the label column, as in `output {name}: bool.` or `output {name}: {{low, high}}.`"),
        };
        let span = first_rule.map(|rule| rule.consequent.span).or(ast.statements.first().map(|first| first.span));
        let error = DiagnosticCode::OutputCount.at(span.unwrap_or_default(), "the theory has no output");
        self.report(error.with_primary("nothing says what the theory answers").with_help(help));
    }

    fn refuse_second_output(&mut self, name: &Name, first: Span) {
        self.report(
            DiagnosticCode::OutputCount
                .at(name.span, "a theory has only one output")
                .with_primary("a second output")
                .with_label(first, "the first")
                .with_help("remove one `output` statement, or give each output a theory of its own"),
        );
        let index = self.find(&name.text).unwrap_or_else(|| self.add_name(name, SymbolKind::Output, Meaning::Broken));
        self.symbols.refer(SymbolId::Name(index), name.span, true);
    }

    pub(super) fn declare_name(
        &mut self,
        name: &Name,
        kind: SymbolKind,
        meaning: Meaning,
        declaration: Option<usize>,
    ) -> Option<usize> {
        let earlier = self.find(&name.text);
        let index = earlier.unwrap_or_else(|| self.add_name(name, kind, meaning));
        self.symbols.refer(SymbolId::Name(index), name.span, true);
        let symbol = &mut self.symbols.names[index];
        symbol.declaration = declaration.or(symbol.declaration);
        if earlier.is_none() {
            return Some(index);
        }
        // Its uses may be of either declaration.
        self.definitions[index].meaning = Meaning::Broken;
        let kinds = [kind, symbol.kind];
        let help = if kinds.contains(&SymbolKind::Input) && kinds.contains(&SymbolKind::Output) {
            "the label column cannot also be an input: remove it from the `input` statement"
        } else {
            "remove or rename one of them"
        };
        let error = DiagnosticCode::DeclaredTwice
            .at(name.span, format!("`{}` is declared twice", name.text))
            .with_primary("declared again")
            .with_label(symbol.span, "first declared here");
        self.fail(error.with_help(help))
    }

    fn add_predicate(&mut self, name: &Name) -> Meaning {
        let (name, span) = (name.text.clone(), name.span);
        self.theory.predicates.push(Predicate {
            name,
            span,
            rules: Vec::new(),
            definition: ConditionId(0),
            any_rule: ConditionId(0),
            any_exception: None,
            fixed: false,
        });
        Meaning::Predicate(PredicateId(self.theory.predicates.len() as u32 - 1))
    }

    fn declare_inputs(&mut self, names: &[Name], written: &TypeName) {
        let declaration = self.declare_type(written);
        let declared = self.kind(written).filter(|kind| {
            let listed = match kind {
                Kind::Number { missing } | Kind::Date { missing, .. } => missing.len(),
                Kind::Text => 0,
                Kind::Dna(positions) => 4 * positions.length(),
                Kind::Bool | Kind::Category(_) => self.symbols.declarations[declaration].spellings.len(),
            };
            self.spend_values(listed.max(written.missing.len()) * names.len(), written.span).is_some()
        });
        let declared = declared.and_then(|kind| Some((self.marks(written, &kind)?, kind)));
        for name in names {
            let id = InputId(self.theory.schema.inputs.len() as u32);
            let meaning = if declared.is_some() { Meaning::Input(id) } else { Meaning::Broken };
            if let (Some(_), Some((missing, kind))) =
                (self.declare_name(name, SymbolKind::Input, meaning, Some(declaration)), &declared)
            {
                let field = Field { missing: missing.clone(), ..Field::new(&name.text, kind.clone(), name.span) };
                Arc::make_mut(&mut self.theory.schema).inputs.push(field);
                self.theory.input_names.insert(name.text.clone());
                self.input_declarations.push(declaration);
            }
        }
    }

    fn declare_output(&mut self, name: &Name, written: &TypeName, default: Option<&ValueToken>) {
        self.output_declaration = self.declare_type(written);
        let declared = self.output_kind(name, written);
        let meaning = match declared {
            Some(Kind::Bool) => self.add_predicate(name),
            Some(_) => Meaning::Class,
            None => Meaning::Broken,
        };
        let index = self.declare_name(name, SymbolKind::Output, meaning, Some(self.output_declaration));
        let (Some(_), Some(kind)) = (index, declared) else { return };
        let missing = self.marks(written, &kind).unwrap_or_default();
        Arc::make_mut(&mut self.theory.schema).output = Field { missing, ..Field::new(&name.text, kind, name.span) };
        self.output = index;
        self.theory.decision.default = match (meaning, default) {
            (Meaning::Class, Some(default)) => self.code(None, default),
            (Meaning::Class, None) => None,
            (_, Some(default)) if default.form != Form::Truth(false) => self.fail(
                DiagnosticCode::BadType
                    .at(default.span, "a bool output takes no default")
                    .with_primary("it is false wherever no rule holds")
                    .with_help(format!(
                        "write `output {}: bool.`, and rules for when it is true",
                        quoting::name(&name.text)
                    )),
            ),
            _ => Some(0),
        };
    }

    fn output_kind(&mut self, name: &Name, written: &TypeName) -> Option<Kind> {
        let example = format!("list the classes, as in `output {}: {{low, high}}.`", quoting::name(&name.text));
        let (span, message, help) = match &written.kind {
            TypeKind::Number | TypeKind::Dna { .. } | TypeKind::Date(_) | TypeKind::Text => {
                (written.span, "an output is a bool or a list of classes", example)
            }
            TypeKind::Category { open: Some(dots), .. } => {
                (*dots, "an output cannot be open", "list every class, and remove the `..`".to_owned())
            }
            TypeKind::Category { values, .. } if values.len() < 2 => {
                (written.span, "an output needs two classes or more", example)
            }
            TypeKind::Bool | TypeKind::Category { .. } => return self.kind(written),
        };
        self.fail(DiagnosticCode::BadType.at(span, message).with_help(help))
    }

    fn kind(&mut self, written: &TypeName) -> Option<Kind> {
        Some(match &written.kind {
            TypeKind::Bool => Kind::Bool,
            TypeKind::Text => Kind::Text,
            &TypeKind::Date(order) => {
                Kind::Date { order, missing: self.each(written.missing.iter().filter(is_date), Checker::literal_date)? }
            }
            TypeKind::Number => {
                Kind::Number { missing: self.each(written.missing.iter().filter(is_numeric), Checker::literal_number)? }
            }
            TypeKind::Dna { first, last } => Kind::Dna(self.positions(first, last, written.span)?),
            TypeKind::Category { open: Some(dots), ordered: true, .. } => {
                let error = DiagnosticCode::BadType
                    .at(*dots, "an ordered category cannot be open")
                    .with_primary("other values would have no place in the order");
                return self.fail(error.with_help("list every value, and remove the `..`"));
            }
            TypeKind::Category { values, .. } if values.len() > limits::CATEGORY_VALUES => {
                let message = format!("a category has at most {} values", limits::CATEGORY_VALUES);
                let error = DiagnosticCode::PastLimit
                    .at(written.span, message)
                    .with_primary(format!("this has {}", values.len()));
                return self.fail(error.with_help("list the values that matter, and end with `..` for the rest"));
            }
            TypeKind::Category { values, open, ordered } => {
                let is_quoted =
                    |it: &&ValueToken| !matches!(it.form, Form::Number(_)) && quoting::is_shortest_number(&it.text);
                let value = |spellings: &Vec<ValueToken>| schema::Value {
                    name: spellings[0].text.clone(),
                    spellings: spellings[1..].iter().map(|spelling| spelling.text.clone()).collect(),
                    quoted: spellings.iter().filter(is_quoted).map(|spelling| spelling.text.clone()).collect(),
                };
                Kind::Category(Category {
                    values: values.iter().map(value).collect(),
                    open: open.is_some(),
                    ordered: *ordered,
                })
            }
        })
    }

    /// Adds a type's values to the symbols, even if the type has an error, and gives its index there.
    fn declare_type(&mut self, written: &TypeName) -> usize {
        let values = match &written.kind {
            TypeKind::Category { values, .. } if values.len() <= limits::CATEGORY_VALUES => &values[..],
            _ => &[],
        };
        let (declaration, mut spellings) = (self.symbols.declarations.len(), IndexMap::default());
        for (code, value) in (0..).zip(values).flat_map(|(code, all)| all.iter().map(move |value| (code, value))) {
            let (index, earlier) = spellings.insert_full(value.text.clone(), (code, value.span));
            self.symbols.refer(SymbolId::Value(declaration, index), value.span, true);
            if let Some((_, first)) = earlier {
                let is_number = matches!(value.form, Form::Number(_));
                let help = match is_number && self.excerpt(first) != self.excerpt(value.span) {
                    true => "they are the same number: remove one, or put codes between quotes to keep their digits",
                    false => "remove one of them",
                };
                self.report(
                    DiagnosticCode::DeclaredTwice
                        .at(value.span, format!("the value `{}` is listed twice", value.text))
                        .with_primary("listed again")
                        .with_label(first, "first listed here")
                        .with_help(help),
                );
            }
        }
        self.symbols.declarations.push(Declaration { span: written.span, spellings });
        declaration
    }

    fn positions(&mut self, first: &ValueToken, last: &ValueToken, span: Span) -> Option<Positions> {
        let positions = Positions { first: self.whole_number(first)?, last: self.whole_number(last)? };
        if positions.first > positions.last {
            let error = DiagnosticCode::BadType.at(span, "the sequence ends before it starts");
            return self.fail(error.with_help(format!("write `dna[{}..{}]`", last.text, first.text)));
        }
        if positions.length() > limits::SEQUENCE_LENGTH {
            let message = format!("a sequence has at most {} positions", limits::SEQUENCE_LENGTH);
            let error =
                DiagnosticCode::PastLimit.at(span, message).with_primary(format!("this has {}", positions.length()));
            return self.fail(error.with_help("cut the column down to the window that the rules read"));
        }
        Some(positions)
    }

    /// Counts values that the IR must hold, and refuses the first that pass the limit.
    pub(super) fn spend_values(&mut self, count: usize, span: Span) -> Option<()> {
        let was_within = self.total_values <= limits::TOTAL_VALUES;
        self.total_values += count;
        if was_within && self.total_values > limits::TOTAL_VALUES {
            let message = format!("a theory's inputs and comparisons cover at most {} values", limits::TOTAL_VALUES);
            let error = DiagnosticCode::PastLimit.at(span, message).with_primary("the limit is passed here");
            self.report(
                error.with_help("declare fewer values or shorter sequences, or declare the columns as numbers"),
            );
        }
        (self.total_values <= limits::TOTAL_VALUES).then_some(())
    }
}
