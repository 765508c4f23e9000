//! Which processor a benchmark runs on, as Linux and Android tell it.

use std::{fs::read_to_string, str::FromStr};

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy)]
pub enum Core {
    Big,
    Little,
    Number(usize),
}

impl FromStr for Core {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text {
            "big" => Self::Big,
            "little" => Self::Little,
            number => Self::Number(number.parse().context("it must be big, little or a number")?),
        })
    }
}

/// The scheduler's rating of a core, then its top frequency.
fn speed(core: usize) -> [u64; 2] {
    let read =
        |name| read_to_string(format!("/sys/devices/system/cpu/cpu{core}/{name}")).ok()?.trim().parse().ok();
    ["cpu_capacity", "cpufreq/cpuinfo_max_freq"].map(|name| read(name).unwrap_or(0))
}

/// Keeps this thread on `core`, and returns its number.
pub fn pin(core: Core) -> Result<usize> {
    let cores = core_affinity::get_core_ids().unwrap_or_default().into_iter();
    let chosen = match core {
        Core::Big => cores.max_by_key(|core| speed(core.id)),
        Core::Little => cores.min_by_key(|core| speed(core.id)),
        Core::Number(number) => { cores }.find(|core| core.id == number),
    };
    let chosen = chosen.context("--core: this process cannot use that core")?;
    ensure!(core_affinity::set_for_current(chosen), "--core: this system does not pin threads");
    Ok(chosen.id)
}

pub fn describe(core: Option<usize>) -> String {
    let cpuinfo = read_to_string("/proc/cpuinfo").unwrap_or_default();
    let values = |key: &'static str| {
        cpuinfo
            .lines()
            .filter_map(move |line| line.split_once(':').filter(|pair| pair.0.trim() == key))
            .map(|pair| pair.1.trim())
    };
    // 64-bit ARM has no model name, only the numbers of each core's maker and design.
    let arm = values("CPU implementer")
        .zip(values("CPU part"))
        .map(|(maker, part)| format!("maker {maker} part {part}"));
    let mut names: Vec<String> = values("model name").map(Into::into).collect();
    if names.is_empty() {
        names = arm.collect();
    }
    if let Some(name) = core.and_then(|core| names.get(core)) {
        names = vec![name.clone()];
    }
    names.dedup();
    names.push(std::env::consts::ARCH.into());
    names.extend(core.map(|core| format!("core {core}")));
    names.join(", ")
}
