// Runs in every document before the page's own scripts. It gives the page the simulated clock and
// seeded random numbers. Nothing that waits for time happens until Firedrill calls `run`.
(() => {
  const KEY = Symbol.for("firedrill.clock");
  if (globalThis[KEY]) return;
  const FRAME_MS = 16;
  // HTML slows timers that are nested deeper than this to 4 ms.
  const DEEPEST_UNSLOWED = 5;
  // A page that reads the clock this often in one moment is waiting for it in a loop.
  const FREE_READS = 100000;
  const MOST_MOMENTS_A_RUN = 100;
  const MOST_TURNS = 200;
  // Real milliseconds to wait for work that the browser may never finish.
  const LONGEST_WORK_MS = 3000;
  // A page's polyfills may replace any of these.
  const real = {
    Date, Promise, setTimeout: setTimeout.bind(globalThis), clearTimeout: clearTimeout.bind(globalThis),
    frame: requestAnimationFrame.bind(globalThis), now: performance.now.bind(performance),
    listen: EventTarget.prototype.addEventListener, post: MessagePort.prototype.postMessage,
    inDocument: Document.prototype.querySelectorAll, inShadow: DocumentFragment.prototype.querySelectorAll,
    address: URL.parse, stringify: JSON.stringify, born: performance.timeOrigin,
  };
  const timers = new Map();
  const work = new Set();
  const roots = [document];
  let [now, origin, reads, lastId, depth, posts] = [0, 0, 0, 0, 0, 0];
  let [isNew, hasSent, watchesLayout, needsDrawing] = [true, false, false, false];
  let [channel, seed] = [null, [1, 2, 3, 4]];

  const read = () => now + Math.floor(Math.max(0, ++reads - FREE_READS) / 100);
  const listen = (target, type, listener) => real.listen.call(target, type, listener, { capture: true });
  const all = (root, selector) => (root === document ? real.inDocument : real.inShadow).call(root, selector);
  const getter = (object, name, get) => Object.defineProperty(object, name, { get, configurable: true });
  function wrap(object, names, around) {
    for (const name of names.split(" ")) {
      if (typeof object?.[name] === "function") object[name] = new Proxy(object[name], around);
    }
  }
  // Has `note` see the result, the object and the arguments of each call.
  const watch = (object, names, note) => wrap(object, names, {
    apply(original, self, args) {
      const result = Reflect.apply(original, self, args);
      note(result, self, args);
      return result;
    },
  });

  // Dates.
  globalThis.Date = new Proxy(real.Date, {
    construct: (original, args, target) => Reflect.construct(original, args.length ? args : [read()], target),
    apply: () => new real.Date(read()).toString(),
  });
  real.Date.prototype.constructor = globalThis.Date;
  real.Date.now = read;
  Performance.prototype.now = () => read() - origin;
  getter(Performance.prototype, "timeOrigin", () => origin);
  getter(DocumentTimeline.prototype, "currentTime", () => now - origin);
  getter(Document.prototype, "lastModified", () => new real.Date(origin).toLocaleString("en-US", { hourCycle: "h23" }).replace(",", ""));
  const stamps = new WeakMap();
  getter(Event.prototype, "timeStamp", function () {
    if (!stamps.has(this)) stamps.set(this, now - origin);
    return stamps.get(this);
  });
  const formats = Intl.DateTimeFormat.prototype;
  const format = Object.getOwnPropertyDescriptor(formats, "format").get;
  getter(formats, "format", function () { return (date = read()) => format.call(this)(date); });
  wrap(formats, "formatToParts", { apply: (original, self, [date = read()]) => original.call(self, date) });
  if (globalThis.Temporal) {
    const { Now, Instant } = globalThis.Temporal;
    Now.instant = () => Instant.fromEpochMilliseconds(read());
    Now.zonedDateTimeISO = (zone = Now.timeZoneId()) => Now.instant().toZonedDateTimeISO(zone);
    for (const part of ["DateTime", "Date", "Time"]) {
      Now[`plain${part}ISO`] = (zone) => Now.zonedDateTimeISO(zone)[`toPlain${part}`]();
    }
  }
  // The cookie jar keeps real time, so a date of expiry becomes a lifetime.
  const cookie = Object.getOwnPropertyDescriptor(Document.prototype, "cookie");
  const lifetime = (whole, date) => {
    const seconds = Math.ceil((real.Date.parse(date) - now) / 1000);
    return Number.isNaN(seconds) ? whole : `; max-age=${seconds}`;
  };
  Object.defineProperty(Document.prototype, "cookie", {
    ...cookie,
    set(text) { cookie.set.call(this, String(text).replace(/;\s*expires=([^;]*)/i, lifetime)); },
  });

  // Random numbers, by the generator sfc32.
  function word() {
    const [a, b, c, d] = seed;
    const sum = (a + b + d) | 0;
    seed = [b ^ (b >>> 9), (c + (c << 3)) | 0, (((c << 21) | (c >>> 11)) + sum) | 0, (d + 1) | 0];
    return sum >>> 0;
  }
  Math.random = () => ((word() >>> 5) * 2 ** 26 + (word() >>> 6)) / 2 ** 53;
  watch(Crypto.prototype, "getRandomValues", (array) => {
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    for (let at = 0; at < bytes.length; at++) bytes[at] = word();
  });
  const digit = (place) => (place === "x" ? word() % 16 : 8 + (word() % 4)).toString(16);
  wrap(Crypto.prototype, "randomUUID", { apply: () => "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, digit) });

  // Timers.
  function plan(timer, wanted) {
    const delay = Math.max(wanted | 0, depth > DEEPEST_UNSLOWED ? 4 : 0);
    timer.id ??= ++lastId;
    timers.delete(timer.id);
    timers.set(timer.id, Object.assign(timer, { at: now + delay, depth: depth + 1 }));
    return timer.id;
  }
  // biome-ignore lint/security/noGlobalEval: a timer may be given its code as text.
  const action = (code, args) => typeof code === "function" ? () => code.apply(globalThis, args) : () => globalThis.eval(String(code));
  const cancel = (isFrame) => (id) => { if (Boolean(timers.get(Number(id))?.isFrame) === isFrame) timers.delete(Number(id)); };
  const later = (act, delay) => plan({ act }, delay);
  Object.assign(globalThis, {
    setTimeout: (code, delay, ...args) => later(action(code, args), delay),
    setInterval: (code, delay, ...args) => plan({ act: action(code, args), every: delay | 0 }, delay),
    requestAnimationFrame(draw) {
      const id = plan({ act: () => draw(now - origin), isFrame: true }, 0);
      Object.assign(timers.get(id), { at: (Math.floor(now / FRAME_MS) + 1) * FRAME_MS, depth: 0 });
      return id;
    },
    requestIdleCallback(use) {
      let left = 50;
      return later(() => use({ didTimeout: false, timeRemaining: () => { left -= 0.01; return Math.max(left, 0); } }), 1);
    },
    clearTimeout: cancel(false), clearInterval: cancel(false), cancelIdleCallback: cancel(false), cancelAnimationFrame: cancel(true),
  });
  AbortSignal.timeout = (delay) => {
    const controller = new AbortController();
    later(() => controller.abort(new DOMException("signal timed out", "TimeoutError")), delay);
    return controller.signal;
  };
  wrap(globalThis.Scheduler?.prototype, "postTask", {
    apply: (original, self, [task, options]) => new real.Promise((resume) => later(resume, options?.delay))
      .then(() => original.call(self, task, { ...options, delay: 0 })),
  });

  // Animations. The browser's own timeline stands still, and they are moved from here.
  watch(Element.prototype, "attachShadow", (root) => roots.push(root));
  listen(globalThis, "DOMContentLoaded", function addDeclared(_, root = document) {
    for (const { shadowRoot } of all(root, "*")) {
      if (shadowRoot && !roots.includes(shadowRoot)) addDeclared(roots.push(shadowRoot), shadowRoot);
    }
  });
  const isTimed = (one) => one.playState === "running" && one.playbackRate !== 0 && one.timeline instanceof DocumentTimeline;
  const animations = () => roots.flatMap((root) => root.getAnimations()).filter(isTimed);
  function remaining(one) {
    const end = one.playbackRate > 0 ? one.effect.getComputedTiming().endTime : 0;
    return Math.ceil((end - one.currentTime) / one.playbackRate - 0.01);
  }
  function moveTo(time) {
    if (time <= now) return;
    for (const one of animations()) {
      if (remaining(one) > time - now) one.currentTime += (time - now) * one.playbackRate;
      else { one.finish(); needsDrawing = true; }
    }
    [now, reads] = [time, 0];
  }

  // Work that the browser does in real time. The clock waits for it.
  function track(start) {
    const job = new real.Promise(start).then(() => work.delete(job));
    work.add(job);
  }
  const untilEvent = (target, types) => track((end) => { for (const type of types.split(" ")) listen(target, type, end); });
  const untilSettled = (promise) => track((end) => promise?.then ? promise.then(end, end) : end());
  for (const type of [Response, Blob]) watch(type.prototype, "arrayBuffer blob bytes formData json text", untilSettled);
  watch(globalThis.SubtleCrypto?.prototype, "decrypt deriveBits deriveKey digest encrypt exportKey generateKey importKey sign verify", untilSettled);
  for (const type of ["Cache", "CacheStorage"]) watch(globalThis[type]?.prototype, "add addAll delete has keys match matchAll open put", untilSettled);
  for (const type of ["StorageManager", "FileSystemDirectoryHandle", "FileSystemFileHandle", "FileSystemWritableFileStream"]) {
    watch(globalThis[type]?.prototype, "getDirectory getDirectoryHandle getFileHandle getFile createWritable removeEntry write", untilSettled);
  }
  watch(IDBFactory.prototype, "databases", untilSettled);
  watch(IDBFactory.prototype, "open deleteDatabase", (request) => untilEvent(request, "success error blocked"));
  watch(IDBDatabase.prototype, "transaction", (transaction) => untilEvent(transaction, "complete abort"));
  watch(FileReader.prototype, "readAsArrayBuffer readAsBinaryString readAsDataURL readAsText", (_, reader) => untilEvent(reader, "loadend"));
  watch(History.prototype, "back forward go", () => track((end) => { listen(globalThis, "popstate", end); real.setTimeout(end, 300); }));
  watch(MessagePort.prototype, "postMessage", () => posts++);
  const noteSent = () => { hasSent = true; };
  // An answer would race the page's own loading, so none reaches it before that has ended.
  let lastAnswer = new real.Promise((resume) => {
    if (document.readyState === "complete") resume();
    listen(document, "readystatechange", () => document.readyState === "complete" && real.setTimeout(resume));
  });
  // A request that is put off may never be sent, so that is done only to a page's reading of its own site.
  const [manners, putOff] = [new WeakMap(), new WeakSet()];
  watch(XMLHttpRequest.prototype, "open", (_, request, [method, address, ...rest]) => manners.set(request, {
    blocks: rest.length > 0 && !rest[0],
    canWait: /^get$/i.test(method) && real.address(address, document.baseURI)?.origin === location.origin,
  }));
  watch(XMLHttpRequest.prototype, "open abort", (_, request) => putOff.delete(request));
  wrap(XMLHttpRequest.prototype, "send", {
    apply(original, request, args) {
      noteSent();
      if (manners.get(request)?.blocks) return Reflect.apply(original, request, args);
      const send = () => {
        Reflect.apply(original, request, args);
        return new real.Promise((end) => listen(request, "loadend", end));
      };
      if (document.readyState === "complete" || !manners.get(request)?.canWait) return untilSettled(send());
      putOff.add(request);
      lastAnswer = lastAnswer.then(() => putOff.delete(request) && send()).catch(() => {});
      return untilSettled(lastAnswer);
    },
  });
  // A script that a loader adds runs some time after it has arrived.
  const scripts = new Set();
  watch(Document.prototype, "createElement createElementNS", (node) => {
    if (node.localName !== "script") return;
    scripts.add(node);
    for (const type of ["load", "error"]) listen(node, type, () => scripts.delete(node));
  });
  function trackScripts() {
    for (const node of scripts) {
      if (!node.isConnected || node.ownerDocument !== document) continue;
      scripts.delete(node);
      if (node.src && !node.noModule && /^(module|(text|application)\/(java|ecma)script|)$/i.test(node.type)) untilEvent(node, "load error");
    }
  }
  watch(Navigator.prototype, "sendBeacon", noteSent);
  watch(HTMLFormElement.prototype, "submit requestSubmit", noteSent);
  if (globalThis.navigation) listen(globalThis.navigation, "navigate", noteSent);
  // Answers reach the page in the order in which it asked, whichever came first.
  wrap(globalThis, "fetch", {
    apply(original, _, args) {
      const answer = Reflect.apply(original, globalThis, args);
      noteSent();
      answer.catch(() => {});
      const inTurn = lastAnswer.then(() => answer);
      lastAnswer = inTurn.catch(() => {});
      untilSettled(lastAnswer);
      return inTurn.then((response) => response);
    },
  });

  // Some events come only when the browser draws, which takes a while. Most pages ask for none.
  const noteWatcher = () => { watchesLayout = true; };
  for (const type of [IntersectionObserver, ResizeObserver]) watch(type.prototype, "observe", noteWatcher);
  watch(EventTarget.prototype, "addEventListener", (_, __, [type]) => /^(scroll|animation|transition)/.test(type) && noteWatcher());
  const awaitsDrawing = () => needsDrawing || watchesLayout || globalThis.onscroll || document.onscroll
    || all(document, isNew ? "[onscroll], [autofocus], [loading=lazy]" : "[onscroll], [loading=lazy]").length;

  const orLate = (start) => new real.Promise((resume) => {
    const late = real.setTimeout(() => { work.clear(); resume(); }, LONGEST_WORK_MS);
    start(() => { real.clearTimeout(late); resume(); });
  });
  const turn = () => new real.Promise((resume) => {
    channel ??= new MessageChannel();
    channel.port1.onmessage = resume;
    real.post.call(channel.port2, 0);
  });
  async function finishWork() {
    const end = real.now() + LONGEST_WORK_MS;
    trackScripts();
    for (let turns = 0, seen = -1; turns < MOST_TURNS && real.now() < end && (seen !== posts || work.size); turns++) {
      seen = posts;
      if (work.size) await orLate((resume) => real.Promise.all(work).then(resume));
      await turn();
      trackScripts();
    }
  }

  // In a long wait, frames and then timers come once a second, as in a tab in the background.
  const dueAt = (timer, slow) => slow > (timer.isFrame ? 0 : 1) ? Math.ceil(timer.at / 1000) * 1000 : timer.at;
  function next(slow) {
    let soonest = Infinity;
    for (const timer of timers.values()) soonest = Math.min(soonest, dueAt(timer, slow));
    for (const one of animations()) soonest = Math.min(soonest, now + Math.max(1, remaining(one)));
    return soonest;
  }

  // `stop` is the only way to call off the browser's own countdown.
  function takeOverRefresh() {
    const written = all(document, "meta[http-equiv=refresh i]")[0]?.content ?? "";
    const [, seconds, address] = /^\s*(\d+)[\d.]*[;,\s]*(?:url\s*=\s*)?['"]?([^'"]*)/i.exec(written) ?? [];
    if (!(seconds > 0)) return;
    globalThis.stop();
    later(() => address ? location.replace(address) : location.reload(), seconds * 1000);
  }

  function fire(timer) {
    depth = timer.depth;
    if (timer.every === undefined) timers.delete(timer.id);
    try { timer.act(); } catch (error) { reportError(error); }
    if (timers.has(timer.id)) plan(timer, timer.every);
    depth = 0;
  }

  Object.defineProperty(globalThis, KEY, { value: Object.freeze({
    begin(time, episode) {
      [now, origin] = [time, time];
      seed = [1, 2, 3, 4];
      for (const letter of `${episode} ${time} ${location.protocol === "blob:" ? "" : location.href} ${"-".repeat(12)}`) {
        seed[0] ^= letter.codePointAt(0);
        word();
      }
    },
    tell: moveTo,
    // Takes the time, lets what is under way end, and says when the page next has something to do.
    async rest(time, slow, mustDraw) {
      const status = { ready: document.readyState === "complete", next: null };
      if (matchMedia("(scripting: none)").matches || !status.ready) return status;
      // A document that began during a run was given the time at which the run began.
      if (isNew) for (const timer of timers.values()) timer.at += time - now;
      if (isNew) { now = time; takeOverRefresh(); }
      moveTo(time);
      for (let turns = 0; turns < 2; turns++) await new real.Promise((resume) => real.setTimeout(resume));
      await finishWork();
      if ((mustDraw || awaitsDrawing()) && !document.hidden && (innerWidth || innerHeight)) {
        // A frame that is out of sight is never drawn.
        const isTop = globalThis.top === globalThis.window;
        await orLate((resume) => { real.frame(() => real.setTimeout(resume)); if (!isTop) real.setTimeout(resume, 50); });
        await finishWork();
      }
      [isNew, needsDrawing] = [false, false];
      const soonest = next(slow);
      return { ready: !work.size, next: soonest === Infinity ? null : soonest };
    },
    // Runs what is due by `until`. It stops early when Firedrill has something to wait for, and with
    // `isWary` after any timeout, since that may have started a load which cannot be seen from here.
    async run(until, slow, isWary) {
      let [fired, mustStop] = [0, false];
      hasSent = false;
      for (let moments = 0; moments < MOST_MOMENTS_A_RUN && !mustStop; moments++) {
        const at = next(slow);
        if (at > until) break;
        moveTo(at);
        const due = [...timers.values()].filter((timer) => dueAt(timer, slow) <= now).sort((a, b) => a.at - b.at);
        for (const timer of due) {
          if (!timers.has(timer.id)) continue;
          fire(timer);
          fired++;
          mustStop ||= isWary && !timer.isFrame && timer.every === undefined;
          await finishWork();
        }
        mustStop ||= hasSent || needsDrawing;
      }
      return { now, fired };
    },
    // One string, since half of a surrogate pair can cross DevTools only as an escape.
    state() {
      const stored = (which) => { try { return Object.entries(globalThis[which]).map((pair) => pair.map((text) => text.toWellFormed())); } catch { return []; } };
      return real.stringify({ __proto__: null, url: location.href, born: real.born, local: flat(stored("localStorage")), session: flat(stored("sessionStorage")) });
    },
  }) });
  function flat(pairs) { return Object.setPrototypeOf(Object.fromEntries(pairs), null); }
})();
