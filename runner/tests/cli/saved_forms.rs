//! Every command gives the same result for files as people save them as for clean ones.

use crate::support::{MODULE, Sandbox};

const PASSES: &str = "; größe\n; PASSES: --inline-entry-points-exhaustive\n";

const SCRIPT: &str = "#!amber
# größe
SHADER vertex corners PASSTHROUGH
BUFFER numbers DATA_TYPE int32 SIZE 3 FILE TEXT numbers.txt
EXPECT numbers \\
  IDX 0 EQ 1 2 3
";

const CHECKS: &str = "größe\nCHECK: %n %three{{$}}\nCHECK-NEXT: OpReturnValue\n";

/// Each command that reads a module from `IN`, with its exit status.
const MODULE_COMMANDS: &[(&str, i32)] = &[
    ("dis IN", 0),
    ("val IN", 0),
    ("opt -O IN -o out.spv", 0),
    ("dis out.spv", 0),
    ("remap --out-dir pack IN", 0),
    ("diff IN out.spv", 1),
    ("equiv IN out.spv --inputs 4", 0),
    ("new new.spvasm --from IN --passes=-O", 0),
    ("test new.spvasm --quiet", 0),
    ("trace IN --passes=--inline-entry-points-exhaustive", 0),
    ("bisect IN --passes=--merge-return", 1),
    #[cfg(unix)]
    ("reduce IN --test true -o small.spv", 0),
    #[cfg(unix)]
    ("dis small.spv", 0),
];

/// The commands that read text, where `IN` is a test that expects nothing yet.
const TEXT_COMMANDS: &[(&str, i32)] = &[
    ("as IN -o as.spv", 0),
    ("dis as.spv", 0),
    ("match checks.txt --input-file IN", 0),
    ("bless IN", 0),
    ("bless IN", 0),
    ("test IN --quiet", 0),
    ("audit IN --named-passes", 0),
    ("bisect IN", 1),
    ("run script.amber", 0),
    ("test script.amber --quiet", 0),
];

type Save = fn(&str) -> Vec<u8>;

fn crlf(text: &str) -> String {
    text.replace('\n', "\r\n")
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(bytes).collect()
}

const FORMS: &[(&str, Save)] = &[
    ("CRLF", |text| crlf(text).into()),
    ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("UTF-16LE", |text| utf16(&crlf(text), u16::to_le_bytes)),
    ("UTF-16BE", |text| utf16(text, u16::to_be_bytes)),
    ("Latin-1", |text| {
        text.chars().map(|c| u8::try_from(c).unwrap()).collect()
    }),
    ("tabs", |text| text.replace(' ', "\t").into()),
    ("no final newline", |text| text.trim_end().into()),
];

/// What each command prints, but for times.
fn outputs(sandbox: &Sandbox, input: &str, commands: &[(&str, i32)]) -> Vec<String> {
    let output = |&(command, status): &(&str, i32)| {
        let args = command
            .split(' ')
            .map(|word| if word == "IN" { input } else { word });
        let run = sandbox.run(&args.collect::<Vec<_>>()).exits(status);
        let text = format!("{command}\n{}{}", run.stdout, run.stderr);
        let has_time = |line: &str| line.contains("finished in") || line.ends_with(" ms");
        let lines = text.lines().filter(|line| !has_time(line));
        lines.collect::<Vec<_>>().join("\n")
    };
    commands.iter().map(output).collect()
}

#[test]
fn text_reads_alike_in_every_form() {
    let run = |save: Save| {
        let (sandbox, input) = (Sandbox::new(), "my shaders/café crème.spvasm");
        sandbox
            .write(input, save(&format!("{PASSES}{MODULE}")))
            .write("script.amber", save(SCRIPT))
            .write("numbers.txt", save("1 2\n3\n"))
            .write("checks.txt", save(CHECKS));
        outputs(&sandbox, input, &[MODULE_COMMANDS, TEXT_COMMANDS].concat())
    };
    let clean = run(|text| text.into());
    for &(form, save) in FORMS {
        for (found, expected) in run(save).iter().zip(&clean) {
            assert_eq!(found, expected, "with {form}");
        }
    }
}

#[test]
fn a_binary_reads_alike_in_either_byte_order() {
    let run = |order: fn(&mut [u8])| {
        let (sandbox, input) = (Sandbox::new(), "my shaders/café crème.spv");
        sandbox
            .run_with_input(&["as", "-", "-o", "as.spv"], MODULE)
            .exits(0);
        let mut bytes = sandbox.bytes("as.spv");
        bytes.chunks_mut(size_of::<u32>()).for_each(order);
        outputs(sandbox.write(input, bytes), input, MODULE_COMMANDS)
    };
    assert_eq!(run(<[u8]>::reverse), run(|_| ()));
}
