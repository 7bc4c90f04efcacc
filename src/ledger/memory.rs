//! The default ledger, which lasts as long as its manager.

use std::collections::HashMap;
use std::time::SystemTime;

use super::{Ledger, Phase, Record};
use crate::sync::Mutex;
use crate::{BoxError, RuntimeId};

/// Forgetting a key early could double a turn, so a full ledger refuses new ones instead.
const MAX_RECORDS: usize = 1_000_000;

#[derive(Default)]
pub struct MemoryLedger(Mutex<HashMap<String, Record>>);

impl Ledger for MemoryLedger {
    fn get(&self, key: &str) -> Result<Option<Record>, BoxError> {
        Ok(self.0.lock().get(key).cloned())
    }

    fn put(&self, key: &str, record: &Record) -> Result<(), BoxError> {
        let mut records = self.0.lock();
        if records.len() >= MAX_RECORDS && !records.contains_key(key) {
            return Err("it holds a million keys, and `Limits::key_lifetime` lets none go yet".into());
        }
        records.insert(key.to_owned(), record.clone());
        Ok(())
    }

    fn writing(&self, runtime: RuntimeId) -> Result<Vec<String>, BoxError> {
        let records = self.0.lock();
        let writing = records.iter().filter(|(_, record)| record.runtime == runtime && record.phase == Phase::Writing);
        Ok(writing.map(|(key, _)| key.clone()).collect())
    }

    fn prune(&self, before: SystemTime) -> Result<(), BoxError> {
        self.0.lock().retain(|_, record| record.at >= before);
        Ok(())
    }
}
