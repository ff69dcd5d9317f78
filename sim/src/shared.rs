//! Data that seldom changes, and that every checkpoint would otherwise copy.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};

/// A value that its clones share until one of them is changed.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    /// Takes another's value, at no cost if the two share it already.
    pub(crate) fn share(&mut self, other: &Self) {
        if !Arc::ptr_eq(&self.0, &other.0) {
            self.0 = other.0.clone();
        }
    }
}

impl<T> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        Self(Arc::new(value))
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
