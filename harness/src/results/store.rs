//! A directory in which we replace and delete only the files that we wrote.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use fairlag_net::bad_input::refuse;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Lists our files, one to a line. A name goes in before its file is made.
const MANIFEST: &str = "fairlag-files.txt";
/// Ends the name of a file until all of it is on disk.
const PARTIAL: &str = ".fairlag-partial";

/// A directory, locked against other fairlag processes while this value lives.
pub struct Store {
    root: PathBuf,
    /// The flag by which the user would choose another directory.
    flag: &'static str,
    ours: Mutex<BTreeSet<String>>,
    _lock: File,
    /// The file whose lock guards the list, if other processes write here too.
    shared: OnceLock<PathBuf>,
}

impl Store {
    /// Opens `root`, making it if need be.
    pub fn open(root: &Path) -> Result<Self> {
        Self::open_for("--out", root)
    }

    /// As [`Self::open`], for a directory that another flag names.
    pub fn open_for(flag: &'static str, root: &Path) -> Result<Self> {
        if root.exists() && !root.is_dir() {
            refuse!("{} is not a directory; choose another", root.display());
        }
        let lock = fs::create_dir_all(root)
            .and_then(|()| File::open(root))
            .with_context(|| format!("cannot make the directory {}", root.display()))?;
        if stays_locked(&lock) {
            refuse!(
                "another fairlag is writing to {}; wait for it, or choose another {flag}",
                root.display()
            );
        }
        let ours = read_manifest(root)?;
        let lent = ours.iter().filter_map(|name| name.strip_suffix('/'));
        let lent: Vec<_> = lent.map(str::to_owned).collect();
        let store = Self {
            root: root.to_owned(),
            flag,
            ours: Mutex::new(ours),
            _lock: lock,
            shared: OnceLock::new(),
        };
        lent.iter().try_for_each(|it| store.adopt(it))?;
        Ok(store)
    }

    /// Lets forked copies of this store write side by side, each to names of its own. They take
    /// turns at the list of files by locking the file `lock`.
    pub fn share(&self, lock: &Path) {
        self.shared.get_or_init(|| lock.to_owned());
    }

    /// Learns what the copies that [`Self::share`] this store have written and removed.
    pub fn refresh(&self) -> Result<()> {
        let (mut ours, _turn) = (self.ours(), self.await_turn()?);
        *ours = read_manifest(&self.root)?;
        Ok(())
    }

    /// If the store is shared, gives a lock that lasts until it is dropped.
    fn await_turn(&self) -> Result<Option<File>> {
        let lock = |path: &PathBuf| {
            let locked = File::create(path).and_then(|file| file.lock().map(|()| file));
            locked.with_context(|| format!("cannot lock {}", path.display()))
        };
        self.shared.get().map(lock).transpose()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    fn ours(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.ours.lock().expect("no thread panics with this lock")
    }

    /// The names of the files that we wrote here.
    pub fn files(&self) -> Vec<String> {
        let ours = self.ours();
        let present = ours.iter().filter(|name| self.path(name).exists());
        present.cloned().collect()
    }

    /// Whether we ever wrote this file here, though it may since have moved.
    pub fn lists(&self, name: &str) -> bool {
        self.ours().contains(name)
    }

    /// Writes a file whole or not at all.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        self.write_with(name, |file| Ok(file.write_all(content.as_ref())?))
    }

    /// As [`Self::write`], for content that is too large to hold.
    pub fn write_with(
        &self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let path = self.claim(name)?;
        let partial = self.path(&format!("{name}{PARTIAL}"));
        let write = || -> Result<()> {
            let mut file = BufWriter::new(File::create(&partial)?);
            fill(&mut file)?;
            file.into_inner().map_err(|e| e.into_error())?.sync_data()?;
            Ok(fs::rename(&partial, &path)?)
        };
        write()
            .inspect_err(|_| drop(fs::remove_file(&partial)))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write(name, serde_json::to_string_pretty(value)? + "\n")
    }

    /// Reads a file that [`Self::write_json`] wrote, if it is there.
    pub fn read_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.path(name);
        path.exists().then(|| read_json(&path)).transpose()
    }

    /// Makes an empty file for output that arrives bit by bit, such as a process's log.
    pub fn create(&self, name: &str) -> Result<File> {
        let path = self.claim(name)?;
        File::create(&path).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Makes an empty directory for another program to write in. [`Self::adopt`] ends that, or
    /// else the next [`Self::open`] does.
    pub fn lend(&self, directory: &str) -> Result<PathBuf> {
        self.check_free(directory)?;
        self.list(&format!("{directory}/"))?;
        let path = self.path(directory);
        fs::create_dir(&path).with_context(|| format!("cannot make {}", path.display()))?;
        Ok(path)
    }

    /// Lists as ours the files in a directory that was lent, so that they move and go with the rest.
    pub fn adopt(&self, directory: &str) -> Result<()> {
        self.list_all(directory)?;
        self.remove(|name| name.strip_suffix('/') == Some(directory))
    }

    fn list_all(&self, name: &str) -> Result<()> {
        let path = self.path(name);
        if !path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            return self.list(name).map(drop);
        }
        for entry in path.read_dir()? {
            // The list could not hold any other name.
            let inner = entry?.file_name().into_string().ok();
            if let Some(inner) = inner.filter(|it| !it.contains(['\n', '\r'])) {
                self.list_all(&format!("{name}/{inner}"))?;
            }
        }
        // Fails, as it should, unless it is empty.
        drop(fs::remove_dir(path));
        Ok(())
    }

    /// Moves a file here from another store on the same file system.
    pub fn take(&self, from: &Self, name: &str) -> Result<()> {
        let path = self.claim(name)?;
        fs::rename(from.path(name), &path)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Deletes those of our files that `doomed` picks, and the directories that this empties.
    pub fn remove(&self, doomed: impl Fn(&str) -> bool) -> Result<()> {
        let (mut ours, turn) = (self.ours(), self.await_turn()?);
        if turn.is_some() {
            *ours = read_manifest(&self.root)?;
        }
        let root = self.root.canonicalize()?;
        for name in ours.iter().filter(|name| doomed(name)) {
            let path = self.path(name);
            // A directory from a stranger may hold links that lead out of it.
            let parent = path.parent().and_then(|parent| parent.canonicalize().ok());
            if !parent.is_some_and(|parent| parent.starts_with(&root)) {
                continue;
            }
            for file in [path, self.path(&format!("{name}{PARTIAL}"))] {
                if file.is_file() {
                    fs::remove_file(&file)
                        .with_context(|| format!("cannot remove {}", file.display()))?;
                }
            }
            let directories = Path::new(name).ancestors().skip(1);
            for directory in directories.filter(|path| !path.as_os_str().is_empty()) {
                // Fails, as it should, while anything is left inside.
                drop(fs::remove_dir(self.root.join(directory)));
            }
        }
        ours.retain(|name| !doomed(name));
        let manifest = self.path(MANIFEST);
        if ours.is_empty() {
            drop(fs::remove_file(manifest));
            return Ok(());
        }
        let partial = self.path(&format!("{MANIFEST}{PARTIAL}"));
        let names: String = ours.iter().flat_map(|name| [name, "\n"]).collect();
        fs::write(&partial, names)
            .and_then(|()| fs::rename(&partial, &manifest))
            .with_context(|| format!("cannot write {}", manifest.display()))
    }

    /// Deletes all our files, and the directory unless the user has put something there.
    pub fn delete(self) -> Result<()> {
        self.remove(|_| true)?;
        drop(fs::remove_dir(&self.root));
        Ok(())
    }

    /// Fails if `name` is taken by a file that we did not write.
    pub fn check_free(&self, name: &str) -> Result<()> {
        if !self.lists(name) && self.path(name).symlink_metadata().is_ok() {
            refuse!(
                "{} is in the way, and fairlag did not write it; move it, or choose another {}",
                self.path(name).display(),
                self.flag
            );
        }
        Ok(())
    }

    fn claim(&self, name: &str) -> Result<PathBuf> {
        assert!(stays_inside(name), "{name:?} is not a safe file name");
        self.check_free(name)?;
        self.list(name)
    }

    fn list(&self, name: &str) -> Result<PathBuf> {
        let path = self.path(name);
        let (mut ours, _turn) = (self.ours(), self.await_turn()?);
        let mut enter = || -> std::io::Result<()> {
            if !ours.contains(name) {
                let mut options = OpenOptions::new();
                let mut manifest = options
                    .create(true)
                    .append(true)
                    .open(self.path(MANIFEST))?;
                let length = manifest.metadata()?.len();
                // On a full disk, half a name must not run into the next one.
                manifest
                    .write_all(format!("{name}\n").as_bytes())
                    .inspect_err(|_| drop(manifest.set_len(length)))?;
                ours.insert(name.to_owned());
            }
            path.parent().map_or(Ok(()), fs::create_dir_all)
        };
        enter().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

fn read_manifest(root: &Path) -> Result<BTreeSet<String>> {
    let manifest = match fs::read_to_string(root.join(MANIFEST)) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.with_context(|| format!("cannot read {MANIFEST} in {}", root.display()))?,
    };
    let names = manifest.lines().filter(|name| stays_inside(name));
    Ok(names.map(str::to_owned).collect())
}

/// A JSON file that we wrote.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    match serde_json::from_str(&fairlag_net::text::read(path, 256 << 20)?) {
        Ok(value) => Ok(value),
        Err(error) => refuse!("{} is damaged or not fairlag's: {error}", path.display()),
    }
}

/// Takes the lock if it can. A lab that was just killed holds it until the kernel has cleared up.
fn stays_locked(directory: &File) -> bool {
    (0..150).all(|_| {
        // Some network file systems have no locks, which is no reason to refuse them.
        let is_held = matches!(directory.try_lock(), Err(TryLockError::WouldBlock));
        if is_held {
            std::thread::sleep(Duration::from_millis(20));
        }
        is_held
    })
}

fn stays_inside(name: &str) -> bool {
    let mut parts = Path::new(name).components();
    !name.is_empty() && parts.all(|part| matches!(part, Component::Normal(_)))
}
