//! Reading and replacing whole files. The path `-` means standard input or output.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock};

use super::error::{Error, Result};

const DEFAULT_SIZE_LIMIT: u64 = 256 << 20;

/// As many links in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// The limit guards the memory of the process, so it is one for the process.
static SIZE_LIMIT: AtomicU64 = AtomicU64::new(DEFAULT_SIZE_LIMIT);

/// Each writer shares it while its temporary file exists.
static DRAFTS: RwLock<()> = RwLock::new(());

/// Waits until no temporary file exists, and lets none be made while the result lives.
#[cfg(unix)]
pub(super) fn hold_writes() -> impl Drop {
    DRAFTS.write().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn set_size_limit(bytes: u64) {
    SIZE_LIMIT.store(bytes, Ordering::Relaxed);
}

/// Parses a number of bytes with an optional `K`, `M` or `G`.
pub(crate) fn parse_size(text: &str) -> Result<u64, String> {
    let (digits, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let scale = match unit.to_ascii_uppercase().trim_end_matches('B') {
        "" => Some(1),
        "K" => Some(1 << 10),
        "M" => Some(1 << 20),
        "G" => Some(1 << 30),
        _ => None,
    };
    let size = scale.and_then(|scale| digits.parse::<u64>().ok()?.checked_mul(scale));
    size.ok_or_else(|| "expected a size such as 4096, 512M or 2G".to_owned())
}

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether both paths lead to one existing file.
pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

pub(crate) fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// What messages call the input at `path`.
pub(crate) fn input_name(path: &Path) -> String {
    if is_standard_stream(path) {
        "<stdin>".to_owned()
    } else {
        path.display().to_string()
    }
}

/// Reads a whole file, unless it is over the size limit.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let limit = SIZE_LIMIT.load(Ordering::Relaxed);
    match read_up_to(path, limit) {
        Ok(Some(bytes)) => Ok(bytes),
        Ok(None) => Err(Error::TooLarge {
            name: input_name(path),
            limit,
        }),
        Err(error) => Err(Error::io("read", input_name(path), &error)),
    }
}

/// The first `count` bytes of a file, within the size limit.
pub(crate) fn read_start(path: &Path, count: u64) -> io::Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), SIZE_LIMIT.load(Ordering::Relaxed));
    File::open(path)?
        .take(count.min(limit))
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read_up_to(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    let too_many = limit.saturating_add(1);
    if is_standard_stream(path) {
        io::stdin().lock().take(too_many).read_to_end(&mut bytes)?;
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        if size > limit {
            return Ok(None);
        }
        bytes.try_reserve_exact(size as usize)?;
        file.take(too_many).read_to_end(&mut bytes)?;
    }
    Ok((bytes.len() as u64 <= limit).then_some(bytes))
}

/// Replaces a file whole or not at all. Links are followed and permissions kept; a device or a
/// pipe is written in place.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_standard_stream(path) {
        return write_stdout(io::stdout().lock(), bytes);
    }
    match replace(path, bytes) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write", path, &error))
        }
        _ => Ok(()),
    }
}

/// Writes to `out`, a handle of standard output. A closed pipe is no error, so
/// `spvcheck diff a b | head` keeps its exit status.
pub(crate) fn write_stdout(mut out: impl Write, bytes: &[u8]) -> Result<()> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write to", "standard output", &error))
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (target, existing) = follow_links(path)?;
    if let Some(metadata) = &existing {
        if !metadata.is_file() {
            return fs::write(path, bytes);
        }
        if metadata.permissions().readonly() {
            return Err(io::Error::other("the file is read-only"));
        }
    }
    let _until_it_is_renamed = DRAFTS.read().unwrap_or_else(PoisonError::into_inner);
    // Opened by hand, for the permissions of an ordinary new file and errors without the temporary name.
    let mut draft = tempfile::Builder::new()
        .prefix(".spvcheck-")
        .make_in(folder_of(&target), |path| File::create_new(path))?;
    if let Some(metadata) = &existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.as_file_mut().write_all(bytes)?;
    draft.persist(target)?;
    Ok(())
}

/// The path at the end of a chain of links, and what is there, if anything.
fn follow_links(path: &Path) -> io::Result<(PathBuf, Option<fs::Metadata>)> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        // These name an open descriptor, such as a redirected /dev/stdout, not a file to replace.
        let is_descriptor = path.starts_with("/proc") || path.starts_with("/dev/fd");
        match fs::symlink_metadata(&path) {
            Ok(metadata) if metadata.is_symlink() && !is_descriptor => {
                path = folder_of(&path).join(fs::read_link(&path)?);
            }
            Ok(metadata) => return Ok((path, Some(metadata))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok((path, None)),
            Err(error) => return Err(error),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// The folder that holds `path`; `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// A folder that is removed when it is dropped.
pub(crate) fn scratch_folder() -> Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("spvcheck-").tempdir();
    folder.map_err(|error| Error::io("create a folder in", std::env::temp_dir(), &error))
}

/// A scratch folder, and the path of the file `name` in it, which holds `bytes`.
pub(crate) fn scratch_file(name: &str, bytes: &[u8]) -> Result<(tempfile::TempDir, PathBuf)> {
    let folder = scratch_folder()?;
    let path = folder.path().join(name);
    fs::write(&path, bytes).map_err(|error| Error::io("write", &path, &error))?;
    Ok((folder, path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_a_suffix() {
        assert_eq!(parse_size("12"), Ok(12));
        assert_eq!(parse_size("2k"), Ok(2048));
        assert_eq!(parse_size("3GB"), Ok(3 << 30));
        for bad in ["", "M", "1.5G", "-1", "99999999999999999G"] {
            assert!(parse_size(bad).is_err(), "{bad}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn writing_through_a_link_keeps_the_link_and_the_permissions() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let folder = scratch_folder().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        symlink("file", &link).unwrap();
        write(&link, b"first").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        write(&link, b"second").unwrap();

        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"second");
        assert_eq!(
            fs::metadata(&file).unwrap().permissions().mode() & 0o777,
            0o640
        );
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
