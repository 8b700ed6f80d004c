//! The pipelines behind `-O` and `-Os`.

/// The flags that the preset `flag` stands for.
pub(super) fn find(flag: &str) -> Option<Vec<&'static str>> {
    matches!(flag, "-O" | "-Os").then(Vec::new)
}
