//! `eval` and `cv` under goals and weights, by group and in order of time. `tests/engines` checks their statistics.

use serde_json::json;

use crate::scratch::Scratch;

const THEORY: &str = "input x: number. output y: bool. let double = 2 * x. y if x > 5.";

/// One hit, one miss, one false alarm, four correct rejections, and a row of each class without an answer.
const TABLE: &str = "x,y,w,site\n9,yes,3,10\n1,yes,1,9\n8,no,1,North\n2,no,1,north\n2,no,1,\n3,no,1,9\n0,no,0,9\n\
                     ,yes,1,10\n,no,1,10\n4,,,9\n";

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.rules", THEORY).write("d.csv", TABLE);
    scratch
}

#[test]
fn a_row_without_an_answer_is_wrong_except_among_the_answered() {
    let figures = scratch().json("eval t.rules d.csv");
    assert_eq!([&figures["sensitivity"], &figures["specificity"], &figures["coverage"]], [1. / 3., 4. / 6., 7. / 9.]);
    assert_eq!([&figures["answered"]["sensitivity"], &figures["answered"]["specificity"]], [0.5, 0.8]);
    assert_eq!(figures["baseline"], json!({"class": "false", "accuracy": 6. / 9.}));
}

#[test]
fn goals_judge_the_answers_and_move_none() {
    let scratch = scratch();
    let call = "eval t.rules d.csv --class-weight true=8 --min-recall true=0.9 --max-rate true=0.25";
    let figures = scratch.json(call);
    assert_eq!(figures["confusion"], scratch.json("eval t.rules d.csv")["confusion"]);
    assert_eq!(figures["cost"], 2.0);
    assert_eq!([&figures["goals"][0]["met"], &figures["goals"][1]["met"]], [false, true]);
    assert!(scratch.fails("eval t.rules d.csv --min-recall sick=0.9").contains("`sick`"));
    insta::assert_snapshot!(scratch.ok(&format!("{call} --by site --score double")));
}

#[test]
fn weights_change_shares_and_a_bad_one_is_an_error() {
    let scratch = scratch();
    let figures = scratch.json("eval t.rules d.csv --weight w");
    assert_eq!([&figures["rows"], &figures["sensitivity"], &figures["precision"]], [8.0, 0.6, 0.75]);
    for bad in ["-1", "", "heavy", "1e200"] {
        scratch.write("bad.csv", format!("x,y,w\n1,no,1\n2,yes,{bad}\n"));
        let error = scratch.fails("eval t.rules bad.csv --weight w");
        assert!(error.contains("line 3, column `w`") && error.contains("is not a weight"), "{error}");
    }
    assert!(scratch.write("bad.csv", "x,y,w\n1,no,0\n").fails("cv t.rules bad.csv --weight w").contains("weight 0"));
    assert!(scratch.fails("eval t.rules d.csv --weight size").contains("give `--weight`"));
}

#[test]
fn groups_ignore_letter_case_and_keep_the_rows_without_one() {
    let figures = scratch().json("eval t.rules d.csv --by site");
    let groups = figures["groups"].as_array().unwrap().iter().map(|group| json!([group["group"], group["rows"]]));
    assert_eq!(json!(Vec::from_iter(groups)), json!([["9", 3], ["10", 3], ["North", 2], [null, 1]]));
}

#[test]
fn a_score_is_judged_where_it_is_known() {
    let scratch = scratch();
    let figures = scratch.json("eval t.rules d.csv --score double");
    assert_eq!([&figures["auc"], &figures["score"]["rows"]], [0.6, 7.0]);
    assert!(scratch.run("eval t.rules d.csv --score triple").stderr.contains("one of `double`, `x`"));
}

/// The row number and the fold of each tested row, for a table with these times whose second row has no label.
fn folds(times: &[&str], flags: &str) -> Result<Vec<String>, String> {
    let scratch = scratch();
    let rows = times.iter().enumerate().map(|(row, time)| {
        format!("{row},{},{time},{}\n", if row == 1 { "" } else { ["yes", "no"][row % 2] }, row % 2)
    });
    scratch.write("d.csv", format!("x,y,t,g\n{}", String::from_iter(rows)));
    let run = scratch.run(&format!("cv t.rules d.csv --recipe network --folds 2 --time t --predictions - {flags}"));
    let place = |line: &str| line.split(',').step_by(2).take(2).collect::<Vec<_>>().join(" ");
    if run.code == 0 { Ok(run.stdout.lines().skip(1).map(place).collect()) } else { Err(run.stderr) }
}

#[test]
fn folds_follow_time_and_keep_ties_together() {
    let expected = Ok(["1 2", "3 1", "5 1", "7 1"].map(String::from).to_vec());
    assert_eq!(folds(&["100", "", "20", "3", "20", "3", "20"], ""), expected);
    let dates =
        ["2021-01", "", "2020-03-01", "2020/2/29", "2020-03-01 00:00", "2020-02-29", "2020-02-29T23:00:00-01:00"];
    assert_eq!(folds(&dates, ""), expected);
}

#[test]
fn times_that_give_no_sure_order_are_refused() {
    let refuses = |times: &[&str], flags, words| assert!(folds(times, flags).unwrap_err().contains(words), "{times:?}");
    for bad in ["01/02/2020", "01.02.2020", "2021-02-29", "17", ""] {
        refuses(&["2020-01-01", "", "2020-01-02", bad], "", "line 5, column `t`");
    }
    refuses(&["01/02/2020", "", "02/02/2020", "03/02/2020"], "", "could be 2020-02-01 or 2020-01-02");
    refuses(&["1", "", "1", "2"], "", "distinct times");
    refuses(&["1", "", "2", "3"], "--repeats 2", "`--repeats`");
    refuses(&["1", "", "2", "3"], "--group g", "`--group`");
}

#[test]
fn repeats_do_not_narrow_an_interval() {
    let scratch = scratch();
    let interval = |flags: &str| {
        let figures = scratch.json(&format!("cv t.rules d.csv --recipe network --folds 2 {flags}"));
        figures["theory"]["sensitivity_interval"].clone()
    };
    assert_eq!(interval("--repeats 4"), interval(""));
    assert_eq!(interval(""), scratch.json("eval t.rules d.csv")["sensitivity_interval"]);
}

#[test]
fn a_blend_s_members_are_scored_at_its_operating_point() {
    let row = |row: usize| format!("{},{}\n", row % 40, row % 40 >= 24 && row.is_multiple_of(3));
    let scratch = Scratch::new();
    scratch.write("t.rules", "input x: number. output y: bool. goal cost true = 10. y if x > 30.");
    scratch
        .write("d.csv", format!("x,y\n{}", (0..120).map(row).collect::<String>()))
        .ok("train t.rules d.csv -o m.kbann");
    let figures = scratch.json("eval m.kbann d.csv");
    let networks = Vec::from_iter(
        figures["experts"].as_array().unwrap().iter().filter(|it| !it["name"].to_string().contains("rules")),
    );
    // No row is likelier than not to be true, so the likeliest class would catch none.
    assert!(!networks.is_empty() && networks.iter().all(|it| it["recall"].as_f64().unwrap() > 0.5), "{figures:#}");
    assert!(scratch.ok("eval m.kbann d.csv").contains("recall of `true`  precision    cost  share of rows"));
}
