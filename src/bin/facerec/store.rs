//! The command's store: a folder that only its owner can read, with a key, a lockout record and a file a person.
//!
//! Every write replaces a file in one step, under a lock that other processes wait for.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use facerec::{
    Engine, Features, Key, Lock, Settings, Template, internals::Screen, tools::files::read_at_most,
};
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

const KEY: &str = "key";
const RECORD: &str = "lockout";
const LOCK: &str = "lock";
const EXTENSION: &str = "template";
/// Where a file is written before it takes its name. Only the holder of the lock writes, so one name is enough, and
/// the next write clears what a killed process left.
const UNFINISHED: &str = "unfinished";

#[derive(clap::Args)]
pub struct Location {
    /// The folder of enrolled people [default: "facerec" in the user's data folder]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
}

/// One spelling for each name: keyboards differ in how they write an accent.
pub fn parse_name(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(text.nfc().collect())
}

pub struct Store {
    folder: PathBuf,
    key: Key,
    _lock: File,
}

fn named(path: &Path) -> impl Fn() -> String {
    move || path.display().to_string()
}

impl Location {
    fn folder(&self) -> Result<PathBuf> {
        let usual = || Some(dirs::data_local_dir()?.join("facerec"));
        self.store.clone().or_else(usual).context("this user has no data folder; name one with --store")
    }

    /// The store, unless nobody was ever enrolled there.
    pub fn open(&self) -> Result<Option<Store>> {
        let folder = self.folder()?;
        if !folder.join(KEY).try_exists().with_context(named(&folder))? && template_paths(&folder)?.is_empty()
        {
            return Ok(None);
        }
        Store::lock(folder, None).map(Some)
    }

    pub fn open_enrolled(&self) -> Result<Store> {
        self.open()?
            .with_context(|| format!("{}: nobody is enrolled", self.folder().unwrap_or_default().display()))
    }

    /// The store, which is made if there is none.
    pub fn create(&self, engine: &Engine) -> Result<Store> {
        let (folder, mut builder) = (self.folder()?, DirBuilder::new());
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder).with_context(named(&folder))?;
        Store::lock(folder, Some(engine))
    }
}

fn private_file() -> fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// Returns once the file would survive a power cut.
fn write(folder: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let unfinished = folder.join(UNFINISHED);
    let _ = fs::remove_file(&unfinished);
    let mut file = private_file().create_new(true).open(&unfinished)?;
    file.write_all(bytes)
        .and_then(|()| file.sync_all())
        .inspect_err(|_| drop(fs::remove_file(&unfinished)))?;
    fs::rename(unfinished, path)?;
    sync(folder)
}

fn sync(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

fn template_paths(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>).with_context(named(folder))?,
    };
    let mut paths: Vec<_> = entries
        .iter()
        .map(fs::DirEntry::path)
        .filter(|path| path.extension().is_some_and(|e| e == EXTENSION))
        .collect();
    paths.sort();
    Ok(paths)
}

impl Store {
    /// With an `engine`, a store that has no key yet gets one.
    fn lock(folder: PathBuf, engine: Option<&Engine>) -> Result<Self> {
        let lock = private_file().create(true).truncate(false).open(folder.join(LOCK));
        let lock = lock.and_then(|file| file.lock().map(|()| file)).with_context(named(&folder))?;
        let key_path = folder.join(KEY);
        if key_path.try_exists()? {
            let key = read_at_most(&key_path, 1 << 20)
                .and_then(|bytes| Ok(Key::from_bytes(&zeroize::Zeroizing::new(bytes))?));
            return Ok(Self { key: key.with_context(named(&key_path))?, folder, _lock: lock });
        }
        let Some(engine) = engine.filter(|_| template_paths(&folder).is_ok_and(|paths| paths.is_empty()))
        else {
            bail!(
                "{}: the key is missing. Restore it, or delete the store and enrol again",
                key_path.display()
            );
        };
        // A folder that was made for the store by hand is closed too; one with other things in it is not ours to close.
        #[cfg(unix)]
        if folder.read_dir()?.count() == 1 {
            fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))
                .with_context(named(&folder))?;
        }
        // The record first: a key without one would be a store that is locked out.
        let store = Self { folder, key: Key::generate()?, _lock: lock };
        store.new_lock(engine, Settings::default())?.reset_lockout()?;
        write(&store.folder, &key_path, store.key.as_bytes()).with_context(named(&key_path))?;
        Ok(store)
    }

    /// A lock that keeps its record here.
    pub fn new_lock(&self, engine: &Engine, settings: Settings) -> Result<Lock> {
        let (folder, path) = (self.folder.clone(), self.folder.join(RECORD));
        let record = read_at_most(&path, 1 << 20).ok();
        Ok(Lock::new(engine, settings, self.key.clone(), record.as_deref(), move |bytes| {
            write(&folder, &path, bytes)
        })?)
    }

    /// A hash, so that any name is a safe file name on any system.
    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{:032x}.{EXTENSION}", xxhash_rust::xxh3::xxh3_128(name.as_bytes())))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn save(&self, template: &Template) -> Result<()> {
        let path = self.path(template.features().name());
        write(&self.folder, &path, &template.seal(&self.key)?).with_context(named(&path))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        ensure!(self.contains(name), "\"{name}\" is not enrolled");
        fs::remove_file(self.path(name))
            .and_then(|()| sync(&self.folder))
            .with_context(named(&self.path(name)))
    }

    fn read(&self, engine: &Engine, name: &str) -> Result<Template> {
        ensure!(self.contains(name), "\"{name}\" is not enrolled");
        let path = self.path(name);
        let template = read_at_most(&path, Template::MAX_BYTES)
            .and_then(|bytes| Ok(Template::open(engine, &self.key, name, &bytes)?));
        template.with_context(|| format!("{} (\"{name}\")", path.display()))
    }

    /// The whole template, checked. Features that had to be worked out again are saved for next time.
    pub fn load(&self, engine: &Engine, name: &str) -> Result<Template> {
        let template = self.read(engine, name)?;
        if template.is_stale() {
            self.save(&template)?;
        }
        Ok(template)
    }

    /// The start of a file, which holds the name and the features.
    fn head(&self, path: &Path) -> Result<Features> {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        (&mut file).take(Features::HEADER_BYTES as u64).read_to_end(&mut bytes)?;
        let (head, all) = Features::extent(&bytes)?;
        ensure!(file.metadata()?.len() == all as u64, "invalid template: it is cut off or damaged");
        bytes.reserve(head);
        file.take(head.saturating_sub(bytes.len()) as u64).read_to_end(&mut bytes)?;
        let features = Features::open(&self.key, &bytes)?;
        ensure!(self.path(features.name()) == path, "invalid template: it belongs to another name");
        Ok(features)
    }

    /// Hands each person's features as they are stored, or the error, to `visit`. It does not read the views.
    pub fn for_each_head(&self, mut visit: impl FnMut(Result<Features>) -> Result<()>) -> Result<()> {
        for paths in template_paths(&self.folder)?.chunks(256) {
            let heads: Vec<_> =
                paths.par_iter().map(|path| self.head(path).with_context(named(path))).collect();
            heads.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }

    /// Hands everyone's features for `engine` to `add`. Whole files are read only where they must be.
    pub fn load_all(
        &self,
        engine: &Engine,
        with_grf: bool,
        mut add: impl FnMut(&Features) -> facerec::Result<()>,
    ) -> Result<()> {
        let with_grf = with_grf && template_paths(&self.folder)?.len() <= Screen::MAX_PEOPLE;
        let (mut whole, mut count) = (Vec::new(), 0);
        self.for_each_head(|features| {
            let features = features?;
            count += 1;
            if with_grf || !features.fit(engine) {
                whole.push(features.name().to_owned());
                return Ok(());
            }
            Ok(add(&features)?)
        })?;
        ensure!(count > 0, "{}: nobody is enrolled", self.folder.display());
        crate::batch::for_each(
            engine,
            &whole,
            |_, name| self.read(engine, name),
            |_, template| {
                let template = template?;
                if template.is_stale() {
                    self.save(&template)?;
                }
                Ok(add(template.features())?)
            },
        )
    }
}
