//! Stands in for a few functions of the C library: to give every cell the same random numbers,
//! to notice the tests that cannot run beside others or be forked late, and to size and watch their stacks.

use core::ffi::CStr;
use core::mem::transmute;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

use crate::late::{self, Routine};
use crate::linux::{c_char, c_int, c_long, c_void};
use crate::slot::current::slot;
use crate::Slot;

extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn getsockname(socket: c_int, address: *mut u16, length: *mut u32) -> c_int;
    fn pthread_attr_getstack(
        options: *mut c_void,
        low: *mut *mut c_void,
        size: *mut usize,
    ) -> c_int;
    fn pthread_attr_setstacksize(options: *mut c_void, size: usize) -> c_int;
}

const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;
const SYS_GETRANDOM: c_long = if cfg!(target_arch = "x86_64") {
    318
} else if cfg!(target_arch = "x86") {
    355
} else if cfg!(target_arch = "arm") {
    384
} else {
    278
};

/// Looks up the C library's own function of this name.
macro_rules! original {
    ($name:ident: $type:ty) => {{
        static FOUND: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
        if FOUND.load(Relaxed).is_null() {
            let name = concat!(stringify!($name), "\0");
            FOUND.store(dlsym(RTLD_NEXT, name.as_ptr().cast()), Relaxed);
        }
        transmute::<*mut c_void, $type>(FOUND.load(Relaxed))
    }};
}

/// Older releases of the `getrandom` crate make the system call by number.
#[no_mangle]
unsafe extern "C" fn syscall(
    number: c_long,
    a: c_long,
    b: c_long,
    c: c_long,
    d: c_long,
    e: c_long,
    f: c_long,
) -> c_long {
    let fixed =
        slot().filter(|slot| number == SYS_GETRANDOM && slot.fixes_entropy.load(Relaxed) != 0);
    let Some(slot) = fixed else {
        return original!(syscall: unsafe extern "C" fn(c_long, ...) -> c_long)(
            number, a, b, c, d, e, f,
        );
    };
    for offset in (0..b as usize).step_by(8) {
        // The generator is SplitMix64.
        let mut bits = slot.entropy.fetch_add(0x9e37_79b9_7f4a_7c15, Relaxed);
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        let bytes = (bits ^ (bits >> 31)).to_le_bytes();
        (a as *mut u8)
            .add(offset)
            .copy_from(bytes.as_ptr(), (b as usize - offset).min(8));
    }
    b
}

#[no_mangle]
unsafe extern "C" fn getrandom(buffer: *mut c_void, length: usize, flags: u32) -> isize {
    syscall(
        SYS_GETRANDOM,
        buffer as c_long,
        length as c_long,
        flags as c_long,
        0,
        0,
        0,
    ) as isize
}

fn note_shared_resource() {
    if let Some(slot) = slot() {
        slot.used_shared_resource.store(1, Relaxed);
    }
}

/// # Safety
///
/// `path` is null or a C string.
unsafe fn note_write(path: *const c_char) {
    if !path.is_null() {
        note_write_to(CStr::from_ptr(path).to_bytes());
    }
}

fn note_write_to(path: &[u8]) {
    let Some(slot) = slot() else { return };
    let mut rest = path.iter();
    let in_scratch = slot
        .scratch_folder
        .bytes()
        .all(|byte| rest.next() == Some(&byte));
    let is_device = path.starts_with(b"/proc/")
        || (path.starts_with(b"/dev/") && !path.starts_with(b"/dev/shm"));
    if path.starts_with(b"/") && !in_scratch && !is_device {
        note_shared_resource();
    }
}

#[no_mangle]
unsafe extern "C" fn open64(path: *const c_char, flags: c_int, mode: u32) -> c_int {
    const WRITE_OR_CREATE: c_int = 0o103;
    if flags & WRITE_OR_CREATE != 0 {
        note_write(path);
    }
    original!(open64: unsafe extern "C" fn(*const c_char, c_int, ...) -> c_int)(path, flags, mode)
}

#[no_mangle]
unsafe extern "C" fn mkdir(path: *const c_char, mode: u32) -> c_int {
    note_write(path);
    original!(mkdir: unsafe extern "C" fn(*const c_char, u32) -> c_int)(path, mode)
}

type SocketCall = unsafe extern "C" fn(c_int, *const u16, u32) -> c_int;

/// Returns the port of an internet address. A Unix socket has none, but counts as a write to its
/// path.
unsafe fn port(address: *const u16, length: u32) -> Option<u16> {
    const AF_UNIX: u16 = 1;
    const AF_INET: u16 = 2;
    const AF_INET6: u16 = 10;
    const LONGEST_PATH: usize = 108;
    if address.is_null() || length < 4 {
        return None;
    }
    match address.read_unaligned() {
        AF_INET | AF_INET6 => return Some(address.add(1).read_unaligned()),
        AF_UNIX => {
            // A path that fills its field has no NUL after it.
            let length = (length as usize - 2).min(LONGEST_PATH);
            let field = core::slice::from_raw_parts(address.add(1).cast::<u8>(), length);
            match field.split(|&byte| byte == 0).next() {
                Some([]) | None => note_shared_resource(),
                Some(path) => note_write_to(path),
            }
        }
        _ => {}
    }
    None
}

/// Remembers the port that the system chose for `socket`.
unsafe fn note_own_port(socket: c_int) {
    let (mut address, mut length) = ([0u16; 64], 128);
    if let Some(slot) =
        slot().filter(|_| getsockname(socket, address.as_mut_ptr(), &mut length) == 0)
    {
        let controls = slot.controls();
        let at = controls.own_port_count.fetch_add(1, Relaxed) as usize;
        controls.own_ports[at % controls.own_ports.len()].store(address[1].into(), Relaxed);
    }
}

fn is_own_port(port: u16) -> bool {
    slot().is_some_and(|slot| {
        let controls = slot.controls();
        let count = controls.own_port_count.load(Relaxed) as usize;
        let mut own = controls.own_ports.iter().take(count);
        own.any(|it| it.load(Relaxed) == u32::from(port))
    })
}

#[no_mangle]
unsafe extern "C" fn bind(socket: c_int, address: *const u16, length: u32) -> c_int {
    let wanted = port(address, length);
    let outcome = original!(bind: SocketCall)(socket, address, length);
    match wanted {
        Some(0) if outcome == 0 => note_own_port(socket),
        Some(0) | None => {}
        Some(_) => note_shared_resource(),
    }
    outcome
}

#[no_mangle]
unsafe extern "C" fn connect(socket: c_int, address: *const u16, length: u32) -> c_int {
    if port(address, length).is_some_and(|port| !is_own_port(port)) {
        note_shared_resource();
    }
    original!(connect: SocketCall)(socket, address, length)
}

/// A child's stack can overflow without a word in the cell's own output.
#[no_mangle]
unsafe extern "C" fn abort() -> ! {
    if let Some(slot) = slot() {
        slot.controls().aborts.fetch_add(1, Relaxed);
    }
    original!(abort: unsafe extern "C" fn() -> !)()
}

#[no_mangle]
unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut c_void) -> c_int {
    late::tie();
    original!(clock_gettime: unsafe extern "C" fn(c_int, *mut c_void) -> c_int)(clock, time)
}

#[no_mangle]
unsafe extern "C" fn getpid() -> c_int {
    late::tie();
    original!(getpid: unsafe extern "C" fn() -> c_int)()
}

#[no_mangle]
unsafe extern "C" fn pthread_join(thread: usize, result: *mut c_void) -> c_int {
    match late::has_ended(thread) {
        true => 0,
        false => original!(pthread_join: unsafe extern "C" fn(usize, *mut c_void) -> c_int)(
            thread, result,
        ),
    }
}

type ThreadCall = unsafe extern "C" fn(usize, *mut c_void, Routine, usize) -> c_int;

#[no_mangle]
unsafe extern "C" fn pthread_create(
    id: usize,
    options: *mut c_void,
    routine: Routine,
    data: usize,
) -> c_int {
    let create = |routine| original!(pthread_create: ThreadCall)(id, options, routine, data);
    let Some(slot) = slot() else {
        return create(routine);
    };
    late::start_thread(slot, routine, |routine| {
        with_shifted_stack(slot, options, || create(routine))
    })
}

/// Shifts the size of a stack that the program chose itself, as the engine does the default's.
unsafe fn with_shifted_stack(
    slot: &Slot,
    options: *mut c_void,
    create: impl FnOnce() -> c_int,
) -> c_int {
    const LEAST: usize = 32 << 10;
    const MOST: usize = 1 << 30;
    let shift = slot.controls().stack_shift.load(Relaxed);
    let (mut asked, mut low) = (0, null_mut());
    if shift == 0 || options.is_null() {
        return create();
    }
    pthread_attr_getstack(options, &mut low, &mut asked);
    let brings_its_stack = (low as usize).wrapping_add(asked) != 0;
    let is_default = asked == 0 || asked as u64 == slot.controls().default_stack.load(Relaxed);
    if shift < 0 && (brings_its_stack || (!is_default && asked >> -shift < LEAST)) {
        slot.controls().has_spare_stack.store(1, Relaxed);
    }
    if brings_its_stack || is_default {
        make_room(slot, slot.added_stack.load(Relaxed));
        return create();
    }
    let size = match shift {
        1.. => asked.saturating_mul(1 << shift).min(MOST).max(asked),
        _ => (asked >> -shift).max(LEAST).min(asked),
    };
    make_room(slot, size.saturating_sub(asked) as u64);
    pthread_attr_setstacksize(options, size);
    let outcome = create();
    pthread_attr_setstacksize(options, asked);
    outcome
}

/// Raises the memory limit for one more thread, because the `added` part of its stack counts
/// against that limit whether or not it is used.
fn make_room(slot: &Slot, added: u64) {
    static MOST_ADDED: AtomicU64 = AtomicU64::new(0);
    static MOST_AT_ONCE: AtomicU64 = AtomicU64::new(0);
    let memory = slot.memory_limit.load(Relaxed);
    if memory > 0 && added > 0 {
        let threads = crate::linux::procfs::Status::read().threads;
        let most = MOST_AT_ONCE.fetch_max(threads, Relaxed).max(threads);
        let added = MOST_ADDED.fetch_max(added, Relaxed).max(added);
        crate::unix::limit_memory(memory.saturating_add(most * added));
    }
}
