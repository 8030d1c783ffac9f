//! A native exit in Rust. It stores phone numbers as a plus sign and digits, and refuses what is no number.

mod rowhook;

use rowhook::{Call, Exit, Failed, RawCall};
use std::ffi::c_void;

fn tidy(call: &Call) -> Result<(), Failed> {
    let phone = match call.get("phone")? {
        Some(phone) => phone,
        None => return Ok(()),
    };
    let packed: String = phone.chars().filter(|c| !" -./()".contains(*c)).collect();
    let digits = packed.strip_prefix('+').or_else(|| packed.strip_prefix("00")).unwrap_or("");
    if digits.is_empty() || !digits.bytes().all(|c| c.is_ascii_digit()) {
        return Err(call.fail("TEL0001", "the phone number is not international"));
    }
    let tidied = format!("+{digits}");
    if tidied != phone {
        call.set("phone", &tidied)?;
        call.count("tidied")?;
    }
    Ok(())
}

unsafe extern "C" fn before_write(_state: *mut c_void, call: *mut RawCall) -> i32 {
    rowhook::serve(call, tidy)
}

#[no_mangle]
pub extern "C" fn rowhook_exit() -> &'static Exit {
    &Exit { before_insert: Some(before_write), before_update: Some(before_write), ..rowhook::NO_POINTS }
}
