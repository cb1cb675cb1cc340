from evomine.cli.app import main

main()
