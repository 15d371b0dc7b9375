//! The code that wasmtime generates from the plugin contract.

wasmtime::component::bindgen!({
    path: "assets/policy.wit",
    imports: { default: trappable },
});
