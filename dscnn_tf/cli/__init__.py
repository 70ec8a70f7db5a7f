"""The `dscnn` command: one module per subcommand."""
