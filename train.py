"""The same as `polyhead train`. Try --help."""

import sys

from polyhead.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
