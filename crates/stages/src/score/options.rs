//! The options of the score stage.

use std::{fmt, path::PathBuf, str::FromStr};

use clap::{
    ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
};
use schemars::JsonSchema;
use search::{Goal, heuristics::Heuristic};
use serde::{Deserialize, Serialize};
use stats::{MAX_ORDER, NegLog10P, Score, TraitKind};

use crate::{
    Checkpoints, Error, Genotypes, Input, Paths, Result,
    budget::{Needs, SEARCHED_VARIANT},
    fit::Modelling,
    options, units,
};

/// The value of `--with` that stands for every variant.
pub const EVERY_VARIANT: &str = "all";

/// The family-wise error rate, unless another is asked for.
pub const DEFAULT_ALPHA: f64 = 0.05;

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Options {
    /// The candidates table to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    #[command(flatten)]
    #[serde(flatten)]
    pub settings: Scoring,
    #[command(flatten)]
    #[serde(flatten)]
    pub sets: Sets,
    /// Keep every combination whose interaction p-value is below this over the number of combinations
    #[arg(long, value_name = "A", default_value_t = DEFAULT_ALPHA, value_parser = options::level)]
    pub alpha: f64,
    /// Do the Ith of N equal parts of the work, counting from 1; `merge` joins the parts
    #[arg(long, value_name = "I/N")]
    #[schemars(with = "Option<String>")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    #[serde(flatten)]
    pub checkpoints: Checkpoints,
    #[command(flatten)]
    #[serde(flatten)]
    pub model: Modelling,
    #[command(flatten)]
    #[serde(flatten)]
    pub input: Input,
}

impl Options {
    pub fn paths(&self) -> Paths {
        self.model.paths(self.sets.paths(Paths::default().reading_input(&self.input))).writing_table(&self.out)
    }
}

/// How combinations are found, scored and kept.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize, JsonSchema)]
#[command(next_help_heading = "Score")]
#[group(skip)]
#[serde(default, rename_all = "kebab-case")]
pub struct Scoring {
    /// The number of variants in a combination, from 2 to 5
    #[arg(long, value_name = "K", default_value_t = 2, value_parser = between(2, MAX_ORDER))]
    pub order: usize,
    /// The scores, each with its own list of the best. The first sorts the table [default: interaction; for cases and
    /// controls also k2, gini and hsic-cr; for pairs also product]
    #[arg(long, value_name = "A,B", value_delimiter = ',', ignore_case = true, value_parser = score_parser())]
    #[serde(with = "score_names")]
    #[schemars(schema_with = "score_names::schema")]
    pub score: Vec<Score>,
    /// The length of each score's list, or `all`
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = parse_top)]
    #[schemars(extend("type" = ["integer", "string"], "pattern" = "^([0-9]+|all)$"))]
    pub top: usize,
    /// Leave out combinations with two members closer than this, such as 500kb or 5Mb
    #[arg(long, value_name = "BASES", value_parser = units::parse_bases)]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("type" = ["integer", "string"]))]
    pub min_distance: Option<u64>,
    /// How combinations are chosen for scoring
    #[arg(long, value_name = "NAME", default_value = "exhaustive", ignore_case = true)]
    pub search: Method,
    /// The most combinations that a heuristic scores [default: 3 million; a billion for beam]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub evaluations: Option<u64>,
    /// The size of each of the harmony search's two memories
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = between(1, 1_000_000))]
    pub harmonies: usize,
    /// The most significant interactions to keep beyond --top
    #[arg(long, value_name = "N", default_value_t = 250_000, value_parser = between(0, MOST_ROWS))]
    pub max_significant: usize,
    /// Rank by HSIC-CR as its paper defines it, although that rewards linkage disequilibrium
    #[arg(long)]
    pub no_ld_guard: bool,
    /// BDeu's equivalent sample size
    #[arg(long, value_name = "S", value_parser = options::positive)]
    #[arg(default_value_t = stats::Tuning::default().bdeu_sample_size)]
    pub bdeu_sample_size: f64,
}

/// The longest list.
pub(super) const MOST_ROWS: usize = 100_000_000;

/// The values of `--search`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    Exhaustive,
    Harmony,
    Ant,
    Cuckoo,
    Random,
    Beam,
}

impl Scoring {
    /// That of the search which a stored table came from, less any score that no longer exists.
    pub fn stored(metadata: &tables::Metadata) -> Self {
        let mut options: serde_json::Value = metadata.recorded("score").unwrap_or_default();
        if let Some(names) = options.get_mut("score").and_then(serde_json::Value::as_array_mut) {
            names.retain(|name| name.as_str().is_some_and(|name| name.parse::<Score>().is_ok()));
        }
        serde_json::from_value(options).unwrap_or_default()
    }

    /// The scores that were named, once each, or else the defaults. Refuses those that the trait cannot have.
    pub fn scores(&self, kind: TraitKind) -> Result<Vec<Score>> {
        if kind == TraitKind::Quantitative && self.heuristic().is_some_and(Heuristic::needs_classes) {
            let name = self.search.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
            return Err(Error::usage(format!("--search {name} needs cases and controls; for this trait use beam")));
        }
        if self.score.is_empty() {
            return Ok(Score::defaults(kind, self.order));
        }
        let first_mention = |&(at, score): &(usize, &Score)| !self.score[..at].contains(score);
        let named = self.score.iter().enumerate().filter(first_mention);
        named.map(|(_, score)| Score::named(score.name(), kind).map_err(Error::usage)).collect()
    }

    /// What a search of these genotypes needs, whatever it finds.
    pub(crate) fn needs(&self, genotypes: &Genotypes) -> Result<Needs> {
        let scores = self.scores(genotypes.kind())?;
        let twins = scores.iter().filter_map(|score| score.on_residuals()).count();
        Ok(Needs::of(genotypes, SEARCHED_VARIANT).with_search(self.order, genotypes, scores.len() + twins))
    }

    /// `None` for the exhaustive search.
    pub fn heuristic(&self) -> Option<Heuristic> {
        match self.search {
            Method::Exhaustive => None,
            Method::Harmony => Some(Heuristic::Harmony { memory: self.harmonies }),
            Method::Ant => Some(Heuristic::Ant),
            Method::Cuckoo => Some(Heuristic::Cuckoo),
            Method::Random => Some(Heuristic::Random),
            Method::Beam => Some(Heuristic::Beam),
        }
    }

    /// What a search of this many combinations keeps. With `alpha`, that includes every significant interaction.
    pub fn goal(&self, scores: Vec<Score>, alpha: Option<f64>, combinations: u128) -> Goal {
        Goal {
            scores,
            tuning: stats::Tuning { ld_guard: !self.no_ld_guard, bdeu_sample_size: self.bdeu_sample_size },
            top: self.top,
            significant: alpha.map(|alpha| NegLog10P::bonferroni(alpha, combinations.max(1))),
            most_significant: self.max_significant,
            response: None,
            spacing: None,
        }
    }
}

/// Which variants a search draws on.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Sets {
    /// Search only these variants: a table from `filter`, or a list of IDs
    #[arg(long, value_name = "FILE")]
    pub variants: Option<PathBuf>,
    /// Take one member from --variants, and the others from this table or list, or from `all` variants (in `score`, unfiltered)
    #[arg(long, value_name = "FILE|all")]
    pub with: Option<PathBuf>,
}

impl Sets {
    pub(crate) fn paths(&self, paths: Paths) -> Paths {
        paths.reading_tables(&self.variants).reading_tables(self.with.iter().filter(|with| *with != EVERY_VARIANT))
    }
}

options::default_from_clap!(Options, Scoring);

/// One of several equal parts of some work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    number: u32,
    count: u32,
}

impl Shard {
    /// The shard's number, from 1, and the number of shards.
    pub fn get(self) -> [u32; 2] {
        [self.number, self.count]
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('/').and_then(|(i, n)| Some((i.trim().parse().ok()?, n.trim().parse().ok()?)));
        let parts = parts.filter(|&(number, count)| (1..=count).contains(&number));
        parts.map(|(number, count)| Self { number, count }).ok_or("write I/N with I from 1 to N, such as 3/16")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

fn parse_top(text: &str) -> Result<usize, String> {
    let top = if text.eq_ignore_ascii_case("all") { Some(MOST_ROWS) } else { text.parse().ok() };
    top.filter(|top| (1..=MOST_ROWS).contains(top))
        .ok_or_else(|| format!("write a number from 1 to {MOST_ROWS}, or all"))
}

fn between(least: usize, most: usize) -> impl TypedValueParser<Value = usize> {
    clap::builder::RangedU64ValueParser::new().range(least as u64..=most as u64)
}

fn score_parser() -> impl TypedValueParser<Value = Score> {
    PossibleValuesParser::new(Score::ALL.iter().map(|score| score.name())).try_map(|name| name.parse::<Score>())
}

/// Scores by name, for serde and schemars.
pub mod score_names {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};
    use stats::Score;

    pub fn serialize<S: Serializer>(scores: &[Score], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(scores.iter().map(|score| score.name()))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Score>, D::Error> {
        Vec::<String>::deserialize(deserializer)?.iter().map(|name| name.parse().map_err(D::Error::custom)).collect()
    }

    pub fn schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let names: Vec<_> = Score::ALL.iter().map(|score| score.name()).collect();
        schemars::json_schema!({"type": "array", "items": {"enum": names}})
    }
}
