"""`python -m whyfun`, for machines on which the `whyfun` script is not on the path."""

from whyfun.cli import main

if __name__ == "__main__":
    main()
