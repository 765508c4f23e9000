//! Nothing dodges or shortens a wait.

use std::iter::repeat_n;

use facerec::*;

use crate::common::*;

fn off() -> Settings {
    with_liveness(Liveness::Off)
}

/// A disk with five failures on it, the last at 1,000,000 ms.
fn locked() -> Disk {
    let (disk, stranger) = (Disk::default(), selfie("biden"));
    disk.fresh_lock(off());
    for _ in 0..5 {
        // The app is killed after the first frame of each attempt, before it has shown any result.
        assert_eq!(attempt(&mut disk.lock(off()), [&stranger], 1_000_000).outcome, Outcome::Pending);
    }
    disk
}

fn owner_at(lock: &mut Lock, now_ms: u64) -> (Outcome, u64) {
    let step = attempt(lock, [&selfie("obama-2")], now_ms);
    (step.outcome, step.retry_after_ms)
}

#[test]
fn five_failures_mean_thirty_seconds_and_then_longer() {
    let disk = locked();
    assert_eq!(owner_at(&mut disk.lock(off()), 1_029_999), (Outcome::LockedOut, 1));
    let step = attempt(&mut disk.lock(off()), repeat_n(&selfie("biden"), 9), 1_030_000);
    assert_eq!((step.outcome, step.attempts_left, step.retry_after_ms), (Outcome::Rejected, 0, 60_000));
    assert_eq!(owner_at(&mut disk.lock(off()), 1_090_200), (Outcome::Accepted, 0));
    assert_eq!(disk.lock(off()).cancel(1_090_300).unwrap().attempts_left, 5);
}

#[test]
fn a_reboot_or_a_clock_that_steps_back_starts_the_wait_again() {
    let disk = locked();
    assert_eq!(owner_at(&mut disk.lock(off()), 5_000), (Outcome::LockedOut, 30_000));
    let mut lock = disk.lock(off());
    assert_eq!(owner_at(&mut lock, 34_000), (Outcome::LockedOut, 1_000));
    assert_eq!(owner_at(&mut lock, 20_000), (Outcome::LockedOut, 30_000));
    assert_eq!(owner_at(&mut disk.lock(off()), 50_000).0, Outcome::Accepted);
}

#[test]
fn a_lost_or_damaged_record_is_a_wait_that_only_a_reset_ends() {
    let good = Disk::default();
    good.fresh_lock(off());
    let good = good.0.lock().unwrap().clone().unwrap();
    let flipped = (0..good.len()).step_by(5).map(|index| {
        let mut bytes = good.clone();
        bytes[index] ^= 1;
        Some(bytes)
    });
    let owner = selfie("obama-2");
    for record in flipped.chain([None, Some(Vec::new()), Some(good[..20].to_vec())]) {
        let disk = Disk::default();
        *disk.0.lock().unwrap() = record;
        for now_ms in [u64::MAX, 0] {
            let step = attempt(&mut disk.lock(off()), [&owner], now_ms);
            assert_eq!((step.outcome, step.retry_after_ms), (Outcome::LockedOut, 30_000));
        }
        assert_eq!(attempt(&mut disk.fresh_lock(off()), [&owner], 1).outcome, Outcome::Accepted);
    }
}

#[test]
fn no_result_comes_while_the_record_cannot_be_saved() {
    let good = Disk::default();
    good.fresh_lock(off());
    let record = good.0.lock().unwrap().clone();
    let mut lock =
        Lock::new(&ENGINE, off(), key(), record.as_deref(), |_| Err(std::io::ErrorKind::StorageFull.into()))
            .unwrap();
    lock.add(OWNER.features()).unwrap();
    for name in ["obama-2", "biden"] {
        assert!(matches!(lock.feed(&frame(&selfie(name)), 0), Err(Error::NotSaved(_))));
    }
}

#[test]
fn time_that_runs_backwards_ends_an_attempt_and_keeps_its_trial() {
    let (mut lock, owner) = (Disk::default().fresh_lock(with_liveness(Liveness::Device)), selfie("obama-2"));
    attempt(&mut lock, [&owner], 5000);
    let step = lock.feed_with_verdict(&frame(&owner), 4999, Some(true)).unwrap();
    assert_eq!((step.outcome, step.attempts_left), (Outcome::TimedOut, 4));
}
