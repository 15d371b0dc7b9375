/// Only the edges are async, so a command that stays off the network starts no runtime.
pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    unwedge_net::init_tls();
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(work);
    // A name look-up or a compile that is under way must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
