// The account's projects, as the engine last listed them, so that a conversation can start in one offline.

/** @import { Project } from "./types.js" */
import { announce, engine, offlineCache, on } from "./session.js";

/** @type {Project[]} */
export let projects = [];

export const projectOf = (/** @type {{project_id?: string | null}} */ { project_id }) => projects.find(({ id }) => id === project_id);

export async function loadProjects() {
  projects = (await offlineCache.copy("projects")) ?? [];
  on("stale", () => refreshProjects().catch(() => {}));
  on("forget", () => (projects = []));
}

export async function refreshProjects() {
  projects = (await engine.call("GET", "projects?brief=true")).results;
  offlineCache.saveCopy("projects", projects);
  announce("changed");
}
