//! What the IR keeps of the way that a theory was written.

use kbann::theory::diagnostic::Source;
use kbann::theory::{Checked, Condition, ConditionId, Conjunction, Disjunction, Head, Motif, Number, Theory};

const INPUTS: &str = "input x: number. input p: bool. input s: dna[1..9]. input g: ordered {a, b, c}. output y: bool.";

fn rule(body: &str) -> (Theory, ConditionId) {
    let theory = Theory::parse("t", format!("{INPUTS} y if {body}.")).unwrap();
    let body = theory.rules().next().unwrap().1.body;
    (theory, body)
}

#[test]
fn conditions_keep_their_written_forms() {
    let form = |body| {
        let (theory, body) = rule(body);
        theory[body].clone()
    };
    assert!(matches!(form("x > 1 and x < 5"), Condition::All(_, Conjunction::And)));
    assert!(matches!(form("1 < x < 5"), Condition::All(_, Conjunction::Range)));
    assert!(matches!(form("a < g < c"), Condition::All(_, Conjunction::Chain)));
    assert!(matches!(form("x = 1 or x = 2"), Condition::Any(_, Disjunction::Or)));
    assert!(matches!(form("s[1] in {\"A\", \"CG\"}"), Condition::Any(_, Disjunction::Set)));
    assert!(matches!(form("s[2] = \"NANCN\"").motif(), Some(Motif { start: 2, end: 5, .. })));
    assert_eq!(form("s[1] = \"A\" and s[2] = \"C\"").motif(), None);

    let (theory, body) = rule("x + 1 in {1, 2}");
    let Condition::Any(_, Disjunction::Numbers(subject)) = theory[body] else { panic!("{:?}", theory[body]) };
    assert_eq!(theory.print(subject), "x + 1");

    let (theory, _) = rule("matches(s[3], \"AC\") > count(p)");
    let counts =
        theory.numbers().filter_map(|(_, it)| if let Number::Count(_, motif) = it { Some(motif) } else { None });
    assert_eq!(Vec::from_iter(counts.map(|motif| motif.map(|it| it.start..it.end))), [Some(2..4), None]);
}

#[test]
fn vetoes_are_known_as_such() {
    let (theory, _) = rule("p. fixed not y if x > 1");
    let output = theory.decision().choices[0].condition;
    let Condition::All(members, Conjunction::Unless) = &theory[output] else { panic!("{:?}", theory[output]) };
    assert!(matches!(theory[members[0]], Condition::Any(_, Disjunction::Rules(Head::Predicate(_)))));
    let Condition::Not(vetoes) = theory[members[1]] else { panic!("{:?}", theory[members[1]]) };
    assert!(matches!(theory[vetoes], Condition::Any(_, Disjunction::Rules(Head::Veto))));
    assert_eq!(theory.source().slice(theory.rules().last().unwrap().1.consequent), "fixed not y");
}

#[test]
fn operators_and_brackets_have_spans() {
    let (theory, body) = rule("((x) >= -2) # and\n or p = true or x in {3}");
    let text = |span| theory.source().slice(span);
    let operators = |id| Vec::from_iter(theory.operators(id).into_iter().map(text));
    let Condition::Any(members, _) = &theory[body] else { panic!("{:?}", theory[body]) };
    assert_eq!(operators(body), ["or", "or"]);
    let found =
        Vec::from_iter(members.iter().map(|&it| (text(theory.span(it)), text(theory.extent(it)), operators(it))));
    let expected =
        [("(x) >= -2", "((x) >= -2)", vec![">="]), ("p", "p = true", vec![]), ("x in {3}", "x in {3}", vec![])];
    assert_eq!(found, expected);
    assert_eq!(theory.statement_at(theory.span(members[1])), theory.rules().next().unwrap().1.span);
}

#[test]
fn references_are_found_past_an_error() {
    for (body, word, uses) in [
        ("g = b and g in {a, \"b\"}", "b,", 2),
        ("nothing(x, g = b) > x", "x:", 2),
        ("nothing(x, g = b) > x", "b,", 1),
        ("nothing = p and p > g > x", "x:", 1),
        ("g in {b, and x", "b,", 1),
    ] {
        let text = format!("{INPUTS} y if {body}.");
        let symbols = Checked::new(Source::new("t", &text)).symbols;
        let references = symbols.references_at(text.find(word).unwrap() as u32);
        assert_eq!(references.filter(|reference| !reference.defines).count(), uses, "{word} in {body}");
    }
}
