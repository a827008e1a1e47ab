//! How long an editor waits for the language server on a theory of 1,000 rules: `cargo bench --bench editing`.
//!
//! Each time runs from sending one keystroke down a pipe to having read the reply.

use std::io::{BufReader, PipeReader, PipeWriter, pipe};

use divan::Bencher;
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

fn main() {
    divan::main();
}

const RULES: usize = 1000;
const URI: &str = "file:///bench.rules";

/// The keystroke lands in the last line, just after `age`.
fn text() -> String {
    let mut text = "input age, income, debt: number.\ninput job: {none, casual, steady}.\noutput y: bool.\n".to_owned();
    text.extend((0..50).map(|input| format!("input x{input}: number.\ninput b{input}: bool.\n")));
    text.extend((0..RULES - 1).map(|index| {
        let (head, input, job) = (index / 3, index % 50, ["none", "casual", "steady"][index % 3]);
        match index + 1 {
            below if below < RULES / 3 => format!("p{head} if p{below} and job = {job}.\n"),
            _ => format!("p{head} if x{input} > {index} and debt < income * 0.{index} and not b{}.\n", index % 47),
        }
    }));
    text + "y if p0 and age > 18."
}

struct Editor {
    input: PipeWriter,
    output: BufReader<PipeReader>,
    line: usize,
    version: i32,
    typed: usize,
}

impl Editor {
    fn open() -> Editor {
        let ((requests, input), (output, replies)) = (pipe().unwrap(), pipe().unwrap());
        std::thread::spawn(|| kbann::cli::lsp::serve(BufReader::new(requests), replies));
        let text = text();
        let mut editor =
            Editor { input, output: BufReader::new(output), line: text.lines().count() - 1, version: 0, typed: 0 };
        editor.ask("initialize", json!({"capabilities": {}}));
        let document = json!({"uri": URI, "languageId": "rules", "version": 0, "text": text});
        editor.tell("textDocument/didOpen", json!({"textDocument": document}));
        assert!(!editor.has_errors());
        editor
    }

    fn tell(&mut self, method: &str, parameters: Value) {
        Message::from(Notification::new(method.into(), parameters)).write(&mut self.input).unwrap();
    }

    fn ask(&mut self, method: &str, parameters: Value) -> Value {
        Message::from(Request::new(0.into(), method.into(), parameters)).write(&mut self.input).unwrap();
        loop {
            if let Message::Response(response) = Message::read(&mut self.output).unwrap().unwrap() {
                return response.response_result.unwrap();
            }
        }
    }

    /// Waits for the diagnostics of the last keystroke.
    fn has_errors(&mut self) -> bool {
        loop {
            if let Message::Notification(notice) = Message::read(&mut self.output).unwrap().unwrap()
                && notice.params["version"] == self.version
            {
                return notice.params["diagnostics"].as_array().unwrap().iter().any(|it| it["severity"] == 1);
            }
        }
    }

    fn position(&self, offset: usize) -> Value {
        json!({"line": self.line, "character": "y if p0 and age".len() + offset})
    }

    /// Types a character, or takes back the one typed before.
    fn toggle(&mut self, character: &str) {
        let text = if self.typed == 0 { character } else { "" };
        let change = json!({"range": {"start": self.position(0), "end": self.position(self.typed)}, "text": text});
        (self.version, self.typed) = (self.version + 1, text.len());
        let document = json!({"uri": URI, "version": self.version});
        self.tell("textDocument/didChange", json!({"textDocument": document, "contentChanges": [change]}));
    }
}

/// An edit that makes an error, or cures it.
#[divan::bench]
fn errors(bencher: Bencher) {
    let mut editor = Editor::open();
    bencher.bench_local(|| {
        editor.toggle("s");
        assert_eq!(editor.has_errors(), editor.typed > 0);
    });
}

/// An edit that leaves the theory sound, until its lints are in.
#[divan::bench]
fn lints(bencher: Bencher) {
    let mut editor = Editor::open();
    bencher.bench_local(|| {
        editor.toggle(" ");
        assert!(!editor.has_errors());
    });
}

/// An edit, then a request about the new text.
#[divan::bench(args = ["completion", "hover", "definition", "semanticTokens/full", "documentSymbol", "formatting", "rename"])]
fn request(bencher: Bencher, method: &str) {
    let mut editor = Editor::open();
    bencher.bench_local(|| {
        editor.toggle(" ");
        let parameters = json!({"textDocument": {"uri": URI}, "position": editor.position(0), "newName": "years"});
        assert!(!editor.ask(&format!("textDocument/{method}"), parameters).is_null());
    });
}
