"""A page's microphone and voices, as tests watch and disturb them."""

from playwright.sync_api import expect

from tests.support.waiting import until

# Headless Chromium has no voices, never asks for permission and never starts an AudioContext suspended.
DEVICES = """
window.device = { spoken: [], queue: [], tracks: [], loudest: 0 };

const hide = (hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
};
const open = navigator.mediaDevices?.getUserMedia.bind(navigator.mediaDevices);
if (open) navigator.mediaDevices.getUserMedia = async (wanted) => {
  if (device.refusal) throw new DOMException("", device.refusal);
  hide(true);
  const stream = await open(wanted);
  setTimeout(hide, 0, false);
  device.tracks = stream.getTracks();
  device.tracks[0].enabled = !device.silent;
  return stream;
};
window.AudioContext = class extends AudioContext {
  constructor() { super(); this.suspend(); }
};
window.MediaRecorder = class extends MediaRecorder {
  constructor(stream, options) { super(stream, { ...options, mimeType: device.format }); }
};
setInterval(() => {
  device.loudest = Math.max(device.loudest, document.querySelector("meter")?.value ?? 0);
}, 50);

window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
Object.assign(speechSynthesis, {
  getVoices: () => [
    { name: "Remote", lang: "en-US", localService: false, default: true },
    { name: "English", lang: "en-GB", localService: true },
    { name: "Korean", lang: "ko_KR", localService: true },
  ],
  speak(utterance) {
    device.queue.push(utterance);
    device.spoken.push([utterance.voice.name, utterance.text]);
  },
  cancel: () => (device.queue = []),
});
"""


class Voice:
    """For a page whose context has `DEVICES` as an init script."""

    def __init__(self, page):
        self.page = page
        self.bar = page.get_by_role("group", name="Recording")

    def get(self, name):
        return self.page.evaluate(f"device.{name}")

    def set(self, **facts):
        self.page.evaluate("(facts) => void Object.assign(device, facts)", facts)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).last.click()

    def record(self, seconds=1):
        self.press("Record a voice note")
        timer = self.bar.get_by_role("timer")
        until(lambda: int(timer.inner_text().partition(":")[2]) >= seconds)

    def finish(self, button):
        self.press(button)
        self.wait_until_closed()

    def wait_until_closed(self):
        expect(self.bar).to_have_count(0)
        assert self.get("tracks.map((track) => track.readyState)") == ["ended"]


def length_of(player):
    """The seconds that an `audio` element shows, once it is ready to play from the start."""
    ready = "(it) => isFinite(it.duration) && !it.seeking && it.currentTime === 0 && it.duration"
    return until(lambda: player.evaluate(ready))
