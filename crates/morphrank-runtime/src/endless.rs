//! Proves that a cell will never end, which otherwise takes all its fuel to find out.
//!
//! A copy of the process runs on, cut off from all that could change its course: system calls,
//! clocks and shared memory. If its registers and its memory come back to an earlier state, so
//! will the cell's, for ever. When anything is in doubt there is no proof, and the limits decide.

use core::mem::size_of;
use core::ops::Range;
use core::ptr::{addr_of, null_mut};
use core::slice::from_raw_parts;
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, Ordering::Relaxed};

use crate::linux::procfs::{self, Mapping, Status};
use crate::linux::{self, c_int, c_long, c_ulong};
use crate::{SharedMemory, Slot};

/// A proof finds the cycles of up to this many units of fuel: the first if the cell has burnt
/// little, and up to the second if it has burnt much.
const LONGEST_CYCLE: (u64, u64) = (1024, 1 << 17);
/// A proof watches for this many times its longest cycle.
const ROUNDS: u64 = 3;
pub const MOST_BYTES: usize = 8 << 20;
const MOST_REGIONS: usize = 256;
/// The proof gives up once the stack has repeated this often while other memory has not.
const MOST_NEAR_MISSES: u32 = 8;
/// This limit on processor time ends a copy that spins where no fuel is counted.
const MOST_MICROS: c_long = 50_000;
/// These are the copy's only two exit codes. The parent sees their low bytes, but the system call
/// filter checks every byte, so that no exit of the program's own passes for a proof.
const UNPROVED: c_int = 1;
const PROVED: c_int = 0x6d72_704d;

const SYS_CLONE: c_long = if cfg!(target_arch = "x86_64") {
    56
} else {
    220
};
const SYS_EXIT_GROUP: u32 = if cfg!(target_arch = "x86_64") {
    231
} else {
    94
};
const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
const WCLONE: c_int = c_int::MIN;
const SIGSYS: c_int = 31;
const PR_SET_DUMPABLE: c_int = 4;
const PR_SET_SECCOMP: c_int = 22;
const PR_SET_TSC: c_int = 26;
const PR_TSC_SIGSEGV: c_ulong = 2;
const PR_SET_NO_NEW_PRIVS: c_int = 38;

extern "C" {
    fn _setjmp(registers: *mut [usize; 64]) -> c_int;
    fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
}

/// The copy keeps its own state here, in a mapping that is not compared.
#[repr(C)]
struct Watch {
    shared: SharedMemory,
    longest_cycle: u64,
    steps: u64,
    near_misses: u32,
    is_saved: bool,
    /// These are the regions of memory to compare. The first is the stack, from its top at the step
    /// where a cycle would start.
    regions: [Range<usize>; MOST_REGIONS],
    region_count: usize,
    stack_floor: usize,
    saved: [u8; MOST_BYTES],
}

static WATCH: AtomicPtr<Watch> = AtomicPtr::new(null_mut());

/// This is the id of the cell's own process. Its children get no proof, because a test may well end
/// an endless one that it has started.
static CELL: AtomicI32 = AtomicI32::new(0);

/// The cell was forked from its test's thread, so a second thread would be the program's own.
static LACKS_LIBTEST: AtomicBool = AtomicBool::new(false);

fn own_id() -> c_int {
    // SAFETY: it returns a plain number.
    unsafe { linux::getpid() }
}

/// A proof costs little beside the fuel that the cell has `used` before it.
fn longest_cycle(used: u64) -> u64 {
    (used / 16).clamp(LONGEST_CYCLE.0, LONGEST_CYCLE.1)
}

/// A proof that starts at this much fuel burns no more than the result.
pub fn most_steps(used: u64) -> u64 {
    ROUNDS * longest_cycle(used)
}

pub fn note_cell(lacks_libtest: bool) {
    LACKS_LIBTEST.store(lacks_libtest, Relaxed);
    CELL.store(own_id(), Relaxed);
}

pub fn is_the_copy() -> bool {
    !WATCH.load(Relaxed).is_null()
}

pub fn give_up() -> ! {
    linux::exit(UNPROVED)
}

/// Returns true if the cell is proved endless. The call also returns in the copy, with false.
pub fn prove(slot: &Slot, used: u64) -> bool {
    let knows_the_calls = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
    let knows_the_calls = knows_the_calls && cfg!(target_endian = "little");
    if !knows_the_calls || CELL.load(Relaxed) != own_id() || !is_undisturbed(slot) {
        return false;
    }
    let mut status: c_int = 0;
    // SAFETY: a clone with no flags is a fork that runs no handler and sends no signal, so the
    // program cannot notice it. `status` is a local.
    unsafe {
        let none: c_long = 0;
        match linux::syscall(SYS_CLONE, none, none, none, none, none) as c_int {
            -1 => {}
            0 => cut_off(slot, longest_cycle(used)).unwrap_or_else(|| give_up()),
            copy => _ = linux::wait4(copy, &mut status, WCLONE, null_mut()),
        }
    }
    status == (PROVED & 0xff) << 8
}

/// Returns whether no other thread, and no handler of a signal, could end a loop.
fn is_undisturbed(slot: &Slot) -> bool {
    const MOST_NAPS: usize = 1000;
    for _ in 0..MOST_NAPS {
        let status = Status::read();
        let has_only_libtest = status.threads == 2
            && slot.runs_libtest.load(Relaxed) != 0
            && !LACKS_LIBTEST.load(Relaxed);
        // libtest's main thread goes to sleep until the test's thread has ended.
        if !has_only_libtest || status.main_sleeps {
            let is_alone = status.threads == 1 || has_only_libtest;
            return is_alone && !status.handles_signals();
        }
        linux::nap();
    }
    false
}

/// # Safety
///
/// Only the copy may call it: it takes memory away that the program may still use.
#[inline(never)]
unsafe fn cut_off(slot: &Slot, longest_cycle: u64) -> Option<()> {
    let mut text = [0u8; 1 << 15];
    let text = procfs::read_file(b"/proc/self/maps\0", &mut text)?;
    let (size, flags) = (size_of::<Watch>(), MAP_PRIVATE_ANONYMOUS);
    let at = linux::mmap(null_mut(), size, linux::PROT_READ_WRITE, flags, -1, 0);
    // Zeros are a valid `Watch`.
    let watch = &mut *(at as isize != -1).then_some(at.cast::<Watch>())?;
    watch
        .shared
        .slot
        .site
        .store(slot.site.load(Relaxed), Relaxed);
    watch.shared.slot.arm.store(slot.arm.load(Relaxed), Relaxed);
    watch.longest_cycle = longest_cycle;
    crate::slot::current::adopt(&*addr_of!(watch.shared.slot));

    let (here, mut guard_end) = (text.as_ptr() as usize, 0);
    watch.region_count = 1;
    for line in text.split(|&it| it == b'\n').filter(|it| !it.is_empty()) {
        let Mapping { range, mode, name } = Mapping::parse(line)?;
        if mode == b"---p" {
            guard_end = range.end;
        } else if mode.ends_with(b"s") || name.starts_with(b"[v") {
            // The kernel's clocks are read through `[vdso]` and `[vvar]`, with no system call.
            linux::munmap(range.start as *mut _, range.len());
        } else if range.contains(&here) {
            // What lies below the stack pointer is dead only if the whole mapping is a stack.
            (range.start == guard_end || name == b"[stack]").then_some(())?;
            watch.stack_floor = range.start;
            watch.regions[0] = range;
        } else if mode.starts_with(b"rw") {
            *watch.regions.get_mut(watch.region_count)? = range;
            watch.region_count += 1;
        }
    }
    WATCH.store(watch, Relaxed);
    forbid_system_calls()
}

unsafe fn forbid_system_calls() -> Option<()> {
    #[repr(C)]
    struct Instruction(u16, u8, u8, u32);
    #[repr(C)]
    struct Program(u16, *const Instruction);
    extern "C" fn on_system_call(_: c_int) {
        give_up()
    }
    // The filter loads the call's number and then its first argument. It allows our two exits, and
    // raises SIGSYS for any other call.
    let filter = [
        Instruction(0x20, 0, 0, 0),
        Instruction(0x15, 0, 4, SYS_EXIT_GROUP),
        Instruction(0x20, 0, 0, 16),
        Instruction(0x15, 1, 0, UNPROVED as u32),
        Instruction(0x15, 0, 1, PROVED as u32),
        Instruction(0x06, 0, 0, 0x7fff_0000),
        Instruction(0x06, 0, 0, 0x0003_0000),
    ];
    let program = Program(filter.len() as u16, filter.as_ptr());
    let (off, on, as_filter): (c_ulong, c_ulong, c_ulong) = (0, 1, 2);
    signal(SIGSYS, on_system_call);
    linux::setitimer(linux::ITIMER_PROF, &[0, 0, 0, MOST_MICROS], null_mut());
    linux::prctl(PR_SET_DUMPABLE, off);
    // The processor's own clock is read with no system call.
    (linux::prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0).then_some(())?;
    linux::prctl(PR_SET_NO_NEW_PRIVS, on, off, off, off);
    (linux::prctl(PR_SET_SECCOMP, as_filter, &program) == 0).then_some(())
}

/// Handles one unit of fuel in the copy. It puts the registers on the stack, so that they are
/// compared too.
#[inline(never)]
pub fn step() {
    let mut registers = [0; 64];
    // SAFETY: the array is longer than a `jmp_buf`, and nothing ever jumps back. Only the copy
    // gets here, where one thread uses the watch.
    unsafe {
        _setjmp(&mut registers);
        (*WATCH.load(Relaxed)).step(addr_of!(registers) as usize);
    }
    // An optimised function pads its frame by pushing this register, in which the count of steps may be left.
    // SAFETY: it changes only the register that it names.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        core::arch::asm!("xor eax, eax", out("rax") _, options(nomem, nostack));
    }
}

impl Watch {
    #[inline(never)]
    unsafe fn step(&mut self, stack_top: usize) {
        // A count that changed would find its way into unused parts of the stack.
        self.shared.slot.fuel.store(0, Relaxed);
        if self.steps == ROUNDS * self.longest_cycle
            || !(self.stack_floor..self.regions[0].end).contains(&stack_top)
        {
            give_up();
        }
        if self.steps % self.longest_cycle == 0 {
            (self.regions[0].start, self.is_saved) = (stack_top, false);
        } else if stack_top == self.regions[0].start {
            self.save_or_compare().unwrap_or_else(|| give_up());
        }
        self.steps += 1;
    }

    /// Ends the copy if all its memory is as it was saved.
    unsafe fn save_or_compare(&mut self) -> Option<()> {
        let mut used = 0;
        for (number, region) in self.regions.iter().take(self.region_count).enumerate() {
            let now = from_raw_parts(region.start as *const u8, region.len());
            let saved = self.saved.get_mut(used..used + now.len())?;
            used += now.len();
            if !self.is_saved {
                saved.copy_from_slice(now);
            } else if saved != now {
                self.near_misses += u32::from(number > 0);
                return (self.near_misses < MOST_NEAR_MISSES).then_some(());
            }
        }
        if self.is_saved {
            linux::exit(PROVED);
        }
        self.is_saved = true;
        Some(())
    }
}
