fn main() -> std::process::ExitCode {
    kdenlive_mcp::run()
}
