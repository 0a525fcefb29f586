//! What needs melt, ffmpeg and espeak-ng.

use std::process::Command;

use reqwest::Method;

use crate::hearing::{pauses, with_sound};
use crate::support::film::{self, Picture, ffmpeg, pictures};
use crate::support::mcp::Mcp;
use crate::support::*;

fn render(session: &Session, input: Value) -> Value {
    session.daemon.finish(&session.post("renders", input).unwrap())
}

fn numbers(session: &Session, name: &str, mut input: Value) -> Vec<usize> {
    input["path"] = json!(name);
    let status = render(session, input);
    assert_eq!(status["state"], "done", "{status}");
    pictures(&session.daemon.folder.path(name)).iter().map(Picture::number).collect()
}

/// A render that takes minutes.
fn long_render(daemon: &Daemon, name: &str) -> Value {
    let session = daemon.create((1920, 1080), (25, 1));
    session.apply([op!(add_color, trackId: "V1", at: 0, durationFrames: 100_000, color: "#336699")]);
    session.post("renders", json!({"path": name})).unwrap()
}

fn melts_of(folder: &Folder) -> usize {
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    processes
        .filter(|process| process.path().join("cwd").read_link().is_ok_and(|it| it.starts_with(folder.state())))
        .count()
}

#[test]
#[ignore = "needs ffmpeg"]
fn video_is_imported_with_its_streams_and_length() {
    let daemon = Daemon::start();
    let path = |name: &str| daemon.folder.path(name).display().to_string();
    let counter = daemon.folder.path("counter.mp4");
    ffmpeg(&counter, &format!("-map 0:a -map 0:v -c copy {} -an -c copy {}", path("a.mkv"), path("b.mov")));
    daemon.folder.write("broken.mp4", "not a film");
    daemon.folder.write("list.mp4", "ffconcat version 1.0\nfile counter.mp4\n");
    let session = daemon.create((640, 360), (30_000, 1001));
    let sources =
        session.post("media", json!({"paths": ["counter.mp4", "a.mkv", "b.mov"]})).unwrap()["sources"].clone();
    let facts: Vec<_> = list(&sources).iter().map(|it| json!([it["durationFrames"], it["hasAudio"]])).collect();
    assert_eq!(facts, [json!([299, true]), json!([299, true]), json!([299, false])]);
    for name in ["broken.mp4", "list.mp4"] {
        assert_eq!(session.post("media", json!({"paths": ["still.png", name]})).unwrap_err()["code"], "INVALID_MEDIA");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn less_usual_files_are_imported_whole_and_damaged_ones_are_refused() {
    let daemon = Daemon::start();
    let (folder, session) = (&daemon.folder, daemon.create((640, 360), (25, 1)));
    let make = |name: &str, options: &str| {
        ffmpeg(&folder.path("counter.mp4"), &format!("{options} {}", folder.path(name).display()))
    };
    for (name, options, frames) in [
        ("sound-runs-on.mp4", "-vf trim=end=2 -c:a copy", 250),
        ("fragmented.m4a", "-vn -t 4 -movflags frag_keyframe+empty_moov -frag_duration 1000000", 100),
        ("plain.caf", "-vn -t 4", 100),
        ("dvd.mpg", "-t 4", 100),
        ("loop.gif", "-t 2", 50),
    ] {
        make(name, options);
        let source = session.post("media", json!({"paths": [name]})).unwrap()["sources"][0].clone();
        assert!((number(&source["durationFrames"]) - frames).abs() <= 1, "{source}");
        if source["hasAudio"] == true {
            session.apply([
                op!(insert_clip, trackId: "A1", sourceId: source["sourceId"], at: 0, mode: "insert", linked: false),
            ]);
        }
    }
    assert_eq!(session.post("analyses", json!({"kind": "silence", "trackId": "A1"})).unwrap()["count"], 0);

    for (name, options, code) in [
        ("short.mkv", "-c copy", "INVALID_MEDIA"),
        ("short.mp4", "-c copy -movflags faststart", "INVALID_MEDIA"),
        ("wiped.m4a", "-vn -c copy", "INVALID_AUDIO"),
    ] {
        make(name, options);
        let mut bytes = std::fs::read(folder.path(name)).unwrap();
        let third = bytes.len() / 3;
        if name.starts_with("short") {
            bytes.truncate(2 * third)
        } else {
            bytes[third..2 * third].fill(0)
        }
        folder.write(name, bytes);
        assert_eq!(session.post("media", json!({"paths": [name]})).unwrap_err()["code"], code, "{name}");
    }
}

#[test]
#[ignore = "needs melt"]
fn no_import_is_longer_than_what_mlt_can_play() {
    let daemon = Daemon::start();
    let session = daemon.create((640, 360), (60, 1));
    for path in crate::importing::samples(&daemon.folder) {
        let xml = run(Command::new("melt")
            .args(["-profile", "atsc_720p_60"])
            .arg(daemon.folder.path(&path))
            .args(["-consumer", "xml"]));
        let root = reference::Element::parse(&String::from_utf8(xml).unwrap());
        let playable: i64 = root.descendants().iter().find_map(|it| it.property("length")).unwrap().parse().unwrap();
        let ours = number(&session.post("audio", json!({"path": path})).unwrap()["durationFrames"]);
        assert!(ours <= playable && ours >= 120.min(playable - 1), "{path}: {ours} of {playable}");
    }
}

#[test]
#[ignore = "needs ffmpeg and espeak-ng"]
fn pauses_in_real_speech_are_found_untuned_and_no_word_is_cut() {
    let daemon = Daemon::start();
    let (clean, spoken) =
        sound::speech(&["Sixth months' worth of fifths.", "Huh, perhaps.", "It stops, then it fades off."]);
    for (name, gain, noise) in [
        ("studio.wav", 1.0, -200.0),
        ("room.mp3", 1.0, -50.0),
        ("fan.mkv", 1.0, -36.0),
        ("far.m4a", 0.02, -75.0),
        ("call.opus", 0.5, -60.0),
    ] {
        let mut samples: Vec<_> = clean.iter().map(|sample| sample * gain).collect();
        sound::add_noise(&mut samples, noise);
        sound::write_wav(&daemon.folder.path("source.wav"), &samples, 2, 32);
        ffmpeg(&daemon.folder.path("source.wav"), daemon.folder.path(name).to_str().unwrap());
        let found =
            pauses(&with_sound(&daemon, name).post("analyses", json!({"kind": "silence", "trackId": "A1"})).unwrap());
        assert!(found.len() == 4 && found.iter().all(|(start, end)| end - start >= 36), "{name}: {found:?}");
        assert!(
            spoken
                .iter()
                .cloned()
                .flatten()
                .all(|frame| !found.iter().any(|&(start, end)| (start..end).contains(&(frame as i64)))),
            "{name}: {found:?} {spoken:?}"
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_file_that_was_trimmed_or_shifted_without_encoding_is_heard_as_it_plays() {
    let daemon = Daemon::start();
    let path = |name: &str| daemon.folder.path(name).display().to_string();
    let burst = "-g 125 -af volume=between(t\\,6\\,7):eval=frame";
    ffmpeg(&daemon.folder.path("counter.mp4"), &format!("{burst} {}", path("full.mp4")));
    for (name, before, after, length, start) in [
        ("cut.mp4", "-ss 4", "", 150, 50),
        ("cut.m4a", "-ss 4", "-vn", 150, 50),
        ("late.mkv", "", "-output_ts_offset 3", 250, 150),
    ] {
        run(Command::new("ffmpeg")
            .args(format!("{before} -i {} -c copy {after} {}", path("full.mp4"), path(name)).split_whitespace()));
        let options = json!({"kind": "silence", "trackId": "A1", "marginBefore": 0, "marginAfter": 0});
        let found = pauses(&with_sound(&daemon, name).post("analyses", options).unwrap());
        let expected = [0, start, start + 25, length];
        assert!(
            found.iter().flat_map(|it| [it.0, it.1]).zip(expected).all(|(is, must)| (is - must).abs() <= 2)
                && found.len() == 2,
            "{name}: {found:?}"
        );
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs melt and ffmpeg"]
fn a_melt_that_never_starts_is_tried_again() {
    let folder = Folder::new();
    let daemon = with_melt(&folder, "[ -e tried ] && exec melt \"$@\"; touch tried output.wav; sleep 600");
    assert_eq!(render(&daemon.open("plain"), json!({"path": "out.wav"}))["state"], "done");
}

/// A daemon whose melt is a shell script.
#[cfg(unix)]
fn with_melt(folder: &Folder, script: &str) -> Daemon {
    folder.write("tools/bin/melt", format!("#!/bin/bash\n{script}\n"));
    std::fs::set_permissions(folder.path("tools/bin/melt"), std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();
    Daemon::spawn(folder.command().arg("--melt").arg(folder.path("tools/bin/melt")), folder)
}

#[test]
#[ignore = "needs melt and ffmpeg"]
fn callers_that_hang_up_on_a_long_poll_free_their_place() {
    let daemon = Daemon::with(&["--limit", "connections=8"]);
    let job = format!("/v1/jobs/{}", text(&long_render(&daemon, "a.mp4")["jobId"]));
    for _ in 0..30 {
        let poll = daemon.request(Method::GET, &format!("{job}?waitSeconds=600"));
        assert!(poll.timeout(std::time::Duration::from_millis(50)).send().is_err());
    }
    assert_eq!(daemon.call(Method::DELETE, &job, None).unwrap()["state"], "cancelled");
}

#[test]
#[ignore = "needs melt, ffmpeg and espeak-ng"]
fn loudness_is_what_ffmpeg_measures() {
    let daemon = Daemon::start();
    let (samples, _) = sound::speech(&["How loud is this?", "About as loud as that, I should think."]);
    sound::write_wav(&daemon.folder.path("mono.wav"), &samples, 1, 16);
    ffmpeg(
        &daemon.folder.path("mono.wav"),
        &format!("-ar 22050 -ac 2 {}", daemon.folder.path("stereo.flac").display()),
    );
    for name in ["mono.wav", "stereo.flac", "music.ogg", "counter.mp4"] {
        let session = with_sound(&daemon, name);
        let ours = || {
            session.post("analyses", json!({"kind": "loudness", "trackId": "A1"})).unwrap()["track"]["lufs"]
                .as_f64()
                .unwrap()
        };
        let theirs = film::lufs(&daemon.folder.path(name));
        assert!((ours() - theirs).abs() <= 0.2, "{name}: {} for {theirs}", ours());

        session.cut(&[(40, 60)]);
        session.apply([
            op!(level_clips, target: "A1", lufs: -27),
            op!(set_clip_audio, clipId: session.id("A1", 1), fadeInFrames: 50),
        ]);
        render(&session, json!({"path": format!("{name}.wav")}));
        let theirs = film::lufs(&daemon.folder.path(&format!("{name}.wav")));
        assert!((ours() - theirs).abs() <= 0.2, "{name}, rendered: {} for {theirs}", ours());
    }
}

#[test]
#[ignore = "needs melt and ffmpeg"]
fn scenes_are_found_in_timeline_frames() {
    let daemon = Daemon::start();
    render(&daemon.open("nested"), json!({"path": "barred.mp4"}));
    ffmpeg(
        &daemon.folder.path("barred.mp4"),
        &format!("-vf crop=100:100:0:200,negate {}", daemon.folder.path("joined.mp4").display()),
    );
    let session = daemon.create((640, 360), (25, 1));
    let source = &session.post("media", json!({"paths": ["joined.mp4"]})).unwrap()["sources"][0]["sourceId"];
    session.apply([op!(insert_clip, trackId: "V1", sourceId: source, at: 100, sourceIn: 20)]);
    let cuts = || {
        session.post("analyses", json!({"kind": "scenes", "trackId": "V1", "threshold": 0.1})).unwrap()["cuts"].clone()
    };
    assert_eq!(cuts(), json!([140, 240]));
    session.apply([op!(set_speed, clipId: session.id("V1", 0), speed: 2)]);
    assert_eq!(cuts(), json!([120, 170]));
    let nest = op!(insert_clip, sequenceId: "$outer", trackId: "V1", sourceId: session.opened["sequenceId"], at: 5);
    let outer = &session.apply([op!(add_sequence, name: "Outer", as: "outer"), nest])["names"]["outer"];
    let input = json!({"kind": "scenes", "trackId": "V1", "threshold": 0.1, "sequenceId": outer});
    assert_eq!(session.post("analyses", input).unwrap()["cuts"], json!([105, 125, 175]));
}

#[test]
#[ignore = "needs melt and ffmpeg"]
fn renders_are_exact_and_use_originals() {
    let daemon = Daemon::start();
    let folder = &daemon.folder;
    // An empty root, a stale length and a consumer of its own: each misleads melt.
    let consumer = format!("<consumer mlt_service='avformat' target='{}'/></mlt>", folder.path("own.mp4").display());
    folder.write(
        "legacy.kdenlive",
        folder.read("legacy.kdenlive").replace("<mlt ", "<mlt root='' ").replace("</mlt>", &consumer),
    );
    let session = daemon.open("legacy");
    session.cut(&[(10, 30)]);
    let rendered = numbers(&session, "unsaved.mp4", json!({}));
    assert_eq!(
        (rendered.len(), rendered[9], rendered[10], rendered[229], folder.path("own.mp4").exists()),
        (230, 9, 30, 249, false)
    );

    let session = daemon.open("sources");
    assert_eq!(
        numbers(&session, "original.mp4", json!({"start": 140, "end": 150, "preset": "preview"})),
        (500..510).collect::<Vec<_>>()
    );
    assert_eq!(numbers(&session, "fast.mp4", json!({"start": 20, "end": 23})), [60, 62, 64]);
    let title = &pictures(&folder.path("fast.mp4"))[0];
    assert!((5..40).any(|x| title.pixel(x, 76)[0] > 90), "the title is not drawn");
    assert_eq!(numbers(&session, "remapped.mp4", json!({"start": 100, "end": 101})), [75]);
    let small = daemon.create((1280, 720), (25, 1));
    small.apply([
        op!(add_color, trackId: "V1", at: 0, durationFrames: 3, color: "#ffffff", as: "white"),
        op!(add_effect, target: "$white", effect: "qtblend", params: json!({"rect": "0 0 640 360 1"})),
    ]);
    assert_eq!(numbers(&small, "scaled.mp4", json!({"preset": "preview"})), [0b11111; 3]);
    for name in ["sound.m4a", "sound.mp3", "sound.flac"] {
        assert_eq!(render(&session, json!({"path": name, "end": 50}))["state"], "done");
    }
    let nested = daemon.open("nested");
    assert_eq!(
        numbers(&nested, "inner.mp4", json!({"sequenceId": nested.source("Inner")})),
        (500..600).collect::<Vec<_>>()
    );

    std::fs::remove_file(folder.path("other.mp4")).unwrap();
    assert_eq!(nested.post("renders", json!({"path": "missing.mp4"})).unwrap_err()["code"], "INVALID_MEDIA");
    assert_eq!(numbers(&nested, "before.mp4", json!({"start": 5, "end": 8})), [5, 6, 7]);
    assert_eq!(
        daemon.open("plain").post("renders", json!({"path": "fast.mp4"})).unwrap_err()["code"],
        "ALREADY_EXISTS"
    );
    assert_eq!(folder.names("../state/jobs"), [""; 0]);
}

#[test]
#[ignore = "needs melt"]
fn frames_are_those_of_the_unsaved_revision() {
    let daemon = Daemon::start();
    let session = daemon.open("plain");
    session.cut(&[(0, 100)]);
    let view = |query: &str| {
        let png = daemon.request(Method::GET, &format!("{}/view?kind=frames&{query}", session.url)).send().unwrap();
        png.error_for_status().unwrap().bytes().unwrap()
    };
    daemon.folder.write("one.png", view("frames=23"));
    assert_eq!(pictures(&daemon.folder.path("one.png"))[0].number(), 123);
    let sheet = resvg::tiny_skia::Pixmap::decode_png(&view("frames=140,1,2,3&width=640")).unwrap();
    let first: u32 =
        (0..10).map(|bit| u32::from(sheet.pixel(6 + bit * 32 + 16, 16).unwrap().green() > 128) << bit).sum();
    assert_eq!((sheet.width(), first), (658, 240));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs melt and ffmpeg"]
fn the_queue_is_bounded_and_cancel_and_shutdown_leave_nothing() {
    let mut daemon = Daemon::with(&["--limit", "jobs=2"]);
    let (folder, before) = (daemon.folder.clone(), daemon.folder.names(""));
    let [first, second] =
        ["a.mp4", "b.mp4"].map(|name| format!("/v1/jobs/{}", text(&long_render(&daemon, name)["jobId"])));
    assert_eq!(daemon.open("plain").post("renders", json!({"path": "c.mp4"})).unwrap_err()["code"], "BUSY");
    eventually("melt ran", || melts_of(&folder) == 1);
    assert_eq!([&first, &second].map(|job| daemon.get(job)["state"].clone()), ["running", "queued"]);
    assert_eq!(daemon.call(Method::DELETE, &first, None).unwrap()["state"], "cancelled");
    eventually("the next one ran", || daemon.get(&second)["state"] == "running" && melts_of(&folder) == 1);
    assert!(daemon.terminate().success());
    assert_eq!((melts_of(&folder), folder.names(""), folder.names("../state/jobs")), (0, before, Vec::new()));
}

#[test]
#[ignore = "needs melt and ffmpeg"]
fn progress_is_sent_while_a_client_waits() {
    let daemon = Daemon::start();
    let (mcp, job) =
        (Mcp::connect(&daemon), daemon.open("layers").post("renders", json!({"path": "out.mp4"})).unwrap());
    assert_eq!(
        mcp.call("job_status", &json!({"jobId": job["jobId"], "waitSeconds": 120})).unwrap()["result"]["frames"],
        250
    );
    let steps = mcp.client.service().0.lock().unwrap().clone();
    assert!(steps.len() > 2 && steps.iter().any(|step| (0.1..0.9).contains(step)), "{steps:?}");
}

#[test]
#[ignore = "needs melt and ffmpeg"]
fn a_project_cannot_make_melt_reach_outside() {
    let daemon = Daemon::start();
    let (folder, plain) = (&daemon.folder, daemon.folder.read("plain.kdenlive"));
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let (url, secret) = (
        format!("http://{}/a.mp4", listener.local_addr().unwrap()),
        folder.outside("secret.mp4").display().to_string(),
    );
    std::fs::copy(folder.path("other.mp4"), &secret).unwrap();
    folder.write(
        "inner.mlt",
        format!("<mlt><producer id='a'><property name='resource'>{secret}</property></producer></mlt>"),
    );
    let with_filter = |properties: &[(&str, &str)]| {
        let properties: String =
            properties.iter().map(|(name, value)| format!("<property name='{name}'>{value}</property>")).collect();
        plain.replace("</entry>", &format!("<filter>{properties}</filter></entry>"))
    };
    let playing = |resource: &str| plain.replace(">counter.mp4<", &format!(">{resource}<"));
    for project in [
        playing(&url),
        playing(&secret),
        playing("inner.mlt"),
        playing("inner.mlt").replace("-novalidate<", "<").replace(">avformat<", ">xml<"),
        plain.replace("-novalidate<", "<").replace(">avformat<", ">consumer<"),
        with_filter(&[("mlt_service", "watermark"), ("resource", &secret)]),
        with_filter(&[("mlt_service", "watermark"), ("resource", &url)]),
        with_filter(&[("mlt_service", "brightness"), ("properties", "preset")]),
        with_filter(&[("mlt_service", "avfilter.metadata"), ("av.mode", "print")]),
    ] {
        folder.write("bad.kdenlive", project);
        let session = daemon.open("bad");
        assert_eq!(session.post("renders", json!({"path": "out.mp4"})).unwrap_err()["code"], "INVALID_MEDIA");
        assert_eq!(
            daemon.call(Method::GET, &format!("{}/view?kind=frames", session.url), None).unwrap_err()["code"],
            "INVALID_MEDIA"
        );
    }
    assert!(listener.accept().is_err());
}

/// Whatever the checks of a project miss, the system still stops: here the program itself tries.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs ffmpeg and Landlock"]
fn a_program_is_confined_by_the_system() {
    let folder = Folder::new();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    std::fs::write(folder.outside("secret"), "secret").unwrap();
    let (outside, root, port) = (
        folder.outside("").display().to_string(),
        folder.path("").display().to_string(),
        listener.local_addr().unwrap().port(),
    );
    let attempts = [
        ("read-root", format!("cat {root}/plain.kdenlive")),
        ("write-own", "touch own".to_owned()),
        ("read-outside", format!("cat {outside}/secret")),
        ("read-system", "cat /etc/passwd".to_owned()),
        ("write-outside", format!("touch {outside}/new")),
        ("write-root", format!("touch {root}/new")),
        ("tcp", format!("echo >/dev/tcp/127.0.0.1/{port}")),
        ("udp", format!("echo >/dev/udp/127.0.0.1/{port}")),
        ("token", "test -n \"$KDENLIVE_MCP_TOKEN\"".to_owned()),
    ];
    let lines: String =
        attempts.iter().map(|(name, line)| format!("({line}) >/dev/null 2>&1 && did=\"$did {name}\"\n")).collect();
    let daemon = with_melt(&folder, &format!("{lines}echo \"did$did.\" >&2; exit 1"));
    let status = render(&daemon.open("plain"), json!({"path": "out.mp4"}));
    assert!(text(&status["error"]["message"]).ends_with("did read-root write-own."), "{status}");
    assert!(listener.accept().is_err() && !folder.path("out.mp4").exists());
}
