//! Why a status request fails.

use tonic::Status;

pub(crate) enum QueryError {
    Invalid(String),
    Unavailable(String),
}

impl From<QueryError> for Status {
    fn from(error: QueryError) -> Self {
        match error {
            QueryError::Invalid(message) => Self::invalid_argument(message),
            QueryError::Unavailable(message) => Self::unavailable(message),
        }
    }
}
