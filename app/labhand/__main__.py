from labhand.cli import main

main(prog_name="labhand")
