//! Parses the command line, runs a command and prints its outcome.

use std::ffi::OsString;
use std::io::Write;

use clap::Parser;
use nital_core::{Result, invalid};

use crate::commands::{Command, Context, Outcome};
use crate::terminal::Terminal;

const EVERYWHERE: &str = "Options of every command";

/// Finds the structure that matters in atomistic simulations of metals.
///
/// Units are Å, eV, ps, K and GPa. Strains are fractions.
#[derive(Parser)]
#[command(name = "nital", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The seed of all random choices
    #[arg(long, global = true, default_value_t = 1, help_heading = EVERYWHERE)]
    seed: u64,
    /// The number of threads, which does not change results [default: all cores]
    #[arg(long, global = true, value_parser = clap::value_parser!(u16).range(1..), help_heading = EVERYWHERE)]
    threads: Option<u16>,
    /// Show no progress and no table; warnings remain
    #[arg(long, short, global = true, help_heading = EVERYWHERE)]
    quiet: bool,
    /// Print the result as one JSON object
    #[arg(long, global = true, help_heading = EVERYWHERE)]
    json: bool,
    /// Write no page and no figures
    #[arg(long, global = true, help_heading = EVERYWHERE)]
    no_report: bool,
    /// Replace a different run in the output directory
    #[arg(long, global = true, help_heading = EVERYWHERE)]
    force: bool,
}

/// Runs a command line, program name included. Returns the exit status: 0 done, 1 failed,
/// 2 wrong usage.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let text = match execute(&cli, &arguments) {
        Ok(outcome) if cli.json => format!("{:#}\n", outcome.summary),
        Ok(outcome) => {
            if cli.quiet && outcome.saved {
                String::new()
            } else {
                outcome.text
            }
        }
        Err(error) => {
            eprintln!("error: {error}");
            return 1;
        }
    };
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            eprintln!("error: cannot print the result: {error}");
            1
        }
        _ => 0,
    }
}

fn execute(cli: &Cli, arguments: &[OsString]) -> Result<Outcome> {
    let words: Vec<_> = arguments.iter().skip(1).map(|word| word.to_string_lossy()).collect();
    let terminal = Terminal::new(cli.quiet);
    if cli.command.stops_gracefully() {
        terminal.catch_interrupt();
    }
    let context = Context {
        seed: cli.seed,
        force: cli.force,
        report: !cli.no_report,
        command_line: format!(
            "nital {}",
            shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default()
        ),
        start: std::time::SystemTime::now(),
        progress: &terminal,
        remote: None,
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cli.threads.unwrap_or(0).into()).build();
    pool.map_err(|error| invalid!("cannot start the threads: {error}"))?
        .install(|| cli.command.run(&context))
}
