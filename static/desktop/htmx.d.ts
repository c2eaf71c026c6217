// The little of HTMX that the desktop's scripts touch.

declare const htmx: {
  ajax(verb: string, path: string, context: { source: Element; values: object }): Promise<void>;
  process(element: Element): void;
  trigger(element: Element, name: string): void;
};

interface HtmxDetail {
  elt: HTMLElement;
  target: HTMLElement;
  xhr: XMLHttpRequest;
  successful?: boolean;
  requestConfig: { verb: string };
  path: string;
  pathInfo: { finalRequestPath: string };
  parameters: Record<string, unknown>;
  question: string | null;
  issueRequest(confirmed: boolean): void;
}
