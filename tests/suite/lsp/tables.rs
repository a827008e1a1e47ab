//! What the server adds once it is told of a table.
#![cfg(unix)]

use lsp_server::{Message, Request};
use serde_json::{Value, json};

use super::{Editor, list};
use crate::scratch::Scratch;

const THEORY: &str = "input age: number.
input smokes: bool.
output risk: bool.
risk if old and smokes.
old if age >= 40.
fixed not risk if age < 10.
";

/// Each age from 0 to 99, with and without smoking. Smokers are at risk from `least`.
fn table(least: usize) -> String {
    let rows = (0..200).map(|row| format!("{},{},{}\n", row / 2, row % 2, row % 2 == 1 && row / 2 >= least));
    format!("age,smokes,risk\n{}", String::from_iter(rows))
}

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("people.csv", table(60)).write("theories/risk.rules", THEORY);
    scratch
}

fn open(scratch: &Scratch, tables: &Value) -> Editor {
    let (mut editor, uri) = (Editor::start(), |name| format!("file://{}", scratch.path(name).display()));
    let actions = json!({"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}});
    let parameters = json!({
        "capabilities": {"textDocument": {"codeAction": actions}, "workspace": {"inlayHint": {"refreshSupport": true}}},
        "workspaceFolders": [{"uri": uri(""), "name": "work"}],
        "initializationOptions": {"tables": tables},
    });
    assert_eq!(editor.try_ask("initialize", parameters).unwrap()["capabilities"]["inlayHintProvider"], true);
    (editor.uri, editor.text) = (uri("theories/risk.rules"), THEORY.to_owned());
    let document = json!({"uri": editor.uri, "languageId": "rules", "version": 0, "text": THEORY});
    editor.tell("textDocument/didOpen", json!({"textDocument": document}));
    editor
}

impl Editor {
    fn lines(&self, first: usize, end: usize) -> Value {
        let [start, end] = [first, end].map(|line| json!({"line": line, "character": 0}));
        json!({"textDocument": {"uri": self.uri}, "range": {"start": start, "end": end}})
    }

    /// Each hint's label, after the text of its line.
    fn hints(&mut self) -> Vec<String> {
        let hints = self.try_ask("textDocument/inlayHint", self.lines(0, 99)).unwrap();
        let before = |hint: &Value| self.text[..self.offset(&hint["position"])].lines().last().unwrap().to_owned();
        list(&hints).iter().map(|hint| format!("{} {}", before(hint), hint["label"].as_str().unwrap())).collect()
    }

    fn first_diagnostic(&mut self) -> Value {
        std::iter::repeat_with(|| self.diagnostics()).find_map(|all| all.into_iter().next()).unwrap()
    }

    fn configure(&mut self, tables: &Value) {
        self.tell("workspace/didChangeConfiguration", json!({"settings": {"kbann": {"tables": tables}}}));
    }

    /// The parameters of the next message with this method.
    fn next(&mut self, wanted: &str) -> Value {
        loop {
            match self.receive() {
                Message::Notification(notice) if notice.method == wanted => return notice.params,
                Message::Request(request) if request.method == wanted => return request.params,
                _ => {}
            }
        }
    }
}

#[test]
fn each_rule_shows_the_hits_and_precision_that_diagnose_gives() {
    let scratch = scratch();
    let mut editor = open(&scratch, &json!([{"data": "people.csv"}]));
    let expected = [
        "risk if old and smokes. 60 hits, 66.7% precision",
        "old if age >= 40. 120 hits, 66.7% precision",
        "fixed not risk if age < 10. 20 hits, 100.0% precision",
    ];
    assert_eq!(editor.hints(), expected);
    let inner = &scratch.json("diagnose theories/risk.rules people.csv")["rules"][1];
    assert_eq!((&inner["holds"], &inner["precision"]), (&json!(120), &json!(40.0 / 60.0)));

    let some = editor.try_ask("textDocument/inlayHint", editor.lines(3, 4)).unwrap();
    assert_eq!(list(&some).len(), 1);
    assert_eq!(some[0]["tooltip"], "It holds on 60 rows of 200. `risk` is right on 66.7% of them.");
    assert_eq!(editor.set(&THEORY.replace("40", "400")).hints()[0], "risk if old and smokes. 0 hits");
    assert_eq!(editor.set(&THEORY.replace("40", "")).hints(), [""; 0]);
}

#[test]
fn a_finding_is_a_quick_fix_and_never_a_safe_one() {
    let scratch = scratch();
    let mut editor = open(&scratch, &json!([{"data": "people.csv"}]));
    let finding = editor.first_diagnostic();
    assert_eq!(finding["code"], "W311");
    let actions = editor.at("codeAction", "40");
    assert!(list(&actions).iter().all(|action| action["kind"] == "quickfix"), "{actions}");
    let fixed = editor.edited(&actions[0]["edit"]["changes"][&editor.uri]);
    assert_eq!(fixed, THEORY.replace("40", "60"));
    assert_eq!(editor.set(&fixed).hints()[0], "risk if old and smokes. 40 hits, 100.0% precision");
    assert_eq!(editor.at("codeAction", "60"), json!([]));
}

#[test]
fn the_table_follows_the_settings_the_file_and_the_declarations() {
    let scratch = scratch();
    scratch.write("other.csv", table(70).replace("risk", "outcome"));
    let mut editor = open(&scratch, &json!([{"data": "people.csv", "theory": "elsewhere"}]));
    assert_eq!(editor.hints(), [""; 0]);
    editor.configure(&json!([
        {"data": "people.csv", "theory": "theories/risk"},
        {"data": "other.csv", "theory": "theories", "flags": ["--label", "outcome"]},
        {"data": "people.csv"},
    ]));
    editor.next("workspace/inlayHint/refresh");
    assert!(editor.hints()[0].ends_with("60 hits, 50.0% precision"));

    scratch.write("other.csv", table(85).replace("risk", "outcome"));
    editor.tell("textDocument/didSave", json!({"textDocument": {"uri": editor.uri}}));
    assert!(editor.hints()[0].ends_with("60 hits, 25.0% precision"));
    scratch.write("other.csv", table(40).replace("risk", "outcome"));
    assert!(editor.set(THEORY).hints()[0].ends_with("60 hits, 100.0% precision"));
    assert!(editor.set(&THEORY.replace("number", "number missing {99}")).hints()[0].contains("59 hits"));

    editor.configure(&json!([]));
    assert_eq!(editor.hints(), [""; 0]);
}

#[test]
fn a_bad_table_or_setting_is_reported_with_its_cure() {
    let scratch = scratch();
    scratch
        .write("cell.csv", "age,smokes,risk\n30,yes,no\n41,yes,no\nold,no,no\n")
        .write("lacks.csv", "age,risk\n30,no\n");
    for (table, words) in [
        (
            json!({"data": "absent.csv"}),
            ["the rules are not scored: cannot read", "absent.csv", "help: correct `data`"],
        ),
        (json!({"data": "cell.csv"}), ["cell.csv", "line 4", "`old`"]),
        (json!({"data": "lacks.csv"}), ["lacks.csv", "`smokes`", "help: "]),
        (json!({"data": "people.csv", "flags": ["--min-recall", "ill=0.9"]}), ["no findings: ", "`ill`", "`true`"]),
    ] {
        let mut editor = open(&scratch, &json!([table]));
        let problem = editor.first_diagnostic();
        assert!(words.iter().all(|word| problem["message"].as_str().unwrap().contains(word)), "{problem}");
        assert_eq!(editor.places(&[problem]), ["3:risk"]);
        assert_eq!(editor.hints().is_empty(), table["data"] != "people.csv");
    }
    for (tables, word) in [
        (json!("people.csv"), "expected a sequence"),
        (json!([{"table": "people.csv"}]), "unknown field `table`"),
        (json!([{"data": "people.csv", "flags": ["--labels", "x"]}]), "'--labels'"),
    ] {
        let shown = open(&scratch, &tables).next("window/showMessage");
        assert!(shown["message"].as_str().unwrap().contains(word), "{shown}");
    }
}

#[test]
fn every_request_is_answered_during_a_burst_of_typing() {
    let scratch = scratch();
    let mut editor = open(&scratch, &json!([{"data": "people.csv"}]));
    for age in 0..50 {
        editor.set(&THEORY.replace("40", &(10 + age).to_string()));
        let request = Request::new(age.into(), "textDocument/inlayHint".into(), editor.lines(4, 5));
        Message::from(request).write(&mut editor.input).unwrap();
    }
    let mut unanswered = Vec::from_iter(0..50);
    while !unanswered.is_empty() {
        let Message::Response(response) = editor.receive() else { continue };
        let age = unanswered.remove(unanswered.iter().position(|&age| response.id == age.into()).unwrap());
        match response.response_result {
            Ok(hints) => assert!(hints[0]["label"].as_str().unwrap().starts_with(&format!("{} hits", 180 - 2 * age))),
            Err(error) => assert!(error.code == -32801 && age < 49, "{error:?}"),
        }
    }
}
