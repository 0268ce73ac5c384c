//! Defines the memory that the engine shares with one worker's processes.

use core::sync::atomic::{AtomicI32, AtomicU32, AtomicU64, AtomicU8, Ordering::Relaxed};

/// This environment variable names the file that holds the slot.
pub const SLOT_VARIABLE: &str = "MORPHRANK_SLOT";
/// This environment variable is set for a test binary that is to become a fork server.
pub const SERVE_VARIABLE: &str = "MORPHRANK_SERVE";
pub const MAGIC: u64 = u64::from_ne_bytes(*b"morphrnk");
pub const MAX_SITES: usize = 1 << 24;
pub const NO_SITE: u32 = u32::MAX;
/// This and [`PROVED_ENDLESS`] are the values of [`Slot::out_of_fuel`], apart from 0.
pub const FUEL_SPENT: u32 = 1;
pub const PROVED_ENDLESS: u32 = 2;
/// The time limits start anew each time that a cell has burnt one such part of its fuel. It is
/// internal to morphrank.
#[doc(hidden)]
pub const FUEL_PARTS: u32 = 16;

/// Gives the fuel at which a run passes a checkpoint. They count from 1. It is internal to morphrank.
#[doc(hidden)]
pub const fn checkpoint_fuel(checkpoint: u8) -> u64 {
    match checkpoint {
        0 | 1 => 1,
        2..=40 => 1 << (12 + checkpoint),
        _ => u64::MAX,
    }
}

/// Takes one step of a cheap hash, such as [`Controls::values`].
#[cfg(feature = "linked")]
pub(crate) fn mix(bits: u64) -> u64 {
    let bits = bits.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits ^ (bits >> 29)
}

/// The engine writes a request and sends the server a byte. The server runs one cell, writes the
/// results and sends a byte back. That exchange orders the accesses, so they are relaxed. With no
/// server, the start and the end of the cell's process order them.
#[repr(C)]
pub struct Slot {
    pub magic: AtomicU64,

    /// The engine started this process for one cell, and no server is listening.
    pub is_spawned: AtomicU32,
    /// A spawned harness sets this once it has drawn its cases. It is cleared when the request is
    /// written.
    pub awaits_request: AtomicU32,
    /// A binary sets this if it ends without serving, because a fork would lose its other threads.
    pub has_threads: AtomicU32,

    // These fields are the request. A limit of 0 is no limit.
    pub site: AtomicU32,
    pub arm: AtomicU32,
    /// Reach is recorded for the sites below this.
    pub site_count: AtomicU32,
    pub fixes_entropy: AtomicU32,
    /// The cell's main thread is libtest's, and runs none of the program.
    pub runs_libtest: AtomicU32,
    pub fuel_limit: AtomicU64,
    pub cpu_micros_limit: AtomicU64,
    pub wall_millis_limit: AtomicU64,
    pub memory_limit: AtomicU64,
    pub stack_limit: AtomicU64,
    /// Each thread's stack has this many bytes beyond its usual size. The memory limit is not to
    /// count them.
    pub added_stack: AtomicU64,

    // These fields are the results.
    pub fuel: AtomicU64,
    pub entropy: AtomicU64,
    pub cpu_micros: AtomicU64,
    /// For a declared relation, this is the case that is running.
    pub case: AtomicU32,
    pub wait_status: AtomicU32,
    pub out_of_fuel: AtomicU32,
    pub out_of_time: AtomicU32,
    /// The cell used a fixed port, or wrote outside the scratch folder.
    pub used_shared_resource: AtomicU32,

    /// This name takes the place of the test binary's first argument.
    pub test_name: Text<4096>,
    pub scratch_folder: Text<4096>,
    /// A site's flag is not zero if the site was reached. It is then the last checkpoint before that.
    pub reach: [AtomicU8; MAX_SITES],
}

/// These further fields follow the [`Slot`] in the same memory. They are internal to morphrank.
#[doc(hidden)]
#[repr(C)]
#[non_exhaustive]
pub struct Controls {
    // These fields belong to the request. A value of 0 turns each off.
    /// The first proof of a hang is tried at this much fuel.
    pub first_proof: AtomicU64,
    /// Each time that the cell has burnt this much fuel, its time limits start anew.
    pub fuel_per_restart: AtomicU64,
    /// A thread that asks for a stack of its own size gets this power of two times as much.
    pub stack_shift: AtomicI32,
    /// The other threads ask for this size, which is shifted already.
    pub default_stack: AtomicU64,
    /// The cell may write only to devices, and below the paths in `writable`.
    pub confines: AtomicU32,
    /// A test binary that starts now runs its test up to this checkpoint, and serves from there.
    pub serves_from: AtomicU8,

    // These fields are results.
    pub restarts: AtomicU32,
    /// This is a hash of the operands that the watches saw.
    pub values: AtomicU64,
    /// Each case of a survey moves its hash here, so that two runs of it cancel out if they agree.
    pub values_of_cases: AtomicU64,
    /// Counts the cell's processes that aborted, as Rust does when a stack overflows.
    pub aborts: AtomicU32,
    /// A stack could not be made as small as `stack_shift` asks, or optimised code ran on a whole one.
    pub has_spare_stack: AtomicU32,
    /// The system refused to confine the cell, which therefore did not run.
    pub is_unconfinable: AtomicU32,
    /// The cell's processes have bound this many ports of the system's choice.
    pub own_port_count: AtomicU32,
    pub own_ports: [AtomicU32; 256],

    /// Each path ends in a line break.
    pub writable: Text<65536>,
}

/// This is all that a worker shares with its processes. It is internal to morphrank.
#[doc(hidden)]
#[repr(C)]
#[non_exhaustive]
pub struct SharedMemory {
    pub slot: Slot,
    pub controls: Controls,
}

impl Slot {
    /// Gives the controls of a slot whose file is as long as a [`SharedMemory`].
    #[doc(hidden)]
    pub fn controls(&self) -> &Controls {
        // SAFETY: no slot can be made but by `map`, or in the proof of a hang, and both make room
        // for a whole `SharedMemory`, which starts with its slot.
        unsafe { &(*(self as *const Self).cast::<SharedMemory>()).controls }
    }
}

/// This is a C string in shared memory.
#[repr(C)]
pub struct Text<const SIZE: usize>([AtomicU8; SIZE]);

impl<const SIZE: usize> Text<SIZE> {
    /// Stores `text`, and returns false if it does not fit.
    #[must_use]
    pub fn set(&self, text: &[u8]) -> bool {
        for (cell, &byte) in self.0.iter().zip(text.iter().chain(&[0])).take(SIZE - 1) {
            cell.store(byte, Relaxed);
        }
        text.len() < SIZE
    }

    pub fn bytes(&self) -> impl Iterator<Item = u8> + '_ {
        self.0
            .iter()
            .map(|it| it.load(Relaxed))
            .take_while(|&byte| byte != 0)
    }
}

/// Holds the slot of the process in which this code runs.
#[cfg(feature = "linked")]
pub(crate) mod current {
    use core::ptr::null_mut;
    use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

    use super::Slot;

    static SLOT: AtomicPtr<Slot> = AtomicPtr::new(null_mut());

    /// Returns `None` when the program runs outside a cell, where it behaves as the original. The
    /// read is not atomic, so an optimiser can share it within a function.
    #[inline(always)]
    pub(crate) fn slot() -> Option<&'static Slot> {
        // SAFETY: it is null, or a mapping that lasts as long as the process. It changes only before
        // `main`, and in the copy that proves a hang, which has one thread.
        unsafe { SLOT.as_ptr().read().as_ref() }
    }

    /// Gives the arm to take at `site`. Its reads are not atomic either.
    #[inline(always)]
    pub(crate) fn arm_at(site: u32) -> u32 {
        // SAFETY: the two fields change only while the program's code does not run: before `main`,
        // between cases, or inside a call that looks at the fuel.
        unsafe {
            match slot() {
                Some(slot) if slot.site.as_ptr().read() == site => slot.arm.as_ptr().read(),
                _ => 0,
            }
        }
    }

    /// Sets the slot. This happens before `main`, and again in the copy that proves a hang.
    pub(crate) fn adopt(slot: &'static Slot) {
        SLOT.store((slot as *const Slot).cast_mut(), Relaxed);
    }
}
