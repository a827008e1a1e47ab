//! Reads dates and times that start with the year, since only those can be put in order without a guess.

/// Seconds from a fixed day, for `2018-02`, `2018-02-01` or `2018/2/1`, then perhaps `T09:30:00.5` and an offset from UTC.
pub fn seconds(cell: &[u8]) -> Option<f64> {
    let text = str::from_utf8(cell).ok()?;
    let (date, time) = text.split_once(['T', ' ']).unwrap_or((text, "00:00"));
    let (clock, zone) = time.split_at(time.find(['Z', 'U', '+', '-']).unwrap_or(time.len()));
    let offset = match zone.split_at_checked(1) {
        _ if matches!(zone, "" | "Z" | "UTC") => 0.0,
        Some(("+", offset)) => offset_seconds(offset)?,
        Some(("-", offset)) => -offset_seconds(offset)?,
        _ => return None,
    };
    Some(86_400.0 * f64::from(days(date)?) + clock_seconds(clock.trim())? - offset)
}

fn number(text: &str, most: u32) -> Option<u32> {
    text.parse().ok().filter(|&number| number <= most && text.bytes().all(|byte| byte.is_ascii_digit()))
}

fn days(date: &str) -> Option<u32> {
    let mut parts = date.splitn(3, ['-', '/']);
    let year = number(parts.next().filter(|year| year.len() == 4)?, 9999)?;
    let month = number(parts.next()?, 12)?.checked_sub(1)? as usize;
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    let lengths = [31, 28 + u32::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let day = number(parts.next().unwrap_or("1"), lengths[month])?.checked_sub(1)?;
    let leap_days = year.div_ceil(4) - year.div_ceil(100) + year.div_ceil(400);
    Some(365 * year + leap_days + lengths[..month].iter().sum::<u32>() + day)
}

fn clock_seconds(clock: &str) -> Option<f64> {
    let mut parts = clock.splitn(3, ':');
    let minutes = 60 * number(parts.next()?, 24)? + number(parts.next()?, 59)?;
    let seconds: f64 = parts.next().unwrap_or("0").parse().ok().filter(|seconds| (0.0..61.0).contains(seconds))?;
    Some(60.0 * f64::from(minutes) + seconds)
}

/// Of `01`, `0130` or `01:30`.
fn offset_seconds(offset: &str) -> Option<f64> {
    let (hours, minutes) = offset.split_at_checked(2)?;
    let minutes = if minutes.is_empty() { 0 } else { number(minutes.trim_start_matches(':'), 59)? };
    Some(f64::from(3600 * number(hours, 23)? + 60 * minutes))
}
