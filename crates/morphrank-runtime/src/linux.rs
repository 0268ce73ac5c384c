//! Gives the runtime its view of Linux: the C interface, and `/proc`.

pub use core::ffi::{c_char, c_int, c_long, c_ulong, c_void};

pub use crate::unix::*;

pub const O_RDONLY: c_int = 0;
pub const F_DUPFD_CLOEXEC: c_int = 1030;
pub const POLLIN: i16 = 1;
pub const WNOHANG: c_int = 1;
pub const SIGKILL: c_int = 9;
pub const PR_SET_CHILD_SUBREAPER: c_int = 36;
pub const ADDR_NO_RANDOMIZE: c_ulong = 0x40000;
pub const SYS_PIDFD_OPEN: c_long = 434;

#[repr(C)]
pub struct PollFd {
    pub fd: c_int,
    pub events: i16,
    pub returned: i16,
}

/// This is `struct rusage`. It starts with the user time and the system time, each in seconds and
/// microseconds.
pub type Usage = [c_long; 18];

extern "C" {
    pub fn read(fd: c_int, buffer: *mut c_void, count: usize) -> isize;
    pub fn write(fd: c_int, buffer: *const c_void, count: usize) -> isize;
    pub fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
    pub fn poll(fds: *mut PollFd, count: c_ulong, millis: c_int) -> c_int;
    pub fn unsetenv(name: *const c_char) -> c_int;
    pub fn fork() -> c_int;
    pub fn getpid() -> c_int;
    pub fn setpgid(pid: c_int, group: c_int) -> c_int;
    pub fn kill(pid: c_int, signal: c_int) -> c_int;
    pub fn wait4(pid: c_int, status: *mut c_int, options: c_int, usage: *mut Usage) -> c_int;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn personality(persona: c_ulong) -> c_int;
    pub fn syscall(number: c_long, ...) -> c_long;
}

#[cfg(feature = "linked")]
pub const MADV_HUGEPAGE: c_int = 14;

#[cfg(feature = "linked")]
extern "C" {
    pub fn madvise(at: usize, length: usize, advice: c_int) -> c_int;
    fn __errno_location() -> *mut c_int;
}

/// Does `work` in the middle of the program, which may be about to read `errno`.
#[cfg(feature = "linked")]
pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: `errno` is this thread's own.
    unsafe {
        let error = *__errno_location();
        let result = work();
        *__errno_location() = error;
        result
    }
}

/// Reads what `/proc` tells of this process.
#[cfg(feature = "linked")]
pub mod procfs {
    use core::ops::Range;

    use super::{close, open, read, O_RDONLY};

    /// Returns the whole file, if it fits in `buffer`. `path` must end in NUL.
    pub fn read_file<'a>(path: &[u8], buffer: &'a mut [u8]) -> Option<&'a [u8]> {
        let mut length = 0;
        // SAFETY: each read stays within `buffer`, and the descriptor is our own.
        unsafe {
            let file = open(path.as_ptr().cast(), O_RDONLY);
            let mut last = 1;
            while last > 0 {
                let rest = buffer.as_mut_ptr().add(length);
                last = read(file, rest.cast(), buffer.len() - length);
                length += last.max(0) as usize;
            }
            close(file);
            buffer
                .get(..length)
                .filter(|_| last == 0 && length < buffer.len())
        }
    }

    fn number(digits: &[u8], base: u32) -> Option<u64> {
        u64::from_str_radix(core::str::from_utf8(digits).ok()?, base).ok()
    }

    /// Holds sizes in bytes, which are zero if the system does not tell.
    #[cfg(target_env = "gnu")]
    pub struct Memory {
        pub mapped: usize,
        /// The process holds this much apart from files.
        pub own: usize,
    }

    #[cfg(target_env = "gnu")]
    impl Memory {
        pub fn read() -> Self {
            const SMALLEST_PAGE: usize = 4096;
            let mut line = [0; 256];
            let line = read_file(b"/proc/self/statm\0", &mut line).unwrap_or_default();
            let mut pages = line.split(|&it| it == b' ').filter_map(|it| number(it, 10));
            let [mapped, resident, of_files] =
                [(); 3].map(|()| pages.next().unwrap_or(0) as usize * SMALLEST_PAGE);
            Self {
                mapped,
                own: resident.saturating_sub(of_files),
            }
        }
    }

    /// Every field is zero if the system does not tell.
    #[derive(Default)]
    pub struct Status {
        pub threads: u64,
        pub main_sleeps: bool,
        /// Bit 0 is signal 1.
        handled_signals: u64,
    }

    impl Status {
        /// Tells whether the program has set a handler for any signal.
        pub fn handles_signals(&self) -> bool {
            // These are SIGBUS and SIGSEGV, which Rust handles, and the C library's own two signals.
            const USUAL_HANDLERS: u64 = 1 << 6 | 1 << 10 | 0b11 << 31;
            self.handled_signals & !USUAL_HANDLERS != 0
        }

        pub fn read() -> Self {
            Self::parse(read_file(b"/proc/self/stat\0", &mut [0; 2048])).unwrap_or_default()
        }

        fn parse(line: Option<&[u8]>) -> Option<Self> {
            // The program's name, in brackets, may itself hold any byte.
            let after_name = line?.rsplit(|&byte| byte == b')').next()?;
            let mut fields = after_name.split(|&byte| byte == b' ');
            Some(Self {
                main_sleeps: fields.nth(1)? == b"S",
                threads: number(fields.nth(16)?, 10)?,
                handled_signals: number(fields.nth(13)?, 10)?,
            })
        }
    }

    /// This is a line of `/proc/self/maps`.
    pub struct Mapping<'a> {
        pub range: Range<usize>,
        /// These are the permissions, such as `rw-p`.
        pub mode: &'a [u8],
        pub name: &'a [u8],
    }

    impl<'a> Mapping<'a> {
        pub fn parse(line: &'a [u8]) -> Option<Self> {
            let mut fields = line.split(|&it| it == b' ').filter(|it| !it.is_empty());
            let mut ends = fields.next()?.split(|&it| it == b'-');
            Some(Self {
                range: number(ends.next()?, 16)? as usize..number(ends.next()?, 16)? as usize,
                mode: fields.next()?,
                name: fields.nth(3).unwrap_or_default(),
            })
        }
    }
}
