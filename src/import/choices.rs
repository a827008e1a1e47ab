//! Writes branches, of which the first that holds decides, as the statements that come nearest to them.

use std::collections::HashSet;

use super::expression::Branch;
use super::nulls::Present;
use super::term::Term;
use crate::theory::print::{self, fresh_name};
use crate::theory::schema::{Code, Field, Kind};
use crate::theory::syntax::quoting;

pub struct Choice<'b> {
    /// It may be unknown, and then does not hold.
    pub condition: Term,
    /// None leaves the row without an answer.
    pub class: Option<Code>,
    pub branch: &'b Branch,
}

pub struct ChoiceWriter<'w> {
    pub output: &'w Field,
    /// The inputs whose lack of a value may leave a row without an answer.
    pub assumed: Present,
    pub taken: &'w mut HashSet<String>,
    /// Whether any condition was given a `coalesce`.
    pub has_guards: bool,
}

pub fn comment(text: &str) -> String {
    text.lines().map(|line| format!("# {}\n", line.replace(char::is_control, " "))).collect()
}

impl Choice<'_> {
    fn comments(&self) -> String {
        self.branch.comments.iter().map(|text| comment(text)).collect()
    }

    /// A rule's number says nothing of it.
    fn because(&self) -> String {
        let name = self.branch.name.as_ref().filter(|name| name.contains(char::is_alphabetic));
        let parts =
            Vec::from_iter(name.into_iter().chain(&self.branch.because).map(|it| it.replace(char::is_control, " ")));
        if parts.is_empty() { String::new() } else { format!(" because {}", quoting::string(&parts.join(": "))) }
    }
}

impl ChoiceWriter<'_> {
    /// Only the last choice always holds.
    pub fn write(&mut self, choices: &[Choice]) -> String {
        let is_total = choices.iter().all(|choice| choice.class.is_some());
        match self.output.kind != Kind::Bool && is_total && choices.len() > 1 {
            true => self.decision_list(choices),
            false => self.rules(choices),
        }
    }

    /// Each condition, false where it is unknown unless an earlier one holds there or `may_stop` allows it.
    fn conditions(&mut self, choices: &[Choice], may_stop: impl Fn(usize) -> bool) -> Vec<Term> {
        let mut present = self.assumed.clone();
        let mut guard = |(index, choice): (usize, &Choice)| {
            let (bare, condition) = (choice.condition.clone(), choice.condition.clone().or_false(&present));
            condition.implies_present(false, &mut present);
            self.has_guards |= condition != bare && !may_stop(index);
            if may_stop(index) { bare } else { condition }
        };
        choices.iter().enumerate().map(&mut guard).collect()
    }

    fn class(&self, choice: &Choice) -> String {
        choice.class.map(|class| print::listed(&self.output.kind, class)).unwrap_or_default()
    }

    fn decision_list(&mut self, choices: &[Choice]) -> String {
        let conditions = self.conditions(choices, |_| false);
        let mut text = format!("{}{} =", choices[0].comments(), print::name(&self.output.name));
        for (index, (choice, condition)) in choices.iter().zip(conditions).enumerate() {
            let test = if index + 1 < choices.len() { format!("if {condition} then ") } else { String::new() };
            let lead = if index > 0 { format!("\n{}else", choice.comments()) } else { String::new() };
            text += &format!("{lead} {test}{}{}", self.class(choice), choice.because());
        }
        text + ".\n"
    }

    /// Classes are asked in their declared order, so a rule must exclude each earlier branch that is asked later or never.
    fn rules(&mut self, choices: &[Choice]) -> String {
        let (is_bool, output) = (self.output.kind == Kind::Bool, print::name(&self.output.name));
        let rank = |choice: &Choice| choice.class.filter(|&class| !is_bool || class == 1).unwrap_or(Code::MAX);
        let last_rank = choices.iter().map(rank).filter(|&rank| rank != Code::MAX).max();
        let last = choices.iter().rposition(|choice| rank(choice) != Code::MAX);
        let choices = &choices[..last.map_or(0, |last| last + 1)];
        let has_default = choices.last().is_some_and(|choice| choice.condition == Term::Truth(true));
        let exceptions = choices.iter().take_while(|it| is_bool && !has_default && rank(it) == Code::MAX).count();
        let outranks =
            |earlier: usize, later: usize| earlier >= exceptions && rank(&choices[earlier]) > rank(&choices[later]);
        let is_excluded = |index: usize| (index + 1..choices.len()).any(|later| outranks(index, later));
        // Where the class that is asked last is unknown, the row has no answer either way.
        let may_stop = |index: usize| !is_bool && Some(rank(&choices[index])) == last_rank && !is_excluded(index);

        let (mut text, mut names) = (String::new(), Vec::<Term>::new());
        for (index, (choice, mut condition)) in choices.iter().zip(self.conditions(choices, may_stop)).enumerate() {
            text += &choice.comments();
            if is_excluded(index) && condition.size() > 3 {
                let name = print::name(&fresh_name(&format!("case_{}", index + 1), self.taken));
                text += &format!("{name} if {condition}.\n");
                condition = Term::Named(name.into(), condition.into());
            }
            let earlier = (0..index).filter(|&earlier| outranks(earlier, index));
            let body =
                Term::all(std::iter::once(condition.clone()).chain(earlier.map(|it| names[it].clone().negated())));
            let head = match rank(choice) {
                _ if index < exceptions => Some(format!("not {output}")),
                Code::MAX => None,
                _ if is_bool => Some(output.clone()),
                _ => Some(format!("{output} = {}", self.class(choice))),
            };
            text.extend(head.map(|head| format!("{head} if {body}{}.\n", choice.because())));
            names.push(condition);
        }
        text
    }
}
