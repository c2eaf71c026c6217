// What a service worker has for pushes. TypeScript cannot load its libraries for pages and workers together.

interface PushWorkerEvent extends Event {
  data: { json(): any } | null;
  notification: Notification;
  waitUntil(work: Promise<unknown>): void;
}

interface PageMessageEvent extends Event {
  data: { unseenIds?: string[] } | null;
  waitUntil(work: Promise<unknown>): void;
}

interface OpenWindow {
  url: string;
  focus(): Promise<unknown>;
  postMessage(message: object): void;
}

export interface PushScope {
  registration: ServiceWorkerRegistration;
  clients: { matchAll(options: object): Promise<OpenWindow[]>; openWindow(url: string): Promise<unknown> };
  addEventListener(name: "push" | "notificationclick", listener: (event: PushWorkerEvent) => void): void;
  addEventListener(name: "message", listener: (event: PageMessageEvent) => void): void;
}
