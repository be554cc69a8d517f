use std::fs::File;
use std::io::Read;
use std::path::Path;

use arena_model::BadInput;

const SIZE_LIMIT_MIB: u64 = 64;

/// A user's file as text: UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: &Path) -> Result<String, BadInput> {
    let bad = |cause: &dyn std::fmt::Display| BadInput::new(path.to_string_lossy(), cause);
    let (limit, mut bytes) = (SIZE_LIMIT_MIB << 20, Vec::new());
    File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes)).map_err(|error| bad(&error))?;
    if bytes.len() as u64 > limit {
        return Err(bad(&format!("is larger than {SIZE_LIMIT_MIB} MiB")));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(bad(&"is not UTF-8 text; save it as UTF-8")),
    }
}
