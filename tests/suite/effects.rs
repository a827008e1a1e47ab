//! What `show` and the report say that a model has learnt, held to the truths that its rows were drawn from.

use kbann::explain::{Effects, Response};
use kbann::model::Recipe;
use rand::RngExt;

use crate::attributions::{drawn, fitted, label, saved_models};
use crate::scratch::Scratch;

fn responses(theory: &str, csv: &str) -> Vec<Response> {
    let effects = Effects::of(&fitted(theory, csv, Recipe::Network).0).unwrap();
    effects.thresholds.into_iter().map(|threshold| threshold.response).collect()
}

#[track_caller]
fn assert_moved(response: &Response, wanted: f64, tolerance: f64) {
    let is_near =
        matches!(response, Response::Moved { value, .. } if (value.as_f64().unwrap() - wanted).abs() <= tolerance);
    assert!(is_near, "{response:?} is not at {wanted}");
}

#[test]
fn a_wrong_threshold_is_learnt_in_its_own_units_and_a_right_one_stays() {
    let csv = drawn("glucose,visits,bmi,age,y", 1000, |random| {
        let (glucose, visits) = (random.random_range(70.0..200.0), random.random_range(0..8));
        let (bmi, age) = (random.random_range(18.0..42.0), random.random_range(10..80));
        format!("{glucose},{visits},{bmi},{age},{}", glucose > 150.0 && bmi > 30.0 || visits >= 6)
    });
    let theory = "input glucose, visits, bmi, age: number. output y: bool.
        y if glucose > 126 and bmi > 30. y if 4 <= visits. fixed not y if age < 5.";
    let found = responses(theory, &csv);
    assert_moved(&found[0], 150.0, 4.0);
    assert_moved(&found[2], 6.0, 0.0);
    assert_eq!([&found[1], &found[3]], [&Response::AsWritten, &Response::Fixed]);
}

#[test]
fn factors_formulas_and_ordered_values_are_learnt_too() {
    const GRADES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
    let csv = drawn("debt,income,grade,y", 1000, |random| {
        let (debt, income) = (random.random_range(0.0..60.0), random.random_range(50.0..100.0));
        let grade = random.random_range(0..6);
        format!("{debt},{income},{},{}", GRADES[grade], debt > 0.45 * income || grade >= 5)
    });
    for comparison in ["debt > income * 0.3", "burden > 0.3"] {
        let theory = format!(
            "input debt, income: number. input grade: ordered {{a, b, c, d, e, f}}. output y: bool.
            let burden = debt / income. y if {comparison}. y if grade >= e."
        );
        let found = responses(&theory, &csv);
        assert_moved(&found[0], 0.45, 0.04);
        assert!(matches!(&found[1], Response::Moved { comparison, .. } if comparison == "grade >= f"), "{found:?}");
    }
}

#[test]
fn a_slope_and_an_input_that_does_not_matter_get_no_learnt_value() {
    let csv = drawn("x,z,y", 2000, |random| {
        let [x, z] = [(); 2].map(|()| random.random_range(0.0..100.0));
        format!("{x},{z},{}", label(random, 0.04 * (x - 50.0)))
    });
    let theory = "input x, z: number. output y: bool. y if x > 30 and z > 20.";
    let effects = Effects::of(&fitted(theory, &csv, Recipe::Plain).0).unwrap();
    let [slope, idle] = [0, 1].map(|index| &effects.thresholds[index].response);
    assert!(
        matches!(slope, Response::Gradual { .. }) && !matches!(idle, Response::Moved { .. } | Response::AsWritten),
        "{effects:?}"
    );

    let [x, z] = &effects.inputs[..] else { panic!("{effects:?}") };
    assert!(x.name == "x" && z.importance < 0.1, "{effects:?}");
    for point in &x.points {
        assert!((point.log_odds[0] - 0.04 * (point.value.as_f64().unwrap() - 50.0)).abs() < 0.35, "{point:?}");
    }
}

#[test]
fn every_trained_model_has_effects_though_its_file_keeps_no_background() {
    for (name, expert, _) in saved_models() {
        let effects = Effects::of(&expert);
        assert_eq!(effects.is_some(), expert.training().is_some(), "{name}");
        if let Some(Effects { inputs, .. }) = effects {
            let mut points = inputs.iter().flat_map(|effect| &effect.points);
            assert!(points.all(|point| point.log_odds.iter().all(|own| own.is_finite())), "{name}");
            assert!(inputs[0].importance > 0.1, "{name}");
        }
    }
}

#[test]
fn show_and_the_report_give_effects_and_thresholds_and_the_file_keeps_nothing_of_a_protected_input() {
    let csv = drawn("x,kind,race,y", 300, |random| {
        let (x, kind, race) = (random.random_range(0..100), random.random_range(0..2), random.random_range(0..2));
        format!("{x},{},{},{}", ["<b>", "plain"][kind], ["p", "q"][race], x > 70 && kind == 0)
    });
    let scratch = Scratch::new();
    let theory =
        "input x: number. input kind: {\"<b>\", plain}. input race: {p, q} protected. output y: bool.\ny if x > 50.";
    scratch.write("t.rules", theory).write("d.csv", csv).ok("train t.rules d.csv --recipe network -o m.kbann");
    let shown = scratch.json("show m.kbann");
    let learnt = shown["thresholds"][0]["learnt"].as_f64().unwrap_or_else(|| panic!("{}", shown["thresholds"]));
    assert!((learnt - 70.0).abs() <= 4.0, "{learnt}");
    let (text, page) = (scratch.ok("show m.kbann"), scratch.ok("report m.kbann d.csv -o -"));
    assert!(
        text.contains(&format!("x > 50   x > {learnt}")) && text.contains("only the written rules may use it: race"),
        "{text}"
    );
    assert!(
        page.contains(&format!("<code>x &gt; {learnt}</code>"))
            && page.contains("The effect of kind")
            && !page.contains("<b>")
    );
    let contributions = scratch.ok("predict m.kbann d.csv --contributions");
    assert!(contributions.lines().skip(1).all(|line| line.ends_with(",0.0")), "{contributions}");
    assert!(scratch.read("m.kbann").ends_with(",\"unknown\"]}\n"));
}
