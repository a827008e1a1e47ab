//! Checks the `goal` statements, and gathers them into the theory's goal.

use std::collections::HashMap;

use super::Checker;
use crate::theory::diagnostic::{DiagnosticCode, nearest};
use crate::theory::goal::GoalKind;
use crate::theory::schema::{Code, Kind};
use crate::theory::syntax::ast::{Ast, GoalStatement, Name, StatementKind, ValueToken};
use crate::theory::syntax::quoting;
use crate::theory::{ClassShare, Goal};

impl Checker {
    pub(super) fn goals(&mut self, ast: &Ast) {
        let mut seen = HashMap::new();
        for statement in &ast.statements {
            let StatementKind::Goal(written) = &statement.kind else { continue };
            let (kind, class) = (self.goal_kind(&written.kind), self.goal_class(&written.class));
            let amount = kind.and_then(|kind| self.goal_amount(kind, written));
            let (Some(kind), Some(class)) = (kind, class) else { continue };
            let span = written.kind.span.to(written.class.span);
            let first = *seen.entry((kind, class)).or_insert(span);
            if first != span {
                let message = format!("the {} of `{}` is given twice", kind.word(), written.class.text);
                let error = DiagnosticCode::BadGoal.at(span, message).with_primary("given again");
                self.report(error.with_label(first, "first given here").with_help("remove one of them"));
            } else if let Some(amount) = amount {
                let goal = &mut self.theory.goal;
                match kind {
                    GoalKind::Cost => {
                        goal.costs.resize(self.theory.schema.class_count(), 1.0);
                        goal.costs[usize::from(class)] = amount;
                    }
                    GoalKind::Recall => goal.min_recall.push(ClassShare { class, share: amount }),
                    GoalKind::Rate => goal.max_rate.push(ClassShare { class, share: amount }),
                }
            }
        }
        // The order of statements never matters.
        self.theory.goal.min_recall.sort_by_key(|bound| bound.class);
        self.theory.goal.max_rate.sort_by_key(|bound| bound.class);
    }

    fn goal_kind(&mut self, name: &Name) -> Option<GoalKind> {
        if let Some(kind) = GoalKind::ALL.into_iter().find(|kind| kind.word() == name.text) {
            return Some(kind);
        }
        let meant = match &*name.text.to_lowercase() {
            "sensitivity" | "min_recall" => Some("recall".to_owned()),
            "weight" | "class_weight" => Some("cost".to_owned()),
            "max_rate" => Some("rate".to_owned()),
            word => nearest(&mut self.effort, word, GoalKind::ALL.map(GoalKind::word), |word| word.len() / 3),
        };
        let error = DiagnosticCode::BadGoal
            .at(name.span, format!("`{}` is not a kind of goal", name.text))
            .with_primary("`cost`, `recall` or `rate` belongs here");
        self.fail(match meant {
            Some(word) => error.with_help(format!("did you mean `{word}`?")).with_suggestion(name.span, word),
            None if name.text.eq_ignore_ascii_case("specificity") => {
                error.with_help("specificity is the recall of the other class, as in `goal recall false >= 0.9.`")
            }
            None => error.with_help(
                "write it as in `goal cost sick = 8.`, `goal recall sick >= 0.98.` or `goal rate sick <= 0.10.`",
            ),
        })
    }

    fn goal_class(&mut self, class: &ValueToken) -> Option<Code> {
        self.output?;
        let output = &self.theory.schema.output;
        if output.kind != Kind::Bool {
            return self.code(None, class);
        }
        let name = output.name.clone();
        if class.text != name {
            return self.truth(class, &name).map(Code::from);
        }
        let error = DiagnosticCode::UnknownValue
            .at(class.span, format!("`{name}` is the output, and a goal names one of its classes"))
            .with_primary("`true` or `false` belongs here")
            .with_help(format!("write `true`, for the rows where `{name}` holds"));
        self.fail(error.with_suggestion(class.span, "true"))
    }

    fn goal_amount(&mut self, kind: GoalKind, written: &GoalStatement) -> Option<f64> {
        let (word, symbol) = (kind.word(), kind.comparison().symbol());
        if written.comparison != kind.comparison() {
            let meaning = match kind {
                GoalKind::Cost => "it says what missing a row of the class costs",
                GoalKind::Recall => "it gives the least share of the class's rows to catch",
                GoalKind::Rate => "it gives the greatest share of all rows that may get this answer",
            };
            let error = DiagnosticCode::BadGoal
                .at(written.operator, format!("a {word} goal takes `{symbol}`"))
                .with_help(format!("write `{symbol}`: {meaning}"));
            self.report(error.with_suggestion(written.operator, symbol));
        }
        let (amount, span) = (self.literal_number(&written.amount)?, written.amount.span);
        let error = |range| DiagnosticCode::BadGoal.at(span, format!("a {word} {range}")).with_primary("out of range");
        let error = match kind {
            GoalKind::Cost if Goal::COSTS.contains(&amount) => return Some(amount),
            GoalKind::Cost => error("lies between 1e-6 and 1e6")
                .with_help("write how many other errors are as bad as missing one row of this class, such as `8`"),
            _ if amount > 0.0 && amount <= 1.0 => return Some(amount),
            _ => {
                let error = error("is a share, above 0 and at most 1");
                match format!("{amount}e-2").parse().map(quoting::number) {
                    Ok(share) if amount > 1.0 && amount <= 100.0 => {
                        error.with_help(format!("write `{share}` for {amount}%")).with_suggestion(span, share)
                    }
                    _ => error.with_help("write it as in `0.95` for 95%, or remove the goal"),
                }
            }
        };
        self.fail(error)
    }
}
