//! Tests through the real binary.

mod bad_input;
mod experiments;
mod faults;
mod frechet;
mod intervals;
mod jobs;
mod panels;
mod reading;
mod reference;
mod sandbox;
mod score;
