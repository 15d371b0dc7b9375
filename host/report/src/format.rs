#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Output {
    Text,
    Json,
}
