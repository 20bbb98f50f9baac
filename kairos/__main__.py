"""`python -m kairos`, the same as `kairos`."""

from kairos.cli.main import main

if __name__ == "__main__":
    main()
