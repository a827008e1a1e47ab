//! The vetoes and fixed rules of several experts: a clash is refused, and rules read off a mixture keep them all.

use kbann::integrate::{Candidate, IntegrateOptions, Method, Roster, integrate};
use kbann::model::Expert;
use kbann::refine::extract;
use kbann::table::Examples;
use kbann::theory::Theory;
use kbann::theory::schema::MISSING;
use kbann::train::{Recipe, TrainOptions, train};

use crate::data;
use crate::scratch::Scratch;

fn rules(name: &str, text: &str) -> Expert {
    Theory::parse(name, text).unwrap().into()
}

fn mix(experts: &[Expert], csv: &str) -> Result<Expert, String> {
    let named = experts.iter().zip(1..).map(|(expert, place)| (format!("e{place}"), Candidate::Given(expert.clone())));
    let roster = Roster::new(named.collect(), None).unwrap();
    let options = IntegrateOptions { method: Method::Tree, ..IntegrateOptions::default() };
    integrate(&roster, &data::examples_from(csv, roster.schema()), &options, &|_| {})
        .map(Expert::from)
        .map_err(|error| error.to_string())
}

fn network(text: &str, csv: &str) -> Expert {
    let theory = rules("net.rules", text);
    let options = TrainOptions { recipe: Recipe::Network, ..TrainOptions::default() };
    train(&theory, &data::examples_from(csv, theory.schema()), &options, &|_| {}).unwrap().expert
}

/// Every combination of these cells. The label is the last column.
fn grid(columns: &[(&str, &[&str])]) -> String {
    let header: Vec<&str> = columns.iter().map(|column| column.0).collect();
    let rows = columns.iter().fold(vec![Vec::new()], |rows: Vec<Vec<&str>>, (_, cells)| {
        rows.iter().flat_map(|row| cells.iter().map(|cell| [&row[..], &[*cell]].concat())).collect()
    });
    [header].iter().chain(&rows).map(|row| row.join(",") + "\n").collect()
}

const CLIENTS: &str = "age,income,lend\n30,90,true\n40,20,false\n50,70,true\n";

#[test]
fn a_clash_is_shown_with_a_row_and_both_rules() {
    let scratch = Scratch::new();
    scratch.write("vip.rules", "input income: number.\noutput lend: bool.\nfixed lend if income > 80.\n");
    scratch.write(
        "policy.rules",
        "input age, income: number.\noutput lend: bool.\nlend if income > 60.\n\
         fixed not lend if income < 0.\nfixed not lend if age < 18.\n",
    );
    scratch.write("d.csv", CLIENTS).ok("compile policy.rules -o policy.kbann");
    let fails = |experts: &str| scratch.fails(&format!("integrate {experts} --data d.csv -o m.kbann"));
    insta::assert_snapshot!(fails("vip.rules policy.rules") + &fails("policy.kbann mlp:2 vip.rules"));
    assert!(!scratch.path("m.kbann").exists());
}

#[test]
fn guarantees_that_never_disagree_are_accepted() {
    let lend = |text: &str| rules("t", &format!("input age, income: number. output lend: bool. {text}"));
    let both = "fixed lend if income > 80. fixed not lend if age < 18.";
    for (one, other) in [
        ("fixed lend if income > 80 and age >= 18.", "fixed not lend if age < 18."),
        ("fixed not lend if income < 5.", "fixed not lend if age < 18."),
        ("lend if income > 80.", "fixed not lend if age < 18."),
        (both, "fixed not lend if age < 18."),
        (both, both),
    ] {
        assert!(mix(&[lend(one), lend(other)], CLIENTS).is_ok(), "{one} {other}");
    }
}

#[test]
fn a_clash_is_found_through_nesting_spellings_marks_and_missing_values() {
    let csv = "x,c,y\n1,red,a\n2,blue,b\n";
    let plain = rules("plain", "input x: number. output y: {c, b, a}.");
    for (one, other, witness) in [
        (
            "input c: {red, blue}. fixed y = a if c = blue.",
            "input C: {Blue, ..}. fixed y = b if C = Blue.",
            Some("blue"),
        ),
        ("input c: {red, blue}. fixed y = a if c = red.", "input C: {Blue, ..}. fixed y = b if C = Blue.", None),
        (
            "input x: number missing {7}. fixed y = a if missing(x).",
            "input x: number. fixed y = b if x > 5.",
            Some("x = 7"),
        ),
        ("input x: number missing {3}. fixed y = a if missing(x).", "input x: number. fixed y = b if x > 5.", None),
        (
            "input x: number. fixed y = a if missing(x).",
            "input c: {red, blue}. fixed y = c if true.",
            Some("missing(x)"),
        ),
    ] {
        let one = rules("one", &format!("output y: {{a, b, c}}. {one}"));
        let other = rules("other", &format!("output y: {{b, c, a}}. {other}"));
        let nested = mix(&[plain.clone(), other.clone()], csv).unwrap();
        for experts in [[one.clone(), other.clone()], [other, one.clone()], [one, nested]] {
            match (mix(&experts, csv), witness) {
                (Err(error), Some(witness)) => assert!(error.to_lowercase().contains(witness), "{error}"),
                (result, witness) => assert!(result.is_ok() && witness.is_none(), "{witness:?}: {:?}", result.err()),
            }
        }
    }
}

/// Where `x` is missing each allows two classes, so any two of them leave one.
#[test]
fn three_experts_can_exclude_every_class_between_them() {
    let expert = |order: [&str; 3]| {
        let [first, second, _] = order;
        let text = format!(
            "input x: number. output y: {{{}}}. fixed y = {first} if x != x. fixed y = {second} if missing(x).",
            order.join(", ")
        );
        rules(first, &text)
    };
    let experts = [["a", "b", "c"], ["b", "c", "a"], ["c", "a", "b"]].map(expert);
    assert!(mix(&experts[..2], "x,y\n1,a\n2,b\n").is_ok());
    let error = mix(&experts, "x,y\n1,a\n2,b\n").unwrap_err();
    assert_eq!(error.matches("allows only").count(), 3, "{error}");
}

#[test]
fn where_the_prover_gives_up_the_table_is_checked() {
    let head = "input x, z: number. output y: bool.";
    let experts = [
        rules("one", &format!("{head} fixed y if x * x * x + z * z * z * x = 1941586706.")),
        rules("other", &format!("{head} fixed not y if x * z = 45658 and log(x) * sqrt(z) > 1.")),
    ];
    assert!(mix(&experts, "x,z,y\n1,2,true\n3,4,false\n").is_ok());
    let error = mix(&experts, "x,z,y\n1,2,true\n1234,37,false\n").unwrap_err();
    assert!(error.contains("x = 1234, z = 37"), "{error}");
}

/// The rules read off a mixture, after checking that they answer as it does on each row that a guarantee decides.
fn read_off(model: Expert, csv: &str) -> String {
    let examples: Examples = data::examples_from(csv, model.schema());
    let rules = Expert::from(extract(&model, &examples, 0).unwrap().unwrap().theory);
    let text = rules.theory().source().text();
    let answers = rules.guaranteed(&data::examples_from(csv, rules.schema()).table).unwrap();
    let decided = model.guaranteed(&examples.table).unwrap();
    assert!(decided.iter().any(|&class| class != MISSING));
    for (row, (wanted, given)) in decided.into_iter().zip(answers).enumerate() {
        let name =
            |expert: &Expert, class: u16| expert.schema().classes().get(usize::from(class)).map(|it| it.to_lowercase());
        assert_eq!(name(&model, wanted), name(&rules, given), "{:?}\n{text}", csv.lines().nth(row + 1));
    }
    text.to_owned()
}

#[test]
fn rules_read_off_keep_the_vetoes_of_nested_members_whose_names_collide() {
    let numbers: &[&str] = &["", "0", "10", "50", "90"];
    let csv = grid(&[
        ("age", numbers),
        ("income", numbers),
        ("debt", numbers),
        ("spare", &["1"]),
        ("lend", &["true", "false"]),
    ]);
    let credit = network(
        "input income: number. output lend: bool. let debt = 5. fixed poor if income < debt.\n\
         lend if income > 40. fixed not lend if poor.",
        &csv,
    );
    let policy = rules(
        "policy.rules",
        "input Age: number missing {0}. input spare: number. output Lend: bool. let least = 18.\n\
         fixed poor if Age < least. fixed not Lend if poor. Lend if spare > 0.",
    );
    let risk = rules(
        "risk.rules",
        "input age, debt: number. output lend: bool. let least = 80. fixed not lend if debt > least and age >= 0.",
    );
    let inner = mix(&[policy, risk], &csv).unwrap();
    let text = read_off(mix(&[credit, inner], &csv).unwrap(), &csv);
    insta::assert_snapshot!(text[text.find("# The guarantees").unwrap()..]);
}

#[test]
fn rules_read_off_keep_each_member_s_order_of_classes_and_of_values() {
    let levels: &[&str] = &["low", "mid", "high"];
    let csv =
        grid(&[("score", &["", "100", "900"]), ("p", levels), ("q", levels), ("y", &["decline", "refer", "accept"])]);
    let net = network(
        "input score: number. input p: ordered {mid, low, high}. output y: {decline, refer, accept} default accept.\n\
         fixed y = decline if score < 500. y = refer if p > low.",
        &csv,
    );
    let gaps =
        rules("gaps", "input score: number. output y: {refer, accept, decline}. fixed y = refer if missing(score).");
    let ranks = rules(
        "ranks",
        "input score: number. input p, q: ordered {low, mid, high}. output y: {Accept, refer, decline}.\n\
         fixed high if not missing(score) and score > 500.\n\
         fixed y = Accept if high and p < q. fixed y = decline if high and p <= mid.",
    );
    read_off(mix(&[gaps, net, ranks], &csv).unwrap(), &csv);
}
