//! A program's own error lines, and the reset times in them.

use std::time::SystemTime;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};
use regex::Captures;
use serde::Deserialize;

use super::{Failure, FailureKind, Pattern};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FailureSpec {
    pub usage_limit: Pattern,
    /// Searched for in a line that matches `usage_limit`. Its groups give a delay, or a time on the clock.
    pub reset: Pattern,
    pub sign_in: Pattern,
    pub other: Pattern,
}

impl FailureSpec {
    /// The failure that `line` reports, if any. `now` is when the line was first seen.
    pub fn read(&self, line: &str, now: SystemTime) -> Option<Failure> {
        let kind = if self.usage_limit.is_match(line) {
            let resets_at = self.reset.captures_iter(line).find_map(|found| reset_time(&found, now));
            FailureKind::UsageLimit { resets_at }
        } else if self.sign_in.is_match(line) {
            FailureKind::SignIn
        } else if self.other.is_match(line) {
            FailureKind::Other
        } else {
            return None;
        };
        Some(Failure { kind, line: line.trim().to_owned() })
    }
}

fn reset_time(found: &Captures<'_>, now: SystemTime) -> Option<SystemTime> {
    let now = Timestamp::try_from(now).ok()?;
    let zone = match found.name("zone") {
        Some(name) => TimeZone::get(name.as_str()).ok()?,
        None => TimeZone::system(),
    };
    let now = now.to_zoned_datetime(zone);
    let reset = match found.name("delay") {
        Some(delay) => now.checked_add(delay.as_str().trim().parse::<Span>().ok()?).ok()?,
        None => on_the_clock(found, &now)?,
    };
    reset.timestamp().try_into().ok()
}

/// The next moment that fits what the line gives of a date and time.
fn on_the_clock(found: &Captures<'_>, now: &ZonedDateTime) -> Option<ZonedDateTime> {
    let group = |name| found.name(name).map(|text| text.as_str());
    let number = |name| group(name).and_then(|text| text.parse::<i8>().ok());
    let hour = match (number("hour"), group("meridiem")) {
        (Some(hour), Some(half)) => hour % 12 + if half.starts_with(['p', 'P']) { 12 } else { 0 },
        (Some(hour), None) => hour,
        (None, _) => group("month").map(|_| 0)?,
    };
    let time = Time::new(hour, number("minute").unwrap_or(0), 0, 0).ok()?;
    let at = |date: Date| date.to_datetime(time).to_zoned_datetime(now.time_zone().clone()).ok();
    let Some(month) = group("month") else {
        // The time is shown to the minute, so one that has only just passed means today.
        let today = at(now.date()).filter(|today| now.duration_since(today).as_secs() < 60);
        return today.or_else(|| at(now.date().tomorrow().ok()?));
    };
    let month = jiff::fmt::strtime::parse("%b", month.get(..3)?).ok()?.month()?;
    let in_year = |year| at(Date::new(year, month, number("day")?).ok()?);
    match group("year") {
        Some(year) => in_year(year.parse().ok()?),
        None => in_year(now.year()).filter(|reset| reset.date() >= now.date()).or_else(|| in_year(now.year() + 1)),
    }
}
