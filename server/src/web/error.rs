//! One error type chooses the status. What went wrong inside goes to the log, and never to the client.

use arena_app::data::Problem;
use arena_model::BadInput;
use arena_store::Refusal;
use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

const INTERNAL: &str = "Something went wrong in the server. Its log has the details.";

pub type Result<T> = std::result::Result<T, Error>;

pub enum Error {
    /// Where the fault is (`body` or `query`), and what it is.
    Invalid(&'static str, BadInput),
    Refused(StatusCode, String),
    /// With the time at which to try again.
    TooMany(u64),
    Internal(anyhow::Error),
}

/// The body of a 422.
#[derive(Serialize, ToSchema)]
pub struct Invalid {
    detail: Vec<Violation>,
}

#[derive(Serialize, ToSchema)]
struct Violation {
    loc: Vec<String>,
    msg: String,
    r#type: &'static str,
}

/// The body of any other error. Only a 500 has `error`.
#[derive(Serialize, ToSchema)]
pub struct Refused {
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'static str>,
    detail: String,
}

impl Error {
    pub fn not_found(message: &str) -> Self {
        Self::Refused(StatusCode::NOT_FOUND, message.into())
    }

    pub fn no_such_run() -> Self {
        Refusal::NO_SUCH_RUN.into()
    }
}

impl<E: Into<anyhow::Error>> From<E> for Error {
    fn from(error: E) -> Self {
        let error = match error.into().downcast::<BadInput>() {
            Ok(bad) => return Self::Invalid("body", bad),
            Err(error) => error,
        };
        match error.downcast::<Refusal>() {
            Ok(Refusal::Unknown(why)) => Self::Refused(StatusCode::UNAUTHORIZED, why.into()),
            Ok(Refusal::Forbidden(why)) => Self::Refused(StatusCode::FORBIDDEN, why.into()),
            Ok(Refusal::Missing(why)) => Self::not_found(why),
            Ok(Refusal::Conflict(why)) => Self::Refused(StatusCode::CONFLICT, why.into()),
            Ok(Refusal::TooMany(reset)) => Self::TooMany(reset),
            Err(error) => Self::Internal(error),
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let (status, message) = match error {
            Error::Invalid(_, bad) => (StatusCode::UNPROCESSABLE_ENTITY, bad.to_string()),
            Error::Refused(status, message) => (status, message),
            Error::TooMany(reset) => {
                (StatusCode::TOO_MANY_REQUESTS, format!("Too many attempts. Try again in {} s.", seconds_until(reset)))
            }
            Error::Internal(error) => {
                tracing::error!("{}", arena_report::printable(&format!("{error:#}")));
                (StatusCode::INTERNAL_SERVER_ERROR, INTERNAL.into())
            }
        };
        Self { status: status.as_u16(), message }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        if let Self::Invalid(place, BadInput { field, message }) = self {
            let loc = [place.into(), field].into_iter().filter(|part: &String| !part.is_empty()).collect();
            let body = Invalid { detail: vec![Violation { loc, msg: message, r#type: "value_error" }] };
            return (StatusCode::UNPROCESSABLE_ENTITY, Json(body)).into_response();
        }
        let error = matches!(self, Self::Internal(_)).then_some("internal_error");
        let reset = if let Self::TooMany(reset) = self {
            Some([("x-quota-reset", reset), ("retry-after", seconds_until(reset))])
        } else {
            None
        };
        let Problem { status, message } = self.into();
        (StatusCode::from_u16(status).unwrap_or_default(), reset, Json(Refused { error, detail: message }))
            .into_response()
    }
}

pub fn seconds_until(time: u64) -> u64 {
    time.saturating_sub(crate::web::throttle::now()).max(1)
}
