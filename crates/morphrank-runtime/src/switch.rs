//! The switched source calls these functions.

use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::slot::current::slot;
use crate::{fuel, Slot};

// The functions below are never inlined: the program is built unoptimised, and each copy would
// lengthen its build and its stack frames.

/// Returns the arm to take at `site`. Arm 0 is the original.
#[inline(never)]
pub fn at(site: u32) -> u32 {
    slot().map_or(0, |slot| {
        note_reach(slot, site);
        arm(slot, site)
    })
}

/// Marks the entry of a function, which is a site and costs fuel.
///
/// Lending a part of its frame keeps an optimised caller from making tail calls, so that endless
/// recursion overflows the stack there too.
#[inline(never)]
pub fn enter(function: u32, frame: &mut u8) -> u32 {
    let Some(slot) = slot() else { return 0 };
    note_reach(slot, function);
    burn(slot, Some(frame));
    // The proof of a hang may have replaced the slot meanwhile.
    inlined::at(function)
}

/// Burns one unit of fuel. Threads can lose each other's counts, which only makes it last longer.
#[inline(never)]
pub fn tick() {
    inlined::tick();
}

/// These are the same functions for an optimised program, where a call would cost more than the
/// code around it.
pub mod inlined {
    use super::{burn, note_and_check, slot, spend, unreached};

    /// This records no reach, because the reach of sites is known from the unoptimised build.
    #[inline(always)]
    pub fn at(site: u32) -> u32 {
        crate::slot::current::arm_at(site)
    }

    #[inline(always)]
    pub fn enter(function: u32, frame: &mut u8) -> u32 {
        let Some(slot) = slot() else { return 0 };
        // One call for both rare cases keeps a small function small enough to be inlined.
        if spend(slot) || unreached(slot, function).is_some() {
            note_and_check(slot, function, frame);
        }
        at(function)
    }

    /// Acts as [`enter`], and makes the caller's frame at least `BYTES` large, at no cost in time.
    /// It is internal to morphrank.
    #[doc(hidden)]
    #[inline(always)]
    pub fn enter_padded<const BYTES: usize>(function: u32) -> u32 {
        let mut frame = (0, core::mem::MaybeUninit::<[u8; BYTES]>::uninit());
        enter(function, &mut frame.0)
    }

    #[inline(always)]
    pub fn tick() {
        if let Some(slot) = slot() {
            burn(slot, None);
        }
    }
}

/// Only optimised code comes here, and each process does so at its first function.
#[cold]
#[inline(never)]
fn note_and_check(slot: &Slot, function: u32, frame: &mut u8) {
    if slot.controls().stack_shift.load(Relaxed) >= 0 {
        slot.controls().has_spare_stack.store(1, Relaxed);
    }
    note_reach(slot, function);
    if slot.fuel.load(Relaxed) > fuel::NEXT_CHECK.load(Relaxed) {
        fuel::check(slot, Some(frame));
    }
}

/// Gives the mark of a site that is recorded, and has not been reached.
#[inline(always)]
fn unreached(slot: &Slot, site: u32) -> Option<&AtomicU8> {
    let mark = slot.reach.get(site as usize);
    mark.filter(|it| it.load(Relaxed) == 0 && site < slot.site_count.load(Relaxed))
}

#[inline(always)]
fn note_reach(slot: &Slot, site: u32) {
    if let Some(mark) = unreached(slot, site) {
        mark.store(fuel::checkpoint(), Relaxed);
    }
}

#[inline(always)]
fn arm(slot: &Slot, site: u32) -> u32 {
    if slot.site.load(Relaxed) == site {
        slot.arm.load(Relaxed)
    } else {
        0
    }
}

/// Counts one unit of fuel, and tells whether a check is due.
#[inline(always)]
fn spend(slot: &Slot) -> bool {
    let used = slot.fuel.load(Relaxed) + 1;
    slot.fuel.store(used, Relaxed);
    used > fuel::NEXT_CHECK.load(Relaxed)
}

#[inline(always)]
fn burn(slot: &Slot, frame: Option<&mut u8>) {
    if spend(slot) {
        fuel::check(slot, frame);
    }
}
