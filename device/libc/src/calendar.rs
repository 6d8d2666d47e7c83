//! Dates, always in UTC.

use core::ffi::{CStr, c_int, c_long};

use crate::Text;
use crate::stdio::{at, format};

/// `struct tm`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Date {
    second: c_int,
    minute: c_int,
    hour: c_int,
    day: c_int,
    month: c_int,
    /// Since 1900.
    year: c_int,
    weekday: c_int,
    day_of_year: c_int,
    is_summer_time: c_int,
}

// SAFETY: it is all integers.
static mut DATE: Date = unsafe { core::mem::zeroed() };
static mut DATE_TEXT: [u8; 26] = [0; 26];

const SECONDS_IN_A_DAY: c_long = 86_400;
const DAYS_IN_FOUR_YEARS: c_int = 1461;
const DAYS_FROM_1904_TO_1970: c_int = 24_107;
/// January and February of a leap year.
const DAYS_BEFORE_MARCH: c_int = 60;

const WEEKDAYS: &CStr = c"SunMonTueWedThuFriSat";
const MONTHS: &CStr = c"JanFebMarAprMayJunJulAugSepOctNovDec";

/// The format and the values of one of `strftime`'s conversions.
fn conversion(letter: u8, date: &Date) -> (&'static CStr, [c_int; 3]) {
    let name = |names: &CStr, index: c_int| at(names.as_ptr()) as c_int + 3 * index;
    let one = |format, value| (format, [value, 0, 0]);
    match letter {
        b'a' => one(c"%.3s", name(WEEKDAYS, date.weekday)),
        b'b' | b'h' => one(c"%.3s", name(MONTHS, date.month)),
        b'Y' => one(c"%d", date.year + 1900),
        b'y' => one(c"%02d", date.year % 100),
        b'm' => one(c"%02d", date.month + 1),
        b'd' => one(c"%02d", date.day),
        b'e' => one(c"%2d", date.day),
        b'j' => one(c"%03d", date.day_of_year + 1),
        b'H' => one(c"%02d", date.hour),
        b'M' => one(c"%02d", date.minute),
        b'S' => one(c"%02d", date.second),
        b'F' => (c"%d-%02d-%02d", [date.year + 1900, date.month + 1, date.day]),
        b'T' | b'X' => (c"%02d:%02d:%02d", [date.hour, date.minute, date.second]),
        b'Z' => one(c"UTC", 0),
        b'%' => one(c"%%", 0),
        _ => one(c"%%%c", letter.into()),
    }
}

c_functions! {
    // A 32-bit time ends in 2038, so every fourth year is a leap year.
    fn gmtime_r(time: &c_long, date: *mut Date) -> *mut Date {
        let days = time.div_euclid(SECONDS_IN_A_DAY);
        let seconds = time.rem_euclid(SECONDS_IN_A_DAY);
        let since_1904 = days + DAYS_FROM_1904_TO_1970;
        let years = (4 * since_1904).div_euclid(DAYS_IN_FOUR_YEARS);
        let day_of_year = since_1904 - (DAYS_IN_FOUR_YEARS * years + 3).div_euclid(4);
        let lengths = [31, 28 + u8::from(years % 4 == 0), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
        let (mut month, mut day) = (0, day_of_year);
        for length in lengths.map(c_int::from) {
            if day < length {
                break;
            }
            (month, day) = (month + 1, day - length);
        }
        let broken_down = Date {
            second: seconds % 60,
            minute: seconds / 60 % 60,
            hour: seconds / 3600,
            day: day + 1,
            month,
            year: years + 4,
            weekday: (days + 4).rem_euclid(7),
            day_of_year,
            is_summer_time: 0,
        };
        // SAFETY: the program gives room for a date.
        unsafe { date.write(broken_down) };
        date
    }

    fn gmtime(time: &c_long) -> *mut Date {
        // SAFETY: `DATE` is a date, and nothing borrows it.
        unsafe { gmtime_r(time, &raw mut DATE) }
    }

    fn mktime(date: &mut Date) -> c_long {
        // Years start in March here, so that the leap day comes last.
        let months = (date.year - 4) * 12 + date.month - 2;
        let (years, month) = (months.div_euclid(12), months.rem_euclid(12));
        let days_in_years = (DAYS_IN_FOUR_YEARS * years).div_euclid(4);
        // From March on, each five months have 153 days.
        let days_in_months = (153 * month + 2) / 5;
        let since_1904 = DAYS_BEFORE_MARCH + days_in_years + days_in_months + (date.day - 1);
        let hours = (since_1904 - DAYS_FROM_1904_TO_1970) * 24 + date.hour;
        let time = (hours * 60 + date.minute).wrapping_mul(60).wrapping_add(date.second);
        // SAFETY: `date` is borrowed exclusively.
        unsafe { gmtime_r(&time, date) };
        time
    }

    fn strftime(to: *mut u8, size: usize, mut pattern: Text, date: &Date) -> usize {
        // SAFETY: `to` has `size` bytes, of which `length` are used. The pattern is read only up to
        // its 0, and each piece comes with the values that it prints.
        unsafe {
            let mut length = format(to, size, c"", &[]);
            while *pattern != 0 && length < size {
                let is_conversion = *pattern == b'%' && *pattern.add(1) != 0;
                pattern = pattern.add(is_conversion.into());
                let as_it_is = (c"%c", [(*pattern).into(); 3]);
                let (piece, values) =
                    if is_conversion { conversion(*pattern, date) } else { as_it_is };
                let values = values.map(|value| value as usize);
                length += format(to.add(length), size - length, piece, &values);
                pattern = pattern.add(1);
            }
            if length < size { length } else { 0 }
        }
    }

    fn asctime(date: &Date) -> *mut u8 {
        // SAFETY: the text has the 26 bytes that `strftime` is told of.
        unsafe {
            let text = (&raw mut DATE_TEXT).cast();
            strftime(text, 26, c"%a %b %e %T %Y\n".as_ptr().cast(), date);
            text
        }
    }

    fn ctime(time: &c_long) -> *mut u8 {
        // SAFETY: `gmtime` gives `DATE`, filled in.
        unsafe { asctime(&*gmtime(time)) }
    }
}
