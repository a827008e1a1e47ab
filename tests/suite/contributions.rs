//! What each rule is said to add, against the theory with that rule deleted from its text.

use kbann::evaluate::{Contribution, Effect};
use kbann::model::Expert;
use kbann::table::Examples;
use kbann::theory::schema::Code;
use kbann::theory::{Goal, Theory};

use crate::data::examples_from;
use crate::generate::{self, Shape};

#[test]
fn a_removal_is_what_falsifying_the_rule_in_the_text_does() {
    let mut changed = 0;
    for seed in 0..60 {
        let theory = generate::theory(seed, &Shape::varied(seed));
        let table = generate::table(seed, theory.schema(), 130, 0.1);
        let labels = Vec::from_iter((0..130).map(|row| (row * 7 % 11 % theory.schema().class_count()) as Code));
        let examples = Examples::new(table, labels.clone()).unwrap();
        let before = Expert::from(theory.clone()).answers(&examples.table);
        for own in Contribution::of_rules(&theory, &examples, &Goal::default()) {
            let (mut text, body) = (theory.source().text().to_owned(), theory.extent(theory[own.rule].body));
            // The last `else` of a decision list has no condition to falsify.
            if body.range().is_empty() {
                continue;
            }
            text.replace_range(body.range(), " false ");
            let after = Expert::from(generate::parse(&text)).answers(&examples.table);
            let only = |right: &[Code], wrong: &[Code]| {
                (0..130).filter(|&row| right[row] == labels[row] && wrong[row] != labels[row]).count()
            };
            let removal = own.removal.unwrap();
            assert_eq!((removal.lost, removal.saved), (only(&before, &after), only(&after, &before)), "{text}");
            changed += usize::from(before != after);
        }
    }
    assert!(changed > 60, "{changed}");
}

#[test]
fn a_rule_for_a_rare_class_is_judged_on_the_rows_that_reach_it() {
    let text = "input x: number. output y: bool. fixed not y if x < 20. y if strong. strong if x < 120.
        y if 100 <= x < 110. y if 900 <= x. y if x < 0.";
    let theory = Theory::parse("t", text).unwrap();
    let is_true = |x: usize| if x < 120 { x.is_multiple_of(4) } else { x.is_multiple_of(25) };
    let rows: String = (0..1000).map(|x| format!("{x},{}\n", is_true(x))).collect();
    let examples = examples_from(&format!("x,y\n{rows}"), theory.schema());
    let rules = Contribution::of_rules(&theory, &examples, &Goal::default());
    let effects = Vec::from_iter(rules[1..].iter().map(|own| own.effect));
    assert_eq!(effects, [Effect::Helps, Effect::Helps, Effect::Redundant, Effect::Unclear, Effect::NeverHolds]);
    let (inner, removal) = (rules[2], rules[2].removal.unwrap());
    assert_eq!((rules[0].class, inner.class, inner.holds, inner.hits), (Some(0), Some(1), 120, 100));
    assert_eq!((removal.unique_hits, removal.lost, removal.saved, removal.cost), (90, 22, 68, -46.0));

    let effect_at = |cost: f64| {
        Contribution::of_rules(&theory, &examples, &Goal { costs: vec![1.0, cost], ..Goal::default() })[2].effect
    };
    assert_eq!([1.0, 3.0, 10.0].map(effect_at), [Effect::Hurts, Effect::Unclear, Effect::Helps]);
}
