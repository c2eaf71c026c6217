// What the recorder needs from the surface that it runs on.

/** How a recording ends: by one of the bar's buttons, or by itself. */
export type Ending = "send" | "keep" | "dictate" | "cancel" | "interrupted" | "too_long";

export interface Piece {
  type: string;
  bytes: ArrayBuffer;
}

/** Part of the account's storage in this browser, so that signing out clears it. Keys come in order. */
export interface PieceStore {
  /** Store nothing if the `previous` piece is missing: the rest could not be played, or has been erased. */
  put(key: string, piece: Piece, previous?: string): Promise<unknown>;
  keys(prefix: string): Promise<string[]>;
  values(prefix: string): Promise<Piece[]>;
  delete(prefix: string): Promise<unknown>;
}

/** What the engine last said of its speech model. */
export interface Speech {
  available: boolean;
  /** What to set up, if it is not. */
  message: string | null;
  recording_seconds: number;
}

export interface Surface {
  composer: HTMLElement;
  pieces: PieceStore;
  /** Undefined if the engine has not been reached. */
  speech(): Promise<Speech | undefined>;
  /** Put a voice note in the draft, and resolve to whether the browser has stored it. */
  attach(sound: File): Promise<boolean>;
  /** Add words to the draft, likewise. */
  insert(text: string): Promise<boolean>;
  send(): void;
  transcribe(sound: File, signal: AbortSignal): Promise<string>;
  say(sentence: string): void;
  explain(error: unknown): string;
  /** Put the focus back, once the bar has gone. */
  refocus(): void;
}
