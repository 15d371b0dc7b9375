//! Shares text and specs between subjects, since thousands of them hold the same values.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// Text that is cheap to copy.
pub type Text = arcstr::ArcStr;

const RECENT_TEXTS: usize = 1024;

/// The same copy as last time, if this text was seen lately. A table of fixed size never needs pruning.
pub fn text(text: &str) -> Text {
    thread_local!(static RECENT: RefCell<Vec<Text>> = RefCell::new(vec![Text::new(); RECENT_TEXTS]));
    let hash = text.bytes().fold(0_usize, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    RECENT.with_borrow_mut(|recent| {
        let known = &mut recent[hash % RECENT_TEXTS];
        if known != text {
            *known = text.into();
        }
        known.clone()
    })
}

/// A value that its copies share until one is changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shared<T>(Arc<T>);

impl<T> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        Self(value.into())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Clone> DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut T {
        Arc::make_mut(&mut self.0)
    }
}
