//! Spot and CCE against stand-ins on loopback, which are written from the providers' documentation.

mod cce;
pub mod recycle;
mod spot;
