#!/usr/bin/env python3
"""Times every tool and operation through the release binary, over REST and MCP.

  tests/bench.py [PROJECT.kdenlive...] [--clips N...] [--kinds plain grouped rich] [--no-media]

Machines differ, so times are also given in Y: what Python's ElementTree takes to parse the same file in the same run.
"""

import argparse
import contextlib
import http.client
import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
import urllib.parse
import wave
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

REPOSITORY = Path(__file__).resolve().parent.parent
BINARY = REPOSITORY / "target/release/kdenlive-mcp"
TRANSPORTS = ("REST", "MCP")
Json = dict[str, Any]
serial = itertools.count()


class Refused(Exception):
    pass


class Daemon:
    def __init__(self, root: Path) -> None:
        started = time.perf_counter()
        flags = ["--listen", "127.0.0.1:0", "--root", str(root), "--state-dir", str(root / ".state")]
        flags += ["--limit", f"project_bytes={256 << 20}"]  # the largest generated project is past the default
        environment = os.environ | {"KDENLIVE_MCP_TOKEN": "bench"}
        self.process = subprocess.Popen(
            [BINARY, *flags], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        )
        assert self.process.stdout
        self.address = self.process.stdout.readline().decode().split()[2].removeprefix("http://")
        self.connection, self.used = http.client.HTTPConnection(self.address), time.monotonic()
        self.send("GET", "/healthz")
        self.start_seconds, self.idle_mib = time.perf_counter() - started, self.resident_mib()
        paths = json.loads(self.send("GET", "/openapi.json"))["paths"]
        self.routes = {it["operationId"]: (verb.upper(), path) for path in paths for verb, it in paths[path].items()}

    def send(self, method: str, path: str, body: bytes | None = None) -> bytes:
        accepted = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
        headers = {"Authorization": "Bearer bench", "Content-Type": "application/json"} | accepted
        if time.monotonic() - self.used > 10:  # the daemon hangs up on idle connections
            self.connection.close()
            self.connection.connect()
        started = time.perf_counter()
        self.connection.request(method, path, body, headers)
        reply = self.connection.getresponse().read()
        self.seconds, self.reply_bytes, self.used = time.perf_counter() - started, len(reply), time.monotonic()
        return reply

    def call(self, tool: str, arguments: Json, transport: str = "REST") -> Json:
        """Leaves the time from sending the request to the reply's last byte in `seconds`."""
        if transport == "MCP":
            request = {
                "jsonrpc": "2.0",
                "id": 1,
                "method": "tools/call",
                "params": {"name": tool, "arguments": arguments},
            }
            reply = json.loads(self.send("POST", "/mcp", json.dumps(request).encode()))["result"]["content"][0].get(
                "text", "{}"
            )
        else:
            method, path = self.routes[tool]
            rest = {name: value for name, value in arguments.items() if f"{{{name}}}" not in path}
            path = path.format_map(arguments) + (f"?{urllib.parse.urlencode(rest)}" if method == "GET" else "")
            raw = self.send(method, path, json.dumps(rest).encode() if method == "POST" else None)
            reply = "{}" if raw.startswith(b"\x89PNG") else raw.decode()
        result: Json = json.loads(reply)
        if "code" in result:
            raise Refused(result["code"])
        return result

    def resident_mib(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


class Session:
    def __init__(self, daemon: Daemon, opened: Json) -> None:
        self.daemon, self.opened, self.revision = daemon, opened, 0

    def read(self, tool: str, transport: str = "REST", **arguments: object) -> Json:
        return self.daemon.call(tool, {"sessionId": self.opened["sessionId"]} | arguments, transport)

    def change(self, tool: str, transport: str = "REST", **arguments: object) -> Json:
        reply = self.read(tool, transport, expectedRevision=self.revision, **arguments)
        self.revision = reply.get("revision", self.revision)
        return reply

    def apply(self, *operations: Json, transport: str = "REST") -> Json:
        return self.change("timeline_apply", transport, operations=operations)


@contextlib.contextmanager
def running(root: Path) -> Iterator[Daemon]:
    daemon = Daemon(root)
    try:
        yield daemon
    finally:
        daemon.process.terminate()
        daemon.process.wait()


def op(name: str, /, **fields: object) -> Json:
    return {"type": name} | {field.rstrip("_"): value for field, value in fields.items()}


def spread(count: int, duration: int) -> list[Json]:
    """Short ranges at seeded places, one in each of `count` equal stretches."""
    dice, step = random.Random(1), duration // min(count, duration // 12)
    starts = (first + dice.randrange(step - 8) for first in range(0, duration - step + 1, step))
    return [{"start": start, "end": start + dice.randint(1, 7)} for start in itertools.islice(starts, count)]


def generate(root: Path, clips: int, kind: str) -> Path:
    """The plain fixture with `clips` clips, half on A1 and half on V1: plain, grouped, or rich with effects and subtitles."""
    path, count, dice = root / f"{kind}-{clips}.kdenlive", clips // 2, random.Random(clips)
    tree = ElementTree.parse(root / "plain.kdenlive")
    lengths = [dice.randint(20, 60) for _ in range(count)]
    starts, firsts = [0, *itertools.accumulate(lengths)], [dice.randint(20, 150) for _ in range(count)]

    def clock(frame: int, digits: int = 3) -> str:
        return f"{frame // 90000:02}:{frame // 1500 % 60:02}:{frame % 1500 / 25:0{digits + 3}.{digits}f}"

    def add(parent: ElementTree.Element, tag: str, properties: Json, **attributes: str) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag, attributes)
        for name, value in properties.items():
            ElementTree.SubElement(element, "property", name=name).text = str(value)
        return element

    for audio, playlist in zip(
        (True, False), [it for it in tree.iter("playlist") if it.find("entry/property") is not None], strict=True
    ):
        (old,) = playlist.findall("entry")
        playlist.remove(old)
        for first, length in zip(firsts, lengths, strict=True):
            properties = {"kdenlive:id": old.findtext("property"), "kdenlive:activeeffect": 0}
            span = {"in": clock(first), "out": clock(first + length - 1)}
            entry = add(playlist, "entry", properties, producer=old.attrib["producer"], **span)
            if kind == "rich":
                effect, name, values = (
                    ("volume", "level", ("0", "-6"))
                    if audio
                    else ("qtblend", "rect", ("0 0 640 360 1", "9 9 320 180 1"))
                )
                add(
                    entry,
                    "filter",
                    {
                        "mlt_service": effect,
                        "kdenlive_id": effect,
                        name: f"{first}={values[0]};{first + 19}={values[1]}",
                    },
                )
    sequence = tree.findall("tractor")[-2]
    leaves = (
        [{"data": f"{track}:{start}:-1", "leaf": "clip", "type": "Leaf"} for track in (1, 2)] for start in starts[:-1]
    )
    groups = [] if kind == "plain" else [{"children": pair, "type": "AVSplit"} for pair in leaves]
    next(it for it in sequence if it.get("name", "").endswith(".groups")).text = json.dumps(groups, indent=4)
    if kind == "rich":
        add(
            sequence,
            "filter",
            {"mlt_service": "avfilter.subtitles", "internal_added": 237, "av.filename": f"{path.name}.ass"},
        )
        head = (root / "subtitles.kdenlive.ass").read_text().split("Dialogue")[0]
        cues = (
            f"Dialogue: 0,{clock(at, 2)},{clock(at + 15, 2)},Default,,0,0,0,,Words at {at}\n" for at in starts[:-1:2]
        )
        Path(f"{path}.ass").write_text(head + "".join(cues))
    ElementTree.indent(tree, " ")
    tree.write(path, encoding="utf-8", xml_declaration=True)
    return path


def cases(session: Session) -> Iterator[tuple[list[Json], Json]]:
    """Each operation, after what it needs."""
    tracks = session.read("project_info", limit=2)["tracks"]
    video, audio = (
        max((t for t in tracks if t["kind"] == kind), key=lambda t: t["clipCount"]) for kind in ("video", "audio")
    )

    def middle(track: Json) -> list[Json]:
        page = session.read("project_info", trackId=track["id"], start=track["duration"] // 2, limit=2)
        return [clip for it in page["tracks"] for clip in it["clips"]]

    shots, sound, end = middle(video), middle(audio)[-1], session.opened["duration"]
    clip, at, top = shots[-1]["id"], shots[-1]["start"], tracks[-1]["id"]
    title = op("add_title", trackId=top, at=end, durationFrames=50, text="Title", as_="made")
    composition = op("add_composition", trackId=top, at=end, durationFrames=9, effect="dissolve", as_="made")
    effect, mix = op("add_effect", target=top, effect="qtblend"), op("add_crossfade", clipId=clip, durationFrames=4)
    group, guide = op("group_clips", clipIds=[shots[0]["id"], sound["id"]]), op("set_guide", at=at, text="Guide")
    subtitle, source = (
        op("set_subtitle", at=at, durationFrames=9, text="Words"),
        {"sourceId": sound["sourceId"], "sourceIn": 0},
    )
    alone = [
        op("split_clip", clipId=clip, offset=2),
        op("remove_ranges", trackId=video["id"], ranges=spread(1000, video["duration"]), allowDesync=True),
        op("ripple_delete", ranges=spread(1000, end)),
        op("insert_gap", at=at, durationFrames=9),
        op("set_clip_audio", clipId=sound["id"], gainDb=-6, fadeInFrames=2, fadeOutFrames=2),
        op("set_video_fades", clipId=clip, fadeInFrames=2),
        op("insert_audio_clip", trackId=audio["id"], at=end, sourceOut=5, **source),
        op("replace_audio_clip", clipId=sound["id"], **source),
        op("insert_clip", trackId=video["id"], sourceId=shots[-1]["sourceId"], at=at, sourceOut=2, mode="overwrite"),
        op("replace_clip", clipId=clip, sourceId=shots[-1]["sourceId"]),
        op("move_clip", clipId=clip, at=end),
        op("remove_clip", clipId=clip),
        op("trim_clip", clipId=clip, edge="end", by=-1),
        op("trim_clip", clipId=clip, edge="end", by=-1, mode="ripple"),
        op("set_speed", clipId=clip, speed=2),
        op("level_clips", target=sound["id"]),
        op("duck_music", trackId=tracks[0]["id"], voiceTrackId=audio["id"]),
        op("add_color", trackId=top, at=end, durationFrames=9, color="#000000"),
        op("add_track", kind="video"),
        op("set_track", trackId=video["id"], name="Name"),
        op("remove_track", trackId=top),
        op("add_sequence", name="Name"),
        op("import_subtitles", path="legacy.kdenlive.srt"),
        op("relink_media", path="."),
    ]
    yield from (([], it) for it in [*alone, title, composition, effect, mix, group, guide, subtitle])
    yield [title], op("set_title", clipId="$made", text="Other")
    yield [composition], op("set_composition", compositionId="$made", durationFrames=5)
    yield [composition], op("remove_composition", compositionId="$made")
    yield [effect], op("set_effect", target=top, effect="qtblend", enabled=False)
    yield [effect], op("remove_effect", target=top, effect="qtblend")
    yield [mix], op("remove_crossfade", clipId=clip)
    yield [group], op("ungroup_clips", clipId=sound["id"])
    yield [guide], op("remove_guide", at=at)
    yield [subtitle], op("remove_subtitles", ranges=[{"start": at, "end": at + 1}])


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(root: Path, project: Path) -> None:
    rounds = 5 if project.stat().st_size > 20_000_000 else 9
    y = statistics.median(seconds_of(lambda: ElementTree.parse(project)) for _ in range(5))
    print(f"\n## {project.name}: {project.stat().st_size / 1e6:.2f} MB, Y = {y * 1000:.1f} ms\n")
    print("| Call | REST ms | Y | MCP ms | Y | Reply bytes |\n|---|--:|--:|--:|--:|--:|")
    with running(root) as daemon:

        def row(name: str, call: Callable[[str], object], after: Callable[[Any], object] = lambda _: None) -> None:
            times: dict[str, list[float]] = {transport: [] for transport in TRANSPORTS}
            size = 0
            for transport in TRANSPORTS * rounds:  # in turn, so that neither meets a colder process
                try:
                    reply = call(transport)
                except Refused as refusal:
                    return print(f"| {name} | {refusal} | | | | |")
                times[transport].append(daemon.seconds)
                size = size or daemon.reply_bytes
                after(reply)
            cells = [f"{median * 1000:.2f} | {median / y:.3f}" for median in map(statistics.median, times.values())]
            print(f"| {name} | {' | '.join(cells)} | {size} |", flush=True)

        def opened(transport: str = "REST") -> Session:
            return Session(daemon, daemon.call("project_open", {"path": str(project)}, transport))

        row("project_open", opened, lambda it: it.read("project_close"))
        row("project_close", lambda via: opened().read("project_close", via))
        session = opened()

        def undo(_: object = None) -> None:
            session.change("project_revert", toRevision=0)

        for needs, operation in list(cases(session)):

            def edit(transport: str, needs: list[Json] = needs, operation: Json = operation) -> object:
                made = session.apply(*needs).get("names", {}).get("made", "") if needs else ""
                return session.apply(json.loads(json.dumps(operation).replace("$made", made)), transport=transport)

            row(" ".join([operation["type"], operation.get("mode", "")]).strip(), edit, undo)
            undo()
        row("project_import_audio", lambda via: session.change("project_import_audio", via, path="music.ogg"), undo)
        row(
            "project_import_media, an image",
            lambda via: session.change("project_import_media", via, paths=["still.png"]),
            undo,
        )
        cut = op("ripple_delete", ranges=spread(1000, session.opened["duration"]))
        row("project_revert", lambda via: session.apply(cut) and session.change("project_revert", via, toRevision=0))
        session.apply(cut)
        for tool in ("project_info", "project_validate", "project_history", "transcript_read"):
            row(tool, partial(session.read, tool))
        row("project_info, 50,000 clips", lambda via: session.read("project_info", via, limit=50_000))
        row("timeline_view timeline", lambda via: session.read("timeline_view", via, kind="timeline"))
        row(
            "project_save_as",
            lambda via: session.change("project_save_as", via, path=f"saved-{next(serial)}.kdenlive"),
            lambda _: list(map(Path.unlink, root.glob("saved-*"))),
        )
        for tool in ("session_list", "file_list", "reference"):
            row(tool, partial(daemon.call, tool, {}))
        new = {"path": "new.kdenlive", "width": 1920, "height": 1080, "fps": {"numerator": 25, "denominator": 1}}
        row(
            "project_create",
            lambda via: Session(daemon, daemon.call("project_create", new, via)),
            lambda it: it.read("project_close"),
        )
        print(f"\nA read elsewhere, during a long batch here: {read_during_batch(session) * 1000:.2f} ms (median)")
        session.read("project_close")
    if rounds > 5:
        with running(root) as daemon:
            for _ in range(8):
                opened()
            print(f"Resident: {daemon.idle_mib:.1f} MiB idle, {daemon.resident_mib():.1f} MiB with 8 sessions")
            print(f"Start to first answer: {daemon.start_seconds * 1000:.1f} ms")


def read_during_batch(session: Session) -> float:
    daemon = session.daemon
    other = Session(daemon, daemon.call("project_open", {"path": "plain.kdenlive"}))
    batch = {
        "expectedRevision": session.revision,
        "dryRun": True,
        "operations": [op("insert_gap", at=0, durationFrames=1)] * 100,
    }
    busy = http.client.HTTPConnection(daemon.address)
    busy.request(
        "POST",
        f"/v1/sessions/{session.opened['sessionId']}/edits",
        json.dumps(batch),
        {"Authorization": "Bearer bench"},
    )
    times = [daemon.seconds for _ in range(15) if other.read("project_info")]
    busy.getresponse().read()
    return statistics.median(times)


def quietly(*command: str | Path) -> None:
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "DISPLAY": "none"}
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment)


def measure_media(root: Path) -> None:
    print("\n## Media\n\n| Work | Ours, s | Theirs, s | Theirs / ours |\n|---|--:|--:|--:|")

    def compare(name: str, ours: Callable[[], float], theirs: Callable[[], object]) -> None:
        pairs = [(ours(), seconds_of(theirs)) for _ in range(3)]
        own, other = (statistics.median(side) for side in zip(*pairs, strict=True))
        print(f"| {name} | {own:.3f} | {other:.3f} | {other / own:.2f} |", flush=True)

    bursts = "anoisesrc=d=60:r=48000:seed=1,volume='if(lt(mod(t,5),3),0.3,0.002)':eval=frame"
    for ending in ("wav", "mp3", "m4a"):
        quietly("ffmpeg", "-f", "lavfi", "-i", bursts, "-ac", "2", root / f"minute.{ending}")
        target = root / f"long.{ending.replace('m4a', 'mp4')}"
        quietly("ffmpeg", "-stream_loop", "29", "-i", root / f"minute.{ending}", "-c", "copy", target)
    with wave.open(str(root / "long.wav")) as long:
        assert long.getnframes() == 30 * 60 * 48_000

    def analyse(name: str, kind: str) -> float:
        with running(root) as daemon:  # a new daemon has nothing cached
            session = Session(daemon, daemon.call("project_open", {"path": "plain.kdenlive"}))
            source = session.change("project_import_audio", path=name)["sourceId"]
            session.apply(op("insert_clip", trackId="A2", sourceId=source, at=0))
            assert session.read("timeline_analyze", kind=kind, trackId="A2")["count"] == (
                360 if kind == "silence" else 1
            )
            seconds = daemon.seconds
            session.read("project_close")
            return seconds

    for name, kind, their_filter in [
        ("long.wav", "silence", "silencedetect"),
        ("long.mp3", "silence", "silencedetect"),
        ("long.mp4", "silence", "silencedetect"),
        ("long.wav", "loudness", "ebur128=framelog=verbose"),
    ]:
        theirs = ("ffmpeg", "-i", root / name, "-af", their_filter, "-f", "null", "-")
        compare(f"{kind}, 30 minutes, {name}, against ffmpeg", partial(analyse, name, kind), partial(quietly, *theirs))

    with running(root) as daemon:
        session = Session(daemon, daemon.call("project_open", {"path": "layers.kdenlive"}))

        def render() -> None:
            job = session.change("render_start", path=f"render-{next(serial)}.mp4")
            assert daemon.call("job_status", {"jobId": job["jobId"], "waitSeconds": 300})["state"] == "done"

        h264 = "movflags=+faststart vcodec=libx264 pix_fmt=yuv420p acodec=aac ab=192k crf=20 preset=medium real_time=-1"
        melt = ("melt", f"{root}/layers.kdenlive", "-consumer", f"avformat:{root}/melt.mp4", *h264.split())
        compare("render of 250 frames, against melt", partial(seconds_of, render), partial(quietly, *melt))
        calls: list[tuple[str, str, Json]] = [
            ("timeline_view, 9 frames", "timeline_view", {"kind": "frames"}),
            ("timeline_analyze scenes, 10 s", "timeline_analyze", {"kind": "scenes", "trackId": "V1"}),
            ("project_import_media, a video", "project_import_media", {"expectedRevision": 0, "paths": ["proxy.mp4"]}),
        ]
        for name, tool, arguments in calls:
            print(f"| {name} | {seconds_of(partial(session.read, tool, 'REST', **arguments)):.3f} | | |")
        job = session.read("render_start", expectedRevision=1, path="cancelled.mp4")
        print(f"| render_start | {daemon.seconds:.3f} | | |")
        for tool in ("job_status", "job_cancel"):
            print(f"| {tool} | {seconds_of(partial(daemon.call, tool, {'jobId': job['jobId']})):.3f} | | |")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("projects", nargs="*", type=Path)
    parser.add_argument("--clips", nargs="*", type=int, default=[2_000, 15_000, 150_000])
    parser.add_argument("--kinds", nargs="+", default=["plain", "grouped", "rich"])
    parser.add_argument("--no-media", action="store_true")
    arguments = parser.parse_args()
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=REPOSITORY, check=True)
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary).resolve()
        shutil.copytree(REPOSITORY / "fixtures/projects", root, dirs_exist_ok=True)
        for project in [root / "mixes.kdenlive", *arguments.projects]:
            for file in project.parent.glob(f"{project.name}*") if project.parent != root else []:
                shutil.copyfile(file, root / file.name)
            measure(root, root / project.name)
        for clips, kind in itertools.product(arguments.clips, arguments.kinds):
            measure(root, generate(root, clips, kind))
        if not arguments.no_media:
            measure_media(root)


if __name__ == "__main__":
    main()
