//! Checks a manifest's settings against its plugin's schema.

use jsonschema::error::ValidationErrorKind as ErrorKind;
use jsonschema::{PatternOptions, ValidationError};
use serde_json::{Value, json};
use unwedge_input::{Diagnostic, did_you_mean};

use crate::manifest::{Manifest, pointer_step};

/// The `format` by which a schema asks for a duration.
const DURATION: &str = "unwedge-duration";

/// Returns the settings as the plugin wants them, with quoted numbers unquoted and choices in the schema's letter case.
pub(crate) fn check(manifest: &Manifest, schema: Option<&Value>) -> Result<Value, Diagnostic> {
    let no_settings = json!({"properties": {}, "additionalProperties": false});
    let schema = schema.unwrap_or(&no_settings);
    let validator = jsonschema::options()
        // The schema is untrusted, so use the regex engine that does not backtrack.
        .with_pattern_options(PatternOptions::regex())
        .with_format(DURATION, |text: &str| humantime::parse_duration(text.trim().to_lowercase().as_str()).is_ok())
        .should_validate_formats(true)
        .build(schema)
        .map_err(|error| {
            manifest
                .plugin_problem(format_args!("has an unusable settings schema: {error}"), "tell the plugin's author")
        })?;
    // An empty list or mapping is one whose entries are commented out. An empty deadline is one that was forgotten.
    let takes = |key: &String, value: Value| {
        validator.iter_errors(&json!({key: value})).all(|error| error.instance_path().as_str() != pointer_step(key))
    };
    let is_single =
        |key: &&String| schema["properties"].get(key).is_some() && !takes(key, json!([])) && !takes(key, json!({}));
    if let Some(key) = manifest.blank_settings.iter().find(is_single) {
        return Err(manifest.setting_problem(&pointer_step(key), "has no value", "give it one, or remove the line"));
    }
    let mut settings = manifest.settings.clone();
    let coerced: Vec<_> = validator.iter_errors(&settings).filter_map(|error| coerce(innermost(&error))).collect();
    for Coercion { pointer, value } in coerced {
        if let Some(place) = settings.pointer_mut(&pointer) {
            *place = value;
        }
    }
    drop_empty_keys(&mut settings, &validator);
    match validator
        .iter_errors(&settings)
        .min_by_key(|error| matches!(innermost(error).kind(), ErrorKind::Required { .. }))
    {
        Some(error) => Err(explain(manifest, schema, innermost(&error))),
        None => Ok(settings.clone()),
    }
}

pub(crate) fn with_defaults(given: Value, schema: Option<&Value>) -> Value {
    let properties = schema.and_then(|schema| schema["properties"].as_object()).into_iter().flatten();
    let defaults = properties.filter_map(|(name, property)| Some((name, property.get("default")?)));
    defaults.chain(given.as_object().into_iter().flatten()).map(|(name, value)| (name, value.clone())).collect()
}

/// An optional setting has a schema with two branches, its type and null. This picks the error of the branch that
/// matched deepest, which is the one that the author meant.
fn innermost<'e, 'i>(error: &'e ValidationError<'i>) -> &'e ValidationError<'i> {
    let (ErrorKind::AnyOf { context } | ErrorKind::OneOfNotValid { context }) = error.kind() else { return error };
    let depth = |error: &&ValidationError<'_>| {
        (error.instance_path().as_str().len(), !matches!(error.kind(), ErrorKind::Type { .. }))
    };
    let is_coercible = |error: &&ValidationError<'_>| coerce(error).is_some();
    let inner = || context.iter().flatten().map(innermost);
    inner().rev().filter(is_coercible).max_by_key(depth).or_else(|| inner().rev().max_by_key(depth)).unwrap_or(error)
}

/// A value that differs from what the schema wants only in its quotes or letter case.
struct Coercion {
    pointer: String,
    value: Value,
}

fn coerce(error: &ValidationError<'_>) -> Option<Coercion> {
    let same_word =
        |word: &str, option: &&Value| option.as_str().is_some_and(|option| option.eq_ignore_ascii_case(word));
    let value = match (error.kind(), &**error.instance()) {
        (ErrorKind::Type { .. }, Value::String(text)) => serde_json::from_str(&text.to_lowercase())
            .ok()
            .filter(|value: &Value| value.is_number() || value.is_boolean())?,
        (ErrorKind::Type { .. }, plain @ (Value::Number(_) | Value::Bool(_))) => plain.to_string().into(),
        (ErrorKind::Enum { options }, Value::String(word)) => {
            options.as_array()?.iter().find(|option| same_word(word, option))?.clone()
        }
        (ErrorKind::Constant { expected_value }, Value::String(word)) => {
            Some(&**expected_value).filter(|option| same_word(word, option))?.clone()
        }
        _ => return None,
    };
    Some(Coercion { pointer: error.instance_path().as_str().to_owned(), value })
}

/// A key whose entries are all commented out reads as null, and means the default.
fn drop_empty_keys(settings: &mut Value, validator: &jsonschema::Validator) {
    let empty = validator.iter_errors(settings).filter(|error| error.instance().is_null());
    let pointers: Vec<_> = empty.map(|error| error.instance_path().as_str().to_owned()).collect();
    for (parent, key) in pointers.iter().filter_map(|pointer| pointer.rsplit_once('/')) {
        if let Some(Value::Object(map)) = settings.pointer_mut(parent) {
            map.remove(&key.replace("~1", "/").replace("~0", "~"));
        }
    }
}

fn explain(manifest: &Manifest, schema: &Value, error: &ValidationError<'_>) -> Diagnostic {
    let at = error.instance_path().as_str();
    match error.kind() {
        ErrorKind::AdditionalProperties { unexpected } => {
            let key = unexpected.first().map_or("", String::as_str);
            let parent = error.schema_path().as_str().rsplit_once('/').map_or("", |(parent, _)| parent);
            let properties = schema.pointer(parent).and_then(|parent| parent.get("properties")?.as_object());
            let known: Vec<_> = properties.into_iter().flatten().map(|(name, _)| name.as_str()).collect();
            manifest.setting_problem(
                &(at.to_owned() + &pointer_step(key)),
                "is not a known setting",
                did_you_mean(key, &known),
            )
        }
        ErrorKind::Required { property } => {
            let key = property.as_str().unwrap_or_default();
            manifest.setting_problem(&(at.to_owned() + &pointer_step(key)), "is missing", format!("add `{key}`"))
        }
        ErrorKind::Enum { options } => {
            let known: Vec<_> = options.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
            let word = error.instance().as_str().unwrap_or_default();
            manifest.setting_problem(at, "is not a known value", did_you_mean(word, &known))
        }
        ErrorKind::Format { format } if format == DURATION => {
            manifest.setting_problem(at, "must be a duration", "write it with a unit, as in 90s, 25m or 1h30m")
        }
        _ => manifest.setting_problem(at, error.masked_with("the value"), "give it a value of that kind"),
    }
}
