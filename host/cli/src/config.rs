use std::path::Path;

use unwedge_engine::expect_type;
use unwedge_input::{Field, Problem, Source, documents};
use unwedge_providers::Options;
use unwedge_sandbox::Limits;

/// What the operator decides, and no manifest can change.
#[derive(Default)]
pub struct Config {
    pub limits: Limits,
    pub providers: Options,
}

impl Config {
    pub fn load(path: Option<&Path>) -> Result<Self, Problem> {
        let Some(path) = path else { return Ok(Self::default()) };
        let mut configs = documents(&Source::open(path)?, Self::read)?;
        if configs.len() > 1 {
            return Err(Problem::new(path.display(), "holds more than one document", "merge them into one"));
        }
        configs.pop().unwrap_or_else(|| Ok(Self::default()))
    }

    fn read(document: Field<'_>) -> Result<Self, Problem> {
        expect_type(document, "Config")?;
        document.only(&["apiVersion", "kind", "limits", "providers"])?;
        let spot = document.get("providers").only(&["rackspaceSpot"])?.get("rackspaceSpot").only(&["poolLabel"])?;
        let spot_pool_label = spot.get("poolLabel").string()?.unwrap_or(Options::default().spot_pool_label);
        Ok(Self { limits: limits(document.get("limits"))?, providers: Options { spot_pool_label } })
    }
}

fn limits(field: Field<'_>) -> Result<Limits, Problem> {
    field.only(&["fuel", "timeout", "memory", "result", "log"])?;
    let default = Limits::default();
    let fuel = field.get("fuel").parsed("a whole number above 0", "write it in digits", |text| {
        text.replace('_', "").parse().ok().filter(|fuel| *fuel > 0)
    })?;
    Ok(Limits {
        fuel: fuel.unwrap_or(default.fuel),
        timeout: field.get("timeout").duration()?.unwrap_or(default.timeout),
        memory: size(field.get("memory"), Limits::MAX_MEMORY)?.unwrap_or(default.memory),
        result: size(field.get("result"), Limits::MAX_TRANSFER)?.unwrap_or(default.result),
        log: size(field.get("log"), Limits::MAX_TRANSFER)?.unwrap_or(default.log),
    })
}

/// Bytes, as Kubernetes writes them.
fn size(field: Field<'_>, most: usize) -> Result<Option<usize>, Problem> {
    field.parsed(&format!("a size of at most {}Mi", most >> 20), "write it as in 64Ki or 1Mi", |text| {
        let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let shift = ["", "ki", "mi", "gi"]
            .iter()
            .position(|known| *known == unit.trim().to_lowercase().trim_end_matches('b'))?;
        digits.parse::<usize>().ok()?.checked_mul(1 << (10 * shift)).filter(|bytes| (1..=most).contains(bytes))
    })
}
