//! Settings from named values, which is how both the command line and Python have them.
//!
//! A keyword is the name of a field, at whatever depth the settings hold it.

use nital_core::{Result, Settings, invalid};
use serde_json::{Map, Value};

pub type Keywords = Map<String, Value>;

/// The fields of a struct and of the structs within it.
pub fn flattened(settings: &impl serde::Serialize) -> Keywords {
    fn collect(fields: Keywords, all: &mut Keywords) {
        for (name, value) in fields {
            match value {
                Value::Object(inner) => collect(inner, all),
                value => drop(all.insert(name, value)),
            }
        }
    }
    let mut all = Keywords::new();
    collect(fields_of(settings), &mut all);
    all
}

pub(crate) fn fields_of(value: &impl serde::Serialize) -> Keywords {
    match serde_json::to_value(value).expect("settings and results have names as keys") {
        Value::Object(fields) => fields,
        _ => Keywords::new(),
    }
}

/// Sets every field of this name, and says whether there was one.
fn set(fields: &mut Keywords, name: &str, value: &Value) -> bool {
    let mut is_found = false;
    for (key, field) in fields {
        match field {
            Value::Object(inner) => is_found |= set(inner, name, value),
            _ if key == name => {
                *field = value.clone();
                is_found = true;
            }
            _ => {}
        }
    }
    is_found
}

/// The defaults, or those that `preset` or `swaps` choose, changed by the keywords.
///
/// ```
/// use nital::glass::StudySettings;
///
/// let keywords = serde_json::from_str(r#"{"preset": "paper", "atoms": 500}"#)?;
/// let settings: StudySettings = nital::keywords::settings_from(&keywords)?;
/// assert_eq!((settings.samples, settings.cooling.atoms), (200, 500));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn settings_from<T: Settings>(keywords: &Keywords) -> Result<T> {
    let follows_paper = keywords.get("preset").is_some_and(|preset| preset == "paper");
    let has_swaps = keywords.get("swaps").is_some_and(|swaps| swaps == true);
    let mut settings = match (follows_paper, has_swaps) {
        (true, _) => T::paper(),
        (_, true) => T::for_swaps(),
        _ => T::default(),
    };
    let mut fields = fields_of(&settings);
    // One at a time, so that an error can name its keyword.
    for (name, value) in keywords {
        if !set(&mut fields, name, value) {
            return Err(invalid!("there is no setting ‹{name}›"));
        }
        settings = serde_json::from_value(Value::Object(fields.clone()))
            .map_err(|cause| invalid!("‹{name}› cannot be {value}: {cause}"))?;
    }
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use nital_glass::LearnSettings;
    use serde_json::json;

    use super::*;

    fn learn_settings(keywords: Value) -> Result<LearnSettings> {
        settings_from(keywords.as_object().unwrap())
    }

    #[test]
    fn a_keyword_wins_over_the_preset_in_any_order() {
        assert!(learn_settings(json!({"preset": "paper"})).unwrap().folds_by_atom);
        let both = json!({"folds_by_atom": false, "preset": "paper", "radii": [1.3, 1.6]});
        let settings = learn_settings(both).unwrap();
        assert!(!settings.folds_by_atom);
        assert_eq!(settings.parameters.voronoi.radii, Some(vec![1.3, 1.6]));
    }

    #[test]
    fn an_error_names_its_keyword() {
        let message = |keywords| learn_settings(keywords).unwrap_err().to_string();
        assert_eq!(message(json!({"colour": false})), "there is no setting `colour`");
        assert!(message(json!({"length": "long"})).starts_with("`length` cannot be \"long\""));
    }
}
