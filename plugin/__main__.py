from kgpop.cli import main

main(prog_name="kgpop")
