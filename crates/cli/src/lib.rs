//! The `epistream` program: arguments in, progress and a summary to stderr, data to stdout, and an exit status.
//!
//! It is a library so that the Python package can install it too.

mod arguments;
mod console;

use std::{
    ffi::OsString,
    io::{self, BufWriter, ErrorKind, Write},
};

use clap::{CommandFactory, Parser};
use stages::{Error, Result, show};

pub use crate::console::progress;
use crate::{
    arguments::{Arguments, Command},
    console::Console,
};

/// Runs the program, whose own name is the first of the words, and returns its exit status.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = Arguments::parse_from(words);
    let console = Console::start(arguments.quiet);
    let Err(error) = run(&arguments, console) else { return 0 };
    console.complain(&error);
    match error {
        Error::Interrupted => console.signal_status(),
        error if error.is_usage() => 2,
        _ => 1,
    }
}

fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let summary = match &arguments.command {
        Command::Step(step) => arguments.resources.provide(console, |context| step.run(context))?,
        Command::Run(options) => pipeline::run(options, &arguments.resources, console)?,
        Command::Schema => return print(|out| out.write_all(pipeline::schema().as_bytes())),
        Command::Show(options) => {
            return arguments.resources.provide(console, |context| {
                let view = show::View::open(options, context)?;
                print(|out| view.write(out))
            });
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "epistream", &mut script);
            return print(|out| out.write_all(&script));
        }
        Command::Man { command } => {
            let page = arguments::find_command(command.as_deref())?;
            return print(|out| clap_mangen::Man::new(page).render(out));
        }
    };
    console.conclude(&summary, arguments.resources.dry_run);
    Ok(())
}

/// Writes to stdout. A reader that has had enough, such as `head`, is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error.downcast().unwrap_or_else(|error| Error::input(format!("cannot write: {error}"))))
        }
        _ => Ok(()),
    }
}
