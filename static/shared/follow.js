// Scrolls along with a growing answer.

const NEAR_THE_END = 32;

/** Keeps a scroller at its end while the content grows, until the reader scrolls up. */
export class ScrollFollower {
  following = true;
  #scroller;
  #onChange;
  #lastTop = 0;
  #resizes = new ResizeObserver(() => this.following && this.toEnd());

  /**
   * @param {HTMLElement} scroller
   * @param {Element} content The child that grows.
   * @param {(following: boolean) => void} onChange For showing a "to the latest" button.
   */
  constructor(scroller, content, onChange = () => {}) {
    this.#scroller = scroller;
    this.#onChange = onChange;
    scroller.addEventListener("scroll", () => this.#scrolled(), { passive: true });
    // A fast stream could otherwise pull the page back before a gentle scroll has left the end.
    scroller.addEventListener("wheel", ({ deltaY }) => deltaY < 0 && scroller.scrollTop > 0 && this.release(), {
      passive: true,
    });
    // What the reader opens must grow downwards, and not push the line that they pressed out of view.
    scroller.addEventListener("click", ({ target }) => {
      if (scroller.scrollTop > 0 && target instanceof Element && target.closest(":not([open]) > summary")) this.release();
    });
    const followAgain = (/** @type {Event} */ { target }) =>
      target instanceof HTMLDetailsElement && !target.open && this.#left < NEAR_THE_END && this.toEnd();
    scroller.addEventListener("toggle", followAgain, { capture: true });
    this.#resizes.observe(scroller);
    this.#resizes.observe(content);
  }

  toEnd() {
    this.#scroller.scrollTop = this.#scroller.scrollHeight;
    this.#lastTop = this.#scroller.scrollTop;
    this.#set(true);
  }

  /** Stay where the page is, as before showing an earlier turn. */
  release() {
    this.#set(false);
  }

  stop() {
    this.#resizes.disconnect();
  }

  get #left() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    return scrollHeight - clientHeight - scrollTop;
  }

  #scrolled() {
    const [{ scrollTop }, left] = [this.#scroller, this.#left];
    // Content that shrinks also moves the top up, but leaves the reader at the end.
    if (scrollTop < this.#lastTop && left > 2) this.#set(false);
    else if (scrollTop > this.#lastTop && left < NEAR_THE_END) this.#set(true);
    this.#lastTop = scrollTop;
  }

  /** @param {boolean} following */
  #set(following) {
    if (following === this.following) return;
    this.following = following;
    this.#onChange(following);
  }
}
