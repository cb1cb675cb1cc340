from evomine.cli.app import run_process

run_process()
