//! Why a command stopped, and how that is told.

use std::fmt::Display;
use std::io;
use std::path::Path;

use super::terminal;
use crate::evaluate::GoalError;
use crate::model::network::TooLarge;
use crate::theory::Rejected;
use crate::theory::diagnostic::OptionNames;
use crate::train::{TrainError, UnusedOption};

/// Each of the library's options has the flag of the same name.
pub const FLAGS: OptionNames = OptionNames(|option, value| match (option.replace('_', "-"), value) {
    (flag, Some(value)) => format!("`--{flag} {value}`"),
    (flag, None) if flag == "columns" => "`--columns a,b,c`".into(),
    (flag, None) => format!("`--{flag}`"),
});

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// A problem in the user's files.
    Problem { message: String, help: Option<String> },
    /// A call that cannot be right, whatever the files hold.
    WrongCall(String),
    /// All has been said already.
    Reported,
    /// Whoever reads the output wants no more of it.
    ClosedPipe,
}

impl Failure {
    pub fn new(message: impl Display) -> Failure {
        Failure::Problem { message: message.to_string(), help: None }
    }

    pub fn in_file(path: &Path, message: impl Display) -> Failure {
        Failure::new(format!("{}: {message}", super::files::name(path)))
    }

    pub fn with_help(mut self, cure: Option<impl Into<String>>) -> Failure {
        if let Failure::Problem { help, .. } = &mut self {
            *help = cure.map(Into::into);
        }
        self
    }

    /// A failure to write to `destination`.
    pub fn writing(destination: impl Display, error: &io::Error) -> Failure {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
            _ => Failure::new(format!("cannot write {destination}: {error}")),
        }
    }

    /// Prints the failure, and gives the exit code.
    pub fn report(self) -> u8 {
        match self {
            Failure::Problem { message, help } => {
                terminal::error(message);
                help.into_iter().for_each(terminal::help);
                1
            }
            Failure::WrongCall(message) => {
                terminal::error(message);
                2
            }
            Failure::Reported => 1,
            Failure::ClosedPipe => 0,
        }
    }
}

impl From<Rejected> for Failure {
    fn from(rejected: Rejected) -> Failure {
        terminal::diagnostics(&rejected.source, &rejected.diagnostics);
        Failure::Reported
    }
}

impl From<TooLarge> for Failure {
    fn from(error: TooLarge) -> Failure {
        Failure::new(error)
    }
}

impl From<TrainError> for Failure {
    fn from(error: TrainError) -> Failure {
        match error {
            TrainError::Theory(rejected) => rejected.into(),
            TrainError::Unused(unused) => unused.into(),
            TrainError::OutOfRange(option) => Failure::WrongCall(option.message(FLAGS)),
            _ => Failure::new(&error).with_help(error.help_with(FLAGS)),
        }
    }
}

impl From<UnusedOption> for Failure {
    fn from(unused: UnusedOption) -> Failure {
        Failure::WrongCall(unused.message(FLAGS))
    }
}

impl From<GoalError> for Failure {
    fn from(error: GoalError) -> Failure {
        TrainError::from(error).into()
    }
}
