//! The memory that the engine shares with one worker's processes.

use core::sync::atomic::{AtomicU32, AtomicU64, AtomicU8, Ordering::Relaxed};

use crate::linux::{self, c_int};

/// Names the file that holds the slot.
pub const SLOT_VARIABLE: &str = "MORPHRANK_SLOT";
/// Set for a test binary that is to become a fork server.
pub const SERVE_VARIABLE: &str = "MORPHRANK_SERVE";
/// Where a process with a cleared environment still finds the slot.
pub(crate) const INHERITED_FD: c_int = 249;
pub const MAGIC: u64 = u64::from_ne_bytes(*b"morphrnk");
pub const MAX_SITES: usize = 1 << 24;
pub const NO_SITE: u32 = u32::MAX;

/// The engine writes a request and sends the server a byte. The server runs one cell, writes the
/// results and sends a byte back. That exchange orders the accesses, so all of them are relaxed.
#[repr(C)]
pub struct Slot {
    pub magic: AtomicU64,

    // The request. A limit of 0 is no limit.
    pub site: AtomicU32,
    pub arm: AtomicU32,
    /// Reach is recorded for the sites below this.
    pub site_count: AtomicU32,
    pub fixes_entropy: AtomicU32,
    pub fuel_limit: AtomicU64,
    pub cpu_micros_limit: AtomicU64,
    pub wall_millis_limit: AtomicU64,
    pub memory_limit: AtomicU64,
    pub stack_limit: AtomicU64,

    // The results.
    pub fuel: AtomicU64,
    pub entropy: AtomicU64,
    pub cpu_micros: AtomicU64,
    /// Of a declared relation, the case that is running.
    pub case: AtomicU32,
    pub wait_status: AtomicU32,
    pub out_of_fuel: AtomicU32,
    pub out_of_time: AtomicU32,
    /// The cell used a fixed port, or wrote outside the scratch folder.
    pub used_shared_resource: AtomicU32,

    /// Takes the place of the test binary's first argument.
    pub test_name: Text<4096>,
    pub scratch_folder: Text<4096>,
    /// Not zero for each site that was reached.
    pub reach: [AtomicU8; MAX_SITES],
}

/// A C string in shared memory.
#[repr(C)]
pub struct Text<const SIZE: usize>([AtomicU8; SIZE]);

impl<const SIZE: usize> Text<SIZE> {
    /// False if `text` does not fit.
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

impl Slot {
    /// Maps the file `fd` for the life of the process, if it is a slot: it starts with [`MAGIC`]
    /// and is as long as one.
    pub fn map(fd: c_int) -> Option<&'static Self> {
        let size = core::mem::size_of::<Self>();
        let (mut magic, mut last) = (0u64, 0u8);
        // SAFETY: each read fills a local of the size given. The file is then known to cover the
        // mapping, which is never unmapped, and any bytes are valid for atomics.
        unsafe {
            linux::pread(fd, core::ptr::addr_of_mut!(magic).cast(), 8, 0);
            let end = (size - 1) as linux::c_long;
            if magic != MAGIC || linux::pread(fd, core::ptr::addr_of_mut!(last).cast(), 1, end) != 1
            {
                return None;
            }
            let at = linux::mmap(
                core::ptr::null_mut(),
                size,
                linux::PROT_READ_WRITE,
                linux::MAP_SHARED,
                fd,
                0,
            );
            (at as isize != -1).then(|| &*at.cast::<Self>())
        }
    }

    /// The slot of the worker that this process belongs to, which its children then inherit.
    pub fn attach() -> Option<&'static Self> {
        // SAFETY: the name is a C string, and `getenv` gives one or null.
        let opened = unsafe {
            let path = linux::getenv(b"MORPHRANK_SLOT\0".as_ptr().cast());
            if path.is_null() {
                -1
            } else {
                linux::open(path, linux::O_RDWR)
            }
        };
        if opened >= 0 && opened != INHERITED_FD {
            // SAFETY: nothing else owns `opened`, and the program has opened no file yet.
            unsafe {
                linux::dup2(opened, INHERITED_FD);
                linux::close(opened);
            }
        }
        Self::map(INHERITED_FD)
    }
}
