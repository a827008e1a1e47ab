//! The conversation with an editor: its open documents, and when to say what about them.
//!
//! A text is checked once the editor pauses or asks something, so a burst of edits costs one check. Lints can take far
//! longer than a check, so they run on a thread of their own and never hold up an answer. Nor does work on a table: only
//! a request for the hints waits for that.

use std::collections::HashMap;
use std::fs;
use std::io::{self, BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use gen_lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, PublishDiagnosticsParams,
    TextDocumentContentChangeEvent as Change, Uri,
};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, from_value, json};

use super::capabilities::Capabilities;
use super::editing::Document;
use super::judge::Judge;
use super::positions::PositionMap;
use super::requests::{self, INLAY_HINT, Refusal, View};
use super::settings::{Settings, file_path};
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
    Judged(Uri, Arc<Document>),
}

struct Open {
    text: String,
    version: i32,
    /// What is known of the text, unless it has changed since.
    document: Option<Arc<Document>>,
    shows_errors: bool,
    /// If the settings give it a table.
    judge: Option<Judge>,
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
    settings: Settings,
    events: Sender<Event>,
    /// The requests for hints that wait for a document's scores.
    waiting: Vec<(Uri, Arc<Document>, Request)>,
    /// How many requests the server has made.
    asked: i32,
}

/// Serves one editor until it says `exit` or closes `input`. Fails only if a stream does.
pub fn serve(mut input: impl BufRead + Send + 'static, output: impl Write) -> io::Result<Ending> {
    let ((sender, events), (linter, jobs)) = (channel(), channel());
    let (linted, judged) = (sender.clone(), sender.clone());
    thread::spawn(move || lint_in_turn(&jobs, &linted));
    thread::spawn(move || {
        let mut goes_on = true;
        while goes_on {
            let read = Message::read(&mut input);
            goes_on = read.as_ref().map_or_else(is_malformed, Option::is_some);
            goes_on &= sender.send(Event::Received(read)).is_ok();
        }
    });

    let mut server = Server {
        output,
        client: Capabilities::default(),
        open: HashMap::new(),
        linter,
        phase: Phase::Starting,
        settings: Settings::default(),
        events: judged,
        waiting: Vec::new(),
        asked: 0,
    };
    loop {
        let mut event = events.try_recv().ok();
        if event.is_none() {
            server.check_changed()?;
            event = events.recv().ok();
        }
        match event {
            Some(Event::Linted(uri, document)) => server.publish(&uri, &document)?,
            Some(Event::Judged(uri, document)) if document.has_findings() => server.publish(&uri, &document)?,
            Some(Event::Judged(..)) => {}
            Some(Event::Received(Err(error))) if is_malformed(&error) => server.refuse_unread(&error)?,
            Some(Event::Received(read)) => match read? {
                Some(Message::Request(request)) => server.respond(request)?,
                Some(Message::Notification(notice)) if notice.method != "exit" => server.take_note(notice)?,
                Some(Message::Response(_)) => {}
                Some(Message::Notification(_)) | None => break,
            },
            None => break,
        }
        server.answer_waiting()?;
    }
    Ok(if server.phase == Phase::ShutDown { Ending::Orderly } else { Ending::Abrupt })
}

fn is_malformed(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::InvalidData
}

/// An editor may ask about a file that it has not opened.
fn saved_text(uri: &Uri) -> Option<String> {
    let path = file_path(&uri.0)?;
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
                if let Some(judge) = self.open.get_mut(&uri).and_then(|open| open.judge.as_mut()) {
                    judge.start(document.clone());
                }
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
                let (text, version, judge) = (new.text, new.version, self.judge_for(&new.uri));
                self.open.insert(new.uri, Open { text, version, document: None, shows_errors: false, judge });
            }),
            "workspace/didChangeConfiguration" => return self.configure(&params["settings"]),
            "textDocument/didSave" => match from_value::<Uri>(params["textDocument"]["uri"].clone()) {
                Ok(uri) => return self.judge_again(&[uri]),
                Err(error) => Err(error),
            },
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
        open.judge.iter_mut().for_each(Judge::stop);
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

    fn judge_for(&self, uri: &Uri) -> Option<Judge> {
        let (table, uri, events) = (self.settings.table_for(&uri.0)?, uri.clone(), self.events.clone());
        Some(Judge::new(table, move |document| drop(events.send(Event::Judged(uri.clone(), document)))))
    }

    fn configure(&mut self, settings: &Value) -> io::Result<()> {
        if let Err(cause) = self.settings.update(settings) {
            let message = format!("the setting `kbann.tables` is ignored: {cause}");
            self.notify("window/showMessage", json!({"type": 1, "message": message}))?;
        }
        self.judge_again(&Vec::from_iter(self.open.keys().cloned()))
    }

    /// Forgets what their tables said of these documents, and reads the tables again.
    fn judge_again(&mut self, uris: &[Uri]) -> io::Result<()> {
        let mut has_changed = false;
        for uri in uris {
            let judge = self.judge_for(uri);
            if let Some(open) = self.open.get_mut(uri).filter(|open| open.judge.is_some() || judge.is_some()) {
                (open.judge, open.document, has_changed) = (judge, None, true);
            }
        }
        if !has_changed || !self.client.refreshes_hints {
            return Ok(());
        }
        self.asked += 1;
        Message::from(Request::new(self.asked.into(), "workspace/inlayHint/refresh".into(), ())).write(&mut self.output)
    }

    /// Answers those whose scores have come, and refuses those whose text has changed.
    fn answer_waiting(&mut self) -> io::Result<()> {
        for (uri, document, request) in std::mem::take(&mut self.waiting) {
            let current = self.open.get(&uri).and_then(|open| open.document.as_ref());
            if current.is_some_and(|current| Arc::ptr_eq(current, &document)) {
                self.respond(request)?;
            } else {
                let code = ErrorCode::ContentModified as i32;
                Message::from(Response::new_err(request.id, code, "the text or its table has changed".into()))
                    .write(&mut self.output)?;
            }
        }
        Ok(())
    }

    /// The document whose scores a request must wait for.
    fn awaited_by(&self, request: &Request) -> Option<(Uri, Arc<Document>)> {
        let uri: Uri = from_value(request.params["textDocument"]["uri"].clone()).ok()?;
        let is_asked = request.method == INLAY_HINT && self.phase == Phase::Serving;
        let document = self.open.get(&uri).filter(|open| is_asked && open.judge.is_some())?.document.clone()?;
        document.lacks_scores().then_some((uri, document))
    }

    fn respond(&mut self, request: Request) -> io::Result<()> {
        self.check_changed()?;
        if let Some((uri, document)) = self.awaited_by(&request) {
            self.waiting.push((uri, document, request));
            return Ok(());
        }
        let Request { id, method, params } = request;
        let options =
            (self.phase == Phase::Starting && method == "initialize").then(|| params["initializationOptions"].clone());
        let failure = || Err(Refusal::new(ErrorCode::InternalError, format!("kbann has a bug in {method}")));
        let response = match survive(|| self.answer(&method, params)).unwrap_or_else(failure) {
            Ok(result) => Response::new_ok(id, result),
            Err(Refusal { code, message }) => Response::new_err(id, code as i32, message),
        };
        Message::from(response).write(&mut self.output)?;
        options.map_or(Ok(()), |options| self.configure(&options))
    }

    fn answer(&mut self, method: &str, parameters: Value) -> Result<Value, Refusal> {
        match (self.phase, method) {
            (Phase::Starting, "initialize") => {
                (self.phase, self.client) = (Phase::Serving, Capabilities::new(&parameters));
                self.settings = Settings::new(&parameters);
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
