//! One self-contained HTML page about an expert, for the person who has to sign it off.
//!
//! Each section is a module that words and draws what the rest of the library measures. All markup goes through `maud`,
//! which escapes users' text, and the page's security policy forbids every script and request besides.

mod answers;
mod cards;
mod chart;
mod curves;
mod effects;
mod evidence;
mod findings;
mod graph;
mod groups;
mod headline;
mod layout;
mod logo;
mod mark;
mod markup;
mod routes;
mod rules;
mod subject;
mod verdict;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::subject::Subject;
use crate::evaluate::{GoalError, GoalOptions};
use crate::model::network::Network;
use crate::model::{Expert, Procedure, Recipe, Scorer};
use crate::present::count;
use crate::table::Examples;
use crate::theory::{Goal, Theory};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// An expert and labelled rows to judge it on, with the names that the page calls them by.
///
/// ```
/// use kbann::{model::Expert, report::Report, table, theory::Theory};
///
/// let theory = Theory::parse("adult.rules", "input age: number. output adult: bool. adult if age >= 18.")?;
/// let (examples, _) = table::read_examples(&b"age,adult\n17,no\n40,yes\n"[..], theory.schema(), &Default::default())?;
/// let report = Report { expert: &Expert::from(theory), expert_name: "adult", examples: &examples, data_name: "two" };
/// assert!(report.to_html().contains("2 of 2 rows"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Report<'a> {
    /// The expert to report on.
    pub expert: &'a Expert,
    /// What the page calls it.
    pub expert_name: &'a str,
    /// The rows to score it on.
    pub examples: &'a Examples,
    /// What the page calls them.
    pub data_name: &'a str,
}

/// What else a report may be asked for.
#[derive(Clone, Debug, Default)]
pub struct ReportOptions<'a> {
    /// The goal to judge by, in place of the expert's. It changes no answer.
    pub goal: GoalOptions,
    /// The name of a column, and each row's value there, by which to group the rows.
    pub by: Option<(&'a str, &'a [String])>,
}

/// A theory's rules as an SVG picture that needs no style sheet. Of a large theory it shows those nearest the output.
pub fn rule_graph(theory: &Theory) -> String {
    graph::draw(theory, &|_| None).into_string()
}

/// An expert that the page describes, with the rows as it reads them.
struct Part<'a> {
    name: &'a str,
    expert: &'a Expert,
    examples: Examples,
    /// For its own classes.
    goal: Goal,
}

impl<'a> Part<'a> {
    /// The expert if it is a trained network, or the one that counts most in a blend, with its name.
    fn trained_network(&self) -> Option<(&'a str, &'a Network)> {
        match self.expert.scorer() {
            Scorer::Network(network) => self.expert.training().map(|_| (self.name, &**network)),
            _ if !self.expert.is_blend() => None,
            _ => self.expert.members().iter().find_map(|member| Some((&*member.name, member.expert.network()?))),
        }
    }

    /// This part and every expert inside it, looking only into the mixtures that `opens` accepts.
    fn with_members(self, opens: fn(&Expert) -> bool) -> Vec<Part<'a>> {
        let members = if opens(self.expert) { self.expert.members() } else { &[] };
        let inner: Vec<Part> = members
            .iter()
            .map(|member| Part {
                name: &member.name,
                expert: &member.expert,
                examples: member.projection.examples(&self.examples),
                goal: member.own_goal(&self.goal),
            })
            .flat_map(|part| part.with_members(opens))
            .collect();
        [self].into_iter().chain(inner).collect()
    }
}

impl Report<'_> {
    /// The whole page, which needs no other file.
    pub fn to_html(&self) -> String {
        self.page(self.expert.goal(), None)
    }

    /// The same, by another goal or with groups.
    pub fn to_html_with(&self, options: &ReportOptions) -> Result<String, GoalError> {
        let goal = options.goal.resolve(self.expert, &self.examples.bind_or_empty(self.expert.schema()))?;
        Ok(self.page(&goal, options.by))
    }

    fn page(&self, goal: &Goal, by: Option<(&str, &[String])>) -> String {
        let Report { expert, expert_name, examples, data_name } = *self;
        let examples = &*examples.bind_or_empty(expert.schema());
        let whole = || Part { name: expert_name, expert, examples: examples.clone(), goal: goal.clone() };
        // A blend's members are all made of one theory, so its rules are reviewed once.
        let (everything, parts) = (whole().with_members(|_| true), whole().with_members(|it| !it.is_blend()));
        let (subject, reviews) = rayon::join(|| Subject::new(expert, examples, goal), || rules::Reviews::new(&parts));
        let sections = [
            ("answers", "Right and wrong answers", Some(answers::section(expert.schema(), &subject.card))),
            ("curves", "At every threshold", curves::section(&subject)),
            ("groups", "By group", by.map(|(column, names)| groups::section(&subject, column, names))),
            ("experts", "Who answers where", routes::section(expert, examples, &subject.card)),
            ("effects", "What it has learnt", effects::section(expert)),
            ("rules", "The rules", reviews.rules_section()),
            ("findings", "What the data blames", reviews.findings_section()),
            ("sequence", "What it looks for in the sequence", logo::section(&parts)),
        ];
        let sections: Vec<(&str, &str, Markup)> =
            sections.into_iter().filter_map(|(id, title, body)| Some((id, title, body?))).collect();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "Report on " (expert_name) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    header {
                        h1 { "Report on " bdi { (expert_name) } }
                        p {
                            (describe(expert)) " that answers " code { (expert.schema().output.name) } ", judged on "
                            (count(examples.rows(), "row")) " of " bdi { (data_name) } "."
                        }
                        nav aria-label="Sections" {
                            @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } }
                        }
                    }
                    main {
                        (verdict::section(&subject, &everything, &reviews))
                        @for (id, title, body) in &sections { section id=(id) { h2 { (title) } (body) } }
                    }
                    footer {
                        div.signature { span { "Reviewed by" } span { "Date" } span { "Decision" } }
                        p { "Made by kbann " (env!("CARGO_PKG_VERSION")) "." }
                    }
                }
            }
        };
        page.into_string()
    }
}

fn describe(expert: &Expert) -> String {
    let rules = count(expert.theory().rules().len(), "rule");
    let Some(training) = expert.training() else {
        return match expert.scorer() {
            Scorer::Rules(_) => format!("A theory of {rules}"),
            Scorer::Network(_) => format!("An untrained network of {rules}"),
            Scorer::Column(_) | Scorer::Mixture(_) => "Another system".into(),
        };
    };
    let rows = count(training.rows, "row");
    match training.procedure {
        Procedure::Train(Recipe::Plain) => format!("A network, trained on {rows} without the rules,"),
        Procedure::Train(_) => format!("A model, trained from {rules} and {rows},"),
        Procedure::Integrate(_) => {
            format!("A mixture of {}, fitted to {rows},", count(expert.members().len(), "expert"))
        }
    }
}
