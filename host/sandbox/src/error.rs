use wasmtime::Trap;

/// Why a call into a plugin gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("used up its fuel, as an endless loop would")]
    Fuel,
    /// It outran the wall-clock backstop.
    #[error("ran past its time limit")]
    Timeout,
    #[error("asked for more memory than its limit")]
    Memory,
    #[error("overflowed its stack")]
    Stack,
    #[error("built a result larger than its limit")]
    ResultSize,
    #[error("logged more than its limit")]
    LogVolume,
    /// It said itself that it cannot judge the subject.
    #[error("could not judge it: {0}")]
    Reported(String),
    /// It stopped for any other reason, a panic included.
    #[error("trapped: {0}")]
    Trap(String),
}

impl Failure {
    /// A stable name for findings.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Fuel => "fuel-limit",
            Self::Timeout => "time-limit",
            Self::Memory => "memory-limit",
            Self::Stack => "stack-limit",
            Self::ResultSize => "result-limit",
            Self::LogVolume => "log-limit",
            Self::Reported(_) => "rule-failed",
            Self::Trap(_) => "trap",
        }
    }

    /// `stderr_tail` is what the plugin last logged as an error, which is where a panic's message goes.
    pub(crate) fn of(error: &wasmtime::Error, stderr_tail: &str) -> Self {
        if let Some(failure) = error.downcast_ref::<Self>() {
            return failure.clone();
        }
        match error.downcast_ref::<Trap>() {
            Some(Trap::OutOfFuel) => Self::Fuel,
            Some(Trap::Interrupt) => Self::Timeout,
            Some(Trap::StackOverflow) => Self::Stack,
            // The part of a stack that lives in linear memory overflows by leaving that memory.
            Some(Trap::MemoryOutOfBounds) => Self::Trap("it left its memory, as when its stack overflows".into()),
            Some(_) if !stderr_tail.trim().is_empty() => Self::Trap(stderr_tail.trim().to_owned()),
            _ => Self::Trap(error.root_cause().to_string()),
        }
    }
}

/// A plugin's reason for refusing its settings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingsError {
    /// The JSON Pointer of the setting.
    pub pointer: String,
    pub message: String,
    /// What to do about it.
    pub fix: String,
}

/// Why a plugin cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// wasmtime could not be set up.
    #[error("the sandbox cannot start: {0}")]
    Engine(String),
    #[error("is a core module, not a component")]
    CoreModule,
    /// It is not WebAssembly that the sandbox accepts.
    #[error("is not a usable WebAssembly component: {0}")]
    Invalid(String),
    /// It wants something that no policy gets.
    #[error("imports `{0}`, and a policy gets no network, files or other outside interface")]
    Import(String),
    /// It was built for a contract that this host does not have.
    #[error("needs version {wanted} of the plugin contract, and this host has {offered}")]
    Contract {
        /// The version that it imports.
        wanted: semver::Version,
        offered: semver::Version,
    },
    /// Its imports or exports are not the contract's.
    #[error("does not fit the plugin contract: {0}")]
    Mismatch(String),
    /// `describe` returned something else than a description.
    #[error("describes itself wrongly: {0}")]
    Description(String),
    /// It refused its settings.
    #[error("{}", .0.message)]
    Settings(SettingsError),
    #[error("failed to start: it {0}")]
    Failed(#[from] Failure),
}

impl LoadError {
    /// What to do about it.
    pub fn fix(&self) -> &str {
        match self {
            Self::Engine(_) => "check the process's limits on memory and threads",
            Self::CoreModule => {
                "build it with `unwedge build` or `--target wasm32-wasip2`, or wrap it with `wasm-tools component new`"
            }
            Self::Invalid(_) => "name the `.wasm` file that its build produced, and check that it is whole",
            Self::Import(_) => "remove the code or dependency that needs it, and pass such facts in as settings",
            Self::Contract { .. } => "upgrade unwedge, or rebuild the plugin with the SDK of this version",
            Self::Mismatch(_) | Self::Description(_) => "rebuild it with the SDK, or against `wit/policy.wit`",
            Self::Settings(refusal) => &refusal.fix,
            Self::Failed(_) => "correct the plugin, or raise `limits` in the config",
        }
    }
}
