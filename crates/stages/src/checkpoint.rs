//! The state of long work in a hidden file beside its output, from which the same command goes on.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tables::Output;

use crate::{Result, options};

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Checkpoints {
    /// Save long work this often, so that the same command resumes it; 0 never saves
    #[arg(long, value_name = "SECONDS", default_value_t = 30.0, value_parser = options::seconds)]
    pub checkpoint_every: f64,
}

options::default_from_clap!(Checkpoints);

pub struct Checkpoint {
    path: PathBuf,
    pub interval: Duration,
}

impl Checkpoint {
    /// `None` where the options turn checkpoints off.
    pub fn beside(out: &Path, options: &Checkpoints) -> Option<Self> {
        let interval = Duration::from_secs_f64(options.checkpoint_every);
        (!interval.is_zero()).then(|| Self { path: tables::hidden_beside(out, "checkpoint"), interval })
    }

    /// The state that was saved under this digest of all that decides the work. Any other work starts afresh.
    pub(crate) fn load<T: DeserializeOwned>(&self, digest: impl FnOnce() -> String) -> Option<T> {
        let (saved, state): (String, T) = serde_json::from_slice(&fs::read(&self.path).ok()?).ok()?;
        (saved == digest()).then_some(state)
    }

    pub(crate) fn save(&self, digest: &str, state: &impl Serialize) -> Result<()> {
        Ok(Output::write(&self.path, serde_json::to_vec(&(digest, state)).expect("the state is plain data"))?)
    }

    /// For when the output is in place. A file left behind would do no harm.
    pub fn remove(self) {
        let _ = fs::remove_file(&self.path);
        Output::sweep(&self.path);
    }
}

/// A digest of plain data, under this version of the program.
pub(crate) fn digest(data: &impl Serialize) -> String {
    let bytes = serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), data)).expect("these are plain data");
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&bytes))
}
