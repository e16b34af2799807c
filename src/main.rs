fn main() -> std::process::ExitCode {
    searxng_bootstrap::run()
}
