"""The same as `polyhead evaluate`. Try --help."""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

if __name__ == "__main__":
    from polyhead.cli import main

    main(["evaluate", *sys.argv[1:]])
elif __name__ == "evaluate":
    # With this folder on the path, `import evaluate` lands here. Hand over to the package that was meant.
    elsewhere = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent]
    spec = PathFinder.find_spec(__name__, elsewhere)
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError("No module named 'evaluate'", name=__name__)
    sys.modules[__name__] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[__name__])
