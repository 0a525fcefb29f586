//! The other operations, and new projects.

use std::collections::BTreeSet;

use crate::support::film::{self, Picture, pictures};
use crate::support::kdenlive::{self, assert_accepts, play};
use crate::support::sound::{self, rms, strength};
use crate::support::*;

#[test]
#[ignore = "needs Kdenlive"]
fn gain_fades_and_new_sound_are_heard_where_they_belong() {
    let daemon = Daemon::start();
    sound::write_wav(&daemon.folder.path("tone.wav"), &sound::tone(880.0, 0.25, 60), 2, 16);
    let session = daemon.open("plain");
    let (tone, clip) = (session.import("tone.wav"), session.id("A1", 0));
    session.apply([
        op!(split_clip, clipId: clip, offset: 200, as: "replaced"),
        op!(split_clip, clipId: clip, offset: 100, as: "faded"),
        op!(split_clip, clipId: clip, offset: 50, as: "quiet"),
        op!(set_clip_audio, clipId: "$quiet", gainDb: -6),
        op!(set_clip_audio, clipId: "$faded", fadeInFrames: 40, fadeOutFrames: 40),
        op!(replace_audio_clip, clipId: "$replaced", sourceId: tone, sourceIn: 5),
        op!(insert_audio_clip, trackId: "A2", sourceId: tone, at: 20, sourceIn: 0, sourceOut: 10),
    ]);
    session.save("out");
    assert_accepts(&daemon, "out");
    let original = film::sound(&play(&daemon.folder, "plain"));
    for name in ["out", "out-resaved"] {
        let heard = film::sound(&play(&daemon.folder, name));
        let ratio = |frames: std::ops::Range<usize>| rms(&heard, frames.clone()) / rms(&original, frames);
        for (frames, expected) in [(32..48, 1.0), (52..98, 0.501), (142..158, 1.0)] {
            let measured = ratio(frames);
            assert!((measured - expected).abs() < 0.002, "{name}: {measured} for {expected}");
        }
        for (frame, expected) in [(110, 0.25), (120, 0.5), (130, 0.75), (170, 0.75), (180, 0.5), (190, 0.25)] {
            assert!((ratio(frame..frame + 1) - expected).abs() < 0.03, "{name} {frame}: {}", ratio(frame..frame + 1));
        }
        let frames_with =
            |hertz| (0..250).filter(|&frame| strength(&heard, hertz, frame..frame + 1) > 0.04).collect::<Vec<_>>();
        assert_eq!(frames_with(880.0), (20..30).chain(200..250).collect::<Vec<_>>());
        assert!((20..30).all(|frame| frames_with(440.0).contains(&frame)) && frames_with(440.0).last() < Some(&200));
    }
}

#[test]
#[ignore = "needs Kdenlive"]
fn clip_verbs() {
    let daemon = Daemon::start();
    let session = daemon.create((640, 360), (25, 1));
    let imported = session.post("media", json!({"paths": ["counter.mp4", "other.mp4", "still.png"]})).unwrap();
    let [counter, other, still] = [0, 1, 2].map(|index| &imported["sources"][index]["sourceId"]);
    let shot = |at: i64, first: i64, name: &str| op!(insert_clip, trackId: "V1", sourceId: counter, at: at, sourceIn: first, sourceOut: first + 20, as: name);
    session.apply([
        shot(0, 10, "a"),
        shot(20, 50, "b"),
        shot(40, 90, "c"),
        shot(60, 130, "d"),
        shot(80, 170, "e"),
        shot(200, 210, "f"),
        op!(trim_clip, clipId: "$a", edge: "start", by: 5, mode: "ripple"),
        op!(trim_clip, clipId: "$a", edge: "end", by: 5, mode: "roll"),
        op!(trim_clip, clipId: "$b", by: -5, mode: "slip"),
        op!(remove_clip, clipId: "$c", ripple: true),
        op!(set_speed, clipId: "$d", speed: -2, ripple: true),
        op!(replace_clip, clipId: "$e", sourceId: other, sourceIn: 10, sourceOut: 40, ripple: true),
        op!(move_clip, clipId: "$f", at: 75),
        op!(trim_clip, clipId: "$f", edge: "end", by: -5),
        op!(insert_clip, trackId: "V1", sourceId: other, at: 5, sourceIn: 100, sourceOut: 105, mode: "insert"),
        op!(insert_clip, trackId: "V1", sourceId: other, at: 60, sourceIn: 120, sourceOut: 125, mode: "overwrite"),
        op!(insert_gap, at: 80, durationFrames: 3),
        op!(insert_clip, trackId: "V2", sourceId: still, at: 98, sourceOut: 200, as: "still"),
        op!(remove_ranges, trackId: "V2", ranges: ranges(&[(100, 110)])),
        op!(group_clips, clipIds: ["$a", "$b"]),
        op!(group_clips, clipIds: ["$e", "$still"]),
        op!(ungroup_clips, clipId: "$a"),
    ]);
    session.save("new");
    assert_accepts(&daemon, "new");
    let rendered = pictures(&kdenlive::render(&daemon.folder, "new"));
    let before = [15..20, 600..605, 20..35, 50..65]
        .into_iter()
        .flatten()
        .chain((131..150).rev().step_by(2).map(|frame| frame - 1));
    let expected = before.chain([510..520, 620..625, 525..540].into_iter().flatten()).chain([0; 3]).chain(210..225);
    assert_eq!(
        (rendered[..98].iter().map(Picture::number).collect::<Vec<_>>(), rendered.len()),
        (expected.collect(), 288)
    );
}

#[test]
#[ignore = "needs Kdenlive"]
fn verbs_on_tracks_sequences_transitions_effects_and_text() {
    let daemon = kdenlive::daemon();
    daemon.folder.write(
        "a.srt",
        "1\n00:00:04,000 --> 00:00:05,000\n<i>Imported</i>\n\n2\n00:00:06,000 --> 00:00:07,000\nUnwanted\n",
    );
    let session = daemon.open("plain");
    let clip = session.id("V1", 0);
    let ramp = json!({"level": [{"frame": 0, "value": 1}, {"frame": 10, "value": 1}, {"frame": 30, "value": 0}]});
    session.apply([
        op!(add_track, kind: "video", name: "Top <&>", as: "top"),
        op!(add_track, kind: "audio", aboveTrackId: "A2"),
        op!(remove_track, trackId: "A3"),
        op!(split_clip, clipId: clip, offset: 200, as: "d"),
        op!(split_clip, clipId: clip, offset: 150, as: "c"),
        op!(split_clip, clipId: clip, offset: 100, as: "b"),
        op!(add_crossfade, clipId: "$d", durationFrames: 10),
        op!(add_crossfade, clipId: "$c", durationFrames: 10),
        op!(add_crossfade, clipId: "$b", durationFrames: 10),
        op!(add_crossfade, clipId: "$c", durationFrames: 16),
        op!(remove_crossfade, clipId: "$b"),
        op!(set_video_fades, clipId: clip, fadeInFrames: 10),
        op!(add_effect, target: "$d", effect: "brightness", params: ramp),
        op!(add_effect, target: "$b", effect: "dust", params: json!({"maxcount": 0})),
        op!(add_effect, target: "A1", effect: "volume", params: json!({"level": -3})),
        op!(add_effect, target: "master", effect: "sepia"),
        op!(set_effect, target: "master", effect: "sepia", params: json!({"u": 100}), enabled: false),
        op!(add_effect, target: "V1", effect: "invert"),
        op!(remove_effect, target: "V1", effect: "invert"),
        op!(add_sequence, name: "Card", as: "card"),
        op!(add_color, sequenceId: "$card", trackId: "V1", at: 0, durationFrames: 30, color: "#00ff00", as: "green"),
        op!(add_effect, sequenceId: "$card", target: "$green", effect: "qtblend", params: json!({"rect": "0 180 320 180 1"})),
        op!(insert_clip, trackId: "V2", sourceId: "$card", at: 20),
        op!(add_color, trackId: "$top", at: 60, durationFrames: 30, color: "#ff0000"),
        op!(add_composition, trackId: "$top", at: 50, durationFrames: 5, effect: "dissolve", as: "unwanted"),
        op!(remove_composition, compositionId: "$unwanted"),
        op!(add_composition, trackId: "$top", at: 60, durationFrames: 5, effect: "qtblend", ontoTrackId: "V1", as: "inset"),
        op!(set_composition, compositionId: "$inset", durationFrames: 30, params: json!({"rect": "320 180 320 180 1"})),
        op!(add_title, trackId: "V2", at: 160, durationFrames: 20, text: "old", fontSize: 200, color: "#0000ff", as: "title"),
        op!(set_title, clipId: "$title", text: "\u{2588}<&>\u{2588}"),
        op!(set_guide, at: 5, text: "Kept \"1\"", durationFrames: 10, category: 2),
        op!(set_guide, at: 50, text: "Unwanted"),
        op!(remove_guide, at: 50),
        op!(import_subtitles, path: "a.srt"),
        op!(set_subtitle, at: 10, durationFrames: 10, text: "{braces}, \\N\nand lines"),
        op!(remove_subtitles, ranges: ranges(&[(150, 151)])),
        op!(set_track, trackId: "A2", muted: true, locked: true),
    ]);
    session.save("out");
    assert_accepts(&daemon, "out");
    let frames = pictures(&play(&daemon.folder, "out-resaved"));
    let dominant = |frame: usize, x, y| (0..3).max_by_key(|&colour| frames[frame].pixel(x, y)[colour]).unwrap();
    assert_eq!(
        [dominant(30, 10, 80), dominant(30, 150, 80), dominant(70, 10, 80), dominant(70, 150, 80)],
        [1, 2, 2, 0]
    );
    assert!(
        [0, 230].iter().all(|&dark| frames[dark].brightness() < 2.0)
            && frames[5].brightness() < frames[12].brightness() * 0.7
    );
    assert_eq!([30, 99, 120, 150, 204].map(|frame| frames[frame].number()), [30, 99, 120, 150, 204]);
}

#[test]
#[ignore = "needs Kdenlive"]
fn new_projects_of_any_shape() {
    for (index, (size, fps)) in [((1080, 1920), (30, 1)), ((1920, 1080), (30_000, 1001))].into_iter().enumerate() {
        let daemon = Daemon::start();
        let session = daemon.create(size, fps);
        if index > 0 {
            let sources = session.post("media", json!({"paths": crate::importing::samples(&daemon.folder)})).unwrap();
            session.apply(
                list(&sources["sources"])
                    .iter()
                    .map(|it| op!(insert_clip, trackId: "A1", sourceId: it["sourceId"], at: 0, mode: "insert")),
            );
        }
        session.save("new");
        let theirs = kdenlive::resave(&daemon, "new", &[]).unwrap();
        assert_eq!(theirs.outline(), session.outline());
        assert_eq!(
            ["width", "height", "fps"].map(|it| &theirs.opened[it]),
            ["width", "height", "fps"].map(|it| &session.opened[it])
        );
    }
}

#[test]
#[ignore = "needs Kdenlive"]
fn random_edits() {
    for (seed, name) in (0..).zip(["mixes", "sources", "layers"]) {
        let daemon = Daemon::start();
        let session = daemon.open(name);
        crate::properties::edit_at_random(&session, &(1000 * seed..1000 * seed + 80).collect::<Vec<_>>());
        session.save("random");
        assert_accepts(&daemon, "random");
    }
}

#[test]
#[ignore = "needs Kdenlive"]
fn every_effect_and_composition_that_we_offer_is_kept() {
    let daemon = kdenlive::daemon();
    let (session, data) = (daemon.open("plain"), kdenlive::data(&daemon.folder));
    let files = ["effects", "transitions"].into_iter().flat_map(|folder| std::fs::read_dir(data.join(folder)).unwrap());
    let definitions: String = files.filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok()).collect();
    let values = [" id=\"", " tag=\""].into_iter().flat_map(|attribute| definitions.split(attribute).skip(1));
    let names: BTreeSet<_> = values.filter_map(|rest| rest.split('"').next()).collect();
    // On a clip that is not under the playhead, so that the editor need not draw them all.
    let clip = &session.apply([op!(split_clip, clipId: "clip2", offset: 200, as: "last")])["names"]["last"];
    let mut at = 10;
    for name in names {
        let effect = session.try_apply([op!(add_effect, target: clip, effect: name)]);
        if effect.is_ok_and(|added| added["changes"].to_string().contains("is a plug-in")) {
            session.revert(session.revision.get() - 1);
        }
        let composition = op!(add_composition, trackId: "V2", at: at, durationFrames: 2, effect: name);
        at += 2 * i64::from(session.try_apply([composition]).is_ok());
    }
    session.apply([
        op!(set_effect, target: clip, effect: "avfilter.lut3d", params: json!({"av.file": "CINEMATIC.cube"})),
        op!(set_effect, target: clip, effect: "avfilter.delogo", params: json!({"av.x": 37})),
        op!(set_effect, target: clip, effect: "box_blur", params: json!({"preserve_alpha": true})),
    ]);
    let saved = session.save("all");
    let counts = ["<filter", "<transition"].map(|element| saved.matches(element).count());
    assert!(counts[0] > 250 && counts[1] > 30, "{counts:?}");
    assert_eq!(["%out", "\"frame\">200<"].map(|text| saved.contains(text)), [false, true]);
    assert_accepts(&daemon, "all");
    assert!(daemon.folder.read("all-resaved.kdenlive").contains("\"av.x\">37<"));
}
