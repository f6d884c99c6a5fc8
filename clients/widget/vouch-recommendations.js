// <vouch-recommendations>: one person's list from a Vouch server. Its manual is docs/widget.md.
//
// It is built from DOM calls and a constructed style sheet, never from markup, so that an app's
// name stays text and a host's Content-Security-Policy needs no exception.
(() => {
  "use strict";

  const TAG = "vouch-recommendations";
  if (customElements.get(TAG)) return;

  const SCRIPT_FOLDER = document.currentScript?.src.replace(/\/[^/?#]*([?#].*)?$/, "");
  const FILTERS = ["category", "order", "location", "diversity", "allow-list", "deny-list", "caution", "rule-out"];
  const DEFAULT_N = 6;

  // Times are in milliseconds.
  const ATTEMPTS = 3;
  const TIMEOUT = 10_000;
  const PERSON_WAITS = 5_000;
  const REPORT_WAITS = 60_000; // the server's rate limits last a minute
  const RENEW_AHEAD = 90_000;
  const RENEW_CHECK = 30_000;
  const SEEN_AFTER = 1_000;
  const SEEN_CHECK = 200;

  // Each level has its own words and shape, so colour is never the only sign.
  const RISKS = {
    low: [
      "Low risk",
      "M8 1.5 2.5 3.5v4c0 3.3 2.2 5.7 5.5 7 3.3-1.3 5.5-3.7 5.5-7v-4zM5.7 8l1.7 1.7 3-3.4",
    ],
    medium: ["Medium risk", "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.1"],
    high: ["High risk", "M5.3 1.5h5.4l3.8 3.8v5.4l-3.8 3.8H5.3l-3.8-3.8V5.3zM8 4.8v4M8 11.2v.1"],
    unknown: [
      "Risk unknown",
      "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM6.2 6.4A1.8 1.8 0 1 1 8 8.2V9M8 11.3v.1",
    ],
  };
  const CROSS = "m4 4 8 8m0-8-8 8";

  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    :host { display: block; }
    :host([hidden]), [hidden] { display: none !important; }
    * { box-sizing: border-box; }
    p, ul { margin: 0; padding: 0; }
    svg {
      flex: none; width: 1.15em; height: 1.15em; fill: none; stroke: currentColor;
      stroke-width: 1.4; stroke-linecap: round; stroke-linejoin: round;
    }
    button { font: inherit; cursor: pointer; border: 1px solid transparent; }
    :focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }

    .frame {
      --surface: var(--vouch-surface, light-dark(#fff, #1b2027));
      --text: var(--vouch-text, light-dark(#18202b, #e9edf2));
      --muted: var(--vouch-muted, light-dark(#566173, #a3adbb));
      --border: var(--vouch-border, light-dark(#dbe0e7, #343c48));
      --accent: var(--vouch-accent, light-dark(#2456c8, #8fb3ff));
      --low: var(--vouch-low, light-dark(#14693c, #74d69f));
      --medium: var(--vouch-medium, light-dark(#855000, #f2c063));
      --high: var(--vouch-high, light-dark(#b0231c, #ff9d94));
      --radius: var(--vouch-radius, 12px);
      --gap: var(--vouch-gap, 12px);
      position: relative; display: grid; grid-template-columns: minmax(0, 1fr); gap: var(--gap);
      border-radius: var(--radius); color: var(--text); line-height: 1.4; overflow-wrap: anywhere;
    }
    .list {
      display: grid; gap: var(--gap); list-style: none;
      grid-template-columns: repeat(auto-fill, minmax(min(var(--vouch-card-width, 17em), 100%), 1fr));
    }
    .list:empty { display: none; }
    .card, .placeholder, .message {
      padding: 1em; background: var(--surface);
      border: 1px solid var(--border); border-radius: var(--radius);
    }

    /* With a subgrid, the parts of neighbouring cards line up however long their text. */
    .card {
      position: relative; display: grid; gap: .75em;
      grid-row: span 3; grid-template: subgrid / minmax(0, 1fr);
    }
    .card:has(a):hover { border-color: var(--accent); }
    .head { display: flex; flex-wrap: wrap; gap: .75em; align-items: start; align-content: start; }
    .title { flex: 1; min-width: 0; align-self: center; }
    .icon {
      flex: none; display: grid; place-items: center; width: 2.25em; height: 2.25em;
      font-size: 1.25em; font-weight: 700; border-radius: 24%; object-fit: cover;
    }
    span.icon {
      color: light-dark(oklch(38% .1 var(--hue)), oklch(90% .07 var(--hue)));
      background: light-dark(oklch(93% .05 var(--hue)), oklch(36% .07 var(--hue)));
    }
    .name {
      display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2; overflow: hidden;
      color: inherit; font-weight: 650; text-decoration: none;
    }
    a.name:hover { color: var(--accent); }
    a.name::after { content: ""; position: absolute; inset: 0; border-radius: var(--radius); }
    .category, .risk { color: var(--muted); font-size: .8125em; }
    .dismiss {
      position: relative; flex: none; display: grid; place-items: center; padding: 0;
      width: 2.5em; height: 2.5em; margin: -.6em -.6em 0 -.5em;
      border-radius: 50%; color: var(--muted); background: none;
    }
    .dismiss:hover { color: var(--text); background: var(--border); }
    .reasons { padding-inline-start: 1.1em; list-style: disc; font-size: .875em; }
    .reasons li + li { margin-top: .2em; }
    .reasons ::marker { color: var(--muted); }
    .risk { padding-top: .9em; border-top: 1px solid var(--border); }
    .badge {
      display: flex; width: fit-content; gap: .35em; align-items: center; margin-bottom: .4em;
      padding: .15em .7em .15em .5em; border: 1px solid transparent; border-radius: 1em;
      font-weight: 650; color: var(--tone);
      background: color-mix(in srgb, var(--tone) 11%, var(--surface));
    }
    .low { --tone: var(--low); }
    .medium { --tone: var(--medium); }
    .high { --tone: var(--high); }
    .unknown { --tone: var(--muted); }

    .placeholder { grid-row: span 3; min-height: 12em; }
    .placeholder::before {
      --bar: linear-gradient(var(--border) 0 0) no-repeat;
      content: ""; display: block; height: 100%;
      background: var(--bar) 0 0 / 2.8em 2.8em, var(--bar) 3.6em .4em / 45% .8em,
        var(--bar) 3.6em 1.7em / 25% .6em, var(--bar) 0 4em / 90% .6em,
        var(--bar) 0 5.3em / 70% .6em, var(--bar) 0 100% / 30% 1.2em;
    }
    @media (prefers-reduced-motion: no-preference) {
      .placeholder::before { animation: pulse .9s ease-in-out infinite alternate; }
    }
    @keyframes pulse { to { opacity: .4; } }

    .message { display: grid; gap: 1em; justify-items: center; padding: 2.5em 1em; text-align: center; }
    .retry {
      padding: .55em 1.2em; border-radius: calc(var(--radius) * .66);
      font-weight: 650; color: var(--surface); background: var(--accent);
    }
    .notice {
      width: 100%; padding: .6em .8em; border-radius: calc(var(--radius) * .66); font-size: .875em;
      color: var(--high); background: color-mix(in srgb, var(--high) 11%, var(--surface));
    }
    .spoken { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
  `);

  /** An element whose class is also its `::part` name. Strings among the children stay text. */
  function make(tag, part, properties = {}, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    if (part) element.className = element.part = part;
    element.append(...children);
    return element;
  }

  function drawing(outline) {
    const [svg, path] = ["svg", "path"].map((tag) =>
      document.createElementNS("http://www.w3.org/2000/svg", tag),
    );
    svg.setAttribute("viewBox", "0 0 16 16");
    svg.ariaHidden = "true";
    path.setAttribute("d", outline);
    svg.append(path);
    return svg;
  }

  /** Judged as the browser would parse it, which sees through case, spaces and tabs. */
  function webAddress(text) {
    const url = text && URL.parse(text, document.baseURI);
    return url && ["http:", "https:"].includes(url.protocol) ? url.href : null;
  }

  function iconOf(item) {
    const [first] = new Intl.Segmenter().segment(item.name);
    const letter = make("span", "icon", { ariaHidden: "true" }, first.segment.toUpperCase());
    const hue = [...item.app].reduce((sum, char) => (sum * 31 + char.codePointAt(0)) % 359, 0);
    letter.style.setProperty("--hue", hue);
    const src = webAddress(item.icon);
    if (!src) return letter;
    const image = make("img", "icon", {
      alt: "",
      referrerPolicy: "no-referrer",
      loading: "lazy",
      src,
    });
    image.onerror = () => image.replaceWith(letter);
    return image;
  }

  function cardOf(item) {
    const href = webAddress(item.url);
    const name = make(
      href ? "a" : "span",
      "name",
      href ? { href } : {},
      make("bdi", "", {}, item.name),
    );
    const category = make("p", "category", {}, item.category ?? "");
    const dismiss = make("button", "dismiss", { title: "Not interested" }, drawing(CROSS));
    dismiss.ariaLabel = `Dismiss ${item.name}`;
    const head = make(
      "div",
      "head",
      {},
      iconOf(item),
      make("div", "title", {}, name, category),
      dismiss,
    );
    const reasons = item.reasons.map((reason) => make("li", "reason", {}, reason));
    const [label, shape] = RISKS[item.risk.level];
    const badge = make("span", `badge ${item.risk.level}`, {}, drawing(shape), label);
    const risk = make("p", "risk", {}, badge, item.risk.reason ?? "");
    return make("li", "card", {}, head, make("ul", "reasons", {}, ...reasons), risk);
  }

  const pause = (time) => new Promise((resolve) => setTimeout(resolve, time));

  /** When a token ends. Its body is the base64url of [user, key id, epoch seconds]. */
  function expiryOf(token) {
    try {
      const body = token.slice(token.indexOf("_") + 1, token.indexOf("."));
      return JSON.parse(atob(body.replaceAll("-", "+").replaceAll("_", "/")))[2] * 1000;
    } catch {
      return NaN; // The server will say what is wrong with it.
    }
  }

  /** The wait that an answer asks for, in seconds or as a date. NaN if it names none. */
  function retryAfter(response) {
    const text = response.headers.get("Retry-After");
    return /^\d+$/.test(text) ? text * 1000 : Date.parse(text) - Date.now();
  }

  /** One person's calls to one server. Calls under way keep theirs when the element's user changes. */
  class Session {
    dismissed = new Set();
    #getToken;
    #offered;
    #token;
    #renewAt = Infinity;
    #renewal;
    #quietUntil = 0;

    constructor(server, user, getToken) {
      Object.assign(this, { server, user });
      this.#getToken = getToken;
    }

    /** The server has asked to be left alone for this much longer. */
    get wait() {
      return Math.max(0, this.#quietUntil - performance.now());
    }

    /** The attribute's token is taken once, so that a reload does not undo a renewal. */
    offer(token) {
      if (token && token !== this.#offered) this.#use((this.#offered = token));
    }

    #use(token) {
      const expiry = expiryOf(token);
      this.#token = token;
      // If it seems to have ended already, this device's clock may be wrong: a 401 will tell.
      this.#renewAt = expiry > Date.now() ? expiry - RENEW_AHEAD : Infinity;
    }

    /** A click cannot wait for a token, because its page is about to go. */
    renewIfDue() {
      if (Date.now() < this.#renewAt) return;
      this.#renewAt = Infinity;
      this.#renew().catch(() => {}); // The next call tries again, and reports its own failure.
    }

    page(query, signal) {
      const path = `/v1/users/${encodeURIComponent(this.user)}/recommendations`;
      return this.#call(`${path}?${new URLSearchParams(query)}`, { signal }, PERSON_WAITS);
    }

    /** An event's id follows from its card, so a retry or a second click counts once. */
    send(patience, ...events) {
      const body = JSON.stringify({
        events: events.map(([type, { app, recommendation, place }]) => {
          return {
            id: `${recommendation}-${place}-${type}`,
            type,
            user: this.user,
            app,
            recommendation,
          };
        }),
      });
      const headers = { "Content-Type": "application/json" };
      return this.#call("/v1/events", { method: "POST", headers, body, keepalive: true }, patience);
    }

    #renew() {
      const late = async () => {
        await pause(TIMEOUT);
        throw new Error("getToken did not answer in time.");
      };
      const ask = async () => {
        const token = await this.#getToken(this.user);
        if (!token || typeof token !== "string")
          throw new Error("getToken must give a token, as text.");
        this.#use(token);
      };
      return (this.#renewal ??= Promise.race([ask(), late()]).finally(
        () => (this.#renewal = null),
      ));
    }

    async #call(path, options, patience) {
      let renewed = !this.#token;
      if (renewed) await this.#renew();
      for (let failures = 0; ;) {
        while (this.wait) {
          if (this.wait > patience) throw new Error("The server asked for a pause.");
          await pause(this.wait);
        }
        const token = this.#token;
        const { response, body, error } = await this.#attempt(path, options, token);
        if (!error) return body;
        options.signal?.throwIfAborted();
        // A 403 means that the token is the previous user's.
        if ([401, 403].includes(response?.status) && !renewed) {
          renewed = true;
          if (token === this.#token)
            await this.#renew().catch((cause) => {
              throw new Error(`${error.message} ${cause?.message}`, { cause });
            });
          continue;
        }
        if (response && ![429, 502, 503, 504].includes(response.status)) throw error;
        const asked = response ? retryAfter(response) : NaN;
        if (asked > this.wait) this.#quietUntil = performance.now() + asked;
        if (++failures === ATTEMPTS || error.name === "TimeoutError") throw error;
        if (!this.wait) await pause(failures * (200 + 200 * Math.random()));
      }
    }

    async #attempt(path, options, token) {
      try {
        const response = await fetch(this.server + path, {
          ...options,
          headers: { ...options.headers, Authorization: `Bearer ${token}` },
          credentials: "omit",
          signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT), options.signal].filter(Boolean)),
        });
        if (response.ok) return { body: await response.json() };
        const problem = await response.json().catch(() => null); // A proxy answers in HTML.
        const detail = problem?.detail ?? response.statusText;
        return { response, error: new Error(`${response.status}: ${detail}`) };
      } catch (error) {
        return { error };
      }
    }
  }

  /** Tells once of each card that has been half on screen, in a visible tab, for a second. */
  class Sightings {
    #onScreen = new Map(); // card → for how long
    #observer = new IntersectionObserver((changes) => this.#moved(changes), { threshold: 0.5 });
    #onSeen;
    #timer;

    constructor(onSeen) {
      this.#onSeen = onSeen;
    }

    watch(card) {
      this.#observer.observe(card);
    }

    forget(card) {
      this.#observer.unobserve(card);
      this.#onScreen.delete(card);
    }

    #moved(changes) {
      for (const { target, intersectionRatio } of changes) {
        if (intersectionRatio >= 0.5 && target.isConnected) this.#onScreen.set(target, 0);
        else this.#onScreen.delete(target);
      }
      this.#timer ??= setInterval(() => this.#check(), SEEN_CHECK);
    }

    #check() {
      const seen = [];
      for (const [card, time] of this.#onScreen) {
        const visible = card.checkVisibility({ opacityProperty: true, visibilityProperty: true });
        if (!visible || document.hidden) this.#onScreen.set(card, 0);
        else if (time < SEEN_AFTER) this.#onScreen.set(card, time + SEEN_CHECK);
        else seen.push(card);
      }
      for (const card of seen) this.forget(card);
      if (seen.length) this.#onSeen(seen);
      if (!this.#onScreen.size) this.#timer = clearInterval(this.#timer);
    }
  }

  class VouchRecommendations extends HTMLElement {
    static observedAttributes = ["server", "user", "token", "n", ...FILTERS];

    #states = this.attachInternals().states;
    #list = make("ul", "list", { role: "list" }); // Safari drops the role along with the bullets.
    #text = make("p");
    #retry = make("button", "retry", { onclick: () => this.#again() }, "Try again");
    #message = make("div", "message", { hidden: true }, this.#text, this.#retry);
    #notice = make("p", "notice", { role: "alert" });
    #spoken = make("p", "spoken", { role: "status" });
    #frame = make("div", "frame", { role: "group", ariaLabel: "Recommended apps", tabIndex: -1 });
    #cards = new Map(); // card → { app, name, recommendation, place }
    #sightings = new Sightings((cards) => this.#report(...this.#about("impression", cards)));
    #getToken;
    #session;
    #listing; // the present attributes' query, and how far its pages have been read
    #scheduled = false;
    #timer;

    constructor() {
      super();
      this.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
      this.#frame.append(this.#list, this.#message, this.#spoken);
      this.shadowRoot.append(this.#frame);
      // A page may have set the callback before this script ran, which would hide the setter.
      if (Object.hasOwn(this, "getToken")) {
        this.#getToken = this.getToken;
        delete this.getToken;
      }
    }

    get getToken() {
      return this.#getToken;
    }

    set getToken(callback) {
      this.#getToken = callback;
      this.#resume();
    }

    connectedCallback() {
      this.#timer = setInterval(this.#keepTokenFresh, RENEW_CHECK);
      document.addEventListener("visibilitychange", this.#keepTokenFresh);
      if (!this.#listing) this.reload();
    }

    disconnectedCallback() {
      clearInterval(this.#timer);
      document.removeEventListener("visibilitychange", this.#keepTokenFresh);
    }

    attributeChangedCallback(name, before, value) {
      if (value === before) return;
      if (name !== "token") return this.reload();
      // After the rest of this change, which may name the user whose token it is.
      queueMicrotask(() => this.#listing && this.#signIn());
      this.#resume();
    }

    /** Changes that are made together cost one request. */
    reload() {
      this.#listing?.stop.abort();
      this.#listing = null;
      if (this.#scheduled) return;
      this.#scheduled = true;
      queueMicrotask(() => {
        this.#scheduled = false;
        if (this.isConnected) this.#start();
      });
    }

    #keepTokenFresh = () => {
      if (this.#getToken && !document.hidden) this.#session?.renewIfDue();
    };

    /** New credentials are no reason to replace a list that is showing. */
    #resume() {
      if (!this.#listing || this.#states.has("error")) this.reload();
    }

    #again() {
      if (this.#cards.size) this.#fill();
      else this.reload();
    }

    #start() {
      if (this.shadowRoot.activeElement) this.#frame.focus({ preventScroll: true });
      for (const card of this.#cards.keys()) this.#remove(card);
      this.#notice.remove();
      if (!this.getAttribute("user") || !(this.getAttribute("token") || this.#getToken)) {
        this.#session = null;
        return this.#show("loading");
      }
      this.#signIn();
      const filters = FILTERS.map((name) => [name.replace("-", "_"), this.getAttribute(name)]);
      this.#listing = {
        query: Object.fromEntries(filters.filter(([, value]) => value)),
        cursor: "",
        stop: new AbortController(),
      };
      this.#fill();
    }

    #signIn() {
      const [user, token] = [this.getAttribute("user"), this.getAttribute("token")];
      const server = (this.getAttribute("server") || SCRIPT_FOLDER || "").replace(/\/+$/, "");
      if (this.#session?.server !== server || this.#session.user !== user) {
        this.#session = new Session(server, user, () => {
          if (!this.#getToken) throw new Error("There is no getToken to renew it.");
          // The page would answer for whoever is signed in now.
          if (user !== this.getAttribute("user")) throw new Error("The user has changed.");
          return this.#getToken(user);
        });
      }
      this.#session.offer(token);
    }

    get #n() {
      return Number(this.getAttribute("n") || DEFAULT_N);
    }

    /** Reads pages until the list is full. The cursor keeps them from overlapping. */
    async #fill() {
      const listing = this.#listing;
      if (!listing || listing.filling) return;
      listing.filling = true;
      const {
        query,
        stop: { signal },
      } = listing;
      this.#show(this.#cards.size ? "ready" : "loading");
      try {
        if (!Number.isInteger(this.#n) || this.#n < 1)
          throw new Error("n: give a whole number above 0.");
        while (this.#cards.size < this.#n && listing.cursor !== null) {
          const n = this.#n - this.#cards.size;
          const page = await this.#session.page({ ...query, n, cursor: listing.cursor }, signal);
          signal.throwIfAborted();
          listing.cursor = page.next;
          page.items.forEach((item, place) => this.#add(item, page.id, place));
        }
        this.#show(this.#cards.size ? "ready" : "empty");
      } catch (error) {
        if (signal.aborted) return;
        this.#show("error");
        this.#complain(error);
      } finally {
        listing.filling = false;
      }
    }

    #show(state) {
      const wasLoading = this.#states.has("loading");
      this.#states.clear();
      this.#states.add(state);
      if (this.shadowRoot.activeElement === this.#retry) this.#frame.focus({ preventScroll: true });
      for (const old of this.#list.querySelectorAll(".placeholder")) old.remove();
      const length = state === "loading" ? Math.min(this.#n, 12) : 0;
      this.#list.append(
        ...Array.from({ length }, () => make("li", "placeholder", { ariaHidden: "true" })),
      );
      const text = {
        loading: "Loading recommendations.",
        ready: "Recommendations loaded.",
        empty: "Nothing to recommend here yet.",
        error: `${this.#cards.size ? "More recommendations" : "Recommendations"} could not be loaded.${this.#advice}`,
      }[state];
      this.#text.textContent = text;
      this.#message.hidden = ["loading", "ready"].includes(state);
      if (state !== "ready" || wasLoading) this.#spoken.textContent = text;
    }

    get #advice() {
      const wait = this.#session?.wait;
      return wait > PERSON_WAITS ? ` Try again in ${Math.ceil(wait / 1000)} seconds.` : "";
    }

    #add(item, recommendation, place) {
      // Another of the server's processes may not have heard of a dismissal yet.
      if (this.#session.dismissed.has(item.app)) return;
      const card = cardOf(item);
      const [link, dismiss] = [card.querySelector("a"), card.querySelector(".dismiss")];
      for (const type of ["click", "auxclick"]) {
        link?.addEventListener(type, (event) => event.button < 2 && this.#click(card, event));
      }
      // A double click or a held key would also dismiss the app that takes this one's place.
      dismiss.addEventListener("click", (event) => event.detail < 2 && this.#dismiss(card));
      dismiss.addEventListener("keydown", (event) => {
        if (event.repeat && event.key === "Enter") event.preventDefault();
      });
      this.#cards.set(card, { app: item.app, name: item.name, recommendation, place });
      this.#list.append(card);
      this.#sightings.watch(card);
    }

    #remove(card) {
      this.#sightings.forget(card);
      this.#cards.delete(card);
      card.remove();
    }

    #about(type, cards) {
      return cards.map((card) => [type, this.#cards.get(card)]);
    }

    /** Whoever acts on a card has seen it, however briefly. The server ignores a repeat. */
    #action(type, card) {
      this.#sightings.forget(card);
      return [...this.#about("impression", [card]), ...this.#about(type, [card])];
    }

    #report(...events) {
      this.#session.send(REPORT_WAITS, ...events).catch((error) => this.#complain(error));
    }

    #click(card, event) {
      this.#report(...this.#action("click", card));
      const { app, recommendation } = this.#cards.get(card);
      const plain = !(event.button || event.ctrlKey || event.metaKey || event.shiftKey);
      if (plain && !this.#emit("vouch-open", { app, recommendation }, true)) event.preventDefault();
    }

    async #dismiss(card) {
      const session = this.#session;
      const { app, name } = this.#cards.get(card);
      const showing = [...this.#cards.keys()].filter((each) => !each.hidden);
      const at = showing.indexOf(card);
      const heir = (showing[at + 1] ?? showing[at - 1])?.querySelector(".dismiss") ?? this.#frame;
      card.hidden = true;
      heir.focus();
      this.#notice.remove();
      session.dismissed.add(app);
      try {
        await session.send(PERSON_WAITS, ...this.#action("dismiss", card));
      } catch (error) {
        session.dismissed.delete(app);
        this.#complain(error);
        if (session === this.#session) this.#restore(card, name, heir);
        return;
      }
      if (!this.#cards.has(card)) return;
      this.#remove(card);
      this.#spoken.textContent = `${name} dismissed.`;
      this.#fill();
    }

    #restore(card, name, heir) {
      const advice = this.#advice || " Please try again.";
      this.#notice.textContent = `${name} could not be dismissed.${advice}`;
      if (!this.#cards.has(card)) {
        // The list that has been loaded since left the app out. The notice goes above the next.
        this.reload();
        return queueMicrotask(() => this.#frame.prepend(this.#notice));
      }
      card.hidden = false;
      card.querySelector(".head").append(this.#notice);
      this.#sightings.watch(card); // Its impression was lost with the dismissal.
      if (this.shadowRoot.activeElement === heir) card.querySelector(".dismiss").focus();
    }

    /** The cause is for the page's developer. The person sees only what they can act on. */
    #complain(error) {
      console.warn(`<${TAG}>`, error);
      this.#emit("vouch-error", { error });
    }

    #emit(type, detail, cancelable = false) {
      return this.dispatchEvent(
        new CustomEvent(type, { detail, cancelable, bubbles: true, composed: true }),
      );
    }
  }

  customElements.define(TAG, VouchRecommendations);
})();
