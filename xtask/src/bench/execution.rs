//! The interpreter on long compute shaders, beside a Vulkan driver.

use std::fs;
use std::time::Duration;

use super::Bench;
use super::timing::{available, fastest, milliseconds, ratio};
use crate::Result;

/// What each shader does, its GLSL, and the workgroups that keep a driver on the same processor busy.
const SHADERS: [(&str, &str, u32); 4] = [
    (
        "a bitonic sort in shared memory",
        include_str!("heavy/bitonic.comp"),
        256,
    ),
    ("the ChaCha cipher", include_str!("heavy/chacha.comp"), 1024),
    ("gradient noise", include_str!("heavy/noise.comp"), 512),
    ("ray marching", include_str!("heavy/raymarch.comp"), 4096),
];

impl Bench {
    pub(super) fn execution(&self) -> Result<()> {
        for (name, source, workgroups) in SHADERS {
            let cells = match available(&["glslang"]) {
                true => self.execution_cells(source, workgroups)?,
                false => "glslang is not on PATH | - | -".to_owned(),
            };
            println!("| `run`, {name} | {cells} |");
        }
        Ok(())
    }

    fn execution_cells(&self, source: &str, workgroups: u32) -> Result<String> {
        let ours = self.dispatch_time(source, workgroups, "interpreter")?;
        let theirs = match self.dispatch_time(source, workgroups, "vulkan") {
            Ok(theirs) => format!("{} | {}", milliseconds(theirs), ratio(ours, theirs)),
            Err(_) => "no driver | -".to_owned(),
        };
        Ok(format!("{} | {theirs}", milliseconds(ours)))
    }

    /// The time of the dispatch alone: that of one workgroup stands for starting and compiling.
    fn dispatch_time(&self, source: &str, workgroups: u32, device: &str) -> Result<Duration> {
        let time = |count| {
            fs::write("heavy.amber", script(source, count))?;
            fastest(&self.ours(&["run", "heavy.amber", "--device", device]))
        };
        Ok(time(workgroups)?.saturating_sub(time(1)?))
    }
}

fn script(source: &str, workgroups: u32) -> String {
    format!(
        "#!amber
SHADER compute shader GLSL
{source}END
BUFFER result DATA_TYPE uint32 SIZE 262144 FILL 0
BUFFER rounds DATA_TYPE int32 DATA 128 0 0 0 END
PIPELINE compute pipeline
ATTACH shader
BIND BUFFER result AS storage DESCRIPTOR_SET 0 BINDING 0
BIND BUFFER rounds AS uniform DESCRIPTOR_SET 0 BINDING 1
END
RUN pipeline {workgroups} 1 1
EXPECT rounds IDX 0 EQ 128
"
    )
}
