//! The access token that is kept in the state folder.

use std::io::{self, ErrorKind};
use std::path::Path;

use uuid::Uuid;

use super::publish::{private_folder, private_mode, publish};

const FILE: &str = "token";

/// Reads the token, making it first if there is none.
pub fn load_token(state_folder: &Path) -> io::Result<String> {
    let folder = private_folder(state_folder)?;
    if !folder.exists(FILE) {
        let token = format!("{}{}\n", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        match publish(&folder, FILE, token.as_bytes(), private_mode().as_ref()) {
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => return Err(cause),
            // Another process may have been first; then its token is the token.
            _ => {}
        }
    }
    Ok(folder.read_to_string(FILE)?.trim().to_owned())
}
