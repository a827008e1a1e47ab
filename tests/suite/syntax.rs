//! The scanner, the grammar, the checker and the printer, held to one another and to the limits.

use std::collections::HashSet;

use kbann::theory::diagnostic::{self, DiagnosticCode, Source};
use kbann::theory::syntax::{self, TokenKind, limits};
use kbann::theory::{self, Condition, Node, Theory, print};
use pest::Parser;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/rules.pest"]
struct Grammar;

const DECLARATIONS: &str = r#"input x, `a.b # c`, größe, count: number missing {-1}. input b, fixed: bool.
input c, d: {red, "x", "a. \"b\" #", -3.50 or low}. input o: ordered {low, mid, high}. input s: dna[-9..9].
input open: {a, ..}. let k = 2e-6 * x. fixed p if x > 1."#;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// One of the forms, with its parts in place of `A`, `B` and `C`.
fn forms<Part: Strategy<Value = String> + Clone>(
    forms: &'static [&str],
    part: Part,
) -> impl Strategy<Value = String> + use<Part> {
    (select(forms), [part.clone(), part.clone(), part]).prop_map(|(form, parts)| {
        let part = |letter| "ABC".find(letter).map_or(String::from(letter), |index| parts[index].clone());
        form.chars().map(part).collect()
    })
}

fn number() -> BoxedStrategy<String> {
    let atoms = &[
        "x",
        "`a.b # c`",
        "größe",
        "count",
        "k",
        "7",
        "0.30",
        "25_000",
        "1e300",
        "-4",
        "count(p, b)",
        "matches(s[-2], \"ynnr\")",
    ];
    let compounds = &[
        "A + B",
        "A - B - C",
        "A*B",
        "A / (B)",
        "(A) * B",
        "(A) - B",
        "-(A)",
        "- A",
        "abs(A)",
        "min(A, B)",
        "max(A, B, C)",
        "log(A)",
        "sqrt(A)",
    ];
    select(atoms).prop_map(String::from).prop_recursive(3, 8, 3, |inner| forms(compounds, inner)).boxed()
}

fn condition() -> BoxedStrategy<String> {
    let atoms = &[
        "p",
        "b",
        "fixed",
        "true",
        "false",
        "b = false",
        "p != false",
        "missing(s)",
        "c = red",
        "c != \"x\"",
        "-3.5 = c",
        "c = d",
        "c in {low, \"a. \\\"b\\\" #\"}",
        "d not in {red, x}",
        "o < low",
        "o >= mid",
        "low < o <= high",
        "o in {low, high}",
        "open != a",
        "s[-1] = \"tanr\"",
        "s[1] != \"a\"",
        "s[2] in {\"ac\", \"g\"}",
    ];
    let comparisons =
        forms(&["A < B", "A != B", "A <= B < C", "A in {1, -2, k}", "A not in {3}", "A not in {3, 4}"], number());
    let compounds = &[
        "A and B",
        "A or B or C",
        "(A) and\n(B)",
        "not A",
        "not (A)",
        "A # why. \"\n or B",
        "A or # so\n# then\n B",
        "count(A, # one\n B) >= 1",
    ];
    prop_oneof![select(atoms).prop_map(String::from), comparisons]
        .prop_recursive(3, 12, 3, |inner| forms(compounds, inner))
        .boxed()
}

/// The text of a sound theory.
pub fn theories() -> impl Strategy<Value = String> {
    let statements = &[
        "y if q and (A). # end\n\n\n# next\nq if B.\r\nq if C.\noutput y: bool.",
        "output y: bool.fixed not y if A.fixed y if B.y if C.test \"t\" given x = -1, größe = -2, open = z, b = true expect (not y).",
        "y = 1 if A.\nfixed y = \"b c\" if B.\noutput y: {1, \"b c\", -2} default -2. test \"t\" expect y in {1, -2} or C.",
    ];
    forms(statements, condition()).prop_map(|statements| format!("{DECLARATIONS}\n{statements}"))
}

/// The IR without its spans.
fn structure(theory: &Theory) -> String {
    fn tree(theory: &Theory, node: Node) -> String {
        let own = match node {
            Node::Condition(id) => format!("{:?}", theory[id]),
            Node::Number(id) => format!("{:?}", theory[id]),
        };
        // These two forms are printed with `and` and `or`.
        let own = own.replace("Chain)", "And)").replace("Set)", "Or)");
        let without_ids = own.split("Id(").enumerate().map(|(index, part)| match index {
            1.. if !own.contains("Input") => part.trim_start_matches(|it: char| it.is_ascii_digit()),
            _ => part,
        });
        let operands: Vec<_> = theory.operands(node).into_iter().map(|operand| tree(theory, operand)).collect();
        format!("{}{operands:?}", without_ids.collect::<String>()).replace(['\\', '"'], "")
    }
    let roots = theory
        .decision()
        .choices
        .iter()
        .map(|choice| choice.condition)
        .chain(theory.tests().iter().map(|test| test.expectation));
    let kinds = theory
        .schema()
        .inputs
        .iter()
        .chain([&theory.schema().output])
        .map(|field| format!("{} {:?}", field.name, field.kind));
    let given = theory.tests().iter().map(|test| format!("{:?}", test.given));
    roots.map(|root| tree(theory, Node::Condition(root))).chain(kinds).chain(given).collect()
}

const SLIPS: &[&str] = &[
    "", ".", ",", "(", ")", "{", "}", "[", "]", "\"", "`", "'", "“", "%", "/*", "#", "\n", " if ", " then ", " not ",
    " in ", ":-", ":", "=", "=>", "->", "<-", "-", "..", "1,000", "50%", "$", "≥", "é", "\u{301}", "\0", "\r",
    " input ", " let ", " test ", "(1) ", "(X)", "(X, Y)", " y ", ";",
];

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_scanner_and_the_grammar_agree_on_every_token(text in theories()) {
        let mut tokens = syntax::scan(&text);
        tokens.retain(|token| token.kind != TokenKind::Comment);
        for statement in tokens.split_inclusive(|token| token.kind == TokenKind::Stop) {
            let start = statement[0].span.start as usize;
            // The grammar is given all the rest of the text, and must stop where the scanner does.
            let error = Grammar::parse(Rule::statement, &text[start..]).err();
            let end = statement[statement.len() - 1].span.end as usize;
            let next = tokens.iter().find(|token| token.span.start as usize >= end);
            let expected = next.map(|next| pest::error::InputLocation::Pos(next.span.start as usize - start));
            prop_assert_eq!(error.map(|error| error.location), expected);

            let pairs = Grammar::parse(Rule::statement, &text[start..end]).unwrap().flatten();
            let leaves = pairs.filter(|pair| pair.clone().into_inner().next().is_none() && pair.as_rule() != Rule::EOI);
            let leaves: Vec<_> = leaves.map(|pair| start + pair.as_span().start()..start + pair.as_span().end()).collect();
            prop_assert_eq!(leaves, statement.iter().map(|token| token.span.range()).collect::<Vec<_>>());
        }
    }

    #[test]
    fn what_is_printed_parses_to_the_same_ir(text in theories()) {
        let theory = Theory::parse("t", text).unwrap();
        let again = Theory::parse("printed", theory.to_string()).unwrap();
        prop_assert_eq!(again.to_string(), theory.to_string());
        prop_assert_eq!(structure(&again), structure(&theory));
        let declared = Theory::parse("declared", print::declarations(theory.schema())).unwrap();
        prop_assert!(declared.schema().inputs.iter().zip(&theory.schema().inputs).all(|(a, b)| a.name == b.name && a.kind == b.kind));
    }

    #[test]
    fn nodes_follow_their_operands_and_have_spans_of_their_own(text in theories()) {
        let theory = Theory::parse("t", text).unwrap();
        let names = theory.predicates().map(|(_, predicate)| predicate.span).collect::<HashSet<_>>();
        let classes = theory.decision().choices.iter().map(|choice| Node::Condition(choice.condition)).collect::<HashSet<_>>();
        let (mut seen, mut spans) = (HashSet::new(), HashSet::new());
        for &node in theory.nodes() {
            prop_assert!(theory.operands(node).iter().all(|operand| seen.contains(operand)) && seen.insert(node));
            let is_not = matches!(node, Node::Condition(id) if matches!(theory[id], Condition::Not(_)));
            if !is_not && !names.contains(&theory.span(node)) && !classes.contains(&node) {
                prop_assert!(spans.insert((matches!(node, Node::Number(_)), theory.span(node))), "{}", theory.print(node));
            }
        }
        prop_assert_eq!(seen.len(), theory.conditions().len() + theory.numbers().len());
    }

    #[test]
    fn any_name_value_and_number_can_be_written(text in "[^\r\n]{1,6}|[-0-9.e`\"\\\\ ]{1,5}", number in any::<f64>()) {
        let (name, value) = (print::name(&format!("{text}_")), print::value(&text));
        let written = format!("input {name}: number missing {{{}}}. output y: {{{value}, other}}.", print::number(number));
        let theory = Theory::parse("t", written).unwrap();
        prop_assert_eq!(theory.schema().classes()[0], String::from_iter(unicode_normalization::UnicodeNormalization::nfc(&*text)));
        prop_assert_eq!(&theory.schema().inputs[0].name, &syntax::quoting::canonical_value(&format!("{text}_")));
        prop_assert_eq!(&theory.schema().inputs[0].kind, &kbann::theory::schema::Kind::Number { missing: vec![number] });
    }
}

proptest! {
    #![proptest_config(seeded(1_500))]

    #[test]
    fn damaged_theories_never_panic(
        mut text in prop_oneof![theories(), Just(String::new())],
        slips in prop::collection::vec((any::<Index>(), prop_oneof![Just(0), 0..9usize], select(SLIPS)), 1..7),
    ) {
        for (place, length, slip) in slips {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + length), slip);
        }
        let source = Source::new("t", text);
        let (theory, diagnostics) = theory::check(source.clone());
        prop_assert_eq!(theory.is_none(), diagnostics.iter().any(|diagnostic| diagnostic.is_error()));
        prop_assert!(diagnostics.iter().all(|diagnostic| source.text().get(diagnostic.span().range()).is_some()));
        prop_assert_eq!(diagnostic::render(&source, &diagnostics).is_empty(), diagnostics.is_empty());
        prop_assert!(theory.is_none() || syntax::format(&source).is_ok());
        prop_assert_eq!(theory::fix(theory::fix(source).source).count, 0);
    }
}

fn printed_rule(condition: &str) -> String {
    let theory = Theory::parse("t", format!("{DECLARATIONS} output y: bool. y if {condition}.")).unwrap();
    theory.print(Node::Condition(theory.rules().next_back().unwrap().1.body))
}

#[test]
fn printing_uses_the_least_brackets() {
    for (written, printed) in [
        ("((p) or (b and (not (x > 1))))", "p or b and not x > 1"),
        ("(p or b) and not (p and b)", "(p or b) and not (p and b)"),
        ("((x + 1) - (k * 2)) / (x / 2) < -(-(4))", "(x + 1 - k * 2) / (x / 2) < 4"),
        ("1 < x <= 2 and x not in {1, 2.0}", "1 < x <= 2 and x not in {1, 2}"),
        ("s[-2] = \"ntanr\" or b = true or p != true", "s[-1] = \"TANR\" or b or not p"),
        ("c = -3.500 and c != low and c = \"x\"", "c = -3.5 and c != -3.5 and c = \"x\""),
    ] {
        assert_eq!(printed_rule(written), printed);
    }
}

#[test]
fn files_as_people_save_them_mean_the_same() {
    let clean = "# é\ninput café: {thé, b}.\noutput y: bool.\ny if café = thé. # end\n";
    let meaning = |text: &str| Theory::parse("t", text).unwrap().to_string();
    for saved in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(' ', "\t"),
        clean.replace(' ', "\u{a0}"),
        clean.trim_end().to_owned(),
        clean.replace("café =", "cafe\u{301} =").replace("thé.", "\"the\u{301}\"."),
    ] {
        assert_eq!(meaning(&saved), meaning(clean), "{saved:?}");
    }
}

#[test]
fn words_that_are_not_reserved_can_be_names() {
    let text = "input input, default, test, given, expect: number. output output: {default, let} default default.
        fixed if input > 1. fixed fixed if default > 1. let let = test. missing if fixed and let > 0 and missing(test).
        output = let if missing. test \"t\" given given = 1, expect = 2 expect expect > 1. red if output_ = red. input output_: {red, b}.";
    let theory = Theory::parse("t", text).unwrap();
    assert_eq!(theory.rules().map(|(_, rule)| rule.fixed).collect::<Vec<_>>(), [false, true, false, false, false]);
}

#[test]
fn fixedness_reaches_through_predicates_and_lets() {
    let text =
        "input x: number. output y: bool. let a = x. let b = a. let c = x. fixed p if b > 1. fixed q if r. r if c > 1.
        y if q. fixed y if p. fixed not y if x < 0.";
    let theory = Theory::parse("t", text).unwrap();
    let predicates: Vec<_> = theory.predicates().filter(|(_, it)| it.fixed).map(|(_, it)| &it.name).collect();
    let formulas: Vec<_> = theory.formulas().filter(|(_, it)| it.fixed).map(|(_, it)| &it.name).collect();
    assert_eq!(predicates, ["p"]);
    assert_eq!(formulas, ["a", "b"]);
    let shown = |choice: &theory::Choice| (choice.class, theory.print(Node::Condition(choice.condition)));
    assert_eq!(
        theory.decision().guarantees.iter().map(shown).collect::<Vec<_>>(),
        [(0, "x < 0".into()), (1, "p".into())]
    );
    assert_eq!(shown(&theory.decision().choices[0]), (1, "(q or p) and not x < 0".into()));
}

fn codes(text: String) -> Vec<DiagnosticCode> {
    theory::check(Source::new("t", text)).1.iter().map(|diagnostic| diagnostic.code).collect()
}

/// A test's thread has a stack of 2 MiB.
#[test]
fn nesting_works_up_to_the_limit_and_is_refused_past_it() {
    let nests = [("(", "b", ")"), ("not ", "b", ""), ("b or b and 1 + 2 * count(", "b", ") > 0"), ("-", "x > 0", "")];
    for (open, inner, close) in nests {
        let text = |depth: usize| {
            format!(
                "input x: number. input b: bool. output y: bool. y if {}{inner}{}.",
                open.repeat(depth),
                close.repeat(depth)
            )
        };
        let theory = Theory::parse("t", text(limits::NESTING)).unwrap();
        assert!(Theory::parse("t", theory.to_string()).is_ok() && syntax::format(theory.source()).is_ok());
        assert_eq!(codes(text(limits::NESTING + 1)), [DiagnosticCode::PastLimit]);
        assert_eq!(codes(text(20_000)), [DiagnosticCode::PastLimit]);
    }
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let category = |count: usize| {
        format!("output y: bool. input c: {{{}}}.", (0..count).map(|it| format!("v{it}, ")).collect::<String>())
    };
    assert_eq!(codes(category(limits::CATEGORY_VALUES)), []);
    assert_eq!(codes(category(limits::CATEGORY_VALUES + 1)), [DiagnosticCode::PastLimit]);
    assert_eq!(codes(" ".repeat(limits::FILE_BYTES + 1)), [DiagnosticCode::PastLimit]);
    assert_eq!(
        codes(format!("output y: bool. y if {}1 > 0.", "1+".repeat(limits::STATEMENT_TOKENS / 2))),
        [DiagnosticCode::PastLimit]
    );
    let garbage = codes("a b. ".repeat(2 * limits::MISTAKES));
    assert_eq!((garbage.len(), garbage.last()), (limits::MISTAKES + 1, Some(&DiagnosticCode::PastLimit)));
}

#[test]
fn a_long_chain_of_rules_needs_no_recursion() {
    let chain: String = (0..30_000).map(|link| format!("p{link} if p{}.\n", link + 1)).collect();
    assert_eq!(codes(format!("output p0: bool.\n{chain}p30000 if true.")), []);
    assert_eq!(codes(format!("output p0: bool.\n{chain}p30000 if p0.")), [DiagnosticCode::Cycle]);
}

#[test]
fn any_three_slips_in_a_row_are_refused_without_a_panic() {
    let openers = ["", "=>", ",", "$", "(1) ", " if ", " input ", " test "];
    for (opener, one) in openers.iter().flat_map(|opener| SLIPS.iter().map(move |one| (opener, one))) {
        for other in SLIPS {
            assert!(!codes(format!("{opener}{one}{other}")).is_empty());
        }
    }
}
