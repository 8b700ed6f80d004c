//! Runs parsed `RUN:` lines, and keeps what `cd` and `export` change between them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{File, OpenOptions};
use std::io::{self, PipeReader, PipeWriter};
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::time::Duration;

use super::call::{Call, Environment, assignment};
use super::shell::{Command, Redirect, RunsIf, STDOUT, Sequence, Word};
use super::stop::Stop;
use crate::folder_config::{FolderConfig, Params};
use crate::os::files;
use crate::os::process::{Capture, Child, Exit};
use crate::os::program::Program;
use crate::report::diagnostic::{Diagnostic, first_lines};
use crate::report::terminal;

/// How much of a failed command's output is shown.
const SHOWN_LINES: usize = 60;

fn refused(action: &'static str, path: impl AsRef<Path>, error: &io::Error) -> Stop {
    Stop::Refused(Diagnostic::io(action, path, error).message().to_owned())
}

/// What the runner gives to the commands of a test.
#[derive(Clone, Copy)]
pub(crate) struct Host<'a> {
    /// The program that is `spvcheck`, `FileCheck` and the built-in tools.
    pub(crate) program: &'a Path,
    /// What `%tool` stands for, if not for our own optimizer.
    pub(crate) tool: Option<&'a Program>,
    pub(crate) params: &'a Params,
    /// A folder to look for programs in before those on `PATH`.
    pub(crate) search_first: Option<&'a Path>,
    /// For each command.
    pub(crate) timeout: Duration,
    /// Variables of our environment that commands must not see.
    pub(crate) hidden_variables: &'a [&'a str],
}

impl Host<'_> {
    /// They hold in any folder.
    pub(super) fn tool_words(&self) -> Vec<OsString> {
        match self.tool {
            Some(tool) => tool
                .within(&env::current_dir().unwrap_or_default())
                .words()
                .to_vec(),
            None => vec!["spvcheck".into(), "opt".into()],
        }
    }
}

/// A command that has started, and the pipe that it reads.
type Started<'w> = (Call<'w>, Child, Option<PipeReader>);

pub(super) struct Session<'a> {
    folder: PathBuf,
    pushed_folders: Vec<PathBuf>,
    environment: Environment,
    host: Host<'a>,
    /// What the latest line ran and printed.
    pub(super) transcript: String,
}

impl<'a> Session<'a> {
    pub(super) fn new(folder: &Path, config: &FolderConfig, host: Host<'a>) -> Self {
        let mut environment: Environment = config
            .environment
            .iter()
            .map(|(name, value)| (name.into(), Some(value.into())))
            .collect();
        environment.extend(host.hidden_variables.iter().map(|name| (name.into(), None)));
        if let Some(first) = host.search_first {
            let path = environment
                .remove(OsStr::new("PATH"))
                .flatten()
                .or_else(|| env::var_os("PATH"));
            let path = path.unwrap_or_default();
            let folders = [first.to_owned()]
                .into_iter()
                .chain(env::split_paths(&path));
            environment.insert("PATH".into(), env::join_paths(folders).ok());
        }
        Self {
            folder: folder.to_owned(),
            pushed_folders: Vec::new(),
            environment,
            host,
            transcript: String::new(),
        }
    }

    pub(super) fn run(&mut self, sequence: &Sequence) -> Result<(), Stop> {
        self.transcript.clear();
        let mut outcome = Ok(());
        for (when, pipeline) in sequence {
            match (when, &outcome) {
                (_, Err(Stop::Refused(_) | Stop::Abandoned(_))) => break,
                (RunsIf::AfterSuccess, Err(_)) | (RunsIf::AfterFailure, Ok(())) => {}
                _ => outcome = self.pipeline(pipeline),
            }
        }
        outcome
    }

    /// Fails if any of the commands does.
    fn pipeline(&mut self, commands: &[Command]) -> Result<(), Stop> {
        let expand = |command: &Command| {
            let words = command.words.iter().flat_map(|word| self.expand(word));
            words.map(|word| self.read_files(word)).collect()
        };
        let words: Vec<Vec<OsString>> = commands.iter().map(expand).collect::<Result<_, _>>()?;
        let shown: Vec<_> = words.iter().map(terminal::posix_line).collect();
        self.transcript.extend(["$ ", &shown.join(" | "), "\n"]);
        if let [only] = &words[..]
            && self.change_state(only)?
        {
            return Ok(());
        }

        let (output, writer) = io::pipe()?;
        let output = Capture::start(output);
        let outcome = self
            .start_all(commands, &words, writer)
            .and_then(|children| self.wait_for_all(children));
        let printed = first_lines(&String::from_utf8_lossy(&output.finish()), SHOWN_LINES);
        self.transcript
            .extend([printed.as_str(), if printed.is_empty() { "" } else { "\n" }]);
        outcome
    }

    fn start_all<'w>(
        &self,
        commands: &[Command],
        words: &'w [Vec<OsString>],
        output: PipeWriter,
    ) -> Result<Vec<Started<'w>>, Stop> {
        let mut children = Vec::new();
        let mut input: Option<PipeReader> = None;
        for (index, (command, words)) in commands.iter().zip(words).enumerate() {
            let (next_input, stdout) = if index + 1 < commands.len() {
                io::pipe().map(|(reader, writer)| (Some(reader), writer))?
            } else {
                (None, output.try_clone()?)
            };
            let call = Call::parse(words, self.environment.clone())?;
            let mut process = call.process(&self.folder, self.host.program);
            let spare = input.as_ref().map(PipeReader::try_clone).transpose()?;
            self.connect(
                &mut process,
                &command.redirects,
                input,
                [stdout, output.try_clone()?],
            )?;
            let child =
                Child::spawn(&mut process).map_err(|error| refused("run", call.program, &error))?;
            children.push((call, child, spare));
            input = next_input;
        }
        Ok(children)
    }

    /// As in lit, what a command leaves unread is read for it, so the one before it meets no closed pipe.
    fn wait_for_all(&self, children: Vec<Started<'_>>) -> Result<(), Stop> {
        let mut outcome = Ok(());
        for (call, child, input) in children.into_iter().rev() {
            let (exit, program) = (child.wait(self.host.timeout)?, call.program.display());
            if let Exit::TimedOut(_) = exit {
                return Err(Stop::Abandoned(format!("`{program}` {exit}")));
            }
            input.map(Capture::start);
            // The first failure is the cause of the later ones.
            if let Some(wanted) = call.unmet_expectation(exit) {
                outcome = Err(Stop::Failed(format!("`{program}` {exit}{wanted}")));
            }
        }
        outcome
    }

    fn connect(
        &self,
        process: &mut process::Command,
        redirects: &[Redirect],
        input: Option<PipeReader>,
        outputs: [PipeWriter; 2],
    ) -> Result<(), Stop> {
        process.stdin(input.map_or_else(Stdio::null, Stdio::from));
        let mut sinks = outputs.map(Sink::Pipe);
        for redirect in redirects {
            match *redirect {
                Redirect::Read(ref path) => {
                    process.stdin(
                        File::open(self.resolve(path))
                            .map_err(|error| refused("read", path, &error))?,
                    );
                }
                Redirect::Write {
                    stream,
                    ref path,
                    append,
                } => {
                    let file = OpenOptions::new()
                        .create(true)
                        .write(true)
                        .append(append)
                        .truncate(!append)
                        .open(self.resolve(path));
                    sinks[stream - STDOUT] =
                        Sink::File(file.map_err(|error| refused("write", path, &error))?);
                }
                Redirect::Join { stream, target } => {
                    sinks[stream - STDOUT] = sinks[target - STDOUT].try_clone()?
                }
            }
        }
        let [stdout, stderr] = sinks;
        process.stdout(stdout).stderr(stderr);
        Ok(())
    }

    fn resolve(&self, path: &OsStr) -> PathBuf {
        if cfg!(windows) && path == "/dev/null" {
            PathBuf::from("NUL")
        } else {
            self.folder.join(path)
        }
    }

    /// The files that a glob matches, or else the word itself.
    fn expand(&self, word: &Word) -> Vec<OsString> {
        let matches = word.glob.as_ref().and_then(|pattern| {
            let pattern = Path::new(&glob::Pattern::escape(self.folder.to_str()?)).join(pattern);
            let options = glob::MatchOptions {
                require_literal_leading_dot: true,
                ..glob::MatchOptions::new()
            };
            let paths: Vec<OsString> = glob::glob_with(pattern.to_str()?, options)
                .ok()?
                .flatten()
                .map(PathBuf::into_os_string)
                .collect();
            (!paths.is_empty()).then_some(paths)
        });
        matches.unwrap_or_else(|| vec![word.text.clone()])
    }

    /// Replaces each `%{readfile:PATH}` by what that file holds now, less the space at its end.
    fn read_files(&self, word: OsString) -> Result<OsString, Stop> {
        const START: &str = "%{readfile:";
        let Some(mut rest) = word.to_str().filter(|text| text.contains(START)) else {
            return Ok(word);
        };
        let mut expanded = String::new();
        while let Some((before, after)) = rest.split_once(START) {
            let unclosed = || Stop::Refused(format!("`{START}` is not closed by `}}`"));
            let (path, after) = after.split_once('}').ok_or_else(unclosed)?;
            let bytes =
                files::read(&self.folder.join(path)).map_err(|it| Stop::Refused(it.to_string()))?;
            expanded.extend([before, String::from_utf8_lossy(&bytes).trim_end()]);
            rest = after;
        }
        Ok((expanded + rest).into())
    }

    /// Runs a command that changes the session, if `words` are one.
    fn change_state(&mut self, words: &[OsString]) -> Result<bool, Stop> {
        match (
            words.first().and_then(|name| name.to_str()),
            words.get(1..).unwrap_or_default(),
        ) {
            (Some("cd"), [folder]) => _ = self.enter(folder)?,
            (Some("pushd"), [folder]) => {
                let left = self.enter(folder)?;
                self.pushed_folders.push(left);
            }
            (Some("popd"), []) => {
                self.folder = self
                    .pushed_folders
                    .pop()
                    .ok_or_else(|| Stop::Refused("`popd` has no `pushd` to undo".to_owned()))?;
            }
            (Some("export"), assignments)
                if assignments.iter().all(|word| assignment(word).is_some()) =>
            {
                self.environment
                    .extend(assignments.iter().filter_map(|word| assignment(word)));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Gives the folder that was left.
    fn enter(&mut self, folder: &OsStr) -> Result<PathBuf, Stop> {
        let entered = self
            .folder
            .join(folder)
            .join(".")
            .canonicalize()
            .map_err(|error| refused("enter", folder, &error))?;
        Ok(std::mem::replace(&mut self.folder, entered))
    }
}

enum Sink {
    Pipe(PipeWriter),
    File(File),
}

impl Sink {
    fn try_clone(&self) -> io::Result<Self> {
        match self {
            Self::Pipe(pipe) => pipe.try_clone().map(Self::Pipe),
            Self::File(file) => file.try_clone().map(Self::File),
        }
    }
}

impl From<Sink> for Stdio {
    fn from(sink: Sink) -> Self {
        match sink {
            Sink::Pipe(pipe) => pipe.into(),
            Sink::File(file) => file.into(),
        }
    }
}
