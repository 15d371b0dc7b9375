//! The engine with real components.
#![cfg(test)]

mod fuzzed;
mod guarded;
mod incremental;
mod lost_listings;
mod policies;

use unwedge_dev::fixtures;
