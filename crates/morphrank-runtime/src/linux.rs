//! The part of Linux's C interface that the runtime needs.

pub use core::ffi::{c_char, c_int, c_long, c_ulong, c_void};

pub const O_RDONLY: c_int = 0;
pub const O_RDWR: c_int = 2;
pub const F_DUPFD_CLOEXEC: c_int = 1030;
pub const PROT_READ_WRITE: c_int = 3;
pub const MAP_SHARED: c_int = 1;
pub const POLLIN: i16 = 1;
pub const WNOHANG: c_int = 1;
pub const SIGKILL: c_int = 9;
pub const ITIMER_PROF: c_int = 2;
pub const RLIMIT_FSIZE: c_int = 1;
pub const RLIMIT_DATA: c_int = 2;
pub const RLIMIT_STACK: c_int = 3;
pub const RLIMIT_CORE: c_int = 4;
pub const PR_SET_CHILD_SUBREAPER: c_int = 36;
pub const ADDR_NO_RANDOMIZE: c_ulong = 0x40000;
pub const SYS_PIDFD_OPEN: c_long = 434;

#[repr(C)]
pub struct PollFd {
    pub fd: c_int,
    pub events: i16,
    pub returned: i16,
}

/// `struct rusage`: user seconds and microseconds, system seconds and microseconds, and more.
pub type Usage = [c_long; 18];

extern "C" {
    pub fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn close(fd: c_int) -> c_int;
    pub fn read(fd: c_int, buffer: *mut c_void, count: usize) -> isize;
    pub fn pread(fd: c_int, buffer: *mut c_void, count: usize, offset: c_long) -> isize;
    pub fn write(fd: c_int, buffer: *const c_void, count: usize) -> isize;
    pub fn dup2(old: c_int, new: c_int) -> c_int;
    pub fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
    pub fn poll(fds: *mut PollFd, count: c_ulong, millis: c_int) -> c_int;
    pub fn mmap(
        at: *mut c_void,
        len: usize,
        prot: c_int,
        flags: c_int,
        fd: c_int,
        offset: c_long,
    ) -> *mut c_void;
    pub fn getenv(name: *const c_char) -> *const c_char;
    pub fn unsetenv(name: *const c_char) -> c_int;
    pub fn fork() -> c_int;
    pub fn setpgid(pid: c_int, group: c_int) -> c_int;
    pub fn kill(pid: c_int, signal: c_int) -> c_int;
    pub fn wait4(pid: c_int, status: *mut c_int, options: c_int, usage: *mut Usage) -> c_int;
    pub fn _exit(status: c_int) -> !;
    pub fn getrlimit(resource: c_int, limits: *mut [c_ulong; 2]) -> c_int;
    pub fn setrlimit(resource: c_int, limits: *const [c_ulong; 2]) -> c_int;
    pub fn setitimer(which: c_int, new: *const [c_long; 4], old: *mut c_void) -> c_int;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn personality(persona: c_ulong) -> c_int;
    pub fn syscall(number: c_long, ...) -> c_long;
}

/// Ends the process at once, and runs none of its code.
pub fn exit(status: c_int) -> ! {
    // SAFETY: it takes a plain number.
    unsafe { _exit(status) }
}
