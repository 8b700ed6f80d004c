//! The commands that act, and `REPEAT` around them.

use std::num::NonZeroU32;

use super::Parser;
use crate::amber::script::{Action, Command, Rect};
use crate::report::diagnostic::Result;

const COMMANDS: &[&str] = &["CLEAR_COLOR", "CLEAR", "COPY", "RUN", "EXPECT"];

impl Parser<'_> {
    /// The command that starts with `word`. `others` could have stood there too.
    pub(super) fn command(&mut self, word: &str, others: &[&str]) -> Result<Command> {
        let line = self.tokens.line();
        let action = match word {
            "CLEAR_COLOR" => Action::SetClearColour {
                pipeline: self.reference("pipeline")?,
                colour: self.channels()?,
            },
            "CLEAR" => self.clear()?,
            "COPY" => self.copy()?,
            "RUN" => self.run()?,
            "EXPECT" => self.expect()?,
            _ => {
                return Err(self
                    .tokens
                    .refuse("command", word, &[COMMANDS, others].concat()));
            }
        };
        Ok(Command { line, action })
    }

    pub(super) fn repeat(&mut self) -> Result<Command> {
        let line = self.tokens.line();
        let count = NonZeroU32::get(self.tokens.parse("a count of at least 1")?);
        let mut commands = Vec::new();
        while let Some(word) = self.tokens.next_in_block("REPEAT", line)? {
            commands.push(self.command(word, &["END"])?);
        }
        let action = Action::Repeat { count, commands };
        Ok(Command { line, action })
    }

    fn clear(&mut self) -> Result<Action> {
        let pipeline = self.reference("pipeline")?;
        if self.pipelines[pipeline].is_compute {
            return Err(self.tokens.error("a compute pipeline has nothing to clear"));
        }
        Ok(Action::Clear { pipeline })
    }

    fn copy(&mut self) -> Result<Action> {
        let from = self.reference("buffer")?;
        self.tokens.expect("TO")?;
        let to = self.reference("buffer")?;
        let [source, target] = [from, to].map(|buffer| &self.script.buffers[buffer]);
        if !source.ty.is_like(&target.ty) {
            return Err(self.tokens.error("the two buffers differ in type"));
        }
        // A buffer that has only a format takes the size of what is copied to it.
        if let Some(image) = source.image.filter(|_| target.bytes.is_empty()) {
            self.size_image(to, image.dimensions, image.size)?;
        }
        Ok(Action::Copy { from, to })
    }

    fn run(&mut self) -> Result<Action> {
        let pipeline = self.reference("pipeline")?;
        if !self.pipelines[pipeline].is_compute {
            let draw = self.draw(pipeline)?;
            return Ok(Action::Draw { pipeline, draw });
        }
        let mut count = || self.tokens.parse("a number of workgroups");
        Ok(Action::Dispatch {
            pipeline,
            workgroups: [count()?, count()?, count()?],
        })
    }

    pub(super) fn channels<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut channels = [0; N];
        for channel in &mut channels {
            *channel = self.tokens.parse("a channel from 0 to 255")?;
        }
        Ok(channels)
    }

    /// `y SIZE width height`.
    pub(super) fn rect(&mut self, x: u32) -> Result<Rect> {
        let y = self.tokens.parse("a row")?;
        self.tokens.expect("SIZE")?;
        let [width, height] = self.size()?;
        Ok(Rect {
            x,
            y,
            width,
            height,
        })
    }
}
