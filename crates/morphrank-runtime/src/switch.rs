//! What the switched source calls.

use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::{fuel, Slot};

static SLOT: AtomicPtr<Slot> = AtomicPtr::new(null_mut());

/// `None` when the program runs outside a cell, where it behaves as the original.
#[inline(always)]
pub(crate) fn slot() -> Option<&'static Slot> {
    // SAFETY: it is null, or a mapping that lasts as long as the process.
    unsafe { SLOT.load(Relaxed).as_ref() }
}

/// Called once, before the program's `main`.
pub(crate) fn adopt(slot: &'static Slot) {
    SLOT.store((slot as *const Slot).cast_mut(), Relaxed);
}

// The functions below are never inlined: the program is built unoptimised, and each copy would
// lengthen its build and its stack frames.

/// The arm to take at `site`; 0 is the original.
#[inline(never)]
pub fn at(site: u32) -> u32 {
    let Some(slot) = slot() else { return 0 };
    if site < slot.site_count.load(Relaxed) {
        if let Some(reached) = slot.reach.get(site as usize) {
            reached.store(1, Relaxed);
        }
    }
    if slot.site.load(Relaxed) == site {
        slot.arm.load(Relaxed)
    } else {
        0
    }
}

/// The entry of a function, which is a site and costs fuel.
///
/// Lending a part of its frame keeps an optimised caller from making tail calls, so that endless
/// recursion overflows the stack there too.
#[inline(never)]
pub fn enter(function: u32, _frame: &mut u8) -> u32 {
    tick();
    at(function)
}

/// Burns one unit of fuel. Threads can lose each other's counts, which only makes it last longer.
#[inline(never)]
pub fn tick() {
    let Some(slot) = slot() else { return };
    let used = slot.fuel.load(Relaxed) + 1;
    slot.fuel.store(used, Relaxed);
    if used > fuel::usual(slot.fuel_limit.load(Relaxed)) {
        fuel::burn_unusual(slot);
    }
}
