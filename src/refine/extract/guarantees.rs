//! Adds the vetoes and fixed rules of a mixture's other members to the rules that imitate it.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexSet;

use crate::analysis::{Guarantee, unknown_where_decided};
use crate::model::Guarantor;
use crate::refine::rewrite::wrapped;
use crate::theory::schema::{Code, Field, InputId, Kind, Schema};
use crate::theory::{Head, Node, Rejected, Restated, Rule, Theory, print};

/// Those of `guarantors` that have guarantees, less any that repeats `first` or an earlier one.
pub(super) fn other_guarantors(first: &Guarantor, guarantors: &[Guarantor]) -> Vec<Guarantor> {
    let wording = |guarantor @ Guarantor { theory, projection, .. }: &Guarantor| {
        let used = theory.nodes_under(guarantor.conditions().map(Node::Condition));
        let inputs = BTreeSet::from_iter(used.iter().flat_map(|&node| theory.inputs_read(node))).into_iter();
        let inputs = inputs.map(|input| (projection.source(input).0, print::kind(&theory.schema().input(input).kind)));
        let classes = (0..theory.schema().class_count()).map(|class| projection.own_class(class));
        (Vec::from_iter(inputs), Vec::from_iter(classes), theory.print_statements(&used, |_| Vec::new()))
    };
    let mut seen = HashSet::from([wording(first)]);
    let is_new = |other: &&Guarantor| other.conditions().next().is_some() && seen.insert(wording(other));
    guarantors.iter().filter(is_new).cloned().collect()
}

/// One theory with all the rules of the first part and the guarantees of the others, which do not clash.
/// `shared` is the mixture's schema, of whose inputs it declares those that it reads, and these.
pub(super) fn joined(
    shared: &Schema,
    parts: &[Guarantor],
    inputs: impl Iterator<Item = InputId>,
) -> Result<Theory, Rejected> {
    let first = &parts[0];
    let schema = declarations(shared, parts, inputs.collect());
    let mut taken: HashSet<String> = schema.inputs.iter().chain([&schema.output]).map(|it| it.name.clone()).collect();
    let roots = |index: usize| match index {
        0 => Vec::from_iter(first.theory.decision().choices.iter().map(|choice| choice.condition)),
        _ => parts[index].conditions().collect(),
    };
    let restate = |(index, part): (usize, &Guarantor)| {
        let field = |input: InputId| {
            let (source, codes) = part.projection.source(input);
            let keeps_order = ranking(parts, source).is_some_and(|ranking| ranking == codes);
            (shared.input(source).clone(), keeps_order)
        };
        Restated::new(&part.theory, &roots(index), &schema, field, &mut taken)
    };
    let restated: Vec<Restated> = parts.iter().enumerate().map(restate).collect();

    // One theory asks its classes in one order, and stops at an unknown. Guards keep each part's answers despite that.
    let rank = |class: Code| first.projection.own_class(class.into());
    let blocked = unknown_where_decided(shared, parts, |unknown, decided| rank(unknown) < rank(decided));
    let holds = |Guarantee { guarantor, choice }| {
        restated[guarantor].condition(parts[guarantor].theory.decision().guarantees[choice].condition)
    };
    let guards = |guarantor: usize, rule: &Rule| {
        let part = &parts[guarantor];
        let Some(choice) = choice_of(&part.theory, rule) else { return Vec::new() };
        let overtaken = (0..choice).filter(|&earlier| rank(part.class(earlier)) > rank(part.class(choice)));
        let overtaken = overtaken.map(|choice| holds(Guarantee { guarantor, choice }));
        let blocking = blocked.iter().filter(|pair| pair[0] == Guarantee { guarantor, choice });
        let blocking = blocking.map(|&[_, other]| match other.choice {
            0 => holds(other),
            _ => (0..other.choice).fold(format!("({})", holds(other)), |decides, choice| {
                format!("{decides} and not ({})", holds(Guarantee { choice, ..other }))
            }),
        });
        overtaken.chain(blocking).map(|condition| format!("not ({condition})")).collect()
    };

    let (mut text, mut written) =
        (print::declarations_with_default(&schema, first.theory.decision().default), IndexSet::new());
    for (index, part) in parts.iter().enumerate() {
        let start = written.len();
        written.extend(restated[index].statements(&roots(index), |rule| guards(index, rule)));
        if written.len() > start {
            text += &match index {
                0 => "\n# The rules that imitate the model.\n".to_owned(),
                _ => format!("\n# The guarantees of {}.\n", part.name.replace(['\r', '\n'], " ")),
            };
            text.extend(written[start..].iter().map(|statement| format!("{statement}\n")));
        }
    }
    Theory::parse(first.theory.source().name(), wrapped(&text, ""))
}

/// The index among a theory's guarantees of the one that a rule belongs to.
fn choice_of(theory: &Theory, rule: &Rule) -> Option<usize> {
    let class = match rule.head {
        Head::Class(class) => class,
        head => Code::from(head != Head::Veto),
    };
    let is_guarantee = rule.fixed && theory.is_output(rule.head);
    theory.decision().guarantees.iter().position(|choice| is_guarantee && choice.class == class)
}

/// These inputs and those that the first part's rules or the others' guarantees read, with the classes in the first part's order.
fn declarations(shared: &Schema, parts: &[Guarantor], mut read: HashSet<InputId>) -> Schema {
    read.extend(parts[0].inputs_under(parts[0].theory.decision().choices.iter().map(|choice| choice.condition)));
    read.extend(parts[1..].iter().flat_map(|part| part.inputs_under(part.conditions())));
    let inputs = shared.inputs_by_id().filter(|input| read.contains(&input.0)).map(|(input, field)| {
        let Some(ranking) = ranking(parts, input) else { return field.clone() };
        sorted(field, true, |code| ranking.map_or(code, |codes| usize::from(codes[code])))
    });
    let rank = |class: usize| parts[0].projection.own_class(class);
    let inputs = inputs.map(|field| Field { favours: field.favours.map(|class| rank(class.into()) as Code), ..field });
    Schema { inputs: inputs.collect(), output: sorted(&shared.output, false, rank) }
}

/// If a part declares one of the mixture's inputs as ordered, the codes of the first that does.
fn ranking(parts: &[Guarantor], input: InputId) -> Option<Option<&[Code]>> {
    let mut declared = parts.iter().flat_map(|part| part.inputs().zip(&part.theory.schema().inputs));
    let is_ordered = |field: &Field| field.kind.category().is_some_and(|category| category.ordered);
    declared.find(|(source, field)| source.0 == input && is_ordered(field)).map(|(source, _)| source.1)
}

/// A field whose values, if it is a category, are listed by their `rank`.
fn sorted(field: &Field, ordered: bool, rank: impl Fn(usize) -> usize) -> Field {
    let mut field = field.clone();
    if let Kind::Category(category) = &mut field.kind {
        let mut values: Vec<_> = category.values.drain(..).enumerate().collect();
        values.sort_by_key(|value| rank(value.0));
        (category.values, category.ordered) = (values.into_iter().map(|value| value.1).collect(), ordered);
    }
    field
}
