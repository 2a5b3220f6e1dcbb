/*
 * Liftline's `choose`: which variant a user gets, by an allocation file. MIT licence.
 * It agrees with `liftline.serving.choose` in Python, and needs no other code.
 *
 *   <script src="choose.js"></script>             liftline.choose(allocation, userId, version)
 *   const { choose } = require("./choose.js");    choose(allocation, userId, version)
 */
(function (exports) {
  "use strict";

  /**
   * @param {object} allocation The parsed `allocations/NAME.json`.
   * @param {string|number|bigint} userId The id that the clicks log has.
   * @param {string|number|null} [version] What an earlier call gave, as a cookie keeps it.
   * @returns {{variant: string, version: number}} Remember the version for the user's return.
   */
  exports.choose = function choose(allocation, userId, version) {
    // A missing id would put everyone in one variant, and a large number has lost digits.
    if (!["string", "bigint"].includes(typeof userId) && !Number.isSafeInteger(userId)) {
      throw new TypeError(`The user id must be text or an exact whole number, not ${userId}`);
    }
    const split = splitFor(allocation, version);
    const uniform = (...parts) => uniformOf([allocation.experiment, userId, ...parts].join("\n"));
    const { shares } = split;
    let variant = greatest(Object.keys(shares), (name) => Math.log(uniform(name)) / shares[name]);
    if (variant === split.any) variant = anyPattern(split, uniform);
    return { variant, version: split.version };
  };

  function splitFor({ splits, version: newest }, version) {
    const numbered = (number) => splits.find((split) => split.version === number);
    const current = numbered(newest);
    const stored = /^\s*\d+\s*$/.test(version) && numbered(Number(version));
    return stored && !stored.everyone && !current.everyone ? stored : current;
  }

  function anyPattern({ factors, forbidden }, uniform) {
    for (let attempt = 0; ; attempt++) {
      const drawn = new Map();
      for (const { name, levels } of factors) {
        drawn.set(name, greatest(levels, (level) => uniform(name, level, attempt)));
      }
      const isDrawn = ([factor, level]) => drawn.get(factor) === level;
      if (!forbidden.some((pair) => Object.entries(pair).every(isDrawn))) {
        return [...drawn.values()].join("/");
      }
    }
  }

  function greatest(names, score) {
    const scores = names.map(score);
    return names[scores.indexOf(scores.reduce((a, b) => Math.max(a, b)))];
  }

  /** Between 0 and 1, from the first 48 bits of the text's SHA-256. */
  function uniformOf(text) {
    const [first, second] = sha256(new TextEncoder().encode(text));
    return ((first >>> 0) * 2 ** 16 + (second >>> 16) + 0.5) / 2 ** 48;
  }

  // FIPS 180-4. Browsers' own SHA-256 is asynchronous, and absent from pages served over HTTP.
  const PRIMES = [];
  for (let n = 2; PRIMES.length < 64; n++) if (PRIMES.every((p) => n % p)) PRIMES.push(n);
  const fraction = (root) => ((root % 1) * 2 ** 32) | 0;
  const INITIAL = PRIMES.slice(0, 8).map(Math.sqrt).map(fraction);
  const ROUNDS = PRIMES.map(Math.cbrt).map(fraction);
  const rotate = (word, bits) => (word >>> bits) | (word << (32 - bits));

  function sha256(bytes) {
    const padded = new Uint8Array(Math.ceil((bytes.length + 9) / 64) * 64);
    const view = new DataView(padded.buffer);
    padded.set(bytes);
    padded[bytes.length] = 0x80;
    view.setUint32(padded.length - 4, bytes.length * 8);
    let state = INITIAL;
    for (let start = 0; start < padded.length; start += 64) {
      const words = [];
      let [a, b, c, d, e, f, g, h] = state;
      for (let i = 0; i < 64; i++) {
        words[i] = i < 16 ? view.getInt32(start + 4 * i) : nextWord(words, i);
        const ofE = (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g));
        const ofA = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        const sum = h + ofE + ROUNDS[i] + words[i];
        [a, b, c, d, e, f, g, h] = [(sum + ofA) | 0, a, b, c, (d + sum) | 0, e, f, g];
      }
      state = [a, b, c, d, e, f, g, h].map((word, i) => (word + state[i]) | 0);
    }
    return state;
  }

  function nextWord(words, i) {
    const [far, near] = [words[i - 15], words[i - 2]];
    const ofFar = rotate(far, 7) ^ rotate(far, 18) ^ (far >>> 3);
    const ofNear = rotate(near, 17) ^ rotate(near, 19) ^ (near >>> 10);
    return (words[i - 16] + ofFar + words[i - 7] + ofNear) | 0;
  }
})(typeof module === "object" && module.exports ? module.exports : (globalThis.liftline ??= {}));
