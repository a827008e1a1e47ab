//! The conversation with an editor: its open documents, and when to say what about them.
//!
//! A text is checked once the editor pauses or asks something, so a burst of edits costs one check. Lints can take far
//! longer than a check, so they run on a thread of their own and never hold up an answer.

use std::collections::HashMap;
use std::fs;
use std::io::{self, BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use gen_lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, PublishDiagnosticsParams,
    TextDocumentContentChangeEvent as Change, Uri,
};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use percent_encoding::percent_decode_str;
use serde_json::{Value, from_value, json};

use super::capabilities::Capabilities;
use super::editing::Document;
use super::positions::PositionMap;
use super::requests::{self, Refusal, View};
use crate::theory::syntax::limits;

/// How a conversation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The editor asked the server to shut down.
    Orderly,
    /// The editor left without asking.
    Abrupt,
}

enum Event {
    Received(io::Result<Option<Message>>),
    Linted(Uri, Arc<Document>),
}

struct Open {
    text: String,
    version: i32,
    /// What is known of the text, unless it has changed since.
    document: Option<Arc<Document>>,
    shows_errors: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

struct Server<W> {
    output: W,
    client: Capabilities,
    open: HashMap<Uri, Open>,
    linter: Sender<(Uri, Arc<Document>)>,
    phase: Phase,
}

/// Serves one editor until it says `exit` or closes `input`. Fails only if a stream does.
pub fn serve(mut input: impl BufRead + Send + 'static, output: impl Write) -> io::Result<Ending> {
    let ((sender, events), (linter, jobs)) = (channel(), channel());
    let linted = sender.clone();
    thread::spawn(move || lint_in_turn(&jobs, &linted));
    thread::spawn(move || {
        let mut goes_on = true;
        while goes_on {
            let read = Message::read(&mut input);
            goes_on = read.as_ref().map_or_else(is_malformed, Option::is_some);
            goes_on &= sender.send(Event::Received(read)).is_ok();
        }
    });

    let mut server =
        Server { output, client: Capabilities::default(), open: HashMap::new(), linter, phase: Phase::Starting };
    loop {
        let mut event = events.try_recv().ok();
        if event.is_none() {
            server.check_changed()?;
            event = events.recv().ok();
        }
        match event {
            Some(Event::Linted(uri, document)) => server.publish(&uri, &document)?,
            Some(Event::Received(Err(error))) if is_malformed(&error) => server.refuse_unread(&error)?,
            Some(Event::Received(read)) => match read? {
                Some(Message::Request(request)) => server.respond(request)?,
                Some(Message::Notification(notice)) if notice.method != "exit" => server.take_note(notice)?,
                Some(Message::Response(_)) => {}
                Some(Message::Notification(_)) | None => break,
            },
            None => break,
        }
    }
    Ok(if server.phase == Phase::ShutDown { Ending::Orderly } else { Ending::Abrupt })
}

fn is_malformed(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::InvalidData
}

/// An editor may ask about a file that it has not opened.
fn saved_text(uri: &Uri) -> Option<String> {
    let path = uri.0.strip_prefix("file://")?.trim_start_matches("localhost");
    let path = percent_decode_str(path.strip_prefix('/')?).decode_utf8().ok()?;
    let path = Path::new("/").join(&*path);
    fs::metadata(&path).ok().filter(|file| file.is_file() && file.len() <= limits::FILE_BYTES as u64)?;
    fs::read_to_string(path).ok()
}

/// Of the versions of a document that wait, only the last is linted.
fn lint_in_turn(jobs: &Receiver<(Uri, Arc<Document>)>, events: &Sender<Event>) {
    while let Ok(first) = jobs.recv() {
        for (uri, document) in std::iter::once(first).chain(jobs.try_iter()).collect::<HashMap<_, _>>() {
            survive(|| document.lint());
            let _ = events.send(Event::Linted(uri, document));
        }
    }
}

/// A bug that one text or one request meets should not end the editing of every other. The panic is still printed.
fn survive<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

impl<W: Write> Server<W> {
    fn notify(&mut self, method: &str, parameters: impl serde::Serialize) -> io::Result<()> {
        Message::from(Notification::new(method.to_owned(), parameters)).write(&mut self.output)
    }

    fn log(&mut self, message: &str) -> io::Result<()> {
        self.notify("window/logMessage", json!({"type": 1, "message": message}))
    }

    /// JSON-RPC answers a message that it cannot read with an error whose id is null, which no `Response` can have.
    fn refuse_unread(&mut self, error: &io::Error) -> io::Result<()> {
        let message = error.to_string();
        let is_json = message.contains("did not match any variant");
        let code = if is_json { ErrorCode::InvalidRequest } else { ErrorCode::ParseError };
        let body =
            json!({"jsonrpc": "2.0", "id": null, "error": {"code": code as i32, "message": message}}).to_string();
        write!(self.output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        self.output.flush()
    }

    fn check_changed(&mut self) -> io::Result<()> {
        let mut checked = Vec::new();
        for (uri, open) in self.open.iter_mut().filter(|(_, open)| open.document.is_none()) {
            let Some(document) = survive(|| Arc::new(Document::new(open.text.clone()))) else { continue };
            open.document = Some(document.clone());
            checked.push((uri.clone(), document, open.shows_errors));
        }
        for (uri, document, shows_errors) in checked {
            // While there is no error to show or to clear, the old warnings stay up until the new ones are ready.
            if shows_errors || !document.is_sound() {
                self.publish(&uri, &document)?;
            }
            // Only now, so that what the editor is told does not depend on how soon the linter finishes.
            if document.is_sound() {
                let _ = self.linter.send((uri, document));
            }
        }
        Ok(())
    }

    /// Says nothing if the text has changed since.
    fn publish(&mut self, uri: &Uri, document: &Arc<Document>) -> io::Result<()> {
        let is_current =
            |open: &&mut Open| open.document.as_ref().is_some_and(|current| Arc::ptr_eq(current, document));
        let is_serving = self.phase == Phase::Serving;
        let Some(open) = self.open.get_mut(uri).filter(is_current).filter(|_| is_serving) else { return Ok(()) };
        open.shows_errors = !document.is_sound();
        let (version, diagnostics) = (Some(open.version), View::new(&self.client, uri, document).diagnostics());
        self.show(PublishDiagnosticsParams { uri: uri.clone(), version, diagnostics })
    }

    fn show(&mut self, diagnostics: PublishDiagnosticsParams) -> io::Result<()> {
        self.notify("textDocument/publishDiagnostics", diagnostics)
    }

    fn take_note(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let noted = match &*method {
            _ if self.phase != Phase::Serving => Ok(()),
            "textDocument/didOpen" => from_value(params).map(|DidOpenTextDocumentParams { text_document: new }| {
                self.open.insert(
                    new.uri,
                    Open { text: new.text, version: new.version, document: None, shows_errors: false },
                );
            }),
            "textDocument/didChange" => from_value(params).map(|changes| self.change(changes)),
            "textDocument/didClose" => match from_value::<DidCloseTextDocumentParams>(params) {
                Ok(closed) => {
                    let uri = closed.text_document.uri;
                    self.open.remove(&uri);
                    return self.show(PublishDiagnosticsParams { uri, version: None, diagnostics: Vec::new() });
                }
                Err(error) => Err(error),
            },
            _ => Ok(()),
        };
        noted.or_else(|error| self.log(&format!("ignored {method}: {error}")))
    }

    fn change(&mut self, DidChangeTextDocumentParams { text_document, content_changes }: DidChangeTextDocumentParams) {
        let Some(open) = self.open.get_mut(&text_document.text_document_identifier.uri) else { return };
        (open.version, open.document) = (text_document.version, None);
        for change in content_changes {
            match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => open.text = whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    let span = PositionMap::new(&open.text).span(part.range);
                    open.text.replace_range(span.range(), &part.text);
                }
            }
        }
    }

    fn respond(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        self.check_changed()?;
        let failure = || Err(Refusal::new(ErrorCode::InternalError, format!("kbann has a bug in {method}")));
        let response = match survive(|| self.answer(&method, params)).unwrap_or_else(failure) {
            Ok(result) => Response::new_ok(id, result),
            Err(Refusal { code, message }) => Response::new_err(id, code as i32, message),
        };
        Message::from(response).write(&mut self.output)
    }

    fn answer(&mut self, method: &str, parameters: Value) -> Result<Value, Refusal> {
        match (self.phase, method) {
            (Phase::Starting, "initialize") => {
                (self.phase, self.client) = (Phase::Serving, Capabilities::new(&parameters));
                Ok(self.client.introduction(&requests::SORTS.map(|row| row.1)))
            }
            (Phase::Serving, "initialize") => {
                Err(Refusal::new(ErrorCode::InvalidRequest, "send `initialize` only once"))
            }
            (Phase::Starting, _) => Err(Refusal::new(ErrorCode::ServerNotInitialized, "send `initialize` first")),
            (Phase::ShutDown, _) => Err(Refusal::new(ErrorCode::InvalidRequest, "the server has shut down")),
            (Phase::Serving, "shutdown") => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (Phase::Serving, _) => {
                let handler = requests::handler(method)?;
                let uri: Uri = from_value(parameters["textDocument"]["uri"].clone())?;
                let document = match self.open.get(&uri) {
                    Some(open) => open.document.clone(),
                    None => saved_text(&uri).map(|text| Arc::new(Document::new(text))),
                };
                let absent =
                    || Refusal::new(ErrorCode::InvalidParams, format!("{} is not open, and cannot be read", uri.0));
                handler(&View::new(&self.client, &uri, &*document.ok_or_else(absent)?), parameters)
            }
        }
    }
}
