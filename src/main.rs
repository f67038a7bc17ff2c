//! The `lstm-forecast` program.

/// Reading a large file is bound by page faults under the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    lstm_forecast::run()
}
