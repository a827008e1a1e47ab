//! Turns a survey into the start of a theory: its declarations, and comments on what the data holds.

use super::survey::Survey;
use crate::diagnostic::{Source, Span};
use crate::schema::{Field, Kind, Schema};
use crate::syntax;
use crate::theory::print;

impl Survey {
    /// The usable columns as inputs, and the label as the output. None if the survey had no label.
    pub fn schema(&self) -> Option<Schema> {
        let fields = |is_label| {
            self.columns.iter().filter(move |column| column.is_label == is_label).filter_map(|column| {
                Some(Field {
                    name: column.name.clone(),
                    kind: column.kind.as_ref().ok()?.clone(),
                    span: Span::default(),
                })
            })
        };
        Some(Schema { inputs: fields(false).collect(), output: fields(true).next()? })
    }

    /// A theory that has no rules yet, and that reads the surveyed table. None if the survey had no label.
    pub fn draft(&self) -> Option<String> {
        let schema = self.schema()?;
        let mut notes = String::new();
        for column in &self.columns {
            let name = if column.name.is_empty() { "A column".to_owned() } else { print::name(&column.name) };
            match &column.kind {
                Err(reason) => notes += &format!("# {name} is left out: {reason}.\n"),
                Ok(_) if column.counts_rows && !column.is_label => {
                    notes += &format!("# {name} rises by one on each row. Remove it if it only numbers the rows.\n");
                }
                Ok(_) if column.missing > 0 => {
                    notes += &format!("# {name} is missing in {} of {} rows.\n", column.missing, self.rows);
                }
                Ok(_) => {}
            }
        }
        let output = print::name(&schema.output.name);
        let consequent = match &schema.output.kind {
            Kind::Category(classes) => format!("{output} = {}", print::value(&classes.values.first()?.name)),
            _ => output,
        };
        let hint = format!("# Write the rules here, in the form: {consequent} if CONDITION.\n");
        let paragraphs = [print::declarations(&schema), notes, hint];
        let text = paragraphs.into_iter().filter(|paragraph| !paragraph.is_empty()).collect::<Vec<_>>().join("\n");
        Some(syntax::format(&Source::new("draft", text.clone())).unwrap_or(text))
    }
}
