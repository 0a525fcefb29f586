//! What follows a clip that moves, or changes its length.

use crate::support::*;

fn cue_ranges(session: &Session) -> Vec<(i64, i64)> {
    session.cues().iter().map(|cue| (cue.0, cue.1)).collect()
}

fn guides(session: &Session) -> Vec<i64> {
    list(&session.info()["guides"]).iter().map(|guide| number(&guide["at"])).collect()
}

fn compositions(session: &Session, track: &str) -> Vec<(i64, i64)> {
    list(&session.track(track)["compositions"]).iter().map(|it| (number(&it["start"]), number(&it["end"]))).collect()
}

fn color(track: &str, at: i64, length: i64) -> Value {
    op!(add_color, trackId: track, at: at, durationFrames: length, color: "#000000")
}

fn ripple_trim(clip: impl Into<Value>, edge: &str, by: i64) -> Value {
    op!(trim_clip, clipId: clip.into(), edge: edge, by: by, mode: "ripple")
}

fn keys(keys: &[(i64, f64)]) -> Value {
    keys.iter().map(|(frame, value)| json!({"frame": frame, "value": value.to_string()})).collect()
}

#[test]
fn marks_follow_the_sound_that_they_belong_to() {
    let daemon = Daemon::start();
    let session = daemon.open("subtitles");
    let starts = || session.cues().iter().map(|cue| cue.0).collect::<Vec<_>>();
    session.apply([
        op!(add_title, trackId: "V2", at: 20, durationFrames: 60, text: "a", as: "title"),
        op!(remove_clip, clipId: "$title", ripple: true),
    ]);
    assert_eq!(starts(), [10, 30, 90, 220]);
    session.apply([op!(set_speed, clipId: session.id("V1", 0), speed: 2, ripple: true)]);
    assert_eq!((starts(), &session.info()["guides"][4]["at"]), (vec![5, 15, 45, 110], &json!(120)));
    session.apply([op!(set_speed, clipId: session.id("V1", 0), speed: 1, ripple: true)]);
    assert_eq!(session.outline(), daemon.open("subtitles").outline());
}

#[test]
fn a_ripple_takes_a_clips_composition_with_it_and_may_pass_a_clip_that_stays() {
    let daemon = Daemon::start();
    let session = daemon.open("plain");
    session.apply([
        color("V2", 80, 10),
        color("V2", 100, 10),
        op!(add_composition, trackId: "V1", at: 0, durationFrames: 100, effect: "qtblend"),
    ]);
    session.apply([op!(split_clip, clipId: "clip2", offset: 100), op!(remove_clip, clipId: "clip2", ripple: true)]);
    assert_eq!(
        (session.layout("V2"), &session.track("V1")["compositions"]),
        (vec![(0, 10, 0), (80, 90, 0)], &Value::Null)
    );
}

#[test]
fn marks_ignore_an_overlay_and_music() {
    let daemon = Daemon::start();
    let session = daemon.open("subtitles");
    let original = cue_ranges(&session);
    session.apply([
        op!(split_clip, clipId: "clip2", offset: 80),
        op!(insert_clip, trackId: "V2", sourceId: "source1", at: 50, sourceOut: 180),
        ripple_trim("clip2", "end", -20),
    ]);
    assert_eq!(cue_ranges(&session), [original[0], original[1], (70, 110), (200, 220)]);

    session.revert(0);
    let music =
        op!(insert_audio_clip, trackId: "A2", sourceId: "source1", at: 0, sourceIn: 0, sourceOut: 100, as: "music");
    session.apply([op!(ungroup_clips, clipId: "clip1"), music, op!(remove_clip, clipId: "$music", ripple: true)]);
    assert_eq!((cue_ranges(&session), guides(&session)), (original, guides(&daemon.open("subtitles"))));
}

#[test]
fn marks_follow_a_voice_over_music_that_stays() {
    let daemon = Daemon::start();
    let session = daemon.create((320, 180), (25, 1));
    let sound = session.import("music.ogg");
    session.apply([
        color("V1", 0, 100),
        color("V1", 100, 100),
        op!(insert_clip, trackId: "A2", sourceId: sound, at: 0),
        op!(insert_clip, trackId: "A1", sourceId: sound, at: 100, sourceOut: 100),
        op!(set_subtitle, at: 98, durationFrames: 20, text: "Words"),
        op!(set_guide, at: 100, text: "Voice"),
    ]);
    session.apply([ripple_trim(session.id("V1", 0), "end", -40)]);
    assert_eq!((session.layout("A1")[0].0, cue_ranges(&session), guides(&session)), (60, vec![(60, 78)], vec![60]));
}

#[test]
fn a_clip_that_passes_another_keeps_its_composition() {
    let daemon = Daemon::start();
    let session = daemon.open("plain");
    session.apply([
        op!(split_clip, clipId: "clip2", offset: 60, as: "middle"),
        op!(split_clip, clipId: "$middle", offset: 100),
        color("V2", 130, 20),
        color("V2", 170, 30),
        op!(add_composition, trackId: "V2", at: 130, durationFrames: 20, effect: "qtblend"),
        op!(add_composition, trackId: "V2", at: 170, durationFrames: 30, effect: "qtblend"),
        op!(remove_clip, clipId: "$middle", ripple: true),
    ]);
    assert_eq!(compositions(&session, "V2"), [(70, 100), (130, 150)]);
    session.assert_round_trip("out");
}

#[test]
fn what_starts_in_a_mix_goes_with_the_later_clip() {
    let daemon = Daemon::start();
    let session = daemon.open("mixes");
    let subtitle = |at: i64| op!(set_subtitle, at: at, durationFrames: 8, text: "Words");
    session.apply([color("V2", 70, 30), subtitle(22), subtitle(72), ripple_trim(session.id("V1", 0), "end", -30)]);
    assert_eq!((session.layout("V2")[0].0, cue_ranges(&session)), (40, vec![(22, 30), (42, 50)]));
}

#[test]
fn subtitles_follow_sound_that_cuts_at_another_frame_than_its_picture() {
    let daemon = Daemon::start();
    let session = daemon.open("plain");
    let subtitle = |at: i64| op!(set_subtitle, at: at, durationFrames: 15, text: "Words");
    let roll = |clip: Value| op!(trim_clip, clipId: clip, edge: "end", by: -30, mode: "roll", linked: false);
    session.apply([op!(split_clip, clipId: "clip2", offset: 180), op!(split_clip, clipId: "clip2", offset: 100)]);
    // The pictures cut at 100 and 180, the sounds at 70 and 150.
    session.apply([roll(session.id("A1", 0)), roll(session.id("A1", 1)), subtitle(52), subtitle(75), subtitle(155)]);
    let middle = session.id("V1", 1);
    for (operation, starts) in [
        (ripple_trim("clip2", "end", -30), &[45, 125][..]),
        (ripple_trim("clip2", "end", 30), &[52, 105, 185]),
        (ripple_trim(middle.clone(), "start", 30), &[52, 125]),
        (op!(add_crossfade, clipId: middle, durationFrames: 20, ripple: true), &[52, 55, 135]),
        (op!(remove_clip, clipId: middle, ripple: true), &[52, 75]),
    ] {
        session.revert(2);
        session.apply([operation.clone()]);
        assert_eq!(cue_ranges(&session), Vec::from_iter(starts.iter().map(|at| (*at, at + 15))), "{operation}");
    }
    assert_eq!(["V1", "A1"].map(|track| session.layout(track)[1].0), [100, 70]);
}

#[test]
fn a_crossfade_that_changes_its_length_keeps_fades_and_keyframes() {
    let daemon = Daemon::start();
    let session = daemon.open("effects");
    session.apply([op!(set_video_fades, clipId: "clip4", fadeOutFrames: 45)]);
    let looks = || ["video", "effects"].map(|field| session.clips("V1")[1][field].clone());
    let before = looks();
    for ripple in [true, false] {
        session.apply([op!(add_crossfade, clipId: "clip4", durationFrames: 20, ripple: ripple)]);
        assert_eq!(looks(), before);
    }
}

#[test]
fn a_rippling_crossfade_loses_nothing() {
    let daemon = Daemon::start();
    let session = daemon.open("subtitles");
    let (first, crossfade) = (
        cue_ranges(&session)[0],
        |frames: i64| op!(add_crossfade, clipId: session.id("V1", 1), durationFrames: frames, ripple: true),
    );
    session.apply([op!(split_clip, clipId: "clip2", offset: 30)]);
    session.apply([crossfade(24)]);
    assert_eq!(cue_ranges(&session), [(6, 16), first, (66, 106), (196, 216)]);
    assert_eq!(session.apply([crossfade(24)])["changes"]["counts"]["created"], 0);
    assert_eq!(session.layout("V1"), [(0, 30, 0), (6, 226, 30)]);
    session.apply([crossfade(10)]);
    assert_eq!([session.layout("V1"), session.layout("A1")], [[(0, 30, 0), (20, 240, 30)]; 2]);
    assert_eq!(session.refusal(crossfade(30)), "INVALID_SOURCE_RANGE");

    // From a title, which has no sound to mix with.
    session.revert(0);
    session.apply([op!(add_title, trackId: "V1", at: 0, durationFrames: 50, text: "Title", mode: "insert")]);
    session.apply([crossfade(20)]);
    assert_eq!([session.layout("V1")[1], session.layout("A1")[0]], [(30, 280, 0); 2]);
    session.assert_round_trip("out");
}

#[test]
fn a_subtitle_is_split_by_an_insertion_and_moves_with_its_clip() {
    let daemon = Daemon::start();
    let session = daemon.open("subtitles");
    session.apply([op!(insert_gap, at: 35, durationFrames: 100)]);
    assert_eq!(session.cues()[1..3], [(30, 35, "Two".into()), (135, 140, "Two".into())]);

    session.revert(0);
    session.apply([
        op!(split_clip, clipId: "clip2", offset: 50),
        op!(move_clip, clipId: "clip2", at: 250, mode: "insert"),
    ]);
    session.cut(&[(0, 50)]);
    assert_eq!(session.cues().iter().map(|cue| cue.0).collect::<Vec<_>>(), [40, 170, 210, 230]);
    session.assert_round_trip("out");
}

#[test]
fn keyframes_and_compositions_stretch_with_a_change_of_speed() {
    let daemon = Daemon::start();
    let session = daemon.open("plain");
    let level = |target: &str| op!(add_effect, target: target, effect: "volume", params: json!({"level": keys(&[(0, 0.0), (200, -20.0)])}));
    session.apply([
        level("A1"),
        level("master"),
        op!(add_composition, trackId: "V1", at: 100, durationFrames: 100, effect: "qtblend"),
        op!(set_speed, clipId: "clip2", speed: 2, ripple: true),
    ]);
    for host in [session.track("A1"), session.info()] {
        assert_eq!(host["effects"][0]["params"]["level"], keys(&[(0, 0.0), (100, -20.0)]));
    }
    assert_eq!(compositions(&session, "V1"), [(50, 100)]);
    session.apply([op!(set_speed, clipId: "clip2", speed: 1)]);
    assert_eq!(compositions(&session, "V1"), [(100, 200)]);
    session.apply([
        op!(set_subtitle, at: 220, durationFrames: 32, text: "Overhangs"),
        op!(set_speed, clipId: "clip2", speed: 2),
    ]);
    assert_eq!(cue_ranges(&session), [(110, 127)]);
}

#[test]
fn keyframes_before_frame_0_leave_their_value_there() {
    let daemon = Daemon::start();
    let session = daemon.open("plain");
    session.apply([
        op!(add_effect, target: "clip1", effect: "volume", params: json!({"level": keys(&[(0, -50.0), (250, 0.0)])})),
        op!(split_clip, clipId: "clip1", offset: 200, as: "end"),
        op!(set_speed, clipId: "$end", speed: -1),
    ]);
    assert_eq!(session.clips("A1")[1]["effects"][0]["params"]["level"], keys(&[(0, -10.0), (50, 0.0)]));

    // The master's effect is confined to frames from 150 on.
    let session = daemon.open("layers");
    let rotation = json!({"rotation": keys(&[(0, 0.0), (200, 200.0)])});
    session.apply([op!(set_effect, target: "master", effect: "qtblend", params: rotation)]);
    assert!(session.save("out").contains(">0=150;50=200<"));
}

#[test]
fn what_would_drift_or_swallow_a_clip_is_refused() {
    let daemon = Daemon::start();
    let session = daemon.open("plain");
    session.apply([
        op!(insert_clip, trackId: "A2", sourceId: session.import("music.ogg"), at: 0, as: "recorder"),
        op!(group_clips, clipIds: ["$recorder", "clip2"]),
    ]);
    assert_eq!(session.refusal(ripple_trim("clip2", "start", 10)), "LINKED_CLIPS");
    session.apply([ripple_trim("clip2", "end", -10)]);

    let session = daemon.open("mixes");
    assert_eq!(session.refusal(op!(set_speed, clipId: session.id("V1", 0), speed: 0.6)), "OVERLAP");
}

#[test]
fn an_effect_on_a_whole_track_runs_to_its_end_through_several_edits() {
    let daemon = Daemon::start();
    let project =
        daemon.folder.read("layers.kdenlive").replace(r#"<filter id="filter6""#, r#"<filter id="filter6" out="249""#);
    daemon.folder.write("spanned.kdenlive", project);
    let session = daemon.open("spanned");
    session.apply([op!(insert_clip, trackId: "V1", sourceId: "source2", at: 250)]);
    session.cut(&[(10, 20)]);
    assert!(session.save("out").contains(r#"<filter id="filter6" out="389""#));
}

#[test]
fn the_editors_handles_on_the_picture_follow_a_cut() {
    let daemon = Daemon::start();
    let filter = "<filter><property name='mlt_service'>vignette</property><property name='kdenlive:point'>50=0 0;90=1 1</property></filter>";
    daemon.folder.patch(
        "plain.kdenlive",
        r#"<track producer="tractor3"/>"#,
        &format!(r#"<track producer="tractor3"/>{filter}"#),
    );
    let session = daemon.open("plain");
    session.cut(&[(10, 20)]);
    assert!(session.save("out").contains(">40=0 0;80=1 1<"));
}

#[test]
fn a_clip_made_in_a_batch_follows_its_sequence() {
    let daemon = Daemon::start();
    for removed in [40, 50] {
        let session = daemon.open("nested");
        session.apply([
            op!(insert_gap, sequenceId: "source4", at: 0, durationFrames: 50),
            op!(insert_clip, trackId: "V1", sourceId: "source4", at: 250),
            op!(ripple_delete, sequenceId: "source4", ranges: ranges(&[(0, removed)])),
        ]);
        assert_eq!(session.layout("V1").last(), Some(&(250, 400 - removed, 0)));
        session.assert_round_trip(&format!("out{removed}"));
    }
    let session = daemon.open("nested");
    session.apply([
        op!(insert_gap, sequenceId: "source4", at: 0, durationFrames: 20),
        ripple_trim("clip5", "end", 20),
        op!(ripple_delete, sequenceId: "source4", ranges: ranges(&[(0, 1)])),
    ]);
    assert_eq!(session.layout("V1")[1], (60, 179, 0));
}

#[test]
fn a_disabled_clip_stays_so_with_another_source() {
    let daemon = Daemon::start();
    let session = daemon.open("sources");
    for name in ["other.mp4", "still.png"] {
        session.apply([op!(replace_clip, clipId: "clip12", sourceId: session.source(name), sourceOut: 140)]);
        assert_eq!(session.clips("V2").iter().find(|clip| clip["id"] == "clip12").unwrap()["disabled"], true);
        session.assert_round_trip(&name.replace('.', "-"));
    }
}

/// The plain fixture, with a second sound linked to its picture, as a recording with two audio streams has.
pub fn with_two_sounds(daemon: &Daemon) -> Session<'_> {
    let session = daemon.open("plain");
    session.apply([
        op!(ungroup_clips, clipId: "clip1"),
        op!(insert_clip, trackId: "A2", sourceId: "source1", at: 0, linked: false, as: "second"),
        op!(group_clips, clipIds: ["$second", "clip1", "clip2"]),
    ]);
    daemon.folder.write("streams.kdenlive", session.save("grouped").replace("\"Normal\"", "\"AVSplit\""));
    daemon.open("streams")
}

#[test]
fn a_picture_keeps_all_its_sounds() {
    let daemon = Daemon::start();
    let session = with_two_sounds(&daemon);
    session.cut(&[(50, 60), (100, 110)]);
    session.apply([
        op!(split_clip, clipId: session.id("A2", 2), offset: 20, as: "last"),
        op!(move_clip, clipId: "$last", at: 300),
        op!(remove_clip, clipId: session.id("V1", 1), ripple: true),
    ]);
    assert_eq!(
        ["A2", "A1", "V1"].map(|track| session.layout(track)),
        [[(0, 50, 0), (50, 70, 110), (260, 380, 130)]; 3]
    );
    assert_eq!(session.assert_round_trip("out").matches("AVSplit").count(), 3);
    session.apply([op!(add_track, kind: "audio"), op!(move_clip, clipId: session.id("V1", 0), at: 0, trackId: "V2")]);
    assert_eq!(["A3", "A2", "A1", "V1", "V2"].map(|track| session.layout(track)[0].0), [0, 0, 50, 50, 0]);
}
