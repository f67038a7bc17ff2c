//! Tests through the real binary.

mod bad_input;
mod calendars;
mod cleaning;
mod dates;
mod experiments;
mod faults;
mod frechet;
mod hand_off;
mod intervals;
mod jobs;
mod kinds;
mod layouts;
mod library;
mod one_command;
mod panels;
mod planning;
mod reading;
mod reference;
mod running_totals;
mod safety;
mod sandbox;
mod score;
mod totals;
mod tracking;
mod trading;
mod verdicts;
