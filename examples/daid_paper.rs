//! Reruns the experiments of Towell and Shavlik's "Using Symbolic Learning to Improve Knowledge-Based Neural Networks",
//! with their method: the classic recipe, and eleven runs of ten-fold cross-validation.
//!
//! `KBANN_DATA=... cargo run --release --example daid_paper`

mod public;

use std::collections::BTreeMap;

use kbann::evaluate::{Mean, paired_t_test};
use kbann::learn::{Random, random};
use kbann::model::Expert;
use kbann::present::Grid;
use kbann::table::Examples;
use kbann::theory::schema::{Bases, InputId, Kind};
use kbann::theory::{Condition, Node, RuleId, Theory};
use kbann::train::{Recipe, Splits, TrainOptions, cross_validate};
use public::Outcome;
use rand::RngExt;

/// For each of the eleven runs, the error in percent and the epochs that a fit took.
struct Runs {
    errors: Vec<f64>,
    epochs: Vec<f64>,
}

fn run(theory: &Expert, examples: &Examples, recipe: Recipe, daid: bool) -> Outcome<Runs> {
    let options = TrainOptions { recipe, daid, ..TrainOptions::default() };
    let repeats =
        cross_validate(theory, examples, &options, Splits { folds: 10, repeats: 11, train_rows: None }, &|_| {})?
            .repeats;
    let correct = repeats.iter().map(|folds| folds.iter().map(|fold| fold.trained.confusion.correct()).sum::<usize>());
    Ok(Runs {
        errors: correct.map(|correct| 100.0 - 100.0 * correct as f64 / examples.rows() as f64).collect(),
        epochs: repeats.iter().map(|folds| Mean::of(folds.iter().map(|fold| fold.epochs)).value).collect(),
    })
}

fn mean(values: &[f64]) -> f64 {
    Mean::of(values.iter().copied()).value
}

fn daid_s_effect() -> Outcome {
    let papers = [
        ("promoters", ["almost 2 points lower, p < 0.005", "far lower, p < 0.005"]),
        ("splice", ["slightly lower", "lower, not significantly"]),
    ];
    let mut grid = Grid::new(3);
    grid.row(["table", "measure", "the paper, with DAID", "KBANN", "with DAID", "t", "p"]);
    for (name, [error, effort]) in papers {
        let (theory, examples) = public::load(name, &format!("{name}.csv"))?;
        let (plain, guided) =
            (run(&theory, &examples, Recipe::Classic, false)?, run(&theory, &examples, Recipe::Classic, true)?);
        // The paper counts DAID itself as one epoch's work.
        let guided_effort: Vec<f64> = guided.epochs.iter().map(|epochs| epochs + 1.0).collect();
        let measures =
            [("error, %", error, plain.errors, guided.errors), ("effort, epochs", effort, plain.epochs, guided_effort)];
        for (measure, paper, plain, guided) in measures {
            let (t, p) = paired_t_test(&plain, &guided);
            let figures =
                [format!("{:.1}", mean(&plain)), format!("{:.1}", mean(&guided)), format!("{t:.1}"), format!("{p:.4}")];
            grid.row([name, measure, paper].map(String::from).into_iter().chain(figures));
        }
    }
    println!("DAID's effect (Figures 7 and 8), with a one-tailed paired t-test over the eleven runs\n\n{grid}");
    Ok(())
}

/// The rules that test bases, each as its letters by offset.
type Motifs = Vec<(RuleId, BTreeMap<usize, char>)>;

fn motifs(theory: &Theory) -> Motifs {
    let letters = |rule: RuleId| {
        let (mut letters, mut pending) = (BTreeMap::new(), vec![theory[rule].body]);
        while let Some(condition) = pending.pop() {
            match &theory[condition] {
                Condition::All(members, _) => pending.extend(members),
                Condition::Letter { offset, allowed, .. } => drop(letters.insert(*offset as usize, allowed.letter())),
                _ => {}
            }
        }
        letters
    };
    theory.rules().map(|(rule, _)| (rule, letters(rule))).filter(|(_, letters)| !letters.is_empty()).collect()
}

/// The theory with this share of its letters added at random, or deleted if it is negative. Each rule keeps a letter.
fn with_noise(theory: &Theory, share: f64, random: &mut Random) -> Outcome<Expert> {
    let Kind::Dna(positions) = theory.schema().input(InputId(0)).kind else { return Err("not a DNA theory".into()) };
    let mut motifs = motifs(theory);
    let count = |motifs: &Motifs| motifs.iter().map(|(_, letters)| letters.len()).sum::<usize>();
    let wanted = (count(&motifs) as f64 * (1.0 + share)).round() as usize;
    while count(&motifs) != wanted {
        let (rule, offset) = (random.random_range(0..motifs.len()), random.random_range(0..positions.length()));
        let letters = &mut motifs[rule].1;
        if share > 0.0 {
            letters.entry(offset).or_insert(Bases(1 << random.random_range(0..4)).letter());
        } else if letters.len() > 1 {
            letters.remove(&offset);
        }
    }
    let mut text = theory.source().text().to_string();
    for (rule, letters) in motifs.iter().rev() {
        let motif: String = (0..positions.length()).map(|offset| letters.get(&offset).unwrap_or(&'n')).collect();
        let body = theory.span(Node::Condition(theory[*rule].body));
        text.replace_range(body.range(), &format!("sequence[{}] = \"{motif}\"", positions.first));
    }
    Ok(Theory::parse("noisy", text)?.into())
}

fn antecedent_noise() -> Outcome {
    let (expert, examples) = public::load("promoters", "promoters.csv")?;
    let theory = expert.theory();
    let mut grid = Grid::new(1);
    grid.row(["noise", "0%", "10%", "20%", "30%", "40%", "50%"]);
    for (name, sign) in [("added", 1.0), ("deleted", -1.0)] {
        let mut cells = vec![name.to_string()];
        for tenths in 0..=5 {
            let mut errors = Vec::new();
            for draw in 0..3 {
                let noisy = with_noise(theory, sign * f64::from(tenths) / 10.0, &mut random(draw, 0))?;
                errors.extend(run(&noisy, &examples, Recipe::Classic, false)?.errors);
            }
            cells.push(format!("{:.1}", mean(&errors)));
        }
        grid.row(cells);
    }
    println!(
        "Error on promoters, in %, with antecedents added or deleted (Figure 3), over three draws of noise\n\n{grid}"
    );
    println!("A plain network: {:.1}\n", mean(&run(&expert, &examples, Recipe::Plain, false)?.errors));
    println!("The paper: error rises with either noise, and always more with deletions. A plain network is worse than");
    println!("KBANN with 50% added, and better than KBANN with 30% deleted.");
    Ok(())
}

fn main() -> Outcome {
    daid_s_effect()?;
    antecedent_noise()
}
