//! What the protocol's specification asks of any server.

use std::io::{BufRead, Read, Write};

use serde_json::{Value, json};

use super::{Editor, THEORY, URI, list};
use crate::data::repository;
use crate::scratch::Scratch;

#[test]
fn an_editor_gets_only_what_it_declares() {
    let introduction = Editor::start().try_ask("initialize", json!({"capabilities": {}})).unwrap();
    let offered = &introduction["capabilities"];
    assert_eq!([&offered["renameProvider"], &offered["codeActionProvider"]], [true, false]);

    let repeated = format!("{THEORY}old if age > limit.");
    let (mut plain, mut rich) = (Editor::open_with(&json!({}), &repeated), Editor::open(&repeated));
    let [bare, full] = [&mut plain, &mut rich].map(|editor| editor.diagnostics().remove(0));
    assert!(full["tags"] == json!([1]) && list(&full["relatedInformation"]).len() == 1, "{full}");
    assert!(bare.get("tags").is_none() && bare.get("relatedInformation").is_none(), "{bare}");
    assert!(bare["message"].as_str().unwrap().contains("\nline 7: "), "{bare}");

    let hover = plain.at("hover", "limit =");
    assert_eq!(
        hover["contents"],
        json!({"kind": "plaintext", "value": "let limit = 65.\n\nA named number, used 2 times."})
    );
    let symbols = plain.at("documentSymbol", "#");
    let is_flat = |symbol: &Value| symbol["location"]["uri"] == URI && symbol.get("children").is_none();
    let has_old_kind = |item: &Value| item.get("kind").is_none_or(|kind| kind.as_u64() <= Some(18));
    assert!(list(&symbols).iter().all(|symbol| is_flat(symbol) && has_old_kind(symbol)), "{symbols}");
    assert!(list(&symbols).iter().any(|symbol| symbol["name"] == "high" && symbol["containerName"] == "risk"));
    assert!(list(&plain.at("completion", "red, \"dark 💙\"} and")).iter().all(has_old_kind));

    let broken = THEORY.replace(" and ", " && ");
    assert_eq!(plain.set(&broken).at("codeAction", "&&"), json!([]));
    let capabilities = json!({
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
        "hover": {"contentFormat": ["plaintext", "markdown"]},
    });
    let mut modest = Editor::open_with(&capabilities, &broken);
    assert!(modest.at("codeAction", "&&")[0].get("isPreferred").is_none());
    assert_eq!(modest.at("hover", "limit =")["contents"]["kind"], "plaintext");
}

#[test]
fn each_kind_of_line_end_ends_a_line() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["input a:number.", "", "output y: bool.", "y if b > 1.", ""].join(end);
        let mut editor = Editor::open(&text);
        let range = json!({"start": {"line": 3, "character": 5}, "end": {"line": 3, "character": 6}});
        assert_eq!(editor.diagnostics()[0]["range"], range, "{end:?}");
        editor.change(json!({"range": range, "text": "a"}));
        assert_eq!(editor.diagnostics(), [] as [Value; 0], "{end:?}");
        assert_eq!(
            editor.at("formatting", "i")[0]["newText"],
            text.replace(':', ": ").replace(":  ", ": ").replace("b >", "a >")
        );

        let colours = editor.set(&format!("/* two{end}lines */")).at("semanticTokens/full", "/");
        assert_eq!(colours["data"], json!([0, 0, 6, 10, 0, 1, 0, 8, 10, 0]), "{end:?}");
    }
}

#[test]
fn what_cannot_be_read_is_answered_with_a_null_id() {
    let mut editor = Editor::start();
    for (body, code) in [("{oops", -32700), (r#"{"jsonrpc": "2.0", "method": 1}"#, -32600)] {
        write!(editor.input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        let header: Vec<String> = editor.output.by_ref().lines().take(2).map(Result::unwrap).collect();
        let mut answer = vec![0; header[0].trim_start_matches("Content-Length: ").parse().unwrap()];
        editor.output.read_exact(&mut answer).unwrap();
        let answer: Value = serde_json::from_slice(&answer).unwrap();
        assert_eq!((answer.get("id"), &answer["error"]["code"]), (Some(&Value::Null), &json!(code)));
    }
    editor.try_ask("initialize", json!({"capabilities": {}})).unwrap();
}

#[test]
fn requests_out_of_turn_are_refused_and_an_exit_without_shutdown_fails() {
    let mut editor = Editor::open(THEORY);
    assert_eq!(editor.try_ask("initialize", json!({"capabilities": {}})).unwrap_err().code, -32600);
    assert_eq!(editor.try_ask("$/unknown", json!({})).unwrap_err().code, -32601);
    editor.try_ask("shutdown", Value::Null).unwrap();
    assert_eq!(editor.try_at("hover", 0, "").unwrap_err().code, -32600);

    let mut editor = Editor::open(THEORY);
    editor.tell("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}

#[cfg(unix)]
#[test]
fn a_file_that_is_not_open_is_read_from_its_uri() {
    let scratch = Scratch::new();
    let uri = format!("file://{}", scratch.write("my é.rules", THEORY).path("my%20%C3%A9.rules").display());
    let symbols = Editor::open("").try_ask("textDocument/documentSymbol", json!({"textDocument": {"uri": uri}}));
    assert_eq!(symbols.unwrap()[0]["name"], "age");
}

/// Restricted Mode is safe only while no workspace can choose the program that is run, or the files that it reads.
#[test]
fn the_vs_code_extension_runs_in_restricted_mode() {
    let manifest = std::fs::read(repository().join("editors/vscode/package.json")).unwrap();
    let manifest: Value = serde_json::from_slice(&manifest).unwrap();
    let untrusted = &manifest["capabilities"]["untrustedWorkspaces"];
    assert_eq!(untrusted["supported"], "limited");
    let settings = manifest["contributes"]["configuration"]["properties"].as_object().unwrap();
    assert_eq!(settings["kbann.path"]["scope"], "machine");
    for (name, setting) in settings {
        assert!(setting["scope"] == "machine" || list(&untrusted["restrictedConfigurations"]).contains(&json!(name)));
    }
}
