//! The back end that runs a script on a Vulkan driver, in a child process.
//!
//! The child is this same program. It reads the script and its modules from a folder, parses and
//! executes the script as its parent would have, and leaves what it found in the folder. It prints
//! the line of each command as it starts it, which tells the parent where a crash happened.

use super::device::Child;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use serde::{Deserialize, Serialize};
use spvcheck_engine::interp::Limits;
use spvcheck_engine::interp::device::command::Draw;

use super::execute::{self, Backend, Cause, Findings, Halt};
use super::script::Script;
use super::{parse, shaders};
use crate::os::{files, process};
use crate::report::diagnostic::{Diagnostic, Result, first_lines};
use crate::report::source::Source;
use crate::report::terminal;
use crate::vulkan::{self, Driver, Shader};

/// As the first argument, it makes the process a child. The second is the folder.
const MARKER: &str = "--spvcheck-vulkan-child";
const REQUEST: &str = "request.json";
const REPLY: &str = "reply.json";
/// The most lines shown of what a driver said before it crashed.
const DRIVER_LINES: usize = 10;

#[derive(Serialize, Deserialize)]
struct Request {
    text: String,
    /// Where its data files lie. Unlike a path, this need not be Unicode to be sent.
    folder: OsString,
    modules: Vec<Vec<u32>>,
    memory: u64,
    invocations: u64,
}

type Reply = Result<Findings, Halt>;

/// Runs a script in `child`.
pub(super) fn run(
    text: &str,
    folder: &Path,
    modules: &[Vec<u32>],
    limits: Limits,
    child: &Child,
) -> Result<Reply> {
    let request = Request {
        text: text.to_owned(),
        folder: folder.into(),
        modules: modules.to_vec(),
        memory: limits.memory,
        invocations: limits.invocations,
    };
    let scratch = files::scratch_folder()?;
    save(&scratch.path().join(REQUEST), &request)?;
    let mut command = Command::new(&child.program);
    let done = process::run(command.arg(MARKER).arg(scratch.path()), child.timeout)?;
    // Once there is a reply, it does not matter how the driver shut down.
    if let Ok(reply) = load::<Reply>(&scratch.path().join(REPLY)) {
        let contents =
            (0..).map_while(|index| std::fs::read(buffer_file(scratch.path(), index)).ok());
        return Ok(reply.map(|findings| Findings {
            contents: contents.collect(),
            ..findings
        }));
    }
    let said = first_lines(String::from_utf8_lossy(&done.stderr).trim(), DRIVER_LINES);
    let message = format!("the Vulkan driver's process {}\n{said}", done.exit);
    let printed = String::from_utf8_lossy(&done.stdout);
    let has_timed_out = matches!(done.exit, process::Exit::TimedOut(_));
    Ok(Err(Halt {
        line: printed.lines().rev().find_map(|line| line.parse().ok()),
        help: has_timed_out.then(|| "--timeout raises the limit".to_owned()),
        ..Halt::new(Cause::Driver, message.trim())
    }))
}

/// If [`run`] started this process, does its part. Every `main` that can run scripts calls this first.
pub(crate) fn run_as_child_if_asked() -> Option<ExitCode> {
    let mut words = std::env::args_os().skip(1);
    words.next().filter(|first| first == MARKER)?;
    Some(match serve(&PathBuf::from(words.next()?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::report(&error);
            ExitCode::FAILURE
        }
    })
}

fn serve(scratch: &Path) -> Result<()> {
    let request: Request = load(&scratch.join(REQUEST))?;
    let mut limits = Limits::default();
    (limits.memory, limits.invocations) = (request.memory, request.invocations);
    let source = Source::new("the script", request.text);
    let script = parse::parse(&source, request.folder.as_ref(), limits.memory)?;
    let needs: Vec<_> = script.needs.iter().map(String::as_str).collect();
    let driver = match Driver::open(&needs) {
        Ok(driver) => driver,
        Err(error) => return save(&scratch.join(REPLY), &Reply::Err(error.into())),
    };
    let mut backend = OnDriver {
        script: &script,
        modules: shaders::with_passthroughs(&script, &request.modules),
        driver: &driver,
    };
    let reply = execute::run(&script, &mut backend, limits);
    for (index, bytes) in reply.iter().flat_map(|it| &it.contents).enumerate() {
        files::write(&buffer_file(scratch, index), bytes)?;
    }
    save(&scratch.join(REPLY), &reply)
}

fn buffer_file(scratch: &Path, index: usize) -> PathBuf {
    scratch.join(format!("buffer-{index}"))
}

fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    Ok(files::write(
        path,
        &serde_json::to_vec(value).map_err(Diagnostic::error)?,
    )?)
}

fn load<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&files::read(path)?).map_err(Diagnostic::error)
}

impl From<vulkan::Error> for Halt {
    fn from(error: vulkan::Error) -> Self {
        let cause = match error {
            vulkan::Error::NoDriver(_) => Cause::Unusable,
            vulkan::Error::Lacks { .. } => Cause::Lacking,
            vulkan::Error::Failed { .. } => Cause::Driver,
        };
        Self::new(cause, error)
    }
}

struct OnDriver<'a> {
    script: &'a Script,
    modules: Vec<&'a [u32]>,
    driver: &'a Driver,
}

impl OnDriver<'_> {
    fn shader(&self, pipeline: usize, stage: usize) -> Shader<'_> {
        let attachment = &self.script.pipelines[pipeline].stages[stage];
        Shader {
            words: self.modules[attachment.shader],
            entry: &attachment.entry,
        }
    }
}

/// Invocations are not counted: the time limit bounds them.
impl Backend for OnDriver<'_> {
    fn starting(&mut self, line: usize) {
        // Without it, a crash is only not located.
        let _ = terminal::println(&line.to_string());
    }

    fn dispatch(
        &mut self,
        contents: &mut [Vec<u8>],
        pipeline: usize,
        workgroups: [u32; 3],
    ) -> Result<u64, Halt> {
        let bindings = &self.script.pipelines[pipeline].bindings;
        (self.driver).dispatch(contents, bindings, self.shader(pipeline, 0), workgroups)?;
        Ok(0)
    }

    fn draw(
        &mut self,
        contents: &mut [Vec<u8>],
        pipeline: usize,
        draw: &Draw,
    ) -> Result<u64, Halt> {
        let bindings = &self.script.pipelines[pipeline].bindings;
        let shaders = [0, 1].map(|stage| self.shader(pipeline, stage));
        self.driver.draw(contents, bindings, shaders, draw)?;
        Ok(0)
    }
}
