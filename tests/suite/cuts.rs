//! What a cut carries with it.

use crate::support::reference::Element;
use crate::support::*;

fn mixes(session: &Session, track: &str) -> Vec<(i64, i64)> {
    session
        .clips(track)
        .iter()
        .filter_map(|clip| clip.get("mix"))
        .map(|it| (number(&it["start"]), number(&it["end"])))
        .collect()
}

fn fades(session: &Session) -> Vec<(i64, i64)> {
    let frames = |clip: &Value, field: &str| clip["video"][field].as_i64().unwrap_or(0);
    session.clips("V1").iter().map(|clip| (frames(clip, "fadeInFrames"), frames(clip, "fadeOutFrames"))).collect()
}

#[test]
fn each_new_piece_is_linked_to_its_partner() {
    let daemon = Daemon::start();
    let session = daemon.open("plain");
    assert_eq!(session.cut(&[(200, 225), (25, 50), (100, 125)])["duration"], 175);
    assert_eq!(session.layout("V1"), [(0, 25, 0), (25, 75, 50), (75, 150, 125), (150, 175, 225)]);
    assert_eq!(session.layout("A1"), session.layout("V1"));
    for (sound, picture) in session.clips("A1").iter().zip(session.clips("V1")) {
        assert_eq!((&sound["linkedClipId"], &picture["linkedClipId"]), (&picture["id"], &sound["id"]));
    }
    session.assert_round_trip("out");
}

#[test]
fn every_stored_duration_follows() {
    let daemon = Daemon::start();
    let (before, session) = (Element::parse(&daemon.folder.read("plain.kdenlive")), daemon.open("plain"));
    session.cut(&[(0, 75)]);
    let root = Element::parse(&session.save("out"));
    let (sequence, wrapper) = (root.timeline(), root.all("tractor").last().unwrap());
    let in_bin = root
        .all("playlist")
        .last()
        .unwrap()
        .all("entry")
        .find(|it| it.attribute("producer") == sequence.attribute("id"));
    let video = root.target(sequence.all("track").nth(3).unwrap());
    for element in [sequence, wrapper, wrapper.all("track").next().unwrap(), in_bin.unwrap(), video] {
        assert_eq!(element.frame("out", &root), 174, "{}", element.name);
    }
    assert_eq!(["kdenlive:duration", "kdenlive:maxduration"].map(|name| sequence.property(name)), [Some("175"); 2]);
    let background = |root: &Element| root.target(root.timeline().all("track").next().unwrap()).frame("out", root);
    assert_eq!(background(&root), background(&before) - 75);
}

#[test]
fn bad_ranges_and_splits_are_refused_by_name() {
    let daemon = Daemon::start();
    let session = daemon.open("mixes");
    let remove = |cuts: &[(i64, i64)]| op!(remove_ranges, trackId: "V1", ranges: ranges(cuts));
    for (operation, code) in [
        (remove(&[(5, 5)]), "INVALID_RANGES"),
        (remove(&[(0, 10), (9, 20)]), "INVALID_RANGES"),
        (remove(&[(200, 251)]), "INVALID_RANGES"),
        (remove(&[]), "INVALID_ARGUMENT"),
        (remove(&[(0, 100), (100, 250)]), "EMPTY_TRACK"),
        (remove(&[(0, 10)]), "LINKED_CLIPS"),
        (op!(remove_ranges, trackId: "V9", ranges: ranges(&[(0, 1)])), "UNKNOWN_TARGET"),
        (op!(ripple_delete, ranges: ranges(&[(0, 10)]), exceptTracks: ["A1"]), "LINKED_CLIPS"),
        (op!(split_clip, clipId: session.id("V1", 0), offset: 0), "INVALID_SPLIT"),
        (op!(split_clip, clipId: session.id("V1", 0), offset: 60), "INVALID_SPLIT"),
        (op!(split_clip, clipId: session.id("V1", 0), offset: 70), "INVALID_SPLIT"),
        (op!(split_clip, clipId: session.id("V1", 0), offset: 80), "INVALID_SPLIT"),
        (op!(split_clip, clipId: "clip99", offset: 1), "UNKNOWN_TARGET"),
    ] {
        assert_eq!(session.refusal(operation.clone()), code, "{operation}");
    }
    session.apply([op!(remove_ranges, trackId: "V1", ranges: ranges(&[(0, 10)]), allowDesync: true)]);
    assert_eq!(
        (mixes(&session, "V1"), mixes(&session, "A1")),
        (vec![(50, 70), (130, 150)], vec![(60, 80), (140, 160)])
    );
}

#[test]
fn locked_and_excepted_tracks_stay_put() {
    let daemon = Daemon::start();
    let session = daemon.open("layers");
    session.apply([
        op!(set_track, trackId: "V2", locked: true),
        op!(ripple_delete, ranges: ranges(&[(0, 50)]), exceptTracks: ["A2"]),
    ]);
    assert_eq!(["A2", "A1", "V2"].map(|track| session.layout(track)), [[(0, 250, 0)], [(0, 200, 50)], [(20, 120, 0)]]);
    assert_eq!(session.track("V2")["compositions"][0]["start"], 20);
    assert_eq!(session.refusal(op!(split_clip, clipId: session.id("V2", 0), offset: 5)), "LOCKED_TRACK");
    session.assert_round_trip("out");
}

#[test]
fn a_mix_that_a_range_touches_shrinks_or_becomes_a_cut() {
    let daemon = Daemon::start();
    for name in ["mixes", "legacy"] {
        let session = daemon.open(name);
        let changes = &session.cut(&[(10, 20), (65, 70), (141, 159)])["changes"];
        assert_eq!((mixes(&session, "V1"), mixes(&session, "A1")), (vec![(56, 65)], vec![(56, 65)]));
        assert_eq!(changes["mixes"]["count"], 4);
        let root = Element::parse(&session.assert_round_trip(&format!("{name}-out")));
        let second_playlist =
            root.target(root.target(root.timeline().all("track").nth(3).unwrap()).all("track").nth(1).unwrap());
        assert_eq!(second_playlist.all("entry").count(), 1, "only a mixed clip belongs on the second playlist");
    }
}

#[test]
fn halves_of_different_clips_left_by_a_mix_stay_together() {
    let daemon = Daemon::start();
    let session = daemon.open("mixes");
    // The sound now mixes over 50..80, and the picture over 60..80.
    session.apply([op!(trim_clip, clipId: session.id("A1", 1), edge: "start", by: -10, linked: false)]);
    session.cut(&[(58, 200)]);
    let (orphan, picture) = (&session.clips("A1")[1], &session.clips("V1")[0]);
    assert!(
        orphan["linkedClipId"].is_null() && orphan["groupId"].is_string() && orphan["groupId"] == picture["groupId"]
    );
    session.assert_round_trip("out");
}

#[test]
fn a_fade_stays_on_its_own_edge_and_copies_get_fresh_ids() {
    let daemon = Daemon::start();
    let session = daemon.open("effects");
    session.apply([op!(split_clip, clipId: session.id("V1", 0), offset: 100)]);
    assert_eq!(fades(&session), [(20, 0), (0, 20), (0, 0)]);
    let changes = &session.cut(&[(0, 5), (180, 199)])["changes"];
    assert_eq!(fades(&session), [(15, 0), (0, 0), (0, 0), (0, 0)]);
    assert_eq!(changes["fades"]["count"], 4);

    let root = Element::parse(&session.assert_round_trip("out"));
    let ids: Vec<_> = root.descendants().into_iter().filter_map(|element| element.attribute("id")).collect();
    assert_eq!(ids.len(), ids.iter().collect::<std::collections::HashSet<_>>().len());
}

#[test]
fn keyframes_and_zones_of_tracks_and_compositions_follow() {
    let daemon = Daemon::start();
    let session = daemon.open("layers");
    session.cut(&[(0, 10), (70, 80), (160, 170)]);
    let composition = &session.track("V2")["compositions"][0];
    let frames = |keys: &Value| list(keys).iter().map(|key| number(&key["frame"])).collect::<Vec<_>>();
    assert_eq!((number(&composition["start"]), number(&composition["end"])), (10, 100));
    assert_eq!(frames(&composition["params"]["rect"]), [0, 49, 50, 89]);
    assert_eq!(frames(&session.track("A1")["effects"][0]["params"]["level"]), [0, 59, 60, 139, 140, 219]);
    assert_eq!(frames(&session.info()["effects"][0]["params"]["rect"]), [130, 139, 140, 179]);
    assert_eq!(session.clips("V2")[1]["groupId"], session.clips("A1")[2]["groupId"]);
    assert!(text(&session.cut(&[(130, 180)])["changes"]["effects"]["notes"][2]).contains("from 1 to 0"));
    session.assert_round_trip("out");
}

#[test]
fn a_composition_that_would_never_end_goes() {
    let daemon = Daemon::start();
    let session = daemon.open("plain");
    session.apply([op!(add_composition, trackId: "V1", at: 5, durationFrames: 10, effect: "dissolve")]);
    assert_eq!(session.cut(&[(0, 14)])["changes"]["compositions"]["notes"], json!(["composition1 at 5..15 went"]));
}

#[test]
fn each_piece_at_another_speed_has_its_own_producer() {
    let daemon = Daemon::start();
    let session = daemon.open("sources");
    session.cut(&[(10, 15), (50, 55), (100, 105)]);
    let root = Element::parse(&session.assert_round_trip("out"));
    let entries = root.descendants().into_iter().filter(|it| it.name == "entry").map(|entry| root.target(entry));
    let own: Vec<_> = entries
        .filter(|it| it.property("warp_speed").is_some() || it.all("link").count() > 0)
        .map(|it| it.attribute("id"))
        .collect();
    assert_eq!((own.len(), own.iter().collect::<std::collections::HashSet<_>>().len()), (12, 12));
    assert!(session.clips("V2").iter().filter(|clip| clip["disabled"] == true).count() == 2);
}

#[test]
fn guides_the_zone_and_subtitles_follow() {
    let daemon = Daemon::start();
    let session = daemon.open("subtitles");
    session.cut(&[(25, 50), (100, 110)]);
    let guides = json!([
        {"at": 10, "text": "Intro"}, {"at": 25, "text": "A & B / <inside>"},
        {"at": 65, "text": "Chorus", "durationFrames": 50}, {"at": 205, "text": "End"},
    ]);
    assert_eq!(session.info()["guides"], guides);
    assert_eq!(session.cues(), [(10, 20, "One".into()), (65, 95, "Three, long".into()), (185, 205, "Four".into())]);

    let root = Element::parse(&session.assert_round_trip("out"));
    let setting = |name: &str| root.timeline().property(&format!("kdenlive:sequenceproperties.{name}")).unwrap();
    assert_eq!(["zonein", "zoneout", "position"].map(setting), ["35", "125", "165"]);
    assert!(root.timeline().all("filter").any(|it| it.property("av.filename") == Some("out.kdenlive.ass")));
    assert!(setting("subtitlesList").contains("out.kdenlive-1.ass"));
    assert!(
        daemon
            .folder
            .read("out.kdenlive.ass")
            .contains("Dialogue: 0,00:00:02.60,00:00:03.80,Yellow,,0,0,0,,{\\i1}Three{\\i0}, long\n")
    );
    assert!(daemon.folder.read("out.kdenlive-1.ass").contains("00:00:07.40,00:00:08.20,Yellow,,0,0,0,,Vier"));
}

#[test]
fn subtitles_go_with_an_unedited_save_and_come_back_after_a_rename() {
    let daemon = Daemon::start();
    let folder = &daemon.folder;
    assert!(
        daemon.open("legacy").save("copy")
            == folder.read("legacy.kdenlive").replace("legacy.kdenlive.srt", "copy.kdenlive.srt")
    );
    assert_eq!(folder.read("copy.kdenlive.srt"), folder.read("legacy.kdenlive.srt"));

    folder.write("renamed.kdenlive", folder.read("legacy.kdenlive"));
    let session = daemon.open("renamed");
    assert_eq!(session.get("/validation")["problems"][0]["code"], "MISSING_SUBTITLES");
    session.cut(&[(0, 25)]);
    session.assert_round_trip("out");
    assert!(folder.read("out.kdenlive.srt").starts_with("1\n00:00:00,200 --> 00:00:00,600\nTwo\n\n2\n"));
}

#[test]
fn subtitles_that_cannot_be_read_block_only_what_would_move_them() {
    let daemon = Daemon::start();
    let latin = b"1\n00:00:01,000 --> 00:00:02,000\ncaf\xe9\n";
    daemon.folder.write("legacy.kdenlive.srt", latin);
    let session = daemon.open("legacy");
    assert_eq!(session.refusal(op!(ripple_delete, ranges: ranges(&[(0, 5)]))), "UNSUPPORTED_EDIT");
    session.apply([op!(split_clip, clipId: session.id("V1", 0), offset: 5)]);
    session.save("out");
    assert_eq!(std::fs::read(daemon.folder.path("out.kdenlive.srt")).unwrap(), latin);
}

#[test]
fn parents_follow_a_sequence_that_shrinks_and_only_that() {
    let daemon = Daemon::start();
    let session = daemon.open("nested");
    let inner = session.source("Inner");
    let inner_duration = || session.get(&format!("?sequenceId={}", text(&inner)))["duration"].clone();
    session.cut(&[(70, 80)]);
    assert_eq!(inner_duration(), 100);
    session
        .post("edits", json!({"sequenceId": inner, "operations": [op!(ripple_delete, ranges: ranges(&[(0, 30)]))]}))
        .unwrap();
    assert_eq!(inner_duration(), 70);
    assert_eq!(session.layout("V1"), [(0, 60, 0), (60, 70, 0), (70, 120, 20), (150, 240, 160)]);
    assert_eq!(session.layout("A1"), session.layout("V1"));
    session.assert_round_trip("out");
}

#[test]
fn parents_lose_nothing_to_a_passing_or_a_muted_shortness() {
    let daemon = Daemon::start();
    let session = daemon.open("nested");
    let (inner, before) = (session.source("Inner"), session.outline());
    let mute = |muted: bool| ["V1", "A1"].map(|track| op!(set_track, sequenceId: inner, trackId: track, muted: muted));
    assert_eq!(session.try_apply(mute(true)).unwrap_err()["code"], "UNSUPPORTED_EDIT");
    session.apply([mute(true), mute(false)].concat());
    assert_eq!(session.outline(), before);
}

#[test]
fn a_master_fade_keeps_its_length_and_other_effects_their_reach() {
    let daemon = Daemon::start();
    let filter =
        |id: &str, out: i64| format!("<filter out='{out}'><property name='kdenlive_id'>{id}</property></filter>");
    let last = "<track producer=\"tractor3\"/>";
    daemon.folder.patch(
        "plain.kdenlive",
        last,
        &format!("{last}{}{}", filter("fade_from_black", 24), filter("sepia", 249)),
    );
    let session = daemon.open("plain");
    session.apply([op!(insert_gap, at: 100, durationFrames: 50)]);
    let root = Element::parse(&session.save("out"));
    assert_eq!(root.timeline().all("filter").take(2).map(|it| it.frame("out", &root)).collect::<Vec<_>>(), [24, 299]);
}

/// Gives plain.kdenlive a timeline preview of one chunk.
pub fn add_preview(folder: &Folder) {
    let chunk = "<producer id=\"chunk\" out=\"24\"><property name=\"resource\">proxy.mp4</property></producer>\
                 <playlist id=\"cache\"><property name=\"kdenlive:playlistid\">timeline_preview</property>\
                 <entry producer=\"chunk\" in=\"0\" out=\"24\"/></playlist>";
    folder.patch("plain.kdenlive", "<playlist id=\"playlist0\"", &format!("{chunk}<playlist id=\"playlist0\""));
    let chunks = "<property name=\"kdenlive:sequenceproperties.previewchunks\">0</property>";
    folder.patch(
        "plain.kdenlive",
        "<track producer=\"tractor3\"/>",
        &format!("<track producer=\"tractor3\"/><track producer=\"cache\" hide=\"both\"/>{chunks}"),
    );
}

#[test]
fn a_stale_preview_is_dropped() {
    let daemon = Daemon::start();
    add_preview(&daemon.folder);
    let session = daemon.open("plain");
    assert!(session.save("kept").contains("chunk"));
    assert!(session.cut(&[(0, 5)])["changes"]["sequences"].to_string().contains("preview"));
    let saved = session.assert_round_trip("out");
    assert!(!saved.contains("chunk") && !saved.contains("timeline_preview"));
}

#[test]
fn ten_thousand_ranges_get_a_short_reply() {
    let daemon = Daemon::start();
    let session = daemon.create((640, 360), (25, 1));
    session.apply([op!(add_color, trackId: "V1", at: 0, durationFrames: 30_000, color: "#102030")]);
    let reply = session.cut(&(0..10_000).map(|n| (3 * n, 3 * n + 1)).collect::<Vec<_>>());
    assert_eq!((&reply["duration"], &reply["changes"]["counts"]["created"]), (&json!(20_000), &json!(9_999)));
    assert!(reply.to_string().len() < 10_000 && list(&reply["changes"]["created"]).len() == 20);
}
