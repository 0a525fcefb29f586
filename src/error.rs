//! The one error type: a stable code, a message for people, and details for programs.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in terms that a client can act on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    InvalidArgument,
    Unauthorized,
    ForbiddenHost,
    ForbiddenPath,
    NotFound,
    AlreadyExists,
    InvalidExtension,
    InputLimit,
    InvalidEncoding,
    UnsafeXml,
    InvalidXml,
    XmlLimit,
    DuplicateId,
    BrokenReference,
    InvalidProject,
    UnsupportedVersion,
    SessionLimit,
    UnknownSession,
    RevisionConflict,
    UnknownTarget,
    UnknownSource,
    LockedTrack,
    LinkedClips,
    InvalidRanges,
    EmptyTrack,
    InvalidSplit,
    InvalidAudio,
    InvalidSourceRange,
    Overlap,
    DuplicateMedia,
    OverwriteOriginal,
    RelativeMedia,
    ExternalChange,
    InvalidMedia,
    UnsupportedEdit,
    MissingProgram,
    ProgramFailed,
    Busy,
    Storage,
    Internal,
}

/// Why a call failed. A call that fails changes nothing.
#[derive(Debug, Clone, Serialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    /// Names the field, clip or file, and what to do instead.
    pub message: String,
    #[serde(flatten)]
    pub details: Box<Map<String, Value>>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), details: Box::default() }
    }

    pub fn with(mut self, detail: &str, value: impl Serialize) -> Self {
        self.details.insert(detail.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// Says where the error arose, ahead of its message.
    pub fn within(mut self, place: impl Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    /// Says what to do, after its message.
    pub fn with_advice(mut self, advice: impl Display) -> Self {
        self.message = format!("{}; {advice}", self.message);
        self
    }
}

macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::Code::$code, format!($($message)+))
    };
}

macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error::error!($($error)+)) };
}

macro_rules! ensure {
    ($holds:expr, $($error:tt)+) => {
        match $holds {
            true => {}
            false => $crate::error::bail!($($error)+),
        }
    };
}

pub(crate) use {bail, ensure, error};
