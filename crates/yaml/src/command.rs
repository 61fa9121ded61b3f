//! Turns a step's keys into the command line that they stand for. Clap then reads it, so that a YAML step has the
//! names, defaults and checks of its command.

use std::{
    any::TypeId,
    ffi::{OsStr, OsString},
    path::PathBuf,
};

use clap::{
    Arg, ArgAction, ArgMatches, Command,
    error::{ContextKind, ErrorKind},
};
use stages::{Result, score::EVERY_VARIANT};

use crate::{Entry, Place, Scope};

/// An option's key: its flag, or for a positional argument its field.
pub fn key_of(option: &Arg) -> String {
    option.get_long().map_or_else(|| option.get_id().as_str().replace('_', "-"), str::to_owned)
}

pub fn option_names(stage: &Command) -> Vec<String> {
    stage.get_arguments().map(key_of).collect()
}

pub fn find_option<'a>(stage: &'a Command, key: &str) -> Option<&'a Arg> {
    stage.get_arguments().find(|option| key_of(option) == key)
}

/// Whether this value of the option names a file or a folder.
pub fn is_path(option: &Arg, value: &str) -> bool {
    option.get_value_parser().type_id() == TypeId::of::<PathBuf>()
        && (option.get_id() != "with" || value != EVERY_VARIANT)
}

/// The arguments that `entries` stand for. An entry that `command` has no option for is passed over.
pub fn arguments(command: &Command, entries: &[&Entry], scope: &Scope) -> Result<Vec<OsString>> {
    let (mut flags, mut positionals) = (Vec::new(), Vec::new());
    for option in command.get_arguments() {
        let key = key_of(option);
        let Some(entry) = entries.iter().find(|entry| entry.name() == key) else { continue };
        let values = scope.expand(&entry.node)?;
        let many = matches!(option.get_action(), ArgAction::Append);
        if values.len() > 1 && !many {
            return Err(entry.node.place.error(format!("{key} takes one value, and this gives {}", values.len())));
        }
        for value in values {
            if !option.get_action().takes_values() {
                match value.text.to_lowercase().as_str() {
                    "true" | "yes" | "on" => flags.push(format!("--{key}").into()),
                    "false" | "no" | "off" => {}
                    _ => return Err(entry.node.place.error(format!("{key} is true or false"))),
                }
                continue;
            }
            let words = match (is_path(option, &value.text), many) {
                (true, true) => scope.matching_paths(&value, &entry.node.place)?,
                (true, false) => vec![scope.path(&value)],
                (false, _) => vec![value.text.into()],
            };
            for word in words.into_iter().map(PathBuf::into_os_string) {
                if option.is_positional() {
                    positionals.push(word);
                } else {
                    flags.push([format!("--{key}=").into(), word].into_iter().collect());
                }
            }
        }
    }
    if positionals.iter().any(|word| word.as_encoded_bytes().starts_with(b"-")) {
        return Ok([flags, vec!["--".into()], positionals].concat());
    }
    Ok([positionals, flags].concat())
}

/// Reads `arguments`. A fault is reported at the entry that caused it, or else at `place`.
pub fn parse(command: &Command, arguments: &[OsString], entries: &[&Entry], place: &Place) -> Result<ArgMatches> {
    let mut command = command.clone().no_binary_name(true).arg_required_else_help(false);
    command.try_get_matches_from_mut(arguments).map_err(|error| {
        let named = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        let keys: Vec<String> =
            command.get_arguments().filter(|o| named.contains(&o.to_string())).map(key_of).collect();
        if error.kind() == ErrorKind::MissingRequiredArgument && !keys.is_empty() {
            return place.error(format!("{} needs `{}:`", command.get_name(), keys.join(":` and `")));
        }
        let rendered = error.render().to_string();
        let lines = rendered.lines().take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
        let message = lines.flat_map(str::split_whitespace).skip(1).collect::<Vec<_>>().join(" ");
        entries
            .iter()
            .find(|entry| keys.contains(&entry.name()))
            .map_or(place, |entry| &entry.node.place)
            .error(message)
    })
}

/// Each option with its values, defaults included. Paths have one spelling, whatever the working folder.
pub fn settled(command: &Command, matches: &ArgMatches) -> Vec<(String, Vec<OsString>)> {
    let values = |option: &Arg| {
        let settle = |value: &OsStr| match is_path(option, &value.to_string_lossy()) {
            true => tables::resolved(value.as_ref()).into_os_string(),
            false => value.to_owned(),
        };
        (key_of(option), matches.get_raw(option.get_id().as_str()).into_iter().flatten().map(settle).collect())
    };
    command.get_arguments().map(values).collect()
}

/// The command as it would be typed in a shell.
pub fn shell_line(stage: &str, arguments: &[OsString]) -> String {
    let quoted = |word: &OsString| {
        let word = word.to_string_lossy();
        let plain = word.chars().all(|c| c.is_alphanumeric() || "-_=./,:+@".contains(c));
        if plain { word.into_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    format!("epistream {stage} {}", arguments.iter().map(quoted).collect::<Vec<_>>().join(" "))
}
