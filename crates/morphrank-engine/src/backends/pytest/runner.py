"""Runs pytest for morphrank: it collects the tests once, and forks a process for each cell.

The engine starts it in a copy of the program, as `runner.py JOB REQUEST [--serve]`. `job.rs` beside it
defines those two files. It needs Python 3.9, and nothing but pytest besides.
"""

from __future__ import annotations

import ast
import builtins
import dis
import gc
import importlib
import io
import json
import linecache
import marshal
import mmap
import os
import random
import select
import signal
import socket
import stat
import struct
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial, wraps
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import chain, repeat
from operator import length_hint
from os import _exit
from pathlib import Path
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType, ModuleType
from typing import Any, NoReturn

Json = dict[str, Any]
Replacements = list[tuple[FunctionType, CodeType]]

PASSED, SKIPPED, VIOLATION, PANIC, MEMORY, GONE, BROKEN, REJECTED, RETIRED = range(1, 10)
PR_SET_CHILD_SUBREAPER = 36
# A loop turn or a call takes about as long as this many do in a debug build of Rust.
FUEL_PER_TURN = 40
FUEL_PER_TEST = 4000
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
CODE_HOLDERS: dict[type, str] = {
    FunctionType: "__code__",
    GeneratorType: "gi_code",
    CoroutineType: "cr_code",
    AsyncGeneratorType: "ag_code",
}
SPAWNING_EVENTS = {"subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.system"}
# The fork handlers of these modules matter only where there are other threads.
MENDING_THREADS = {"threading", "logging", "concurrent.futures.thread"}
# These exceptions hold the one that matters in this attribute, at this index.
WRAPPERS = {
    "ExceptionGroup": ("exceptions", 0),
    "BaseExceptionGroup": ("exceptions", 0),
    "MultipleDoctestFailures": ("failures", 0),
    "UnexpectedException": ("exc_info", 1),
}


class Slot:
    """Reads and writes the memory that the engine shares with this worker."""

    def __init__(self, job: Json) -> None:
        with open(os.environ["MORPHRANK_SLOT"], "r+b") as file:
            self.memory = memoryview(mmap.mmap(file.fileno(), 0))
        self.fields = {name: (struct.Struct(form), at) for name, (form, at) in job["fields"].items()}
        self.reach, self.text = (self.memory[at : at + size] for at, size in (job["reach"], job["text"]))

    def __getitem__(self, name: str) -> int:
        form, at = self.fields[name]
        return int(form.unpack_from(self.memory, at)[0])

    def __setitem__(self, name: str, value: int) -> None:
        form, at = self.fields[name]
        form.pack_into(self.memory, at, value)

    def column(self) -> str:
        return bytes(self.text).partition(b"\0")[0].decode()

    def mark(self, sites: Iterable[int]) -> None:
        for site in sites:
            self.reach[site] = 1

    def report(self, ending: int, text: str = "") -> None:
        encoded = text.replace("\0", "").encode(errors="replace")[: len(self.text) - 1] + b"\0"
        self.text[: len(encoded)] = encoded
        self["ending"] = ending

    def end(self, ending: int, text: str = "") -> NoReturn:
        self.report(ending, text)
        _exit(0)


class Fuel:
    """Counts loop turns and calls. A tick runs no Python code until its portion is used up."""

    def __init__(self, slot: Slot, limit: int, step: int) -> None:
        self.slot, self.limit, self.step = slot, limit // FUEL_PER_TURN or 1 << 60, step // FUEL_PER_TURN or 1 << 30
        self.given, self.portion = 0, repeat(None, 0)
        vars(builtins)["__morphrank_tick__"] = partial(next, chain.from_iterable(iter(self.refill, None)), None)
        self.start_clock()

    def start_clock(self) -> None:
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_PROF, self.slot["cpu_micros_limit"] / 1e6)

    def used(self) -> int:
        return (self.given - length_hint(self.portion)) * FUEL_PER_TURN

    def refill(self) -> Iterator[None]:
        if self.given >= self.limit:
            self.slot["out_of_fuel"] = 1
            _exit(1)
        if self.given:
            self.slot["restarts"] += 1
            self.start_clock()
        count = min(self.step, self.limit - self.given)
        self.given, self.portion = self.given + count, repeat(None, count)
        return self.portion


def listing(folders: Iterable[str]) -> dict[str, tuple[int, int] | None]:
    """Gives each path in the folders, and for a file its size and time."""
    found: dict[str, tuple[int, int] | None] = {}
    for parent, _, names in chain.from_iterable(map(os.walk, folders)):
        files = {(path := os.path.join(parent, it)): os.lstat(path) for it in names}
        found.update({parent: None, **{path: (it.st_size, it.st_mtime_ns) for path, it in files.items()}})
    return found


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def statement(text: str, beside: ast.stmt) -> ast.stmt:
    made = ast.parse(text).body[0]
    for node in ast.walk(made):
        ast.copy_location(node, beside)
    return made


def probe(site: int | None, beside: ast.stmt) -> ast.stmt:
    """Makes a statement that marks the site as reached, or without one burns fuel."""
    place: Json = {it: getattr(beside, it) for it in ("lineno", "col_offset", "end_lineno", "end_col_offset")}
    name = ast.Name("__morphrank_tick__" if site is None else "__morphrank_reach__", ast.Load(), **place)
    if site is None:
        return ast.Expr(ast.Call(name, [], [], **place), **place)
    mark = ast.Subscript(name, ast.Constant(site, **place), ast.Store(), **place)
    return ast.Assign([mark], ast.Constant(1, **place), **place)


class Probes:
    """Adds the statements that record reach and burn fuel. Each site that gets one leaves its table."""

    def __init__(self, functions: dict[int, int], statements: dict[tuple[int, int], int]) -> None:
        self.functions, self.statements = functions, statements

    def add(self, node: Any, entry: int | None = None) -> None:
        sites: list[int | None] = [None]
        start = 0
        if isinstance(node, FUNCTIONS):
            # A nested function counts as a part of the outermost one.
            entry = self.functions.pop(node.lineno, entry)
            sites += [] if entry is None else [entry]
            start = int(ast.get_docstring(node, clean=False) is not None)
        for clause in getattr(node, "handlers", getattr(node, "cases", [])):
            self.add(clause, entry)
        for block in (getattr(node, it, []) for it in ("body", "orelse", "finalbody")):
            for at, inner in reversed(list(enumerate(block))):
                self.add(inner, entry)
                if (site := self.statements.pop((inner.lineno, inner.col_offset), None)) is not None:
                    block.insert(at, probe(site, inner))
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.For, ast.AsyncFor, ast.While)):
            node.body[start:start] = [probe(it, node.body[0]) for it in sites]


class Program:
    """Gets the copy imported, with its probes and with the mutant."""

    def __init__(self, job: Json, request: Json, slot: Slot) -> None:
        self.job, self.slot, self.tree, self.mutant = job, slot, os.getcwd(), request["mutant"]
        self.files = {self.whole(it["path"]): it for it in job["files"] if request["has_probes"]}
        self.loaded: dict[int, CodeType] = {}
        self.codes: dict[str, CodeType] = {}
        self.has_loaded = False
        self.live: dict[str, list[FunctionType]] = {}
        self.plain_get_code, self.usual_caches = SourceFileLoader.get_code, sys.pycache_prefix

    def whole(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.tree, path))

    def install(self) -> None:
        for at, folder in enumerate(sys.path):
            with suppress(ValueError):
                copy = self.whole(str(Path(folder).resolve().relative_to(self.job["original"])))
                sys.path[at] = copy if os.path.isdir(copy) else folder
        sys.meta_path.insert(0, self)
        sys.pycache_prefix, sys.dont_write_bytecode = self.job["caches"], self.mutant is not None
        SourceFileLoader.get_code = lambda loader, name: self.get_code(loader, name)  # type: ignore[method-assign,assignment,arg-type]
        vars(builtins)["__morphrank_reach__"] = self.slot.reach

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        """Goes before the finders of editable installs. What the copy lacks, such as an extension, is the install's."""
        top, *rest = name.split(".")
        if top not in self.job["packages"] or (not rest and top in getattr(sys, "stdlib_module_names", ())):
            return None
        spec = PathFinder.find_spec(name, path)
        if rest and not (spec and spec.origin):
            others = [os.path.join(it, top, *rest[:-1]) for it in sys.path if not it.startswith(self.tree)]
            spec = PathFinder.find_spec(name, others)
        elif not (rest or (spec and spec.origin and spec.origin.startswith(self.tree))):
            folder = self.job["packages"][top]
            if folder != self.job["import_root"] and not self.is_installed(name, folder):
                return None
            spec = PathFinder.find_spec(name, [self.whole(folder)])
        return spec if spec and spec.origin else None

    def is_installed(self, package: str, folder: str) -> bool:
        """Tells whether the name of a package deep in the project leads to an installation of it, or to a namesake."""
        specs = (it.find_spec(package, None) for it in sys.meta_path if it is not self and hasattr(it, "find_spec"))
        origin = next((it.origin for it in specs if it and it.origin), None)
        own = Path(self.whole(folder), package).glob("*.py")
        return origin is not None and all(Path(origin).with_name(it.name).exists() for it in own)

    def get_code(self, loader: SourceFileLoader, name: str) -> CodeType | None:
        path = os.path.abspath(loader.path)
        self.has_loaded |= path.startswith(self.tree)
        if path in self.files and type(loader).source_to_code is not SourceFileLoader.source_to_code:
            # This loader rewrites the code, as type checkers do, so the file gets no probes.
            self.mark_file(path)
        elif path in self.files:
            code = self.codes.pop(path, None) or self.compiled(path)
            self.loaded.update((id(it), it) for it in codes_in(code))
            self.show_source(path)
            return code
        ours = sys.pycache_prefix, sys.dont_write_bytecode
        if not path.startswith(self.tree):
            # An installed package keeps the caches that it has, and gets no new ones.
            sys.pycache_prefix, sys.dont_write_bytecode = self.usual_caches, True
        try:
            return self.plain_get_code(loader, name)
        finally:
            sys.pycache_prefix, sys.dont_write_bytecode = ours

    def is_edited(self, path: str) -> bool:
        return self.mutant is not None and self.whole(self.mutant["path"]) == path

    def source(self, path: str) -> bytes:
        text: bytes = self.files[path]["text"].encode()
        if not self.is_edited(path):
            return text
        return b"".join([text[: self.mutant["start"]], self.mutant["replacement"].encode(), text[self.mutant["end"] :]])

    def show_source(self, path: str) -> None:
        """Spares tracebacks and doctests the opening of the file, which would make all its mutants count as reached."""
        lines = io.StringIO(self.source(path).decode("utf-8-sig"), newline=None).readlines()
        linecache.cache[path] = (0, None, lines, path)

    def change_mutant(self, mutant: Json | None) -> None:
        paths = {self.whole(it["path"]) for it in (self.mutant, mutant) if it}
        self.mutant = mutant
        for path in paths & self.files.keys():
            self.show_source(path)

    def probes(self, path: str) -> Probes:
        file = self.files[path]
        if not self.is_edited(path):
            return Probes(dict(file["functions"]), {(line, column): it for line, column, it in file["statements"]})
        edited, added = self.mutant["line"], self.mutant["added_lines"]
        return Probes({line + (added if line > edited else 0): it for line, it in file["functions"]}, {})

    def is_imported(self) -> bool:
        modules = [it for it in sys.modules.values() if issubclass(type(it), ModuleType)]
        # To ask a lazy module in the usual way would load it.
        paths = [object.__getattribute__(it, "__dict__").get("__file__") for it in modules]
        return self.has_loaded or any(str(it).startswith(self.tree) for it in paths)

    def compiled(self, path: str) -> CodeType:
        cache = Path(self.job["caches"], *Path(path + ".probed").parts[1:])
        code: CodeType
        if not self.is_edited(path):
            with suppress(OSError, EOFError, ValueError):
                code = marshal.loads(cache.read_bytes())
                return code
        probes = self.probes(path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                probes.add(tree := ast.parse(self.source(path), path))
                code = compile(tree, path, "exec", dont_inherit=True)
            except RecursionError:
                code, probes = compile(self.source(path), path, "exec", dont_inherit=True), self.probes(path)
        if not self.is_edited(path):
            # A site without a probe must count as reached.
            self.slot.mark(chain(probes.functions.values(), probes.statements.values()))
            with suppress(OSError):
                cache.parent.mkdir(parents=True, exist_ok=True)
                cache.write_bytes(marshal.dumps(code))
        return code

    def syntax_errors(self, names: list[str]) -> dict[str, str]:
        errors = {}
        for name in names:
            try:
                if (path := self.whole(name)) in self.files:
                    code = self.compiled(path)
                    self.codes.update({path: code} if self.is_edited(path) else {})
                else:
                    compile(Path(path).read_bytes(), path, "exec", dont_inherit=True)
            except SyntaxError as error:
                errors[name] = f"{name}:{error.lineno}: {error.msg}"
        return errors

    def note_reader(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Stands in for the system's notice of opened files. Another process may read any of them."""
        if event in SPAWNING_EVENTS or (event == "import" and arguments[0] == "multiprocessing.spawn"):
            self.slot.mark(range(len(self.slot.reach)))
        elif event == "open" and isinstance(arguments[0], (str, os.PathLike)):
            self.mark_file(os.path.abspath(arguments[0]))

    def mark_file(self, path: str) -> None:
        if file := self.files.get(path):
            self.slot.mark(it[-1] for it in file["functions"] + file["statements"])

    def find_functions(self) -> None:
        """Finds the functions that a mutant must be put into. Code that anything else holds counts as run."""
        for holder in gc.get_objects():
            code = getattr(holder, CODE_HOLDERS[type(holder)]) if type(holder) in CODE_HOLDERS else None
            if code is None or not (file := self.files.get(code.co_filename)):
                continue
            if type(holder) is FunctionType and id(code) in self.loaded:
                self.live.setdefault(code.co_filename, []).append(holder)
                continue
            last = max(line or 0 for inner in codes_in(code) for _, line in dis.findlinestarts(inner))
            sites = file["functions"] + file["statements"]
            self.slot.mark(it[-1] for it in sites if code.co_firstlineno <= it[0] <= last)

    def replacements(self) -> Replacements:
        """Compiles the mutant's function alone, and gives the new code of each function that exists already."""
        path = self.whole(self.mutant["path"])
        live = [it for it in self.live.get(path, []) if it.__code__.co_firstlineno <= self.mutant["line"]]
        if not (live and self.mutant["function"]):
            return []
        old = {(it.__code__.co_name, it.__code__.co_firstlineno): it.__code__.co_freevars for it in live}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.probes(path).add(tree := ast.parse(self.mutant["function"], path))
            for node in [it for it in ast.walk(tree) if isinstance(it, FUNCTIONS)]:
                # A function's closure has a fixed size, so the new code must name all that the old one does.
                names = old.get((node.name, min([node.lineno, *(it.lineno for it in node.decorator_list)])), ())
                node.body += [statement(f"if 0: {it}", node.body[-1]) for it in names]
            flags = live[0].__code__.co_flags & annotations.compiler_flag
            module = compile(tree, path, "exec", flags, dont_inherit=True)
        new = {(it.co_name, it.co_firstlineno): it for it in codes_in(module) if it.co_name[0] != "<"}
        pairs = [(it, new[key]) for it in live if (key := (it.__code__.co_name, it.__code__.co_firstlineno)) in new]
        if any(it.__code__.co_freevars != code.co_freevars for it, code in pairs):
            raise SyntaxError("it has another closure")
        return pairs


class Entropy:
    """Makes random numbers repeat. A generator that the tests used while they were collected stays as it is."""

    def __init__(self, seed: int) -> None:
        self.stream, plain_seed = random.Random(seed), random.Random.seed

        def seeded(generator: random.Random, a: Any = None, version: int = 2) -> None:
            plain_seed(generator, self.stream.getrandbits(128) if a is None else a, version)

        vars(os)["urandom"] = vars(random)["_urandom"] = self.stream.randbytes
        random.Random.seed = seeded  # type: ignore[method-assign,assignment]
        random.seed = vars(random)["_inst"].seed
        random.seed()
        self.kept: tuple[Any, ...] | None = random.getstate()

    def end_collection(self) -> None:
        self.kept = None if random.getstate() == self.kept else random.getstate()

    def begin_cell(self, entropy: int, seed: int) -> None:
        self.stream.seed(entropy + (1 << 64))
        random.seed()
        if self.kept:
            random.setstate(self.kept)
        # NumPy forgets its seed sequence when a test calls `seed`.
        numpy = sys.modules.get("numpy.random")
        if numpy and getattr(numpy.mtrand._rand._bit_generator, "_seed_seq", None) is not None:
            numpy.seed(self.stream.getrandbits(32))
        if core := sys.modules.get("hypothesis.core"):
            vars(core)["global_force_seed"] = seed
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_parent=self.stream.random, after_in_child=self.branch)

    def branch(self) -> None:
        self.stream.seed(self.stream.getrandbits(128))
        random.seed()


def restrain_hypothesis(hypothesis: Any) -> None:
    """Overrides every test's settings, so that a cell ends at its first failure, and never by Hypothesis's clock."""

    def override(name: str, change: Callable[[Any], Any]) -> None:
        own = vars(hypothesis.settings)[name]
        type.__setattr__(hypothesis.settings, name, property(lambda it: change(own.__get__(it, type(it))), own.__set__))

    override("phases", lambda phases: tuple(it for it in phases if it.name not in ("shrink", "explain")))
    override("database", lambda _: None)
    override("deadline", lambda _: None)
    override("report_multiple_bugs", lambda _: False)
    override("suppress_health_check", lambda checks: (*checks, hypothesis.HealthCheck.too_slow))
    # It would draw on the constants in the program's source, and so give each mutant other inputs.
    providers = sys.modules.get("hypothesis.internal.conjecture.providers")
    if providers and hasattr(providers, "_local_constants"):
        vars(providers)["_get_local_constants"] = partial(getattr, providers, "_local_constants")


def open_files() -> dict[int, os.stat_result]:
    files = {}
    for number in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError):
            files[number] = os.fstat(number)
    return files


def exit_as(status: int) -> NoReturn:
    if os.WIFSIGNALED(status):
        with suppress(OSError):
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        os.kill(os.getpid(), os.WTERMSIG(status))
    _exit(os.WEXITSTATUS(status))


def children() -> list[int]:
    with suppress(OSError):
        return [int(it) for it in Path("/proc/thread-self/children").read_bytes().split()]
    return []


class Server:
    """Speaks the engine's protocol for fork servers, over the socket that was standard input."""

    def __init__(self, slot: Slot) -> None:
        self.slot, self.socket = slot, os.dup(0)
        os.dup2(nothing := os.open(os.devnull, os.O_RDONLY), 0)
        os.close(nothing)
        self.own_files = {it.st_ino for it in open_files().values()}
        self.places: dict[int, tuple[int, bool]] = {}
        self.is_branch, self.libc = False, None
        with suppress(ImportError, OSError):
            self.libc = importlib.import_module("ctypes").PyDLL(None)
        self.needs_handlers = False
        self.note_fork_handlers()
        self.await_request()
        self.limit_collection()

    def note_fork_handlers(self) -> None:
        def register(**handlers: Any) -> None:
            self.needs_handlers |= sys._getframe(1).f_globals.get("__name__") not in MENDING_THREADS
            plain_register(**handlers)

        plain_register = os.register_at_fork
        os.register_at_fork = register

    def limit_collection(self) -> None:
        signal.setitimer(signal.ITIMER_REAL, self.slot["wall_millis_limit"] / 1e3)

    def branch(self) -> None:
        """Keeps this process as it is, and goes on in a fork of it for each collection, if a fork is safe."""
        if not self.libc:
            return
        self.is_branch, state = self.obstacle("") is None and not self.places, random.getstate()
        if self.is_branch:
            gc.freeze()
        while self.is_branch and (child := self.new_process()):
            while (ended := os.wait())[0] != child:
                pass
            self.end_descendants()
            if self.slot["ending"] != RETIRED:
                exit_as(ended[1])
            self.slot["ending"] = 0
        # A fork adopts no orphans, and `random` may seed itself anew in it.
        self.libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        random.setstate(state)
        self.limit_collection()

    def new_process(self) -> int:
        """Python's own fork copies a tenth of a small cell's pages, only to mend threads that are not there."""
        child: int = self.libc.fork() if self.libc and not self.needs_handlers else -1
        return os.fork() if child < 0 else child

    def await_request(self) -> None:
        with suppress(OSError):
            if os.write(self.socket, b"\0") and os.read(self.socket, 1):
                return
        self.end_descendants()
        _exit(0)

    def obstacle(self, log_file: str) -> str | None:
        """Says why a fork would not act as a new process, or would share something with the next."""
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_PROF, 0)
        for number, file in open_files().items():
            if file.st_ino in self.own_files or stat.S_ISCHR(file.st_mode) or stat.S_ISDIR(file.st_mode):
                continue
            if not stat.S_ISREG(file.st_mode):
                return "leaves a socket or a pipe open"
            link = Path(f"/proc/self/fd/{number}")
            if file.st_nlink and link.lstat().st_mode & stat.S_IWUSR and link.resolve() != Path(log_file).resolve():
                return "leaves a file open for writing"
            self.places[number] = (os.lseek(number, 0, os.SEEK_CUR), file.st_nlink == 0)
        maps = Path("/proc/self/maps").read_bytes().splitlines()
        if any(b" rw-s " in it and b"memfd:morphrank" not in it for it in maps):
            return "leaves shared memory or a lock between processes"
        if len(os.listdir("/proc/self/task")) > 1:
            return "leaves threads running"
        return "leaves processes running" if children() else None

    def fork(self) -> bool:
        """Gives true in the child, and false in the server once the child has ended."""
        for number, (offset, is_nameless) in self.places.items():
            with suppress(OSError):
                # pytest keeps what a test prints in files without a name.
                if is_nameless and os.lseek(number, 0, os.SEEK_CUR) != offset:
                    os.ftruncate(number, offset)
                os.lseek(number, offset, os.SEEK_SET)
        if child := self.new_process():
            self.supervise(child)
            return False
        os.close(self.socket)
        os.setpgid(0, 0)
        return True

    def supervise(self, child: int) -> None:
        watched, step, waited, restarts = select.poll(), 1, 0, 0
        watched.register(self.socket, select.POLLIN)
        with suppress(AttributeError, OSError):
            watched.register(exit_signal := os.pidfd_open(child), select.POLLIN)
            step = 50
        while True:
            # Time is counted in steps, so that a suspended machine is not taken for a hang.
            ready = dict(watched.poll(step))
            ended, status, usage = os.wait4(child, os.WNOHANG)
            if ended:
                break
            waited = waited + step * (not ready) if restarts == self.slot["restarts"] else 0
            restarts = self.slot["restarts"]
            if self.socket in ready or 0 < self.slot["wall_millis_limit"] <= waited:
                self.slot["out_of_time"] = 1
                os.kill(child, signal.SIGKILL)
                _, status, usage = os.wait4(child, 0)
                break
        if step > 1:
            os.close(exit_signal)
        self.slot["wait_status"], self.slot["cpu_micros"] = status, int((usage.ru_utime + usage.ru_stime) * 1e6)
        self.end_descendants(child)

    def end_descendants(self, group: int | None = None) -> None:
        with suppress(ChildProcessError):
            while True:
                if os.waitpid(-1, os.WNOHANG)[0]:
                    continue
                left = children()
                for target in left + ([-group] if group else []):
                    with suppress(OSError):
                        os.kill(target, signal.SIGKILL)
                if not left:
                    return
                select.select([], [], [], 0.001)


class Plugin:
    """Takes the place of pytest's loop over the tests."""

    def __init__(self, job: Json, request_file: Path, serves: bool) -> None:
        self.job, self.request_file, self.slot = job, request_file, Slot(job)
        self.server = Server(self.slot) if serves else None
        self.request = json.loads(request_file.read_bytes())
        self.program = Program(job, self.request, self.slot)
        self.own_files = {self.program.whole(it) for it in job["program_files"]}
        self.fuel, self.entropy = Fuel(self.slot, self.request["import_fuel"], 0), Entropy(job["seed"])
        self.private_folders = [os.environ["HOME"], os.environ["TMPDIR"]]
        self.columns: dict[str, list[Any]] = {}
        self.uncollected: dict[str, tuple[int, str]] = {}
        # These tests lie in the program's own files.
        self.tests: set[tuple[str, int]] = set()
        self.syntax_errors: dict[str, str] = {}
        self.has_run = self.has_failed = self.is_explained = False
        self.files_at_start = self.files() if serves else {}

    def files(self) -> object:
        return listing([self.program.tree, *self.private_folders])

    def start(self) -> int:
        self.program.install()
        if self.request["audits_reads"]:
            sys.addaudithook(self.program.note_reader)
        self.note_fixed_ports()
        self.lead_children_to_the_copy()
        self.check_syntax()
        pytest = importlib.import_module("pytest")
        pytest.hookimpl(hookwrapper=True)(Plugin.pytest_load_initial_conftests)
        pytest.hookimpl(tryfirst=True)(Plugin.pytest_runtestloop)
        sys.argv[:] = ["pytest", f"--rootdir={self.program.tree}", *self.job["arguments"]]
        return int(pytest.main(sys.argv[1:], plugins=[self]))

    def check_syntax(self) -> None:
        self.syntax_errors = self.program.syntax_errors(self.request["checked_files"])
        if self.program.mutant and self.syntax_errors:
            self.slot.end(REJECTED, *self.syntax_errors.values())

    def branch(self, server: Server) -> None:
        """Starts pytest and its plugins only once for all versions, unless they have loaded or written a file."""
        if self.program.is_imported() or self.files_at_start != self.files():
            return
        server.branch()
        request = json.loads(self.request_file.read_bytes())
        self.fuel = Fuel(self.slot, request["import_fuel"], 0)
        if request != self.request:
            self.request, self.program.mutant, self.program.codes = request, request["mutant"], {}
            sys.dont_write_bytecode = request["mutant"] is not None
            self.check_syntax()

    def note_fixed_ports(self) -> None:
        def bind(own: socket.socket, address: Any) -> None:
            if isinstance(address, tuple) and address[1:2] != (0,):
                self.slot["used_shared_resource"] = 1
            plain_bind(own, address)

        plain_bind = socket.socket.bind
        socket.socket.bind = bind  # type: ignore[method-assign,assignment]

    def lead_children_to_the_copy(self) -> None:
        """A Python that a test starts with an environment of its own would import the user's files."""

        def start(own: Any, args: Any, *rest: Any, **named: Any) -> None:
            program = Path(str(args[0] if isinstance(args, (list, tuple)) and args else args).split(" ")[0])
            is_python = program.name.startswith("python") or program.parent == Path(sys.executable).parent
            if is_python and named.get("env") is not None:
                path = os.pathsep.join(dict.fromkeys([own_path, named["env"].get("PYTHONPATH") or own_path]))
                named["env"] = {**named["env"], "PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
            plain_start(own, args, *rest, **named)

        plain_start, own_path = subprocess.Popen.__init__, self.program.whole(self.job["import_root"])
        subprocess.Popen.__init__ = wraps(plain_start)(start)  # type: ignore[method-assign,assignment]

    def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> Iterator[None]:
        """Turns off what the project's options ask for only to measure, to cut short or to share out a whole run."""
        if self.server:
            self.branch(self.server)
        early_config.known_args_namespace.cov_source = []
        args[:] = [it for it in args if it not in ("-x", "--exitfirst")]
        args += ["--maxfail=0", *(["--numprocesses=0"] if early_config.pluginmanager.hasplugin("xdist") else [])]
        yield

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.uncollected.setdefault(report.nodeid, (PANIC if report.failed else SKIPPED, report.longreprtext))

    def pytest_runtest_setup(self) -> None:
        # The difference between two large values takes long to explain.
        vars(sys.modules["_pytest.assertion.util"])["_reprcompare"] = None

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.has_run |= (report.passed and report.when == "call") or hasattr(report, "wasxfail")
        if report.failed and not self.has_failed:
            self.has_failed = True
            self.slot.report(VIOLATION, f"{report.nodeid}: {report.longreprtext}")

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if not self.columns:
            self.uncollected[node.nodeid] = self.explain(call.excinfo.value)
        elif self.has_failed and not self.is_explained:
            self.is_explained, node.session.shouldfail = True, "a cell ends at its first failure"
            cause, text = self.explain(call.excinfo.value)
            self.slot.report(cause, text + (f"\nin {node.name}" if hasattr(node, "callspec") else ""))

    def explain(self, error: BaseException, depth: int = 0) -> tuple[int, str]:
        """An exception is a panic if the last of the project's files that it came through is the program's."""
        frames = [(it.f_code, line) for it, line in traceback.walk_tb(error.__traceback__)]
        frames = [it for it in frames if it[0].co_filename.startswith(self.program.tree)]
        inner = None if frames else error.__cause__ or error.__context__
        with suppress(LookupError, AttributeError, TypeError):
            name, at = WRAPPERS[type(error).__name__]
            inner = getattr(error, name)[at]
        if isinstance(inner, BaseException) and depth < 20:
            return self.explain(inner, depth + 1)
        cause, text = VIOLATION, "".join(traceback.format_exception_only(type(error), error)).strip()[:2000]
        for code, line in frames[-1:]:
            is_own = code.co_filename in self.own_files and (code.co_filename, code.co_firstlineno) not in self.tests
            cause, text = PANIC if is_own else VIOLATION, f"{code.co_filename}:{line}: {text}"
        return MEMORY if isinstance(error, MemoryError) else cause, text

    def column_of(self, item: Any) -> str:
        if self.job["splits_cases"] or not hasattr(item, "callspec"):
            return str(item.nodeid)
        name = item.originalname
        if "mr_id" in item.callspec.params and item.get_closest_marker("metamorphic_relation"):
            # This is how GeMTest names a relation.
            name = str(item.callspec.params["mr_id"]).removeprefix(f"{item.module.__name__}.")
        return f"{item.parent.nodeid}::{name}"

    def pytest_runtestloop(self, session: Any) -> NoReturn:
        for item in session.items:
            self.columns.setdefault(self.column_of(item), []).append(item)
        codes = [getattr(getattr(it[0], "function", None), "__code__", None) for it in self.columns.values()]
        self.tests = {(it.co_filename, it.co_firstlineno) for it in codes if it and it.co_filename in self.own_files}
        if "hypothesis" in sys.modules:
            restrain_hypothesis(sys.modules["hypothesis"])
        self.entropy.end_collection()
        if self.program.files and not self.program.mutant:
            self.program.find_functions()
        # Nobody reads its progress. It stays registered, since other plugins look it up.
        if reporter := session.config.pluginmanager.get_plugin("terminalreporter"):
            for hook in (session.config.hook.pytest_runtest_logstart, session.config.hook.pytest_runtest_logreport):
                for own in [it for it in hook.get_hookimpls() if it.plugin is reporter]:
                    own.function = lambda *_: None
        if self.slot["collects"]:
            self.describe(session.config)
        self.run(self.serve(self.server) if self.server else [])

    def describe(self, config: Any) -> None:
        has_log = config.pluginmanager.has_plugin("logging")
        log_file = (config.getoption("log_file") or config.getini("log_file")) if has_log else ""
        collection = {
            "columns": list(self.columns),
            "errors": {name: text for name, (ending, text) in self.uncollected.items() if ending != SKIPPED},
            "syntax_errors": self.syntax_errors,
            "tests": list(self.tests),
            "obstacle": self.server and self.server.obstacle(log_file or ""),
            "is_branch": bool(self.server and self.server.is_branch),
        }
        Path(self.request["reply"]).write_bytes(json.dumps(collection, ensure_ascii=False).encode(errors="replace"))
        self.slot["fuel"] = self.fuel.used()
        (self.slot.report if self.server else self.slot.end)(PASSED)

    def serve(self, server: Server) -> Replacements:
        """Returns in each cell, with the code that its functions must get."""
        folder, first_mutant = os.getcwd(), self.program.mutant
        replacements: Replacements = []
        # The collector would otherwise make each cell copy the pages of all these objects.
        gc.freeze()
        while True:
            server.await_request()
            if self.slot["collects"]:
                self.slot.end(RETIRED)
            # Whatever is worked out here spares each cell the copying of some pages.
            with suppress(Exception):
                _ = [it.location for it in self.columns[self.slot.column()]]
            try:
                if self.slot["request"] != self.request["number"]:
                    request = json.loads(self.request_file.read_bytes())
                    self.program.change_mutant(request["mutant"])
                    replacements = self.program.replacements() if request["mutant"] != first_mutant else []
                    self.request = request
            except (SyntaxError, RecursionError) as error:
                self.request["number"] = None
                self.slot.report(BROKEN, f"its function cannot be compiled alone ({error})")
                continue
            if server.fork():
                os.chdir(folder)
                return replacements

    def run(self, replacements: Replacements) -> NoReturn:
        name = self.slot.column()
        if not self.server:
            self.slot.reach[:] = bytes(len(self.slot.reach))
        for function, code in replacements:
            function.__code__ = code
        # A module that pytest rewrites must be opened in each cell that imports it, or its reach would be missed.
        sys.dont_write_bytecode = True
        self.entropy.begin_cell(self.slot["entropy"], self.request["seed"])
        self.fuel = Fuel(self.slot, self.slot["fuel_limit"], self.slot["fuel_per_restart"])
        if not (items := self.columns.get(name, [])):
            holders = [it for it in self.uncollected if it in ("", ".") or name.startswith((f"{it}::", f"{it}/"))]
            self.slot.end(*self.uncollected[holders[0]] if holders else (GONE, "pytest no longer collects the test"))
        for item, following in zip(items, [*items[1:], None]):
            # pytest would parse the source of each frame, only to print it.
            item.repr_failure = item._repr_failure_py = lambda *_, **__: ""
            try:
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            except BaseException as error:  # noqa: BLE001
                # pytest's whole run would end here.
                self.slot.end(*self.explain(error))
            if self.has_failed:
                self.slot["fuel"] = self.fuel.used()
                _exit(0)
        self.slot["fuel"] = self.fuel.used() + FUEL_PER_TEST * len(items)
        self.slot.end(PASSED if self.has_run else SKIPPED)


if __name__ == "__main__":
    sys.path[0] = os.getcwd()
    sys.exit(Plugin(json.loads(Path(sys.argv[1]).read_bytes()), Path(sys.argv[2]), "--serve" in sys.argv).start())
