//! What to fuzz, and for how long.

use std::path::PathBuf;
use std::time::Duration;

use spvcheck_engine::generate;

const DEFAULT_TIME: Duration = Duration::from_secs(60);

/// What [`Runner::fuzz`](crate::Runner::fuzz) does. Start from the default, and set fields.
///
/// The tool, the validator and the limits are those of the runner's [`Config`](crate::Config).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FuzzConfig {
    /// Tests to mutate, or folders of them. Without any, shaders are generated.
    pub corpus: Vec<PathBuf>,
    /// The flags of `spvcheck opt`. Without them, a test keeps its own passes, and a generated shader
    /// gets a random list of the runner's passes, or a tool's `-O`.
    pub passes: Option<String>,
    /// Chooses all that is random. Other seeds try other shaders.
    pub seed: u64,
    /// How many shaders to try.
    pub runs: Option<u64>,
    /// How long to search. With neither this nor `runs`, it is a minute.
    pub time: Option<Duration>,
    /// The folder for the tests. It is made when the first fault is found. The default is `findings`.
    pub out_dir: PathBuf,
    /// What generated shaders may hold.
    pub shaders: generate::Config,
}

impl Default for FuzzConfig {
    fn default() -> Self {
        Self {
            corpus: Vec::new(),
            passes: None,
            seed: 0,
            runs: None,
            time: None,
            out_dir: "findings".into(),
            shaders: generate::Config::default(),
        }
    }
}

impl FuzzConfig {
    pub(crate) fn time_limit(&self) -> Option<Duration> {
        self.time.or(self.runs.is_none().then_some(DEFAULT_TIME))
    }
}
