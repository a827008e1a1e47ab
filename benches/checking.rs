//! How long it takes to check, lint and compare theories of several shapes: `cargo bench --bench checking`.

use divan::Bencher;
use kbann::analysis;
use kbann::theory::Theory;

fn main() {
    divan::main();
}

const SHAPES: [&str; 7] = ["chain", "tree", "fan", "sums", "counts", "motifs", "mistakes"];
const SIZES: [usize; 3] = [1000, 10_000, 100_000];

/// A theory of about this many rules. Only `mistakes` has anything to warn of, in every other rule.
fn text(shape: &str, rules: usize) -> String {
    let mut text = "input s: dna[1..60].\noutput y: bool.\n".to_owned();
    text.extend((0..100).map(|input| format!("input x{input}: number.\ninput b{input}: bool.\n")));
    let rule = |index: usize| {
        let [one, two, three] = [index % 33, 33 + index / 33 % 33, 66 + index / 1089 % 33];
        let (next, half) = (index + 1, index / 2);
        let motif: String = (0..9).map(|place| ['A', 'C', 'G', 'T'][index >> (2 * place) & 3]).collect();
        match shape {
            "chain" if index.is_multiple_of(2) => format!("p{index} if p{next} and x{one} > {index}.\n"),
            "chain" => format!("p{index} if not p{next} or x{two} = {index}.\n"),
            "tree" if index < rules / 2 => format!("p{half} if p{next} and x{} > {index}.\n", next.ilog2()),
            "tree" => format!("p{half} if x{two} = {index} and b{three}.\n"),
            "fan" => format!("p0 if x{one} = {index} and x{two} > {} and b{three}.\n", index % 7),
            "sums" => format!("p0 if x{one} + {} * x{two} > x{three} and x99 = {index}.\n", index % 7 + 2),
            "counts" => format!("p0 if count(b{one}, b{two}, b{three}, x{one} > 1) >= 2 and x99 = {index}.\n"),
            "motifs" => format!("p0 if s[{}] = \"{motif}\".\n", index % 50 + 1),
            _ => format!("p0 if x{} = {half} and x99 > {}.\n", half % 33, index % 2),
        }
    };
    text.extend((0..rules).map(rule));
    match shape {
        "chain" => text + &format!("p{rules} if b0.\ny if p0.\n"),
        "tree" => text + &format!("p{} if b0.\ny if p0.\n", rules / 2),
        _ => text + "y if p0.\n",
    }
}

fn parse(text: &str) -> Theory {
    Theory::parse("bench.rules", text).expect("the generated theory is valid")
}

/// All that `kbann check` computes.
#[divan::bench(args = SHAPES, consts = SIZES, sample_count = 3)]
fn check<const RULES: usize>(bencher: Bencher, shape: &str) {
    let text = text(shape, RULES);
    bencher.bench(|| analysis::lint(&parse(&text)));
}

#[divan::bench(args = SHAPES, consts = SIZES, sample_count = 3)]
fn lint<const RULES: usize>(bencher: Bencher, shape: &str) {
    let theory = parse(&text(shape, RULES));
    bencher.bench(|| analysis::lint(&theory));
}

/// A theory against itself with its statements reversed and one more rule.
#[divan::bench(args = SHAPES, consts = SIZES, sample_count = 1)]
fn diff<const RULES: usize>(bencher: Bencher, shape: &str) {
    let text = text(shape, RULES);
    let changed = text.lines().rev().collect::<Vec<_>>().join("\n") + "y if b99 and x98 > 3.";
    let (first, second) = (parse(&text), parse(&changed));
    bencher.bench(|| analysis::compare(&first, &second));
}
