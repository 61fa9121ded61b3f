//! The list of stages. Each is a subcommand, a YAML step and a `run` function, all driven by one options struct.

use std::path::Path;

use clap::Subcommand;
use schemars::JsonSchema;
use serde::Serialize;
use stages::{Context, Paths, Result, Summary, filter, fit, import, merge, report, scan, score, simulate, verdicts};

macro_rules! steps {
    ($($(#[$about:meta])* $name:ident($module:ident),)+) => {
        /// A stage with its options.
        #[derive(Clone, Debug, Subcommand, Serialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum Step {
            $($(#[$about])* $name(Box<$module::Options>),)+
        }

        impl Step {
            /// The file or folder that the step writes.
            pub fn out(&self) -> &Path {
                match self {
                    $(Self::$name(options) => &options.out,)+
                }
            }

            pub fn paths(&self) -> Paths {
                match self {
                    $(Self::$name(options) => options.paths(),)+
                }
            }

            pub fn run(&self, context: &Context) -> Result<Summary> {
                match self {
                    $(Self::$name(options) => $module::run(options, context),)+
                }
            }

            /// The options by their keys, for a record of the run. Null if a path is not Unicode.
            pub(crate) fn record(&self) -> serde_json::Value {
                match self {
                    $(Self::$name(options) => serde_json::to_value(options).unwrap_or_default(),)+
                }
            }
        }
    };
}

steps! {
    /// Filter, score, test and report in one run
    Scan(scan),
    /// Check each variant's quality and its single-locus association
    Filter(filter),
    /// Fit the null model once, for every shard and test to share
    Fit(fit),
    /// Score every combination of variants, and keep the best
    Score(score),
    /// Join the shards of a search, or of its permutations
    Merge(merge),
    /// Test candidates for interaction, and give each a verdict
    Test(verdicts),
    /// Write an HTML report on the folder of a scan
    Report(report),
    /// Convert genotypes to packed Arrow, Parquet or bed, to save parsing them again
    Import(import),
    /// Simulate a cohort with a known interaction
    Simulate(simulate),
    /// Measure the power of scores and searches on simulated cohorts
    Power(power),
}

impl Step {
    /// A command whose subcommands are the stages.
    pub fn command() -> clap::Command {
        Self::augment_subcommands(clap::Command::new("epistream"))
    }
}

#[cfg(test)]
mod tests {
    use clap::FromArgMatches;

    use super::*;

    /// An option that its stage forgot to declare would escape the guard, and a pipeline would miss its changes.
    #[test]
    fn every_option_that_names_a_file_is_among_its_stages_paths() {
        for stage in Step::command().get_subcommands() {
            let options = Vec::from_iter(stage.get_arguments().filter(|option| yaml::command::is_path(option, "")));
            let mut line = vec!["epistream".to_owned(), stage.get_name().to_owned()];
            for option in &options {
                line.extend(option.get_long().map(|flag| format!("--{flag}")));
                line.push(format!("{}.parquet", option.get_id()));
            }
            let matches = Step::command().try_get_matches_from(line).unwrap();
            let paths = Step::from_arg_matches(&matches).unwrap().paths();
            for option in options {
                let given = format!("{}.parquet", option.get_id());
                let mut declared = paths.reads().iter().chain(paths.writes());
                assert!(declared.any(|path| path.starts_with(&given)), "{} forgets {given}", stage.get_name());
            }
        }
    }
}
