//! Spelling `-O` and `-Os` out as the passes that they stand for.

use spvcheck_engine::passes::Step;

use crate::oracle::{Engine, Flags, Tool};
use crate::os::process;
use crate::report::diagnostic::Result;

/// The passes of `flags`, one flag each. A tool's preset stays whole if the tool does not list it.
pub(crate) fn single_passes(engine: &Engine, flags: &Flags) -> Result<Vec<String>> {
    let Some(tool) = &engine.tool else {
        let transform = engine.transform(flags.clone())?;
        return Ok(transform.steps().iter().map(Step::flag).collect());
    };
    let is_preset = |flag: &String| flag == "-O" || flag == "-Os";
    let help = if flags.passes.iter().any(is_preset) {
        help_text(tool)
    } else {
        String::new()
    };
    let spell = |flag: &String| {
        Some(listed_under(&help, flag)).filter(|list| is_preset(flag) && !list.is_empty())
    };
    Ok(flags
        .passes
        .iter()
        .flat_map(|flag| spell(flag).unwrap_or_else(|| vec![flag.clone()]))
        .collect())
}

fn help_text(tool: &Tool) -> String {
    let done = process::run(tool.program.command().arg("--help"), tool.timeout);
    done.map(|done| String::from_utf8_lossy(&done.stdout).into_owned())
        .unwrap_or_default()
}

/// spirv-opt's help lists the passes of a preset under its flag, each on a line that a tab begins.
fn listed_under(help: &str, preset: &str) -> Vec<String> {
    let entry = help
        .lines()
        .skip_while(|line| line.trim() != preset)
        .skip(1);
    let entry = entry.take_while(|line| !line.trim_start().starts_with('-'));
    entry
        .filter(|line| line.starts_with('\t'))
        .map(|line| format!("--{}", line.trim()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::listed_under;

    #[test]
    fn a_preset_ends_at_the_next_flag() {
        let help = "  -O\n     Fast:\n\t\tccp\n\t\tscalar-replacement=0\n  -Os\n     Small:\n\t\tunify-const\n";
        assert_eq!(
            listed_under(help, "-O"),
            ["--ccp", "--scalar-replacement=0"]
        );
        assert_eq!(listed_under(help, "-Os"), ["--unify-const"]);
        assert!(listed_under("usage: tool", "-O").is_empty());
    }
}
