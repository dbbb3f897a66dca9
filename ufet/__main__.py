from ufet.cli import main

main()
