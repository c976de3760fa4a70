from hifrelay.cli.main import main

main()
