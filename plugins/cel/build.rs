//! Gives the component a larger stack than the other built-in plugins have.

/// The interpreter takes over a kilobyte for each level of an expression. See `syntax::DEEPEST`.
const STACK: usize = 192 << 10;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        println!("cargo::rustc-link-arg=-zstack-size={STACK}");
    }
}
