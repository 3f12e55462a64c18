from sitewarden_cli.main import main

main()
