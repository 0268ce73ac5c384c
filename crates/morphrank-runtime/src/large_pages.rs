//! Gives large pages to a cell whose memory runs away. An endless loop that allocates otherwise
//! spends half of its time on getting small pages one by one.

use core::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::linux::procfs::{self, Mapping, Memory, Status};
use crate::linux::{self, c_int, c_void};
use crate::Slot;

/// The memory is looked at each time that the cell has burnt this much more fuel, or sixteen times as
/// much if it has not grown.
const STEP: u64 = 1 << 16;
/// A proof of a hang can compare no more than this, so no proof is lost.
const LEAST_BYTES: usize = crate::endless::MOST_BYTES;
const LARGE_PAGE: usize = 2 << 20;
/// glibc gives a thread its memory in heaps of this size.
const HEAP_BYTES: usize = 64 << 20;
/// A heap's unused part counts against the memory limit, and must be a small share of it.
const LEAST_LIMIT: u64 = 16 * HEAP_BYTES as u64;
const M_TRIM_THRESHOLD: c_int = -1;
const M_MMAP_THRESHOLD: c_int = -3;

static NEXT_LOOK: AtomicU64 = AtomicU64::new(STEP);
static MOST_BYTES: AtomicUsize = AtomicUsize::new(0);
/// The mappings were this large together when they last got the advice.
static ADVISED_BYTES: AtomicUsize = AtomicUsize::new(0);

extern "C" {
    fn mallopt(setting: c_int, value: c_int) -> c_int;
    fn __libc_malloc(bytes: usize) -> *mut c_void;
    fn __libc_free(block: *mut c_void);
}

/// Looks at the memory if that is due, and returns the fuel at which it next will be.
#[inline(never)]
pub fn offer(slot: &Slot, used: u64) -> u64 {
    let usual = slot.controls().first_proof.load(Relaxed);
    let due = usual.max(NEXT_LOOK.load(Relaxed));
    if usual == 0 || (1..LEAST_LIMIT).contains(&slot.memory_limit.load(Relaxed)) {
        return u64::MAX;
    } else if used < due {
        return due;
    }
    let Memory { mapped, own } = linux::keeping_errno(Memory::read);
    let has_grown = own > MOST_BYTES.fetch_max(own, Relaxed);
    if has_grown && own > LEAST_BYTES && ADVISED_BYTES.swap(mapped, Relaxed) != mapped {
        linux::keeping_errno(advise);
    }
    NEXT_LOOK.store(used + if has_grown { STEP } else { 16 * STEP }, Relaxed);
    NEXT_LOOK.load(Relaxed)
}

#[inline(never)]
fn advise() {
    // A large heap for each of many threads would use up the memory limit.
    if Status::read().threads <= 2 {
        make_room();
    }
    let mut text = [0u8; 1 << 14];
    let text = procfs::read_file(b"/proc/self/maps\0", &mut text).unwrap_or_default();
    let mappings = text.split(|&it| it == b'\n').filter_map(Mapping::parse);
    let is_heap = |it: &Mapping<'_>| it.mode == b"rw-p" && matches!(it.name, b"" | b"[heap]");
    for Mapping { range, .. } in mappings.filter(is_heap) {
        if range.len() > LARGE_PAGE {
            // SAFETY: the advice changes no memory's contents.
            unsafe { linux::madvise(range.start, range.len(), linux::MADV_HUGEPAGE) };
        }
    }
}

/// A heap that grows in small steps never has room for a large page, but one that has been large stays so.
fn make_room() {
    // SAFETY: the settings change no memory's contents, and each block is freed once. These names
    // avoid a `malloc` that the program defines, which would burn fuel.
    unsafe {
        mallopt(M_TRIM_THRESHOLD, 2 * HEAP_BYTES as c_int);
        mallopt(M_MMAP_THRESHOLD, HEAP_BYTES as c_int / 2);
        let blocks = [(); 7].map(|()| __libc_malloc(HEAP_BYTES / 8));
        blocks.into_iter().for_each(|it| __libc_free(it));
    }
}
