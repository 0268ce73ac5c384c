//! Looks at a cell from time to time as it burns fuel: to end it, to prove it endless, or to give
//! it more time.

use core::sync::atomic::{AtomicU64, AtomicU8, Ordering::Relaxed};

use crate::{checkpoint_fuel, Slot, FUEL_PARTS, FUEL_SPENT};

/// Each proof of a hang is tried at this many times the fuel of the one before.
#[cfg(target_os = "linux")]
const PROOF_SPACING: u64 = 8;

/// [`check`] is called once the fuel is above this.
pub static NEXT_CHECK: AtomicU64 = AtomicU64::new(0);
#[cfg(target_os = "linux")]
static NEXT_PROOF: AtomicU64 = AtomicU64::new(0);
/// This is the most fuel that one of the earlier cases burnt.
#[cfg(target_os = "linux")]
static LONGEST_CASE: AtomicU64 = AtomicU64::new(0);
/// Each case counts its fuel from 0. The earlier ones burnt this much together.
static EARLIER_CASES: AtomicU64 = AtomicU64::new(0);
/// The clock last started at this much fuel, over all cases.
static CLOCK_START: AtomicU64 = AtomicU64::new(0);
static CHECKPOINT: AtomicU8 = AtomicU8::new(1);

/// Gives the last checkpoint that this process has passed.
#[inline(always)]
pub fn checkpoint() -> u8 {
    CHECKPOINT.load(Relaxed)
}

/// Returns the fuel after which the next checkpoint comes.
fn pass_checkpoints(used: u64) -> u64 {
    while checkpoint_fuel(checkpoint() + 1) <= used {
        CHECKPOINT.store(checkpoint() + 1, Relaxed);
    }
    checkpoint_fuel(checkpoint() + 1) - 1
}

pub fn begin_case(slot: &Slot, limit: u64) {
    let used = slot.fuel.swap(0, Relaxed);
    EARLIER_CASES.fetch_add(used, Relaxed);
    slot.fuel_limit.store(limit, Relaxed);
    NEXT_CHECK.store(0, Relaxed);
    // A mutant that slows every case down would otherwise pay for a vain proof in each of them.
    #[cfg(target_os = "linux")]
    NEXT_PROOF.store(LONGEST_CASE.fetch_max(used, Relaxed).max(used) * 2, Relaxed);
}

#[cold]
#[inline(never)]
pub fn check(slot: &Slot, _frame: Option<&mut u8>) {
    #[cfg(target_os = "linux")]
    if crate::endless::is_the_copy() {
        return crate::endless::step();
    }
    let used = slot.fuel.load(Relaxed);
    #[cfg(all(
        target_os = "linux",
        target_env = "gnu",
        not(target_feature = "crt-static")
    ))]
    crate::late::serve_if_due(slot, used);
    if used > limit(slot) {
        // This exits and does not panic, because `should_panic` or `catch_unwind` would swallow a
        // panic.
        slot.out_of_fuel.fetch_max(FUEL_SPENT, Relaxed);
        crate::system::exit(1)
    }
    let next = next_restart(slot, used).min(pass_checkpoints(used));
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    let next = next.min(crate::large_pages::offer(slot, used));
    #[cfg(target_os = "linux")]
    let next = next.min(next_proof(slot, used));
    #[cfg(target_os = "linux")]
    if crate::endless::is_the_copy() {
        // Every unit of fuel then leads to a step of the proof.
        return NEXT_CHECK.store(0, Relaxed);
    }
    NEXT_CHECK.store(next.min(limit(slot)), Relaxed);
}

fn limit(slot: &Slot) -> u64 {
    match slot.fuel_limit.load(Relaxed) {
        0 => u64::MAX,
        limit => limit,
    }
}

/// Starts the time limits anew if that is due, and returns the fuel at which it next will be.
fn next_restart(slot: &Slot, used: u64) -> u64 {
    let (controls, earlier) = (slot.controls(), EARLIER_CASES.load(Relaxed));
    let step = controls.fuel_per_restart.load(Relaxed);
    // What runs with no limit on its fuel, such as the original on a shrunk input, must meet the clock.
    let is_overdue = limit(slot) == u64::MAX && used / u64::from(FUEL_PARTS) > step;
    if step == 0 || is_overdue {
        return u64::MAX;
    }
    if earlier + used >= CLOCK_START.load(Relaxed) + step {
        CLOCK_START.store(earlier + used, Relaxed);
        controls.restarts.fetch_add(1, Relaxed);
        #[cfg(unix)]
        crate::unix::restart_timer(slot);
    }
    (CLOCK_START.load(Relaxed) + step).saturating_sub(earlier)
}

/// Tries a proof if one is due, and returns the fuel at which the next will be.
#[cfg(target_os = "linux")]
#[inline(never)]
fn next_proof(slot: &Slot, used: u64) -> u64 {
    use crate::{endless, linux};
    const HUGE_PAGE: usize = 2 << 20;
    let first = slot.controls().first_proof.load(Relaxed);
    let due = first.max(NEXT_PROOF.load(Relaxed));
    if first == 0 || slot.out_of_fuel.load(Relaxed) != 0 {
        return u64::MAX;
    } else if used < due {
        return due;
    }
    NEXT_PROOF.store(used.saturating_mul(PROOF_SPACING), Relaxed);
    linux::keeping_errno(|| {
        if endless::prove(slot, used) {
            slot.out_of_fuel.store(crate::PROVED_ENDLESS, Relaxed);
            // The cell follows its copy that far, so that it records the functions on the way.
            slot.fuel_limit
                .store(used + endless::most_steps(used), Relaxed);
        } else if !endless::is_the_copy() {
            // Endless recursion spends its time on getting a large stack's pages one by one.
            let top = core::ptr::addr_of!(first) as usize & !(HUGE_PAGE - 1);
            let below = slot.added_stack.load(Relaxed) as usize & !(HUGE_PAGE - 1);
            // SAFETY: the advice changes no memory's contents.
            unsafe { linux::madvise(top.saturating_sub(below), below, linux::MADV_HUGEPAGE) };
        }
    });
    NEXT_PROOF.load(Relaxed)
}
