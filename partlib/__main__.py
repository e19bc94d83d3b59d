"""`python -m partlib` is the `partlib` command."""

from partlib.cli import main

if __name__ == "__main__":
    main(prog_name="partlib")
