// A tablet that has been unpaired loses its socket, which looks just like losing the box.

import { request } from "./request.js";

const REST_MS = 3000;
let asking = false;

export async function leaveIfUnpaired() {
  if (asking || location.protocol !== "https:") return; // plain HTTP is loopback, which needs no pairing
  asking = true;
  const box = await request("GET", "api/box").catch(() => null);
  if (box?.role === null) location.replace("manage/#pair");
  else setTimeout(() => (asking = false), REST_MS);
}
