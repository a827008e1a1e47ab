//! The language server, driven through its protocol. editors/neovim/test.lua drives it from a real editor.

mod protocol;
mod tables;

use std::io::BufReader;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use insta::assert_snapshot;
use lsp_server::{Message, Notification, Request, ResponseError};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::generate::{self, Shape};

const URI: &str = "file:///t.rules";

const THEORY: &str = r#"# Years since birth.
input age, `net income`: number.
input colour, trim: {red, green, "dark 💙"}.
output risk: {low, high} default low.
let limit = 65.
risk = high if old and colour in {red, "dark 💙"} and trim != red.
old if age > limit.
old if missing(age) and `net income` < 1.
test "a pensioner" given age = 70, colour = red, trim = green expect risk = high.
"#;

struct Editor {
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    text: String,
    version: i32,
    uri: String,
}

impl Editor {
    fn start() -> Editor {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kbann"));
        let mut server = command.args(["lsp", "--stdio"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        Editor { server, input, output, text: String::new(), version: 0, uri: URI.to_owned() }
    }

    /// An editor that can take everything.
    fn open(text: &str) -> Editor {
        let kinds = json!({"valueSet": Vec::from_iter(1..=26)});
        let capabilities = json!({
            "hover": {"contentFormat": ["markdown", "plaintext"]},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true, "symbolKind": kinds},
            "completion": {"completionItemKind": kinds},
            "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}, "isPreferredSupport": true},
            "publishDiagnostics": {"relatedInformation": true, "tagSupport": {"valueSet": [1, 2]}},
        });
        Editor::open_with(&capabilities, text)
    }

    fn open_with(capabilities: &Value, text: &str) -> Editor {
        let mut editor = Editor::start();
        editor.try_ask("initialize", json!({"capabilities": {"textDocument": capabilities}})).unwrap();
        editor.tell("initialized", json!({}));
        let document = json!({"uri": URI, "languageId": "rules", "version": 0, "text": text});
        editor.tell("textDocument/didOpen", json!({"textDocument": document}));
        editor.text = text.to_owned();
        editor
    }

    fn tell(&mut self, method: &str, parameters: Value) {
        Message::from(Notification::new(method.into(), parameters)).write(&mut self.input).unwrap();
    }

    fn change(&mut self, change: Value) {
        self.version += 1;
        let document = json!({"uri": self.uri, "version": self.version});
        self.tell("textDocument/didChange", json!({"textDocument": document, "contentChanges": [change]}));
    }

    fn set(&mut self, text: &str) -> &mut Editor {
        self.text = text.to_owned();
        self.change(json!({"text": text}));
        self
    }

    fn receive(&mut self) -> Message {
        Message::read(&mut self.output).unwrap().expect("the server is alive")
    }

    fn try_ask(&mut self, method: &str, parameters: Value) -> Result<Value, ResponseError> {
        Message::from(Request::new(1.into(), method.into(), parameters)).write(&mut self.input).unwrap();
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result;
            }
        }
    }

    /// A request with every parameter that any takes, at a place in bytes.
    fn try_at(&mut self, method: &str, offset: usize, new_name: &str) -> Result<Value, ResponseError> {
        let before = &self.text[..offset];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({"line": before.matches('\n').count(), "character": column});
        let parameters = json!({
            "textDocument": {"uri": self.uri},
            "position": position,
            "range": {"start": position, "end": position},
            "context": {"includeDeclaration": true, "diagnostics": [], "triggerKind": 1},
            "newName": new_name,
        });
        self.try_ask(&format!("textDocument/{method}"), parameters)
    }

    /// At the start of the first `place` in the text.
    fn at(&mut self, method: &str, place: &str) -> Value {
        self.try_at(method, self.text.find(place).unwrap(), "").unwrap()
    }

    fn diagnostics(&mut self) -> Vec<Value> {
        loop {
            if let Message::Notification(notice) = self.receive()
                && notice.params["version"] == self.version
            {
                return list(&notice.params["diagnostics"]).to_vec();
            }
        }
    }

    fn offset(&self, position: &Value) -> usize {
        let [line, column] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
        let start: usize = self.text.split_inclusive('\n').take(line).map(str::len).sum();
        let units: Vec<u16> = self.text[start..].encode_utf16().take(column).collect();
        start + String::from_utf16(&units).unwrap().len()
    }

    fn range(&self, range: &Value) -> std::ops::Range<usize> {
        self.offset(&range["start"])..self.offset(&range["end"])
    }

    /// Each item's line, from 1, and the text under its range.
    fn places(&self, items: &[Value]) -> Vec<String> {
        let line = |item: &Value| item["range"]["start"]["line"].as_u64().unwrap() + 1;
        items.iter().map(|item| format!("{}:{}", line(item), &self.text[self.range(&item["range"])])).collect()
    }

    fn edited(&self, edits: &Value) -> String {
        let mut edits: Vec<_> = list(edits).iter().map(|it| (self.range(&it["range"]), &it["newText"])).collect();
        edits.sort_by_key(|(range, _)| range.start);
        let mut text = self.text.clone();
        edits.into_iter().rev().for_each(|(range, new)| text.replace_range(range, new.as_str().unwrap()));
        text
    }

    fn rename(&mut self, place: &str, name: &str) -> Result<String, String> {
        let edit = self.try_at("rename", self.text.find(place).unwrap(), name).map_err(|error| error.message)?;
        Ok(self.edited(&edit["changes"][URI]))
    }

    /// What could be written at the `§` in a statement that is put before the theory's rules.
    fn complete(&mut self, statement: &str) -> String {
        let marked = THEORY.replace("risk = high if", &format!("{statement}\nrisk = high if"));
        let items = self.set(&marked.replace('§', "")).try_at("completion", marked.find('§').unwrap(), "").unwrap();
        let replaced = list(&items).first().map_or("", |item| &self.text[self.range(&item["textEdit"]["range"])]);
        let written: Vec<_> = list(&items).iter().map(|item| item["textEdit"]["newText"].as_str().unwrap()).collect();
        format!("{statement}\n    «{replaced}» {}\n", written.join(" "))
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn diagnostics_follow_each_edit_in_utf_16_columns() {
    let mut editor = Editor::open(THEORY);
    assert_eq!(editor.diagnostics(), [] as [Value; 0]);
    // `trim` on line 6 lies after an emoji, which is two units wide.
    let range = json!({"start": {"line": 5, "character": 54}, "end": {"line": 5, "character": 58}});
    editor.change(json!({"range": range, "text": "trmi"}));
    editor.text = THEORY.replace("trim !=", "trmi !=");
    let found = editor.diagnostics();
    assert_eq!(editor.places(&found), ["6:trmi"]);
    assert!(found[0]["message"].as_str().unwrap().contains("did you mean `trim`?") && found[0]["severity"] == 1);

    // The error is cleared at once, and the lints follow.
    assert_eq!(editor.set(&format!("{THEORY}spare if age > 1.")).diagnostics(), [] as [Value; 0]);
    let found = editor.diagnostics();
    assert_eq!((editor.places(&found), &found[0]["code"]), (vec!["10:spare".to_owned()], &json!("W206")));
    let allow = editor.at("codeAction", "spare");
    let allowed = editor.edited(&list(&allow).last().unwrap()["edit"]["changes"][URI]);
    assert!(allowed.ends_with("# allow(unused)\nspare if age > 1."), "{allowed}");
    assert_eq!(editor.set(&allowed).diagnostics(), [] as [Value; 0]);
}

#[test]
fn quick_fixes_cure_their_diagnostics() {
    let mut editor = Editor::open(&THEORY.replace("age > limit", "agee > limit"));
    let actions = editor.at("codeAction", "agee");
    assert_eq!(actions[0]["title"], "Replace `agee` with `age`");
    assert_eq!(editor.edited(&actions[0]["edit"]["changes"][URI]), THEORY);
    let actions = editor.set(&THEORY.replace(" and ", " && ")).at("codeAction", "&& `net");
    assert_eq!((&actions[0]["isPreferred"], &actions[1]["kind"]), (&json!(true), &json!("source.fixAll")));
    assert_eq!(editor.edited(&actions[1]["edit"]["changes"][URI]), THEORY);
}

#[test]
fn names_and_values_lead_to_their_definitions_and_uses_also_in_broken_statements() {
    let mut editor = Editor::open(&format!("{THEORY}odd if colour = red and old and > age."));
    let mut places = |method, place| {
        let found = editor.at(method, place);
        editor.places(list(&found))
    };
    assert_eq!(places("definition", "old and colour"), ["7:old", "8:old"]);
    assert_eq!(places("definition", "\"dark 💙\"} and"), ["3:\"dark 💙\""]);
    assert_eq!(places("references", "red"), ["3:red", "6:red", "6:red", "9:red", "10:red"]);
    assert_eq!(places("references", "age,"), ["2:age", "7:age", "8:age", "9:age", "10:age"]);
    assert_eq!(places("documentHighlight", "low"), ["4:low", "4:low"]);
    assert_eq!(places("definition", "65"), [""; 0]);
}

#[test]
fn hover_outline_and_colours_describe_a_broken_text() {
    let mut editor = Editor::open(&format!("{THEORY}odd if agee > and old. /* two\nlines */"));
    let mut report = String::new();
    for place in ["age > limit", "old and colour", "limit.", "high if", "missing"] {
        report += &format!("{}\n\n", editor.at("hover", place)["contents"]["value"].as_str().unwrap());
    }
    for symbol in list(&editor.at("documentSymbol", "#")) {
        let children: Vec<_> = list(&symbol["children"]).iter().map(|child| child["name"].to_string()).collect();
        report += &format!("{} {} {}\n", symbol["name"], symbol["detail"], children.join(" "));
    }
    let introduction = Editor::start().try_ask("initialize", json!({"capabilities": {}})).unwrap();
    let legend = &introduction["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"];
    let data: Vec<usize> = serde_json::from_value(editor.at("semanticTokens/full", "#")["data"].take()).unwrap();
    let (mut line, mut column) = (0, 0);
    for &[down, right, length, kind, _] in data.as_chunks().0 {
        (line, column) = (line + down, if down == 0 { column + right } else { right });
        let [start, end] = [column, column + length].map(|it| editor.offset(&json!({"line": line, "character": it})));
        let kind = legend[kind].as_str().unwrap();
        report += &format!("{}{}:{kind}", if down == 0 { " " } else { "\n" }, &editor.text[start..end]);
    }
    assert_snapshot!(report);
}

#[test]
fn renaming_quotes_where_it_must_and_refuses_clashes() {
    let mut editor = Editor::open(THEORY);
    assert_eq!(editor.at("prepareRename", "`net income` <")["placeholder"], "net income");
    assert_eq!(editor.at("prepareRename", "if old"), Value::Null);
    assert_eq!(editor.rename("old and", "of age"), Ok(THEORY.replace("old", "`of age`")));
    assert_eq!(editor.rename("old and", "`of age`"), Ok(THEORY.replace("old", "`of age`")));
    assert_eq!(editor.rename("old and", "not"), Ok(THEORY.replace("old", "`not`")));
    assert_eq!(editor.rename("`net", "income"), Ok(THEORY.replace("`net income`", "income")));
    assert_eq!(editor.rename("red", "brick red"), Ok(THEORY.replace("red", "\"brick red\"")));
    assert_eq!(editor.rename("red", "age"), Ok(THEORY.replace("red", "\"age\"")));
    assert_eq!(editor.rename("high}", "3"), Ok(THEORY.replace("high", "3")));
    for (place, name, reason) in [
        ("old and", "limit", "already called `limit`"),
        ("red", "green", "already has the value `green`"),
        ("age,", "red", "both a value of `trim` and an input"),
        ("old and", " ", "some text"),
        ("65", "x", "no name or value here"),
    ] {
        let refusal = editor.rename(place, name).unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
    let broken = format!("{THEORY}odd if nothing + old > and old.");
    assert_eq!(editor.set(&broken).rename("old and", "aged"), Ok(broken.replace("old", "aged")));
}

#[test]
fn renaming_any_word_of_a_random_theory_keeps_its_answers() {
    let mut editor = Editor::open("");
    let mut renamed = 0;
    for seed in 0..25 {
        let (text, random) = (
            generate::source(seed, &Shape::default().with(generate::Feature::Goals)),
            &mut Random::seed_from_u64(seed),
        );
        let theory = generate::parse(&text);
        let table = generate::table(seed, theory.schema(), 40, 0.1);
        editor.set(&text);
        for _ in 0..20 {
            match editor.try_at("rename", text.floor_char_boundary(random.random_range(0..text.len())), "new word") {
                Ok(edit) => {
                    let other = generate::parse(&editor.edited(&edit["changes"][URI]));
                    assert_eq!(crate::reference::answers(&other, &table), crate::reference::answers(&theory, &table));
                    renamed += 1;
                }
                // Two categories that are declared apart and compared must keep the same values.
                Err(error) => assert!(
                    ["no name", "cannot be compared"].iter().any(|it| error.message.contains(it)),
                    "{error:?}\n{text}"
                ),
            }
        }
    }
    assert!(renamed > 100);
}

#[test]
fn completion_offers_what_fits_at_the_cursor() {
    let mut editor = Editor::open(THEORY);
    let statements = [
        "§",
        "in§",
        "fixed §",
        "goal §",
        "goal recall §",
        "input x: §",
        "output y: {a or b, \"c d\"} default §",
        "risk = §",
        "p §",
        "p if §",
        "p if ag§",
        "p if `net§",
        "p if age > 1 §",
        "p if colour = §",
        "p if colour != gr§ and old.",
        "p if colour not §",
        "p if trim not in {red, §",
        "p if trim in {\"da§\"}.",
        "p if missing(§).",
        "let x = 2 * §",
        "test \"t\" §",
        "test \"t\" given age = 1, §",
        "test \"t\" given colour = §",
        "test \"t\" expect risk = §",
        "# a comment §",
    ];
    assert_snapshot!(statements.map(|statement| editor.complete(statement)).concat());
}

#[test]
fn formatting_lays_out_what_parses_and_leaves_the_rest() {
    let mut editor = Editor::open("input x:number.\r\n  output y:bool.\r\ny if x>1. # why\r\n");
    let edits = editor.at("formatting", "x");
    let tidy = "input x: number.\r\noutput y: bool.\r\ny if x > 1. # why\r\n";
    assert_eq!(editor.edited(&edits), tidy);
    assert_eq!(editor.set(tidy).at("formatting", "x"), json!([]));
    let edits = editor.set("input x:number.\ny if x>>  and.\n  y if x>1. # why\n").at("formatting", "x");
    assert_eq!(editor.edited(&edits), "input x: number.\ny if x>>  and.\ny if x > 1. # why\n");
}

#[test]
fn no_request_fails_anywhere_in_a_damaged_text() {
    let methods =
        "hover definition references prepareRename completion codeAction documentSymbol semanticTokens/full formatting";
    let marks = ["\"", "`", ".", "{", ")", " if ", "\r\n", "é💙", "/*", "\u{feff}", "#", ":-", "=", "``", ""];
    let (mut editor, random) = (Editor::open(""), &mut Random::seed_from_u64(0));
    for round in 0..300 {
        let mut text = if round == 0 { String::new() } else { THEORY.to_owned() };
        let mut place = 0;
        for _ in 0..round % 4 {
            place = text.floor_char_boundary(random.random_range(0..=text.len()));
            let end = text.floor_char_boundary(place + random.random_range(0..12));
            text.replace_range(place..end, marks[random.random_range(0..marks.len())]);
        }
        editor.set(&text);
        for method in methods.split(' ') {
            let offset = text.floor_char_boundary(place + random.random_range(0..4));
            editor.try_at(method, offset, "").unwrap_or_else(|error| panic!("{error:?} at {offset} of\n{text}"));
        }
        assert!(editor.try_at("rename", place, "z").err().is_none_or(|error| error.code == -32803), "{text}");
    }
}

#[test]
fn a_bad_message_gets_an_error_and_the_server_goes_on() {
    assert_eq!(Editor::start().try_ask("textDocument/hover", json!({})).unwrap_err().code, -32002);
    let mut editor = Editor::open(THEORY);
    let hover = |uri: &str, line: Value| json!({"textDocument": {"uri": uri}, "position": {"line": line, "character": u32::MAX}});
    assert_eq!(editor.try_ask("textDocument/nothing", json!({})).unwrap_err().code, -32601);
    for parameters in [json!(null), json!([1]), hover(URI, json!("one")), hover("file:///other.rules", json!(0))] {
        assert_eq!(editor.try_ask("textDocument/hover", parameters).unwrap_err().code, -32602);
    }
    for line in [2, 999] {
        assert_eq!(editor.try_ask("textDocument/hover", hover(URI, json!(line))).unwrap(), Value::Null);
    }
    editor.tell("textDocument/didChange", json!({"contentChanges": 3}));
    assert_eq!(list(&editor.at("definition", "limit.")).len(), 1);

    editor.tell("textDocument/didClose", json!({"textDocument": {"uri": URI}}));
    assert_eq!(editor.try_at("hover", 0, "").unwrap_err().code, -32602);
    assert_eq!(editor.try_ask("shutdown", Value::Null).unwrap(), Value::Null);
    editor.tell("exit", Value::Null);
    assert!(editor.server.wait().unwrap().success());
}
