//! The command line. The options of each stage are declared beside the stage.

use clap::CommandFactory;
use pipeline::Step;
use stages::{Error, Resources, Result, show};

const EXAMPLES: &str = "\
Examples:
  epistream scan cohort.bed --out scan             every pair, tested, with a report
  epistream scan chr*.vcf.gz --pheno traits.tsv --trait asthma --out scan
  epistream show scan                              the best rows

Exit status: 0 done, 1 bad input or a failed write, 2 bad usage.
EPISTREAM_SIMD=scalar|neon|avx2|avx512 caps the instruction set.";

/// Finds SNP interactions (epistasis) for case-control and quantitative traits
#[derive(Debug, clap::Parser)]
#[command(name = "epistream", version, max_term_width = 120, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub resources: Resources,
    /// Print nothing but errors
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Step(Step),
    /// Run a YAML pipeline, skipping the steps that are up to date
    Run(pipeline::Options),
    /// Print a table that epistream wrote
    Show(show::Options),
    /// Print the JSON Schema of pipeline files, for editors
    Schema,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print a manual page, in roff
    Man {
        /// The command that the page is about [default: the program]
        command: Option<String>,
    },
}

/// The definition of one command, or with no name of the program.
pub fn find_command(name: Option<&str>) -> Result<clap::Command> {
    let mut program = Arguments::command().disable_help_subcommand(true);
    program.build();
    let Some(name) = name else { return Ok(program) };
    let unknown = || Error::usage(format!("there is no command {name}; `epistream --help` lists them"));
    program.find_subcommand(name).cloned().ok_or_else(unknown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_options_of_a_command_clash() {
        Arguments::command().debug_assert();
    }
}
