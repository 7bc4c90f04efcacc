//! A ledger of the host's own, which has only the release's methods.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::SystemTime;

use ptyfence::{BoxError, Digest, Ledger, Phase, Receipt, Record, Result, RuntimeId, SessionManager};

use super::{fields, variants};

fields!(Record: Record { sha256: Digest, runtime: RuntimeId, phase: Phase, at: SystemTime });
variants!(Phase: Writing, Unknown, Accepted(Receipt), NotSubmitted);
const TO_JSON: fn(&Record) -> Result<String> = Record::to_json;
const FROM_JSON: fn(&str) -> Result<Record> = Record::from_json;

struct Own(Mutex<HashMap<String, Record>>);

impl Ledger for Own {
    fn get(&self, key: &str) -> Result<Option<Record>, BoxError> {
        Ok(self.0.lock().unwrap().get(key).cloned())
    }

    fn put(&self, key: &str, record: &Record) -> Result<(), BoxError> {
        self.0.lock().unwrap().insert(key.into(), record.clone());
        Ok(())
    }

    fn writing(&self, runtime: RuntimeId) -> Result<Vec<String>, BoxError> {
        let records = self.0.lock().unwrap();
        let writing = records.iter().filter(|(_, record)| record.runtime == runtime && record.phase == Phase::Writing);
        Ok(writing.map(|(key, _)| key.clone()).collect())
    }

    fn prune(&self, before: SystemTime) -> Result<(), BoxError> {
        self.0.lock().unwrap().retain(|_, record| record.at >= before);
        Ok(())
    }
}

fn install(ledger: impl Ledger) -> SessionManager {
    SessionManager::builder().ledger(ledger).build()
}

fn share(ledger: impl Ledger) -> Box<dyn Send + Sync + 'static> {
    Box::new(ledger)
}

fn call(ledger: &dyn Ledger, key: &str, record: &Record) {
    let _: Result<Option<Record>, BoxError> = ledger.get(key);
    let _: Result<Vec<String>, BoxError> = ledger.writing(record.runtime);
    let _: [Result<(), BoxError>; 2] = [ledger.put(key, record), ledger.prune(record.at)];
}

#[cfg(feature = "sqlite")]
fn open(path: impl AsRef<std::path::Path>) -> Result<SessionManager> {
    ptyfence::SqliteLedger::open(path).map(install)
}
