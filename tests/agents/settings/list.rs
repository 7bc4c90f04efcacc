//! The lists of settings, and mixes of them.

use std::collections::BTreeMap;
use std::fs;

use ptyfence::{Profile, SessionSpec};
use serde::Deserialize;

use crate::agent::Agent;
use crate::calls;
use crate::lab::Lab;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setting {
    pub name: String,
    /// Where the agent documents it. For a mix, the names of its settings.
    pub source: String,
    /// Settings with the same word cannot be mixed.
    pub excludes: Option<String>,
    /// Words of the diagnosis, if the agent cannot be driven with it.
    pub refused: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub size: Option<String>,
    /// For the profile's `[keys]`.
    pub submit: Option<String>,
    pub interrupt: Option<Vec<String>>,
    /// Additions to files in the agent's home.
    pub files: BTreeMap<String, String>,
}

pub fn of(agent: Agent) -> Vec<Setting> {
    let path = format!("{}/tests/agents/settings/{}.toml", env!("CARGO_MANIFEST_DIR"), agent.name());
    toml::from_str::<BTreeMap<String, Vec<Setting>>>(&fs::read_to_string(path).unwrap())
        .unwrap()
        .remove("setting")
        .unwrap()
}

/// Three to six of the settings that are not refused.
pub fn mix(agent: Agent, seed: u64) -> Setting {
    let (mut random, mut all) = (fastrand::Rng::with_seed(seed), of(agent));
    random.shuffle(&mut all);
    let (count, mut chosen) = (random.usize(3..=6), Vec::<Setting>::new());
    for setting in all.into_iter().filter(|setting| setting.refused.is_none()) {
        if chosen.len() < count
            && !chosen.iter().any(|other| other.excludes.is_some() && other.excludes == setting.excludes)
        {
            chosen.push(setting);
        }
    }
    let source = chosen.iter().map(|setting| setting.name.as_str()).collect::<Vec<_>>().join(" + ");
    chosen.into_iter().fold(Setting { name: format!("mix-{seed}"), source, ..Setting::default() }, Setting::and)
}

fn merge(base: &mut serde_json::Value, added: serde_json::Value) {
    match added {
        serde_json::Value::Object(fields) => fields.into_iter().for_each(|(key, value)| merge(&mut base[key], value)),
        other => *base = other,
    }
}

impl Setting {
    fn and(mut self, other: Self) -> Self {
        self.args.extend(other.args);
        self.env.extend(other.env);
        for (name, text) in other.files {
            let merged = self.files.get(&name).map(|own| {
                let mut both = own.parse().unwrap();
                merge(&mut both, text.parse().unwrap());
                both.to_string()
            });
            self.files.insert(name, merged.unwrap_or(text));
        }
        Self {
            size: self.size.or(other.size),
            submit: self.submit.or(other.submit),
            interrupt: self.interrupt.or(other.interrupt),
            ..self
        }
    }

    pub fn lab(&self, agent: Agent) -> Lab {
        let lab = Lab::new(agent);
        lab.env(serde_json::to_value(&self.env).unwrap());
        self.files.iter().for_each(|(name, text)| lab.settings(name, text));
        lab
    }

    pub fn adjust(&self, agent: Agent, spec: SessionSpec) -> SessionSpec {
        let submit = self.submit.as_ref().map(|key| format!("keys.submit = {key:?}\n")).unwrap_or_default();
        let interrupt = self.interrupt.as_ref().map(|keys| format!("keys.interrupt = {keys:?}\n")).unwrap_or_default();
        let profile =
            Profile::from_toml(&format!("version = 1\nextends = '{}'\n{submit}{interrupt}", agent.name())).unwrap();
        let size = self.size.as_ref().map(|size| size.parse().unwrap()).unwrap_or_default();
        calls::with_questions(agent, spec).args(&self.args).profile(profile).size(size)
    }
}
