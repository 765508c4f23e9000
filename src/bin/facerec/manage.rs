//! `facerec list`, `remove` and `reset-lockout`.

use anyhow::Result;
use facerec::Settings;
use serde_json::json;

use crate::{
    options::Options,
    output::{Exit, plain},
    store::{Location, parse_name},
};

pub fn list(location: &Location, options: &Options) -> Result<Exit> {
    let Some(store) = location.open()? else { return Ok(Exit::Yes) };
    let (mut people, mut exit) = (Vec::new(), Exit::Yes);
    store.for_each_head(|features| {
        match features {
            Ok(features) => people.push((features.name().to_owned(), features.views())),
            Err(error) => exit = options.print_failure(json!({}), &error)?,
        }
        Ok(())
    })?;
    drop(store);
    people.sort();
    people
        .iter()
        .try_for_each(|(name, views)| options.print(&json!({ "name": name, "views": views }), plain(name)))?;
    Ok(exit)
}

/// Delete a person's template
#[derive(clap::Args)]
pub struct RemoveArgs {
    /// As it was enrolled
    #[arg(value_parser = parse_name)]
    name: String,
    #[command(flatten)]
    location: Location,
}

pub fn remove(RemoveArgs { name, location }: &RemoveArgs, options: &Options) -> Result<Exit> {
    location.open_enrolled()?.remove(name)?;
    options.print(&json!({ "name": name, "removed": true }), format_args!("removed {}", plain(name)))?;
    Ok(Exit::Yes)
}

pub fn reset_lockout(location: &Location, options: &Options) -> Result<Exit> {
    let store = location.open_enrolled()?;
    store.new_lock(&options.engine()?, Settings::default())?.reset_lockout()?;
    options.print(&json!({ "reset": true }), "the lockout is reset")?;
    Ok(Exit::Yes)
}
