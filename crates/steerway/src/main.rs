fn main() -> std::process::ExitCode {
    steerway::run()
}
