from judge.cli.app import main

main()
