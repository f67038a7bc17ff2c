//! The `lstm-forecast` program.

fn main() -> std::process::ExitCode {
    lstm_forecast::run()
}
