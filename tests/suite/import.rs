//! `kbann import`: the theories that it writes, and its errors. tests/engines compares their answers with real engines'.

use insta::assert_snapshot;

use crate::scratch::Scratch;

const DATA: &str = "id,age,income,debt,state,grade,risk,owner,code,opened,closed,seen,decision
1,17,52000,9000,NV,A1,low,yes,0117,2018-01-31,2018-03-01,2018-02-01 09:30:00,decline
2,40,,4000,TX,G2,high,no,0250,2018-02-01,,2018-02-02 00:00:00,refer
3,63,31000,18000,nv,B1,medium,,0117,2019-07-14,2019-07-20,2018-01-31 23:59:59,approve
4,25,18000,0,FL,G1,low,yes,0031,2020-02-29,2021-03-01,,approve
";

/// Each source, and what the command makes of it.
fn transcript(file: &str, flags: &str, sources: &[&str], code: i32) -> String {
    let scratch = Scratch::new();
    scratch.write("d.csv", DATA);
    let one = |source: &&str| {
        let run = scratch.write(file, source).run(&format!("import {file} {flags}"));
        assert_eq!(run.code, code, "{source}\n{}{}", run.stdout, run.stderr);
        if code == 0 {
            scratch.write("t.rules", &run.stdout).ok("fmt --check t.rules");
        } else {
            assert!(run.stderr.contains("\nhelp: "), "{source}\n{}", run.stderr);
        }
        format!("{}\n\n{}{}\n────────\n", source.trim_end(), run.stdout, run.stderr)
    };
    sources.iter().map(one).collect()
}

fn when(conditions: &[&str]) -> Vec<String> {
    conditions.iter().map(|condition| format!("CASE WHEN {condition} THEN 'a' ELSE 'b' END")).collect()
}

fn slices(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}

#[test]
fn sql_reads_as_a_person_would_write_it() {
    let sources = [
        "-- Credit policy\nSELECT id, CASE WHEN income IS NULL THEN 'refer'\n  -- The law\n  WHEN age < 18 THEN 'decline'\n  \
         WHEN income BETWEEN 0 AND 20000 THEN 'refer' -- thin files\n  WHEN state IN ('NV', 'FL') AND NOT owner THEN 'refer'\n  \
         ELSE 'approve' END AS Decision FROM applications WHERE id > 0;",
        "WITH r AS (SELECT *, debt / NULLIF(income, 0) AS dti, age < 21 AS young, 12 * debt AS debt FROM t)\n\
         SELECT now(), CASE WHEN dti > 0.4 AND young THEN TRUE WHEN debt > 1e5 THEN TRUE ELSE FALSE END AS risky FROM r",
        "CASE WHEN owner = 'yes' THEN FALSE WHEN COALESCE(debt, 0) > 5000 THEN TRUE ELSE FALSE END",
        "CASE [state] WHEN 'TX' THEN 1 WHEN 'fl' THEN 2 END",
        "CASE WHEN age < 18 THEN 'x' WHEN debt > 0 AND income > 0 THEN 'y' WHEN age > 60 THEN 'x' END",
        "CASE WHEN age IS NOT NULL AND age > 60 THEN CASE WHEN code = '0117' THEN 'a' ELSE 'b' END \
         WHEN 1 = 0 THEN 'never' WHEN COALESCE(state, '') = '' THEN 'b' ELSE 'c' END",
        "CASE WHEN grade >= 'B1' OR grade LIKE '_2' THEN 'a' WHEN UPPER(state) = 'NV' THEN 'b' ELSE 'c' END",
    ];
    assert_snapshot!(transcript("p.sql", "--data d.csv", &sources, 0));
}

#[test]
fn dates_and_text_keep_their_types() {
    let sql = when(&[
        "opened >= DATE '2018-02-01' AND closed - opened > 30 OR YEAR(opened) = 2020",
        "seen < '2018-02-02' AND closed > opened + INTERVAL 7 DAY",
        "grade LIKE 'G%' OR state ILIKE '%v'",
    ]);
    let table = "opened,answer\n[2018-01-01..2018-02-01),a\n\">= date(\"\"2020-01-01\"\")\",b\n-,c\n";
    let refused = when(&["opened > '01/02/2018'", "seen = '2018-02-01'", "opened LIKE '2018%'", "opened > 20180201"]);
    let flags = "--data d.csv";
    assert_snapshot!(
        transcript("p.sql", flags, &slices(&sql), 0)
            + &transcript("p.csv", flags, &[table], 0)
            + &transcript("p.sql", flags, &slices(&refused), 1)
    );
}

#[test]
fn the_order_of_day_and_month_is_declared_or_asked_for() {
    let scratch = Scratch::new();
    scratch.write("p.sql", &when(&["day >= '2018-02-01'"])[0]).write("plain.csv", "day\n31/01/2018\n01/02/2018\n");
    assert!(scratch.ok("import p.sql --data plain.csv").contains("input day: date dmy."));
    scratch.write("open.csv", "day\n02/01/2018\n01/02/2018\n");
    assert!(scratch.fails("import p.sql --data open.csv").contains("--date-order"));
    assert!(scratch.ok("import p.sql --data open.csv --date-order mdy").contains("input day: date mdy."));
}

#[test]
fn types_come_from_the_rules_where_there_is_no_data() {
    let sources = when(&["\"Loan Amount\" > limit_ AND Tier = 'gold' AND tier <> 'iron' AND vip AND limit_ * 2 > 1"]);
    assert_snapshot!(transcript("p.sql", "--label offer", &slices(&sources), 0));
}

#[test]
fn a_table_reads_as_a_person_would_write_it() {
    let sources = [
        "Lending rules,,,,,\n\nRule,Age,State,Decision,Reason,Note\nR1,<18,-,decline,under age,\"By law,\nsince 1990\"\n\
         R2,[18..25],\"not(NV, FL)\",refer,young,\nR3,-,-,approve,,\nR4,> 90,-,refer,,\n",
        "age,risk,tier\n< 30,low,Gold\n-,-,gold.\n",
        "F;debt;owner;risk;limit\n1;> income;true;;100\n2;null, < 5%;;\"low\", \"medium\";250\n",
    ];
    assert_snapshot!(transcript("p.csv", "--data d.csv", &sources, 0));
}

#[test]
fn sql_that_cannot_be_translated_is_refused_at_its_place() {
    let mut sources = when(&[
        "age % 2 = 0",
        "age ^ 2 > 9",
        "LOG(income) > 9",
        "CAST(income AS INT) = 9",
        "soundex(state) = 'N100'",
        "SUM(debt) OVER () > 1",
        "state IN (SELECT state FROM watched)",
        "incme > 1",
        "state = \"NV\"",
        "state > 5",
        "age = 'old'",
        "age",
        "risk >= 'medium'",
        "state LIKE '[A-M]%'",
        "state = 'NV '",
        "state = ‘NV’",
        "a.age > b.age",
        "age > :limit",
        "id = 12345678901234567890",
        "opened < CURRENT_DATE",
        "opened + INTERVAL 1 MONTH < closed",
        "age > > 1",
        "state = 'NV",
    ]);
    let deep = format!("{}age > 1{}", "(".repeat(500), ")".repeat(500));
    sources.extend(
        [
            "",
            "CASE WHEN age > 1 THEN 'a' ELSE 'b'",
            "CASE WHEN age > 1 THEN income ELSE 0 END",
            "CASE WHEN age > 1 THEN 'a' END",
            "CASE WHEN age > 1 THEN 'a' ELSE 'b' END AS age",
            "SELECT age FROM t",
            "SELECT IF(age > 1, 1, 0) AS old, CASE WHEN debt > 1 THEN 1 ELSE 0 END AS owes FROM t",
            "SELECT CASE WHEN age > 1 THEN 1 ELSE 0 END FROM t UNION SELECT 1",
            "SELECT CASE WHEN age > 1 THEN 1 ELSE 0 END FROM t; SELECT 2",
        ]
        .map(String::from),
    );
    assert_snapshot!(transcript("p.sql", "--data d.csv", &slices(&sources), 1));

    let long = |operator: &str, terms| format!("age{} > 1", format!(" {operator} age").repeat(terms));
    let doubling = (0..40).fold("age".to_owned(), |inner, _| format!("GREATEST({inner}, debt)")) + " > 1";
    for source in when(&[&deep, &long("+", 4900), &long("+", 100_000), &long("||", 4900), &doubling]) {
        let message = Scratch::new().write("p.sql", source).fails("import p.sql");
        assert!(message.contains("too large") || message.contains("cannot be translated"), "{message}");
    }
}

#[test]
fn a_table_that_cannot_be_translated_is_refused_at_its_cell() {
    let cells =
        ["18-25", "between 1 and 2", "\"> 1,000\"", "[1..", "> 0.3 * income", "\"not(1,)\"", "1, 2", "old", ">"];
    let mut sources = Vec::from_iter(cells.map(|cell| format!("age,answer\n{cell},a\n-,b\n")));
    sources.extend(
        [
            "state,answer\nany,a\n-,b\n",
            "age;answer\n> 0,5;a\n-;b\n",
            "age,answer\n> 1,\n-,b\n",
            "age,debt\n> 1,> 2\n",
            "P,age,answer\n1,> 1,a\n2,-,b\n",
            "Segment,age,answer\nyoung,< 20,a\nold,-,b\n",
            "age,answer\n",
            "> 1,a\n-,b\n",
        ]
        .map(String::from),
    );
    assert_snapshot!(transcript("p.csv", "--data d.csv", &slices(&sources), 1));
}

#[test]
fn a_decimal_mark_settles_a_comma_between_digits() {
    let scratch = Scratch::new();
    scratch.write("p.csv", "x;y\n> 1,500;a\n-;b\n");
    assert!(scratch.ok("import p.csv --decimal point").contains("x > 1500,"));
    assert!(scratch.ok("import p.csv --decimal comma").contains("x > 1.5,"));
}

#[test]
fn assuming_complete_columns_gives_the_same_answer_or_none() {
    let scratch = Scratch::new();
    scratch.write("d.csv", DATA).write("gaps.csv", "age,income\n,1\n30,\n");
    scratch.write("p.sql", "CASE WHEN age < 18 THEN 'a' WHEN income < 5 THEN 'b' ELSE 'c' END");
    scratch.ok("import p.sql --data d.csv -o exact.rules");
    scratch.ok("import p.sql --data d.csv --assume-complete -o plain.rules");
    assert!(scratch.read("plain.rules").contains("if age < 18 then a"));
    assert_eq!(scratch.ok("predict exact.rules gaps.csv"), "answer\nb\nc\n");
    assert_eq!(scratch.ok("predict plain.rules gaps.csv"), "answer\n\"\"\nc\n");
    assert!(scratch.fails("import p.sql --data d.csv -o plain.rules").contains("--force"));
}

#[test]
fn the_manual_shows_what_the_command_writes() {
    let blocks = Vec::from_iter(include_str!("../../docs/import.md").split("```").skip(1).step_by(2));
    let [sql, data, _, theory] = [0, 1, 2, 3].map(|block| blocks[block].split_once('\n').unwrap().1);
    let scratch = Scratch::new();
    assert_eq!(scratch.write("policy.sql", sql).write("d.csv", data).ok("import policy.sql --data d.csv"), theory);
}

#[test]
fn a_cell_that_cannot_mean_what_it_says_is_refused_with_its_cure() {
    for (table, cure) in [
        ("age,answer\n\">= 10, < 20\",a\n-,b\n", "`[10..20)`"),
        ("state,answer\n\"!= NV, != FL\",a\n-,b\n", "`not(a, b)`"),
        ("age,answer\n[10..1],a\n-,b\n", "holds no value"),
        ("Hit policy: COLLECT,\nage,answer\n> 1,a\n-,b\n", "not first match"),
        ("opened,answer\n>= 31/01/2018,a\n-,b\n", "as in 2018-02-01"),
        ("opened,answer\n>= 2018-02-30,a\n-,b\n", "line 2, cell 1: the calendar has no"),
    ] {
        let message = transcript("p.csv", "--data d.csv", &[table], 1);
        assert!(message.contains(cure), "{message}");
    }
}

#[test]
fn notes_say_where_the_data_may_be_read_otherwise() {
    let scratch = Scratch::new();
    scratch.write("d.csv", "id,region\n1,EU\n2,NA\n").write("p.sql", &when(&["region IN ('EU', 'UK', 'US')"])[0]);
    let theory = scratch.ok("import p.sql --data d.csv");
    assert!(theory.contains(r#"region has "NA""#) && theory.contains(r#"never "UK" or "US""#), "{theory}");
    assert!(scratch.write("p.sql", &when(&["seen > '2018-02-01'"])[0]).ok("import p.sql").contains("time of day"));
}

#[test]
fn the_latest_of_some_dates_and_a_cast_of_any_condition_are_translated() {
    let scratch = Scratch::new();
    scratch.write("d.csv", DATA);
    for (condition, answers) in [
        ("GREATEST(closed, opened) >= DATE '2018-03-01'", "answer\na\nb\na\na\n"),
        ("LEAST(closed, opened) = DATE '2018-02-01'", "answer\nb\na\nb\nb\n"),
        ("CAST((age > 30) IS TRUE AS INT) = 1", "answer\nb\na\na\nb\n"),
    ] {
        scratch.write("p.sql", &when(&[condition])[0]).ok("import p.sql --data d.csv -o t.rules --force");
        assert_eq!(scratch.ok("predict t.rules d.csv"), answers, "{condition}");
    }
}
