//! The parts of a pipeline file, with every key checked and `--set` applied.

use std::path::Path;

use stages::{Error, Result, options::suggestion};
use yaml::{
    Entry, Node, Place, Value,
    command::{find_option, option_names},
};

use crate::Step;

/// Keys of the whole file that are the options of the same name.
pub const RESOURCE_KEYS: [&str; 3] = ["threads", "memory", "seed"];
const OTHER_KEYS: [&str; 4] = ["params", "defaults", "steps", "summary"];
const STEP_KEYS: [&str; 3] = ["name", "for-each", "seed"];

#[derive(Debug, Default)]
pub struct Document {
    pub params: Vec<Entry>,
    /// Options for every step that takes them.
    pub defaults: Vec<Entry>,
    pub resources: Vec<Entry>,
    pub summary: Option<Node>,
    pub steps: Vec<Template>,
}

/// A step as written, before it fans out.
#[derive(Debug)]
pub struct Template {
    pub name: String,
    pub place: Place,
    pub stage: clap::Command,
    pub options: Vec<Entry>,
    pub for_each: Vec<Entry>,
    pub seed: Option<Entry>,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        let stages = Step::command();
        let mut document = Self::default();
        for entry in Node::read(path)?.into_entries("a pipeline")? {
            match entry.key.as_str() {
                "params" => document.params = entry.node.into_entries("params")?,
                "defaults" => document.defaults = entry.node.into_entries("defaults")?,
                "summary" => document.summary = Some(entry.node),
                "steps" => {
                    let Value::List(steps) = entry.node.value else {
                        return Err(entry.place.error("steps must be a list: start each step with `- `"));
                    };
                    document.steps =
                        steps.into_iter().map(|step| Template::new(step, &stages)).collect::<Result<_>>()?;
                }
                key if RESOURCE_KEYS.contains(&key) => document.resources.push(entry),
                _ => return Err(entry.unknown(&[&OTHER_KEYS[..], &RESOURCE_KEYS].concat())),
            }
        }
        if document.steps.is_empty() {
            return Err(Error::file(path, "has no steps; list them under `steps:`"));
        }
        document.defaults.iter().try_for_each(|entry| document.check_default(entry))?;
        for (i, step) in document.steps.iter().enumerate() {
            let earlier = document.steps[..i].iter().map(|step| &step.name);
            if earlier.chain(document.params.iter().map(|param| &param.key)).any(|name| *name == step.name) {
                return Err(step
                    .place
                    .error(format!("the name {} is taken; give this step its own `name:`", step.name)));
            }
        }
        Ok(document)
    }

    fn check_default(&self, entry: &Entry) -> Result<()> {
        if self.steps.iter().any(|step| find_option(&step.stage, &entry.name()).is_some()) {
            return Ok(());
        }
        Err(entry.unknown(&self.default_names()))
    }

    fn default_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.steps.iter().flat_map(|step| option_names(&step.stage)).collect();
        names.sort();
        names.dedup();
        names
    }

    /// Applies `KEY=VALUE`, where the key is a param, `STEP.OPTION`, or an option for every step that takes it.
    pub fn set(&mut self, setting: &str) -> Result<()> {
        let place = Place::command_line(format!("--set {setting}"));
        let (key, text) = setting.split_once('=').ok_or_else(|| place.error("write KEY=VALUE"))?;
        let node = Node::setting(text, &place)?;
        if let Some(param) = self.params.iter_mut().find(|param| param.key == key) {
            param.node = node;
        } else if let Some((name, option)) = key.rsplit_once('.') {
            let names: Vec<String> = self.steps.iter().map(|step| step.name.clone()).collect();
            let unknown = || place.error(format!("there is no step {name}{}", suggestion(name, &names)));
            let step = self.steps.iter_mut().find(|step| step.name == name).ok_or_else(unknown)?;
            step.set(Entry { key: option.to_owned(), place, node })?;
        } else {
            let entry = Entry { key: key.to_owned(), place, node };
            if RESOURCE_KEYS.contains(&key) {
                self.resources.retain(|resource| resource.key != key);
                self.resources.push(entry);
                return Ok(());
            }
            if self.check_default(&entry).is_err() {
                let params = self.params.iter().map(|param| param.key.clone());
                return Err(entry.unknown(&params.chain(self.default_names()).collect::<Vec<_>>()));
            }
            let takers = self.steps.iter_mut().filter(|step| find_option(&step.stage, &entry.name()).is_some());
            takers.into_iter().try_for_each(|step| step.set(entry.clone()))?;
        }
        Ok(())
    }
}

impl Template {
    fn new(node: Node, stages: &clap::Command) -> Result<Self> {
        let place = node.place.clone();
        let stage_names: Vec<&str> = stages.get_subcommands().map(clap::Command::get_name).collect();
        let (mut name, mut for_each, mut seed, mut found) = (None, Vec::new(), None, None::<(&clap::Command, Entry)>);
        for entry in node.into_entries("a step")? {
            match (entry.name().as_str(), stages.find_subcommand(&entry.key), &found) {
                ("name", ..) => name = Some(entry.node),
                ("for-each", ..) => for_each = entry.node.into_entries("for-each")?,
                ("seed", ..) => seed = Some(entry),
                (key, _, Some((stage, _))) if find_option(stage, key).is_some() => {
                    return Err(entry.place.error(format!("indent {key} under `{}:`", stage.get_name())));
                }
                (_, Some(_), Some(_)) => {
                    return Err(entry.place.error("a step has one stage; start another with `- `"));
                }
                (_, Some(stage), None) => found = Some((stage, entry)),
                _ => return Err(entry.unknown(&[&STEP_KEYS[..], &stage_names].concat())),
            }
        }
        let no_stage = || place.error(format!("this step names no stage; add one of {}", stage_names.join(", ")));
        let (stage, entry) = found.ok_or_else(no_stage)?;
        let name = name.as_ref().map_or(Ok(stage.get_name()), Node::text)?.to_owned();
        let mut step = Self { name, place, stage: stage.clone(), options: Vec::new(), for_each, seed };
        for option in entry.node.into_entries("a stage's options")? {
            if step.options.iter().any(|earlier| earlier.name() == option.name()) {
                return Err(option.place.error(format!("{} is given twice", option.name())));
            }
            step.set(option)?;
        }
        Ok(step)
    }

    fn set(&mut self, entry: Entry) -> Result<()> {
        match find_option(&self.stage, &entry.name()) {
            Some(_) => {
                self.options.retain(|option| option.name() != entry.name());
                self.options.push(entry);
            }
            None if entry.key == "seed" => self.seed = Some(entry),
            None => return Err(entry.unknown(&option_names(&self.stage))),
        }
        Ok(())
    }
}
