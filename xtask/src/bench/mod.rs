//! `cargo xtask bench`: times a release build on generated inputs, beside the reference tools that
//! are on `PATH`, and prints the tables of `docs/performance.md`.

mod execution;
mod shaders;
mod timing;
mod wide;

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use shaders::{CALLS, CHAIN, FAMILIES, Family, STRAIGHT};
use timing::{available, fastest, milliseconds, ratio, run};
use wide::WIDE_FAMILIES;

use crate::Result;

const INLINE: [&str; 3] = [
    "--merge-return",
    "--inline-entry-points-exhaustive",
    "--eliminate-dead-functions",
];

const CHECKS: &str = "; CHECK: %main = OpFunction
; CHECK-NOT: OpFunctionCall
; CHECK: [[x:%[A-Za-z0-9_]+]] = OpLoad %int
; CHECK: OpStore {{%[A-Za-z0-9_]+}} [[x]]
; CHECK: OpFunctionEnd
";

const LIT_CONFIG: &str = "import lit.formats
config.name = 'bench'
config.suffixes = ['.spvasm']
config.test_format = lit.formats.ShTest()
";

pub fn run_all() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let target = env::var_os("CARGO_TARGET_DIR").map_or_else(|| root.join("target"), Into::into);
    let cargo = env::var("CARGO").unwrap_or_else(|_| "cargo".to_owned());
    run(&[&cargo, "build", "--release", "--package", "spvcheck"])?;
    let tool = std::path::absolute(target.join("release/spvcheck"))?
        .to_string_lossy()
        .into_owned();
    let scratch = tempfile::tempdir()?;
    env::set_current_dir(&scratch)?;

    let bench = Bench { tool };
    println!("| Job | spvcheck | Reference | Speed-up |\n|---|--:|--:|--:|");
    bench.text_tools()?;
    bench.optimizer()?;
    bench.runner()?;
    println!("\n| Job | Time for ten times the input |\n|---|--:|");
    bench.growth()?;
    println!("\n| Job | Interpreter | Driver | Ratio |\n|---|--:|--:|--:|");
    bench.execution()?;
    Ok(env::set_current_dir(root)?)
}

struct Bench {
    tool: String,
}

impl Bench {
    fn ours<'a>(&'a self, arguments: &[&'a str]) -> Vec<&'a str> {
        [&[self.tool.as_str()], arguments].concat()
    }

    /// Writes `in.spvasm` and `in.spv`.
    fn prepare(&self, family: &Family, size: usize) -> Result<()> {
        self.assemble(family.assembly(size))
    }

    fn assemble(&self, assembly: String) -> Result<()> {
        fs::write("in.spvasm", assembly)?;
        run(&self.ours(&["as", "in.spvasm", "-o", "in.spv"])).map(drop)
    }

    /// Prints one row. `theirs` runs if `needs` are all on `PATH`.
    fn compare(&self, job: &str, ours: &[&str], theirs: &[&str], needs: &[&str]) -> Result<()> {
        let time = fastest(&self.ours(ours))?;
        let reference = available(needs).then(|| fastest(theirs)).transpose()?;
        let cells = reference.map(|slow| format!("{} | {}", milliseconds(slow), ratio(slow, time)));
        println!(
            "| {job} | {} | {} |",
            milliseconds(time),
            cells.as_deref().unwrap_or("not on PATH | -")
        );
        Ok(())
    }

    /// Compares one of our commands with the `spirv-` program of that name.
    fn compare_twin(&self, job: &str, command: &str, arguments: &[&str]) -> Result<()> {
        let program = format!("spirv-{command}");
        self.compare(
            job,
            &[&[command], arguments].concat(),
            &[&[program.as_str()], arguments].concat(),
            &[&program],
        )
    }

    fn text_tools(&self) -> Result<()> {
        self.prepare(&STRAIGHT, 10 * STRAIGHT.size)?;
        let size = format!("{:.1} MB", fs::metadata("in.spv")?.len() as f64 / 1e6);
        self.compare_twin(
            &format!("`as`, {size} module"),
            "as",
            &["in.spvasm", "-o", "out"],
        )?;
        self.compare_twin(
            &format!("`dis`, {size} module"),
            "dis",
            &["in.spv", "-o", "out"],
        )?;
        self.compare_twin(&format!("`val`, {size} module"), "val", &["in.spv"])
    }

    fn optimizer(&self) -> Result<()> {
        let files = ["--skip-validation", "in.spv", "-o", "out"];
        for family in [CALLS, CHAIN] {
            self.prepare(&family, 1000)?;
            self.compare_twin(
                &format!("inlining, 1000 {}", family.name),
                "opt",
                &[&INLINE[..], &files].concat(),
            )?;
        }
        for family in FAMILIES {
            self.prepare(&family, family.size)?;
            self.compare_twin(
                &format!("`-O`, {} {}", family.size, family.name),
                "opt",
                &[&["-O"], &files[..]].concat(),
            )?;
        }
        Ok(())
    }

    fn runner(&self) -> Result<()> {
        let flag = INLINE[1];
        write_corpus("ours", &format!("; PASSES: {} {flag}", INLINE[0]), 1000)?;
        let pipeline = format!(
            "spirv-as %s -o - | spirv-opt {} {flag} - -o %t && spirv-dis %t | FileCheck %s",
            INLINE[0]
        );
        write_corpus("theirs", &format!("; RUN: {pipeline}"), 1000)?;
        fs::write("theirs/lit.cfg.py", LIT_CONFIG)?;
        let needs = ["lit", "FileCheck", "spirv-as", "spirv-opt", "spirv-dis"];
        self.compare(
            "`test`, 1000 files",
            &["test", "ours"],
            &["lit", "-q", "theirs"],
            &needs,
        )
    }

    fn growth(&self) -> Result<()> {
        for family in FAMILIES {
            let job = format!("`-O`, {} {}", family.size, family.name);
            self.scale(&job, &["opt", "-O", "in.spv", "-o", "out"], |factor| {
                self.prepare(&family, factor * family.size)
            })?;
        }
        for family in WIDE_FAMILIES {
            for &job in family.jobs {
                let command = match job {
                    "val" => vec![job, "in.spv"],
                    _ => vec!["opt", job, "in.spv", "-o", "out"],
                };
                let job = format!("`{job}`, {} {}", family.size, family.name);
                self.scale(&job, &command, |factor| {
                    self.assemble((family.assembly)(factor * family.size))
                })?;
            }
        }
        let large = |factor| self.prepare(&STRAIGHT, factor * 10 * STRAIGHT.size);
        self.scale(
            "`as`, that module",
            &["as", "in.spvasm", "-o", "out"],
            large,
        )?;
        self.scale("`dis`, that module", &["dis", "in.spv", "-o", "out"], large)?;
        self.scale("`val`, that module", &["val", "in.spv"], large)?;
        self.scale(
            "`match`, 20000 checks",
            &["match", "checks", "--input-file", "text"],
            |factor| write_checks(factor * 20_000),
        )?;
        let header = format!("; PASSES: {} {}", INLINE[0], INLINE[1]);
        self.scale("`test`, 10000 files", &["test", "many"], |factor| {
            write_corpus("many", &header, factor * 10_000)
        })
    }

    /// Prints one row: our command on what `prepare` writes for the factors 1 and 10.
    fn scale(
        &self,
        job: &str,
        command: &[&str],
        prepare: impl Fn(usize) -> Result<()>,
    ) -> Result<()> {
        let time = |factor| prepare(factor).and_then(|()| fastest(&self.ours(command)));
        let (small, large) = (time(1)?, time(10)?);
        println!("| {job} | {} |", ratio(large, small));
        Ok(())
    }
}

/// Writes `count` small inliner tests that begin with `header`.
fn write_corpus(folder: &str, header: &str, count: usize) -> Result<()> {
    fs::create_dir_all(folder)?;
    // spirv-dis knows the function by this name only if the module gives it.
    let named = |text: String| text.replacen("OpDecorate", "OpName %main \"main\"\nOpDecorate", 1);
    let modules: Vec<String> = (1..=4)
        .flat_map(|size| [CALLS.assembly(size), CHAIN.assembly(size)])
        .map(named)
        .collect();
    for (number, module) in modules.iter().cycle().take(count).enumerate() {
        fs::write(
            format!("{folder}/{number}.spvasm"),
            format!("{header}\n{CHECKS}{module}"),
        )?;
    }
    Ok(())
}

/// Writes a text of `count` lines, and a check with a variable for each.
fn write_checks(count: usize) -> Result<()> {
    let (mut checks, mut text) = (
        String::from("CHECK: [[v0:%[0-9]+]] = OpLoad\n"),
        String::from("%0 = OpLoad\n"),
    );
    for line in 1..count {
        writeln!(
            checks,
            "CHECK-NEXT: [[v{line}:%[0-9]+]] = OpNot %int [[v{}]]",
            line - 1
        )?;
        writeln!(text, "%{line} = OpNot %int %{}", line - 1)?;
    }
    fs::write("checks", checks)?;
    Ok(fs::write("text", text)?)
}
