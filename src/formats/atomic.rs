//! Writing a file so that a crash or a full disk leaves the old one whole.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use tempfile::{NamedTempFile, TempPath};

/// How long to wait for another program to close the file that is to be replaced.
const IN_USE_PATIENCE: Duration = Duration::from_secs(2);

pub type Stream = BufWriter<fs::File>;

/// Replaces `path` with whatever `fill` writes, or leaves it as it was.
pub fn write(path: &Path, fill: impl FnOnce(&mut Stream) -> Result<()>) -> Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write(fill)?;
    file.commit()
}

/// Fails now if `path` could not be written later. Leaves nothing behind.
pub fn check(path: &Path) -> Result<()> {
    AtomicFile::create(path).map(drop)
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// A buffered file with a temporary name. `commit` gives it the real one; dropping deletes it.
pub struct AtomicFile {
    file: Stream,
    /// The absolute name that it has meanwhile, for another program to write to.
    pub(super) temporary: TempPath,
    /// As the user gave it, for messages.
    path: PathBuf,
    /// With symbolic links followed, so that a link stays a link.
    target: PathBuf,
}

impl AtomicFile {
    pub fn create(path: &Path) -> Result<Self> {
        Self::with_temporary(path, None)
    }

    /// For a file of which a part is worth having. Its temporary name is one that the user will
    /// find if the program is killed, such as `video-unfinished.mp4`.
    pub(super) fn create_visible(path: &Path) -> Result<Self> {
        let name = super::names::unused(path, "-unfinished");
        // The real name may be as long as names can be.
        Self::with_temporary(path, name.file_name()).or_else(|_| Self::create(path))
    }

    /// Has `commit` give it another name, in the same folder.
    pub(super) fn retarget(&mut self, path: &Path) {
        (self.path, self.target) = (path.to_owned(), path.to_owned());
    }

    fn with_temporary(path: &Path, name: Option<&OsStr>) -> Result<Self> {
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let (file, temporary) =
            temporary_beside(&target, name).with_context(|| cannot_write(path))?.into_parts();
        let file = BufWriter::with_capacity(1 << 16, file);
        Ok(Self { file, temporary, path: path.to_owned(), target })
    }

    /// Lets `fill` write some more, and names the file in its error.
    pub fn write(&mut self, fill: impl FnOnce(&mut Stream) -> Result<()>) -> Result<()> {
        fill(&mut self.file).with_context(|| cannot_write(&self.path))
    }

    pub fn commit(mut self) -> Result<()> {
        self.write(|file| Ok(file.flush().and_then(|()| file.get_ref().sync_all())?))?;
        drop(self.file);
        rename(self.temporary, &self.target).with_context(|| cannot_write(&self.path))?;
        // Makes the rename itself outlast a power cut. Not every system can sync a folder.
        let _ = fs::File::open(folder_of(&self.target)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

/// Gives a finished file its name. If that cannot be done, the file is kept under another.
fn rename(mut temporary: TempPath, target: &Path) -> Result<()> {
    let started = Instant::now();
    let error = loop {
        let Err(failure) = temporary.persist(target) else { return Ok(()) };
        temporary = failure.path;
        if !is_in_use(&failure.error) {
            break failure.error.to_string();
        } else if started.elapsed() > IN_USE_PATIENCE {
            break "another program has it open".into();
        }
        std::thread::sleep(Duration::from_millis(50));
    };
    for number in 2..100 {
        let other = super::names::with_suffix(target, &format!("-{number}"));
        match temporary.persist_noclobber(&other) {
            Ok(()) => {
                let name = other.file_name().unwrap_or_default().display();
                bail!("{error}; the new file is beside it, as {name}")
            }
            Err(failure) => temporary = failure.path,
        }
    }
    bail!(error)
}

/// Windows refuses to replace a file that a player, an indexer or a virus scanner has open.
fn is_in_use(error: &std::io::Error) -> bool {
    const ERROR_ACCESS_DENIED: i32 = 5;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    cfg!(windows)
        && matches!(error.raw_os_error(), Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// With no `name`, it gets a hidden and random one.
fn temporary_beside(target: &Path, name: Option<&OsStr>) -> Result<NamedTempFile> {
    let old = match fs::metadata(target) {
        Ok(old) if old.is_dir() => bail!("it is a folder; name a file"),
        Ok(old) if !old.is_file() => bail!("it is a device or a pipe; name a regular file"),
        Ok(old) if old.permissions().readonly() => bail!("it is read-only; choose another name"),
        Ok(old) => Some(old),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => bail!("{error}; choose another path"),
    };
    let folder = folder_of(target);
    let mut builder = tempfile::Builder::new();
    match name {
        Some(name) => builder.prefix(name).rand_bytes(0),
        None => builder.prefix(".sparkfield-").suffix(".tmp"),
    };
    let file = builder
        // Opened as any new file is, so that it gets the usual permissions.
        .make_in(std::path::absolute(folder)?, |name| fs::File::create_new(name))
        .map_err(|error| match error.kind() {
            ErrorKind::NotFound if !folder.exists() => {
                anyhow!("the folder {} does not exist; create it first", folder.display())
            }
            ErrorKind::StorageFull => anyhow!("the disk is full; free some space"),
            _ => anyhow!(
                "no file can be made in {} ({error}); choose another folder",
                folder.display()
            ),
        })?;
    if let Some(old) = old {
        // Some file systems have no permissions to keep.
        let _ = file.as_file().set_permissions(old.permissions());
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kept.txt");
        write(&path, |file| Ok(file.write_all(b"old")?)).unwrap();
        let error = write(&path, |file| {
            file.write_all(&[0; 1 << 17])?;
            bail!("no space")
        });
        assert!(format!("{:#}", error.unwrap_err()).ends_with("kept.txt: no space"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_finished_file_whose_name_cannot_be_taken_is_kept_under_a_free_one() {
        let folder = tempfile::tempdir().unwrap();
        let [path, second, third] =
            ["a.b.csv", "a.b-2.csv", "a.b-3.csv"].map(|name| folder.path().join(name));
        fs::write(&second, "other").unwrap();
        let error = write(&path, |file| {
            fs::create_dir(&path)?;
            Ok(file.write_all(b"new")?)
        });
        assert!(format!("{:#}", error.unwrap_err()).ends_with("beside it, as a.b-3.csv"));
        assert_eq!([second, third].map(|it| fs::read_to_string(it).unwrap()), ["other", "new"]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }

    #[test]
    fn unwritable_paths_name_the_cause() {
        let folder = tempfile::tempdir().unwrap();
        let reason = |path: &Path| format!("{:#}", check(path).unwrap_err());
        assert!(reason(folder.path()).contains("it is a folder"));
        assert!(reason(&folder.path().join("missing/a.csv")).contains("does not exist"));
        assert!(reason(&folder.path().join("n".repeat(300))).contains("choose another path"));
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_survive() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let [plain, real, link] = ["plain", "real", "link"].map(|name| folder.path().join(name));
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        fs::write(&plain, "").unwrap();
        write(&real, |_| Ok(())).unwrap();
        assert_eq!(mode(&real), mode(&plain));

        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&real, &link).unwrap();
        write(&link, |file| Ok(file.write_all(b"new")?)).unwrap();
        assert!(link.is_symlink());
        assert_eq!((fs::read(&real).unwrap(), mode(&real)), (b"new".to_vec(), 0o640));
    }
}
