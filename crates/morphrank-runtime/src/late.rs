//! Forks cells from the middle of a test, so that they need not run its start again.
//!
//! The *trunk* runs the test unmutated up to a checkpoint, and becomes a fork server there. It
//! ends instead if its children would share anything, or could tell that they were forked.
//!
//! A fork keeps only the thread that calls it. libtest's main thread therefore stops as soon as it
//! has started the test's, and in each child the test's thread takes its place at the end.

use core::mem::transmute;
use core::ptr::{addr_of, addr_of_mut, null_mut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize};

use crate::linux::procfs::{self, Mapping, Status};
use crate::linux::{self, c_char, c_int, c_long, c_void, PollFd};
use crate::{checkpoint_fuel, server, Slot};

/// A larger trunk is slow to fork, and many of them would fill the memory.
const MOST_BYTES: usize = 16 << 20;
const WATCHED_DESCRIPTORS: usize = 256;

extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn getcontext(context: *mut Context) -> c_int;
    fn setcontext(context: *const Context) -> c_int;
    fn getitimer(which: c_int, timer: *mut [c_long; 4]) -> c_int;
    fn getrusage(whose: c_int, usage: *mut linux::Usage) -> c_int;
    fn pause() -> c_int;
    fn pthread_self() -> usize;
}

/// This is larger than a `ucontext_t` on every processor.
#[repr(C, align(64))]
struct Context(#[allow(dead_code)] [u8; 8192]);

pub type Routine = unsafe extern "C" fn(usize) -> usize;

/// The trunk serves at this much fuel. It is 0 in every other process.
static GOAL: AtomicU64 = AtomicU64::new(0);
static SOCKET: AtomicI32 = AtomicI32::new(-1);
static DESCRIPTORS: AtomicU64 = AtomicU64::new(0);
/// The test knows something that would be out of date in a child, or has started a thread.
static IS_TIED: AtomicBool = AtomicBool::new(false);
/// This is what libtest asked the test's thread to run.
static TEST: AtomicUsize = AtomicUsize::new(0);
static MAIN_HAS_STOPPED: AtomicBool = AtomicBool::new(false);
static HAS_TAKEN_OVER: AtomicBool = AtomicBool::new(false);
static mut MAIN: Context = Context([0; 8192]);

/// Makes this process a trunk. It is called before `main`.
pub fn run_to(slot: &Slot, checkpoint: u8) {
    SOCKET.store(server::take_socket(), Relaxed);
    crate::apply_limits(slot);
    DESCRIPTORS.store(open_descriptors(), Relaxed);
    IS_TIED.store(false, Relaxed);
    GOAL.store(checkpoint_fuel(checkpoint), Relaxed);
}

/// Notes that the program has read a clock or its process id.
pub fn tie() {
    IS_TIED.store(true, Relaxed);
}

/// In a trunk at its checkpoint, this returns only in a child, once for each cell.
#[inline(never)]
pub fn serve_if_due(slot: &Slot, used: u64) {
    let goal = GOAL.load(Relaxed);
    if goal != 0 && used >= goal {
        linux::keeping_errno(|| serve(slot, used == goal));
    }
}

#[inline(never)]
fn serve(slot: &Slot, is_at_goal: bool) {
    // Unlike `fork`, this one runs no handlers, such as those that reseed random numbers.
    // SAFETY: the name ends in NUL, and is that of a function of this type.
    let fork: Option<unsafe extern "C" fn() -> c_int> =
        unsafe { transmute(dlsym(null_mut(), b"_Fork\0".as_ptr().cast())) };
    let Some(fork) = fork.filter(|_| is_at_goal && is_forkable()) else {
        give_up()
    };
    let (fuel, entropy) = (GOAL.swap(0, Relaxed), slot.entropy.load(Relaxed));
    server::serve_on(SOCKET.load(Relaxed), slot, fork);
    slot.fuel.store(fuel, Relaxed);
    slot.entropy.store(entropy, Relaxed);
    linux::set_timer(slot.cpu_micros_limit.load(Relaxed));
    crate::endless::note_cell(TEST.load(Relaxed) != 0);
}

fn give_up() -> ! {
    server::end_descendants(None);
    linux::exit(0)
}

/// The engine looks for files that the test has written.
fn is_forkable() -> bool {
    const RUSAGE_CHILDREN: c_int = -1;
    let has_test_thread = TEST.load(Relaxed) != 0;
    while has_test_thread && !MAIN_HAS_STOPPED.load(Acquire) {
        linux::nap();
    }
    let (mut timers, mut children) = ([[0; 4]; 3], [0; 18]);
    // SAFETY: each pointer is to a local of the type that the call expects.
    let has_children = unsafe {
        (0..)
            .zip(&mut timers)
            .for_each(|(which, it)| _ = getitimer(which, it));
        getrusage(RUSAGE_CHILDREN, &mut children);
        linux::wait4(-1, null_mut(), linux::WNOHANG, null_mut()) != -1 || children != [0; 18]
    };
    let mut text = [0u8; 1 << 14];
    let has_timers = timers != [[0; 4]; 3]
        || procfs::read_file(b"/proc/self/timers\0", &mut text).is_some_and(|it| !it.is_empty());
    let maps = procfs::read_file(b"/proc/self/maps\0", &mut text).unwrap_or_default();
    let mappings = maps.split(|&it| it == b'\n').filter_map(Mapping::parse);
    let shares_only_the_slot = mappings.filter(|it| it.mode.ends_with(b"s")).count() == 1;
    let status = Status::read();
    status.threads == 1 + u64::from(has_test_thread)
        && !(IS_TIED.load(Relaxed) || has_children || has_timers || status.handles_signals())
        && shares_only_the_slot
        && open_descriptors() == DESCRIPTORS.load(Relaxed)
        && procfs::Memory::read().own <= MOST_BYTES
}

/// Gives a hash of the numbers of the open descriptors.
fn open_descriptors() -> u64 {
    const POLLNVAL: i16 = 0x20;
    let mut all: [PollFd; WATCHED_DESCRIPTORS] = core::array::from_fn(|fd| PollFd {
        fd: fd as c_int,
        events: 0,
        returned: 0,
    });
    // SAFETY: the array is as long as stated.
    unsafe { linux::poll(all.as_mut_ptr(), WATCHED_DESCRIPTORS as _, 0) };
    let open = all.iter().filter(|it| it.returned & POLLNVAL == 0);
    open.fold(0, |hash, it| crate::mix(hash ^ it.fd as u64))
}

/// Starts a thread with `create`. In a trunk, libtest's call returns only in a child whose test has ended.
pub fn start_thread(slot: &Slot, routine: Routine, create: impl FnOnce(Routine) -> c_int) -> c_int {
    let is_libtests =
        GOAL.load(Relaxed) != 0 && slot.runs_libtest.load(Relaxed) != 0 && TEST.load(Relaxed) == 0;
    if !is_libtests {
        tie();
        return create(routine);
    }
    // libtest reads the clock as it starts, to say how long the test took.
    IS_TIED.store(slot.fuel.load(Relaxed) != 0, Relaxed);
    TEST.store(routine as usize, Relaxed);
    if create(run_test) != 0 {
        give_up();
    }
    stop_main();
    0
}

/// It has no locals, so nothing is out of date when `getcontext` returns a second time.
#[inline(never)]
fn stop_main() {
    // SAFETY: only this thread writes the context, and no other reads it before the flag is set.
    unsafe {
        getcontext(addr_of_mut!(MAIN));
        while !HAS_TAKEN_OVER.load(Acquire) {
            MAIN_HAS_STOPPED.store(true, Release);
            pause();
        }
    }
}

unsafe extern "C" fn run_test(data: usize) -> usize {
    transmute::<usize, Routine>(TEST.load(Relaxed))(data);
    if GOAL.load(Relaxed) == 0 {
        HAS_TAKEN_OVER.store(true, Release);
        setcontext(addr_of!(MAIN));
    }
    give_up()
}

/// Tells whether `thread` is the test's, which has ended and now acts as the main thread.
pub fn has_ended(thread: usize) -> bool {
    // SAFETY: it returns a plain number.
    HAS_TAKEN_OVER.load(Relaxed) && thread == unsafe { pthread_self() }
}
