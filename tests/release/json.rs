//! JSON from the release's `serde` types.

use ptyfence::*;
use serde_json::{Map, Value};

use crate::read_sample;

/// Whether `new` has all of `old`. It may have more fields.
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(name, old)| new.get(name).is_some_and(|new| keeps(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| keeps(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn every_value_reads_and_loses_nothing() {
    let mut samples: Map<String, Value> = serde_json::from_str(&read_sample("serde.json")).unwrap();
    let mut check = |name: &str, round_trip: fn(Value) -> serde_json::Result<Value>| {
        let old = samples.remove(name).unwrap();
        let new = round_trip(old.clone()).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(keeps(&new, &old), "{name}: {old} became {new}");
    };
    macro_rules! check {
        (one of $($one:ident),*; many of $($many:ident),*) => {
            $(check(stringify!($one), |old| serde_json::to_value(serde_json::from_value::<$one>(old)?));)*
            $(check(stringify!($many), |old| serde_json::to_value(serde_json::from_value::<Vec<$many>>(old)?));)*
        };
    }
    check!(
        one of Diagnosis, KeyStatus, Queued, Receipt, Snapshot, StageReceipt, TurnOutcome, Unproven;
        many of Cause, Delivery, DropCause, Interrupted, Key, Origin, Proof, RunState, Status, TurnEnd, WaitReason,
            WhenBusy
    );
    assert!(samples.is_empty(), "not checked: {samples:?}");
}
