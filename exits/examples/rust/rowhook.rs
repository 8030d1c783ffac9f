//! The part of rowhook's `abi.h` that a row exit needs, at revision 3, and a safe face for it.
//! The runtime's structs only grow at their ends, so those here stop at the last member that is used.

use std::ffi::{c_void, CString};
use std::os::raw::c_char;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::{mem, ptr, slice, str};

const NULL: u32 = 1;
const TEXT: u32 = 4;
const RESULT_OK: i32 = 0;
const RESULT_FAIL: i32 = 3;

type Unused = *const c_void;

#[repr(C)]
struct RawValue {
    kind: u32,
    length: u32,
    data: *const u8,
}

#[repr(C)]
struct Host {
    size: u32,
    setup_functions: [Unused; 4],
    fail: unsafe extern "C" fn(*mut RawCall, *const c_char, *const c_char),
    failure: Unused,
    find: unsafe extern "C" fn(Unused, *const u8, usize, Unused) -> i32,
    read: unsafe extern "C" fn(Unused, u32, u32, *mut RawValue, Unused) -> i32,
    set: unsafe extern "C" fn(Unused, u32, *const RawValue) -> i32,
    other_functions: [Unused; 9],
    count: unsafe extern "C" fn(*mut RawCall, *const c_char, i64) -> i32,
}

#[repr(C)]
pub struct RawCall {
    size: u32,
    point: i32,
    host: *const Host,
    setup: Unused,
    before: Unused,
    after: Unused,
    final_image: Unused,
}

pub type Point = Option<unsafe extern "C" fn(*mut c_void, *mut RawCall) -> i32>;

/// What `rowhook_exit` returns.
#[repr(C)]
pub struct Exit {
    pub abi_version: u32,
    pub abi_revision: u32,
    pub size: u32,
    pub create: Option<unsafe extern "C" fn(*mut c_void) -> *mut c_void>,
    pub destroy: Option<unsafe extern "C" fn(*mut c_void)>,
    pub before_clear: Point,
    pub after_clear: Point,
    pub before_insert: Point,
    pub after_insert: Point,
    pub before_update: Point,
    pub after_update: Point,
    pub before_delete: Point,
    pub after_delete: Point,
}

pub const NO_POINTS: Exit = Exit {
    abi_version: 1,
    abi_revision: 3,
    size: mem::size_of::<Exit>() as u32,
    create: None,
    destroy: None,
    before_clear: None,
    after_clear: None,
    before_insert: None,
    after_insert: None,
    before_update: None,
    after_update: None,
    before_delete: None,
    after_delete: None,
};

/// The change has failed, and the runtime knows why.
pub struct Failed(());

/// One change at one point. Text that it hands out cannot outlive it.
pub struct Call(*mut RawCall);

fn checked(result: i32) -> Result<u32, Failed> {
    u32::try_from(result).map_err(|_| Failed(()))
}

fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

impl Call {
    fn host(&self) -> &Host {
        unsafe { &*(*self.0).host }
    }

    fn final_column(&self, name: &str) -> Result<(Unused, u32), Failed> {
        let image = unsafe { (*self.0).final_image };
        Ok((image, checked(unsafe { (self.host().find)(image, name.as_ptr(), name.len(), ptr::null()) })?))
    }

    /// A column of the final image as text, or `None` for NULL.
    pub fn get(&self, name: &str) -> Result<Option<&str>, Failed> {
        let (image, column) = self.final_column(name)?;
        let mut value = RawValue { kind: NULL, length: 0, data: ptr::null() };
        checked(unsafe { (self.host().read)(image, column, TEXT, &mut value, ptr::null()) })?;
        if value.kind == NULL {
            return Ok(None);
        }
        let bytes = unsafe { slice::from_raw_parts(value.data, value.length as usize) };
        str::from_utf8(bytes).map(Some).map_err(|_| self.fail("RHDATA", "the column does not hold text"))
    }

    /// Sets a column of the final image from text, which the runtime converts to the column's type.
    pub fn set(&self, name: &str, text: &str) -> Result<(), Failed> {
        let (image, column) = self.final_column(name)?;
        let length = u32::try_from(text.len()).map_err(|_| self.fail("RHDATA", "the text is too long"))?;
        checked(unsafe { (self.host().set)(image, column, &RawValue { kind: TEXT, length, data: text.as_ptr() }) })
            .map(drop)
    }

    pub fn count(&self, counter: &str) -> Result<(), Failed> {
        checked(unsafe { (self.host().count)(self.0, c_text(counter).as_ptr(), 1) }).map(drop)
    }

    pub fn fail(&self, message_id: &str, message: &str) -> Failed {
        unsafe { (self.host().fail)(self.0, c_text(message_id).as_ptr(), c_text(message).as_ptr()) };
        Failed(())
    }
}

/// Runs the body of a point. A panic must not cross into the runtime, so it fails the change.
///
/// # Safety
/// `raw` must be the call that the runtime has handed to the point.
pub unsafe fn serve(raw: *mut RawCall, body: impl FnOnce(&Call) -> Result<(), Failed>) -> i32 {
    let call = Call(raw);
    let result = catch_unwind(AssertUnwindSafe(|| body(&call)));
    match result.unwrap_or_else(|_| Err(call.fail("RHTHROW", "the exit panicked"))) {
        Ok(()) => RESULT_OK,
        Err(_) => RESULT_FAIL,
    }
}
