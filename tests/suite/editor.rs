//! The real editor as the judge: it must open what we write without a word, save the same timeline,
//! and play the same frames.

use crate::support::film::{self, Picture, pictures};
use crate::support::kdenlive::{self, assert_accepts, play};
use crate::support::sound::{self, rms, strength};
use crate::support::*;

/// Cuts a fixture. Our file and the editor's re-save of it must then play each kept frame as the
/// original does, but for the original's frames in `touched`.
#[track_caller]
fn check_cut(daemon: &Daemon, name: &str, cuts: &[(i64, i64)], touched: &[(i64, i64)]) {
    let session = daemon.open(name);
    session.cut(cuts);
    session.save("cut");
    assert_accepts(daemon, "cut");

    let inside =
        |ranges: &[(i64, i64)], frame: usize| ranges.iter().any(|&(start, end)| (start..end).contains(&(frame as i64)));
    let kept: Vec<_> = (0..250).filter(|frame| !inside(cuts, *frame)).collect();
    let original = play(&daemon.folder, name);
    let (old_pictures, old_sound) = (pictures(&original), film::sound(&original));
    for edited in ["cut", "cut-resaved"] {
        let played = play(&daemon.folder, edited);
        let (new_pictures, new_sound) = (pictures(&played), film::sound(&played));
        // The editor's own saves play one black frame too many.
        assert!(
            new_pictures.len() == kept.len() || (edited != "cut" && new_pictures.len() == kept.len() + 1),
            "{}",
            new_pictures.len()
        );
        for (new, &old) in kept.iter().enumerate().filter(|(_, old)| !inside(touched, **old)) {
            let distance = new_pictures[new].distance(&old_pictures[old]);
            assert!(distance <= 8, "{edited}: frame {new}, once {old}, differs by {distance}");
            // MLT ramps a volume across the first frame after a jump, and a decoder needs one to settle.
            let follows_join = (1..=2).any(|back| old < back || inside(cuts, old - back));
            let (was, is) = (rms(&old_sound, old..old + 1), rms(&new_sound, new..new + 1));
            // Sound that is stretched without a change of pitch is never the same twice.
            let tolerance = if name == "sources" && (80..140).contains(&old) { 0.02 } else { 0.003 };
            assert!(
                follows_join || (was - is).abs() < tolerance,
                "{edited}: frame {new}, once {old}, has {is} for {was}"
            );
        }
    }
}

#[test]
#[ignore = "needs Kdenlive"]
fn three_one_second_cuts_take_250_frames_to_175() {
    let daemon = Daemon::start();
    crate::cuts::add_preview(&daemon.folder);
    let session = daemon.open("plain");
    session.cut(&[(25, 50), (100, 125), (200, 225)]);
    session.save("cut");
    assert_accepts(&daemon, "cut");
    let numbers: Vec<_> = pictures(&kdenlive::render(&daemon.folder, "cut")).iter().map(Picture::number).collect();
    assert_eq!(numbers, [0..25, 50..100, 125..200, 225..250].into_iter().flatten().collect::<Vec<_>>());
}

#[test]
#[ignore = "needs Kdenlive"]
fn mixes_move_and_shrink() {
    check_cut(&Daemon::start(), "mixes", &[(10, 20), (70, 90), (110, 120), (200, 210)], &[(60, 80)]);
}

#[test]
#[ignore = "needs Kdenlive"]
fn mixes_survive_cuts_up_to_their_edges() {
    let daemon = Daemon::start();
    let session = daemon.open("mixes");
    session.apply(session.clips("V1").iter().map(|clip| op!(ungroup_clips, clipId: clip["id"])));
    session.save("unlinked");
    check_cut(&daemon, "unlinked", &[(50, 60), (80, 90), (130, 140)], &[]);
}

#[test]
#[ignore = "needs Kdenlive"]
fn compositions_groups_and_track_and_master_keyframes() {
    check_cut(&Daemon::start(), "layers", &[(10, 30), (60, 75), (140, 160), (180, 190)], &[]);
}

#[test]
#[ignore = "needs Kdenlive"]
fn a_composition_cut_down_to_frame_0_stays_there() {
    let daemon = Daemon::start();
    let session = daemon.open("layers");
    session.apply([
        op!(move_clip, clipId: session.id("V2", 0), at: 0, linked: false),
        op!(set_composition, compositionId: "composition1", at: 0, durationFrames: 10),
        op!(add_composition, trackId: "V2", at: 50, durationFrames: 20, effect: "qtblend", params: json!({"rect": "0 0 320 180 1"})),
    ]);
    session.save("early");
    check_cut(&daemon, "early", &[(1, 10)], &[]);
}

#[test]
#[ignore = "needs Kdenlive"]
fn clip_effects_zones_and_fades() {
    check_cut(&Daemon::start(), "effects", &[(30, 45), (90, 110), (150, 160), (210, 220)], &[]);
}

#[test]
#[ignore = "needs Kdenlive"]
fn speed_remap_proxies_titles_stills_and_disabled_clips() {
    check_cut(
        &Daemon::start(),
        "sources",
        &[(10, 15), (30, 35), (50, 55), (90, 95), (110, 115), (150, 155), (190, 200), (230, 235)],
        &[],
    );
}

#[test]
#[ignore = "needs Kdenlive"]
fn several_sounds_disabled_clips_and_a_looping_gif() {
    let daemon = Daemon::start();
    let session = crate::following::with_two_sounds(&daemon);
    session.cut(&[(50, 60)]);
    session.apply([op!(add_crossfade, clipId: session.id("V1", 1), durationFrames: 10, ripple: true)]);
    session.save("linked");
    assert_accepts(&daemon, "linked");

    let (session, gif) = (daemon.open("sources"), daemon.folder.path("loop.gif"));
    film::ffmpeg(&daemon.folder.path("counter.mp4"), &format!("-t 2 {}", gif.display()));
    let gif = &session.post("media", json!({"paths": [gif]})).unwrap()["sources"][0]["sourceId"];
    session.apply([
        op!(replace_clip, clipId: "clip12", sourceId: session.source("still.png")),
        op!(split_clip, clipId: "clip12", offset: 20, as: "rest"),
        op!(replace_clip, clipId: "$rest", sourceId: session.source("other.mp4")),
        op!(insert_clip, trackId: "V1", sourceId: gif, at: 250),
    ]);
    session.save("disabled");
    assert_accepts(&daemon, "disabled");
}

#[test]
#[ignore = "needs Kdenlive"]
fn guides_and_ass_subtitles() {
    check_cut(&Daemon::start(), "subtitles", &[(25, 50), (100, 110)], &[]);
}

#[test]
#[ignore = "needs Kdenlive"]
fn an_old_project_with_srt_subtitles() {
    let daemon = Daemon::start();
    let session = daemon.open("legacy");
    session.cut(&[(0, 15), (100, 110)]);
    session.apply([op!(set_video_fades, clipId: session.id("V1", 0), fadeInFrames: 10), op!(add_track, kind: "video")]);
    session.save("cut");
    let theirs = kdenlive::resave(&daemon, "cut", &[]).unwrap().outline();
    assert_eq!(kdenlive::differences(&session.outline(), &theirs), [""; 0]);
}

#[test]
#[ignore = "needs Kdenlive"]
fn nested_sequences() {
    let daemon = Daemon::start();
    check_cut(&daemon, "nested", &[(50, 70), (100, 110)], &[]);
    let session = daemon.open("nested");
    session.apply([op!(ripple_delete, sequenceId: session.source("Inner"), ranges: ranges(&[(10, 40)]))]);
    session.save("inner");
    assert_accepts(&daemon, "inner");
    let numbers: Vec<_> = pictures(&kdenlive::render(&daemon.folder, "inner")).iter().map(Picture::number).collect();
    assert_eq!(
        numbers,
        [0..60, 500..510, 540..600].into_iter().flatten().chain([0; 30]).chain(160..250).collect::<Vec<_>>()
    );
}

#[test]
#[ignore = "needs Kdenlive"]
fn every_curve_is_redrawn_as_mlt_draws_it() {
    let daemon = Daemon::start();
    let operators = "~$-abcdefghijklmnopqrstuvwxyzABCD".chars().chain(['|']);
    let keys: Vec<_> =
        (0..).zip(operators).map(|(n, operator)| format!("{}{operator}={}", n * 7, [0.3, 0.6, 0.8][n % 3])).collect();
    let filter = format!(
        "<filter><property name='mlt_service'>brightness</property><property name='kdenlive_id'>brightness</property><property name='level'>{}</property></filter>",
        keys.join(";")
    );
    daemon.folder.patch(
        "plain.kdenlive",
        "<track producer=\"tractor3\"/>",
        &format!("<track producer=\"tractor3\"/>{filter}"),
    );
    check_cut(&daemon, "plain", &(0..33).map(|n| (n * 7 + 3, n * 7 + 4)).collect::<Vec<_>>(), &[]);
}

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

fn with_footage() -> Daemon {
    let daemon = Daemon::start();
    for (from, to) in [("counter.mp4", "beach.mp4"), ("other.mp4", "city.mp4")] {
        std::fs::copy(daemon.folder.path(from), daemon.folder.path(to)).unwrap();
    }
    daemon
}

#[test]
#[ignore = "needs Kdenlive"]
fn recipe_assemble() {
    let daemon = with_footage();
    assert_eq!(recipe::follow(&daemon, "Assemble")["timeline_view"], "image/png");
    assert_accepts(&daemon, "film");
    let rendered = kdenlive::render(&daemon.folder, "film");
    let (frames, heard) = (pictures(&rendered), film::sound(&rendered));
    assert_eq!((frames.len(), frames[89].number(), frames[110].number()), (200, 89, 535));
    let red = |frame: usize| frames[frame].pixel(5, 80)[0];
    assert!(red(89) + 20 < red(100) && red(100) + 20 < red(110), "the shots do not mix");
    let has_title = |frame: usize| (60..100).any(|x| frames[frame].pixel(x, 77)[0] > 120);
    assert!(has_title(40) && !has_title(80) && frames[10].number() == 10 && frames[199].brightness() < 3.0);
    assert!(
        strength(&heard, 220.0, 20..80) > 0.015
            && strength(&heard, 440.0, 20..80) > 0.05
            && strength(&heard, 880.0, 120..170) > 0.05
    );
}

#[test]
#[ignore = "needs Kdenlive"]
fn recipe_template() {
    let daemon = with_footage();
    daemon.folder.write("template.kdenlive", std::fs::read(repository("fixtures/sample/sample.kdenlive")).unwrap());
    recipe::follow(&daemon, "Fill a template");
    assert_accepts(&daemon, "episode-2");
    assert!(daemon.folder.read("episode-2-resaved.kdenlive").contains("Episode 2"));
    let numbers: Vec<_> =
        pictures(&kdenlive::render(&daemon.folder, "episode-2")).iter().map(Picture::number).collect();
    assert_eq!(numbers, (500..650).chain(125..250).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs Kdenlive"]
fn recipe_rescue() {
    let daemon = Daemon::start();
    let folder = &daemon.folder;
    folder.write("moved.kdenlive", folder.read("sources.kdenlive").replace("<mlt ", "<mlt root=\"D:/film\" "));
    for (name, now) in
        [("counter.mp4", "backup/day 1/take.mp4"), ("other.mp4", "backup/other.mp4"), ("still.png", "backup/still.png")]
    {
        folder.write(now, std::fs::read(folder.path(name)).unwrap());
        std::fs::remove_file(folder.path(name)).unwrap();
    }
    assert_eq!(recipe::follow(&daemon, "Rescue")["project_validate"]["valid"], false);
    assert_accepts(&daemon, "rescued");
}

/// Saves talk.kdenlive: three sentences over noise and a counter. Gives the frames of each, and of all.
fn talk(daemon: &Daemon) -> (Vec<std::ops::Range<usize>>, usize) {
    let (mut samples, spoken) =
        sound::speech(&["Six fish swim fast.", "Let me start again.", "That's the last of it."]);
    sound::add_noise(&mut samples, -55.0);
    sound::write_wav(&daemon.folder.path("voice.wav"), &samples, 2, 16);
    let session = crate::hearing::with_sound(daemon, "voice.wav");
    let counter = &session.post("media", json!({"paths": ["counter.mp4"]})).unwrap()["sources"][0]["sourceId"];
    session.apply([op!(insert_clip, trackId: "V1", sourceId: counter, at: 0, linked: false)]);
    session.save("talk");
    (spoken, samples.len() / sound::FRAME)
}

#[test]
#[ignore = "needs Kdenlive"]
fn recipe_dead_air() {
    let daemon = Daemon::start();
    let (spoken, length) = talk(&daemon);
    assert_eq!(recipe::follow(&daemon, "Remove dead air")["timeline_analyze"]["count"], 4);
    assert_accepts(&daemon, "tight");
    let rendered = kdenlive::render(&daemon.folder, "tight");
    let (frames, heard, original) =
        (pictures(&rendered), film::sound(&rendered), film::sound(&daemon.folder.path("voice.wav")));
    let energy = |samples: &[f32], frames: usize| rms(samples, 0..frames).powi(2) * frames as f64;
    assert!(frames.len() <= spoken.iter().map(|it| it.len() + 12).sum(), "{} frames are left", frames.len());
    assert!((energy(&heard, frames.len()) / energy(&original, length) - 1.0).abs() < 0.05);
    assert!(spoken[..2].iter().cloned().flatten().all(|frame| frames.iter().any(|it| it.number() == frame)));
}

#[test]
#[ignore = "needs Kdenlive"]
fn recipe_music() {
    let daemon = Daemon::start();
    let (spoken, _) = talk(&daemon);
    recipe::follow(&daemon, "Put music");
    assert_accepts(&daemon, "scored");
    // With the voice muted, what is left to measure is the music.
    let session = daemon.open("scored");
    session.apply([op!(set_track, trackId: "A1", muted: true)]);
    session.save("music");
    let heard = film::sound(&kdenlive::render(&daemon.folder, "music"));
    for speech in &spoken {
        let ratio = rms(&heard, speech.start + 2..speech.end - 2) / rms(&heard, speech.end + 15..speech.end + 35);
        assert!((20.0 * ratio.log10() + 12.0).abs() < 0.3, "{ratio}");
    }
}

#[test]
#[ignore = "needs Kdenlive"]
fn recipe_transcript() {
    let daemon = Daemon::start();
    let (spoken, length) = talk(&daemon);
    let clock = |frame: usize| format!("00:00:{:02},{:03}", frame / 25, frame % 25 * 40);
    let cues = spoken
        .iter()
        .zip(["One", "Let me start\nagain.", "Three"])
        .map(|(it, words)| format!("{} --> {}\n{words}\n\n", clock(it.start), clock(it.end)));
    daemon.folder.write("talk.srt", cues.collect::<String>());
    assert_eq!(recipe::follow(&daemon, "Cut by transcript")["job_status"]["state"], "done");
    assert_accepts(&daemon, "final");
    let (frames, heard) = (pictures(&daemon.folder.path("final.mp4")), film::sound(&daemon.folder.path("final.mp4")));
    assert_eq!((frames.len(), frames[spoken[1].start].number()), (length - spoken[1].len(), spoken[1].end));
    assert!(rms(&heard, spoken[0].end + 2..spoken[2].start - spoken[1].len() - 2) < 0.004);
    let has_subtitle = |frame: usize| (70..90).any(|x| (80..88).any(|y| frames[frame].pixel(x, y)[0] > 90));
    assert!(has_subtitle(spoken[0].start) && !has_subtitle(spoken[0].end) && !has_subtitle(spoken[1].start));
}
