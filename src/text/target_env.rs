//! Target environments, and the SPIR-V version that each one means.

use std::fmt;
use std::str::FromStr;

/// A value of `--target-env`, such as `vulkan1.1` or `spv1.6`. The default is `spv1.6`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetEnv {
    name: &'static str,
    /// The `x` of SPIR-V 1.x.
    minor: u8,
}

/// A name that is not a [`TargetEnv`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a target environment; use one of {names}", names = all_names())]
pub struct UnknownTargetEnv(String);

const fn env(name: &'static str, minor: u8) -> TargetEnv {
    TargetEnv { name, minor }
}

const LATEST: TargetEnv = env("spv1.6", 6);

#[rustfmt::skip]
const ALL: &[TargetEnv] = &[
    env("spv1.0", 0), env("spv1.1", 1), env("spv1.2", 2), env("spv1.3", 3), env("spv1.4", 4),
    env("spv1.5", 5), LATEST,
    env("vulkan1.0", 0), env("vulkan1.1", 3), env("vulkan1.1spv1.4", 4), env("vulkan1.2", 5),
    env("vulkan1.3", 6), env("vulkan1.4", 6),
    env("opencl1.2", 0), env("opencl2.0", 0), env("opencl2.1", 0), env("opencl2.2", 2),
    env("opencl1.2embedded", 0), env("opencl2.0embedded", 0), env("opencl2.1embedded", 0),
    env("opencl2.2embedded", 2),
    env("opengl4.0", 0), env("opengl4.1", 0), env("opengl4.2", 0), env("opengl4.3", 0),
    env("opengl4.5", 0),
];

fn all_names() -> String {
    ALL.iter()
        .map(|env| env.name)
        .collect::<Vec<_>>()
        .join(", ")
}

impl TargetEnv {
    /// Every environment.
    pub fn all() -> &'static [TargetEnv] {
        ALL
    }

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The newest SPIR-V version that it takes, as a header's version word.
    pub fn version(self) -> u32 {
        u32::from_be_bytes([0, 1, self.minor, 0])
    }

    /// Whether it is a version of Vulkan.
    pub fn is_vulkan(self) -> bool {
        self.name.starts_with("vulkan")
    }

    /// The `spv1.x` environment for a header's version word.
    pub fn from_version(version: u32) -> Option<TargetEnv> {
        ALL.iter().copied().find(|env| env.version() == version)
    }

    /// The environment that the first line of the form `; Version: 1.3` in `source` names.
    pub fn from_version_comment(source: impl AsRef<[u8]>) -> Option<TargetEnv> {
        const KEY: &[u8] = b"Version:";
        let source = source.as_ref();
        memchr::memmem::find_iter(source, KEY).find_map(|at| {
            let mut before = source[..at]
                .iter()
                .rev()
                .filter(|byte| !b" \t".contains(byte));
            if before.next() != Some(&b';') || before.next().is_some_and(|&byte| byte != b'\n') {
                return None;
            }
            match *source[at + KEY.len()..].trim_ascii_start() {
                [b'1', b'.', minor @ b'0'..=b'9', ref rest @ ..]
                    if rest.first().is_none_or(u8::is_ascii_whitespace) =>
                {
                    ALL.iter().copied().find(|env| env.minor == minor - b'0')
                }
                _ => None,
            }
        })
    }
}

impl Default for TargetEnv {
    fn default() -> Self {
        LATEST
    }
}

impl FromStr for TargetEnv {
    type Err = UnknownTargetEnv;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = ALL.iter().copied().find(|env| env.name == name);
        found.ok_or_else(|| UnknownTargetEnv(name.to_owned()))
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
