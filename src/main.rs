//! The `sparkfield` program.

fn main() -> std::process::ExitCode {
    sparkfield::main()
}
