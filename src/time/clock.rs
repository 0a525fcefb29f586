//! Frame rates, and the ways in which MLT spells a time.

use schemars::JsonSchema;
use serde::Serialize;

use super::Frame;

/// Frames a second, as a fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Fps {
    numerator: u32,
    denominator: u32,
}

impl Fps {
    pub fn new(numerator: u32, denominator: u32) -> Option<Self> {
        (numerator > 0 && denominator > 0).then_some(Self { numerator, denominator })
    }

    pub fn fraction(self) -> (u32, u32) {
        (self.numerator, self.denominator)
    }

    pub fn as_f64(self) -> f64 {
        f64::from(self.numerator) / f64::from(self.denominator)
    }

    pub fn seconds(self, frame: Frame) -> f64 {
        frame.as_f64() / self.as_f64()
    }

    pub fn nearest_frame(self, seconds: f64) -> Frame {
        Frame::nearest(seconds * self.as_f64())
    }

    /// How many whole frames `ticks` fill, at `rate` ticks a second.
    pub fn whole_frames(self, ticks: u64, rate: u32) -> Frame {
        let frames = (u128::from(ticks) * u128::from(self.numerator))
            .checked_div(u128::from(rate) * u128::from(self.denominator))
            .unwrap_or(0);
        Frame(frames.try_into().unwrap_or(i32::MAX))
    }

    /// Reads a frame count, a clock (`00:00:05.000`) or a timecode (`00:00:05:00`) as MLT does.
    /// Hours and minutes are each rounded down, so at fractional rates this is not seconds × rate.
    pub fn parse(self, time: &str) -> Option<Frame> {
        // Nearly every time in a file is a clock of just this form.
        if let [h1, h2, b':', m1, m2, b':', s1, s2, b'.', a, b, c] = *time.as_bytes()
            && [h1, h2, m1, m2, s1, s2, a, b, c].iter().all(u8::is_ascii_digit)
        {
            let number =
                |digits: &[u8]| f64::from(digits.iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0')));
            let within_minute = (self.as_f64() * (number(&[s1, s2, a, b, c]) / 1000.0)).round_ties_even();
            return Some(self.frame_of(number(&[h1, h2]), number(&[m1, m2]), within_minute));
        }
        let time = time.trim_ascii();
        if !time.as_bytes().contains(&b':') {
            return time.parse().ok().or_else(|| decimal(time).map(|frames| frames as i32)).map(Frame);
        }
        let fps = self.as_f64();
        let mut fields = time.rsplit([':', ';']);
        let last = fields.next()?;
        let mut next = || fields.next().map_or(Some(0.0), |field| field.parse::<i32>().ok().map(f64::from));
        let within_minute = if last.bytes().any(|byte| matches!(byte, b'.' | b',')) {
            (fps * decimal(last)?).round_ties_even()
        } else {
            decimal(last)? + (fps * next()?).ceil()
        };
        let (minutes, hours) = (next()?, next()?);
        Some(self.frame_of(hours, minutes, within_minute))
    }

    fn frame_of(self, hours: f64, minutes: f64, frames: f64) -> Frame {
        Frame(((self.as_f64() * hours * 3600.0).floor() + (self.as_f64() * minutes * 60.0).floor() + frames) as i32)
    }

    /// `m:ss`, or `h:mm:ss`, for people.
    pub fn label(self, frame: Frame) -> String {
        let seconds = (self.seconds(frame) + 1e-6) as u64;
        match seconds / 3600 {
            0 => format!("{}:{:02}", seconds / 60, seconds % 60),
            hours => format!("{hours}:{:02}:{:02}", seconds / 60 % 60, seconds % 60),
        }
    }
}

/// A finite number, with a decimal point or the decimal comma of old projects.
pub fn decimal(text: &str) -> Option<f64> {
    let number = text.parse().or_else(|_| text.trim().replace(',', ".").parse::<f64>());
    number.ok().filter(|number| number.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(numerator: u32, denominator: u32, cases: &[(&str, i32)]) {
        let fps = Fps::new(numerator, denominator).unwrap();
        for (time, frame) in cases {
            assert_eq!(fps.parse(time), Some(Frame(*frame)), "{time}");
        }
    }

    #[test]
    fn every_spelling() {
        check(25, 1, &[("125", 125), ("2.5", 2), ("-1", -1), ("00:00:05.000", 125), ("00:00:05,040", 126)]);
        check(25, 1, &[("00:00:05:03", 128), ("00:00:05;03", 128), ("00:00:05", 5), ("00:00:-0.617", -15)]);
    }

    #[test]
    fn fractional_rates_round_each_field_as_mlt_does() {
        check(24000, 1001, &[("00:00:59.977", 1438), ("00:01:00.042", 1439), ("01:09:30.864", 100_000)]);
        check(30000, 1001, &[("00:01:00.033", 1799), ("00:05:00.000", 8991), ("00:55:36.670", 100_000)]);
        check(60000, 1001, &[("00:01:00.017", 3597), ("00:03:00.000", 10789), ("00:27:48.348", 100_000)]);
    }

    #[test]
    fn nonsense_is_no_time() {
        for time in ["", "x", "1:x:2.0", "NaN", "0:0:inf", "::"] {
            assert_eq!(Fps::new(25, 1).unwrap().parse(time), None, "{time}");
        }
    }
}
