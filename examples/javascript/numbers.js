// The numbers of a packed value. Each is digits × 10^-scale, and its digits are a bigint.
// A column's type says what it counts: days, seconds, or itself.

import { DamagedError } from './bits.js';

const DAY = 86_400n;
const FIRST_SECOND = -62_135_596_800n; // of the year 1
const END_SECOND = 253_402_300_800n; // of the year 9999

const unit = (scale) => 10n ** BigInt(scale);

function requireBounds(holds) {
  if (!holds) throw new DamagedError('a number is out of bounds');
}

/** Splits digits into whole units, rounded down, and the text that follows them. */
function split(digits, scale) {
  const fraction = ((digits % unit(scale)) + unit(scale)) % unit(scale);
  return [(digits - fraction) / unit(scale), scale > 0 ? `.${String(fraction).padStart(scale, '0')}` : ''];
}

function printSecond(second) {
  requireBounds(FIRST_SECOND <= second && second < END_SECOND);
  return new Date(Number(second) * 1000).toISOString().slice(0, 19).replace('T', ' ');
}

const parseSecond = (text) => BigInt(Date.parse(`${text}Z`) / 1000);

// Each notation has `print` for digits at a scale, and `parse` for the text before the point.
const decimal = {
  print(digits, scale) {
    const size = digits < 0n ? -digits : digits;
    requireBounds(size < unit(18));
    return (digits < 0n ? '-' : '') + split(size, scale).join('');
  },
  parse: BigInt,
};

const timestamp = (zone) => ({
  print(digits, scale) {
    requireBounds(scale <= 6);
    const [second, fraction] = split(digits, scale);
    return printSecond(second) + fraction + zone;
  },
  parse: (text) => parseSecond(text.replace(' ', 'T')),
});

const notations = new Map(Object.entries({
  'timestamp without time zone': timestamp(''),
  'timestamp with time zone': timestamp('+00'),
  date: {
    print(digits, scale) {
      requireBounds(scale === 0);
      return printSecond(digits * DAY).slice(0, 10);
    },
    parse: (text) => parseSecond(`${text}T00:00:00`) / DAY,
  },
  'time without time zone': {
    print(digits, scale) {
      requireBounds(scale <= 6 && digits >= 0n && digits <= DAY * unit(scale));
      const [second, fraction] = split(digits, scale);
      return (second === DAY ? '24:00:00' : printSecond(second).slice(11)) + fraction;
    },
    parse: (text) => parseSecond(`1970-01-01T${text}`),
  },
}));

// A person may have edited the pattern.
const plain = (text) => text.trim().replace(/\s+/g, ' ').toLowerCase();

/** How the numbers of a type are printed, and how the bounds of its ranges are read. */
export function numbersOf(type) {
  const { print, parse } = notations.get(plain(type)) ?? decimal;
  return {
    print,
    parse(text) {
      const [whole, fraction = ''] = plain(text).replace(/\+00$/, '').split('.');
      const sign = whole.startsWith('-') ? -1n : 1n;
      return { digits: parse(whole) * unit(fraction.length) + sign * BigInt(fraction), scale: fraction.length };
    },
  };
}
