//! Checks `if ... then ... else` and `coalesce`.

use super::Checker;
use crate::theory::diagnostic::{DiagnosticCode, Span};
use crate::theory::syntax::ast::{Expression, ExpressionKind};
use crate::theory::{Comparison, Condition, Conjunction, Number};

/// The `if` that ends a sum or a product and has no brackets, if there is one.
fn trailing_if(expression: &Expression) -> Option<&Expression> {
    match &expression.kind {
        ExpressionKind::If { .. } => Some(expression),
        ExpressionKind::Chain { rest, .. } => trailing_if(&rest.last()?.1),
        ExpressionKind::Negative(last) | ExpressionKind::Power { exponent: last, .. } => trailing_if(last),
        _ => None,
    }
}

impl Checker {
    pub(super) fn conditional(
        &mut self,
        branches: &[[Expression; 2]],
        otherwise: &Expression,
        span: Span,
    ) -> Option<Number> {
        if trailing_if(otherwise).is_some() {
            return self.refuse_open_else(span, otherwise);
        }
        let branches = self
            .each(branches, |checker, [condition, number]| checker.condition(condition).zip(checker.number(number)));
        let otherwise = self.number(otherwise);
        Some(Number::If { branches: branches?, otherwise: otherwise? })
    }

    /// In `2 * if c then 1 else 0 + x`, the `else` takes in the `+ x`, which a reader would not expect.
    pub(super) fn require_closed_else(&mut self, operation: &Expression) -> Option<()> {
        match trailing_if(operation) {
            Some(Expression { kind: ExpressionKind::If { otherwise, .. }, span, .. })
                if matches!(otherwise.kind, ExpressionKind::Chain { .. }) =>
            {
                self.refuse_open_else(*span, otherwise)
            }
            _ => Some(()),
        }
    }

    fn refuse_open_else<T>(&mut self, span: Span, otherwise: &Expression) -> Option<T> {
        let error = DiagnosticCode::Syntax
            .at(Span { start: span.start, end: span.start + 2 }, "this `if` needs brackets to show where it ends")
            .with_label(otherwise.span, "all of this would be its `else`")
            .with_help("write it as in `(if c then 1 else 0) + (if d then 2 else 0)`");
        self.fail(error)
    }

    pub(super) fn first_known_number(&mut self, arguments: &[Expression], span: Span) -> Option<Number> {
        self.require_fallback(arguments, span)?;
        Some(Number::Coalesce(self.each(arguments, Checker::number)?))
    }

    pub(super) fn first_known_condition(&mut self, arguments: &[Expression], span: Span) -> Option<Condition> {
        self.require_fallback(arguments, span)?;
        let counts = self.each(arguments, |checker, argument| {
            let member = checker.condition(argument)?;
            Some(checker.theory.add_number(Number::Count(vec![member], None), argument.span))
        })?;
        // A constant would be one that `refine` could move.
        let [left, right] =
            [Number::Coalesce(counts), Number::Count(Vec::new(), None)].map(|it| self.theory.add_number(it, span));
        let comparison =
            self.theory.add_condition(Condition::Compare { left, comparison: Comparison::Greater, right }, span);
        Some(Condition::All(vec![comparison], Conjunction::Coalesce))
    }

    fn require_fallback(&mut self, arguments: &[Expression], span: Span) -> Option<()> {
        if arguments.len() >= 2 {
            return Some(());
        }
        let error = DiagnosticCode::BadCall
            .at(span, "`coalesce` takes two numbers or more, or two conditions or more")
            .with_primary(format!("this gives it {}", arguments.len()));
        self.fail(error.with_help("write it as in `coalesce(late_payments, 0)` or `coalesce(x > 3, false)`"))
    }
}
