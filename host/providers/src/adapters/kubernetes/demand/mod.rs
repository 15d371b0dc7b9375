//! Pods that wait for a Node, as demand. They are grouped by workload, and each workload is held against the pools.

mod fit;
mod matching;
mod pod;
mod verdicts;
mod workload;

pub(super) use pod::{any_pod, read};
pub(crate) use workload::are_pods_listed;
pub(super) use workload::{POD_NAME, placed_in_focus};
