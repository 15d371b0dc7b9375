//! Spot and CCE against stand-ins on loopback, which are written from the providers' documentation.

mod cce;
mod recycle;
mod spot;
