//! A host written for release f23b900, which uses all of its public API. Compiling it is the test.
//!
//! Keep this file and `host/` unchanged: an edit that they need is one that every host needs.

#![allow(dead_code, reason = "it only has to compile")]
#![allow(deprecated, reason = "a warning breaks no host")]

mod calls;
mod data;
mod errors;
#[cfg(feature = "async")]
mod futures;
mod ledger;
mod traits;

/// Matches a struct or a variant by value, and checks the type of each field that is named.
macro_rules! fields {
    ($owner:ty: $($($path:ident)::+ { $($field:ident: $type:ty),* $(,)? }),* $(,)?) => {$(
        const _: fn($owner) = |value| {
            #[allow(irrefutable_let_patterns, reason = "structs are matched as variants are")]
            if let $($path)::+ { $($field,)* .. } = value {
                $(let _: $type = $field;)*
            }
        };
    )*};
}
use fields;

/// Builds each variant, with the types of its fields if it has any.
macro_rules! variants {
    ($owner:ident: $($variant:ident $(($type:ty))?),* $(,)?) => {$(
        const _: fn($($type)?) -> $owner = variants!(@build $owner::$variant $(, $type)?);
    )*};
    (@build $variant:path) => { || $variant };
    (@build $variant:path, $type:ty) => { $variant };
}
use variants;
