//! Files that appear by rename: whole, or not at all.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result};

/// A file being written under a hidden name. Dropping it leaves what was at its path untouched.
pub struct Output {
    path: PathBuf,
    /// Where `path` leads, so that a link is written through and not replaced.
    target: PathBuf,
    partial: NamedTempFile,
}

impl Output {
    /// Makes the file's folder if need be.
    pub fn create(path: &Path) -> Result<Self> {
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(Error::new(path, "is a folder; give --out the name of a file")),
            // A rename would put a plain file in the place of a device or a pipe.
            Ok(found) if !found.is_file() => return Err(Error::new(path, "is not a plain file; choose another --out")),
            _ => {}
        }
        let mut builder = tempfile::Builder::new();
        let target = resolved(path);
        let prefix = partial_prefix(&target);
        builder.prefix(&prefix).suffix(".partial");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let folder = folder_of(&target);
        let partial = fs::create_dir_all(folder).and_then(|()| builder.tempfile_in(folder));
        let partial = partial.map_err(|error| Error::unwritable(path, std::io::Error::from(error.kind())))?;
        // The lock only tells `sweep` that this writer is alive.
        let _ = partial.as_file().try_lock();
        Ok(Self { path: path.to_owned(), target, partial })
    }

    /// Fails now if `path` could not be written later.
    pub fn check(path: &Path) -> Result<()> {
        Self::create(path).map(drop)
    }

    /// Writes a whole file.
    pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
        let output = Self::create(path)?;
        output.file().write_all(contents.as_ref()).map_err(|error| Error::unwritable(path, error))?;
        output.commit()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self) -> &File {
        self.partial.as_file()
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<()> {
        // Network file systems report a full disk only now.
        self.file().sync_data().map_err(|error| Error::unwritable(&self.path, error))?;
        self.partial.persist(&self.target).map_err(|error| Error::unwritable(&self.path, error.error))?;
        Self::sweep(&self.target);
        Ok(())
    }

    /// Removes what killed runs had written of this file, as far as it can.
    pub fn sweep(path: &Path) {
        let prefix = partial_prefix(path);
        for entry in fs::read_dir(folder_of(path)).into_iter().flatten().flatten() {
            let is_abandoned =
                || File::options().write(true).open(entry.path()).is_ok_and(|file| file.try_lock().is_ok());
            if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) && is_abandoned() {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// A digest stands for the file's name, which may be too long to add to.
fn partial_prefix(path: &Path) -> String {
    format!(".epistream-{:016x}-", xxh3_64(path.file_name().unwrap_or_default().as_encoded_bytes()))
}

/// The folder that holds `path`, which for a bare name is `.`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The one spelling of the place that a path leads to, through any links, whether or not anything is there yet.
pub fn resolved(path: &Path) -> PathBuf {
    /// As many links as Linux follows, so that a loop of them ends.
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    let end = std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default();
    fs::canonicalize(&end).unwrap_or_else(|_| match end.file_name() {
        Some(name) => resolved(folder_of(&end)).join(name),
        // `absent/..` is where `absent` will be made.
        None if end.ends_with("..") => folder_of(&resolved(folder_of(&end))).to_owned(),
        None => end.clone(),
    })
}

/// `.NAME.extension` in the folder of `path`.
pub fn hidden_beside(path: &Path, extension: &str) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(path.file_name().unwrap_or_default());
    folder_of(path).join(name).with_added_extension(extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_abandoned_output_keeps_the_earlier_file_and_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/table");
        Output::write(&path, "first").unwrap();
        Output::create(&path).unwrap().file().write_all(b"second").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "first");
        assert_eq!(fs::read_dir(folder_of(&path)).unwrap().count(), 1);
    }

    #[test]
    fn a_commit_removes_what_a_killed_writer_left_and_spares_a_live_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("table");
        let left = Output::create(&path).unwrap().partial.into_temp_path().keep().unwrap();
        let live = Output::create(&path).unwrap();
        Output::write(&path, "whole").unwrap();
        assert!(!left.exists());
        live.commit().unwrap();
    }
}
