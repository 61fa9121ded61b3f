//! Keywords as the options of a command. Clap reads them, so they have its names, defaults and checks.

use std::{any::TypeId, num::NonZeroUsize};

use clap::{Arg, ArgAction, Args, Command, FromArgMatches};
use pyo3::prelude::*;
use serde_json::{Value as Json, json};
use stages::{Error, Resources, Result};
use yaml::{Entry, Node, Place, Scope, Value, command};

/// The texts of each option, by its key.
pub type Keywords = Vec<(String, Vec<String>)>;

fn command_of<T: Args>(name: &'static str) -> Command {
    Resources::augment_args(T::augment_args(Command::new(name)))
}

pub fn parse<T: Args>(name: &'static str, keywords: &Keywords) -> Result<(T, Resources)> {
    let place = Place::command_line(format!("{name}()"));
    let node = |value| Node { place: place.clone(), value };
    let entry = |(key, texts): &(String, Vec<String>)| {
        let items = texts.iter().map(|text| node(Value::Text(text.clone())));
        Entry { key: key.clone(), place: place.clone(), node: node(Value::List(items.collect())) }
    };
    let entries = Vec::from_iter(keywords.iter().map(entry));
    let entries = Vec::from_iter(&entries);
    let definition = command_of::<T>(name);
    let arguments = command::arguments(&definition, &entries, &Scope::literal())?;
    let matches = command::parse(&definition, &arguments, &entries, &place)?;
    let options = T::from_arg_matches(&matches).map_err(Error::usage)?;
    Ok((options, Resources::from_arg_matches(&matches).map_err(Error::usage)?))
}

/// The options of a command, as JSON.
#[pyfunction]
pub fn describe(name: &str) -> String {
    let definition = match pipeline::Step::command().find_subcommand(name) {
        Some(stage) => Resources::augment_args(stage.clone()),
        None => command_of::<pipeline::Options>("run"),
    };
    Json::from_iter(definition.get_arguments().map(describe_option)).to_string()
}

fn describe_option(option: &Arg) -> Json {
    let is = |types: &[TypeId]| types.iter().any(|&id| option.get_value_parser().type_id() == id);
    let takes = |name: &str| option.get_value_names().is_some_and(|names| names == [name]);
    let kind = match () {
        _ if !option.get_action().takes_values() => "bool",
        _ if command::is_path(option, "") => "path",
        // These may be written with a unit.
        _ if takes("SIZE") || takes("BASES") => "size",
        _ if takes("KEY=VALUE") => "settings",
        _ if is(&[TypeId::of::<f64>()]) => "float",
        _ if is(&[TypeId::of::<u32>(), TypeId::of::<u64>(), TypeId::of::<usize>(), TypeId::of::<NonZeroUsize>()]) => {
            "int"
        }
        _ => "text",
    };
    let choices = Vec::from_iter(option.get_possible_values().iter().map(|value| value.get_name().to_owned()));
    json!({
        "key": command::key_of(option),
        "kind": kind,
        "choices": choices,
        "is_list": matches!(option.get_action(), ArgAction::Append),
        "default": option.get_default_values().first().map(|value| value.to_string_lossy()),
        "help": option.get_help().map(ToString::to_string).unwrap_or_default(),
    })
}
