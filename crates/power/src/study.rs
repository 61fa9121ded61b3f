//! A study's YAML file: experiments, each of which runs every analysis on replicates of every cohort.
//!
//! A cohort's keys are the options of `simulate`, and an analysis's those of `filter`, `score` and `test`. A list in
//! the place of one value stands for an entry with each value.

use std::path::Path;

use clap::{Args, Command, FromArgMatches, ValueEnum};
use rayon::prelude::*;
use simulate::{Design, Model};
use stages::{Error, Result, filter, options::default_from_clap, score, simulate::Recipe, verdicts};
use stats::{MAX_ORDER, Score, TraitKind};
use yaml::{
    Entry, Node, Place, Scope, Value,
    command::{arguments, find_option, option_names, parse},
};

const DEFAULT_REPLICATES: u32 = 100;
/// The most cohorts or analyses that one entry may stand for.
const WIDEST_FAN: usize = 10_000;
/// Options whose value is itself a list.
const LISTS: [&str; 4] = ["score", "penetrance", "means", "maf-range"];
/// Options that make panels, and so are left out of a cohort's label.
const SIZES: [&str; 4] = ["variants", "cases", "controls", "samples"];
/// Options whose value says enough without their name.
const SELF_EVIDENT: [&str; 2] = ["model", "search"];
const INHERITED: [&str; 4] = ["replicates", "defaults", "cohorts", "analyses"];

pub struct Experiment {
    pub name: String,
    pub replicates: u32,
    pub cohorts: Vec<Setting>,
    pub analyses: Vec<Analysis>,
}

/// One kind of cohort.
pub struct Setting {
    /// Settings of one group are pooled.
    pub group: String,
    pub label: String,
    pub options: Recipe,
    pub model: Model,
    pub design: Design,
}

pub struct Analysis {
    pub label: String,
    pub options: AnalysisOptions,
    /// Whether the order is left to the cohort's model.
    pub follows_model: bool,
    /// The same for every cohort, so that the rows of a study compare.
    pub scores: Vec<Score>,
}

impl Analysis {
    /// `cohorts` have one kind of trait.
    pub fn new(label: String, options: AnalysisOptions, follows_model: bool, cohorts: &[Setting]) -> Result<Self> {
        score::Request::of(&options.score).check(false, false)?;
        let mut analysis = Self { label, options, follows_model, scores: Vec::new() };
        let order = cohorts.iter().map(|setting| analysis.order(setting)).max().unwrap_or(MAX_ORDER);
        let is_quantitative = cohorts.iter().any(|setting| setting.model.is_quantitative());
        let kind = if is_quantitative { TraitKind::Quantitative } else { TraitKind::CaseControl };
        analysis.scores = score::Scoring { order, ..analysis.options.score.clone() }.scores(kind)?;
        Ok(analysis)
    }
}

#[derive(Clone, Debug, Args)]
pub struct AnalysisOptions {
    #[command(flatten)]
    pub filter: filter::Criteria,
    #[command(flatten)]
    pub score: score::Scoring,
    #[command(flatten)]
    pub test: verdicts::Judging,
    /// Leave out the genetic background
    #[arg(long)]
    pub no_structure_check: bool,
    /// Only rank the combinations
    #[arg(long)]
    pub no_test: bool,
    /// Test at the threshold of a search of this many combinations
    #[arg(long, value_parser = number_of_tests)]
    pub tests: Option<f64>,
}

default_from_clap!(AnalysisOptions);

pub fn number_of_tests(text: &str) -> Result<f64, String> {
    let tests = text.replace([',', '_'], "").parse().ok().filter(|tests| (1.0..=1e38).contains(tests));
    tests.ok_or_else(|| "write a number from 1, such as 500000 or 1.25e11".to_owned())
}

impl AnalysisOptions {
    /// The name of the search.
    pub fn search(&self) -> String {
        self.score.search.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

/// An entry with one value chosen from each of its lists.
struct Pick<T> {
    name: Option<String>,
    /// The values that tell it from the entry's other choices.
    words: Vec<String>,
    keys: Vec<String>,
    place: Place,
    options: T,
}

/// Reads and checks a whole study.
pub fn read(path: &Path) -> Result<Vec<Experiment>> {
    let root = Node::read(path)?;
    let (place, shared) = (root.place.clone(), root.into_entries("a study")?);
    check_keys(&shared, &[&INHERITED[..], &["experiments"]].concat())?;
    let Some(listed) = find(&shared, "experiments") else {
        return Ok(vec![experiment("study", &place, &[], &shared)?]);
    };
    let mut experiments: Vec<Experiment> = Vec::new();
    for node in listed.node.items() {
        let own = node.clone().into_entries("an experiment")?;
        check_keys(&own, &[&INHERITED[..], &["name"]].concat())?;
        let name = find(&own, "name").ok_or_else(|| node.place.error("an experiment needs a `name:`"))?.node.text()?;
        if !is_name(name) {
            return Err(node
                .place
                .error(format!("the name {name:?} names files, so use only letters, digits, - and _")));
        }
        if experiments.iter().any(|earlier| earlier.name.eq_ignore_ascii_case(name)) {
            return Err(node.place.error(format!("the name {name} is taken; give this experiment its own")));
        }
        experiments.push(experiment(name, &node.place, &own, &shared)?);
    }
    if experiments.is_empty() { Err(Error::file(path, "lists no experiments")) } else { Ok(experiments) }
}

/// Whether an experiment may have this name, which its files take.
pub fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}

/// What the experiment does not say itself it takes from the top of the file.
fn experiment(name: &str, place: &Place, own: &[Entry], shared: &[Entry]) -> Result<Experiment> {
    let inherited = |key| find(own, key).or_else(|| find(shared, key)).map(|entry| &entry.node);
    let replicates = inherited("replicates").map_or(Ok(DEFAULT_REPLICATES), |node| {
        let number = node.text()?.parse().ok().filter(|&number| number > 0);
        number.ok_or_else(|| node.place.error("replicates is a whole number from 1"))
    })?;

    let of_cohort = Recipe::augment_args(Command::new("cohort"));
    let of_analysis = AnalysisOptions::augment_args(Command::new("analysis"));
    let mut defaults = Vec::new();
    for entry in [own, shared].into_iter().filter_map(|entries| find(entries, "defaults")) {
        defaults.extend(entry.node.clone().into_entries("defaults")?);
    }
    check_keys(&defaults, &[option_names(&of_cohort), option_names(&of_analysis)].concat())?;
    let (for_cohorts, for_analyses): (Vec<_>, Vec<_>) =
        defaults.into_iter().partition(|entry| find_option(&of_cohort, &entry.name()).is_some());

    let listed = |key| inherited(key).map(Node::items).filter(|items| !items.is_empty());
    let cohorts = listed("cohorts").ok_or_else(|| place.error("list what to simulate under `cohorts:`"))?;
    let cohorts = choices(cohorts, &for_cohorts, &of_cohort)?.into_par_iter().map(setting).collect::<Vec<_>>();
    let cohorts: Vec<Setting> = cohorts.into_iter().collect::<Result<_>>()?;
    if cohorts.iter().any(|setting| setting.model.is_quantitative() != cohorts[0].model.is_quantitative()) {
        return Err(
            place.error("some cohorts have `samples:` and some have cases; give each kind of trait its own experiment")
        );
    }
    let plain = [Node { place: place.clone(), value: Value::Null }];
    let mut analyses: Vec<Analysis> = Vec::new();
    for choice in choices::<AnalysisOptions>(listed("analyses").unwrap_or(&plain), &for_analyses, &of_analysis)? {
        let words: Vec<String> = choice.name.into_iter().chain(choice.words).collect();
        let label = if words.is_empty() { choice.options.search() } else { words.join(" ") };
        if choice.keys.iter().any(|key| key == "permutations") {
            return Err(choice.place.error("a study takes no permutations; leave them out"));
        }
        if analyses.iter().any(|earlier| earlier.label == label) {
            return Err(choice.place.error(format!("two analyses are called {label}; give each its own `name:`")));
        }
        let analysis = Analysis::new(label, choice.options, !choice.keys.contains(&"order".into()), &cohorts);
        analyses.push(analysis.map_err(|error| choice.place.error(error))?);
    }
    Ok(Experiment { name: name.to_owned(), replicates, cohorts, analyses })
}

fn setting(choice: Pick<Recipe>) -> Result<Setting> {
    let (model, design) = choice.options.resolve().map_err(|error| choice.place.error(error))?;
    let name = choice.options.model_name().to_owned();
    let label =
        [vec![name.clone()], choice.words.into_iter().filter(|word| *word != name).collect()].concat().join(" ");
    Ok(Setting { group: choice.name.unwrap_or_else(|| label.clone()), label, options: choice.options, model, design })
}

/// Every choice of every entry, read as the command line that it stands for.
fn choices<T: FromArgMatches>(nodes: &[Node], defaults: &[Entry], command: &Command) -> Result<Vec<Pick<T>>> {
    let mut choices = Vec::new();
    for node in nodes {
        let mut entries = node.clone().into_entries(&format!("each {}", command.get_name()))?;
        check_keys(&entries, &[option_names(command), vec!["name".to_owned()]].concat())?;
        for default in defaults {
            if find(&entries, &default.name()).is_none() {
                entries.push(default.clone());
            }
        }
        let name = find(&entries, "name").map(|entry| entry.node.text().map(str::to_owned)).transpose()?;
        for (entries, words) in fan_out(&entries)? {
            let entries: Vec<&Entry> = entries.iter().collect();
            let matches =
                parse(command, &arguments(command, &entries, &Scope::new(Path::new("")))?, &entries, &node.place)?;
            let options = T::from_arg_matches(&matches).map_err(|error| node.place.error(error))?;
            let keys = entries.iter().map(|entry| entry.name()).collect();
            choices.push(Pick { name: name.clone(), words, keys, place: node.place.clone(), options });
        }
    }
    Ok(choices)
}

/// Each way to pick one value per key, with the words for the picks.
fn fan_out(entries: &[Entry]) -> Result<Vec<(Vec<Entry>, Vec<String>)>> {
    let mut ways = vec![(Vec::new(), Vec::new())];
    for entry in entries {
        let (key, values) = (entry.name(), alternatives(entry)?);
        if values.is_empty() || values.len() * ways.len() > WIDEST_FAN {
            return Err(entry.place.error(format!("the lists here must give from 1 to {WIDEST_FAN} combinations")));
        }
        let mut longer = Vec::new();
        for (picked, words) in &ways {
            for node in &values {
                let mut words = words.clone();
                if values.len() > 1 && !SIZES.contains(&key.as_str()) {
                    let text = node.text()?;
                    words.push(if SELF_EVIDENT.contains(&key.as_str()) {
                        text.to_owned()
                    } else {
                        format!("{key}={text}")
                    });
                }
                longer.push(([picked.clone(), vec![Entry { node: node.clone(), ..entry.clone() }]].concat(), words));
            }
        }
        ways = longer;
    }
    Ok(ways)
}

/// The values that a key takes in turn. Among models, `DME-1..4` stands for four.
fn alternatives(entry: &Entry) -> Result<Vec<Node>> {
    let is_list = matches!(entry.node.value, Value::List(_));
    if entry.key != "model" {
        let fans = is_list && !LISTS.contains(&entry.name().as_str());
        return Ok(if fans { entry.node.items().to_vec() } else { vec![entry.node.clone()] });
    }
    let mut models = Vec::new();
    for node in if is_list { entry.node.items() } else { std::slice::from_ref(&entry.node) } {
        // YAML reads the name of the null model as no value.
        let name = if matches!(node.value, Value::Null) { "null" } else { node.text()? };
        let named = |name| Node { place: node.place.clone(), value: Value::Text(name) };
        let Some((first, last)) = name.split_once("..") else {
            models.push(named(name.to_owned()));
            continue;
        };
        let stem = first.trim().trim_end_matches(|c: char| c.is_ascii_digit());
        let ends = [first, last].map(|end| end.trim().trim_start_matches(stem).parse::<u8>().ok());
        let range = ends[0].zip(ends[1]).filter(|(first, last)| first <= last);
        let (first, last) = range.ok_or_else(|| node.place.error("write a range of models as DME-1..12"))?;
        models.extend((first..=last).map(|number| named(format!("{stem}{number}"))));
    }
    Ok(models)
}

fn find<'a>(entries: &'a [Entry], key: &str) -> Option<&'a Entry> {
    entries.iter().find(|entry| entry.name() == key)
}

fn check_keys(entries: &[Entry], known: &[impl AsRef<str>]) -> Result<()> {
    let unknown = entries.iter().find(|entry| known.iter().all(|key| key.as_ref() != entry.name()));
    unknown.map_or(Ok(()), |entry| Err(entry.unknown(known)))
}
