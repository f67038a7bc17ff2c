//! `report.html`: one file that makes no outside request.

mod browser;
mod evaluation;
mod frame;
mod outlook;

pub(super) use evaluation::evaluation_page;
pub(super) use outlook::outlook_page;
