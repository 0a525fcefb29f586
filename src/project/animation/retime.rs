//! Keyframes across cuts. A key goes on each side of a cut; a curve that is cut is redrawn as
//! short straight lines, since no part of it is one of MLT's curves.

use super::{Animation, Ease, Key};
use crate::time::{Frame, Range, TimeMap};

/// How far a redrawn curve may stray, as a share of the change between its keys.
const TOLERANCE: f64 = 1e-5;
/// How many frames of a stretch are tried when looking for the worst one.
const PROBES: i32 = 64;

/// A key to be: the old frame whose values it takes, and where that frame goes.
struct Stop {
    at: Frame,
    to: Frame,
    /// Whether curves that start here keep their shape.
    whole: bool,
}

/// Retimes the parameters of one effect together, as Kdenlive wants their keys on the same frames.
pub fn through(animations: &[Animation], map: &TimeMap) -> Vec<Animation> {
    let moving: Vec<_> = animations.iter().filter(|animation| animation.keys.len() > 1).collect();
    let mut keyed: Vec<_> = moving.iter().flat_map(|animation| &animation.keys).map(|key| key.at).collect();
    keyed.sort_unstable();
    keyed.dedup();

    let extent = keyed.first().zip(keyed.last()).map(|(&first, &last)| Range::inclusive(first, last));
    let stops = extent.filter(|&extent| map.whole(extent).is_none()).map(|extent| stops(&moving, &keyed, extent, map));
    let retime = |animation: &Animation| match &stops {
        Some(stops) if animation.keys.len() > 1 => {
            animation.with_keys(stops.iter().map(|stop| key(animation, stop)).collect())
        }
        _ => animation.moved(|at| map.frame(at)),
    };
    animations.iter().map(retime).collect()
}

fn key(animation: &Animation, stop: &Stop) -> Key {
    let ease = animation.keys[animation.key_at(stop.at)].ease;
    let keeps_shape = ease.is_straight() || (stop.whole && !ease.is_spline());
    let ease = if keeps_shape { ease } else { Ease::LINEAR };
    Key { at: stop.to, ease, value: animation.value_at(stop.at) }
}

fn stops(animations: &[&Animation], keyed: &[Frame], extent: Range, map: &TimeMap) -> Vec<Stop> {
    // Values are held outside the keys, so the nearest surviving frame on each side stands for the rest.
    let before = map.pieces(Range::inclusive(Frame::ZERO, extent.start)).last();
    let after = map.pieces(Range::new(extent.last(), Frame::NEVER)).next();
    let needed = Range::inclusive(
        before.map_or(extent.start, |piece| piece.old.last()),
        after.map_or(extent.last(), |piece| piece.old.start),
    );

    let mut stops = Vec::new();
    for piece in map.pieces(needed) {
        let inner = keyed[keyed.partition_point(|&at| at <= piece.old.start)..].iter().copied();
        let inner = inner.take_while(|&at| at < piece.old.last());
        let mut from = piece.old.start;
        for to in inner.chain((piece.old.last() > from).then_some(piece.old.last())) {
            let whole = animations.iter().filter_map(|animation| animation.stretch_at(from)).all(|(start, end)| {
                start.ease.is_straight() || (!start.ease.is_spline() && (start.at, end.at) == (from, to))
            });
            stops.push(Stop { at: from, to: piece.place(from), whole });
            if !whole {
                redraw(animations, from, to, &mut |at| stops.push(Stop { at, to: piece.place(at), whole }));
            }
            from = to;
        }
        stops.push(Stop { at: from, to: piece.place(from), whole: false });
    }
    without_idle(stops, animations, keyed)
}

/// Calls `add`, in order, with the frames between `from` and `to` at which straight lines must bend.
fn redraw(animations: &[&Animation], from: Frame, to: Frame, add: &mut dyn FnMut(Frame)) {
    let curved = |animation: &&&Animation| animation.stretch_at(from).is_some_and(|(key, _)| !key.ease.is_straight());
    let error = |at: Frame| {
        let share = (at - from).as_f64() / (to - from).as_f64();
        let errors = animations.iter().filter(curved).flat_map(|animation| {
            let key = animation.key_at(from);
            let frames = [from, to, at, animation.keys[key].at, animation.keys[key + 1].at];
            let [first, last, real, start, end] = frames.map(|frame| animation.components_at(frame));
            let lines = first.into_iter().zip(last).map(move |(first, last)| first + (last - first) * share);
            let scales = start.into_iter().zip(end).map(|(start, end)| (end - start).abs().max(1.0));
            lines.zip(real).zip(scales).map(|((line, real), scale)| (line - real).abs() / scale)
        });
        errors.fold(0.0, f64::max)
    };
    let step = ((to - from).0 / PROBES).max(1) as usize;
    let strays = ((from + Frame::ONE).0..to.0).step_by(step).any(|at| error(Frame(at)) > TOLERANCE);
    if strays {
        let middle = from + Frame((to - from).0 / 2);
        redraw(animations, from, middle, add);
        add(middle);
        redraw(animations, middle, to, add);
    }
}

/// Drops the added stops at which nothing is changing.
fn without_idle(stops: Vec<Stop>, animations: &[&Animation], keyed: &[Frame]) -> Vec<Stop> {
    let values = |stop: &Stop| animations.iter().map(|animation| animation.components_at(stop.at)).collect();
    let values: Vec<Vec<_>> = stops.iter().map(values).collect();
    let numeric = values.first().is_some_and(|first| first.iter().all(|components| !components.is_empty()));
    let idle = |index: usize, stop: &Stop| {
        let around = &values[index.saturating_sub(1)..values.len().min(index + 2)];
        let inner = around.len() == 3;
        numeric && inner && keyed.binary_search(&stop.at).is_err() && around.iter().all(|other| *other == values[index])
    };
    stops.into_iter().enumerate().filter(|(index, stop)| !idle(*index, stop)).map(|(_, stop)| stop).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::Fps;

    fn retimed(keys: &str, ranges: &[(i32, i32)]) -> (Animation, Animation, TimeMap) {
        let old = Animation::parse(keys, Frame(101), Fps::new(25, 1).unwrap()).unwrap();
        let ranges = ranges.iter().map(|&(start, end)| Range::new(Frame(start), Frame(end))).collect();
        let map = TimeMap::removing_all(ranges, Frame::LIMIT).unwrap();
        let new = through(std::slice::from_ref(&old), &map).remove(0);
        (old, new, map)
    }

    fn check(keys: &str, ranges: &[(i32, i32)], expected: &str) {
        assert_eq!(retimed(keys, ranges).1.to_string(), expected);
    }

    #[test]
    fn a_cut_outside_the_keys_only_moves_them() {
        check("20~=0;40g=1;50=0", &[(0, 5), (60, 70)], "15~=0;35g=1;45=0");
    }

    #[test]
    fn a_cut_ramp_jumps_at_the_join() {
        check("0=0;-1=100", &[(10, 20)], "0=0;9=9;10=20;90=100");
        check("10=0;20=10", &[(5, 15)], "4=0;5=5;10=10");
        check("0=5;50=5;60=0", &[(10, 20)], "0=5;40=5;50=0");
    }

    #[test]
    fn a_spline_of_points_is_retimed_too() {
        check(r#"{"0": [[0.0,1.0]], "10": [[1.0,1.0]]}"#, &[(0, 5)], r#"{"0":[[0.5,1]],"5":[[1.0,1.0]]}"#);
    }

    #[test]
    fn every_kept_frame_keeps_its_value_on_every_curve() {
        for operator in "|~$-abcdefghijklmnopqrstuvwxyzABCD".chars() {
            let keys = format!("5{operator}=0;30{operator}=80;60{operator}=100;90=20");
            let (old, new, map) = retimed(&keys, &[(0, 8), (20, 35), (70, 71)]);
            for at in map.pieces(Range::new(Frame(0), Frame(100))).flat_map(|piece| piece.old.start.0..piece.old.end.0)
            {
                let (was, is) = (old.number_at(Frame(at)).unwrap(), new.number_at(map.frame(Frame(at))).unwrap());
                assert!((was - is).abs() < 0.01, "{operator} at {at}: {was} became {is}");
            }
        }
    }
}
