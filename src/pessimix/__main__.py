from pessimix.cli import main

main()
