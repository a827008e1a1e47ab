//! Turns an inferred schema into the start of a theory: its declarations, and comments on what the data holds.

use super::inferred::InferredSchema;
use crate::theory::diagnostic::Source;
use crate::theory::print;
use crate::theory::schema::Kind;
use crate::theory::syntax;

impl InferredSchema {
    /// A theory that has no rules yet, and that reads the table. None if no label was named.
    pub fn draft(&self) -> Option<String> {
        let schema = self.schema()?;
        let mut notes = String::new();
        for column in &self.columns {
            let name = if column.name.is_empty() { "A column".to_owned() } else { print::name(&column.name) };
            let said = match &column.kind {
                Err(reason) => &[format!("is left out: {reason}.")][..],
                Ok(_) => &column.notes,
            };
            notes.extend(said.iter().map(|note| format!("# {name} {note}\n")));
        }
        let output = print::name(&schema.output.name);
        let consequent = match &schema.output.kind {
            kind @ Kind::Category(_) => format!("{output} = {}", print::listed(kind, 0)),
            Kind::Bool | Kind::Number { .. } | Kind::Dna(_) | Kind::Date { .. } | Kind::Text => output,
        };
        let hint = format!("# Write the rules here, in the form: {consequent} if CONDITION.\n");
        let paragraphs = [print::declarations(&schema), notes, hint];
        let text = paragraphs.into_iter().filter(|paragraph| !paragraph.is_empty()).collect::<Vec<_>>().join("\n");
        Some(syntax::format(&Source::new("draft", text.clone())).unwrap_or(text))
    }
}
