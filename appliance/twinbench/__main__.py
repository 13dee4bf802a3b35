from twinbench.cli.main import main

main()
