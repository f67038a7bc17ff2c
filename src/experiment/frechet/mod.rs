//! Fréchet model averaging on users' files.

pub(crate) mod covariance;
pub(crate) mod fit;
pub(crate) mod realised;
