//! Errors as HTTP.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::error::{Code, Error, error};

fn status(code: Code) -> StatusCode {
    use Code::*;
    match code {
        InvalidArgument | InvalidExtension | InvalidRanges | RelativeMedia => StatusCode::BAD_REQUEST,
        Unauthorized => StatusCode::UNAUTHORIZED,
        ForbiddenHost | ForbiddenPath => StatusCode::FORBIDDEN,
        NotFound | UnknownSession | UnknownTarget | UnknownSource => StatusCode::NOT_FOUND,
        AlreadyExists | RevisionConflict | OverwriteOriginal | ExternalChange | DuplicateMedia | LockedTrack
        | LinkedClips | Overlap => StatusCode::CONFLICT,
        InputLimit | XmlLimit => StatusCode::PAYLOAD_TOO_LARGE,
        InvalidEncoding | UnsafeXml | InvalidXml | DuplicateId | BrokenReference | InvalidProject
        | UnsupportedVersion | EmptyTrack | InvalidSplit | InvalidAudio | InvalidSourceRange | InvalidMedia
        | UnsupportedEdit | ProgramFailed => StatusCode::UNPROCESSABLE_ENTITY,
        MissingProgram => StatusCode::FAILED_DEPENDENCY,
        SessionLimit | Busy => StatusCode::TOO_MANY_REQUESTS,
        Storage => StatusCode::INSUFFICIENT_STORAGE,
        Internal => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let code = self.code;
        let mut response = (status(code), Json(self)).into_response();
        if code == Code::Unauthorized {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

pub async fn wrong_method() -> Response {
    let error = error!(InvalidArgument, "this route does not take that method; /openapi.json lists what it takes");
    (StatusCode::METHOD_NOT_ALLOWED, error).into_response()
}
