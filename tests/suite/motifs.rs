//! Motifs that move: what they mean, and that each is learnt, edited and explained as one thing. The random theories
//! have them too, and so hold every back end to the reference.

use insta::assert_snapshot;
use kbann::learn::random;
use kbann::theory::Theory;
use rand::RngExt;

use crate::scratch::Scratch;

const DECLARATIONS: &str = "input s: dna[1..60].\noutput site: bool.\n";

/// Every other row has one of the sites at a random place, with random bases for its dots. Some labels are flipped.
fn planted(sites: &[&str], rows: usize, noise: f64, seed: u64) -> String {
    let random = &mut random(seed, 0);
    let row = |row: usize| {
        let mut bases = Vec::from_iter((0..60).map(|_| b"ACGT"[random.random_range(0..4)]));
        let site = if row % 2 == 1 { sites[random.random_range(0..sites.len())] } else { "" };
        let places = bases[random.random_range(0..=60 - site.len())..].iter_mut().zip(site.bytes());
        places.filter(|(_, letter)| *letter != b'.').for_each(|(base, letter)| *base = letter);
        format!("{},{}\n", String::from_utf8(bases).unwrap(), (row % 2 == 1) != random.random_bool(noise))
    };
    format!("s,site\n{}", String::from_iter((0..rows).map(row)))
}

fn with_rules(rules: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.rules", format!("{DECLARATIONS}{rules}\n"));
    scratch
}

#[test]
fn a_moving_motif_means_the_same_as_its_placements_written_out() {
    let scratch = Scratch::new();
    let pairs = [
        (r#"s[-2..1] = "AC""#, r#"s[-2] = "AC" or s[-1] = "AC" or s[1] = "AC""#),
        (r#"s[2..5] != "ACG""#, r#"s[2] != "ACG" and s[3] != "ACG""#),
        (r#"s[1] in {"An{1,9}T", "GG"}"#, r#"s[1] in {"AnT", "AnnT", "AnnnT", "GG"}"#),
        (r#"s[1] = "An{2}T""#, r#"s[1] = "AnnT""#),
        (
            r#"matches(s[1..2], "AYN{0, 1}G") = 2"#,
            r#"max(matches(s[1], "AYG"), matches(s[1], "AYnG"), matches(s[2], "AYG"), matches(s[2], "AYnG")) = 2"#,
        ),
    ];
    scratch.write("d.csv", {
        let random = &mut random(0, 0);
        let mut row =
            |_| String::from_iter((0..10).map(|_| char::from(b"AACCGGTTRN"[random.random_range(0..10)]))) + "\n";
        format!("s\n{}", String::from_iter((0..2000).map(&mut row)))
    });
    for (index, (moving, written_out)) in pairs.into_iter().enumerate() {
        for (name, body) in [("a.rules", moving), ("b.rules", written_out)] {
            scratch.write(name, format!("input s: dna[-5..5].\noutput y: bool.\ny if {body}.\n"));
        }
        assert_eq!(scratch.ok("predict a.rules d.csv"), scratch.ok("predict b.rules d.csv"), "{moving}");
        scratch.ok("fmt --check a.rules");
        if index < 4 {
            scratch.ok("diff a.rules b.rules");
        }
    }
}

#[test]
fn the_lints_see_through_placements() {
    let scratch = with_rules(
        "site if s[1..60] = \"TATA\".\nsite if s[10..20] = \"GTATAn{2,4}C\".\nsite if matches(s[1..9], \"AC\") > 2.",
    );
    let run = scratch.run("check t.rules");
    let said = run.stdout + &run.stderr;
    assert!(said.contains("is subsumed by the one on line 3") && said.contains("can never hold"), "{said}");
}

#[test]
fn too_many_placements_are_refused_before_they_are_made() {
    let text = format!("input s: dna[1..9000]. output y: bool. y if s[1..9000] = \"{}A\".", "An{0,900}".repeat(30));
    assert!(Theory::parse("t.rules", text).unwrap_err().to_string().contains("at each placement"));
}

#[test]
fn training_makes_up_for_a_wrong_letter_at_every_placement() {
    let scratch = with_rules("site if s[1..60] = \"TGACCTCA\".");
    scratch.write("d.csv", planted(&["TGACGTCA"], 200, 0.0, 1)).write("new.csv", planted(&["TGACGTCA"], 1000, 0.0, 2));
    for recipe in ["network", "auto"] {
        scratch.ok(&format!("train t.rules d.csv --recipe {recipe} -o m.kbann"));
        let accuracy = scratch.json("eval m.kbann new.csv")["accuracy"].as_f64().unwrap();
        assert!(accuracy >= 0.97, "{recipe}: {accuracy}");
        let shown = scratch.ok("show m.kbann");
        let positions =
            shown.lines().filter_map(|line| line.strip_prefix("s[")?.split_once(']')?.1.split_whitespace().next());
        assert!(positions.filter(|&first| first == "A").count() <= 5, "{shown}");
        scratch.ok("report m.kbann d.csv -o page.html");
        let page = scratch.read("page.html");
        let favoured = page.split("It favours: ").nth(1).unwrap().split('"').next().unwrap();
        assert!(favoured.contains("G at 5"), "{recipe}: {favoured}");
    }
}

#[test]
fn refine_edits_a_motif_as_one_thing() {
    let spaced = ["TTGACA....TATAAT", "TTGACA.....TATAAT", "TTGACA......TATAAT"];
    let wide = Vec::from_iter((15..=19).map(|gap| format!("TTGACA{}TATAAT", ".".repeat(gap))));
    let wide = Vec::from_iter(wide.iter().map(String::as_str));
    let cases: [(&str, &[&str], f64, &str); 11] = [
        (r#"site if s[1..60] = "TGACCTCA"."#, &["TGACGTCA"], 0.0, r#"site if s[1..60] = "TGACGTCA"."#),
        (r#"site if s[1..60] = "TGACCTCA"."#, &["TGACGTCA"], 0.15, r#"site if s[1..60] = "TGACGTCA"."#),
        (r#"site if s[1..60] = "TGTCCTCA"."#, &["TGACGTCA"], 0.0, r#"site if s[1..60] = "TGACGTCA"."#),
        (r#"site if not s[1..60] != "TGACCTCA"."#, &["TGACGTCA"], 0.0, r#"!= "TGACGTCA"."#),
        (r#"site if s[1..60] = "TGACGTCA"."#, &["TGAC.TCA"], 0.0, r#"site if s[1..60] = "TGACnTCA"."#),
        (r#"site if s[1..60] = "TTGACAn{4,5}TATAAT"."#, &spaced, 0.0, r#""TTGACAn{4,6}TATAAT"."#),
        (r#"site if s[1..60] = "TTGACAn{17}TATAAT"."#, &wide, 0.0, r#""TTGACAn{15,19}TATAAT"."#),
        (r#"site if s[1..30] = "TGACGTCA"."#, &["TGACGTCA"], 0.0, r#"site if s[1..60] = "TGACGTCA"."#),
        (r#"site if s[20..35] = "TGACGTCA"."#, &["TGACGTCA"], 0.0, r#"site if s[1..60] = "TGACGTCA"."#),
        (r#"site if s[1..30] = "TGACCTCA"."#, &["TGACGTCA"], 0.0, r#"site if s[1..60] = "TGACGTCA"."#),
        (
            "let fit = matches(s[1..60], \"TGACCTCAGG\").\nsite if fit >= 9.",
            &["TGACGTCAGG", "TGACGT.AGG", "T.ACGTCAGG"],
            0.0,
            "TGACGT",
        ),
    ];
    for (rules, sites, noise, wanted) in cases {
        let scratch = with_rules(rules);
        scratch.write("d.csv", planted(sites, 200, noise, 3)).ok("refine t.rules d.csv -o better.rules");
        let better = scratch.read("better.rules");
        assert!(better.lines().any(|line| !line.starts_with('#') && line.contains(wanted)), "{better}");
    }
}

#[test]
fn a_whole_motif_that_is_too_strict_becomes_a_count() {
    let (scratch, site) = (with_rules("site if s[1..60] = \"TGACGTCAGGTA\"."), "TGACGTCAGGTA");
    let sites = Vec::from_iter((0..12).map(|at| format!("{}.{}", &site[..at], &site[at + 1..])));
    scratch.write("d.csv", planted(&Vec::from_iter(sites.iter().map(String::as_str)), 200, 0.0, 4));
    assert_eq!(scratch.json("refine t.rules d.csv -o better.rules")["changes"][0]["kind"], "loosened");
    assert!(scratch.read("better.rules").contains("\nsite if matches(s[1..60], \"TGACGTCAGGTA\") >= 1"));
}

#[test]
fn explanations_say_where_it_matched() {
    let scratch = Scratch::new();
    let rules =
        "input s: dna[-8..8]. output y: bool.\ny if s[-8..8] = \"TAn{1,3}GC\" and matches(s[-8..-3], \"CCC\") >= 2.\n";
    scratch
        .write("t.rules", rules)
        .write("d.csv", "s,n\nACCAAAATAAAGCAAA,1\nAAAAAAAAAATAAGAA,2\nCCCAAAAAAATAAGNA,3\n,4\n");
    scratch.ok("compile t.rules -o m.kbann");
    let mut said =
        String::from_iter((1..=4).map(|row| scratch.ok(&format!("explain t.rules d.csv --row {row}")) + "\n"));
    said += scratch.ok("explain m.kbann d.csv --row 1 --detail").split_once("inside the model").unwrap().1;
    assert_snapshot!(said + "\n" + &scratch.ok("show m.kbann"));
}

#[test]
fn other_ways_to_write_anywhere_are_shown_the_right_one() {
    for (body, help) in
        [(r#"contains(s, "ACG")"#, r#"`s[1..60] = "ACG"`"#), (r#"s[1..] = "ACG""#, "give the last start")]
    {
        let run = with_rules(&format!("site if {body}.")).run("check t.rules");
        let said = run.stdout + &run.stderr;
        assert!(said.contains(help), "{said}");
    }
}
