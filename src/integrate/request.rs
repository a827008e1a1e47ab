//! Experts as users ask for them, and the roster that is made of those requests.

use super::columns::column_expert;
use super::options::IntegrateError;
use super::roster::{Candidate, Roster};
use crate::model::{Expert, declare};
use crate::table::{Examples, TableError, fold_name};
use crate::theory::schema::Schema;

/// An expert as a user asks for it, before the table has been seen.
#[derive(Clone, Debug)]
pub enum Request {
    /// A theory or a model.
    Given(Expert),
    /// With so many hidden units.
    NewNetwork(usize),
    /// Another system's answers or probabilities, which are in these columns of the table.
    Columns(Vec<String>),
}

impl Request {
    /// Reads `mlp:4` or `column:A,B`. Any other text gives nothing, since it may be a file's name.
    pub fn parse(text: &str) -> Option<Result<Request, &'static str>> {
        Some(match text.split_once(':')? {
            ("mlp", hidden) => match hidden.parse() {
                Ok(hidden @ 0..=4096) => Ok(Request::NewNetwork(hidden)),
                _ => Err("give the number of hidden units, up to 4096, as in `mlp:4`"),
            },
            ("column", "") => Err("name the column, as in `column:vendor`"),
            ("column", names) => Ok(Request::Columns(names.split(',').map(String::from).collect())),
            _ => return None,
        })
    }

    /// The names of the columns that it reads, unless it reads whatever the others do.
    pub fn columns(&self) -> Vec<&str> {
        match self {
            Request::Given(expert) => expert.schema().inputs.iter().map(|field| &*field.name).collect(),
            Request::NewNetwork(_) => Vec::new(),
            Request::Columns(names) => names.iter().map(String::as_str).collect(),
        }
    }
}

impl Roster {
    /// The roster for named requests. `inferred` declares the table if no expert does, and may list the experts' columns.
    ///
    /// `read` reads the labelled rows for a schema, which is how a column's type is found.
    pub fn gather(
        requests: Vec<(String, Request)>,
        mut inferred: Option<Schema>,
        read: impl Fn(&Schema) -> Result<Examples, TableError>,
    ) -> Result<Roster, IntegrateError> {
        if let Some(schema) = &mut inferred {
            let taken: Vec<String> = requests.iter().flat_map(|(_, own)| own.columns()).map(fold_name).collect();
            schema.inputs.retain(|field| !taken.contains(&fold_name(&field.name)));
        }
        let extra = inferred.map(|schema| declare("declarations", &schema)).transpose()?;
        let given = requests.iter().find_map(|(_, own)| if let Request::Given(own) = own { Some(own) } else { None });
        let declared = given.map(Expert::theory).or(extra.as_ref()).ok_or(IntegrateError::NoDeclarations)?.clone();
        let candidate = |(name, request)| match request {
            Request::Given(expert) => Ok((name, Candidate::Given(expert))),
            Request::NewNetwork(hidden) => Ok((name, Candidate::NewNetwork(hidden))),
            Request::Columns(names) => {
                column_expert(&names, &declared.schema().output, &read).map(|own| (name, Candidate::Given(own)))
            }
        };
        Roster::new(requests.into_iter().map(candidate).collect::<Result<_, _>>()?, extra.as_ref())
    }
}
