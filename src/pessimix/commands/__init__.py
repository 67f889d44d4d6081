"""The commands of the `pessimix` program. Each imports its heavy libraries only when it runs."""
