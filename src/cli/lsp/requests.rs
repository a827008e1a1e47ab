//! Each request's parameters and result, translated to and from the functions in `editing`.

use std::collections::HashMap;

use gen_lsp_types::{
    self as protocol, CodeAction, CodeActionKind, CodeActionParams, CompletionItem, CompletionItemKind, Contents,
    DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, DocumentHighlight, DocumentHighlightKind, Hover,
    InlayHintParams, Location, MarkupContent, MarkupKind, PrepareRenamePlaceholder, ReferenceParams, RenameParams,
    SemanticToken, SemanticTokens, SymbolKind, TextDocumentPositionParams, Uri, WorkspaceEdit,
};
use lsp_server::ErrorCode;
use serde_json::{Value, from_value, json};

use super::capabilities::Capabilities;
use super::editing::{self, Document, Heading, Sort};
use super::positions::PositionMap;
use crate::theory::SymbolKind as Symbol;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Edit, Severity, Span};

pub(super) const INLAY_HINT: &str = "textDocument/inlayHint";

/// An editor slows down under more, and nobody reads them.
const MAX_DIAGNOSTICS: usize = 1000;

/// What the protocol calls each sort of word: as a token, in a completion and in an outline. A token names its type by
/// its index here.
pub(super) const SORTS: [(Sort, &str, CompletionItemKind, SymbolKind); 12] = [
    (Sort::Symbol(Symbol::Input), "parameter", CompletionItemKind::Field, SymbolKind::Field),
    (Sort::Symbol(Symbol::Output), "struct", CompletionItemKind::Struct, SymbolKind::Struct),
    (Sort::Symbol(Symbol::Predicate), "function", CompletionItemKind::Function, SymbolKind::Function),
    (Sort::Symbol(Symbol::Formula), "variable", CompletionItemKind::Variable, SymbolKind::Variable),
    (Sort::Symbol(Symbol::Value), "enumMember", CompletionItemKind::EnumMember, SymbolKind::EnumMember),
    (Sort::Function, "macro", CompletionItemKind::Method, SymbolKind::Method),
    (Sort::Keyword, "keyword", CompletionItemKind::Keyword, SymbolKind::Key),
    (Sort::Type, "type", CompletionItemKind::TypeParameter, SymbolKind::TypeParameter),
    (Sort::String, "string", CompletionItemKind::Text, SymbolKind::String),
    (Sort::Number, "number", CompletionItemKind::Value, SymbolKind::Number),
    (Sort::Comment, "comment", CompletionItemKind::Text, SymbolKind::String),
    (Sort::Operator, "operator", CompletionItemKind::Operator, SymbolKind::Operator),
];

/// A name of unknown kind is shown as a predicate, which is the likeliest.
fn index(sort: Sort) -> usize {
    let sort = if sort == Sort::Symbol(Symbol::Set) { Sort::Symbol(Symbol::Formula) } else { sort };
    SORTS.iter().position(|row| row.0 == sort).unwrap_or_else(|| index(Sort::Symbol(Symbol::Predicate)))
}

pub(super) struct Refusal {
    pub code: ErrorCode,
    pub message: String,
}

impl Refusal {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Refusal {
        Refusal { code, message: message.into() }
    }
}

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Refusal {
        Refusal::new(ErrorCode::InvalidParams, error.to_string())
    }
}

type Answer = Result<Value, Refusal>;

pub(super) fn handler(method: &str) -> Result<fn(&View, Value) -> Answer, Refusal> {
    Ok(match method {
        "textDocument/hover" => |view, at| Ok(json!(view.hover(view.cursor(at)?))),
        "textDocument/definition" => |view, at| Ok(json!(view.locations(view.cursor(at)?, |defines| defines))),
        "textDocument/references" => |view, parameters| Ok(json!(view.references(from_value(parameters)?))),
        "textDocument/documentHighlight" => |view, at| Ok(json!(view.highlights(view.cursor(at)?))),
        "textDocument/prepareRename" => |view, at| Ok(json!(view.prepare_rename(view.cursor(at)?))),
        "textDocument/rename" => |view, parameters| view.rename(from_value(parameters)?),
        "textDocument/completion" => |view, at| Ok(json!(view.completions(view.cursor(at)?))),
        "textDocument/codeAction" => |view, parameters| Ok(json!(view.actions(from_value(parameters)?))),
        "textDocument/documentSymbol" => |view, _| Ok(view.outline(editing::outline(view.document), None).into()),
        "textDocument/semanticTokens/full" => |view, _| Ok(json!(view.colours())),
        INLAY_HINT => |view, parameters| Ok(view.hints(from_value(parameters)?).into()),
        "textDocument/formatting" => |view, _| Ok(json!(view.edits(editing::layout(view.document)))),
        _ => return Err(Refusal::new(ErrorCode::MethodNotFound, format!("kbann does not answer {method}"))),
    })
}

/// A document as the editor sees it.
pub(super) struct View<'a> {
    client: &'a Capabilities,
    uri: &'a Uri,
    document: &'a Document,
    positions: PositionMap<'a>,
}

impl<'a> View<'a> {
    pub fn new(client: &'a Capabilities, uri: &'a Uri, document: &'a Document) -> View<'a> {
        View { client, uri, document, positions: PositionMap::new(document.source().text()) }
    }

    fn cursor(&self, parameters: Value) -> Result<u32, Refusal> {
        Ok(self.positions.offset(from_value::<TextDocumentPositionParams>(parameters)?.position))
    }

    fn location(&self, span: Span) -> Location {
        Location { uri: self.uri.clone(), range: self.positions.range(span) }
    }

    fn edits(&self, edits: Vec<Edit>) -> Vec<protocol::TextEdit> {
        Edit::disjoint(edits).into_iter().map(|edit| self.positions.edit(edit)).collect()
    }

    fn workspace_edit(&self, edits: Vec<Edit>) -> WorkspaceEdit {
        WorkspaceEdit { changes: Some(HashMap::from([(self.uri.clone(), self.edits(edits))])), ..Default::default() }
    }

    pub fn diagnostics(&self) -> Vec<protocol::Diagnostic> {
        let failure = self.document.failure().map(|(span, message)| protocol::Diagnostic {
            range: self.positions.range(span),
            severity: Some(DiagnosticSeverity::Warning),
            source: Some("kbann".to_owned()),
            message: message.into(),
            ..Default::default()
        });
        self.document.diagnostics().take(MAX_DIAGNOSTICS).map(|it| self.diagnostic(it)).chain(failure).collect()
    }

    fn diagnostic(&self, diagnostic: &Diagnostic) -> protocol::Diagnostic {
        let mut message = diagnostic.message.clone();
        message.extend((!diagnostic.primary.message.is_empty()).then(|| format!("\n{}", diagnostic.primary.message)));
        message.extend(diagnostic.help.as_ref().map(|help| format!("\nhelp: {help}")));
        let labels = diagnostic.labels.iter().filter(|label| label.source.is_none());
        if !self.client.takes_related_information() {
            let source = self.document.source();
            message
                .extend(labels.clone().map(|label| format!("\nline {}: {}", source.line(label.span), label.message)));
        }
        let related = labels
            .map(|it| DiagnosticRelatedInformation { location: self.location(it.span), message: it.message.clone() });
        let is_needless = matches!(
            diagnostic.code,
            DiagnosticCode::Unused
                | DiagnosticCode::DuplicateRule
                | DiagnosticCode::SubsumedRule
                | DiagnosticCode::RedundantCondition
        );
        protocol::Diagnostic {
            range: self.positions.range(diagnostic.span()),
            severity: Some(match diagnostic.severity {
                Severity::Error => DiagnosticSeverity::Error,
                Severity::Warning => DiagnosticSeverity::Warning,
            }),
            code: Some(protocol::Code::String(diagnostic.code.id().to_owned())),
            source: Some("kbann".to_owned()),
            message: message.into(),
            tags: (is_needless && self.client.knows_tag(DiagnosticTag::Unnecessary))
                .then(|| vec![DiagnosticTag::Unnecessary]),
            related_information: self.client.takes_related_information().then(|| related.collect()),
            ..Default::default()
        }
    }

    fn hover(&self, cursor: u32) -> Option<Hover> {
        let as_markdown = self.client.prefers_markdown();
        let (span, value) = editing::hover(self.document, cursor, as_markdown)?;
        let kind = if as_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText };
        let contents = Contents::MarkupContent(MarkupContent { kind, value });
        Some(Hover { contents, range: Some(self.positions.range(span)) })
    }

    fn hints(&self, InlayHintParams { range, .. }: InlayHintParams) -> Vec<Value> {
        let hints = editing::hints(self.document, self.positions.span(range)).into_iter().map(|hint| {
            let position = self.positions.position(hint.offset);
            json!({"position": position, "label": hint.label, "tooltip": hint.tooltip, "paddingLeft": true})
        });
        hints.collect()
    }

    /// `wanted` is told whether a reference defines the symbol.
    fn locations(&self, cursor: u32, wanted: impl Fn(bool) -> bool) -> Vec<Location> {
        let references = self.document.symbols().references_at(cursor).filter(|reference| wanted(reference.defines));
        references.map(|reference| self.location(reference.span)).collect()
    }

    fn references(&self, parameters: ReferenceParams) -> Vec<Location> {
        let cursor = self.positions.offset(parameters.text_document_position_params.position);
        self.locations(cursor, |defines| !defines || parameters.context.include_declaration)
    }

    fn highlights(&self, cursor: u32) -> Vec<DocumentHighlight> {
        let highlights = self.document.symbols().references_at(cursor).map(|reference| DocumentHighlight {
            range: self.positions.range(reference.span),
            kind: Some(if reference.defines { DocumentHighlightKind::Write } else { DocumentHighlightKind::Read }),
        });
        highlights.collect()
    }

    fn prepare_rename(&self, cursor: u32) -> Option<PrepareRenamePlaceholder> {
        let reference = self.document.symbols().at(cursor)?;
        Some(PrepareRenamePlaceholder {
            range: self.positions.range(reference.span),
            placeholder: self.document.symbols().text(reference.symbol).to_owned(),
        })
    }

    fn rename(&self, parameters: RenameParams) -> Answer {
        let cursor = self.positions.offset(parameters.text_document_position_params.position);
        let edits = editing::rename(self.document, cursor, &parameters.new_name);
        Ok(json!(self.workspace_edit(edits.map_err(|reason| Refusal::new(ErrorCode::RequestFailed, reason))?)))
    }

    fn completions(&self, cursor: u32) -> Vec<CompletionItem> {
        let (typed, candidates) = editing::complete(self.document, cursor);
        let range = self.positions.range(typed);
        // Editors match what was typed against this, so it opens with a quote only if that did.
        let opener: String =
            self.document.source().slice(typed).chars().take(1).filter(|it| "`\"".contains(*it)).collect();
        let items = candidates.into_iter().enumerate().map(|(rank, candidate)| CompletionItem {
            kind: Some(SORTS[index(candidate.sort)].2).filter(|kind| self.client.knows_completion(kind)),
            detail: Some(candidate.detail),
            sort_text: Some(format!("{rank:07}")),
            filter_text: Some(format!("{opener}{}", candidate.label)),
            text_edit: Some(protocol::TextEdit { range, new_text: candidate.written }.into()),
            label: candidate.label,
            ..Default::default()
        });
        items.collect()
    }

    fn actions(&self, CodeActionParams { range, context, .. }: CodeActionParams) -> Vec<CodeAction> {
        let is_within =
            |kind: &str, outer: &str| outer.is_empty() || format!("{kind}.").starts_with(&format!("{outer}."));
        let is_wanted = |kind: &str| {
            let is_asked = context.only.as_ref().is_none_or(|only| only.iter().any(|it| is_within(kind, it.as_str())));
            is_asked && self.client.takes_code_actions()
        };
        let mut actions = Vec::new();
        if is_wanted(CodeActionKind::QuickFix.as_str()) {
            let fixes = editing::quick_fixes(self.document, self.positions.span(range));
            actions.extend(fixes.into_iter().map(|fix| CodeAction {
                title: fix.title,
                kind: Some(CodeActionKind::QuickFix),
                diagnostics: Some(vec![self.diagnostic(fix.diagnostic)]),
                is_preferred: self.client.takes_preferred_actions().then_some(fix.is_safe),
                edit: Some(self.workspace_edit(fix.edits)),
                ..Default::default()
            }));
        }
        if is_wanted(CodeActionKind::SourceFixAll.as_str()) {
            actions.extend(editing::fix_all(self.document).map(|edit| CodeAction {
                title: "Apply every safe fix".to_owned(),
                kind: Some(CodeActionKind::SourceFixAll),
                edit: Some(self.workspace_edit(vec![edit])),
                ..Default::default()
            }));
        }
        actions
    }

    /// A tree of headings if the editor takes one, and otherwise a list.
    fn outline(&self, headings: Vec<Heading>, container: Option<&str>) -> Vec<Value> {
        let symbols = headings.into_iter().flat_map(|heading| {
            let kind = Some(SORTS[index(heading.sort)].3).filter(|kind| self.client.knows_symbol(kind));
            let mut symbol = json!({"name": heading.name, "kind": kind.unwrap_or(SymbolKind::Constant)});
            let mut children = self.outline(heading.children, Some(&heading.name));
            if self.client.nests_symbols() {
                symbol["detail"] = heading.detail.into();
                symbol["range"] = json!(self.positions.range(heading.whole));
                symbol["selectionRange"] = json!(self.positions.range(heading.span));
                symbol["children"] = std::mem::take(&mut children).into();
            } else {
                symbol["location"] = json!(self.location(heading.whole));
                container.into_iter().for_each(|name| symbol["containerName"] = name.into());
            }
            std::iter::once(symbol).chain(children)
        });
        symbols.collect()
    }

    fn colours(&self) -> SemanticTokens {
        let mut previous = protocol::Position::new(0, 0);
        let tokens = editing::colours(self.document).into_iter().map(|colour| {
            let protocol::Range { start, end } = self.positions.range(colour.span);
            let last = std::mem::replace(&mut previous, start);
            SemanticToken {
                delta_line: start.line - last.line,
                delta_start: start.character - if start.line == last.line { last.character } else { 0 },
                length: end.character - start.character,
                token_type: index(colour.sort) as u32,
                token_modifiers_bitset: colour.defines.into(),
            }
        });
        SemanticTokens { result_id: None, data: tokens.collect() }
    }
}
