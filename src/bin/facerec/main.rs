//! The `facerec` command.

mod align;
mod batch;
mod bench;
mod compare;
mod detect;
mod draw;
mod embed;
mod eval;
mod info;
mod options;
mod output;
mod processor;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::{options::Options, output::Exit};

/// On-device face recognition
///
/// Exit status: 0 for success or "yes", 1 for "no", 2 for any error.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    Compare(compare::Args),
    Detect(detect::Args),
    Embed(embed::Args),
    Align(align::Args),
    Eval(eval::Args),
    Bench(bench::Args),
    /// Show the version, the pack and its terms, and the instruction sets
    Info,
}

fn main() -> ExitCode {
    let Cli { command, options } = Cli::parse();
    let result = match command {
        Command::Compare(args) => compare::run(&args, &options),
        Command::Detect(args) => detect::run(&args, &options),
        Command::Embed(args) => embed::run(&args, &options),
        Command::Align(args) => align::run(&args, &options),
        Command::Eval(args) => eval::run(&args, &options),
        Command::Bench(args) => bench::run(&args, &options),
        Command::Info => info::run(&options),
    };
    let exit = result.unwrap_or_else(|error| {
        output::report(&error);
        Exit::Error
    });
    ExitCode::from(exit as u8)
}
