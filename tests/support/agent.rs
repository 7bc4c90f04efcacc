//! Steers the scripted agent, and reads its log.

use std::path::Path;
use std::sync::Arc;

use ptyfence::{Profile, SessionSpec};
use tempfile::TempDir;

use super::protocol::{Entry, LOG, Point, Steer};
use super::{comes_true, eventually, example};

#[cfg(unix)]
pub const PROFILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/scripted/profile.toml");
#[cfg(windows)]
pub const PROFILE: &str = concat!("Z:", env!("CARGO_MANIFEST_DIR"), "/../support/scripted/profile.toml");

/// The scripted agent of one session, across its restarts.
#[derive(Clone)]
pub struct Agent {
    directory: Arc<TempDir>,
}

impl Agent {
    pub fn new() -> Self {
        Self { directory: Arc::new(tempfile::tempdir().unwrap()) }
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    /// Its command line. It carries out `orders` before its first frame.
    pub fn command(&self, orders: impl Into<Vec<Steer>>) -> [String; 3] {
        let orders = serde_json::to_string(&orders.into()).unwrap();
        [example("scripted-agent").display().to_string(), self.directory().display().to_string(), orders]
    }

    pub fn spec(&self, orders: impl Into<Vec<Steer>>) -> SessionSpec {
        let [program, args @ ..] = self.command(orders);
        SessionSpec::new(program).args(args).cwd(self.directory()).profile(Profile::load(PROFILE).unwrap())
    }

    /// Returns when the agent has read its waiting input, carried out `orders` and drawn the result.
    #[cfg(unix)]
    pub fn steer(&self, orders: impl Into<Vec<Steer>>) {
        use std::io::{Read, Write};
        let mut channel = None;
        eventually("the agent listens", || {
            channel = std::os::unix::net::UnixStream::connect(self.directory().join(super::protocol::SOCKET)).ok();
            channel.is_some()
        });
        let mut channel = channel.unwrap();
        channel.set_read_timeout(Some(super::PATIENCE)).unwrap();
        writeln!(channel, "{}", serde_json::to_string(&orders.into()).unwrap()).unwrap();
        channel.read_to_end(&mut Vec::new()).unwrap();
    }

    #[cfg(windows)]
    pub fn steer(&self, orders: impl Into<Vec<Steer>>) {
        let mut whole = tempfile::NamedTempFile::new_in(self.directory()).unwrap();
        serde_json::to_writer(&mut whole, &orders.into()).unwrap();
        let mut batches = (0..).map(|batch| super::protocol::batch_files(self.directory(), batch));
        let [orders, done] = batches.find(|[orders, _]| !orders.exists()).unwrap();
        whole.into_temp_path().persist_noclobber(orders).unwrap();
        eventually("the agent has obeyed", || done.exists());
    }

    /// The log so far, of every runtime.
    pub fn log(&self) -> Log {
        let bytes = std::fs::read(self.directory().join(LOG)).unwrap_or_default();
        Log(serde_json::Deserializer::from_slice(&bytes).into_iter().map_while(Result::ok).collect())
    }

    /// Waits until the log meets `condition`.
    #[track_caller]
    pub fn until(&self, condition: impl Fn(&Log) -> bool) -> Log {
        let met = comes_true(|| condition(&self.log()));
        let log = self.log();
        assert!(met, "timed out; the agent read {:.2000?} and took {:.200?}", log.read(), log.turns());
        log
    }

    /// Waits until the orders of a `Steer::At` for `point` have been carried out and drawn.
    #[track_caller]
    pub fn reached(&self, point: Point) {
        self.until(|log| log.count(&Entry::Reached(point)) > 0);
        self.steer([]);
    }
}

#[derive(Debug)]
pub struct Log(pub Vec<Entry>);

impl Log {
    fn pick<'a, T>(&'a self, pick: impl Fn(&'a Entry) -> Option<T>) -> Vec<T> {
        self.0.iter().filter_map(pick).collect()
    }

    /// Every byte that it read.
    pub fn read(&self) -> String {
        let reads = self.pick(|entry| if let Entry::Read(bytes) = entry { Some(&bytes[..]) } else { None });
        String::from_utf8_lossy(&reads.concat()).into()
    }

    /// Its turns, less white space at their ends.
    pub fn turns(&self) -> Vec<&str> {
        self.pick(|entry| if let Entry::Turn(text) = entry { Some(text.as_str()) } else { None })
    }

    /// The labels of the dialog options that were chosen.
    pub fn answers(&self) -> Vec<&str> {
        self.pick(|entry| if let Entry::Answered(label) = entry { Some(label.as_str()) } else { None })
    }

    pub fn composer(&self) -> &str {
        let texts = self.pick(|entry| match entry {
            Entry::Composer(text) => Some(text.as_str()),
            Entry::Started { .. } => Some(""),
            _ => None,
        });
        texts.last().unwrap_or(&"")
    }

    pub fn count(&self, entry: &Entry) -> usize {
        self.0.iter().filter(|other| *other == entry).count()
    }

    /// The part that the latest runtime wrote.
    pub fn latest_runtime(&self) -> Self {
        Self(self.0[self.0.iter().rposition(|entry| matches!(entry, Entry::Started { .. })).unwrap_or(0)..].to_vec())
    }
}
