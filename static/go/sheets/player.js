// Makes a player for a file's bytes.

/** @import { NewFile } from "../types.js" */
import { player } from "../../shared/voice/player.js";
// For the player's styles.
import "./voice.js";

/** @type {(file: Pick<NewFile, "name" | "content_type">, bytes: ArrayBuffer) => HTMLElement} */
export const playerFor = ({ name, content_type }, bytes) => player(new Blob([bytes], { type: content_type }), name);
