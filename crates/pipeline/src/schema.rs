//! The JSON Schema of a pipeline file, for editors. The options come from the stages' structs.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use stages::Resources;
use yaml::command::{find_option, is_path};

use crate::{Step, document::RESOURCE_KEYS};

/// The schema, as JSON text.
pub fn schema() -> String {
    let mut generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let (steps, resources) = (generator.root_schema_for::<Step>(), generator.root_schema_for::<Resources>());
    let (steps, resources) = (steps.to_value(), loosened(&resources.to_value()));

    let scalar = json!({"type": ["string", "number", "boolean", "null"]});
    let values =
        json!({"type": "object", "additionalProperties": {"anyOf": [scalar, {"type": "array", "items": scalar}]}});
    let described = |description: &str, schema: &Value| {
        let mut schema = schema.clone();
        schema["description"] = description.into();
        schema
    };
    let closed = |properties| json!({"type": "object", "properties": properties, "additionalProperties": false});

    let mut step = json!({
        "name": {"type": "string", "description": "Later steps name this one's output as ${name} [default: the stage]"},
        "for-each": described("Run the step for each value: a list, a range such as 1..16, or a file pattern", &values),
        "seed": resources["seed"],
    });
    let (mut defaults, mut one_stage) = (Map::new(), Vec::new());
    for variant in steps["oneOf"].as_array().into_iter().flatten() {
        for (stage, options) in variant["properties"].as_object().into_iter().flatten() {
            let mut options = loosened(options);
            mark_paths(stage, &mut options);
            defaults.extend(options.keys().map(|key| (key.clone(), Value::Bool(true))));
            step[stage] = described(variant["description"].as_str().unwrap_or_default(), &closed(options.into()));
            step[stage]["type"] = json!(["object", "null"]);
            one_stage.push(json!({"required": [stage]}));
        }
    }
    let mut step = closed(step);
    step["oneOf"] = one_stage.into();

    let mut schema = closed(json!({
        "params": described("Values for ${name}, which --set name=VALUE replaces", &values),
        "defaults": described("Options for every step that takes them", &closed(defaults.into())),
        "summary": {"type": "string", "description": "The JSON file that describes the run"},
        "steps": {"type": "array", "minItems": 1, "items": step},
    }));
    for key in RESOURCE_KEYS {
        schema["properties"][key] = resources[key].clone();
    }
    schema["required"] = json!(["steps"]);
    schema["title"] = "epistream pipeline".into();
    schema["$schema"] = steps["$schema"].clone();
    format!("{schema:#}\n")
}

/// Tells workflow engines which options name files.
fn mark_paths(stage: &str, options: &mut Map<String, Value>) {
    let stages = Step::command();
    let stage = stages.find_subcommand(stage).expect("each step is a command");
    for (key, option) in options {
        if find_option(stage, key).is_some_and(|argument| is_path(argument, "")) {
            option["format"] = "path".into();
        }
    }
}

/// The properties of an options struct, widened to what a pipeline accepts: `${name}` or nothing for any value, a
/// number for a text, and one value for a list.
fn loosened(options: &Value) -> Map<String, Value> {
    let loosen = |(key, option): (&String, &Value)| {
        let mut exact = option.as_object().cloned().unwrap_or_default();
        let mut loose: Map<_, _> =
            ["description", "default"].iter().filter_map(|key| exact.shift_remove_entry(*key)).collect();
        let is = |name: &str| {
            option["type"] == name || option["type"].as_array().is_some_and(|all| all.contains(&name.into()))
        };
        let variable = json!({"type": ["string", "null"], "pattern": r"\$\{"});
        let mut forms = vec![variable.clone()];
        if is("array") {
            exact.insert("items".into(), json!({"anyOf": [option["items"], variable, {"type": "number"}]}));
            forms.push(json!({"type": ["string", "number"]}));
        } else if is("string") && option.get("enum").is_none() {
            forms.push(json!({"type": ["number", "boolean"]}));
        }
        forms.insert(0, exact.into());
        loose.retain(|_, value| !value.is_null());
        loose.insert("anyOf".into(), forms.into());
        (key.clone(), loose.into())
    };
    options["properties"].as_object().into_iter().flatten().map(loosen).collect()
}

#[cfg(test)]
mod tests {
    use yaml::command;

    use super::*;

    #[test]
    fn the_keys_of_each_stage_are_the_options_of_its_command() {
        let schema: Value = serde_json::from_str(&schema()).unwrap();
        for stage in Step::command().get_subcommands() {
            let keys = &schema["properties"]["steps"]["items"]["properties"][stage.get_name()]["properties"];
            let mut keys: Vec<_> = keys.as_object().unwrap().keys().cloned().collect();
            let mut options = command::option_names(stage);
            keys.sort();
            options.sort();
            assert_eq!(keys, options, "{}", stage.get_name());
        }
    }
}
