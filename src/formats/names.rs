//! Paths of files: unused ones, relative ones, and keeping a file that is about to be replaced.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

/// `path` with `suffix` after its stem.
pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(suffix);
    let mut other = path.with_file_name(name);
    other.add_extension(path.extension().unwrap_or_default());
    other
}

/// `path` with `suffix` after its stem, and then a number if a file has that name already.
pub fn unused(path: &Path, suffix: &str) -> PathBuf {
    let numbered = |number: u64| match number {
        1 => with_suffix(path, suffix),
        _ => with_suffix(path, &format!("{suffix}-{number}")),
    };
    (1..).map(numbered).find(|other| other.symlink_metadata().is_err()).unwrap_or_default()
}

/// Whether both paths lead to one file that exists.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}

/// Keeps a file that is about to be replaced under another name, and gives a note that says so.
pub fn keep_original(path: &Path) -> Result<String> {
    let kept = unused(path, "-original");
    // A link costs nothing, and is safe, since files are only ever replaced by renaming.
    let linked = fs::canonicalize(path).and_then(|real| fs::hard_link(real, &kept));
    let copy = |to: &mut _| Ok(std::io::copy(&mut fs::File::open(path)?, to).map(drop)?);
    linked.or_else(|_| super::atomic::write(&kept, copy)).with_context(|| {
        format!("{} would be replaced, and no copy of it can be kept", path.display())
    })?;
    Ok(format!("the original {} is kept as {}", path.display(), kept.display()))
}

/// The folder that holds a file. It is empty for a bare name.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// How a file that is kept in `folder` refers to `file`, with `/` on every system. The path is
/// absolute only if the two have nothing but the root in common.
pub fn relative(file: &Path, folder: &Path) -> String {
    // The system takes `..` from where links lead, so the folders have to be the real ones.
    let real = |folder: &Path| fs::canonicalize(Path::new(".").join(folder)).ok();
    let inner = || {
        let (from, to) = (real(folder)?, real(folder_of(file))?.join(file.file_name()?));
        let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
        let has_name = |part| matches!(part, Component::Normal(_));
        to.components().take(shared).any(has_name).then_some(())?;
        let up = from.components().skip(shared).map(|_| Some(".."));
        let down = to.components().skip(shared).map(|part| part.as_os_str().to_str());
        Some(up.chain(down).collect::<Option<Vec<_>>>()?.join("/"))
    };
    inner().unwrap_or_else(|| file.to_string_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_original_gets_a_name_of_its_own_and_outlasts_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.b.csv");
        for text in ["first", "second", "third"] {
            if path.exists() {
                keep_original(&path).unwrap();
            }
            let write = |file: &mut _| Ok(std::io::Write::write_all(file, text.as_bytes())?);
            super::super::atomic::write(&path, write).unwrap();
        }
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        let names = ["a.b-original.csv", "a.b-original-2.csv", "a.b.csv"];
        assert_eq!(names.map(read), ["first", "second", "third"]);
    }

    #[cfg(unix)]
    #[test]
    fn a_relative_path_leads_to_the_file_even_from_a_linked_folder() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        ["data", "runs/a"].map(at).iter().for_each(|it| fs::create_dir_all(it).unwrap());
        std::os::unix::fs::symlink(at("runs/a"), at("link")).unwrap();
        let file = at("runs/../data/x.csv");
        let from = ["", "data", "runs/a", "link"].map(|folder| relative(&file, &at(folder)));
        assert_eq!(from, ["data/x.csv", "x.csv", "../../data/x.csv", "../../data/x.csv"]);
        assert_eq!(relative(&file, Path::new("/")), file.to_str().unwrap());
    }
}
