"""The options that every benchmark takes."""

import argparse


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--full", action="store_true", help="larger inputs, and slow peers")
    options.add_argument("--seed", type=int, default=1, help="draws the points and their data")
    return options
