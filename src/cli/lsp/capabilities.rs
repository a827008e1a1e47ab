//! What the editor says that it can take, and what the server offers it in return.

use gen_lsp_types::{CodeActionKind, TextDocumentSyncKind};
use serde::Serialize;
use serde_json::{Value, json};

/// The kinds of symbol, and of completion, that an editor knows if it lists none.
const FIRST_KINDS: std::ops::RangeInclusive<u64> = 1..=18;

/// The editor's capabilities. It lacks whatever it does not declare.
#[derive(Default)]
pub(super) struct Capabilities {
    documents: Value,
    pub refreshes_hints: bool,
}

impl Capabilities {
    /// From the parameters of `initialize`.
    pub fn new(parameters: &Value) -> Capabilities {
        let declared = &parameters["capabilities"];
        let refreshes_hints = declared["workspace"]["inlayHint"]["refreshSupport"] == true;
        Capabilities { documents: declared["textDocument"].clone(), refreshes_hints }
    }

    /// The answer to `initialize`.
    pub fn introduction(&self, token_types: &[&str]) -> Value {
        let actions = json!({"codeActionKinds": [CodeActionKind::QuickFix, CodeActionKind::SourceFixAll]});
        let prepares_rename = self.documents["rename"]["prepareSupport"] == true;
        json!({
            "serverInfo": {"name": "kbann", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                // The one encoding that every editor must support.
                "positionEncoding": "utf-16",
                "textDocumentSync": {"openClose": true, "change": TextDocumentSyncKind::Incremental, "save": true},
                "hoverProvider": true,
                "definitionProvider": true,
                "referencesProvider": true,
                "documentHighlightProvider": true,
                "renameProvider": if prepares_rename { json!({"prepareProvider": true}) } else { json!(true) },
                "completionProvider": {"triggerCharacters": ["{", "`"]},
                "codeActionProvider": if self.takes_code_actions() { actions } else { json!(false) },
                "inlayHintProvider": true,
                "documentSymbolProvider": true,
                "documentFormattingProvider": true,
                "semanticTokensProvider": {
                    "legend": {"tokenTypes": token_types, "tokenModifiers": ["declaration"]},
                    "full": true,
                },
            },
        })
    }

    /// An editor lists the formats that it prefers first.
    pub fn prefers_markdown(&self) -> bool {
        let mut formats = self.documents["hover"]["contentFormat"].as_array().into_iter().flatten();
        formats.find(|&format| format == "markdown" || format == "plaintext").is_some_and(|format| format == "markdown")
    }

    pub fn nests_symbols(&self) -> bool {
        self.documents["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true
    }

    pub fn takes_code_actions(&self) -> bool {
        self.documents["codeAction"]["codeActionLiteralSupport"].is_object()
    }

    pub fn takes_preferred_actions(&self) -> bool {
        self.documents["codeAction"]["isPreferredSupport"] == true
    }

    pub fn takes_related_information(&self) -> bool {
        self.documents["publishDiagnostics"]["relatedInformation"] == true
    }

    pub fn knows_tag(&self, tag: impl Serialize) -> bool {
        self.documents["publishDiagnostics"]["tagSupport"]["valueSet"]
            .as_array()
            .is_some_and(|tags| tags.contains(&json!(tag)))
    }

    pub fn knows_symbol(&self, kind: impl Serialize) -> bool {
        knows(&self.documents["documentSymbol"]["symbolKind"], &json!(kind))
    }

    pub fn knows_completion(&self, kind: impl Serialize) -> bool {
        knows(&self.documents["completion"]["completionItemKind"], &json!(kind))
    }
}

fn knows(declared: &Value, kind: &Value) -> bool {
    match declared["valueSet"].as_array() {
        Some(kinds) => kinds.contains(kind),
        None => kind.as_u64().is_some_and(|kind| FIRST_KINDS.contains(&kind)),
    }
}
