//! Who answers where: how each of a mixture's experts does alone, and on which rows the mixture follows it.

use std::cmp::Reverse;

use indexmap::IndexMap;
use maud::{Markup, html};

use super::markup::{SERIES, code, gauge, legend, share, table};
use crate::evaluate::Scorecard;
use crate::learn::{self, information};
use crate::model::mixture::Combiner;
use crate::model::network::Encoder;
use crate::model::{Breakdown, Expert, Scorer};
use crate::present::{count, grouped, percent};
use crate::table::Examples;
use crate::theory::schema::Code;

/// The experts that get a colour. The others share the last one with the combiner's own answers.
const COLOURED: usize = SERIES.len() - 1;

/// The regions are found on a sample of this size.
const MAX_ROWS: usize = 20_000;
const MAX_INPUTS: usize = 3;
const MAX_VALUES: usize = 8;

/// Some rows, and how many of them went to each colour.
struct Region {
    name: String,
    rows: [usize; SERIES.len()],
}

pub fn section(expert: &Expert, examples: &Examples, card: &Scorecard) -> Option<Markup> {
    let Scorer::Mixture(mixture) = expert.scorer() else { return None };
    if expert.is_blend() {
        return None;
    }
    let (members, rows) = (expert.members(), examples.rows());
    let weights = if let Combiner::Weights(weights) = &mixture.combiner { Some(weights) } else { None };
    let mut busiest: Vec<usize> = (0..members.len()).collect();
    busiest.sort_by_key(|&member| Reverse(card.members[member].routed));
    let lines = busiest.iter().map(|&member| {
        html! {
            th scope="row" { bdi { (members[member].name) } }
            (gauge(Some(card.members[member].confusion.accuracy())))
            (gauge(Some(share(card.members[member].routed, rows))))
            @if let Some(weights) = weights { (gauge(Some(weights[member].into()))) }
        }
    });
    let headings = ["Expert", "#Right alone", "#Rows answered", "#Weight"];
    let unrouted = rows - card.members.iter().map(|score| score.routed).sum::<usize>();
    Some(html! {
        @if weights.is_some() {
            p { "Each expert's probabilities count by the same weight on every row." }
        }
        (table(&headings[..3 + usize::from(weights.is_some())], &lines.collect::<Vec<_>>(), 12))
        p.note {
            "A row counts as answered by the most trusted of the experts that gave the final answer."
            @if unrouted > 0 { " On " (count(unrouted, "row")) " none did, and the answer is the combiner's own." }
            " Some expert is right on " (percent(share(card.reachable, rows))) " of the rows."
        }
        @if weights.is_none() { (map(expert, examples, &busiest[..busiest.len().min(COLOURED)])) }
    })
}

/// The experts' shares of each class, and of the values of the inputs that tell most about who answers.
fn map(expert: &Expert, examples: &Examples, coloured: &[usize]) -> Markup {
    let sample = learn::stratified_sample(examples, MAX_ROWS, &mut learn::random(0, 0));
    let colour = |route| coloured.iter().position(|&member| Some(member) == route).unwrap_or(COLOURED) as Code;
    let colours: Vec<Code> = expert.breakdown(&sample.table).iter().flat_map(Breakdown::routes).map(colour).collect();
    let classes = expert.schema().classes().into_iter();
    let mut by_class: Vec<Region> =
        classes.map(|class| Region { name: class.into(), rows: Default::default() }).collect();
    sample
        .labels
        .iter()
        .zip(&colours)
        .for_each(|(&label, &colour)| by_class[usize::from(label)].rows[usize::from(colour)] += 1);
    let by_input = telling_inputs(expert, &Examples { labels: colours, ..sample });

    let members = expert.members();
    let others = if members.len() > COLOURED { "others" } else { "the combiner itself" };
    let mut names = [others; SERIES.len()];
    coloured.iter().zip(&mut names).for_each(|(&member, name)| *name = &members[member].name);
    let used = (0..SERIES.len()).filter(|&colour| by_class.iter().any(|region| region.rows[colour] > 0));
    let key = legend(used.map(|colour| (SERIES[colour], html! { bdi { (names[colour]) } })));
    html! {
        (key)
        div.scroll { table.regions {
            (bars("By true class", by_class, &names))
            @for (index, regions) in by_input.into_iter().enumerate() {
                (bars(if index == 0 { "By the inputs that matter most to the choice" } else { "" }, regions, &names))
            }
        } }
        @if examples.rows() > MAX_ROWS { p.note { "Drawn from a sample of " (count(MAX_ROWS, "row")) "." } }
    }
}

/// The values of a few inputs, given rows that are labelled with who answers them. Numbers are cut where that changes.
fn telling_inputs(expert: &Expert, routed: &Examples) -> Vec<Vec<Region>> {
    let theory = expert.theory();
    let encoder =
        Encoder::new(theory, learn::mdl_encoding(theory.schema(), &routed.table, &routed.labels, SERIES.len()));
    let (features, indicators) = (encoder.encode(&routed.table), encoder.encoding.indicators());
    let mut counts = vec![[0; SERIES.len()]; indicators.len()];
    for (row, &colour) in routed.labels.iter().enumerate() {
        features.on(row).iter().for_each(|&indicator| counts[indicator as usize][usize::from(colour)] += 1);
    }
    let mut attributes = IndexMap::<_, Vec<usize>>::new();
    for index in (0..indicators.len()).filter(|&index| counts[index] != [0; SERIES.len()]) {
        attributes.entry(indicators[index].attribute()).or_default().push(index);
    }
    // Each value must pay for its own shares, or an input with a value for every row would tell the most.
    let gain = |values: &[usize]| {
        let all: [usize; SERIES.len()] =
            std::array::from_fn(|colour| values.iter().map(|&value| counts[value][colour]).sum());
        information(&all)
            - values.iter().map(|&value| information(&counts[value]) + (routed.rows() as f64).ln()).sum::<f64>()
    };
    let mut ranked: Vec<(f64, Vec<usize>)> = attributes.into_values().map(|values| (gain(&values), values)).collect();
    ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
    let region = |value: usize| Region { name: indicators[value].describe(theory.schema()), rows: counts[value] };
    let telling = ranked.into_iter().take(MAX_INPUTS).filter(|(gain, _)| *gain > 0.0);
    telling.map(|(_, values)| values.into_iter().map(region).collect()).collect()
}

fn bars(title: &str, mut regions: Vec<Region>, names: &[&str]) -> Markup {
    let total = |region: &Region| region.rows.iter().sum::<usize>();
    regions.retain(|region| total(region) > 0);
    if regions.len() > MAX_VALUES {
        regions.sort_by_key(|region| Reverse(total(region)));
    }
    html! {
        tbody {
            @if !title.is_empty() { tr { th.axis scope="rowgroup" colspan="3" { (title) } } }
            @for region in regions.iter().take(MAX_VALUES) {
                tr {
                    th scope="row" { (code(&region.name)) }
                    td { div.stack { @for (colour, rows) in (0..).zip(region.rows).filter(|it| it.1 > 0) {
                        @let label = format!("{}: {}", names[colour], percent(share(rows, total(region))));
                        i role="img" aria-label=(label) title=(label)
                            style={ "flex:" (rows) ";background:" (SERIES[colour]) } {}
                    } } }
                    td.figure.quiet { (count(total(region), "row")) }
                }
            }
            @if regions.len() > MAX_VALUES {
                tr { td.quiet colspan="3" { "and " (grouped(regions.len() - MAX_VALUES)) " rarer ones" } }
            }
        }
    }
}
