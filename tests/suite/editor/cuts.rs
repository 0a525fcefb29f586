//! Each structure that a cut must carry along.

use crate::support::film::{self, Picture, pictures};
use crate::support::kdenlive::{self, assert_accepts, play};
use crate::support::sound::rms;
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
    session.apply([
        op!(set_video_fades, clipId: session.id("V1", 0), fadeInFrames: 10),
        op!(add_track, kind: "video"),
        op!(set_subtitle, at: 150, durationFrames: 20, text: "Two\nlines"),
    ]);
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
