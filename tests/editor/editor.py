#!/usr/bin/env python3
"""The real Kdenlive, headless, as the judge of a project file. Needs root on Debian.

  editor.py setup                       install Kdenlive, melt and ffmpeg in a folder (about 2 min, 2.7 GB)
  editor.py resave IN OUT [options]     open IN in the editor, Save As OUT; exit 1 if it shows any dialog
      --shot PNG                        screenshot of the loaded project (or of the dialog)
      --keys 'ctrl+Home Right shift+r'  xdotool keys pressed before saving: the editor's own edit, to compare with
      --placeholders                    let missing media, fonts and storage folders pass; other dialogs still fail
  editor.py data                        print the folder of its effect definitions
  editor.py run COMMAND...              melt, ffmpeg or kdenlive --render, with a display and no network

A resave takes about 12 s. The editor changes some files by itself (it dropped a group from one old file, and renames
custom effects), so when a re-save differs, try the unedited file too.

KDENLIVE_SUITE picks the Debian suite: forky (26.08, the default), trixie (24.12) or bookworm (22.12).
KDENLIVE_ROOT overrides the install folder. The working folder, the folders of path arguments, the system's
temporary folder and those in KDENLIVE_BIND (colon-separated) are visible inside at their usual paths.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, TypeVar

T = TypeVar("T")

SUITE = os.environ.get("KDENLIVE_SUITE", "forky")
ROOT = Path(os.environ.get("KDENLIVE_ROOT") or Path.home() / ".cache/kdenlive-editor" / SUITE)
PACKAGES = [
    "kdenlive",
    "melt",
    "ffmpeg",
    "frei0r-plugins",
    "swh-plugins",
    "mediainfo",
    "xvfb",
    "xdotool",
    "openbox",
    "imagemagick",
    "dbus",
    "libgl1-mesa-dri",
    "fonts-dejavu-core",
    "breeze-icon-theme",
    "qml6-module-org-kde-desktop",
]
READY = ROOT / "ready"
LOAD_SECONDS = 180


def sh(*command: str | Path, env: dict[str, str] | None = None) -> None:
    subprocess.run([str(word) for word in command], check=True, env=env)


def setup() -> None:
    if READY.exists():
        return
    if not shutil.which("debootstrap"):
        sh("apt-get", "update", "-qq")
        sh("apt-get", "install", "-y", "-qq", "debootstrap", "debian-archive-keyring")
    if not (ROOT / "usr/bin/apt-get").exists():
        ROOT.mkdir(parents=True, exist_ok=True)
        # An older debootstrap does not know newer suite names; every suite uses the same script.
        sh("debootstrap", "--variant=minbase", SUITE, ROOT, "", "/usr/share/debootstrap/scripts/sid")
    for name in ("hosts", "resolv.conf"):
        shutil.copy(f"/etc/{name}", ROOT / "etc")
    for conf in Path("/etc/apt/apt.conf.d").iterdir():
        if "Acquire::" in conf.read_text():
            shutil.copy(conf, ROOT / "etc/apt/apt.conf.d")
    env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    sh("chroot", ROOT, "apt-get", "update", "-qq", env=env)
    packages = [name for name in PACKAGES if not (SUITE == "bookworm" and name.startswith("qml6"))]
    sh("chroot", ROOT, "apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages, env=env)
    READY.touch()


def visible_folders(words: list[str]) -> list[Path]:
    folders = {Path.cwd(), Path(tempfile.gettempdir())}
    folders |= {Path(p) for p in os.environ.get("KDENLIVE_BIND", "").split(":") if p}
    for word in words:
        path = Path(word.removeprefix("avformat:")).absolute()
        if "/" in word and os.path.isdir(path.parent):
            folders.add(path.parent.resolve())
    system = ("usr", "bin", "lib", "etc", "dev", "proc")
    return sorted(f for f in folders if len(f.parts) > 1 and f.parts[1] not in system)


def enter(words: list[str]) -> None:
    """Runs as process 1 of new namespaces, so that everything started here ends with it."""
    here = Path.cwd()
    sh("mount", "-t", "proc", "proc", ROOT / "proc")
    sh("mount", "--rbind", "/dev", ROOT / "dev")
    for folder in visible_folders(words):
        target = ROOT / folder.relative_to("/")
        target.mkdir(parents=True, exist_ok=True)
        sh("mount", "--bind", folder, target)
    for private in ("run", "tmp/.X11-unix"):
        (ROOT / private).mkdir(exist_ok=True)
        sh("mount", "-t", "tmpfs", "tmpfs", ROOT / private)
    os.chroot(ROOT)
    os.chdir(here)
    os.mkdir("/run/home", 0o700)
    os.mkdir("/run/home/Videos")
    os.environ.clear()
    os.environ.update(
        PATH="/usr/bin:/usr/sbin",
        HOME="/run/home",
        XDG_RUNTIME_DIR="/run/home",
        TMPDIR="/run/home",  # an editor that finds another's lock file there asks about a crash
        LANG="C.UTF-8",
        SDL_AUDIODRIVER="dummy",
    )
    screen = [
        "Xvfb",
        "-displayfd",
        "1",
        "-noreset",
        "-nolock",
        "-nolisten",
        "tcp",
        "-dpi",
        "72",
        "-screen",
        "0",
        "1920x1200x24",
    ]
    display = subprocess.Popen(screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    assert display.stdout
    os.environ["DISPLAY"] = ":" + display.stdout.readline().strip()


def start(*command: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def xdotool(*words: str) -> str:
    return subprocess.run(["xdotool", *words], check=False, capture_output=True, text=True).stdout.strip()


def windows() -> dict[str, str]:
    found = {w: xdotool("getwindowname", w) for w in xdotool("search", "--onlyvisible", "--class", "kdenlive").split()}
    return {w: title for w, title in found.items() if title and not title.startswith(("Splash", "Project Bin"))}


def shows(title: str, project: Path) -> bool:
    """With several sequences, the main window's title starts with the active one's name and a colon."""
    return "/ " in title and (title.startswith(project.stem) or f":{project.stem}" in title)


def wait_for(condition: Callable[[], T], seconds: float) -> T | None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if result := condition():
            return result
        time.sleep(0.3)
    return None


def use_placeholders(window: str) -> None:
    """The dialog's buttons have no shortcuts. These are their places in Kdenlive 26.08."""
    time.sleep(1)
    size = dict(line.split("=") for line in xdotool("getwindowgeometry", "--shell", window).split())
    width, height = int(size.get("WIDTH", 0)), int(size.get("HEIGHT", 0))
    for x, y in ((width - 86, 189), (width - 144, height - 26)):
        xdotool("mousemove", "--window", window, str(x), str(y), "click", "1")
        time.sleep(0.7)


def resave(args: argparse.Namespace) -> None:
    source, target = Path(args.source).absolute(), Path(args.target).absolute()
    if target.exists():
        sys.exit(f"{target} exists")
    start("openbox")
    flags = ["--no-welcome"] if SUITE == "forky" else []
    editor = start("dbus-run-session", "kdenlive", *flags, str(source))

    def screenshot() -> None:
        if args.shot:
            subprocess.run(["import", "-window", "root", args.shot], check=False)

    def fail(why: str) -> NoReturn:
        screenshot()
        sys.exit(f"{source.name}: {why}")

    def dialogs() -> dict[str, str]:
        return {w: title for w, title in windows().items() if "/ " not in title}

    def main_windows() -> list[str]:
        return [w for w, title in windows().items() if shows(title, source)]

    def loaded() -> list[str]:
        if editor.poll() is not None:
            fail("the editor crashed")
        shown = dialogs()
        if args.placeholders and (window := next((w for w in shown if shown[w].startswith("Clip Problems")), None)):
            use_placeholders(window)
        elif (
            args.placeholders
            and not main_windows()
            and (window := next((w for w in shown if shown[w] == "Kdenlive"), None))
        ):
            xdotool("windowactivate", window, "sleep", "1", "key", "Return")  # where its storage folder went
        # A progress window goes away by itself; only a dialog that stays counts.
        elif {title.startswith("Loading Project") for title in shown.values() if title != "Kdenlive"} == {True}:
            pass
        elif shown and not wait_for(lambda: dialogs() != shown, 10):
            fail(f"the editor shows a dialog: {list(shown.values())}")
        return [] if dialogs() else main_windows()

    for _ in range(2):  # a dialog can follow the main window by a moment
        main = (wait_for(loaded, LOAD_SECONDS) or fail("the editor did not load it"))[0]
        time.sleep(1)
    xdotool("windowmove", main, "0", "0", "windowsize", main, "1920", "1170", "windowactivate", main, "sleep", "1")
    for key in args.keys.split():
        xdotool("key", key)
        time.sleep(0.2)
    screenshot()
    for _ in range(4):  # a busy editor drops keys, and fast typing confuses the name completer
        xdotool("windowactivate", main, "sleep", "0.3", "key", "ctrl+shift+s")
        if not wait_for(lambda: any(t.startswith("Save") for t in dialogs().values()), 5):
            continue
        time.sleep(1)
        xdotool("key", "ctrl+a")
        xdotool("type", "--delay", "40", target.name if target.parent == source.parent else str(target))
        time.sleep(0.7)
        xdotool("key", "Return")
        if wait_for(target.exists, 5) or not any(t.startswith("Save") for t in dialogs().values()):
            break
        xdotool("key", "--delay", "300", "Escape", "Escape")
    if not wait_for(lambda: target.exists() and any(shows(t, target) for t in windows().values()), 30):
        fail(f"the editor did not save: {list(dialogs().values())}")
    time.sleep(0.5)


def main() -> None:
    verb, words = (sys.argv[1:] or [""])[0], sys.argv[2:]
    if verb == "setup":
        return setup()
    if verb == "data":
        return print(ROOT / "usr/share/kdenlive")
    if verb not in ("run", "resave") or not words:
        sys.exit(__doc__)
    if not READY.exists():
        sys.exit("run 'editor.py setup' first")
    if os.getpid() != 1:
        namespaces = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child"]
        os.execvp("unshare", [*namespaces, sys.executable, *sys.argv])
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("source")
    parser.add_argument("target")
    parser.add_argument("--shot")
    parser.add_argument("--keys", default="")
    parser.add_argument("--placeholders", action="store_true")
    args = parser.parse_args(words) if verb == "resave" else None
    enter(words)
    if args:
        return resave(args)
    sys.exit(subprocess.run(words, check=False).returncode)


if __name__ == "__main__":
    main()
