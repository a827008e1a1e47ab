//! Checks rules, `let`s and tests.

use std::collections::HashMap;

use super::Checker;
use super::missing::is_marked;
use super::names::{Meaning, nearest};
use crate::theory::diagnostic::{DiagnosticCode, Span};
use crate::theory::schema::{InputId, Kind};
use crate::theory::syntax::ast::{self, Ast, Expression, Form, Name, StatementKind, ValueToken};
use crate::theory::syntax::limits;
use crate::theory::syntax::quoting;
use crate::theory::{Cell, Head, Rule, RuleId, SymbolId, SymbolKind, Test, print};

impl Checker {
    pub(super) fn statements(&mut self, ast: &Ast) {
        self.theory.statements = ast.statements.iter().map(|statement| statement.span).collect();
        self.refuse_rules_beside_list(ast);
        for statement in &ast.statements {
            if self.find_room(0, statement.span).is_none() {
                return;
            }
            self.defining = None;
            self.in_test = matches!(statement.kind, StatementKind::Test { .. });
            match &statement.kind {
                StatementKind::Rule(rule) => self.rule(rule, statement.span),
                StatementKind::Let { name, definition } => self.formula(name, definition),
                StatementKind::Test { name, given, expectation } => self.test(name, given, expectation, statement.span),
                StatementKind::DecisionList(list) => self.decision_list(list),
                StatementKind::Input { .. }
                | StatementKind::Set { .. }
                | StatementKind::Output { .. }
                | StatementKind::Goal(_)
                | StatementKind::Broken { .. } => {}
            }
        }
    }

    /// Refuses, once, to let the theory's conditions grow past their limit.
    pub(super) fn find_room(&mut self, more: usize, span: Span) -> Option<()> {
        if !self.is_full
            && (self.theory.conditions.len() + self.placed_letters).saturating_add(more) > limits::CONDITIONS
        {
            self.is_full = true;
            let message = format!("a theory has at most {} conditions", limits::CONDITIONS);
            let error = DiagnosticCode::PastLimit.at(span, message).with_primary("the limit is passed here");
            self.report(
                error.with_help("each letter of a motif counts as one at each placement, so write fewer motifs, shorter ones or narrower ranges"),
            );
        }
        (!self.is_full).then_some(())
    }

    fn rule(&mut self, rule: &ast::Clause, span: Span) {
        let head = self.head(rule);
        let because = self.reason(rule.because.as_deref());
        if let Some(index) = self.find(&rule.consequent.text) {
            self.symbols.refer(SymbolId::Name(index), rule.consequent.span, true);
            if !rule.fixed {
                self.definitions[index].loose_rule.get_or_insert(rule.consequent.span);
            }
            self.defining = head.map(|_| (index, rule.fixed));
        }
        let (Some(head), Some(body)) = (head, self.condition(&rule.body)) else { return };
        if let Head::Predicate(predicate) = head {
            let predicate = &mut self.theory.predicates[predicate.index()];
            if predicate.rules.is_empty() {
                predicate.span = rule.consequent.span;
            }
            predicate.rules.push(RuleId(self.theory.rules.len() as u32));
        }
        let consequent = span.before().to(rule.class.as_ref().map_or(rule.consequent.span, |class| class.span));
        self.theory.rules.push(Rule { head, body, fixed: rule.fixed, span, consequent, because });
    }

    pub(super) fn reason(&mut self, because: Option<&ValueToken>) -> Option<String> {
        let ValueToken { text, span, .. } = because?;
        if text.trim().is_empty() {
            let error = DiagnosticCode::Syntax.at(*span, "this reason is empty");
            self.report(error.with_help("write what explanations should call the rule, or remove the `because`"));
        }
        Some(text.clone())
    }

    fn head(&mut self, rule: &ast::Clause) -> Option<Head> {
        let name = &rule.consequent;
        let written = quoting::name(&name.text);
        let error = |span, message: String| DiagnosticCode::BadConsequent.at(span, message);
        let is_output = self.output.is_some() && self.find(&name.text) == self.output;
        let diagnostic = match (self.meaning(&name.text), &rule.class, rule.negation) {
            (Some(Meaning::Broken), ..) => return None,
            (Some(Meaning::Predicate(predicate)), None, None) => return Some(Head::Predicate(predicate)),
            (Some(Meaning::Predicate(_)), None, Some(_)) if is_output && rule.fixed => return Some(Head::Veto),
            (Some(Meaning::Predicate(predicate)), None, Some(_)) => return Some(Head::Exception(predicate)),
            (Some(Meaning::Class), Some(class), None) => return self.code(None, class).map(Head::Class),
            (Some(Meaning::Input(_)), ..) => {
                error(name.span, format!("`{}` is an input, so no rule can conclude it", name.text))
                    .with_primary("its values come from the data")
                    .with_help("give the rule a name of its own, or remove the input")
            }
            (Some(meaning @ (Meaning::Formula(_) | Meaning::Set(_))), ..) => {
                error(name.span, format!("`{}` is {}, so no rule can conclude it", name.text, self.describe(meaning)))
                    .with_help("give the rule a name of its own")
            }
            (Some(Meaning::Class), None, None) => error(
                name.span,
                "this rule does not say which class it is for".into(),
            )
            .with_help(format!("write `{written} = {} if ...`", print::listed(&self.theory.schema.output.kind, 0))),
            (Some(Meaning::Class), _, Some(not)) => error(not, "a class has no exceptions or vetoes".into()).with_help(format!(
                "name the class to choose instead, as in `fixed {written} = ... if ...`, or add `and not` to its rules"
            )),
            (Some(Meaning::Predicate(_)), Some(class), negation) => {
                let error = error(class.span, format!("`{}` is true or false, and has no classes", name.text));
                return self.fail(match class.form {
                    Form::Truth(true) if negation.is_none() => error
                        .with_help(format!("write `{written} if ...`"))
                        .with_fix(name.span.after().to(class.span), ""),
                    Form::Truth(_) => error.with_help(format!(
                        "`{written}` is false wherever none of its rules holds; to override them, write `not {written} if ...`"
                    )),
                    _ => error.with_help(format!(
                        "write `{written} if ...`, or declare the classes in the `output` statement"
                    )),
                });
            }
            (None, None, _) => {
                self.output?;
                let error = error(name.span, format!("`{}` has an exception, but no rule", name.text));
                let error = match nearest(&mut self.effort, &name.text, self.symbols.names.keys().map(|it| &**it)) {
                    Some(near) => error
                        .with_help(format!("did you mean `{near}`?"))
                        .with_suggestion(name.span, quoting::name(&near)),
                    None => error.with_help(format!("say when it is true: `{written} if ... .`")),
                };
                self.add_name(name, SymbolKind::Unknown, Meaning::Broken);
                return self.fail(error);
            }
            (None, ..) => {
                self.output?;
                let output = &self.theory.schema.output;
                let error = error(name.span, format!("`{}` is not the output, so it has no classes", name.text))
                    .with_label(output.span, "the output");
                let error = match nearest(&mut self.effort, &name.text, [&*output.name]) {
                    Some(near) => error
                        .with_help(format!("did you mean `{near}`?"))
                        .with_suggestion(name.span, quoting::name(&near)),
                    None => {
                        let class = rule.class.as_ref().map_or("", |class| &class.text);
                        error.with_help(format!(
                            "name a predicate instead: `{} if ...`",
                            quoting::name(&format!("{}_{class}", name.text))
                        ))
                    }
                };
                self.add_name(name, SymbolKind::Unknown, Meaning::Broken);
                return self.fail(error);
            }
        };
        self.fail(self.with_definition(diagnostic, &name.text))
    }

    fn formula(&mut self, name: &Name, definition: &Expression) {
        let Some(index) = self.find(&name.text) else { return };
        self.defining = Some((index, false));
        let meaning = self.definitions[index].meaning;
        if let (Some(definition), Meaning::Formula(formula)) = (self.number(definition), meaning) {
            self.theory.formulas[formula.index()].definition = definition;
        }
    }

    fn test(&mut self, name: &str, given: &[(Name, ValueToken)], expectation: &Expression, span: Span) {
        let mut seen = HashMap::new();
        let given = self.each(given, |checker, (name, value)| {
            if let Some(first) = seen.insert(&name.text, name.span) {
                let error = DiagnosticCode::BadTest.at(name.span, format!("`{}` is given twice", name.text));
                return checker.fail(error.with_label(first, "first given here").with_help("remove one of them"));
            }
            checker.given(name, value)
        });
        if let (Some(given), Some(expectation)) = (given, self.condition(expectation)) {
            let given = given.into_iter().flatten().collect();
            self.theory.tests.push(Test { name: name.to_owned(), given, expectation, span });
        }
    }

    /// An input's cell in a test, which has none if the value is one that means missing.
    fn given(&mut self, name: &Name, value: &ValueToken) -> Option<Option<(InputId, Cell)>> {
        let kind = match value.form {
            Form::Number(_) => "number",
            Form::Truth(_) => "bool",
            Form::Date(_) => "date",
            Form::Name | Form::String => "{...}",
        };
        let Meaning::Input(input) = self.resolve(name, kind)? else {
            let error = DiagnosticCode::BadTest
                .at(name.span, format!("`{}` is not an input", name.text))
                .with_primary("a test gives values only to inputs")
                .with_help("give the inputs that it depends on, or move it after `expect`");
            return self.fail(self.with_definition(error, &name.text));
        };
        let cell = match (&self.theory.schema.input(input).kind, value.form) {
            _ if is_marked(&self.theory.schema.input(input).missing, value) => return Some(None),
            (Kind::Number { missing }, Form::Number(number)) if missing.contains(&number) => return Some(None),
            (Kind::Number { .. }, _) => Cell::Number(self.literal_number(value)?),
            (Kind::Date { missing, .. }, Form::Date(Some(day))) if missing.contains(&day) => return Some(None),
            (Kind::Date { .. }, _) => Cell::Number(self.literal_date(value)?),
            (Kind::Text, _) => return Some(self.given_text(input, value).map(|text| (input, Cell::Text(text)))),
            (Kind::Bool, _) => Cell::Code(self.truth(value, &name.text)?.into()),
            (Kind::Category(_), _) => Cell::Code(self.given_code(input, value)?),
            (&Kind::Dna(positions), _) => {
                let letters = self.letters(value)?;
                if letters.len() != positions.length() {
                    let message = format!("`{}` has {} positions", name.text, positions.length());
                    let error = DiagnosticCode::BadTest
                        .at(value.span, message)
                        .with_primary(format!("this has {} letters", letters.len()))
                        .with_help("give a letter for every position, with `N` for any base");
                    return self.fail(self.with_definition(error, &name.text));
                }
                Cell::Sequence(letters)
            }
        };
        Some(Some((input, cell)))
    }
}
