//! The switched source calls these functions.

use core::sync::atomic::Ordering::Relaxed;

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
    inlined::enter(function, frame)
}

/// Burns one unit of fuel. Threads can lose each other's counts, which only makes it last longer.
#[inline(never)]
pub fn tick() {
    inlined::tick();
}

/// These are the same functions for an optimised program, where a call would cost more than the
/// code around it.
pub mod inlined {
    use super::{burn, note_reach, slot};

    /// This records no reach, because the reach of sites is known from the unoptimised build.
    #[inline(always)]
    pub fn at(site: u32) -> u32 {
        crate::slot::current::arm_at(site)
    }

    #[inline(always)]
    pub fn enter(function: u32, frame: &mut u8) -> u32 {
        let Some(slot) = slot() else { return 0 };
        note_reach(slot, function);
        burn(slot, Some(frame));
        // The proof of a hang may have replaced the slot meanwhile.
        at(function)
    }

    #[inline(always)]
    pub fn tick() {
        if let Some(slot) = slot() {
            burn(slot, None);
        }
    }
}

#[inline(always)]
fn note_reach(slot: &Slot, site: u32) {
    if site < slot.site_count.load(Relaxed) {
        if let Some(reached) = slot.reach.get(site as usize) {
            if reached.load(Relaxed) == 0 {
                reached.store(fuel::checkpoint(), Relaxed);
            }
        }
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

#[inline(always)]
fn burn(slot: &Slot, frame: Option<&mut u8>) {
    let used = slot.fuel.load(Relaxed) + 1;
    slot.fuel.store(used, Relaxed);
    if used > fuel::NEXT_CHECK.load(Relaxed) {
        fuel::check(slot, frame);
    }
}
