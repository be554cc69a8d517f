//! Extractors whose every rejection is a JSON 422 that names the field.

use arena_model::BadInput;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::web::error::{Error, Result};
use crate::web::limits::too_large;
use crate::web::limits::{BODY_LIMIT, UPLOAD_LIMIT};

/// A JSON object, under any content type. An empty body is `{}`, and a null field is an absent one.
pub struct Body<T>(pub T);

pub struct Parameters<T>(pub T);

/// The ids in a path. One that cannot be read names nothing.
pub struct Ids<T = String>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Ids<T> {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, state: &S) -> Result<Self> {
        Path::from_request_parts(request, state)
            .await
            .map(|Path(ids)| Self(ids))
            .map_err(|_| Error::not_found("There is nothing with this id."))
    }
}

/// A body that may be large. It is JSON under any content type, and is read straight into `T`.
pub struct Upload<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Upload<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let bytes =
            axum::body::to_bytes(request.into_body(), UPLOAD_LIMIT).await.map_err(|_| too_large(UPLOAD_LIMIT))?;
        let text = crate::config::files::decode("", bytes.into())?;
        Ok(Self(serde_json::from_str(&text).map_err(unquoted)?))
    }
}

/// A message of serde's may quote a value, and that of an upload may be sensitive.
pub fn unquoted(error: impl std::fmt::Display) -> BadInput {
    BadInput::new("", error.to_string().split('"').step_by(2).collect::<String>())
}

fn invalid<E: std::fmt::Display>(place: &'static str, error: serde_path_to_error::Error<E>) -> Error {
    let (path, message) = (error.path().to_string(), error.inner().to_string());
    let missing = message.strip_prefix("missing field `").map(|rest| rest.trim_end_matches('`').to_owned());
    Error::Invalid(place, BadInput::new(missing.unwrap_or_else(|| path.trim_matches(['.', '?']).into()), message))
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let bytes = Bytes::from_request(request, state).await.map_err(|_| too_large(BODY_LIMIT))?;
        let text = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        let mut parser = serde_json::Deserializer::from_slice(if text.is_empty() { b"{}" } else { text });
        let fields: Option<Map<String, Value>> =
            serde_path_to_error::deserialize(&mut parser).map_err(|error| invalid("body", error))?;
        parser.end().map_err(|error| BadInput::new("", error))?;
        let present = fields.into_iter().flatten().filter(|(_, value)| !value.is_null()).collect();
        serde_path_to_error::deserialize(Value::Object(present)).map(Self).map_err(|error| invalid("body", error))
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Parameters<T> {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self> {
        let pairs = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
        serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs))
            .map(Self)
            .map_err(|error| invalid("query", error))
    }
}
