//! Joins experts' declarations into one schema, in which each column is read once.

use std::collections::HashSet;
use std::sync::Arc;

use crate::table::{counterparts, fold_name, same_columns};
use crate::theory::diagnostic::DiagnosticCode;
use crate::theory::schema::{Category, Code, Field, Kind, Schema, Value};
use crate::theory::{Rejected, Theory, print};

/// Two declarations that cannot describe one column.
pub type Clash = Rejected;

/// A theory without rules that has every input of every theory, and the first one's output. There is at least one theory.
///
/// An input is protected if any of them protects it, and has the direction and the order of the first that gives it one.
pub(crate) fn merge(theories: &[&Arc<Theory>]) -> Result<Arc<Theory>, Clash> {
    let first = theories[0];
    let mut merged = Schema { inputs: Vec::new(), output: first.schema().output.clone() };
    let mut declarers: Vec<(&Theory, &Field)> = Vec::new();
    let mut default = None;
    let ambiguous: HashSet<String> = theories.iter().flat_map(|theory| ambiguous_names(theory.schema())).collect();
    for theory in theories {
        let output = &theory.schema().output;
        let same_name = fold_name(&output.name) == fold_name(&merged.output.name);
        let Some(kind) =
            join(&merged.output.kind, &output.kind).filter(|_| same_name && output.has_marks_of(&merged.output))
        else {
            return Err(clash("output", (first, &first.schema().output), (theory, output)));
        };
        merged.output.kind = kind;
        let classes = output.kind.category().zip(merged.output.kind.category());
        let classes = classes.map(|(own, all)| counterparts(&own.values, &all.values));
        let merged_class =
            |class: Code| classes.as_ref().and_then(|all| all[usize::from(class)]).map_or(class, |it| it as Code);
        default = default.or(theory.decision().default.filter(|_| theory.schema().has_direction()).map(merged_class));
        let indices = same_columns(&merged.inputs, &theory.schema().inputs);
        for (field, index) in theory.schema().inputs.iter().zip(indices) {
            let is_same = |&index: &usize| {
                merged.inputs[index].name == field.name || !ambiguous.contains(&fold_name(&field.name))
            };
            let Some(index) = index.filter(is_same) else {
                merged.inputs.push(Field { favours: field.favours.map(merged_class), ..field.clone() });
                declarers.push((theory, field));
                continue;
            };
            let own = &mut merged.inputs[index];
            let leads = own.favours.is_none() && field.favours.is_some();
            let joined = if leads { join(&field.kind, &own.kind) } else { join(&own.kind, &field.kind) };
            let joined = joined.filter(|_| field.has_marks_of(own));
            own.kind = joined.ok_or_else(|| clash("input", declarers[index], (theory, field)))?;
            (own.favours, own.protected) =
                (own.favours.or(field.favours.map(merged_class)), own.protected || field.protected);
            if let Kind::Category(category) = &mut own.kind {
                category.ordered = own.favours.is_some();
            }
        }
    }
    Theory::parse("declarations", print::declarations_with_default(&merged, default)).map(Arc::new)
}

/// The folded names that several inputs share, as `age` and `AGE` do. Only its exact name finds such a column.
fn ambiguous_names(schema: &Schema) -> impl Iterator<Item = String> {
    let mut seen = HashSet::new();
    schema.inputs.iter().map(|field| fold_name(&field.name)).filter(move |name| !seen.insert(name.clone()))
}

/// A type that reads a column for both, if there is one.
fn join(left: &Kind, right: &Kind) -> Option<Kind> {
    match (left, right) {
        // Each expert applies its own marks for missing numbers.
        (Kind::Number { missing }, Kind::Number { missing: others }) => {
            Some(Kind::Number { missing: missing.iter().copied().filter(|mark| others.contains(mark)).collect() })
        }
        (Kind::Bool, Kind::Bool) | (Kind::Text, Kind::Text) => Some(left.clone()),
        (Kind::Date { order, missing }, Kind::Date { order: other, missing: others }) => {
            let agree = missing == others && order.or(*other) == other.or(*order);
            agree.then(|| Kind::Date { order: order.or(*other), missing: missing.clone() })
        }
        (Kind::Dna(own), Kind::Dna(other)) if own.length() == other.length() => Some(left.clone()),
        (Kind::Category(left), Kind::Category(right)) => join_categories(left, right).map(Kind::Category),
        _ => None,
    }
}

/// A closed category admits no value that it does not list.
fn join_categories(left: &Category, right: &Category) -> Option<Category> {
    if reads_code_as_number(left, right) || reads_code_as_number(right, left) {
        return None;
    }
    let mut values = left.values.clone();
    let mut shared = vec![false; values.len()];
    for (value, index) in right.values.iter().zip(counterparts(&right.values, &left.values)) {
        match index {
            Some(index) if !std::mem::replace(&mut shared[index], true) => {
                let new: Vec<String> = value
                    .all_spellings()
                    .filter(|&new| values[index].all_spellings().all(|old| old != new))
                    .cloned()
                    .collect();
                values[index].spellings.extend(new);
                let quoted = value.quoted.iter().filter(|new| !values[index].quoted.contains(new));
                let quoted: Vec<String> = quoted.cloned().collect();
                values[index].quoted.extend(quoted);
            }
            None if left.open => values.push(value.clone()),
            _ => return None,
        }
    }
    let fits = right.open || shared.iter().all(|&shared| shared);
    fits.then_some(Category { values, open: left.open && right.open, ordered: false })
}

/// Whether `other` reads as a number some cells that `own` tells apart by their digits, as `"0117"` is told from 117.
fn reads_code_as_number(own: &Category, other: &Category) -> bool {
    let key = |spelling: &String| spelling.parse::<f64>().ok().map(|number| (number + 0.0).to_bits());
    let numbers = |category: &Category| -> HashSet<u64> {
        let spellings = category.values.iter().flat_map(|value| value.all_spellings().filter(|it| value.is_number(it)));
        spellings.filter_map(key).collect()
    };
    let (own_numbers, other_numbers) = (numbers(own), numbers(other));
    let is_number_to_other = |key: u64| other_numbers.contains(&key) && !own_numbers.contains(&key);
    // A closed category admits `"117"` in no other digits, so there the two agree.
    let differs = |value: &Value, code: &String| own.open || !value.quoted.contains(code);
    own.values
        .iter()
        .any(|value| value.all_spellings().any(|it| key(it).is_some_and(is_number_to_other) && differs(value, it)))
}

fn clash(role: &str, (earlier, first): (&Theory, &Field), (theory, second): (&Theory, &Field)) -> Clash {
    let declared = |field: &Field| format!("`{}: {}`", print::name(&field.name), print::declared_type(field));
    let (message, help) = match role {
        "output" => (
            "these experts answer different questions".to_string(),
            "give their outputs one name and the same classes, in any order",
        ),
        _ => (
            format!("these experts read the column `{}` as different types", second.name),
            "declare it alike in both; a category that ends in `..` admits the values that it does not list",
        ),
    };
    let diagnostic = DiagnosticCode::ExpertClash
        .at(second.span, message)
        .with_primary(format!("this {role} is {}", declared(second)))
        .with_label_in(earlier.source(), first.span, format!("but this one is {}", declared(first)))
        .with_help(help);
    Rejected { source: theory.source().clone(), diagnostics: vec![diagnostic] }
}
