//! The engine with real components.
#![cfg(test)]

mod guarded;
mod policies;
