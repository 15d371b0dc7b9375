use std::panic::{AssertUnwindSafe, catch_unwind};

use jmespath::{ErrorReason, Rcvar, RuntimeError, Variable};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use unwedge_input::{Invalid, Located, Scalar};

/// Its parser recurses once for each bracket.
const LONGEST: usize = 1000;

/// A JMESPath expression, with the place where it was written.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Located<String>")]
#[schemars(with = "Scalar", description = "JMESPath over the object")]
pub(super) struct Expression {
    compiled: jmespath::Expression<'static>,
    place: String,
}

/// The library's own message repeats the whole expression. None quotes a value.
fn reason(reason: &ErrorReason) -> String {
    match reason {
        ErrorReason::Parse(why) => why.clone(),
        ErrorReason::Runtime(why) => why.to_string(),
    }
}

/// Why an object could not be mapped. It reads on from "cannot be mapped by".
#[derive(Debug, thiserror::Error)]
pub(super) enum EvaluationError {
    #[error("{place}: it cannot be evaluated")]
    Panicked { place: String },
    #[error("{place}: {reason}")]
    Failed { place: String, reason: String },
    /// The object cannot be given to JMESPath at all.
    #[error("any expression")]
    UnusableObject,
}

impl TryFrom<Located<String>> for Expression {
    type Error = Invalid;

    fn try_from(written: Located<String>) -> Result<Self, Invalid> {
        let text = written.value.as_str();
        if text.to_lowercase().contains("last-applied") {
            return Err(Invalid::new(
                "reads the last-applied annotation, which can hold secrets",
                "read the field itself",
            ));
        }
        if text.len() > LONGEST {
            return Err(Invalid::new(format!("is longer than {LONGEST} characters"), "shorten it"));
        }
        // JMESPath would refuse a bare number, and take `true` for a key.
        let is_constant = serde_json::from_str(text).is_ok_and(|value: Value| value.is_number() || value.is_boolean());
        let compiled = jmespath::compile(&if is_constant { format!("`{text}`") } else { text.into() });
        let wrong = |error: jmespath::JmespathError| {
            let fix = "write JMESPath: spec.size, a == 'text', length(list || `[]`), labels.\"a.b/c\"";
            Invalid::new(
                format!("is not an expression (character {}): {}", error.offset + 1, reason(&error.reason)),
                fix,
            )
        };
        let compiled = compiled.map_err(wrong)?;
        // A wrong function shows only when it is run.
        match compiled.search(Rcvar::new(Variable::Null)) {
            Err(error) if !matches!(error.reason, ErrorReason::Runtime(RuntimeError::InvalidType { .. })) => {
                Err(wrong(error))
            }
            _ => Ok(Self { compiled, place: written.place.to_string() }),
        }
    }
}

impl Expression {
    pub fn on(&self, object: &Rcvar) -> Result<Value, EvaluationError> {
        // The library panics on some slices, and one object must not end its source.
        let found = catch_unwind(AssertUnwindSafe(|| self.compiled.search(object)));
        let found = found.map_err(|_| EvaluationError::Panicked { place: self.place.clone() })?;
        let found = found
            .map_err(|error| EvaluationError::Failed { place: self.place.clone(), reason: reason(&error.reason) })?;
        Ok(match serde_json::json!(found) {
            // A sum is a decimal, even of whole numbers.
            Value::Number(number)
                if number.as_f64().is_some_and(|float| float.fract() == 0.0 && float.abs() < 1e15) =>
            {
                (number.as_f64().unwrap_or_default() as i64).into()
            }
            value => value,
        })
    }

    /// As JMESPath has it, null, false and whatever is empty are false.
    pub fn holds(&self, object: &Rcvar) -> Result<bool, EvaluationError> {
        Ok(Variable::try_from(self.on(object)?).is_ok_and(|value| value.is_truthy()))
    }
}
