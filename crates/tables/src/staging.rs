//! Several files that belong together: written in a hidden folder, and moved into place when all are whole.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
};

use crate::{Error, Output, Result, resolved};

/// Holds the right to write a set of files. Dropping it removes whatever was not committed.
pub struct Staging {
    destination: PathBuf,
    folder: PathBuf,
    _lock: File,
}

impl Staging {
    /// Claims `destination`, a folder, for the set of files called `name`. Fails if another run has claimed it.
    pub fn new(destination: &Path, name: &str) -> Result<Self> {
        let folder = destination.join(format!(".{name}.partial"));
        let unwritable = |error: std::io::Error| Error::unwritable(destination, error);
        if destination.exists() && !destination.is_dir() {
            return Err(Error::new(destination, "is a file, and a folder is needed here; choose another --out"));
        }
        let busy = || Error::new(destination, "another run is writing here; wait for it, or choose another --out");
        fs::create_dir_all(&folder).map_err(unwritable)?;
        // The system frees the lock of a run that is killed. A file system without locks still gets whole files.
        let lock = File::create(folder.join("lock")).map_err(unwritable)?;
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) || !is_at(&lock, &folder.join("lock")) {
            return Err(busy());
        }
        Ok(Self { destination: destination.to_owned(), folder, _lock: lock })
    }

    /// Where the files are written.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Moves the named files into place, and removes those of `earlier` names that they do not replace. The old ones
    /// go first, last name first, so that a run killed in between leaves no mixture of old and new, and the last name
    /// is there only when all are.
    pub fn commit(self, names: &[impl AsRef<Path>], earlier: &[&str]) -> Result<()> {
        let names = Vec::from_iter(names.iter().map(AsRef::as_ref));
        let unwritable = |name: &Path, error| Error::unwritable(&self.destination.join(name), error);
        for name in &names {
            File::open(self.folder.join(name)).and_then(|file| file.sync_data()).map_err(|e| unwritable(name, e))?;
        }
        for name in names.iter().rev() {
            remove(&resolved(&self.destination.join(name)))?;
        }
        for name in earlier.iter().map(Path::new).filter(|name| !names.contains(name)) {
            remove(&self.destination.join(name))?;
        }
        for name in names {
            let target = self.destination.join(name);
            let staged = self.folder.join(name);
            // A link may lead to another file system, which no rename reaches.
            if target.is_symlink() {
                let output = Output::create(&target)?;
                let copy = File::open(staged).and_then(|mut file| std::io::copy(&mut file, &mut output.file()));
                copy.map_err(|error| unwritable(name, error))?;
                output.commit()?;
            } else {
                fs::rename(staged, target).map_err(|error| unwritable(name, error))?;
            }
        }
        Ok(())
    }

    /// Names the place that the user asked for, in an error about a staged file.
    pub fn explain(&self, mut error: Error) -> Error {
        if let Ok(name) = error.path.strip_prefix(&self.folder) {
            error.path = self.destination.join(name);
        }
        error
    }
}

/// Removes a plain file, if there is one.
pub fn remove(path: &Path) -> Result<()> {
    match fs::metadata(path) {
        Err(_) => Ok(()),
        Ok(found) if found.is_file() => fs::remove_file(path).map_err(|error| Error::unwritable(path, error)),
        Ok(_) => Err(Error::new(path, "is not a plain file; move it, or choose another --out")),
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // What cannot be removed is hidden, and the next run takes it over.
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// Whether the open file is still the one at `path`: a run that ends removes its lock before it frees it.
#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.metadata().is_ok_and(|open| fs::metadata(path).is_ok_and(|named| open.ino() == named.ino()))
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> bool {
    path.exists()
}
