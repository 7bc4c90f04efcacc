//! A wrapper that keeps input, screens and replies out of logs.

use std::fmt;
use std::ops::Deref;

/// Something that a person typed or a program printed. `Debug` hides it; dereference it to read it.
///
/// ```
/// let reply = ptyfence::Private::new(String::from("a secret"));
/// assert!(reply.contains("secret"));
/// assert_eq!(format!("{reply:?}"), "<private>");
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Private<T>(T);

impl<T> Private<T> {
    /// Wraps `value`.
    pub fn new(value: T) -> Self {
        Self(value)
    }

    /// Unwraps the value.
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Private<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> From<T> for Private<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> fmt::Debug for Private<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<private>")
    }
}
