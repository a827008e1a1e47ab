//! The editor's `tables` setting, which says on what rows to judge each theory.

use std::path::{Path, PathBuf};

use clap::Parser;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;

use crate::cli::data::{DataFlags, WeightedDataFlags};
use crate::cli::goal::GoalFlags;
use crate::evaluate::GoalOptions;

/// One item of the setting.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `data`, and perhaps `theory` and `flags`")]
struct Item {
    data: PathBuf,
    #[serde(default)]
    theory: Option<PathBuf>,
    #[serde(default)]
    flags: Vec<String>,
}

/// The flags of `kbann diagnose` that say how to read the table, and what the goal is.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Flags {
    #[command(flatten)]
    reading: WeightedDataFlags,
    #[command(flatten)]
    goal: GoalFlags,
}

/// A table, and what to make of it.
#[derive(Clone)]
pub(super) struct TableSetting {
    pub path: PathBuf,
    pub reading: DataFlags,
    pub goal: GoalOptions,
}

#[derive(Default)]
pub(super) struct Settings {
    /// The workspace's folders.
    folders: Vec<PathBuf>,
    /// Each with the theory that it is for, or their folder. Paths may be relative.
    tables: Vec<(Option<PathBuf>, TableSetting)>,
}

/// The file that a `file:` URI names.
pub(super) fn file_path(uri: &str) -> Option<PathBuf> {
    let path = uri.strip_prefix("file://")?.trim_start_matches("localhost");
    Some(Path::new("/").join(&*percent_decode_str(path.strip_prefix('/')?).decode_utf8().ok()?))
}

impl Settings {
    /// From the parameters of `initialize`, without tables.
    pub fn new(parameters: &Value) -> Settings {
        let folders = parameters["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let folders = folders.chain([&parameters["rootUri"]]).filter_map(|uri| file_path(uri.as_str()?));
        Settings { folders: folders.collect(), tables: Vec::new() }
    }

    /// Takes `tables` or `kbann.tables`, if either is there. A mistake in it leaves no table.
    pub fn update(&mut self, settings: &Value) -> Result<(), String> {
        let Some(tables) = settings.get("kbann").unwrap_or(settings).get("tables") else { return Ok(()) };
        self.tables.clear();
        let items = Option::<Vec<Item>>::deserialize(tables).map_err(|error| error.to_string())?;
        let table = |Item { data, theory, flags }| {
            let Flags { reading, goal } = Flags::try_parse_from(flags).map_err(|error| {
                let message = error.to_string();
                message.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
            })?;
            Ok((theory, TableSetting { path: data, reading: reading.flags(), goal: goal.options() }))
        };
        self.tables = items.into_iter().flatten().map(table).collect::<Result<_, String>>()?;
        Ok(())
    }

    /// The first table that is for this theory. Paths start at the workspace folder that holds it, or else at its own.
    pub fn table_for(&self, uri: &str) -> Option<TableSetting> {
        let file = file_path(uri)?;
        let holding = self.folders.iter().filter(|folder| file.starts_with(folder)).max();
        let base = holding.map(PathBuf::as_path).or(file.parent())?;
        let is_for =
            |theory: &Option<PathBuf>| theory.as_ref().is_none_or(|theory| file.starts_with(base.join(theory)));
        let (_, table) = self.tables.iter().find(|(theory, _)| is_for(theory))?;
        Some(TableSetting { path: base.join(&table.path), ..table.clone() })
    }
}
