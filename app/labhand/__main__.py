from labhand.cli import main

main()
