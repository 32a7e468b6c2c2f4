"""Describes a release's commands and Python package, for a later one to be held to."""

import inspect
import re
import subprocess


def commands(program, words=()):
    """By command, each flag's kind of value, and its choices if it has any."""
    text = subprocess.check_output([program, *words, "--help"], text=True)
    options, _, subcommands = re.split(r"^(subcommands:)|\Z", text, maxsplit=1, flags=re.I | re.M)
    flags = {}
    for flag, rest in re.findall(r"^ +(?:-\w, *)?(--[\w-]+) ?((?:\S+ ?)*)", options, re.M):
        choices = re.search(r"\{(.*?)\}", rest)
        flags[flag] = {
            "takes_a_value": bool(re.match(r"[A-Z]+\b", rest)),
            "choices": choices[1].split(",") if choices else [],
        }
    found = {" ".join(words): flags}
    for name in re.findall(r"^  ([a-z-]+) ", subcommands, re.M):
        found.update(commands(program, (*words, name)))
    return found


def parameters(function):
    return [
        [p.name, p.kind.name, p.default is not p.empty]
        for p in inspect.signature(function).parameters.values()
    ]


def signatures(package):
    """By public function and method, each parameter's name, kind, and whether it has a default."""
    found = {}
    for name in package.__all__:
        item = getattr(package, name)
        found[name] = parameters(item) if inspect.isfunction(item) else []
        for method, function in inspect.getmembers(item, inspect.isfunction):
            if method == "__init__" or not method.startswith("_"):
                found[f"{name}.{method}"] = parameters(function)
    return found
