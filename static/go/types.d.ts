// The shapes that Pippa Go handles: the REST API's (see /api/schema), the outbox's and the worker's.

export interface Device {
  id: string;
  name: string;
  account_id: string;
  account_name: string;
  engine_id: string;
  log_epoch: string;
}

export interface Pairing extends Device {
  token: string;
}

export interface Heading {
  id: string;
  title: string;
  updated_at: string;
  /** The title is the phone's own, taken from the first message. */
  standIn?: boolean;
  starred?: boolean;
  archived?: boolean;
  kept_apart?: boolean;
  project_id?: string | null;
  /** Only its project keeps it apart. */
  apart_by_project?: boolean;
  private?: boolean;
  temporary?: boolean;
  deleted?: boolean;
  unseen?: boolean;
  model?: string;
  /** The conversation that it was forked from. */
  fork_of?: string | null;
  is_fork?: boolean;
  /** The first version, if an edit made this one. */
  version_of?: string | null;
  /** Lists show another version in its place. */
  superseded?: boolean;
}

/** The fields that a conversation is created with, if the engine does not have it: `model`, `temporary`… */
export type Starts = Record<string, string>;

/** The models that a conversation can have. The default comes first. */
export interface Offers {
  models: { id: string; name: string; connection: string; private: boolean }[];
  unlisted: string[];
}

export interface Attachment {
  id: string;
  name: string;
  content_type: string;
  size: number;
  reading?: string;
  problem?: string | null;
  notice?: string | null;
  is_recording?: boolean;
  /** It is the person speaking. Any other recording is a document. */
  voice_note?: boolean;
  /** Null until it has been made. */
  transcript?: string | null;
  /** Its end has not been summarised, and is offered. The notice has the estimate. */
  unread_rest?: { tokens: number; from_page: number | null } | null;
}

export interface Problem {
  code: string;
  message: string;
}

export type Remedy = "retry" | "edit" | "send_as_new" | "discard";

export interface Source {
  title: string;
  url: string;
}

export interface Step {
  id: string;
  tool: string;
  status: "awaiting_approval" | "running" | "done" | "failed" | "declined" | "unknown";
  line: string;
  explanation: string;
  /** It used the web or a server. A stored copy of any other step has none of the fields from here on. */
  outside?: boolean;
  arguments_text?: string;
  result?: string;
  result_is_shortened?: boolean;
  pictures?: string[];
}

export interface Attempt {
  attempt: number;
  status: "pending" | "answering" | "answered" | "failed" | "cancelled" | "erased";
  answer: string;
  answer_html: string;
  reasoning: string;
  model: string;
  /** A copy stored by an earlier release has none. */
  model_name?: string;
  error: Problem | null;
  /** A copy stored by an earlier release has neither. */
  steps?: Step[];
  sources?: Source[];
}

export interface Turn extends Attempt {
  request_id: string;
  conversation_id: string;
  seq: number;
  created_at: string;
  written_at: string | null;
  text: string;
  attachments: Attachment[];
  notices: string[];
  pinned: boolean;
  search_web?: boolean;
  /** If it was edited, a conversation for each wording. One is its own. */
  versions?: string[];
  /** The first turn that this answer's prompt held word for word. */
  verbatim_from: number | null;
  /** The facts that were learnt from it. A stored copy has none. */
  facts?: Noted[];
  /** `pippa` if a reminder began it. A copy stored by an earlier release has none. */
  initiator?: "person" | "pippa";
  /** Those that were set in it, or that snooze it. A stored copy has none. */
  reminders?: BriefReminder[];
}

export interface BriefReminder {
  id: string;
  text: string;
  kind: "say" | "ask";
  status: "active" | "paused" | "done";
  when: string;
}

export interface Reminder extends BriefReminder {
  conversation_id: string;
  paused: boolean;
  problem: string | null;
  at: string | null;
  cron: string;
  time_zone: string;
  repeat: { every: string; time: string; weekdays: number[]; day: number | null } | null;
  upcoming: string[];
}

export interface Noted {
  id: string;
  text: string;
}

export interface Source {
  conversation_id: string;
  request_id: string;
  seq: number;
  title: string;
  said_at: string;
  quote: string;
}

export interface Fact extends Noted {
  status: "current" | "outdated";
  said_at: string;
  outdated_at: string | null;
  by_hand: boolean;
  imported_from: string;
  sources: Source[];
}

export interface Suggestion {
  id: string;
  kind: "fact" | "instructions";
  text: string;
  imported_from: string;
  project_id: string | null;
  project_name: string | null;
}

export interface Suggestions {
  results: Suggestion[];
  count: number;
}

export interface Account {
  recall_across: boolean;
  learn_facts: boolean;
  memory_offer_pending: boolean;
  web_is_on: boolean;
  /** Null for the built-in model. */
  answering_model: string | null;
  summary_model: string | null;
}

/** What reading earlier messages for facts would take, and how far it has come. */
export interface History {
  unread: number;
  calls: number;
  tokens: number;
  obstacle: string | null;
  waiting: number;
  done: number;
  failing: boolean;
}

export interface Hit {
  /** Set in place of the conversation for one of a project's files. */
  project_id?: string | null;
  conversation_id: string;
  seq: number | null;
  /** Only the title matched, and is the snippet. */
  in_title: boolean;
  superseded: boolean;
  title: string;
  created_at: string;
  snippet_html: string;
}

export interface Project {
  id: string;
  name: string;
  model: string;
  private: boolean;
  kept_apart: boolean;
}

export interface WholeProject extends Project {
  instructions: string;
  replaces_persona: boolean;
  attachments: Attachment[];
}

export interface Part {
  kind: string;
  first_seq: number;
  last_seq: number;
  tokens: number;
  text: string | null;
  conversation_id: string;
  title: string;
  elsewhere: boolean;
  project_id?: string | null;
  files?: { name: string; page: number | null }[];
  created_at: string | null;
}

export interface Context {
  budget_tokens: number;
  used_tokens: number;
  turn_count: number;
  yielded: string[];
  parts: Part[];
  tools?: { names: string[]; tokens: number; step_tokens: number } | null;
  /** What stood in for each long file. */
  documents?: { seq: number; name: string; tokens: number; text: string | null }[];
}

export interface NewFile {
  /** Given when the engine may have it already. */
  id?: string;
  name: string;
  content_type: string;
  voice_note?: boolean;
  bytes: ArrayBuffer;
}

/** What another app shared. */
export interface Shared {
  text: string;
  files: NewFile[];
  /** The names of files that a message cannot hold. */
  leftOut: string[];
}

export interface Message {
  request_id: string;
  conversation_id: string;
  text: string;
  files: NewFile[];
  search_web?: boolean;
  starts?: Starts;
  may_have_gone?: boolean;
}

export interface StoredFile extends Attachment {
  checksum: number;
}

export interface Item {
  request_id: string;
  conversation_id: string;
  owner: string;
  /** The order of sending. Clocks never decide it. */
  position: number;
  text: string;
  attachments: StoredFile[];
  /** An item from an earlier version has none. */
  search_web?: boolean;
  starts?: Starts;
  written_at: string;
  state: "queued" | "syncing" | "synced" | "failedNeedsAttention";
  may_have_gone: boolean;
  tries: number;
  turned_away: number;
  due_at: number;
  problem: Problem | null;
}

export interface Seal {
  id: string;
  reason: string;
  at: string;
}

export interface Notes {
  /** A reset is still to be acknowledged. */
  resetNotice: boolean;
  /** The engine was last told of unsent messages. */
  backlogReported: boolean;
  damagedCopies: number;
}

/** What can still be read of a message in a damaged copy. */
export interface Salvage {
  key: IDBValidKey;
  message: Message;
  /** The names of its files that are missing or damaged. */
  lost: string[];
  /** Its record is as it was written. */
  intact: boolean;
  resent: boolean;
}

export interface Health {
  sealed: boolean;
  seal_id: string | null;
  seal_reason: string | null;
  oldest_unsent_at: string | null;
  counts: Record<Item["state"], number>;
  damaged_copies: number;
}

export type Outcome = "sealed" | "unpaired" | "busy" | "needs_attention" | "waiting" | "done";

export interface Pass {
  /** Leave alone whatever is still backing off. */
  onlyDue?: boolean;
  /** Conversations that the engine has, given while a live connection proves who it is. */
  confirmed?: string[];
}

export interface DrainListener {
  /** The engine said who it is, or with `null` could not be reached. */
  identified?(device: Device | null): void;
  /** The engine does not know this device. */
  unpaired?(): Promise<void>;
  /** Awaited before the item is retired, so that the message is always in one place or the other. */
  acknowledged?(turn: Turn): Promise<void>;
}

/** One place in the transcript. A message is an item, then a turn, and for a moment both. */
export interface Entry {
  key: string;
  turn?: Turn;
  item?: Item;
}

export interface Release {
  version: string;
  shell: string;
  catalog: string;
  files: string[];
}

// TypeScript cannot load its libraries for pages and for workers into one program.
export interface WorkerEvent extends Event {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

export interface WorkerScope {
  clients: { claim(): Promise<void> };
  skipWaiting(): Promise<void>;
  addEventListener(name: string, listener: (event: WorkerEvent) => void): void;
}

declare global {
  interface ServiceWorkerRegistration {
    sync?: { register(tag: string): Promise<void> };
  }
}
