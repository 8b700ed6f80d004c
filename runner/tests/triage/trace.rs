//! What each pass changed, as text and as a page.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::Sandbox;
use crate::{is_installed, needing, run, sandbox, stripes_shader, trials};

const BROWSERS: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];

const MARKUP: &str = "</td></pre><script>document.title='broken'</script><img src=x>";

pub fn all() -> Vec<Trial> {
    let mut all = trials![
        only_passes_that_change_something_get_a_diff,
        a_trace_goes_as_far_as_the_pass_that_fails,
        the_page_has_graphs_and_no_markup_of_the_shader
    ];
    all.extend(needing(
        BROWSERS.into_iter().any(is_installed),
        trials![a_browser_reads_the_names_as_text],
    ));
    all
}

fn only_passes_that_change_something_get_a_diff() {
    run(
        &sandbox(),
        &[
            "trace",
            "stripes.spvasm",
            "--passes=--loop-unroll --mask-remainders",
        ],
    )
    .exits(0)
    .shows("--mask-remainders: 2 remainder-as-mask")
    .shows("\n-%row_phase = OpSRem %int %row %four\n")
    .shows("1 of 2 passes changed the module")
    .lacks("--loop-unroll");
}

fn a_trace_goes_as_far_as_the_pass_that_fails() {
    run(
        &sandbox(),
        &[
            "trace",
            "stripes.spvasm",
            "--passes=--break-uses --mask-remainders",
        ],
    )
    .exits(1)
    .shows("\n-%offset = OpISub")
    .shows("--break-uses made an invalid module")
    .lacks("remainder-as-mask");
}

fn write_page() -> Sandbox {
    let sandbox = sandbox();
    sandbox.write(
        "a&b.spvasm",
        stripes_shader().replacen(
            "OpDecorate",
            &format!("OpName %shade \"{MARKUP}\"\nOpDecorate"),
            1,
        ),
    );
    run(
        &sandbox,
        &["trace", "a&b.spvasm", "--passes=-O", "--html", "trace.html"],
    )
    .exits(0);
    sandbox
}

fn the_page_has_graphs_and_no_markup_of_the_shader() {
    let page = write_page().read("trace.html");
    for part in [
        "<title>a&#38;b.spvasm</title>",
        r#"<path class="merge""#,
        ">%shade_start</text>",
        r#"<td class="removed">%green = OpFunctionCall"#,
    ] {
        assert!(page.contains(part), "no {part}");
    }
    assert!(!page.contains("<script") && !page.contains("<img") && !page.contains("http:"));
}

fn a_browser_reads_the_names_as_text() {
    let sandbox = write_page();
    let mut browser = Command::new(
        BROWSERS
            .into_iter()
            .find(|browser| is_installed(browser))
            .unwrap(),
    );
    browser.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    browser.args(["--disable-component-update", "--disable-sync", "--dump-dom"]);
    // It does not start as root with its sandbox on.
    #[cfg(unix)]
    browser.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    browser.arg(format!(
        "--user-data-dir={}",
        sandbox.path("profile").display()
    ));
    let output = browser
        .arg(format!("file://{}", sandbox.path("trace.html").display()))
        .output()
        .unwrap();

    let tree = String::from_utf8_lossy(&output.stdout);
    assert!(
        tree.contains(&MARKUP.replace('<', "&lt;").replace('>', "&gt;")),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    assert!(!tree.contains("<script") && !tree.contains("<img"));
    let links: Vec<&str> = tree
        .split("<a href=\"#")
        .skip(1)
        .filter_map(|rest| rest.split('"').next())
        .collect();
    assert!(
        links.len() > 3
            && links
                .iter()
                .all(|link| tree.contains(&format!("<section id=\"{link}\">")))
    );
}
