//! Refuses a theory that is too large for the jobs which take most memory for each of its parts.

use super::{Rejected, Theory};
use crate::theory::diagnostic::DiagnosticCode;
use crate::theory::syntax::limits;

impl Theory {
    /// Whether the theory is within [`limits::NODES`]. `job` ends the sentence "this theory is too large to".
    pub fn check_size(&self, job: &str) -> Result<(), Rejected> {
        let size = self.nodes().len() + self.moving_motifs().map(|(_, motif)| motif.size()).sum::<usize>();
        if size <= limits::NODES {
            return Ok(());
        }
        let error = DiagnosticCode::PastLimit
            .at(self.schema.output.span, format!("this theory is too large to {job}"))
            .with_primary(format!("it has {size} conditions and numbers, and the limit is {}", limits::NODES))
            .with_help("remove the rules that repeat others, or split the theory");
        Err(Rejected { source: self.source.clone(), diagnostics: vec![error] })
    }
}
