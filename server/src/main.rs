fn main() -> std::process::ExitCode {
    leak_arena::main()
}
