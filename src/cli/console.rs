//! Results to stdout; progress, warnings and errors to stderr.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Error, Result};
use indexmap::IndexSet;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::experiment::{Failure, Folder};
use crate::observer::{Observer, Progress, Silent};
use crate::report;
use crate::words::list;

pub(super) struct Console {
    quiet: bool,
    json: bool,
    bars: MultiProgress,
    failed: AtomicBool,
}

impl Console {
    pub(super) fn new(quiet: bool, json: bool) -> Self {
        Self {
            quiet,
            json,
            bars: MultiProgress::new(),
            failed: AtomicBool::new(false),
        }
    }

    /// A reader that has gone, as `head` does, is no failure.
    pub(super) fn print(&self, text: &str) -> Result<()> {
        let mut stdout = std::io::stdout().lock();
        match stdout
            .write_all(text.as_bytes())
            .and_then(|()| stdout.flush())
        {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(error).context("cannot write the result")
            }
            _ => Ok(()),
        }
    }

    /// Prints a command's result, as JSON or as `text`.
    pub(super) fn result(
        &self,
        value: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> Result<()> {
        self.print(&if self.json {
            report::json(value)?
        } else {
            text()
        })
    }

    /// A line that belongs with the result, and so must stay out of a JSON document.
    pub(super) fn preface(&self, text: &str) -> Result<()> {
        if !self.json {
            return self.print(&format!("{text}\n"));
        }
        self.note(text);
        Ok(())
    }

    pub(super) fn save(
        &self,
        folder: &Folder,
        files: &[report::File],
        outdated: &[&str],
    ) -> Result<()> {
        folder.write(files, outdated)?;
        let names: IndexSet<&str> = files
            .iter()
            .flat_map(|file| file.name.split_inclusive('/').next())
            .collect();
        self.note(&format!(
            "Wrote {} to {}",
            list(names, 10),
            folder.path().display()
        ));
        Ok(())
    }

    /// Reports an error, and makes the exit status say so.
    pub(super) fn fail(&self, error: &Error) {
        self.failed.store(true, Ordering::Relaxed);
        self.tell(&format!("error: {error:#}"));
    }

    pub(super) fn fail_all(&self, failures: &[Failure]) {
        for failure in failures {
            self.fail(&failure.to_error());
        }
    }

    pub(super) fn status(&self) -> ExitCode {
        ExitCode::from(u8::from(self.failed.load(Ordering::Relaxed)))
    }

    fn tell(&self, text: &str) {
        // Where stderr is closed there is nobody left to tell.
        let _ = self.bars.suspend(|| writeln!(std::io::stderr(), "{text}"));
    }
}

impl Observer for Console {
    fn note(&self, text: &str) {
        if !self.quiet {
            self.tell(text);
        }
    }

    fn warn(&self, text: &str) {
        self.tell(&format!("warning: {text}"));
    }

    fn begin(&self, task: &str, total: usize) -> Box<dyn Progress> {
        match ProgressStyle::with_template(
            "{prefix:<16} {bar:30} {pos:>5}/{len:<5} {msg:<14} {eta} left",
        ) {
            Ok(style) if !self.quiet && !self.bars.is_hidden() => {
                let bar = ProgressBar::new(total as u64)
                    .with_style(style)
                    .with_prefix(task.to_owned());
                Box::new(self.bars.add(bar.with_finish(ProgressFinish::AndClear)))
            }
            _ => Box::new(Silent),
        }
    }
}

impl Progress for ProgressBar {
    fn advance(&self, steps: usize, loss: Option<f32>) {
        if let Some(loss) = loss {
            self.set_message(format!("loss {loss:.3e}"));
        }
        self.inc(steps as u64);
    }
}
