//! Pauses and loudness, on sound whose truth is known.

use crate::support::sound::{add_noise, tone, write_wav};
use crate::support::*;

pub fn pauses(analysis: &Value) -> Vec<(i64, i64)> {
    list(&analysis["ranges"]).iter().map(|range| (number(&range["start"]), number(&range["end"]))).collect()
}

/// A new project with one file on A1.
pub fn with_sound<'a>(daemon: &'a Daemon, path: &str) -> Session<'a> {
    let session = daemon.create((640, 360), (25, 1));
    session.apply([op!(insert_clip, trackId: "A1", sourceId: session.import(path), at: 0)]);
    session
}

/// Sound during the frames 50..100 and 150..200 of 250.
fn bursts(amplitudes: [f64; 2]) -> Vec<f32> {
    [0.0, amplitudes[0], 0.0, amplitudes[1], 0.0].into_iter().flat_map(|amplitude| tone(300.0, amplitude, 50)).collect()
}

fn silence(session: &Session, mut options: Value) -> Value {
    (options["kind"], options["trackId"]) = (json!("silence"), json!("A1"));
    session.post("analyses", options).unwrap()
}

#[test]
fn the_threshold_suits_each_recording() {
    let daemon = Daemon::start();
    for (name, amplitudes, noise, bits) in [
        ("clean", [0.5, 0.02], -200.0, 16),
        ("usual", [0.3, 0.1], -60.0, 24),
        ("noisy", [0.3, 0.3], -28.0, 32),
        ("quiet", [0.004, 0.003], -80.0, 16),
    ] {
        let (mut samples, path) = (bursts(amplitudes), format!("{name}.wav"));
        add_noise(&mut samples, noise);
        write_wav(&daemon.folder.path(&path), &samples, 2, bits);
        assert_eq!(
            pauses(&silence(&with_sound(&daemon, &path), json!({}))),
            [(0, 46), (106, 146), (206, 250)],
            "{name}"
        );
    }
    assert_eq!(silence(&daemon.open("plain"), json!({}))["count"], 0, "a steady tone has no pause");
}

#[test]
fn the_threshold_follows_noise_that_changes() {
    let daemon = Daemon::start();
    let mut noisy = bursts([0.3, 0.3]);
    add_noise(&mut noisy, -34.0);
    for (name, noise) in [("muted", -200.0), ("quieter", -70.0)] {
        let (mut before, path) = (bursts([0.0, 0.3]), format!("{name}.wav"));
        add_noise(&mut before, noise);
        write_wav(&daemon.folder.path(&path), &[tone(300.0, 0.3, 25), before, noisy.clone()].concat(), 1, 16);
        let found = pauses(&silence(&with_sound(&daemon, &path), json!({})));
        assert!(found.contains(&(31, 171)) && found.contains(&(381, 421)), "{name}: {found:?}");
    }
    // One quiet passage is no noise floor.
    let passage = [bursts([0.3, 0.3]), tone(300.0, 0.3, 50), tone(300.0, 0.03, 50), tone(300.0, 0.3, 50)].concat();
    write_wav(&daemon.folder.path("passage.wav"), &passage, 1, 16);
    assert_eq!(silence(&with_sound(&daemon, "passage.wav"), json!({}))["count"], 3);
}

#[test]
fn loudness_has_the_volume_of_tracks_and_nested_sequences() {
    let daemon = Daemon::start();
    write_wav(&daemon.folder.path("tone.wav"), &tone(997.0, 0.1, 100), 2, 24);
    let session = with_sound(&daemon, "tone.wav");
    let (inner, quieter) = (
        &session.opened["sequenceId"],
        |target: &str| op!(add_effect, target: target, effect: "volume", params: json!({"level": -10})),
    );
    let clip = session.id("A1", 0);
    let outer = session.apply([
        op!(set_clip_audio, clipId: clip, gainDb: -60),
        op!(level_clips, target: clip, lufs: -25),
        quieter("A1"),
        quieter("master"),
        op!(add_sequence, name: "Outer", as: "outer"),
        op!(insert_clip, sequenceId: "$outer", trackId: "A1", sourceId: inner, at: 0),
    ]);
    let lufs = |sequence: &Value| {
        let found =
            session.post("analyses", json!({"kind": "loudness", "trackId": "A1", "sequenceId": sequence})).unwrap();
        [&found["clips"][0], &found["track"]].map(|it| it["lufs"].as_f64().unwrap().round() as i64)
    };
    assert_eq!((lufs(inner), lufs(&outer["names"]["outer"])), ([-25, -35], [-45, -45]));
    let stray = session.post("analyses", json!({"kind": "silence", "trackId": "A1", "threshold": 0.5}));
    assert_eq!(stray.unwrap_err()["field"], "threshold");
}

#[test]
fn pauses_are_in_timeline_frames_through_trims_speed_and_nesting() {
    let daemon = Daemon::start();
    write_wav(&daemon.folder.path("voice.wav"), &bursts([0.5, 0.5]), 1, 16);
    let session = with_sound(&daemon, "voice.wav");
    let found = |more: Value| {
        let mut options = json!({"marginBefore": 0, "marginAfter": 0});
        options.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        pauses(&silence(&session, options))
    };
    let clip = session.id("A1", 0);
    session.apply([op!(trim_clip, clipId: clip, edge: "start", by: 30)]);
    assert_eq!(found(json!({})), [(30, 50), (100, 150), (200, 250)]);
    assert_eq!(found(json!({"includeGaps": true}))[0], (0, 50));
    assert_eq!(found(json!({"marginBefore": 5, "marginAfter": 10, "minFrames": 36})), [(210, 250)]);
    assert_eq!(found(json!({"thresholdDb": -3})), [(30, 250)]);
    session.apply([op!(set_speed, clipId: clip, speed: -2)]);
    assert_eq!(found(json!({})), [(30, 55), (80, 105), (130, 140)]);
    session.apply([
        op!(add_sequence, name: "Inner", as: "inner"),
        op!(insert_clip, sequenceId: "$inner", trackId: "A2", sourceId: session.source("voice.wav"), at: 0),
        op!(insert_clip, trackId: "A1", sourceId: "$inner", at: 0, sourceIn: 60, mode: "overwrite"),
    ]);
    assert_eq!(found(json!({})), [(40, 90), (140, 190)]);
}

#[test]
fn an_analysis_feeds_ripple_delete_until_it_is_stale() {
    let daemon = Daemon::start();
    write_wav(&daemon.folder.path("voice.wav"), &bursts([0.5, 0.5]), 1, 16);
    let session = with_sound(&daemon, "voice.wav");
    let cut = |analysis: &Value| op!(ripple_delete, analysisId: analysis["analysisId"]);
    let analysis = silence(&session, json!({"limit": 1}));
    assert_eq!(pauses(&silence(&session, json!({"cursor": analysis["nextCursor"]}))), [(106, 146), (206, 250)]);
    assert_eq!(session.try_apply([cut(&analysis), cut(&analysis)]).unwrap_err()["code"], "REVISION_CONFLICT");
    assert_eq!(session.apply([cut(&analysis)])["duration"], 250 - number(&analysis["totalFrames"]));
    assert_eq!(session.refusal(cut(&analysis)), "REVISION_CONFLICT");

    // A file that changes is listened to again.
    write_wav(&daemon.folder.path("voice.wav"), &tone(300.0, 0.5, 251), 1, 16);
    assert_eq!(silence(&session, json!({"marginBefore": 0, "marginAfter": 0, "minFrames": 1}))["count"], 0);
}

#[test]
fn clips_are_levelled_short_of_clipping() {
    let daemon = Daemon::start();
    // By definition, a 997 Hz tone in two channels is as many LUFS as it is dB below full scale.
    let mut samples = [tone(997.0, 0.1, 100), tone(997.0, 0.01, 100)].concat();
    samples[150 * sound::FRAME] = 0.5;
    write_wav(&daemon.folder.path("tones.wav"), &samples, 2, 24);
    let session = with_sound(&daemon, "tones.wav");
    session.apply([op!(split_clip, clipId: session.id("A1", 0), offset: 100)]);
    let measured = || {
        let analysis = session.post("analyses", json!({"kind": "loudness", "trackId": "A1"})).unwrap();
        list(&analysis["clips"])
            .iter()
            .map(|it| ["lufs", "peakDb"].map(|field| it[field].as_f64().unwrap().round() as i64))
            .collect::<Vec<_>>()
    };
    assert_eq!(measured(), [[-20, -20], [-40, -6]]);
    let notes = session.apply([op!(level_clips, target: "A1", lufs: -26)])["changes"]["effects"]["notes"].to_string();
    assert!(measured() == [[-26, -26], [-35, -1]] && notes.contains("reaches only"), "{:?} {notes}", measured());
}

#[test]
fn ducking_writes_keyframes_and_replaces_its_own() {
    let daemon = Daemon::start();
    write_wav(&daemon.folder.path("voice.wav"), &bursts([0.5, 0.5]), 1, 16);
    let session = with_sound(&daemon, "voice.wav");
    session.apply([
        op!(insert_clip, trackId: "A2", sourceId: session.import("music.ogg"), at: 45, sourceIn: 100, sourceOut: 200),
    ]);
    session.apply([
        op!(duck_music, trackId: "A2", voiceTrackId: "A1"),
        op!(duck_music, trackId: "A2", voiceTrackId: "A1", gainDb: -20, durationFrames: 10),
    ]);
    let keys = [(0, "-10"), (5, "-20"), (55, "-20"), (65, "0"), (95, "0"), (99, "-8")]
        .map(|(frame, value)| json!({"frame": frame, "value": value}));
    let effects = session.clips("A2")[0]["effects"].clone();
    assert_eq!(effects, json!([{"effect": "volume", "params": {"level": keys}}]));
    assert_eq!(session.refusal(op!(duck_music, trackId: "A2", voiceTrackId: "V1")), "INVALID_ARGUMENT");
}
