//! The hook that runs before the program's `main`.

use crate::linux::{self, c_char, c_int};
use crate::Slot;

/// The priority puts it ahead of the program's own constructors, which then run in each cell.
#[used]
#[link_section = ".init_array.00200"]
static START: unsafe extern "C" fn(c_int, *mut *const c_char) = morphrank_start;

/// glibc hands constructors the argument list. Other C libraries do not, so there no server
/// starts, and the engine falls back to a process for each cell.
#[no_mangle]
unsafe extern "C" fn morphrank_start(count: c_int, arguments: *mut *const c_char) {
    let Some(slot) = Slot::attach() else { return };
    crate::switch::adopt(slot);
    if cfg!(target_env = "gnu") && !linux::getenv(b"MORPHRANK_SERVE\0".as_ptr().cast()).is_null() {
        crate::serve(slot);
        if count > 1 && slot.test_name.bytes().next().is_some() {
            *arguments.add(1) = core::ptr::addr_of!(slot.test_name).cast();
        }
    }
}
