//! What a run of a script gave, or why it gave nothing.

use spvcheck_engine::interp::device::command::View;
use spvcheck_engine::interp::device::format::{Format, Numeric};

use super::execute::{Cause, Findings, Halt};
use super::script::Script;
use crate::oracle::{Failure, FaultKind};
use crate::report::diagnostic::{Diagnostic, Result, clip};
use crate::report::source::Source;

pub(crate) struct Outcome {
    /// The first few failed expectations.
    pub(crate) failures: Vec<Diagnostic>,
    /// How many failed in all.
    pub(crate) failed: usize,
    /// The first colour target of the pipeline that was last cleared or drawn with.
    picture: Option<View>,
    /// What each buffer holds in the end.
    contents: Vec<Vec<u8>>,
}

impl Outcome {
    pub(super) fn new(findings: Findings, script: &Script, source: &Source) -> Self {
        let show =
            |(line, fault): &(usize, String)| Diagnostic::error(fault).at_line(source, *line, "");
        Self {
            failures: findings.failures.iter().map(show).collect(),
            failed: findings.failed,
            picture: findings.picture_view(script),
            contents: findings.contents,
        }
    }

    /// Each line starts with the offset of its first byte, which is what an `EXPECT` takes as `IDX`.
    pub(super) fn show_buffers(&self, script: &Script, names: &[String]) -> Result<String> {
        const NUMBERS_PER_LINE: usize = 8;
        let is_known = |name: &&String| script.buffers.iter().any(|it| it.name == **name);
        if let Some(name) = names.iter().find(|name| !is_known(name)) {
            return Err(Diagnostic::error(format!(
                "the script has no buffer `{name}`"
            )));
        }
        let mut text = String::new();
        let buffers = script.buffers.iter().zip(&self.contents);
        for (buffer, bytes) in
            buffers.filter(|(it, _)| names.is_empty() || names.contains(&it.name))
        {
            text += &format!("{}:\n", clip(&buffer.name));
            let elements = (NUMBERS_PER_LINE / buffer.ty.components()).max(1);
            for (index, row) in bytes.chunks(elements * buffer.ty.size).enumerate() {
                let numbers: String = buffer.ty.numbers(row).map(|it| format!(" {it}")).collect();
                text += &format!("{:8}:{numbers}\n", index * elements * buffer.ty.size);
            }
        }
        Ok(text)
    }

    /// The framebuffer that was last cleared or drawn to, as a PNG file.
    pub(crate) fn png(&self) -> Result<Vec<u8>> {
        let nothing = || Diagnostic::error("the script draws no image");
        let View {
            buffer,
            image,
            level,
            ..
        } = self.picture.as_ref().ok_or_else(nothing)?;
        let bytes = self.contents.get(*buffer).ok_or_else(nothing)?;
        let (format, [width, height, _]) = (image.format, image.size_of(*level));
        let name = match format.numeric {
            Numeric::Srgb => "R8G8B8A8_SRGB",
            _ if format.is_integer() => "R8G8B8A8_UINT",
            _ => "R8G8B8A8_UNORM",
        };
        let shown = Format::named(name).expect("each of the three is a format");
        let texels = bytes.get(image.bytes_of(*level)).ok_or_else(nothing)?;
        let convert = |texel| {
            let mut pixel = [u8::MAX; 4];
            shown.write(&mut pixel, format.read(texel));
            if format.channel_count() < 4 {
                pixel[3] = u8::MAX;
            }
            pixel
        };
        let pixels: Vec<_> = texels.chunks_exact(format.size).flat_map(convert).collect();
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header().map_err(Diagnostic::error)?;
        writer
            .write_image_data(&pixels)
            .and_then(|()| writer.finish())
            .map_err(Diagnostic::error)?;
        Ok(file)
    }
}

impl Halt {
    pub(super) fn failure(self, source: &Source) -> Failure {
        let error = Diagnostic::error(self.message);
        let error = match self.line {
            Some(line) => error.at_line(source, line, ""),
            None => error.context(source.name()),
        };
        let kind = match self.cause {
            Cause::Unusable => FaultKind::Unusable,
            Cause::Lacking => FaultKind::Unavailable,
            Cause::Driver => FaultKind::Crashed,
        };
        Failure::new(kind, self.help.into_iter().fold(error, Diagnostic::help))
    }
}
