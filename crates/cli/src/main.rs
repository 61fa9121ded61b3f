fn main() -> std::process::ExitCode {
    epistream::main(std::env::args_os()).into()
}
