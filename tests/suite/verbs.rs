//! Each verb's own meaning.

use crate::support::reference::Element;
use crate::support::*;

/// Three linked pairs at 0..50, 50..100 and 100..150, with frames to spare, a title over the last, and a guide.
fn three_shots(daemon: &Daemon) -> Session<'_> {
    let session = daemon.open("plain");
    session.cut(&[(0, 20), (70, 90), (140, 160), (210, 250)]);
    session.apply([
        op!(add_title, trackId: "V2", at: 110, durationFrames: 20, text: "End"),
        op!(set_guide, at: 100, text: "Last"),
    ]);
    session
}

/// Applies an operation to the middle shot, and checks where clips are; picture and sound alike.
#[track_caller]
fn check(mut operation: Value, shots: &[(i64, i64, i64)], title_at: i64) {
    let daemon = Daemon::start();
    let session = three_shots(&daemon);
    if let Some(name) = operation.get_mut("sourceId") {
        *name = session.source(text(name));
    }
    if operation.get("clipId").is_some() {
        operation["clipId"] = session.id("V1", 1);
    }
    session.apply([operation]);
    assert_eq!((session.layout("V1"), session.layout("A1")), (shots.to_vec(), shots.to_vec()));
    assert_eq!((session.layout("V2")[0].0, number(&session.info()["guides"][0]["at"])), (title_at, title_at - 10));
    assert!(
        session
            .clips("V1")
            .iter()
            .zip(session.clips("A1"))
            .all(|(picture, sound)| picture["linkedClipId"] == sound["id"])
    );
    session.assert_round_trip("out");
}

const FIRST: (i64, i64, i64) = (0, 50, 20);
const LAST: (i64, i64, i64) = (100, 150, 160);

#[test]
fn insert() {
    let insert = |at: i64, mode: &str| op!(insert_clip, trackId: "V1", sourceId: "other.mp4", at: at, sourceIn: 5, sourceOut: 15, mode: mode);
    check(insert(160, "gap"), &[FIRST, (50, 100, 90), LAST, (160, 170, 5)], 110);
    check(insert(60, "insert"), &[FIRST, (50, 60, 90), (60, 70, 5), (70, 110, 100), (110, 160, 160)], 120);
    check(insert(60, "overwrite"), &[FIRST, (50, 60, 90), (60, 70, 5), (70, 100, 110), LAST], 110);
    check(op!(insert_gap, at: 50, durationFrames: 5), &[FIRST, (55, 105, 90), (105, 155, 160)], 115);
}

#[test]
fn move_and_remove() {
    check(op!(move_clip, clipId: 1, at: 200), &[FIRST, LAST, (200, 250, 90)], 110);
    check(op!(move_clip, clipId: 1, at: 10, mode: "overwrite"), &[(0, 10, 20), (10, 60, 90), LAST], 110);
    check(op!(remove_clip, clipId: 1), &[FIRST, LAST], 110);
    check(op!(remove_clip, clipId: 1, ripple: true), &[FIRST, (50, 100, 160)], 60);
}

#[test]
fn trim() {
    let trim = |edge: &str, by: i64, mode: &str| op!(trim_clip, clipId: 1, edge: edge, by: by, mode: mode);
    check(trim("start", 10, "plain"), &[FIRST, (60, 100, 100), LAST], 110);
    check(trim("start", 10, "ripple"), &[FIRST, (50, 90, 100), (90, 140, 160)], 100);
    check(trim("start", -10, "ripple"), &[FIRST, (50, 110, 80), (110, 160, 160)], 120);
    check(trim("end", 10, "ripple"), &[FIRST, (50, 110, 90), (110, 160, 160)], 120);
    check(trim("end", 5, "roll"), &[FIRST, (50, 105, 90), (105, 150, 165)], 110);
    check(op!(trim_clip, clipId: 1, by: -30, mode: "slip"), &[FIRST, (50, 100, 60), LAST], 110);
}

#[test]
fn replace_and_speed() {
    check(op!(replace_clip, clipId: 1, sourceId: "other.mp4", sourceIn: 7), &[FIRST, (50, 100, 7), LAST], 110);
    check(
        op!(replace_clip, clipId: 1, sourceId: "other.mp4", ripple: true),
        &[FIRST, (50, 200, 0), (200, 250, 160)],
        210,
    );
    check(op!(set_speed, clipId: 1, speed: 2, ripple: true), &[FIRST, (50, 75, 45), (75, 125, 160)], 85);
    check(op!(set_speed, clipId: 1, speed: -1), &[FIRST, (50, 100, 110), LAST], 110);
}

#[test]
fn crossfade() {
    check(op!(add_crossfade, clipId: 1, durationFrames: 11, ripple: true), &[FIRST, (39, 89, 90), (89, 139, 160)], 99);
    check(op!(add_crossfade, clipId: 1, durationFrames: 11), &[(0, 56, 20), (45, 100, 85), LAST], 110);
    let daemon = Daemon::start();
    let session = three_shots(&daemon);
    let (before, [middle, last]) = (session.outline(), [1, 2].map(|index| session.id("V1", index)));
    // The second joins two runs of mixes, so the first must change direction.
    session.apply([
        op!(add_crossfade, clipId: last, durationFrames: 10),
        op!(add_crossfade, clipId: middle, durationFrames: 10),
    ]);
    session.apply([op!(add_crossfade, clipId: last, durationFrames: 20)]);
    let root = Element::parse(&session.assert_round_trip("out"));
    let directions = |track: usize| {
        let mut mixes: Vec<_> =
            root.target(root.timeline().all("track").nth(track).unwrap()).all("transition").collect();
        mixes.sort_by_key(|mix| mix.frame("in", &root));
        mixes
            .iter()
            .map(|mix| ["a_track", "b_track", "reverse"].map(|name| mix.property(name).unwrap()).concat())
            .collect::<Vec<_>>()
    };
    assert_eq!([directions(2), directions(3)], [["010", "011"], ["010", "100"]]);
    session.apply([op!(remove_crossfade, clipId: last), op!(remove_crossfade, clipId: middle)]);
    assert_eq!(session.outline(), before);
}

#[test]
fn what_cannot_be_done_is_refused_by_name() {
    let daemon = Daemon::start();
    let session = three_shots(&daemon);
    let (clip, title, other, music) =
        (session.id("V1", 1), session.id("V2", 0), session.source("other.mp4"), session.import("music.ogg"));
    for (operation, code) in [
        (op!(insert_clip, trackId: "V1", sourceId: other, at: 149), "OVERLAP"),
        (op!(insert_clip, trackId: "V1", sourceId: "source99", at: 0), "UNKNOWN_SOURCE"),
        (op!(insert_clip, trackId: "V2", sourceId: music, at: 200), "INVALID_ARGUMENT"),
        (op!(insert_clip, trackId: "V2", sourceId: session.opened["sequenceId"], at: 200), "INVALID_ARGUMENT"),
        (op!(insert_clip, trackId: "A2", sourceId: music, at: 99_999_999), "INPUT_LIMIT"),
        (
            op!(insert_audio_clip, trackId: "A2", sourceId: music, at: 0, sourceIn: 0, sourceOut: 501),
            "INVALID_SOURCE_RANGE",
        ),
        (op!(insert_audio_clip, trackId: "V2", sourceId: music, at: 0, sourceIn: 0, sourceOut: 5), "INVALID_AUDIO"),
        (op!(replace_audio_clip, clipId: clip, sourceId: music, sourceIn: 451), "INVALID_SOURCE_RANGE"),
        (op!(move_clip, clipId: clip, at: 51), "OVERLAP"),
        (op!(trim_clip, clipId: clip, edge: "end", by: 1), "OVERLAP"),
        (op!(trim_clip, clipId: clip, edge: "end", by: -50), "INVALID_SOURCE_RANGE"),
        (op!(trim_clip, clipId: clip, by: -91, mode: "slip"), "INVALID_SOURCE_RANGE"),
        (op!(set_speed, clipId: clip, speed: 0.5), "OVERLAP"),
        (op!(set_speed, clipId: title, speed: 2), "UNSUPPORTED_EDIT"),
        (op!(add_crossfade, clipId: clip, durationFrames: 120), "INVALID_SOURCE_RANGE"),
        (op!(add_crossfade, clipId: title, durationFrames: 4), "INVALID_ARGUMENT"),
        (op!(set_clip_audio, clipId: clip, fadeInFrames: 1), "INVALID_ARGUMENT"),
        (op!(set_clip_audio, clipId: clip, fadeInFrames: 30, fadeOutFrames: 21), "INVALID_ARGUMENT"),
        (op!(set_clip_audio, clipId: clip, gainDb: 21), "INVALID_ARGUMENT"),
        (op!(set_clip_audio, clipId: title, gainDb: 0), "INVALID_AUDIO"),
        (op!(add_effect, target: clip, effect: "nothing"), "INVALID_ARGUMENT"),
        (op!(add_effect, target: clip, effect: "soften", params: json!({"radius": 2})), "INVALID_ARGUMENT"),
        (op!(add_effect, target: clip, effect: "qtblend", params: json!({"rect": "0=1 1;5=2 2"})), "INVALID_ARGUMENT"),
        (op!(add_effect, target: clip, effect: "qtblend", params: json!({"rect": "0 0 9 9 100"})), "INVALID_ARGUMENT"),
        (
            op!(add_effect, target: clip, effect: "soften", params: json!({"radius": [{"frame": 99, "value": 1}]})),
            "INVALID_ARGUMENT",
        ),
        (op!(remove_effect, target: clip, effect: "soften"), "UNKNOWN_TARGET"),
        (op!(set_guide, at: 1, text: "\u{0}"), "INVALID_ARGUMENT"),
        (op!(split_clip, clipId: "$nobody", offset: 1), "UNKNOWN_TARGET"),
    ] {
        assert_eq!(session.refusal(operation.clone()), code, "{operation}");
    }
}

#[test]
fn gain_leaves_keyframes_and_other_uses_alone() {
    let daemon = Daemon::start();
    let session = daemon.open("effects");
    let (before, clip) = (session.clips("A1"), session.id("A1", 0));
    session.apply([
        op!(set_clip_audio, clipId: clip, gainDb: -3),
        op!(set_clip_audio, clipId: clip, gainDb: -6.5, fadeOutFrames: 0),
    ]);
    let after = session.clips("A1");
    assert_eq!(after[0]["audio"], json!({"gainDb": -6.5, "fadeInFrames": 20, "fadeOutFrames": 0}));
    assert_eq!((&after[0]["effects"][0], &after[1]), (&before[0]["effects"][0], &before[1]));
    session.apply([op!(set_clip_audio, clipId: clip, gainDb: 0, fadeInFrames: 0, fadeOutFrames: 0)]);
    assert_eq!(session.clips("A1")[0]["effects"], json!([before[0]["effects"][0]]));
}

#[test]
fn keyframes_count_from_the_clips_start() {
    let daemon = Daemon::start();
    let session = three_shots(&daemon);
    let (clip, keys) = (session.id("V1", 1), json!([{"frame": 0, "value": "0.1"}, {"frame": 40, "value": "0.5"}]));
    let radius = || session.clips("V1")[1]["effects"][0]["params"]["radius"].clone();
    session.apply([op!(add_effect, target: clip, effect: "soften", params: json!({"radius": keys}))]);
    assert!(session.save("out").contains(">90=0.1;130=0.5<"));
    session.apply([
        op!(replace_clip, clipId: clip, sourceId: session.source("other.mp4"), sourceIn: 3),
        op!(set_effect, target: clip, effect: "soften", enabled: false),
    ]);
    assert_eq!((radius(), &session.clips("V1")[1]["effects"][0]["disabled"]), (keys, &json!(true)));
    session.apply([op!(set_speed, clipId: clip, speed: 2)]);
    assert_eq!(radius()[1]["frame"], 20);
    session
        .apply([op!(remove_effect, target: clip, effect: "soften"), op!(add_effect, target: clip, effect: "volume")]);
    assert_eq!((radius(), &session.clips("A1")[1]["effects"][0]["effect"]), (Value::Null, &json!("volume")));
    assert_eq!(
        daemon.get("/v1/reference?effect=BLUR")["effects"]["matches"][0]["params"][0]["takes"],
        "a number from 0 to 1"
    );
}

#[test]
fn tracks_renumber_compositions_and_groups() {
    let daemon = Daemon::start();
    let session = daemon.open("layers");
    session.apply([
        op!(add_track, kind: "audio", name: "Effects"),
        op!(add_track, kind: "video", aboveTrackId: "V1"),
        op!(remove_track, trackId: "A2"),
    ]);
    session.apply([op!(set_track, trackId: "A2", muted: true)]);
    let root = Element::parse(&session.assert_round_trip("out"));
    let tracks = |it: &Element| ["a_track", "b_track"].map(|side| it.property(side).unwrap()).concat();
    assert_eq!(root.timeline().all("transition").map(tracks).collect::<Vec<_>>(), ["01", "02", "45", "03", "04", "05"]);
    assert_eq!(root.timeline().property("kdenlive:sequenceproperties.tracksCount"), Some("5"));
}

#[test]
fn a_group_moves_as_one_until_it_is_dissolved() {
    let daemon = Daemon::start();
    let session = three_shots(&daemon);
    let (shot, title) = (session.id("V1", 2), session.id("V2", 0));
    session.apply([op!(group_clips, clipIds: [&shot, &title]), op!(move_clip, clipId: title, at: 210)]);
    assert_eq!((session.layout("A1")[2].0, session.layout("V2")[0].0), (200, 210));
    session.assert_round_trip("out");
    session.apply([
        op!(ungroup_clips, clipId: shot),
        op!(move_clip, clipId: shot, at: 300),
        op!(ungroup_clips, clipId: shot),
        op!(move_clip, clipId: shot, at: 400),
    ]);
    assert_eq!(["A1", "V1", "V2"].map(|track| session.layout(track).last().unwrap().0), [300, 400, 210]);
}

#[test]
fn overwriting_one_half_leaves_pairs_on_both_sides() {
    let daemon = Daemon::start();
    let session = daemon.open("plain");
    session.apply([op!(add_color, trackId: "V1", at: 100, durationFrames: 20, color: "#000000", mode: "overwrite")]);
    assert_eq!(
        (session.layout("A1"), &session.clips("V1")[2]["linkedClipId"]),
        (vec![(0, 120, 0), (120, 250, 120)], &session.id("A1", 1))
    );
}

#[test]
fn a_fade_outlasts_a_crossfade() {
    let daemon = Daemon::start();
    let session = three_shots(&daemon);
    let clip = session.id("V1", 1);
    session.apply([op!(set_video_fades, clipId: clip, fadeInFrames: 5)]);
    session.apply([op!(add_crossfade, clipId: clip, durationFrames: 20), op!(remove_crossfade, clipId: clip)]);
    assert_eq!(session.clips("V1")[1]["video"]["fadeInFrames"], 5);
}

#[test]
fn what_is_placed_stays_visible() {
    let daemon = Daemon::start();
    let session = daemon.open("sources");
    let title = session.id("V2", 0);
    session.apply([
        op!(add_effect, target: title, effect: "qtblend", params: json!({"rect": "1 2 30 40"})),
        op!(set_title, clipId: title, text: "Forty-five letters are too many for the frame"),
    ]);
    let saved = session.save("out");
    assert!(saved.contains(">0=1 2 30 40 1<") && saved.contains("font-pixel-size=\"20\""));
}

#[test]
fn users_text_stays_text() {
    const TEXT: &str = "<b>&amp; \"q\" ]]> {\\an8} \\N $1 %s, \u{1f3ac}\nsecond";
    let daemon = Daemon::start();
    let session = daemon.open("plain");
    session.apply([
        op!(add_title, trackId: "V2", at: 0, durationFrames: 10, text: "old", as: "title"),
        op!(set_title, clipId: "$title", text: TEXT),
        op!(set_guide, at: 1, text: TEXT),
        op!(set_subtitle, at: 2, durationFrames: 5, text: TEXT),
        op!(set_track, trackId: "V1", name: TEXT),
    ]);
    session.assert_round_trip("out");
    let reopened = daemon.open("out");
    let info = reopened.info();
    let title = list(&info["media"]).iter().find_map(|media| media["texts"].get(0)).unwrap();
    assert_eq!(
        [text(title), text(&info["guides"][0]["text"]), text(&info["tracks"][2]["name"]), &reopened.cues()[0].2],
        [TEXT; 4]
    );
}

#[test]
fn subtitles_are_imported_changed_found_and_removed() {
    let daemon = Daemon::start();
    daemon.folder.write(
        "a.vtt",
        "\u{feff}WEBVTT\r\n\r\n00:00.400 --> 00:01.000\r\n<i>Uno</i>\r\n\r\n00:06.000 --> 00:07.000\r\nDos\r\ntres\r\n",
    );
    daemon.folder.write("latin.srt", b"1\n00:00:01,000 --> 00:00:02,000\ncaf\xe9\n");
    let session = daemon.open("subtitles");
    session.apply([op!(import_subtitles, path: "a.vtt"), op!(remove_subtitles, ranges: ranges(&[(30, 100)]))]);
    assert_eq!(session.cues(), [(10, 25, "Uno".into()), (150, 175, "Dos\ntres".into()), (220, 240, "Four".into())]);
    let found = |query: &str| {
        Value::from_iter(
            list(&session.get(&format!("/transcript?query={query}"))["cues"]).iter().map(|cue| cue["number"].clone()),
        )
    };
    assert_eq!(["DOS+tres", "uno,+dos!", "uno+tres"].map(found), [json!([2]), json!([1, 2]), json!([])]);
    assert_eq!(session.refusal(op!(import_subtitles, path: "latin.srt")), "INVALID_ENCODING");
    session.assert_round_trip("out");
    assert!(daemon.folder.read("out.kdenlive.ass").contains("Yellow,,0,0,0,,{\\i1}Uno{\\i0}"));
}

#[test]
fn relinking_goes_by_hash_and_never_guesses() {
    let daemon = Daemon::start();
    let folder = &daemon.folder;
    for (name, copies) in
        [("counter.mp4", &["found/renamed.mp4"][..]), ("still.png", &["found/a/still.png", "found/b/still.png"])]
    {
        let bytes = std::fs::read(folder.path(name)).unwrap();
        copies.iter().for_each(|copy| folder.write(copy, &bytes));
        std::fs::remove_file(folder.path(name)).unwrap();
    }
    folder.write("found/counter.mp4", "another file of that name");
    let session = daemon.open("sources");
    let notes = session.apply([op!(relink_media, path: "found")])["changes"]["sources"]["notes"].to_string();
    assert!(notes.contains("several files fit"), "{notes}");
    let saved = session.save("out");
    assert!(saved.contains(":found/renamed.mp4<") && !saved.contains("counter.mp4<") && saved.contains(">still.png<"));
}

#[test]
fn relinking_finds_proxies_the_files_of_effects_and_what_moved_with_the_project() {
    let daemon = Daemon::start();
    let folder = &daemon.folder;
    let lut = "<filter><property name='mlt_service'>avfilter.lut3d</property><property name='av.file'>/gone/my.cube</property></filter></entry>";
    let project = folder.read("sources.kdenlive").replacen("</entry>", lut, 1);
    folder.write(
        "moved.kdenlive",
        project.replace("<mlt ", "<mlt root='/gone/film' ").replace(">still.png<", ">/gone/film/still.png<"),
    );
    folder.write("found/my.cube", "LUT_3D_SIZE 2");
    std::fs::rename(folder.path("proxy.mp4"), folder.path("found/proxy.mp4")).unwrap();
    let session = daemon.open("moved");
    assert!(session.get("/validation")["media"].to_string().contains("proxy of"));
    session.apply([op!(relink_media, path: "found")]);
    assert_eq!(session.get("/validation")["valid"], true);
    let saved = session.save("out").replace("root='/gone/film'", "");
    assert!(saved.contains(">found/my.cube<") && !saved.contains("/gone/") && !saved.contains(">proxy.mp4<"));

    // What we import is known again by its content, and not mistaken for another file of its name.
    let session = daemon.open("plain");
    session.import("music.ogg");
    std::fs::rename(folder.path("music.ogg"), folder.path("found/renamed.ogg")).unwrap();
    folder.write("found/music.ogg", "another file");
    session.apply([op!(relink_media, path: "found")]);
    assert!(session.save("imported").contains(">found/renamed.ogg<"));
}

#[test]
fn an_image_inside_a_title_is_not_missing() {
    let daemon = Daemon::start();
    let image = "&lt;item&gt;&lt;content url='gone.png' base64='AA'/&gt;&lt;/item&gt;&lt;/kdenlivetitle";
    daemon.folder.patch("sources.kdenlive", "&lt;/kdenlivetitle", image);
    assert_eq!(daemon.open("sources").apply([op!(relink_media, path: ".")])["changes"]["sources"], Value::Null);
}

#[test]
fn a_title_with_more_lines_stays_in_the_frame() {
    let daemon = Daemon::start();
    let session = daemon.open("plain");
    session.apply([
        op!(add_title, trackId: "V2", at: 0, durationFrames: 9, text: "Name", position: "bottom", as: "title"),
        op!(set_title, clipId: "$title", text: "Name\nRole\nFirm"),
    ]);
    let saved = session.save("out");
    let number = |name: &str| {
        saved.split_once(&format!(" {name}=\"")).unwrap().1.split('"').next().unwrap().parse::<u32>().unwrap()
    };
    assert_eq!((number("box-height"), number("y") + number("box-height")), (135, 345));
}

#[test]
fn a_batch_builds_on_what_it_made() {
    let daemon = Daemon::start();
    let session = daemon.create((1080, 1920), (30, 1));
    assert!(!daemon.folder.path("new.kdenlive").exists());
    let operations = json!([
        op!(add_sequence, name: "Intro", as: "intro"),
        op!(add_color, sequenceId: "$intro", trackId: "V1", at: 0, durationFrames: 60, color: "#ff0000"),
        op!(insert_clip, trackId: "V1", sourceId: "$intro", at: 5, as: "nested"),
        op!(add_composition, trackId: "V1", at: 5, durationFrames: 10, effect: "dissolve", as: "in"),
        op!(set_composition, compositionId: "$in", durationFrames: 20),
        op!(set_video_fades, clipId: "$nested", fadeOutFrames: 10),
    ]);
    let mut tried = session.post("edits", json!({"operations": operations, "dryRun": true})).unwrap();
    assert_eq!(
        (session.info()["sequenceCount"].clone(), tried.as_object_mut().unwrap().remove("dryRun")),
        (json!(1), Some(json!(true)))
    );
    tried["revision"] = json!(1);
    assert_eq!(session.post("edits", json!({"operations": operations})), Ok(tried));
    assert_eq!((session.layout("A1"), &session.track("V1")["compositions"][0]["end"]), (vec![(5, 65, 0)], &json!(25)));
    session.assert_round_trip("new");
}

#[test]
fn history_reads_well_and_no_id_is_used_twice() {
    let daemon = Daemon::with(&["--limit", "history_depth=2"]);
    let session = daemon.open("plain");
    let split = || session.apply([op!(split_clip, clipId: "clip2", offset: 50, as: "rest")])["names"]["rest"].clone();
    let first = split();
    assert_eq!(
        session.get("/history")["revisions"][1],
        json!({"revision": 1, "did": ["Split clip2 (counter.mp4 on V1) at frame 50"]})
    );
    assert_eq!(session.revert(0)["changes"]["counts"]["removed"], 2);
    assert_ne!(split(), first);
    assert_eq!(session.refusal(op!(remove_clip, clipId: first)), "UNKNOWN_TARGET");
    session.revert(1);
    assert_eq!(session.id("V1", 1), first);
    let kept: Vec<_> = list(&session.get("/history")["revisions"]).iter().map(|it| number(&it["revision"])).collect();
    assert_eq!(kept, [0, 2, 3, 4]);
}
