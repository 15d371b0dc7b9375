//! `cargo assets`: writes again what the crates embed.
//!
//! It is an example and not a binary so that `cargo install --git` finds only one program to install.

fn main() -> anyhow::Result<()> {
    for (path, bytes) in unwedge_dev::assets::all()? {
        std::fs::write(unwedge_dev::root().join(&path), bytes)?;
        println!("{path}");
    }
    Ok(())
}
