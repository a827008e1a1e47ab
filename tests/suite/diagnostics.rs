//! Every message, snapshotted with its source; the safe fixes; and the formats that programs read.

use insta::assert_snapshot;
use kbann::analysis::{lint, lint_with_data};
use kbann::explain::run_tests;
use kbann::theory::diagnostic::{self, Diagnostic, DiagnosticCode, OptionNames, Source, Span};
use kbann::theory::syntax::without_allowed;
use kbann::theory::{self, Checked, SymbolKind, Theory};

const DECLARATIONS: &str =
    "input age, income: number. input p, q: bool. input colour: {red, green}. input s: dna[-5..5].
output y: bool.\n";

/// What `kbann check` finds without data.
fn diagnose(text: &str) -> (Source, Vec<Diagnostic>) {
    let source = Source::new("t.rules", text);
    (source.clone(), Checked::new(source).with_lints(lint).diagnostics)
}

fn codes(text: &str) -> Vec<&'static str> {
    diagnose(text).1.iter().map(|diagnostic| diagnostic.code.id()).collect()
}

fn fixed(text: &str) -> String {
    theory::fix(Source::new("t.rules", text)).source.text().to_owned()
}

/// The ```rules blocks of a code's entry in the manual.
pub fn examples(code: DiagnosticCode) -> Vec<&'static str> {
    let entry = code.explanation().unwrap_or_else(|| panic!("docs/diagnostics.md has no entry for {code}"));
    assert!(entry.starts_with(&format!("{code} {}\n", code.name())), "the heading of {code} lacks its name");
    let blocks = entry.split("```").skip(1).step_by(2).filter(|block| block.starts_with("rules"));
    blocks.map(|block| block.split_once('\n').unwrap().1).collect()
}

/// What `kbann check` and `kbann test` find, with the table of the code's entry if it has one. A second is the cure's.
fn diagnose_entry(code: DiagnosticCode, text: &str, is_example: bool) -> (Source, Vec<Diagnostic>) {
    let entry = code.explanation().unwrap();
    let part = if is_example { entry.split("\nCure").next().unwrap() } else { entry };
    let table = part.rsplit_once("```csv\n").map(|(_, rest)| rest.split("```").next().unwrap());
    let checked = Checked::new(Source::new("t.rules", text)).with_lints(|theory| {
        let mut found = match table {
            Some(table) => lint_with_data(
                theory,
                "t.csv",
                &kbann::table::Storage::bytes(table.as_bytes()),
                &Default::default(),
                OptionNames::LIBRARY,
            )
            .unwrap(),
            None => lint(theory),
        };
        found.extend(run_tests(theory).results.iter().filter_map(|result| result.diagnostic(theory)));
        found
    });
    (checked.source().clone(), checked.diagnostics)
}

#[test]
fn each_code_has_an_example_that_gives_it_and_a_cure_that_passes() {
    // A clash needs a second theory, and is tested with `integrate`. Findings need data, and go with `diagnose`.
    for &code in
        DiagnosticCode::ALL.iter().filter(|&&code| code != DiagnosticCode::ExpertClash && !code.id().starts_with("W31"))
    {
        let [example, cure] = examples(code)[..] else { panic!("{code} needs an example and a cure") };
        let (source, diagnostics) = diagnose_entry(code, example, true);
        let found: Vec<_> = diagnostics.iter().map(|diagnostic| diagnostic.code).collect();
        assert_eq!(found, [code], "{}", diagnostic::render(&source, &diagnostics));
        assert!(diagnostics[0].help.is_some(), "{code} has no help");
        assert_snapshot!(code.id(), format!("{example}\n{}", diagnostic::render(&source, &diagnostics)));
        let (source, left) = diagnose_entry(code, cure, false);
        assert!(left.is_empty(), "the cure of {code}:\n{}", diagnostic::render(&source, &left));
    }
}

#[test]
fn the_manual_has_no_entry_for_a_code_that_does_not_exist() {
    let headings = include_str!("../../docs/diagnostics.md").lines().filter_map(|line| line.strip_prefix("### "));
    let listed: Vec<_> = headings.map(|heading| heading.split(' ').next().unwrap()).collect();
    assert_eq!(listed, DiagnosticCode::ALL.iter().map(|code| code.id()).collect::<Vec<_>>());
}

/// Each line of `mistakes.txt` is one mistake, with `⏎` for a line break.
#[test]
fn one_mistake_gives_one_diagnostic_and_hides_no_other() {
    let mut report = String::new();
    for mistake in include_str!("mistakes.txt").lines() {
        let mistake = mistake.replace('⏎', "\n");
        let (source, mut diagnostics) = diagnose(&format!("{DECLARATIONS}{mistake}\nlast if nowhere.\n"));
        diagnostics.retain(Diagnostic::is_error);
        let last = diagnostics.pop().filter(|last| source.slice(last.span()) == "nowhere");
        assert!(last.is_some() && diagnostics.len() == 1, "{mistake}\n{}", diagnostic::render(&source, &diagnostics));
        let Diagnostic { code, message, help, .. } = &diagnostics[0];
        let (at, help) = (source.slice(diagnostics[0].span()), help.as_ref().expect("every message has help"));
        report += &format!("{mistake}\n  {code} at «{at}»: {message}\n  help: {help}\n\n");
    }
    assert_snapshot!(report);
}

#[test]
fn a_broken_declaration_raises_nothing_where_its_names_are_used() {
    for declaration in [
        "input a, b number.",
        "input a, b: nmber.",
        "inptu a, b: number.",
        "input a b: number.",
        "input `a, b: number.",
        "input \"a, b: number.",
        "input a: , b: number.",
    ] {
        assert_eq!(
            codes(&format!("{declaration}\noutput y: bool.\ny if a > 1 and b = red.")).len(),
            1,
            "{declaration}"
        );
    }
    for output in ["output y {a, b}.", "ouput y: {a, b}.", "output y: {a, b.", "output y: {a, b, ..}.", ""] {
        assert_eq!(codes(&format!("{output}\ny = a if true.\ny = b if false.")).len(), 1, "{output}");
    }
}

#[test]
fn fixes_give_our_notation() {
    for (theirs, ours) in [
        ("y :- p,q,\\+r. % why\nr:-age=<3;age=\\=7.", "y if p and q and not r. # why\nr if age<=3 or age!=7."),
        ("%% a\n% it's b.\ny(X) :- p(X), not(r(X)).\nr.", "# a\n# it's b.\ny if p and not(r).\nr if true."),
        ("y(P) :- age(P, A), A > 3, colour(P, red), \\+ p(P).", "y if age > 3 and colour = red and not p."),
        ("y(P) :- age(P,A), income(P,I), (I > 2*A ; age(P,-1)).", "y if (income > 2*age or age = -1)."),
        ("y(P) :- colour(P, 'red'), age(P, _).", "y if colour = \"red\" and not missing(age)."),
        ("y(P) :- parent(Q, P), p(Q).", "y(P) :- parent(Q, P), p(Q)."),
        ("y(P) :- age(P, A), income(P, A).", "y(P) :- age(P, A), income(P, A)."),
        ("y(P) :- age(P, A), B is A + 1, B > 3.", "y(P) :- age(P, A), B is A + 1, B > 3."),
        ("y if !p&&q || age == 1 AND NOT q;", "y if not p and q or age = 1 and not q."),
        ("y <- age ≠ 2 × 3 ÷ 4 ∧ ¬p", "y if age != 2 * 3 / 4 and not p."),
        ("IF p, THEN y.", "y if p."),
        ("p and q -> y.", "y if p and q."),
        ("y if income > $1,250.", "y if income > 1,250."),
        ("y if income > 1.250,5.", "y if income > 1.250,5."),
        ("y :- age > 1,2 < age.", "y if age > 1 and 2 < age."),
        ("if (p) or (q) # c\nthen y", "y if (p) or (q). # c\n"),
        ("y if colour in ('red', “green”).", "y if colour in {\"red\", \"green\"}."),
        ("y if income > $1,000,000 or age < .5 or age > 2,5.", "y if income > 1_000_000 or age < 0.5 or age > 2.5."),
        ("y if /* a */ p. // b", "y if # a\n p. # b"),
        ("y = true if p = yes and q = True", "y if p = true and q = true."),
        ("input Sepal.Length: float.", "input `Sepal.Length`: number."),
        ("y if income > 1,250 or age < 50% or age in [1, 5].", "y if income > 1,250 or age < 50% or age in [1, 5]."),
    ] {
        let once = fixed(&format!("{DECLARATIONS}{theirs}"));
        assert_eq!(&once[DECLARATIONS.len()..], ours);
        assert_eq!(fixed(&once), once);
    }
}

/// The rule base of Romero and Obradovic's financial advisor, as their Table 1 sets it.
#[test]
fn fixes_turn_a_paper_s_table_into_a_theory() {
    let table = "input savings, dependents, income, assets, annual_debt: number
input earnings_steady: bool
output invest_stocks: bool
(1)\tif (savings_adequate and\t\t
\tincome_adequate)\tthen\tinvest_stocks
(2)\tif dependent_savings_adequate\tthen\tsavings_adequate
(3)\tif assets_high\tthen\tsavings_adequate
(4)\tif (dependent_income_adequate
\tand earnings_steady)\tthen\tincome_adequate
(5)\tif debt_low\tthen\tincome_adequate
(6)\tif (savings ≥ dependents × 5000)\tthen\tdependent_savings_adequate
(7)\tif (income ≥ 25000 +
\t4000 × dependents)\tthen\tdependent_income_adequate
(8)\tif (assets ≥ income × 10)\tthen\tassets_high
(9)\tif (annual_debt < income × 0.30)\tthen\tdebt_low
";
    let theory = Theory::parse("t.rules", fixed(table)).unwrap();
    assert_snapshot!(theory.source().text());
    let unnumbered: String =
        table.lines().map(|line| line.split_once('\t').map_or(line, |it| it.1).to_owned() + "\n").collect();
    assert_eq!(Theory::parse("t.rules", fixed(&unnumbered)).unwrap().to_string(), theory.to_string());
}

#[test]
fn a_comment_allows_one_lint_on_one_statement() {
    let rule = "y if age in {1, 2,000}";
    let text = format!(
        "{DECLARATIONS}# allow(W001) on purpose\n{rule}.\n{rule}.\n{rule}. # allow(unknown-lint, split_number)\n{rule}.
{rule} # allow(w001)\n or p.\n# allow(W002)\n{rule}.\ny if nowhere. # allow(W001)"
    );
    let source = Source::new("t.rules", text);
    let left = without_allowed(&source, theory::check(source.clone()).1);
    assert_eq!(left.iter().map(|diagnostic| source.line(diagnostic.span())).collect::<Vec<_>>(), [5, 7, 11, 12]);
}

#[test]
fn json_and_sarif_count_characters_from_one() {
    let (source, diagnostics) = diagnose("\u{feff}output é: bool. é if 1 ≥ 2.\r\né if é.");
    let checked = [(&source, &diagnostics[..])];
    assert_eq!(diagnostic::to_json(checked)["diagnostics"][0]["column"], 24);
    assert_snapshot!("json", format!("{:#}", diagnostic::to_json(checked)));
    let mut sarif = serde_json::json!(diagnostic::sarif(&checked, true));
    let driver = sarif["runs"][0]["tool"]["driver"].take();
    assert_eq!((&driver["name"], &driver["rules"][1]["id"]), (&"kbann".into(), &"E114".into()));
    assert_snapshot!("sarif", format!("{sarif:#}"));
}

#[test]
fn a_label_may_lie_in_another_theory() {
    let (one, other) = (Source::new("a.rules", "input x: number."), Source::new("b.rules", "\ninput x: bool."));
    let clash = DiagnosticCode::DeclaredTwice
        .at(Span::from(6..7), "`x` has two types")
        .with_primary("a number")
        .with_label_in(&other, Span::from(7..8), "a bool");
    assert_snapshot!(diagnostic::render(&one, &[clash]));
}

#[test]
fn rendering_is_short_and_plain_whatever_the_text() {
    let long_line = format!("output y: bool. y if {} nowhere.", "true and ".repeat(10_000));
    let many = format!("output y: bool.\n{}", "y if ^.\n".repeat(1_000));
    for (text, most) in [(&*long_line, 500), (&many, 80_000), ("", 300), ("output y: bool. y if \u{1b}[2J.", 600)] {
        let rendered = Theory::parse("t.rules", text).unwrap_err().to_string();
        assert!(rendered.len() < most && !rendered.contains('\u{1b}'), "{rendered}");
    }
}

#[test]
fn names_are_found_in_broken_text() {
    let text = "input age: number.\noutput y: bool.\nold if age > .\nold if age > 80.\ny if old && young.";
    let checked = Checked::new(Source::new("t.rules", text));
    let source = checked.theory.unwrap_err();
    let symbols = &checked.symbols;
    let found = ["age:", "y:", "old if"].map(|start| {
        let offset = text.find(start).unwrap() as u32;
        let symbol = symbols.at(offset).unwrap().symbol;
        let lines = |defines| {
            let references = symbols.references_at(offset).filter(|it| it.defines == defines);
            references.map(|it| source.line(it.span)).collect::<Vec<_>>()
        };
        (symbols.text(symbol), symbols.kind(symbol), lines(true), lines(false))
    });
    let expected = [
        ("age", SymbolKind::Input, vec![1], vec![3, 4]),
        ("y", SymbolKind::Output, vec![2, 5], vec![]),
        ("old", SymbolKind::Predicate, vec![3, 4], vec![5]),
    ];
    assert_eq!(found, expected);
}
