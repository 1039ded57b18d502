fn main() -> std::process::ExitCode {
    nital::cli::run(std::env::args_os().skip(1).collect(), None).into()
}
