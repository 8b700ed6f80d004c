//! A scratch folder to run the command in, and a small module to run it on.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// A fragment shader that writes three times its input, by way of a call.
pub const MODULE: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %level %colour
OpExecutionMode %main OriginUpperLeft
OpDecorate %level Flat
OpDecorate %level Location 0
OpDecorate %colour Location 0
%void = OpTypeVoid
%int = OpTypeInt 32 1
%three = OpConstant %int 3
%main_type = OpTypeFunction %void
%triple_type = OpTypeFunction %int %int
%input = OpTypePointer Input %int
%output = OpTypePointer Output %int
%level = OpVariable %input Input
%colour = OpVariable %output Output
%main = OpFunction %void None %main_type
%start = OpLabel
%given = OpLoad %int %level
%tripled = OpFunctionCall %int %triple %given
OpStore %colour %tripled
OpReturn
OpFunctionEnd
%triple = OpFunction %int None %triple_type
%n = OpFunctionParameter %int
%triple_start = OpLabel
%product = OpIMul %int %n %three
OpReturnValue %product
OpFunctionEnd
"#;

/// A temporary folder that is the working directory of the commands run through it.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Writes an executable shell script. A test that calls this needs Unix.
    #[cfg_attr(
        not(unix),
        allow(dead_code, reason = "only ignored tests call it there")
    )]
    pub fn script(&self, name: &str, body: &str) -> &Self {
        // Written by a child: a file that this process has open for writing while another thread
        // forks cannot be executed ("text file busy").
        let script = r#"printf '#!/bin/sh\n%s\n' "$2" > "$1" && chmod +x "$1""#;
        let written = Command::new("sh")
            .args(["-c", script, "sh"])
            .arg(self.path(name))
            .arg(body)
            .status();
        assert!(written.unwrap().success());
        self
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// `spvcheck ARGS`, not yet started.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spvcheck"));
        command.args(args).current_dir(self.0.path());
        command
            .env_remove("SPVCHECK_BLESS")
            .env_remove("GITHUB_ACTIONS")
            .env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.command(args).output().unwrap().into()
    }

    pub fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Run {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(input.as_ref()).unwrap();
        let stdin = Stdio::from(file.reopen().unwrap());
        self.command(args).stdin(stdin).output().unwrap().into()
    }
}

/// A finished command. Its assertions chain, and show both streams when they fail.
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Run {
    fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.output());
        self
    }

    /// Asserts that one of the streams holds `text`.
    #[track_caller]
    pub fn shows(self, text: &str) -> Self {
        assert!(
            self.output().contains(text),
            "no {text:?} in:\n{}",
            self.output()
        );
        self
    }

    /// Asserts that neither stream holds `text`.
    #[track_caller]
    pub fn lacks(self, text: &str) -> Self {
        assert!(
            !self.output().contains(text),
            "{text:?} in:\n{}",
            self.output()
        );
        self
    }
}
