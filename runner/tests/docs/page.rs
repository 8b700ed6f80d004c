//! The pages of the manual, taken apart.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use walkdir::WalkDir;

/// The root of the repository.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

#[derive(Default)]
pub struct Page {
    pub path: PathBuf,
    pub blocks: Vec<String>,
    pub inline_code: Vec<String>,
    /// The targets of links and images.
    pub links: Vec<String>,
    pub headings: Vec<String>,
}

impl Page {
    /// The README and every page under `docs/`.
    pub fn all() -> Vec<Page> {
        let docs = WalkDir::new(root().join("docs")).sort_by_file_name();
        docs.into_iter()
            .map(|entry| entry.unwrap().into_path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
            .chain([root().join("README.md")])
            .map(Page::read)
            .collect()
    }

    /// Reads the page at `path`, which is relative to the root.
    pub fn read(path: impl AsRef<Path>) -> Page {
        let mut page = Page {
            path: root().join(path),
            ..Page::default()
        };
        let markdown = fs::read_to_string(&page.path).unwrap();
        let mut text = String::new();
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(_) | Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Text(more) => text += &more,
                Event::Code(code) => {
                    text += &code;
                    page.inline_code.push(code.into_string());
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push(text.clone()),
                Event::End(TagEnd::Heading(_)) => page.headings.push(text.clone()),
                _ => {}
            }
        }
        page
    }

    /// The first code block that starts with `start`.
    #[cfg(unix)]
    #[track_caller]
    pub fn block(&self, start: &str) -> &str {
        let block = self.blocks.iter().find(|block| block.starts_with(start));
        block.unwrap_or_else(|| panic!("no block starts with {start:?}"))
    }

    /// The lines of the code blocks, with those that end in `\` joined to the next.
    pub fn code_lines(&self) -> Vec<String> {
        let joined = self.blocks.concat().replace("\\\n", " ");
        joined.lines().map(str::to_owned).collect()
    }

    /// Whether `#anchor` leads to one of the headings.
    pub fn has_anchor(&self, anchor: &str) -> bool {
        self.headings.iter().any(|heading| {
            let mut slug = heading.to_lowercase().replace(' ', "-");
            slug.retain(|c| c.is_alphanumeric() || "-_".contains(c));
            slug == anchor
        })
    }
}
