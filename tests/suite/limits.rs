//! Past a limit a command refuses within 2 GiB of memory. Below them, nothing blows up or overflows the stack.

#![cfg(target_os = "linux")]

use kbann::theory::syntax::limits;

use crate::scratch::Scratch;

const HEAD: &str = "input x: number. output y: bool.\n";
const CAP: &str = "ulimit -v 2097152";

fn list(prefix: &str, count: usize) -> String {
    (0..count).map(|index| format!("{prefix}{index}, ")).collect::<String>() + prefix
}

#[test]
fn what_is_past_a_limit_is_refused_by_name() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "x,c,y\n1,v1,true\n2,v2,false\n");
    let rules: String =
        (0..600).map(|rule| format!("p{rule} if c = v{rule} and x > {rule}. y if p{rule}.\n")).collect();
    let wide = format!("input c: {{{}}}.\n{rules}", list("v", 60_000));
    let motif = format!("y if s[1] = \"{}\".\n", "ACGT".repeat(25_000));
    let motifs = |count: usize| format!("input s: dna[1..100000].\n{}", motif.repeat(count));
    let cases = [
        ("check t.rules --format json", "a b. ".repeat(limits::FILE_BYTES / 10), "gave up after 10000 mistakes"),
        ("check t.rules", format!("y if {}", "(".repeat(limits::FILE_BYTES / 2)), "at most 1000000 words and symbols"),
        ("predict t.rules t.csv", "y if x > 1.\n".repeat(2_600_000), "at most 2500000 words and symbols"),
        ("check t.rules", motifs(600), "at most 2500000 conditions"),
        ("diagnose t.rules t.csv", motifs(6), "too large to diagnose"),
        ("refine t.rules t.csv -o out", motifs(6), "too large to refine"),
        ("report t.rules t.csv -o out", motifs(6), "too large to report on"),
        ("export t.rules --to onnx -o out", motifs(6), "too large to export"),
        ("compile t.rules -o out", format!("input {}: dna[1..100000].", list("s", 20_000)), "at most 10000000 values"),
        ("train t.rules t.csv -o out", wide.clone(), "the limit is 4194304"),
        ("cv t.rules t.csv --folds 2", wide.clone(), "the limit is 4194304"),
        ("integrate t.rules mlp:4096 --data t.csv -o out", wide, "the limit is 4194304"),
    ];
    for (command, text, refusal) in cases {
        let run = scratch.write("t.rules", format!("{HEAD}{text}")).run_after(CAP, &format!("{command} --threads 2"));
        assert!(run.code == 1 && (run.stdout + &run.stderr).contains(refusal), "{command}: {refusal}");
    }
}

/// Two of these would have 2²⁰⁰ terms if they were written out, and two nest as deep as they may.
#[test]
fn chains_and_nested_counts_go_through_every_command() {
    let chain = |link: &dyn Fn(usize) -> String| {
        (0..200).map(|at| format!("let a{} = {}.\n", at + 1, link(at))).collect::<String>()
    };
    let depth = limits::NESTING - 1;
    let theories = [
        format!("let a0 = x. {} y if a200 > 1.", chain(&|at| format!("a{at} + min(a{at}, 2) * 0.5"))),
        format!("let a0 = x. {} y if a200 > 1.", chain(&|at| format!("count(a{at} > 0, a{at} > 1)"))),
        format!("y if {}x > 1{}.", "count(x > 2, ".repeat(depth), ") >= 1".repeat(depth)),
        format!("y if {}x > 1{}.", "(x > 2 or x < 30 and ".repeat(depth), ")".repeat(depth)),
    ];
    let commands = [
        "check t.rules",
        "diff t.rules t.rules",
        "train t.rules t.csv --recipe network --daid -o m.kbann",
        "explain t.rules t.csv --row 1",
        "predict m.kbann t.csv --reasons",
        "refine t.rules t.csv -o -",
        "report m.kbann t.csv -o -",
        "export t.rules --to sql -o out",
        "export m.kbann --to onnx -o out",
        "export t.rules --to dot -o out",
    ];
    let scratch = Scratch::new();
    scratch.write("t.csv", "x,y\n0,true\n1,false\n2,true\n3,true\n");
    for (index, theory) in theories.iter().enumerate() {
        for command in commands {
            let run =
                scratch.write("t.rules", format!("{HEAD}{theory}")).run_after(CAP, &format!("{command} --threads 2"));
            assert_eq!(run.code, 0, "{command}, on theory {index}: {}", run.stderr);
        }
    }
}

#[test]
fn a_long_theory_in_utf_16_is_not_cut_short() {
    let start = format!("\u{feff}{HEAD}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let message =
        Scratch::new().write("t.rules", [start, b" \0".repeat(limits::FILE_BYTES / 2)].concat()).fails("check t.rules");
    assert!(message.contains("at most 64 MiB"), "{message}");
}
