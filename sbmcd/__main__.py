from sbmcd.cli.app import main

main()
