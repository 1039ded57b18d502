fn main() -> std::process::ExitCode {
    nital::run(std::env::args_os()).into()
}
