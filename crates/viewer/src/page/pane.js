// One episode or branch: its picture, its slider, its panels and its timeline.
import { ask, byId, fill, fillWithProblem, latestOnly, tell } from "./server.js";

// Dragging across the whole picture turns the room by this much, in radians.
const TURN_ACROSS = 4;
// A pointer that has moved less than this has clicked, in pixels.
const CLICK_SLACK = 4;
const PLAY_MILLISECONDS = { step: 700, withinWait: 80 };
// An answer that takes longer than this greys out what it will replace.
const STALE_MILLISECONDS = 1500;
const PANELS = { oracle: ".oracle", checks: ".checks", changes: ".changed", tables: ".tables", record: ".record" };

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function button(text, onClick) {
  const node = Object.assign(document.createElement("button"), { type: "button", textContent: text });
  node.addEventListener("click", onClick);
  return node;
}

// It sends `moved` when the user takes it to another moment, and `fork` when they ask what if.
export class Pane extends EventTarget {
  stops = [];
  index = 0;
  view = { camera: "", orbit: [0, 0, 0], focus: null };
  #pending = 0;
  #playing = null;

  constructor(key) {
    super();
    this.key = key;
    this.root = byId("pane").content.firstElementChild.cloneNode(true);
    this.find(".side").textContent = key.branch ? `Branch ${key.branch}` : "As recorded";
    this.drawPicture = this.#busyWith(latestOnly(() => this.#drawPicture()));
    this.drawPanels = this.#busyWith(latestOnly(() => this.#drawPanels()));
    this.#listen();
    this.#listenToPicture();
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  get stop() {
    return this.stops[this.index];
  }

  get shot() {
    return { step: this.stop.step, early: this.stop.early, ...this.view };
  }

  #busyWith(work) {
    return async () => {
      this.#pending += 1;
      this.root.ariaBusy = "true";
      await work();
      this.#pending -= 1;
      this.root.ariaBusy = String(this.#pending > 0);
    };
  }

  // Reads the episode again, and says whether it has changed.
  async load() {
    const answer = await ask("episode", { key: this.key, version: this.episode?.version });
    if (!answer) return false;
    const isFirst = !this.episode;
    const follows = !isFirst && this.index >= this.stops.length - 1;
    [this.episode, this.stops] = [answer, answer.stops];
    this.root.hidden = !this.stops.length;
    this.root.classList.toggle("pictureless", !answer.cameras.length);
    fill(this.find(".steps"), answer.steps);
    this.find(".slider").max = this.stops.length - 1;
    if (isFirst) this.#offerCameras(answer.cameras);
    this.#mark();
    if (!isFirst) this.show(follows ? this.stops.length - 1 : this.index);
    return true;
  }

  #offerCameras(cameras) {
    const choose = (camera) => {
      Object.assign(this.view, { camera, orbit: [0, 0, 0] });
      for (const own of this.find(".cameras").children) own.ariaPressed = String(own.textContent === camera);
    };
    const buttons = cameras.map((camera) => button(camera, () => {
      choose(camera);
      this.drawPicture();
    }));
    const zoom = (text, label, by) => Object.assign(button(text, () => this.#orbit([0, 0, by])), { className: "zoom", ariaLabel: label });
    this.find(".cameras").append(...buttons, zoom("−", "Zoom out", -0.5), zoom("+", "Zoom in", 0.5));
    this.find(".cameras").hidden = cameras.length < 2;
    choose(cameras[0] ?? "");
  }

  // Marks incidents and responses along the slider.
  #mark() {
    const places = new Map(this.stops.map(({ step }, index) => [String(step), index]));
    const marks = [...this.root.querySelectorAll(".step:is(.bad, .info)")].map((step) => {
      const mark = Object.assign(document.createElement("i"), { className: step.matches(".bad") ? "bad" : "info" });
      mark.style.left = `${(places.get(step.dataset.step) / Math.max(this.stops.length - 1, 1)) * 100}%`;
      return mark;
    });
    this.find(".marks").replaceChildren(...marks);
  }

  // The stop at a step, or else the last before it.
  indexOf(step, early = 0) {
    return Math.max(this.stops.findLastIndex((stop) => stop.step < step || (stop.step === step && stop.early >= early - 0.005)), 0);
  }

  // The stop that is nearest in time to another pane's. A rollback passes a time twice, so steps break ties.
  indexNear(other) {
    const distance = (stop) => Math.abs(stop.seconds - other.seconds) * 1e6 + Math.abs(stop.step - other.step);
    return this.stops.reduce((best, stop, index) => (distance(stop) < distance(this.stops[best]) ? index : best), 0);
  }

  show(index) {
    if (!this.stops.length) return Promise.resolve();
    this.index = clamp(index, 0, this.stops.length - 1);
    const { step, early, seconds } = this.stop;
    this.find(".slider").value = this.index;
    this.find(".linked")?.classList.remove("linked");
    const line = this.find(`.step[data-step="${step}"]`);
    line.classList.add("linked");
    const steps = this.find(".steps");
    steps.scrollTop += line.getBoundingClientRect().top - steps.getBoundingClientRect().top - steps.clientHeight / 3;
    const first = line.querySelector(".body :is(p, summary, li)")?.textContent ?? "";
    const place = `Step ${step} · ${seconds.toFixed(1)} s`;
    const left = early ? ` (${early.toFixed(0)} s of it to go)` : "";
    const strong = Object.assign(document.createElement("b"), { textContent: place });
    this.find(".now").replaceChildren(strong, " ", line.querySelector(".badge").cloneNode(true), ` ${first.slice(0, 200)}${left}`);
    this.find(".slider").ariaValueText = place;
    return Promise.all([this.drawPicture(), this.drawPanels()]);
  }

  move(index) {
    const shown = this.show(index);
    this.dispatchEvent(new Event("moved"));
    return shown;
  }

  // By whole steps, as the arrow keys go.
  moveBy(direction) {
    let index = this.index + direction;
    while (this.stops[index]?.early) index += direction;
    this.pause();
    this.move(index);
  }

  pause() {
    this.#playing = null;
    this.find(".play").textContent = "Play";
  }

  async #play() {
    if (this.#playing) return this.pause();
    const turn = Symbol();
    this.#playing = turn;
    this.find(".play").textContent = "Pause";
    for (let index = this.index + 1 < this.stops.length ? this.index + 1 : 0; index < this.stops.length; index += 1) {
      const rest = PLAY_MILLISECONDS[this.stops[index].early ? "withinWait" : "step"];
      await Promise.all([this.move(index), new Promise((done) => setTimeout(done, rest))]);
      if (this.#playing !== turn || !this.root.isConnected) return;
    }
    this.pause();
  }

  async #askOfMoment(what, staleClass) {
    const timer = setTimeout(() => this.root.classList.add(staleClass), STALE_MILLISECONDS);
    try {
      return await ask(what, { key: this.key, shot: this.shot });
    } finally {
      clearTimeout(timer);
      this.root.classList.remove(staleClass);
    }
  }

  async #drawPicture() {
    const place = this.find(".picture");
    try {
      const answer = await this.#askOfMoment(this.view.camera ? "picture" : "terminal", "stale-picture");
      fill(place, answer.picture);
      await place.querySelector("img")?.decode();
      fill(this.find(".caption"), answer.caption);
      this.root.classList.toggle("movable", Boolean(answer.movable));
      place.firstElementChild.scrollTop = place.firstElementChild.scrollHeight;
    } catch (error) {
      fillWithProblem(place, error);
    }
  }

  async #drawPanels() {
    try {
      const answer = await this.#askOfMoment("moment", "stale-panels");
      for (const [name, selector] of Object.entries(PANELS)) fill(this.find(selector), answer[name]);
      tell(this.find(".warning"), answer.warning);
      this.#findRule();
    } catch (error) {
      for (const selector of Object.values(PANELS)) fill(this.find(selector), "");
      tell(this.find(".warning"), `This moment cannot be replayed: ${error.message}`);
    }
  }

  #findRule() {
    const wanted = this.find(".find").value.toLowerCase().replace("@", "");
    for (const rule of this.root.querySelectorAll(".rule")) rule.hidden = !rule.textContent.toLowerCase().includes(wanted);
    if (wanted) for (const group of this.root.querySelectorAll(".group")) group.open = true;
  }

  #focus(id) {
    this.view.focus = id || null;
    this.drawPanels();
    if (this.view.camera) this.drawPicture();
  }

  #orbit([turn, rise, zoom]) {
    const [turned, raised, zoomed] = this.view.orbit;
    this.view.orbit = [turned + turn, clamp(raised + rise, -1.5, 1.5), clamp(zoomed + zoom, -1, 3)];
    this.drawPicture();
  }

  #listen() {
    const on = (selector, kind, handle) => this.find(selector).addEventListener(kind, handle);
    const fork = (detail) => this.dispatchEvent(new CustomEvent("fork", { detail }));
    on(".slider", "input", ({ target }) => {
      this.pause();
      this.move(Number(target.value));
    });
    on(".back", "click", () => this.moveBy(-1));
    on(".forward", "click", () => this.moveBy(1));
    on(".play", "click", () => this.#play());
    on(".fork", "click", () => fork({}));
    on(".find", "input", () => this.#findRule());
    on(".record", "change", ({ target }) => this.#focus(target.value));
    on(".checks", "click", ({ target }) => (target.dataset.edit || target.dataset.off) && fork({ ...target.dataset }));
    on(".tables", "click", (event) => {
      if (!event.target.dataset.focus) return;
      event.preventDefault();
      this.#focus(event.target.dataset.focus);
      this.find(".record").scrollIntoView({ block: "nearest" });
    });
    on(".steps", "click", ({ target }) => {
      const step = target.closest(".step");
      if (!step || target.closest("summary, pre, a[href]")) return;
      this.pause();
      this.move(this.indexOf(Number(step.dataset.step)));
    });
  }

  #listenToPicture() {
    const place = this.find(".picture");
    let drag = null;
    const pick = this.#busyWith(async () => {
      const answer = await ask("picture", { key: this.key, shot: this.shot, point: this.point }).catch(() => ({}));
      this.#focus(answer.id);
    });
    place.addEventListener("pointerdown", (event) => {
      const name = event.target.closest("polygon")?.textContent.split(":")[0];
      if (name) return this.#focus(name);
      if (!this.root.matches(".movable") || event.button !== 0) return;
      drag = { x: event.clientX, y: event.clientY, hasMoved: false };
      place.setPointerCapture(event.pointerId);
    });
    place.addEventListener("pointermove", ({ clientX: x, clientY: y }) => {
      if (!drag || (!drag.hasMoved && Math.hypot(x - drag.x, y - drag.y) < CLICK_SLACK)) return;
      const scale = TURN_ACROSS / place.clientWidth;
      this.#orbit([(drag.x - x) * scale, (y - drag.y) * scale, 0]);
      drag = { x, y, hasMoved: true };
    });
    place.addEventListener("pointerup", ({ clientX: x, clientY: y }) => {
      const box = place.firstElementChild?.getBoundingClientRect();
      if (drag && !drag.hasMoved) {
        this.point = [(x - box.left) / box.width, (y - box.top) / box.height];
        pick();
      }
      drag = null;
    });
    place.addEventListener("pointercancel", () => {
      drag = null;
    });
  }
}
