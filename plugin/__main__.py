from kgpop.cli import run

run()
