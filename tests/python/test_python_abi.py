"""Holds the package's copy of the C interface to the headers, and checks how it is found."""

import ctypes
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from driver import PROGRAM
from kenyon import _abi
from python_rig import ROOT, python, script

STRUCTS = {
    name: kind
    for name, kind in vars(_abi).items()
    if name.startswith("kn_") and issubclass(kind, ctypes.Structure)
}

# A type's kind, as kind_of gives it. C++ can take a function's type apart, which C cannot.
PRELUDE = """
#include <kenyon/kenyon.h>
#include <cstdio>
#include <string>
#include <type_traits>
template <class T> std::string kind() {
    if constexpr (std::is_void_v<T>) return "void";
    else if constexpr (std::is_pointer_v<T>) return "pointer";
    else if constexpr (std::is_class_v<T>) return "struct" + std::to_string(sizeof(T));
    else if constexpr (std::is_enum_v<T>) return "i" + std::to_string(sizeof(T));
    else return (std::is_array_v<T> ? "array" : std::is_floating_point_v<T> ? "f"
                 : std::is_signed_v<T> ? "i" : "u") + std::to_string(sizeof(T));
}
template <class R, class... A> std::string signature(R (*)(A...)) {
    return (kind<R>() + ... + (" " + kind<A>()));
}
using std::to_string;
"""


def kind_of(kind):
    if kind is None:
        return "void"
    if issubclass(kind, ctypes.Array):
        return f"array{ctypes.sizeof(kind)}"
    if issubclass(kind, ctypes.Structure):
        return f"struct{ctypes.sizeof(kind)}"
    if getattr(kind, "_type_", None) not in list("bBhHiIlLqQfd"):
        return "pointer"
    return f"{np.dtype(kind).kind}{ctypes.sizeof(kind)}"


def claims():
    """Expressions in C++, and what the package takes them to be."""
    for name, value in vars(_abi).items():
        if name.startswith("KN_"):
            yield f"{'std::string' if isinstance(value, str) else 'to_string'}({name})", str(value)
    for name, struct in STRUCTS.items():
        yield f"to_string(sizeof({name}))", str(ctypes.sizeof(struct))
        for field, kind in struct._fields_:
            yield f"to_string(offsetof({name}, {field}))", str(getattr(struct, field).offset)
            yield f"kind<decltype({name}::{field})>()", kind_of(kind)
    for name, kinds in _abi.FUNCTIONS.items():
        yield f"signature(decltype(&{name}){{}})", " ".join(map(kind_of, kinds))
    hook = _abi.kn_notice_hook
    yield "signature(kn_notice_hook{})", " ".join(map(kind_of, (hook._restype_, *hook._argtypes_)))


def test_constants_structs_and_functions_are_those_of_the_headers():
    ours = dict(claims())
    lines = "".join(f"puts({expression}.c_str());\n" for expression in ours)
    Path("facts.cpp").write_text(f"{PRELUDE}int main() {{\n{lines}}}\n")
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    subprocess.run([*compiler, "-std=c++17", "-I", ROOT / "include", "facts.cpp"], check=True)
    theirs = subprocess.check_output(["./a.out"], text=True).splitlines()
    assert len(STRUCTS) > 10
    assert ours == dict(zip(ours, theirs, strict=True))


LOADED = "import kenyon; kenyon.__version__; print(open('/proc/self/maps').read())"


@pytest.fixture
def package(monkeypatch):
    """A copy of the package, and no KENYON_LIBRARY."""
    monkeypatch.delenv("KENYON_LIBRARY")
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()))
    return Path(shutil.copytree(ROOT / "python/kenyon", "site/kenyon")).resolve()


def test_the_library_is_the_one_named_then_the_packages_then_the_systems(
    package, library, monkeypatch
):
    for folder in (Path("system"), package / "lib", Path("named")):
        folder.mkdir()
        shutil.copy(library, folder)
    shutil.copy(library, ".")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path("system").resolve()))
    named = {**os.environ, "KENYON_LIBRARY": "named/libkenyon.so.0"}
    assert "/named/libkenyon" in script(LOADED, env=named).stdout
    assert "/kenyon/lib/libkenyon" in script(LOADED).stdout
    shutil.rmtree(package / "lib")
    assert "/system/libkenyon" in script(LOADED).stdout


@pytest.mark.parametrize(("name", "words"), [("none.so", "KENYON_LIBRARY"), (None, "is older")])
def test_a_missing_or_foreign_library_is_named(name, words, monkeypatch):
    monkeypatch.setenv("KENYON_LIBRARY", name or np.random.mtrand.__file__)
    assert words in script("import kenyon; kenyon.load()", status=1).stderr


def test_the_module_becomes_the_command_in_the_package(package):
    assert "comes with a wheel" in python("-m", "kenyon", status=1).stderr
    (package / "bin").mkdir()
    (package / "bin/kenyon").symlink_to(PROGRAM)
    assert "no-such" in python("-m", "kenyon", "no-such", status=2).stderr


def test_only_the_classifier_needs_scikit_learn():
    text = (
        "import sys; sys.modules['sklearn'] = None; import kenyon; print(1); import kenyon.sklearn"
    )
    done = script(text, status=1)
    assert done.stdout == "1\n" and "needs scikit-learn" in done.stderr
