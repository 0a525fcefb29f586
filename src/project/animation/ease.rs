//! The curves between two keyframes, as MLT draws them.

use std::f64::consts::{FRAC_PI_2, PI};
use std::fmt;

/// The operator before a key's `=`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ease(Option<char>);

/// Ten families, each as ease-in, ease-out and ease-in-out.
const EASINGS: &str = "abcdefghijklmnopqrstuvwxyzABCD";

impl Ease {
    pub const LINEAR: Self = Self(None);
    pub const HOLD: Self = Self(Some('|'));
    pub const SMOOTH: Self = Self(Some('$'));
    pub const IN: Self = Self(Some('g'));
    pub const OUT: Self = Self(Some('h'));

    pub(super) fn split_off(time: &str) -> (&str, Self) {
        match time.char_indices().next_back() {
            Some((at, operator)) if "|!~$-".contains(operator) || EASINGS.contains(operator) => {
                (&time[..at], Self(Some(operator)))
            }
            _ => (time, Self::LINEAR),
        }
    }

    /// Whether any part of the stretch has the same shape as the whole.
    pub(super) fn is_straight(self) -> bool {
        matches!(self.0, None | Some('|' | '!'))
    }

    /// Whether the curve also depends on the keys before and after its own two.
    pub(super) fn is_spline(self) -> bool {
        matches!(self.0, Some('~' | '$' | '-'))
    }

    /// The value at `frame`, which lies between the middle two of four `(frame, value)` keys.
    pub(super) fn interpolate(self, keys: [(f64, f64); 4], frame: f64) -> f64 {
        let [_, (start, from), (end, to), _] = keys;
        let t = (frame - start) / (end - start);
        let (slope_from, slope_to) = match self.0 {
            None => return from + (to - from) * t,
            Some('|' | '!') => return from,
            Some('~') => slopes(keys, 0.0, true),
            Some('$') => slopes(keys, 0.5, false),
            Some('-') => (0.0, 0.0),
            Some(operator) => return from + (to - from) * eased(EASINGS.find(operator).unwrap_or(0), t),
        };
        // A cubic Hermite curve.
        from + (to - from) * t * t * (3.0 - 2.0 * t) + t * (1.0 - t) * (slope_from * (1.0 - t) - slope_to * t)
    }
}

impl fmt::Display for Ease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.map_or(Ok(()), |operator| operator.fmt(f))
    }
}

/// Catmull-Rom tangents at the middle two keys. Unless it may `overshoot`, a peak is flat.
fn slopes(mut keys: [(f64, f64); 4], alpha: f64, overshoot: bool) -> (f64, f64) {
    // MLT puts a missing neighbour this far away.
    const FAR: f64 = 10_000.0;
    if keys[0].0 == keys[1].0 {
        keys[0].0 -= FAR;
    }
    if keys[3].0 == keys[2].0 {
        keys[3].0 += FAR;
    }
    let knot = |n: usize| (keys[n + 1].0 - keys[n].0).hypot(keys[n + 1].1 - keys[n].1).powf(alpha);
    let slope = |n: usize| {
        let (rise_in, rise_out) = (keys[n].1 - keys[n - 1].1, keys[n + 1].1 - keys[n].1);
        let (span_in, span_out) = (knot(n - 1), knot(n));
        let tangent = rise_in / span_in + rise_out / span_out - (rise_in + rise_out) / (span_in + span_out);
        if overshoot || rise_in * rise_out > 0.0 { tangent * knot(1) } else { 0.0 }
    };
    (slope(1), slope(2))
}

fn eased(easing: usize, t: f64) -> f64 {
    let ease_in = |t: f64| match easing / 3 {
        0 => 1.0 - (t * FRAC_PI_2).cos(),
        power @ 1..=4 => t.powi(power as i32 + 1),
        5 if t == 0.0 => 0.0,
        5 => (10.0 * t - 10.0).exp2(),
        6 => 1.0 - (1.0 - t * t).sqrt(),
        7 => t.powi(3) - t * (t * PI).sin(),
        8 => (13.0 * FRAC_PI_2 * t).sin() * (10.0 * t - 10.0).exp2(),
        _ => 1.0 - bounce(1.0 - t),
    };
    match easing % 3 {
        0 => ease_in(t),
        1 => 1.0 - ease_in(1.0 - t),
        _ if t < 0.5 => ease_in(2.0 * t) / 2.0,
        _ => 1.0 - ease_in(2.0 - 2.0 * t) / 2.0,
    }
}

/// Four parabolas, each touching 1 at its ends and dipping less than the one before.
fn bounce(t: f64) -> f64 {
    let (from, to, depth) = match t {
        _ if t < 4.0 / 11.0 => (-4.0 / 11.0, 4.0 / 11.0, 1.0),
        _ if t < 8.0 / 11.0 => (4.0 / 11.0, 8.0 / 11.0, 0.3),
        _ if t < 0.9 => (8.0 / 11.0, 0.9, 0.09),
        _ => (0.9, 1.0, 0.027),
    };
    1.0 - depth * (1.0 - ((2.0 * t - from - to) / (to - from)).powi(2))
}
