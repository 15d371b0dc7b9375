use sha2::{Digest, Sha256};
use wasmtime::component::Component;
use wasmtime::{Config, Engine, PoolingAllocationConfig};

use crate::cache::Cache;
use crate::error::LoadError;
use crate::limits::{Limits, TICK};
use crate::link;
use crate::plugin::Plugin;

/// Instances alive at once. A slot costs address space and no memory until it is used.
const SLOTS: u32 = 512;
/// An interpreter's component links dozens of core modules.
const CORE_INSTANCES: u32 = 128;
const TABLE_ELEMENTS: usize = 50_000;
const STACK: usize = 512 << 10;
/// Memory that is cleared in place for the next instance, which is faster than handing it back to the kernel.
const KEPT_RESIDENT: usize = 256 << 10;

/// Idle slots that stay ready for the plugin that last used them.
const WARM_SLOTS: u32 = 16;

/// The compiler and the pool of instances. One serves a whole process.
pub struct Sandbox {
    pub(crate) engine: Engine,
    cache: Option<Cache>,
}

impl Sandbox {
    /// Without a cache, every load compiles.
    pub fn new(cache: Option<Cache>) -> Result<Self, LoadError> {
        let engine = Engine::new(config().allocation_strategy(pool())).or_else(|error| {
            tracing::warn!("no address space for the instance pool, so instances will start more slowly: {error}");
            Engine::new(
                config().memory_reservation(0).memory_reservation_for_growth(1 << 20).memory_guard_size(1 << 16),
            )
        });
        let engine = engine.map_err(|error| LoadError::Engine(error.to_string()))?;
        let weak = engine.weak();
        let ticker = std::thread::Builder::new().name("sandbox-clock".into()).spawn(move || {
            while let Some(engine) = weak.upgrade() {
                engine.increment_epoch();
                // Holding it while asleep would keep the pool alive.
                drop(engine);
                std::thread::sleep(TICK);
            }
        });
        ticker.map_err(|error| LoadError::Engine(error.to_string()))?;
        Ok(Self { engine, cache })
    }

    /// Compiles and links a component, and asks it to describe itself.
    pub fn load(&self, wasm: &[u8], limits: Limits) -> Result<Plugin, LoadError> {
        match wasm {
            [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => return Err(LoadError::CoreModule),
            [0, b'a', b's', b'm', ..] => {}
            _ => return Err(LoadError::Invalid("it does not begin as WebAssembly does".into())),
        }
        let digest = format!("{:x}", Sha256::digest(wasm));
        let component = match &self.cache {
            Some(cache) => cache.compile(&self.engine, wasm, &digest),
            None => Component::from_binary(&self.engine, wasm),
        };
        let component = component.map_err(|error| LoadError::Invalid(error.root_cause().to_string()))?;
        let mut plugin = Plugin::new(link::link(&component, link::contract)?, format!("sha256:{digest}"), limits)?;
        plugin.size = wasm.len();
        Ok(plugin)
    }
}

fn config() -> Config {
    let mut config = Config::new();
    config.consume_fuel(true).epoch_interruption(true).max_wasm_stack(STACK);
    // A replay on another processor must decide the same.
    config.cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
    // Nothing shows a guest's frames, and these tables would triple what the cache has to read.
    config.wasm_backtrace_max_frames(None).generate_address_map(false);
    config.native_unwind_info(false).debug_symbols(false);
    config
}

fn pool() -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(SLOTS).total_core_instances(SLOTS * CORE_INSTANCES);
    pool.total_memories(SLOTS).total_tables(SLOTS * 4);
    pool.max_core_instances_per_component(CORE_INSTANCES).max_memories_per_component(4).max_tables_per_component(16);
    pool.max_memory_size(Limits::MAX_MEMORY).table_elements(TABLE_ELEMENTS).max_tables_per_module(4);
    pool.linear_memory_keep_resident(KEPT_RESIDENT).table_keep_resident(KEPT_RESIDENT);
    pool.max_unused_warm_slots(WARM_SLOTS);
    pool
}
