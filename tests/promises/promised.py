"""Observes a build, both to write a release's promises and to check a later build against them."""

import importlib
import inspect
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import FunctionType, MethodType

from driver import PATIENCE, PROGRAM, kenyon, summarize

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = PROGRAM.with_name("libkenyon.so.0")
CC = shlex.split(os.environ.get("CC", "cc"))
HEARTBEAT = [b'{"answers":[]}']
ANY = "ANY"  # in place of a value that is not promised, although its key is


def cut_to(promised, given):
    """What is given, less the keys that it has gained. Errors and warnings may be reworded."""
    if isinstance(promised, dict) and isinstance(given, dict):
        return {
            key: value if key in ("error", "warning") else cut_to(value, given[key])
            for key, value in promised.items()
            if key in given
        }
    if isinstance(promised, list) and isinstance(given, list) and len(promised) == len(given):
        return list(map(cut_to, promised, given))
    return ANY if promised == ANY else given


# Interfaces


def exports():
    listing = subprocess.check_output(["nm", "-P", "-D", "--defined-only", LIBRARY], text=True)
    return {line.split()[0] for line in listing.splitlines()}


def flags():
    def completions(*typed):
        return re.findall(r"^\S+", kenyon("help", "--complete", *typed).out, re.MULTILINE)

    return {name: completions(name, "--") for name in completions("help", "")}


def parameters(function):
    """As in a signature without annotations: the positional ones, "*", and the keywords."""
    positional, keywords = [], []
    for name, each in inspect.signature(function).parameters.items():
        if name not in ("self", "cls") and not name.startswith("_"):
            text = str(each.replace(annotation=each.empty))
            (positional if each.kind < each.KEYWORD_ONLY else keywords).append(text)
    return " ".join([*positional, "*", *keywords])


def python_interface():
    """Each public name, with a function's parameters or a class's public bases."""
    package = importlib.import_module("kenyon")
    public = {name: getattr(package, name) for name in package.__all__}
    public["sklearn.KenyonClassifier"] = importlib.import_module("kenyon.sklearn").KenyonClassifier
    functions, classes = {}, {}
    for name, value in public.items():
        if not inspect.isclass(value):
            functions[name] = parameters(value)
            continue
        ours = [base for base in value.__mro__ if base.__module__.startswith("kenyon")]
        members = {key for base in ours for key in (*vars(base), *inspect.get_annotations(base))}
        members = {key for key in members if not re.match(r"_|set_\w+_request", key)}
        bases = value.__mro__[1:-3] if issubclass(value, Exception) else ()
        classes[name] = " ".join([*sorted(members), *(f"({base.__name__})" for base in bases)])
        if name in ("Client", "Judge", "Source", "sklearn.KenyonClassifier"):
            functions[name] = parameters(value)
        for key in sorted(members):
            if isinstance(getattr(value, key, None), FunctionType | MethodType):
                functions[f"{name}.{key}"] = parameters(getattr(value, key))
    return {"functions": functions, "classes": classes}


# Programs


def built_and_run(source, *options, arguments=()):
    subprocess.run([*CC, "-std=c11", "-Werror", source, "-o", "program", *options], check=True)
    return subprocess.check_output(["./program", *arguments], text=True, timeout=PATIENCE)


def c_output(folder, arguments, *headers):
    linking = ("-I", ROOT, LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}")
    paths = [folder / name for name in arguments]
    return built_and_run(folder / "program.c", *headers, *linking, arguments=paths).splitlines()


def python_output(folder):
    paths = {"KENYON_LIBRARY": str(LIBRARY), "PYTHONPATH": str(ROOT / "python")}
    line = [sys.executable, folder / "program.py", folder]
    out = subprocess.check_output(line, env=os.environ | paths, text=True, timeout=PATIENCE)
    return out.splitlines()


# Stored files


def answers_of(model, *source):
    lines = kenyon("read", *source, "--model", model, "--format", "jsonl").out.splitlines()
    return " ".join(json.loads(line)["answer"] for line in lines)


def learned_hash(*arguments):
    Path("learned").unlink(missing_ok=True)
    return summarize("learn", *arguments, "--model", "learned")["model_hash"]


def model_facts(folder, name):
    model, source = folder / name, (folder / "digits.images", "--labels", folder / "digits.labels")
    if name == "detector.kenyon":  # it needs frames of 28x28
        source = ("pen", "--frames", 60)
    read = summarize("read", *source, "--model", model)
    info = dict(
        re.findall(r"^  (stored frames|\w+) +([^:\n]*)", kenyon("info", model).out, re.MULTILINE)
    )
    return {
        "answers": answers_of(model, *source),
        "hash": read["model_hash"],
        "hash_after_more": learned_hash(*source, "--from", model),
        "answered_early": read["answered_early"],
        **{key: info.get(key) for key in ("classes", "detector", "stored frames")},
    }


def recorded_answers(folder, name):
    """Its frames, as one of the folder's models reads them."""
    is_small = re.search(r"size +16x16", kenyon("info", folder / name).out)
    return answers_of(folder / ("local.kenyon" if is_small else "detector.kenyon"), folder / name)


def starting_from(folder, start):
    """`start` is a model in the folder, or a built-in one."""
    return "--from", start if start.startswith("bundled") else folder / start


def recovered_hash(folder, name, rig):
    """A server starts on a model that has its journal beside it."""
    shutil.copy(folder / name, name)
    shutil.copytree(folder / f"{name}.journal", f"{name}.journal")
    return rig.serve("--model", name).stop()["model_hash"]


def checkpoint_hashes(folder, name):
    """The model after a rollback to each of its checkpoints, by the checkpoint's time."""
    shutil.copy(folder / name, name)
    shutil.copytree(folder / f"{name}.checkpoints", f"{name}.checkpoints")
    hashes = {}
    # The last time is the file's own, which a checkout changes.
    for time in kenyon("checkpoints", "--model", name).out.split()[:-1]:
        kenyon("rollback", time, "--model", name)
        hashes[time] = summarize("read", folder / "digits.images", "--model", name)["model_hash"]
    return hashes


# In a transcript a part is a JSON object or a string of hex digits. RUN stands for the run.


def written(part, run):
    try:
        return dict(json.loads(part.replace(b"%016x" % run, b"RUN")))
    except ValueError:
        return part.hex().replace(run.to_bytes(8, "little").hex(), "RUN")


def spoken(part, run):
    if isinstance(part, dict):
        return json.dumps(part).replace("RUN", f"{run:016x}").encode()
    return bytes.fromhex(part.replace("RUN", run.to_bytes(8, "little").hex()))


def transcribe(client, run, parts):
    if parts:
        client.socket.send_multipart(parts)
    while (reply := client.socket.recv_multipart()) == HEARTBEAT:
        pass
    return {
        "request": [written(part, run) for part in parts],
        "reply": [written(part, run) for part in reply],
    }
