//! Names for sessions, runtimes and the things that happen in them.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use sha2::{Digest as _, Sha256};

use crate::Error;

/// Serializes a type as the text that it displays as.
macro_rules! serde_as_text {
    ($($name:ty),*) => {$(
        #[cfg(feature = "serde")]
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        #[cfg(feature = "serde")]
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}
pub(crate) use serde_as_text;

macro_rules! hex_id {
    ($(#[$doc:meta])* $name:ident($number:ty)) => {
        $(#[$doc])*
        ///
        /// It displays as, and parses from, hexadecimal text.
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(pub(crate) $number);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:x}", self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({self})", stringify!($name))
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                <$number>::from_str_radix(text, 16)
                    .map(Self)
                    .map_err(|_| Error::invalid(concat!("a ", stringify!($name), " is hexadecimal text")))
            }
        }

        serde_as_text!($name);
    };
}

hex_id! {
    /// One start of a session's program. It is random, not a pid, and never reused.
    RuntimeId(u128)
}
hex_id! {
    /// One turn, whether a submission or a person started it.
    TurnId(u64)
}
hex_id! {
    /// One appearance of a dialog. The same question asked again has a new id.
    DialogId(u64)
}
hex_id! {
    /// One staged text.
    StageId(u64)
}
hex_id! {
    /// One queued prompt.
    TicketId(u64)
}

/// Bits from the system's generator, for ids that must differ from those of an earlier host.
pub(crate) fn random() -> Result<u128, Error> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| Error::io(std::io::Error::other(error.to_string())))?;
    Ok(u128::from_le_bytes(bytes))
}

/// The name of a session. It stays the same across restarts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SessionId(Arc<str>);

impl SessionId {
    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for SessionId {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl From<String> for SessionId {
    fn from(name: String) -> Self {
        Self(name.into())
    }
}

impl FromStr for SessionId {
    type Err = std::convert::Infallible;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Ok(name.into())
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Names a session and one runtime of it. After a restart, calls made with it fail with [`Error::StaleRuntime`].
///
/// It is plain data: a networked host can send both parts to a client and build it again from a request.
///
/// ```
/// use ptyfence::SessionHandle;
///
/// let handle = SessionHandle::new("build", "9f3c".parse()?);
/// assert_eq!(handle.session().as_str(), "build");
/// # Ok::<(), ptyfence::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SessionHandle {
    session: SessionId,
    runtime: RuntimeId,
}

impl SessionHandle {
    /// A handle for `runtime` of `session`.
    pub fn new(session: impl Into<SessionId>, runtime: RuntimeId) -> Self {
        Self { session: session.into(), runtime }
    }

    /// The session.
    pub fn session(&self) -> &SessionId {
        &self.session
    }

    /// The runtime.
    pub fn runtime(&self) -> RuntimeId {
        self.runtime
    }
}

/// A SHA-256 hash. It displays as, and parses from, 64 hexadecimal digits.
///
/// ```
/// assert!(ptyfence::Digest::of("abc").to_string().starts_with("ba7816bf"));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest([u8; 32]);

impl Digest {
    /// Hashes `bytes`.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The hash as bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Digest({self})")
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let byte = |at: usize| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
        let bytes: Option<Vec<u8>> = (0..text.len()).step_by(2).map(byte).collect();
        let bytes = bytes.and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or_else(|| Error::invalid("a SHA-256 is 64 hexadecimal digits"))
    }
}

serde_as_text!(SessionId, Digest);
