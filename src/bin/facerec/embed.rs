//! `facerec embed`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    batch,
    options::{Method, Options, Subject},
    output::{Exit, flaws, number},
};

/// Describe the face in each photo: its age, and with --json its identity as a unit vector
#[derive(clap::Args)]
pub struct Args {
    /// Photos, or folders of them
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<PathBuf>,
    #[command(flatten)]
    subject: Subject,
}

pub fn run(args: &Args, options: &Options) -> Result<Exit> {
    batch::print_each(options, &options.engine()?, &batch::expand(&args.images)?, |session, path| {
        let feature = args.subject.feature(options.method, session, path)?;
        if options.method == Method::Grf {
            let text = format!("a descriptor of {} values (--json prints them)", feature.descriptor().len());
            return Ok((
                json!({ "descriptor": options.json.then(|| feature.descriptor()), "flaws": flaws(feature.quality()) }),
                text,
            ));
        }
        let identity: Value = feature.identity().iter().copied().map(number).collect();
        let age = feature.age().map_or(String::new(), |age| format!("about {age:.0} years old; "));
        let text = format!("{age}an identity of {} values (--json prints them)", feature.identity().len());
        Ok((
            json!({ "identity": identity, "age": feature.age().map(number), "flaws": flaws(feature.quality()) }),
            text,
        ))
    })
}
