//! The formatter keeps meaning and comments, and changes nothing the second time.

use insta::assert_snapshot;
use kbann::theory::Theory;
use kbann::theory::diagnostic::{DiagnosticCode, Source};
use kbann::theory::syntax;
use proptest::prelude::*;

use crate::syntax::{seeded, theories};

fn formatted(text: &str) -> String {
    syntax::format(&Source::new("t.rules", text)).unwrap()
}

#[test]
fn an_untidy_theory() {
    let untidy = r#"

# A heading.


input   savings,dependents ,income:number missing{ - 1 }.input s : dna [ -30 .. 30 ] .   # trailing
input odor: {almond or a, anise or l, creosote or c, fishy or y, foul or f, musty or m, none or n, pungent or p, spicy or s, ..}.
output y:{a,-1}default -1.
let k=-savings- -1*max (1,2).
y=a if(income>=25_000+4000*dependents and earnings_steady and savings_adequate)or annual_debt<income*0.30 or s[ -3 ]="TAG".
y=a if savings_adequate and (income_is_adequate_for_the_family or assets_are_high_for_the_income or debts_are_low_for_the_income) and p.
p if a and # why a
  # why b
  b.
p if count(first_of_the_conditions, second_of_the_conditions, third_of_the_conditions, fourth_of_the_conditions) >= 2.
p
  if
  not(q).
test "a client with everything" given savings=100000,dependents=2,income=90000,assets=1000000,annual_debt=0,steady=true expect(y=a).
# The end."#;
    assert_snapshot!(formatted(untidy));
}

#[test]
fn line_ends_are_kept() {
    assert_eq!(formatted("# a\r\np  if q.r if s."), "# a\r\np if q.\r\nr if s.\r\n");
    assert_eq!(formatted(" \n"), "");
}

#[test]
fn text_that_does_not_parse_is_refused() {
    assert_eq!(
        syntax::format(&Source::new("t.rules", "p if q && r.")).unwrap_err()[0].code,
        DiagnosticCode::ForeignSpelling
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn formatting_keeps_the_meaning_and_is_idempotent(text in theories()) {
        let once = formatted(&text);
        prop_assert_eq!(&formatted(&once), &once);
        prop_assert_eq!(once.matches('#').count(), text.matches('#').count());
        prop_assert_eq!(Theory::parse("t", once).unwrap().to_string(), Theory::parse("t", text).unwrap().to_string());
    }

    #[test]
    fn a_comment_may_stand_between_any_two_tokens(text in theories(), places in any::<[prop::sample::Index; 4]>()) {
        let mut text = text;
        for (place, comment) in places.iter().zip([" # a\n", "\n# b\n", " # c\n# d\n", "\n\n"]) {
            text.insert_str(place.get(&syntax::scan(&text)).span.start as usize, comment);
        }
        let once = formatted(&text);
        prop_assert_eq!(&formatted(&once), &once);
    }
}
