//! `facerec unlock`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use facerec::{Hint, Liveness, Lock, Outcome, Settings, Step};
use serde_json::json;

use crate::{
    batch,
    detect::box_field,
    options::{Options, Strictness, with_photo},
    output::{Exit, number, plain, shown},
    store::{Location, parse_name},
};

/// Make one attempt over frames in order: exit 0 if it is accepted, 1 if not
#[derive(clap::Args)]
#[command(
    override_usage = "facerec unlock [OPTIONS] <NAME> <FRAME>...\n       facerec unlock [OPTIONS] --anyone <FRAME>..."
)]
pub struct Args {
    /// Who is to be let in, and then the frames, or folders of them
    #[arg(value_name = "NAME|FRAME", required = true)]
    words: Vec<PathBuf>,
    /// Let in anyone who is enrolled; give no name
    #[arg(long)]
    anyone: bool,
    #[command(flatten)]
    attempt: AttemptOptions,
    #[command(flatten)]
    location: Location,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

#[derive(clap::Args)]
pub struct AttemptOptions {
    /// With "off", a photo unlocks
    #[arg(long, default_value = "on")]
    liveness: Switch,
    /// The time from one frame to the next
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..=60_000))]
    frame_ms: u64,
    /// The time after which the attempt ends
    #[arg(long, value_name = "N", default_value_t = Settings::default().timeout_ms)]
    timeout_ms: u64,
    /// The frames are mirror images, which swaps left and right in hints
    #[arg(long)]
    mirrored: bool,
    /// Screen frames with GRF, so that the CNN runs only for a likely owner
    #[arg(long)]
    low_power: bool,
    #[command(flatten)]
    strictness: Strictness,
}

impl AttemptOptions {
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.liveness = if self.liveness == Switch::On { Liveness::On } else { Liveness::Off };
        (settings.far, settings.timeout_ms, settings.mirrored) =
            (self.strictness.far(), self.timeout_ms, self.mirrored);
        settings.low_power = self.low_power;
        settings
    }

    /// Feeds `frames` until the attempt ends, which it does at the last at the latest, and shows each step to `each`.
    pub fn attempt(
        &self,
        lock: &mut Lock,
        frames: &[PathBuf],
        start_ms: u64,
        mut each: impl FnMut(&Path, &Step) -> Result<()>,
    ) -> Result<Step> {
        let mut step = Step::default();
        for (index, path) in frames.iter().enumerate() {
            let now_ms = start_ms + index as u64 * self.frame_ms;
            step = with_photo(path, |frame| Ok(lock.feed(frame, now_ms)?))?;
            if step.outcome == Outcome::Pending && index + 1 == frames.len() {
                let Step { hint, bounds, progress, .. } = step;
                step = lock.cancel(now_ms)?;
                (step.hint, step.bounds, step.progress) = (hint, bounds, progress);
            }
            each(path, &step)?;
            if step.outcome != Outcome::Pending {
                break;
            }
        }
        Ok(step)
    }
}

/// Milliseconds since boot, sleep included.
#[cfg(unix)]
fn now_ms() -> u64 {
    use rustix::time::{ClockId, clock_gettime};
    #[cfg(any(target_os = "linux", target_os = "android"))]
    let time = clock_gettime(ClockId::Boottime);
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    let time = clock_gettime(ClockId::Monotonic);
    time.tv_sec as u64 * 1000 + time.tv_nsec as u64 / 1_000_000
}

/// The standard library has no clock since boot that two processes share.
#[cfg(not(unix))]
fn now_ms() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64)
}

pub fn run(args: &Args, options: &Options) -> Result<Exit> {
    let (names, frames) = args.words.split_at(usize::from(!args.anyone));
    anyhow::ensure!(!frames.is_empty(), "give a name and at least one frame");
    let (engine, frames) = (options.engine()?, batch::expand(frames)?);
    // It stays locked throughout, so that attempts side by side are all counted.
    let store = args.location.open_enrolled()?;
    let mut lock = store.new_lock(&engine, args.attempt.settings())?;
    if let [name] = names {
        let template = store.load(&engine, &parse_name(name.to_str().context("the name is not UTF-8")?)?)?;
        lock.add(template.features())?;
    } else {
        store.load_all(&engine, args.attempt.low_power, |features| lock.add(features))?;
    }

    let last = args.attempt.attempt(&mut lock, &frames, now_ms(), |path, step| {
        if let Some(name) = step.name.as_ref().filter(|_| args.anyone) {
            // The search read only the start of the file.
            store.load(&engine, name)?;
        }
        print(options, path, step)
    })?;
    Ok((last.outcome == Outcome::Accepted).into())
}

fn print(options: &Options, path: &Path, step: &Step) -> Result<()> {
    let mut object = json!({
        "file": path.to_string_lossy(),
        "box": step.bounds.map(box_field),
        "hint": (step.hint != Hint::None).then(|| step.hint.name()),
        "progress": number(step.progress),
        "attempts_left": step.attempts_left,
        "retry_after_ms": step.retry_after_ms,
    });
    let mut text = vec![format!("{:3.0}%", 100.0 * step.progress), step.hint.text().into()];
    if step.outcome != Outcome::Pending {
        let reason = (step.reason != <_>::default()).then(|| step.reason.name());
        (object["outcome"], object["reason"], object["name"]) =
            (step.outcome.name().into(), reason.into(), step.name.as_deref().into());
        text.push(format!("\n{}", step.outcome.name().replace('_', " ")));
        text.extend(reason.map(|reason| format!("({})", reason.replace('_', " "))));
        text.push(match (&step.name, step.retry_after_ms.div_ceil(1000)) {
            (Some(name), _) => plain(name),
            (None, 0) => format!("- attempts left: {}", step.attempts_left),
            (None, seconds) => format!("- try again in {seconds} s"),
        });
    }
    options.print(&object, format_args!("{}: {}", shown(path), text.join(" ")))
}
